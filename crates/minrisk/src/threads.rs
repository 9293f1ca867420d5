//! Thread pools that survive `fork` and can be interrupted.

use std::{
    cell::OnceCell,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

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
        let pool = Pool::take(self.0);
        let result = pool.threads.install(job);
        pool.put_back();
        result
    }

    /// Runs `job` while the calling thread asks `stop`, twenty times a second, whether to abandon it.
    pub fn run_until<T: Send>(self, mut stop: impl FnMut() -> bool, job: impl FnOnce() -> T + Send) -> Result<T> {
        let pool = Pool::take(self.0);
        let (sender, receiver) = mpsc::channel();
        let outcome = pool.threads.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(catch_unwind(AssertUnwindSafe(job)))));
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Ok(outcome) => return outcome,
                    Err(RecvTimeoutError::Timeout) if !pool.stop.load(Relaxed) => pool.stop.store(stop(), Relaxed),
                    Err(_) => {}
                }
            }
        });
        let stopped = pool.stop.swap(false, Relaxed);
        pool.put_back();
        match outcome {
            _ if stopped => Err(Error::Interrupted),
            Ok(result) => Ok(result),
            Err(panic) => resume_unwind(panic),
        }
    }
}

/// Runs `job`, which uses rayon, in the current pool or else in one of ours.
pub(crate) fn parallel<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_some() { job() } else { Threads::default().run(job) }
}

/// Leaves an abandoned job by unwinding to [`Threads::run_until`]. Long loops call this.
pub fn checkpoint() {
    if STOP.with(|stop| stop.get().is_some_and(|stop| stop.load(Relaxed))) {
        resume_unwind(Box::new(()));
    }
}

thread_local! {
    static STOP: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Each job has a pool to itself, so that stopping one job leaves the others running.
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

struct Pool {
    threads: rayon::ThreadPool,
    stop: Arc<AtomicBool>,
    count: usize,
    /// A forked child inherits its parent's pools, but not their threads.
    process: u32,
}

impl Pool {
    // The lock is only ever tried: in a forked child, a thread that no longer exists may hold it.
    fn take(count: usize) -> Self {
        let process = std::process::id();
        if let Ok(mut idle) = IDLE.try_lock()
            && let Some(at) = idle.iter().position(|pool| (pool.count, pool.process) == (count, process))
        {
            return idle.swap_remove(at);
        }
        let stop = Arc::new(AtomicBool::new(false));
        let shared = stop.clone();
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .start_handler(move |_| STOP.with(|stop| drop(stop.set(shared.clone()))))
            .build()
            .expect("the system starts threads");
        Self { threads, stop, count, process }
    }

    fn put_back(self) {
        if let Ok(mut idle) = IDLE.try_lock() {
            idle.push(self);
        }
    }
}
