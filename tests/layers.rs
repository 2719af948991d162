//! The modules of `src` use each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The code of a file or a folder, without its comments and its unit tests.
fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => {
            let text = fs::read_to_string(path.with_extension("rs")).unwrap();
            let code = text.split("\nmod tests").next().unwrap().lines();
            code.filter(|line| !line.trim().starts_with("//")).collect()
        }
    }
}

/// Whether `text` has a path through one of `parents` to `module`.
fn uses(text: &str, parents: &[&str], module: &str) -> bool {
    parents.iter().any(|parent| text.contains(&format!("{parent}::{module}::")))
}

/// No module uses one that is listed above it in the table at the top of `root`.
fn check_layers(root: &str) {
    let (text, folder) = (fs::read_to_string(root).unwrap(), Path::new(root).parent().unwrap());
    let rows = text.lines().filter_map(|line| line.strip_prefix("//! | `")?.split('`').next());
    let layers: Vec<&str> = rows.collect();
    assert_eq!(layers.len(), text.lines().filter(|line| line.starts_with("mod ")).count());
    for (depth, layer) in layers.iter().enumerate() {
        let text = source(&folder.join(layer));
        for above in &layers[..depth] {
            let is_used = ["crate", "loops", "super"]
                .iter()
                .any(|parent| text.contains(&format!("{parent}::{above}")));
            assert!(!is_used, "{layer} uses {above}");
        }
    }
}

#[test]
fn no_layer_calls_back_up() {
    check_layers("src/lib.rs");
    check_layers("src/loops/mod.rs");
}

/// No files of `folder`, or of one within it, use each other in a circle.
fn check_siblings(folder: &Path) {
    let name = |path: &PathBuf| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    let parents = ["super", folder.file_name().unwrap().to_str().unwrap()];
    let used = |path: &PathBuf| {
        let text = source(path);
        BTreeSet::from_iter(
            paths
                .iter()
                .map(name)
                .filter(|other| *other != name(path) && uses(&text, &parents, other)),
        )
    };
    let mut left = BTreeMap::from_iter(paths.iter().map(|path| (name(path), used(path))));
    while let Some(leaf) =
        left.iter().find(|(_, used)| used.iter().all(|other| !left.contains_key(other)))
    {
        left.remove(&leaf.0.clone());
    }
    assert!(left.is_empty(), "{folder:?} has a cycle among {left:?}");
    paths.iter().filter(|path| path.is_dir()).for_each(|path| check_siblings(path));
}

#[test]
fn no_files_use_each_other() {
    check_siblings(Path::new("src/loops"));
    check_siblings(Path::new("src/plugin"));
}
