//! Minimisers of a mean training loss plus a penalty.

mod cholesky;
pub mod coordinate;
pub mod dual;
mod empirical_risk;
mod hessian;
mod implicit;
mod interior;
pub mod least_squares;
mod passes;
mod preconditioner;
pub mod proximal;
pub mod quantile;
pub mod quasi_newton;
pub mod refinement;
mod row_losses;
mod settings;
pub mod spectral;
pub mod tridiagonal;
pub mod wide;

pub use cholesky::Cholesky;
pub use empirical_risk::EmpiricalRisk;
pub use passes::{GradientPass, HessianPass, LargestScorePass};
pub use preconditioner::centre_classes;
pub use settings::{MOST_DIRECT, MOST_PRODUCTS, Outcome, Penalty, Stop};
