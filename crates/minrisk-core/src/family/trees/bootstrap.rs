//! How often a tree of a forest draws a row: a Poisson count, by inversion with a guide table.

/// The highest mean: the chance of no draw must stay above 0, and every count must fit a byte.
pub const MOST_BOOTSTRAP: f64 = 100.0;
/// The highest counts, which together have less than this chance, are drawn as the lowest of them.
const TAIL: f64 = 1e-6;
/// The equal parts of the unit interval that have a guide. Nearly all lie within one count, so the search ends at once.
const GUIDES: usize = 256;

pub struct Bootstrap {
    /// P(count ≤ 0), P(count ≤ 1) and so on, and last 1.
    cumulative: Vec<f64>,
    /// The count at the start of each part.
    guides: [u8; GUIDES],
}

impl Bootstrap {
    pub fn new(mean: f64) -> Self {
        let (mut chance, mut cumulative) = ((-mean).exp(), vec![(-mean).exp()]);
        while cumulative[cumulative.len() - 1] < 1.0 - TAIL * mean.min(1.0) && chance > 0.0 {
            chance *= mean / cumulative.len() as f64;
            cumulative.push(cumulative[cumulative.len() - 1] + chance);
        }
        let count_at = |part: usize| cumulative.partition_point(|&sum| sum < part as f64 / GUIDES as f64) as u8;
        let guides = std::array::from_fn(count_at);
        cumulative.push(1.0);
        Self { cumulative, guides }
    }

    /// The count at this quantile, which lies between 0 and 1.
    #[inline(always)]
    pub fn times(&self, quantile: f64) -> u8 {
        let mut count = self.guides[usize::from((quantile * GUIDES as f64) as u8)];
        while quantile > self.cumulative[usize::from(count)] {
            count += 1;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{DiscreteCDF, Poisson};

    use super::*;

    #[test]
    fn counts_are_the_quantiles_of_a_poisson_distribution() {
        for mean in [0.001, 0.5, 1.0, 7.3, MOST_BOOTSTRAP] {
            let (bootstrap, poisson) = (Bootstrap::new(mean), Poisson::new(mean).unwrap());
            for quantile in (0..2000).map(|at| (f64::from(at) + 0.5) / 2000.0) {
                let count = u64::from(bootstrap.times(quantile));
                assert!(quantile <= poisson.cdf(count) && (count == 0 || poisson.cdf(count - 1) < quantile));
            }
            assert!(poisson.sf(bootstrap.times(1.0).into()) < TAIL);
        }
    }
}
