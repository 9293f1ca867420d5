//! Where a table starts among the first rows of a text or a sheet, and whether it has a header.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::raw::Remarks;
use super::typing::look::{look, usual};
use super::typing::missing::Missing;
use super::{Kind, ReadOptions, names};

/// How many rows are looked at.
pub(super) const SAMPLE_ROWS: usize = 200;

/// So many of the rows above a table are known again if they come back among its data.
const MOST_TITLES: usize = 10;

/// A row that is not blank, with its cells trimmed.
#[derive(Debug)]
pub(super) struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    pub fn is_comment(&self) -> bool {
        let first = self.cells.first().map_or("", String::as_str);
        ["# ", "##", "//", "% ", "```"].iter().any(|mark| first.starts_with(mark))
            || (self.filled() == 1 && first.starts_with(['#', '|', '%']))
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn fits(&self, width: usize) -> bool {
        self.cells.get(width..).is_some_and(|extra| extra.iter().all(String::is_empty))
    }
}

pub(super) struct Layout {
    pub header: Option<Vec<String>>,
    /// The last few rows above the table.
    pub titles: Vec<Vec<String>>,
    pub width: usize,
    /// The index in the sample of the first row of data.
    pub body: usize,
    pub remarks: Remarks,
}

/// The commonest count; the highest of equally common ones.
pub(super) fn commonest(counts: impl Iterator<Item = usize>) -> Option<usize> {
    let mut times: HashMap<usize, usize> = HashMap::default();
    counts.for_each(|count| *times.entry(count).or_default() += 1);
    times.into_iter().max_by_key(|&(count, times)| (times, count)).map(|(count, _)| count)
}

/// The layout of a sample of at least one row.
pub(super) fn find(rows: &[Row], options: &ReadOptions) -> Layout {
    let sample = Sample::new(rows, options);
    let mut remarks = Remarks::default();
    let start = sample.start();
    let (first, mut width) = (&rows[start], sample.width);
    if start > 0 {
        let title = names::quote(rows[0].cells.join(" ").trim());
        remarks.notes.push(format!("the table starts on line {}; the text above it ({title}) is skipped", first.line));
    }
    let has_header = options.header.unwrap_or_else(|| sample.is_header(start, &mut remarks));
    let mut cells = first.cells.clone();
    if has_header && sample.lacks_name_for_row_names(start) {
        cells.insert(0, String::new());
    } else if !first.fits(width) {
        // The first row sets the width, so that the rows that disagree with it are reported.
        width = cells.len();
    }
    cells.truncate(width);
    if let Some(name) = cells[0].strip_prefix("# ").filter(|name| !name.starts_with("of ")) {
        // NumPy writes the header as a comment.
        cells[0] = name.to_owned();
    }
    if options.header.is_none() {
        remarks.notes.push(match has_header {
            true => format!("line {} is the header (--no-header changes this)", first.line),
            false => "there is no header: the columns are column1, column2, ... (--header changes this)".into(),
        });
    }
    let titles = rows[start.saturating_sub(MOST_TITLES)..start].iter().map(|row| row.cells.clone()).collect();
    Layout { header: has_header.then_some(cells), titles, width, body: start + usize::from(has_header), remarks }
}

struct Sample<'a> {
    rows: &'a [Row],
    options: &'a ReadOptions,
    missing: Missing,
    width: usize,
    /// What most of each column's cells look like, judged by the later rows, which are surely data.
    kinds: Vec<Kind>,
    usual_fill: usize,
}

impl<'a> Sample<'a> {
    fn new(rows: &'a [Row], options: &'a ReadOptions) -> Self {
        let later = &rows[rows.len() / 2..];
        let mut width = commonest(later.iter().map(|row| row.cells.len())).unwrap_or(1);
        // The rows may end in a separator that the header lacks.
        if width > 1 && later.iter().all(|r| r.fits(width - 1)) && rows.iter().any(|r| r.cells.len() == width - 1) {
            width -= 1;
        }
        let missing = Missing::new(options);
        let kind = |column: usize| {
            let cells = later.iter().filter_map(|row| row.cells.get(column)).filter(|c| !missing.among_numbers(c));
            usual(cells.map(|cell| look(cell)))
        };
        let kinds = (0..width).map(kind).collect();
        let usual_fill = commonest(later.iter().map(Row::filled)).unwrap_or(1);
        Self { rows, options, missing, width, kinds, usual_fill }
    }

    /// Of a row's cells over columns of numbers or dates: those that look like their column, and how many do not.
    fn typed_cells(&self, row: &'a Row) -> (Vec<&'a str>, usize) {
        let typed = row.cells.iter().zip(&self.kinds).filter(|(_, kind)| **kind != Kind::Labels);
        let present = typed.filter(|(cell, _)| !self.missing.among_numbers(cell));
        let (alike, unlike): (Vec<_>, Vec<_>) = present.partition(|(cell, kind)| look(cell) == **kind);
        (alike.into_iter().map(|(cell, _)| cell.as_str()).collect(), unlike.len())
    }

    fn is_full(&self, row: &Row) -> bool {
        2 * row.filled() > self.usual_fill
    }

    /// The index of the table's first row, below any title, comments or group names.
    fn start(&self) -> usize {
        let rows = self.rows;
        if let Some(start) = rows.iter().take(20).position(|row| row.fits(self.width) && self.is_expected(row)) {
            return start;
        }
        let all_text = self.kinds.iter().all(|kind| *kind == Kind::Labels);
        let is_table = |row: &'a Row| {
            let (alike, unlike) = self.typed_cells(row);
            row.fits(self.width) && self.is_full(row) && !row.is_comment() && (all_text || alike.len() > unlike)
        };
        let first = rows.iter().position(is_table).unwrap_or(0);
        // Above the data, the fullest row of words is the header, best of all just below a blank line.
        let names_columns = |&i: &usize| match all_text {
            true => rows[i].filled() > 1 && !rows[i].is_comment(),
            false => self.typed_cells(&rows[i]).1 > 0 && (self.is_full(&rows[i]) || i + 1 == first),
        };
        let after_gap = |i: usize| i > 0 && rows[i].line > rows[i - 1].line + 1;
        let rank = |&i: &usize| (!rows[i].is_comment(), rows[i].filled(), after_gap(i), Reverse(i));
        let is_title = |i: usize| self.width > 2 && rows[i].filled() == 1 && !rows[i].cells[0].is_empty();
        let fitting = || (0..first).filter(|&i| rows[i].fits(self.width));
        if let Some(header) = fitting().filter(names_columns).filter(|&i| !is_title(i)).max_by_key(rank) {
            return header;
        }
        // What adjoins the data and is neither a title nor a comment is a sparse or ragged row, not to be skipped.
        let belongs = |i: usize| {
            let row = &rows[i];
            let has_values = !self.typed_cells(row).0.is_empty();
            let is_wide = row.filled() > 1 && (row.fits(self.width) || 2 * row.filled() > self.width);
            !row.is_comment() && !after_gap(i + 1) && (has_values || is_wide)
        };
        (0..first).rev().take_while(|&i| belongs(i)).last().unwrap_or(first)
    }

    /// Whether a row holds most of the expected names, or mostly such names.
    fn is_expected(&self, row: &Row) -> bool {
        if self.options.expected.is_empty() {
            return false;
        }
        let expected: HashSet<String> = self.options.expected.iter().map(|(name, _)| names::fold(name)).collect();
        let found = row.cells.iter().filter(|cell| expected.contains(&names::fold(cell))).count();
        2 * found > expected.len().min(row.filled())
    }

    fn is_header(&self, start: usize, remarks: &mut Remarks) -> bool {
        let (first, below) = (&self.rows[start], &self.rows[start + 1..]);
        if self.is_expected(first) {
            return true;
        }
        let expected = &self.options.expected;
        if below.is_empty() {
            return expected.is_empty() && first.cells.iter().all(|cell| look(cell) == Kind::Labels);
        }
        let (alike, unlike) = self.typed_cells(first);
        if counts_like_names(&alike) && !below.iter().any(|row| counts_like_names(&self.typed_cells(row).0)) {
            // Small whole numbers can count by chance; among their like they are taken for data.
            let is_whole = |cell: &&str| cell.parse::<u8>().is_ok();
            if alike.len() > 4 || !self.typed_cells(&below[0]).0.iter().any(is_whole) {
                return true;
            }
        }
        if unlike > 0 && alike.len() >= unlike {
            let line = first.line;
            let warning =
                format!("line {line} is taken for the header, but holds numbers; if it is data, pass --no-header");
            remarks.warnings.push(warning);
        }
        // Whatever else stands over numbers or dates is one of them, or a missing one.
        if first.cells.iter().zip(&self.kinds).any(|(cell, kind)| *kind != Kind::Labels && !cell.is_empty()) {
            return unlike > 0;
        }
        // Only words are left to judge by. A name does not recur in its column, as a category does.
        // But files that were joined repeat their whole header now and then.
        let copies = below.iter().filter(|row| row.cells == first.cells).count();
        let is_data = |row: &&Row| row.cells != first.cells || self.width == 1 || 10 * copies > below.len();
        let recurs = |(column, cell): (usize, &String)| {
            !cell.is_empty() && below.iter().filter(is_data).any(|row| row.cells.get(column) == Some(cell))
        };
        let fitted_without = expected.first().is_some_and(|(name, _)| names::is_generated(name));
        !fitted_without && !first.cells.iter().enumerate().any(recurs)
    }

    /// R's `write.table` starts each row with its name or number, and gives that column no cell in the header.
    fn lacks_name_for_row_names(&self, start: usize) -> bool {
        let below = &self.rows[start + 1..];
        let mut seen = HashSet::default();
        let is_row_name = |(row, number): (&'a Row, usize)| {
            let name = &row.cells[0];
            (*name == number.to_string() || look(name) == Kind::Labels) && seen.insert(name)
        };
        self.rows[start].cells.len() + 1 == self.width && below.len() > 1 && below.iter().zip(1..).all(is_row_name)
    }
}

/// Whether cells count 0, 1, 2, as pandas names columns, or run through consecutive years.
fn counts_like_names(cells: &[&str]) -> bool {
    let Some(first @ (0 | 1900..=2100)) = cells.first().and_then(|cell| cell.parse::<usize>().ok()) else {
        return false;
    };
    cells.len() > 1 && cells.iter().zip(first..).all(|(cell, count)| *cell == count.to_string())
}
