//! The settings of k-NN, and those that a search tries.

use std::sync::Arc;

use super::Neighbors;
use crate::{
    dataset::{Dataset, PassReader},
    decide::Conditional,
    error::{Result, ensure},
    family::{
        interface::{Estimate, Family, Fit, NamedModel, Precision, Predicts, Tuned},
        plan::{Plan, Stage},
        recipe::{Recipe, Representation},
    },
    matrix::Matrix,
    neighbors::{Index, Metric, Strategy},
};

const NAME: &str = "knn";

/// The numbers of neighbours that are tried, each about 1.6 times the next.
const COUNTS: [usize; 12] = [256, 161, 101, 63, 41, 25, 15, 9, 5, 3, 2, 1];
/// Past this many features, many neighbours are slow to find and seldom near, so at most `MOST_WHEN_WIDE` are tried.
const WIDE: usize = 20;
const MOST_WHEN_WIDE: usize = 64;
/// The model holds every row, so vectors are tried only up to this many values: 40 MB in single precision.
const MOST_VECTOR_VALUES: usize = 10_000_000;

#[derive(Clone)]
pub struct Knn {
    count: usize,
    pub(super) metric: Metric,
    pub(super) by_distance: bool,
}

impl Knn {
    pub fn new(count: usize, by_distance: bool) -> Self {
        Self { count, metric: Metric::Euclidean, by_distance }
    }

    fn path(plan: &Plan) -> Vec<Self> {
        if let Some(count) = plan.constraints.neighbors {
            return vec![Self::new(count, false)];
        }
        // The best count grows no faster than the root of the rows.
        let most = if plan.width > WIDE { MOST_WHEN_WIDE } else { (3 * plan.rows.isqrt()).max(5) };
        let counts = COUNTS.into_iter().filter(|&count| count <= most.min(plan.rows / 2).max(1));
        counts.flat_map(|count| [false, true].map(|by_distance| Self::new(count, by_distance))).collect()
    }
}

impl Family for Knn {
    type Form = Neighbors;

    const MODELS: &[NamedModel] = &[NamedModel { name: NAME, predicts: Predicts::Either, has_neighbors: true }];
    const PASSES: &[PassReader] = &[];

    fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>> {
        ensure!(
            !plan.is_named(NAME) || plan.constraints.penalty.is_none(),
            "knn has no penalty; give its neighbours instead"
        );
        let suits = plan.vectors.is_none_or(|vectors| !vectors.any_sparse && vectors.values <= MOST_VECTOR_VALUES);
        if !plan.wants(NAME, suits, plan.budget.check_in_memory(NAME))? {
            return Ok(vec![]);
        }
        let representation = match plan.stage {
            Stage::Plain => Some(plan.plain(plan.constraints.neighbors.is_some(), false)),
            Stage::Built => (plan.vectors.is_none() && plan.sources() > 1).then_some(Representation::Scaled),
        };
        Ok(representation.map(|representation| plan.recipe(representation, Self::path(plan))).into_iter().collect())
    }

    fn fit_path(path: &[Self], dataset: &Dataset, _: Option<&Neighbors>) -> Result<Vec<Result<Fit<Neighbors>>>> {
        let data = dataset.require_memory(NAME)?;
        let (index, rows) = (Arc::new(Index::new(&data.x, path[0].metric, Strategy::Auto)?), data.rows());
        let all: Vec<u32> = (0..rows as u32).collect();
        let fit = |&Self { count, by_distance, .. }: &Self| {
            ensure!(
                (1..=rows).contains(&count),
                "{count} neighbours were asked for, but there are {rows} training rows"
            );
            let (target, weights) = (data.target.select(&all), data.weights.as_deref().map(<[f64]>::to_vec));
            Ok(Fit::new(Neighbors { index: index.clone(), target, weights, count, by_distance }))
        };
        Ok(path.iter().map(fit).collect())
    }

    /// One search serves every count.
    fn answer_path(path: &[Self], dataset: &Dataset, x: &Matrix) -> Result<Vec<Result<Conditional>>> {
        let fits = Self::fit_path(path, dataset, None)?;
        let most = fits.iter().flatten().map(|fit| &fit.form).max_by_key(|form| form.count);
        let found = most.map(|form| form.index.search(x, form.count)).transpose()?;
        Ok(fits.into_iter().map(|fit| Ok(fit?.form.vote(found.as_ref().expect("this fit searched")))).collect())
    }

    fn shares_work_with(&self, other: &Self) -> bool {
        self.metric == other.metric
    }

    fn name(&self) -> &'static str {
        NAME
    }

    fn setting(&self) -> String {
        let (plural, votes) =
            (if self.count > 1 { "s" } else { "" }, if self.by_distance { " by distance" } else { "" });
        format!("{} neighbour{plural}{votes}", self.count)
    }

    fn tuned(&self, _: &Self) -> Tuned {
        Tuned { name: "neighbours", value: self.count as f64, curve: usize::from(self.by_distance) }
    }

    fn rescaled(&self, share: f64, _: Precision) -> Self {
        Self { count: (self.count as f64 * share.sqrt()).ceil() as usize, ..*self }
    }

    fn estimate(&self) -> Estimate {
        Estimate::Distribution
    }
}
