//! The Cholesky factor of a matrix that may be singular.

use minrisk_kernels::{
    Isa, dots,
    math::sum_pairs,
    parallel::{block_rows, fill, pieces},
    vectorized,
};

use crate::matrix::Grid;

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
            vectorized!(for (i, known) in panel.clone().zip(known.chunks_exact(PANEL)) {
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
                    corner[j][i - first] = entry;
                    row.iter_mut().zip(corner[j]).for_each(|(row, above)| *row -= entry * above);
                }
            });
            // The rows below it are eliminated side by side, one in each lane.
            vectorized!(for rows in pieces(panel.end..d, PANEL) {
                let mut columns = [[0.0; PANEL]; PANEL];
                for (lane, i) in rows.clone().enumerate() {
                    let (row, known) = (&a.row(i)[first..][..PANEL], &known[(i - first) * PANEL..][..PANEL]);
                    for j in 0..PANEL {
                        columns[j][lane] = row[j] - known[j];
                    }
                }
                for j in 0..PANEL {
                    let (mut entries, scale) = (columns[j], inverse[first + j]);
                    for entry in &mut entries {
                        *entry *= scale;
                    }
                    columns[j] = entries;
                    for (column, above) in columns.iter_mut().zip(corner[j]).skip(j + 1) {
                        for (value, entry) in column.iter_mut().zip(entries) {
                            *value -= entry * above;
                        }
                    }
                }
                for (lane, i) in rows.enumerate() {
                    for (entry, column) in a.row_mut(i)[first..].iter_mut().zip(&columns) {
                        *entry = column[lane];
                    }
                }
            });
        }
        Self { lower: a, inverse, diagonal }
    }

    /// Leaves out a column, by rotating its part of the later rows into theirs.
    pub fn remove(&mut self, column: usize) {
        self.inverse[column] = 0.0;
        let mut rotations: Vec<(f64, f64)> = vec![];
        for i in column + 1..self.inverse.len() {
            let row = self.lower.row_mut(i);
            let mut loose = std::mem::take(&mut row[column]);
            for (entry, &(cos, sin)) in row[column + 1..].iter_mut().zip(&rotations) {
                (*entry, loose) = (cos * *entry + sin * loose, cos * loose - sin * *entry);
            }
            let length = row[i].hypot(loose);
            rotations.push(if self.inverse[i] > 0.0 { (row[i] / length, loose / length) } else { (1.0, 0.0) });
            if self.inverse[i] > 0.0 {
                (row[i], self.inverse[i]) = (length, length.recip());
            }
        }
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
    fn removing_columns_solves_the_system_without_them() {
        let x = Grid::from_fn(40, 90, |j, i| ((j * 31 + i * i * (j + 1)) as f64).sin());
        let (a, gone) = (x.times_transposed(&x), [17, 3, 39, 0]);
        let mut factor = Cholesky::new(a.clone(), 1e-12);
        gone.iter().for_each(|&column| factor.remove(column));
        let truth: Vec<f64> = (0..40).map(|j| if gone.contains(&j) { 0.0 } else { j as f64 }).collect();
        let mut solution: Vec<f64> = a.iter().map(|row| sum_pairs(row, &truth, |a, w| a * w)).collect();
        factor.solve(&mut solution);
        assert!(solution.iter().zip(&truth).all(|(found, truth)| (found - truth).abs() < 1e-9));
    }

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
