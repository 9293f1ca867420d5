//! Matrix products on tiles that sit in the cache. Every dense pass is made of these.
//!
//! The order of each sum depends on its length alone, so a row's result does not depend on the rows beside it.

#![allow(clippy::needless_range_loop)] // Indexed loops over constant ranges are what unrolls into registers.

use crate::{
    isa::{Isa, Level, Upcoming},
    lanes::{Lanes, dispatch},
};

/// A left factor, whose entry (i, k) is `values[i * row + k * column]`.
#[derive(Clone, Copy)]
pub struct Strided<'a, T = f64> {
    /// The entries.
    pub values: &'a [T],
    /// The step from one row to the next.
    pub row: usize,
    /// The step from one column to the next.
    pub column: usize,
}

/// The sizes and pointers of one product. `b`, `c` and for `dots` also `a` have contiguous rows.
#[derive(Clone, Copy)]
struct Job<T> {
    depth: usize,
    a: *const T,
    a_row: usize,
    a_column: usize,
    b: *const T,
    b_row: usize,
    c: *mut T,
    c_row: usize,
}

/// C += A·B, where C is `rows` by `columns`. B and C come with their row strides, and are padded: columns up to the
/// next multiple of 8 may be read and added to.
pub fn product(isa: Isa, shape: [usize; 3], a: Strided, b: (&[f64], usize), c: (&mut [f64], usize)) {
    let Some(job) = Job::for_product(shape, a, b, c) else { return };
    dispatch!(isa, [[f64; 2], __m256d, __m512d, float64x2_t], product_on(job, shape[0], shape[1]));
}

/// The same in single precision, padded to a multiple of 16.
pub fn product_f32(isa: Isa, shape: [usize; 3], a: Strided<f32>, b: (&[f32], usize), c: (&mut [f32], usize)) {
    let Some(job) = Job::for_product(shape, a, b, c) else { return };
    dispatch!(isa, [[f32; 4], __m256, __m512, float32x4_t], product_on(job, shape[0], shape[1]));
}

/// Adds Xᵀ·X to the lower triangle of C, where X is `depth` by `columns`, and leaves the upper one undefined. Both come
/// with their row strides, and are padded as for [`product`].
pub fn gram(isa: Isa, [depth, columns]: [usize; 2], x: (&[f64], usize), c: (&mut [f64], usize), upcoming: Upcoming) {
    let transposed = Strided { values: x.0, row: 1, column: x.1 };
    let Some(job) = Job::for_product([columns, columns, depth], transposed, x, c) else { return };
    dispatch!(isa, [[f64; 2], __m256d, __m512d, float64x2_t], gram_on(job, columns, upcoming));
}

/// The same in single precision, padded to a multiple of 16.
pub fn gram_f32(
    isa: Isa,
    [depth, columns]: [usize; 2],
    x: (&[f32], usize),
    c: (&mut [f32], usize),
    upcoming: Upcoming,
) {
    let transposed = Strided { values: x.0, row: 1, column: x.1 };
    let Some(job) = Job::for_product([columns, columns, depth], transposed, x, c) else { return };
    dispatch!(isa, [[f32; 4], __m256, __m512, float32x4_t], gram_on(job, columns, upcoming));
}

#[inline(always)]
unsafe fn gram_on<V: Lanes>(job: Job<V::Number>, columns: usize, mut upcoming: Upcoming) {
    /// The part of each row of X that stays in the first cache while the rest pass by: 24 kB, for 96 rows.
    const STRIP_BYTES: usize = 256;
    /// The rows of C in a patch.
    const HEIGHT: usize = 6;
    let (strip, width) = (STRIP_BYTES / size_of::<V::Number>(), V::COUNT * if V::MANY { 4 } else { 2 });
    let lines_a_patch = upcoming.lines().div_ceil((columns * columns).div_ceil(2 * HEIGHT * width));
    for first in (0..columns).step_by(strip) {
        let mut i = first;
        while i < columns {
            let rows = match columns - i {
                left @ ..=8 => left,
                _ => HEIGHT,
            };
            let end = (first + strip).min(i + rows);
            for j in (first..end).step_by(width) {
                upcoming.fetch(lines_a_patch);
                // SAFETY: these rows end within C, and their columns end at the diagonal.
                unsafe {
                    let (a, b, c) = (job.a.add(i), job.b.add(j), job.c.add(i * job.c_row + j));
                    // With the step between rows of Xᵀ a constant, the inner loop computes no addresses.
                    product_on::<V>(Job { a, a_row: 1, b, c, ..job }, rows, width.min(end - j));
                }
            }
            i += rows;
        }
    }
}

impl<T> Job<T> {
    /// With its bounds checked, unless there is nothing to add.
    #[inline(always)]
    fn for_product(
        [rows, columns, depth]: [usize; 3],
        a: Strided<T>,
        b: (&[T], usize),
        c: (&mut [T], usize),
    ) -> Option<Self> {
        if rows == 0 || columns == 0 || depth == 0 {
            return None;
        }
        let padded = columns.next_multiple_of(64 / size_of::<T>());
        assert!((rows - 1) * a.row + (depth - 1) * a.column < a.values.len());
        assert!((depth - 1) * b.1 + padded <= b.0.len() && (rows - 1) * c.1 + padded <= c.0.len());
        let (a_row, a_column, b_row, c_row) = (a.row, a.column, b.1, c.1);
        Some(Self { depth, a: a.values.as_ptr(), a_row, a_column, b: b.0.as_ptr(), b_row, c: c.0.as_mut_ptr(), c_row })
    }
}

#[inline(always)]
unsafe fn product_on<V: Lanes>(job: Job<V::Number>, rows: usize, columns: usize) {
    let (mut j, vectors) = (0, columns.div_ceil(V::COUNT));
    while j < vectors {
        let (left, at) = (vectors - j, j * V::COUNT);
        // SAFETY: the strip ends within the padded columns.
        j += unsafe {
            match left {
                1 => strip::<V, 1>(job, rows, at),
                // A lone row needs many sums, or each addition waits for the one before it.
                8.. if rows == 1 => 8 * patch::<V, 1, 8>(job, 0, at),
                4.. if rows == 1 => 4 * patch::<V, 1, 4>(job, 0, at),
                // 5 is better cut as 3 + 2 than as 4 + 1.
                3 | 5 if V::MANY => strip::<V, 3>(job, rows, at),
                4.. if V::MANY => strip::<V, 4>(job, rows, at),
                _ => strip::<V, 2>(job, rows, at),
            }
        };
    }
}

/// `N` registers' worth of columns, from column `j`, for all rows.
#[inline(always)]
unsafe fn strip<V: Lanes, const N: usize>(job: Job<V::Number>, rows: usize, j: usize) -> usize {
    let mut i = 0;
    while i < rows {
        // SAFETY: the patch ends within the rows.
        i += unsafe {
            match rows - i {
                1 => patch::<V, 1, N>(job, i, j),
                2 => patch::<V, 2, N>(job, i, j),
                3 => patch::<V, 3, N>(job, i, j),
                // A last patch of one or two rows would take as long as one of four.
                4 | 7 | 8 => patch::<V, 4, N>(job, i, j),
                5 => patch::<V, 5, N>(job, i, j),
                _ => patch::<V, 6, N>(job, i, j),
            }
        };
    }
    N
}

/// `M` rows by `N` registers of C, held in registers for the whole depth.
#[inline(always)]
unsafe fn patch<V: Lanes, const M: usize, const N: usize>(job: Job<V::Number>, i: usize, j: usize) -> usize {
    // SAFETY: `product` checked the last entry of each matrix.
    unsafe {
        let c = |m: usize, n: usize| job.c.add((i + m) * job.c_row + j + n * V::COUNT);
        let mut sums = [[V::splat(Default::default()); N]; M];
        for m in 0..M {
            for n in 0..N {
                sums[m][n] = V::load(c(m, n));
            }
        }
        for k in 0..job.depth {
            let (a, b) = (job.a.add(i * job.a_row + k * job.a_column), job.b.add(k * job.b_row + j));
            let mut right = [V::splat(Default::default()); N];
            for n in 0..N {
                right[n] = V::load(b.add(n * V::COUNT));
            }
            for m in 0..M {
                let left = V::splat(*a.add(m * job.a_row));
                for n in 0..N {
                    sums[m][n] = sums[m][n].add_product(left, right[n]);
                }
            }
        }
        for m in 0..M {
            for n in 0..N {
                sums[m][n].store(c(m, n));
            }
        }
    }
    M
}

/// C = A·Bᵀ, where C is `rows` by `columns`. Each matrix comes with its row stride. The rows of A and B are padded
/// with zeros from `depth` to the next multiple of 8.
pub fn dots(
    isa: Isa,
    [rows, columns, depth]: [usize; 3],
    a: (&[f64], usize),
    b: (&[f64], usize),
    c: (&mut [f64], usize),
) {
    if rows == 0 || columns == 0 {
        return;
    }
    let padded = depth.next_multiple_of(8);
    assert!((rows - 1) * a.1 + padded <= a.0.len() && (columns - 1) * b.1 + padded <= b.0.len());
    assert!((rows - 1) * c.1 + columns <= c.0.len());
    let (a_row, b_row, c_row) = (a.1, b.1, c.1);
    let job = Job { depth, a: a.0.as_ptr(), a_row, a_column: 1, b: b.0.as_ptr(), b_row, c: c.0.as_mut_ptr(), c_row };
    dispatch!(isa, [[f64; 2], __m256d, __m512d, float64x2_t], dots_on(job, rows, columns));
}

#[inline(always)]
unsafe fn dots_on<V: Lanes>(job: Job<V::Number>, rows: usize, columns: usize) {
    let mut i = 0;
    while i < rows {
        // SAFETY: the band ends within the rows.
        i += unsafe {
            match rows - i {
                1 => band::<V, 1>(job, i, columns),
                2 | 4 => band::<V, 2>(job, i, columns),
                5 | 7.. if V::MANY => band::<V, 5>(job, i, columns),
                _ => band::<V, 3>(job, i, columns),
            }
        };
    }
}

/// `M` rows of C, from row `i`.
#[inline(always)]
unsafe fn band<V: Lanes, const M: usize>(job: Job<V::Number>, i: usize, columns: usize) -> usize {
    // SAFETY: each patch ends within the columns.
    unsafe {
        for j in 0..columns / 4 {
            dot_patch::<V, M, 4>(job, i, 4 * j);
        }
        for j in columns / 4 * 4..columns {
            dot_patch::<V, M, 1>(job, i, j);
        }
    }
    M
}

#[inline(always)]
unsafe fn dot_patch<V: Lanes, const M: usize, const N: usize>(job: Job<V::Number>, i: usize, j: usize) {
    // SAFETY: `dots` checked the last entry of each matrix.
    unsafe {
        let mut sums = [[V::splat(Default::default()); N]; M];
        for vector in 0..job.depth.div_ceil(V::COUNT) {
            let k = vector * V::COUNT;
            let mut left = [V::splat(Default::default()); M];
            for m in 0..M {
                left[m] = V::load(job.a.add((i + m) * job.a_row + k));
            }
            for n in 0..N {
                let right = V::load(job.b.add((j + n) * job.b_row + k));
                for m in 0..M {
                    sums[m][n] = sums[m][n].add_product(left[m], right);
                }
            }
        }
        for m in 0..M {
            for n in 0..N {
                *job.c.add((i + m) * job.c_row + j + n) = sums[m][n].sum();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small integers, so that every order of summation is exact; zero past `columns`.
    fn filled(rows: usize, columns: usize, stride: usize, seed: usize) -> Vec<f64> {
        let entry = |at: usize| if at % stride < columns { ((at * 7 + seed) % 13) as f64 - 6.0 } else { 0.0 };
        (0..rows * stride).map(entry).collect()
    }

    #[test]
    fn every_instruction_set_gives_the_textbook_gram_matrix() {
        for (isa, d) in Isa::available().into_iter().flat_map(|isa| (1..=75).map(move |d| (isa, d))) {
            let (depth, stride) = (d % 7 + 1, usize::next_multiple_of(d, 16));
            let (x, mut sum) = (filled(depth, d, stride, 1), vec![1.0; d * stride]);
            gram(isa, [depth, d], (&x, stride), (&mut sum, stride), Upcoming::new(&x));
            let (narrow, mut single) = (x.iter().map(|&x| x as f32).collect::<Vec<_>>(), vec![1.0; d * stride]);
            gram_f32(isa, [depth, d], (&narrow, stride), (&mut single, stride), Upcoming::default());
            for (i, j) in (0..d).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                assert_eq!(sum[i * stride + j], 1.0 + x.chunks(stride).map(|x| x[i] * x[j]).sum::<f64>(), "{isa:?}");
                assert_eq!(f64::from(single[i * stride + j]), sum[i * stride + j], "{isa:?}");
            }
        }
    }

    #[test]
    fn every_instruction_set_gives_the_textbook_products() {
        let shapes = (1..14).flat_map(|m| [1, 3, 8, 9, 23, 33, 41, 57].map(|n| [m, n, (m * n) % 19 + 1]));
        for (isa, [m, n, depth]) in shapes.flat_map(|shape| Isa::available().into_iter().map(move |isa| (isa, shape))) {
            let (a, b, rows) = (filled(m, depth, 24, 1), filled(depth, n, 64, 2), filled(n, depth, 24, 3));
            let (mut sum, mut dot) = (vec![1.0; m * 64], vec![1.0; m * n]);
            product(isa, [m, n, depth], Strided { values: &a, row: 24, column: 1 }, (&b, 64), (&mut sum, 64));
            dots(isa, [m, n, depth], (&a, 24), (&rows, 24), (&mut dot, n));
            let [left, right] = [&a, &b].map(|wide| wide.iter().map(|&x| x as f32).collect::<Vec<_>>());
            let (left, mut single) = (Strided { values: &left[..], row: 24, column: 1 }, vec![1.0; m * 64]);
            product_f32(isa, [m, n, depth], left, (&right, 64), (&mut single, 64));
            assert!(single.iter().zip(&sum).all(|(&single, &sum)| f64::from(single) == sum));
            for (i, j) in (0..m).flat_map(|i| (0..n).map(move |j| (i, j))) {
                assert_eq!(sum[i * 64 + j], 1.0 + (0..depth).map(|k| a[i * 24 + k] * b[k * 64 + j]).sum::<f64>());
                assert_eq!(dot[i * n + j], (0..depth).map(|k| a[i * 24 + k] * rows[j * 24 + k]).sum::<f64>());
            }
        }
    }
}
