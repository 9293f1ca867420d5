//! What the fuzzers share. A fuzzer fails on a panic, a hang, or much memory.

use std::fs;
use std::path::{Path, PathBuf};

/// Puts examples in a fuzzer's corpus, for it to start from.
pub fn seed(fuzzer: &str, examples: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(fuzzer);
    fs::create_dir_all(&corpus).unwrap();
    for (at, example) in examples.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{at}")), example).unwrap();
    }
}

/// Gives `read` a file of these bytes, whose name ends like this.
pub fn with_file<T>(bytes: &[u8], end: &str, read: impl FnOnce(PathBuf) -> T) -> T {
    let file = tempfile::Builder::new().suffix(end).tempfile().unwrap();
    fs::write(&file, bytes).unwrap();
    read(file.path().into())
}
