//! Fisher's exact test of two shares.

use statrs::function::factorial::ln_binomial;

/// A sum of falling terms stops at one that is this small beside it.
const NEGLIGIBLE: f64 = 1e-12;

/// Some rows, and how many of them have a property.
#[derive(Clone, Copy)]
pub struct Share {
    pub count: u64,
    pub rows: u64,
}

/// The chance that `second` would have at least its count, if the rows of both were dealt out again at random. It is
/// given as 1 unless the share of `second` is the higher.
pub fn chance_of_excess(first: Share, second: Share) -> f64 {
    let (count, rows) = (first.count + second.count, first.rows + second.rows);
    if second.count as f64 * first.rows as f64 <= first.count as f64 * second.rows as f64 {
        return 1.0;
    }
    // The hypergeometric probabilities fall from here on, and each follows from the one before.
    let (mut term, mut sum) = (1.0, 1.0);
    for moved in 0..first.count.min(second.rows - second.count) {
        let [with, without] = [second.count + moved + 1, first.rows - first.count + moved + 1].map(|n| n as f64);
        term *= (first.count - moved) as f64 * (second.rows - second.count - moved) as f64 / (with * without);
        sum += term;
        if term < NEGLIGIBLE * sum {
            break;
        }
    }
    let exact =
        ln_binomial(first.rows, first.count) + ln_binomial(second.rows, second.count) - ln_binomial(rows, count);
    (exact.exp() * sum).min(1.0)
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{DiscreteCDF, Hypergeometric};

    use super::*;

    #[test]
    fn it_is_the_tail_of_the_hypergeometric_distribution() {
        // The lady tasting tea names all four cups with a chance of 1 in 70.
        assert!((70.0 * chance_of_excess(Share { count: 0, rows: 4 }, Share { count: 4, rows: 4 }) - 1.0).abs() < 1e-9);
        for count in 13..60 {
            let found = chance_of_excess(Share { count: 30, rows: 200 }, Share { count, rows: 80 });
            let expected = Hypergeometric::new(280, 30 + count, 80).unwrap().sf(count - 1);
            assert!((found / expected - 1.0).abs() < 1e-8, "{count}: {found} is not {expected}");
        }
    }
}
