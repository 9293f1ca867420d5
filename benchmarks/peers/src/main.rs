//! `minrisk-peers LIBRARY JOB FOLDER COLUMNS TOLERANCE` times one job in a Rust library, for `benchmarks/run.py`.
//!
//! The folder holds the raw `f64` files `x`, `y` and `queries`. The seconds, and then the answer, go to `answer`.

use std::{error::Error, fs, hint::black_box, path::Path, time::Instant};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const NEIGHBORS: usize = 10;

struct Problem {
    x: Vec<f64>,
    y: Vec<f64>,
    queries: Vec<f64>,
    columns: usize,
    tolerance: f64,
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [library, job, folder, columns, tolerance] = &arguments[..] else { return Err("give five arguments".into()) };
    let read = |name: &str| -> Result<Vec<f64>> {
        Ok(fs::read(Path::new(folder).join(name))?.as_chunks().0.iter().map(|&b| f64::from_ne_bytes(b)).collect())
    };
    let (columns, tolerance) = (columns.parse()?, tolerance.parse()?);
    let problem = Problem { x: read("x")?, y: read("y")?, queries: read("queries")?, columns, tolerance };
    let answer = match library.as_str() {
        "linfa" => linfa(job, problem)?,
        "smartcore" => smartcore(job, problem)?,
        _ => minrisk_one_row(problem)?,
    };
    Ok(fs::write(Path::new(folder).join("answer"), answer.iter().flat_map(|x| x.to_ne_bytes()).collect::<Vec<_>>())?)
}

fn timed(job: impl FnOnce() -> Result<Vec<f64>>) -> Result<Vec<f64>> {
    let (start, answer) = (Instant::now(), job()?);
    Ok([vec![start.elapsed().as_secs_f64()], answer].concat())
}

/// The mean seconds of one call, in the quickest of some runs.
fn latency<T>(mut call: impl FnMut() -> T) -> Result<Vec<f64>> {
    let run = |_| {
        let start = Instant::now();
        (0..100_000).for_each(|_| drop(black_box(call())));
        start.elapsed().as_secs_f64() / 1e5
    };
    Ok(vec![(0..30).map(run).fold(f64::INFINITY, f64::min)])
}

fn minrisk_one_row(Problem { x, y, columns, .. }: Problem) -> Result<Vec<f64>> {
    use minrisk::{Data, Learner, Matrix};

    let classes: Vec<usize> = y.iter().map(|&y| y as usize).collect();
    let model = Learner::logistic().fit(&Data::classes(Matrix::by_rows(&x, columns)?, &classes)?)?;
    let mut prepared = model.prepare()?;
    latency(|| prepared.predict(black_box(&x[..columns])).map(|answer| answer.label.map(str::len)))
}

fn linfa(job: &str, Problem { x, y, queries, columns, tolerance }: Problem) -> Result<Vec<f64>> {
    use linfa::prelude::*;
    use linfa_nn::{KdTree, NearestNeighbour, distance::L2Dist};
    use ndarray::{Array1, Array2, s};

    let (x, y) = (Array2::from_shape_vec((y.len(), columns), x)?, Array1::from(y));
    let queries = Array2::from_shape_vec((queries.len() / columns, columns), queries)?;
    let labels = y.mapv(|y| y as usize);
    let (numbers, classes) = (DatasetView::new(x.view(), y.view()), DatasetView::new(x.view(), labels.view()));
    let logistic = linfa_logistic::LogisticRegression::default().gradient_tolerance(tolerance * y.len() as f64);
    match job {
        "least-squares" => timed(|| Ok(linfa_linear::LinearRegression::new().fit(&numbers)?.params().to_vec())),
        "logistic" => timed(|| {
            let model = logistic.max_iterations(5000).fit(&classes)?;
            let sign = if model.labels().pos.class == 1 { 1.0 } else { -1.0 };
            Ok(model.params().iter().chain([&model.intercept()]).map(|w| sign * w).collect())
        }),
        "naive-bayes" => timed(|| {
            Ok(linfa_bayes::GaussianNb::params().fit(&classes)?.predict(&x).iter().map(|&y| y as f64).collect())
        }),
        "neighbors" => timed(|| {
            let (tree, mut rows) = (KdTree::new().from_batch(&x, L2Dist)?, vec![]);
            for query in queries.rows() {
                rows.extend(tree.k_nearest(query, NEIGHBORS)?.iter().map(|found| found.1 as f64));
            }
            Ok(rows)
        }),
        _ => {
            let (model, row) = (logistic.fit(&classes)?, x.slice(s![..1, ..]));
            latency(|| model.predict(black_box(&row)))
        }
    }
}

fn smartcore(job: &str, Problem { x, y, queries, columns, .. }: Problem) -> Result<Vec<f64>> {
    use smartcore::{
        algorithm::neighbour::cover_tree::CoverTree,
        linalg::basic::{arrays::Array, matrix::DenseMatrix},
        linear::linear_regression::{LinearRegression, LinearRegressionParameters, LinearRegressionSolverName},
        linear::logistic_regression::{LogisticRegression, LogisticRegressionParameters},
        metrics::distance::Distances,
        naive_bayes::gaussian::GaussianNB,
    };

    let rows = |values: &[f64]| values.chunks(columns).map(<[f64]>::to_vec).collect::<Vec<_>>();
    let (points, queries, labels) = (rows(&x), rows(&queries), y.iter().map(|&y| y as u32).collect::<Vec<_>>());
    let x = DenseMatrix::from_2d_vec(&points)?;
    let logistic = || LogisticRegression::fit(&x, &labels, LogisticRegressionParameters::default().with_alpha(1.0));
    match job {
        "least-squares" => timed(|| {
            let by_qr = LinearRegressionParameters::default().with_solver(LinearRegressionSolverName::QR);
            Ok(LinearRegression::fit(&x, &y, by_qr)?.coefficients().iterator(0).copied().collect())
        }),
        "logistic" => timed(|| {
            let model = logistic()?;
            Ok(model.coefficients().iterator(0).chain(model.intercept().iterator(0)).copied().collect())
        }),
        "naive-bayes" => timed(|| {
            Ok(GaussianNB::fit(&x, &labels, Default::default())?.predict(&x)?.into_iter().map(f64::from).collect())
        }),
        "neighbors" => timed(|| {
            let (tree, mut rows) = (CoverTree::new(points, Distances::euclidian())?, vec![]);
            for query in &queries {
                rows.extend(tree.find(query, NEIGHBORS)?.iter().map(|found| found.0 as f64));
            }
            Ok(rows)
        }),
        _ => {
            let (model, row) = (logistic()?, DenseMatrix::from_2d_vec(&points[..1].to_vec())?);
            latency(|| model.predict(black_box(&row)))
        }
    }
}
