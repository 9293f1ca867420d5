//! Least squares and ridge for one output from products in single precision, refined with residuals in double.
//!
//! The answer is that of double precision to 11 digits. Where that is in doubt there is none, and the caller starts again
//! in double precision.

use minrisk_kernels::math::add_scaled;

use super::{Cholesky, EmpiricalRisk, least_squares::Solution, wide::Kernel};
use crate::{
    data::Data,
    dataset::Dataset,
    matrix::{FloatType, Grid},
    objective::Squared,
    stats::Scatter,
};

/// About the most that rounding moves a product, as a share of the lengths of its factors.
const ROUNDING: f64 = 1e-6;
/// Up to this condition, each step gains at least two digits.
const MOST_CONDITION: f64 = 1e4;
/// The relative error that is left, and the steps that reach it at that condition.
const ACCURACY: f64 = 1e-11;
const MOST_STEPS: usize = 5;
/// With fewer multiplications than this, the products take some milliseconds in either precision.
const LEAST_WORK: usize = 1 << 29;
/// With fewer columns, or for wide data fewer rows, the passes of a step cost what single precision saves.
const FEWEST_COLUMNS: usize = 64;
const FEWEST_ROWS: usize = 256;

/// For more rows than columns. Inputs in `f64` are left alone: reading them again takes as long as was saved.
pub fn tall(dataset: &Dataset, data: &Data, intercept: bool, ridge: f64) -> Option<(Solution, Scatter)> {
    let (n, d, total) = (data.rows(), data.x.columns(), data.total_weight());
    if !data.x.is_f32() || data.x.is_sparse() || d < FEWEST_COLUMNS || n * d * d < LEAST_WORK {
        return None;
    }
    let (frame, origin) = (dataset.frame(intercept), if intercept { dataset.target_mean(0) } else { 0.0 });
    let (width, design) = (frame.columns(), frame.design(&data.x));
    let products = design.single_gram(data.weights.as_deref(), |i| data.target.get(i, 0) - origin);
    let (gram, cross) = (Grid::from_fn(width, width, |i, j| products[(i, j)]), &products.row(width)[..width]);
    let ridged = Grid::from_fn(width, width, |i, j| gram[(i, j)] / total + ridge * f64::from(i == j && j < d));
    let sums = [gram, Grid::from_rows(cross, 1, width), Grid::from_rows(&[products[(width, width)]], 1, 1)];
    let scatter = Scatter::from_sums(&sums, frame.shift.clone(), vec![origin], total)?;

    let risk = EmpiricalRisk::new(dataset, &frame, Squared, &[0]);
    let with_origin = |w: &[f64]| Grid::from_fn(1, width, |_, j| w[j] + if j == d { origin } else { 0.0 });
    let downhill = |w: &[f64]| Some(risk.evaluate(&with_origin(w), ridge).ok()?.1.row(0).iter().map(|g| -g).collect());
    let w = refine(ridged, cross.iter().map(|sum| sum / total).collect(), &downhill)?;
    let offsets = vec![w.get(d).map_or(0.0, |offset| offset + origin)];
    Some((Solution { centre: frame.shift.clone(), w: Grid::from_rows(&w, 1, d), offsets }, scatter))
}

/// For more columns than rows.
pub fn wide(data: &Data, intercept: bool, ridge: f64) -> Option<(Solution, Kernel)> {
    let n = data.rows();
    if n < FEWEST_ROWS || n * n * data.x.columns() < LEAST_WORK {
        return None;
    }
    let kernel = Kernel::compute(data, 1, intercept, FloatType::F32).ok()?;
    let residuals = |dual: &[f64]| Some(kernel.residuals(&data.x, ridge, dual));
    let dual = refine(kernel.ridged(ridge), kernel.targets.row(0).to_vec(), &residuals)?;
    Some((kernel.primal(&data.x, &Grid::from_rows(&dual, 1, n)), kernel))
}

/// Gives b − A·x for the true A and b.
type Residuals<'a> = &'a dyn Fn(&[f64]) -> Option<Vec<f64>>;

/// The x with A·x = b, from roundings of A and b.
fn refine(matrix: Grid, b: Vec<f64>, residuals: Residuals) -> Option<Vec<f64>> {
    let squares = matrix.diagonal();
    let length = |v: &[f64]| v.iter().zip(&squares).map(|(v, square)| v * v * square).sum::<f64>().sqrt();
    let factor = Cholesky::new(matrix, MOST_CONDITION.recip());
    let condition = factor.condition();
    if factor.dependent().is_some() || condition > MOST_CONDITION {
        return None;
    }
    let mut x = b;
    factor.solve(&mut x);
    for _ in 0..MOST_STEPS {
        let mut step = residuals(&x)?;
        // A column whose squares were too small for single precision looks like one of zeros, but has a residual.
        if (0..step.len()).any(|j| !step[j].is_finite() || (!factor.keeps(j) && step[j] != 0.0)) {
            return None;
        }
        factor.solve(&mut step);
        add_scaled(&mut x, 1.0, &step);
        let change = length(&step) / length(&x).max(f64::MIN_POSITIVE);
        if change * change.max(ROUNDING * condition) <= ACCURACY {
            return Some(x);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{
        Matrix,
        random::generator,
        solve::least_squares::{self, Inverse},
    };

    /// Weighted rows in single precision, far from 0. `change(column, value, value before)` gives what is stored.
    fn examples([n, d]: [usize; 2], change: impl Fn(usize, f32, f32) -> f32) -> Data<'static> {
        let mut random = generator(0);
        let mut values: Vec<f32> = (0..n * d).map(|_| 50.0 + random.random::<f32>()).collect();
        let y: Vec<f64> = values.chunks(d).map(|row| f64::from(row[0] + row[3]) + random.random::<f64>()).collect();
        (1..n * d).for_each(|at| values[at] = change(at % d, values[at], values[at - 1]));
        let weights: Vec<f64> = (0..n).map(|_| 0.5 + random.random::<f64>()).collect();
        Data::numbers(Matrix::by_rows(values, d).unwrap(), y).unwrap().weights(weights).unwrap()
    }

    #[track_caller]
    fn assert_same(refined: &Solution, double: &Solution) {
        let numbers = |fit: &Solution| [fit.w.row(0), &fit.offsets].concat();
        let largest = double.w.row(0).iter().fold(0.0, |most, w| w.abs().max(most));
        assert!(
            numbers(refined).iter().zip(numbers(double)).all(|(a, b)| (a - b).abs() < 1e-10 * largest.max(b.abs()))
        );
    }

    #[test]
    fn tall_rows_get_the_fit_of_double_precision_or_none() {
        let shape = [14_000, 200];
        let data = examples(shape, |column, x, _| if column == 7 { 2.5 } else { x });
        let dataset = Dataset::new(data.clone());
        for ridge in [0.0, 0.3] {
            let scatter = Scatter::compute(&dataset, 1, true).unwrap();
            let inverse = Inverse::new(&dataset, &scatter, true, ridge).unwrap();
            let double = least_squares::tall(&dataset, &scatter, &inverse, true, ridge).unwrap();
            assert_same(&tall(&dataset, &data, true, ridge).unwrap().0, &double);
        }
        // A near copy, and columns whose squares are too small and too large.
        let faults: [fn(f32, f32) -> f32; 3] = [|x, last| last + 1e-3 * x, |x, _| 1e-30 * x, |x, _| 1e30 * x];
        for fault in faults {
            let data = examples(shape, |column, x, last| if column == 3 { fault(x, last) } else { x });
            assert!(tall(&Dataset::new(data.clone()), &data, true, 0.0).is_none());
        }
    }

    #[test]
    fn wide_rows_get_the_fit_of_double_precision_or_none() {
        let data = examples([300, 6000], |_, x, _| x - 50.4);
        for (intercept, ridge) in [(true, 0.0), (true, 2.0), (false, 0.0)] {
            let kernel = Kernel::compute(&data, 1, intercept, FloatType::F64).unwrap();
            let (refined, single) = wide(&data, intercept, ridge).unwrap();
            assert_same(&refined, &kernel.solve(&data.x, ridge).unwrap());
            let along: f64 = single.unfilled().row(0).iter().zip(&single.roots).map(|(entry, root)| entry * root).sum();
            assert_eq!(along.abs() < 1e-14, intercept);
        }
        let all_but_one_column_tiny = examples([300, 6000], |column, x, _| if column == 3 { x } else { 1e-5 * x });
        assert!(wide(&all_but_one_column_tiny, true, 0.0).is_none());
    }
}
