//! A loss, ready to decide and to judge.

use super::{
    Action, Conditional, Domain, Loss,
    definition::{ClassCost, ColumnCosts, Context, Definition, NumberCost},
};
use crate::{
    data::{Data, Target},
    error::{Result, invalid},
    matrix::Matrix,
};

/// An answer for each row.
#[derive(Clone, Debug)]
pub enum Actions {
    /// Positions among the classes, or among the actions of a cost matrix.
    Choices(Vec<u32>),
    /// Row after row, a number for each output.
    Numbers(Vec<f64>),
}

/// A loss, checked against a target and laid out in the order of its classes.
///
/// ```
/// use minrisk_core::{Costs, Loss, decide::Rule};
///
/// let costs = Costs::new(&["good", "bad"], &["lend", "refuse"], &[0.0, 1.0, 5.0, 0.0])?;
/// let rule = Rule::new(&Loss::Costs(costs), &["good".into(), "bad".into()])?;
/// assert_eq!(rule.choose(&[0.8f64.ln(), 0.2f64.ln()], |_| 0.0), 1); // lending would cost 1, and refusing 0.8
/// # Ok::<(), minrisk_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Rule {
    pub(crate) loss: Loss,
    /// The names that choices refer to; empty for numbers.
    pub(crate) actions: Vec<String>,
    cost: Cost,
}

#[derive(Clone)]
enum Cost {
    Classes(ClassCost),
    Numbers(NumberCost),
}

impl Rule {
    /// For a loss that depends on neither the priors nor the inputs. `labels` is empty when the target is numbers.
    pub fn new(loss: &Loss, labels: &[String]) -> Result<Self> {
        let column = |name: &str| Err(invalid!("a cost depends on {name:?}, but there are no columns here"));
        Self::in_context(loss, &Context { labels, priors: &[], column: &column })
    }

    pub(crate) fn in_context(loss: &Loss, context: &Context) -> Result<Self> {
        let Definition { classes, numbers } = loss.definition();
        let cost = if context.labels.is_empty() {
            let numbers = numbers.ok_or_else(|| {
                invalid!("the {loss} loss is for classes, but the target is a number; use squared, absolute or pinball")
            })?;
            Cost::Numbers((numbers.cost)()?)
        } else {
            let classes = classes.ok_or_else(|| {
                invalid!("the {loss} loss is for numbers, but the target is a class; use zero-one, log or costs")
            })?;
            Cost::Classes((classes.cost)(context)?)
        };
        let actions = match &cost {
            Cost::Classes(ClassCost::Matrix { actions, .. }) => actions.clone(),
            Cost::Classes(ClassCost::Mistakes | ClassCost::Score { .. }) | Cost::Numbers(_) => context.labels.to_vec(),
        };
        Ok(Self { loss: loss.clone(), actions, cost })
    }

    /// Why the loss is not defined where the target is this number, and what to do about it.
    pub fn objection(&self, y: f64) -> Option<String> {
        let Cost::Numbers(NumberCost { domain, .. }) = &self.cost else { return None };
        let (loss, (takes, others)) = (&self.loss, domain.words());
        (!domain.holds(y)).then(|| format!("the {loss} loss is for {takes}, not for {y}; correct it, or use {others}"))
    }

    /// An error unless the loss is defined on each of these examples.
    pub(crate) fn check(&self, data: &Data) -> Result<()> {
        if let Target::Numbers { values, outputs } = &data.target
            && let Some((at, objection)) = values.iter().enumerate().find_map(|(at, &y)| Some((at, self.objection(y)?)))
        {
            return Err(invalid!("row {} (from 0): {objection}", at / outputs));
        }
        self.check_inputs(&data.x)
    }

    /// An error unless each of these rows has what its costs depend on.
    pub(crate) fn check_inputs(&self, x: &Matrix) -> Result<()> {
        for ColumnCosts { name, column, .. } in self.costs_by_row() {
            if let Some(row) = (0..x.rows()).find(|&row| !x.get(row, *column).is_finite()) {
                return Err(invalid!("row {row} (from 0) has no {name:?}, which its costs depend on; fill it in"));
            }
        }
        Ok(())
    }

    /// For each action, its cost under each class, if the loss is such a matrix. [Costs by row](Self::costs_by_row) add to it.
    pub(crate) fn cost_matrix(&self) -> Option<&[Vec<f64>]> {
        if let Cost::Classes(ClassCost::Matrix { costs, .. }) = &self.cost { Some(costs) } else { None }
    }

    pub(crate) fn costs_by_row(&self) -> &[ColumnCosts] {
        if let Cost::Classes(ClassCost::Matrix { by_row, .. }) = &self.cost { by_row } else { &[] }
    }

    /// Whether it judges only the action that is chosen for a class or a tag, and not the probabilities behind it.
    pub(crate) fn judges_choices(&self) -> bool {
        matches!(self.cost, Cost::Classes(ClassCost::Mistakes | ClassCost::Matrix { .. })) || self.loss == Loss::ZeroOne
    }

    /// Whether it is a proper score without a highest value, as the log loss is.
    pub(crate) fn is_unbounded_score(&self) -> bool {
        self.loss == Loss::Log
    }

    /// Whether the targets are tags. Its answers for them are their probabilities.
    pub(crate) fn is_for_tags(&self) -> bool {
        matches!(self.cost, Cost::Numbers(NumberCost { domain: Domain::Tags, .. }))
    }

    /// The Bayes action, if the target is numbers.
    pub(crate) fn action(&self) -> Option<Action> {
        if let Cost::Numbers(numbers) = &self.cost { Some(numbers.action) } else { None }
    }

    /// Whether an error counts as a share of the truth, so that the [action](Self::action) weighs each y by 1/|y|.
    pub(crate) fn is_relative(&self) -> bool {
        matches!(self.cost, Cost::Numbers(NumberCost { is_relative: true, .. }))
    }

    /// If the loss is a Tweedie deviance, its power.
    pub(crate) fn power(&self) -> Option<f64> {
        if let Cost::Numbers(numbers) = &self.cost { numbers.power } else { None }
    }

    /// The Bayes action for each row of `x`.
    pub(crate) fn decide(&self, conditional: &Conditional, x: &Matrix) -> Actions {
        let Conditional::Classes { log_p, classes } = conditional else {
            return Actions::Numbers(self.best_numbers(conditional));
        };
        let choose = |(row, log_p)| self.choose(log_p, |column| x.get(row, column));
        Actions::Choices(log_p.chunks_exact(*classes).enumerate().map(choose).collect())
    }

    /// The position of the Bayes action for one row's log probabilities. `input` gives the row's value in a column.
    pub fn choose(&self, log_p: &[f64], input: impl Fn(usize) -> f64) -> u32 {
        self.classes().choose(log_p, input)
    }

    /// The same from its probabilities.
    #[inline]
    pub(crate) fn choose_by_probabilities(&self, p: &[f64], input: impl Fn(usize) -> f64) -> u32 {
        self.classes().choose_by_probabilities(p, input)
    }

    /// What an action costs on a row of this class. A score of the probabilities counts wrong classes here.
    pub(crate) fn cost_of_action(&self, class: u32, action: u32, input: impl Fn(usize) -> f64) -> f64 {
        self.classes().of_action(class as usize, action as usize, input)
    }

    /// The loss that the Bayes action for one row's log probabilities meets when the truth is this class.
    pub(crate) fn loss_of_row(&self, log_p: &[f64], class: u32, input: impl Fn(usize) -> f64 + Copy) -> f64 {
        self.classes().loss(log_p, class as usize, input)
    }

    /// The least that any action costs on such a row.
    pub(crate) fn least_cost(&self, class: u32, input: impl Fn(usize) -> f64 + Copy) -> f64 {
        let costs = (0..self.actions.len() as u32).map(|action| self.cost_of_action(class, action, input));
        if self.cost_matrix().is_some() { costs.fold(f64::INFINITY, f64::min) } else { 0.0 }
    }

    /// Row after row, the Bayes action for each output.
    pub(crate) fn best_numbers(&self, conditional: &Conditional) -> Vec<f64> {
        let Conditional::Samples { values, shares, count, outputs } = conditional else {
            return conditional.values().0.to_vec();
        };
        self.best_for_each(values.len() / count, |at, sample| {
            let (first, output) = (at / outputs * count, at % outputs);
            sample.extend((first..first + count).map(|draw| (values[draw * outputs + output], shares[draw])));
        })
    }

    /// The Bayes action for a distribution of numbers, given as pairs of value and weight.
    pub(crate) fn best_number(&self, sample: &[(f64, f64)]) -> f64 {
        self.best_for_each(1, |_, own| own.extend(sample))[0]
    }

    /// The same for `count` distributions. `fill` is given the position of one, and an empty list for it.
    pub(crate) fn best_for_each(&self, count: usize, fill: impl FnMut(usize, &mut Vec<(f64, f64)>)) -> Vec<f64> {
        self.numbers().best(count, fill)
    }

    /// The loss of each of these answers, which are numbers. A call may be slow, so give it many.
    pub(crate) fn costs(&self, truths: &[f64], answers: &[f64]) -> Vec<f64> {
        (self.numbers().cost)(truths, answers)
    }

    /// The loss that each row's Bayes action meets: the sum over outputs, or the mean over tags.
    pub(crate) fn losses(&self, conditional: &Conditional, data: &Data) -> Vec<f64> {
        match &data.target {
            Target::Classes { codes, .. } => {
                let (log_p, classes) = conditional.values();
                let loss = |(row, (log_p, &y)): (usize, (&[f64], &u32))| {
                    self.loss_of_row(log_p, y, |column| data.x.get(row, column))
                };
                log_p.chunks_exact(classes).zip(codes.iter()).enumerate().map(loss).collect()
            }
            Target::Numbers { values, outputs } => {
                let (costs, parts) = (
                    self.costs(values, &self.best_numbers(conditional)),
                    if self.is_for_tags() { *outputs } else { 1 },
                );
                costs.chunks_exact(*outputs).map(|costs| costs.iter().sum::<f64>() / parts as f64).collect()
            }
        }
    }

    /// The lowest and the highest loss of a row, where they are known.
    pub(crate) fn bounds(&self) -> (Option<f64>, Option<f64>) {
        match &self.cost {
            Cost::Classes(ClassCost::Mistakes) => (Some(0.0), Some(1.0)),
            Cost::Classes(ClassCost::Matrix { by_row, .. }) if !by_row.is_empty() => (None, None),
            Cost::Classes(ClassCost::Matrix { costs, .. }) => {
                let all = || costs.iter().flatten().copied();
                (all().reduce(f64::min), all().reduce(f64::max))
            }
            Cost::Classes(ClassCost::Score { highest, .. }) => (Some(0.0), *highest),
            Cost::Numbers(numbers) => (numbers.lowest, numbers.highest),
        }
    }

    #[inline]
    fn classes(&self) -> &ClassCost {
        let Cost::Classes(classes) = &self.cost else { unreachable!("a rule for numbers is asked for no class") };
        classes
    }

    fn numbers(&self) -> &NumberCost {
        let Cost::Numbers(numbers) = &self.cost else { unreachable!("a rule for classes is asked for no number") };
        numbers
    }
}
