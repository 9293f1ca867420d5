//! Squared Mahalanobis distances: a triangular product whose result never leaves the registers.

#![allow(clippy::needless_range_loop)] // Indexed loops over constant ranges are what unrolls into registers.

use crate::{
    isa::{Isa, Level},
    lanes::{Lanes, dispatch},
    math::dot,
};

/// The rows of the triangle that are multiplied at once.
const BAND: usize = 6;

/// The map x ↦ W·(x − mean) for a lower triangle W, laid out for [`Self::squared_lengths`].
pub struct Whitener {
    side: usize,
    /// For each band of rows, its part of −W·mean and then its columns up to the diagonal. Rows of zeros fill up the first
    /// band, which is the shortest.
    bands: Vec<[f64; BAND]>,
}

impl Whitener {
    /// `row(i)` is that row of W, of which the entries past the diagonal are not read.
    pub fn new<'a>(row: impl Fn(usize) -> &'a [f64], mean: &[f64]) -> Self {
        let mut bands = vec![];
        for end in band_ends(mean.len()) {
            let first = bands.len();
            bands.resize(first + 1 + end, [0.0; BAND]);
            for i in end.saturating_sub(BAND)..end {
                let (row, at) = (&row(i)[..=i], i + BAND - end);
                bands[first][at] = -dot(row, mean);
                bands[first + 1..].iter_mut().zip(row).for_each(|(column, &entry)| column[at] = entry);
            }
        }
        Self { side: mean.len(), bands }
    }

    /// ‖W·(x − mean)‖² for `COUNT` points x, a multiple of 32. Each row of `columns` has one coordinate of them all, and
    /// it comes with its row stride.
    pub fn squared_lengths<const COUNT: usize>(&self, isa: Isa, columns: (&[f64], usize)) -> [f64; COUNT] {
        const { assert!(COUNT.is_multiple_of(32)) };
        assert!(self.side == 0 || (self.side - 1) * columns.1 + COUNT <= columns.0.len());
        let mut squares = [0.0; COUNT];
        dispatch!(isa, [[f64; 2], __m256d, __m512d, float64x2_t], add_squares(self, columns, &mut squares));
        squares
    }
}

/// The row after the last of each band.
fn band_ends(side: usize) -> impl Iterator<Item = usize> {
    ((side + BAND - 1) % BAND + 1..=side).step_by(BAND)
}

#[inline(always)]
unsafe fn add_squares<V: Lanes<Number = f64>>(whitener: &Whitener, columns: (&[f64], usize), squares: &mut [f64]) {
    let mut bands = &whitener.bands[..];
    for end in band_ends(whitener.side) {
        let band = bands.split_off(..1 + end).expect("each band is there");
        // SAFETY: the caller has checked the bounds, and 32 points are whole strips.
        unsafe {
            if V::MANY { add_band::<V, 4>(band, columns, squares) } else { add_band::<V, 2>(band, columns, squares) }
        }
    }
}

/// In strips of `N` registers' worth of points.
#[inline(always)]
unsafe fn add_band<V: Lanes<Number = f64>, const N: usize>(
    band: &[[f64; BAND]],
    (columns, stride): (&[f64], usize),
    squares: &mut [f64],
) {
    for first in (0..squares.len()).step_by(N * V::COUNT) {
        // SAFETY: the band has no more columns than W, and the strip ends within the points.
        unsafe {
            let mut white = [[V::splat(0.0); N]; BAND];
            for m in 0..BAND {
                white[m] = [V::splat(band[0][m]); N];
            }
            for (j, entries) in band[1..].iter().enumerate() {
                let mut points = [V::splat(0.0); N];
                for n in 0..N {
                    points[n] = V::load(columns.as_ptr().add(j * stride + first + n * V::COUNT));
                }
                for m in 0..BAND {
                    let entry = V::splat(entries[m]);
                    for n in 0..N {
                        white[m][n] = white[m][n].add_product(entry, points[n]);
                    }
                }
            }
            for n in 0..N {
                let place = squares.as_mut_ptr().add(first + n * V::COUNT);
                let mut sum = V::load(place);
                for m in 0..BAND {
                    sum = sum.add_product(white[m][n], white[m][n]);
                }
                sum.store(place);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_textbook_lengths() {
        // Small integers, so that every order of summation is exact.
        let filled = |count: usize, seed: usize| (0..count).map(|at| ((at * 7 + seed) % 13) as f64 - 6.0).collect();
        for (isa, d) in Isa::available().into_iter().flat_map(|isa| (0..=20).map(move |d| (isa, d))) {
            let [w, mean, x]: [Vec<f64>; 3] = [filled(d * d, 1), filled(d, 2), filled(d * 40, 3)];
            let white = |i: usize, p: usize| (0..=i).map(|j| w[i * d + j] * (x[j * 40 + p] - mean[j])).sum::<f64>();
            let expected: [f64; 32] = std::array::from_fn(|p| (0..d).map(|i| white(i, p).powi(2)).sum());
            let whitener = Whitener::new(|i| &w[i * d..], &mean);
            assert_eq!(whitener.squared_lengths(isa, (&x, 40)), expected, "{isa:?}");
        }
    }
}
