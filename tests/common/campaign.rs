//! Spreads seeded work over the cores, in a quick form and a long one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::{env, panic, thread};

/// Does `work` on every job. After a failure no further job starts.
pub fn in_parallel<Job: Sync>(jobs: &[Job], work: impl Fn(&Job) + Sync) {
    let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let worker = || {
        while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)).filter(|_| !failed.load(Relaxed))
        {
            if let Err(failure) = panic::catch_unwind(panic::AssertUnwindSafe(|| work(job))) {
                failed.store(true, Relaxed);
                panic::resume_unwind(failure);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(worker);
        }
    });
}

/// The long form of a test. It takes `per_mille` of the `POLARITY_FUZZ` functions, `batch` at a
/// time, and gives `work` the seed of each batch, counting up from `POLARITY_SEED`.
pub fn fuzz(name: &str, per_mille: u64, batch: u64, work: impl Fn(u64) + Sync) {
    let first = setting("POLARITY_SEED", 1000);
    let batches = (setting("POLARITY_FUZZ", 100_000) * per_mille).div_ceil(1000 * batch);
    let done = AtomicUsize::new(0);
    in_parallel(&Vec::from_iter(first..first + batches), |&seed| {
        work(seed);
        let done = done.fetch_add(1, Relaxed) as u64 + 1;
        eprint!("\r{name}: {} of {} ", done * batch, batches * batch);
    });
}

fn setting(name: &str, default: u64) -> u64 {
    let Ok(text) = env::var(name) else {
        return default;
    };
    text.parse().unwrap_or_else(|_| panic!("{name} must be a number, not `{text}`"))
}
