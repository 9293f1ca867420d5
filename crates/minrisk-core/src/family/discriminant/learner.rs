//! LDA and QDA among a [`Learner`]'s constructors and settings.

use super::{Gaussians, Lda, Qda, Shrinkage};
use crate::family::{learner::Learner, list::Settings};

impl Learner {
    /// Gaussian classes that share a covariance.
    pub fn lda() -> Self {
        Self::new(Settings::Lda(Lda(Gaussians::shrunk(0.0))))
    }

    /// Gaussian classes, each with its own covariance.
    pub fn qda() -> Self {
        Self::new(Settings::Qda(Qda(Gaussians::shrunk(0.0))))
    }

    /// For LDA and QDA, how far from 0 to 1 a covariance moves toward its mean variance times the identity.
    pub fn shrinkage(self, amount: f64) -> Self {
        self.set_shrinkage(Shrinkage::ToMeanVariance(amount))
    }

    /// For LDA and QDA, shrinks correlations by the amount of Ledoit and Wolf.
    pub fn automatic_shrinkage(self) -> Self {
        self.set_shrinkage(Shrinkage::LedoitWolf)
    }

    fn set_shrinkage(self, shrinkage: Shrinkage) -> Self {
        self.set("shrinkage", |settings| {
            let (Settings::Lda(Lda(own)) | Settings::Qda(Qda(own))) = settings else { return None };
            own.shrinkage = shrinkage;
            Some(())
        })
    }
}
