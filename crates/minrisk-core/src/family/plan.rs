//! What a family is told of a problem when it proposes candidates. Work is reckoned from sizes, in about the
//! nanoseconds of one core, and never measured. So the plan is the same on every machine.

use super::{Budget, NamedModel, Predicts, Recipe, Representation};
use crate::{
    data::Target,
    decide::{Action, Rule},
    error::{Result, ensure},
    features::{Inputs, Term},
    objective::{AnyObjective, Logistic, Objective, Pinball},
};

/// Fewer rows cannot show that a curve is no line.
const FEWEST_FOR_CURVES: usize = 20;

/// From this skewness on, the logarithm of a positive target often fits better. That of an exponential is 2.
const SKEWED: f64 = 0.7;

/// The work of making a feature from a cell, and of one product within a product of large matrices.
const FEATURE_WORK: f64 = 15.0;
pub const PRODUCT_WORK: f64 = 0.07;

/// What the user has fixed.
#[derive(Clone, Default)]
pub struct Constraints {
    pub model: Option<String>,
    pub plain: bool,
    pub penalty: Option<f64>,
    pub neighbors: Option<usize>,
}

impl Constraints {
    /// Built features need a penalty.
    pub fn builds_features(&self) -> bool {
        !self.plain && self.penalty != Some(0.0)
    }

    /// Whether several models may be averaged.
    pub fn allows_average(&self) -> bool {
        !self.plain && self.model.is_none()
    }

    /// Whether the user fixed a setting, which then holds for any number of rows.
    pub fn fixes_a_setting(&self) -> bool {
        self.penalty.is_some() || self.neighbors.is_some()
    }

    /// Whether the user asked for one model on plain features, and so expects that of the textbook.
    pub fn is_textbook(&self) -> bool {
        self.model.is_some() && !self.builds_features()
    }
}

/// A search asks for the candidates of each stage, first without the vector columns and then with them.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// On the columns as they come.
    Plain,
    /// On splines, crosses, learned scales and kernel maps.
    Built,
}

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub stage: Stage,
    pub constraints: &'a Constraints,
    pub rule: &'a Rule,
    pub budget: Budget<'a>,
    /// The sample that is searched on.
    pub inputs: &'a Inputs<'a>,
    /// The training rows of the smallest fold.
    pub rows: usize,
    /// The rows that a fold is tested on, and the number of folds.
    pub tested: usize,
    pub folds: usize,
    /// All the rows that are in memory.
    pub rows_in_memory: usize,
    /// The work that one fold of a candidate may take before anything is known of its promise.
    pub allowance: f64,
    /// The number of plain features.
    pub width: usize,
    /// The number of classes, or 0 for numbers.
    pub classes: usize,
    /// The number of scores of a linear model.
    pub scores: usize,
    pub target: TargetShape,
    /// If sparse columns are used as they are.
    pub sparse: Option<SparseInputs>,
    /// The vector columns, once the candidates see them.
    pub vectors: Option<Vectors>,
}

/// The features of a representation.
#[derive(Clone, Copy)]
pub struct Size {
    pub width: usize,
    /// Those of one row that may not be 0.
    pub stored: usize,
}

#[derive(Clone, Copy)]
pub struct SparseInputs {
    /// The mean of a row's sum of squares.
    pub mean_square: f64,
    pub are_counts: bool,
}

#[derive(Clone, Copy)]
pub struct Vectors {
    /// The width of all, and of the dense ones.
    pub width: usize,
    pub dense: usize,
    pub any_sparse: bool,
    /// The stored values of all rows.
    pub values: usize,
}

/// What the candidates depend on in the targets.
#[derive(Clone, Copy)]
pub struct TargetShape {
    pub deviation: f64,
    /// The mean, if it is above 0 and no target is negative.
    pub positive_mean: Option<f64>,
    pub is_count: bool,
    /// If the target is positive and skewed: what is added to it before its logarithm is taken.
    pub log_shift: Option<f64>,
}

impl TargetShape {
    /// `lowest` is that of all rows, if these are a sample.
    pub fn new(target: &Target, lowest: Option<f64>, rule: &Rule) -> Self {
        let Target::Numbers { values, .. } = target else {
            // The deviation of an indicator is at most a half.
            return Self { deviation: 0.5, positive_mean: None, is_count: false, log_shift: None };
        };
        let (count, lowest) =
            (values.len() as f64, lowest.unwrap_or_else(|| values.iter().copied().fold(f64::MAX, f64::min)));
        let mean = values.iter().sum::<f64>() / count;
        let moment =
            |power: i32, unit: f64| values.iter().map(|y| ((y - mean) / unit).powi(power)).sum::<f64>() / count;
        let (deviation, is_positive) = (moment(2, 1.0).sqrt().max(1e-150), lowest >= 0.0 && mean > 0.0);
        // Zeros are lifted to the first decile of the other values.
        let shift = || {
            let mut positive: Vec<f64> = values.iter().copied().filter(|&y| y > 0.0).collect();
            let decile = positive.len() / 10;
            if lowest == 0.0 { *positive.select_nth_unstable_by(decile, f64::total_cmp).1 } else { 0.0 }
        };
        // A likelihood that the loss demands has its own link. Relative errors are nearly those of a logarithm.
        let has_link = AnyObjective::demanded_by(rule).is_some();
        let takes_logs = is_positive && !has_link && (rule.is_relative() || moment(3, deviation) > SKEWED);
        Self {
            deviation,
            positive_mean: is_positive.then_some(mean),
            is_count: is_positive && !has_link && values.iter().all(|y| y.fract() == 0.0),
            log_shift: takes_logs.then(shift),
        }
    }
}

impl Plan<'_> {
    /// An error unless the model that the user named suits the target and the other constraints.
    pub fn check_named(&self, &NamedModel { name, predicts, has_neighbors }: &NamedModel) -> Result<()> {
        let has_tags = self.rule.is_for_tags();
        ensure!(
            !has_tags || name == Logistic.name() || matches!(predicts, Predicts::Either | Predicts::MainlyNumbers),
            "{name} does not predict tags; use logistic, boosting or knn"
        );
        ensure!(
            predicts != Predicts::Classes || self.classes > 0 || has_tags,
            "{name} predicts classes, but the target is a number; use ridge, lasso or knn"
        );
        ensure!(
            predicts != Predicts::Numbers || self.classes == 0,
            "{name} predicts numbers, but the target is a class; use logistic, lda or knn"
        );
        ensure!(has_neighbors || self.constraints.neighbors.is_none(), "{name} has no neighbours; use knn");
        Ok(())
    }

    pub fn is_named(&self, model: &str) -> bool {
        self.constraints.model.as_deref() == Some(model)
    }

    /// Whether to try a model: because the user named it, or named none and it is worth its work and fits the memory.
    pub fn wants(&self, model: &str, worth_it: bool, fits: Result<()>) -> Result<bool> {
        match self.constraints.model {
            Some(_) if self.is_named(model) => fits.map(|()| true),
            Some(_) => Ok(false),
            None => Ok(worth_it && fits.is_ok()),
        }
    }

    /// The training loss of a flexible model, if the user's loss asks for another than the usual one.
    pub fn objective(&self) -> Option<AnyObjective> {
        match self.rule.action() {
            Some(Action::Quantile(level)) => Some(Pinball(level).into()),
            Some(Action::Mean | Action::Searched) | None => AnyObjective::demanded_by(self.rule),
        }
    }

    /// Whether curves of the columns are worth their work.
    pub fn builds_curves(&self) -> bool {
        self.constraints.builds_features() && self.sources() > 0 && self.rows >= FEWEST_FOR_CURVES
    }

    /// The number of columns and parts of dates.
    pub fn sources(&self) -> usize {
        self.inputs.sources()
    }

    /// The user's penalty if it is meant for this model, or else these values of its setting.
    pub fn own_setting(&self, model: &str, tried: &[f64]) -> Vec<f64> {
        self.constraints.penalty.filter(|_| self.is_named(model)).map_or_else(|| tried.to_vec(), |value| vec![value])
    }

    /// The plain representation. A setting that the user fixed refers to the user's own units, if features are plain.
    pub fn plain(&self, is_fixed: bool, with_reference: bool) -> Representation {
        if self.sparse.is_some() {
            Representation::AsGiven
        } else if with_reference || (is_fixed && self.constraints.plain) {
            Representation::Textbook { with_reference }
        } else {
            Representation::Standard
        }
    }

    /// The same for a model with a penalty. Without one, each column of categories loses an indicator.
    pub fn plain_for_penalty(&self) -> Representation {
        self.plain(self.constraints.penalty.is_some(), self.constraints.penalty == Some(0.0))
    }

    /// That of these terms, with the vectors or the sparse columns if those are among the features.
    pub fn size(&self, terms: &[Term]) -> Size {
        let x = &self.inputs.data.x;
        let beside = match (self.sparse, self.vectors) {
            (Some(_), _) => Size { width: x.columns(), stored: x.row_length() },
            (None, Some(vectors)) => Size { width: vectors.width, stored: x.row_length() },
            (None, None) => Size { width: 0, stored: 0 },
        };
        Size {
            width: beside.width + terms.iter().map(Term::width).sum::<usize>(),
            stored: beside.stored + terms.iter().map(Term::stored).sum::<usize>(),
        }
    }

    pub fn plain_size(&self) -> Size {
        self.size(&self.inputs.plain(true, false))
    }

    /// `work` gives that of one fold as far as a setting, from its position and itself.
    pub fn recipe<S>(
        &self,
        representation: Representation,
        path: impl IntoIterator<Item = S>,
        work: impl Fn(usize, &S) -> f64,
    ) -> Recipe<S> {
        let path: Vec<S> = path.into_iter().collect();
        let features = FEATURE_WORK * (self.rows * self.sources()) as f64;
        Recipe {
            representation,
            log_shift: None,
            is_relative: self.rule.is_relative() && self.budget.partitioned.is_none(),
            directions: vec![],
            encodes: self.budget.partitioned.is_none(),
            sees_vectors: (!self.inputs.spans.is_empty()).then_some(self.vectors.is_some()),
            work: path.iter().enumerate().map(|(at, settings)| features + work(at, settings)).collect(),
            path,
            stops_early: false,
            is_vital: false,
            averages_folds: false,
            prefers_first: false,
            next: vec![],
        }
    }
}
