//! The Cholesky factor of a matrix that may be singular.

use crate::{
    matrix::{
        Grid,
        kernels::{Isa, dots, math::sum_pairs, vectorized},
    },
    pass::{block_rows, fill, pieces},
};

/// L with L·Lᵀ = A. A column that depends on earlier ones is left out, and solutions are 0 there.
#[derive(Clone, Debug)]
pub struct Cholesky {
    lower: Grid,
    /// 1/Lⱼⱼ, or 0 for a column left out.
    inverse: Vec<f64>,
    diagonal: Vec<f64>,
}

impl Cholesky {
    /// Factors the lower triangle of `a`. A column depends on the others if they leave under this share of its square.
    pub fn new(mut a: Grid, share: f64) -> Self {
        const PANEL: usize = 16;
        let (d, diagonal) = (a.rows(), a.diagonal());
        let (mut inverse, mut known) = (vec![0.0; d], vec![0.0; d * PANEL]);
        for panel in pieces(0..d, PANEL) {
            let (first, known) = (panel.start, &mut known[..(d - panel.start) * PANEL]);
            fill(known, PANEL, block_rows(2 * first, 0).max(30), |rows, known| {
                let (left, right) = (a.at(first + rows.start, 0), a.at(first, 0));
                dots(Isa::current(), [rows.len(), panel.len(), first], left, right, (known, PANEL));
            });
            // The panel's own triangle, transposed, so that each elimination is one vector operation.
            let mut corner = [[0.0; PANEL]; PANEL];
            vectorized!(for (i, known) in (first..d).zip(known.chunks_exact(PANEL)) {
                let (mut row, width) = ([0.0; PANEL], panel.len().min(i - first + 1));
                row.iter_mut()
                    .zip(&a.row(i)[first..][..width])
                    .zip(known)
                    .for_each(|((row, a), known)| *row = a - known);
                for j in 0..width {
                    if first + j == i {
                        inverse[i] = if row[j] > share * diagonal[i] { row[j].sqrt().recip() } else { 0.0 };
                    }
                    let entry = row[j] * inverse[first + j];
                    a[(i, first + j)] = entry;
                    if i < panel.end {
                        corner[j][i - first] = entry;
                    }
                    row.iter_mut().zip(corner[j]).for_each(|(row, above)| *row -= entry * above);
                }
            });
        }
        Self { lower: a, inverse, diagonal }
    }

    /// The first column that is not all zeros, yet depends on those before it.
    pub fn dependent(&self) -> Option<usize> {
        (0..self.inverse.len()).find(|&j| self.inverse[j] == 0.0 && self.diagonal[j] > 0.0)
    }

    /// Whether a column was kept.
    pub fn keeps(&self, column: usize) -> bool {
        self.inverse[column] > 0.0
    }

    /// b ← L⁻¹·b.
    pub fn forward(&self, b: &mut [f64]) {
        vectorized!(for i in 0..b.len() {
            b[i] = (b[i] - sum_pairs(&self.lower.row(i)[..i], b, |l, b| l * b)) * self.inverse[i];
        });
    }

    /// b ← A⁻¹·b.
    pub fn solve(&self, b: &mut [f64]) {
        self.forward(b);
        vectorized!(for i in (0..b.len()).rev() {
            b[i] *= self.inverse[i];
            let (before, solved) = b.split_at_mut(i);
            before.iter_mut().zip(self.lower.row(i)).for_each(|(b, l)| *b -= solved[0] * l);
        });
    }

    /// The upper triangle U = L⁻ᵀ, so that A⁻¹ = U·Uᵀ and the rows xᵀ·U are white.
    pub fn whitener(&self) -> Grid {
        let d = self.inverse.len();
        let mut out = Grid::zeros(d, d);
        let (values, stride) = out.at_mut(0, 0);
        fill(values, stride, block_rows(d * d / 8, 0), |rows, part| {
            vectorized!(for (j, row) in rows.zip(part.chunks_exact_mut(stride)) {
                row[j] = self.inverse[j];
                for i in j + 1..d {
                    row[i] = -sum_pairs(&self.lower.row(i)[j..i], &row[j..], |l, u| l * u) * self.inverse[i];
                }
            });
        });
        out
    }

    /// ln det A, over the columns kept.
    pub fn log_determinant(&self) -> f64 {
        self.inverse.iter().filter(|&&inverse| inverse > 0.0).map(|inverse| -2.0 * inverse.ln()).sum()
    }

    /// Roughly the condition number of A scaled to a unit diagonal: the norm of its inverse, by power iteration.
    pub fn condition(&self) -> f64 {
        let roots: Vec<f64> = self.diagonal.iter().map(|square| square.max(0.0).sqrt()).collect();
        let (mut v, mut norm): (Vec<f64>, f64) = ((0..roots.len()).map(|j| (1.7 * j as f64).cos()).collect(), 1.0);
        for _ in 0..4 {
            v.iter_mut().zip(&roots).for_each(|(v, root)| *v *= root / norm);
            self.solve(&mut v);
            v.iter_mut().zip(&roots).for_each(|(v, root)| *v *= root);
            norm = v.iter().map(|v| v * v).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        }
        norm
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_and_whitens_past_a_dependent_column() {
        for d in [3, 16, 17, 50] {
            let entry = |j: usize, i: usize| (((if j == 2 { 0 } else { j }) * 31 + i * i * (j % 2 + 1)) as f64).sin();
            let x = Grid::from_fn(d, 3 * d, |j, i| entry(j, i) + if i == j && j > 2 { 2.0 } else { 0.0 });
            let a = x.times_transposed(&x);
            let factor = Cholesky::new(a.clone(), 1e-12);
            assert_eq!(factor.dependent(), Some(2));
            let mut solution = a.row(1).to_vec();
            factor.solve(&mut solution);
            let white = factor.whitener().transposed().times(&a).times(&factor.whitener());
            for j in 0..d {
                assert!((solution[j] - f64::from(j == 1)).abs() < 1e-10);
                assert!((0..d).all(|i| (white[(i, j)] - f64::from(i == j && j != 2)).abs() < 1e-10));
            }
        }
    }
}
