//! Crosses of columns, and indicators of exact values, chosen one by one where a fit's residuals call for them.

use minrisk_kernels::parallel::each;

use super::{Basis, Factor, Inputs, Term, profile::Profile};
use crate::decide::first_lowest;

/// A factor, and the function of it that is largest on each row.
struct Axis {
    factor: Factor,
    cells: Vec<u16>,
    /// Whether it is a candidate by itself, and not a side of a cross.
    alone: bool,
}

/// The slope and the curvature of each row's loss, for one score.
pub struct Residuals {
    pub gradients: Vec<f64>,
    pub hessians: Vec<f64>,
}

#[derive(Clone)]
struct Cross {
    axes: Vec<usize>,
    /// How much of the loss it removes beyond what chance would.
    gain: f64,
}

/// The most cells of one cross.
const MOST_CELLS: usize = 1200;
const MOST_CROSSES: usize = 40;

impl Inputs<'_> {
    /// Terms of at most `most_features` features in all that explain these residuals of the training rows.
    pub fn crosses(&self, mut residuals: Vec<Residuals>, mut most_features: usize) -> Vec<Term> {
        let axes = self.axes();
        let size = |set: &[usize]| set.iter().map(|&a| axes[a].factor.basis.width()).product::<usize>();
        let fits = |set: &[usize], other: usize| {
            let apart = set.iter().all(|&a| !axes[a].alone && axes[a].factor.source != axes[other].factor.source);
            apart && !axes[other].alone && size(set) * size(&[other]) <= MOST_CELLS.min(self.data.rows() / 4)
        };
        let pairs = (0..axes.len()).flat_map(|a| (0..a).filter(move |&b| fits(&[a], b)).map(move |b| vec![b, a]));
        let mut fresh: Vec<Vec<usize>> =
            (0..axes.len()).filter(|&a| axes[a].alone).map(|a| vec![a]).chain(pairs).collect();
        let (mut waiting, mut chosen): (Vec<Cross>, Vec<Vec<usize>>) = (vec![], vec![]);
        while chosen.len() < MOST_CROSSES {
            // Gains seldom rise, so only those that led last time are measured again.
            waiting.retain(|cross| size(&cross.axes) <= most_features);
            let leaders = waiting.drain(..waiting.len().min(12)).map(|cross| cross.axes);
            let sets: Vec<Vec<usize>> =
                leaders.chain(fresh.drain(..)).filter(|set| size(set) <= most_features).collect();
            let gains = each(sets.len(), |at| Cells::new(&axes, &sets[at]).gain(&residuals));
            let Some(best) = (!sets.is_empty()).then(|| first_lowest(gains.iter().map(|gain| -gain)) as usize) else {
                break;
            };
            let others = sets.iter().zip(&gains).enumerate().filter(|&(at, (_, &gain))| at != best && gain > 0.0);
            waiting.extend(others.map(|(_, (axes, &gain))| Cross { axes: axes.clone(), gain }));
            waiting.sort_by(|a, b| b.gain.total_cmp(&a.gain));
            if gains[best] <= 0.0 {
                continue;
            }
            let set = &sets[best];
            Cells::new(&axes, set).absorb(&mut residuals);
            most_features -= size(set);
            chosen.push(set.clone());
            for other in (0..axes.len()).filter(|&other| set.len() == 2 && fits(set, other)) {
                let mut triple = [&set[..], &[other]].concat();
                triple.sort_unstable();
                if !chosen.contains(&triple) && waiting.iter().all(|cross| cross.axes != triple) {
                    fresh.push(triple);
                }
            }
        }
        let term =
            |set: Vec<usize>| Term { factors: set.into_iter().map(|a| axes[a].factor.clone()).collect(), scale: 1.0 };
        chosen.into_iter().map(term).collect()
    }

    /// Each source at up to three resolutions, the finer ones only while the pairs stay few.
    fn axes(&self) -> Vec<Axis> {
        let profiles = self.curved();
        let affordable = (600_000_000 / self.data.rows()).isqrt().min(200) / profiles.len();
        let resolutions = &[4, 24, 9][..affordable.clamp(1, 3)];
        let bases = |profile: &Profile| match profile {
            Profile::Numbers(n) => {
                let distinct = n.counts().len();
                let mut counts: Vec<usize> =
                    resolutions.iter().map(|&count| count.min(distinct)).filter(|&c| c > 1).collect();
                counts.sort_unstable();
                counts.dedup();
                let values = Some(n.frequent(128)).filter(|values| distinct > 4 && !values.is_empty());
                let hats = counts.into_iter().map(|count| (Basis::Hats(n.knots(count)), false));
                (n.source, hats.chain(values.map(|values| (Basis::Values(values), true))).collect())
            }
            Profile::Categories(c) => {
                (c.source, if c.count() > 1 { vec![(c.levels(48, false), false)] } else { vec![] })
            }
        };
        let axes = |at: usize| {
            let (source, bases): (_, Vec<(Basis, bool)>) = bases(profiles[at]);
            let column = self.data.x.column(source.column);
            let axis = |(basis, alone): (Basis, bool)| {
                let cell = |&x: &f64| {
                    let mut cell = basis.width();
                    basis.emit(source.part.extract(x), |j, value| cell = if value >= 0.5 { j } else { cell });
                    cell as u16
                };
                Axis { cells: column.iter().map(cell).collect(), factor: Factor { source, basis }, alone }
            };
            bases.into_iter().map(axis).collect::<Vec<_>>()
        };
        each(profiles.len(), axes).into_iter().flatten().collect()
    }
}

/// The cell of each row in a cross. Rows that no function of some factor covers have cells of their own.
struct Cells {
    of_row: Vec<u16>,
    count: usize,
}

impl Cells {
    fn new(axes: &[Axis], set: &[usize]) -> Self {
        let mut cells = Self { of_row: vec![0; axes[set[0]].cells.len()], count: 1 };
        for axis in set.iter().map(|&a| &axes[a]) {
            let width = axis.factor.basis.width() as u16 + 1;
            cells.of_row.iter_mut().zip(&axis.cells).for_each(|(cell, own)| *cell = *cell * width + own);
            cells.count *= usize::from(width);
        }
        cells
    }

    /// For each cell, Σ slope, Σ slope², and Σ curvature with that of three usual rows added.
    fn sums(&self, Residuals { gradients, hessians }: &Residuals) -> Vec<[f64; 4]> {
        let mut sums = vec![[0.0; 4]; self.count];
        for ((&cell, slope), curvature) in self.of_row.iter().zip(gradients).zip(hessians) {
            let (sums, row) = (&mut sums[usize::from(cell)], [*slope, slope * slope, *curvature, 0.0]);
            (0..4).for_each(|at| sums[at] += row[at]);
        }
        let prior = (3.0 * sums.iter().map(|sums| sums[2]).sum::<f64>() / gradients.len() as f64).max(1e-300);
        sums.iter_mut().for_each(|sums| sums[2] += prior);
        sums
    }

    /// What a constant in each cell gains, less what it would on pure noise and three deviations of that.
    fn gain(&self, residuals: &[Residuals]) -> f64 {
        let (mut gain, mut variance) = (0.0, 0.0);
        for [sum, squares, curvature, _] in residuals.iter().flat_map(|residuals| self.sums(residuals)) {
            gain += (sum * sum - 1.25 * squares) / curvature;
            variance += 2.0 * (squares / curvature).powi(2);
        }
        gain - 3.0 * f64::sqrt(variance)
    }

    /// One Newton step on each cell's constant.
    fn absorb(&self, residuals: &mut [Residuals]) {
        for residuals in residuals {
            let sums = self.sums(residuals);
            for ((&cell, slope), curvature) in self.of_row.iter().zip(&mut residuals.gradients).zip(&residuals.hessians)
            {
                *slope -= curvature * sums[usize::from(cell)][0] / sums[usize::from(cell)][2];
            }
        }
    }
}
