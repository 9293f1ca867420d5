//! LDA and QDA, and Fisher's discriminant axes.

use minrisk_core::{
    Grid, Link, Scale,
    family::{
        discriminant::{self, ClassGaussian, Gaussian, Shrinkage},
        linear::Linear,
        log_priors,
    },
};
use pyo3::prelude::*;

use crate::{
    answer::{Answer, Question},
    arrays::{CentredMeans, Rows, Table, Vector},
    examples::{Examples, Inputs},
    linear::Coefficients,
    run::{Result, ensure, run, worded},
};

/// An amount, or else Ledoit and Wolf's.
fn shrinkage(amount: Option<f64>) -> Shrinkage {
    amount.map_or(Shrinkage::LedoitWolf, Shrinkage::ToMeanVariance)
}

/// The given priors, or else the classes' shares, summing to 1.
fn shares(weights: &[f64], priors: Option<&[f64]>) -> Result<Vec<f64>> {
    let possible = log_priors(weights, priors)?.into_iter().map(f64::is_finite);
    let kept: Vec<f64> = priors.unwrap_or(weights).iter().zip(possible).map(|(p, is)| p * f64::from(is)).collect();
    let total: f64 = kept.iter().sum();
    Ok(kept.iter().map(|share| share / total).collect())
}

#[derive(IntoPyObject)]
pub struct LdaFit {
    coefficients: Coefficients,
    means: Table,
    /// About the mean under the priors.
    centred: CentredMeans,
    priors: Vector,
    /// Wide data has none, and gets its axes at once.
    covariance: Option<Table>,
    axes: Option<(Table, Vector)>,
    warnings: Vec<(bool, String)>,
}

/// Two classes get one score, their log odds.
#[pyfunction]
pub fn fit_lda(py: Python, examples: Examples, amount: Option<f64>, priors: Option<Vec<f64>>) -> PyResult<LdaFit> {
    let data = examples.lend()?;
    run(py, None, examples.size(), || {
        let data = data()?;
        let (mut moments, residuals) = match discriminant::is_wide(&data) {
            true => discriminant::Residuals::compute(&data).map(|(moments, residuals)| (moments, Some(residuals)))?,
            false => (discriminant::pooled_moments(&data, shrinkage(amount))?, None),
        };
        let priors = shares(&moments.weights, priors.as_deref())?;
        for (j, centre) in moments.centre.iter_mut().enumerate() {
            let moved = *centre + moments.means.iter().zip(&priors).map(|(mean, prior)| prior * mean[j]).sum::<f64>();
            (0..priors.len()).for_each(|class| moments.means[(class, j)] -= moved - *centre);
            *centre = moved;
        }
        let (mut linear, warnings) = match &residuals {
            Some(residuals) => {
                let w = residuals.solve(&moments.means, shrinkage(amount))?;
                (discriminant::boundaries(w, &moments, Some(&priors))?, vec![])
            }
            None => discriminant::fit_linear(&moments, shrinkage(amount), Some(&priors))?,
        };
        let axes = residuals.map(|_| discriminant::wide_axes(&linear.w, &moments.means, &priors)).transpose()?;
        if let [first, second] = linear.offsets[..] {
            ensure(first.is_finite() && second.is_finite(), "one class has a weight or a prior of 0; LDA needs two")?;
            let w = Grid::from_fn(1, linear.w.columns(), |_, j| linear.w[(1, j)] - linear.w[(0, j)]);
            linear = Linear { w, offsets: vec![second - first], link: Link::Logit, ..linear };
        }
        let centred = CentredMeans { centre: Vector(moments.centre), parts: Table(moments.means) };
        Ok(LdaFit {
            coefficients: linear.into(),
            means: centred.rounded(),
            centred,
            priors: Vector(priors),
            covariance: axes.is_none().then(|| Table(shrinkage(amount).apply(&moments.spread))),
            axes: axes.map(|(axes, variances)| (Table(axes), Vector(variances))),
            warnings: worded(&warnings),
        })
    })
}

/// The axes, as rows, along which the class means vary most for a variance of 1 within the classes, and the variance
/// of the means along each. An axis points toward the class that lies farthest out on it.
#[pyfunction]
pub fn discriminant_axes(py: Python, covariance: Table, means: Table, priors: Vector) -> PyResult<(Table, Vector)> {
    let ((k, d), Table(covariance)) = (means.shape(), covariance);
    run(py, None, d * d, || {
        let fitting = (covariance.rows(), covariance.columns(), priors.0.len()) == (d, d, k);
        ensure(fitting, "covariance_ and priors_ must keep their shapes")?;
        let (axes, variances) = discriminant::discriminant_axes(covariance, &means.0, &priors.0)?;
        Ok((Table(axes), Vector(variances)))
    })
}

/// The coordinates of x − origin along each row of `axes`.
#[pyfunction]
pub fn project(py: Python, x: Inputs, origin: Vector, axes: Table) -> PyResult<Rows<f64>> {
    let (matrix, (k, d)) = (x.lend()?, axes.shape());
    run(py, None, x.size().saturating_mul(k), || {
        ensure(origin.0.len() == d, "xbar_ must keep its shape")?;
        let linear = Linear { centre: origin.0, w: axes.0, offsets: vec![0.0; k], link: Link::Identity };
        Ok(Rows(linear.scores(&matrix()?, Scale::Raw)?, k))
    })
}

/// The eigenvalues of a symmetric matrix, descending, and its eigenvectors as columns.
#[pyfunction]
pub fn eigen(py: Python, matrix: Table) -> PyResult<(Vector, Table)> {
    run(py, None, matrix.0.rows().pow(2), || {
        minrisk_core::eigen(&matrix.0).map(|(values, vectors)| (Vector(values), Table(vectors)))
    })
}

/// The Gaussians of QDA, without their priors.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Densities {
    centred: CentredMeans,
    /// For each class, the lower triangle L⁻¹, where L·Lᵀ is its covariance.
    whiteners: Vec<Table>,
}

/// The densities, the means, the priors and the covariances. `ridge` is the share of the identity in each covariance.
#[pyfunction]
pub fn fit_qda(
    py: Python,
    examples: Examples,
    amount: Option<f64>,
    ridge: f64,
    priors: Option<Vec<f64>>,
) -> PyResult<(Densities, Table, Vector, Vec<Table>)> {
    let data = examples.lend()?;
    run(py, None, examples.size(), || {
        let dataset = data()?;
        let (Gaussian { centre, classes }, covariances) =
            discriminant::fit_quadratic(&dataset, shrinkage(amount), ridge)?;
        let (priors, d) = (shares(&dataset.class_weights(), priors.as_deref())?, dataset.columns());
        let parts = Table(Grid::from_fn(classes.len(), d, |class, j| classes[class].mean[j]));
        let centred = CentredMeans { centre: Vector(centre), parts };
        let (means, whiteners) = (centred.rounded(), classes.into_iter().map(|class| Table(class.whitener)).collect());
        Ok((Densities { centred, whiteners }, means, Vector(priors), covariances.into_iter().map(Table).collect()))
    })
}

#[pyfunction]
pub fn qda_answer(
    py: Python,
    x: Inputs,
    densities: Densities,
    means: Table,
    priors: Vector,
    question: Question,
) -> PyResult<Answer> {
    let (matrix, (k, d), Densities { centred, whiteners }) = (x.lend()?, means.shape(), densities);
    run(py, None, x.size().saturating_mul(k * d.div_ceil(8)), || {
        ensure((k, d) == centred.parts.shape() && k == priors.0.len(), "means_ and priors_ must keep their shapes")?;
        let class = |(class, Table(whitener)): (usize, Table)| ClassGaussian {
            mean: (0..d).map(|j| centred.part(class, j, means.0[(class, j)])).collect(),
            // −½ ln det covariance = Σ ln diag L⁻¹.
            offset: priors.0[class].ln() + whitener.diagonal().iter().map(|value| value.ln()).sum::<f64>(),
            whitener,
        };
        let classes = whiteners.into_iter().enumerate().map(class).collect();
        let gaussian = Gaussian { centre: centred.centre.0.clone(), classes };
        question.answer(&matrix()?, k, |x, scale| gaussian.scores(x, scale))
    })
}
