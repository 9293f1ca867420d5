//! From ln P(x, class) to the posterior, where a count of 0 may rule a class out.

use crate::stats::{Scale, normalize_logs};

/// Stands in for ln 0, so that 0·ln 0 is 0, and a row that no class allows goes to the one with the fewest conflicts.
pub const IMPOSSIBLE: f64 = -1e9;

/// Turns one row's ln P(x, class) into what was asked for.
#[inline]
pub fn to_scale(scores: &mut [f64], scale: Scale) {
    if scale == Scale::Raw {
        return;
    }
    normalize_logs(scores);
    for score in scores {
        *score = if *score < IMPOSSIBLE * 1e-3 && scale == Scale::Log { f64::NEG_INFINITY } else { *score };
        *score = if scale == Scale::Probability { score.exp() } else { *score };
    }
}
