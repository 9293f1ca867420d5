//! Taking some rows of a table, and joining the rows of several.

use minrisk_core::pick;
use minrisk_kernels::parallel::pieces;

use super::typing::labels;
use super::{Column, Kind, Labels, Remarks, Table, Values};
use crate::Result;

impl Table {
    /// The number of cells. A letter of a phrase counts as one, since its n-grams take as much room.
    pub(crate) fn cells(&self) -> usize {
        let phrases = self.columns.iter().filter(|_| self.files.is_empty()).flat_map(|column| match &column.values {
            Values::Labels(labels) => &labels.levels[..],
            _ => &[],
        });
        let letters = phrases.filter(|text| text.contains(|c: char| c == ' ' || !c.is_ascii())).map(String::len);
        self.rows() * self.columns.len() + letters.sum::<usize>()
    }

    /// Whether a part that came as bytes has a value and a place for each row of each column.
    pub(crate) fn is_whole(&self) -> bool {
        let labels = |Labels { levels, codes }: &Labels| {
            codes.len() == self.rows()
                && codes.iter().all(|&code| code == Labels::MISSING || (code as usize) < levels.len())
        };
        let values = |column: &Column| match &column.values {
            Values::Numbers(values) | Values::Dates(values) => values.len() == self.rows(),
            Values::Labels(own) => labels(own),
        };
        let is_plain = self.sparse.is_none() && self.files.is_empty() && !self.columns.is_empty();
        is_plain && self.places.are_whole() && self.columns.iter().all(|c| values(c) && c.spelling.iter().all(labels))
    }

    /// Gives `visit` at most so many rows at a time, the first of them with the remarks.
    pub(crate) fn in_pieces(self, most: usize, mut visit: impl FnMut(Self) -> Result<()>) -> Result<()> {
        if self.rows() <= most {
            return visit(self);
        }
        pieces(0..self.rows(), most).try_for_each(|rows| {
            let remarks = if rows.start == 0 { self.remarks.clone() } else { Remarks::default() };
            visit(self.select(&rows.map(|row| row as u32).collect::<Vec<_>>()).with_remarks(remarks))
        })
    }

    /// These rows, in rising order, without its remarks.
    pub(crate) fn select(&self, rows: &[u32]) -> Self {
        let column = |column: &Column| Column {
            name: column.name.clone(),
            values: match &column.values {
                Values::Numbers(values) => Values::Numbers(pick(values, 1, rows)),
                Values::Dates(days) => Values::Dates(pick(days, 1, rows)),
                Values::Labels(labels) => Values::Labels(select(labels, rows)),
            },
            spelling: column.spelling.as_ref().map(|labels| select(labels, rows)),
        };
        Self {
            columns: self.columns.iter().map(column).collect(),
            source_names: self.source_names.clone(),
            has_header: self.has_header,
            sparse: self.sparse.as_ref().map(|sparse| sparse.select(rows)),
            files: rows.iter().filter_map(|&row| self.files.get(row as usize).cloned()).collect(),
            places: self.places.select(rows),
            conventions: self.conventions.clone(),
            remarks: Remarks::default(),
        }
    }

    /// The rows of blocks of one table. A column is of one kind in all blocks in which it is not empty.
    pub(crate) fn join(mut blocks: Vec<Self>) -> Self {
        let column = |at: usize| join(&blocks.iter().map(|block| &block.columns[at]).collect::<Vec<_>>());
        let columns = (0..blocks[0].columns.len()).map(column).collect();
        let mut whole = Self { columns, ..blocks.remove(0) };
        for block in blocks {
            whole.places.append(block.places);
            whole.conventions.merge(block.conventions);
        }
        whole
    }
}

fn select(labels: &Labels, rows: &[u32]) -> Labels {
    let (mut new_codes, mut chosen) = (foldhash::HashMap::default(), Labels::default());
    for code in pick(&labels.codes, 1, rows) {
        let new_code = |level: &String| {
            *new_codes.entry(code).or_insert_with(|| {
                chosen.levels.push(level.clone());
                chosen.levels.len() as u32 - 1
            })
        };
        let code = labels.levels.get(code as usize).map_or(Labels::MISSING, new_code);
        chosen.codes.push(code);
    }
    chosen
}

fn join(pieces: &[&Column]) -> Column {
    let (name, kind) =
        (pieces[0].name.clone(), pieces.iter().find(|piece| !piece.is_empty()).map(|piece| piece.kind()));
    let spelled = || labels::joined(&pieces.iter().map(|piece| piece.labels()).collect::<Vec<_>>());
    if kind == Some(Kind::Labels) {
        return Column { name, values: Values::Labels(spelled()), spelling: None };
    }
    let values = pieces.iter().flat_map(|piece| match &piece.values {
        Values::Numbers(values) | Values::Dates(values) => values.clone(),
        Values::Labels(labels) => vec![f64::NAN; labels.codes.len()],
    });
    let values: Vec<f64> = values.collect();
    let spelling = pieces.iter().any(|piece| piece.spelling.is_some()).then(spelled);
    let spelling = spelling.map(|all| labels::spell_values(&values, |row| all.get(row).unwrap_or_default().to_owned()));
    let values = if kind == Some(Kind::Dates) { Values::Dates(values) } else { Values::Numbers(values) };
    Column { name, values, spelling }
}
