//! Standard output, standard error and the progress bar.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use minrisk_io::{Error, Progress, Result, printable};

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

/// A bar on standard error. It is drawn only on a terminal, and cleared when it is full or dropped.
pub fn progress() -> Progress {
    let shown = Mutex::new(None);
    Arc::new(move |share, step| {
        let Ok(mut shown) = shown.lock() else { return };
        let bar = shown.get_or_insert_with(bar);
        bar.set_position((1000.0 * share) as u64);
        bar.set_message(printable(step));
        shown.take_if(|_| share >= 1.0);
    })
}

fn bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>3} {wide_msg}").expect("a valid template");
    let bar = ProgressBar::new(1000).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}
