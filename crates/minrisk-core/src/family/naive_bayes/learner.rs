//! Naive Bayes among a [`Learner`]'s constructors and settings.

use super::{Distribution, NaiveBayes};
use crate::family::{learner::Learner, list::Settings};

impl Learner {
    /// Naive Bayes, with one kind of distribution for all columns or one for each.
    pub fn naive_bayes(kinds: &[Distribution]) -> Self {
        Self::new(Settings::NaiveBayes(NaiveBayes::new(kinds)))
    }

    /// For naive Bayes, what is added to every count (by default 1), and the share of a column's own variance that is
    /// added to its variance in each class (by default 10⁻⁹).
    pub fn smoothing(self, pseudo_count: f64, variance_share: f64) -> Self {
        self.set("smoothing", |settings| {
            let Settings::NaiveBayes(own) = settings else { return None };
            (own.pseudo_count, own.variance_share) = (pseudo_count, variance_share);
            Some(())
        })
    }
}
