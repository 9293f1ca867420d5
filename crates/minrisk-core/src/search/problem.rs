//! What is to be learned: the rows, their columns and the loss, checked against each other.

use minrisk_kernels::parallel::each;

use super::{Search, admissible::directions};
use crate::{
    data::Data,
    dataset::Dataset,
    decide::{Loss, Rule},
    error::{Result, ensure, invalid},
    family::Budget,
    features::{Column, Direction, Features, Inputs, MOST_CURVED, Overview, are_in_order, width},
    model::Fitted,
    partitions::{Partitions, View},
};

pub struct Problem<'a> {
    pub options: &'a Search,
    /// The rows in memory, none of which has the weight 0.
    pub data: &'a Data<'a>,
    pub rule: Rule,
    pub columns: Vec<Column>,
    pub directions: Vec<Direction>,
    /// Whether the inputs are many sparse numbers, which are used as they are.
    pub as_given: bool,
    /// If the rows in memory are only a sample.
    pub partitioned: Option<Partitioned<'a>>,
}

pub struct Partitioned<'a> {
    pub partitions: &'a dyn Partitions,
    pub overview: Overview,
    /// The sample, with the means and the shares of all rows.
    pub inputs: Inputs<'a>,
}

impl<'a> Problem<'a> {
    /// The problem, and a model of it that has no members yet.
    pub fn describe(
        options: &'a Search,
        data: &'a Data,
        partitions: Option<&'a dyn Partitions>,
    ) -> Result<(Self, Fitted)> {
        let loss = options.loss.clone().unwrap_or(if data.target.is_classes() { Loss::ZeroOne } else { Loss::Squared });
        let mut fitted = named(options, data, loss)?;
        let (rule, columns) = (fitted.rule(&fitted.loss, data.labels(), &fitted.priors)?, fitted.columns.clone());
        rule.check(data)?;
        let are_numbers = columns.iter().all(|column| column.levels().is_none() && !column.is_vector());
        let as_given = data.x.is_sparse() && columns.len() > MOST_CURVED && are_numbers;
        let mut problem = Self {
            options,
            data,
            rule,
            columns,
            directions: directions(options, &fitted)?,
            as_given,
            partitioned: None,
        };
        if let Some(partitions) = partitions {
            let mut inputs = Inputs::new(data, problem.profiled());
            let overview =
                Overview::from_sums(View::new(Features::Identity, None).sum(partitions, inputs.overview_pass())?);
            inputs.widen(&overview);
            fitted.priors = overview.class_weights.iter().map(|weight| weight / overview.total_weight).collect();
            problem.partitioned = Some(Partitioned { partitions, overview, inputs });
        }
        fitted.ranges = ranges(data, problem.profiled(), problem.overview())?;
        Ok((problem, fitted))
    }

    /// The columns that features are built from.
    pub fn profiled(&self) -> &[Column] {
        if self.as_given { &[] } else { &self.columns }
    }

    pub fn overview(&self) -> Option<&Overview> {
        self.partitioned.as_ref().map(|partitioned| &partitioned.overview)
    }

    /// All the rows, whether in memory or not.
    pub fn rows(&self) -> usize {
        self.overview().map_or(self.data.rows(), |overview| overview.rows)
    }

    pub fn budget(&self) -> Budget<'_> {
        Budget { bytes: self.options.memory, partitioned: self.overview() }
    }
}

/// A model without members, under the user's names.
fn named(options: &Search, data: &Data, loss: Loss) -> Result<Fitted> {
    let mut fitted = Fitted::new(&Dataset::new(data.clone()), loss);
    let present: Vec<&String> =
        fitted.labels.iter().zip(&fitted.priors).filter(|(_, p)| **p > 0.0).map(|(l, _)| l).collect();
    ensure!(present.len() != 1, "every row has the one class {:?}; a classifier needs at least two", present[0]);
    let (d, k) = (fitted.columns.len(), fitted.targets.len());
    fitted.columns = options.columns.clone().unwrap_or(fitted.columns);
    fitted.targets = options.targets.clone().unwrap_or(fitted.targets);
    let described = width(&fitted.columns);
    ensure!(described == d, "X has {d} columns, but {described} are described");
    ensure!(are_in_order(&fitted.columns), "vectors must come after all other columns, and not be empty");
    ensure!(fitted.targets.len() == k, "there are {k} targets, but {} names for them", fitted.targets.len());
    if let Some(label) = &options.positive {
        let (labels, class) = (&fitted.labels, fitted.labels.iter().position(|known| known == label));
        ensure!(
            labels.len() == 2,
            "a positive class is one of two, but the target has {} classes; name none",
            labels.len()
        );
        fitted.positive = Some(class.ok_or_else(|| invalid!("there is no class {label:?}, only {labels:?}"))?);
    }
    let penalty = options.constraints.penalty.unwrap_or(0.0);
    ensure!((0.0..=1e300).contains(&penalty), "the penalty must be finite and not negative, not {penalty}");
    ensure!(options.constraints.neighbors != Some(0), "the number of neighbours must be at least 1");
    Ok(fitted)
}

/// The lowest and highest value of each column, or 0 where there is none.
fn ranges(data: &Data, columns: &[Column], overview: Option<&Overview>) -> Result<Vec<[f64; 2]>> {
    let ends = |values: Vec<f64>| [f64::min, f64::max].map(|end| values.iter().copied().fold(f64::NAN, end));
    let range = |j: usize| {
        if columns[j].is_vector() {
            return Ok([0.0; 2]);
        }
        let [low, high] = overview.map_or_else(|| ends(data.x.column(j)), |all| all.ends[j]);
        let (name, far) = (columns[j].name(), if high > 1e150 { high } else { low });
        ensure!(
            far.is_nan() || far.abs() <= 1e150,
            "the column {name:?} holds {far:e}, which is too large; replace it"
        );
        Ok(if low.is_nan() { [0.0; 2] } else { [low, high] })
    };
    each(columns.len(), range).into_iter().collect()
}
