//! Target encoding: a category stands for the mean target of its rows, shrunk toward that of all rows.

use super::{Basis, Factor, Term, expand::expand, level, profile::Categories};
use crate::{
    data::{Data, Target},
    matrix::Matrix,
    random::shuffled,
};

/// The most classes or outputs that a category is encoded by.
const WIDEST: usize = 16;
const PARTS: usize = 5;

pub fn term(data: &Data, categories: &Categories) -> Term {
    let (source, levels) = (categories.source, categories.shares.len() - 1);
    Term::single(source, table(data, source.column, levels), 1.0)
}

/// The terms of the training rows, with each row's tables made from the rows outside its part (or its group's).
pub fn cross_fitted(terms: &[Term], data: &Data) -> Matrix<'static> {
    let is_table = |term: &Term| matches!(term.factors[..], [Factor { basis: Basis::Table { .. }, .. }]);
    if !terms.iter().any(is_table) {
        return expand(&data.x, |_| terms);
    }
    let order = shuffled(data.rows(), 0);
    let part = |i: usize| data.groups.as_ref().map_or(order[i], |groups| groups[i]) as usize % PARTS;
    let without = |own: usize| {
        let others = data.select(&(0..data.rows() as u32).filter(|&i| part(i as usize) != own).collect::<Vec<_>>());
        let mut terms = terms.to_vec();
        for Factor { source, basis } in terms.iter_mut().flat_map(|term| &mut term.factors) {
            if let Basis::Table { values, width } = basis {
                *basis = table(&others, source.column, values.len() / *width - 1);
            }
        }
        terms
    };
    let variants: Vec<Vec<Term>> = (0..PARTS).map(without).collect();
    expand(&data.x, |i| &variants[part(i)])
}

/// In standard deviations of the target. The shrinkage is that of a one-way model of random effects.
fn table(data: &Data, column: usize, levels: usize) -> Basis {
    let first = usize::from(matches!(&data.target, Target::Classes { labels, .. } if labels.len() == 2));
    let (width, rows) = ((data.target.width() - first).min(WIDEST), data.rows() as f64);
    let (codes, unit) = (data.x.column(column), rows / data.total_weight());
    let mut values = vec![0.0; (levels + 1) * width];
    for k in (0..width).filter(|_| rows > 0.0) {
        let y = data.target.output(first + k);
        let mean_of =
            |term: &dyn Fn(f64) -> f64| (0..y.len()).map(|i| unit * data.weight(i) * term(y[i])).sum::<f64>() / rows;
        let mean = mean_of(&|y| y);
        let deviation = mean_of(&|y| (y - mean).powi(2)).sqrt().max(1e-150);
        let mut cells = vec![(0.0, 0.0); levels + 1];
        for (i, level) in codes.iter().enumerate().filter_map(|(i, &x)| Some((i, level(x, levels)?))) {
            let (weight, (sum, count)) = (unit * data.weight(i), cells[level]);
            cells[level] = (sum + weight * (y[i] - mean) / deviation, count + weight);
        }
        // E sum² = count + count·(count − 1)·τ, with τ the share of the variance that lies between categories.
        let used = || cells.iter().filter(|(_, count)| *count > 1.0);
        let between = used().map(|(sum, count)| sum * sum / count - 1.0).sum::<f64>()
            / used().map(|(_, count)| count - 1.0).sum::<f64>().max(1.0);
        let prior = 1.0 / between.clamp(1e-3, 0.9) - 1.0;
        cells.iter().enumerate().for_each(|(level, (sum, count))| values[level * width + k] = sum / (count + prior));
    }
    Basis::Table { values, width }
}
