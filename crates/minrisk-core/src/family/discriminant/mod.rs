//! Gaussian classes: with one covariance (LDA), or one each (QDA). Covariances are divided by the weight.

mod covariances;
mod fit;
mod form;
mod learner;
mod settings;
mod wide;

pub use covariances::{Shrinkage, pooled_moments};
pub use fit::{boundaries, discriminant_axes, fit_linear, fit_quadratic};
pub use form::{ClassGaussian, Gaussian};
pub(crate) use settings::{Gaussians, Lda, Qda};
pub use wide::{Residuals, is_wide, wide_axes};
