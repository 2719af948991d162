//! Ten everyday loops in Rust, two of each kind. calls.cpp gives them their data.

// Counts

fn count_chars(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

fn count_saturated(pixels: &[u16], white: u16) -> usize {
    pixels.iter().filter(|&&pixel| pixel >= white).count()
}

// Thresholds

fn flag_slow(flags: &mut [bool], latencies: &[u32], budget: u32) {
    for (flag, &latency) in flags.iter_mut().zip(latencies) {
        *flag = latency > budget;
    }
}

fn clear_expired(out: &mut [u64], deadlines: &[u64], now: u64) {
    for (out, &deadline) in out.iter_mut().zip(deadlines) {
        *out = if deadline <= now { 0 } else { deadline };
    }
}

// Range checks

fn mark_digits(flags: &mut [bool], text: &[u8]) {
    for (flag, byte) in flags.iter_mut().zip(text) {
        *flag = byte.is_ascii_digit();
    }
}

fn replace_surrogates(out: &mut [u16], units: &[u16]) {
    for (out, &unit) in out.iter_mut().zip(units) {
        *out = match unit {
            0xD800..=0xDFFF => 0xFFFD,
            _ => unit,
        };
    }
}

// Any and all

fn has_control(text: &[u8]) -> bool {
    text.iter().fold(false, |found, &c| found | (c < b' '))
}

fn any_overdrawn(balances: &[i64]) -> bool {
    balances.iter().any(|&balance| balance < 0)
}

// Conditional updates

fn age_unchanged(ages: &mut [u16], old: &[u16], new: &[u16]) {
    for ((age, old), new) in ages.iter_mut().zip(old).zip(new) {
        *age = if old != new { 0 } else { age.wrapping_add(1) };
    }
}

fn copy_valid(out: &mut [f64], readings: &[f64]) {
    for (out, &reading) in out.iter_mut().zip(readings) {
        if reading >= 0.0 {
            *out = reading;
        }
    }
}

include!("../export.rs");
export! {
    count_chars([] [utf8: u8]) -> usize;
    count_saturated([] [pixels: u16] white: u16) -> usize;
    flag_slow([flags: bool] [latencies: u32] budget: u32);
    clear_expired([out: u64] [deadlines: u64] now: u64);
    mark_digits([flags: bool] [text: u8]);
    replace_surrogates([out: u16] [units: u16]);
    has_control([] [text: u8]) -> bool;
    any_overdrawn([] [balances: i64]) -> bool;
    age_unchanged([ages: u16] [old: u16, new: u16]);
    copy_valid([out: f64] [readings: f64]);
}
