//! The layers that BERT, DINOv2 and Whisper's encoder share (Vaswani and others, 2017). Tokens lie row after row.

use minrisk_kernels::parallel::pieces;
use minrisk_kernels::vectorized;
use minrisk_kernels::{Isa, Strided, product_f32};

/// The columns of a right factor that lie together, to stay in the cache while the tokens pass by.
const PANEL: usize = 64;

/// x ↦ W·x + b.
pub struct Dense {
    pub inputs: usize,
    /// Wᵀ, a panel at a time.
    panels: Vec<f32>,
    bias: Vec<f32>,
}

/// Standardises each token, and then scales and shifts each of its values.
pub struct Norm {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub epsilon: f32,
}

pub struct Layer {
    /// To the queries, the keys and the values, side by side.
    pub attend: Dense,
    pub gather: Dense,
    pub widen: Dense,
    pub narrow: Dense,
    pub norms: [Norm; 2],
}

pub struct Transformer {
    pub layers: Vec<Layer>,
    pub heads: usize,
    /// Whether a norm comes before each block, and `norm` after them all; or after each, and `norm` before them all.
    pub norm_first: bool,
    pub norm: Norm,
}

impl Dense {
    /// With W's entry for each output and input. The outputs are a multiple of 16.
    pub fn new(inputs: usize, bias: Vec<f32>, weight: impl Fn(usize, usize) -> f32) -> Self {
        let mut panels = Vec::with_capacity(inputs * bias.len());
        for outputs in pieces(0..bias.len(), PANEL) {
            (0..inputs).for_each(|input| panels.extend(outputs.clone().map(|output| weight(output, input))));
        }
        Self { inputs, panels, bias }
    }

    pub fn apply(&self, x: &[f32]) -> Vec<f32> {
        self.apply_to_windows(x, x.len() / self.inputs, self.inputs)
    }

    /// Of `count` rows that start `step` apart, and may overlap as a convolution's do.
    pub fn apply_to_windows(&self, x: &[f32], count: usize, step: usize) -> Vec<f32> {
        let (width, mut out) = (self.bias.len(), self.bias.repeat(count));
        for (columns, panel) in pieces(0..width, PANEL).zip(self.panels.chunks(PANEL * self.inputs)) {
            let (shape, left) = ([count, columns.len(), self.inputs], Strided { values: x, row: step, column: 1 });
            product_f32(Isa::current(), shape, left, (panel, columns.len()), (&mut out[columns.start..], width));
        }
        out
    }
}

impl Norm {
    fn apply(&self, mut x: Vec<f32>) -> Vec<f32> {
        let count = self.scale.len() as f32;
        vectorized!(for token in x.chunks_exact_mut(self.scale.len()) {
            let mean = fold(token, 0.0, |sum, x| sum + x).iter().sum::<f32>() / count;
            let variance = fold(token, 0.0, |sum, x| sum + (x - mean) * (x - mean)).iter().sum::<f32>() / count;
            let factor = (variance + self.epsilon).sqrt().recip();
            for ((x, scale), shift) in token.iter_mut().zip(&self.scale).zip(&self.shift) {
                *x = (*x - mean) * factor * scale + shift;
            }
        });
        x
    }
}

impl Transformer {
    pub fn width(&self) -> usize {
        self.norm.scale.len()
    }

    pub fn apply(&self, tokens: Vec<f32>) -> Vec<f32> {
        let residual = |x: Vec<f32>, norm: &Norm, block: &dyn Fn(&[f32]) -> Vec<f32>| match self.norm_first {
            true => add(block(&norm.apply(x.clone())), &x),
            false => norm.apply(add(block(&x), &x)),
        };
        let layer = |x: Vec<f32>, Layer { attend, gather, widen, narrow, norms }: &Layer| {
            let x = residual(x, &norms[0], &|x| gather.apply(&self.attention(&attend.apply(x))));
            residual(x, &norms[1], &|x| narrow.apply(&gelu(widen.apply(x))))
        };
        match self.norm_first {
            true => self.norm.apply(self.layers.iter().fold(tokens, layer)),
            false => self.layers.iter().fold(self.norm.apply(tokens), layer),
        }
    }

    /// softmax(Q·Kᵀ/√size)·V, for each head.
    fn attention(&self, all: &[f32]) -> Vec<f32> {
        const QUERIES: usize = 48;
        let (width, isa) = (self.width(), Isa::current());
        let (count, size) = (all.len() / (3 * width), width / self.heads);
        let (padded, scale) = (count.next_multiple_of(16), (size as f32).sqrt().recip());
        let (mut keys, mut values) = (vec![0.0; size * padded], vec![0.0; count * size]);
        let (mut scores, mut out) = (vec![0.0; QUERIES * padded], vec![0.0; count * width]);
        for head in (0..width).step_by(size) {
            for (at, token) in all.chunks_exact(3 * width).enumerate() {
                token[width + head..][..size]
                    .iter()
                    .enumerate()
                    .for_each(|(j, key)| keys[j * padded + at] = key * scale);
                values[at * size..][..size].copy_from_slice(&token[2 * width + head..][..size]);
            }
            for rows in pieces(0..count, QUERIES) {
                let scores = &mut scores[..rows.len() * padded];
                let queries = Strided { values: &all[rows.start * 3 * width + head..], row: 3 * width, column: 1 };
                scores.fill(0.0);
                product_f32(isa, [rows.len(), count, size], queries, (&keys, padded), (scores, padded));
                vectorized!(for row in scores.chunks_exact_mut(padded) {
                    row[count..].fill(f32::MIN);
                    let top = fold(row, f32::MIN, |top, x| if x > top { x } else { top })
                        .into_iter()
                        .fold(f32::MIN, f32::max);
                    for score in row.iter_mut() {
                        *score = exp(*score - top);
                    }
                    let factor = fold(row, 0.0, |sum, x| sum + x).iter().sum::<f32>().recip();
                    for score in row.iter_mut() {
                        *score *= factor;
                    }
                });
                let (shares, to) =
                    (Strided { values: &*scores, row: padded, column: 1 }, &mut out[rows.start * width + head..]);
                product_f32(isa, [rows.len(), size, count], shares, (&values, size), (to, width));
            }
        }
        out
    }
}

pub fn add(mut x: Vec<f32>, other: &[f32]) -> Vec<f32> {
    x.iter_mut().zip(other).for_each(|(x, other)| *x += other);
    x
}

/// The mean of rows of this width.
pub fn mean(rows: &[f32], width: usize) -> Vec<f32> {
    rows.chunks_exact(width).fold(vec![0.0; width], add).iter().map(|sum| sum / (rows.len() / width) as f32).collect()
}

/// x·Φ(x), with the error function of Abramowitz and Stegun, 7.1.26.
pub fn gelu(mut values: Vec<f32>) -> Vec<f32> {
    vectorized!(for x in values.iter_mut() {
        let t = 1.0 / (1.0 + 0.231_641_9 * x.abs());
        let series = t * (0.254_829_6 + t * (-0.284_496_74 + t * (1.421_413_8 + t * (-1.453_152 + t * 1.061_405_4))));
        *x = x.max(0.0) - 0.5 * x.abs() * series * exp(-0.5 * *x * *x);
    });
    values
}

/// eˣ for x ≤ 0, and never so small that sums of it become subnormal and slow.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding 1.5·2²³ rounds to an integer, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x > -40.0 { x } else { -40.0 };
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r / 720.0)))));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// Sixteen folds side by side, over a multiple of 16 values.
#[inline(always)]
fn fold(values: &[f32], start: f32, step: impl Fn(f32, f32) -> f32) -> [f32; 16] {
    let mut lanes = [start; 16];
    for some in values.as_chunks::<16>().0 {
        for lane in 0..16 {
            lanes[lane] = step(lanes[lane], some[lane]);
        }
    }
    lanes
}
