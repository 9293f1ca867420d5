//! Telling a file's format from its first bytes, so that standard input and misnamed files work too.

#[cfg(feature = "arrow")]
mod arrow;
mod json_lines;
mod libsvm;
mod numpy;
#[cfg(feature = "spreadsheets")]
mod spreadsheet;
mod text;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::raw::RawTable;
use super::{ReadOptions, delimited};
use crate::{Error, Result};

/// What a format's library may fail with.
type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(super) fn read(file: &str, mut bytes: Vec<u8>, options: &ReadOptions) -> Result<RawTable> {
    if bytes.starts_with(b"\x1f\x8b") {
        let mut plain = Vec::new();
        decode(file, "gzip", || Ok(flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_end(&mut plain)?))?;
        bytes = plain;
    }
    let starts = |magic: &[u8]| bytes.starts_with(magic);
    let is_zip = starts(b"PK\x03\x04");
    let is_npz = is_zip && numpy::is_npz(&bytes);
    if (is_zip && !is_npz) || starts(b"\xd0\xcf\x11\xe0") {
        #[cfg(feature = "spreadsheets")]
        return decode(file, "xlsx, xls or ods", || spreadsheet::read(file, &bytes, options));
        #[cfg(not(feature = "spreadsheets"))]
        return Err(Error::at(file, "this build reads no spreadsheets; build with the `spreadsheets` feature"));
    }
    if options.sheet.is_some() {
        return Err(Error::at(file, "this is not a spreadsheet; leave out --sheet"));
    }
    // A header may well start with `PAR1`, but what follows it in Parquet is not text.
    let is_parquet = starts(b"PAR1") && bytes.get(4).is_some_and(|byte| *byte < 32 && !byte.is_ascii_whitespace());
    if is_parquet || starts(b"ARROW1\0\0") || starts(b"\xff\xff\xff\xff") {
        #[cfg(feature = "arrow")]
        return decode(file, if is_parquet { "Parquet" } else { "Arrow" }, || arrow::read(file, bytes));
        #[cfg(not(feature = "arrow"))]
        return Err(Error::at(file, "this build reads no Parquet or Arrow; build with the `arrow` feature"));
    }
    if is_npz {
        decode(file, "npz", || numpy::read_npz(file, &bytes))
    } else if starts(b"\x93NUMPY") {
        decode(file, "npy", || numpy::read_npy(file, &bytes))
    } else {
        read_text(file, bytes, options)
    }
}

fn read_text(file: &str, bytes: Vec<u8>, options: &ReadOptions) -> Result<RawTable> {
    let (text, remarks) = text::decode(file, bytes)?;
    let mut table = match options.separator {
        None if json_lines::starts(&text) => json_lines::read(file, &text),
        None if libsvm::starts(&text) => libsvm::read(file, &text),
        _ => delimited::read(file, text, options),
    }?;
    table.remarks.append(remarks);
    Ok(table)
}

/// Runs a binary format's reader. The libraries can panic on a damaged file, which is bad input all the same.
fn decode<T>(file: &str, format: &str, reader: impl FnOnce() -> Decoded<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(reader)).unwrap_or_else(|_| Err("it is damaged".into()));
    outcome.map_err(|error| match error.downcast::<Error>() {
        Ok(ours) => *ours,
        Err(theirs) => Error::at(file, format!("it cannot be read as {format} ({theirs}); save or copy it again")),
    })
}
