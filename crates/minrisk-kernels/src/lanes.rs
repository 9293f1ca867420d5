//! One register of `f64` or `f32`, on each instruction set.

use std::mem::transmute;

/// The few operations that the product kernels need.
///
/// Every method requires that the processor has the type's instruction set, and that pointers cover `COUNT` values.
pub(super) trait Lanes: Copy {
    type Number: Copy + Default;
    const COUNT: usize;
    /// Whether there are 32 such registers rather than 16.
    const MANY: bool;
    unsafe fn splat(value: Self::Number) -> Self;
    unsafe fn load(from: *const Self::Number) -> Self;
    unsafe fn store(self, to: *mut Self::Number);
    /// `self + a * b`.
    unsafe fn add_product(self, a: Self, b: Self) -> Self;
    unsafe fn sum(self) -> Self::Number;
}

/// Calls a generic kernel with the register type of `$isa`.
macro_rules! dispatch {
    ($isa:expr, [$portable:ty, $avx2:ident, $avx512:ident, $neon:ident], $kernel:ident($($argument:expr),*)) => {
        // SAFETY: the caller has checked the bounds, and an `Isa` is only made for a level that the processor has.
        unsafe {
            match $isa.0 {
                Level::Portable => $kernel::<$portable>($($argument),*),
                #[cfg(target_arch = "x86_64")]
                Level::Avx2 => crate::isa::with_avx2(
                    #[inline(always)]
                    || $kernel::<std::arch::x86_64::$avx2>($($argument),*),
                ),
                #[cfg(target_arch = "x86_64")]
                Level::Avx512 | Level::Avx512Vnni => crate::isa::with_avx512(
                    #[inline(always)]
                    || $kernel::<std::arch::x86_64::$avx512>($($argument),*),
                ),
                #[cfg(target_arch = "aarch64")]
                Level::Neon | Level::NeonDot => $kernel::<std::arch::aarch64::$neon>($($argument),*),
            }
        }
    };
}
pub(crate) use dispatch;

macro_rules! lanes {
    ($type:ty, [$number:ty; $count:literal], many: $many:expr, splat: $splat:expr, fma: $fma:expr, sum: $sum:expr) => {
        #[allow(unused_unsafe, clippy::redundant_closure_call, clippy::useless_transmute)]
        impl Lanes for $type {
            type Number = $number;
            const COUNT: usize = $count;
            const MANY: bool = $many;
            #[inline(always)]
            unsafe fn splat(value: Self::Number) -> Self {
                // SAFETY: the trait's contract.
                unsafe { $splat(value) }
            }
            #[inline(always)]
            unsafe fn load(from: *const Self::Number) -> Self {
                // SAFETY: the trait's contract. A test build's checks of `read_unaligned` would halve the speed.
                unsafe { transmute::<[$number; $count], Self>(from.cast::<[$number; $count]>().read()) }
            }
            #[inline(always)]
            unsafe fn store(self, to: *mut Self::Number) {
                // SAFETY: the trait's contract.
                unsafe { to.cast::<[$number; $count]>().write(transmute::<Self, [$number; $count]>(self)) }
            }
            #[inline(always)]
            unsafe fn add_product(self, a: Self, b: Self) -> Self {
                // SAFETY: the trait's contract.
                unsafe { $fma(a, b, self) }
            }
            #[inline(always)]
            unsafe fn sum(self) -> Self::Number {
                // SAFETY: the trait's contract.
                unsafe { $sum(self) }
            }
        }
    };
}

/// Arrays of 16 bytes, which the compiler maps to whatever vectors the processor has.
macro_rules! portable {
    ($([$number:ty; $count:literal]),*) => {$(
        // Where the processor may lack it, a fused multiply-add is a slow library call.
        lanes!([$number; $count], [$number; $count], many: false, splat: |v| [v; $count],
            fma: |a: Self, b: Self, c: Self| std::array::from_fn(|i| a[i] * b[i] + c[i]),
            sum: |v: Self| v[1..].iter().fold(v[0], |sum, lane| sum + lane));
    )*};
}
portable!([f64; 2], [f32; 4]);

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Lanes, transmute};

    #[inline]
    #[target_feature(enable = "avx2")]
    fn sum_of_four(v: __m256d) -> f64 {
        let pair = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd::<1>(v));
        _mm_cvtsd_f64(_mm_add_sd(pair, _mm_unpackhi_pd(pair, pair)))
    }

    lanes!(__m256d, [f64; 4], many: false, splat: _mm256_set1_pd, fma: _mm256_fmadd_pd, sum: sum_of_four);
    lanes!(__m512d, [f64; 8], many: true, splat: _mm512_set1_pd, fma: _mm512_fmadd_pd, sum: _mm512_reduce_add_pd);
    lanes!(__m256, [f32; 8], many: false, splat: _mm256_set1_ps, fma: _mm256_fmadd_ps,
        sum: |v| transmute::<__m256, [f32; 8]>(v).iter().sum());
    lanes!(__m512, [f32; 16], many: true, splat: _mm512_set1_ps, fma: _mm512_fmadd_ps, sum: _mm512_reduce_add_ps);
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    use super::{Lanes, transmute};

    lanes!(float64x2_t, [f64; 2], many: true, splat: vdupq_n_f64, fma: |a, b, c| vfmaq_f64(c, b, a), sum: vaddvq_f64);
    lanes!(float32x4_t, [f32; 4], many: true, splat: vdupq_n_f32, fma: |a, b, c| vfmaq_f32(c, b, a), sum: vaddvq_f32);
}
