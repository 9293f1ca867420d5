//! One way to make a model: a representation, a scale for the target, and the settings to choose among.

use crate::{
    data::Data,
    decide::{Conditional, Rule},
    distributed::{Parts, on_whole},
    error::{Result, Warning},
    family::{Fit, naive_bayes::Distribution},
    features::{Features, Inputs, KernelMap, Residuals, Term},
    learner::{Learner, Method},
    matrix::Matrix,
    model::{Member, member::settled},
    predictor::{Link, Predictor},
    random::spread,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Representation {
    /// Sparse columns, untouched.
    AsGiven,
    /// Numbers in their own units and one-hot categories, each without its first if the fit has no penalty.
    Textbook { with_reference: bool },
    /// Standardised numbers and one-hot categories.
    Standard,
    /// One number for each column, for naive Bayes.
    Coded,
    /// A slow curve of each column.
    Coarse,
    /// A curve of each column.
    Additive,
    /// Those curves, and up to this many features of crosses.
    Crossed { room: usize },
    /// The columns under learned scales.
    Scaled,
    /// A kernel map of the scaled columns.
    Kernel { landmarks: usize, breadth: f64 },
}

/// The most rows that a kernel map's dense features are fitted on.
pub const MOST_KERNEL_ROWS: usize = 60_000;

#[derive(Clone, Debug)]
pub struct Recipe {
    pub representation: Representation,
    /// If given, the learner sees ln(y + this).
    pub log_shift: Option<f64>,
    /// Whether many categories are coded by their targets. That needs all training rows at hand.
    pub encodes: bool,
    /// If there are vector columns, whether they are among its features.
    pub sees_vectors: Option<bool>,
    /// Learners that differ in one setting, the simplest first.
    pub path: Vec<Learner>,
}

impl Recipe {
    /// Whether its coefficients are those of the user's own columns.
    pub fn is_plain(&self) -> bool {
        self.sees_vectors != Some(true)
            && matches!(
                self.representation,
                Representation::AsGiven | Representation::Textbook { .. } | Representation::Standard
            )
    }

    /// Its features, in words.
    pub fn features(&self) -> String {
        let features = match self.representation {
            Representation::Coarse | Representation::Additive => "splines",
            Representation::Crossed { .. } => "splines and crosses",
            Representation::Scaled => "learned scales",
            Representation::Kernel { breadth, .. } if breadth < 1.0 => "narrow kernel map",
            Representation::Kernel { .. } => "wide kernel map",
            _ => "plain",
        };
        let vectors = if self.sees_vectors == Some(false) { ", numbers and categories only" } else { "" };
        format!("{features}{vectors}{}", if self.log_shift.is_some() { ", log target" } else { "" })
    }

    /// The answers for `x` under each setting.
    pub fn answers(&self, inputs: &Inputs, x: &Matrix, rule: &Rule) -> Result<Vec<Result<Conditional>>> {
        let rough: Vec<Learner> = self.path.iter().map(|learner| learner.retuned(1.0, false)).collect();
        let (features, fits) = self.train(inputs, &rough, None)?;
        let (x, shift) = (features.apply(x), self.log_shift.unwrap_or(0.0));
        let neighbors = |fit: &'_ Result<Fit>| match fit {
            Ok(Fit { predictor: Predictor::Neighbors(neighbors), .. }) => {
                Some((neighbors.count, neighbors.index.clone()))
            }
            _ => None,
        };
        // One search serves every count.
        let most = fits.iter().filter_map(neighbors).max_by_key(|(count, _)| *count);
        let found = most.map(|(count, index)| index.search(&x, count)).transpose()?;
        let answer = |fit: Result<Fit>| {
            let conditional = match (fit?.predictor, &found) {
                (Predictor::Neighbors(own), Some(found)) => own.vote(found, own.count, own.by_distance),
                (predictor, _) => predictor.conditional(&x)?,
            };
            Ok(settled(conditional, rule, shift))
        };
        Ok(fits.into_iter().map(answer).collect())
    }

    /// The pipeline under one learner. With `parts`, of which `inputs` is a sample, it is fitted on all their rows.
    pub fn member(
        &self,
        inputs: &Inputs,
        learner: &Learner,
        parts: Option<&dyn Parts>,
    ) -> Result<(Member, Vec<Warning>)> {
        let (features, mut fits) = self.train(inputs, std::slice::from_ref(learner), parts)?;
        let Fit { predictor, warnings, .. } = fits.remove(0)?;
        Ok((Member { shift: self.log_shift.unwrap_or(0.0), ..Member::of(features, predictor) }, warnings))
    }

    fn train(
        &self,
        inputs: &Inputs,
        path: &[Learner],
        parts: Option<&dyn Parts>,
    ) -> Result<(Features, Vec<Result<Fit>>)> {
        let (mut data, mut path) = (inputs.data.clone(), path.to_vec());
        data.target.take_logs(self.log_shift);
        let bounded = self.log_shift.is_some() || matches!(path[0].method, Method::Poisson);
        let spans = if self.sees_vectors == Some(true) { &inputs.spans[..] } else { &[] };
        let of = |terms: Vec<Term>| Features::Terms { terms, spans: spans.to_vec(), kernel: None };
        let features = match self.representation {
            Representation::AsGiven => Features::Identity,
            Representation::Textbook { with_reference } => of(inputs.plain(false, with_reference)),
            Representation::Standard => of(inputs.plain(true, false)),
            Representation::Coded => {
                let (terms, mut kinds) = inputs.coded();
                for span in spans {
                    let kind = if span.is_sparse() { Distribution::Multinomial } else { Distribution::Gaussian };
                    kinds.extend(span.columns().map(|_| kind));
                }
                path.iter_mut().for_each(|learner| learner.method = Method::NaiveBayes(kinds.clone()));
                of(terms)
            }
            Representation::Coarse => of(inputs.coarse()),
            Representation::Additive => of(inputs.additive(bounded, self.encodes)),
            Representation::Crossed { room } => {
                let additive = inputs.additive(bounded, self.encodes);
                let pilot = data.with_inputs(Features::of(additive.clone()).of_training(&inputs.data));
                let crosses =
                    inputs.crosses(residuals(&self.path[self.path.len() / 2].retuned(1.0, false), &pilot)?, room);
                of([additive, crosses].concat())
            }
            Representation::Scaled => of(inputs.scaled().to_vec()),
            Representation::Kernel { landmarks, breadth } => {
                data = data.select(&spread(data.rows(), MOST_KERNEL_ROWS, 0));
                let chosen = spread(data.rows(), landmarks, 0);
                let (terms, spans) =
                    if spans.is_empty() { (inputs.scaled().to_vec(), vec![]) } else { inputs.weighed().clone() };
                let scaled = Features::Terms { terms: terms.clone(), spans: spans.clone(), kernel: None };
                // Vectors are too wide to be mapped for all rows just to pick some.
                let chosen = match spans.is_empty() {
                    true => scaled.of_training(&data).select(&chosen),
                    false => scaled.of_training(&data.select(&chosen)),
                };
                Features::Terms { terms, spans, kernel: Some(KernelMap::new(&chosen, breadth)) }
            }
        };
        // Tables of targets are made from the user's own, whatever the learner sees.
        let own = match data.rows() < inputs.data.rows() {
            true => inputs.data.select(&spread(inputs.data.rows(), MOST_KERNEL_ROWS, 0)),
            false => inputs.data.clone(),
        };
        let mut fits = Learner::train_path(&path, &data.with_inputs(features.of_training(&own)), None)?;
        if let Some(parts) = parts.filter(|_| !matches!(self.representation, Representation::Kernel { .. })) {
            // The sample's fit is a few passes from that of all rows.
            let start = match &fits[0] {
                Ok(Fit { predictor: Predictor::Linear(linear), warnings, .. }) if warnings.is_empty() => Some(linear),
                _ => None,
            };
            let start = start.filter(|linear| linear.offsets.iter().all(|offset| offset.is_finite()));
            let train = |whole: &Data| Learner::train_path(&path, whole, start);
            fits = on_whole(parts, (&features, self.log_shift), &data.target, train)?;
        }
        for fit in fits.iter_mut().flatten().filter(|_| self.log_shift.is_some()) {
            if let Predictor::Linear(linear) = &mut fit.predictor {
                linear.link = Link::Exp;
            }
        }
        Ok((features, fits))
    }
}

/// Those of the learner's fit to these rows, for its first few scores.
fn residuals(learner: &Learner, data: &Data) -> Result<Vec<Residuals>> {
    let (means, k) = (learner.train(data, None)?.predictor.conditional(&data.x)?.means(), data.target.width());
    let of_score = |score: usize| {
        let row = |i: usize| {
            let mean = means[i * k + score];
            let curvature = match learner.method {
                Method::Logistic => mean * (1.0 - mean),
                Method::Poisson => mean,
                _ => 1.0,
            };
            (data.weight(i) * (data.target.get(i, score) - mean), data.weight(i) * curvature)
        };
        let (slopes, curvatures) = (0..data.rows()).map(row).unzip();
        Residuals { slopes, curvatures }
    };
    Ok((usize::from(k == 2 && data.target.is_classes())..k.min(8)).map(of_score).collect())
}
