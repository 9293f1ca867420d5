//! The settings of LDA and QDA, and those that a search tries.

use super::{
    Gaussian, Residuals, Shrinkage, boundaries,
    covariances::{ClassScattersPass, FourthMomentsPass, class_scatters},
    fit::quadratic,
    fit_linear, is_wide, pooled_moments,
};
use crate::{
    dataset::{Dataset, PassReader},
    error::{Result, ensure},
    family::{
        interface::{Estimate, Family, Fit, NamedModel, Precision, Predicts, Tuned},
        linear::Linear,
        plan::{PRODUCT_WORK, Plan, Stage},
        recipe::Recipe,
    },
    solve::MOST_PRODUCTS,
};

/// From none to nearly a sphere. QDA needs less, as much shrinkage makes its classes alike.
const LDA_SHRINKAGES: [f64; 6] = [0.0, 0.01, 0.1, 0.3, 0.6, 0.9];
const QDA_SHRINKAGES: [f64; 5] = [0.0, 0.01, 0.1, 0.3, 0.7];
/// Each shrinkage factors a covariance on each fold, which takes about a tenth of a second at these widths.
const MOST_FEATURES: usize = 1500;
const MOST_VECTOR_FEATURES: usize = 2000;

const PASSES: &[PassReader] = &[PassReader::new::<ClassScattersPass>(), PassReader::new::<FourthMomentsPass>()];

/// The settings that both have.
#[derive(Clone)]
pub struct Gaussians {
    pub shrinkage: Shrinkage,
    pub priors: Option<Vec<f64>>,
}

impl Gaussians {
    pub fn shrunk(amount: f64) -> Self {
        Self { shrinkage: Shrinkage::ToMeanVariance(amount), priors: None }
    }

    /// The amount that was given; 0 if it is found from the rows.
    fn amount(&self) -> f64 {
        match self.shrinkage {
            Shrinkage::ToMeanVariance(amount) | Shrinkage::ToIdentity(amount) => amount,
            Shrinkage::LedoitWolf => 0.0,
        }
    }

    /// For the model of this name, which holds so many covariances.
    fn candidates(
        plan: &Plan,
        name: &str,
        covariances: usize,
        worth_it: bool,
        amounts: &[f64],
    ) -> Result<Option<Recipe<Self>>> {
        let (d, products) = (plan.width, plan.width.saturating_pow(2).saturating_mul(covariances));
        ensure!(
            !plan.is_named(name) || plan.vectors.is_none() || products <= MOST_PRODUCTS,
            "{name} has no room for the covariances of {d} features; use logistic or ridge"
        );
        let is_wanted =
            plan.wants(name, worth_it && plan.classes > 0, plan.budget.check_products(name, d, products))?;
        let representation = if plan.is_named(name) { plan.plain_for_penalty() } else { plan.plain(false, false) };
        // The rows are summed once. Each shrinkage then factors the covariances, and answers through them.
        let (square, tested) = ((d * d) as f64, if covariances > 1 { plan.tested } else { 0 });
        let of_setting = PRODUCT_WORK * covariances as f64 * square * (d + tested) as f64;
        let work = |at: usize, _: &Self| PRODUCT_WORK * plan.rows as f64 * square + (at + 1) as f64 * of_setting;
        let recipe = plan.recipe(representation, plan.own_setting(name, amounts).into_iter().map(Self::shrunk), work);
        Ok((is_wanted && plan.stage == Stage::Plain)
            .then_some(Recipe { prefers_first: plan.constraints.is_textbook(), ..recipe }))
    }
}

/// The methods of [`Family`] that are the same for both.
macro_rules! shared_methods {
    () => {
        fn shares_work_with(&self, other: &Self) -> bool {
            (self.0.shrinkage == Shrinkage::LedoitWolf) == (other.0.shrinkage == Shrinkage::LedoitWolf)
        }

        fn setting(&self) -> String {
            if self.0.amount() > 0.0 { format!("shrinkage {}", self.0.amount()) } else { String::new() }
        }

        fn tuned(&self, _: &Self) -> Tuned {
            Tuned::new("shrinkage", self.0.amount())
        }

        fn rescaled(&self, _: f64, _: Precision) -> Self {
            self.clone()
        }

        fn estimate(&self) -> Estimate {
            Estimate::Distribution
        }

        fn priors(&self) -> Option<&[f64]> {
            self.0.priors.as_deref()
        }
    };
}

#[derive(Clone)]
pub struct Lda(pub Gaussians);

impl Family for Lda {
    type Form = Linear;

    const MODELS: &[NamedModel] = &[NamedModel::new("lda", Predicts::Classes)];
    const PASSES: &[PassReader] = PASSES;

    fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>> {
        let (worth_it, amounts) = match plan.vectors {
            None => (plan.width <= MOST_FEATURES, &LDA_SHRINKAGES[..]),
            // The covariance of vectors is nearly singular without shrinkage.
            Some(vectors) => (!vectors.any_sparse && plan.width <= MOST_VECTOR_FEATURES, &LDA_SHRINKAGES[1..]),
        };
        Ok(Gaussians::candidates(plan, "lda", 1, worth_it, amounts)?
            .map(|recipe| recipe.map(&Self))
            .into_iter()
            .collect())
    }

    fn fit_path(path: &[Self], dataset: &Dataset, _: Option<&Linear>) -> Result<Vec<Result<Fit<Linear>>>> {
        if is_wide(dataset) {
            let (moments, residuals) = Residuals::compute(dataset)?;
            let fit =
                |own: &Self| boundaries(residuals.solve(&moments.means, own.0.shrinkage)?, &moments, own.priors());
            return Ok(path.iter().map(|own| fit(own).map(Fit::new)).collect());
        }
        let moments = pooled_moments(dataset, path[0].0.shrinkage)?;
        let fit = |own: &Self| {
            fit_linear(&moments, own.0.shrinkage, own.priors()).map(|(form, warnings)| Fit { form, warnings })
        };
        Ok(path.iter().map(fit).collect())
    }

    fn name(&self) -> &'static str {
        "lda"
    }

    shared_methods!();
}

#[derive(Clone)]
pub struct Qda(pub Gaussians);

impl Family for Qda {
    type Form = Gaussian;

    const MODELS: &[NamedModel] = &[NamedModel::new("qda", Predicts::Classes)];
    const PASSES: &[PassReader] = PASSES;

    fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>> {
        let (k, worth_it) = (plan.classes, plan.vectors.is_none() && plan.width <= MOST_FEATURES);
        Ok(Gaussians::candidates(plan, "qda", k, worth_it, &QDA_SHRINKAGES)?
            .map(|recipe| recipe.map(&Self))
            .into_iter()
            .collect())
    }

    fn fit_path(path: &[Self], dataset: &Dataset, _: Option<&Gaussian>) -> Result<Vec<Result<Fit<Gaussian>>>> {
        let scatters = class_scatters(dataset, path[0].0.shrinkage)?;
        let fit = |own: &Self| quadratic(&scatters, dataset.labels(), own.0.shrinkage, own.priors()).map(Fit::new);
        Ok(path.iter().map(fit).collect())
    }

    fn name(&self) -> &'static str {
        "qda"
    }

    shared_methods!();
}
