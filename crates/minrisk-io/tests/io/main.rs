//! The crate's tests, in one binary to keep the build short.

mod cells;
mod formats;
mod job;
mod layout;
mod options;
mod properties;
mod public_data;
mod support;
mod variants;
