//! What a model remembers of its table, and reading another table like it.

use std::sync::Arc;

use std::collections::BTreeMap;

use minrisk::{Column, Model};
use minrisk_core::model::prepared;
use minrisk_media::Encoders;
use serde::{Deserialize, Serialize};

use super::media::Media;
use super::tags::Tags;
use crate::table::folder::Expected;
use crate::table::{BLOCK, Blocks, Conventions, DateOrder, Decimal, Kind, ReadOptions, Separator, Source, Table};
use crate::{Error, Result};

/// The key of the model's note.
const NOTE: &str = "minrisk.table";
/// The most rows whose vectors are made at once, after training.
const MOST_VECTORS: usize = 20_000;
/// The most probabilities that are held at once, after training.
const MOST_PROBABILITIES: usize = 1 << 23;

/// The columns of a table and their roles. What the model does not itself hold is saved in its note, as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Schema {
    /// Empty if the inputs are sparse.
    #[serde(skip)]
    pub inputs: Vec<Column>,
    /// Empty for numbers.
    #[serde(skip)]
    pub classes: Vec<String>,
    /// Every column of the training table, in order, to name those of a file without a header.
    pub names: Vec<String>,
    pub targets: Vec<String>,
    /// If the targets are tags.
    pub tags: Option<Tags>,
    /// The column by which the targets are divided, and the answers multiplied.
    pub exposure: Option<String>,
    pub weight: Option<String>,
    pub count: Option<String>,
    pub group: Option<String>,
    /// In place of a column of groups, a pattern on the names of the files.
    pub group_pattern: Option<String>,
    pub time: Option<String>,
    /// For each input that is a vector, in order.
    pub media: Vec<Media>,
    /// Whether the table was a folder of files.
    pub folder: bool,
    /// The encoders that were named when those of `media` were opened.
    #[serde(skip)]
    pub encoders: Vec<String>,
    /// If the inputs came from a LIBSVM file, the index that each has there.
    pub sparse: Option<Vec<u32>>,
    pub missing: Vec<String>,
    pub dates: Option<DateOrder>,
    pub decimal: Option<Decimal>,
    pub separator: Option<Separator>,
    pub not_missing: Vec<String>,
    /// What was inferred of how the values are written.
    pub conventions: Conventions,
    /// The share of missing values of each input that had any.
    pub gaps: BTreeMap<String, f32>,
}

impl Schema {
    /// A model that was fitted on a matrix has no note: its table is its columns, and then its targets.
    pub fn from_model(model: &Model) -> Result<Self> {
        let mut schema = match model.note(NOTE) {
            Some(note) => serde_json::from_str(note).map_err(damaged)?,
            None => {
                let inputs = model.columns().iter().map(|column| column.name().to_owned());
                let targets = model.targets().to_vec();
                let tags = model.has_tags().then(|| Tags { names: targets.clone(), separator: None });
                Self { names: inputs.chain(targets.clone()).collect(), targets, tags, ..Self::default() }
            }
        };
        schema.classes = model.labels().to_vec();
        if schema.sparse.is_none() {
            schema.inputs = model.columns().to_vec();
        }
        let targets = if schema.is_one_hot() { model.labels() } else { model.targets() };
        let fits = schema.targets.len() == if schema.lists_tags() { 1 } else { targets.len() }
            && schema.tags.as_ref().map(|tags| &tags.names[..]) == model.has_tags().then_some(targets)
            && schema.sparse.iter().all(|used| used.len() == model.columns().len());
        if fits { Ok(schema) } else { Err(damaged("it does not fit the model")) }
    }

    /// The same with its encoders open, to code new rows by. It is made once for a model.
    pub fn ready(model: &Model, options: &ReadOptions) -> Result<Arc<Self>> {
        prepared(model, |schema: &Self| schema.encoders == options.encoders, || Self::with_encoders(model, options))
    }

    fn with_encoders(model: &Model, options: &ReadOptions) -> Result<Self> {
        let mut schema = Self::from_model(model)?;
        let encoders = Encoders::open_for(&options.encoders, schema.media.iter().map(|media| &media.map))?;
        let vectors = schema.inputs.iter().filter(|input| input.is_vector()).cloned();
        if !vectors.eq(schema.media.iter().map(Media::input)) {
            return Err(match model.note(NOTE) {
                Some(_) => damaged("it does not fit the model"),
                None => Error::Input("the model's vectors were not made from a table; give it a matrix".into()),
            });
        }
        schema.media.iter_mut().try_for_each(|media| media.map.load(&encoders))?;
        encoders.check_used(schema.media.iter().map(|media| &media.map))?;
        schema.encoders.clone_from(&options.encoders);
        Ok(schema)
    }

    pub fn attach(&self, model: Model) -> Model {
        model.with_note(NOTE, serde_json::to_string(self).expect("names and numbers are valid JSON"))
    }

    pub fn is_one_hot(&self) -> bool {
        self.targets.len() > 1 && !self.classes.is_empty()
    }

    /// The columns that a row must have to be answered.
    pub fn needed(&self) -> impl Iterator<Item = String> {
        self.inputs.iter().map(|input| input.name().to_owned()).chain(self.exposure.clone())
    }

    /// Whether one column lists each row's tags. An empty cell is then a row without any, and no missing target.
    pub fn lists_tags(&self) -> bool {
        self.tags.as_ref().is_some_and(|tags| tags.separator.is_some())
    }

    /// The targets, if they hold numbers.
    pub fn amounts(&self) -> &[String] {
        if self.classes.is_empty() && self.tags.is_none() { &self.targets } else { &[] }
    }

    /// Reads rows to predict, of which none may be dropped.
    pub fn read_inputs(&self, source: Source, options: &ReadOptions) -> Result<(Table, Blocks)> {
        self.open(source, &ReadOptions { every_row: true, ..self.options(options) }, false, BLOCK)
    }

    fn open(&self, source: Source, options: &ReadOptions, needs_targets: bool, size: usize) -> Result<(Table, Blocks)> {
        let media = self.media.iter().find(|media| media.files).or(self.media.first());
        let target = self.targets.first().filter(|_| needs_targets).map(String::as_str);
        let files = media.map(|media| {
            let expected =
                Expected { medium: media.map.medium(), input: &media.column, target, loose_texts: self.folder };
            Table::from_files(&source, Some(expected), self.inputs.len() > 1)
        });
        let (first, mut blocks) = match files.transpose()?.flatten() {
            Some(table) => Blocks::only(table),
            None => Blocks::open(source, options, &self.layouts(needs_targets), [size; 2])?,
        };
        let most = MOST_PROBABILITIES / self.classes.len().max(1);
        blocks.most_rows = if media.is_some() { most.min(MOST_VECTORS) } else { most };
        Ok((first, blocks))
    }

    /// Reads rows with their targets, in blocks of `size` bytes. `more` are the inputs of another model.
    pub fn read_examples(
        &self,
        source: Source,
        options: &ReadOptions,
        more: &[Column],
        size: usize,
    ) -> Result<(Table, Blocks)> {
        let mut options = self.options(options);
        // The last mention of a name holds. Numbers can be read as categories later, but not the other way round.
        let (categories, others): (Vec<_>, Vec<_>) = more.iter().partition(|column| expect(column).1 == Kind::Labels);
        options.expected.splice(..0, categories.into_iter().map(expect));
        // So can numbers be read as times.
        let is_number = |name: &str| self.inputs.iter().any(|own| own.name() == name && expect(own).1 == Kind::Numbers);
        options
            .expected
            .extend(others.into_iter().filter(|other| !other.is_date() || !is_number(other.name())).map(expect));
        if !self.amounts().is_empty() {
            options.expected.extend(self.targets.iter().map(|name| (name.clone(), Kind::Numbers)));
        } else {
            options.expected.extend(self.targets.iter().map(|name| (name.clone(), Kind::Labels)));
        }
        options.expected.extend(self.weight.iter().chain(&self.count).map(|name| (name.clone(), Kind::Numbers)));
        self.open(source, &options, true, size)
    }

    /// The given options, and for the rest those of training.
    pub fn options(&self, given: &ReadOptions) -> ReadOptions {
        let exposure = self.exposure.clone().map(|name| (name, Kind::Numbers));
        ReadOptions {
            missing: [&self.missing[..], &given.missing].concat(),
            not_missing: [&self.not_missing[..], &given.not_missing].concat(),
            conventions: self.conventions.clone(),
            dates: given.dates.or(self.dates),
            decimal: given.decimal.or(self.decimal),
            separator: given.separator.or(self.separator),
            sheet: given.sheet.clone(),
            header: given.header,
            keep_spelling: given.keep_spelling.clone(),
            expected: given.expected.iter().cloned().chain(self.inputs.iter().map(expect)).chain(exposure).collect(),
            ..ReadOptions::default()
        }
    }

    /// What the columns of a file without a header may be: those of training, with or without the targets, and with
    /// or without those that the model does not use.
    fn layouts(&self, needs_targets: bool) -> Vec<Vec<String>> {
        let inputs: foldhash::HashSet<&str> =
            self.inputs.iter().map(Column::name).chain(self.exposure.as_deref()).collect();
        let layout = |with_targets: bool, with_unused: bool| {
            let is_there = |name: &&String| match self.targets.contains(name) {
                true => with_targets,
                false => with_unused || inputs.contains(name.as_str()),
            };
            self.names.iter().filter(is_there).cloned().collect()
        };
        match needs_targets {
            true => vec![layout(true, true), layout(true, false)],
            false => vec![layout(true, true), layout(false, true), layout(false, false), layout(true, false)],
        }
    }
}

fn damaged(fault: impl std::fmt::Display) -> Error {
    Error::Input(format!("the model's note on its table is damaged ({fault}); fit it again"))
}

fn expect(column: &Column) -> (String, Kind) {
    let kind = match column.levels() {
        Some(_) => Kind::Labels,
        None if column.is_vector() => Kind::Labels,
        None if column.is_date() => Kind::Dates,
        None => Kind::Numbers,
    };
    (column.name().to_owned(), kind)
}
