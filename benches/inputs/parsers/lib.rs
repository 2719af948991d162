//! Whole jobs for serde_json, csv and miniz_oxide, called as those in ../jobs are.

use std::slice::from_raw_parts;

fn json_round_trip(text: &[u8]) -> Vec<u8> {
    let value: serde_json::Value = serde_json::from_slice(text).unwrap();
    serde_json::to_vec(&value).unwrap()
}

fn csv_round_trip(text: &[u8]) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    for record in csv::Reader::from_reader(text).records() {
        writer.write_record(&record.unwrap()).unwrap();
    }
    writer.into_inner().unwrap()
}

fn miniz_deflate(data: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec_zlib(data, 6)
}

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut u8;
}

macro_rules! export {
    ($($job:ident),*) => {
        mod exported {
            use super::{from_raw_parts, malloc};
            $(
                #[unsafe(no_mangle)]
                unsafe extern "C" fn $job(input: *const u8, size: i32, out: &mut *mut u8) -> usize {
                    // SAFETY: the driver passes `size` bytes.
                    let output = super::$job(unsafe { from_raw_parts(input, size as usize) });
                    *out = malloc(output.len());
                    assert!(!out.is_null());
                    // SAFETY: the new buffer has room.
                    unsafe { out.copy_from(output.as_ptr(), output.len()) };
                    output.len()
                }
            )*
        }
    };
}
export!(json_round_trip, csv_round_trip, miniz_deflate);
