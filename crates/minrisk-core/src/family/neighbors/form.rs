//! The training rows of k-NN, and the average over the nearest.

use std::sync::Arc;

use super::graph::nearest_graph;
use crate::{
    data::Target,
    decide::{Conditional, Rule},
    error::{Result, ensure, invalid},
    family::interface::{Answer, Form, LinkedScores},
    matrix::Matrix,
    neighbors::{Found, Index, closeness},
    onnx::{Value, best_number},
    validity::are_finite,
};

/// The training rows, and how their targets are averaged.
#[derive(Clone, Debug)]
pub struct Neighbors {
    pub index: Arc<Index>,
    pub target: Target<'static>,
    /// Each scales its row's vote.
    pub weights: Option<Vec<f64>>,
    pub count: usize,
    /// Whether a vote is also divided by its distance.
    pub by_distance: bool,
}

impl Neighbors {
    /// The votes of the nearest `count` of the neighbours found.
    pub fn vote(&self, found: &Found) -> Conditional {
        let (count, mut rows, mut shares) = (self.count, vec![], vec![]);
        for (near, distances) in found.rows.chunks_exact(found.count).zip(found.distances.chunks_exact(found.count)) {
            let vote = |distance: f64| if self.by_distance { closeness(distance, distances[0]) } else { 1.0 };
            let votes = near.iter().zip(distances).take(count);
            let start = shares.len();
            shares.extend(votes.map(|(&i, &distance)| {
                vote(distance) * self.weights.as_ref().map_or(1.0, |weights| weights[i as usize])
            }));
            let total: f64 = shares[start..].iter().sum();
            shares[start..].iter_mut().for_each(|share| *share /= total);
            rows.extend(&near[..count]);
        }
        match self.target.select(&rows) {
            Target::Numbers { values, outputs } => {
                Conditional::Samples { values: values.into_owned(), shares, count, outputs }
            }
            Target::Classes { codes, labels } => {
                let mut p = vec![0.0; rows.len() / count * labels.len()];
                codes
                    .iter()
                    .zip(shares)
                    .enumerate()
                    .for_each(|(at, (&code, share))| p[at / count * labels.len() + code as usize] += share);
                Conditional::classes(p.into_iter().map(f64::ln).collect(), labels.len())
            }
        }
    }

    /// The same as part of a graph, from the neighbours' distances and positions.
    fn vote_graph<'g>(&self, [distances, rows]: [Value<'g>; 2], rule: &Rule) -> Result<Value<'g>> {
        let (graph, count) = (rows.graph, self.count);
        let least = distances.column(0);
        let mut votes = distances
            .zip("Equal", least)
            .choose(1.0, if self.by_distance { least / distances } else { graph.doubles(&[], vec![1.0]) });
        if let Some(weights) = &self.weights {
            votes = votes * rows.look_up(weights);
        }
        let shares = votes / votes.sum();
        if let Target::Classes { codes, labels } = &self.target {
            let classes =
                rows.look_up(&codes.iter().map(|&code| code.into()).collect::<Vec<f64>>()).reshape(&[0, count, 1]);
            let each = classes.zip("Equal", graph.counting(labels.len())).choose(shares.reshape(&[0, count, 1]), 0.0);
            // Running sums add in order, so that equal votes are equal.
            return Ok(each.running_sums().column(count - 1).reshape(&[0, labels.len()]).map("Log"));
        }
        let best =
            |output: usize| best_number(rule, rows.look_up(&self.target.output(output).into_owned()), shares, count);
        Ok(graph.join(&(0..self.target.width()).map(best).collect::<Result<Vec<_>>>()?))
    }
}

impl Form for Neighbors {
    fn columns(&self) -> usize {
        self.index.columns()
    }

    fn conditional(&self, x: &Matrix) -> Result<Conditional> {
        Ok(self.vote(&self.index.search(x, self.count)?))
    }

    fn gives_distribution(&self) -> bool {
        true
    }

    fn linked_scores(&mut self) -> Option<LinkedScores<'_>> {
        None
    }

    fn check(&self) -> Result<Answer> {
        let Self { index, target, weights, count, .. } = self;
        let n = index.points.rows();
        ensure!((1..=n).contains(count), "it asks for {count} neighbours among {n} rows");
        ensure!(
            weights.iter().all(|weights| are_finite(weights, n) && weights.iter().all(|&weight| weight > 0.0)),
            "its weights do not fit its rows"
        );
        match target {
            Target::Classes { codes, labels }
                if codes.len() == n && codes.iter().all(|&c| (c as usize) < labels.len()) =>
            {
                Ok(Answer::Classes(labels.len()))
            }
            Target::Numbers { values, outputs } if are_finite(values, outputs.saturating_mul(n)) => {
                Ok(Answer::Numbers(*outputs))
            }
            _ => Err(invalid!("its targets do not fit its rows")),
        }
    }

    fn graph<'g>(&self, x: Value<'g>, rule: &Rule) -> Result<Value<'g>> {
        let found = nearest_graph(&self.index, self.count, x)?;
        self.vote_graph(found, rule)
    }
}
