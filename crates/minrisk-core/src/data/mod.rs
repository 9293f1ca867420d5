//! Examples: inputs with their targets and weights.

mod target;

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
};

use crate::{
    error::{Result, ensure, invalid},
    matrix::Matrix,
};

pub use target::pick;
pub(crate) use target::{Target, rows_by_code};

/// The most classes a target may have. More distinct values are a number or an identifier.
pub const MOST_CLASSES: usize = 10_000;

/// Examples to learn from or to test on: rows of inputs, and a class or numbers for each.
///
/// ```
/// use minrisk::{Data, Matrix};
///
/// let x = Matrix::by_rows(&[0.0, 1.0, 2.0], 1)?;
/// let weighted = Data::classes(x.clone(), &["no", "no", "yes"])?.weights(&[1.0, 1.0, 3.0])?;
/// let two_outputs = Data::numbers(x, &[1.0, 10.0, 2.0, 20.0, 3.0, 30.0])?;
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Data<'a> {
    pub(crate) x: Matrix<'a>,
    pub(crate) target: Target<'a>,
    pub(crate) weights: Option<Cow<'a, [f64]>>,
    pub(crate) groups: Option<Cow<'a, [u32]>>,
    pub(crate) times: Option<Cow<'a, [f64]>>,
}

impl<'a> Data<'a> {
    /// Targets that are numbers: one for each row, or a vector for each, row after row.
    pub fn numbers(x: Matrix<'a>, targets: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let (values, rows) = (targets.into(), x.rows());
        ensure!(rows > 0, "there are 0 rows; give at least one example");
        ensure!(!values.is_empty() && values.len() % rows == 0, "there are {rows} rows but {} targets", values.len());
        let outputs = values.len() / rows;
        if let Some(at) = values.iter().position(|y| y.is_nan() || y.abs() > 1e150) {
            return Err(invalid!(
                "the target of row {} (from 0) is {}; replace it or drop the row",
                at / outputs,
                values[at]
            ));
        }
        Ok(Self { x, target: Target::Numbers { values, outputs }, weights: None, groups: None, times: None })
    }

    /// Targets that are classes, under any labels. The classes are numbered in sorted order.
    pub fn classes<L: Ord + ToString>(x: Matrix<'a>, labels: &[L]) -> Result<Self> {
        let mut numbers: BTreeMap<&L, u32> = labels.iter().map(|label| (label, 0)).collect();
        numbers.values_mut().zip(0..).for_each(|(number, next)| *number = next);
        let codes: Vec<u32> = labels.iter().map(|label| numbers[label]).collect();
        Self::coded(x, codes, numbers.keys().map(|label| label.to_string()).collect())
    }

    /// Targets that are classes, as one row of zeros with a single 1 for each example. The labels are "0", "1", ….
    pub fn one_hot(x: Matrix<'a>, indicators: &[f64]) -> Result<Self> {
        let count = Data::numbers(x.clone(), indicators)?.target.width();
        let class = |(i, row): (usize, &[f64])| match row.iter().position(|&y| y == 1.0) {
            Some(class) if row.iter().filter(|&&y| y != 0.0).count() == 1 => Ok(class as u32),
            _ => Err(invalid!("the one-hot target of row {i} (from 0) must hold a single 1 and otherwise zeros")),
        };
        let codes = indicators.chunks(count).enumerate().map(class).collect::<Result<Vec<_>>>()?;
        Self::coded(x, codes, (0..count).map(|class| class.to_string()).collect())
    }

    /// Targets that are classes, each given by its position in `labels`.
    pub fn coded(x: Matrix<'a>, codes: impl Into<Cow<'a, [u32]>>, labels: Vec<String>) -> Result<Self> {
        let (codes, count) = (codes.into(), labels.len());
        ensure!(x.rows() > 0, "there are 0 rows; give at least one example");
        ensure!(codes.len() == x.rows(), "there are {} rows but {} targets", x.rows(), codes.len());
        ensure!(
            count <= MOST_CLASSES,
            "the target has {count} classes, over the limit of {MOST_CLASSES}; is it a number?"
        );
        let mut seen = HashSet::new();
        if let Some(label) = labels.iter().find(|label| !seen.insert(*label)) {
            return Err(invalid!("the label {label:?} is given twice; keep one"));
        }
        ensure!(codes.iter().all(|&code| (code as usize) < count), "a class code is past the {count} labels");
        Ok(Self { x, target: Target::Classes { codes, labels }, weights: None, groups: None, times: None })
    }

    /// Gives each row a weight. A weight of 0 removes the row, and a weight of n multiplies its loss by n. It is still one
    /// observation: for a row that stands for several, [`select`](Self::select) it as often.
    pub fn weights(self, weights: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let weights = weights.into();
        ensure!(weights.len() == self.rows(), "there are {} rows but {} weights", self.rows(), weights.len());
        if let Some(i) = weights.iter().position(|weight| !(0.0..=1e150).contains(weight)) {
            return Err(invalid!("weights must be finite and not negative, but row {i} (from 0) has {}", weights[i]));
        }
        ensure!(weights.iter().any(|&weight| weight > 0.0), "the weights are all zero; at least one must be positive");
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Gives each row an exposure, such as the years for which a policy ran, of which its targets are the totals. They
    /// become rates, and the weights grow with the exposure, so a model's answers are for one unit of it. For Poisson
    /// regression this is the offset ln(exposure). Give any [weights](Self::weights) first.
    ///
    /// ```
    /// use minrisk::{Data, Learner, Matrix};
    ///
    /// let claims = Data::numbers(Matrix::by_rows(&[0.0, 0.0, 1.0], 1)?, &[1.0, 5.0, 4.0])?.exposure(&[0.5, 2.5, 1.0])?;
    /// let a_year = Learner::poisson().fit(&claims)?.predict(&Matrix::by_rows(&[0.0], 1)?)?.numbers()[0];
    /// assert!((a_year - 2.0).abs() < 1e-6);
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn exposure(self, exposures: &[f64]) -> Result<Self> {
        ensure!(exposures.len() == self.rows(), "there are {} rows but {} exposures", self.rows(), exposures.len());
        let Target::Numbers { values, outputs } = &self.target else {
            return Err(invalid!("an exposure is for counts and amounts, but the target is a class"));
        };
        let rate = |(at, &total): (usize, &f64)| match exposures[at / outputs] {
            exposure if exposure > 0.0 => Ok(total / exposure),
            0.0 if total == 0.0 => Ok(0.0),
            exposure => Err(invalid!("row {} (from 0) has the exposure {exposure}; make it above 0", at / outputs)),
        };
        let rates = Data::numbers(self.x.clone(), values.iter().enumerate().map(rate).collect::<Result<Vec<_>>>()?)?;
        let weights: Vec<f64> =
            exposures.iter().enumerate().map(|(row, exposure)| self.weight(row) * exposure).collect();
        Self { target: rates.target, ..self }.weights(weights)
    }

    /// Numbers each row's group, such as its patient. A group stays on one side of every split, and intervals count
    /// groups, not rows.
    pub fn groups(self, groups: impl Into<Cow<'a, [u32]>>) -> Result<Self> {
        let groups = groups.into();
        ensure!(groups.len() == self.rows(), "there are {} rows but {} groups", self.rows(), groups.len());
        Ok(Self { groups: Some(groups), ..self })
    }

    /// Gives each row a time, in any unit. A search then tests only on rows later than those it learned from.
    pub fn times(self, times: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let times = times.into();
        ensure!(times.len() == self.rows(), "there are {} rows but {} times", self.rows(), times.len());
        if let Some(i) = times.iter().position(|time| !time.is_finite()) {
            return Err(invalid!("row {i} (from 0) has no time; give it one or drop the row"));
        }
        Ok(Self { times: Some(times), ..self })
    }

    /// The number of examples.
    pub fn rows(&self) -> usize {
        self.x.rows()
    }

    /// The inputs.
    pub fn inputs(&self) -> &Matrix<'a> {
        &self.x
    }

    /// The classes. There are none if the targets are numbers.
    pub fn labels(&self) -> &[String] {
        self.target.labels()
    }

    /// Each row's class by its position among the [labels](Self::labels), or else the numbers, row after row.
    ///
    /// ```
    /// use minrisk::{Data, Matrix};
    ///
    /// let data = Data::classes(Matrix::by_rows(&[0.0, 1.0, 2.0], 1)?, &["yes", "no", "yes"])?;
    /// assert_eq!(data.labels(), ["no", "yes"]);
    /// assert_eq!(data.select(&[2, 1]).targets(), [1.0, 0.0]);
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn targets(&self) -> Vec<f64> {
        self.target.numbers()
    }

    /// The weight of a row, which is 1 unless [weights](Self::weights) were given.
    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// These examples, in this order. Their inputs are not copied.
    ///
    /// # Panics
    ///
    /// If a row is past the last.
    pub fn select(&self, rows: &[u32]) -> Self {
        Self {
            x: self.x.select(rows),
            target: self.target.select(rows),
            weights: self.weights.as_deref().map(|weights| pick(weights, 1, rows).into()),
            groups: self.groups.as_deref().map(|groups| pick(groups, 1, rows).into()),
            times: self.times.as_deref().map(|times| pick(times, 1, rows).into()),
        }
    }

    /// Without the rows of weight 0. Every fit starts with this.
    pub(crate) fn without_zero_weights(&self) -> Cow<'_, Self> {
        let Some(weights) = self.weights.as_deref().filter(|weights| weights.contains(&0.0)) else {
            return Cow::Borrowed(self);
        };
        Cow::Owned(self.select(&(0..self.rows() as u32).filter(|&i| weights[i as usize] > 0.0).collect::<Vec<_>>()))
    }

    /// The same targets and weights with other inputs.
    pub(crate) fn with_inputs<'b>(&'b self, x: Matrix<'b>) -> Data<'b> {
        let target = match &self.target {
            Target::Classes { codes, labels } => Target::Classes { codes: codes[..].into(), labels: labels.clone() },
            Target::Numbers { values, outputs } => Target::Numbers { values: values[..].into(), outputs: *outputs },
        };
        Data { x, target, weights: self.weights.as_deref().map(Cow::from), groups: None, times: None }
    }

    /// A copy of these rows' inputs, targets and weights that borrows nothing.
    pub(crate) fn copy_rows(&self, rows: &[u32]) -> Data<'static> {
        let weights = self.weights.as_deref().map(|weights| pick(weights, 1, rows).into());
        Data { x: self.x.select(rows).copied(), target: self.target.select(rows), weights, groups: None, times: None }
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.weights.as_ref().map_or(self.rows() as f64, |weights| weights.iter().sum())
    }

    /// The weighted mean of a value for each row.
    pub(crate) fn mean(&self, values: &[f64]) -> f64 {
        values.iter().enumerate().map(|(i, value)| self.weight(i) * value).sum::<f64>() / self.total_weight()
    }

    /// Each row's class; empty for numbers.
    pub(crate) fn codes(&self) -> &[u32] {
        match &self.target {
            Target::Classes { codes, .. } => codes,
            Target::Numbers { .. } => &[],
        }
    }

    /// The summed weight of each class; empty for numbers.
    pub(crate) fn class_weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.labels().len()];
        self.codes().iter().enumerate().for_each(|(i, &code)| weights[code as usize] += self.weight(i));
        weights
    }

    /// P(y) among these rows; empty for numbers.
    pub(crate) fn class_shares(&self) -> Vec<f64> {
        let total = self.total_weight();
        self.class_weights().into_iter().map(|weight| weight / total).collect()
    }
}
