//! The settings of k-NN, and those that a search tries.

use std::sync::Arc;

use super::Neighbors;
use crate::{
    dataset::{Dataset, PassReader},
    error::{Result, ensure},
    family::{
        interface::{Estimate, Family, Fit, Forms, Judge, NamedModel, Precision, Predicts, Tuned, kept, show},
        plan::{Plan, Stage},
        recipe::{Recipe, Representation},
    },
    features::scaling_work,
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

/// The work of one pair of rows, beside that of each of their features; and of one neighbour's vote under one setting.
const PAIR_WORK: f64 = 1.0;
const FEATURE_WORK: f64 = 0.03;
const VOTE_WORK: f64 = 10.0;
/// In few dimensions, a tree rules out all but about this many rows, and twice as many with each dimension.
const VISITED: f64 = 100.0;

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
        let (path, scales) = (Self::path(plan), plan.builds_curves() && plan.sources() > 1);
        let rivals = (plan.rows as f64).min(VISITED * (plan.width as f64).exp2());
        let votes = VOTE_WORK * path.iter().map(|own| own.count).sum::<usize>() as f64;
        let work = plan.tested as f64 * (rivals * (PAIR_WORK + FEATURE_WORK * plan.width as f64) + votes);
        Ok(match (plan.stage, plan.vectors) {
            // Learned scales do no worse than none, so those are tried only for a user who wants this model.
            (Stage::Plain, None) if scales && !plan.is_named(NAME) => vec![],
            (Stage::Plain, _) => {
                vec![plan.recipe(plan.plain(plan.constraints.neighbors.is_some(), false), path, |_, _| work)]
            }
            (Stage::Built, None) if scales => {
                vec![plan.recipe(Representation::Scaled, path, |_, _| work + scaling_work(plan.rows, plan.sources()))]
            }
            (Stage::Built, _) => vec![],
        })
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
    fn walk(path: &[Self], dataset: &Dataset, x: &Matrix, judge: Judge) -> Result<Forms<Neighbors>> {
        let fits = Self::fit_path(path, dataset, None)?;
        let most = fits.iter().flatten().map(|fit| &fit.form).max_by_key(|form| form.count);
        let found = most.map(|form| form.index.search(x, form.count)).transpose()?;
        Ok(kept(show(fits, judge, |form| Ok(form.vote(found.as_ref().expect("this fit searched"))))))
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
        Self { count: ((self.count as f64 * share.sqrt()).round() as usize).max(1), ..*self }
    }

    fn estimate(&self) -> Estimate {
        Estimate::Distribution
    }
}
