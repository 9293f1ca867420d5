//! From a sheet's filled cells to a table.

use calamine::Data;
use jiff::{Span, SpanRelativeTo, Unit};

use crate::table::cell::{Cell, Mixed};
use crate::table::layout::{self, Row, SAMPLE_ROWS};
use crate::table::place::Places;
use crate::table::raw::{Raw, RawTable};
use crate::table::typing::date;
use crate::table::{DateOrder, ReadOptions, limits, names};
use crate::{Error, Result};

/// For a sheet that spans far more cells than it holds.
pub(super) const REMEDY: &str = "delete the cells that lie far from the table, or save it as CSV";

/// The serial number of the day after 9999-12-31, where Excel's calendar ends.
const END_OF_DATES: f64 = 2_958_466.0;

/// A row and a column, both from 0.
type Position = (u32, u32);

pub(super) struct Sheet<'a> {
    file: &'a str,
    /// The file and the sheet, for messages.
    place: String,
    cells: Vec<(Position, Cell)>,
    /// The size of the file, and of the texts so far: any number of cells may refer to one stored text.
    packed: usize,
    unpacked: usize,
    /// The first formula that was saved without its value.
    unsolved: Option<Position>,
    /// The first and the last cell of each merged range.
    pub merged: Vec<[Position; 2]>,
}

impl<'a> Sheet<'a> {
    pub fn new(file: &'a str, name: &str, packed: usize) -> Self {
        let place = format!("{file}, sheet {}", names::quote(name));
        Self { file, place, cells: Vec::new(), packed, unpacked: 0, unsolved: None, merged: Vec::new() }
    }

    pub fn add(&mut self, position: Position, data: &Data) -> Result<()> {
        let cell = cell(data);
        self.unpacked += cell.text_length();
        if !cell.is_empty() {
            self.cells.push((position, cell));
        }
        limits::check_expansion(&self.place, self.packed as u64, self.unpacked as u64, "shorten its texts")
    }

    pub fn lacks_value(&mut self, formula: Position) {
        self.unsolved.get_or_insert(formula);
    }

    /// `None` if no cell is filled.
    pub fn table(mut self, options: &ReadOptions) -> Result<Option<RawTable>> {
        self.cells.sort_by_key(|(position, _)| *position);
        let columns = || self.cells.iter().map(|((_, column), _)| *column);
        let Some((left, right)) = columns().min().zip(columns().max()) else { return Ok(None) };
        let (top, bottom) = (self.cells[0].0.0, self.cells[self.cells.len() - 1].0.0);
        let width = (right - left) as usize + 1;
        let range = format!("{}, {}:{}", self.place, address((top, left)), address((bottom, right)));
        limits::check_spread(range, self.cells.len() as u64, (u64::from(bottom - top) + 1) * width as u64, REMEDY)?;

        let line = |(row, _): Position| row as usize + 1;
        let as_text = |filled: &[(Position, Cell)]| {
            let mut cells = vec![String::new(); width];
            filled.iter().for_each(|((_, column), cell)| cells[(column - left) as usize] = cell.to_string());
            Row { line: line(filled[0].0), cells }
        };
        let sample: Vec<Row> = self.cells.chunk_by(|a, b| a.0.0 == b.0.0).take(SAMPLE_ROWS).map(as_text).collect();
        let mut layout = layout::find(&sample, options);
        let above = layout.body.checked_sub(1).map_or(top as usize, |above| sample[above].line);

        // With one column, an empty row is a missing value.
        let keeps_empty_rows = width == 1 || options.every_row;
        let (mut columns, mut lines) = ((0..width).map(|_| Mixed::default()).collect::<Vec<_>>(), Vec::new());
        for (position, cell) in self.cells.into_iter().filter(|(position, _)| line(*position) > above) {
            let next = lines.last().unwrap_or(&above) + 1;
            lines.extend(if keeps_empty_rows { next } else { next.max(line(position)) }..=line(position));
            columns[(position.1 - left) as usize].put(lines.len() - 1, cell);
        }
        layout.remarks.warnings.extend(self.unsolved.map(|formula| {
            format!(
                "{}, {}: a formula was saved without its value, and all such are read as missing; open the workbook \
                 in a spreadsheet program and save it again",
                self.place,
                address(formula)
            )
        }));
        let mut columns: Vec<Mixed> = columns.into_iter().map(|cells| cells.padded(lines.len())).collect();
        if !self.merged.is_empty() {
            spread_merged(&self.merged, &mut columns, &lines, left).ok_or_else(|| {
                Error::at(&self.place, "its merged ranges overlap; open the workbook and save it again")
            })?;
            columns = columns.into_iter().map(Mixed::compacted).collect();
        }
        let columns = columns.into_iter().map(Raw::Mixed).collect();
        let table = RawTable::new(layout.header, columns, Places::from_rows(self.file, lines));
        Ok(Some(RawTable { titles: layout.titles, remarks: layout.remarks, ..table }))
    }
}

/// Gives each cell of a merged range the value of its first. `lines` are those of the rows, and `left` is the sheet's
/// column of the first of `columns`. It fails if the ranges cover more cells than there are.
fn spread_merged(ranges: &[[Position; 2]], columns: &mut [Mixed], lines: &[usize], left: u32) -> Option<()> {
    let (width, mut uncovered) = (columns.len(), columns.len() * lines.len());
    for &[(top, first), (bottom, last)] in ranges {
        let (Ok(row), Some(first)) = (lines.binary_search(&(top as usize + 1)), first.checked_sub(left)) else {
            continue;
        };
        let rows = row..lines.partition_point(|&line| line <= bottom as usize + 1);
        let across = first as usize..width.min(last.saturating_sub(left) as usize + 1);
        uncovered = uncovered.checked_sub(rows.len() * across.len())?;
        // A heading or a note is merged across a row only to centre it.
        let is_alone =
            || rows.len() == 1 && columns.iter().filter(|cells| !cells.cell(row).is_empty()).nth(1).is_none();
        let is_heading = || columns[across.start].cell(row).text().is_some() && is_alone();
        if !across.is_empty() && !is_heading() {
            let cell = columns[across.start].cell(row).clone();
            columns[across].iter_mut().for_each(|cells| cells.set(rows.clone(), cell.clone()));
        }
    }
    Some(())
}

/// Such as `AB12`.
fn address((row, column): Position) -> String {
    let places = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    let letters: String = places.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
    format!("{}{}", letters.chars().rev().collect::<String>(), u64::from(row) + 1)
}

fn cell(data: &Data) -> Cell {
    match data {
        Data::Int(value) => Cell::Number(*value as f64),
        Data::Float(value) => Cell::Number(*value),
        // A duration, a time without a date, or what no calendar shows, is a number of days.
        Data::DateTime(time) if time.is_duration() || !(1.0..END_OF_DATES).contains(&time.as_f64()) => {
            Cell::Number(time.as_f64())
        }
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let iso = format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}");
            // Excel's 29 February 1900 never was, and stays text.
            date::parse(&iso, DateOrder::DayFirst).map_or(Cell::Text(iso), Cell::Date)
        }
        Data::DurationIso(iso) if let Some(days) = days(iso) => Cell::Number(days),
        other => Cell::Text(other.to_string()),
    }
}

/// OpenDocument writes a time or a duration as `PT14H30M00S`.
fn days(iso: &str) -> Option<f64> {
    iso.parse::<Span>().ok()?.total((Unit::Day, SpanRelativeTo::days_are_24_hours())).ok()
}
