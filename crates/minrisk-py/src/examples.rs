//! The caller's arrays, borrowed as the core's matrices and examples.

use minrisk_core::{Data, Matrix, Values, dataset::Dataset};
use numpy::{Ix1, IxDyn, PyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::{
    arrays::Lent,
    remote::Remote,
    run::{LARGE, Result},
};

/// A contiguous array in either order.
pub enum Floats<'py> {
    F64(Lent<'py, f64, IxDyn>),
    F32(Lent<'py, f32, IxDyn>),
}

impl<'py> FromPyObject<'_, 'py> for Floats<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match object.extract() {
            Ok(array) => Self::F64(array),
            Err(_) => Self::F32(object.extract()?),
        })
    }
}

impl Floats<'_> {
    fn values(&self) -> PyResult<Values<'_>> {
        Ok(match self {
            Self::F64(array) => array.as_slice()?.into(),
            Self::F32(array) => array.as_slice()?.into(),
        })
    }

    fn untyped(&self) -> &Bound<'_, numpy::PyUntypedArray> {
        use numpy::PyArrayMethods;
        match self {
            Self::F64(array) => array.as_untyped(),
            Self::F32(array) => array.as_untyped(),
        }
    }
}

/// X: a 2-D array, or `minrisk._input.Compressed`.
#[derive(FromPyObject)]
pub enum Inputs<'py> {
    Dense(Floats<'py>),
    Compressed {
        starts: Lent<'py, u32, Ix1>,
        indices: Lent<'py, u32, Ix1>,
        values: Floats<'py>,
        shape: (usize, usize),
        by_rows: bool,
    },
}

impl Inputs<'_> {
    /// The number of values, and at least one for each row and column.
    pub fn size(&self) -> usize {
        match self {
            Self::Dense(array) => array.untyped().len(),
            Self::Compressed { indices, shape, .. } => indices.len() + shape.0 + shape.1,
        }
    }

    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(array) => match *array.untyped().shape() {
                [rows, columns] => (rows, columns),
                _ => (0, 0),
            },
            Self::Compressed { shape, .. } => *shape,
        }
    }

    /// A way to the matrix that needs no GIL. Sparse indices are checked only then, on the job's threads.
    pub fn lend<'a>(&'a self) -> PyResult<impl FnOnce() -> Result<Matrix<'a>> + Send> {
        let (rows, columns) = self.shape();
        let (values, by_rows, compressed) = match self {
            Self::Dense(array) => (array.values()?, array.untyped().is_c_contiguous(), None),
            Self::Compressed { starts, indices, values, by_rows, .. } => {
                (values.values()?, *by_rows, Some((starts.as_slice()?, indices.as_slice()?)))
            }
        };
        Ok(move || match (compressed, by_rows) {
            (None, true) => Matrix::by_rows(values, columns),
            (None, false) => Matrix::by_columns(values, columns),
            (Some((starts, indices)), true) => Matrix::sparse_rows(starts, indices, values, columns),
            (Some((starts, indices)), false) => Matrix::sparse_columns(starts, indices, values, rows),
        })
    }
}

/// What a model is fitted on.
pub enum Examples<'py> {
    InMemory(Box<Arrays<'py>>),
    /// `minrisk._partitions.OnWorkers`.
    OnWorkers(Bound<'py, Remote>),
}

impl<'py> FromPyObject<'_, 'py> for Examples<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match object.getattr_opt("remote")? {
            Some(remote) => Self::OnWorkers(remote.cast_into()?),
            None => Self::InMemory(Box::new(object.extract()?)),
        })
    }
}

impl Examples<'_> {
    /// The number of values in X.
    pub fn values(&self) -> usize {
        match self {
            Self::InMemory(arrays) => arrays.x.size(),
            Self::OnWorkers(_) => LARGE,
        }
    }

    /// Grows with the work of a fit.
    pub fn size(&self) -> usize {
        match self {
            Self::InMemory(arrays) => arrays.size(),
            Self::OnWorkers(_) => LARGE,
        }
    }

    /// A way to the rows that needs no GIL.
    pub fn lend<'a>(&'a self) -> PyResult<Box<dyn FnOnce() -> Result<Dataset<'a>> + Send + 'a>> {
        Ok(match self {
            Self::InMemory(arrays) => {
                let data = arrays.lend()?;
                Box::new(move || data().map(Dataset::new))
            }
            Self::OnWorkers(remote) => {
                let remote = remote.get();
                Box::new(move || Ok(remote.dataset()))
            }
        })
    }
}

/// `minrisk._input.Examples`.
#[derive(FromPyObject)]
pub struct Arrays<'py> {
    x: Inputs<'py>,
    y: Targets<'py>,
    /// Empty for numbers.
    labels: Vec<String>,
    weights: Option<Lent<'py, f64, Ix1>>,
}

#[derive(FromPyObject)]
enum Targets<'py> {
    Numbers(Lent<'py, f64, IxDyn>),
    Codes(Lent<'py, u32, Ix1>),
}

impl Arrays<'_> {
    /// Grows with the work of a fit: the values of X times the classes or outputs, and a square matrix.
    pub fn size(&self) -> usize {
        let (rows, columns) = self.x.shape();
        let width = match &self.y {
            Targets::Numbers(values) => values.len() / rows.max(1),
            Targets::Codes(_) => self.labels.len(),
        };
        self.x.size().saturating_add(columns.saturating_mul(columns)).saturating_mul(width)
    }

    /// A way to the data that needs no GIL.
    pub fn lend<'a>(&'a self) -> PyResult<impl FnOnce() -> Result<Data<'a>> + Send> {
        let (x, labels) = (self.x.lend()?, &self.labels);
        let weights = self.weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        let (numbers, codes) = match &self.y {
            Targets::Numbers(values) => (values.as_slice()?, None),
            Targets::Codes(codes) => (&[][..], Some(codes.as_slice()?)),
        };
        Ok(move || {
            let data = match codes {
                Some(codes) => Data::coded(x()?, codes, labels.clone())?,
                None => Data::numbers(x()?, numbers)?,
            };
            match weights {
                Some(weights) => data.weights(weights),
                None => Ok(data),
            }
        })
    }
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The distinct labels in order, and each label's position among them; nothing if they span too wide a range to count.
#[pyfunction]
pub fn number_classes<'py>(labels: Lent<'py, i64, Ix1>) -> PyResult<Option<(Array<'py, i64>, Array<'py, u32>)>> {
    let (py, labels) = (labels.py(), labels.as_slice()?);
    let (low, high) = labels.iter().fold((i64::MAX, i64::MIN), |(low, high), &y| (low.min(y), high.max(y)));
    if high.abs_diff(low) > labels.len() as u64 + 1000 {
        return Ok(None);
    }
    let (mut codes, mut classes) = (vec![0; (high - low) as usize + 1], vec![]);
    labels.iter().for_each(|y| codes[(y - low) as usize] = 1);
    for (label, code) in (low..=high).zip(&mut codes).filter(|(_, seen)| **seen == 1) {
        *code = classes.len() as u32;
        classes.push(label);
    }
    let codes = labels.iter().map(|y| codes[(y - low) as usize]).collect();
    Ok(Some((PyArray1::from_vec(py, classes), PyArray1::from_vec(py, codes))))
}
