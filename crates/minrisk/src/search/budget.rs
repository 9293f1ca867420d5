//! What the memory allows a search to try.

use super::Search;
use crate::{
    error::{Result, ensure},
    family::erm::MOST_DIRECT,
    features::Overview,
    solve::MOST_PRODUCTS,
};

/// A matrix of products is held about eight times over while its sums merge and it is factored.
const BYTES_OF_A_PRODUCT: usize = 64;
/// What a fold holds for each cell of its rows, with their splines.
const BYTES_OF_A_CELL: usize = 240;

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub bytes: Option<usize>,
    /// If given, only a sample of these rows is at hand.
    pub beyond: Option<&'a Overview>,
}

impl Budget<'_> {
    fn bytes(&self) -> usize {
        self.bytes.map_or(usize::MAX, |bytes| bytes.max(Search::LEAST_MEMORY))
    }

    /// An error unless this model fits, with `width` features and this many scores or classes.
    pub fn allows(&self, model: &str, width: usize, scores: usize) -> Result<()> {
        let Some(all) = self.beyond else { return Ok(()) };
        let square = width.saturating_mul(width);
        let products = match model {
            "knn" | "quantile" => usize::MAX,
            "naive-bayes" => 0,
            "lda" => square,
            "qda" => square.saturating_mul(scores),
            // Past these sizes the solvers keep no matrix.
            "logistic" | "poisson" => {
                Some(square.saturating_mul(scores)).filter(|&all| all <= MOST_PRODUCTS).unwrap_or(0)
            }
            _ => square * usize::from(width <= MOST_DIRECT),
        };
        ensure!(
            products < usize::MAX,
            "{model} needs all {} rows in one machine's memory; raise --memory, or use fewer rows or another --model",
            all.rows
        );
        let needed = products.saturating_mul(BYTES_OF_A_PRODUCT);
        ensure!(
            needed <= self.bytes(),
            "{model} needs about {} MB for the products of {width} features; raise --memory, or --ignore some columns",
            needed.div_ceil(1_000_000)
        );
        Ok(())
    }

    /// How many folds of a sample with this many cells may be fitted at once.
    pub fn folds_at_once(&self, cells: usize) -> usize {
        (self.bytes() / BYTES_OF_A_CELL / cells.max(1)).max(1)
    }

    /// The most features of a linear model with this many scores, where several folds each have one.
    pub fn most_features(&self, scores: usize) -> usize {
        (self.bytes() / 2 / BYTES_OF_A_PRODUCT / scores).isqrt()
    }

    /// The most features that can be held for this many rows, in half the memory.
    pub fn most_dense_features(&self, rows: usize) -> usize {
        (self.bytes() / 16 / rows).max(1)
    }
}
