//! The `minrisk` command, as a function, so that the binary and the Python wheel are the same program.
//!
//! The flags are the interface. This crate has none for Rust.

mod commands;
mod flags;
mod output;
mod rows;
mod serve;
mod terminal;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Mutex;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};
use minrisk::Threads;
use minrisk_io::Error;

use flags::Flags;
pub use rows::as_csv;

/// What the last panic said.
static FAULT: Mutex<String> = Mutex::new(String::new());

/// Runs the command. `args` starts with the program's name. The result is the exit status: 0 on success, 2 for bad
/// usage or input, and 1 otherwise.
///
/// It is meant to be all that a process does: it replaces the panic hook.
///
/// ```
/// assert_eq!(minrisk_cli::run(["minrisk", "simulate", "two-gaussians", "--rows", "3"]), 0);
/// assert_eq!(minrisk_cli::run(["minrisk", "fit", "no-such-file.csv"]), 2);
/// ```
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
    let flags = match Flags::try_parse_from(&args) {
        Ok(flags) => flags,
        Err(mistake) if mistake.use_stderr() => {
            // It repeats the arguments, which may hold control characters.
            mistake.to_string().lines().for_each(terminal::say);
            if matches!(mistake.get(ContextKind::InvalidArg), Some(ContextValue::String(arg)) if Path::new(arg).is_file())
            {
                terminal::say("For several files, give their folder, or a pattern in quotes such as '*.csv'.");
            }
            return 2;
        }
        Err(help) => {
            // Nothing more can be said if it cannot be written.
            let _ = help.print();
            return 0;
        }
    };
    // The readers turn a library's panic on a damaged file into an error, so a panic is only told if it ends the run.
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut fault) = FAULT.lock() {
            *fault = panic.to_string().replace('\n', " ");
        }
    }));
    let threads = Threads::new(flags.threads.map_or(0, usize::from));
    match panic::catch_unwind(AssertUnwindSafe(|| threads.run(|| commands::run(flags.command, &args[1..])))) {
        Ok(Ok(())) => 0,
        Ok(Err(Error::Io { source, .. })) if source.kind() == ErrorKind::BrokenPipe => 0,
        Ok(Err(error)) => {
            terminal::say(&format!("error: {error}"));
            if error.is_bad_input() { 2 } else { 1 }
        }
        Err(_) => {
            let fault = FAULT.lock().map(|fault| fault.replacen("panicked ", "", 1)).unwrap_or_default();
            terminal::say(&format!("error: a fault in minrisk itself, {fault}; please report it with this command"));
            1
        }
    }
}
