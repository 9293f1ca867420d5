//! A scratch folder in which to run the command.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Output;

use assert_cmd::Command;
use serde_json::Value;

pub const PENGUINS: &str = include_str!("../../../../examples/penguins.csv");
/// A quick fit, saved as `penguins.minrisk`.
pub const FIT_PENGUINS: &str = "fit penguins.csv --target species --model lda --features plain";

/// It starts with `penguins.csv` in it.
pub struct Folder(tempfile::TempDir, Vec<(String, String)>);

pub struct Run {
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap(), vec![]);
        folder.write("penguins.csv", PENGUINS);
        folder
    }

    /// With an environment variable.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.1.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn output(&self, line: &str, input: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_minrisk"));
        command.env("MINRISK_CACHE", self.path("cache")).env("NO_PROXY", "127.0.0.1").envs(self.1.clone());
        command.current_dir(&self.0).args(line.split_whitespace()).write_stdin(input).output().unwrap()
    }

    /// Runs a line of arguments that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> Run {
        self.pipe("", line)
    }

    #[track_caller]
    pub fn pipe(&self, input: &str, line: &str) -> Run {
        let Output { status, stdout, stderr } = self.output(line, input);
        let run = Run { out: String::from_utf8(stdout).unwrap(), err: String::from_utf8(stderr).unwrap() };
        assert!(status.success(), "{line}: {status}: {}", run.err);
        run
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).out).unwrap()
    }

    /// The line must exit with 2, say each of `parts`, print no result and change no file.
    #[track_caller]
    pub fn refuses(&self, line: &str, parts: &[&str]) {
        let before = self.files();
        let Output { status, stdout, stderr } = self.output(line, "");
        let message = String::from_utf8(stderr).unwrap();
        assert_eq!(status.code(), Some(2), "{line}: {message}");
        assert_says(&message, parts);
        assert!(stdout.is_empty() && !message.contains("panicked"), "{line}: {message}");
        assert!(before == self.files(), "{line} changed a file");
    }

    fn files(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }
}

impl Run {
    pub fn header(&self) -> &str {
        self.out.lines().next().unwrap()
    }

    /// A column of the CSV on standard output.
    #[track_caller]
    pub fn column(&self, name: &str) -> Vec<String> {
        let mut csv = csv::Reader::from_reader(self.out.as_bytes());
        let at = csv.headers().unwrap().iter().position(|found| found == name).expect(name);
        csv.records().map(|record| record.unwrap()[at].to_owned()).collect()
    }

    #[track_caller]
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.column(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_close, "{found:?} is not {expected:?}");
}

/// A header, and a line for each of `0..rows`.
pub fn lines(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}
