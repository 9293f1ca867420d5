//! Fitted numbers and results, on their way from and to NumPy.

use std::ops::Deref;

use minrisk_core::Grid;
use numpy::{
    AllowTypeChange, Element, PyArray, PyArray1, PyArray2, PyArrayLike1, PyArrayLike2, PyArrayMethods, PyReadonlyArray,
    PyUntypedArray, PyUntypedArrayMethods, ndarray::Dimension,
};
use pyo3::prelude::*;

/// A 1-D array. A user may have replaced it by anything that NumPy takes for one.
#[derive(Clone)]
pub struct Vector(pub Vec<f64>);

/// The same for a 2-D array.
#[derive(Clone)]
pub struct Table(pub Grid);

/// Values that lie row after row, and how many a row has. NumPy takes them over without a copy.
pub struct Rows<T>(pub Vec<T>, pub usize);

/// An array of exactly this type, read in place.
pub struct Lent<'py, T: Element, D: Dimension>(PyReadonlyArray<'py, T, D>);

/// An array that came from another machine may lie at any address. NumPy calls an empty one aligned wherever it is.
fn aligned<'py>(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    match object.cast::<PyUntypedArray>() {
        Ok(array) if !array.is_aligned() || array.is_empty() => object.call_method0("copy"),
        _ => Ok(object.to_owned()),
    }
}

impl<'py, T: Element + 'py, D: Dimension + 'py> FromPyObject<'_, 'py> for Lent<'py, T, D> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        object.cast::<PyArray<T, D>>()?;
        Ok(Self(aligned(object)?.extract()?))
    }
}

impl<'py, T: Element, D: Dimension> Deref for Lent<'py, T, D> {
    type Target = PyReadonlyArray<'py, T, D>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'py> FromPyObject<'_, 'py> for Vector {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(aligned(object)?.extract::<PyArrayLike1<f64, AllowTypeChange>>()?.as_array().to_vec()))
    }
}

impl<'py> FromPyObject<'_, 'py> for Table {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array = aligned(object)?.extract::<PyArrayLike2<f64, AllowTypeChange>>()?;
        let view = array.as_array();
        Ok(Self(Grid::from_fn(view.nrows(), view.ncols(), |i, j| view[(i, j)])))
    }
}

impl<'py> IntoPyObject<'py> for Vector {
    type Target = PyArray1<f64>;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(PyArray1::from_vec(py, self.0))
    }
}

impl<'py> IntoPyObject<'py> for Table {
    type Target = PyArray2<f64>;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let shape = [self.0.rows(), self.0.columns()];
        PyArray1::from_vec(py, self.0.into_vec()).reshape(shape)
    }
}

impl<'py, T: Element> IntoPyObject<'py> for Rows<T> {
    type Target = PyArray2<T>;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let shape = [self.0.len() / self.1.max(1), self.1];
        PyArray1::from_vec(py, self.0).reshape(shape)
    }
}

impl Table {
    pub fn shape(&self) -> (usize, usize) {
        (self.0.rows(), self.0.columns())
    }
}

/// Class means as `centre` plus their own small parts, which keeps the digits of their differences.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct CentredMeans {
    pub centre: Vector,
    pub parts: Table,
}

impl CentredMeans {
    /// The means as the user sees them.
    pub fn rounded(&self) -> Table {
        let (k, d) = self.parts.shape();
        Table(Grid::from_fn(k, d, |class, j| self.centre.0[j] + self.parts.0[(class, j)]))
    }

    /// The part of one mean, which is `shown` to the user. If that was edited, the edit counts.
    pub fn part(&self, class: usize, j: usize, shown: f64) -> f64 {
        let (centre, part) = (self.centre.0[j], self.parts.0[(class, j)]);
        if centre + part == shown { part } else { shown - centre }
    }
}
