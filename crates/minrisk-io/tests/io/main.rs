//! The crate's tests, in one binary to keep the build short.

mod cells;
mod columns;
mod examples;
mod formats;
mod job;
mod layout;
mod new_rows;
mod options;
mod parts;
mod properties;
mod public_data;
mod support;
mod targets;
mod variants;
