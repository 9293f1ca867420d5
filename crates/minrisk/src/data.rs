//! Examples: inputs with their targets and weights.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
};

use crate::{
    error::{Result, ensure, invalid},
    matrix::{Grid, Matrix},
    whole::{Pass, Whole},
};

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
    #[doc(hidden)]
    pub x: Matrix<'a>,
    #[doc(hidden)]
    pub target: Target<'a>,
    #[doc(hidden)]
    pub weights: Option<Cow<'a, [f64]>>,
    pub(crate) groups: Option<Cow<'a, [u32]>>,
    pub(crate) times: Option<Cow<'a, [f64]>>,
    /// If given, these rows only stand in for others, and passes go over those.
    #[doc(hidden)]
    pub whole: Option<Whole<'a>>,
}

#[derive(Clone, Debug)]
pub enum Target<'a> {
    /// Each row's position in `labels`. Some labels may have no row.
    Classes { codes: Cow<'a, [u32]>, labels: Vec<String> },
    /// `outputs` numbers for each row.
    Numbers { values: Cow<'a, [f64]>, outputs: usize },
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
        Ok(Self {
            x,
            target: Target::Numbers { values, outputs },
            weights: None,
            groups: None,
            times: None,
            whole: None,
        })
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
        Ok(Self { x, target: Target::Classes { codes, labels }, weights: None, groups: None, times: None, whole: None })
    }

    /// Gives each row a weight. A weight of 0 removes the row, and a weight of n counts as n copies of it.
    pub fn weights(self, weights: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let weights = weights.into();
        ensure!(weights.len() == self.rows(), "there are {} rows but {} weights", self.rows(), weights.len());
        if let Some(i) = weights.iter().position(|weight| !(0.0..=1e150).contains(weight)) {
            return Err(invalid!("weights must be finite and not negative, but row {i} (from 0) has {}", weights[i]));
        }
        ensure!(weights.iter().any(|&weight| weight > 0.0), "the weights are all zero; at least one must be positive");
        Ok(Self { weights: Some(weights), ..self })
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
}

#[doc(hidden)]
impl<'a> Data<'a> {
    pub fn select(&self, rows: &[u32]) -> Self {
        Self {
            x: self.x.select(rows),
            target: self.target.select(rows),
            weights: self.weights.as_deref().map(|weights| pick(weights, 1, rows).into()),
            groups: self.groups.as_deref().map(|groups| pick(groups, 1, rows).into()),
            times: self.times.as_deref().map(|times| pick(times, 1, rows).into()),
            whole: None,
        }
    }

    /// The number of rows that a pass goes over.
    pub fn all_rows(&self) -> usize {
        self.whole.map_or(self.rows(), |whole| whole.census.rows)
    }

    /// An error unless the rows are at hand.
    pub fn in_memory(&self, model: &str) -> Result<()> {
        ensure!(
            self.whole.is_none(),
            "{model} needs all its rows in memory; allow more, or use another model or fewer rows"
        );
        Ok(())
    }

    /// The sums of a pass over the whole, or else `here`, which computes the same on these rows.
    pub fn sum(&self, pass: impl FnOnce() -> Pass, here: impl FnOnce() -> Result<Vec<Grid>>) -> Result<Vec<Grid>> {
        self.whole.map_or_else(here, |whole| Ok((whole.ask)(pass()).added))
    }

    /// The rows of positive weight, if some row has none.
    pub fn weighty_rows(&self) -> Option<Vec<u32>> {
        let weights = self.weights.as_deref().filter(|weights| weights.contains(&0.0))?;
        Some((0..self.rows() as u32).filter(|&i| weights[i as usize] > 0.0).collect())
    }

    /// Without the rows of weight 0. Every fit starts with this.
    pub fn weighty(&self) -> Cow<'_, Self> {
        self.weighty_rows()
            .map_or(Cow::Borrowed(self), |rows| Cow::Owned(Self { whole: self.whole, ..self.select(&rows) }))
    }

    /// The same targets and weights with other inputs.
    pub fn with_inputs<'b>(&'b self, x: Matrix<'b>) -> Data<'b> {
        let target = match &self.target {
            Target::Classes { codes, labels } => Target::Classes { codes: codes[..].into(), labels: labels.clone() },
            Target::Numbers { values, outputs } => Target::Numbers { values: values[..].into(), outputs: *outputs },
        };
        Data { x, target, weights: self.weights.as_deref().map(Cow::from), groups: None, times: None, whole: None }
    }

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub fn total_weight(&self) -> f64 {
        self.weights.as_ref().map_or(self.rows() as f64, |weights| weights.iter().sum())
    }

    /// The codes and labels, for a model that only classifies.
    pub fn class_codes(&self, model: &str) -> Result<(&[u32], &[String])> {
        match &self.target {
            Target::Classes { codes, labels } => Ok((codes, labels)),
            Target::Numbers { .. } => Err(invalid!("{model} predicts classes, but the target is a number")),
        }
    }

    /// The summed weight of each class; empty for numbers.
    pub fn class_weights(&self) -> Vec<f64> {
        let Target::Classes { codes, labels } = &self.target else { return vec![] };
        let mut weights = vec![0.0; labels.len()];
        codes.iter().enumerate().for_each(|(i, &code)| weights[code as usize] += self.weight(i));
        weights
    }

    /// P(y) among these rows; empty for numbers.
    pub fn class_shares(&self) -> Vec<f64> {
        let total = self.total_weight();
        self.class_weights().into_iter().map(|weight| weight / total).collect()
    }
}

impl Target<'_> {
    /// The number of classes or outputs.
    pub fn width(&self) -> usize {
        match self {
            Self::Classes { labels, .. } => labels.len(),
            Self::Numbers { outputs, .. } => *outputs,
        }
    }

    /// Empty for numbers.
    pub fn labels(&self) -> &[String] {
        match self {
            Self::Classes { labels, .. } => labels,
            Self::Numbers { .. } => &[],
        }
    }

    pub fn is_classes(&self) -> bool {
        matches!(self, Self::Classes { .. })
    }

    /// One output of a row. Classes are one-hot.
    #[inline(always)]
    pub fn get(&self, row: usize, output: usize) -> f64 {
        match self {
            Self::Classes { codes, .. } => f64::from(codes[row] as usize == output),
            Self::Numbers { values, outputs } => values[row * outputs + output],
        }
    }

    /// One output of every row.
    pub fn output(&self, output: usize) -> Cow<'_, [f64]> {
        match self {
            Self::Numbers { values, outputs: 1 } => values[..].into(),
            Self::Numbers { values, outputs } => values[output..].iter().step_by(*outputs).copied().collect(),
            Self::Classes { codes, .. } => codes.iter().map(|&code| f64::from(code as usize == output)).collect(),
        }
    }

    /// The numbers, or each row's class by its position.
    pub fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Classes { codes, .. } => codes.iter().map(|&code| f64::from(code)).collect(),
            Self::Numbers { values, .. } => values.to_vec(),
        }
    }

    /// With a shift, makes numbers ln(y + shift).
    pub fn take_logs(&mut self, shift: Option<f64>) {
        if let (Some(shift), Self::Numbers { values, .. }) = (shift, self) {
            *values = values.iter().map(|y| (y + shift).ln()).collect();
        }
    }

    pub fn select(&self, rows: &[u32]) -> Target<'static> {
        match self {
            Self::Classes { codes, labels } => {
                Target::Classes { codes: pick(codes, 1, rows).into(), labels: labels.clone() }
            }
            Self::Numbers { values, outputs } => {
                Target::Numbers { values: pick(values, *outputs, rows).into(), outputs: *outputs }
            }
        }
    }
}

/// These rows of `values`, which holds `width` values a row.
pub fn pick<T: Copy>(values: &[T], width: usize, rows: &[u32]) -> Vec<T> {
    let mut out = Vec::with_capacity(rows.len() * width);
    rows.iter().for_each(|&i| out.extend(values[i as usize * width..][..width].iter().copied()));
    out
}

/// The rows of each of `count` classes or groups.
pub fn rows_by_code(codes: &[u32], count: usize) -> Vec<Vec<u32>> {
    let mut rows = vec![vec![]; count];
    (0..).zip(codes).for_each(|(i, &code)| rows[code as usize].push(i));
    rows
}
