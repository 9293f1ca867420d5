//! Standard output, standard error and the progress bar.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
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
    let (shown, expected_end) = (Mutex::new(None), Arc::new(Mutex::new(None)));
    Arc::new(move |share, step| {
        let Ok(mut shown) = shown.lock() else { return };
        let bar = shown.get_or_insert_with(|| bar(expected_end.clone()));
        // The rest is taken to go at the pace so far. At the start there is none.
        let end = Duration::try_from_secs_f64(bar.elapsed().as_secs_f64() / share).ok();
        let _ = expected_end.lock().map(|mut expected| *expected = end);
        bar.set_position((1000.0 * share) as u64);
        bar.set_message(printable(step));
        shown.take_if(|_| share >= 1.0);
    })
}

/// `expected_end` is the time from its start.
fn bar(expected_end: Arc<Mutex<Option<Duration>>>) -> ProgressBar {
    let template = "{bar:30} {percent:>3}% {elapsed:>3} {left:<12} {wide_msg}";
    let left = move |state: &ProgressState, out: &mut dyn fmt::Write| {
        let end = expected_end.lock().ok().and_then(|end| *end);
        let _ = end.map(|end| write!(out, "{:#} left", HumanDuration(end.saturating_sub(state.elapsed()))));
    };
    let style = ProgressStyle::with_template(template).expect("a valid template").with_key("left", left);
    let bar = ProgressBar::new(1000).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}
