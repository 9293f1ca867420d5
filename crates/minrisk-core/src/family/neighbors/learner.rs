//! k-NN among a [`Learner`]'s constructors and settings.

use super::Knn;
use crate::{
    family::{learner::Learner, list::Settings},
    neighbors::Metric,
};

impl Learner {
    /// The votes or the mean of the nearest rows. Ties go to the lowest row, and a row's weight scales its vote.
    pub fn knn(neighbors: usize) -> Self {
        Self::new(Settings::Knn(Knn::new(neighbors, false)))
    }

    /// For k-NN, the distance. The default is Euclidean.
    pub fn metric(self, metric: Metric) -> Self {
        self.set("metric", |settings| {
            let Settings::Knn(own) = settings else { return None };
            own.metric = metric;
            Some(())
        })
    }

    /// For k-NN, whether each vote is divided by its distance.
    pub fn by_distance(self, by_distance: bool) -> Self {
        self.set("by_distance", |settings| {
            let Settings::Knn(own) = settings else { return None };
            own.by_distance = by_distance;
            Some(())
        })
    }
}
