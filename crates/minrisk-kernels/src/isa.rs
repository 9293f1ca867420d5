//! The instruction sets, of which one is chosen at run time.

use std::sync::OnceLock;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Isa(pub(crate) Level);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    #[cfg(target_arch = "aarch64")]
    Neon,
    #[cfg(target_arch = "aarch64")]
    NeonDot,
}

impl Isa {
    /// Every instruction set that can run here, the portable one first and the fastest last.
    pub fn available() -> Vec<Self> {
        let levels = [
            (Level::Portable, true),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2, has_avx2()),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx512, has_avx512()),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx512Vnni, has_avx512() && is_x86_feature_detected!("avx512vnni")),
            #[cfg(target_arch = "aarch64")]
            (Level::Neon, HAS_NEON),
            #[cfg(target_arch = "aarch64")]
            (Level::NeonDot, HAS_NEON && std::arch::is_aarch64_feature_detected!("dotprod")),
        ];
        levels.into_iter().filter(|(_, present)| *present).map(|(level, _)| Self(level)).collect()
    }

    /// The one in use: that named by `MINRISK_ISA` if it can run here, and otherwise the fastest.
    pub fn current() -> Self {
        static CURRENT: OnceLock<Isa> = OnceLock::new();
        *CURRENT.get_or_init(|| {
            let (all, asked) = (Self::available(), std::env::var("MINRISK_ISA").unwrap_or_default());
            *all.iter().find(|isa| isa.name().eq_ignore_ascii_case(&asked)).unwrap_or(&all[all.len() - 1])
        })
    }

    /// Its name in `MINRISK_ISA`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512Vnni => "avx512-vnni",
            #[cfg(target_arch = "aarch64")]
            Level::Neon => "neon",
            #[cfg(target_arch = "aarch64")]
            Level::NeonDot => "neon-dotprod",
        }
    }

    /// Runs plain loops compiled for this instruction set. Mark the closure `#[inline(always)]`.
    #[inline(always)]
    pub fn run<R>(self, loops: impl FnOnce() -> R) -> R {
        match self.0 {
            Level::Portable => loops(),
            // SAFETY: an `Isa` is only made for a level that the processor has.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { with_avx2(loops) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 | Level::Avx512Vnni => unsafe { with_avx512(loops) },
            // NEON is part of 64-bit Arm, so every loop is compiled for it.
            #[cfg(target_arch = "aarch64")]
            Level::Neon | Level::NeonDot => loops(),
        }
    }
}

/// Evaluates the body with its loops compiled for the current instruction set. The bits are the same on all of them.
#[macro_export]
macro_rules! vectorized {
    ($($body:tt)*) => {
        $crate::Isa::current().run(
            #[inline(always)]
            || { $($body)* },
        )
    };
}

/// Asks for `values` to be brought into the cache, without waiting for them.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    for value in values.iter().step_by((LINE_BYTES / size_of::<T>()).max(1)) {
        prefetch_at(value);
    }
}

/// The bytes of a cache line.
const LINE_BYTES: usize = 64;

/// Memory that will be read next, which a kernel brings into the cache bit by bit while it computes.
#[derive(Clone, Default)]
pub struct Upcoming {
    addresses: std::ops::Range<usize>,
}

impl Upcoming {
    /// The memory of these values. They need not outlive it, as they are never read.
    pub fn new<T>(values: &[T]) -> Self {
        let first = values.as_ptr().addr();
        Self { addresses: first..first + size_of_val(values) }
    }

    /// The cache lines that are left.
    pub fn lines(&self) -> usize {
        self.addresses.len().div_ceil(LINE_BYTES)
    }

    /// Starts to bring the next lines into the cache.
    #[inline(always)]
    pub fn fetch(&mut self, lines: usize) {
        for _ in 0..lines.min(self.lines()) {
            prefetch_at(std::ptr::without_provenance::<u8>(self.addresses.start));
            self.addresses.start += LINE_BYTES;
        }
    }
}

/// Starts to bring into the cache whatever lies at an address, if anything does.
#[inline(always)]
pub(crate) fn prefetch_at<T>(address: *const T) {
    // SAFETY: SSE is part of x86-64, and a prefetch has no effect that a program can see.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    // SAFETY: a prefetch never faults, whatever the address.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// The NEON kernels read bytes as wider lanes, lowest byte first.
#[cfg(target_arch = "aarch64")]
const HAS_NEON: bool = cfg!(all(target_feature = "neon", target_endian = "little"));

#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

#[cfg(target_arch = "x86_64")]
fn has_avx512() -> bool {
    has_avx2()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vl")
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
pub(crate) fn with_avx2<R>(loops: impl FnOnce() -> R) -> R {
    loops()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512dq,avx512bw,avx512vl,bmi1,bmi2,popcnt")]
pub(crate) fn with_avx512<R>(loops: impl FnOnce() -> R) -> R {
    loops()
}
