//! A weight for each part of the vector columns, and for each term beside them.
//!
//! The weights sₐ maximise the marginal likelihood of a Gaussian process with the Matérn kernel of r² = Σₐ sₐ·δₐ, where
//! δₐ is the squared distance within part a (Rasmussen and Williams, 2006, section 5.4), by Rprop's steps on ln sₐ.

use minrisk_kernels::{
    math::{add_scaled, dot, exp},
    vectorized,
};

use super::{Features, Span, Term};
use crate::{
    data::Data,
    matrix::{Design, Grid},
    random::spread,
    solve::Cholesky,
};

const ROWS: usize = 500;
const STEPS: usize = 16;
/// More terms than this share one weight.
const MOST_TERMS: usize = 24;

/// The terms and the dense spans with their weights, and without those that count for nothing.
pub fn weighed(terms: &[Term], spans: &[Span], data: &Data) -> (Vec<Term>, Vec<Span>) {
    let data = data.select(&spread(data.rows(), ROWS, 1));
    let groups =
        terms.chunks(if terms.len() > MOST_TERMS { terms.len() } else { 1 }).map(|terms| (terms.to_vec(), vec![]));
    let dense = spans.iter().filter(|span| !span.is_sparse()).map(|span| (vec![], vec![span.clone()]));
    let mut parts: Vec<(Vec<Term>, Vec<Span>)> = groups.chain(dense).collect();
    let distances = |(terms, spans): &(Vec<Term>, Vec<Span>)| {
        let x = Features::Terms { terms: terms.clone(), spans: spans.clone(), kernel: None }.apply_to_training(&data);
        let products = Design::new(&x, false).to_grid().row_products();
        let square = |i, j| (products[(i, i)] + products[(j, j)] - 2.0 * products[(i, j)]).max(0.0);
        Grid::from_fn(data.rows(), data.rows(), square)
    };
    let weights = match parts.len() > 1 && data.rows() >= 10 {
        true => likeliest(&parts.iter().map(distances).collect::<Vec<_>>(), &data),
        false => vec![1.0; parts.len()],
    };
    let total: f64 = weights.iter().sum();
    for ((terms, spans), weight) in parts.iter_mut().zip(weights) {
        let scale = (weight / total).sqrt();
        terms.iter_mut().for_each(|term| term.scale *= scale);
        if let Some(Span::Dense { scales, .. }) = spans.first_mut() {
            scales.iter_mut().for_each(|own| *own *= scale);
        }
        if scale < 0.02 {
            (*terms, *spans) = (vec![], vec![]);
        }
    }
    let (terms, spans): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    (terms.concat(), spans.concat())
}

fn likeliest(distances: &[Grid], data: &Data) -> Vec<f64> {
    let (n, k) = (data.rows(), data.target.width().min(100));
    let means: Vec<f64> = (0..k).map(|output| data.target.output(output).iter().sum::<f64>() / n as f64).collect();
    let y = Grid::from_fn(n, k, |i, output| data.target.get(i, output) - means[output]);
    // Each logarithm with its step, signed by the way it last went. The last is that of the noise.
    let mut logs = vec![(-(distances.len() as f64).ln(), 0.0f64); distances.len()];
    logs.push((-3.0, 0.0));
    for _ in 0..STEPS {
        let weights: Vec<f64> = logs.iter().map(|(log, _)| exp(*log)).collect();
        let (mut kernel, mut decay) = (Grid::zeros(n, n), Grid::zeros(n, n));
        for i in 0..n {
            let (kernel, decay) = (kernel.row_mut(i), decay.row_mut(i));
            distances.iter().zip(&weights).for_each(|(part, &weight)| add_scaled(kernel, weight, part.row(i)));
            vectorized!(for (value, decay) in kernel.iter_mut().zip(decay) {
                *decay = exp(-value.sqrt());
                *value = (1.0 + value.sqrt()) * *decay;
            });
            kernel[i] += weights[distances.len()];
        }
        let whitener = Cholesky::new(kernel, 1e-12).whitener();
        let inverse = whitener.row_products();
        let dual = inverse.times(&y);
        let variance = dot(dual.at(0, 0).0, y.at(0, 0).0).max(1e-300) / (n * k) as f64;
        // The likelihood rises along Σᵢⱼ pullᵢⱼ·dKᵢⱼ, and dK/d ln sₐ = −½·e^−r·sₐ·δₐ.
        let mut pull = dual.times_transposed(&dual);
        pull.scale(variance.recip());
        add_scaled(pull.at_mut(0, 0).0, -(k as f64), inverse.at(0, 0).0);
        let of_noise: f64 = pull.diagonal().iter().sum();
        pull.at_mut(0, 0).0.iter_mut().zip(decay.at(0, 0).0).for_each(|(pull, decay)| *pull *= -decay);
        let slopes = distances.iter().map(|part| dot(pull.at(0, 0).0, part.at(0, 0).0)).chain([of_noise]);
        for ((log, step), slope) in logs.iter_mut().zip(slopes) {
            let length = if *step == 0.0 { 0.5 } else { step.abs() * if *step * slope > 0.0 { 1.2 } else { 0.5 } };
            *step = length.min(1.0).copysign(slope);
            *log = (*log + *step).max(-12.0);
        }
    }
    logs[..distances.len()].iter().map(|(log, _)| exp(*log)).collect()
}
