//! The features of a single row, in buffers that are made once.

use minrisk_kernels::math::{add_scaled, dot};

use super::{Features, KernelMap, Span, Term};
use crate::matrix::Grid;

/// A map of single rows. For a kernel it stops at the similarities, as the whitener can be folded into a linear model.
pub struct RowFeatures {
    /// Each with the position of its first feature.
    terms: Vec<(Term, usize)>,
    spans: Vec<Span>,
    /// The number of features that come before the spans'.
    of_terms: usize,
    values: Vec<f64>,
    kernel: Option<Similarities>,
}

struct Similarities {
    /// A row for each feature, so that those which are 0 cost nothing.
    landmarks: Grid,
    squares: Vec<f64>,
    bandwidth: f64,
    values: Vec<f64>,
}

impl RowFeatures {
    /// There is none if the row is its own features.
    pub fn new(features: &Features) -> Option<Self> {
        let Features::Terms { terms, spans, kernel } = features else { return None };
        let mut end = 0;
        let placed = |term: &Term| {
            end += term.width();
            (term.clone(), end - term.width())
        };
        let terms: Vec<_> = terms.iter().map(placed).collect();
        let of_terms = end.max(usize::from(spans.is_empty() || !terms.is_empty()));
        let values = vec![0.0; of_terms + spans.iter().map(|span| span.columns().len()).sum::<usize>()];
        Some(Self { terms, spans: spans.clone(), of_terms, values, kernel: kernel.as_ref().map(Similarities::new) })
    }

    /// As [`Features::apply`].
    pub fn apply(&mut self, row: &[f64]) -> &[f64] {
        let (first, mut rest) = self.values.split_at_mut(self.of_terms);
        first.fill(0.0);
        for (term, start) in &self.terms {
            term.emit(row, |j, value| first[start + j] = value);
        }
        for span in &self.spans {
            let own = rest.split_off_mut(..span.columns().len()).expect("there is room for each span");
            own.copy_from_slice(&row[span.columns()]);
            if let Span::Dense { centres, scales, .. } = span {
                own.iter_mut().zip(centres).zip(scales).for_each(|((x, centre), scale)| *x = (*x - centre) * scale);
            }
            own.iter_mut().filter(|x| x.is_nan()).for_each(|x| *x = 0.0);
        }
        // Many rows of dense vectors are stored in single precision, and one row must get the same answer.
        if !self.spans.is_empty() && !self.spans.iter().any(Span::is_sparse) {
            self.values.iter_mut().for_each(|x| *x = f64::from(*x as f32));
        }
        match &mut self.kernel {
            Some(kernel) => kernel.apply(&self.values),
            None => &self.values,
        }
    }
}

impl Similarities {
    fn new(KernelMap { bandwidth, landmarks, .. }: &KernelMap) -> Self {
        let squares: Vec<f64> = landmarks.iter().map(|row| dot(row, row)).collect();
        Self { landmarks: landmarks.transposed(), values: squares.clone(), squares, bandwidth: *bandwidth }
    }

    fn apply(&mut self, features: &[f64]) -> &[f64] {
        self.values.fill(0.0);
        for (&feature, landmarks) in features.iter().zip(self.landmarks.iter()).filter(|(x, _)| **x != 0.0) {
            add_scaled(&mut self.values, feature, landmarks);
        }
        KernelMap::products_to_similarities(&mut self.values, dot(features, features), &self.squares, self.bandwidth);
        &self.values
    }
}
