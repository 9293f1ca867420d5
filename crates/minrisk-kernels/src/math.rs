//! Functions without branches or library calls, so that loops over them compile to vector code.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

/// Adding 1.5·2⁵² rounds a number to an integer and leaves that integer in the low bits.
pub const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// eˣ to about one unit in the last place; 0 below e⁻⁷⁰⁸ and infinite above e⁷⁰⁹.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // ln 2 in two parts; the first has few bits, so that its product with n is exact.
    const HIGH: f64 = 0.693_147_180_369_123_8;
    const LOW: f64 = 1.908_214_929_270_587_7e-10;
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut k) = ([1.0; 14], 1);
        while k < 14 {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    // eˣ = 2ⁿ·eʳ with |r| ≤ ½ ln 2.
    let rounded = x * LOG2_E + ROUNDER;
    let n = rounded - ROUNDER;
    let r = (x - n * HIGH) - n * LOW;
    let value = polynomial(&TAYLOR, r) * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    let value = if x < -708.0 { 0.0 } else { value };
    if x > 709.0 { f64::INFINITY } else { value }
}

/// ln(1 + x) for finite x ≥ 0.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    const ODD: [f64; 10] = {
        let (mut terms, mut k) = ([0.0; 10], 0);
        while k < 10 {
            terms[k] = 2.0 / (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    // 1 + x = 2ⁿ·m with m within a factor √2 of 1, and ln m = 2 artanh((m − 1)/(m + 1)).
    let sum = 1.0 + x;
    let n = (sum * SQRT_2).to_bits().wrapping_sub(1f64.to_bits()) >> 52;
    let m = f64::from_bits(sum.to_bits().wrapping_sub(n << 52));
    let s = (m - 1.0) / (m + 1.0);
    let n = f64::from_bits(ROUNDER.to_bits() + n) - ROUNDER;
    // The last term restores what rounding 1 + x lost.
    n * LN_2 + s * polynomial(&ODD, s * s) + (x - (sum - 1.0)) / sum
}

/// Σ termsₖ·xᵏ for an even number of terms, as two chains that run side by side.
#[inline(always)]
fn polynomial<const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let (square, mut even, mut odd) = (x * x, terms[N - 2], terms[N - 1]);
    for k in (1..N / 2 - 1).rev() {
        even = even * square + terms[2 * k];
        odd = odd * square + terms[2 * k + 1];
    }
    terms[0] + x * (terms[1] + x * (even + x * odd))
}

/// Σ term(aⱼ, bⱼ), in eight running sums: the one for j is j mod 8.
#[inline(always)]
pub fn sum_pairs<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    let ((a_eights, a_rest), (b_eights, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_eights.iter().zip(b_eights) {
        for lane in 0..8 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let mut rest = [0.0; 8];
    for ((rest, &a), &b) in rest.iter_mut().zip(a_rest).zip(b_rest) {
        *rest = term(a, b);
    }
    total(std::array::from_fn(|lane| sums[lane] + rest[lane]))
}

/// The sum of eight running sums, in the order that [`sum_pairs`] uses.
#[inline(always)]
pub fn total(s: [f64; 8]) -> f64 {
    ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
}

/// Σ aⱼ·bⱼ.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    crate::vectorized!(sum_pairs(a, b, |a, b| a * b))
}

/// y += factor·x.
pub fn add_scaled(y: &mut [f64], factor: f64, x: &[f64]) {
    crate::vectorized!(for (y, x) in y.iter_mut().zip(x) {
        *y += factor * x;
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_agree_with_the_standard_library() {
        for step in -70_000..70_000 {
            let x = f64::from(step) * 0.0101;
            assert!((exp(x) / x.exp() - 1.0).abs() < 5e-16, "exp({x})");
            assert!((ln_1p(x.exp()) / x.exp().ln_1p() - 1.0).abs() < 8e-16, "ln_1p(exp({x}))");
        }
        assert_eq!([exp(0.0), exp(f64::NEG_INFINITY), exp(1e300), ln_1p(0.0)], [1.0, 0.0, f64::INFINITY, 0.0]);
    }
}
