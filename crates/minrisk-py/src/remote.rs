//! The partitions of a Dask collection, as the client sees them.

use minrisk_core::{
    dataset::{Census, Dataset, Sums},
    partitions::{Partitions, Request},
};
use pyo3::{prelude::*, pybacked::PyBackedBytes};

use crate::{
    losses::Callback,
    run::{LARGE, Result, run},
};

/// A way to ask all partitions, and what a first pass has shown of them.
#[pyclass(frozen, module = "minrisk._core")]
pub struct Remote {
    ask: Callback,
    census: Census,
}

impl Partitions for Callback {
    fn ask(&self, request: &Request) -> Result<Sums> {
        Sums::from_bytes(&self.try_call::<PyBackedBytes>((request.to_bytes()?,))?)
    }
}

impl Remote {
    pub fn dataset(&self) -> Dataset<'_> {
        Dataset::from_partitions(&self.ask, self.census.clone())
    }
}

#[pymethods]
impl Remote {
    /// `ask` gives the merged answers to a request. The targets are these classes, or else this many outputs.
    #[new]
    fn new(py: Python, ask: Callback, labels: Vec<String>, outputs: usize, allows_missing: bool) -> PyResult<Self> {
        let census = run(py, None, LARGE, || Census::take(&ask, &labels, outputs, allows_missing))?;
        Ok(Self { ask, census })
    }

    fn rows(&self) -> usize {
        self.dataset().rows()
    }

    fn total_weight(&self) -> f64 {
        self.dataset().total_weight()
    }

    fn class_weights(&self) -> Vec<f64> {
        self.dataset().class_weights()
    }
}
