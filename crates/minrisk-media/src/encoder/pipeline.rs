//! What Sentence Transformers' files ask for around a text's network: a prompt, a length, pooling and dense layers.

use serde_json::Value;

use super::files::{
    CONFIG, Files, LENGTH, Loaded, MODULES, POOLING, PROMPTS, TOKENIZER_SETTINGS, WEIGHTS, at_most, is_word, setting,
};
use super::transformer::{gelu, mean};
use super::weights::Weights;
use crate::limits::MOST_UNITS;

/// Each pooling, by its name and by the key that older files set. Several are joined in this order.
const POOLINGS: [(&str, &str, Pooling); 6] = [
    ("cls", "cls_token", Pooling::First),
    ("max", "max_tokens", Pooling::Max),
    ("mean", "mean_tokens", Pooling::Mean),
    ("mean_sqrt_len_tokens", "mean_sqrt_len_tokens", Pooling::SumOverRoot),
    ("weightedmean", "weightedmean_tokens", Pooling::ByPosition),
    ("lasttoken", "lasttoken", Pooling::Last),
];

#[derive(Clone, Copy)]
enum Pooling {
    First,
    Max,
    Mean,
    SumOverRoot,
    ByPosition,
    Last,
}

enum Layer {
    Dense { weights: Vec<f32>, bias: Vec<f32>, activation: fn(Vec<f32>) -> Vec<f32> },
    Normalize,
}

#[derive(Default)]
pub struct Pipeline {
    /// What stands before every text.
    pub prompt: String,
    pub pools_prompt: bool,
    pub lowers_case: bool,
    pub most_tokens: Option<usize>,
    /// `tokenizer_config.json`, which overrules `tokenizer.json`.
    pub tokenizer: Value,
    /// Of an embedding.
    pub width: usize,
    poolings: Vec<Pooling>,
    layers: Vec<Layer>,
}

/// The kind and the folder of each module after the network, from `modules.json`.
pub fn modules(listed: &Value) -> Loaded<Vec<(String, String)>> {
    if listed.is_null() {
        return Ok(vec![("Pooling".into(), POOLING.into())]);
    }
    let module = |module: &Value| {
        let (class, folder): (String, String) = (setting(module, "type")?, setting(module, "path")?);
        match class.strip_prefix("sentence_transformers.").and_then(|rest| rest.rsplit('.').next()) {
            Some(kind) if folder.is_empty() || is_word(&folder) => Ok((kind.to_owned(), folder)),
            _ => Err(unknown(&class)),
        }
    };
    match &listed.as_array().into_iter().flatten().map(module).collect::<Loaded<Vec<_>>>()?[..] {
        [(first, folder), rest @ ..] if first == "Transformer" && folder.is_empty() => Ok(rest.to_vec()),
        _ => Err(format!("{MODULES} does not start with the network in its own folder")),
    }
}

fn unknown(module: &str) -> String {
    format!(
        "{MODULES} has the module {module} where it does not run; those that do are a Pooling, then Dense and Normalize"
    )
}

impl Pipeline {
    /// All that the files say, for tokens of this width.
    pub fn load(files: &mut Files, width: usize) -> Loaded<Self> {
        let (length, tokenizer) = (files.optional(LENGTH)?, files.optional(TOKENIZER_SETTINGS)?);
        let (prompts, listed) = (files.optional(PROMPTS)?, files.optional(MODULES)?);
        let prompt = match prompts["default_prompt_name"].as_str() {
            Some(name) => {
                prompts["prompts"][name].as_str().ok_or_else(|| format!("{PROMPTS} lacks its default prompt"))?
            }
            None => "",
        };
        // A tokenizer without a limit has 1e30.
        let most_tokens = length["max_seq_length"].as_f64().or(tokenizer["model_max_length"].as_f64());
        let mut pipeline = Self {
            prompt: prompt.into(),
            lowers_case: length["do_lower_case"] == true,
            most_tokens: most_tokens.map(|most| most as usize),
            tokenizer,
            ..Self::default()
        };
        for (kind, folder) in modules(&listed)? {
            let config = format!("{folder}/{CONFIG}");
            match (&*kind, pipeline.poolings.is_empty()) {
                ("Pooling", true) => {
                    let config = if listed.is_null() { files.optional(&config)? } else { files.json(&config)? };
                    (pipeline.poolings, pipeline.pools_prompt) =
                        (poolings(&config)?, config["include_prompt"] != false);
                    pipeline.width = at_most(MODULES, width * pipeline.poolings.len(), "units in a layer", MOST_UNITS)?;
                }
                ("Dense", false) => {
                    pipeline.add_dense(&files.json(&config)?, &files.bytes(&format!("{folder}/{WEIGHTS}"))?)?
                }
                ("Normalize", false) => pipeline.layers.push(Layer::Normalize),
                ("Dropout", _) => {}
                _ => return Err(unknown(&kind)),
            }
        }
        pipeline.width = pipeline.width.min(setting(&prompts, "truncate_dim").unwrap_or(usize::MAX));
        if pipeline.width == 0 { Err("its modules leave no values of a text".into()) } else { Ok(pipeline) }
    }

    /// The length, and the first token or else the mean: all that a model without `follows_settings` has read.
    pub fn load_basic(files: &mut Files, width: usize) -> Loaded<Self> {
        let most_tokens = setting(&files.optional(LENGTH)?, "max_seq_length").ok();
        let config = files.optional(&format!("{POOLING}/{CONFIG}"))?;
        let is_first = config["pooling_mode_cls_token"] == true || config["pooling_mode"] == "cls";
        let poolings = vec![if is_first { Pooling::First } else { Pooling::Mean }];
        Ok(Self { most_tokens, poolings, width, pools_prompt: true, ..Self::default() })
    }

    fn add_dense(&mut self, config: &Value, bytes: &[u8]) -> Loaded<()> {
        let name = config["activation_function"].as_str().unwrap_or("torch.nn.Tanh");
        let activation: fn(Vec<f32>) -> Vec<f32> = match name
            .strip_prefix("torch.")
            .and_then(|rest| rest.rsplit('.').next())
        {
            Some("Identity") => |x| x,
            Some("Tanh") => |x| x.into_iter().map(f32::tanh).collect(),
            Some("ReLU") => |x| x.into_iter().map(|x| x.max(0.0)).collect(),
            Some("GELU") => gelu,
            _ => return Err(format!("a dense layer has the activation {name}, and not Identity, Tanh, ReLU or GELU")),
        };
        let is_elsewhere = |key: &str| config[key].as_str().is_some_and(|name| name != "sentence_embedding");
        if config["use_residual"] == true || is_elsewhere("module_input_name") || is_elsewhere("module_output_name") {
            return Err("a dense layer has a residual, or is not of the pooled tokens".into());
        }
        let outputs = at_most(MODULES, setting(config, "out_features")?, "units in a layer", MOST_UNITS)?;
        let (weights, bias) = Weights::new(bytes, "", &Value::Null)?.affine("linear", [outputs, self.width])?;
        self.layers.push(Layer::Dense { weights, bias, activation });
        self.width = outputs;
        Ok(())
    }

    /// The embedding, of length 1, from tokens of this width. The first `skipped` are not pooled.
    pub fn apply(&self, tokens: &[f32], width: usize, skipped: usize) -> Vec<f32> {
        let (tokens, count) = (&tokens[skipped * width..], tokens.len() / width - skipped);
        let each = |value: &dyn Fn(&mut dyn Iterator<Item = f32>) -> f32| {
            (0..width).map(|at| value(&mut tokens[at..].iter().step_by(width).copied())).collect()
        };
        let positions = || (skipped + 1..=skipped + count).map(|position| position as f32);
        let pool = |pooling: &Pooling| match pooling {
            Pooling::First => tokens[..width].to_vec(),
            Pooling::Last => tokens[tokens.len() - width..].to_vec(),
            Pooling::Mean => mean(tokens, width),
            Pooling::Max => each(&|x| x.fold(f32::MIN, f32::max)),
            Pooling::SumOverRoot => each(&|x| x.sum::<f32>() / (count as f32).sqrt()),
            Pooling::ByPosition => {
                each(&|x| x.zip(positions()).map(|(x, weight)| x * weight).sum::<f32>() / positions().sum::<f32>())
            }
        };
        let through = |x: Vec<f32>, layer: &Layer| match layer {
            Layer::Normalize => normalized(&x),
            Layer::Dense { weights, bias, activation } => {
                let output = |(row, bias): (&[f32], &f32)| row.iter().zip(&x).map(|(w, x)| w * x).sum::<f32>() + bias;
                activation(weights.chunks_exact(x.len()).zip(bias).map(output).collect())
            }
        };
        normalized(&self.layers.iter().fold(self.poolings.iter().flat_map(pool).collect(), through)[..self.width])
    }
}

fn poolings(config: &Value) -> Loaded<Vec<Pooling>> {
    let named = |name: &Value| {
        let found = POOLINGS.iter().find(|(known, ..)| name == known);
        found.map(|&(.., pooling)| pooling).ok_or_else(|| format!("its pooling, {name}, is not known"))
    };
    let is_set = |(_, key, _): &&(&str, &str, Pooling)| config[format!("pooling_mode_{key}")] == true;
    let found: Vec<Pooling> = match &config["pooling_mode"] {
        Value::Null => POOLINGS.iter().filter(is_set).map(|&(.., pooling)| pooling).collect(),
        Value::Array(names) => names.iter().map(named).collect::<Loaded<_>>()?,
        name => vec![named(name)?],
    };
    Ok(if found.is_empty() { vec![Pooling::Mean] } else { found })
}

fn normalized(x: &[f32]) -> Vec<f32> {
    let length = x.iter().map(|x| x * x).sum::<f32>().sqrt().max(1e-12);
    x.iter().map(|x| x / length).collect()
}
