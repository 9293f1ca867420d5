//! The recipes that also see the vector columns.

use super::{MOST_KERNEL_ROWS, MOST_SOURCES, Planner, Representation};
use crate::{features::Span, learner::Learner};

/// What the plan must know of the vector columns.
#[derive(Clone, Copy)]
pub struct Vectors {
    /// The width of the dense ones.
    dense: usize,
    pub is_sparse: bool,
    /// The values of all rows.
    values: usize,
}

impl Vectors {
    pub fn of(spans: &[Span], values: usize) -> Self {
        let dense = spans.iter().filter(|span| !span.is_sparse()).map(|span| span.columns().len()).sum();
        Self { dense, is_sparse: spans.iter().any(Span::is_sparse), values }
    }
}

impl Planner<'_> {
    /// Whether this model is worth its work on these vectors.
    pub(super) fn suits(&self, vectors: Vectors, model: &str) -> bool {
        let (work, classes) = (self.rows * vectors.dense * self.scores, self.classes);
        match model {
            "logistic" => classes > 0 && (vectors.is_sparse || work <= 50_000_000),
            // Among many classes, squares of sparse rows fall far behind the log loss.
            "ridge" => !vectors.is_sparse || classes <= 10,
            "lda" => classes > 0 && !vectors.is_sparse && self.width <= 2000,
            // Its model holds every row.
            "knn" => !vectors.is_sparse && vectors.values <= 10_000_000,
            _ => false,
        }
    }

    /// A part's squares add up to 1, so penalties count as far fewer rows than they do on standardised columns.
    pub(super) fn vector_penalties(&self, vectors: Vectors, model: &str, unit: f64) -> Vec<f64> {
        match model {
            // The log loss of many classes is flat, and so needs little.
            "logistic" => self.ladder(if self.classes > 10 { 0.3 } else { 10.0 }, 0.003, 2.0, unit),
            _ => self.ladder(30.0, if vectors.is_sparse { 0.1 } else { 0.01 }, 2.0, unit),
        }
    }

    /// Whether linear models see curves of the other columns, in place of their plain values.
    pub(super) fn has_curves(&self) -> bool {
        self.search.builds_features()
            && self.vectors.is_some()
            && (1..=MOST_SOURCES).contains(&self.sources)
            && self.rows >= 20
    }

    /// Curves of the other columns beside the vectors, and a kernel map of all that is dense.
    pub(super) fn built_on(&mut self, vectors: Vectors, at_hand: usize) {
        let linear = match self.sources {
            _ if !self.has_curves() => Representation::Standard,
            // Crosses are chosen by a fit of the other columns alone, for each class.
            sources if self.rows >= 100 && self.scores <= 10 && self.rows * sources * sources < 100_000_000 => {
                Representation::Crossed { room: self.rows.min(600) }
            }
            _ => Representation::Additive,
        };
        let has_curves = self.has_curves();
        let path = |model: &str, learner: Learner| {
            self.vector_penalties(vectors, model, 1.0).iter().map(|&l| learner.clone().penalty(l)).collect::<Vec<_>>()
        };
        let (logistic, ridge) = (path("logistic", Learner::logistic()), path("ridge", Learner::least_squares()));
        if has_curves && self.wants("logistic", true) {
            self.add(linear, None, logistic);
        }
        if self.wants("ridge", true) {
            for log_shift in [has_curves.then_some(None), self.log_shift().map(Some)].into_iter().flatten() {
                self.add(linear, log_shift, ridge.clone());
            }
        }
        if vectors.dense > 0
            && self.sources <= MOST_SOURCES
            && self.search.model.as_deref().is_none_or(|name| name == "ridge")
        {
            let held = (5 * self.rows).max(at_hand.min(MOST_KERNEL_ROWS));
            let landmarks = (70_000_000 / held).min(2000).min(at_hand).min(self.budget.most_dense_features(held));
            for (breadth, least) in [(0.6, 1e-3), (2.0, 1e-4)] {
                let path: Vec<Learner> =
                    self.ladder(1e3 * least, least, 1.0, 1.0).into_iter().map(Learner::ridge).collect();
                self.add(Representation::Kernel { landmarks, breadth }, None, path);
            }
        }
    }
}
