//! Gaussian classes: with one covariance (LDA), or one each (QDA). Covariances are divided by the weight.

mod covariances;
mod fit;
mod form;
mod learner;
mod settings;

pub use covariances::{Shrinkage, pooled_moments};
pub use fit::{discriminant_axes, fit_linear, fit_quadratic};
pub use form::{ClassGaussian, Gaussian};
pub(crate) use settings::{Gaussians, Lda, Qda};
