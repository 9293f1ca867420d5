//! A model's risk on rows that it has not seen.

use std::{borrow::Cow, collections::BTreeMap};

use super::{Model, Predictions, TagFigures, tag_figures};
use crate::{
    data::{Data, Target},
    decide::{Actions, Conditional, Loss, mistake_costs, quantile},
    error::{Result, ensure, invalid},
    matrix::Matrix,
    risk::{Ranked, Ranking, Risk, Units},
};

/// How a model did on some examples. Counts are sums of weights.
///
/// ```
/// use minrisk::{Learner, Simulation};
///
/// let world: Simulation = "two-gaussians".parse()?;
/// let (train, test) = (world.sample(500, 1)?, world.sample(2000, 2)?);
/// let (lda, nearest) = (Learner::lda().fit(&train)?, Learner::knn(1).fit(&train)?);
/// assert!(lda.evaluate(&test)?.risk.high < 0.35);
/// assert!(lda.compare(&nearest, &test)?.high < 0.0);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The number of examples.
    pub rows: usize,
    /// The mean loss, with an interval for the true risk.
    pub risk: Risk,
    /// For classes, the possible answers: the columns of the confusion matrix.
    pub actions: Vec<String>,
    /// For classes, the model's own and then any others that the examples have: the rows of the confusion matrix.
    pub classes: Vec<ClassFigures>,
    /// For numbers, figures for each target.
    pub residuals: Vec<ResidualFigures>,
    /// For two classes, how well the probabilities order the examples, if both occur.
    pub ranking: Option<Ranking>,
    /// For tags, figures for each.
    pub tags: Vec<TagFigures>,
}

/// How the examples of one class fared.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassFigures {
    /// The class.
    pub label: String,
    /// How many examples it has.
    pub count: f64,
    /// How many of them got each answer.
    pub answers: Vec<f64>,
    /// The share of them that got their own label, if there are any and it is a possible answer.
    pub recall: Option<f64>,
    /// The share of the examples given this label that truly have it, if there are any.
    pub precision: Option<f64>,
    /// Their mean loss, if there are any.
    pub risk: Option<f64>,
}

/// The residuals, truth less answer, of one target.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ResidualFigures {
    /// The target's name.
    pub target: String,
    /// Their mean.
    pub mean: f64,
    /// The root of their mean square.
    pub root_mean_square: f64,
    /// Their mean size.
    pub mean_absolute: f64,
    /// Their 5%, 25%, 50%, 75% and 95% quantiles.
    pub quantiles: [f64; 5],
    /// The sizes that half of them, and nine in ten, are within.
    pub sizes: [f64; 2],
    /// The same as shares of the truth, if that is always positive.
    pub relative_sizes: Option<[f64; 2]>,
    /// The share of the truths that lie at or below their answers.
    pub share_below: f64,
    /// R², the share of the target's variance that the answers remove, if it has any.
    pub explained: Option<f64>,
}

/// Examples and their answers, without the inputs. They may be added a block at a time.
#[derive(Default)]
pub struct Grades {
    /// The model's, and then any others that the examples have.
    pub(super) labels: Vec<String>,
    pub(super) codes: Vec<u32>,
    pub(super) choices: Vec<u32>,
    /// The probability of the second of two classes, or else of the likeliest; and that of the truth.
    pub(super) chances: Vec<[f32; 2]>,
    /// For two classes, the probability of the positive one with all its digits.
    pub(super) scores: Vec<f64>,
    /// For classes, whether another action would have cost less.
    pub(super) are_mistakes: Vec<bool>,
    /// Each column that the costs depend on, with its value in each example.
    pub(super) cost_inputs: BTreeMap<usize, Vec<f64>>,
    /// Whether the loss is the balanced one, whose costs follow from the classes of all examples.
    is_balanced: bool,
    pub(super) truths: Vec<f64>,
    pub(super) answers: Vec<f64>,
    pub(super) losses: Vec<f64>,
    pub(super) weights: Vec<f64>,
    groups: Vec<u32>,
    times: Vec<f64>,
}

impl Model {
    /// The risk on these examples under the model's loss. A class that the model never saw has probability 0.
    pub fn evaluate(&self, data: &Data) -> Result<Evaluation> {
        let (data, mut grades) = (&*data.without_zero_weights(), Grades::default());
        grades.add(&self.predict(&data.x)?, data)?;
        grades.evaluation(self)
    }

    /// This model's risk less that of `other` on the same examples, each under its own loss. Below 0, this one is better.
    pub fn compare(&self, other: &Self, data: &Data) -> Result<Risk> {
        Risk::difference(&self.losses(data)?, &other.losses(data)?, data)
    }

    /// The loss of each example.
    pub fn losses(&self, data: &Data) -> Result<Vec<f64>> {
        let mut grades = Grades::default();
        grades.add(&self.predict(&data.x)?, data)?;
        Ok(grades.final_losses()?.into_owned())
    }
}

impl Grades {
    /// Adds examples of positive weight, with the predictions for their inputs.
    pub fn add(&mut self, predictions: &Predictions, data: &Data) -> Result<()> {
        match &predictions.actions {
            Actions::Numbers(numbers) if !predictions.model.has_tags() => {
                self.add_answers(&predictions.model, &predictions.answer.like(numbers.clone()), data)
            }
            Actions::Choices(_) | Actions::Numbers(_) => {
                self.add_answers(&predictions.model, &predictions.answer, data)
            }
        }
    }

    /// The same with probabilities, or with actions for numbers.
    pub(crate) fn add_answers(&mut self, model: &Model, answer: &Conditional, data: &Data) -> Result<()> {
        let known = model.labels().len();
        let (target, answer) = match (&data.target, answer) {
            (Target::Classes { codes, labels }, Conditional::Classes { log_p, .. }) => {
                let all = &mut self.labels;
                all.extend_from_slice(&model.labels()[all.len().min(known)..]);
                let mut places = vec![None; labels.len()];
                let mut place = |&code: &u32| {
                    *places[code as usize].get_or_insert_with(|| {
                        let label = &labels[code as usize];
                        let at = all.iter().position(|known| known == label).unwrap_or(all.len());
                        all.extend((at == all.len()).then(|| label.clone()));
                        at as u32
                    })
                };
                let codes: Vec<u32> = codes.iter().map(&mut place).collect();
                self.codes.extend(&codes);
                let impossible = std::iter::repeat_n(f64::NEG_INFINITY, all.len() - known);
                let rows = log_p.chunks_exact(known);
                let chances = |(row, &y): (&[f64], &u32)| {
                    let event = if known == 2 { row[1] } else { row.iter().copied().fold(f64::MIN, f64::max) };
                    [event, row.get(y as usize).copied().unwrap_or(f64::MIN)].map(|log_p| log_p.exp().min(1.0) as f32)
                };
                self.chances.extend(rows.clone().zip(&codes).map(chances));
                if let Some(positive) = model.fitted.positive() {
                    self.scores.extend(answer.means().into_iter().skip(positive).step_by(2));
                }
                let log_p = rows.flat_map(|row| row.iter().copied().chain(impossible.clone())).collect();
                (Target::Classes { codes: codes.into(), labels: all.clone() }, Conditional::classes(log_p, all.len()))
            }
            (Target::Numbers { values, outputs }, Conditional::Points { .. }) => {
                let own = model.targets().len();
                ensure!(*outputs == own, "the examples have {outputs} targets, but the model has {own}");
                self.truths.extend_from_slice(values);
                (data.target.clone(), answer.clone())
            }
            _ => {
                let (its, theirs) = if known > 0 { ("classes", "numbers") } else { ("numbers", "classes") };
                return Err(invalid!("the model predicts {its}, but the examples' targets are {theirs}"));
            }
        };
        let (rule, data) = (model.rule_for(&self.labels)?, &Data { target, ..data.clone() });
        rule.check(data)?;
        let losses = rule.losses(&answer, data);
        ensure!(losses.iter().all(|loss| loss.is_finite()), "a loss is not finite; check the targets and the loss");
        match rule.decide(&answer, &data.x) {
            Actions::Choices(choices) => {
                let is_mistake = |(row, (&y, &action)): (usize, (&u32, &u32))| {
                    let input = |column| data.x.get(row, column);
                    rule.cost_of_action(y, action, input) > rule.least_cost(y, input)
                };
                self.are_mistakes.extend(data.codes().iter().zip(&choices).enumerate().map(is_mistake));
                self.choices.extend(choices);
            }
            Actions::Numbers(answers) => self.answers.extend(answers),
        }
        self.losses.extend(losses);
        for costs in rule.costs_by_row() {
            self.cost_inputs.entry(costs.column).or_default().extend(data.x.column(costs.column));
        }
        self.is_balanced = rule.loss == Loss::Balanced;
        self.weights.extend_from_slice(data.weights.as_deref().unwrap_or_default());
        self.groups.extend_from_slice(data.groups.as_deref().unwrap_or_default());
        self.times.extend_from_slice(data.times.as_deref().unwrap_or_default());
        Ok(())
    }

    /// The figures of the model that made the last predictions.
    pub fn evaluation(&self, model: &Model) -> Result<Evaluation> {
        let (data, losses) = (&self.examples()?, self.final_losses()?);
        let (units, rule) = (Units::new(data), model.fitted.rule(model.loss(), &self.labels, &data.class_shares())?);
        let ranking =
            model.positive().and_then(|positive| self.ranked(model, &units, |ranked| ranked.figures(positive, 1.0)));
        let (actions, classes, residuals, tags) = Default::default();
        let risk = Risk::estimate(&losses, &units, &rule);
        let mut evaluation = Evaluation { rows: data.rows(), risk, actions, classes, residuals, ranking, tags };
        if model.has_tags() {
            evaluation.tags = tag_figures(model.targets(), &self.answers, &data.target, &units, 1.0);
            return Ok(evaluation);
        } else if self.labels.is_empty() {
            let figures = |(k, name): (usize, &String)| residual_figures(name, data, k, &self.answers[k..]);
            evaluation.residuals = model.targets().iter().enumerate().map(figures).collect();
            return Ok(evaluation);
        }
        let mut counts = vec![vec![0.0; rule.actions.len()]; self.labels.len()];
        let (mut sums, mut given) = (vec![0.0; self.labels.len()], vec![0.0; rule.actions.len()]);
        for (i, (&y, &action)) in self.codes.iter().zip(&self.choices).enumerate() {
            counts[y as usize][action as usize] += data.weight(i);
            given[action as usize] += data.weight(i);
            sums[y as usize] += data.weight(i) * losses[i];
        }
        let figures = |((label, answers), sum): ((&String, Vec<f64>), f64)| {
            let (own, count) = (rule.actions.iter().position(|action| action == label), answers.iter().sum());
            let recall = own.and_then(|own| ratio(answers[own], count));
            let precision = own.and_then(|own| ratio(answers[own], given[own]));
            ClassFigures { label: label.clone(), count, answers, recall, precision, risk: ratio(sum, count) }
        };
        evaluation.classes = self.labels.iter().zip(counts).zip(sums).map(figures).collect();
        evaluation.actions = rule.actions;
        Ok(evaluation)
    }

    /// Their risk less that of another model's answers to the same examples.
    pub fn less(&self, other: &Self) -> Result<Risk> {
        Risk::difference(&self.final_losses()?, &other.final_losses()?, &self.examples()?)
    }

    /// The loss of each example, once all have been added.
    pub(super) fn final_losses(&self) -> Result<Cow<'_, [f64]>> {
        if !self.is_balanced {
            return Ok(self.losses[..].into());
        }
        let costs = mistake_costs(&self.examples()?.class_shares());
        Ok(self.codes.iter().zip(&self.are_mistakes).map(|(&y, &is)| f64::from(is) * costs[y as usize]).collect())
    }

    /// Something of the examples in the order of their probability of the positive class, if there is such an order.
    pub(super) fn ranked<T>(&self, model: &Model, units: &Units, figures: impl FnOnce(Ranked) -> T) -> Option<T> {
        let positive = model.fitted.positive()? as u32;
        let is_positive: Vec<bool> = self.codes.iter().map(|&y| y == positive).collect();
        Ranked::new(&self.scores, &is_positive, units).map(figures)
    }

    /// With the losses in place of the inputs.
    pub(super) fn examples(&self) -> Result<Data<'_>> {
        fn given<T: Clone>(values: &[T]) -> Option<Cow<'_, [T]>> {
            (!values.is_empty()).then_some(values.into())
        }
        let x = Matrix::by_rows(&self.losses, 1)?;
        let data = match self.labels.len() {
            0 => Data::numbers(x, &self.truths)?,
            _ => Data::coded(x, &self.codes, self.labels.clone())?,
        };
        Ok(Data { weights: given(&self.weights), groups: given(&self.groups), times: given(&self.times), ..data })
    }
}

/// `answers` starts at the first row's answer for this output.
fn residual_figures(name: &str, data: &Data, output: usize, answers: &[f64]) -> ResidualFigures {
    let (truth, total) = (data.target.output(output), data.total_weight());
    let answers = answers.iter().step_by(data.target.width());
    let mut residuals: Vec<(f64, f64)> =
        truth.iter().zip(answers).enumerate().map(|(i, (y, a))| (y - a, data.weight(i) / total)).collect();
    let mean = |term: &dyn Fn(f64, f64) -> f64| {
        residuals.iter().zip(&*truth).map(|(&(residual, share), &y)| share * term(residual, y - truth[0])).sum::<f64>()
    };
    let (square, centre) = (mean(&|residual, _| residual * residual), mean(&|_, y| y));
    let sizes = |unit: &dyn Fn(f64) -> f64| {
        let size = |(&(residual, share), &y): (&(f64, f64), &f64)| (residual.abs() / unit(y), share);
        let mut sizes: Vec<(f64, f64)> = residuals.iter().zip(&*truth).map(size).collect();
        [0.5, 0.9].map(|level| quantile(&mut sizes, level))
    };
    ResidualFigures {
        sizes: sizes(&|_| 1.0),
        relative_sizes: truth.iter().all(|&y| y > 0.0).then(|| sizes(&|y| y)),
        share_below: mean(&|residual, _| f64::from(residual <= 0.0)),
        target: name.to_owned(),
        mean: mean(&|residual, _| residual),
        root_mean_square: square.sqrt(),
        mean_absolute: mean(&|residual, _| residual.abs()),
        explained: ratio(square, mean(&|_, y| (y - centre).powi(2))).map(|left| 1.0 - left),
        quantiles: [0.05, 0.25, 0.5, 0.75, 0.95].map(|level| quantile(&mut residuals, level)),
    }
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}
