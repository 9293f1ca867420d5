//! One register of `f64`, on each instruction set.

/// The few operations that the product kernels need.
///
/// Every method requires that the processor has the type's instruction set, and that pointers cover `COUNT` values.
pub(super) trait Lanes: Copy {
    const COUNT: usize;
    /// Whether there are 32 such registers rather than 16.
    const MANY: bool;
    unsafe fn splat(value: f64) -> Self;
    unsafe fn load(from: *const f64) -> Self;
    unsafe fn store(self, to: *mut f64);
    /// `self + a * b`.
    unsafe fn add_product(self, a: Self, b: Self) -> Self;
    unsafe fn sum(self) -> f64;
}

macro_rules! lanes {
    ($type:ty, $count:literal, many: $many:expr, splat: $splat:expr, fma: $fma:expr, sum: $sum:expr) => {
        #[allow(unused_unsafe, clippy::redundant_closure_call)]
        impl Lanes for $type {
            const COUNT: usize = $count;
            const MANY: bool = $many;
            #[inline(always)]
            unsafe fn splat(value: f64) -> Self {
                // SAFETY: the trait's contract.
                unsafe { $splat(value) }
            }
            #[inline(always)]
            unsafe fn load(from: *const f64) -> Self {
                // SAFETY: the trait's contract.
                unsafe { from.cast::<Self>().read_unaligned() }
            }
            #[inline(always)]
            unsafe fn store(self, to: *mut f64) {
                // SAFETY: the trait's contract.
                unsafe { to.cast::<Self>().write_unaligned(self) }
            }
            #[inline(always)]
            unsafe fn add_product(self, a: Self, b: Self) -> Self {
                // SAFETY: the trait's contract.
                unsafe { $fma(a, b, self) }
            }
            #[inline(always)]
            unsafe fn sum(self) -> f64 {
                // SAFETY: the trait's contract.
                unsafe { $sum(self) }
            }
        }
    };
}

/// Two lanes, which the compiler maps to SSE2 or NEON.
pub(super) type Portable = [f64; 2];

#[inline(always)]
fn portable_fma(a: Portable, b: Portable, c: Portable) -> Portable {
    // Where the processor may lack it, a fused multiply-add is a slow library call.
    let one = |i: usize| if cfg!(target_arch = "aarch64") { a[i].mul_add(b[i], c[i]) } else { a[i] * b[i] + c[i] };
    [one(0), one(1)]
}

lanes!(Portable, 2, many: cfg!(target_arch = "aarch64"), splat: |v| [v; 2], fma: portable_fma,
    sum: |v: Portable| v[0] + v[1]);

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::Lanes;

    #[inline]
    #[target_feature(enable = "avx2")]
    fn sum_of_four(v: __m256d) -> f64 {
        let pair = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd::<1>(v));
        _mm_cvtsd_f64(_mm_add_sd(pair, _mm_unpackhi_pd(pair, pair)))
    }

    lanes!(__m256d, 4, many: false, splat: _mm256_set1_pd, fma: _mm256_fmadd_pd, sum: sum_of_four);
    lanes!(__m512d, 8, many: true, splat: _mm512_set1_pd, fma: _mm512_fmadd_pd, sum: _mm512_reduce_add_pd);
}
