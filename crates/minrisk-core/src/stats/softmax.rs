//! From scores to probabilities. A grid holds one class in each row, so that the loops run along examples.

use minrisk_kernels::{
    math::{exp, ln_1p},
    vectorized,
};

use crate::matrix::Grid;

/// With s each score less its example's largest, stores `store(s, eˢ)`. Returns the largest scores, and Σ eˢ − 1.
#[inline(always)]
fn exponentiate(scores: &mut Grid, store: impl Fn(f64, f64) -> f64) -> (Vec<f64>, Vec<f64>) {
    let mut top = scores.row(0).to_vec();
    for row in scores.iter().skip(1) {
        top.iter_mut().zip(row).for_each(|(top, &score)| *top = if score > *top { score } else { *top });
    }
    // The largest terms are counted apart, so that the others keep their digits.
    let (mut rest, mut ties) = (vec![0.0; top.len()], vec![-1.0; top.len()]);
    for class in 0..scores.rows() {
        for (((score, top), rest), ties) in scores.row_mut(class).iter_mut().zip(&top).zip(&mut rest).zip(&mut ties) {
            let (lowered, power) = (*score - top, exp(*score - top));
            *rest += if lowered == 0.0 { 0.0 } else { power };
            *ties += if lowered == 0.0 { 1.0 } else { 0.0 };
            *score = store(lowered, power);
        }
    }
    rest.iter_mut().zip(ties).for_each(|(rest, ties)| *rest += ties);
    (top, rest)
}

/// Replaces scores by log probabilities.
pub fn log_softmax(scores: &mut Grid) {
    vectorized! {
        let (_, mut totals) = exponentiate(scores, |lowered, _| lowered);
        totals.iter_mut().for_each(|total| *total = ln_1p(*total));
        for class in 0..scores.rows() {
            scores.row_mut(class).iter_mut().zip(&totals).for_each(|(score, total)| *score -= total);
        }
    }
}

/// Replaces scores by probabilities, and writes −ln P of the given class of each example to `losses`.
pub fn softmax(scores: &mut Grid, classes: &[f64], losses: &mut [f64]) {
    for (i, (&class, loss)) in classes.iter().zip(&mut *losses).enumerate() {
        *loss = scores[(class as usize, i)];
    }
    vectorized! {
        let (top, mut totals) = exponentiate(scores, |_, power| power);
        for ((loss, total), top) in losses.iter_mut().zip(&mut totals).zip(top) {
            (*loss, *total) = ((top - *loss) + ln_1p(*total), 1.0 / (1.0 + *total));
        }
        for class in 0..scores.rows() {
            scores.row_mut(class).iter_mut().zip(&totals).for_each(|(power, inverse)| *power *= inverse);
        }
    }
}

/// Makes one example's scores into log probabilities.
pub fn normalize_logs(scores: &mut [f64]) {
    let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total = scores.iter().map(|score| exp(score - top)).sum::<f64>().ln();
    scores.iter_mut().for_each(|score| *score = (*score - top) - total);
}

/// Makes one example's scores into probabilities.
pub fn normalize_row(scores: &mut [f64]) {
    let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter_mut().for_each(|score| *score = exp(*score - top));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|power| *power /= total);
}
