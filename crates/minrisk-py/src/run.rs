//! Running the core: without the GIL, on the allowed threads, open to Ctrl-C, and with its failures as exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use minrisk_core::{Error, Threads, Warning};
use pyo3::{
    exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError},
    prelude::*,
};

pub type Result<T> = std::result::Result<T, Error>;

/// Work on no more numbers than this is over before a pool would wake, so it stays on the calling thread.
const SMALL: usize = 1 << 17;
/// The size of work that cannot be told beforehand.
pub const LARGE: usize = usize::MAX;

/// Runs `job`, which works on about `size` numbers.
pub fn run<T: Send>(
    py: Python,
    n_jobs: Option<isize>,
    size: usize,
    job: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let threads = match size > SMALL {
        true => Some(Threads::new(py.import("minrisk._threads")?.call_method1("allowed", (n_jobs,))?.extract()?)),
        false => None,
    };
    let mut signal = None;
    let stop = || {
        signal = Python::attach(|py| py.check_signals()).err();
        signal.is_some()
    };
    let work = || match threads {
        Some(threads) => threads.run_until(stop, job)?,
        None => job(),
    };
    match (py.detach(|| catch_unwind(AssertUnwindSafe(work))), signal) {
        (_, Some(signal)) => Err(signal),
        (Ok(result), None) => result.map_err(exception),
        (Err(raised), None) if raised.is::<PyErr>() => Err(*raised.downcast().expect("just checked")),
        (Err(panic), None) => {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let message = printable(message.unwrap_or_default());
            Err(PyRuntimeError::new_err(format!("a bug in minrisk; please report it: {message}")))
        }
    }
}

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Io { path, source } if source.kind() == std::io::ErrorKind::OutOfMemory => {
            PyMemoryError::new_err(format!("there is no room for {}; take fewer rows at a time", path.display()))
        }
        Error::Io { path, source } => source.downcast::<PyErr>().unwrap_or_else(|source| {
            PyOSError::new_err((source.raw_os_error(), source.to_string(), path.into_os_string()))
        }),
        error => PyValueError::new_err(printable(&error.to_string())),
    }
}

/// The text with its control characters as escapes.
#[pyfunction]
pub fn printable(text: &str) -> String {
    minrisk_io::printable(text)
}

/// The name of the instruction set that the kernels use.
#[pyfunction]
pub fn instruction_set() -> &'static str {
    minrisk_kernels::Isa::current().name()
}

/// A `MemoryError` unless a result of so many numbers can be allocated. Rust would abort the interpreter.
pub fn ensure_room(rows: usize, width: usize) -> Result<()> {
    let mut room = Vec::<f64>::new();
    let reserved = room.try_reserve_exact(rows.saturating_mul(width));
    // The compiler may drop an allocation that nothing sees.
    std::hint::black_box(&room);
    reserved.map_err(|error| Error::Io { path: format!("{rows} by {width} numbers").into(), source: error.into() })
}

/// An input error unless the condition holds.
pub fn ensure(holds: bool, message: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Input(message.to_owned())) }
}

/// For each warning, whether it is about convergence, and its words.
pub fn worded(warnings: &[Warning]) -> Vec<(bool, String)> {
    warnings.iter().map(|warning| (!matches!(warning, Warning::Data(_)), warning.to_string())).collect()
}
