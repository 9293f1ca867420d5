//! What may be asked of a predictor.

use minrisk_core::{Matrix, Scale, decide::first_lowest};
use minrisk_kernels::parallel::{block_rows, fill, pieces};
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::{
    arrays::Rows,
    run::{Result, ensure_room},
};

/// The most scores that are held at once to find the likeliest classes: 64 MB.
const MOST_SCORES: usize = 1 << 23;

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
    fn scale(self) -> Scale {
        match self {
            Self::Scores | Self::Mode => Scale::Raw,
            Self::LogProbabilities => Scale::Log,
            Self::Probabilities => Scale::Probability,
        }
    }

    /// `scores` gives `width` values for each of some rows. Ties go to the first class.
    pub fn answer(
        self,
        x: &Matrix,
        width: usize,
        scores: impl Fn(&Matrix, Scale) -> Result<Vec<f64>>,
    ) -> Result<Answer> {
        if self != Self::Mode {
            ensure_room(x.rows(), width)?;
            return Ok(Answer::Numbers(Rows(scores(x, self.scale())?, width)));
        }
        let mut modes = vec![0; x.rows()];
        for some in pieces(0..x.rows(), MOST_SCORES.div_ceil(width)) {
            let values = match some.len() == x.rows() {
                true => scores(x, self.scale())?,
                false => scores(&x.select(&some.clone().map(|row| row as u32).collect::<Vec<_>>()), self.scale())?,
            };
            find_modes(&values, width, &mut modes[some]);
        }
        Ok(Answer::Choices(Rows(modes, 1)))
    }

    /// The same from values that are at hand.
    pub fn answer_from(self, values: Vec<f64>, width: usize) -> Answer {
        if self != Self::Mode {
            return Answer::Numbers(Rows(values, width));
        }
        let mut modes = vec![0; values.len() / width];
        find_modes(&values, width, &mut modes);
        Answer::Choices(Rows(modes, 1))
    }
}

fn find_modes(values: &[f64], width: usize, modes: &mut [isize]) {
    fill(modes, 1, block_rows(4 * width, 0), |rows, modes| {
        for (mode, row) in modes.iter_mut().zip(values[rows.start * width..].chunks_exact(width)) {
            *mode = first_lowest(row.iter().map(|value| -value)) as isize;
        }
    });
}
