//! Exact nearest neighbours.
//!
//! Every method ranks by the same direct sum, and ties go to the lowest row, so they all give the same answer.

mod axes;
mod best;
mod coded;
mod coder;
mod postings;
mod tree;

use minrisk_kernels::parallel::{block_rows, fill};

use crate::{
    error::{Result, ensure},
    matrix::{Matrix, SparseRows},
};
use best::Best;
use coded::MOST_CODED_COLUMNS;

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

/// For each query, its nearest rows and their distances, nearest first.
pub struct Found {
    /// How many each query has.
    pub count: usize,
    /// Their positions, query after query.
    pub rows: Vec<u32>,
    /// Their distances, likewise.
    pub distances: Vec<f64>,
}

/// Rows, arranged for search.
#[derive(Debug)]
pub struct Index {
    /// As given, for saving.
    pub points: Matrix<'static>,
    /// How far apart two rows are.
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
    /// The quickest for the shape of the rows.
    Auto,
    /// A k-d tree.
    Tree,
    /// A shortlist from 8-bit codes.
    Coded,
    /// For each column, the rows that have a value there.
    Postings,
}

impl Index {
    /// Copies the rows.
    pub fn new(x: &Matrix, metric: Metric, strategy: Strategy) -> Result<Self> {
        ensure!(x.rows() > 0, "neighbours cannot be found among 0 rows");
        x.check_finite()?;
        let points = x.copied();
        let (mapped, manhattan) = (mapped(&points, metric, 0), metric == Metric::Manhattan);
        let (n, d) = (x.rows(), mapped.columns());
        let dense = || if mapped.is_sparse() { mapped.to_dense() } else { mapped.clone() };
        let tree = || Method::Tree(tree::Tree::new(&mapped, manhattan));
        let method = match strategy {
            Strategy::Postings => Method::Postings(postings::Postings::new(mapped.to_sparse(), manhattan)),
            Strategy::Auto if x.is_sparse() && d > FEW_COLUMNS.max(COLUMNS_A_VALUE * x.row_length()) => {
                Method::Postings(postings::Postings::new(mapped, manhattan))
            }
            _ if manhattan || d > MOST_CODED_COLUMNS || strategy == Strategy::Tree => tree(),
            Strategy::Auto if n < FEWEST_CODED || d <= most_tree_columns(n) => tree(),
            _ => match coded::Coded::new(dense()) {
                coded if strategy == Strategy::Coded || coded.prunes() => Method::Coded(coded),
                _ => tree(),
            },
        };
        Ok(Self { points, metric, method })
    }

    /// Roughly the products that one query takes, if no row can be ruled out.
    pub fn query_cost(&self) -> usize {
        self.points.rows() * self.points.row_length()
    }

    /// Whether the rows are stored in single precision.
    pub fn is_f32(&self) -> bool {
        self.points.is_f32()
    }

    pub(crate) fn columns(&self) -> usize {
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
            Method::Coded(coded) => _ = coded.search(&queries, count, &mut found),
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

/// Fewer rows are measured in less time than it takes to code a query.
const FEWEST_CODED: usize = 200;
/// Sparse rows are searched by their postings if they have more columns than this for each stored value. Otherwise the
/// codes are quicker, zeros and all.
const COLUMNS_A_VALUE: usize = 24;
/// So few columns are cheap to hold densely, however sparse they are.
const FEW_COLUMNS: usize = 64;

/// Up to here a tree is quicker than the codes, as measured on normal columns: 6 for 3,000 rows, and 8 for a million.
fn most_tree_columns(rows: usize) -> usize {
    (rows.ilog2() as usize + 15) / 4
}

/// The vote of a neighbour in proportion to 1/distance, where the nearest has 1. Rows at distance 0 outweigh all others.
pub fn closeness(distance: f64, nearest: f64) -> f64 {
    if distance == nearest { 1.0 } else { nearest / distance }
}

/// The positions of the `count` lowest distances, nearest first. Of equals the earlier comes first, so the neighbours
/// that partitions found merge into those of all rows.
///
/// ```
/// assert_eq!(minrisk_core::neighbors::nearest(&[3.0, 1.0, 2.0, 1.0], 3), [1, 3, 2]);
/// ```
pub fn nearest(distances: &[f64], count: usize) -> Vec<u32> {
    let mut slots = vec![(0.0, 0); count.min(distances.len())];
    let mut best = Best::new(&mut slots);
    distances.iter().zip(0..).for_each(|(&distance, at)| best.offer(distance, at));
    slots.into_iter().map(|(_, at)| at).collect()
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
