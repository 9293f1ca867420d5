//! The Hessian of a large problem as coordinate descent sees it: columns of the design, and a weight for each row.

use minrisk_kernels::{math::dot, vectorized};

use super::{coordinate::Quadratic, row_losses::HessianWeights};
use crate::matrix::{ColumnValues, Grid};

/// The Hessian on a working set, kept as columns of the design.
pub struct Implicit<'a> {
    hessian: &'a HessianWeights<'a>,
    columns: Vec<ColumnValues>,
    /// The class of each coordinate, and its place in `columns`.
    coordinates: Vec<(usize, usize)>,
    /// For each class, a row's share times its second derivative, or for softmax times its probability.
    weights: Grid,
    /// weights·Δη for each class.
    moves: Grid,
    /// For softmax, each row's probabilities by class, and Σₖ weightsₖ·Δηₖ.
    softmax: Option<(Grid, Vec<f64>)>,
    diagonal: Vec<f64>,
}

impl<'a> Implicit<'a> {
    /// `set` holds positions among the coefficients, in the order of their columns.
    pub fn new(hessian: &'a HessianWeights<'a>, set: &[usize]) -> Self {
        let losses = hessian.losses;
        let (k, n, d) = (losses.scores, losses.design.rows(), losses.design.columns());
        let mut used: Vec<usize> = set.iter().map(|at| at % d).collect();
        used.dedup();
        let coordinates: Vec<_> = set.iter().map(|at| (at / d, used.partition_point(|&j| j < at % d))).collect();
        let columns = losses.design.extract(&used);
        let own = Grid::from_fn(k, n, |class, i| hessian.weight(i, class, class));
        let square = |&(class, at): &(usize, usize)| sum_over(&columns[at], |i, x| x * x * own[(class, i)]);
        Self {
            hessian,
            diagonal: coordinates.iter().map(square).collect(),
            weights: Grid::from_fn(k, n, |class, i| losses.share(i) * hessian.values[i * k + class].max(0.0)),
            moves: Grid::zeros(k, n),
            softmax: (k > 1).then(|| (Grid::from_fn(k, n, |class, i| hessian.values[i * k + class]), vec![0.0; n])),
            columns,
            coordinates,
        }
    }
}

#[inline(always)]
fn each_of(column: &ColumnValues, mut visit: impl FnMut(usize, f64)) {
    match column {
        ColumnValues::Dense(values) => values.iter().enumerate().for_each(|(i, &x)| visit(i, x)),
        ColumnValues::Sparse(rows, values) => rows.iter().zip(values).for_each(|(&i, &x)| visit(i as usize, x)),
    }
}

#[inline(always)]
fn sum_over(column: &ColumnValues, term: impl Fn(usize, f64) -> f64) -> f64 {
    let mut sum = 0.0;
    each_of(column, |i, x| sum += term(i, x));
    sum
}

/// out += by·column·weights.
fn add_column(column: &ColumnValues, by: f64, weights: &[f64], out: &mut [f64]) {
    match column {
        ColumnValues::Dense(values) => {
            vectorized!(out.iter_mut().zip(values).zip(weights).for_each(|((out, x), weight)| *out += by * x * weight))
        }
        sparse => each_of(sparse, |i, x| out[i] += by * x * weights[i]),
    }
}

impl Quadratic for Implicit<'_> {
    fn diagonal(&self, j: usize) -> f64 {
        self.diagonal[j]
    }

    fn bend(&self, j: usize) -> f64 {
        let (class, at) = self.coordinates[j];
        let moves = self.moves.row(class);
        match (&self.columns[at], &self.softmax) {
            (ColumnValues::Dense(values), None) => dot(values, moves),
            (column, None) => sum_over(column, |i, x| x * moves[i]),
            (column, Some((p, all))) => sum_over(column, |i, x| x * (moves[i] - p[(class, i)] * all[i])),
        }
    }

    fn step(&mut self, j: usize, by: f64) {
        let (class, at) = self.coordinates[j];
        add_column(&self.columns[at], by, self.weights.row(class), self.moves.row_mut(class));
        if let Some((_, all)) = &mut self.softmax {
            add_column(&self.columns[at], by, self.weights.row(class), all);
        }
    }

    /// H = B·Bᵀ within a class, less C·Cᵀ for softmax, with B = x·√weight and C = x·p·√share.
    fn restricted(&self, coordinates: &[usize]) -> Grid {
        let (n, count) = (self.moves.columns(), coordinates.len());
        let class = |at: usize| self.coordinates[coordinates[at]].0;
        let gram = |factor: &dyn Fn(usize, usize) -> f64| {
            let mut rows = Grid::zeros(count, n);
            for (at, &j) in coordinates.iter().enumerate() {
                each_of(&self.columns[self.coordinates[j].1], |i, x| rows[(at, i)] = x * factor(class(at), i));
            }
            rows.row_products()
        };
        let within = gram(&|class, i| self.weights[(class, i)].sqrt());
        let Some((p, _)) = &self.softmax else { return within };
        let across = gram(&|class, i| p[(class, i)] * self.hessian.losses.share(i).sqrt());
        Grid::from_fn(count, count, |a, b| if class(a) == class(b) { within[(a, b)] } else { 0.0 } - across[(a, b)])
    }

    fn sweeps_per_solve(&self, support: usize) -> usize {
        let (n, stored) = (self.moves.columns(), |column: &ColumnValues| match column {
            ColumnValues::Dense(values) => values.len() / 3,
            ColumnValues::Sparse(rows, _) => 3 * rows.len(),
        });
        let sweep: usize = self.coordinates.iter().map(|&(_, at)| 20 + stored(&self.columns[at])).sum();
        if support * n > 1 << 24 {
            usize::MAX
        } else {
            4 + support * (4 * n + support * (n + support / 3) / 8) / sweep.max(1)
        }
    }
}
