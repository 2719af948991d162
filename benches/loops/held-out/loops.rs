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

include!("../export.rs");
export! {
    count_gc([] [bases: u8]) -> usize;
    flag_errors([flags: bool] [statuses: u32]);
    clip_highlights([out: u16] [pixels: u16] knee: u16);
}
