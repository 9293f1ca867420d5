//! The figures of some of the graded examples, and those of another tool's answers to all of them.

use super::{Grades, Model, Predictions};
use crate::{
    data::{Data, pick},
    decide::{Conditional, Loss, Rule},
    error::{Result, ensure, invalid},
    risk::{Risk, Units},
};

/// How a model did on the examples that share a value of some column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Subgroup {
    /// The value, or a range of values. There is none for the examples that lack one.
    pub value: Option<String>,
    /// The number of examples.
    pub rows: usize,
    /// Their mean loss.
    pub risk: Risk,
    /// Whether its answers are right on average; for classes, or for a single target.
    pub calibration: Option<Bias>,
    /// The share of them whose 90% set or interval held the truth, if the model gives those.
    pub coverage: Option<Risk>,
}

/// A mean answer beside the mean truth. For two classes these are the probability and the share of one of them, and for
/// more those of the likeliest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bias {
    /// The mean answer.
    pub predicted: f64,
    /// The mean truth.
    pub observed: f64,
    /// The truth less the answer. Its interval holds 0 where the model is calibrated.
    pub gap: Risk,
}

/// What another tool answered for each graded example.
pub enum OtherAnswers {
    /// Each example's position among the names of classes or actions.
    Actions(Vec<String>, Vec<u32>),
    /// The probability of the second of two classes.
    Probabilities(Vec<f64>),
    /// For a single target.
    Numbers(Vec<f64>),
}

/// For each of the examples that were predicted, the share of its targets that lie in their set or interval.
pub fn covered(predictions: &Predictions, data: &Data, coverage: f64) -> Result<Vec<f64>> {
    if data.target.is_classes() {
        let holds = |(set, &y): (&Vec<&str>, &u32)| f64::from(set.contains(&&*data.labels()[y as usize]));
        return Ok(predictions.sets(coverage)?.iter().zip(data.codes()).map(holds).collect());
    }
    let holds = |(&[low, high], y): (&[f64; 2], f64)| f64::from((low..=high).contains(&y));
    let all: Vec<f64> = predictions.intervals(coverage)?.iter().zip(data.targets()).map(holds).collect();
    Ok(all.chunks(data.target.width()).map(|row| row.iter().sum::<f64>() / row.len() as f64).collect())
}

impl Grades {
    /// Each of `groups` is a value with the positions of its examples. `covered` is empty, or has a share for each example.
    pub fn subgroups(
        &self,
        model: &Model,
        groups: Vec<(Option<String>, Vec<u32>)>,
        covered: &[f64],
    ) -> Result<Vec<Subgroup>> {
        let (data, own_losses) = (self.examples()?, self.final_losses()?);
        let rule = model.fitted.rule(model.loss(), &self.labels, &data.class_shares())?;
        let of_shares = Rule::new(&Loss::ZeroOne, &["missed".into(), "covered".into()])?;
        let (answers, truths): (Vec<f64>, Vec<f64>) = match model.labels().len() {
            0 if model.targets().len() > 1 || model.has_tags() => Default::default(),
            0 => (self.answers.clone(), self.truths.clone()),
            2 => {
                let is_positive = |&y: &u32| f64::from(Some(y as usize) == model.fitted.positive());
                (self.scores.clone(), self.codes.iter().map(is_positive).collect())
            }
            _ => self.chances.iter().map(|[p, of_truth]| (f64::from(*p), f64::from(p == of_truth))).unzip(),
        };
        let subgroup = |(value, rows): (Option<String>, Vec<u32>)| {
            let (units, own) = (Units::new(&data.select(&rows)), |values: &[f64]| pick(values, 1, &rows));
            let calibration = (!answers.is_empty()).then(|| {
                let (answers, truths) = (own(&answers), own(&truths));
                let gap = Risk::paired(&truths, &answers, &units);
                Bias { predicted: units.mean(&answers), observed: units.mean(&truths), gap }
            });
            let coverage = (!covered.is_empty()).then(|| Risk::estimate(&own(covered), &units, &of_shares));
            Subgroup {
                value,
                rows: rows.len(),
                risk: Risk::estimate(&own(&own_losses), &units, &rule),
                calibration,
                coverage,
            }
        };
        Ok(groups.into_iter().map(subgroup).collect())
    }

    /// The risk of another tool's answers under the model's loss, and then the model's risk less that.
    pub fn against(&self, model: &Model, other: OtherAnswers) -> Result<[Risk; 2]> {
        let (data, own_losses) = (self.examples()?, self.final_losses()?);
        let rule = model.fitted.rule(model.loss(), &self.labels, &data.class_shares())?;
        let input = |row: usize| move |column: usize| self.cost_inputs[&column][row];
        let losses = match other {
            OtherAnswers::Numbers(values) => rule.losses(&Conditional::Points { values, outputs: 1 }, &data),
            OtherAnswers::Probabilities(p) => {
                let unseen = std::iter::repeat_n(f64::NEG_INFINITY, self.labels.len() - 2);
                let loss = |(row, (p, &y)): (usize, (&f64, &u32))| {
                    let log_p: Vec<f64> = [(-p).ln_1p(), p.ln()].into_iter().chain(unseen.clone()).collect();
                    rule.loss_of_row(&log_p, y, input(row))
                };
                p.iter().zip(&self.codes).enumerate().map(loss).collect()
            }
            OtherAnswers::Actions(names, choices) => {
                ensure!(
                    rule.judges_choices(),
                    "the {} loss judges probabilities, but the other answers are classes; give probabilities, or another loss",
                    model.loss()
                );
                let action = |name: &String| {
                    let found = rule.actions.iter().position(|action| action == name);
                    found
                        .ok_or_else(|| invalid!("the other answers hold {name:?}, which is none of {:?}", rule.actions))
                };
                let actions = names.iter().map(action).collect::<Result<Vec<_>>>()?;
                let loss = |(row, (&choice, &y)): (usize, (&u32, &u32))| {
                    rule.cost_of_action(y, actions[choice as usize] as u32, input(row))
                };
                choices.iter().zip(&self.codes).enumerate().map(loss).collect()
            }
        };
        ensure!(losses.iter().all(|loss| loss.is_finite()), "a loss of the other answers is not finite; check them");
        let difference = Risk::difference(&own_losses, &losses, &data)?;
        Ok([Risk::estimate(&losses, &Units::new(&data), &rule), difference])
    }
}
