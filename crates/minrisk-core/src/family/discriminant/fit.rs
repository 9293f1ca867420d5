//! From covariances to the boundaries between classes.

use minrisk_kernels::{math::dot, parallel::each};

use super::{ClassGaussian, Gaussian, Shrinkage, covariances::class_scatters};
use crate::{
    dataset::Dataset,
    error::{Result, Warning, invalid},
    family::{linear::Linear, priors::log_priors},
    matrix::Grid,
    objective::Link,
    solve::{Cholesky, spectral::singular},
    stats::{ClassMoments, Scatter},
};

/// The share of a column's variance that stands in for a variance of 0. A smaller one would magnify rounding.
const LEAST_VARIANCE: f64 = 1e-6;

/// ηₖ = μₖ·S⁻¹·x − ½μₖ·S⁻¹·μₖ + ln priorₖ.
pub fn fit_linear(
    moments: &ClassMoments,
    shrinkage: Shrinkage,
    priors: Option<&[f64]>,
) -> Result<(Linear, Vec<Warning>)> {
    let (mut covariance, between, mut warnings) = (shrinkage.apply(&moments.spread), moments.between(), vec![]);
    let mut factor = Cholesky::new(covariance.clone(), 1e-11);
    let solve = |factor: &Cholesky| {
        let mut w = moments.means.clone();
        (0..w.rows()).for_each(|class| factor.solve(w.row_mut(class)));
        w
    };
    let mut w = solve(&factor);
    // A column left out is harmless if the others explain its class means too. Otherwise it separates the classes.
    let unexplained = |j: usize| {
        w.iter()
            .zip(moments.means.iter())
            .any(|(w, mean)| (dot(covariance.row(j), w) - mean[j]).powi(2) > 1e-8 * (between[j] + covariance[(j, j)]))
    };
    if let Some(column) = (0..between.len()).find(|&j| !factor.keeps(j) && between[j] > 0.0 && unexplained(j)) {
        warnings.push(Warning::Data(format!(
            "column {column} (from 0), alone or with earlier ones, differs between classes but not within them, \
             so it decides alone and probabilities are 0 or 1; add shrinkage if that is chance"
        )));
        (0..between.len()).for_each(|j| covariance[(j, j)] += LEAST_VARIANCE * (between[j] + covariance[(j, j)]));
        factor = Cholesky::new(covariance, 1e-11);
        w = solve(&factor);
    }
    Ok((boundaries(w, moments, priors)?, warnings))
}

/// The scores whose coefficients `w` are S⁻¹·μₖ.
pub fn boundaries(w: Grid, moments: &ClassMoments, priors: Option<&[f64]>) -> Result<Linear> {
    let priors = log_priors(&moments.weights, priors)?;
    let offsets =
        w.iter().zip(moments.means.iter()).zip(priors).map(|((w, mean), prior)| prior - 0.5 * dot(w, mean)).collect();
    Ok(Linear { centre: moments.centre.clone(), w, offsets, link: Link::Softmax })
}

/// A Gaussian for each class.
pub(super) fn quadratic(
    scatters: &[Option<Scatter>],
    labels: &[String],
    shrinkage: Shrinkage,
    priors: Option<&[f64]>,
) -> Result<Gaussian> {
    let weights: Vec<f64> =
        scatters.iter().map(|scatter| scatter.as_ref().map_or(0.0, |scatter| scatter.weight)).collect();
    let (priors, centre) =
        (log_priors(&weights, priors)?, scatters.iter().flatten().next().expect("there is a row").shift.clone());
    let d = centre.len();
    let class = |k: usize| {
        let Some(scatter) = &scatters[k] else {
            return Ok(ClassGaussian { mean: vec![0.0; d], whitener: Grid::zeros(d, d), offset: priors[k] });
        };
        let factor = Cholesky::new(shrinkage.apply(&scatter.xx), 1e-12);
        if let Some(j) = (0..d).find(|&j| !factor.keeps(j)) {
            return Err(invalid!(
                "the covariance of class {} is not full rank: there, column {j} (from 0) is constant or follows from \
                 earlier ones; add shrinkage (reg_param in Python), or use LDA",
                labels[k]
            ));
        }
        let mean = (0..d).map(|j| (scatter.shift[j] - centre[j]) + scatter.mean[j]).collect();
        Ok(ClassGaussian {
            mean,
            whitener: factor.whitener().transposed(),
            offset: priors[k] - 0.5 * factor.log_determinant(),
        })
    };
    let classes = each(scatters.len(), class).into_iter().collect::<Result<_>>()?;
    Ok(Gaussian { centre, classes })
}

/// A Gaussian for each class, and its covariance: shrunk, and then mixed with this share of the identity.
pub fn fit_quadratic(dataset: &Dataset, shrinkage: Shrinkage, identity: f64) -> Result<(Gaussian, Vec<Grid>)> {
    let (mut scatters, d) = (class_scatters(dataset, shrinkage)?, dataset.columns());
    for scatter in scatters.iter_mut().flatten() {
        scatter.xx = Shrinkage::ToIdentity(identity).apply(&shrinkage.apply(&scatter.xx));
    }
    let gaussian = quadratic(&scatters, dataset.labels(), Shrinkage::ToIdentity(0.0), None)?;
    Ok((gaussian, scatters.into_iter().map(|class| class.map_or_else(|| Grid::zeros(d, d), |own| own.xx)).collect()))
}

/// Fisher's axes, as rows, along which the class means vary most for a variance of 1 within the classes, and the variance
/// of the means along each. `means` are centred. An axis points toward the class that lies farthest out on it.
pub fn discriminant_axes(mut covariance: Grid, means: &Grid, priors: &[f64]) -> Result<(Grid, Vec<f64>)> {
    let (k, d) = (means.rows(), means.columns());
    let weighted = Grid::from_fn(k, d, |class, j| priors[class].sqrt() * means[(class, j)]);
    let mut factor = Cholesky::new(covariance.clone(), 1e-11);
    if (0..d).any(|j| !factor.keeps(j)) {
        // A direction without variance within the classes may be the very one that separates them.
        (0..d).for_each(|j| {
            covariance[(j, j)] +=
                LEAST_VARIANCE * (covariance[(j, j)] + weighted.iter().map(|m| m[j] * m[j]).sum::<f64>());
        });
        factor = Cholesky::new(covariance, 1e-11);
    }
    let whitener = factor.whitener();
    let (values, vectors) = singular(&weighted.times(&whitener))?;
    Ok((oriented(whitener.times(&vectors).transposed(), means), values.iter().map(|value| value * value).collect()))
}

/// Each axis toward the class that lies farthest out on it.
pub(super) fn oriented(mut axes: Grid, means: &Grid) -> Grid {
    for axis in 0..axes.rows() {
        let places = means.iter().map(|mean| dot(mean, axes.row(axis)));
        // Of two classes equally far out, the later one.
        let farthest = places.fold(0.0, |far: f64, at| if at.abs() >= far.abs() * (1.0 - 1e-9) { at } else { far });
        axes.row_mut(axis).iter_mut().for_each(|value| *value *= farthest.signum());
    }
    axes
}
