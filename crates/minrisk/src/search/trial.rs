//! One recipe on every fold: its best setting, and its held-out answers there.

use super::{
    correction::{Correction, Form},
    recipe::Recipe,
};
use crate::{
    data::Data,
    decide::{Conditional, Loss, Rule, first_lowest},
    error::{Result, ensure},
    features::{Inputs, Span},
    learner::{Learner, Method},
    pass::{each, pieces},
    risk::{Buckets, Folds},
};

/// Held-out answers are kept side by side up to so many values, which only hundreds of classes reach.
const MOST_ANSWERS: usize = 50_000_000;

/// The folds, and how answers are judged on them.
pub struct Bench<'a> {
    pub data: &'a Data<'a>,
    pub folds: Folds,
    /// Each fold's training rows.
    pub parts: Vec<Inputs<'a>>,
    /// The held rows.
    pub held: Data<'a>,
    pub rule: Rule,
    /// A smooth loss with the same best predictor: less noisy than counting mistakes.
    pub guide: Rule,
    /// Whether the user asked for one model on plain features, and expects it unchanged unless that clearly costs.
    pub textbook: bool,
    /// How many folds the memory has room for.
    pub at_once: usize,
}

/// Held-out answers, with the user's loss and the guide's on each row.
#[derive(Clone)]
pub struct Judged {
    pub answer: Conditional,
    pub losses: Vec<f64>,
    pub guide: Vec<f64>,
}

pub struct Trial {
    pub recipe: Recipe,
    pub learner: Learner,
    pub judged: Judged,
    /// The position on the path, and the held-out risk, of each setting that could be fitted.
    pub risks: Vec<(usize, f64)>,
    pub correction: Option<Correction>,
    /// The answers before their probabilities were corrected, if they were.
    pub uncorrected: Option<Conditional>,
}

impl Bench<'_> {
    /// A job for each of `count` folds, side by side as far as the memory allows.
    pub fn each_fold<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        pieces(0..count, self.at_once.min(count.max(1)))
            .flat_map(|some| each(some.len(), |at| job(some.start + at)))
            .collect()
    }

    /// For how many settings, or trials, the held-out answers may be kept.
    pub fn room(&self) -> usize {
        (MOST_ANSWERS / (self.held.rows() * self.held.target.width())).max(3)
    }

    pub fn judge(&self, answer: Conditional) -> Result<Judged> {
        let losses = self.rule.losses(&answer, &self.held.target);
        ensure!(
            losses.iter().all(|loss| loss.abs() < 1e150),
            "a held-out loss is not finite; check the loss, or rescale"
        );
        let guide = if self.guide.loss == self.rule.loss {
            losses.clone()
        } else {
            self.guide.losses(&answer, &self.held.target)
        };
        Ok(Judged { answer, losses, guide })
    }

    /// Whether `a` is lower than `b` by more than this many standard errors.
    pub fn beats(&self, a: &[f64], b: &[f64], errors: f64) -> bool {
        let (difference, error) = self.folds.units.difference(a, b);
        difference < -errors * error
    }

    /// Adds the losses of every setting to `buckets`. Fails only if no setting can be fitted on all folds.
    pub fn run(&self, mut recipe: Recipe, buckets: &mut Buckets) -> Result<Trial> {
        recipe.path.truncate(self.worth_trying(&recipe));
        if let (room, count) = (self.room(), recipe.path.len())
            && room < count
        {
            recipe.path = (0..room).map(|at| recipe.path[at * (count - 1) / (room - 1)].clone()).collect();
        }
        let (units, form) = (&self.folds.units, self.form(&recipe));
        let of_fold = |fold: usize| {
            recipe.answers(&self.parts[fold], &self.data.x.select(&self.folds.folds[fold].test), &self.rule)
        };
        let mut by_setting: Vec<Result<Vec<Conditional>>> = recipe.path.iter().map(|_| Ok(vec![])).collect();
        for answers in self.each_fold(self.parts.len(), of_fold) {
            for (all, answer) in by_setting.iter_mut().zip(answers?) {
                match (&mut *all, answer) {
                    (Ok(all), Ok(answer)) => all.push(answer),
                    (Ok(_), Err(error)) => *all = Err(error),
                    (Err(_), _) => {}
                }
            }
        }
        let raw = |at: usize| by_setting[at].as_ref().ok().map(|parts| Conditional::joined(parts));
        let judge = |at: usize| {
            let answer = raw(at).map(|raw| {
                form.map(|form| form.cross_fitted(&raw, &self.held, &self.folds, &self.rule)).unwrap_or(raw)
            });
            answer.map(|answer| self.judge(answer))
        };
        // Only the chosen setting's answers are wanted, and they are quickly made again.
        let figures = |at: usize| Some(judge(at)?.map(|judged| [judged.losses, judged.guide]));
        let (mut settings, mut failure) = (vec![], None);
        for (at, figures) in each(by_setting.len(), figures).into_iter().enumerate() {
            match figures {
                Some(Ok([losses, guide])) => settings.push((at, losses, units.mean(&guide))),
                Some(Err(error)) => failure = Some(error),
                None => {}
            }
        }
        if settings.is_empty() {
            return Err(failure.or_else(|| by_setting.pop()?.err()).expect("every setting failed"));
        }
        settings.iter().for_each(|(_, losses, _)| buckets.add(units, losses));
        let risks: Vec<(usize, f64)> = settings.iter().map(|(at, losses, _)| (*at, units.mean(losses))).collect();
        let best = first_lowest(risks.iter().map(|(_, risk)| *risk)) as usize;
        let guided = first_lowest(settings.iter().map(|(.., guide)| *guide)) as usize;
        let shrinks = matches!(recipe.path[0].method, Method::Lda | Method::Qda | Method::NaiveBayes(_));
        let (usual, errors) = if self.textbook && shrinks { (0, 2.5) } else { (guided, 1.5) };
        let at = settings[if self.beats(&settings[best].1, &settings[usual].1, errors) { best } else { usual }].0;
        let judged = judge(at).expect("it was judged before")?;
        let correction = form.and_then(|form| form.fit(&raw(at)?, &self.held, &self.rule));
        drop(by_setting);
        let mut trial =
            Trial { learner: recipe.path[at].clone(), recipe, judged, risks, correction, uncorrected: None };
        self.calibrate(&mut trial, buckets)?;
        Ok(trial)
    }

    /// How far to follow the path. On noisy vectors, the penalties that overfit are also by far the slowest to fit, so
    /// one fold goes ahead until its risk rises.
    fn worth_trying(&self, recipe: &Recipe) -> usize {
        let (count, fold) = (recipe.path.len(), self.parts.len() - 1);
        let is_iterative = match recipe.path[0].method {
            Method::Squares => self.parts[fold].spans.iter().any(Span::is_sparse),
            ref method => matches!(method, Method::Logistic | Method::Poisson),
        };
        if recipe.sees_vectors != Some(true) || !is_iterative || self.folds.folds[fold].test.len() < 200 {
            return count;
        }
        let test = self.data.select(&self.folds.folds[fold].test);
        let risk = |at: usize| {
            let alone = Recipe { path: vec![recipe.path[at].clone()], ..recipe.clone() };
            let answer = alone.answers(&self.parts[fold], &test.x, &self.rule).ok()?.pop()?.ok()?;
            Some(
                self.guide
                    .losses(&answer, &test.target)
                    .iter()
                    .zip(0..)
                    .map(|(loss, i)| test.weight(i) * loss)
                    .sum::<f64>(),
            )
        };
        // Two at a time, whatever the number of threads. The last is tried if the one before it still gains.
        let (mut risks, mut lowest) =
            (pieces(0..count - 1, 2).flat_map(|some| each(some.len(), |at| risk(some.start + at))), f64::MAX);
        let rises = |risk: Option<f64>| risk.is_some_and(|risk| risk > std::mem::replace(&mut lowest, risk));
        risks.position(rises).map_or(count, |at| at + 1)
    }

    /// The correction without which this recipe's numbers do not answer the loss.
    pub fn form(&self, recipe: &Recipe) -> Option<Form> {
        match (&recipe.path[0].method, recipe.log_shift) {
            _ if self.data.target.is_classes() => None,
            (_, Some(shift)) => Some(Form::Factors { shift }),
            (Method::Knn(_), _) => None,
            (Method::Quantile(_), _) if matches!(self.rule.loss, Loss::Absolute | Loss::Pinball(_)) => None,
            (Method::Squares | Method::Poisson, _) if self.rule.loss == Loss::Squared => None,
            (Method::Poisson, _) => Some(Form::Factors { shift: 0.0 }),
            _ => Some(Form::Offsets),
        }
    }

    /// Corrects the probabilities where that lowers the held-out risk, or leaves it and improves them.
    fn calibrate(&self, trial: &mut Trial, buckets: &mut Buckets) -> Result<()> {
        if !self.data.target.is_classes() || self.held.rows() < 30 {
            return Ok(());
        }
        let (old, units) = (&trial.judged, &self.folds.units);
        let new = self.judge(Form::Probabilities.cross_fitted(&old.answer, &self.held, &self.folds, &self.rule))?;
        buckets.add(units, &new.losses);
        let lowers = |errors: f64| self.beats(&new.losses, &old.losses, errors);
        let pays = match self.rule.loss {
            Loss::ZeroOne if self.textbook => lowers(2.5),
            _ => lowers(1.5) || (self.beats(&new.guide, &old.guide, 1.0) && !self.beats(&old.losses, &new.losses, 0.0)),
        };
        if pays {
            trial.correction = Form::Probabilities.fit(&old.answer, &self.held, &self.rule);
        }
        if trial.correction.is_some() {
            trial.uncorrected = Some(std::mem::replace(&mut trial.judged, new).answer);
        }
        Ok(())
    }
}

impl Trial {
    /// Its setting, in words.
    pub fn setting(&self) -> String {
        let parts =
            [self.learner.setting(), if self.uncorrected.is_some() { "calibrated".into() } else { String::new() }];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    }
}
