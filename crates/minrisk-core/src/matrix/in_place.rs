//! Products of long rows with one vector, from the rows as they are stored.

use std::{array::from_fn, ops::Range};

use minrisk_kernels::{parallel::pieces, vectorized};

use super::{Design, Float, Grid, Layout, Tile, with_values};

/// With shorter rows a tile stays in the first cache, and its copy costs less than shifting each value twice.
const FEWEST_COLUMNS: usize = 256;
/// The rows that share each load of the shift and the vector.
const TOGETHER: usize = 4;
/// The running sums of a row.
const LANES: usize = 4;

/// Consecutive rows X of a design, which can only be multiplied.
pub enum Factor<'a> {
    Copied(&'a Tile),
    InPlace(&'a Design<'a>, Range<usize>),
}

impl Design<'_> {
    /// [`Self::tiles`], for products with so many vectors.
    pub fn factors(&self, vectors: usize, rows: Range<usize>, mut visit: impl FnMut(Range<usize>, Factor)) {
        if vectors == 1 && matches!(self.x.layout, Layout::ByRows) && self.x.columns >= FEWEST_COLUMNS {
            pieces(rows, self.tile_rows()).for_each(|rows| visit(rows.clone(), Factor::InPlace(self, rows)));
        } else {
            self.tiles(rows, |rows, tile| visit(rows, Factor::Copied(tile)));
        }
    }

    /// The stored values of these rows. The last one is repeated to make up their number.
    #[inline(always)]
    fn stored_rows<'v, T>(&self, values: &'v [T], rows: &Range<usize>) -> [&'v [T]; TOGETHER] {
        let d = self.x.columns;
        from_fn(|at| &values[self.x.stored((rows.start + at).min(rows.end - 1)) * d..][..d])
    }
}

impl Factor<'_> {
    /// out = W·Xᵀ.
    pub fn times(&self, w: &Grid, out: &mut Grid) {
        let (design, rows) = match self {
            Self::Copied(tile) => return tile.times(w, out),
            Self::InPlace(design, rows) => (design, rows),
        };
        let offset = if design.ones { w[(0, design.x.columns)] } else { 0.0 };
        for (group, out) in pieces(rows.clone(), TOGETHER).zip(out.row_mut(0)[..rows.len()].chunks_mut(TOGETHER)) {
            let sums = with_values!(&design.x.values, values => {
                vectorized!(shifted_dots(design.stored_rows(values, &group), &design.shift, w.row(0)))
            });
            out.iter_mut().zip(sums).for_each(|(out, sum)| *out = sum + offset);
        }
    }

    /// out += R·X.
    pub fn add_product(&self, r: &Grid, out: &mut Grid) {
        let (design, rows) = match self {
            Self::Copied(tile) => return tile.add_product(r, out),
            Self::InPlace(design, rows) => (design, rows),
        };
        let (r, out) = (&r.row(0)[..rows.len()], out.row_mut(0));
        for (group, r) in pieces(rows.clone(), TOGETHER).zip(r.chunks(TOGETHER)) {
            let r = from_fn(|at| *r.get(at).unwrap_or(&0.0));
            with_values!(&design.x.values, values => {
                vectorized!(add_shifted(design.stored_rows(values, &group), &design.shift, r, out))
            });
        }
        if design.ones {
            out[design.x.columns] += r.iter().sum::<f64>();
        }
    }
}

/// (row − shift)·w for each row.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indexed loops over constant ranges are what unrolls into registers.
fn shifted_dots<T: Float>(rows: [&[T]; TOGETHER], shift: &[f64], w: &[f64]) -> [f64; TOGETHER] {
    let (shifts, mut sums) = (shift.as_chunks::<LANES>().0, [[0.0; LANES]; TOGETHER]);
    let (weights, chunks) =
        (&w.as_chunks::<LANES>().0[..shifts.len()], rows.map(|row| &row.as_chunks::<LANES>().0[..shifts.len()]));
    for j in 0..shifts.len() {
        for at in 0..TOGETHER {
            for lane in 0..LANES {
                sums[at][lane] += (chunks[at][j][lane].into() - shifts[j][lane]) * weights[j][lane];
            }
        }
    }
    from_fn(|at| {
        let rest = (LANES * shifts.len()..shift.len()).map(|j| (rows[at][j].into() - shift[j]) * w[j]);
        sums[at].into_iter().chain(rest).sum()
    })
}

/// out += Σ r·(row − shift).
#[inline(always)]
fn add_shifted<T: Float>(rows: [&[T]; TOGETHER], shift: &[f64], r: [f64; TOGETHER], out: &mut [f64]) {
    let [a, b, c, d] = rows;
    for (((((out, shift), &a), &b), &c), &d) in out.iter_mut().zip(shift).zip(a).zip(b).zip(c).zip(d) {
        let part = |at: usize, x: T| r[at] * (x.into() - shift);
        *out += (part(0, a) + part(1, b)) + (part(2, c) + part(3, d));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Matrix;

    #[test]
    fn products_in_place_are_those_of_copied_tiles() {
        // Small integers, so that every order of summation is exact.
        let (n, d, number) = (23, FEWEST_COLUMNS + 3, |at: usize| (at * at % 13) as f64 - 6.0);
        let double: Vec<f64> = (0..n * d).map(number).collect();
        let single: Vec<f32> = double.iter().map(|&x| x as f32).collect();
        let chosen = Matrix::by_rows(&single, d).unwrap().select(&[9, 2, 2, 22, 0]);
        for (x, ones) in [(Matrix::by_rows(&double, d).unwrap(), true), (chosen, false)] {
            let design = Design::shifted(&x, (5..d + 5).map(number).collect()).with_ones(ones);
            let w = Grid::from_fn(1, design.columns(), |_, j| number(j + 1));
            // Asking for two vectors gets copies.
            let [in_place, copied] = [1, 2].map(|vectors| {
                let (mut scores, mut sums) = (Grid::zeros(1, design.tile_rows()), Grid::zeros(1, design.columns()));
                design.factors(vectors, 0..x.rows(), |_, x| {
                    assert_eq!(matches!(x, Factor::InPlace(..)), vectors == 1);
                    x.times(&w, &mut scores);
                    x.add_product(&scores, &mut sums);
                });
                sums.to_vec()
            });
            assert_eq!(in_place, copied);
        }
    }
}
