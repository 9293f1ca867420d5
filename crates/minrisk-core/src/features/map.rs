//! A fitted map from rows to features.

use super::{KernelMap, Span, Term, encoding, expand::expand, vectors};
use crate::{data::Data, matrix::Matrix};

/// A fitted map of rows.
#[derive(Clone, Debug)]
pub enum Features {
    /// The columns as they are.
    Identity,
    /// The terms and the spans side by side, and then the kernel map of them, if there is one.
    Terms { terms: Vec<Term>, spans: Vec<Span>, kernel: Option<KernelMap> },
}

impl Features {
    pub fn from_terms(terms: Vec<Term>) -> Self {
        Self::Terms { terms, spans: vec![], kernel: None }
    }

    /// The features of new rows.
    pub fn apply<'a>(&self, x: &Matrix<'a>) -> Matrix<'a> {
        self.with(x, |terms| expand(x, |_| terms))
    }

    /// The features of the rows that they were fitted on. No row's features have seen its own target.
    pub fn apply_to_training<'a>(&self, data: &Data<'a>) -> Matrix<'a> {
        self.with(&data.x, |terms| encoding::cross_fitted(terms, data))
    }

    fn with<'a>(&self, x: &Matrix<'a>, expand: impl Fn(&[Term]) -> Matrix<'static>) -> Matrix<'a> {
        let Self::Terms { terms, spans, kernel } = self else { return x.clone() };
        let first = (spans.is_empty() || !terms.is_empty()).then(|| expand(terms));
        let of_rows = |first: Option<Matrix<'static>>, x: &Matrix| match first {
            Some(first) if spans.is_empty() => first,
            first => vectors::joined(first.as_ref(), spans, x),
        };
        match kernel {
            Some(kernel) => {
                kernel.apply(x.rows(), |rows| of_rows(first.as_ref().map(|first| first.select(rows)), &x.select(rows)))
            }
            None => of_rows(first, x),
        }
    }
}
