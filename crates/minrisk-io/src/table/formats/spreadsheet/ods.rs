//! A first pass over an OpenDocument workbook: its size once its repeats are written out, and its merged cells.

use std::collections::HashMap;
use std::io::{BufReader, Read};

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use super::sheet::REMEDY;
use crate::table::formats::decoded::Decoded;
use crate::table::limits;

/// The merged ranges of each sheet, by its position.
pub(super) type Merged = HashMap<usize, Vec<Dimensions>>;

/// A row, or a sheet, as far as it has been read.
#[derive(Default)]
struct Extent {
    /// The cells of the row, or the rows of the sheet, empty or not.
    passed: u64,
    /// Those up to the last that is not empty. Programs fill the rest of the grid with empty repeats.
    used: u64,
    /// Of the texts and formulas, with their repeats.
    bytes: u64,
}

impl Extent {
    /// A cell or row of so many bytes, none if it is empty.
    fn add(&mut self, bytes: u64, repeats: u64) {
        self.passed = self.passed.saturating_add(repeats);
        self.used = if bytes > 0 { self.passed } else { self.used };
        self.bytes = self.bytes.saturating_add(bytes.saturating_mul(repeats));
    }
}

/// `content` is the member `content.xml` of a file of `packed` bytes.
pub(super) fn scan(file: &str, content: impl Read, packed: usize) -> Decoded<Merged> {
    let (mut merged, mut sheets) = (Merged::new(), 0);
    let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(content)), Vec::new());
    xml.config_mut().expand_empty_elements = true;
    let (mut sheet, mut row, mut cell_bytes) = (Extent::default(), Extent::default(), 0u64);
    let (mut row_repeats, mut cell_repeats, mut width) = (1, 1, 0);
    let (mut held, mut in_earlier_sheets) = (0, 0u64);
    let is_cell = |name: &str| matches!(name, "table:table-cell" | "table:covered-table-cell");
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer)? {
            Event::Start(tag) if tag.name().0 == "table:table-row" => {
                (row, row_repeats) = (Extent::default(), count(&tag, "table:number-rows-repeated")?);
            }
            Event::Start(tag) if is_cell(tag.name().0) => {
                cell_repeats = count(&tag, "table:number-columns-repeated")?;
                let spans = (count(&tag, "table:number-rows-spanned")?, count(&tag, "table:number-columns-spanned")?);
                if spans != (1, 1) {
                    let at = |start: u64, span: u64| start.saturating_add(span - 1).try_into().unwrap_or(u32::MAX);
                    let [start, end] =
                        [(1, 1), spans].map(|(rows, columns)| (at(sheet.passed, rows), at(row.passed, columns)));
                    merged.entry(sheets).or_default().push(Dimensions { start, end });
                }
                let attributes = tag.attributes().flatten();
                let values = attributes.filter(|a| a.key.0.starts_with("office:") || a.key.0 == "table:formula");
                cell_bytes = values.map(|attribute| attribute.value.len() as u64).sum();
            }
            Event::Start(tag) if tag.name().0 == "text:s" => {
                cell_bytes = cell_bytes.saturating_add(count(&tag, "text:c")?);
            }
            Event::Text(text) => cell_bytes = cell_bytes.saturating_add(text.len() as u64),
            Event::GeneralRef(_) => cell_bytes = cell_bytes.saturating_add(1),
            Event::End(tag) if is_cell(tag.name().0) => {
                held += u64::from(cell_bytes > 0);
                row.add(cell_bytes, cell_repeats);
            }
            Event::End(tag) if tag.name().0 == "table:table-row" => {
                sheet.add(row.bytes, row_repeats);
                width = row.used.max(width);
            }
            Event::End(tag) if tag.name().0 == "table:table" => {
                in_earlier_sheets = in_earlier_sheets.saturating_add(sheet.used.saturating_mul(width));
                (sheet, width, sheets) = (Extent { bytes: sheet.bytes, ..Extent::default() }, 0, sheets + 1);
            }
            Event::Eof => break,
            _ => {}
        }
    }
    limits::check_spread(file, held, in_earlier_sheets.saturating_add(sheet.used.saturating_mul(width)), REMEDY)?;
    limits::check_expansion(file, packed as u64, sheet.bytes, "if it is sound, save it as CSV")?;
    Ok(merged)
}

fn count(tag: &BytesStart, attribute: &str) -> Decoded<u64> {
    // The library lays out a row once even if it is repeated 0 times.
    Ok(tag.try_get_attribute(attribute)?.map_or(Ok(1), |found| found.value.parse::<u64>())?.max(1))
}
