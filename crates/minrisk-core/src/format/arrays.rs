//! The raw little-endian arrays after the header, and the header's references to them.

use std::{borrow::Cow, marker::PhantomData};

use serde::{Deserialize, Serialize};

use super::stores::{Reader, Stores};
use crate::{
    error::{Result, ensure, invalid},
    matrix::{self, Matrix, Values},
};

pub trait Element: Copy {
    fn write(self, bytes: &mut Vec<u8>);
    fn read(bytes: &[u8]) -> Self;
}

macro_rules! elements {
    ($($number:ty),*) => {$(
        impl Element for $number {
            fn write(self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().expect("the bytes of one number"))
            }
        }
    )*};
}
elements!(u32, u64, f32, f64);

impl Element for [f64; 2] {
    fn write(self, bytes: &mut Vec<u8>) {
        self.into_iter().for_each(|number| number.write(bytes));
    }

    fn read(bytes: &[u8]) -> Self {
        [f64::read(&bytes[..8]), f64::read(&bytes[8..])]
    }
}

/// `count` elements, from the byte `at` of the arrays.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Array<T> {
    at: usize,
    count: usize,
    #[serde(skip)]
    element: PhantomData<T>,
}

impl<T: Element> Array<T> {
    /// Of whatever `write` appends.
    fn written(arrays: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        let at = arrays.len();
        write(arrays);
        Self { at, count: (arrays.len() - at) / size_of::<T>(), element: PhantomData }
    }

    fn append<'a>(values: impl IntoIterator<Item = &'a T>, arrays: &mut Vec<u8>) -> Self
    where
        T: 'a,
    {
        Self::written(arrays, |bytes| values.into_iter().for_each(|value| value.write(bytes)))
    }

    fn read(self, arrays: &mut Reader) -> Result<Vec<T>> {
        let size = self.count.checked_mul(size_of::<T>()).filter(|&size| size <= arrays.unread);
        let bytes = size.and_then(|size| arrays.bytes.get(self.at..)?.get(..size));
        let bytes = bytes.ok_or_else(|| invalid!("an array reaches past the end"))?;
        arrays.unread -= bytes.len();
        Ok(bytes.chunks_exact(size_of::<T>()).map(T::read).collect())
    }
}

impl<T: Element> Stores<Vec<T>> for Array<T> {
    fn store(values: &Vec<T>, arrays: &mut Vec<u8>) -> Self {
        Self::append(values, arrays)
    }

    fn load(self, arrays: &mut Reader) -> Result<Vec<T>> {
        self.read(arrays)
    }
}

impl<T: Element> Stores<Cow<'static, [T]>> for Array<T> {
    fn store(values: &Cow<[T]>, arrays: &mut Vec<u8>) -> Self {
        Self::append(&**values, arrays)
    }

    fn load(self, arrays: &mut Reader) -> Result<Cow<'static, [T]>> {
        self.read(arrays).map(Cow::Owned)
    }
}

/// A matrix of parameters, row after row.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grid {
    columns: usize,
    values: Array<f64>,
}

impl Stores<matrix::Grid> for Grid {
    fn store(grid: &matrix::Grid, arrays: &mut Vec<u8>) -> Self {
        Self { columns: grid.columns(), values: Array::append(grid.iter().flatten(), arrays) }
    }

    fn load(self, arrays: &mut Reader) -> Result<matrix::Grid> {
        let values = self.values.read(arrays)?;
        ensure!(!values.is_empty() && values.len().is_multiple_of(self.columns), "a matrix has no whole rows");
        Ok(matrix::Grid::from_rows(&values, values.len() / self.columns, self.columns))
    }
}

/// Rows of numbers: one after the other, or as compressed sparse rows.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
pub enum Rows {
    Dense { columns: usize, values: Numbers },
    Sparse { columns: usize, starts: Array<u32>, indices: Array<u32>, values: Numbers },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Numbers {
    F32(Array<f32>),
    F64(Array<f64>),
}

impl Stores<Matrix<'static>> for Rows {
    fn store(x: &Matrix, arrays: &mut Vec<u8>) -> Self {
        let (columns, mut narrow) = (x.columns(), true);
        // Half the bytes, wherever no digit is lost.
        entries(x, |_, value| narrow &= f64::from(value as f32) == value);
        let values = match narrow {
            true => Numbers::F32(Array::written(arrays, |bytes| entries(x, |_, value| (value as f32).write(bytes)))),
            false => Numbers::F64(Array::written(arrays, |bytes| entries(x, |_, value| value.write(bytes)))),
        };
        if !x.is_sparse() {
            return Self::Dense { columns, values };
        }
        let starts = Array::written(arrays, |bytes| {
            let mut count = 0u32;
            count.write(bytes);
            for i in 0..x.rows() {
                x.entries(i, |_, _| count += 1);
                count.write(bytes);
            }
        });
        let indices = Array::written(arrays, |bytes| entries(x, |j, _| (j as u32).write(bytes)));
        Self::Sparse { columns, starts, indices, values }
    }

    fn load(self, arrays: &mut Reader) -> Result<Matrix<'static>> {
        match self {
            Self::Dense { columns, values } => Matrix::by_rows(values.read(arrays)?, columns),
            Self::Sparse { columns, starts, indices, values } => {
                // Empty columns take no bytes here, but they take memory.
                ensure!(columns <= arrays.file_size.max(1 << 20), "sparse rows have {columns} columns, over the limit");
                Matrix::sparse_rows(starts.read(arrays)?, indices.read(arrays)?, values.read(arrays)?, columns)
            }
        }
    }
}

/// Parameters that may need only single precision.
impl Stores<matrix::Grid> for Rows {
    fn store(grid: &matrix::Grid, arrays: &mut Vec<u8>) -> Self {
        Self::store(&Matrix::by_rows(grid.to_vec(), grid.columns()).expect("whole rows"), arrays)
    }

    fn load(self, arrays: &mut Reader) -> Result<matrix::Grid> {
        let x: Matrix = self.load(arrays)?;
        ensure!(!x.is_sparse() && x.rows() > 0, "a matrix of parameters is sparse or empty");
        Ok(matrix::Grid::from_fn(x.rows(), x.columns(), |i, j| x.get(i, j)))
    }
}

impl Numbers {
    fn read(self, arrays: &mut Reader) -> Result<Values<'static>> {
        Ok(match self {
            Self::F32(array) => array.read(arrays)?.into(),
            Self::F64(array) => array.read(arrays)?.into(),
        })
    }
}

fn entries(x: &Matrix, mut visit: impl FnMut(usize, f64)) {
    (0..x.rows()).for_each(|i| x.entries(i, &mut visit));
}
