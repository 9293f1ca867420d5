//! The number of threads that work may use.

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
