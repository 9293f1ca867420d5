//! Zip archives, which workbooks and npz files are.

use std::io::Cursor;

use zip::ZipArchive;

use super::decoded::Decoded;
use crate::table::limits;

pub(super) type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// The library gives no more of a member than its stated size, so the sum of those bounds the work.
pub(super) fn open<'a>(file: &str, bytes: &'a [u8]) -> Decoded<Archive<'a>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut unpacked = 0u64;
    for index in 0..archive.len() {
        unpacked = unpacked.saturating_add(archive.by_index_raw(index)?.size());
    }
    let remedy = "if it is sound, save it as CSV, or without compression";
    limits::check_expansion(file, bytes.len() as u64, unpacked, remedy)?;
    Ok(archive)
}

/// Whether some member's name ends so.
pub(super) fn holds(archive: &Archive, end: &str) -> bool {
    archive.file_names().flatten().any(|name| name.ends_with(end))
}
