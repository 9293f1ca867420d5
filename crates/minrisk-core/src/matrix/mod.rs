//! Storage. Only this layer knows dense from sparse, and `f32` from `f64`.

mod design;
mod grid;
mod in_place;
mod read;
mod row_products;
mod single;
mod sparse;
mod tile;

use std::{borrow::Cow, ops::Deref, sync::Arc};

pub(crate) use design::{ColumnValues, Design, RowCosts};
pub use grid::Grid;
pub(crate) use row_products::{FloatType, row_products};
pub(crate) use sparse::SparseRows;
pub(crate) use tile::Tile;

use crate::error::{Result, ensure};

/// The inputs: one row for each example. A matrix borrows a slice or owns a vector, and is cheap to clone.
///
/// ```
/// use minrisk::Matrix;
///
/// let dense = Matrix::by_rows(&[1.0, 0.0, 0.0, 2.0], 2)?;
/// let sparse = Matrix::sparse_rows(&[0, 1, 2], &[0, 1], vec![1.0f32, 2.0], 2)?;
/// assert_eq!((dense.rows(), dense.columns()), (sparse.rows(), sparse.columns()));
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Matrix<'a> {
    rows: usize,
    columns: usize,
    values: Values<'a>,
    layout: Layout<'a>,
    /// Which stored rows make up this matrix, if not all.
    selection: Option<Arc<[u32]>>,
}

#[derive(Clone, Debug)]
enum Layout<'a> {
    ByRows,
    ByColumns { stored_rows: usize },
    Sparse { starts: Shared<'a, u32>, indices: Shared<'a, u32> },
}

/// The numbers of a [`Matrix`]. A slice, an array or a vector of `f32` or `f64` converts into them.
#[derive(Clone, Debug)]
pub struct Values<'a>(Floats<'a>);

#[derive(Clone, Debug)]
enum Floats<'a> {
    F32(Shared<'a, f32>),
    F64(Shared<'a, f64>),
}

/// Borrowed or owned, and cheap to clone.
#[derive(Clone, Debug)]
enum Shared<'a, T> {
    Borrowed(&'a [T]),
    Owned(Arc<Vec<T>>),
}

impl<T> Deref for Shared<'_, T> {
    type Target = [T];
    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(values) => values,
            Self::Owned(values) => values,
        }
    }
}

impl<'a, T: Clone> From<Cow<'a, [T]>> for Shared<'a, T> {
    fn from(values: Cow<'a, [T]>) -> Self {
        match values {
            Cow::Borrowed(values) => Self::Borrowed(values),
            Cow::Owned(values) => Self::Owned(Arc::new(values)),
        }
    }
}

macro_rules! values_from {
    ($($variant:ident: $float:ty),*) => {$(
        values_from!($variant, [] &'a [$float], [] &'a Vec<$float>, [] Vec<$float>, [const N: usize] &'a [$float; N]);
    )*};
    ($variant:ident, $([$($generic:tt)*] $source:ty),*) => {$(
        impl<'a, $($generic)*> From<$source> for Values<'a> {
            fn from(values: $source) -> Self {
                Self(Floats::$variant(Cow::from(values).into()))
            }
        }
    )*};
}
values_from!(F32: f32, F64: f64);

/// Evaluates the body with `$slice` bound to the values, whichever their type.
macro_rules! with_values {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            $crate::matrix::Values($crate::matrix::Floats::F32(shared)) => {
                let $slice: &[f32] = shared;
                $body
            }
            $crate::matrix::Values($crate::matrix::Floats::F64(shared)) => {
                let $slice: &[f64] = shared;
                $body
            }
        }
    };
}
use with_values;

/// A stored number.
trait Float: Copy + Default + Into<f64> + Send + Sync + std::ops::AddAssign {}
impl Float for f32 {}
impl Float for f64 {}

impl<'a> Matrix<'a> {
    /// From `f32` or `f64` values that lie row after row.
    pub fn by_rows(values: impl Into<Values<'a>>, columns: usize) -> Result<Self> {
        let values = values.into();
        let count = with_values!(&values, values => values.len());
        ensure!(columns > 0, "a matrix needs at least one column");
        ensure!(count.is_multiple_of(columns), "{count} values do not make whole rows of {columns} columns");
        ensure!(u32::try_from(count / columns).is_ok(), "a matrix holds at most {} rows", u32::MAX);
        Ok(Self { rows: count / columns, columns, values, layout: Layout::ByRows, selection: None })
    }

    /// From `f32` or `f64` values that lie column after column.
    pub fn by_columns(values: impl Into<Values<'a>>, columns: usize) -> Result<Self> {
        let matrix = Self::by_rows(values, columns)?;
        Ok(Self { layout: Layout::ByColumns { stored_rows: matrix.rows }, ..matrix })
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// These rows, without a copy of their values.
    ///
    /// # Panics
    ///
    /// Here or later, if a row is past the last.
    pub fn select(&self, rows: &[u32]) -> Self {
        let selection = rows.iter().map(|&i| self.stored(i as usize) as u32).collect();
        Self { rows: rows.len(), selection: Some(selection), ..self.clone() }
    }

    /// Whether it stores only some of its values, and the others are 0.
    pub fn is_sparse(&self) -> bool {
        matches!(self.layout, Layout::Sparse { .. })
    }

    pub(crate) fn is_f32(&self) -> bool {
        matches!(self.values.0, Floats::F32(_))
    }

    /// The mean number of stored values in a row.
    pub(crate) fn row_length(&self) -> usize {
        match &self.layout {
            Layout::Sparse { starts, indices } => indices.len() / starts.len() + 1,
            _ => self.columns,
        }
    }

    #[inline(always)]
    fn stored(&self, row: usize) -> usize {
        self.selection.as_ref().map_or(row, |rows| rows[row] as usize)
    }
}
