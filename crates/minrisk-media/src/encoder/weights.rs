//! An encoder's files, in the layout of the Transformers library.

use std::path::Path;
use std::{fs, io};

use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::transformer::{Dense, Layer, Norm, Transformer};

/// Why files are not an encoder.
pub type Loaded<T> = Result<T, String>;

pub const CONFIG: &str = "config.json";
pub const WEIGHTS: &str = "model.safetensors";
pub const TOKENIZER: &str = "tokenizer.json";
pub const PREPROCESSOR: &str = "preprocessor_config.json";
pub const POOLING: &str = "1_Pooling/config.json";
pub const LENGTH: &str = "sentence_bert_config.json";

/// Reads the files of a folder, and keeps a checksum of all that it has read.
pub struct Files<'a> {
    pub folder: &'a Path,
    pub checksum: Sha256,
}

impl Files<'_> {
    pub fn bytes(&mut self, name: &str) -> Loaded<Vec<u8>> {
        let bytes = fs::read(self.folder.join(name)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => format!("it has no {name}"),
            _ => format!("{name}: {error}"),
        })?;
        self.checksum.update(&bytes);
        Ok(bytes)
    }

    pub fn json(&mut self, name: &str) -> Loaded<Value> {
        serde_json::from_slice(&self.bytes(name)?).map_err(|error| format!("{name}: {error}"))
    }

    /// `null` if the file is absent.
    pub fn optional(&mut self, name: &str) -> Loaded<Value> {
        if self.folder.join(name).exists() { self.json(name) } else { Ok(Value::Null) }
    }
}

/// The value at a path such as `size/height`.
pub fn setting<T: DeserializeOwned>(config: &Value, path: &str) -> Loaded<T> {
    let value = config.pointer(&format!("/{path}")).and_then(|value| T::deserialize(value).ok());
    value.ok_or_else(|| format!("its settings lack {path}"))
}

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
        let tensors = SafeTensors::deserialize(bytes).map_err(|error| format!("{WEIGHTS}: {error}"))?;
        Ok(Self { tensors, prefix, epsilon: setting(config, "layer_norm_eps").unwrap_or(1e-5) })
    }

    /// The values, which must be whole rows of this width.
    pub fn rows(&self, name: &str, width: usize) -> Loaded<Vec<f32>> {
        let tensor = self.tensors.tensor(name).or_else(|_| self.tensors.tensor(&format!("{}{name}", self.prefix)));
        let tensor = tensor.map_err(|_| format!("its weights lack {name}"))?;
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

    /// The weights, output after output, and the bias, which may be absent.
    pub fn affine(&self, name: &str, [outputs, inputs]: [usize; 2]) -> Loaded<(Vec<f32>, Vec<f32>)> {
        let weights = self.exactly(&format!("{name}.weight"), outputs.saturating_mul(inputs))?;
        Ok((weights, self.exactly(&format!("{name}.bias"), outputs).unwrap_or_else(|_| vec![0.0; outputs])))
    }

    fn norm(&self, name: &str, width: usize) -> Loaded<Norm> {
        let either =
            |new, old| self.exactly(&format!("{name}.{old}"), width).or(self.exactly(&format!("{name}.{new}"), width));
        Ok(Norm { scale: either("weight", "gamma")?, shift: either("bias", "beta")?, epsilon: self.epsilon })
    }

    pub fn transformer(&self, names: &Names, [width, layers, heads]: [usize; 3]) -> Loaded<Transformer> {
        if width == 0 || !width.is_multiple_of(heads.saturating_mul(16)) {
            return Err("its heads are not a multiple of 16 wide".into());
        }
        let layer = |at: usize| {
            let name = |part: &str| format!("{}.{at}.{part}", names.layers);
            let wide = self.rows(&name(&format!("{}.bias", names.dense[1])), 16)?.len();
            // DINOv2 scales what each block adds.
            let dense = |part: usize, shape: [usize; 2], scale: &str| {
                let (weights, bias) = self.affine(&name(names.dense[part]), shape)?;
                let scale = self.exactly(&name(scale), shape[0]).unwrap_or_else(|_| vec![1.0; shape[0]]);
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
