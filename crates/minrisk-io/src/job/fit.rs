//! From a table to the model of lowest risk.

use std::sync::Arc;
use std::time::Instant;

use minrisk::figures::{Assessment, Evaluation};
use minrisk::{Column, Model, Search};
use minrisk_core::partitions::Partitions;
use minrisk_core::pick;
use minrisk_core::search::{Extras, Outcome, Tuning};

use super::coding::{Coder, with_weight};
use super::evaluate::Grading;
use super::media::Setting;
use super::monotone::Monotone;
use super::partitions::{Cluster, Coded, Spill, Store};
use super::schema::Schema;
use super::training::Training;
use super::{Evidence, FitOptions, Memory, costs, held_out, ranks};
use crate::table::folder::CLASS;
use crate::table::{Blocks, Cells, Remarks, Source, Table};
use crate::{Error, Result};

/// The result of [`fit`]. It prints as a summary for people, without the warnings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// The chosen model, fitted on every row.
    pub model: Model,
    /// How it did on the test rows.
    pub test: Option<Evaluation>,
    /// What was inferred, each with the flag that changes it.
    pub notes: Vec<String>,
    /// What the user should check.
    pub warnings: Vec<String>,
    /// If they were asked for: each tested row's answer by a fit that had not seen it. The columns are `row`, which counts
    /// the table's rows from 1, `truth`, and those of [`predict`](super::predict()) with probabilities.
    pub held_out: Option<Vec<(String, Cells)>>,
    /// The figures of the winner's out-of-fold answers, and what a report shows of them.
    pub(crate) out_of_fold: Arc<Evaluation>,
    pub(crate) evidence: Option<Arc<(Tuning, Evidence)>>,
}

impl Fit {
    /// The model's risk, and all else that the search measured.
    ///
    /// # Panics
    ///
    /// If `model` was replaced by one that no search chose.
    pub fn assessment(&self) -> &Assessment {
        self.model.assessment().expect("a search assesses its model")
    }
}

/// Reads a table, infers what the options leave open, and searches for the model of lowest risk.
pub fn fit(data: impl Into<Source>, options: &FitOptions) -> Result<Fit> {
    let (start, memory) = (Instant::now(), options.memory.unwrap_or_default());
    let data = data.into();
    if let Some(table) = Table::from_files(&data, None, !options.targets.is_empty())? {
        let mut options = options.clone();
        options.targets.extend(options.targets.is_empty().then(|| CLASS.into()));
        return finish(Training::from_table(table, &options, memory)?, None, &options, memory, start);
    }
    let (first, mut blocks) = Blocks::open(data, &options.reading(), &[], memory.blocks())?;
    // A mistaken target is better told before a long read.
    super::target::columns(&first, &options.targets)?;
    let mut next = blocks.next()?;
    if next.is_none() && (memory.holds(first.cells(), options.plain_features) || first.sparse().is_some()) {
        return finish(Training::from_table(first, options, memory)?, None, options, memory, start);
    }
    check_no_held_out(options)?;
    let mut spill = Spill::new(memory.blocks()[1]);
    spill.push(first)?;
    while let Some(table) = next {
        spill.push(table)?;
        next = blocks.next()?;
    }
    spill.allow_states(memory.states());
    let mut training = Training::from_partitions(&spill, options, memory)?;
    let note = "the table is too large for the memory, so the search runs on a sample and its winner is fitted in \
                passes over the disk (--memory changes this)";
    training.remarks.notes.push(note.into());
    finish(training, Some(&spill), options, memory, start)
}

/// The same job on a table whose parts lie on other machines. Only a sample comes to this one.
pub fn fit_on_cluster(cluster: &dyn Cluster, options: &FitOptions) -> Result<Fit> {
    let (start, memory) = (Instant::now(), options.memory.unwrap_or_default());
    check_no_held_out(options)?;
    let mut training = Training::from_partitions(&cluster, options, memory)?;
    training.remarks.notes.push("the search runs on a sample, and its winner is fitted on every partition".into());
    finish(training, Some(&cluster), options, memory, start)
}

fn check_no_held_out(options: &FitOptions) -> Result<()> {
    let message = "--held-out needs all rows in one machine's memory; raise --memory, or leave it out";
    if options.held_out { Err(Error::Input(message.into())) } else { Ok(()) }
}

fn finish(
    training: Training,
    store: Option<&dyn Store>,
    options: &FitOptions,
    memory: Memory,
    start: Instant,
) -> Result<Fit> {
    let Training { schema, data, source, remarks: Remarks { mut notes, mut warnings }, origin, hints } = training;
    let setting = Setting::new(&options.read, &options.progress);
    let test = options.test.clone().map(|source| read_test(&schema, &setting, source, options, memory)).transpose()?;
    let mut search = search(&schema, options);
    // By default a table that fits gives the same model on every machine.
    if store.is_some() || options.memory.is_some() || super::memory::ulimit().is_some() {
        search = search.memory(memory.0);
    }
    // The costs must cover the test rows' classes too, and that is better learned before the search.
    let classes = test.as_ref().map_or(&schema.classes, |(_, classes)| classes);
    let of_classes = options.loss_of_classes.as_ref().filter(|_| !classes.is_empty()).map(|loss| loss(classes));
    if let Some(loss) = of_classes.transpose()?.as_ref().or(options.given_loss().as_ref()) {
        search = search.loss(costs::in_labels(loss, classes, &mut warnings)?);
    }
    if let Some(limit) = options.time_limit {
        search = search.time_limit(limit.left_to_search(start));
    }
    let monotone = Monotone::new(options, &schema, &source)?;
    let search = monotone.constrain(ranks::with_positive(search, &schema, options)?);
    let coded = store.map(|store| Coded::new(store, &schema));
    let extras = Extras {
        partitions: coded.as_ref().map(|coded| coded as &dyn Partitions),
        hints: Some(&hints),
        tuning: options.report,
    };
    let Outcome { model, details } =
        minrisk_core::search::search(&search, &data, extras).map_err(|error| match error.into() {
            Error::Input(message) if !message.starts_with(&source) => Error::at(source, message),
            other => other,
        })?;
    notes.extend(monotone.note(&model));
    let finding = model.assessment().and_then(|found| found.dependence.as_ref());
    notes.extend(finding.map(|finding| format!("{finding} (--split, --group or --time changes this)")));
    warnings.extend(model.warnings().iter().map(ToString::to_string).chain(ranks::overlooked(&model)));
    let measure = |(test, _): (Spill, _)| {
        let mut grading = Grading::new(&model, &schema, &setting, model.loss());
        (0..test.count()).try_for_each(|part| grading.add(&test.read(part)?))?;
        grading.finish(&mut warnings).map(|(evaluation, _)| evaluation)
    };
    let test = test.map(measure).transpose()?;
    let (mut evidence, mut held_out) = (None, None);
    if let Some((table, origins)) = origin {
        let ((data, origins), fitted) = (with_weight(&data, &origins), (&model, &schema, &setting));
        if let Some(tuning) = details.tuning.clone() {
            let mut shown = Evidence { diagnostics: details.grades.diagnostics(&model)?, ..Evidence::default() };
            shown.add(fitted, &details.grades, &table, &pick(&origins, 1, &details.rows))?;
            shown.add_points(&model, &data);
            evidence = Some(Arc::new((tuning, shown)));
        }
        held_out =
            options.held_out.then(|| held_out::columns(fitted, &details, &data, (&table, &origins))).transpose()?;
    }
    let out_of_fold = Arc::new(details.grades.evaluation(&model)?);
    Ok(Fit { model: schema.attach(model), test, notes, warnings, held_out, out_of_fold, evidence })
}

/// The test rows, checked, and the classes of both tables.
fn read_test(
    schema: &Schema,
    setting: &Setting,
    source: Source,
    options: &FitOptions,
    memory: Memory,
) -> Result<(Spill, Vec<String>)> {
    let (mut coder, size) = (Coder::new(schema, setting), memory.blocks()[1]);
    let mut spill = Spill::new(size);
    coder.only_checks = true;
    Blocks::visit(schema.read_examples(source, &options.read, &[], size)?, |table| {
        coder.examples(&table)?;
        spill.push(table)
    })?;
    coder.check_any()?;
    Ok((spill, coder.classes))
}

fn search(schema: &Schema, options: &FitOptions) -> Search {
    let targets = if schema.is_one_hot() { vec![schema.targets.join(", ")] } else { schema.targets.clone() };
    let mut search =
        Search::new().targets(targets).plain_features(options.plain_features).seed(options.seed).split(options.split);
    search = search.columns(match &schema.sparse {
        Some(used) => used.iter().map(|index| Column::number(format!("x{index}"))).collect(),
        None => schema.inputs.clone(),
    });
    if let Some(tags) = &schema.tags {
        search = search.tags(tags.names.clone());
    }
    if let Some(model) = &options.model {
        search = search.model(model);
    }
    if let Some(penalty) = options.penalty {
        search = search.penalty(penalty);
    }
    if let Some(neighbors) = options.neighbors {
        search = search.neighbors(neighbors);
    }
    if let Some(progress) = options.progress.clone() {
        search = search.progress(move |share, step: &str| progress(share, step));
    }
    search
}
