//! A model's risk on a table, alone or beside another model's.

use std::sync::Arc;

use minrisk::figures::{Evaluation, Subgroup};
use minrisk::{Loss, Model, Risk};
use minrisk_core::model::Grades;

use super::coding::{Coder, with_weight};
use super::media::Setting;
use super::novelty::Novelty;
use super::other_answers::{Answers, Gathered};
use super::schema::Schema;
use super::subgroups::Subgroups;
use super::warnings::Warnings;
use super::{Evidence, Progress, costs, domains};
use crate::summary::text::Units;
use crate::table::names::list;
use crate::table::{BLOCK, Blocks, ReadOptions, Source, Table};
use crate::{Error, Result};

/// How to [`evaluate`].
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct EvaluateOptions {
    /// `--loss` or `--costs`: the loss to decide and to judge by, if not the model's own.
    pub loss: Option<Loss>,
    /// `--against`: a model to compare with, on the same rows and under the same loss.
    pub against: Option<Model>,
    /// `--against-column`: another tool's answers to compare with, in place of a model.
    pub against_answers: Option<Answers>,
    /// `--by`: a COL, for each of whose values the figures are also given.
    pub by: Option<String>,
    /// `--report`: whether to keep what [`Evaluated::html`] shows.
    pub report: bool,
    /// How to read the table, where it differs from the training table.
    pub read: ReadOptions,
    /// Whom to tell how the reading of texts and files is going.
    pub progress: Option<Progress>,
}

/// The result of [`evaluate`]. It prints as a summary for people, without the warnings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluated {
    /// The loss that the figures are in.
    pub loss: Loss,
    /// The risk, and the figures for each class or target.
    pub evaluation: Evaluation,
    /// How the other model did.
    pub against: Option<Comparison>,
    /// The figures of each subgroup.
    pub by: Vec<Subgroup>,
    /// What the user should check.
    pub warnings: Vec<String>,
    /// Under this loss.
    pub(crate) model: Model,
    /// The name of the column that made the subgroups.
    pub(crate) by_column: Option<String>,
    /// With what was inferred of the table.
    pub(crate) evidence: Option<Arc<(Vec<String>, Evidence)>>,
}

/// Another model's risk on the same rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// Its risk.
    pub risk: Risk,
    /// The first model's risk less this one's. Below 0, the first is better.
    pub difference: Risk,
}

/// Measures a model's risk on the rows of a table that have a target.
pub fn evaluate(model: &Model, data: impl Into<Source>, options: &EvaluateOptions) -> Result<Evaluated> {
    if options.against.is_some() && options.against_answers.is_some() {
        return Err(Error::Input("there is both a model and a column to compare with; keep one".into()));
    }
    let mut schema = Schema::ready(model, &options.read)?;
    let setting = Setting::new(&options.read, &options.progress);
    let other = options.against.as_ref().map(|other| rival_schema(other, &schema)).transpose()?;
    // Two models may read one column differently, so each reads the rows for itself, unless they come only once.
    let data = data.into();
    let (shared, again) = match &other {
        Some(other) if data.is_stream() => (Some(other), None),
        other => (None, other.as_ref().map(|other| (other, data.clone()))),
    };
    shared.iter().for_each(|other| Arc::make_mut(&mut schema).conventions.merge(other.conventions.clone()));
    let (more, loss) = (shared.map_or(&[][..], |other| &other.inputs), options.loss.as_ref().unwrap_or(model.loss()));
    let mut ours = Grading::new(model, &schema, &setting, loss);
    let mut theirs =
        options.against.as_ref().zip(other.as_ref()).map(|(model, schema)| Grading::new(model, schema, &setting, loss));
    ours.evidence = options.report.then(Evidence::default);
    ours.subgroups = options.by.as_deref().map(Subgroups::new);
    let gather = |answers| Gathered::new(answers, model, matches!(data, Source::Columns(_)));
    ours.other_answers = options.against_answers.as_ref().map(gather).transpose()?;
    let blocks = schema.read_examples(data, &options.read, more, BLOCK)?;
    let notes = blocks.0.notes().to_vec();
    Blocks::visit(blocks, |table| {
        let theirs = theirs.as_mut().filter(|_| shared.is_some());
        [&mut ours].into_iter().chain(theirs).try_for_each(|grading| grading.add(&table))
    })?;
    if let Some(((other, data), theirs)) = again.zip(theirs.as_mut()) {
        Blocks::visit(other.read_examples(data, &options.read, &[], BLOCK)?, |table| theirs.add(&table))?;
    }
    let (model, evidence, mut warnings) = (ours.model.clone(), ours.evidence.take(), Vec::new());
    let (subgroups, other_answers) = (ours.subgroups.take(), ours.other_answers.take());
    let ((evaluation, grades), loss) = (ours.finish(&mut warnings)?, model.loss().clone());
    let complete = |evidence| grades.diagnostics(&model).map(|diagnostics| Evidence { diagnostics, ..evidence });
    let evidence = evidence.map(complete).transpose()?.map(|evidence| Arc::new((notes, evidence)));
    let compare = |theirs: Grading| {
        let mut its_warnings = Vec::new();
        let (its_evaluation, its_grades) = theirs.finish(&mut its_warnings)?;
        its_warnings.retain(|warning| !warnings.contains(warning));
        warnings.extend(its_warnings.iter().map(|warning| format!("for the other model, {warning}")));
        Ok::<_, Error>(Comparison { risk: its_evaluation.risk, difference: grades.less(&its_grades)? })
    };
    let against = match other_answers {
        Some(answers) => {
            let [risk, difference] = grades.against(&model, answers.finish(&model)?)?;
            Some(Comparison { risk, difference })
        }
        None => theirs.map(compare).transpose()?,
    };
    let by_column = subgroups.as_ref().map(|subgroups| subgroups.column.clone());
    let by = subgroups.map_or(Ok(vec![]), |subgroups| subgroups.finish(&model, &grades))?;
    Ok(Evaluated { loss, evaluation, against, by, warnings, model, by_column, evidence })
}

/// The other model's inputs, with the first one's weights, groups and times.
fn rival_schema(other: &Model, first: &Schema) -> Result<Schema> {
    let Schema { inputs, classes, targets, sparse, media, conventions, gaps, exposure, tags, .. } =
        Schema::clone(&*Schema::ready(other, &ReadOptions::default())?);
    if targets != first.targets || classes.is_empty() != first.classes.is_empty() {
        let describe = |targets: &[String], classes: &[String]| {
            format!("{} as {}", list(targets.iter(), 6), if classes.is_empty() { "numbers" } else { "classes" })
        };
        let (ours, theirs) = (describe(&first.targets, &first.classes), describe(&targets, &classes));
        return Err(Error::Input(format!("one model predicts {ours} and the other {theirs}; compare two of a kind")));
    }
    if exposure != first.exposure || tags != first.tags {
        return Err(Error::Input(
            "the two models differ in their exposure or their tags; compare two of a kind".into(),
        ));
    }
    Ok(Schema { inputs, classes, sparse, media, conventions, gaps, ..first.clone() })
}

/// A model's answers to the blocks of a table, beside the truth.
pub(super) struct Grading<'a> {
    /// Under `loss`, with its labels spelled as the classes so far are.
    model: Model,
    loss: &'a Loss,
    schema: &'a Schema,
    setting: &'a Setting,
    coder: Coder<'a>,
    evidence: Option<Evidence>,
    subgroups: Option<Subgroups>,
    other_answers: Option<Gathered>,
    grades: Grades,
    of_loss: Vec<String>,
    of_rows: Warnings,
    novelty: Novelty,
}

impl<'a> Grading<'a> {
    pub fn new(model: &Model, schema: &'a Schema, setting: &'a Setting, loss: &'a Loss) -> Self {
        let (grades, of_loss, of_rows) = Default::default();
        Self {
            model: model.clone(),
            loss,
            schema,
            setting,
            coder: Coder::new(schema, setting),
            evidence: None,
            subgroups: None,
            other_answers: None,
            grades,
            of_loss,
            of_rows,
            novelty: Novelty::new(model),
        }
    }

    pub fn add(&mut self, table: &Table) -> Result<()> {
        if let Some(data) = self.coder.examples(table)? {
            self.model = self.model.with_loss(costs::in_labels(self.loss, data.labels(), &mut self.of_loss)?)?;
            let (data, rows) = with_weight(&data, &self.coder.rows);
            domains::check_rows(table, self.loss, self.schema.amounts(), &rows)?;
            let predictions = self.model.predict(data.inputs())?;
            self.novelty.add(table, data.inputs(), |at| rows[at]);
            self.grades.add(&predictions, &data)?;
            self.subgroups.iter_mut().try_for_each(|subgroups| subgroups.add(table, &rows, &data, &predictions))?;
            if let Some(other) = &mut self.other_answers {
                other.add(&self.model, table, &data, &rows)?;
                other.exposures.extend(self.coder.exposures(table, &rows)?.unwrap_or_default());
            }
            if let Some(evidence) = &mut self.evidence {
                evidence.add((&self.model, self.schema, self.setting), &self.grades, table, &rows)?;
                evidence.add_points(&self.model, &data);
            }
        }
        self.other_answers.iter_mut().for_each(|other| other.pass(table));
        self.of_rows.add(table.warnings().to_vec());
        Ok(())
    }

    pub fn finish(self, warnings: &mut Vec<String>) -> Result<(Evaluation, Grades)> {
        self.coder.check_any()?;
        warnings.extend(
            [self.novelty.warnings(&self.schema.gaps), self.coder.warnings(), self.of_loss, self.of_rows.into_list()]
                .concat(),
        );
        let evaluation = self.grades.evaluation(&self.model)?;
        warnings.extend(surprise(&self.model, &evaluation.risk));
        Ok((evaluation, self.grades))
    }
}

/// A warning if the interval of these rows and the model's own do not even meet.
fn surprise(model: &Model, found: &Risk) -> Option<String> {
    let own = model.assessment().filter(|_| model.has_its_fitted_loss())?.risk;
    let (side, cause) = match (found.low > own.high, found.high < own.low) {
        (true, _) => (
            "above",
            "they differ from the training rows in a way that its splits did not test; fit it again on rows like these, or with --group or --time",
        ),
        (_, true) => ("below", "they are easier than the training rows, or repeat some of them"),
        _ => return None,
    };
    let units = Units::new(model);
    let (risk, interval) = (units.value(found.estimate), units.range(own.low, own.high));
    Some(format!("the risk on these rows, {risk}, lies far {side} the model's own interval of {interval}: {cause}"))
}
