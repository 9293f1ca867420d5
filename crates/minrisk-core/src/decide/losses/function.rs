//! The user's own function of the truth and the answer.

use std::{fmt, sync::Arc};

use crate::{
    decide::{
        Domain,
        definition::{
            Action, ClassCost, Context, CostFunction, Definition, ForClasses, ForNumbers, NumberCost, Parameter,
        },
    },
    error::{ensure, invalid},
};

/// What [`Loss::function`](crate::Loss::function) holds. A model of numbers loses the code when it is saved.
#[derive(Clone)]
pub struct LossFunction(pub(crate) Option<CostFunction>);

impl PartialEq for LossFunction {
    fn eq(&self, other: &Self) -> bool {
        matches!((&self.0, &other.0), (Some(a), Some(b)) if Arc::ptr_eq(a, b))
    }
}

impl fmt::Debug for LossFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAME)
    }
}

impl Parameter for LossFunction {}

pub const NAME: &str = "function";

pub fn define(function: &LossFunction) -> Definition<'_> {
    let code = || {
        function.0.clone().ok_or_else(|| invalid!("a model file holds no code; give the model's loss function again"))
    };
    let tabulate = move |&Context { labels, .. }: &Context| {
        let (cost, classes): (_, Vec<f64>) = (code()?, (0..labels.len()).map(|class| class as f64).collect());
        let costs: Vec<Vec<f64>> = classes.iter().map(|&action| cost(&classes, &vec![action; classes.len()])).collect();
        ensure!(
            costs.iter().flatten().all(|cost| cost.is_finite()),
            "the loss function gave a cost that is not finite"
        );
        Ok(ClassCost::Matrix { actions: labels.to_vec(), costs, by_row: vec![] })
    };
    let of_numbers = move || {
        Ok(NumberCost {
            cost: code()?,
            action: Action::Searched,
            is_relative: false,
            domain: Domain::Any,
            lowest: None,
            highest: None,
            power: None,
        })
    };
    let risk = "the mean cost of an answer";
    Definition {
        classes: Some(ForClasses { risk, cost: Box::new(tabulate) }),
        numbers: Some(ForNumbers { risk, cost: Box::new(of_numbers) }),
    }
}
