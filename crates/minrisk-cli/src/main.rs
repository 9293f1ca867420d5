//! The `minrisk` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    minrisk_cli::run(std::env::args_os()).into()
}
