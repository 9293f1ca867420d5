//! Thread pools that survive `fork` and can be interrupted.

use std::{
    cell::OnceCell,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

/// A function that is called once, and then its result.
///
/// With it, rayon is handed a `dyn FnMut` and is compiled once, rather than for each type of job.
pub(crate) struct Job<F, T> {
    function: Option<F>,
    result: Option<T>,
}

impl<F: FnOnce() -> T, T> Job<F, T> {
    pub fn new(function: F) -> Self {
        Self { function: Some(function), result: None }
    }

    pub fn run(&mut self) {
        self.result = self.function.take().map(|function| function());
    }

    pub fn result(self) -> T {
        self.result.expect("the job has run")
    }
}

/// Runs `job` on this many threads; 0 means one for each core.
pub fn run<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    fn install(threads: usize, job: &mut (dyn FnMut() + Send)) {
        let pool = Pool::take(threads);
        pool.threads.install(job);
        pool.put_back();
    }
    let mut job = Job::new(job);
    install(threads, &mut || job.run());
    job.result()
}

/// The same, while the calling thread asks `stop` twenty times a second whether to abandon the job and give `None`.
pub fn run_until<T: Send>(threads: usize, mut stop: impl FnMut() -> bool, job: impl FnOnce() -> T + Send) -> Option<T> {
    let mut job = Job::new(job);
    finishes(threads, &mut stop, &mut || job.run()).then(|| job.result())
}

/// Runs `job`, and returns whether it ended without being stopped.
fn finishes(threads: usize, stop: &mut dyn FnMut() -> bool, job: &mut (dyn FnMut() + Send)) -> bool {
    let pool = Pool::take(threads);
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
        _ if stopped => false,
        Ok(()) => true,
        Err(panic) => resume_unwind(panic),
    }
}

/// Runs `job`, which uses rayon, in the current pool or else in one of ours.
pub fn in_pool<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_some() { job() } else { run(0, job) }
}

/// Leaves an abandoned job by unwinding to [`run_until`]. Long loops call this.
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

/// A live thread holds the lock for far fewer tries than this. Giving up sooner would start threads that nobody needs.
const LOCK_TRIES: usize = 1000;

/// The lock is only ever tried: in a forked child, a thread that no longer exists may hold it.
fn idle_pools() -> Option<MutexGuard<'static, Vec<Pool>>> {
    (0..LOCK_TRIES).find_map(|_| IDLE.try_lock().inspect_err(|_| std::thread::yield_now()).ok())
}

impl Pool {
    fn take(count: usize) -> Self {
        let process = std::process::id();
        if let Some(mut idle) = idle_pools()
            && let Some(at) = idle.iter().rposition(|pool| (pool.count, pool.process) == (count, process))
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
        if let Some(mut idle) = idle_pools() {
            idle.push(self);
        }
    }
}
