//! Sounds through the encoder of Whisper (Radford and others, 2022).

use serde_json::Value;

use super::files::{CONFIG, Files, Loaded, WEIGHTS, at_most, setting};
use super::transformer::{Dense, Transformer, add, gelu, mean};
use super::weights::{Names, Weights, shape};
use crate::limits::MOST_BANDS;

const NAMES: Names = Names {
    layers: "encoder.layers",
    attend: ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    dense: ["self_attn.out_proj", "fc1", "fc2"],
    norms: ["self_attn_layer_norm", "final_layer_norm"],
    norm: "encoder.layer_norm",
    norm_first: true,
};
/// Of a long sound, only this many windows are heard, evenly spread.
const MOST_WINDOWS: usize = 4;

pub struct Whisper {
    pub bands: usize,
    convolutions: [Dense; 2],
    positions: Vec<f32>,
    pub transformer: Transformer,
}

impl Whisper {
    pub fn load(files: &mut Files, config: &Value) -> Loaded<Self> {
        let bytes = files.bytes(WEIGHTS)?;
        let weights = Weights::new(&bytes, "model.", config)?;
        let transformer =
            weights.transformer(&NAMES, shape(config, ["d_model", "encoder_layers", "encoder_attention_heads"])?)?;
        let width = transformer.width();
        let bands = at_most(CONFIG, setting(config, "num_mel_bins")?, "mel bands", MOST_BANDS)?;
        let convolution = |name: &str, channels: usize| {
            let (kernel, bias) = weights.affine(name, [width, 3 * channels])?;
            // Stored channel by channel, and used frame by frame.
            Loaded::Ok(Dense::new(3 * channels, bias, |output, at| {
                kernel[3 * (output * channels + at % channels) + at / channels]
            }))
        };
        let convolutions = [convolution("encoder.conv1", bands)?, convolution("encoder.conv2", width)?];
        let positions = weights.positions("encoder.embed_positions.weight", width)?;
        Ok(Self { bands, convolutions, positions, transformer })
    }

    /// From a spectrogram, the mean of the tokens that hear the sound and not the padding.
    pub fn embed(&self, power: &[f32]) -> Vec<f32> {
        let (width, bands) = (self.transformer.width(), self.bands);
        let tokens = self.positions.len() / width;
        let windows: Vec<&[f32]> = power.chunks(2 * tokens * bands).collect();
        let padded = |rows: &[f32], width: usize| [&vec![0.0; width], rows, &vec![0.0; width]].concat();
        let heard = |window: &[f32]| {
            let mut levels: Vec<f32> = window.iter().map(|power| power.max(1e-10).log10()).collect();
            levels.resize(2 * tokens * bands, -10.0);
            let floor = levels.iter().copied().fold(f32::MIN, f32::max) - 8.0;
            levels.iter_mut().for_each(|level| *level = (level.max(floor) + 4.0) / 4.0);
            let frames = gelu(self.convolutions[0].apply_to_windows(&padded(&levels, bands), 2 * tokens, bands));
            let halved = gelu(self.convolutions[1].apply_to_windows(&padded(&frames, width), tokens, 2 * width));
            let mut out = self.transformer.apply(add(halved, &self.positions));
            out.truncate((window.len() / bands).div_ceil(2) * width);
            out
        };
        let count = windows.len().min(MOST_WINDOWS);
        mean(&(0..count).flat_map(|at| heard(windows[at * windows.len() / count])).collect::<Vec<_>>(), width)
    }
}
