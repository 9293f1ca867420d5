//! The last steps of a graph: from scores to log probabilities or numbers.

use super::Value;
use crate::{
    decide::{Action, LEAST_SIZE, Rule},
    error::{Result, invalid},
    objective::{HIGHEST_EXPONENT, Link},
};

/// What this link makes of `width` scores a row.
pub fn linked(link: Link, scores: Value, width: usize) -> Value {
    match link {
        Link::Identity => scores,
        Link::Exp => scores.zip("Min", HIGHEST_EXPONENT).map("Exp"),
        Link::Sigmoid => log_sigmoid(scores).map("Exp"),
        Link::Logit => from_log_odds(scores),
        Link::Softmax => scores.normalized(),
        Link::Simplex => {
            // The level is the largest of (the sum of the j highest − 1)/j.
            let below = scores - scores.extreme("ReduceMax");
            let sums = below.map("Neg").lowest(width)[0].running_sums();
            let level = ((sums + 1.0) / (scores.graph.counting(width) + 1.0)).extreme("ReduceMin");
            (below + level).zip("Max", 0.0).map("Log")
        }
    }
}

pub fn from_log_odds(odds: Value) -> Value {
    odds.graph.join(&[log_sigmoid(odds.map("Neg")), log_sigmoid(odds)])
}

pub fn log_sigmoid(x: Value) -> Value {
    x.zip("Min", 0.0) - (x.map("Abs").map("Neg").map("Exp") + 1.0).map("Log")
}

/// The Bayes action, for `count` numbers a row that have these shares of the probability.
pub fn best_number<'g>(rule: &Rule, values: Value<'g>, shares: Value<'g>, count: usize) -> Result<Value<'g>> {
    let level = match rule.action() {
        Some(Action::Mean) | None => return Ok((values * shares).sum()),
        Some(Action::Quantile(level)) => level,
        Some(Action::Searched) => {
            return Err(invalid!("a loss function is code, and cannot be exported; decide by a named loss"));
        }
    };
    let shares = if rule.is_relative() {
        let weights = shares / values.map("Abs").zip("Max", LEAST_SIZE);
        weights / weights.sum()
    } else {
        shares
    };
    let [sorted, order] = values.lowest(count);
    let reached =
        shares.with("GatherElements", &[order], &[("axis", 1)]).running_sums().zip("GreaterOrEqual", level - 1e-12);
    Ok(reached.choose(sorted, sorted.column(count - 1)).extreme("ReduceMin"))
}
