//! From untyped columns to a table: which columns stay, and what the options ask of each.

use foldhash::HashSet;
use rayon::prelude::*;

use super::raw::{RawTable, Remarks};
use super::totals::Totals;
use super::typing::{Typer, Wish};
use super::{Column, Kind, ReadOptions, Table, Values, names};
use crate::{Error, Result};

/// Gives a table without a header the first of `layouts` that has a name for each of its columns.
pub(super) fn name_by_position(raw: &mut RawTable, layouts: &[Vec<String>]) {
    let filled = raw.columns.iter().rposition(|column| !column.is_empty()).map_or(0, |last| last + 1);
    let fitting = |width: usize| layouts.iter().find(|names| names.len() == width);
    let (None, Some(names)) = (&raw.header, fitting(raw.columns.len()).or_else(|| fitting(filled))) else { return };
    if names.iter().any(|name| !names::is_generated(name)) {
        let (source, names) = (raw.places.source(), names::list(names.iter(), 12));
        raw.remarks.warnings.push(format!("{source} has no header, so its columns are taken to be {names}"));
    }
    raw.columns.truncate(names.len());
    raw.header = Some(names.clone());
}

/// What a table's first block settles for the others.
pub(super) struct Assembler {
    options: ReadOptions,
    names: Vec<String>,
    has_header: bool,
    /// For each column that stays, what is asked of it.
    wishes: Vec<Option<Wish>>,
    /// Columns that were left out for having no name and no cells.
    blank: Vec<usize>,
    totals: Totals,
}

impl Assembler {
    pub fn first(mut raw: RawTable, options: &ReadOptions) -> Result<(Table, Self)> {
        let source = raw.places.source().to_owned();
        if raw.places.rows() == 0 {
            let remedy = if raw.header.is_some() { "; if its header is a row of data, pass --no-header" } else { "" };
            return Err(Error::at(source, format!("there are no rows of data{remedy}")));
        }
        let mut names = raw.names();
        let index = names::Index::new(&names);
        let expected: HashSet<usize> = options.expected.iter().filter_map(|(name, _)| index.by_name(name)).collect();
        // pandas calls a column without a name `Unnamed: 0`, and that name survives the next save.
        let is_unnamed = |column: usize| {
            let name = raw.header.as_ref().map_or("", |header| header[column].trim());
            (name.is_empty() || name.starts_with("Unnamed: ")) && !expected.contains(&column)
        };
        let mut left_out: Vec<bool> = (0..names.len()).map(|c| raw.columns[c].is_empty() && is_unnamed(c)).collect();
        let blank = (0..names.len()).filter(|&column| left_out[column]).collect();
        let may_number_rows = raw.header.is_some() && names.len() > 1 && is_unnamed(0);
        // Separators at the ends of the lines must not become the `last` column.
        names.truncate(left_out.iter().rposition(|empty| !empty).map_or(0, |last| last + 1));
        if names.is_empty() {
            return Err(Error::at(source, "every cell is empty"));
        }

        let wishes = wishes(&names, options);
        let index = names::Index::new(&names);
        let resolve = |col: &str| index.by_col(col).ok_or_else(|| names::unknown(&names, col, &source));
        for col in &options.categorical {
            resolve(col)?;
        }
        for col in &options.ignore {
            left_out[resolve(col)?] = true;
        }
        note_renamed(&raw.header, &names, &mut raw.remarks);
        let drop_row_numbers = may_number_rows && !left_out[0] && !wishes[0].keep_spelling;

        let wishes = wishes.into_iter().zip(left_out).map(|(wish, left_out)| (!left_out).then_some(wish)).collect();
        let (options, has_header, totals) = (options.clone(), raw.header.is_some(), Totals::default());
        let mut assembler = Self { options, names, has_header, wishes, blank, totals };
        let mut table = assembler.typed(raw)?;
        if drop_row_numbers && holds_row_numbers(&table.columns[0]) {
            table.columns.remove(0);
            assembler.wishes[0] = None;
            table
                .remarks
                .notes
                .push("the unnamed first column numbers the rows and is left out; name it to keep it".into());
        }
        Ok((assembler.without_totals(table), assembler))
    }

    pub fn later(&mut self, raw: RawTable) -> Result<Table> {
        if let Some(column) = self.blank.iter().find(|&&column| raw.columns.get(column).is_some_and(|c| !c.is_empty()))
            && self.options.expected.is_empty()
        {
            let message = format!("column {} has no name, and no cells above here; name it or empty it", column + 1);
            return Err(Error::at(raw.places.get(0), message));
        }
        let table = self.typed(raw)?;
        Ok(self.without_totals(table))
    }

    fn typed(&mut self, raw: RawTable) -> Result<Table> {
        let RawTable { columns, places, sparse, decimal, mut remarks, .. } = raw;
        let all = columns.into_iter().zip(&self.names).zip(&mut self.wishes);
        let kept: Vec<_> = all.filter_map(|((raw, name), wish)| Some((raw, name, wish.as_mut()?))).collect();
        let typer = Typer::new(kept.iter().map(|(raw, ..)| raw), decimal, &places, &self.options);
        let typed: Vec<_> = kept.into_par_iter().map(|(raw, name, wish)| typer.column(name, raw, wish)).collect();
        let (mut columns, mut of_columns) = (Vec::new(), Remarks::default());
        for result in typed {
            let (column, its_remarks) = result?;
            columns.push(column);
            of_columns.notes.extend(its_remarks.notes);
            of_columns.warnings.extend(its_remarks.warnings);
        }
        remarks.append(of_columns);
        let (source_names, has_header) = (self.names.clone(), self.has_header);
        Ok(Table { columns, source_names, has_header, sparse, files: vec![], places, remarks })
    }

    fn without_totals(&mut self, mut table: Table) -> Table {
        if !self.options.every_row {
            self.totals.leave_out(&mut table);
        }
        table
    }
}

/// What the options ask of each column. Names that match no column are passed over.
pub(super) fn wishes(names: &[String], options: &ReadOptions) -> Vec<Wish> {
    let index = names::Index::new(names);
    let mut wishes = vec![Wish { may_fail: options.expected.is_empty(), ..Wish::default() }; names.len()];
    // Exact names go last, so that they overrule loose matches.
    for exact in [false, true] {
        for (name, kind) in &options.expected {
            if let Some(column) = index.by_name(name).filter(|&column| (names[column] == *name) == exact) {
                wishes[column] = Wish { kind: Some(*kind), may_fail: true, ..Wish::default() };
            }
        }
    }
    for column in options.categorical.iter().filter_map(|col| index.by_col(col)) {
        wishes[column].kind = Some(Kind::Labels);
    }
    for column in options.keep_spelling.iter().filter_map(|col| index.by_col(col)) {
        wishes[column].keep_spelling = true;
    }
    wishes
}

fn note_renamed(header: &Option<Vec<String>>, names: &[String], remarks: &mut Remarks) {
    for (position, (written, name)) in header.iter().flatten().zip(names).enumerate() {
        if !written.trim().is_empty() && names::fold(written) != names::fold(name) {
            let (position, written) = (position + 1, names::quote(written));
            remarks.warnings.push(format!("column {position} repeats the name {written} and is called '{name}'"));
        }
    }
}

/// Distinct whole numbers, in any order: a shuffled or filtered frame keeps its old row numbers.
fn holds_row_numbers(column: &Column) -> bool {
    let Values::Numbers(values) = column.values() else { return false };
    let mut seen = HashSet::default();
    values.iter().all(|value| *value >= 0.0 && value.fract() == 0.0 && seen.insert(value.to_bits()))
}
