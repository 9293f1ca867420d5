//! The list of families, and what follows from it: any family's settings, and any fitted form.

use std::{
    any::Any,
    ops::{Deref, DerefMut},
};

use super::{
    Estimate, Family, Fit, Form, Forms, Judge, NamedModel, Plan, Precision, Predicts, Recipe, Tuned, discriminant,
    linear, naive_bayes, neighbors, network, trees,
};
use crate::{
    dataset::{Dataset, PassReader},
    decide::{Conditional, Rule},
    error::{Result, ensure, invalid},
    features::{Coding, Span},
    matrix::{Grid, Matrix},
};

/// Each line gives a family's settings and then, unless an earlier family has the same, its fitted form.
macro_rules! families {
    ($($family:ident($settings:ty) $(=> $form:ident($fitted:ty))?,)*) => {
        #[derive(Clone)]
        pub enum Settings {
            $($family($settings),)*
        }

        #[derive(Clone, Debug)]
        pub enum Predictor {
            $($($form($fitted),)?)*
        }

        impl Deref for Predictor {
            type Target = dyn Form;

            fn deref(&self) -> &dyn Form {
                match self {
                    $($(Self::$form(form) => form,)?)*
                }
            }
        }

        impl DerefMut for Predictor {
            fn deref_mut(&mut self) -> &mut dyn Form {
                match self {
                    $($(Self::$form(form) => form,)?)*
                }
            }
        }

        $($(impl From<$fitted> for Predictor {
            fn from(form: $fitted) -> Self {
                Self::$form(form)
            }
        })?)*

        $(impl Listed for $settings {
            fn listed(self) -> Settings {
                Settings::$family(self)
            }

            fn find(settings: &Settings) -> Option<&Self> {
                if let Settings::$family(own) = settings { Some(own) } else { None }
            }
        })*

        /// Evaluates the body with `$own` bound to the settings, whichever their family.
        macro_rules! with_family {
            ($any:expr, $own:ident => $body:expr) => {
                match $any {
                    $(Settings::$family($own) => $body,)*
                }
            };
        }

        const MODELS: &[&[NamedModel]] = &[$(<$settings>::MODELS),*];
        pub const FAMILY_PASSES: &[&[PassReader]] = &[$(<$settings>::PASSES),*];
        const CANDIDATES: &[fn(&Plan) -> Result<Vec<Recipe<Settings>>>] = &[$(candidates::<$settings>),*];
    };
}

families! {
    Linear(linear::LinearSettings) => Linear(linear::Linear),
    Lda(discriminant::Lda),
    Qda(discriminant::Qda) => Gaussian(discriminant::Gaussian),
    NaiveBayes(naive_bayes::NaiveBayes) => Naive(naive_bayes::Naive),
    Knn(neighbors::Knn) => Neighbors(neighbors::Neighbors),
    Boosting(trees::Boosting) => Trees(trees::Trees),
    Forest(trees::ForestSettings),
    Network(network::NetworkSettings) => Network(network::Network),
}

/// `auto`, and then the name of each model.
pub const MODEL_NAMES: &[&str] = &{
    const COUNT: usize = {
        let (mut count, mut family) = (1, 0);
        while family < MODELS.len() {
            (count, family) = (count + MODELS[family].len(), family + 1);
        }
        count
    };
    let (mut names, mut at, mut family, mut model) = (["auto"; COUNT], 1, 0, 0);
    while at < COUNT {
        names[at] = MODELS[family][model].name;
        (at, model) = (at + 1, model + 1);
        if model == MODELS[family].len() {
            (family, model) = (family + 1, 0);
        }
    }
    names
};

fn named_model(name: &str) -> Option<&'static NamedModel> {
    MODELS.iter().copied().flatten().find(|model| model.name == name)
}

/// The targets that the model of this name takes.
///
/// ```
/// use minrisk_core::family::{Predicts, model_predicts};
///
/// assert_eq!(model_predicts("lda"), Some(Predicts::Classes));
/// ```
pub fn model_predicts(name: &str) -> Option<Predicts> {
    named_model(name).map(|model| model.predicts)
}

trait Listed: Family<Form: Into<Predictor>> {
    fn listed(self) -> Settings;

    fn find(settings: &Settings) -> Option<&Self>;

    /// The path, as settings of the family of `self`.
    fn own_path(&self, path: &[Settings]) -> Vec<Self> {
        path.iter().map(|settings| Self::find(settings).expect("a path has one family").clone()).collect()
    }

    fn fit_listed(
        &self,
        path: &[Settings],
        dataset: &Dataset,
        start: Option<&Predictor>,
    ) -> Result<Vec<Result<Fit<Predictor>>>> {
        let fits = Self::fit_path(&self.own_path(path), dataset, start.and_then(Predictor::downcast))?;
        Ok(fits.into_iter().map(|fit| fit.map(|Fit { form, warnings }| Fit { form: form.into(), warnings })).collect())
    }
}

fn candidates<F: Listed>(plan: &Plan) -> Result<Vec<Recipe<Settings>>> {
    Ok(F::candidates(plan)?.into_iter().map(|recipe| recipe.map(&F::listed)).collect())
}

impl Predictor {
    /// The form, if it is of this type.
    pub fn downcast<F: Form>(&self) -> Option<&F> {
        (&**self as &dyn Any).downcast_ref()
    }

    /// What it knows of P(y | x).
    pub fn answer(&self, x: &Matrix) -> Result<Conditional> {
        ensure!(x.columns() == self.columns(), "X has {} columns, but the model has {}", x.columns(), self.columns());
        self.conditional(x)
    }
}

/// The methods of [`Family`], for settings of any family. A path has at least one setting, and all of one family.
impl Settings {
    pub fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>> {
        if let Some(name) = plan.constraints.model.as_deref() {
            let unknown = || invalid!("{name:?} is not a model; use one of {}", MODEL_NAMES.join(", "));
            plan.check_named(named_model(name).ok_or_else(unknown)?)?;
        }
        Ok(CANDIDATES.iter().map(|of_family| of_family(plan)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn fit_path(
        path: &[Self],
        dataset: &Dataset,
        start: Option<&Predictor>,
    ) -> Result<Vec<Result<Fit<Predictor>>>> {
        with_family!(&path[0], own => own.fit_listed(path, dataset, start))
    }

    pub fn fit(&self, dataset: &Dataset, start: Option<&Predictor>) -> Result<Fit<Predictor>> {
        Self::fit_path(std::slice::from_ref(self), dataset, start)?.remove(0)
    }

    pub fn walk(path: &[Self], dataset: &Dataset, x: &Matrix, judge: Judge) -> Result<Forms<Predictor>> {
        with_family!(&path[0], own => {
            let forms = Family::walk(&own.own_path(path), dataset, x, judge)?;
            Ok(Box::new(move |at| forms(at).map(Into::into)))
        })
    }

    pub fn shares_work_with(&self, other: &Self) -> bool {
        with_family!(self, own => Listed::find(other).is_some_and(|other| own.shares_work_with(other)))
    }

    pub fn name(&self) -> &'static str {
        with_family!(self, own => own.name())
    }

    pub fn setting(&self) -> String {
        with_family!(self, own => own.setting())
    }

    pub fn tuned(&self, other: &Self) -> Tuned {
        with_family!(self, own => own.tuned(Listed::find(other).unwrap_or(own)))
    }

    pub fn rescaled(&self, share: f64, precision: Precision) -> Self {
        with_family!(self, own => own.rescaled(share, precision).listed())
    }

    pub fn estimate(&self) -> Estimate {
        with_family!(self, own => own.estimate())
    }

    pub fn learn_codings(&mut self, codings: &[Coding], spans: &[Span]) {
        with_family!(self, own => own.learn_codings(codings, spans))
    }

    pub fn can_be_monotone(&self, rule: &Rule) -> bool {
        with_family!(self, own => own.can_be_monotone(rule))
    }

    pub fn keep_rising(&mut self, features: &[usize]) {
        with_family!(self, own => own.keep_rising(features))
    }

    pub fn priors(&self) -> Option<&[f64]> {
        with_family!(self, own => own.priors())
    }

    pub fn gives_standard_errors(&self) -> bool {
        with_family!(self, own => own.gives_standard_errors())
    }

    pub fn standard_errors(&self, dataset: &Dataset, predictor: &Predictor) -> Result<Option<Grid>> {
        with_family!(self, own => predictor.downcast().map_or(Ok(None), |form| own.standard_errors(dataset, form)))
    }
}
