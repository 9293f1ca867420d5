//! An answer for each row of a table.

use minrisk::{Loss, Matrix, Model, Predictions};

use super::coding::Coder;
use super::media::Setting;
use super::novelty::{Novelty, check_seen};
use super::ranks::{self, Shortlist, Top};
use super::reasons::Reasons;
use super::schema::Schema;
use super::warnings::Warnings;
use super::{Progress, carry, costs, domains, labels};
use crate::table::{Blocks, Cells, ReadOptions, Source, Table};
use crate::{Error, Result};

/// What to [`predict`].
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct PredictOptions {
    /// `--proba`: adds each class's probability.
    pub probabilities: bool,
    /// `--coverage`: adds a set or an interval that holds the truth for this share of rows.
    pub coverage: Option<f64>,
    /// `--loss` or `--costs`: the loss to decide by, if not the model's own.
    pub loss: Option<Loss>,
    /// `--priors`: the classes' frequencies, if not those of training.
    pub priors: Vec<(String, f64)>,
    /// `--explain`: adds so many of each row's weightiest columns, with their effects on its answer.
    pub explain: Option<usize>,
    /// `--carry`: COLs to copy into the output.
    pub carry: Vec<String>,
    /// Whether a category that training did not have is an error, as in `minrisk serve`, and no warning.
    pub refuses_unseen: bool,
    /// `--top`: answers the positive class for these likeliest rows, and the other class for the rest. All answers then
    /// wait in memory for the last row.
    pub top: Option<Top>,
    /// `--min-precision`: answers the positive class for as many rows as keep this precision, with 95% confidence.
    pub min_precision: Option<f64>,
    /// `--min-recall`: answers it for as few rows as keep this recall, with 95% confidence.
    pub min_recall: Option<f64>,
    /// `--quantiles`: adds the column `q_LEVEL` for each of these levels, or `NAME_q_LEVEL` for several targets.
    pub quantiles: Vec<f64>,
    /// How to read the table, where it differs from the training table.
    pub read: ReadOptions,
    /// Whom to tell how the reading of texts and files is going.
    pub progress: Option<Progress>,
}

impl PredictOptions {
    /// Whether they ask for no more than the model's own answers and probabilities.
    pub(super) fn is_plain(&self) -> bool {
        let Self {
            probabilities: _,
            refuses_unseen: _,
            read: _,
            progress: _,
            coverage,
            loss,
            priors,
            explain,
            carry,
            top,
            min_precision,
            min_recall,
            quantiles,
        } = self;
        let decides_as_saved = top.is_none() && min_precision.is_none() && min_recall.is_none();
        decides_as_saved
            && quantiles.is_empty()
            && coverage.is_none()
            && loss.is_none()
            && priors.is_empty()
            && explain.is_none()
            && carry.is_empty()
    }
}

/// The result of [`predict`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predicted {
    /// Named columns, with a row for each row of the table: those that are carried; for a folder, `path`; then `prediction`, or one column for
    /// each of several targets; then `p_LABEL` for each class; then `set`, or `low` and `high` (`NAME_low` and
    /// `NAME_high` for several); then the quantiles; then the reasons. A row whose file cannot be read has `None` or NaN.
    pub columns: Vec<(String, Cells)>,
    /// What the user should check.
    pub warnings: Vec<String>,
}

/// Gives the Bayes action for every row of a table, whose columns are matched to the model's by name.
pub fn predict(model: &Model, data: impl Into<Source>, options: &PredictOptions) -> Result<Predicted> {
    let mut columns: Vec<(String, Cells)> = Vec::new();
    let warnings = predict_blocks(model, data, options, |block| {
        if columns.is_empty() {
            columns = block;
            return Ok(());
        }
        for ((_, all), (_, more)) in columns.iter_mut().zip(block) {
            match (all, more) {
                (Cells::Text(all), Cells::Text(more)) => append(all, more)?,
                (Cells::Numbers(all), Cells::Numbers(more)) => append(all, more)?,
                _ => unreachable!("every block has the same columns"),
            }
        }
        Ok(())
    })?;
    Ok(Predicted { columns, warnings })
}

/// The answers may be far larger than the rows, so a lack of room for them is an error and no abort.
fn append<T>(all: &mut Vec<T>, more: Vec<T>) -> Result<()> {
    all.try_reserve(more.len()).map_err(|error| Error::Io { path: "the answers".into(), source: error.into() })?;
    all.extend(more);
    Ok(())
}

/// As [`predict`], for a table of any size: `take` gets the columns of one block of rows after another. The result is
/// the warnings.
pub fn predict_blocks(
    model: &Model,
    data: impl Into<Source>,
    options: &PredictOptions,
    mut take: impl FnMut(Vec<(String, Cells)>) -> Result<()>,
) -> Result<Vec<String>> {
    let (schema, mut warnings) = (Schema::ready(model, &options.read)?, Vec::new());
    if options.probabilities && !schema.amounts().is_empty() {
        let message = "--proba is for classes, but this model predicts numbers; --coverage 0.9 gives intervals";
        return Err(Error::Input(message.into()));
    }
    if !options.quantiles.is_empty() && !schema.classes.is_empty() {
        let message = "--quantiles is for numbers, but this model predicts classes; --proba gives their probabilities";
        return Err(Error::Input(message.into()));
    }
    let model = adjusted(model, options, &mut warnings)?;
    let setting = Setting::new(&options.read, &options.progress);
    let (mut coder, mut of_rows) = (Coder::new(&schema, &setting), Warnings::default());
    let mut novelty = Novelty::new(&model);
    let mut shortlist = options.top.map(|top| Shortlist::new(top, &model)).transpose()?;
    let mut reasons = options.explain.map(|count| Reasons::new(&model, &schema, &setting, count)).transpose()?;
    let mut blocks = schema.read_inputs(data.into(), &carry::reading(&options.carry, &schema, &options.read))?;
    blocks.1.most_rows = reasons.iter().map(Reasons::most_rows).fold(blocks.1.most_rows, usize::min);
    Blocks::visit(blocks, |table| {
        let (x, damaged) = coder.inputs(&table)?;
        if options.refuses_unseen {
            check_seen(&model, &table, &x)?;
        }
        let rows: Vec<usize> = (0..table.rows()).collect();
        domains::check_rows(&table, model.loss(), &[], &rows)?;
        let exposures = coder.exposures(&table, &rows)?;
        let predictions = model.predict(&x)?;
        novelty.add(&table, &x, |row| row);
        of_rows.add(table.warnings().iter().cloned().chain(empty_rows(&table, &x, &damaged)).collect());
        let mut columns = answer_columns(&predictions, &model, &schema, options)?;
        if let Some(reasons) = &mut reasons {
            columns.extend(reasons.columns(&table, &x, &predictions)?);
        }
        exposures.iter().for_each(|exposures| expose(&mut columns, exposures));
        for (_, cells) in &mut columns {
            match cells {
                Cells::Text(texts) => damaged.iter().for_each(|&row| texts[row] = None),
                Cells::Numbers(values) | Cells::Dates(values) => damaged.iter().for_each(|&row| values[row] = f64::NAN),
            }
        }
        if table.file(0).is_some() {
            let paths = (0..table.rows()).map(|row| table.file(row).map(|path| path.to_string_lossy().into()));
            columns.insert(0, ("path".into(), Cells::Text(paths.collect())));
        }
        carry::prepend(&options.carry, &table, &mut columns)?;
        match &mut shortlist {
            Some(shortlist) => shortlist.add(columns, predictions.log_odds()?, &damaged),
            None => take(columns)?,
        }
        Ok(())
    })?;
    warnings.extend(reasons.and_then(|reasons| reasons.warning()));
    coder.check_any()?;
    shortlist.map(|shortlist| shortlist.finish(schema.is_one_hot(), take)).transpose()?;
    Ok([novelty.warnings(&schema.gaps), warnings, coder.warnings(), of_rows.into_list()].concat())
}

/// The model under the priors, and the loss or the promise, that were asked for.
fn adjusted(model: &Model, options: &PredictOptions, warnings: &mut Vec<String>) -> Result<Model> {
    let deciding = [
        (options.loss.is_some(), "--loss or --costs"),
        (options.top.is_some(), "--top"),
        (options.min_precision.is_some(), "--min-precision"),
        (options.min_recall.is_some(), "--min-recall"),
    ];
    if let [(_, first), (_, second), ..] = deciding.iter().filter(|(is_given, _)| *is_given).collect::<Vec<_>>()[..] {
        return Err(ranks::each_decides(first, second));
    }
    let model = with_priors(model, options, warnings)?;
    match &options.loss {
        // The likeliest rows are answered with classes, whatever actions the model's own costs have.
        None if options.top.is_some() && !model.labels().is_empty() => Ok(model.with_loss(Loss::ZeroOne)?),
        None => ranks::promising(&model, options.min_precision, options.min_recall),
        Some(loss) => Ok(model.with_loss(costs::in_labels(loss, model.labels(), warnings)?)?),
    }
}

fn with_priors(model: &Model, options: &PredictOptions, warnings: &mut Vec<String>) -> Result<Model> {
    if options.priors.is_empty() {
        return Ok(model.clone());
    }
    let (given, priors): (Vec<String>, Vec<f64>) = options.priors.iter().cloned().unzip();
    let (found, warning) = labels::find(&given, model.labels());
    warnings.extend(warning.map(|warning| format!("in the priors, {warning}")));
    let classes = given.iter().zip(found).map(|(given, class)| class.map_or(given, |class| &model.labels()[class]));
    Ok(model.with_priors(&classes.zip(priors).collect::<Vec<_>>())?)
}

fn empty_rows(table: &Table, x: &Matrix, damaged: &[usize]) -> Option<String> {
    let is_empty = |row: usize| {
        if !x.is_sparse() {
            return (0..x.columns()).all(|column| x.get(row, column).is_nan());
        }
        // A text without a known word has no entries, but a LIBSVM row without any is zeros.
        let mut is_empty = table.sparse().is_none();
        x.entries(row, |_, x| is_empty &= x.is_nan());
        is_empty
    };
    let mut empty = (0..x.rows()).filter(|&row| is_empty(row) && damaged.binary_search(&row).is_err());
    let (first, count) = (table.place(empty.next()?), 1 + empty.count());
    Some(format!("{first}: every input is missing, so the answer is a guess ({count} of {} rows)", x.rows()))
}

/// The answers, and what else the options ask of them. For numbers, `probabilities` is ignored.
pub(super) fn answer_columns(
    predictions: &Predictions,
    model: &Model,
    schema: &Schema,
    options: &PredictOptions,
) -> Result<Vec<(String, Cells)>> {
    match schema.classes.is_empty() {
        true if model.has_tags() => tag_columns(predictions, model.targets(), options),
        true => number_columns(predictions, model.targets(), options),
        false => class_columns(predictions, schema, model.loss(), options),
    }
}

/// Turns answers for one unit of exposure into those for each row's own.
pub(super) fn expose(columns: &mut [(String, Cells)], exposures: &[f64]) {
    for (_, cells) in columns {
        if let Cells::Numbers(rates) = cells {
            rates.iter_mut().zip(exposures).for_each(|(rate, exposure)| *rate *= exposure);
        }
    }
}

fn number_columns(
    predictions: &Predictions,
    targets: &[String],
    options: &PredictOptions,
) -> Result<Vec<(String, Cells)>> {
    let count = targets.len();
    let name = |k: usize| if count == 1 { "prediction".to_owned() } else { targets[k].clone() };
    let mut columns: Vec<_> = (0..count).map(|k| (name(k), every(predictions.numbers(), k, count))).collect();
    if let Some(coverage) = options.coverage {
        let ends = predictions.intervals(coverage)?;
        for (at, end) in ["low", "high"].into_iter().cycle().take(2 * count).enumerate() {
            let name = if count == 1 { end.to_owned() } else { format!("{}_{end}", targets[at / 2]) };
            columns.push((name, every(ends.as_flattened(), at, 2 * count)));
        }
    }
    columns.extend(quantile_columns(predictions, targets, &options.quantiles)?);
    Ok(columns)
}

fn quantile_columns(predictions: &Predictions, targets: &[String], levels: &[f64]) -> Result<Vec<(String, Cells)>> {
    if levels.is_empty() {
        return Ok(vec![]);
    } else if let Some(at) = (0..levels.len()).find(|&at| levels[..at].contains(&levels[at])) {
        return Err(Error::Input(format!("--quantiles names {} twice; keep one", levels[at])));
    }
    let (quantiles, width) = (predictions.quantiles(levels)?, targets.len() * levels.len());
    let column = |at: usize| {
        let prefix = if targets.len() == 1 { String::new() } else { format!("{}_", targets[at / levels.len()]) };
        (format!("{prefix}q_{}", levels[at % levels.len()]), every(&quantiles, at, width))
    };
    Ok((0..width).map(column).collect())
}

fn tag_columns(predictions: &Predictions, tags: &[String], options: &PredictOptions) -> Result<Vec<(String, Cells)>> {
    if options.coverage.is_some() || !options.quantiles.is_empty() {
        return Err(Error::Input(
            "--coverage and --quantiles are not for tags; --proba gives their probabilities".into(),
        ));
    }
    let named = |prefix: &str, values: &[f64]| -> Vec<_> {
        tags.iter().zip(0..).map(|(tag, k)| (format!("{prefix}{tag}"), every(values, k, tags.len()))).collect()
    };
    let probabilities = if options.probabilities { named("p_", &predictions.probabilities()) } else { vec![] };
    Ok([named("", predictions.numbers()), probabilities].concat())
}

fn class_columns(
    predictions: &Predictions,
    schema: &Schema,
    loss: &Loss,
    options: &PredictOptions,
) -> Result<Vec<(String, Cells)>> {
    let (classes, answers) = (&schema.classes, predictions.labels());
    // An action such as `review` has no one-hot form.
    let answers_classes = !matches!(loss, Loss::Costs(costs) if costs.actions().iter().any(|a| !classes.contains(a)));
    let mut columns = if schema.is_one_hot() && answers_classes {
        let bits = |class: &String| Cells::Numbers(answers.iter().map(|answer| f64::from(answer == class)).collect());
        classes.iter().map(|class| (class.clone(), bits(class))).collect()
    } else {
        vec![("prediction".into(), Cells::Text(answers.iter().map(|&answer| Some(answer.into())).collect()))]
    };
    if options.probabilities {
        let p = predictions.probabilities();
        columns.extend(classes.iter().zip(0..).map(|(class, k)| (format!("p_{class}"), every(&p, k, classes.len()))));
    }
    if let Some(coverage) = options.coverage {
        let sets = predictions.sets(coverage)?.iter().map(|set| Some(set.join("|"))).collect();
        columns.push(("set".into(), Cells::Text(sets)));
    }
    Ok(columns)
}

/// One column of values that lie row after row.
fn every(values: &[f64], column: usize, width: usize) -> Cells {
    Cells::Numbers(values[column..].iter().step_by(width).copied().collect())
}
