//! Features through which a sum can only rise with some columns, or only fall, if their coefficients are not negative.

use super::{Basis, Factor, Term};

/// A column of numbers, and which way the score must move as it rises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Direction {
    pub column: usize,
    /// 1 or −1.
    pub sign: f64,
}

/// Terms, some of whose features move only in the direction of their column.
pub struct Directed {
    pub terms: Vec<Term>,
    /// The positions of those features. No other feature changes with such a column, unless it goes missing.
    pub rising: Vec<usize>,
}

impl Directed {
    /// Splines of the constrained columns become ramps, and their crosses are left out. With `in_front`, the rising
    /// features come first. Otherwise lines keep their places.
    pub fn new(terms: Vec<Term>, directions: &[Direction], in_front: bool) -> Self {
        let mut marked: Vec<(Term, bool)> = terms.into_iter().flat_map(|term| directed(term, directions)).collect();
        if in_front {
            marked.sort_by_key(|(_, is_rising)| !is_rising);
        }
        let (mut start, mut rising) = (0, vec![]);
        for (term, is_rising) in &marked {
            rising.extend((start..start + term.width()).filter(|_| *is_rising));
            start += term.width();
        }
        Self { terms: marked.into_iter().map(|(term, _)| term).collect(), rising }
    }
}

/// What takes a term's place, and whether each of those is a rising feature.
fn directed(term: Term, directions: &[Direction]) -> Vec<(Term, bool)> {
    let direction = |factor: &Factor| directions.iter().find(|direction| direction.column == factor.source.column);
    let Some(&Direction { sign, .. }) = term.factors.iter().find_map(direction) else { return vec![(term, false)] };
    let [Factor { source, basis }] = &term.factors[..] else { return vec![] };
    let rising = |basis: Basis, scale: f64| vec![(Term::single(*source, basis, sign * scale * term.scale), true)];
    match basis {
        Basis::Missing => vec![(term.clone(), false)],
        Basis::Line { .. } | Basis::Ramps(_) => rising(basis.clone(), 1.0),
        Basis::Curve { values, .. } if values.is_sorted() => rising(basis.clone(), 1.0),
        // A ramp rises by 2, where a spline rises by 1.
        Basis::Hats(knots) if knots.len() > 1 => rising(Basis::Ramps(knots.clone()), 0.5),
        Basis::Curve { .. }
        | Basis::Hats(_)
        | Basis::Values(_)
        | Basis::Levels { .. }
        | Basis::Table { .. }
        | Basis::Code { .. } => vec![],
    }
}
