//! The search for neighbours, and averages over them with any votes.

use minrisk_core::{
    Metric,
    neighbors::{self, Strategy},
};
use minrisk_kernels::parallel::{block_rows, fill};
use numpy::{Ix1, Ix2, PyArray1, PyUntypedArrayMethods};
use pyo3::{IntoPyObjectExt, prelude::*};

use crate::{
    arrays::{Lent, Rows},
    examples::Inputs,
    run::{Result, ensure, ensure_room, exception, run},
};

/// Training rows, arranged for search.
#[pyclass(frozen, module = "minrisk._core")]
pub struct Index(neighbors::Index);

const METRICS: [(&str, Metric); 3] =
    [("euclidean", Metric::Euclidean), ("manhattan", Metric::Manhattan), ("cosine", Metric::Cosine)];

#[pymethods]
impl Index {
    #[new]
    fn new(py: Python, x: Inputs, metric: &str, n_jobs: Option<isize>) -> PyResult<Self> {
        let (matrix, metric) = (x.lend()?, METRICS.iter().find(|(name, _)| *name == metric).unwrap_or(&METRICS[0]).1);
        run(py, n_jobs, x.size(), || neighbors::Index::new(&matrix()?, metric, Strategy::Auto).map(Self))
    }

    /// The distances and positions of each query's nearest rows; without queries, of each row's nearest other rows.
    fn search(
        &self,
        py: Python,
        queries: Option<Inputs>,
        count: usize,
        n_jobs: Option<isize>,
    ) -> PyResult<(Rows<f64>, Rows<isize>)> {
        let (matrix, points) = (queries.as_ref().map(Inputs::lend).transpose()?, &self.0.points);
        let rows = queries.as_ref().map_or(points.rows(), |queries| queries.shape().0);
        run(py, n_jobs, rows.saturating_mul(self.0.query_cost()) / 8, || {
            // Each neighbour has a distance, and a position in two widths.
            ensure_room(rows, 3 * count)?;
            let found = match matrix {
                Some(queries) => self.0.search(&queries()?, count)?,
                None => self.0.search_own(count)?,
            };
            Ok((Rows(found.distances, count), Rows(found.rows.iter().map(|&row| row as isize).collect(), count)))
        })
    }

    /// The rows and the metric, from which it can be made again. Sparse rows are the fields of a `Compressed`.
    fn parts<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, &'static str)> {
        let (x, (mut starts, mut indices, mut values)) = (&self.0.points, (vec![0u32], vec![], vec![]));
        for i in 0..x.rows() {
            x.entries(i, |j, value| {
                indices.extend(x.is_sparse().then_some(j as u32));
                values.push(value);
            });
            starts.push(indices.len() as u32);
        }
        let points = if x.is_sparse() {
            let (starts, indices) = (PyArray1::from_vec(py, starts), PyArray1::from_vec(py, indices));
            (starts, indices, PyArray1::from_vec(py, values), (x.rows(), x.columns()), true).into_bound_py_any(py)?
        } else if self.0.is_f32() {
            Rows(values.iter().map(|&value| value as f32).collect(), x.columns()).into_bound_py_any(py)?
        } else {
            Rows(values, x.columns()).into_bound_py_any(py)?
        };
        Ok((points, METRICS.iter().find(|(_, metric)| *metric == self.0.metric).unwrap_or(&METRICS[0]).0))
    }
}

/// For each row of distances, the positions of the `count` lowest, nearest first.
#[pyfunction]
pub fn nearest(distances: Lent<f64, Ix2>, count: usize) -> PyResult<Rows<u32>> {
    let width = distances.shape()[1];
    let positions = distances.as_slice()?.chunks_exact(width).flat_map(|row| neighbors::nearest(row, count));
    Ok(Rows(positions.collect(), count.min(width)))
}

/// Votes in proportion to 1/distance. Rows at distance 0 outweigh all others.
#[pyfunction]
pub fn closeness(distances: Lent<f64, Ix2>) -> PyResult<Rows<f64>> {
    let (count, mut votes) = (distances.shape()[1], distances.as_slice()?.to_vec());
    for row in votes.chunks_exact_mut(count) {
        let nearest = row[0];
        row.iter_mut().for_each(|value| *value = neighbors::closeness(*value, nearest));
    }
    Ok(Rows(votes, count))
}

/// For each query, the mean of its neighbours' rows of `targets`.
#[pyfunction]
pub fn local_means(
    rows: Lent<isize, Ix2>,
    votes: Option<Lent<f64, Ix2>>,
    targets: Lent<f64, Ix2>,
    n_jobs: Option<isize>,
) -> PyResult<Rows<f64>> {
    let (width, targets) = (targets.shape()[1], targets.as_slice()?);
    average(&rows, votes, width, n_jobs, |row, vote, sums| {
        sums.iter_mut().zip(&targets[row * width..]).for_each(|(sum, y)| *sum += vote * y);
    })
}

/// For each query, each class's share of its neighbours' votes.
#[pyfunction]
pub fn local_shares(
    rows: Lent<isize, Ix2>,
    votes: Option<Lent<f64, Ix2>>,
    codes: Lent<u32, Ix1>,
    classes: usize,
    n_jobs: Option<isize>,
) -> PyResult<Rows<f64>> {
    let codes = codes.as_slice()?;
    let are_known = rows.as_slice()?.iter().all(|&row| (codes[row as usize] as usize) < classes);
    ensure(are_known, "classes_ must keep its length").map_err(exception)?;
    average(&rows, votes, classes, n_jobs, |row, vote, sums| sums[codes[row] as usize] += vote)
}

/// Divides last, so that 3 votes of 5 are exactly 0.6.
fn average(
    rows: &Lent<isize, Ix2>,
    votes: Option<Lent<f64, Ix2>>,
    width: usize,
    n_jobs: Option<isize>,
    add: impl Fn(usize, f64, &mut [f64]) + Sync,
) -> PyResult<Rows<f64>> {
    let (py, count, rows) = (rows.py(), rows.shape()[1], rows.as_slice()?);
    let votes = votes.as_ref().map(|votes| votes.as_slice()).transpose()?;
    let job = || -> Result<_> {
        ensure_room(rows.len() / count, width)?;
        let mut out = vec![0.0; rows.len() / count * width];
        fill(&mut out, width, block_rows(20 * count + width, 0), |queries, out| {
            for (query, sums) in queries.zip(out.chunks_exact_mut(width)) {
                let mut total = 0.0;
                for at in query * count..(query + 1) * count {
                    let vote = votes.map_or(1.0, |votes| votes[at]);
                    add(rows[at] as usize, vote, sums);
                    total += vote;
                }
                sums.iter_mut().for_each(|sum| *sum /= total);
            }
        });
        Ok(Rows(out, width))
    };
    run(py, n_jobs, 8 * rows.len(), job)
}
