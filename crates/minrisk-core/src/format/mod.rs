//! The model file: a magic number, a format version, a JSON header, raw arrays and a checksum.

mod arrays;
mod check;
mod file;
mod replace;
pub mod schema;
mod stores;

pub use file::MAGIC;
pub use replace::replace;
