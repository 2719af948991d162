//! As job.h, for a Rust driver.

use std::hash::{DefaultHasher, Hash, Hasher};

const CLOCK_THREAD_CPUTIME_ID: i32 = 3;

unsafe extern "C" {
    safe fn clock_gettime(clock: i32, time: &mut [i64; 2]) -> i32;
}

fn now() -> f64 {
    let mut time = [0; 2];
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &mut time);
    time[0] as f64 * 1e3 + time[1] as f64 / 1e6
}

pub fn input() -> String {
    std::fs::read_to_string(std::env::args().nth(1).expect("the input's path")).unwrap()
}

pub fn time(job: impl Fn() -> Vec<u8>) {
    let (mut best, mut output, mut hasher) = (f64::MAX, Vec::new(), DefaultHasher::new());
    for _ in 0..4 {
        drop(output);
        let start = now();
        output = std::hint::black_box(job());
        best = best.min(now() - start);
    }
    output.hash(&mut hasher);
    println!("{best} {:x}", hasher.finish());
}
