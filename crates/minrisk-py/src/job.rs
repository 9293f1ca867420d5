//! The command's job: the same functions, with Python's values for flags.

use std::{ffi::OsString, io::Write, path::PathBuf, sync::Arc};

use minrisk_core::Simulation;
use minrisk_io::{Answers, Cells, DriftOptions, EvaluateOptions, FitOptions, PredictOptions};
use pyo3::{
    prelude::*,
    types::{PyBytes, PyDict},
};

use crate::{
    losses::{Callback, GivenLoss},
    record::Records,
    run::{LARGE, exception, run},
    tables::{Column, GivenSource, Reading},
};

/// A result as text for people, as JSON, and as a page if it has one.
pub type Report = (String, String, Option<String>);
/// The result of a fit, with the CSV file of its out-of-fold answers if they were asked for.
pub type Found = (Model, Report, Option<Vec<u8>>);
type Columns = Vec<(String, Column)>;

/// `minrisk._model.Asked`.
#[derive(FromPyObject)]
struct Asked {
    proba: bool,
    coverage: Option<f64>,
    loss: Option<GivenLoss>,
    priors: Vec<(String, f64)>,
    explain: Option<usize>,
    carry: Vec<String>,
    choice: Choice,
    reading: Reading,
}

/// `minrisk._model.Judged`.
#[derive(FromPyObject)]
struct Judged {
    loss: Option<GivenLoss>,
    against: Option<Py<Model>>,
    against_column: Option<String>,
    against_answers: Option<Column>,
    by: Option<String>,
    reading: Reading,
    /// How Python would repeat it.
    call: String,
}

/// `minrisk._choice.Choice`.
#[derive(FromPyObject)]
struct Choice {
    top: Option<String>,
    min_precision: Option<f64>,
    min_recall: Option<f64>,
    quantiles: Vec<f64>,
}

/// `minrisk._fit.Search`.
#[derive(FromPyObject)]
pub struct Search {
    targets: Vec<String>,
    task: Option<String>,
    loss: Option<GivenLoss>,
    /// Where `loss` is a function: makes its cost matrix from the classes.
    tabulate: Option<Callback>,
    positive: Option<String>,
    tags: Option<String>,
    exposure: Option<String>,
    increasing: Vec<String>,
    decreasing: Vec<String>,
    model: String,
    plain_features: bool,
    penalty: Option<f64>,
    neighbors: Option<usize>,
    weight: Option<String>,
    counts: Option<String>,
    split: String,
    group: Option<String>,
    time: Option<String>,
    keep: Vec<String>,
    text: Vec<String>,
    test: Option<GivenSource>,
    seed: u64,
    memory: Option<String>,
    time_limit: Option<String>,
    held_out: bool,
    reading: Reading,
    /// How Python would repeat it.
    pub call: String,
}

impl Search {
    pub fn options(self) -> minrisk_io::Result<FitOptions> {
        let mut options = FitOptions::default();
        options.targets = self.targets;
        options.task = self.task.map(|task| task.parse()).transpose()?;
        options.loss = self.loss.map(GivenLoss::loss).transpose()?;
        if let Some(tabulate) = self.tabulate {
            options.loss_of_classes = Some(Arc::new(move |classes| tabulate.try_call::<GivenLoss>((classes,))?.loss()));
        }
        (options.positive, options.tags, options.exposure) = (self.positive, self.tags, self.exposure);
        (options.increasing, options.decreasing) = (self.increasing, self.decreasing);
        (options.model, options.plain_features) = (Some(self.model), self.plain_features);
        (options.penalty, options.neighbors, options.seed) = (self.penalty, self.neighbors, self.seed);
        (options.weight, options.group, options.time, options.keep) = (self.weight, self.group, self.time, self.keep);
        (options.test, options.read) = (self.test.map(Into::into), self.reading.options()?);
        (options.count, options.split) = (self.counts, self.split.parse()?);
        (options.text, options.report) = (self.text, true);
        options.time_limit = self.time_limit.map(|time| time.parse()).transpose()?;
        options.held_out = self.held_out;
        options.memory = self.memory.map(|size| size.parse()).transpose()?;
        Ok(options)
    }
}

pub fn run_job<T: Send>(
    py: Python,
    threads: Option<isize>,
    job: impl FnOnce() -> minrisk_io::Result<T> + Send,
) -> PyResult<T> {
    run(py, threads, LARGE, || job().map_err(Into::into))
}

#[pyfunction]
pub fn fit(py: Python, data: GivenSource, search: Search, threads: Option<isize>) -> PyResult<Found> {
    let call = search.call.clone();
    run_job(py, threads, || minrisk_io::fit(data, &search.options()?).map(|fit| reported(fit, &call)))
}

pub fn reported(fit: minrisk_io::Fit, call: &str) -> Found {
    let report = (fit.to_string(), fit.json(), fit.html(call));
    (fit.model.into(), report, fit.held_out.as_deref().map(minrisk_cli::as_csv))
}

#[pyclass(frozen, module = "minrisk._core")]
pub struct Model(minrisk_core::Model, Records);

impl From<minrisk_core::Model> for Model {
    fn from(model: minrisk_core::Model) -> Self {
        Self(model, Records::default())
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        run(py, None, LARGE, || minrisk_core::Model::from_bytes(bytes).map(Self::from))
    }

    /// The contents of its file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run(py, None, LARGE, || Ok(self.0.to_bytes()))?))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        run(py, None, LARGE, || minrisk_core::Model::load(path).map(Self::from))
    }

    /// Its kind, its targets, its inputs and its classes.
    fn names(&self) -> (&str, &[String], Vec<&str>, &[String]) {
        (
            self.0.name(),
            self.0.targets(),
            self.0.columns().iter().map(|column| column.name()).collect(),
            self.0.labels(),
        )
    }

    fn note(&self, key: &str) -> Option<&str> {
        self.0.note(key)
    }

    fn with_note(&self, key: &str, text: &str) -> Self {
        self.0.clone().with_note(key, text).into()
    }

    /// The command's columns, and the warnings.
    fn predict(
        &self,
        py: Python,
        data: GivenSource,
        asked: Asked,
        threads: Option<isize>,
    ) -> PyResult<(Columns, Vec<String>)> {
        run_job(py, threads, || {
            let mut options = PredictOptions::default();
            (options.probabilities, options.coverage, options.priors) = (asked.proba, asked.coverage, asked.priors);
            (options.explain, options.carry) = (asked.explain, asked.carry);
            (options.loss, options.read) = (asked.loss.map(GivenLoss::loss).transpose()?, asked.reading.options()?);
            let choice = asked.choice;
            (options.top, options.quantiles) = (choice.top.map(|top| top.parse()).transpose()?, choice.quantiles);
            (options.min_precision, options.min_recall) = (choice.min_precision, choice.min_recall);
            let found = minrisk_io::predict(&self.0, data, &options)?;
            Ok((found.columns.into_iter().map(|(name, cells)| (name, Column(cells))).collect(), found.warnings))
        })
    }

    /// The same columns for one row, if its values are plain.
    fn predict_record<'py>(&self, record: &Bound<'py, PyDict>, proba: bool) -> Option<Bound<'py, PyDict>> {
        self.1.predict(&self.0, record, proba)
    }

    fn evaluate(&self, py: Python, data: GivenSource, judged: Judged, threads: Option<isize>) -> PyResult<Report> {
        let mut options = EvaluateOptions::default();
        (options.against, options.report) = (judged.against.map(|other| other.get().0.clone()), true);
        let given = judged.against_answers.map(|Column(cells)| Answers::Given(cells));
        (options.against_answers, options.by) = (given.or(judged.against_column.map(Answers::Column)), judged.by);
        run_job(py, threads, || {
            (options.loss, options.read) = (judged.loss.map(GivenLoss::loss).transpose()?, judged.reading.options()?);
            minrisk_io::evaluate(&self.0, data, &options)
                .map(|found| (found.to_string(), found.json(), found.html(&judged.call)))
        })
    }

    fn drift(
        &self,
        py: Python,
        data: GivenSource,
        reading: Reading,
        call: &str,
        threads: Option<isize>,
    ) -> PyResult<Report> {
        run_job(py, threads, || {
            let mut options = DriftOptions::default();
            options.read = reading.options()?;
            minrisk_io::drift(&self.0, data, &options)
                .map(|found| (found.to_string(), found.json(), Some(found.html(call))))
        })
    }

    /// The name of its loss, and the positive one of two classes.
    fn aim(&self) -> (String, Option<&str>) {
        (self.0.loss().to_string(), self.0.positive())
    }

    fn onnx<'py>(&self, py: Python<'py>, choice: Choice) -> PyResult<Bound<'py, PyBytes>> {
        let mut options = minrisk_io::ExportOptions::default();
        (options.min_precision, options.min_recall) = (choice.min_precision, choice.min_recall);
        options.quantiles = choice.quantiles;
        Ok(PyBytes::new(py, &run_job(py, None, || minrisk_io::export(&self.0, &options))?))
    }

    fn inspect(&self, py: Python) -> PyResult<Report> {
        run(py, None, LARGE, || {
            let found = minrisk_io::inspect(&self.0);
            Ok((found.to_string(), found.json(), None))
        })
    }
}

/// The columns, the name of the loss, and the Bayes risk under it. Classes are given by their numbers.
#[pyfunction]
pub fn simulate(py: Python, name: &str, rows: u32, seed: u64) -> PyResult<(Columns, String, f64)> {
    let world: Simulation = name.parse().map_err(exception)?;
    run(py, None, rows as usize, || {
        let data = world.sample(rows as usize, seed)?;
        let y = data.targets();
        let inputs = world.columns().into_iter().zip(0..).map(|(name, j)| (name, data.inputs().column(j)));
        let columns = inputs.chain([("y".into(), y)]).map(|(name, values)| (name, Column(Cells::Numbers(values))));
        Ok((columns.collect(), world.loss().to_string(), world.bayes_risk()))
    })
}

/// Whether writing the output would change the input.
#[pyfunction]
pub fn is_part_of(output: PathBuf, input: PathBuf) -> bool {
    minrisk_io::table::is_part_of(&output, &input)
}

/// Replaces a file all at once.
#[pyfunction]
pub fn replace(py: Python, path: PathBuf, content: &[u8]) -> PyResult<()> {
    let written = py.detach(|| minrisk_core::replace(&path, |file| file.write_all(content)));
    written.map_err(|source| exception(minrisk_core::Error::Io { path, source }))
}

/// Runs the `minrisk` command, and returns its exit status.
#[pyfunction]
pub fn command(py: Python, args: Vec<OsString>) -> u8 {
    py.detach(|| minrisk_cli::run(args))
}
