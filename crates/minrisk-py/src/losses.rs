//! Losses as Python gives them: a name, a cost file, a cost matrix or a function.

use std::{io, panic::resume_unwind, path::PathBuf};

use minrisk_core::{Costs, Loss};
use pyo3::{call::PyCallArgs, prelude::*};

use crate::{arrays::Vector, run::exception};

#[derive(FromPyObject)]
pub enum GivenLoss {
    Name(String),
    File(PathBuf),
    /// The true labels, the actions, and the costs row after row.
    Costs(Vec<String>, Vec<String>, Vec<f64>),
    /// The same where some costs name columns, written as in a cost file.
    WrittenCosts(Vec<String>, Vec<String>, Vec<String>),
    /// Of an array of truths and one of answers.
    Function(Callback),
}

impl GivenLoss {
    pub fn loss(self) -> minrisk_io::Result<Loss> {
        Ok(match self {
            Self::Name(name) => name.parse()?,
            Self::File(path) => Loss::Costs(minrisk_io::read_costs(path)?),
            Self::Costs(truths, actions, costs) => Loss::Costs(Costs::new(&truths, &actions, &costs)?),
            Self::WrittenCosts(truths, actions, cells) => {
                Loss::Costs(minrisk_io::parse_costs(&truths, &actions, &cells)?)
            }
            Self::Function(costs) => Loss::array_function(move |truths, answers| {
                costs.call::<Vector>((Vector(truths.to_vec()), Vector(answers.to_vec()))).0
            }),
        })
    }
}

/// A Python function that any thread of a job may call.
#[derive(FromPyObject)]
pub struct Callback(Py<PyAny>);

impl Callback {
    /// An exception becomes an error that holds it, from which [`exception`](crate::run::exception) raises it again.
    pub fn try_call<T: for<'py> FromPyObjectOwned<'py>>(
        &self,
        args: impl for<'py> PyCallArgs<'py>,
    ) -> minrisk_core::Result<T> {
        let result: PyResult<T> = Python::attach(|py| self.0.bind(py).call1(args)?.extract().map_err(Into::into));
        result.map_err(|raised| minrisk_core::Error::Io { path: PathBuf::new(), source: io::Error::other(raised) })
    }

    /// For a caller that cannot fail: an exception unwinds to [`run`](crate::run::run), which raises it again.
    pub fn call<T: for<'py> FromPyObjectOwned<'py>>(&self, args: impl for<'py> PyCallArgs<'py>) -> T {
        self.try_call(args).unwrap_or_else(|error| resume_unwind(Box::new(exception(error))))
    }
}
