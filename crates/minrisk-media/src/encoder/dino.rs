//! Images through DINOv2 (Oquab and others, 2023).

use serde_json::Value;

use super::files::{Files, Loaded, PREPROCESSOR, WEIGHTS, at_most, setting};
use super::transformer::{Dense, Transformer, add, mean};
use super::weights::{Names, Weights, shape};
use crate::image::Picture;
use crate::limits::{LONGEST_ENCODER_SIDE, MOST_TOKENS};

const NAMES: Names = Names {
    layers: "encoder.layer",
    attend: ["attention.attention.query", "attention.attention.key", "attention.attention.value"],
    dense: ["attention.output.dense", "mlp.fc1", "mlp.fc2"],
    norms: ["norm1", "norm2"],
    norm: "layernorm",
    norm_first: true,
};

pub struct Dino {
    /// The shorter side after resizing, the side of the crop, and that of a patch.
    sides: [usize; 3],
    /// Of each colour, the mean and the deviation.
    standard: [[f32; 3]; 2],
    project: Dense,
    class_token: Vec<f32>,
    positions: Vec<f32>,
    pub transformer: Transformer,
}

impl Dino {
    pub fn load(files: &mut Files, config: &Value) -> Loaded<Self> {
        let (bytes, prepare) = (files.bytes(WEIGHTS)?, files.json(PREPROCESSOR)?);
        let weights = Weights::new(&bytes, "dinov2.", config)?;
        let transformer =
            weights.transformer(&NAMES, shape(config, ["hidden_size", "num_hidden_layers", "num_attention_heads"])?)?;
        let (width, patch) = (transformer.width(), setting::<usize>(config, "patch_size")?);
        let (shorter, crop) = (setting(&prepare, "size/shortest_edge")?, setting(&prepare, "crop_size/height")?);
        let learned = weights.positions("embeddings.position_embeddings", width)?;
        at_most(PREPROCESSOR, shorter, "pixels a side", LONGEST_ENCODER_SIDE)?;
        if ![1, patch, crop, shorter].is_sorted() || learned.len() == width {
            return Err("its sizes of patches and images do not fit each other".into());
        }
        at_most(PREPROCESSOR, (crop / patch).pow(2) + 1, "tokens", MOST_TOKENS)?;
        let inputs = 3 * patch * patch;
        let (projection, bias) = weights.affine("embeddings.patch_embeddings.projection", [width, inputs])?;
        Ok(Self {
            sides: [shorter, crop, patch],
            standard: [setting(&prepare, "image_mean")?, setting(&prepare, "image_std")?],
            // Stored colour by colour, and used pixel by pixel.
            project: Dense::new(inputs, bias, |output, at| {
                projection[output * inputs + at % 3 * patch * patch + at / 3]
            }),
            class_token: weights.exactly("embeddings.cls_token", width)?,
            positions: [&learned[..width], &resampled(&learned[width..], width, crop / patch)].concat(),
            transformer,
        })
    }

    /// The class token, and then the mean of the patches' tokens.
    pub fn embed(&self, picture: &Picture) -> Vec<f32> {
        let ([shorter, crop, patch], [centre, deviation], width) =
            (self.sides, self.standard, self.transformer.width());
        let (pixels, count) = (picture.middle(shorter, crop), crop / patch);
        let lines = (0..count * count)
            .flat_map(|at| (0..patch).map(move |y| (at / count * patch + y) * crop + at % count * patch));
        let standard = |at: usize| [0, 1, 2].map(|c| (pixels[c][at] - centre[c]) / deviation[c]);
        let patches: Vec<f32> = lines.flat_map(|start| start..start + patch).flat_map(standard).collect();
        let out = self
            .transformer
            .apply(add([&self.class_token[..], &self.project.apply(&patches)].concat(), &self.positions));
        [&out[..width], &mean(&out[width..], width)].concat()
    }
}

/// A square of tokens at another side, by Keys' cubic with a = −¾, as PyTorch interpolates.
fn resampled(tokens: &[f32], width: usize, side: usize) -> Vec<f32> {
    let old = (tokens.len() / width).isqrt();
    let taps = |at: usize| {
        let place = (at as f32 + 0.5) * old as f32 / side as f32 - 0.5;
        [-1.0, 0.0, 1.0, 2.0].map(|step| {
            let x = (place.floor() + step - place).abs();
            let weight =
                if x <= 1.0 { (1.25 * x - 2.25) * x * x + 1.0 } else { -0.75 * (((x - 5.0) * x + 8.0) * x - 4.0) };
            (((place.floor() + step) as usize).min(old - 1), weight)
        })
    };
    let mut out = vec![0.0; side * side * width];
    for (at, token) in out.chunks_exact_mut(width).enumerate() {
        for ((y, down), (x, across)) in taps(at / side).into_iter().flat_map(|y| taps(at % side).map(|x| (y, x))) {
            token
                .iter_mut()
                .zip(&tokens[(y * old + x) * width..])
                .for_each(|(sum, value)| *sum += down * across * value);
        }
    }
    out
}
