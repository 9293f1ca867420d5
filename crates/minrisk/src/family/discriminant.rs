//! Gaussian classes: with one covariance (LDA), or one each (QDA). Covariances are divided by the weight.

use super::{Fit, erm::MOST_DIRECT, log_priors};
use crate::{
    data::{Data, rows_by_code},
    error::{Result, Warning, ensure, invalid},
    matrix::{Design, Grid, kernels::math::dot},
    pass::{block_rows, each, sweep},
    predictor::{ClassGaussian, Gaussian, Linear, Link, Predictor},
    solve::Cholesky,
    stats::{ClassMoments, Scatter, Spread},
    whole::Pass,
};

/// How a covariance S is pulled toward a simpler one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shrinkage {
    /// (1 − s)·S + s·(mean variance)·I.
    ToMeanVariance(f64),
    /// (1 − s)·S + s·I.
    ToIdentity(f64),
    /// (1 − s)·S + s·diag(S), with the s of Ledoit and Wolf (2004) for the standardised columns.
    LedoitWolf,
}

impl Shrinkage {
    fn check(self, d: usize) -> Result<()> {
        ensure!(d <= MOST_DIRECT, "a covariance takes at most {MOST_DIRECT} columns, not {d}; use naive Bayes");
        let (Self::ToMeanVariance(amount) | Self::ToIdentity(amount)) = self else { return Ok(()) };
        ensure!((0.0..=1.0).contains(&amount), "shrinkage must lie from 0 to 1, not {amount}");
        Ok(())
    }

    /// A fixed amount of it.
    pub fn apply(self, covariance: &Grid) -> Grid {
        let (mut out, d) = (covariance.clone(), covariance.rows());
        let (amount, goal) = match self {
            Self::ToMeanVariance(amount) => (amount, out.diagonal().iter().sum::<f64>() / d as f64),
            Self::ToIdentity(amount) => (amount, 1.0),
            Self::LedoitWolf => return out,
        };
        out.scale(1.0 - amount);
        (0..d).for_each(|j| out[(j, j)] += amount * goal);
        out
    }
}

/// The moments of each class that has rows. Ledoit and Wolf's shrinkage, which needs the rows, is applied here.
pub fn class_scatters(data: &Data, shrinkage: Shrinkage) -> Result<Vec<Option<Scatter>>> {
    let (codes, labels) = data.class_codes("discriminant analysis")?;
    shrinkage.check(data.x.columns())?;
    ensure!(
        labels.len() * data.x.columns().pow(2) <= 1 << 28,
        "a covariance for each class would take over 2 GB; use LDA"
    );
    let (rows, weights, d) = (rows_by_code(codes, labels.len()), data.class_weights(), data.x.columns());
    let origins = Grid::from(each(rows.len(), |class| Design::new(&data.x.select(&rows[class]), true).shift));
    let sums = data.sum(|| Pass::ClassScatters { origins: origins.clone() }, || class_sums(data, &origins))?;
    let scatter = |class: usize| {
        let scatter = || Scatter::from_sums(&sums[3 * class..], origins.row(class).to_vec(), vec![], weights[class]);
        (weights[class] > 0.0).then(|| scatter().ok_or_else(|| data.x.why_not_finite())).transpose()
    };
    let mut scatters = (0..rows.len()).map(scatter).collect::<Result<Vec<_>>>()?;
    if shrinkage == Shrinkage::LedoitWolf {
        let by_class = |value: &dyn Fn(&Scatter, usize) -> f64| {
            Grid::from_fn(rows.len(), d, |class, j| scatters[class].as_ref().map_or(1.0, |scatter| value(scatter, j)))
        };
        let centres = by_class(&|scatter, j| scatter.shift[j] + scatter.mean[j]);
        let variances = by_class(&|scatter, j| if scatter.xx[(j, j)] > 0.0 { scatter.xx[(j, j)] } else { 1.0 });
        let pass = || Pass::FourthMoments { centres: centres.clone(), variances: variances.clone() };
        let fourths = data.sum(pass, || fourth_moments(data, &centres, &variances))?.remove(0);
        for (class, scatter) in scatters.iter_mut().enumerate() {
            scatter.iter_mut().for_each(|own| shrink_correlations(own, variances.row(class), fourths[(0, class)]));
        }
    }
    Ok(scatters)
}

/// The sums of a [`Scatter`] for each class in turn, about its own origin.
pub fn class_sums(data: &Data, origins: &Grid) -> Result<Vec<Grid>> {
    let rows = rows_by_code(data.class_codes("discriminant analysis")?.0, origins.rows());
    let of_class = |class: usize| {
        let own = data.select(&rows[class]);
        let design = Design::shifted(&own.x, origins.row(class).to_vec()).with_ones(true);
        Scatter::sums(&own, &design, &[])
    };
    Ok(each(rows.len(), of_class).into_iter().flatten().collect())
}

/// For each class, Σ ‖z‖⁴ over its standardised rows z.
pub fn fourth_moments(data: &Data, centres: &Grid, variances: &Grid) -> Result<Vec<Grid>> {
    let (codes, d) = (data.class_codes("discriminant analysis")?.0, centres.columns());
    Ok(sweep(data.rows(), block_rows(4 * d, centres.rows()), |rows| {
        let (mut sums, mut row) = (Grid::zeros(1, centres.rows()), vec![0.0; d]);
        for (i, class) in rows.map(|i| (i, codes[i] as usize)) {
            data.x.read_row(i, &mut row);
            let square: f64 = (0..d).map(|j| (row[j] - centres[(class, j)]).powi(2) / variances[(class, j)]).sum();
            sums[(0, class)] += data.weight(i) * square * square;
        }
        vec![sums]
    }))
}

fn shrink_correlations(scatter: &mut Scatter, variances: &[f64], fourth: f64) {
    let d = variances.len();
    let trace: f64 = (0..d).map(|j| scatter.xx[(j, j)] / variances[j]).sum();
    let square: f64 =
        (0..d * d).map(|at| scatter.xx[(at / d, at % d)].powi(2) / (variances[at / d] * variances[at % d])).sum();
    let (noise, distance) = ((fourth / scatter.weight - square) / scatter.weight, square - trace * trace / d as f64);
    let amount = if distance > 0.0 { (noise / distance).clamp(0.0, 1.0) } else { 0.0 };
    scatter.xx.scale(1.0 - amount);
    (0..d).for_each(|j| scatter.xx[(j, j)] += amount * trace / d as f64 * variances[j]);
}

/// The class means and the covariance within the classes.
pub fn pooled_moments(data: &Data, shrinkage: Shrinkage) -> Result<ClassMoments> {
    let (codes, _) = data.class_codes("LDA")?;
    shrinkage.check(data.x.columns())?;
    let mut moments = ClassMoments::of(data, codes, Spread::Pooled)?;
    let (classes, total) = (moments.weights.iter().filter(|&&weight| weight > 0.0).count(), data.total_weight());
    ensure!(
        data.all_rows() > classes,
        "LDA needs more rows than classes to estimate a covariance, but has {classes} of each"
    );
    if shrinkage == Shrinkage::LedoitWolf {
        moments.spread.clear();
        for mut scatter in class_scatters(data, shrinkage)?.into_iter().flatten() {
            scatter.xx.scale(scatter.weight / total);
            crate::pass::Merge::merge(&mut moments.spread, scatter.xx);
        }
    }
    Ok(moments)
}

/// The share of a column's variance that stands in for a variance of 0. A smaller one would magnify rounding.
pub const STAND_IN: f64 = 1e-6;

/// ηₖ = μₖ·S⁻¹·x − ½μₖ·S⁻¹·μₖ + ln priorₖ.
pub fn linear(moments: &ClassMoments, shrinkage: Shrinkage, priors: Option<&[f64]>) -> Result<Fit> {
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
        (0..between.len()).for_each(|j| covariance[(j, j)] += STAND_IN * (between[j] + covariance[(j, j)]));
        factor = Cholesky::new(covariance, 1e-11);
        w = solve(&factor);
    }
    let priors = log_priors(&moments.weights, priors)?;
    let offsets =
        w.iter().zip(moments.means.iter()).zip(priors).map(|((w, mean), prior)| prior - 0.5 * dot(w, mean)).collect();
    let linear = Linear { centre: moments.centre.clone(), w, offsets, link: Link::Softmax };
    Ok(Fit { warnings, ..Fit::direct(Predictor::Linear(linear)) })
}

/// A Gaussian for each class.
pub fn quadratic(
    scatters: &[Option<Scatter>],
    labels: &[String],
    shrinkage: Shrinkage,
    priors: Option<&[f64]>,
) -> Result<Fit> {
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
    Ok(Fit::direct(Predictor::Gaussian(Gaussian { centre, classes })))
}
