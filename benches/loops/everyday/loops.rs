//! Everyday loops in Rust. calls.cpp gives them their data.

// Counts

fn count_chars(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

fn count_saturated(pixels: &[u16], white: u16) -> usize {
    pixels.iter().filter(|&&pixel| pixel >= white).count()
}

// Selects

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

fn age_unchanged(ages: &mut [u16], old: &[u16], new: &[u16]) {
    for ((age, old), new) in ages.iter_mut().zip(old).zip(new) {
        *age = if old != new { 0 } else { age.wrapping_add(1) };
    }
}

// Any and all

fn has_control(text: &[u8]) -> bool {
    text.iter().fold(false, |found, &c| found | (c < b' '))
}

fn all_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |finite, value| finite & value.is_finite())
}

// Conditional stores

fn overlay(screen: &mut [u8], glyphs: &[u8]) {
    for (cell, &glyph) in screen.iter_mut().zip(glyphs) {
        if glyph != b' ' {
            *cell = glyph;
        }
    }
}

fn copy_valid(out: &mut [f64], readings: &[f64]) {
    for (out, &reading) in out.iter_mut().zip(readings) {
        if reading >= 0.0 {
            *out = reading;
        }
    }
}

// Bitmaps

fn validity(bits: &mut [u8], codes: &[u16], null: u16) {
    for (byte, codes) in bits.iter_mut().zip(codes.chunks_exact(8)) {
        *byte = codes.iter().enumerate().map(|(i, &code)| u8::from(code != null) << i).sum();
    }
}

fn later_than(bits: &mut [u64], stamps: &[i64], cutoff: i64) {
    for (word, stamps) in bits.iter_mut().zip(stamps.chunks(64)) {
        *word =
            stamps.iter().enumerate().fold(0, |word, (i, &t)| word | u64::from(t > cutoff) << i);
    }
}

// Searches

fn any_overdrawn(balances: &[i64]) -> bool {
    balances.iter().any(|&balance| balance < 0)
}

fn digits_length(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

fn line_start(text: &[u8]) -> usize {
    text.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1)
}

fn compare_utf16(a: &[u16], b: &[u16]) -> i32 {
    a.cmp(b) as i32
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
    all_finite([] [values: f32]) -> bool;
    overlay([screen: u8] [glyphs: u8]);
    validity([bits: u8] [codes: u16] null: u16);
    later_than([bits: u64] [stamps: i64] cutoff: i64);
    digits_length([] [text: u8]) -> usize;
    line_start([] [text: u8]) -> usize;
    compare_utf16([] [a: u16, b: u16]) -> i32;
    copy_valid([out: f64] [readings: f64]);
}
