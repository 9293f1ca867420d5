//! Adam with decoupled weight decay (Loshchilov and Hutter, 2019), and a running average of what it visits.

use minrisk_kernels::vectorized;

/// How much of the mean gradient, and of the mean squared gradient, is kept at each step.
const MOMENTUM: [f32; 2] = [0.9, 0.99];
/// Keeps a weight whose gradients are all but 0 from moving. Gradients are those of a mean loss near 1.
const EPSILON: f32 = 1e-7;
/// Smaller moments are taken as 0, since processors are slow on numbers that underflow.
const NEGLIGIBLE: f32 = 1e-25;

/// Some parameters, with what the optimiser keeps for each.
pub struct Parameters {
    pub values: Vec<f32>,
    /// Of the present batch. A step uses them up.
    pub gradients: Vec<f32>,
    /// The recent values, averaged. They do as well as a falling learning rate would, and at any step.
    pub averages: Vec<f32>,
    moments: [Vec<f32>; 2],
}

#[derive(Clone, Copy)]
pub struct Step {
    /// From 1.
    pub count: usize,
    pub rate: f32,
    /// The share of itself that a parameter loses for each unit of the rate.
    pub decay: f32,
    /// The share of the new values in the averages.
    pub novelty: f32,
}

impl Parameters {
    pub fn new(values: Vec<f32>) -> Self {
        let zeros = || vec![0.0; values.len()];
        Self { gradients: zeros(), averages: values.clone(), moments: [zeros(), zeros()], values }
    }

    pub fn step(&mut self, Step { count, rate, decay, novelty }: Step) {
        let [first_bias, second_bias] = MOMENTUM.map(|kept| 1.0 - kept.powi(count.min(i32::MAX as usize) as i32));
        let (length, shrinkage) = (rate * second_bias.sqrt() / first_bias, 1.0 - rate * decay);
        let Self { values, gradients, averages, moments: [firsts, seconds] } = self;
        let moments = firsts.iter_mut().zip(seconds);
        let flushed = |x: f32| if x.abs() < NEGLIGIBLE { 0.0 } else { x };
        vectorized!(for ((value, average), (gradient, (first, second))) in
            values.iter_mut().zip(averages).zip(gradients.iter_mut().zip(moments))
        {
            let gradient = std::mem::take(gradient);
            *first = flushed(MOMENTUM[0] * *first + (1.0 - MOMENTUM[0]) * gradient);
            *second = flushed(MOMENTUM[1] * *second + (1.0 - MOMENTUM[1]) * gradient * gradient);
            *value = flushed(shrinkage * *value - length * *first / (second.sqrt() + EPSILON));
            *average = flushed(*average + novelty * (*value - *average));
        });
    }
}
