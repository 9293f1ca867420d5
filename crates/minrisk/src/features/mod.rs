//! From the user's columns to the matrix that a learner sees.

mod build;
mod column;
mod crosses;
mod encoding;
mod kernel;
mod overview;
mod profile;
mod scales;
mod term;

pub use build::Inputs;
pub use column::{Column, Kind};
pub use crosses::Residuals;
pub use kernel::KernelMap;
pub use overview::Overview;
pub use term::{Basis, Factor, Part, REFERENCE, Source, Term, UNSEEN, level};

use crate::{
    data::Data,
    matrix::{Matrix, SparseRows},
    pass::{block_rows, fill, sweep},
};

/// A fitted map of rows.
#[derive(Clone, Debug)]
pub enum Features {
    /// The columns as they are.
    Identity,
    /// The terms side by side, and then the kernel map of them, if there is one.
    Terms { terms: Vec<Term>, kernel: Option<KernelMap> },
}

impl Features {
    pub fn of(terms: Vec<Term>) -> Self {
        Self::Terms { terms, kernel: None }
    }

    /// The features of new rows.
    pub fn apply<'a>(&self, x: &Matrix<'a>) -> Matrix<'a> {
        match self {
            Self::Identity => x.clone(),
            Self::Terms { terms, kernel } => mapped(expand(x, |_| terms), kernel),
        }
    }

    /// The features of the rows that they were fitted on. No row's features have seen its own target.
    pub fn of_training<'a>(&self, data: &Data<'a>) -> Matrix<'a> {
        match self {
            Self::Identity => data.x.clone(),
            Self::Terms { terms, kernel } => mapped(encoding::cross_fitted(terms, data), kernel),
        }
    }
}

fn mapped(x: Matrix<'static>, kernel: &Option<KernelMap>) -> Matrix<'static> {
    kernel.as_ref().map_or_else(|| x.clone(), |kernel| kernel.apply(&x))
}

/// The terms of each row side by side; sparse if that saves much.
fn expand<'t>(x: &Matrix, terms_of: impl Fn(usize) -> &'t [Term] + Sync) -> Matrix<'static> {
    let widths: Vec<usize> = terms_of(0).iter().map(Term::width).collect();
    let (width, block) = (widths.iter().sum::<usize>().max(1), block_rows(20 * widths.len() + x.columns(), 0));
    macro_rules! emit {
        ($i:expr, $row:expr, $put:expr) => {
            x.read_row($i, $row);
            let mut start = 0;
            for (term, width) in terms_of($i).iter().zip(&widths) {
                term.emit($row, |j, value| $put(start + j, value));
                start += width;
            }
        };
    }
    if width <= 4 * widths.len() + 8 {
        let mut values = vec![0.0; x.rows() * width];
        fill(&mut values, width, block, |rows, part| {
            let mut row = vec![0.0; x.columns()];
            for (i, out) in rows.zip(part.chunks_exact_mut(width)) {
                let mut put = |j: usize, value| out[j] = value;
                emit!(i, &mut row, put);
            }
        });
        return Matrix::by_rows(values, width).expect("whole rows");
    }
    let rows = sweep(x.rows(), 4 * block, |rows| {
        let (mut row, mut out) = (vec![0.0; x.columns()], SparseRows::default());
        for i in rows {
            let mut put = |j, value| out.push(j, value);
            emit!(i, &mut row, put);
            out.end_row();
        }
        out
    });
    rows.finish(width)
}
