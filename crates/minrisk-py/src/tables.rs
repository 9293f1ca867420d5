//! Tables, on their way from and to Python.

use std::path::PathBuf;

use minrisk_io::{Cells, ReadOptions, Source};
use pyo3::{IntoPyObjectExt, prelude::*};

use crate::arrays::Vector;

/// A path, or named columns.
#[derive(FromPyObject)]
pub enum GivenSource {
    Path(PathBuf),
    Columns(Vec<(String, Column)>),
}

impl From<GivenSource> for Source {
    fn from(given: GivenSource) -> Self {
        match given {
            GivenSource::Path(path) => Self::Path(path),
            GivenSource::Columns(all) => Self::Columns(all.into_iter().map(|(name, cells)| (name, cells.0)).collect()),
        }
    }
}

/// It comes as a kind and its values, and leaves as an array of numbers or a list of texts.
pub struct Column(pub Cells);

impl<'py> FromPyObject<'_, 'py> for Column {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (kind, values): (String, Bound<PyAny>) = object.extract()?;
        Ok(Self(match &*kind {
            "numbers" => Cells::Numbers(values.extract::<Vector>()?.0),
            "days" => Cells::Dates(values.extract::<Vector>()?.0),
            _ => Cells::Text(values.extract()?),
        }))
    }
}

impl<'py> IntoPyObject<'py> for Column {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self.0 {
            Cells::Numbers(values) | Cells::Dates(values) => Vector(values).into_bound_py_any(py),
            Cells::Text(texts) => texts.into_bound_py_any(py),
        }
    }
}

/// `minrisk._tables.Read`.
#[derive(FromPyObject)]
pub struct Reading {
    ignore: Vec<String>,
    categorical: Vec<String>,
    numeric: Vec<String>,
    not_missing: Vec<String>,
    header: Option<bool>,
    missing: Vec<String>,
    separator: Option<String>,
    decimal: Option<String>,
    dates: Option<String>,
    sheet: Option<String>,
    files: Option<PathBuf>,
    encoders: Vec<String>,
}

impl Reading {
    pub fn options(self) -> minrisk_io::Result<ReadOptions> {
        let Self { ignore, categorical, numeric, not_missing, header, missing, sheet, files, encoders, .. } = self;
        let separator = self.separator.map(|text| text.parse()).transpose()?;
        let decimal = self.decimal.map(|text| text.parse()).transpose()?;
        let dates = self.dates.map(|text| text.parse()).transpose()?;
        Ok(ReadOptions {
            numeric,
            not_missing,
            ignore,
            categorical,
            header,
            missing,
            separator,
            decimal,
            dates,
            sheet,
            files,
            encoders,
            ..Default::default()
        })
    }
}
