//! Linear models as a family.

use super::{
    Linear, LinearSettings, Solved, candidates::linear_candidates, settings::Method, standard_errors::standard_errors,
};
use crate::{
    dataset::{Dataset, PassReader},
    decide::Rule,
    error::Result,
    family::{
        interface::{Estimate, Family, Fit, Form, Forms, Judge, NamedModel, Precision, Predicts, Tuned, kept},
        plan::{Plan, Size},
        recipe::Recipe,
    },
    matrix::{Grid, Matrix},
    solve::{
        GradientPass, HessianPass, LargestScorePass, Stop,
        least_squares::{ResidualsPass, TrianglePass},
    },
};

/// So many penalties of a path share what an iterative solver knows of the curvature.
const PENALTIES_AT_ONCE: usize = 2;

impl Family for LinearSettings {
    type Form = Linear;

    const MODELS: &[NamedModel] = &[
        NamedModel::new("least-squares", Predicts::MainlyNumbers),
        NamedModel::new("ridge", Predicts::MainlyNumbers),
        NamedModel::new("lasso", Predicts::MainlyNumbers),
        NamedModel::new("quantile", Predicts::Numbers),
        NamedModel::new("logistic", Predicts::Classes),
        NamedModel::new("poisson", Predicts::Numbers),
        NamedModel::new("gamma", Predicts::Numbers),
        NamedModel::new("tweedie", Predicts::Numbers),
    ];

    const PASSES: &[PassReader] = &[
        PassReader::new::<GradientPass>(),
        PassReader::new::<HessianPass>(),
        PassReader::new::<LargestScorePass>(),
        PassReader::new::<ResidualsPass>(),
        PassReader::new::<TrianglePass>(),
    ];

    fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>> {
        linear_candidates(plan)
    }

    fn fit_path(path: &[Self], dataset: &Dataset, start: Option<&Linear>) -> Result<Vec<Result<Fit<Linear>>>> {
        let fit = |solved: Solved| Ok(Fit { warnings: solved.warnings(), form: solved.linear });
        Ok(Self::solve(path, dataset, start)?.into_iter().map(fit).collect())
    }

    /// An iterative solver is slowest on the last penalties, so it takes a few at a time.
    fn walk(path: &[Self], dataset: &Dataset, x: &Matrix, judge: Judge) -> Result<Forms<Linear>> {
        let at_once = if path[0].is_iterative(Size { width: x.columns(), stored: x.row_length() }) {
            PENALTIES_AT_ONCE
        } else {
            path.len()
        };
        let mut forms: Vec<Option<Linear>> = vec![];
        'path: for some in path.chunks(at_once) {
            for Solved { linear, .. } in Self::solve(some, dataset, forms.last().and_then(Option::as_ref))? {
                let verdict = judge(linear.conditional(x));
                forms.push(Some(linear));
                if verdict.is_break() {
                    break 'path;
                }
            }
        }
        Ok(kept(forms))
    }

    fn shares_work_with(&self, other: &Self) -> bool {
        let same_method = match (&self.method, &other.method) {
            (Method::Smooth(ours), Method::Smooth(theirs)) => ours.is_same(theirs),
            (Method::Quantile(ours), Method::Quantile(theirs)) => ours == theirs,
            (Method::Smooth(_) | Method::Quantile(_) | Method::LeaveOneOut(_), _) => false,
        };
        same_method && (self.intercept, self.stop) == (other.intercept, other.stop)
    }

    fn name(&self) -> &'static str {
        match &self.method {
            Method::Smooth(_) if self.method.is_squared() && self.penalty != 0.0 => {
                if self.l1_ratio > 0.0 {
                    "lasso"
                } else {
                    "ridge"
                }
            }
            Method::Smooth(objective) => objective.name(),
            Method::Quantile(_) => "quantile",
            Method::LeaveOneOut(_) => "ridge",
        }
    }

    fn setting(&self) -> String {
        let norm = if self.l1_ratio > 0.0 { "L1 " } else { "" };
        if self.penalty > 0.0 { format!("{norm}penalty {:.1e}", self.penalty) } else { String::new() }
    }

    fn tuned(&self, _: &Self) -> Tuned {
        Tuned::new("penalty", self.penalty)
    }

    /// The best L2 penalty falls like 1/rows, and the best L1 penalty like its root.
    fn rescaled(&self, share: f64, precision: Precision) -> Self {
        let penalty = self.penalty / if self.l1_ratio > 0.0 { share.sqrt() } else { share };
        Self { penalty, stop: if precision == Precision::Full { self.stop } else { Stop::ROUGH }, ..self.clone() }
    }

    fn estimate(&self) -> Estimate {
        match &self.method {
            Method::Smooth(_) if !self.method.is_likelihood() => Estimate::Unknown,
            Method::Smooth(objective) if objective.link(false).is_positive() => Estimate::PositiveMean,
            Method::Smooth(_) | Method::LeaveOneOut(_) => Estimate::Mean,
            Method::Quantile(level) => Estimate::Quantile(*level),
        }
    }

    /// Least squares gives each class a score of its own, and the solver of quantiles takes no bounds.
    fn can_be_monotone(&self, rule: &Rule) -> bool {
        self.method.is_smooth() && (rule.action().is_some() || !self.method.is_squared())
    }

    fn keep_rising(&mut self, features: &[usize]) {
        self.non_negative = features.len();
    }

    /// Only a fit that maximises a likelihood and nothing else has them.
    fn gives_standard_errors(&self) -> bool {
        self.with_errors && self.penalty == 0.0 && self.non_negative == 0 && self.method.has_standard_errors()
    }

    fn standard_errors(&self, dataset: &Dataset, form: &Linear) -> Result<Option<Grid>> {
        let Method::Smooth(objective) = &self.method else { return Ok(None) };
        standard_errors(dataset, form, objective, self.intercept)
    }
}
