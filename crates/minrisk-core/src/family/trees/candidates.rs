//! Boosting and forests as families, and the settings that a search tries.

use super::{Boosting, Forest, TreeLoss, TreeSettings, Trees, rows::PASSES};
use crate::{
    dataset::{Dataset, PassReader},
    decide::{Action, Conditional},
    error::{Result, ensure},
    family::{
        interface::{Estimate, Family, Fit, NamedModel, Precision, Predicts, Tuned},
        plan::{Plan, Stage},
        recipe::{Recipe, Representation},
    },
    features::{Coding, Span},
    matrix::Matrix,
    objective::Link,
};

const BOOSTING: &str = "boosting";
const FOREST: &str = "forest";

/// Unless they are named, boosted trees and forests are tried from so many training rows on. With fewer they seldom win,
/// and would cost more than the rest of the search.
const FEWEST_FOR_BOOSTING: usize = 500;
const FEWEST_FOR_FORESTS: usize = 1000;
/// Past this many, boosting is nearly always the better of the two, and a forest is a large file.
const MOST_FOR_FORESTS: usize = 10_000;
/// Unless they are named, trees are not tried on more features times scores than this, nor on vectors.
const MOST_FEATURE_SCORES: usize = 5000;

/// A learning rate, and the most rounds at it: so many for each row, within limits.
struct Pace {
    rate: f64,
    rounds_a_row: f64,
    most_rounds: [usize; 2],
}

/// For boosting that the user named, and for one candidate among many or on partitions.
const THOROUGH: Pace = Pace { rate: 0.04, rounds_a_row: 2.0, most_rounds: [400, 3200] };
const BRISK: Pace = Pace { rate: 0.1, rounds_a_row: 0.125, most_rounds: [100, 800] };

/// Each tree draws this share of the rows, and each node this share of the features, so that their errors differ.
const ROW_SHARE: f64 = 0.8;
const FEATURE_SHARE: f64 = 0.5;
/// The fewest rows in a boosted leaf, for numbers and for classes, and the penalty that steadies a leaf of sure rows.
const LEAF_ROWS: [usize; 2] = [5, 10];
const LEAF_PENALTY: f64 = 1.0;

/// The first number of rounds that is tried. Each next one is twice as large.
const FEWEST_ROUNDS: usize = 25;
/// The leaves of shallow trees, which suit smooth and noisy targets.
const SHALLOW: usize = 6;
/// A deep tree has a leaf for so many rows, within these limits.
const ROWS_A_LEAF: usize = 100;
const DEEP: [usize; 2] = [16, 96];
/// The fewest rows in a leaf of a forest, for each forest that is tried.
const FOREST_LEAF_ROWS: [usize; 3] = [25, 5, 1];
/// The leaves of each tree of a forest, at most, in memory and in partitions. They bound the size of its file.
const FOREST_LEAVES: [usize; 2] = [2048, 256];

/// Whether to try this model at this stage. It is an error if it is named and cannot be fitted.
fn is_wanted(plan: &Plan, model: &str, rows: std::ops::Range<usize>) -> Result<bool> {
    ensure!(!plan.is_named(model) || plan.constraints.penalty.is_none(), "{model} has no penalty to fix; leave it out");
    // On partitions, a fit takes thousands of passes.
    let is_table = plan.sparse.is_none() && plan.vectors.is_none() && plan.budget.partitioned.is_none();
    let is_worth_it = is_table
        && plan.constraints.builds_features()
        && rows.contains(&plan.rows)
        && plan.sources() * plan.scores <= MOST_FEATURE_SCORES;
    let features =
        if plan.sparse.is_some() || plan.vectors.is_some() { plan.inputs.data.x.row_length() } else { plan.sources() };
    Ok(plan.stage == Stage::Plain
        && plan.wants(model, is_worth_it, plan.budget.check_bins(model, features, plan.scores))?)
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
        let (is_named, has_classes) = (plan.is_named(BOOSTING), plan.classes > 0);
        let loss = match plan.rule.action() {
            Some(Action::Quantile(level)) => TreeLoss::quantile(level),
            Some(Action::Mean | Action::Searched) | None => TreeLoss::default(),
        };
        let is_thorough = is_named && plan.budget.partitioned.is_none();
        let Pace { rate, rounds_a_row, most_rounds: [low, high] } = if is_thorough { THOROUGH } else { BRISK };
        let most_rounds = ((rounds_a_row * plan.rows as f64) as usize).clamp(low, high);
        let recipe = |leaves: usize, log_shift: Option<f64>| {
            let leaf_rows = LEAF_ROWS[usize::from(has_classes)].min(plan.rows.isqrt().div_ceil(3));
            let tree = TreeSettings {
                leaves,
                leaf_rows,
                penalty: LEAF_PENALTY,
                feature_share: FEATURE_SHARE,
                ..TreeSettings::default()
            };
            let rounds = std::iter::successors(Some(FEWEST_ROUNDS), |rounds| Some(2 * rounds))
                .take_while(|&rounds| rounds <= most_rounds);
            let path = rounds.map(|rounds| Self {
                tree: tree.clone(),
                loss: loss.clone(),
                rounds,
                rate,
                row_share: ROW_SHARE,
                stopping: None,
            });
            Recipe { log_shift, stops_early: true, ..plan.recipe(representation(plan), path) }
        };
        let deep = (plan.rows / ROWS_A_LEAF).clamp(DEEP[0], DEEP[1]);
        let mut recipes = vec![recipe(deep, None)];
        if is_named {
            recipes.push(recipe(SHALLOW, None));
            recipes.extend(plan.target.log_shift.map(|shift| recipe(deep.midpoint(SHALLOW), Some(shift))));
        }
        Ok(recipes)
    }

    fn fit_path(path: &[Self], dataset: &Dataset, _: Option<&Trees>) -> Result<Vec<Result<Fit<Trees>>>> {
        Ok(path.iter().map(|settings| Ok(Fit::new(settings.fit(dataset)?.trees))).collect())
    }

    /// The longest fit has the trees of all the others.
    fn answer_path(path: &[Self], dataset: &Dataset, x: &Matrix) -> Result<Vec<Result<Conditional>>> {
        let trees = path.iter().max_by_key(|settings| settings.rounds).expect("a setting").fit(dataset)?.trees;
        let (mut scores, mut added) = (vec![], usize::MAX);
        let answer = |settings: &Self| {
            let rounds = settings.rounds.min(trees.count());
            if added > rounds {
                (scores, added) = (trees.offsets().repeat(x.rows()), 0);
            }
            trees.add_scores(x, std::mem::replace(&mut added, rounds)..rounds, &mut scores)?;
            Ok(trees.linked(scores.clone()))
        };
        Ok(path.iter().map(answer).collect())
    }

    fn shares_work_with(&self, other: &Self) -> bool {
        *self == Self { rounds: self.rounds, ..other.clone() }
    }

    fn name(&self) -> &'static str {
        BOOSTING
    }

    fn setting(&self) -> String {
        format!(
            "{}{} trees of {} leaves",
            if self.stopping.is_some() { "up to " } else { "" },
            self.rounds,
            self.tree.leaves
        )
    }

    fn tuned(&self, _: &Self) -> Tuned {
        Tuned::new("trees", self.rounds as f64)
    }

    /// The best number of rounds grows about like the root of the rows.
    fn rescaled(&self, share: f64, _: Precision) -> Self {
        Self { rounds: (self.rounds as f64 * share.sqrt()).ceil() as usize, ..self.clone() }
    }

    fn estimate(&self) -> Estimate {
        match &self.loss.0 {
            None => Estimate::Mean,
            Some(objective) if objective.link(false) == Link::Exp => Estimate::PositiveMean,
            Some(objective) => objective.quantile_level().map_or(Estimate::Unknown, Estimate::Quantile),
        }
    }

    fn learn_codings(&mut self, codings: &[Coding], _: &[Span]) {
        self.tree.learn_codings(codings);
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
                leaves: FOREST_LEAVES[usize::from(plan.budget.partitioned.is_some())],
                leaf_rows,
                feature_share,
                ..TreeSettings::default()
            };
            Self { forest: Forest { tree, ..Forest::default() }, action: plan.rule.action() }
        };
        let tried = if plan.is_named(FOREST) { &FOREST_LEAF_ROWS[..] } else { &FOREST_LEAF_ROWS[1..2] };
        Ok(vec![plan.recipe(representation(plan), tried.iter().map(settings))])
    }

    fn fit_path(path: &[Self], dataset: &Dataset, _: Option<&Trees>) -> Result<Vec<Result<Fit<Trees>>>> {
        Ok(path.iter().map(|settings| Ok(Fit::new(settings.forest.fit(dataset)?.trees))).collect())
    }

    fn answer_path(path: &[Self], dataset: &Dataset, x: &Matrix) -> Result<Vec<Result<Conditional>>> {
        Ok(path.iter().map(|settings| settings.forest.fit(dataset)?.trees.for_action(x, settings.action)).collect())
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
}
