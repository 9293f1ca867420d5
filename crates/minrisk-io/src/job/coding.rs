//! From a table's columns to the matrix, targets and weights that a model takes.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use minrisk::{Data, Matrix};
use minrisk_core::pick;

use super::answered::{Unanswered, answered_rows, is_missing, no_examples};
use super::counts::repeated;
use super::labels;
use super::media::{self, Damaged, Rows, Setting};
use super::schema::Schema;
use super::tags::indicator;
use super::warnings::Warnings;
use crate::table::names::{Index, is_generated, list, quote};
use crate::table::{Column, Labels, Sparse, Table, Values};
use crate::{Error, Result};

/// Codes the blocks of one table as a schema says, with one numbering of their classes and groups.
pub(super) struct Coder<'a> {
    schema: &'a Schema,
    setting: &'a Setting,
    /// Those of the schema, and then any new ones.
    pub classes: Vec<String>,
    groups: IndexSet<String, RandomState>,
    unanswered: Unanswered,
    /// What stands for the table in messages.
    source: Option<String>,
    /// Whether any row could be used.
    has_rows: bool,
    /// The first file that could not be used, with the cause.
    unusable: Option<String>,
    warnings: Warnings,
    /// Whether no vector is made, because the table is only checked.
    pub only_checks: bool,
    /// The rows of the table that the last examples came from.
    pub rows: Vec<usize>,
}

/// Codes one block.
struct Block<'a> {
    schema: &'a Schema,
    setting: &'a Setting,
    table: &'a Table,
    warnings: Vec<String>,
}

impl<'a> Coder<'a> {
    pub fn new(schema: &'a Schema, setting: &'a Setting) -> Self {
        let (groups, unanswered, warnings) = Default::default();
        Self {
            schema,
            setting,
            classes: schema.classes.clone(),
            groups,
            unanswered,
            source: None,
            has_rows: false,
            unusable: None,
            only_checks: false,
            rows: vec![],
            warnings,
        }
    }

    /// The rows that have a target, as examples, unless none has any weight.
    pub fn examples(&mut self, table: &Table) -> Result<Option<Data<'static>>> {
        let (schema, mut block) =
            (self.schema, Block { schema: self.schema, setting: self.setting, table, warnings: vec![] });
        self.source.get_or_insert_with(|| table.source().to_owned());
        let targets = block.columns(schema.targets.iter().map(String::as_str), "the true answers")?;
        let rows = if schema.lists_tags() { (0..table.rows()).collect() } else { answered_rows(table, &targets) };
        self.unanswered.merge(Unanswered::count(table, &rows));
        let weights =
            block.role(&schema.weight, "weight", &rows)?.map(|column| weights(table, column, &rows)).transpose()?;
        let counts =
            block.role(&schema.count, "count", &rows)?.map(|column| counts(table, column, &rows)).transpose()?;
        let exposures = block.exposures(&rows, &targets)?;
        let counts_for_nothing =
            |at: usize| weights.iter().chain(&counts).chain(&exposures).any(|factors| factors[at] == 0.0);
        if (0..rows.len()).all(counts_for_nothing) {
            return Ok(None);
        }
        let (x, damaged) = block.inputs(&rows, self.only_checks)?;
        let mut data = if schema.is_one_hot() {
            Data::coded(x, one_hot(table, &targets, &rows)?, schema.classes.clone())?
        } else if let Some(tags) = &schema.tags {
            Data::numbers(x, tags.indicators(table, &targets, &rows, &mut block.warnings)?)?
        } else if schema.classes.is_empty() {
            let columns = targets.iter().map(|column| numbers(table, column)).collect::<Result<Vec<_>>>()?;
            let values = rows.iter().flat_map(|&row| columns.iter().map(move |values| values[row]));
            Data::numbers(x, values.collect::<Vec<_>>())?
        } else {
            Data::coded(x, block.classes(targets[0], &rows, &mut self.classes), self.classes.clone())?
        };
        if let Some(weights) = weights {
            data = data.weights(weights)?;
        }
        if let Some(exposures) = exposures {
            data = data.exposure(&exposures)?;
        }
        if let Some(column) = block.role(&schema.group, "group", &rows)? {
            let groups = column.labels();
            let numbers: Vec<_> = groups.levels.iter().map(|level| self.groups.insert_full(level.clone()).0).collect();
            data =
                data.groups(rows.iter().map(|&row| numbers[groups.codes[row] as usize] as u32).collect::<Vec<_>>())?;
        } else if let Some((pattern, media)) = schema.group_pattern.as_ref().zip(schema.media.iter().find(|m| m.files))
        {
            let column = block.columns([media.column.as_str()].into_iter(), "the groups")?[0];
            let (cells, pattern) = (media.cells(table, column, self.setting), media::pattern(pattern)?);
            let number = |&row: &usize| Ok(self.groups.insert_full(cells.group(row, &pattern)?).0 as u32);
            data = data.groups(rows.iter().map(number).collect::<Result<Vec<_>>>()?)?;
        }
        if let Some(column) = block.role(&schema.time, "time", &rows)? {
            let times = if let Values::Dates(days) = column.values() { days.into() } else { numbers(table, column)? };
            data = data.times(rows.iter().map(|&row| times[row]).collect::<Vec<_>>())?;
        }
        let count = rows.len();
        self.rows = rows;
        let mut origins: Vec<u32> = (0..count as u32).collect();
        if let Some(counts) = counts {
            (data, origins) = repeated(&data, &counts)?;
            self.rows = pick(&self.rows, 1, &origins);
        }
        if !damaged.0.is_empty() {
            let is_whole =
                |at: &u32| damaged.0.binary_search_by_key(&(origins[*at as usize] as usize), |(at, _)| *at).is_err();
            let whole: Vec<u32> = (0..origins.len() as u32).filter(is_whole).collect();
            (data, self.rows) = (data.select(&whole), pick(&self.rows, 1, &whole));
        }
        self.note(block, &damaged, count, "are left out");
        let data = Some(data).filter(|data| (0..data.rows()).any(|row| data.weight(row) > 0.0));
        self.has_rows |= data.is_some();
        Ok(data)
    }

    /// The inputs of every row, and the rows that can have no answer.
    pub fn inputs(&mut self, table: &Table) -> Result<(Matrix<'static>, Vec<usize>)> {
        let mut block = Block { schema: self.schema, setting: self.setting, table, warnings: vec![] };
        let (x, damaged) = block.inputs(&(0..table.rows()).collect::<Vec<_>>(), false)?;
        self.source.get_or_insert_with(|| table.source().to_owned());
        self.has_rows |= damaged.0.len() < table.rows().max(1);
        self.note(block, &damaged, table.rows(), "get an empty answer");
        Ok((x, damaged.0.into_iter().map(|(row, _)| row).collect()))
    }

    /// The exposure of each of these rows, if the model's answers are for one unit of that.
    pub fn exposures(&self, table: &Table, rows: &[usize]) -> Result<Option<Vec<f64>>> {
        let block = Block { schema: self.schema, setting: self.setting, table, warnings: vec![] };
        block.exposures(rows, &[])
    }

    /// Keeps the warnings of a block of so many rows, and its first damaged file.
    fn note(&mut self, block: Block, damaged: &Damaged, rows: usize, fate: &str) {
        if let Some((_, cause)) = damaged.0.first() {
            self.unusable.get_or_insert_with(|| cause.clone());
        }
        self.warnings.add([block.warnings, damaged.warnings(rows, fate)].concat());
    }

    /// An error unless some block has had a row to use.
    pub fn check_any(&self) -> Result<()> {
        if self.source.is_some() && !self.has_rows { Err(self.why_none()) } else { Ok(()) }
    }

    /// Why no row could be used.
    pub fn why_none(&self) -> Error {
        let at = self.source.as_deref().unwrap_or_default();
        match &self.unusable {
            None => no_examples(at, &self.schema.targets),
            // The source is that file.
            Some(cause) if cause.starts_with(&format!("{at}: ")) => Error::Input(cause.clone()),
            Some(cause) => Error::at(at, format!("none of its files can be used, such as {cause}")),
        }
    }

    pub fn warnings(self) -> Vec<String> {
        self.unanswered.warning(&self.schema.targets).into_iter().chain(self.warnings.into_list()).collect()
    }
}

impl<'a> Block<'a> {
    fn inputs(&mut self, rows: &[usize], only_checks: bool) -> Result<(Matrix<'static>, Damaged)> {
        let (schema, table) = (self.schema, self.table);
        match (&schema.sparse, table.sparse()) {
            (Some(used), Some(sparse)) => return Ok((sparse_rows(sparse, rows, used)?, Damaged::default())),
            (Some(_), None) => {
                return Err(Error::at(table.source(), "the model was fitted on a LIBSVM file; give it another"));
            }
            (None, _) => {}
        }
        let columns = self.columns(schema.inputs.iter().map(minrisk::Column::name), "the model")?;
        let (scalars, vectors) = columns.split_at(columns.len() - schema.media.len());
        let mut x = Vec::with_capacity(rows.len() * scalars.len());
        for (input, column) in schema.inputs.iter().zip(scalars) {
            match (input.levels(), column.values()) {
                (Some(levels), _) => x.extend(self.categories(column, levels, rows)),
                (None, Values::Dates(days)) if input.is_date() => x.extend(rows.iter().map(|&row| days[row])),
                // Another model, which this one is compared with, takes the same digits as amounts.
                (None, Values::Numbers(numbers)) if input.is_date() => {
                    let days = schema.conventions.days(input.name(), numbers);
                    let days = days.ok_or_else(|| {
                        Error::at(table.source(), format!("{} holds no dates; correct it", quote(input.name())))
                    })?;
                    x.extend(rows.iter().map(|&row| days[row]));
                }
                (None, _) => {
                    let values = numbers(table, column)?;
                    x.extend(rows.iter().map(|&row| values[row]));
                }
            }
        }
        if vectors.is_empty() || only_checks {
            x.resize(x.len().max(rows.len()), 0.0);
            return Ok((Matrix::by_columns(x, scalars.len().max(1))?, Damaged::default()));
        }
        let media =
            schema.media.iter().zip(vectors).map(|(media, column)| (media, media.cells(table, column, self.setting)));
        Rows { rows, scalars: &x, media: media.collect(), setting: self.setting }.matrix()
    }

    /// Each name's column, if the table has it.
    fn find<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<(&'n str, Option<&'a Column>)> {
        let present: Vec<String> = self.table.columns().iter().map(|column| column.name().to_owned()).collect();
        let (index, columns) = (Index::new(&present), self.table.columns());
        let names: Vec<&str> = names.collect();
        let wanted: foldhash::HashSet<&str> = names.iter().copied().collect();
        // Where a model has both `a` and `A`, neither may stand in for the other.
        let is_free = |name: &str, column: &Column| column.name() == name || !wanted.contains(column.name());
        let find = |name| index.by_name(name).map(|at| &columns[at]).filter(|column| is_free(name, column));
        names.iter().map(|&name| (name, find(name))).collect()
    }

    fn columns<'n>(&self, names: impl Iterator<Item = &'n str>, purpose: &str) -> Result<Vec<&'a Column>> {
        let (table, found) = (self.table, self.find(names));
        let absent: Vec<&str> = found.iter().filter(|(_, column)| column.is_none()).map(|(name, _)| *name).collect();
        if !table.has_header() && table.source_names() != self.schema.names {
            let (found, trained) = (table.source_names().len(), &self.schema.names);
            let order =
                if trained.iter().all(|name| is_generated(name)) { "the same" } else { "a header, or the same" };
            let message = format!(
                "there is no header, and there are {found} columns where training had {}; give it {order} columns in \
                 the same order",
                trained.len()
            );
            return Err(Error::at(table.source(), message));
        } else if !absent.is_empty() {
            let (absent, present) = (list(absent.iter(), 8), list(table.source_names().iter(), 12));
            let message =
                format!("there is no column {absent}, needed for {purpose}; add it, or rename one of {present}");
            return Err(Error::at(table.source(), message));
        }
        Ok(found.into_iter().filter_map(|(_, column)| column).collect())
    }

    /// The column of weights, groups or times, which must have a value in each row if it is there at all.
    fn role(&mut self, name: &Option<String>, role: &str, rows: &[usize]) -> Result<Option<&'a Column>> {
        let Some(name) = name else { return Ok(None) };
        let Some(column) = self.find([name.as_str()].into_iter())[0].1 else {
            let (source, name) = (self.table.source(), quote(name));
            self.warnings.push(format!("{source} has no {role} column {name}, so its risk is measured without one"));
            return Ok(None);
        };
        match rows.iter().find(|&&row| is_missing(column, row)) {
            Some(&row) => Err(Error::at(
                self.table.cell(row, name),
                format!("the {role} is missing; fill it in or delete the row"),
            )),
            None => Ok(Some(column)),
        }
    }

    /// Those of these rows, if there is an exposure. Where it is 0, so must these targets be.
    fn exposures(&self, rows: &[usize], targets: &[&Column]) -> Result<Option<Vec<f64>>> {
        let Some(name) = &self.schema.exposure else { return Ok(None) };
        let (table, column) = (self.table, self.columns([name.as_str()].into_iter(), "the exposure")?[0]);
        let totals = targets.iter().map(|target| numbers(table, target)).collect::<Result<Vec<_>>>()?;
        let exposures = numbers(table, column)?;
        let checked = |&row: &usize| {
            let fault = match exposures[row] {
                exposure if exposure.is_nan() => "the exposure is missing; fill it in or delete the row".into(),
                exposure if exposure < 0.0 => format!("the exposure {exposure} is negative; correct it"),
                0.0 if totals.iter().any(|totals| totals[row] != 0.0) => {
                    "the exposure is 0, but the target is not; correct one".into()
                }
                exposure => return Ok(exposure),
            };
            Err(Error::at(table.cell(row, column.name()), fault))
        };
        rows.iter().map(checked).collect::<Result<_>>().map(Some)
    }

    /// The position among `known` of each of a column's levels.
    fn positions(&mut self, name: &str, labels: &Labels, known: &[String]) -> Vec<Option<usize>> {
        let (found, respelled) = labels::find(&labels.levels, known);
        let column = format!("{}, column {}", self.table.source(), quote(name));
        self.warnings.extend(respelled.map(|warning| format!("{column}: {warning}")));
        found
    }

    fn categories(&mut self, column: &Column, known: &[String], rows: &[usize]) -> Vec<f64> {
        let labels = column.labels();
        let positions = self.positions(column.name(), &labels, known);
        let code = |row: usize| positions.get(labels.codes[row] as usize).map(|at| at.unwrap_or(known.len()) as f64);
        rows.iter().map(|&row| code(row).unwrap_or(f64::NAN)).collect()
    }

    /// Each row's position among `classes`, to which new ones are added.
    fn classes(&mut self, column: &Column, rows: &[usize], classes: &mut Vec<String>) -> Vec<u32> {
        let labels = column.labels();
        let mut positions = self.positions(column.name(), &labels, classes);
        let is_new = |row: &&usize| positions[labels.codes[**row] as usize].is_none();
        let new_rows: Vec<usize> = rows.iter().filter(is_new).copied().collect();
        if let Some(&first) = new_rows.first() {
            let (place, new) =
                (self.table.cell(first, column.name()), list(labels::used(&labels, &new_rows).iter(), 5));
            let (count, rows) = (new_rows.len(), rows.len());
            self.warnings.push(format!(
                "{place}: {new} did not occur in training; the model never gives such an answer ({count} of {rows} rows)"
            ));
        }
        let mut code = |level: usize| {
            *positions[level].get_or_insert_with(|| {
                classes.push(labels.levels[level].clone());
                classes.len() - 1
            }) as u32
        };
        rows.iter().map(|&row| code(labels.codes[row] as usize)).collect()
    }
}

/// The first row of a column of labels that is plainly not a number.
pub(super) fn first_misfit(column: &Column) -> Option<usize> {
    let Values::Labels(labels) = column.values() else { return None };
    (0..labels.codes.len()).find(|&row| labels.get(row).is_some_and(|label| label.parse::<f64>().is_err()))
}

/// Digits that were taken for codes are numbers too, where numbers are needed.
pub(super) fn numbers<'c>(table: &Table, column: &'c Column) -> Result<Cow<'c, [f64]>> {
    match column.values() {
        Values::Numbers(values) => return Ok(values.into()),
        Values::Labels(labels) if labels.levels.iter().all(|level| level.parse().is_ok_and(f64::is_finite)) => {
            let number = |row: usize| labels.get(row).and_then(|label| label.parse().ok()).unwrap_or(f64::NAN);
            return Ok((0..table.rows()).map(number).collect());
        }
        _ => {}
    }
    let row = first_misfit(column).or_else(|| (0..table.rows()).find(|&row| !is_missing(column, row))).unwrap_or(0);
    let text = quote(column.labels().get(row).unwrap_or_default());
    let message = format!("{text} is not a number, which this column must hold; correct it, or choose another column");
    Err(Error::at(table.cell(row, column.name()), message))
}

fn weights(table: &Table, column: &Column, rows: &[usize]) -> Result<Vec<f64>> {
    let weights = numbers(table, column)?;
    match rows.iter().find(|&&row| weights[row] < 0.0) {
        Some(&row) => {
            let message = format!("the weight {} is negative; make it 0 or more", weights[row]);
            Err(Error::at(table.cell(row, column.name()), message))
        }
        None => Ok(rows.iter().map(|&row| weights[row]).collect()),
    }
}

/// Above this, a float no longer holds every whole number.
const HIGHEST_COUNT: f64 = 9e15;

pub(super) fn counts(table: &Table, column: &Column, rows: &[usize]) -> Result<Vec<f64>> {
    let counts = numbers(table, column)?;
    match rows.iter().find(|&&row| !(0.0..=HIGHEST_COUNT).contains(&counts[row]) || counts[row].fract() != 0.0) {
        Some(&row) => {
            let message = format!("{} is no count; make it a whole number from 0, or use --weight", counts[row]);
            Err(Error::at(table.cell(row, column.name()), message))
        }
        None => Ok(rows.iter().map(|&row| counts[row]).collect()),
    }
}

/// For each row, which of the columns holds its single 1 or `true`.
pub(super) fn one_hot(table: &Table, columns: &[&Column], rows: &[usize]) -> Result<Vec<u32>> {
    let class = |&row: &usize| {
        let mut set = columns.iter().map(|column| indicator(column, row)).zip(0..).filter(|(bit, _)| *bit != Some(0.0));
        match (set.next(), set.next()) {
            (Some((Some(1.0), class)), None) => Ok(class),
            _ => Err(Error::at(
                table.place(row),
                "several targets are classes only if each row has a single 1 and otherwise 0; correct the row, or fit \
                 one --target at a time",
            )),
        }
    };
    rows.iter().map(class).collect()
}

/// Features that are not among `used` were 0 in every training row, so the model has no use for them.
fn sparse_rows(sparse: &Sparse, rows: &[usize], used: &[u32]) -> Result<Matrix<'static>> {
    // Counted from 1, so that the pages of unused indices are never written.
    let mut places = vec![0u32; sparse.columns];
    for (&index, place) in used.iter().zip(1..).filter(|(index, _)| (**index as usize) < sparse.columns) {
        places[index as usize] = place;
    }
    let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for &row in rows {
        for at in sparse.row_starts[row]..sparse.row_starts[row + 1] {
            if let Some(column) = places[sparse.indices[at] as usize].checked_sub(1) {
                indices.push(column);
                values.push(sparse.values[at]);
            }
        }
        let too_many = |_| Error::Input(format!("there are over {} sparse values; use fewer rows", u32::MAX));
        starts.push(u32::try_from(indices.len()).map_err(too_many)?);
    }
    Ok(Matrix::sparse_rows(starts, indices, values as Vec<f64>, used.len())?)
}

/// The examples of positive weight, and of the `rows` that all came from, theirs.
pub(super) fn with_weight<'a>(data: &Data<'a>, rows: &[usize]) -> (Data<'a>, Vec<usize>) {
    let kept: Vec<u32> = (0..data.rows() as u32).filter(|&row| data.weight(row as usize) > 0.0).collect();
    (if kept.len() < data.rows() { data.select(&kept) } else { data.clone() }, pick(rows, 1, &kept))
}
