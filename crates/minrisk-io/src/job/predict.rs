//! An answer for each row of a table.

use minrisk::{Loss, Matrix, Model, Predictions};

use super::coding::Coder;
use super::media::Setting;
use super::novelty::{Novelty, check_seen};
use super::reasons::Reasons;
use super::schema::Schema;
use super::warnings::Warnings;
use super::{Progress, carry, costs, labels};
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
    /// How to read the table, where it differs from the training table.
    pub read: ReadOptions,
    /// Whom to tell how the reading of texts and files is going.
    pub progress: Option<Progress>,
}

impl PredictOptions {
    /// Whether they ask for no more than the model's own answers and probabilities.
    pub(super) fn is_plain(&self) -> bool {
        let Self { probabilities: _, refuses_unseen: _, read: _, progress: _, coverage, loss, priors, explain, carry } =
            self;
        coverage.is_none() && loss.is_none() && priors.is_empty() && explain.is_none() && carry.is_empty()
    }
}

/// The result of [`predict`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predicted {
    /// Named columns, with a row for each row of the table: those that are carried; for a folder, `path`; then `prediction`, or one column for
    /// each of several targets; then `p_LABEL` for each class; then `set`, or `low` and `high` (`NAME_low` and
    /// `NAME_high` for several); then the reasons. A row whose file cannot be read has `None` or NaN.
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
    if options.probabilities && schema.classes.is_empty() {
        let message = "--proba is for classes, but this model predicts numbers; --coverage 0.9 gives intervals";
        return Err(Error::Input(message.into()));
    }
    let model = adjusted(model, options, &mut warnings)?;
    let setting = Setting::new(&options.read, &options.progress);
    let (mut coder, mut of_rows) = (Coder::new(&schema, &setting), Warnings::default());
    let mut novelty = Novelty::new(&model);
    let mut reasons = options.explain.map(|count| Reasons::new(&model, &schema, &setting, count)).transpose()?;
    let mut blocks = schema.read_inputs(data.into(), &carry::reading(&options.carry, &schema, &options.read))?;
    blocks.1.most_rows = reasons.iter().map(Reasons::most_rows).fold(blocks.1.most_rows, usize::min);
    Blocks::visit(blocks, |table| {
        let (x, damaged) = coder.inputs(&table)?;
        if options.refuses_unseen {
            check_seen(&model, &table, &x)?;
        }
        let predictions = model.predict(&x)?;
        novelty.add(&table, &x, |row| row);
        of_rows.add(table.warnings().iter().cloned().chain(empty_rows(&table, &x, &damaged)).collect());
        let mut columns = match schema.classes.is_empty() {
            true => number_columns(&predictions, model.targets(), options)?,
            false => class_columns(&predictions, &schema, model.loss(), options)?,
        };
        if let Some(reasons) = &mut reasons {
            columns.extend(reasons.columns(&table, &x, &predictions)?);
        }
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
        take(columns)
    })?;
    warnings.extend(reasons.and_then(|reasons| reasons.warning()));
    coder.check_any()?;
    Ok([novelty.warnings(&schema.gaps), warnings, coder.warnings(), of_rows.into_list()].concat())
}

/// The model under the loss and the priors that were asked for.
fn adjusted(model: &Model, options: &PredictOptions, warnings: &mut Vec<String>) -> Result<Model> {
    let model = match &options.loss {
        Some(loss) => model.with_loss(costs::in_labels(loss, model.labels(), warnings)?)?,
        None => model.clone(),
    };
    if options.priors.is_empty() {
        return Ok(model);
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
    Ok(columns)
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
