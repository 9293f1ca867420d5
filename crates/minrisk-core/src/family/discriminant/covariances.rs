//! The covariances within classes, and their shrinkage.

use minrisk_kernels::parallel::{Merge, block_rows, each, sweep};
use serde::{Deserialize, Serialize};

use crate::{
    data::{Data, rows_by_code},
    dataset::{Dataset, Pass, State, Sums},
    error::{Result, ensure},
    matrix::{Design, Grid},
    solve::MOST_DIRECT,
    stats::{ClassMoments, Scatter, Spread, has_row_for_each_class},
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
pub fn class_scatters(dataset: &Dataset, shrinkage: Shrinkage) -> Result<Vec<Option<Scatter>>> {
    let (k, d) = (dataset.require_classes("discriminant analysis")?.len(), dataset.columns());
    shrinkage.check(d)?;
    ensure!(k * d * d <= 1 << 28, "a covariance for each class would take over 2 GB; use LDA");
    let centres = |data: &Data| {
        let rows = rows_by_code(data.codes(), k);
        Grid::from(each(k, |class| Design::new(&data.x.select(&rows[class]), true).shift))
    };
    let (weights, origins) = (dataset.class_weights(), dataset.class_origins(centres));
    let sums = dataset.sum(ClassScattersPass { origins: origins.clone() })?.added;
    let scatter = |class: usize| {
        let scatter = || Scatter::from_sums(&sums[3 * class..], origins.row(class).to_vec(), vec![], weights[class]);
        (weights[class] > 0.0).then(|| scatter().ok_or_else(|| dataset.why_not_finite())).transpose()
    };
    let mut scatters = (0..k).map(scatter).collect::<Result<Vec<_>>>()?;
    if shrinkage == Shrinkage::LedoitWolf {
        let by_class = |value: &dyn Fn(&Scatter, usize) -> f64| {
            Grid::from_fn(k, d, |class, j| scatters[class].as_ref().map_or(1.0, |scatter| value(scatter, j)))
        };
        let centres = by_class(&|scatter, j| scatter.shift[j] + scatter.mean[j]);
        let variances = by_class(&|scatter, j| if scatter.xx[(j, j)] > 0.0 { scatter.xx[(j, j)] } else { 1.0 });
        let fourths = dataset.sum(FourthMomentsPass { centres, variances: variances.clone() })?.added.remove(0);
        for (class, scatter) in scatters.iter_mut().enumerate() {
            scatter.iter_mut().for_each(|own| shrink_correlations(own, variances.row(class), fourths[(0, class)]));
        }
    }
    Ok(scatters)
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
pub fn pooled_moments(dataset: &Dataset, shrinkage: Shrinkage) -> Result<ClassMoments> {
    dataset.require_classes("LDA")?;
    shrinkage.check(dataset.columns())?;
    let mut moments = ClassMoments::compute(dataset, Spread::Pooled)?;
    let (classes, total) = (moments.weights.iter().filter(|&&weight| weight > 0.0).count(), dataset.total_weight());
    ensure!(
        dataset.rows() > classes,
        "LDA needs more rows than classes to estimate a covariance, but has {classes} of each"
    );
    if shrinkage == Shrinkage::LedoitWolf {
        moments.spread.clear();
        for mut scatter in class_scatters(dataset, shrinkage)?.into_iter().flatten() {
            scatter.xx.scale(scatter.weight / total);
            moments.spread.merge(scatter.xx);
        }
    }
    Ok(moments)
}

/// The sums of a [`Scatter`] for each class in turn, about its own origin.
#[derive(Serialize, Deserialize)]
pub struct ClassScattersPass {
    origins: Grid,
}

impl Pass for ClassScattersPass {
    const NAME: &str = "class-scatters";

    fn suits(&self, data: &Data) -> bool {
        has_row_for_each_class(&self.origins, data)
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        let rows = rows_by_code(data.codes(), self.origins.rows());
        let of_class = |class: usize| {
            let own = data.select(&rows[class]);
            Scatter::sums(&own, &Design::shifted(&own.x, self.origins.row(class).to_vec()).with_ones(true), &[])
        };
        Ok(each(rows.len(), of_class).into_iter().flatten().collect::<Vec<_>>().into())
    }
}

/// For each class, Σ ‖z‖⁴ over its standardised rows z.
#[derive(Serialize, Deserialize)]
pub struct FourthMomentsPass {
    centres: Grid,
    variances: Grid,
}

impl Pass for FourthMomentsPass {
    const NAME: &str = "fourth-moments";

    fn suits(&self, data: &Data) -> bool {
        has_row_for_each_class(&self.centres, data) && has_row_for_each_class(&self.variances, data)
    }

    fn sums(&self, data: &Data, _: &State) -> Result<Sums> {
        let (Self { centres, variances }, codes, d) = (self, data.codes(), data.x.columns());
        let sums = sweep(data.rows(), block_rows(4 * d, centres.rows()), |rows| {
            let (mut sums, mut row) = (Grid::zeros(1, centres.rows()), vec![0.0; d]);
            for (i, class) in rows.map(|i| (i, codes[i] as usize)) {
                data.x.read_row(i, &mut row);
                let square: f64 = (0..d).map(|j| (row[j] - centres[(class, j)]).powi(2) / variances[(class, j)]).sum();
                sums[(0, class)] += data.weight(i) * square * square;
            }
            vec![sums]
        });
        Ok(sums.into())
    }
}
