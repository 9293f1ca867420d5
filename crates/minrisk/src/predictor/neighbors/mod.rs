//! Exact nearest neighbours.
//!
//! Every method ranks by the same direct sum, and ties go to the lowest row, so they all give the same answer.

mod best;
mod coded;
mod postings;
mod tree;

use std::sync::Arc;

use best::Best;

use crate::{
    data::Target,
    decide::Conditional,
    error::{Result, ensure},
    matrix::{Matrix, SparseRows},
    pass::{block_rows, fill},
};

/// How far apart two rows are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Metric {
    /// The length of their difference.
    #[default]
    Euclidean,
    /// The summed sizes of their differences.
    Manhattan,
    /// 1 less the cosine of their angle. A row of zeros is at 1 from every row.
    Cosine,
}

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

/// For each query, its nearest rows and their distances, nearest first.
pub struct Found {
    pub count: usize,
    pub rows: Vec<u32>,
    pub distances: Vec<f64>,
}

impl Neighbors {
    pub fn conditional(&self, x: &Matrix) -> Result<Conditional> {
        Ok(self.vote(&self.index.search(x, self.count)?, self.count, self.by_distance))
    }

    /// The votes of the first `count` of the neighbours found.
    pub fn vote(&self, found: &Found, count: usize, by_distance: bool) -> Conditional {
        let (mut rows, mut shares) = (vec![], vec![]);
        for (near, distances) in found.rows.chunks_exact(found.count).zip(found.distances.chunks_exact(found.count)) {
            // Rows at distance 0 outweigh all others.
            let closeness =
                |distance: f64| if !by_distance || distance == distances[0] { 1.0 } else { distances[0] / distance };
            let votes = near.iter().zip(distances).take(count);
            let start = shares.len();
            shares.extend(votes.map(|(&i, &distance)| {
                closeness(distance) * self.weights.as_ref().map_or(1.0, |weights| weights[i as usize])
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
}

/// Rows, arranged for search.
#[derive(Debug)]
pub struct Index {
    /// As given, for saving.
    pub points: Matrix<'static>,
    pub metric: Metric,
    method: Method,
}

#[derive(Debug)]
enum Method {
    Tree(tree::Tree),
    Coded(coded::Coded),
    Postings(postings::Postings),
}

/// A way to search. The answer is the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    Auto,
    Tree,
    Coded,
    Postings,
}

impl Index {
    pub fn new(x: &Matrix, metric: Metric, strategy: Strategy) -> Result<Self> {
        ensure!(x.rows() > 0, "neighbours cannot be found among 0 rows");
        x.check_finite()?;
        let points = if x.is_sparse() { x.to_sparse() } else { x.to_dense() };
        let (mapped, manhattan) = (mapped(&points, metric, 0), metric == Metric::Manhattan);
        let (n, d) = (x.rows(), mapped.columns());
        let dense = || if mapped.is_sparse() { mapped.to_dense() } else { mapped.clone() };
        let tree = || Method::Tree(tree::Tree::new(&mapped, manhattan));
        let method = match strategy {
            Strategy::Postings => Method::Postings(postings::Postings::new(mapped.to_sparse(), manhattan)),
            Strategy::Auto if x.is_sparse() && d > 64 && d > 24 * x.row_length() => {
                Method::Postings(postings::Postings::new(mapped, manhattan))
            }
            // A tree prunes little unless there are many more rows than corners, and integer sums must not overflow.
            _ if manhattan || d > 30_000 || strategy == Strategy::Tree => tree(),
            Strategy::Auto if n < 200 || d < 4 || 2 * d <= n.ilog2() as usize => tree(),
            _ => match coded::Coded::new(dense()) {
                coded if strategy == Strategy::Coded || coded.prunes() => Method::Coded(coded),
                _ => tree(),
            },
        };
        Ok(Self { points, metric, method })
    }

    pub fn columns(&self) -> usize {
        self.points.columns()
    }

    /// The `count` nearest rows to each query.
    pub fn search(&self, queries: &Matrix, count: usize) -> Result<Found> {
        let n = self.points.rows();
        ensure!((1..=n).contains(&count), "{count} neighbours were asked for, but there are {n} training rows");
        ensure!(
            queries.columns() == self.columns(),
            "X has {} columns, but the model has {}",
            queries.columns(),
            self.columns()
        );
        queries.check_finite()?;
        let (queries, mut found) = (mapped(queries, self.metric, 1), vec![(0.0, 0); queries.rows() * count]);
        match &self.method {
            Method::Tree(tree) => tree.search(&queries, count, &mut found),
            Method::Coded(coded) => coded.search(&queries, count, &mut found),
            Method::Postings(postings) => postings.search(&queries, count, &mut found),
        }
        let distance = |sum: f64| match self.metric {
            Metric::Euclidean => sum.sqrt(),
            Metric::Manhattan => sum,
            Metric::Cosine => sum / 2.0,
        };
        let (mut distances, mut rows) = (vec![0.0; found.len()], vec![0; found.len()]);
        fill(&mut distances, 1, 1 << 16, |at, out| {
            out.iter_mut().zip(&found[at]).for_each(|(out, f)| *out = distance(f.0))
        });
        fill(&mut rows, 1, 1 << 16, |at, out| out.iter_mut().zip(&found[at]).for_each(|(out, found)| *out = found.1));
        Ok(Found { count, rows, distances })
    }

    /// The `count` nearest other rows to each of the index's own rows.
    pub fn search_own(&self, count: usize) -> Result<Found> {
        let n = self.points.rows();
        ensure!(count < n, "{count} neighbours were asked for, but there are {} other training rows", n - 1);
        let (all, mut found) =
            (self.search(&self.points, count + 1)?, Found { count, rows: vec![], distances: vec![] });
        for (own, (rows, distances)) in (0..).zip(all.rows.chunks(count + 1).zip(all.distances.chunks(count + 1))) {
            for (&row, &distance) in rows.iter().zip(distances).filter(|(row, _)| **row != own).take(count) {
                found.rows.push(row);
                found.distances.push(distance);
            }
        }
        Ok(found)
    }
}

/// For the cosine, unit rows: 1 − cos = ½‖u − v‖². Rows of zeros point along an axis of their own `side`.
fn mapped<'a>(x: &Matrix<'a>, metric: Metric, side: usize) -> Matrix<'a> {
    if metric != Metric::Cosine {
        return x.clone();
    }
    let d = x.columns();
    let unit_row = |i: usize, put: &mut dyn FnMut(usize, f64)| {
        let mut square = 0.0;
        x.entries(i, |_, x| square += x * x);
        let length = f64::sqrt(square);
        if length > 0.0 { x.entries(i, |j, x| put(j, x / length)) } else { put(d + side, 1.0) }
    };
    if x.is_sparse() {
        let mut rows = SparseRows::default();
        for i in 0..x.rows() {
            unit_row(i, &mut |j, x| rows.push(j, x));
            rows.end_row();
        }
        return rows.finish(d + 2);
    }
    let mut values = vec![0.0; x.rows() * (d + 2)];
    fill(&mut values, d + 2, block_rows(8 * d, 0), |rows, part| {
        rows.zip(part.chunks_exact_mut(d + 2)).for_each(|(i, out)| unit_row(i, &mut |j, x| out[j] = x));
    });
    Matrix::by_rows(values, d + 2).expect("whole rows")
}

/// One column's part in the sum that ranks rows.
#[inline(always)]
fn term(manhattan: bool, a: f64, b: f64) -> f64 {
    if manhattan { (a - b).abs() } else { (a - b) * (a - b) }
}
