//! The range that a target evidently keeps to: amounts that are never negative, shares and percentages.

use crate::{data::Data, decide::Conditional};

/// Fewer rows may all be positive by chance.
const FEWEST_ROWS: usize = 30;
/// The tops of shares and of percentages, and the share of one that the targets must reach.
const TOPS: [f64; 2] = [1.0, 100.0];
const NEAR_THE_TOP: f64 = 0.95;

/// The lowest and the highest answer for each output. Either may be infinite.
#[derive(Clone, Debug)]
pub struct TargetRange {
    pub ends: Vec<[f64; 2]>,
}

impl TargetRange {
    /// `lowest` is the lowest target of all rows, if `data` is a sample. Where rows follow time, a target may only be on
    /// its way through a top, so the top must have been reached more than once.
    pub fn evident(data: &Data, lowest: Option<f64>, follows_time: bool) -> Option<Self> {
        if data.target.is_classes() || data.rows() < FEWEST_ROWS {
            return None;
        }
        let of_output = |output: usize| {
            let y = data.target.output(output);
            if y.iter().chain(&lowest).any(|&y| y < 0.0) {
                return [f64::NEG_INFINITY, f64::INFINITY];
            }
            let highest = y.iter().copied().fold(0.0, f64::max);
            let holds = |top: &f64| {
                (NEAR_THE_TOP * top..=*top).contains(&highest)
                    && (!follows_time || y.iter().filter(|y| *y == top).count() > 1)
            };
            [0.0, TOPS.into_iter().find(holds).unwrap_or(f64::INFINITY)]
        };
        let ends: Vec<[f64; 2]> = (0..data.target.width()).map(of_output).collect();
        ends.iter().any(|[low, _]| low.is_finite()).then_some(Self { ends })
    }

    /// That of the probabilities of so many tags.
    pub fn of_tags(count: usize) -> Self {
        Self { ends: vec![[0.0, 1.0]; count] }
    }

    pub fn confine(&self, answer: &Conditional) -> Conditional {
        let mut values = answer.values().0.to_vec();
        self.confine_values(&mut values, 1);
        answer.like(values)
    }

    /// Row after row, each output has `width` of the values.
    pub fn confine_values(&self, values: &mut [f64], width: usize) {
        for (values, &[low, high]) in values.chunks_exact_mut(width).zip(self.ends.iter().cycle()) {
            values.iter_mut().for_each(|value| *value = value.clamp(low, high));
        }
    }
}
