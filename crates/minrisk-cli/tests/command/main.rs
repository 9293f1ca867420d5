//! The command as a user runs it, in one binary to keep the build short.

mod after_the_fit;
mod bad_input;
mod decisions;
mod dependence;
mod hard_cases;
mod imports;
mod inputs;
mod main_job;
mod media_limits;
mod outputs;
mod public_data;
mod race;
mod released;
mod saved_files;
mod source;
mod streaming;
mod support;
mod table_limits;
