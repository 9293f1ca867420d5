//! Texts through BERT (Devlin and others, 2019), pooled as Sentence Transformers does.

use serde_json::Value;
use tokenizers::{PostProcessor, Tokenizer, TruncationDirection, TruncationParams};

use super::files::{Files, Loaded, TOKENIZER, WEIGHTS, within};
use super::pipeline::Pipeline;
use super::transformer::{Transformer, add};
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
    /// The first tokens, those of the prompt, that are not pooled.
    skipped: usize,
    transformer: Transformer,
    pub pipeline: Pipeline,
}

impl Bert {
    pub fn load(files: &mut Files, config: &Value, follows_settings: bool) -> Loaded<Self> {
        let bytes = files.bytes(WEIGHTS)?;
        let weights = Weights::new(&bytes, "bert.", config)?;
        let transformer =
            weights.transformer(&NAMES, shape(config, ["hidden_size", "num_hidden_layers", "num_attention_heads"])?)?;
        let width = transformer.width();
        let table = |name: &str| weights.rows(&format!("embeddings.{name}_embeddings.weight"), width);
        let (words, types) = (table("word")?, table("token_type")?);
        let positions = weights.positions("embeddings.position_embeddings.weight", width)?;
        let count = positions.len() / width;
        let pipeline =
            if follows_settings { Pipeline::load(files, width)? } else { Pipeline::load_basic(files, width)? };
        let max_length = pipeline.most_tokens.unwrap_or(count).min(count);
        let mut tokenizer = tokenizer(files.json(TOKENIZER)?, &pipeline.tokenizer)?;
        if max_length <= tokenizer.get_post_processor().map_or(0, |marks| marks.added_tokens(false)) {
            return Err(format!("its {max_length} tokens leave no room for a text"));
        }
        let cuts_left = pipeline.tokenizer["truncation_side"] == "left";
        let direction = if cuts_left { TruncationDirection::Left } else { TruncationDirection::Right };
        let truncation = Some(TruncationParams { max_length, direction, ..Default::default() });
        tokenizer.with_padding(None).with_truncation(truncation).map_err(|error| error.to_string())?;
        let mut skipped = 0;
        if !pipeline.pools_prompt && !pipeline.prompt.is_empty() {
            let prompt = tokenizer.encode_fast(&*pipeline.prompt, true).map_err(within(TOKENIZER))?;
            skipped = prompt.len() - usize::from(prompt.get_special_tokens_mask().last() == Some(&1));
        }
        let positions = add(positions, &types[..width].repeat(count));
        Ok(Self { tokenizer, words, positions, skipped, transformer, pipeline })
    }

    /// Of length 1, from as many of the first tokens as the network takes.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let width = self.transformer.width();
        // No tokenizer needs 64 bytes a token, and a book would be slow to cut up.
        let (text, most) = ([&self.pipeline.prompt, text].concat(), 64 * self.positions.len() / width);
        let read = match self.tokenizer.get_truncation().map(|cut| cut.direction) {
            Some(TruncationDirection::Left) => &text[text.floor_char_boundary(text.len().saturating_sub(most))..],
            _ => &text[..text.floor_char_boundary(most)],
        };
        let read = if self.pipeline.lowers_case { read.to_lowercase() } else { read.to_owned() };
        let tokens = self.tokenizer.encode_fast(read, true).map_err(Fault::damaged)?;
        let rows: Option<Vec<_>> =
            tokens.get_ids().iter().map(|&id| self.words.chunks_exact(width).nth(id as usize)).collect();
        let rows = rows
            .filter(|rows| !rows.is_empty())
            .ok_or_else(|| Fault::damaged("the encoder does not know its tokens"))?;
        let out = self.transformer.apply(add(rows.concat(), &self.positions));
        Ok(self.pipeline.apply(&out, width, self.skipped.min(rows.len() - 1)))
    }
}

/// As in Transformers, the settings beside a BERT tokenizer overrule its own.
fn tokenizer(mut own: Value, settings: &Value) -> Loaded<Tokenizer> {
    let keys = [
        ("do_lower_case", "lowercase"),
        ("strip_accents", "strip_accents"),
        ("tokenize_chinese_chars", "handle_chinese_chars"),
    ];
    for (given, key) in keys {
        if settings[given].is_boolean() && own["normalizer"]["type"] == "BertNormalizer" {
            own["normalizer"][key] = settings[given].clone();
        }
    }
    Tokenizer::from_bytes(own.to_string()).map_err(within(TOKENIZER))
}
