//! Excel and OpenDocument workbooks: opening one, and choosing its sheet.

mod ods;
mod sheet;

use std::io::Cursor;

use calamine::{
    DataRef, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions, Xlsb, Xlsx, XlsxError,
};

use super::archive::{self, Archive};
use super::decoded::Decoded;
use crate::Error;
use crate::table::limits::FREE_CELLS;
use crate::table::raw::RawTable;
use crate::table::{ReadOptions, names};
use sheet::{REMEDY, Sheet};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// `archive` is that of `bytes`, unless they are an xls file.
pub(super) fn read(file: &str, bytes: &[u8], archive: Option<Archive>, options: &ReadOptions) -> Decoded<RawTable> {
    let (mut workbook, mut merged) = open(file, Cursor::new(bytes), archive)?;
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
    // A cover sheet often comes first. It lacks the columns that the job names, and tends to have only one.
    let wanted: Vec<&String> = options.keep_spelling.iter().chain(options.expected.iter().map(|e| &e.0)).collect();
    let mut best: Option<((bool, bool), &String, RawTable)> = None;
    for name in &candidates {
        let mut sheet = Sheet::new(file, name, bytes.len());
        fill(&mut sheet, &mut workbook, name)?;
        let ranges = match &mut workbook {
            Sheets::Xlsx(workbook) => workbook.merge_cells_by_sheet_name(name)?,
            Sheets::Xlsb(workbook) => workbook.merge_cells_by_sheet_name(name)?,
            Sheets::Xls(workbook) => workbook.merge_cells_by_sheet_name(name)?,
            Sheets::Ods(_) => {
                sheets.iter().position(|own| own == name).and_then(|at| merged.remove(&at)).unwrap_or_default()
            }
        };
        sheet.merged = ranges.iter().map(|range| [range.start, range.end]).collect();
        let Some(table) = sheet.table(options)? else { continue };
        let columns = table.names();
        let index = names::Index::new(&columns);
        let rank = (wanted.iter().any(|name| index.by_name(name).is_some()), columns.len() > 1);
        if best.as_ref().is_none_or(|(highest, ..)| rank > *highest) {
            best = Some((rank, name, table));
        }
        if rank.0 || (rank.1 && wanted.iter().all(|col| names::position(col, columns.len()).is_some())) {
            break;
        }
    }
    let no_data = || Error::at(file, format!("there is no data in {}", names::list(candidates.iter(), 12)));
    let (_, name, mut table) = best.ok_or_else(no_data)?;
    if options.sheet.is_none() && sheets.len() > 1 {
        let note = format!("sheet {} is read, of {listed} (--sheet changes this)", names::quote(name));
        table.remarks.notes.insert(0, note);
    }
    Ok(table)
}

/// With the merged ranges that the library does not tell.
fn open<'a>(file: &str, bytes: Cursor<&'a [u8]>, archive: Option<Archive>) -> Decoded<(Workbook<'a>, ods::Merged)> {
    let mut merged = ods::Merged::new();
    let workbook = match archive {
        Some(archive) if archive::holds(&archive, "workbook.bin") => Sheets::Xlsb(Xlsb::new(bytes)?),
        Some(archive) if archive::holds(&archive, "[Content_Types].xml") => Sheets::Xlsx(Xlsx::new(bytes)?),
        Some(mut archive) if archive::holds(&archive, "content.xml") => {
            merged = ods::scan(file, archive.by_name("content.xml")?, bytes.get_ref().len())?;
            Sheets::Ods(Ods::new(bytes)?)
        }
        Some(_) => return Err(Error::at(file, "this zip archive is not a workbook; unpack it first").into()),
        None => Sheets::Xls(open_xls(file, bytes)?),
    };
    Ok((workbook, merged))
}

/// The library lays out every sheet as it opens the file, with 32 bytes for each cell that the sheet spans.
fn open_xls<'a>(file: &str, bytes: Cursor<&'a [u8]>) -> Decoded<Xls<Cursor<&'a [u8]>>> {
    let mut options = XlsOptions::default();
    options.max_cells = bytes.get_ref().len().max(FREE_CELLS as usize);
    // An xlsx file with a password is wrapped as an xls file is.
    let is_locked = || matches!(Xlsx::new(bytes.clone()), Err(XlsxError::Password));
    Xls::new_with_options(bytes.clone(), options).map_err(|error| match error {
        XlsError::CellLimitExceeded { requested, max } => {
            Error::at(file, format!("it spans {requested} cells, past the limit of {max} cells; {REMEDY}")).into()
        }
        error if matches!(error, XlsError::Password) || is_locked() => {
            Error::at(file, "the workbook has a password; save a copy without one").into()
        }
        error => error.into(),
    })
}

/// Where the library can give a cell at a time, a far-away one costs nothing.
fn fill(sheet: &mut Sheet, workbook: &mut Workbook, name: &str) -> Decoded<()> {
    match workbook {
        Sheets::Xlsx(workbook) => {
            let mut cells = workbook.worksheet_cells_reader(name)?;
            while let Some(cell) = cells.next_cell_with_formula_metadata()? {
                if cell.formula.is_some() && cell.value == DataRef::Empty {
                    sheet.lacks_value(cell.pos);
                }
                sheet.add(cell.pos, &cell.value.into())?;
            }
        }
        Sheets::Xlsb(workbook) => {
            let mut cells = workbook.worksheet_cells_reader(name)?;
            while let Some(cell) = cells.next_cell()? {
                sheet.add(cell.get_position(), &cell.get_value().clone().into())?;
            }
        }
        workbook => {
            let range = workbook.worksheet_range(name)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                sheet.add((top + row as u32, left + column as u32), data)?;
            }
        }
    }
    Ok(())
}
