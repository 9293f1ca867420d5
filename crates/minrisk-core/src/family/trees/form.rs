//! A sum of trees, and the link from it to P(y | x).

use std::sync::Arc;

use super::{arrays::TreeArrays, graph::tree_graph, predictor::Ensemble};
use crate::{
    decide::{Action, Conditional, Rule},
    error::{Result, ensure, invalid},
    family::interface::{Answer, Form, LinkedScores, RowAnswerer},
    matrix::Matrix,
    objective::Link,
    onnx::Value,
    stats::normalize_logs,
    validity::{are_finite, are_log_priors, are_logs},
};

/// Fitted trees. A row's scores are the offsets plus the values of its leaf in each tree.
///
/// ```
/// use minrisk_core::{Data, Matrix, dataset::Dataset, family::trees::{Forest, Trees}};
///
/// let x = Matrix::by_rows(&[1.0, 2.0, 3.0, 4.0], 1)?;
/// let dataset = Dataset::new(Data::numbers(x.clone(), &[0.0, 0.0, 8.0, 8.0])?);
/// let trees = Forest { trees: 2, bootstrap: None, ..Forest::default() }.fit(&dataset)?.trees;
/// assert_eq!(trees.scores(&x)?, [0.0, 0.0, 8.0, 8.0]);
/// assert_eq!(trees.leaves(&x)?, [0, 0, 0, 0, 1, 1, 1, 1]);
///
/// let again = Trees::new(trees.arrays().clone(), trees.offsets().to_vec(), trees.link())?;
/// assert_eq!(again.count(), 2);
/// # Ok::<(), minrisk_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trees {
    pub(crate) ensemble: Arc<Ensemble>,
    /// −∞ for a class that had no rows.
    pub(crate) offsets: Vec<f64>,
    pub(crate) link: Link,
}

impl Trees {
    /// It fails for arrays that no fit gives.
    pub fn new(arrays: TreeArrays, offsets: Vec<f64>, link: Link) -> Result<Self> {
        let trees = Self { ensemble: Arc::new(Ensemble::new(arrays)?), offsets, link };
        trees.check().map(|_| trees)
    }

    /// The trees, as they are stored.
    pub fn arrays(&self) -> &TreeArrays {
        &self.ensemble.arrays
    }

    /// The scores before the first tree.
    pub fn offsets(&self) -> &[f64] {
        &self.offsets
    }

    /// How the scores become the answer.
    pub fn link(&self) -> Link {
        self.link
    }

    /// The number of trees.
    pub fn count(&self) -> usize {
        self.arrays().roots.len()
    }

    /// The scores of each row.
    pub fn scores(&self, x: &Matrix) -> Result<Vec<f64>> {
        let mut scores = self.offsets.repeat(x.rows());
        self.add_scores(x, 0..self.count(), &mut scores).map(|()| scores)
    }

    /// Adds the values of some of the trees to the scores of each row.
    pub fn add_scores(&self, x: &Matrix, trees: std::ops::Range<usize>, scores: &mut [f64]) -> Result<()> {
        let (values, width) = (&self.arrays().values[..], self.offsets.len());
        ensure!(trees.end <= self.count() && scores.len() == x.rows() * width, "the scores do not fit the trees");
        self.ensemble.visit(x, trees, (scores, width), &|_, _, leaves, scores| {
            if width == 1 {
                return scores.iter_mut().zip(leaves).for_each(|(score, &leaf)| *score += values[leaf as usize]);
            }
            for (scores, &leaf) in scores.chunks_exact_mut(width).zip(leaves) {
                scores.iter_mut().zip(&values[leaf as usize * width..]).for_each(|(score, value)| *score += value);
            }
        })
    }

    /// For each row, its leaf in each tree, counted from the tree's left.
    pub fn leaves(&self, x: &Matrix) -> Result<Vec<u32>> {
        let (mut all, count) = (vec![0.0; x.rows() * self.count()], self.count());
        self.ensemble.visit(x, 0..count, (&mut all, count), &|tree, _, leaves, out| {
            let first = self.ensemble.first_leaf(tree);
            out.chunks_exact_mut(count).zip(leaves).for_each(|(out, leaf)| out[tree] = (leaf - first).into());
        })?;
        Ok(all.into_iter().map(|leaf| leaf as u32).collect())
    }

    /// The probabilities or the means that these scores stand for.
    pub fn linked(&self, mut scores: Vec<f64>) -> Conditional {
        let width = self.offsets.len();
        match self.link {
            Link::Softmax => scores.chunks_exact_mut(width).for_each(normalize_logs),
            // A forest's scores are probabilities already, and a 0 among them must stay one.
            Link::Simplex => return Conditional::classes(scores.into_iter().map(|p| p.min(1.0).ln()).collect(), width),
            Link::Identity | Link::Exp | Link::Logit | Link::Sigmoid => {}
        }
        self.link.conditional(scores, width)
    }

    /// For each row, the target that was drawn from its leaf in each tree: a sample of P(y | x) (Meinshausen, 2006).
    fn samples(&self, x: &Matrix) -> Result<Conditional> {
        let (draws, count, outputs) = (&self.arrays().draws, self.count(), self.offsets.len());
        let mut values = vec![0.0; x.rows() * count * outputs];
        self.ensemble.visit(x, 0..count, (&mut values, count * outputs), &|tree, _, leaves, out| {
            for (out, &leaf) in out.chunks_exact_mut(count * outputs).zip(leaves) {
                out[tree * outputs..][..outputs].copy_from_slice(&draws[leaf as usize * outputs..][..outputs]);
            }
        })?;
        Ok(Conditional::Samples { values, shares: vec![1.0 / count as f64; x.rows() * count], count, outputs })
    }

    /// As much of P(y | x) as this action needs. The leaves' means give a better mean than their draws do.
    pub(super) fn for_action(&self, x: &Matrix, action: Option<Action>) -> Result<Conditional> {
        if self.gives_distribution() && action != Some(Action::Mean) {
            self.samples(x)
        } else {
            Ok(self.linked(self.scores(x)?))
        }
    }
}

impl Form for Trees {
    fn columns(&self) -> usize {
        self.arrays().columns
    }

    fn conditional(&self, x: &Matrix) -> Result<Conditional> {
        self.for_action(x, None)
    }

    fn conditional_for(&self, x: &Matrix, rule: &Rule) -> Result<Conditional> {
        self.for_action(x, rule.action())
    }

    fn row_answerer(&self, rule: &Rule) -> Option<RowAnswerer> {
        (!self.gives_distribution() || rule.action() == Some(Action::Mean)).then(|| super::one_row::answerer(self))
    }

    fn gives_distribution(&self) -> bool {
        !self.arrays().draws.is_empty()
    }

    fn linked_scores(&mut self) -> Option<LinkedScores<'_>> {
        (!self.gives_distribution()).then_some(LinkedScores { link: &mut self.link, offsets: &mut self.offsets })
    }

    fn check(&self) -> Result<Answer> {
        let (Self { offsets, link, .. }, TreeArrays { values, draws, rows, .. }) = (self, self.arrays());
        let width = values.len() / rows.len();
        ensure!(draws.is_empty() || *link == Link::Identity, "its trees draw numbers, but answer through a link");
        let are_shares = || {
            values.chunks_exact(width).all(|leaf| {
                leaf.iter().all(|&p| p >= 0.0) && (leaf.iter().sum::<f64>() * self.count() as f64 - 1.0).abs() < 1e-6
            })
        };
        match link {
            Link::Identity | Link::Exp | Link::Sigmoid if are_finite(offsets, width) => Ok(Answer::Numbers(width)),
            Link::Logit if width == 1 && are_logs(offsets, 1) => Ok(Answer::Classes(2)),
            Link::Softmax if are_log_priors(offsets, width) => Ok(Answer::Classes(width)),
            Link::Simplex if *offsets == vec![0.0; width] && are_shares() => Ok(Answer::Classes(width)),
            _ => Err(invalid!("its offsets and its link do not fit the values of its leaves")),
        }
    }

    fn graph<'g>(&self, x: Value<'g>, rule: &Rule) -> Result<Value<'g>> {
        tree_graph(&self.ensemble, &self.offsets, self.link, x, rule)
    }
}
