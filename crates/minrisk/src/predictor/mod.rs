//! The fitted forms. Each answers with what it knows of P(y | x).

mod gaussian;
mod linear;
mod naive;
pub mod neighbors;

pub use gaussian::{ClassGaussian, Gaussian};
pub use linear::{Linear, Link};
pub use naive::{IMPOSSIBLE, Naive, NaiveColumn};
pub use neighbors::Neighbors;

use crate::{
    decide::Conditional,
    error::{Result, ensure},
    matrix::Matrix,
};

#[derive(Clone, Debug)]
pub enum Predictor {
    Linear(Linear),
    Naive(Naive),
    Gaussian(Gaussian),
    Neighbors(Neighbors),
}

impl Predictor {
    /// The number of input columns.
    pub fn columns(&self) -> usize {
        match self {
            Self::Linear(linear) => linear.centre.len(),
            Self::Naive(naive) => naive.columns.len(),
            Self::Gaussian(gaussian) => gaussian.centre.len(),
            Self::Neighbors(neighbors) => neighbors.index.columns(),
        }
    }

    pub fn conditional(&self, x: &Matrix) -> Result<Conditional> {
        ensure!(x.columns() == self.columns(), "X has {} columns, but the model has {}", x.columns(), self.columns());
        match self {
            Self::Linear(linear) => linear.conditional(x),
            Self::Naive(naive) => Ok(Conditional::classes(naive.scores(x, Scale::Log)?, naive.log_priors.len())),
            Self::Gaussian(gaussian) => {
                Ok(Conditional::classes(gaussian.scores(x, Scale::Log)?, gaussian.classes.len()))
            }
            Self::Neighbors(neighbors) => neighbors.conditional(x),
        }
    }
}

/// The form in which class scores are returned.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// As computed: ln P(y | x) up to a term that all classes share.
    Raw,
    Log,
    Probability,
}

impl Scale {
    /// Brings raw scores, one class in each row, to this scale.
    fn finish(self, scores: &mut crate::matrix::Grid) {
        match self {
            Self::Raw => {}
            Self::Log => crate::stats::log_softmax(scores),
            Self::Probability => crate::stats::softmax(scores, &[], &mut vec![0.0; scores.columns()]),
        }
    }
}

/// The scores, unless a value of `x` has made one of them NaN or too large.
fn checked(scores: Vec<f64>, x: &Matrix, may_be_impossible: bool) -> Result<Vec<f64>> {
    let lowest = if may_be_impossible { f64::NEG_INFINITY } else { f64::MIN };
    let fine = crate::matrix::kernels::vectorized!(
        scores.iter().fold(true, |fine, &score| fine & (score >= lowest) & (score <= f64::MAX))
    );
    if fine { Ok(scores) } else { Err(x.why_not_finite()) }
}
