//! Large arrays that are read at random.

/// The size of a huge page.
const HUGE: usize = 2 << 20;

/// Asks Linux to back these values with huge pages, which spares most of the page walks of scattered reads. It helps
/// only if they have not been touched yet, as a fresh vector of zeros has not.
pub fn on_huge_pages<T>(mut values: Vec<T>) -> Vec<T> {
    let (start, bytes) = (values.as_mut_ptr().cast::<u8>(), size_of_val(&values[..]));
    let skipped = start.align_offset(HUGE);
    if let Some(rest) = bytes.checked_sub(skipped).filter(|&rest| rest >= HUGE) {
        advise(start.wrapping_add(skipped), rest / HUGE * HUGE);
    }
    values
}

#[cfg(target_os = "linux")]
fn advise(start: *mut u8, bytes: usize) {
    use std::ffi::{c_int, c_void};
    const MADV_HUGEPAGE: c_int = 14;
    unsafe extern "C" {
        fn madvise(start: *mut c_void, bytes: usize, advice: c_int) -> c_int;
    }
    // SAFETY: these are whole pages of one allocation, and this advice changes none of their contents. It may fail.
    unsafe { madvise(start.cast(), bytes, MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: *mut u8, _: usize) {}
