//! A model's answers for some rows.

use super::Model;
use crate::{
    decide::{Actions, Conditional, Loss, Rule, TAG_THRESHOLD},
    error::{Error, Result, Warning, ensure, invalid},
    matrix::Matrix,
    risk::{ClassScores, Noise, Scores, label_sets},
};

/// The Bayes action for each row, with its probabilities, sets and intervals.
///
/// ```
/// use minrisk::{Matrix, Search, Simulation};
///
/// let model = Search::new().run(&"two-gaussians".parse::<Simulation>()?.sample(400, 1)?)?;
/// let predictions = model.predict(&Matrix::by_rows(&[-2.0, 0.5], 1)?)?;
/// assert_eq!(predictions.labels()[0], "0");
/// assert!(predictions.probabilities()[0] > 0.7);
/// assert_eq!(predictions.sets(0.9)?[1], ["0", "1"]);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Predictions<'a> {
    pub(super) model: Model,
    x: Matrix<'a>,
    /// Probabilities, or the numbers that the model's noise lies about.
    pub(super) answer: Conditional,
    pub(super) actions: Actions,
}

impl Model {
    /// The Bayes action for each row, and what else is known of it.
    pub fn predict<'a>(&self, x: &Matrix<'a>) -> Result<Predictions<'a>> {
        self.decided(x, self.answer(x)?)
    }

    /// The same from these answers for the rows.
    pub(crate) fn decided<'a>(&self, x: &Matrix<'a>, answer: Conditional) -> Result<Predictions<'a>> {
        // Numbers are already the actions for the fitted loss, whose function a saved model may have lost.
        let mut actions = match self.labels() {
            [] if self.has_tags() => {
                Actions::Numbers(answer.means().iter().map(|&p| f64::from(p > TAG_THRESHOLD)).collect())
            }
            [] => Actions::Numbers(answer.means()),
            _ => {
                self.rule()?.check_inputs(x)?;
                self.rule()?.decide(&answer, x)
            }
        };
        if let (Actions::Numbers(numbers), false) = (&mut actions, self.answers_its_loss()) {
            let rule = self.rule()?;
            for (k, noise) in self.fitted.noise.iter().enumerate() {
                let (own, best) = (
                    numbers.iter_mut().skip(k).step_by(self.targets().len()),
                    noise.best_actions(x, &answer.output(k), rule)?,
                );
                own.zip(best).for_each(|(number, best)| *number = best);
            }
            self.range().into_iter().for_each(|range| range.confine_values(numbers, 1));
        }
        Ok(Predictions { model: self.clone(), x: x.clone(), answer, actions })
    }

    /// An error unless the model has quantiles at these levels.
    pub(super) fn check_levels(&self, levels: &[f64]) -> Result<()> {
        self.refuse_tags("quantiles")?;
        ensure!(
            self.labels().is_empty(),
            "quantiles are for numbers, but this model predicts classes; ask for probabilities"
        );
        ensure!(!levels.is_empty(), "give the level of at least one quantile, such as 0.5");
        if let Some(level) = levels.iter().find(|&&level| !(level > 0.0 && level < 1.0)) {
            return Err(invalid!("the level of a quantile must lie between 0 and 1, such as 0.9, not {level}"));
        }
        Ok(())
    }

    fn refuse_tags(&self, asked: &str) -> Result<()> {
        ensure!(!self.has_tags(), "tags have no {asked}; ask for their probabilities");
        Ok(())
    }

    /// The answer under the loss that was fitted for, given that under the present one.
    fn fitted_answer(&self, x: &Matrix, present: &Conditional) -> Result<Conditional> {
        match &self.new_loss {
            Some(_) if self.answers_its_loss() && Rule::new(&self.fitted.loss, &[]).is_ok() => {
                self.with_new_loss(None).answer(x)
            }
            _ => Ok(present.clone()),
        }
    }
}

impl Predictions<'_> {
    /// For classes, each row's class, or its action under a cost matrix. Empty for numbers.
    pub fn labels(&self) -> Vec<&str> {
        match &self.actions {
            Actions::Choices(choices) => {
                let names = &self.model.rule().expect("it decided by this rule").actions;
                choices.iter().map(|&at| names[at as usize].as_str()).collect()
            }
            Actions::Numbers(_) => vec![],
        }
    }

    /// For numbers, row after row, the answer for each target; for tags, 1 or 0. Empty for classes.
    pub fn numbers(&self) -> &[f64] {
        match &self.actions {
            Actions::Numbers(numbers) => numbers,
            Actions::Choices(_) => &[],
        }
    }

    /// For classes, row after row, the probability of each of the model's labels; for tags, of each tag. Empty for numbers.
    pub fn probabilities(&self) -> Vec<f64> {
        if self.model.labels().is_empty() && !self.model.has_tags() { vec![] } else { self.answer.means() }
    }

    /// The probabilities if there are any, and otherwise the numbers.
    pub(super) fn means(&self) -> Vec<f64> {
        if self.model.labels().is_empty() && !self.model.has_tags() {
            self.numbers().to_vec()
        } else {
            self.answer.means()
        }
    }

    /// For classes, their logarithms, which keep their digits where a probability rounds to 0 or 1.
    pub fn log_probabilities(&self) -> &[f64] {
        if self.model.labels().is_empty() { &[] } else { self.answer.values().0 }
    }

    /// For each row, labels that hold the true one for this share of the new rows of each class. The likeliest label is always there.
    pub fn sets(&self, coverage: f64) -> Result<Vec<Vec<&str>>> {
        let labels = self.model.labels();
        self.model.refuse_tags("sets")?;
        ensure!(!labels.is_empty(), "sets are for classes, but this model predicts numbers; ask for intervals");
        ensure!(
            self.model.new_priors.is_none(),
            "coverage was measured under the training rows' priors, and is not known under others; ask for one of the two"
        );
        let scores = self.model.fitted.label_scores.as_ref().ok_or_else(no_held_out_rows)?;
        let coverage = checked(coverage)?;
        let levels = |shared: f64, own: &Option<ClassScores>| {
            own.as_ref().map_or_else(|| vec![shared; labels.len()], |own| own.levels(coverage, shared))
        };
        let usual = levels(scores.above(coverage).unwrap_or(f64::INFINITY), &self.model.fitted.class_scores);
        // A class with too few rows of known entities gets its usual level.
        let of_known = self.model.fitted.known.as_ref().map_or(vec![], |known| {
            let own = levels(known.scores[0].above(coverage).unwrap_or(f64::INFINITY), &known.class_scores);
            own.into_iter().zip(&usual).map(|(own, &usual)| if own.is_finite() { own } else { usual }).collect()
        });
        let sets =
            label_sets(
                &self.x,
                &self.answer,
                |row| if self.known_scores(row, 0).is_some() { &of_known } else { &usual },
            );
        Ok(sets.iter().map(|set| set.iter().map(|&class| labels[class].as_str()).collect()).collect())
    }

    /// Row after row, for each target, the ends of an interval that holds the truth for this share of new rows.
    pub fn intervals(&self, coverage: f64) -> Result<Vec<[f64; 2]>> {
        let noise = &self.model.fitted.noise;
        self.model.refuse_tags("intervals")?;
        ensure!(
            self.model.labels().is_empty(),
            "intervals are for numbers, but this model predicts classes; ask for sets"
        );
        self.model.assessment().ok_or_else(no_held_out_rows)?;
        let centre = self.model.fitted_answer(&self.x, &self.answer)?;
        let of_output = |k: usize| {
            noise[k].intervals(&self.x, &centre.output(k), checked(coverage)?, |row| self.known_scores(row, k))
        };
        let by_output = (0..noise.len()).map(of_output).collect::<Result<Vec<_>>>()?;
        let mut intervals: Vec<[f64; 2]> =
            (0..self.x.rows()).flat_map(|i| by_output.iter().map(move |intervals| intervals[i])).collect();
        self.model.range().into_iter().for_each(|range| range.confine_values(intervals.as_flattened_mut(), 2));
        Ok(intervals)
    }

    /// Row after row, for each target, its quantile at each of these levels. A higher level never has a lower quantile.
    ///
    /// ```
    /// use minrisk::{Matrix, Search, Simulation};
    ///
    /// let world: Simulation = "uneven-noise".parse()?;
    /// let examples = world.sample(500, 0)?;
    /// let model = Search::new().model("ridge").run(&examples)?;
    /// let quantiles = model.predict(examples.inputs())?.quantiles(&[0.1, 0.5, 0.9])?;
    /// assert!(quantiles.chunks(3).all(|row| row.is_sorted()));
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn quantiles(&self, levels: &[f64]) -> Result<Vec<f64>> {
        let (model, count) = (&self.model, levels.len());
        model.check_levels(levels)?;
        if model.fitted.noise.is_empty() {
            return self.quantiles_of_distribution(levels);
        }
        let centre = model.fitted_answer(&self.x, &self.answer)?;
        let of_output = |(k, noise): (usize, &Noise)| {
            noise.quantiles(&self.x, &centre.output(k), levels, |row| self.known_scores(row, k))
        };
        let by_output = model.fitted.noise.iter().enumerate().map(of_output).collect::<Result<Vec<_>>>()?;
        let of_row = |row: usize| by_output.iter().flat_map(move |all| &all[row * count..][..count]);
        let mut quantiles: Vec<f64> = (0..self.x.rows()).flat_map(of_row).copied().collect();
        model.range().into_iter().for_each(|range| range.confine_values(&mut quantiles, count));
        Ok(quantiles)
    }

    /// For a model that keeps no residuals, as its neighbours or its leaves give all of P(y | x).
    fn quantiles_of_distribution(&self, levels: &[f64]) -> Result<Vec<f64>> {
        let members = &self.model.fitted.members;
        members
            .iter()
            .all(|member| member.predictor.gives_distribution())
            .then_some(())
            .ok_or_else(no_held_out_rows)?;
        let of_level = |&level: &f64| Ok(self.model.with_loss(Loss::Pinball(level))?.answer(&self.x)?.means());
        let by_level = levels.iter().map(of_level).collect::<Result<Vec<_>>>()?;
        Ok((0..by_level[0].len()).flat_map(|at| by_level.iter().map(move |all| all[at])).collect())
    }

    fn known_scores(&self, row: usize, output: usize) -> Option<&Scores> {
        self.model.fitted.known.as_ref()?.scores(&self.x, row, output)
    }

    /// Names the columns in which these rows lie far outside the training rows, where no risk was measured.
    pub fn warnings(&self) -> Vec<Warning> {
        let far = |(j, &[low, high]): (usize, &[f64; 2])| {
            let (column, margin) = (&self.model.columns()[j], (high - low) / 2.0);
            let is_far = |&i: &usize| self.x.get(i, j) < low - margin || self.x.get(i, j) > high + margin;
            let count =
                if column.levels().is_none() && margin > 0.0 { (0..self.x.rows()).filter(is_far).count() } else { 0 };
            let range = if column.is_date() { String::new() } else { format!(" ({low} to {high})") };
            (count > 0).then(|| {
                Warning::Data(format!(
                    "in {count} of {} rows, {:?} lies far outside its range in training{range}; the model's risk was \
                     not measured there",
                    self.x.rows(),
                    column.name()
                ))
            })
        };
        self.model.fitted.ranges.iter().enumerate().filter_map(far).take(10).collect()
    }
}

fn checked(coverage: f64) -> Result<f64> {
    ensure!(coverage > 0.0 && coverage < 1.0, "coverage must lie between 0 and 1, such as 0.9, not {coverage}");
    Ok(coverage)
}

fn no_held_out_rows() -> Error {
    invalid!("coverage is measured on held-out rows, and this model had none; fit it with a Search")
}
