//! The tensors of a safetensors file, as the layers of a transformer.

use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;

use super::files::{CONFIG, Loaded, WEIGHTS, at_most, setting, within};
use super::transformer::{Dense, Layer, Norm, Transformer};
use crate::limits::{MOST_TOKENS, MOST_UNITS};

pub struct Weights<'a> {
    tensors: SafeTensors<'a>,
    /// What stands before each name if the network was saved with a head.
    prefix: &'static str,
    epsilon: f32,
}

/// What a kind of network calls the parts of its layers.
pub struct Names {
    pub layers: &'static str,
    /// To the queries, the keys and the values.
    pub attend: [&'static str; 3],
    /// Gather, widen and narrow.
    pub dense: [&'static str; 3],
    pub norms: [&'static str; 2],
    pub norm: &'static str,
    pub norm_first: bool,
}

impl<'a> Weights<'a> {
    pub fn new(bytes: &'a [u8], prefix: &'static str, config: &Value) -> Loaded<Self> {
        let activation = config.get("hidden_act").or(config.get("activation_function"));
        if activation.is_some_and(|name| name != "gelu") || config["use_swiglu_ffn"] == true {
            return Err("its activation is not GELU".into());
        }
        let tensors = SafeTensors::deserialize(bytes).map_err(within(WEIGHTS))?;
        Ok(Self { tensors, prefix, epsilon: setting(config, "layer_norm_eps").unwrap_or(1e-5) })
    }

    fn tensor(&self, name: &str) -> Option<TensorView<'a>> {
        self.tensors.tensor(name).or_else(|_| self.tensors.tensor(&format!("{}{name}", self.prefix))).ok()
    }

    /// The values, which must be whole rows of this width.
    pub fn rows(&self, name: &str, width: usize) -> Loaded<Vec<f32>> {
        let tensor = self.tensor(name).ok_or_else(|| format!("its weights lack {name}"))?;
        let values: Vec<f32> = match tensor.dtype() {
            Dtype::F32 => tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
            Dtype::F16 => tensor.data().as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).into()).collect(),
            Dtype::BF16 => tensor.data().as_chunks().0.iter().map(|&bytes| bf16::from_le_bytes(bytes).into()).collect(),
            other => return Err(format!("{name} holds {other:?}, and not floats")),
        };
        if !values.is_empty() && values.len().is_multiple_of(width) { Ok(values) } else { Err(misshapen(name)) }
    }

    pub fn exactly(&self, name: &str, count: usize) -> Loaded<Vec<f32>> {
        Some(self.rows(name, count)?).filter(|values| values.len() == count).ok_or_else(|| misshapen(name))
    }

    /// So many of `usual` if it is absent.
    fn exactly_or(&self, name: &str, count: usize, usual: f32) -> Loaded<Vec<f32>> {
        if self.tensor(name).is_some() { self.exactly(name, count) } else { Ok(vec![usual; count]) }
    }

    /// A row for each token that the network takes.
    pub fn positions(&self, name: &str, width: usize) -> Loaded<Vec<f32>> {
        let rows = self.rows(name, width)?;
        at_most(WEIGHTS, rows.len() / width, "tokens", MOST_TOKENS).map(|_| rows)
    }

    /// The weights, output after output, and the bias, which may be absent.
    pub fn affine(&self, name: &str, [outputs, inputs]: [usize; 2]) -> Loaded<(Vec<f32>, Vec<f32>)> {
        let weights = self.exactly(&format!("{name}.weight"), outputs.saturating_mul(inputs))?;
        Ok((weights, self.exactly_or(&format!("{name}.bias"), outputs, 0.0)?))
    }

    fn norm(&self, name: &str, width: usize) -> Loaded<Norm> {
        let either =
            |new, old| self.exactly(&format!("{name}.{old}"), width).or(self.exactly(&format!("{name}.{new}"), width));
        Ok(Norm { scale: either("weight", "gamma")?, shift: either("bias", "beta")?, epsilon: self.epsilon })
    }

    pub fn transformer(&self, names: &Names, [width, layers, heads]: [usize; 3]) -> Loaded<Transformer> {
        at_most(CONFIG, width, "units in a layer", MOST_UNITS)?;
        if width == 0 || !width.is_multiple_of(heads.saturating_mul(16)) {
            return Err("its heads are not a multiple of 16 wide".into());
        }
        let layer = |at: usize| {
            let name = |part: &str| format!("{}.{at}.{part}", names.layers);
            let wide = self.rows(&name(&format!("{}.bias", names.dense[1])), 16)?.len();
            at_most(WEIGHTS, wide, "units in a layer", MOST_UNITS)?;
            // DINOv2 scales what each block adds.
            let dense = |part: usize, shape: [usize; 2], scale: &str| {
                let (weights, bias) = self.affine(&name(names.dense[part]), shape)?;
                let scale = self.exactly_or(&name(scale), shape[0], 1.0)?;
                let bias = bias.iter().zip(&scale).map(|(bias, scale)| bias * scale).collect();
                Loaded::Ok(Dense::new(shape[1], bias, |output, input| {
                    scale[output] * weights[output * shape[1] + input]
                }))
            };
            let attend = names.attend.iter().map(|part| self.affine(&name(part), [width; 2]));
            let (weights, biases): (Vec<_>, Vec<_>) = attend.collect::<Loaded<_>>()?;
            Ok(Layer {
                attend: Dense::new(width, biases.concat(), |output, input| {
                    weights[output / width][output % width * width + input]
                }),
                gather: dense(0, [width, width], "layer_scale1.lambda1")?,
                widen: dense(1, [wide, width], "")?,
                narrow: dense(2, [width, wide], "layer_scale2.lambda1")?,
                norms: [self.norm(&name(names.norms[0]), width)?, self.norm(&name(names.norms[1]), width)?],
            })
        };
        let layers = (0..layers).map(layer).collect::<Loaded<_>>()?;
        Ok(Transformer { layers, heads, norm_first: names.norm_first, norm: self.norm(names.norm, width)? })
    }
}

/// The width, the layers and the heads, under these keys.
pub fn shape(config: &Value, keys: [&str; 3]) -> Loaded<[usize; 3]> {
    Ok([setting(config, keys[0])?, setting(config, keys[1])?, setting(config, keys[2])?])
}

fn misshapen(name: &str) -> String {
    format!("the shape of {name} does not fit its settings")
}
