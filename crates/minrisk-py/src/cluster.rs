//! Passes over the partitions of a Dask collection. Python carries the bytes.

use minrisk_core::{
    dataset::{self, Sums},
    partitions::Request,
};
use minrisk_io::cluster;
use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyType};

use crate::{
    examples::Arrays,
    job::{Found, Search, reported, run_job},
    losses::Callback,
    run::{LARGE, run},
    tables::Column,
};

/// Dask runs a task on each of its threads.
const ONE_THREAD: Option<isize> = Some(1);

/// What a partition keeps between passes. It is a cache, so a copy that is sent to another worker starts empty.
#[pyclass(frozen, module = "minrisk._core")]
pub struct State(dataset::State);

#[pymethods]
impl State {
    /// The worker holds the partition itself in memory, and a state is smaller than that.
    #[new]
    fn new() -> Self {
        Self(dataset::State::new(usize::MAX))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, Bound<'py, pyo3::types::PyTuple>) {
        (py.get_type::<Self>(), pyo3::types::PyTuple::empty(py))
    }
}

/// One partition's sums.
#[pyfunction]
pub fn answer_request(py: Python, request: &[u8], examples: Arrays, state: &State) -> PyResult<Vec<u8>> {
    let data = examples.lend()?;
    run(py, ONE_THREAD, LARGE, || {
        let request = Request::from_bytes(request)?;
        Ok(request.resume(&state.0).map_or_else(|| request.answer(&data()?, &state.0), Ok)?.to_bytes())
    })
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
pub fn pack_partition(
    py: Python,
    part: usize,
    columns: Vec<(String, Column)>,
    search: Search,
    first: Option<&[u8]>,
) -> PyResult<(Vec<u8>, Vec<u8>)> {
    let columns = columns.into_iter().map(|(name, cells)| (name, cells.0)).collect();
    run_job(py, ONE_THREAD, || cluster::pack_partition(part, columns, &search.options()?, first))
}

#[pyfunction]
pub fn run_task(py: Python, task: &[u8], part: usize, packed: &[u8], state: &State) -> PyResult<Vec<u8>> {
    run_job(py, ONE_THREAD, || cluster::run_task(task, part, packed, &state.0))
}

#[pyfunction]
pub fn merge_answers(py: Python, all: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    run_job(py, ONE_THREAD, || cluster::merge_answers(&all.iter().map(|bytes| &**bytes).collect::<Vec<_>>()))
}

impl cluster::Cluster for Callback {
    fn run(&self, task: &[u8]) -> minrisk_io::Result<Vec<u8>> {
        Ok(self.try_call::<PyBackedBytes>((task,))?.to_vec())
    }
}

/// `cluster` runs a task on every packed part, and merges the answers.
#[pyfunction]
pub fn fit_on_cluster(py: Python, cluster: Callback, search: Search, threads: Option<isize>) -> PyResult<Found> {
    let call = search.call.clone();
    run_job(py, threads, || cluster::fit_on_cluster(&cluster, &search.options()?).map(|fit| reported(fit, &call)))
}
