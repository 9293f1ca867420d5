//! Which columns repeat their values, and which are measured finely.

use super::{Basis, Inputs, Part, Term, profile::Profile};

/// A measurement has a distinct value for every so many rows, but needs no more than the most, and at least the fewest.
const ROWS_A_VALUE: usize = 10;
const DISTINCT_VALUES: [usize; 2] = [20, 200];
/// A column repeats its values if at most this share of those in its profile are distinct.
const MOST_DISTINCT: f64 = 0.9;

impl Inputs<'_> {
    /// The standardised numbers and dates that take many different values.
    pub fn continuous(&self) -> Vec<Term> {
        let fewest = (self.data.rows() / ROWS_A_VALUE).clamp(DISTINCT_VALUES[0], DISTINCT_VALUES[1]);
        let term = |profile: &Profile| match profile {
            Profile::Numbers(n) if n.source.part == Part::Whole && n.counts().len() >= fewest => {
                Some(Term::single(n.source, Basis::Line { centre: n.mean, fill: n.mean }, n.scale()))
            }
            Profile::Numbers(_) | Profile::Categories(_) => None,
        };
        self.profiles.iter().filter_map(term).collect()
    }

    /// Whether many rows share their value of this column with another.
    pub fn repeats(&self, column: usize) -> bool {
        self.profiles.iter().any(|profile| match profile {
            Profile::Numbers(n) if (n.source.column, n.source.part) == (column, Part::Whole) => {
                n.counts().len() as f64 <= MOST_DISTINCT * n.counts().iter().map(|&(_, rows)| rows as f64).sum::<f64>()
            }
            Profile::Numbers(_) => false,
            Profile::Categories(c) => c.source.column == column,
        })
    }
}
