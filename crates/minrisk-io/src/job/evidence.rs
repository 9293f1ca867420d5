//! What a report shows of the rows themselves.

use std::path::PathBuf;

use minrisk::{Data, Model};
use minrisk_core::model::Grades;
use minrisk_core::model::{Diagnostics, Mistake};
use minrisk_core::sample_rows;
use minrisk_media::Medium;

use super::media::Setting;
use super::schema::Schema;
use crate::Result;
use crate::table::{Table, names};

const MISTAKES: usize = 12;
const POINTS: usize = 400;
/// Of a mistake's row.
const CELLS: usize = 5;

#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    pub mistakes: Vec<(Mistake, Row)>,
    /// If there are at most two inputs, and no vectors: some rows' inputs, and their class or first target.
    pub points: Vec<[f64; 3]>,
    pub diagnostics: Diagnostics,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub place: String,
    /// The names and the contents of its most important inputs.
    pub cells: Vec<(String, String)>,
    pub file: Option<(Medium, PathBuf)>,
}

impl Evidence {
    /// Takes the mistakes among the last grades, whose rows of `table` are `rows`.
    pub(super) fn add(
        &mut self,
        (model, schema, setting): (&Model, &Schema, &Setting),
        grades: &Grades,
        table: &Table,
        rows: &[usize],
    ) -> Result<()> {
        let first = grades.count() - rows.len();
        let found = grades.mistakes(model, first, MISTAKES)?.into_iter();
        self.mistakes.extend(
            found.map(|mistake| (mistake.clone(), describe(model, schema, setting, table, rows[mistake.at - first]))),
        );
        self.mistakes.sort_by(|a, b| a.0.order(&b.0));
        self.mistakes.truncate(MISTAKES);
        Ok(())
    }

    /// Takes some of these examples, until there are enough.
    pub(super) fn add_points(&mut self, model: &Model, data: &Data) {
        let (columns, x) = (model.columns(), data.inputs());
        if columns.len() <= 2 && !columns.iter().any(minrisk::Column::is_vector) && self.points.len() < POINTS {
            let (truths, outputs) = (data.targets(), model.targets().len());
            let point = |i: usize| [x.get(i, 0), x.get(i, columns.len() - 1), truths[i * outputs]];
            let rows = sample_rows(data.rows(), POINTS - self.points.len(), 0);
            self.points.extend(rows.map(point).filter(|point| !point.iter().any(|x| x.is_nan())));
        }
    }
}

fn describe(model: &Model, schema: &Schema, setting: &Setting, table: &Table, row: usize) -> Row {
    let present: Vec<String> = table.columns().iter().map(|column| column.name().to_owned()).collect();
    let (index, one) = (names::Index::new(&present), table.select(&[row as u32]));
    let column = |name: &str| index.by_name(name).map(|at| &one.columns()[at]);
    let ranked = model.assessment().into_iter().flat_map(|found| &found.importance).map(|of| of.column.as_str());
    let names: indexmap::IndexSet<&str> = ranked.chain(schema.inputs.iter().map(minrisk::Column::name)).collect();
    let cell = |name: &str| {
        Some((name.to_owned(), column(name)?.labels().get(0).unwrap_or("(missing)").chars().take(400).collect()))
    };
    let mut files = schema
        .media
        .iter()
        .filter_map(|media| Some((media.map.medium(), media.cells(&one, column(&media.column)?, setting).path(0)?)));
    match table.file(row) {
        Some(path) => Row { place: path.display().to_string(), cells: vec![], file: files.next() },
        None => Row {
            place: table.place(row).to_string(),
            cells: names.into_iter().filter_map(cell).take(CELLS).collect(),
            file: files.find(|(medium, _)| *medium != Medium::Sound),
        },
    }
}
