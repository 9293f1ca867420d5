//! What features that were read from bytes must satisfy, so that applying them cannot panic.

use super::{Basis, Features, REFERENCE, Span, Term};
use crate::{
    error::{Result, ensure},
    validity::{are_finite, ascend, is_grid},
};

/// Limits on sizes that a few bytes could declare.
const MOST_FACTORS: usize = 16;
pub const MOST_FEATURES: usize = 1 << 26;

/// The number of features that come of so many columns.
pub fn checked_width(features: &Features, columns: usize) -> Result<usize> {
    let Features::Terms { terms, spans, kernel } = features else { return Ok(columns) };
    let mut most = 0usize;
    for Term { factors, .. } in terms {
        ensure!(factors.len() <= MOST_FACTORS, "a term has over {MOST_FACTORS} factors");
        ensure!(factors.iter().all(|factor| factor.source.column < columns), "a term reads past the last column");
        ensure!(factors.iter().all(|factor| is_usable(&factor.basis)), "a term's values do not fit each other");
        let product =
            factors.iter().fold(1usize, |product, factor| product.saturating_mul(factor.basis.width().max(1)));
        most = most.saturating_add(product);
    }
    for span in spans {
        let fits = match span {
            Span::Dense { centres, scales, .. } => {
                are_finite(centres, scales.len()) && are_finite(scales, scales.len())
            }
            Span::Sparse { .. } => kernel.is_none(),
        };
        ensure!(fits && !span.columns().is_empty() && span.columns().end <= columns, "a span does not fit the columns");
        most = most.saturating_add(span.columns().len());
    }
    ensure!(most <= MOST_FEATURES, "it has over {MOST_FEATURES} features");
    let of_terms = terms.iter().map(Term::width).sum::<usize>().max(usize::from(spans.is_empty() || !terms.is_empty()));
    let width = of_terms + spans.iter().map(|span| span.columns().len()).sum::<usize>();
    let Some(kernel) = kernel else { return Ok(width) };
    let count = kernel.landmarks.rows();
    ensure!(
        kernel.bandwidth > 0.0
            && is_grid(&kernel.landmarks, count, width)
            && kernel.whitener.iter().all(|whitener| is_grid(whitener, count, count)),
        "a kernel map does not fit its terms"
    );
    Ok(count)
}

fn is_usable(basis: &Basis) -> bool {
    match basis {
        Basis::Line { .. } | Basis::Missing => true,
        Basis::Curve { knots, values } => !knots.is_empty() && ascend(knots) && are_finite(values, knots.len()),
        Basis::Hats(knots) | Basis::Ramps(knots) => !knots.is_empty() && ascend(knots),
        Basis::Values(values) => ascend(values),
        Basis::Levels { slots, shares } => {
            let known = |&slot: &u32| slot >= REFERENCE || (slot as usize) < shares.len();
            !slots.is_empty() && slots.iter().all(known) && are_finite(shares, shares.len())
        }
        Basis::Table { values, width } => {
            !values.is_empty() && values.len().is_multiple_of(*width) && are_finite(values, values.len())
        }
        Basis::Code { slots } => !slots.is_empty(),
    }
}
