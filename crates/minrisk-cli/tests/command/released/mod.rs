//! What a release promises for ever: its Rust items, flags and JSON keys, and the models that it saved.

mod interface;
pub mod media;
mod models;
mod rust_items;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/released").join(name)
}

/// The file must have these lines and no others.
#[track_caller]
fn assert_listed(name: &str, found: BTreeSet<String>) {
    let listed: BTreeSet<String> = std::fs::read_to_string(path(name)).unwrap().lines().map(String::from).collect();
    let lines =
        |these: &BTreeSet<String>, not| these.difference(not).map(|line| format!("{line}\n")).collect::<String>();
    let (lost, new) = (lines(&listed, &found), lines(&found, &listed));
    assert!(lost.is_empty(), "programs that use these would break:\n{lost}\nin their place are:\n{new}");
    assert!(new.is_empty(), "add these to {name} if they are to be kept for ever:\n{new}");
}
