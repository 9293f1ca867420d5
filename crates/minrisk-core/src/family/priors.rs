//! P(y) for the generative models.

use crate::error::{Result, ensure};

/// The given priors, checked, or else the classes' shares of the weight. A class without rows gets −∞.
pub fn log_priors(weights: &[f64], priors: Option<&[f64]>) -> Result<Vec<f64>> {
    let shares = priors.unwrap_or(weights);
    ensure!(shares.len() == weights.len(), "there are {} priors for {} classes", shares.len(), weights.len());
    ensure!(shares.iter().all(|share| share.is_finite() && *share >= 0.0), "priors must be finite and not negative");
    let kept = || shares.iter().zip(weights).map(|(&share, &weight)| if weight > 0.0 { share } else { 0.0 });
    let total: f64 = kept().sum();
    ensure!(total > 0.0, "the priors of all classes that have rows are 0; raise one");
    Ok(kept().map(|share| (share / total).ln()).collect())
}
