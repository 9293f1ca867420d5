//! What may be asked of a predictor.

use minrisk_core::{Scale, decide::first_lowest};
use minrisk_kernels::parallel::{block_rows, fill};
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::arrays::Rows;

#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    Scores,
    LogProbabilities,
    Probabilities,
    /// The position of the likeliest class.
    Mode,
}

impl<'py> FromPyObject<'_, 'py> for Question {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.extract()? {
            "scores" => Ok(Self::Scores),
            "log" => Ok(Self::LogProbabilities),
            "probability" => Ok(Self::Probabilities),
            "mode" => Ok(Self::Mode),
            other => Err(PyValueError::new_err(format!("{other:?} cannot be asked"))),
        }
    }
}

#[derive(IntoPyObject)]
pub enum Answer {
    Numbers(Rows<f64>),
    Choices(Rows<isize>),
}

impl Question {
    pub fn scale(self) -> Scale {
        match self {
            Self::Scores | Self::Mode => Scale::Raw,
            Self::LogProbabilities => Scale::Log,
            Self::Probabilities => Scale::Probability,
        }
    }

    /// From `width` values a row, on this question's scale. Ties go to the first class.
    pub fn answer(self, values: Vec<f64>, width: usize) -> Answer {
        if self != Self::Mode {
            return Answer::Numbers(Rows(values, width));
        }
        let mut modes = vec![0; values.len() / width];
        fill(&mut modes, 1, block_rows(4 * width, 0), |rows, modes| {
            for (mode, row) in modes.iter_mut().zip(values[rows.start * width..].chunks_exact(width)) {
                *mode = first_lowest(row.iter().map(|value| -value)) as isize;
            }
        });
        Answer::Choices(Rows(modes, 1))
    }
}
