//! A cost for each class and action.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{
    decide::definition::{ClassCost, ColumnCosts, Context, Definition, ForClasses, Parameter},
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
    pub(crate) columns: Vec<Option<String>>,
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
        Ok(Self { truths, actions, values: values.to_vec(), columns: vec![None; values.len()] })
    }

    /// Makes one cost vary by row: it is multiplied by the row's value in this input column of numbers.
    ///
    /// ```
    /// use minrisk::{Costs, Data, Learner, Loss, Matrix};
    ///
    /// let data = Data::classes(Matrix::by_rows(&[1.0, 9.0, 1.0, 9.0], 1)?, &["good", "good", "bad", "bad"])?;
    /// let costs = Costs::new(&["good", "bad"], &["lend", "refuse"], &[0.0, 3.0, 0.6, 0.0])?.times("bad", "lend", "x0")?;
    /// let model = Learner::lda().fit(&data)?.with_loss(Loss::Costs(costs))?;
    /// assert_eq!(model.predict(&Matrix::by_rows(&[4.0, 6.0], 1)?)?.labels(), ["lend", "refuse"]);
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn times(mut self, truth: &str, action: &str, column: &str) -> Result<Self> {
        let find = |names: &[String], name: &str| {
            let position = names.iter().position(|known| known == name);
            position.ok_or_else(|| invalid!("the cost matrix has no {name:?}, only {names:?}"))
        };
        let cell = find(&self.truths, truth)? * self.actions.len() + find(&self.actions, action)?;
        self.columns[cell] = Some(column.into());
        Ok(self)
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

    /// For each of the [`values`](Self::values), the column that it is [multiplied by](Self::times), if any.
    pub fn columns(&self) -> &[Option<String>] {
        &self.columns
    }

    /// The same with a column, or none, for each of the values.
    pub(crate) fn with_columns(self, columns: Vec<Option<String>>) -> Result<Self> {
        ensure!(columns.len() == self.values.len(), "the columns of a cost matrix do not fit its costs");
        Ok(Self { columns, ..self })
    }

    /// For each action, its cost under each of `labels`, as far as that is a multiple of this column, or of none.
    fn by_action(&self, labels: &[String], column: Option<&String>) -> Result<Vec<Vec<f64>>> {
        let rows: HashMap<&String, usize> = self.truths.iter().zip(0..).collect();
        let row = |label: &String| {
            rows.get(label).copied().ok_or_else(|| {
                invalid!("the cost matrix has no row for the class {label:?}, only for {:?}; add one", self.truths)
            })
        };
        let (rows, count) = (labels.iter().map(row).collect::<Result<Vec<_>>>()?, self.actions.len());
        let value = |cell: usize| if self.columns[cell].as_ref() == column { self.values[cell] } else { 0.0 };
        Ok((0..count).map(|action| rows.iter().map(|row| value(row * count + action)).collect()).collect())
    }
}

impl Parameter for Costs {}

pub const NAME: &str = "costs";

pub fn define(costs: &Costs) -> Definition<'_> {
    let matrix = |&Context { labels, column, .. }: &Context| {
        let of_column = |name: &String| {
            Ok(ColumnCosts {
                name: name.clone(),
                column: column(name)?,
                multiples: costs.by_action(labels, Some(name))?,
            })
        };
        let named: BTreeSet<&String> = costs.columns.iter().flatten().collect();
        let by_row = named.into_iter().map(of_column).collect::<Result<_>>()?;
        Ok(ClassCost::Matrix { actions: costs.actions.clone(), costs: costs.by_action(labels, None)?, by_row })
    };
    Definition {
        classes: Some(ForClasses { risk: "the mean cost of an answer", cost: Box::new(matrix) }),
        numbers: None,
    }
}
