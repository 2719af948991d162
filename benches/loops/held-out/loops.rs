//! Held out: do not tune the plugin to these loops.

fn count_gc(bases: &[u8]) -> usize {
    bases.iter().filter(|&&b| b == b'G' || b == b'C').count()
}

fn flag_errors(flags: &mut [bool], statuses: &[u32]) {
    for (flag, status) in flags.iter_mut().zip(statuses) {
        *flag = (400..600).contains(status);
    }
}

fn clip_highlights(out: &mut [u16], pixels: &[u16], knee: u16) {
    for (out, &pixel) in out.iter_mut().zip(pixels) {
        *out = if pixel > knee { u16::MAX } else { pixel };
    }
}

fn all_in_stock(stock: &[u16], orders: &[u16]) -> bool {
    let mut enough = true;
    for (have, want) in stock.iter().zip(orders) {
        if have < want {
            enough = false;
        }
    }
    enough
}

fn hot_pixels(bits: &mut [u32], levels: &[f32], limit: f32) {
    for (word, levels) in bits.iter_mut().zip(levels.chunks_exact(32)) {
        *word = levels.iter().rfold(0, |word, &level| word << 1 | u32::from(level > limit));
    }
}

fn mask_low_quality(bases: &mut [u8], scores: &[u8], least: u8) {
    bases
        .iter_mut()
        .zip(scores)
        .filter(|(_, score)| **score < least)
        .for_each(|(base, _)| *base = b'N');
}

fn word_length(text: &[u8]) -> usize {
    text.iter().position(|c| !c.is_ascii_alphanumeric() && *c != b'_').unwrap_or(text.len())
}

fn dominates(a: &[u32], b: &[u32]) -> bool {
    a.iter().zip(b).all(|(a, b)| a >= b)
}

include!("../export.rs");
export! {
    count_gc([] [bases: u8]) -> usize;
    flag_errors([flags: bool] [statuses: u32]);
    all_in_stock([] [stock: u16, orders: u16]) -> bool;
    hot_pixels([bits: u32] [levels: f32] limit: f32);
    mask_low_quality([bases: u8] [scores: u8] least: u8);
    word_length([] [text: u8]) -> usize;
    dominates([] [a: u32, b: u32]) -> bool;
    clip_highlights([out: u16] [pixels: u16] knee: u16);
}
