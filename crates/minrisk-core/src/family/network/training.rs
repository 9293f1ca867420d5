//! Stochastic gradient descent on a network's training loss, an epoch at a time.

use minrisk_kernels::{math::sum_pairs, pool::checkpoint, vectorized};

use super::{
    adam::{Parameters, Step},
    examples::Examples,
    form::{Layer, Network},
    layer::{Batch, Dense, activate, add_scaled},
};
use crate::{
    data::Data,
    dataset::Dataset,
    error::Result,
    family::interface::Form,
    matrix::Grid,
    objective::{AnyObjective, Link},
    random::{generator, mix, shuffled},
};

/// The rate rises from 0 over so many steps, while Adam learns the sizes of the gradients.
const WARM_UP: f32 = 30.0;
/// The weights are averaged over about the last of so many parts of the steps.
const AVERAGING: f32 = 6.0;
/// The gains move this many times as fast as the weights, so that a useless column is soon turned off.
const GAIN_RATE: f32 = 3.0;
/// So many rows show the usual length of one.
const MEASURED_ROWS: usize = 1000;
/// Rows that are all but certain have gradients below this, whose products would underflow.
const NEGLIGIBLE: f64 = 1e-12;

#[derive(Clone)]
pub struct NetworkSettings {
    /// Without one, the log loss for classes and the squared loss for numbers.
    pub objective: Option<AnyObjective>,
    /// The hidden layers, and the units of each.
    pub depth: usize,
    pub width: usize,
    pub epochs: usize,
    /// The rows of one step.
    pub batch: usize,
    pub rate: f32,
    pub decay: f32,
}

/// A network on its way through the epochs.
pub struct Training<'a> {
    settings: &'a NetworkSettings,
    data: &'a Data<'a>,
    examples: Examples,
    objective: AnyObjective,
    link: Link,
    offsets: Vec<f64>,
    scales: Vec<f64>,
    mean_weight: f64,
    layers: Vec<Dense>,
    /// A factor on each dense input, by which the first layer can turn to a column or away from it as a whole
    /// (Holzmüller and others, 2024).
    gains: Parameters,
    seed: u64,
    epochs: usize,
    steps: usize,
}

/// What one step holds of its batch.
#[derive(Default)]
struct Scratch {
    inputs: Vec<f32>,
    /// The first layer's dense weights times their gains.
    gained: Vec<f32>,
    /// Each layer's outputs, and the derivatives of their activations.
    units: Vec<Vec<f32>>,
    slopes: Vec<Vec<f32>>,
    /// The gradients of one layer's outputs, and then of those before it.
    gradients: [Vec<f32>; 2],
    transposed: Vec<f32>,
}

impl Scratch {
    fn new(layers: usize) -> Self {
        Self { units: vec![vec![]; layers], slopes: vec![vec![]; layers], ..Self::default() }
    }
}

impl<'a> Training<'a> {
    pub fn start(settings: &'a NetworkSettings, dataset: &'a Dataset) -> Result<Self> {
        let data = dataset.require_memory("network")?;
        data.x.check_finite()?;
        let objective = settings.objective.clone().unwrap_or_else(|| AnyObjective::usual(dataset));
        objective.check(dataset)?;
        let link = objective.link(dataset.has_classes());
        let deviation = |output: usize| {
            let mean = dataset.target_mean(output);
            data.mean(&data.target.output(output).iter().map(|y| (y - mean).powi(2)).collect::<Vec<_>>()).sqrt()
        };
        let scale = |output| if link == Link::Identity { deviation(output).max(1e-150) } else { 1.0 };
        let (offsets, scales): (Vec<f64>, Vec<f64>) = dataset
            .scored()
            .map(|output| (objective.best_constant(dataset.target_mean(output)), scale(output)))
            .unzip();

        // The rows set the seed, so that the networks of two folds differ in their start too.
        let seed = (0..data.x.columns()).fold(data.rows() as u64, |seed, j| mix(seed, data.x.get(0, j).to_bits()));
        let (examples, mut random, width) = (Examples::new(&data.x), generator(seed), settings.width);
        let squares = |i: usize| {
            let mut sum = 0.0;
            data.x.entries(i, |_, x| sum += x * x);
            sum
        };
        let seen = data.rows().min(MEASURED_ROWS);
        let length = ((0..seen).map(|at| squares(at * data.rows() / seen)).sum::<f64>() / seen as f64).sqrt().max(1e-3);
        // Each unit starts with a variance near 1 (He and others, 2015). Embeddings and the last layer start at 0.
        let first = |input: usize| if input < examples.dense_width { 1.0 / length as f32 } else { 0.0 };
        let mut layers = vec![Dense::new([examples.columns.len(), width], first, &mut random)];
        let hidden = (2.0 / width as f32).sqrt();
        layers.extend((1..settings.depth).map(|_| Dense::new([width, width], |_| hidden, &mut random)));
        layers.push(Dense::new([width, offsets.len()], |_| 0.0, &mut random));
        Ok(Self {
            gains: Parameters::new(vec![1.0; examples.dense_width]),
            mean_weight: data.total_weight() / data.rows() as f64,
            settings,
            data,
            examples,
            objective,
            link,
            offsets,
            scales,
            layers,
            seed,
            epochs: 0,
            steps: 0,
        })
    }

    /// Goes on until it has passed over the rows so many times, and gives the network of the averaged weights.
    pub fn until(&mut self, epochs: usize) -> Result<Network> {
        let mut scratch = Scratch::new(self.layers.len());
        while self.epochs < epochs {
            let order = shuffled(self.data.rows(), mix(self.seed, self.epochs as u64));
            // All batches have about one size, so that none is a few noisy rows.
            for rows in order.chunks(order.len().div_ceil(order.len().div_ceil(self.settings.batch))) {
                checkpoint();
                self.forward(rows, &mut scratch);
                self.differentiate_loss(rows, &mut scratch);
                self.backward(rows, &mut scratch);
                self.descend();
            }
            self.epochs += 1;
        }
        let network = self.averaged();
        network.check().map(|_| network)
    }

    fn forward(&self, rows: &[u32], scratch: &mut Scratch) {
        let (Scratch { inputs, gained, units, slopes, .. }, first) = (scratch, &self.layers[0]);
        let (width, stride) = (self.examples.dense_width, first.stride);
        self.examples.gather(rows, inputs);
        gained.clear();
        for (weights, gain) in first.weights.values.chunks_exact(stride).zip(&self.gains.values) {
            vectorized!(gained.extend(weights.iter().map(|weight| gain * weight)));
        }
        first.forward(Batch { values: inputs, rows: rows.len(), width, stride: width }, gained, &mut units[0]);
        vectorized!(for (&row, out) in rows.iter().zip(units[0].chunks_exact_mut(stride)) {
            for &(input, value) in self.examples.rare(row) {
                add_scaled(out, value, &first.weights.values[input as usize * stride..]);
            }
        });
        for (at, layer) in self.layers.iter().enumerate().skip(1) {
            let [before, out] = units.get_disjoint_mut([at - 1, at]).expect("two layers");
            activate(before, &mut slopes[at - 1]);
            let x = Batch { values: before, rows: rows.len(), width: layer.inputs, stride };
            layer.forward(x, &layer.weights.values, out);
        }
    }

    /// The gradients of the batch's mean loss, for targets of deviation 1, by the last layer's outputs.
    fn differentiate_loss(&self, rows: &[u32], Scratch { units, gradients: [out, _], .. }: &mut Scratch) {
        let (last, count, target) = (self.layers.len() - 1, self.offsets.len(), &self.data.target);
        let (outputs, stride) = (&units[last], self.layers[last].stride);
        out.clear();
        out.resize(outputs.len(), 0.0);
        // A softmax takes all its scores at once, and any other objective one at a time.
        let together = if self.link == Link::Softmax { count } else { 1 };
        for first in (0..count).step_by(together) {
            let score = |k: usize, i: usize| self.offsets[k] + self.scales[k] * f64::from(outputs[i * stride + k]);
            let mut scores = Grid::from_fn(together, rows.len(), |k, i| score(first + k, i));
            let truth = |&row: &u32| match self.data.codes().get(row as usize) {
                Some(&class) => f64::from(class),
                None => target.get(row as usize, first),
            };
            let truths: Vec<f64> = rows.iter().map(truth).collect();
            self.objective.values_and_gradients(&truths, &mut scores, &mut vec![0.0; rows.len()]);
            for (k, gradients) in (first..).zip(scores.iter()) {
                // The gradient of a quantile has no unit.
                let unit = if self.objective.quantile_level().is_some() { 1.0 } else { self.scales[k] };
                let factor = 1.0 / (unit * self.mean_weight * rows.len() as f64);
                for (i, (&row, gradient)) in rows.iter().zip(gradients).enumerate() {
                    let gradient = factor * self.data.weight(row as usize) * gradient;
                    out[i * stride + k] = if gradient.abs() < NEGLIGIBLE { 0.0 } else { gradient as f32 };
                }
            }
        }
    }

    fn backward(&mut self, rows: &[u32], scratch: &mut Scratch) {
        let Scratch { inputs, units, slopes, gradients: [own, earlier], transposed, .. } = scratch;
        let (width, stride) = (self.examples.dense_width, self.layers[0].stride);
        for (at, layer) in self.layers.iter_mut().enumerate().skip(1).rev() {
            layer.add_gradients(Batch { values: &units[at - 1], rows: rows.len(), width: layer.inputs, stride }, own);
            layer.backward(own, transposed, earlier);
            vectorized!(earlier.iter_mut().zip(&slopes[at - 1]).for_each(|(gradient, slope)| *gradient *= slope));
            std::mem::swap(own, earlier);
        }
        let first = &mut self.layers[0];
        first.add_gradients(Batch { values: inputs, rows: rows.len(), width, stride: width }, own);
        let Parameters { values, gradients, .. } = &mut first.weights;
        vectorized! {
            for (&row, own) in rows.iter().zip(own.chunks_exact(stride)) {
                for &(input, value) in self.examples.rare(row) {
                    add_scaled(&mut gradients[input as usize * stride..], value, own);
                }
            }
            // So far the dense gradients are those of the products of weights and gains.
            let of_inputs = gradients.chunks_exact_mut(stride).zip(values.chunks_exact(stride));
            for ((gradients, weights), (of_gain, gain)) in
                of_inputs.zip(self.gains.gradients.iter_mut().zip(&self.gains.values))
            {
                *of_gain = sum_pairs(gradients, weights, |gradient, weight| f64::from(gradient * weight)) as f32;
                gradients.iter_mut().for_each(|gradient| *gradient *= gain);
            }
        }
    }

    fn descend(&mut self) {
        self.steps += 1;
        let (NetworkSettings { rate, decay, .. }, steps) = (self.settings, self.steps as f32);
        let novelty = (AVERAGING / steps).min(1.0);
        let step = Step { count: self.steps, rate: rate * (steps / WARM_UP).min(1.0), decay: *decay, novelty };
        for layer in &mut self.layers {
            layer.weights.step(step);
            layer.biases.step(Step { decay: 0.0, ..step });
        }
        self.gains.step(Step { rate: GAIN_RATE * step.rate, decay: decay / GAIN_RATE, ..step });
    }

    fn averaged(&self) -> Network {
        let layer = |(at, layer): (usize, &Dense)| {
            let mut weights = Grid::zeros(layer.inputs, layer.outputs);
            for (input, row) in layer.weights.averages.chunks_exact(layer.stride).enumerate() {
                let (column, gain) = match at {
                    0 => (self.examples.columns[input], self.gains.averages.get(input).copied().unwrap_or(1.0)),
                    _ => (input, 1.0),
                };
                weights.row_mut(column).iter_mut().zip(row).for_each(|(out, weight)| *out = f64::from(gain * weight));
            }
            Layer { weights, biases: layer.biases.averages[..layer.outputs].iter().map(|&bias| bias.into()).collect() }
        };
        let layers = self.layers.iter().enumerate().map(layer).collect();
        Network { layers, scales: self.scales.clone(), offsets: self.offsets.clone(), link: self.link }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{Matrix, decide::Conditional};

    /// The mean log loss of the network as its form computes it, in double precision.
    fn loss(training: &mut Training) -> f64 {
        for parameters in training.layers.iter_mut().flat_map(|layer| [&mut layer.weights, &mut layer.biases]) {
            parameters.averages.clone_from(&parameters.values);
        }
        training.gains.averages.clone_from(&training.gains.values);
        let data = training.data;
        let Ok(Conditional::Classes { log_p, .. }) = training.averaged().conditional(&data.x) else {
            panic!("classes")
        };
        -log_p.chunks(3).zip(data.codes()).map(|(row, &class)| row[class as usize]).sum::<f64>() / data.rows() as f64
    }

    fn part<'t>(training: &'t mut Training, at: usize) -> &'t mut Parameters {
        match training.layers.get_mut(at / 2) {
            Some(layer) if at.is_multiple_of(2) => &mut layer.weights,
            Some(layer) => &mut layer.biases,
            None => &mut training.gains,
        }
    }

    #[test]
    fn gradients_are_the_differences_of_the_loss() {
        // The last column is so rare that it is an embedding.
        let mut random = generator(0);
        let x: Vec<f64> = (0..120).map(|at| if at % 3 < 2 || at < 6 { random.random() } else { 0.0 }).collect();
        let data = Data::classes(Matrix::by_rows(x, 3).unwrap(), &Vec::from_iter((0..40).map(|row| row % 3))).unwrap();
        let settings =
            NetworkSettings { objective: None, depth: 2, width: 5, epochs: 1, batch: 8, rate: 0.1, decay: 0.0 };
        let dataset = Dataset::new(data);
        let mut training = Training::start(&settings, &dataset).unwrap();
        assert_eq!(training.examples.dense_width, 2);
        training.until(4).unwrap();
        let (rows, mut scratch) = (Vec::from_iter(0..40), Scratch::new(3));
        training.forward(&rows, &mut scratch);
        training.differentiate_loss(&rows, &mut scratch);
        training.backward(&rows, &mut scratch);
        for at in 0..7 {
            let gradients = part(&mut training, at).gradients.clone();
            assert!(gradients.iter().any(|gradient| gradient.abs() > 1e-4));
            for (which, gradient) in gradients.into_iter().enumerate() {
                let [above, below, _] = [0.004, -0.008, 0.004].map(|step| {
                    part(&mut training, at).values[which] += step;
                    loss(&mut training)
                });
                assert!(((above - below) / 0.008 - f64::from(gradient)).abs() < 2e-5, "{which} of part {at}");
            }
        }
    }
}
