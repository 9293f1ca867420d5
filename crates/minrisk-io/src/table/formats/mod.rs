//! Telling a file's format from its first bytes, so that standard input and misnamed files work too.

mod archive;
#[cfg(feature = "arrow")]
mod arrow;
mod decoded;
mod json_lines;
mod libsvm;
mod numpy;
#[cfg(feature = "spreadsheets")]
mod spreadsheet;

use decoded::decode;

use super::input::Input;
use super::lines::{self, Text};
use super::raw::{Piece, Pieces, RawTable};
use super::{ReadOptions, delimited};
use crate::{Error, Result};

/// Known only to be named in an error.
const OTHER_COMPRESSIONS: [(&[u8], &str); 4] =
    [(b"BZh91AY&", "bzip2"), (b"\xfd7zXZ\0", "xz"), (b"\x28\xb5\x2f\xfd", "zstd"), (b"7z\xbc\xaf", "7-Zip")];

/// The first piece, of about `size` bytes, and the others. Only delimited text, Parquet and Arrow have others.
pub(super) fn open(mut input: Input, options: &ReadOptions, size: usize) -> Result<(Piece, Option<Pieces>)> {
    let (file, head) = (&input.name.clone(), input.head.clone());
    let (starts, whole) = (|magic: &[u8]| head.starts_with(magic), |table: RawTable| (table.into(), None));
    let is_zip = starts(b"PK\x03\x04");
    let is_archive = is_zip || starts(b"\xd0\xcf\x11\xe0");
    let bytes = if is_archive || starts(b"\x93NUMPY") { input.read(usize::MAX)?.0 } else { vec![] };
    let archive = is_zip.then(|| decode(file, "xlsx, ods or npz", || archive::open(file, &bytes))).transpose()?;
    if is_archive && !archive.as_ref().is_some_and(|archive| archive::holds(archive, ".npy")) {
        #[cfg(feature = "spreadsheets")]
        return decode(file, "a workbook", || spreadsheet::read(file, &bytes, archive, options)).map(whole);
        #[cfg(not(feature = "spreadsheets"))]
        return Err(Error::at(file, "this build reads no spreadsheets; build with the `spreadsheets` feature"));
    }
    if options.sheet.is_some() {
        return Err(Error::at(file, "this is not a spreadsheet; leave out --sheet"));
    }
    // A header may well start with `PAR1`, but what follows it in Parquet is not text.
    let is_parquet = starts(b"PAR1") && head.get(4).is_some_and(|byte| *byte < 32 && !byte.is_ascii_whitespace());
    if is_parquet || starts(b"ARROW1\0\0") || starts(b"\xff\xff\xff\xff") {
        #[cfg(feature = "arrow")]
        return arrow::open(input, is_parquet, size);
        #[cfg(not(feature = "arrow"))]
        return Err(Error::at(file, "this build reads no Parquet or Arrow; build with the `arrow` feature"));
    }
    if let Some(archive) = archive {
        decode(file, "npz", || numpy::read_npz(file, archive)).map(whole)
    } else if let Some((_, name)) = OTHER_COMPRESSIONS.iter().find(|(magic, _)| starts(magic)) {
        Err(Error::at(file, format!("this is compressed with {name}; unpack it first, or use gzip")))
    } else if starts(b"\x93NUMPY") {
        decode(file, "npy", || numpy::read_npy(file, &bytes)).map(whole)
    } else {
        open_text(file, Text::new(input), options, size)
    }
}

fn open_text(file: &str, mut text: Text, options: &ReadOptions, size: usize) -> Result<(Piece, Option<Pieces>)> {
    let lines = text.lines(size, 1)?;
    lines::check(file, &lines)?;
    let read = match options.separator {
        None if json_lines::starts(&lines) => json_lines::read,
        None if libsvm::starts(&lines) => libsvm::read,
        _ => return delimited::open(file, lines, text, options),
    };
    text.put_back(lines);
    let mut table = read(file, &text.lines(usize::MAX, 1)?)?;
    table.remarks.append(text.remarks());
    Ok((table.into(), None))
}
