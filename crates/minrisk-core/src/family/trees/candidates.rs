//! Boosting and forests as families, and the settings that a search tries.

use std::ops::ControlFlow;

use super::{Boosting, Forest, TreeLoss, TreeSettings, Trees, rows::PASSES};
use crate::{
    dataset::{Dataset, PassReader},
    decide::{Action, Rule},
    error::{Result, ensure},
    family::{
        interface::{Estimate, Family, Fit, Forms, Judge, NamedModel, Precision, Predicts, Tuned, kept, show},
        plan::{Plan, Stage},
        recipe::{Recipe, Representation, rising},
    },
    features::{Coding, Span},
    matrix::Matrix,
};

const BOOSTING: &str = "boosting";
const FOREST: &str = "forest";

/// Unless they are named, boosted trees and forests are tried from so many training rows on. With fewer they seldom win.
const FEWEST_FOR_BOOSTING: usize = 150;
const FEWEST_FOR_FORESTS: usize = 400;
/// Past this many, boosting is nearly always the better of the two, and a forest is a large file.
const MOST_FOR_FORESTS: usize = 10_000;

/// Each tree draws this share of the rows, and each node this share of the features and so many places to cut each, so
/// that their errors differ.
const ROW_SHARE: f64 = 0.8;
const FEATURE_SHARE: f64 = 0.5;
const CUTS: usize = 8;
/// The fewest rows in a boosted leaf, and the penalty that steadies a leaf of few rows or of sure ones.
const LEAF_ROWS: usize = 3;
const LEAF_PENALTY: f64 = 3.0;
/// The first trees have this many leaves times the root of the rows, within these limits.
const LEAVES_OF_A_ROOT: f64 = 0.3;
const FEWEST_LEAVES: usize = 4;
const MOST_FIRST_LEAVES: usize = 256;
/// Trees of so many times fewer and more leaves follow them.
const LEAVES_STEP: usize = 4;
/// The first learning rate, and the last. Each halving doubles the work, and gains a little less than the one before.
const FIRST_RATE: f64 = 0.1;
const LOWEST_RATE: f64 = 0.02;
/// Each row and each leaf holds every score, so with more of them boosting is tried only if the budget pays for it.
const MOST_VITAL_SCORES: usize = 64;
/// The most rounds times the rate. Even exact targets are learned by then.
const LONGEST_PATH: f64 = 150.0;

/// The work of one row in one round, beside its features; of one of its scores; of adding one of its features to a
/// bin; and of scanning a bin for a split.
const ROW_WORK: f64 = 15.0;
const SCORE_WORK: f64 = 10.0;
const SUM_WORK: f64 = 0.6;
const SCAN_WORK: f64 = 2.5;

/// The work of one tree with these settings.
fn tree_work(plan: &Plan, tree: &TreeSettings) -> f64 {
    let (rows, features) = (plan.rows as f64, plan.plain_size().stored as f64 * tree.feature_share);
    let (leaves, lanes) =
        ((tree.leaves as f64).min(rows / tree.leaf_rows as f64 / 2.0).max(2.0), plan.scores.min(2) as f64);
    let scans = 2.0 * leaves * (tree.bins as f64).min(rows / leaves) * SCAN_WORK;
    rows * (ROW_WORK + SCORE_WORK * plan.scores as f64) + features * lanes * (rows * leaves.log2() * SUM_WORK + scans)
}

/// However many more rows there are than the rounds were tuned on, they grow by at most this factor.
const MOST_GROWTH: f64 = 2.0;
/// The fewest rows in a leaf of a forest, for each forest that is tried.
const FOREST_LEAF_ROWS: [usize; 3] = [25, 5, 1];
/// The leaves of each tree of a forest, at most, in memory and in partitions. They bound the size of its file.
const FOREST_LEAVES: usize = 2048;
const PARTITIONED_FOREST_LEAVES: usize = 256;

/// Whether to try this model at this stage. It is an error if it is named and cannot be fitted.
fn is_wanted(plan: &Plan, model: &str, rows: std::ops::Range<usize>) -> Result<bool> {
    ensure!(!plan.is_named(model) || plan.constraints.penalty.is_none(), "{model} has no penalty to fix; leave it out");
    // On partitions, a fit takes thousands of passes.
    let is_table = plan.sparse.is_none() && plan.vectors.is_none() && plan.budget.partitioned.is_none();
    let is_worth_it = is_table && plan.constraints.builds_features() && rows.contains(&plan.rows);
    let features =
        if plan.sparse.is_some() || plan.vectors.is_some() { plan.inputs.data.x.row_length() } else { plan.sources() };
    Ok(plan.stage == Stage::Plain
        && plan.wants(model, is_worth_it, plan.budget.check_bins(model, features, plan.scores))?)
}

#[derive(Clone, Copy)]
struct Shape {
    leaves: usize,
    drawn_cuts: Option<usize>,
}

/// Boosted trees of this shape, and next the same at half the rate.
fn boosting(plan: &Plan, Shape { leaves, drawn_cuts }: Shape, rate: f64, log_shift: Option<f64>) -> Recipe<Boosting> {
    let tree = TreeSettings {
        leaves,
        leaf_rows: LEAF_ROWS,
        penalty: LEAF_PENALTY,
        feature_share: FEATURE_SHARE,
        drawn_cuts,
        ..TreeSettings::default()
    };
    let first =
        Boosting { tree, loss: TreeLoss(plan.objective()), rounds: 1, rate, row_share: ROW_SHARE, stopping: None };
    let of_tree = tree_work(plan, &first.tree_for(plan.scores));
    let rounds = rising(rate.recip() as usize, (LONGEST_PATH / rate) as usize);
    let path = rounds.map(|rounds| Boosting { rounds, ..first.clone() });
    Recipe {
        log_shift,
        stops_early: true,
        next: Vec::from_iter(
            (rate / 2.0 >= LOWEST_RATE).then(|| boosting(plan, Shape { leaves, drawn_cuts }, rate / 2.0, log_shift)),
        ),
        ..plan.recipe(representation(plan), path, |_, settings| settings.rounds as f64 * of_tree)
    }
}

fn representation(plan: &Plan) -> Representation {
    if plan.sparse.is_some() { Representation::AsGiven } else { Representation::Unfilled }
}

impl Family for Boosting {
    type Form = Trees;

    const MODELS: &[NamedModel] = &[NamedModel::new(BOOSTING, Predicts::Either)];
    const PASSES: &[PassReader] = PASSES;

    fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>> {
        if !is_wanted(plan, BOOSTING, FEWEST_FOR_BOOSTING..usize::MAX)? {
            return Ok(vec![]);
        }
        let (leaves, rate) = (
            ((LEAVES_OF_A_ROOT * (plan.rows as f64).sqrt()) as usize).clamp(FEWEST_LEAVES, MOST_FIRST_LEAVES),
            FIRST_RATE,
        );
        let smooth = |leaves| Shape { leaves, drawn_cuts: Some(CUTS) };
        // Small trees that try every cut suit a target with sharp thresholds and few interactions.
        let sharp = Shape { leaves: (leaves / LEAVES_STEP).max(FEWEST_LEAVES), drawn_cuts: None };
        let mut first =
            Recipe { is_vital: plan.scores <= MOST_VITAL_SCORES, ..boosting(plan, smooth(leaves), rate, None) };
        let logarithm = plan.target.log_shift.map(|shift| boosting(plan, smooth(leaves / 2), rate, Some(shift)));
        let others = [sharp, smooth(leaves * LEAVES_STEP)].map(|shape| boosting(plan, shape, rate, None));
        first.next.splice(..0, logarithm.into_iter().chain(others));
        Ok(vec![first])
    }

    fn fit_path(path: &[Self], dataset: &Dataset, _: Option<&Trees>) -> Result<Vec<Result<Fit<Trees>>>> {
        Ok(path.iter().map(|settings| Ok(Fit::new(settings.fit(dataset)?.trees))).collect())
    }

    /// The longest fit has the trees of all the others.
    fn walk(path: &[Self], dataset: &Dataset, x: &Matrix, judge: Judge) -> Result<Forms<Trees>> {
        let rounds: Vec<usize> = path.iter().map(|settings| settings.rounds).collect();
        let (mut scores, mut added) = (vec![], 0);
        let boosted = path[path.len() - 1].boost(dataset, &mut |grown| {
            if !rounds.contains(&grown.trees.len()) {
                return Ok(ControlFlow::Continue(()));
            }
            if added == 0 {
                scores = grown.offsets.repeat(x.rows());
            }
            let new = grown.sum(std::mem::replace(&mut added, grown.trees.len())..grown.trees.len())?;
            new.add_scores(x, 0..new.count(), &mut scores)?;
            Ok(judge(Ok(new.linked(scores.clone()))))
        })?;
        Ok(Box::new(move |at| boosted.grown.sum(0..rounds[at])))
    }

    fn shares_work_with(&self, other: &Self) -> bool {
        *self == Self { rounds: self.rounds, ..other.clone() }
    }

    fn name(&self) -> &'static str {
        BOOSTING
    }

    fn setting(&self) -> String {
        format!(
            "{}{} trees of {} leaves at rate {}",
            if self.stopping.is_some() { "up to " } else { "" },
            self.rounds,
            self.tree.leaves,
            self.rate
        )
    }

    fn tuned(&self, _: &Self) -> Tuned {
        Tuned::new("trees", self.rounds as f64)
    }

    /// The best number of rounds grows about like the root of the rows.
    fn rescaled(&self, share: f64, _: Precision) -> Self {
        Self { rounds: (self.rounds as f64 * share.sqrt().min(MOST_GROWTH)).ceil() as usize, ..self.clone() }
    }

    fn estimate(&self) -> Estimate {
        self.loss.0.as_ref().map_or(Estimate::Mean, Estimate::trained_on)
    }

    fn learn_codings(&mut self, codings: &[Coding], _: &[Span]) {
        self.tree.learn_codings(codings);
    }

    fn can_be_monotone(&self, _: &Rule) -> bool {
        true
    }

    fn keep_rising(&mut self, features: &[usize]) {
        self.tree.increasing = features.to_vec();
    }
}

#[derive(Clone)]
pub struct ForestSettings {
    pub forest: Forest,
    /// In a search, what its out-of-fold answers are for.
    pub action: Option<Action>,
}

impl Family for ForestSettings {
    type Form = Trees;

    const MODELS: &[NamedModel] = &[NamedModel::new(FOREST, Predicts::Either)];
    const PASSES: &[PassReader] = &[];

    fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>> {
        if !is_wanted(plan, FOREST, FEWEST_FOR_FORESTS..MOST_FOR_FORESTS)? {
            return Ok(vec![]);
        }
        // The usual shares: the root of the features for classes, and a third of them for numbers.
        let features = if plan.sparse.is_some() || plan.vectors.is_some() { plan.width } else { plan.sources() };
        let feature_share = if plan.classes > 0 { (features.max(1) as f64).sqrt().recip() } else { 1.0 / 3.0 };
        let settings = |&leaf_rows: &usize| {
            let tree = TreeSettings {
                leaves: if plan.budget.partitioned.is_some() { PARTITIONED_FOREST_LEAVES } else { FOREST_LEAVES },
                leaf_rows,
                feature_share,
                ..TreeSettings::default()
            };
            Self { forest: Forest { tree, ..Forest::default() }, action: plan.rule.action() }
        };
        let tried = if plan.is_named(FOREST) { &FOREST_LEAF_ROWS[..] } else { &FOREST_LEAF_ROWS[1..2] };
        let work = |at: usize, own: &Self| (3 * (at + 1) * own.forest.trees) as f64 * tree_work(plan, &own.forest.tree);
        // A quantile of its draws is a value that targets really have, which no sum of scores gives.
        let is_vital = plan.rule.action().is_some_and(|action| action != Action::Mean);
        Ok(vec![Recipe { is_vital, ..plan.recipe(representation(plan), tried.iter().map(settings), work) }])
    }

    fn fit_path(path: &[Self], dataset: &Dataset, _: Option<&Trees>) -> Result<Vec<Result<Fit<Trees>>>> {
        Ok(path.iter().map(|settings| Ok(Fit::new(settings.forest.fit(dataset)?.trees))).collect())
    }

    fn walk(path: &[Self], dataset: &Dataset, x: &Matrix, judge: Judge) -> Result<Forms<Trees>> {
        Ok(kept(show(Self::fit_path(path, dataset, None)?, judge, |trees| trees.for_action(x, path[0].action))))
    }

    fn shares_work_with(&self, other: &Self) -> bool {
        let tree = TreeSettings { leaf_rows: self.forest.tree.leaf_rows, ..other.forest.tree.clone() };
        self.forest == Forest { tree, ..other.forest.clone() }
    }

    fn name(&self) -> &'static str {
        FOREST
    }

    fn setting(&self) -> String {
        let Forest { trees, tree: TreeSettings { leaf_rows, .. }, .. } = self.forest;
        format!("{trees} trees, {leaf_rows} or more rows a leaf")
    }

    fn tuned(&self, _: &Self) -> Tuned {
        Tuned::new("rows a leaf", self.forest.tree.leaf_rows as f64)
    }

    fn rescaled(&self, _: f64, _: Precision) -> Self {
        self.clone()
    }

    fn estimate(&self) -> Estimate {
        Estimate::Distribution
    }

    fn learn_codings(&mut self, codings: &[Coding], _: &[Span]) {
        self.forest.tree.learn_codings(codings);
    }

    /// The constraints hold for the means of its leaves, and not for the targets that are drawn from them.
    fn can_be_monotone(&self, rule: &Rule) -> bool {
        rule.action().is_none_or(|action| action == Action::Mean)
    }

    fn keep_rising(&mut self, features: &[usize]) {
        self.forest.tree.increasing = features.to_vec();
    }
}
