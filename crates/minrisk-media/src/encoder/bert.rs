//! Texts through BERT (Devlin and others, 2019), pooled as Sentence Transformers does.

use serde_json::Value;
use tokenizers::{PostProcessor, Tokenizer, TruncationParams};

use super::files::{Files, LENGTH, Loaded, POOLING, TOKENIZER, WEIGHTS, setting, within};
use super::transformer::{Transformer, add, mean};
use super::weights::{Names, Weights, shape};
use crate::{Fault, Result};

const NAMES: Names = Names {
    layers: "encoder.layer",
    attend: ["attention.self.query", "attention.self.key", "attention.self.value"],
    dense: ["attention.output.dense", "intermediate.dense", "output.dense"],
    norms: ["attention.output.LayerNorm", "output.LayerNorm"],
    norm: "embeddings.LayerNorm",
    norm_first: false,
};

pub struct Bert {
    tokenizer: Tokenizer,
    words: Vec<f32>,
    /// With the first token type's embedding added.
    positions: Vec<f32>,
    pools_first: bool,
    pub transformer: Transformer,
}

impl Bert {
    pub fn load(files: &mut Files, config: &Value) -> Loaded<Self> {
        let bytes = files.bytes(WEIGHTS)?;
        let weights = Weights::new(&bytes, "bert.", config)?;
        let transformer =
            weights.transformer(&NAMES, shape(config, ["hidden_size", "num_hidden_layers", "num_attention_heads"])?)?;
        let width = transformer.width();
        let table = |name: &str| weights.rows(&format!("embeddings.{name}_embeddings.weight"), width);
        let (words, types) = (table("word")?, table("token_type")?);
        let positions = weights.positions("embeddings.position_embeddings.weight", width)?;
        let count = positions.len() / width;
        let max_length = setting(&files.optional(LENGTH)?, "max_seq_length").unwrap_or(count).min(count);
        let pooling = files.optional(POOLING)?;
        let pools_first = pooling["pooling_mode_cls_token"] == true || pooling["pooling_mode"] == "cls";
        let mut tokenizer = Tokenizer::from_bytes(files.bytes(TOKENIZER)?).map_err(within(TOKENIZER))?;
        if max_length <= tokenizer.get_post_processor().map_or(0, |marks| marks.added_tokens(false)) {
            return Err(format!("its {max_length} tokens leave no room for a text"));
        }
        let truncation = Some(TruncationParams { max_length, ..Default::default() });
        tokenizer.with_padding(None).with_truncation(truncation).map_err(|error| error.to_string())?;
        Ok(Self {
            tokenizer,
            words,
            positions: add(positions, &types[..width].repeat(count)),
            pools_first,
            transformer,
        })
    }

    /// Of length 1, from as many of the first tokens as the network takes.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let width = self.transformer.width();
        // No tokenizer needs 64 bytes a token, and a book would be slow to cut up.
        let start = &text[..text.floor_char_boundary(64 * self.positions.len() / width)];
        let tokens = self.tokenizer.encode_fast(start, true).map_err(Fault::damaged)?;
        let rows: Option<Vec<_>> =
            tokens.get_ids().iter().map(|&id| self.words.chunks_exact(width).nth(id as usize)).collect();
        let rows = rows
            .filter(|rows| !rows.is_empty())
            .ok_or_else(|| Fault::damaged("the encoder does not know its tokens"))?;
        let out = self.transformer.apply(add(rows.concat(), &self.positions));
        let pooled = mean(if self.pools_first { &out[..width] } else { &out }, width);
        let length = pooled.iter().map(|x| x * x).sum::<f32>().sqrt().max(1e-12);
        Ok(pooled.iter().map(|x| x / length).collect())
    }
}
