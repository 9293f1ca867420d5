//! From a table to the model of lowest risk.

use std::sync::Arc;

use minrisk::figures::{Assessment, Evaluation};
use minrisk::{Loss, Model, Search};

use super::coding::{self, Coder};
use super::schema::Schema;
use super::{Task, costs, inputs, target};
use crate::table::names::quote;
use crate::table::{Column, ReadOptions, Remarks, Source, Table};
use crate::{Error, Result};

/// A model has a coefficient for each index up to the highest, used or not.
const MOST_SPARSE_FEATURES: usize = 1 << 25;

/// Is told the share of the work that is done, from 0 to 1, and the present step.
pub type Progress = Arc<dyn Fn(f64, &str) + Send + Sync>;

/// Makes a loss from the classes, once the table has shown them.
pub type LossOfClasses = Arc<dyn Fn(&[String]) -> Result<Loss> + Send + Sync>;

/// What to [`fit`]. Only `targets` is needed. A COL is a name, a position from 1, or `last`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct FitOptions {
    /// `--target`: the COLs to predict. A LIBSVM file needs none.
    pub targets: Vec<String>,
    /// `--task`. It is inferred if `None`.
    pub task: Option<Task>,
    /// `--loss` or `--costs`. The default is zero-one for classes and squared for numbers.
    pub loss: Option<Loss>,
    /// Takes the place of `loss` if the target holds classes: for a loss function that needs their labels.
    pub loss_of_classes: Option<LossOfClasses>,
    /// `--model`: one of [`Search::MODELS`]. `auto` or `None` tries all that suit the loss.
    pub model: Option<String>,
    /// `--features plain`: numbers as they are, and categories one-hot.
    pub plain_features: bool,
    /// `--penalty`. It is tuned if `None`.
    pub penalty: Option<f64>,
    /// `--neighbors`. It is tuned if `None`.
    pub neighbors: Option<usize>,
    /// `--weight`: the COL of each row's weight. It is not an input.
    pub weight: Option<String>,
    /// `--group`: the COL whose groups each stay on one side of every split. It is not an input.
    pub group: Option<String>,
    /// `--time`: the COL by which only later rows are tested on. It is also an input, unless it is ignored.
    pub time: Option<String>,
    /// `--keep`: COLs that are inputs although they look like identifiers.
    pub keep: Vec<String>,
    /// `--test`: rows on which to measure the chosen model. They are read, and checked, before the search.
    pub test: Option<Source>,
    /// `--seed`.
    pub seed: u64,
    /// How to read both tables.
    pub read: ReadOptions,
    /// Whom to tell how the search is going.
    pub progress: Option<Progress>,
}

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
    let mut read = options.read.clone();
    read.keep_spelling.extend(options.targets.iter().chain(&options.keep).cloned());
    // A LIBSVM file's target is its first column, and need not be named.
    read.keep_spelling.extend(options.targets.is_empty().then(|| "1".into()));
    // An ignored column may still give the weights, groups or times.
    let roles = [&options.weight, &options.group, &options.time];
    read.ignore.retain(|col| !roles.iter().any(|role| role.as_ref() == Some(col)));
    let table = Table::load(data.into(), &read, &[])?;
    let mut remarks = Remarks { notes: table.notes().to_vec(), warnings: table.warnings().to_vec() };
    let schema = schema(&table, options, &mut remarks)?;
    let Remarks { notes, mut warnings } = remarks;
    let data = Coder::new(&schema, &table, &mut warnings).examples()?;
    let source = table.source().to_owned();
    drop(table);

    let mut read_test = |source: &Source| {
        let table = schema.read_examples(source.clone(), &options.read, &[])?;
        warnings.extend_from_slice(table.warnings());
        Coder::new(&schema, &table, &mut warnings).examples()
    };
    let test = options.test.as_ref().map(&mut read_test).transpose()?;
    let mut search = search(&schema, options);
    // The costs must cover the test rows' classes too, and that is better learned before the search.
    let classes = test.as_ref().map_or(&schema.classes[..], |test| test.target.labels());
    let of_classes = options.loss_of_classes.as_ref().filter(|_| !classes.is_empty()).map(|loss| loss(classes));
    if let Some(loss) = of_classes.transpose()?.as_ref().or(options.loss.as_ref()) {
        search = search.loss(costs::in_labels(loss, classes, &mut warnings)?);
    }
    let model = search.run(&data).map_err(|error| match error {
        minrisk::Error::Input(message) => Error::at(source, message),
        other => other.into(),
    })?;
    warnings.extend(model.warnings().iter().map(ToString::to_string));
    let test = test.map(|test| super::evaluate::measure(&model, &test, &mut warnings)).transpose()?;
    Ok(Fit { model: schema.attach(model), test, notes, warnings })
}

/// Gives each column its role.
fn schema(table: &Table, options: &FitOptions, remarks: &mut Remarks) -> Result<Schema> {
    let targets = target::columns(table, options)?;
    let (rows, _) = coding::answered_rows(table, &targets)?;
    let classes = target::classes(table, &targets, &rows, options, &mut remarks.notes)?;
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
    let (weight, group) = (role(&options.weight, "--weight")?, role(&options.group, "--group")?);
    let time = role(&options.time, "--time")?;

    let sparse = table.sparse().map(|sparse| sparse.columns);
    let inputs = match sparse {
        Some(width) if width > MOST_SPARSE_FEATURES => {
            let message = format!("index {} is past the limit of {MOST_SPARSE_FEATURES}; renumber them", width - 1);
            return Err(Error::at(table.source(), message));
        }
        Some(_) => vec![],
        None => {
            let ignored_time =
                time.as_ref().filter(|_| options.time.iter().any(|col| options.read.ignore.contains(col)));
            let taken: Vec<&String> = targets.iter().chain(&weight).chain(&group).chain(ignored_time).collect();
            let offered = table.columns().iter().filter(|column| !taken.iter().any(|name| *name == column.name()));
            let kept = options.keep.iter().chain(&options.time).map(|col| table.column(col).map(Column::name));
            inputs::choose(table, offered.collect(), &kept.collect::<Result<Vec<_>>>()?, &rows, remarks)?
        }
    };
    let ReadOptions { missing, dates, decimal, separator, .. } = options.read.clone();
    let names = table.source_names().to_vec();
    Ok(Schema { inputs, classes, names, targets, weight, group, time, sparse, missing, dates, decimal, separator })
}

fn search(schema: &Schema, options: &FitOptions) -> Search {
    let targets = if schema.is_one_hot() { vec![schema.targets.join(", ")] } else { schema.targets.clone() };
    let mut search = Search::new().targets(targets).plain_features(options.plain_features).seed(options.seed);
    if schema.sparse.is_none() {
        search = search.columns(schema.inputs.clone());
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
