//! Times arrow-ord's compare kernels, as a query engine would call them on one batch.

use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, Datum, PrimitiveArray, Scalar};
use arrow_ord::cmp;
use std::ffi::{CStr, c_char};
use std::hash::{DefaultHasher, Hasher};
use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

const ROWS: usize = 8192;
const CALLS: usize = 50;

fn column(element: &[u8], seed: u64) -> ArrayRef {
    fn of<T: ArrowPrimitiveType>(mut state: u64, convert: fn(i8) -> T::Native) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::from_iter_values((0..ROWS).map(|_| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            convert((state >> 56) as i8)
        })))
    }
    match element {
        b"i8" => of::<Int8Type>(seed, |x| x),
        b"u8" => of::<UInt8Type>(seed, |x| x as _),
        b"i16" => of::<Int16Type>(seed, |x| x as _),
        b"u16" => of::<UInt16Type>(seed, |x| x as _),
        b"i32" => of::<Int32Type>(seed, |x| x as _),
        b"u32" => of::<UInt32Type>(seed, |x| x as _),
        b"i64" => of::<Int64Type>(seed, |x| x as _),
        b"u64" => of::<UInt64Type>(seed, |x| x as _),
        b"f32" => of::<Float32Type>(seed, |x| x as _),
        b"f64" => of::<Float64Type>(seed, |x| x as _),
        _ => panic!("unknown element type"),
    }
}

/// Returns the seconds that some calls of `kernel` take, and leaves a hash of its result in `digest`.
///
/// # Safety
///
/// `kernel` and `element` must be C strings.
#[unsafe(no_mangle)]
unsafe extern "C" fn time_kernel(
    kernel: *const c_char,
    element: *const c_char,
    against_scalar: bool,
    digest: &mut u64,
) -> f64 {
    // SAFETY: the caller's promise.
    let [kernel, element] = [kernel, element].map(|s| unsafe { CStr::from_ptr(s) }.to_bytes());
    let kernel = match kernel {
        b"eq" => cmp::eq,
        b"lt" => cmp::lt,
        b"gt_eq" => cmp::gt_eq,
        _ => panic!("unknown kernel"),
    };
    let (left, right) = (column(element, 1), column(element, 2));
    let scalar = Scalar::new(right.slice(0, 1));
    let right: &dyn Datum = if against_scalar { &scalar } else { &right };

    let mut hasher = DefaultHasher::new();
    hasher.write(kernel(&left, right).unwrap().values().values());
    *digest = hasher.finish();

    let started = Instant::now();
    for _ in 0..CALLS {
        black_box(kernel(&left, right).unwrap());
    }
    started.elapsed().as_secs_f64()
}
