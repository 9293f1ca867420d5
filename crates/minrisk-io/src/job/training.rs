//! The rows that a fit learns from: all of a table, or a sample of its parts.

use std::collections::{BTreeMap, BTreeSet};

use minrisk::Data;
use minrisk_core::sample_rows;
use minrisk_core::search::Hints;

use super::answered::{answered_rows, no_examples};
use super::coding::Coder;
use super::media::{self, Media, Setting};
use super::partitions::{Place, Store, Task};
use super::schema::Schema;
use super::tags::Tags;
use super::{FitOptions, Memory, domains, file_names, inputs, novelty, target};
use crate::table::names::quote;
use crate::table::{ReadOptions, Remarks, Sparse, Table};
use crate::{Error, Result};

pub(super) struct Training {
    pub schema: Schema,
    pub data: Data<'static>,
    /// What stands for the table in messages.
    pub source: String,
    pub remarks: Remarks,
    /// For a report or the out-of-fold answers, the table and each example's row of it.
    pub origin: Option<(Table, Vec<usize>)>,
    pub hints: Hints,
}

impl Training {
    pub fn from_table(table: Table, options: &FitOptions, memory: Memory) -> Result<Self> {
        let (mut remarks, source) = (table.remarks().clone(), table.source().to_owned());
        let schema = schema(&table, None, options, &mut remarks)?;
        let dense = schema.media.iter().filter(|media| !media.map.is_sparse());
        memory.check_vectors(table.rows(), dense.map(|media| media.input().width()).sum())?;
        let setting = Setting::new(&options.read, &options.progress);
        let mut coder = Coder::new(&schema, &setting);
        let data = coder.examples(&table)?.ok_or_else(|| coder.why_none())?;
        let paths =
            schema.media.iter().find(|media| media.files).map(|media| table.column(&media.column)).transpose()?;
        let groupings = paths.map_or(vec![], |paths| file_names::groupings(&paths.labels(), &coder.rows));
        let hints = Hints { counted: schema.count.is_some(), groupings };
        let origin = (options.report || options.held_out).then_some((table, std::mem::take(&mut coder.rows)));
        remarks.warnings.extend(coder.warnings());
        Ok(Self { schema, data, source, remarks, origin, hints })
    }

    /// A seeded sample, and with it a few rows of each class that it lacks.
    pub fn from_partitions(store: &dyn Store, options: &FitOptions, memory: Memory) -> Result<Self> {
        if options.tags.is_some() {
            let message = "--tags needs the whole table in one machine's memory; raise --memory, or give each tag a \
                           column of 0 and 1 and name each with --target";
            return Err(Error::Input(message.into()));
        }
        let survey = store.run(&Task::Survey(options.targets.clone()))?.survey;
        let rows: usize = survey.counts.iter().map(|(_, count)| count).sum();
        if rows == 0 {
            return Err(no_examples("the data", &options.targets));
        }
        let (mut counts, mut above) = (&survey.counts[..], 0);
        let place = |row: usize| {
            while row >= above + counts[0].1 {
                (above, counts) = (above + counts[0].1, &counts[1..]);
            }
            (counts[0].0, (row - above) as u32)
        };
        let drawn: BTreeSet<Place> =
            sample_rows(rows, memory.sample_rows(survey.cells[0] / survey.cells[1])?, options.seed)
                .map(place)
                .collect();
        let places: BTreeSet<Place> =
            survey.columns.iter().flat_map(|seen| seen.places()).chain(drawn.clone()).collect();
        let mut wanted: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
        places.iter().for_each(|&(part, at)| wanted.entry(part).or_default().push(at));
        let table = Table::join(store.run(&Task::Gather(options.targets.clone(), wanted))?.rows);

        let (source, mut remarks) =
            (table.source().to_owned(), Remarks { notes: survey.notes, warnings: survey.warnings.into_list() });
        let schema = schema(&table, Some(rows), options, &mut remarks)?;
        // Each pass makes its features anew, which only n-grams are quick enough for.
        if let Some(media) = schema.media.iter().find(|media| media.files || !media.map.is_sparse()) {
            let message = format!(
                "files and encoders, as for {}, need the whole table in one machine's memory; raise --memory, or use \
                 fewer rows",
                quote(&media.column)
            );
            return Err(Error::at(source, message));
        }
        remarks.warnings.extend(survey.unanswered.warning(&schema.targets));
        let setting = Setting::default();
        let mut coder = Coder::new(&schema, &setting);
        let data = coder.examples(&table)?.ok_or_else(|| no_examples(&source, &schema.targets))?;
        let (origins, places) = (coder.rows, Vec::from_iter(places));
        let (codes, is_drawn) = (
            if schema.classes.is_empty() {
                vec![]
            } else {
                data.targets().into_iter().map(|class| class as u32).collect()
            },
            origins.iter().map(|&row| drawn.contains(&places[row])).collect::<Vec<_>>(),
        );
        let classes: BTreeSet<u32> =
            codes.iter().zip(&is_drawn).filter(|(_, is)| **is).map(|(code, _)| *code).collect();
        let stays =
            |&row: &u32| is_drawn[row as usize] || codes.get(row as usize).is_some_and(|c| !classes.contains(c));
        let rows: Vec<u32> = (0..origins.len() as u32).filter(stays).collect();
        let origin = options.report.then(|| (table, rows.iter().map(|&row| origins[row as usize]).collect()));
        let hints = Hints { counted: schema.count.is_some(), groupings: vec![] };
        Ok(Self { schema, data: data.select(&rows), source, remarks, origin, hints })
    }
}

/// Gives each column its role. If `table` is a sample, `all_rows` counts the rows that have a target.
fn schema(table: &Table, all_rows: Option<usize>, options: &FitOptions, remarks: &mut Remarks) -> Result<Schema> {
    let targets = target::columns(table, &options.targets)?;
    let rows = if options.tags.is_some() { (0..table.rows()).collect() } else { answered_rows(table, &targets) };
    if rows.is_empty() {
        return Err(no_examples(table.source(), &targets.iter().map(|column| column.name()).collect::<Vec<_>>()));
    }
    let tags = Tags::find(table, &targets, &rows, (options, target::asked(options)?), &mut remarks.notes)?;
    let classes =
        if tags.is_some() { vec![] } else { target::classes(table, &targets, &rows, options, &mut remarks.notes)? };
    let targets: Vec<String> = targets.iter().map(|column| column.name().to_owned()).collect();
    let role = |col: &Option<String>, flag: &str| {
        let name = col.as_ref().map(|col| table.column(col)).transpose()?.map(|column| column.name().to_owned());
        match name {
            Some(name) if targets.contains(&name) => {
                Err(Error::Input(format!("{} is the target, so it cannot be {flag} too; change one", quote(&name))))
            }
            name => Ok(name),
        }
    };
    let is_pattern = options.group.as_ref().is_some_and(|col| table.column(col).is_err());
    let (weight, group) =
        (role(&options.weight, "--weight")?, if is_pattern { None } else { role(&options.group, "--group")? });
    let (time, count) = (role(&options.time, "--time")?, role(&options.count, "--count")?);
    let exposure = role(&options.exposure, "--exposure")?;
    if let Some(name) = &exposure {
        if [&weight, &count].contains(&&exposure) {
            let message = format!("{} is the exposure, which weighs its row already; name it only once", quote(name));
            return Err(Error::Input(message));
        }
        remarks
            .notes
            .push(format!("answers grow in step with the exposure {}, and risks are for one unit of it", quote(name)));
    }

    let sparse = table.sparse().map(Sparse::used);
    let setting = Setting::new(&options.read, &options.progress);
    let (mut inputs, found) = match sparse.as_deref() {
        Some([]) => return Err(Error::at(table.source(), "no row has a feature; write them as INDEX:VALUE")),
        Some(_) => (vec![], vec![]),
        None => {
            let ignored_time =
                time.as_ref().filter(|_| options.time.iter().any(|col| options.read.ignore.contains(col)));
            let taken: Vec<&String> = targets
                .iter()
                .chain(&weight)
                .chain(&count)
                .chain(&exposure)
                .chain(&group)
                .chain(ignored_time)
                .collect();
            domains::check_cost_columns(table, options.loss.as_ref(), &taken)?;
            let offered = table.columns().iter().filter(|column| !taken.iter().any(|name| *name == column.name()));
            inputs::choose(
                table,
                offered.collect(),
                (options, &setting),
                (&rows, all_rows.unwrap_or(rows.len())),
                remarks,
            )?
        }
    };
    if is_pattern && !found.iter().any(|found| found.cells.finds_files()) {
        role(&options.group, "--group")?;
    }
    let group_pattern = options.group.clone().filter(|_| is_pattern);
    group_pattern.iter().try_for_each(|text| media::pattern(text).map(drop))?;
    let outputs = tags.as_ref().map_or(classes.len().max(targets.len()), |tags| tags.names.len());
    let media = Media::fit(&found, &rows, outputs, options)?;
    remarks.notes.extend(media.iter().map(Media::note));
    inputs.extend(media.iter().map(Media::input));
    let ReadOptions { missing, not_missing, dates, decimal, separator, .. } = options.read.clone();
    let (names, folder) = (table.source_names().to_vec(), table.file(0).is_some());
    let schema = Schema {
        inputs,
        classes,
        names,
        targets,
        tags,
        exposure,
        weight,
        count,
        group,
        group_pattern,
        time,
        media,
        folder,
        encoders: options.read.encoders.clone(),
        sparse,
        missing,
        dates,
        decimal,
        separator,
        not_missing,
        conventions: table.conventions().clone(),
        gaps: novelty::gaps(table, &rows),
    };
    options.given_loss().iter().try_for_each(|loss| domains::check_rows(table, loss, schema.amounts(), &rows))?;
    Ok(schema)
}
