//! Passes over the partitions of a Dask collection. Python carries the bytes.

use minrisk::{
    distributed::Request,
    whole::{Census, Pass, Sums, Whole},
};
use minrisk_io::parts;
use pyo3::{prelude::*, pybacked::PyBackedBytes};

use crate::{
    arrays::{Rows, Vector},
    examples::Examples,
    job::{Model, Report, Search, reported, run_job},
    losses::Callback,
    run::{LARGE, exception, run},
    tables::Column,
};

/// Dask runs a task on each of its threads.
const ONE_THREAD: Option<isize> = Some(1);

/// `minrisk._partitions.Whole`: the rows for which some examples stand in.
pub struct Remote {
    census: Census,
    ask: Box<dyn Fn(Pass) -> Sums + Send + Sync>,
}

impl<'py> FromPyObject<'_, 'py> for Remote {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let census =
            census(&object.getattr("census")?.extract::<PyBackedBytes>()?, object.getattr("outputs")?.extract()?)?;
        let ask: Callback = object.getattr("ask")?.extract()?;
        let ask = move |pass: Pass| {
            let sums = Sums::from_bytes(&ask.call::<PyBackedBytes>((Request::from(pass).to_bytes(),)));
            sums.unwrap_or_else(|error| std::panic::resume_unwind(Box::new(exception(error))))
        };
        Ok(Self { census, ask: Box::new(ask) })
    }
}

impl Remote {
    pub fn whole(&self) -> Whole<'_> {
        Whole { census: &self.census, ask: &*self.ask }
    }
}

fn census(bytes: &[u8], outputs: usize) -> PyResult<Census> {
    Sums::from_bytes(bytes).and_then(|sums| Census::of(&sums, outputs)).map_err(exception)
}

/// The first request of every fit.
#[pyfunction]
pub fn census_request() -> Vec<u8> {
    Request::from(Pass::Census).to_bytes()
}

/// From the merged answers to that: a row for each class, its class or its targets, and its weight.
#[pyfunction]
pub fn stand_in(sums: &[u8], outputs: usize) -> PyResult<(Rows<f64>, Vector, Vector)> {
    let Census { classes, highest, .. } = census(sums, outputs)?;
    let x = Rows(classes.iter().flat_map(|class| class.2.clone()).collect(), highest.len());
    let y = if outputs == 0 { classes.iter().map(|class| class.0.into()).collect() } else { classes[0].3.clone() };
    Ok((x, Vector(y), Vector(classes.iter().map(|class| class.1).collect())))
}

/// One partition's sums.
#[pyfunction]
pub fn answer_request(py: Python, request: &[u8], examples: Examples) -> PyResult<Vec<u8>> {
    let data = examples.lend()?;
    run(py, ONE_THREAD, LARGE, || Ok(Request::from_bytes(request)?.answer(&data()?)?.to_bytes()))
}

#[pyfunction]
pub fn merge_sums(py: Python, all: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    run(py, ONE_THREAD, LARGE, || {
        let mut merged = Sums::default();
        all.iter().try_for_each(|sums| merged.absorb(Sums::from_bytes(sums)?))?;
        Ok(merged.to_bytes())
    })
}

#[pyfunction]
pub fn pack_part(py: Python, part: usize, columns: Vec<(String, Column)>, search: Search) -> PyResult<Vec<u8>> {
    let columns = columns.into_iter().map(|(name, cells)| (name, cells.0)).collect();
    run_job(py, ONE_THREAD, || parts::pack_part(part, columns, &search.options()?))
}

#[pyfunction]
pub fn run_task(py: Python, task: &[u8], part: usize, packed: &[u8]) -> PyResult<Vec<u8>> {
    run_job(py, ONE_THREAD, || parts::run_task(task, part, packed))
}

#[pyfunction]
pub fn merge_answers(py: Python, all: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    run_job(py, ONE_THREAD, || parts::merge_answers(&all.iter().map(|bytes| &**bytes).collect::<Vec<_>>()))
}

impl parts::Cluster for Callback {
    fn run(&self, task: &[u8]) -> minrisk_io::Result<Vec<u8>> {
        Ok(self.call::<PyBackedBytes>((task,)).to_vec())
    }
}

/// `cluster` runs a task on every packed part, and merges the answers.
#[pyfunction]
pub fn fit_on_cluster(
    py: Python,
    cluster: Callback,
    search: Search,
    threads: Option<isize>,
) -> PyResult<(Model, Report)> {
    let call = search.call.clone();
    run_job(py, threads, || minrisk_io::fit_on_cluster(&cluster, &search.options()?).map(|fit| reported(fit, &call)))
}
