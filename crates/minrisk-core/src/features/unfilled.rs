//! The representation for trees, which need neither scales nor indicators, and take missing values as they are.

use super::{Basis, Coding, Inputs, Term, encoding, profile::Profile};

/// With more categories than this, a tree's own search among their sets finds mostly noise.
const MOST_SEARCHED: usize = 32;

impl Inputs<'_> {
    /// Each number as it is and the code of each category, with what each feature is. With `encodes`, many categories
    /// are coded by their targets instead.
    pub fn unfilled(&self, encodes: bool) -> (Vec<Term>, Vec<Coding>) {
        let term = |profile: &Profile| match profile {
            Profile::Numbers(n) => {
                (Term::single(n.source, Basis::Line { centre: 0.0, fill: f64::NAN }, 1.0), Coding::Number)
            }
            Profile::Categories(c) if encodes && c.count() > MOST_SEARCHED => {
                (encoding::term(&self.data, c), Coding::Number)
            }
            Profile::Categories(c) => (
                Term::single(c.source, Basis::Code { slots: (0..c.shares.len() as u32).collect() }, 1.0),
                Coding::Category,
            ),
        };
        let (terms, codings): (Vec<Term>, Vec<Coding>) = self.profiles.iter().map(term).unzip();
        let codings =
            terms.iter().zip(codings).flat_map(|(term, coding)| std::iter::repeat_n(coding, term.width())).collect();
        (terms, codings)
    }
}
