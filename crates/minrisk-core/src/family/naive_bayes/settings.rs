//! The settings of naive Bayes, and those that a search tries.

use super::{Distribution, Naive, Tallies, counts::CountsPass};
use crate::{
    dataset::{Dataset, PassReader},
    error::Result,
    family::{
        interface::{Estimate, Family, Fit, NamedModel, Precision, Predicts, Tuned},
        plan::{Plan, Stage},
        recipe::{Recipe, Representation},
    },
    features::{Coding, Span},
};

const NAME: &str = "naive-bayes";

/// Laplace's rule of succession, and then less, which suits the many cells of word counts.
const PSEUDO_COUNTS: [f64; 3] = [1.0, 0.1, 0.01];
/// Just enough that no variance is 0, and then amounts that keep a nearly constant column from deciding alone.
const VARIANCE_SHARES: [f64; 3] = [1e-9, 0.01, 0.3];

#[derive(Clone)]
pub struct NaiveBayes {
    /// One kind for all columns, or one for each.
    kinds: Vec<Distribution>,
    pub(super) pseudo_count: f64,
    pub(super) variance_share: f64,
    pub priors: Option<Vec<f64>>,
}

impl NaiveBayes {
    pub fn new(kinds: &[Distribution]) -> Self {
        Self { kinds: kinds.to_vec(), pseudo_count: PSEUDO_COUNTS[0], variance_share: VARIANCE_SHARES[0], priors: None }
    }
}

impl Family for NaiveBayes {
    type Form = Naive;

    const MODELS: &[NamedModel] = &[NamedModel::new(NAME, Predicts::Classes)];
    const PASSES: &[PassReader] = &[PassReader::new::<CountsPass>()];

    fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>> {
        if plan.stage != Stage::Plain || !plan.wants(NAME, plan.classes > 0 && plan.vectors.is_none(), Ok(()))? {
            return Ok(vec![]);
        }
        let are_counts = plan.sparse.is_some_and(|sparse| sparse.are_counts)
            || plan.vectors.is_some_and(|vectors| vectors.any_sparse);
        let usual = Self::new(&[if are_counts { Distribution::Multinomial } else { Distribution::Gaussian }]);
        let pseudo_counts = plan.own_setting(NAME, if are_counts { &PSEUDO_COUNTS } else { &[] });
        let path: Vec<Self> = match pseudo_counts[..] {
            [] => VARIANCE_SHARES.map(|variance_share| Self { variance_share, ..usual.clone() }).into(),
            _ => pseudo_counts.into_iter().map(|pseudo_count| Self { pseudo_count, ..usual.clone() }).collect(),
        };
        let representation = if plan.sparse.is_some() { Representation::AsGiven } else { Representation::Coded };
        let answers = (plan.tested * plan.classes * plan.plain_size().stored) as f64;
        let recipe = plan.recipe(representation, path, |at, _| (at + 1) as f64 * answers);
        Ok(vec![Recipe { prefers_first: plan.constraints.is_textbook(), ..recipe }])
    }

    fn fit_path(path: &[Self], dataset: &Dataset, _: Option<&Naive>) -> Result<Vec<Result<Fit<Naive>>>> {
        let kinds = if let [kind] = path[0].kinds[..] { vec![kind; dataset.columns()] } else { path[0].kinds.clone() };
        let tallies = Tallies::compute(dataset, &kinds)?;
        let fit =
            |own: &Self| tallies.predictor(&kinds, own.pseudo_count, own.variance_share, own.priors()).map(Fit::new);
        Ok(path.iter().map(fit).collect())
    }

    fn shares_work_with(&self, other: &Self) -> bool {
        self.kinds == other.kinds
    }

    fn name(&self) -> &'static str {
        NAME
    }

    fn setting(&self) -> String {
        if self.pseudo_count != PSEUDO_COUNTS[0] {
            format!("pseudo-count {}", self.pseudo_count)
        } else if self.variance_share > VARIANCE_SHARES[0] {
            format!("smoothing {}", self.variance_share)
        } else {
            String::new()
        }
    }

    fn tuned(&self, other: &Self) -> Tuned {
        match self.variance_share == other.variance_share {
            true => Tuned::new("pseudo-count", self.pseudo_count),
            false => Tuned::new("smoothing", self.variance_share),
        }
    }

    fn rescaled(&self, _: f64, _: Precision) -> Self {
        self.clone()
    }

    fn estimate(&self) -> Estimate {
        Estimate::Distribution
    }

    fn learn_codings(&mut self, codings: &[Coding], spans: &[Span]) {
        let of_column = |coding: &Coding| match *coding {
            Coding::Number => Distribution::Gaussian,
            Coding::TwoValues { threshold } => Distribution::Bernoulli(threshold),
            Coding::Category => Distribution::Categorical(0),
        };
        self.kinds = codings.iter().map(of_column).collect();
        for span in spans {
            let kind = if span.is_sparse() { Distribution::Multinomial } else { Distribution::Gaussian };
            self.kinds.extend(span.columns().map(|_| kind));
        }
    }

    fn priors(&self) -> Option<&[f64]> {
        self.priors.as_deref()
    }
}
