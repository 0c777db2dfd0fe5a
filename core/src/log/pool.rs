//! The threads that wait for the disk on behalf of async calls. All logs share them.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

/// This many logs can be waiting for the disk at once. The others wait for a thread.
const MAX_THREADS: usize = 16;
/// A thread ends when it has had no work for this long.
const MAX_IDLE: Duration = Duration::from_secs(5);

struct Pool {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    idle_threads: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    jobs: VecDeque::new(),
    threads: 0,
    idle_threads: 0,
});
static JOB_ADDED: Condvar = Condvar::new();

/// Runs `job` on another thread, or on this one if the system refuses to start any.
pub(super) fn run(job: impl FnOnce() + Send + 'static) {
    let mut pool = POOL.lock();
    if pool.jobs.len() >= pool.idle_threads && pool.threads < MAX_THREADS {
        let thread = thread::Builder::new().name("foldlog-append".into());
        pool.threads += usize::from(thread.spawn(work).is_ok());
    }
    if pool.threads == 0 {
        drop(pool);
        return job();
    }
    pool.jobs.push_back(Box::new(job));
    JOB_ADDED.notify_one();
}

fn work() {
    let mut pool = POOL.lock();
    loop {
        while let Some(job) = pool.jobs.pop_front() {
            // A job wakes tasks, and a waker that panics must not cost the other logs a thread.
            MutexGuard::unlocked(&mut pool, || drop(catch_unwind(AssertUnwindSafe(job))));
        }
        pool.idle_threads += 1;
        let timed_out = JOB_ADDED.wait_for(&mut pool, MAX_IDLE).timed_out();
        pool.idle_threads -= 1;
        if timed_out && pool.jobs.is_empty() {
            pool.threads -= 1;
            return;
        }
    }
}
