//! From untyped columns to a table: which columns stay, and what the options ask of each.

use foldhash::HashSet;
use rayon::prelude::*;

use super::column::Column;
use super::conventions::Conventions;
use super::marks::Decimal;
use super::names;
use super::options::ReadOptions;
use super::raw::{RawTable, Remarks};
use super::screen::Screen;
use super::typed::Table;
use super::typing::typer::Typer;
use super::typing::wish::{Shown, Wish, wishes};
use super::values::Values;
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
    screen: Screen,
    /// The decimal mark that the reader's numbers have proved.
    decimal: Option<Decimal>,
}

impl Assembler {
    /// If the rows continue a table that lies elsewhere, `above` is what its columns have shown there.
    pub fn first(mut raw: RawTable, options: &ReadOptions, above: &[Shown]) -> Result<(Table, Self)> {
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

        let mut wishes = wishes(&names, options);
        wishes.iter_mut().zip(above).for_each(|(wish, shown)| wish.shown = shown.clone());
        let index = names::Index::new(&names);
        let resolve = |col: &str| index.by_col(col).ok_or_else(|| names::unknown(&names, col, &source));
        for col in options.categorical.iter().chain(&options.numeric) {
            resolve(col)?;
        }
        for col in &options.ignore {
            left_out[resolve(col)?] = true;
        }
        options.keep_spelling.iter().try_for_each(|col| check_unique(&raw, &names, col))?;
        note_renamed(&raw.header, &names, &mut raw.remarks);
        let drop_row_numbers = may_number_rows && !left_out[0] && !wishes[0].keep_spelling;

        let mut wishes: Vec<_> =
            wishes.into_iter().zip(left_out).map(|(wish, left_out)| (!left_out).then_some(wish)).collect();
        let screen = Screen::new(&raw, &mut wishes, options, !above.is_empty())?;
        let (options, has_header) = (options.clone(), raw.header.is_some());
        let mut assembler = Self { options, names, has_header, wishes, blank, screen, decimal: None };
        let mut table = assembler.typed(raw)?;
        if table.rows() == 0 && above.is_empty() {
            return Err(Error::at(source, "every row repeats the header; add rows of data"));
        } else if drop_row_numbers && holds_row_numbers(&table.columns[0]) {
            table.columns.remove(0);
            assembler.wishes[0] = None;
            table
                .remarks
                .notes
                .push("the unnamed first column numbers the rows and is left out; name it to keep it".into());
        }
        Ok((table, assembler))
    }

    /// What each column has shown so far.
    pub fn shown(&self) -> Vec<Shown> {
        self.wishes.iter().map(|wish| wish.as_ref().map(|wish| wish.shown.clone()).unwrap_or_default()).collect()
    }

    pub fn later(&mut self, raw: RawTable) -> Result<Table> {
        if let Some(column) = self.blank.iter().find(|&&column| raw.columns.get(column).is_some_and(|c| !c.is_empty()))
            && self.options.expected.is_empty()
        {
            let message = format!("column {} has no name, and no cells above here; name it or empty it", column + 1);
            return Err(Error::at(raw.places.get(0), message));
        }
        self.typed(raw)
    }

    fn typed(&mut self, mut raw: RawTable) -> Result<Table> {
        self.screen.apply(&mut raw);
        let RawTable { columns, places, sparse, decimal, customary_decimal, mut remarks, .. } = raw;
        self.decimal = self.decimal.or(decimal);
        let all = columns.into_iter().zip(&self.names).zip(&mut self.wishes);
        let kept: Vec<_> = all.filter_map(|((raw, name), wish)| Some((raw, name, wish.as_mut()?))).collect();
        let wished = kept.iter().map(|(raw, _, wish)| (raw, &**wish));
        let typer = Typer::new(wished, [decimal, customary_decimal], &places, &self.options);
        let typed: Vec<_> = kept.into_par_iter().map(|(raw, name, wish)| typer.columns(name, raw, wish)).collect();
        let (mut columns, mut of_columns) = (Vec::new(), Remarks::default());
        for result in typed {
            let (own, its_remarks) = result?;
            columns.extend(own);
            of_columns.notes.extend(its_remarks.notes);
            of_columns.warnings.extend(its_remarks.warnings);
        }
        remarks.append(of_columns);
        let shown = self
            .names
            .iter()
            .zip(&self.wishes)
            .filter_map(|(name, wish)| Some((name, &wish.as_ref()?.shown.convention)));
        let mut taken = HashSet::default();
        if shown.clone().any(|(_, own)| own.list.is_some())
            && let Some(column) = columns.iter().find(|column| !taken.insert(column.name()))
        {
            let message =
                format!("{} is a column, and a member of a list too; rename one", names::quote(column.name()));
            return Err(Error::at(places.source(), message));
        }
        let (source_names, has_header) = (self.names.clone(), self.has_header);
        let conventions = Conventions::collect(shown, self.decimal);
        Ok(Table { columns, source_names, has_header, sparse, files: vec![], places, conventions, remarks })
    }
}

/// An error if COL is a name that the header has twice.
fn check_unique(raw: &RawTable, names: &[String], col: &str) -> Result<()> {
    let Some((header, column)) = raw.header.as_ref().zip(names::Index::new(names).by_name(col)) else { return Ok(()) };
    let mut same =
        (1..).zip(header).filter(|(_, name)| super::spelling::tidy(name) == *names[column]).map(|(at, _)| at);
    let Some((first, second)) = same.next().zip(same.next()) else { return Ok(()) };
    let message = format!(
        "columns {first} and {second} are both called {}; rename one, or give the position of the one that is meant and \
         --ignore the other if it is a copy",
        names::quote(&names[column])
    );
    Err(Error::at(raw.places.source(), message))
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
