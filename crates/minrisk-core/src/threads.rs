//! The number of threads that work may use, and values that they share.

use std::{convert::Infallible, sync::OnceLock};

use crate::error::{Error, Result};

/// How many threads a piece of work may use. The results are the same bits for any number.
///
/// Work started outside [`Threads::run`] uses every core, or the caller's own rayon pool if it runs in one.
///
/// ```
/// use minrisk::{Data, Learner, Matrix, Threads};
///
/// let data = Data::numbers(Matrix::by_rows(&[1.0, 2.0, 3.0], 1)?, &[2.0, 4.0, 6.0])?;
/// let model = Threads::new(1).run(|| Learner::least_squares().fit(&data))?;
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Threads(usize);

impl Threads {
    /// At most `count` threads; 0 means one for each core.
    pub fn new(count: usize) -> Self {
        Self(count.min(1024))
    }

    /// Runs `job` on these threads.
    pub fn run<T: Send>(self, job: impl FnOnce() -> T + Send) -> T {
        minrisk_kernels::pool::run(self.0, job)
    }

    /// Runs `job` while the calling thread asks `stop`, twenty times a second, whether to abandon it.
    pub fn run_until<T: Send>(self, stop: impl FnMut() -> bool, job: impl FnOnce() -> T + Send) -> Result<T> {
        minrisk_kernels::pool::run_until(self.0, stop, job).ok_or(Error::Interrupted)
    }
}

/// The value in a cell, which `make` gives if there is none yet. Several threads may each make one.
///
/// `get_or_init` would wait for the first of them. That thread may itself be waiting for its pool and take up a job that
/// asks for the same cell, and in a forked child it no longer exists.
pub(crate) fn try_once<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    if cell.get().is_none() {
        drop(cell.set(make()?));
    }
    Ok(cell.get().expect("just set"))
}

/// The same for a `make` that cannot fail.
pub(crate) fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    let Ok(value) = try_once(cell, || Ok::<_, Infallible>(make()));
    value
}
