//! The Bayes action for classes, and what it costs. `input` gives a row's value in a column, for costs by row.

use minrisk_kernels::math::{dot, exp};

use super::definition::ClassCost;

impl ClassCost {
    /// Ties go to the first action. Under a score of the probabilities it is the likeliest class.
    pub fn choose(&self, log_p: &[f64], input: impl Fn(usize) -> f64) -> u32 {
        let Self::Matrix { .. } = self else { return first_lowest(log_p.iter().map(|log_p| -log_p)) };
        self.choose_by_probabilities(&log_p.iter().map(|&log_p| exp(log_p)).collect::<Vec<_>>(), input)
    }

    #[inline]
    pub fn choose_by_probabilities(&self, p: &[f64], input: impl Fn(usize) -> f64) -> u32 {
        let Self::Matrix { costs, by_row, .. } = self else { return first_lowest(p.iter().map(|p| -p)) };
        let risk = |(action, costs): (usize, &Vec<f64>)| {
            by_row.iter().fold(dot(costs, p), |risk, of| risk + input(of.column) * dot(&of.multiples[action], p))
        };
        first_lowest(costs.iter().enumerate().map(risk))
    }

    /// A score of the probabilities counts wrong classes here.
    pub fn of_action(&self, class: usize, action: usize, input: impl Fn(usize) -> f64) -> f64 {
        let Self::Matrix { costs, by_row, .. } = self else { return f64::from(class != action) };
        by_row.iter().fold(costs[action][class], |cost, of| cost + input(of.column) * of.multiples[action][class])
    }

    /// The loss that these log probabilities meet when the truth is this class.
    pub fn loss(&self, log_p: &[f64], class: usize, input: impl Fn(usize) -> f64 + Copy) -> f64 {
        match self {
            Self::Score { score, .. } => score(log_p, class),
            Self::Mistakes | Self::Matrix { .. } => self.of_action(class, self.choose(log_p, input) as usize, input),
        }
    }
}

/// The position of the first lowest value.
pub fn first_lowest(values: impl Iterator<Item = f64>) -> u32 {
    (0..).zip(values).fold((0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
}
