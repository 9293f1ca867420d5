//! A cost for each class and action.

use std::collections::{HashMap, HashSet};

use crate::{
    decide::definition::{ClassCost, Definition, ForClasses, Parameter},
    error::{Result, ensure, invalid},
};

/// A cost matrix. There may be more actions than classes, such as asking for a review.
///
/// ```
/// use minrisk::{Costs, Loss};
///
/// let costs = Costs::new(&["good", "bad"], &["lend", "refuse", "review"], &[0.0, 1.0, 0.2, 5.0, 0.0, 0.2])?;
/// let loss = Loss::Costs(costs);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Costs {
    pub(crate) truths: Vec<String>,
    pub(crate) actions: Vec<String>,
    pub(crate) values: Vec<f64>,
}

impl Costs {
    /// `values` holds a row for each true label, with the cost of each action.
    pub fn new(truths: &[impl ToString], actions: &[impl ToString], values: &[f64]) -> Result<Self> {
        let truths: Vec<String> = truths.iter().map(ToString::to_string).collect();
        let actions: Vec<String> = actions.iter().map(ToString::to_string).collect();
        let (rows, columns) = (truths.len(), actions.len());
        ensure!(rows > 0 && columns > 0, "a cost matrix needs a true label and an action");
        ensure!(
            values.len() == rows * columns,
            "{rows} labels and {columns} actions need {} costs, not {}",
            rows * columns,
            values.len()
        );
        ensure!(values.iter().all(|cost| cost.abs() <= 1e100), "every cost must be a finite number");
        for names in [&truths, &actions] {
            let mut seen = HashSet::new();
            if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
                return Err(invalid!("the cost matrix names {name:?} twice; keep one"));
            }
        }
        Ok(Self { truths, actions, values: values.to_vec() })
    }

    /// The true labels, one for each row of the matrix.
    pub fn truths(&self) -> &[String] {
        &self.truths
    }

    /// The actions, one for each column.
    pub fn actions(&self) -> &[String] {
        &self.actions
    }

    /// The costs, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// For each action, its cost under each of `labels`.
    fn by_action(&self, labels: &[String]) -> Result<Vec<Vec<f64>>> {
        let rows: HashMap<&String, usize> = self.truths.iter().zip(0..).collect();
        let row = |label: &String| {
            rows.get(label).copied().ok_or_else(|| {
                invalid!("the cost matrix has no row for the class {label:?}, only for {:?}; add one", self.truths)
            })
        };
        let (rows, count) = (labels.iter().map(row).collect::<Result<Vec<_>>>()?, self.actions.len());
        Ok((0..count).map(|action| rows.iter().map(|row| self.values[row * count + action]).collect()).collect())
    }
}

impl Parameter for Costs {}

pub const NAME: &str = "costs";

pub fn define(costs: &Costs) -> Definition<'_> {
    let matrix =
        |labels: &[String]| Ok(ClassCost::Matrix { actions: costs.actions.clone(), costs: costs.by_action(labels)? });
    Definition {
        classes: Some(ForClasses { risk: "the mean cost of an answer", cost: Box::new(matrix) }),
        numbers: None,
    }
}
