//! Assertions, seeded numbers and plain linear algebra.

use std::fmt::Debug;

use minrisk::{Data, Error, Matrix, Model};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count as u64) as usize
    }

    /// By Box and Muller.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.uniform()).ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

/// Each value is within `tolerance` of the expected one, relative to its size where that is above 1.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, case: impl Debug) {
    assert_eq!(found.len(), expected.len(), "{case:?}");
    for (at, (a, b)) in found.iter().zip(expected).enumerate() {
        let close = a == b || (b.is_finite() && (a - b).abs() <= tolerance * b.abs().max(1.0));
        assert!(close, "{case:?}: value {at} is {a}, not {b}");
    }
}

/// The fewest leading digits on which any value agrees with the expected one.
pub fn digits(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let error = |(a, &b): (&f64, &f64)| (a - b).abs() / if b == 0.0 { 1.0 } else { b.abs() };
    -found.iter().zip(expected).map(error).max_by(f64::total_cmp).unwrap().max(1e-16).log10()
}

/// The call was refused as bad input, in a message that has all these words.
#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, words: &[&str]) {
    match result {
        Err(Error::Input(message) | Error::Memory(message)) => {
            assert!(words.iter().all(|word| message.contains(word)), "{message}")
        }
        Err(other) => panic!("{other:?} is not about the input"),
        Ok(_) => panic!("accepted, where an error with {words:?} was due"),
    }
}

pub fn matrix(values: &[f64], columns: usize) -> Matrix<'static> {
    Matrix::by_rows(values.to_vec(), columns).unwrap()
}

/// `x` holds a row for each target.
pub fn numbers(x: &[f64], y: &[f64]) -> Data<'static> {
    Data::numbers(matrix(x, x.len() / y.len()), y.to_vec()).unwrap()
}

pub fn classes(x: &[f64], y: &[u32]) -> Data<'static> {
    Data::classes(matrix(x, x.len() / y.len()), y).unwrap()
}

/// For each score, its intercept and then its coefficients.
pub fn estimates(model: &Model) -> Vec<f64> {
    model.coefficients().iter().map(|coefficient| coefficient.estimate).collect()
}

/// The probabilities or the numbers.
pub fn answers(model: &Model, x: &Matrix) -> Vec<f64> {
    let predictions = model.predict(x).unwrap_or_else(|error| panic!("{model:?}: {error}"));
    [&predictions.probabilities(), predictions.numbers()].concat()
}

pub fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn softmax(scores: &[f64]) -> Vec<f64> {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    let total: f64 = scores.iter().map(|score| (score - top).exp()).sum();
    scores.iter().map(|score| (score - top).exp() / total).collect()
}

/// The x of A·x = b and ln |det A|, by Gaussian elimination; `None` if A is singular.
pub fn solve(a: &[Vec<f64>], b: &[f64]) -> Option<(Vec<f64>, f64)> {
    let mut rows: Vec<Vec<f64>> = a.iter().zip(b).map(|(row, &b)| [&row[..], &[b]].concat()).collect();
    let (n, mut log_determinant) = (b.len(), 0.0);
    for j in 0..n {
        let best = (j..n).max_by(|&a, &b| rows[a][j].abs().total_cmp(&rows[b][j].abs()))?;
        rows.swap(j, best);
        let pivot = rows[j].clone();
        if pivot[j].abs() < 1e-12 {
            return None;
        }
        log_determinant += pivot[j].abs().ln();
        for (_, row) in rows.iter_mut().enumerate().filter(|(i, _)| *i != j) {
            let factor = row[j] / pivot[j];
            row.iter_mut().zip(&pivot).for_each(|(value, above)| *value -= factor * above);
        }
    }
    Some(((0..n).map(|j| rows[j][n] / rows[j][j]).collect(), log_determinant))
}
