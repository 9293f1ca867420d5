//! The Bayes rule, for probabilities from any classifier.

use minrisk_core::{
    Costs, Loss,
    decide::{Conditional, Rule},
};
use numpy::{Ix2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::{
    arrays::{Lent, Rows, Table},
    run::run,
};

/// Log probabilities under the `new` priors, from those under the `old`.
#[pyfunction]
pub fn change_priors(log_p: Lent<f64, Ix2>, old: Vec<f64>, new: Vec<f64>) -> PyResult<Rows<f64>> {
    let (py, classes, log_p) = (log_p.py(), log_p.shape()[1], log_p.as_slice()?);
    run(py, None, log_p.len(), || {
        let mut conditional = Conditional::classes(log_p.to_vec(), classes);
        conditional.change_priors(&old, &new);
        Ok(Rows(conditional.values().0.to_vec(), classes))
    })
}

/// The position of each row's cheapest action. `costs` has a row for each class and a column for each action.
#[pyfunction]
pub fn decide(log_p: Lent<f64, Ix2>, costs: Table) -> PyResult<Rows<u32>> {
    let (py, classes, log_p) = (log_p.py(), log_p.shape()[1], log_p.as_slice()?);
    let names = |count: usize| (0..count).map(|at| at.to_string()).collect::<Vec<_>>();
    run(py, None, log_p.len(), || {
        let costs = Costs::new(&names(classes), &names(costs.0.columns()), &costs.0.to_vec())?;
        let rule = Rule::new(&Loss::Costs(costs), &names(classes))?;
        Ok(Rows(
            log_p
                .chunks_exact(classes)
                .map(|log_p| rule.choose(log_p, |_| unreachable!("no cost names a column")))
                .collect(),
            1,
        ))
    })
}
