//! `pick.c`, and the search in `main.c`, in Rust.

use std::hint::select_unpredictable;

type Row<T> = [T; 1024];

#[unsafe(no_mangle)]
pub fn pick(
    out: &mut Row<u32>,
    depth_a: &Row<u16>,
    a: &Row<u32>,
    depth_b: &Row<u16>,
    b: &Row<u32>,
) {
    for i in 0..1024 {
        out[i] = select_unpredictable(depth_a[i] < depth_b[i], a[i], b[i]);
    }
}

#[unsafe(no_mangle)]
pub fn red_run(pixels: &[u32]) -> usize {
    pixels.iter().take_while(|&&pixel| pixel == 0xff0000).count()
}
