//! Exact quantile regression. Of many rows, those far from a first fit are lumped into two (Portnoy and Koenker, 1997).

use minrisk_kernels::parallel::{block_rows, fill, sweep};

use super::{Cholesky, Outcome, interior::Program};
use crate::{
    data::Data,
    matrix::{Design, Grid, Tile},
    random::spread,
};

/// Minimise the mean of pinball(y − middle − x·w), plus l1·‖w‖₁.
pub struct Problem<'a> {
    pub design: &'a Design<'a>,
    pub data: &'a Data<'a>,
    pub output: usize,
    pub middle: f64,
    pub quantile: f64,
    pub l1: f64,
}

impl Problem<'_> {
    pub fn solve(&self) -> (Vec<f64>, Outcome) {
        let (n, d) = (self.design.rows(), self.design.columns());
        let mut size = ((0.6 * ((d * n) as f64).powf(2.0 / 3.0)) as usize).min(n / 30 + 400 * d);
        while 3 * size < n && n > 3000 {
            if let Some(answer) = self.solve_by_lumps(size) {
                return answer;
            }
            size *= 2;
        }
        self.program(&(0..n as u32).collect::<Vec<_>>(), self.data.total_weight(), &[]).solve(true)
    }

    fn target(&self, row: usize) -> f64 {
        self.data.target.get(row, self.output) - self.middle
    }

    /// Calls `change` with each row's number, its entry of `out`, its score x·w, and ‖white·x‖.
    fn revise<T: Send>(
        design: &Design,
        (w, white): (&[f64], &Grid),
        out: &mut [T],
        change: impl Fn(usize, &mut T, f64, f64) + Sync,
    ) {
        let w = Grid::from_rows(w, 1, w.len());
        fill(out, 1, block_rows(design.costs().product * (2 + white.rows()), 0), |block, out| {
            let [mut scores, mut parts] = [1, white.rows()].map(|rows| Grid::zeros(rows, design.tile_rows()));
            design.tiles(block.clone(), |rows, tile: &mut Tile| {
                tile.times(&w, &mut scores);
                if white.rows() > 0 {
                    tile.times(white, &mut parts);
                }
                for (at, i) in rows.enumerate() {
                    let length = (0..white.rows()).map(|j| parts[(j, at)].powi(2)).sum::<f64>().sqrt();
                    change(i, &mut out[i - block.start], scores[(0, at)], length.max(1e-150));
                }
            });
        });
    }

    /// The loss of a sum is at most the sum of the losses, and equal if the residuals share a sign. So a fit that
    /// leaves every lumped row on its side is the exact answer.
    fn solve_by_lumps(&self, size: usize) -> Option<(Vec<f64>, Outcome)> {
        let (n, sample) = (self.design.rows(), spread(self.design.rows(), size, 0));
        let (first, _) = self.program(&sample, self.data.select(&sample).total_weight(), &[]).solve(false);
        // A residual counts against how uncertain the first fit is at that row.
        let white = Cholesky::new(self.design.select(&sample).gram(None), 1e-12).whitener().transposed();
        let (probes, mut sides) = (spread(n, 20_000, 1), vec![0i8; n]);
        let mut sizes = vec![0.0; probes.len()];
        Self::revise(&self.design.select(&probes), (&first, &white), &mut sizes, |at, size, score, length| {
            *size = (self.target(probes[at] as usize) - score).abs() / length;
        });
        let band = *sizes.select_nth_unstable_by(size * probes.len() / n, f64::total_cmp).1;
        Self::revise(self.design, (&first, &white), &mut sides, |i, side, score, length| {
            let distance = (self.target(i) - score) / length;
            *side = if distance.abs() <= band { 0 } else { distance.signum() as i8 };
        });
        let near_rows = |sides: &[i8]| (0..n as u32).filter(|&i| sides[i as usize] == 0).collect::<Vec<_>>();
        let mut near = near_rows(&sides);
        for _ in 0..4 {
            let (w, outcome) = self.program(&near, self.data.total_weight(), &sides).solve(true);
            Self::revise(self.design, (&w, &Grid::default()), &mut sides, |i, side, score, _| {
                *side = if f64::from(*side) * (self.target(i) - score) < 0.0 { 0 } else { *side };
            });
            let before = std::mem::replace(&mut near, near_rows(&sides)).len();
            match near.len() - before {
                0 => return Some((w, outcome)),
                wrong if wrong > size / 2 => break,
                _ => {}
            }
        }
        None
    }

    /// These rows times their shares of `total`, one lump for each side, and two rows ±l1·eⱼ for each penalised column.
    fn program(&self, rows: &[u32], total: f64, sides: &[i8]) -> Program {
        let (d, penalised) = (self.design.columns(), if self.l1 > 0.0 { self.design.x.columns() } else { 0 });
        let (share, chosen) = (|i: usize| self.data.weight(i) / total, self.design.select(rows));
        let mut a = vec![0.0; (rows.len() + 2 + 2 * penalised) * d];
        fill(&mut a[..rows.len() * d], d, block_rows(4 * d, 0), |block, part| {
            chosen.tiles(block.clone(), |places, tile| {
                for (at, place) in places.enumerate() {
                    tile.add_row(at, share(rows[place] as usize), &mut part[(place - block.start) * d..][..d]);
                }
            });
        });
        let (lumps, lumped_targets) = sweep(sides.len(), 1 << 13, |block| {
            let (mut lumps, mut targets) = (Grid::zeros(2, d), vec![0.0; 2]);
            self.design.tiles(block, |rows, tile| {
                for (at, i) in rows.enumerate().filter(|&(_, i)| sides[i] != 0) {
                    tile.add_row(at, share(i), lumps.row_mut(usize::from(sides[i] > 0)));
                    targets[usize::from(sides[i] > 0)] += share(i) * self.target(i);
                }
            });
            (lumps, targets)
        });
        let (lumped, penalties) = a[rows.len() * d..].split_at_mut(2 * d);
        lumped.copy_from_slice(&lumps.to_vec());
        for (j, pair) in penalties.chunks_exact_mut(2 * d).enumerate() {
            (pair[j], pair[d + j]) = (self.l1, -self.l1);
        }
        let targets = rows.iter().map(|&i| self.target(i as usize) * share(i as usize)).chain(lumped_targets);
        Program::new(a, targets.chain(std::iter::repeat_n(0.0, 2 * penalised)).collect(), d, self.quantile)
    }
}
