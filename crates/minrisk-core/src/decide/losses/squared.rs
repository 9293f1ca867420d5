//! (y − a)². The Bayes action is the mean. For classes it is the Brier score.

use minrisk_kernels::math::exp;

use crate::decide::definition::{Action, ClassCost, Context, Definition, ForClasses, ForNumbers, NumberCost};

pub const NAME: &str = "squared";

pub fn define() -> Definition<'static> {
    let of_classes = |_: &Context| Ok(ClassCost::Score { score: brier_score, highest: Some(2.0) });
    let of_numbers = || Ok(NumberCost::new(Action::Mean, |y, a| (y - a) * (y - a)));
    Definition {
        classes: Some(ForClasses { risk: "the Brier score", cost: Box::new(of_classes) }),
        numbers: Some(ForNumbers { risk: "the mean squared error", cost: Box::new(of_numbers) }),
    }
}

fn brier_score(log_p: &[f64], class: usize) -> f64 {
    log_p.iter().enumerate().map(|(k, &log_p)| (exp(log_p) - f64::from(k == class)).powi(2)).sum()
}
