//! Standard output, standard error and the progress bar.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use minrisk_io::{Error, Result, printable};

/// What stands for it in messages.
pub const STANDARD_OUTPUT: &str = "standard output";

/// Writes a result to standard output.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(|source| Error::Io { path: STANDARD_OUTPUT.into(), source })
}

/// Writes a line to standard error. If that is closed, the work goes on.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

pub fn warn(warnings: &[impl ToString]) {
    warnings.iter().for_each(|warning| say(&format!("warning: {}", warning.to_string())));
}

/// A bar of 1,000 steps on standard error. It is drawn only on a terminal, and cleared when dropped.
pub fn progress_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>3} {wide_msg}").expect("a valid template");
    let bar = ProgressBar::new(1000).with_style(style).with_message("reading").with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}
