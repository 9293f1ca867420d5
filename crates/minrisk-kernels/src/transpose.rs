//! Turning the rows of a tile into columns.

use crate::isa::Isa;

/// Writes entry (i, j) of `from`, which is `rows` by `columns`, to entry (j, i) of `to`. Each comes with its row stride.
pub fn transpose(isa: Isa, [rows, columns]: [usize; 2], from: (&[f64], usize), to: (&mut [f64], usize)) {
    if rows == 0 || columns == 0 {
        return;
    }
    assert!((rows - 1) * from.1 + columns <= from.0.len() && (columns - 1) * to.1 + rows <= to.0.len());
    let done = match isa.0 {
        crate::isa::Level::Portable => (0, 0),
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        _ => {
            let done = (rows / 4 * 4, columns / 4 * 4);
            // SAFETY: every level above the portable one has AVX2 or NEON, and the bounds are checked above.
            unsafe { by_fours(done, (from.0.as_ptr(), from.1), (to.0.as_mut_ptr(), to.1)) };
            done
        }
    };
    for i in (0..rows).filter(|&i| i >= done.0 || done.1 < columns) {
        (if i < done.0 { done.1 } else { 0 }..columns).for_each(|j| to.0[j * to.1 + i] = from.0[i * from.1 + j]);
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn by_fours((rows, columns): (usize, usize), from: (*const f64, usize), to: (*mut f64, usize)) {
    use std::arch::x86_64::*;
    for i in (0..rows).step_by(4) {
        for j in (0..columns).step_by(2) {
            // SAFETY: the caller has checked the last entry of each matrix.
            unsafe {
                let at = |row: usize| from.0.add((i + row) * from.1 + j);
                let (even, odd) = (_mm256_loadu2_m128d(at(2), at(0)), _mm256_loadu2_m128d(at(3), at(1)));
                _mm256_storeu_pd(to.0.add(j * to.1 + i), _mm256_unpacklo_pd(even, odd));
                _mm256_storeu_pd(to.0.add((j + 1) * to.1 + i), _mm256_unpackhi_pd(even, odd));
            }
        }
    }
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon")]
unsafe fn by_fours((rows, columns): (usize, usize), from: (*const f64, usize), to: (*mut f64, usize)) {
    use std::arch::aarch64::*;
    for i in (0..rows).step_by(4) {
        for j in (0..columns).step_by(2) {
            // SAFETY: the caller has checked the last entry of each matrix.
            unsafe {
                let row = |row: usize| vld1q_f64(from.0.add((i + row) * from.1 + j));
                let (a, b, c, d) = (row(0), row(1), row(2), row(3));
                vst1q_f64_x2(to.0.add(j * to.1 + i), float64x2x2_t(vzip1q_f64(a, b), vzip1q_f64(c, d)));
                vst1q_f64_x2(to.0.add((j + 1) * to.1 + i), float64x2x2_t(vzip2q_f64(a, b), vzip2q_f64(c, d)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_transposes() {
        let from: Vec<f64> = (0..160).map(f64::from).collect();
        for (isa, shape) in Isa::available().into_iter().flat_map(|isa| (0..100).map(move |shape| (isa, shape))) {
            let (rows, columns, mut to) = (shape / 10, shape % 10, vec![-1.0; 120]);
            transpose(isa, [rows, columns], (&from, 16), (&mut to, 12));
            let expected =
                |at: usize| if at / 12 < columns && at % 12 < rows { from[at % 12 * 16 + at / 12] } else { -1.0 };
            assert_eq!(to, (0..120).map(expected).collect::<Vec<_>>());
        }
    }
}
