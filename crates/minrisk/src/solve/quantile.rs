//! Exact quantile regression. Of many rows, those far from a first fit are lumped into two (Portnoy and Koenker, 1997).

use super::{Cholesky, Outcome, interior::Program};
use crate::{
    data::pick,
    matrix::{Design, Grid},
    pass::{block_rows, fill, sweep},
    random::spread,
};

/// Minimise Σ weight·pinball(y − x·w) + l1·‖w‖₁.
pub struct Problem<'a> {
    pub design: Design<'a>,
    pub targets: &'a [f64],
    /// They sum to 1.
    pub shares: &'a [f64],
    pub quantile: f64,
    pub l1: f64,
}

impl Problem<'_> {
    pub fn solve(&self) -> (Vec<f64>, Outcome) {
        let (n, d) = (self.design.rows(), self.design.columns());
        let mut size = (0.6 * ((d * n) as f64).powf(2.0 / 3.0)) as usize;
        while 3 * size < n && n > 3000 {
            if let Some(answer) = self.solve_by_lumps(size) {
                return answer;
            }
            size *= 2;
        }
        self.program(&(0..n as u32).collect::<Vec<_>>(), 1.0, &[]).solve(true)
    }

    fn residuals(&self, w: &[f64]) -> Vec<f64> {
        let mut scores = self.design.scores(&Grid::from_rows(w, 1, w.len()), |_, _| ());
        scores.iter_mut().zip(self.targets).for_each(|(score, y)| *score = y - *score);
        scores
    }

    /// The loss of a sum is at most the sum of the losses, and equal if the residuals share a sign. So a fit that
    /// leaves every lumped row on its side is the exact answer.
    fn solve_by_lumps(&self, size: usize) -> Option<(Vec<f64>, Outcome)> {
        let (n, d) = (self.design.rows(), self.design.columns());
        let sample = spread(n, size, 0);
        let scale = 1.0 / pick(self.shares, 1, &sample).iter().sum::<f64>();
        let (first, _) = self.program(&sample, scale, &[]).solve(false);
        // A residual counts against how uncertain the first fit is at that row.
        let factor = Cholesky::new(self.design.select(&sample).gram(None), 1e-12);
        let (white, mut distances) = (factor.whitener().transposed(), self.residuals(&first));
        fill(&mut distances, 1, block_rows(2 * self.design.gram_cost(), 0), |block, out| {
            let mut parts = Grid::zeros(d, self.design.tile_rows());
            self.design.tiles(block.clone(), |rows, tile| {
                tile.times(&white, &mut parts);
                for (at, i) in rows.enumerate() {
                    out[i - block.start] /= (0..d).map(|j| parts[(j, at)].powi(2)).sum::<f64>().sqrt().max(1e-150);
                }
            });
        });
        let mut sizes: Vec<f64> = distances.iter().map(|distance| distance.abs()).collect();
        let band = *sizes.select_nth_unstable_by(size, f64::total_cmp).1;
        let mut sides: Vec<f64> = distances.iter().map(|&r| if r.abs() <= band { 0.0 } else { r.signum() }).collect();
        for _ in 0..4 {
            let near: Vec<u32> = (0..n as u32).filter(|&i| sides[i as usize] == 0.0).collect();
            let (w, outcome) = self.program(&near, 1.0, &sides).solve(true);
            let mut wrong = 0;
            for (side, _) in sides.iter_mut().zip(self.residuals(&w)).filter(|(side, residual)| **side * residual < 0.0)
            {
                (*side, wrong) = (0.0, wrong + 1);
            }
            match wrong {
                0 => return Some((w, outcome)),
                _ if wrong > size / 2 => break,
                _ => {}
            }
        }
        None
    }

    /// These rows times their shares, one lump for each side, and two rows ±l1·eⱼ for each penalised column.
    fn program(&self, rows: &[u32], scale: f64, sides: &[f64]) -> Program {
        let (d, penalised) = (self.design.columns(), if self.l1 > 0.0 { self.design.x.columns() } else { 0 });
        let (mut a, mut y) = (vec![], vec![]);
        for (row, &i) in self.design.select(rows).to_grid().iter().zip(rows) {
            a.extend(row.iter().map(|x| x * self.shares[i as usize] * scale));
            y.push(self.targets[i as usize] * self.shares[i as usize] * scale);
        }
        let (lumps, lumped_targets) = sweep(sides.len(), 1 << 13, |block| {
            let (mut lumps, mut targets) = (Grid::zeros(2, d), vec![0.0; 2]);
            self.design.tiles(block, |rows, tile| {
                for (at, i) in rows.enumerate().filter(|&(_, i)| sides[i] != 0.0) {
                    tile.add_row(at, self.shares[i], lumps.row_mut(usize::from(sides[i] > 0.0)));
                    targets[usize::from(sides[i] > 0.0)] += self.shares[i] * self.targets[i];
                }
            });
            (lumps, targets)
        });
        a.extend(lumps.to_vec());
        y.extend(lumped_targets);
        for (j, sign) in (0..penalised).flat_map(|j| [(j, 1.0), (j, -1.0)]) {
            a.extend((0..d).map(|k| f64::from(k == j) * sign * self.l1));
            y.push(0.0);
        }
        Program::new(a, y, d, self.quantile)
    }
}
