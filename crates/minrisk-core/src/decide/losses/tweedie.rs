//! The deviance of a distribution whose variance is the p-th power of its mean. The Bayes action is the mean.
//!
//! 2·(y^(2−p)/((1 − p)(2 − p)) − y·a^(1−p)/(1 − p) + a^(2−p)/(2 − p)), and its limits at p = 1 and p = 2.

use crate::{
    decide::{
        Domain,
        definition::{Action, Definition, ForNumbers, NumberCost},
    },
    error::ensure,
};

pub const NAME: &str = "tweedie:P";

/// Past the inverse Gaussian at 3, a power is seldom used, and past this its terms soon overflow.
const HIGHEST_POWER: f64 = 10.0;
/// An answer counts as at least this share of the truth, so that an answer of 0 costs much and not everything.
const LEAST_SHARE: f64 = 1e-9;

pub fn define(&power: &f64) -> Definition<'static> {
    of_power(power, "the mean Tweedie deviance")
}

pub fn of_power(power: f64, risk: &'static str) -> Definition<'static> {
    let cost = move || {
        ensure!(
            (1.0..=HIGHEST_POWER).contains(&power),
            "the power of a Tweedie loss must lie from 1 to {HIGHEST_POWER}, such as 1.5, not {power}"
        );
        let domain = if power < 2.0 { Domain::NotNegative } else { Domain::Positive };
        let cost = NumberCost::new(Action::Mean, move |y, a| deviance(power, y, a.max(LEAST_SHARE * y)));
        Ok(NumberCost { domain, power: Some(power), ..cost })
    };
    Definition { classes: None, numbers: Some(ForNumbers { risk, cost: Box::new(cost) }) }
}

fn deviance(p: f64, y: f64, a: f64) -> f64 {
    let half = match p {
        _ if y == 0.0 => a.powf(2.0 - p) / (2.0 - p),
        1.0 => y * (y / a).ln() - y + a,
        2.0 => (a / y).ln() + y / a - 1.0,
        _ => y.powf(2.0 - p) / ((1.0 - p) * (2.0 - p)) + a.powf(1.0 - p) * (a / (2.0 - p) - y / (1.0 - p)),
    };
    // Rounding may take it below 0 where the answer is nearly the truth.
    if half < 0.0 { 0.0 } else { 2.0 * half }
}
