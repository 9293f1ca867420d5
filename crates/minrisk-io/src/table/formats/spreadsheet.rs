//! Excel and OpenDocument workbooks.

use std::io::Cursor;

use calamine::{Data, Range, Reader, SheetType, SheetVisible};

use super::Decoded;
use crate::Error;
use crate::table::layout::{self, Row, SAMPLE_ROWS};
use crate::table::place::Places;
use crate::table::raw::{Cell, Raw, RawTable};
use crate::table::typing::date;
use crate::table::{DateOrder, ReadOptions, names};

pub(super) fn read(file: &str, bytes: &[u8], options: &ReadOptions) -> Decoded<RawTable> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?;
    let sheets = workbook.sheet_names();
    let listed = names::list(sheets.iter(), 12);
    let candidates: Vec<String> = match &options.sheet {
        Some(sheet) => {
            let unknown = || Error::at(file, format!("there is no sheet '{sheet}'; pass one of {listed} to --sheet"));
            vec![sheets[names::Index::new(&sheets).by_col(sheet).ok_or_else(unknown)?].clone()]
        }
        None => (workbook.sheets_metadata().iter())
            .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
            .map(|sheet| sheet.name.clone())
            .collect(),
    };
    for name in &candidates {
        let Some(mut table) = table(file, &workbook.worksheet_range(name)?, options) else { continue };
        if options.sheet.is_none() && sheets.len() > 1 {
            table.remarks.notes.insert(0, format!("sheet '{name}' is read, of {listed} (--sheet changes this)"));
        }
        return Ok(table);
    }
    Err(Error::at(file, format!("there is no data in {}", names::list(candidates.iter(), 12))).into())
}

fn table(file: &str, range: &Range<Data>, options: &ReadOptions) -> Option<RawTable> {
    let first_line = range.start()?.0 as usize + 1;
    let rows = range.rows().map(|row| row.iter().map(cell).collect::<Vec<_>>());
    let mut rows: Vec<(usize, Vec<Cell>)> = (first_line..).zip(rows).collect();
    let is_filled = |(_, cells): &(usize, Vec<Cell>)| !cells.iter().all(Cell::is_empty);
    rows.truncate(rows.iter().rposition(is_filled)? + 1);
    let as_text =
        |(line, cells): &(usize, Vec<Cell>)| Row { line: *line, cells: cells.iter().map(Cell::to_string).collect() };
    let sample: Vec<Row> = rows.iter().filter(|row| is_filled(row)).take(SAMPLE_ROWS).map(as_text).collect();
    let layout = layout::find(&sample, options);
    let above = layout.body.checked_sub(1).map_or(0, |above| sample[above].line);
    // With one column, an empty row is a missing value.
    rows.retain(|row| row.0 > above && (layout.width == 1 || options.every_row || is_filled(row)));

    let mut take = |column: usize| {
        Raw::Mixed(rows.iter_mut().map(|(_, cells)| std::mem::replace(&mut cells[column], Cell::EMPTY)).collect())
    };
    let columns = (0..layout.width).map(&mut take).collect();
    let places = Places::of_rows(file, rows.iter().map(|row| row.0).collect());
    Some(RawTable { remarks: layout.remarks, ..RawTable::new(layout.header, columns, places) })
}

fn cell(data: &Data) -> Cell {
    match data {
        Data::Int(value) => Cell::Number(*value as f64),
        Data::Float(value) => Cell::Number(*value),
        // A duration, or a time without a date, is a number of days.
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => Cell::Number(time.as_f64()),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let iso = format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}");
            date::parse(&iso, DateOrder::DayFirst).map_or(Cell::Text(iso), Cell::Date)
        }
        other => Cell::Text(other.to_string()),
    }
}
