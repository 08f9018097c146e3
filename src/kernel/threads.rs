//! A persistent thread pool, because starting a thread costs more than a small matmul.
//!
//! The pool runs one job at a time, and the caller works on it too. Whoever finds the pool busy
//! (a task that starts a job of its own, or a second caller) runs its tasks itself, so nobody
//! ever waits for a turn and nothing can deadlock.

use std::any::Any;
use std::hint::spin_loop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::thread_count;

/// How long a thread polls before it sleeps. The next op of a training step comes sooner.
const PATIENCE: Duration = Duration::from_micros(300);

type Task<'a> = dyn Fn(usize) + Sync + 'a;

static BUSY: AtomicBool = AtomicBool::new(false);
static JOB: Mutex<Option<Arc<Job>>> = Mutex::new(None);
static JOBS_POSTED: AtomicUsize = AtomicUsize::new(0);
static WORKERS: LazyLock<Vec<Thread>> = LazyLock::new(|| {
    // If the system refuses a thread, the others take over its share.
    let spawn = |id| thread::Builder::new().name(format!("ndgrad-{id}")).spawn(move || serve(id));
    (1..thread_count()).filter_map(|id| Some(spawn(id).ok()?.thread().clone())).collect()
});

struct Job {
    /// Not really `'static`: it may be called only while `unfinished` is above zero.
    task: *const Task<'static>,
    /// One stretch of task numbers for each thread. A thread gets the same part of one array
    /// after another, which is then still in its cache.
    shares: Vec<Share>,
    unfinished: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    caller: Thread,
}

// SAFETY: `task` points to a `Sync` closure, and every other field is `Send + Sync`.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

#[repr(align(64))] // A cache line each, so that threads do not slow one another's counting.
struct Share {
    next: AtomicUsize,
    end: usize,
}

impl Job {
    /// Runs the tasks of share `id`, then whatever the other threads have not started.
    fn work(&self, id: usize) {
        let mut finished = 0;
        for share in self.shares[id..].iter().chain(&self.shares[..id]) {
            let claim = || Some(share.next.fetch_add(1, Relaxed)).filter(|&i| i < share.end);
            while let Some(index) = claim() {
                // SAFETY: the task just claimed counts as unfinished, so `run` has not returned
                // and the closure that it borrowed is alive.
                let task = unsafe { &*self.task };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| task(index))) {
                    // Only one panic can resume. Dropping another would run its payload's code,
                    // which may itself panic, here where nothing catches it; so it is leaked.
                    std::mem::forget(self.panic.lock().unwrap().replace(panic));
                }
                finished += 1;
            }
        }
        if finished > 0 && self.unfinished.fetch_sub(finished, Release) == finished && id != 0 {
            self.caller.unpark();
        }
    }
}

/// How many threads a job would get if it started now.
pub fn free_threads() -> usize {
    if BUSY.load(Relaxed) { 1 } else { thread_count() }
}

/// Calls `task(0)` to `task(count - 1)`, once each, and returns when all are done.
/// A task's panic resumes on the caller's thread.
pub fn run(count: usize, task: &Task<'_>) {
    let threads = thread_count().min(count);
    if threads < 2 || BUSY.swap(true, Acquire) {
        return (0..count).for_each(task);
    }
    let edge = |id| count * id / threads;
    let job = Arc::new(Job {
        // SAFETY: only the lifetime changes. This function neither returns nor unwinds before
        // `unfinished` is zero, and after that the pointer is never followed. Until then the
        // caller's code runs only within `catch_unwind`: no payload of a panic is dropped.
        task: unsafe { std::mem::transmute::<*const Task<'_>, *const Task<'static>>(task) },
        shares: (0..threads).map(|id| Share { next: edge(id).into(), end: edge(id + 1) }).collect(),
        unfinished: count.into(),
        panic: Mutex::new(None),
        caller: thread::current(),
    });
    let workers = WORKERS.iter().take(threads - 1);
    *JOB.lock().unwrap() = Some(Arc::clone(&job));
    JOBS_POSTED.fetch_add(1, Release);
    workers.for_each(Thread::unpark);

    job.work(0);
    wait_until(|| job.unfinished.load(Acquire) == 0);
    BUSY.store(false, Release);
    let panic = job.panic.lock().unwrap().take();
    if let Some(panic) = panic {
        resume_unwind(panic);
    }
}

/// The life of worker `id`.
fn serve(id: usize) {
    let mut seen = 0;
    loop {
        wait_until(|| JOBS_POSTED.load(Acquire) != seen);
        seen = JOBS_POSTED.load(Acquire);
        let job = JOB.lock().unwrap().clone();
        match job {
            Some(job) if id < job.shares.len() => job.work(id),
            _ => thread::park(),
        }
    }
}

/// Polls for a while, giving way to any thread that wants this core, and then sleeps.
fn wait_until(ready: impl Fn() -> bool) {
    let start = Instant::now();
    loop {
        for _ in 0..64 {
            if ready() {
                return;
            }
            spin_loop();
        }
        if start.elapsed() < PATIENCE { thread::yield_now() } else { thread::park() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_each_task_runs_once(count: usize) {
        let calls: Vec<AtomicUsize> = (0..count).map(|_| 0.into()).collect();
        run(count, &|i| _ = calls[i].fetch_add(1, Relaxed));
        assert!(calls.iter().all(|calls| calls.load(Relaxed) == 1));
    }

    #[test]
    fn each_task_runs_once() {
        (0..70).for_each(assert_each_task_runs_once);
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_pool_lives_on() {
        for bad in 0..8 {
            let panic = catch_unwind(|| run(8, &|i| assert!(i != bad, "task {i}"))).unwrap_err();
            assert_eq!(panic.downcast_ref::<String>(), Some(&format!("task {bad}")));
            assert_each_task_runs_once(16);
        }
    }

    #[test]
    fn a_payload_that_panics_when_dropped_cannot_end_a_job_early() {
        struct Bomb;
        impl Drop for Bomb {
            fn drop(&mut self) {
                panic!("the payload was dropped");
            }
        }
        for _ in 0..20 {
            let finished = AtomicUsize::new(0);
            let task = |_| {
                finished.fetch_add(1, Relaxed);
                resume_unwind(Box::new(Bomb))
            };
            let payload = catch_unwind(|| run(8, &task)).unwrap_err();
            assert!(payload.is::<Bomb>());
            std::mem::forget(payload);
            // A job that found the pool busy ran alone, and stopped at its first panic.
            assert!(matches!(finished.load(Relaxed), 1 | 8));
        }
    }

    #[test]
    fn a_task_may_start_a_job() {
        run(6, &|_| assert_each_task_runs_once(9));
    }

    #[test]
    fn several_threads_may_call_at_once() {
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..200).for_each(|i| assert_each_task_runs_once(i % 13)));
            }
        });
    }
}
