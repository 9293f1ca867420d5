//! A scale for each column, learned so that near rows have like targets.
//!
//! It lowers the leave-one-out squared error of ŷᵢ = Σᵣ pᵢᵣ·yᵣ, with pᵢᵣ ∝ exp(−Σₐ sₐ²·δₐ(i, r)), by Adam's steps on
//! ln sₐ² (the diagonal case of Weinberger and Tesauro, 2007).

use minrisk_kernels::{
    math::{add_scaled, exp, sum_pairs},
    parallel::sweep,
    vectorized,
};
use rand::RngExt;

use super::{Basis, Term, encoding};
use crate::{
    data::{Data, Target},
    random::{generator, spread},
};

const STEPS: i32 = 40;
const BATCH: usize = 32;
/// Near rows are looked for among so many cells, but within these numbers of rows.
const CELLS: usize = 30_000;
const ROWS: [usize; 2] = [1000, 2000];

/// About the nanoseconds that it takes for a table of this size.
pub fn work(rows: usize, columns: usize) -> f64 {
    (STEPS as usize * BATCH * rows.min(sample_rows(columns))) as f64 * (5.0 + 0.4 * columns as f64)
}

fn sample_rows(columns: usize) -> usize {
    (CELLS / columns.max(1)).clamp(ROWS[0], ROWS[1])
}

/// One coordinate of the rows. δ is a squared difference, or for categories whether they differ.
struct Axis {
    term: usize,
    is_category: bool,
    values: Vec<f64>,
}

/// The terms with their scales, the largest being 1, and without those that count for nothing.
pub fn learned(mut terms: Vec<Term>, data: &Data) -> Vec<Term> {
    let rows = spread(data.rows(), sample_rows(terms.len()), 1);
    let (x, data) = (encoding::cross_fitted(&terms, data).select(&rows), data.select(&rows));
    let (mut axes, mut start) = (vec![], 0);
    for (at, term) in terms.iter().enumerate() {
        let columns = (start..start + term.width()).map(|j| x.column(j));
        if matches!(term.factors[0].basis, Basis::Levels { .. }) {
            let mut values = vec![0.0; rows.len()];
            (1..).zip(columns).for_each(|(code, column)| add_scaled(&mut values, f64::from(code), &column));
            axes.push(Axis { term: at, is_category: true, values });
        } else {
            axes.extend(columns.map(|values| Axis { term: at, is_category: false, values }));
        }
        start += term.width();
    }
    let mut logs = vec![(4.0 / terms.len() as f64).ln(); terms.len()];
    let (mut moments, mut random) = (vec![(0.0, 0.0); terms.len()], generator(0));
    for step in 1..=if terms.len() > 1 && rows.len() > 10 { STEPS } else { 0 } {
        let squares: Vec<f64> = logs.iter().map(|&log| exp(log)).collect();
        let batch: Vec<usize> = (0..BATCH).map(|_| random.random_range(0..rows.len())).collect();
        let slopes = sweep(BATCH, (400_000 / (rows.len() * axes.len())).max(8), |own| {
            slopes(&axes, &squares, &data, &batch[own])
        });
        // A column whose slope is small beside the others' moves slowly, and not at random.
        let usual =
            moments.iter().zip(&slopes).map(|((_, second), slope)| 0.9 * second + 0.1 * slope * slope).sum::<f64>()
                / terms.len() as f64;
        let rate = 0.35 * (1.0 - 0.8 * f64::from(step) / f64::from(STEPS)) / (1.0 - 0.9f64.powi(step)).sqrt();
        for ((log, (first, second)), slope) in logs.iter_mut().zip(&mut moments).zip(slopes) {
            (*first, *second) = (0.9 * *first + 0.1 * slope, 0.9 * *second + 0.1 * slope * slope);
            *log -= rate * *first / (*second + 0.03 * usual).sqrt().max(1e-300);
        }
    }
    let top = logs.iter().copied().fold(f64::MIN, f64::max);
    for (term, log) in terms.iter_mut().zip(logs) {
        // Two indicators differ between rows of different categories.
        let share = if matches!(term.factors[0].basis, Basis::Levels { .. }) { 0.5 } else { 1.0 };
        term.scale = (share * exp(log - top)).sqrt();
    }
    terms.retain(|term| term.scale > 0.01);
    terms
}

/// The slope of these rows' squared errors along each ln s².
fn slopes(axes: &[Axis], squares: &[f64], data: &Data, batch: &[usize]) -> Vec<f64> {
    let (n, k) = (data.rows(), data.target.width());
    let (mut out, mut p, mut pull, ones) = (vec![0.0; squares.len()], vec![0.0; n], vec![0.0; n], vec![1.0; n]);
    vectorized!(for &i in batch {
        p.fill(0.0);
        for Axis { term, is_category, values } in axes {
            let (square, own, pairs) = (squares[*term], values[i], p.iter_mut().zip(values));
            match is_category {
                true => pairs.for_each(|(sum, &x)| *sum += if x == own { 0.0 } else { square }),
                false => pairs.for_each(|(sum, x)| *sum += square * (x - own) * (x - own)),
            }
        }
        p[i] = 1e300;
        if let Some(groups) = &data.groups {
            p.iter_mut()
                .zip(groups.iter())
                .for_each(|(sum, group)| *sum = if *group == groups[i] { 1e300 } else { *sum });
        }
        let nearest = f64::from_bits(p.iter().fold(u64::MAX, |least, sum| least.min(sum.to_bits())));
        p.iter_mut().for_each(|p| *p = exp((nearest - *p).max(-60.0)));
        let total = sum_pairs(&p, &ones, |p, _| p);
        // pullᵣ = (ŷ − y)·yᵣ.
        let mut errors = vec![0.0; k];
        match &data.target {
            Target::Classes { codes, .. } => {
                codes.iter().zip(&p).for_each(|(&code, p)| errors[code as usize] += p);
                errors.iter_mut().enumerate().for_each(|(c, error)| *error = *error / total - data.target.get(i, c));
                pull.iter_mut().zip(codes.iter()).for_each(|(pull, &code)| *pull = errors[code as usize]);
            }
            Target::Numbers { .. } => {
                pull.fill(0.0);
                for y in (0..k).map(|output| data.target.output(output)) {
                    let error = sum_pairs(&p, &y, |p, other| p * (other - y[i])) / total;
                    pull.iter_mut().zip(&*y).for_each(|(pull, other)| *pull += error * (other - y[i]));
                }
            }
        }
        let (mean, weight) = (sum_pairs(&p, &pull, |p, pull| p * pull) / total, data.weight(i) / total);
        pull.iter_mut().zip(&p).for_each(|(pull, p)| *pull = weight * p * (mean - *pull));
        for Axis { term, is_category, values } in axes {
            let own = values[i];
            out[*term] += squares[*term]
                * match is_category {
                    true => sum_pairs(&pull, values, |pull, x| if x == own { 0.0 } else { pull }),
                    false => sum_pairs(&pull, values, |pull, x| pull * (x - own) * (x - own)),
                };
        }
    });
    out
}
