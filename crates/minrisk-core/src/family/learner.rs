//! The settings of one model.

use std::fmt;

use super::{
    Settings,
    discriminant::{Gaussians, Lda, Qda},
    naive_bayes::NaiveBayes,
};
use crate::error::{Result, invalid};

/// A model and its settings, ready to be fitted.
///
/// A linear model minimises the weighted mean of its training loss plus
/// `penalty`·(`l1_ratio`·‖w‖₁ + (1 − `l1_ratio`)/2·‖w‖²). The intercept is not penalised. A setting that does not
/// belong to the model is an error of [`fit`](Self::fit).
///
/// ```
/// use minrisk::{Data, Learner, Matrix};
///
/// let data = Data::classes(Matrix::by_rows(&[1.0, 2.0, 3.0, 4.0], 1)?, &["low", "low", "high", "high"])?;
/// let model = Learner::logistic().penalty(0.25).fit(&data)?;
/// assert_eq!(model.predict(&Matrix::by_rows(&[0.0, 5.0], 1)?)?.labels(), ["low", "high"]);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone)]
pub struct Learner {
    pub(crate) settings: Settings,
    /// The first setting that was given and does not belong.
    stray: Option<&'static str>,
}

impl Learner {
    pub(super) fn new(settings: Settings) -> Self {
        Self { settings, stray: None }
    }

    /// Changes the setting of this name. `change` gives `None` if the model has no such setting.
    pub(super) fn set(mut self, name: &'static str, change: impl FnOnce(&mut Settings) -> Option<()>) -> Self {
        let is_stray = change(&mut self.settings).is_none();
        Self { stray: self.stray.or(is_stray.then_some(name)), ..self }
    }

    /// The settings, unless one was given that does not belong.
    pub(crate) fn checked(&self) -> Result<Settings> {
        match self.stray {
            Some(setting) => Err(invalid!("{} has no setting `{setting}`; leave it out", self.settings.name())),
            None => Ok(self.settings.clone()),
        }
    }

    /// For generative models, P(y) in the order of the labels, in place of the classes' shares.
    pub fn priors(self, priors: &[f64]) -> Self {
        self.set("priors", |settings| {
            let (Settings::NaiveBayes(NaiveBayes { priors: own, .. })
            | Settings::Lda(Lda(Gaussians { priors: own, .. }))
            | Settings::Qda(Qda(Gaussians { priors: own, .. }))) = settings
            else {
                return None;
            };
            *own = Some(priors.to_vec());
            Some(())
        })
    }
}

impl fmt::Debug for Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Learner({} {})", self.settings.name(), self.settings.setting())
    }
}
