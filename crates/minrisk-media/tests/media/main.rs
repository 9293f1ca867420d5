//! Each medium's features, against references and against what must not change them. The clips need `ffmpeg`.

#![cfg(feature = "media")]

mod encoders;
mod images;
mod pipelines;
mod sounds;
mod texts;
mod videos;

use std::path::Path;
use std::process::Command;

use minrisk_media::{Encoders, Fault, FeatureMap, Item, Medium, Vector};

/// The built-in features of a file, under a map that was fitted on it.
fn features(path: &Path) -> Result<Vec<f32>, Fault> {
    let item = Item::File(path);
    FeatureMap::fit(Medium::named(path).unwrap(), &[item], &Encoders::default(), 0).vector(item).map(dense)
}

fn dense(vector: Vector) -> Vec<f32> {
    let Vector::Dense(values) = vector else { panic!("it is sparse") };
    values
}

/// The length of the difference, over that of the first.
fn distance(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>() / a.iter().map(|a| a * a).sum::<f32>()).sqrt()
}

/// A kept embedding would hide a change in the code, so a test of encoders runs itself again with an empty cache.
/// This is whether it now does.
fn has_empty_cache() -> bool {
    if std::env::var_os("MINRISK_TEST_CHILD").is_some() {
        return true;
    }
    let (cache, mut again) = (tempfile::tempdir().unwrap(), Command::new(std::env::current_exe().unwrap()));
    again.arg(std::thread::current().name().unwrap()).env("MINRISK_TEST_CHILD", "1").env("MINRISK_CACHE", cache.path());
    let output = again.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert!(cache.path().join("embeddings").is_dir());
    false
}

fn ffmpeg(folder: &Path, line: &str) {
    let status = Command::new("ffmpeg").current_dir(folder).args(["-v", "error"]).args(line.split(' ')).status();
    assert!(status.expect("these tests need ffmpeg").success(), "{line}");
}

#[track_caller]
fn assert_refused(path: &Path, words: &str) {
    match features(path) {
        Err(Fault::Item(message)) => assert!(message.contains(words), "{message}"),
        other => panic!("{other:?}"),
    }
}
