//! No module uses one that is listed above it in `src/lib.rs`.

use std::fs;
use std::path::Path;

fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path.with_extension("rs")).unwrap(),
    }
}

#[test]
fn no_module_calls_back_up() {
    let root = include_str!("../src/lib.rs");
    let rows = root.lines().filter_map(|line| line.strip_prefix("//! | `")?.split('`').next());
    let layers: Vec<&str> = rows.collect();
    assert_eq!(layers.len(), root.lines().filter(|line| line.starts_with("mod ")).count());
    for (depth, layer) in layers.iter().enumerate() {
        let text = source(&Path::new("src").join(layer));
        for above in &layers[..depth] {
            assert!(!text.contains(&format!("crate::{above}")), "{layer} uses {above}");
        }
    }
}
