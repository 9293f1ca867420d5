//! The settings around a text's network. Each is checked against the plain network, which Transformers vouches for.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::*;

const WIDTH: usize = 32;

/// The small BERT, with more files.
fn network(files: &[(&str, Value)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/media/fixtures/bert")).unwrap().flatten()
    {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    for (name, content) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), content.to_string()).unwrap();
    }
    folder
}

fn map(folder: &TempDir) -> Result<FeatureMap, Fault> {
    Ok(FeatureMap::fit(Medium::Text, &[], &Encoders::open(&[folder.path().to_str().unwrap().into()])?, 0))
}

fn embed(files: &[(&str, Value)], text: &str) -> Vec<f32> {
    dense(map(&network(files)).unwrap().vector(Item::Text(text)).unwrap())
}

fn unit(x: impl Iterator<Item = f32> + Clone) -> Vec<f32> {
    let length = x.clone().map(|x| x * x).sum::<f32>().sqrt();
    x.map(|x| x / length).collect()
}

fn modules(kinds: &[&str]) -> (&'static str, Value) {
    let module = |kind: &&str| json!({"type": format!("sentence_transformers.models.{kind}"), "path": if *kind == "Transformer" { "" } else { kind }});
    ("modules.json", ["Transformer"].iter().chain(kinds).map(module).collect())
}

#[test]
fn each_pooling_is_its_formula() {
    if !has_empty_cache() {
        return;
    }
    // An empty text has two tokens, so its first and its last give all others.
    let modes = ["cls", "lasttoken", "max", "mean", "weightedmean", "mean_sqrt_len_tokens"];
    let all = embed(&[("1_Pooling/config.json", json!({"pooling_mode": modes}))], "");
    let parts: Vec<&[f32]> = all.chunks(WIDTH).collect();
    let formulas: [fn(f32, f32) -> f32; 4] =
        [f32::max, |a, b| (a + b) / 2.0, |a, b| (a + 2.0 * b) / 3.0, |a, b| (a + b) / 2f32.sqrt()];
    for (found, formula) in parts[2..].iter().zip(formulas) {
        assert!(distance(&(0..WIDTH).map(|at| formula(parts[0][at], parts[1][at])).collect::<Vec<_>>(), found) < 1e-5);
    }
    assert!(distance(&embed(&[], ""), &unit(parts[3].iter().copied())) < 1e-5 && distance(parts[0], parts[1]) > 0.1);
    for (key, part) in [("pooling_mode_lasttoken", 1), ("pooling_mode_max_tokens", 2)] {
        assert!(
            distance(&embed(&[("1_Pooling/config.json", json!({key: true}))], ""), &unit(parts[part].iter().copied()))
                < 1e-5
        );
    }
    let prompt =
        ("config_sentence_transformers.json", json!({"default_prompt_name": "q", "prompts": {"q": "the cat "}}));
    let pooled = |mode: &str, with_prompt: bool| {
        embed(
            &[prompt.clone(), ("1_Pooling/config.json", json!({"pooling_mode": mode, "include_prompt": with_prompt}))],
            "",
        )
    };
    assert!(distance(&pooled("mean", false), &pooled("lasttoken", true)) < 1e-5);
}

#[test]
fn prompts_lengths_and_letter_case_change_the_text() {
    if !has_empty_cache() {
        return;
    }
    let prompt = json!({"default_prompt_name": "q", "prompts": {"d": "dog ", "q": "the "}});
    let cased = ("tokenizer_config.json", json!({"do_lower_case": false, "model_max_length": 1e30}));
    for (files, text) in [
        (vec![("config_sentence_transformers.json", prompt)], "cat"),
        (vec![("tokenizer_config.json", json!({"model_max_length": 4}))], "the cat sat"),
        (vec![("tokenizer_config.json", json!({"model_max_length": 4, "truncation_side": "left"}))], "dog the cat"),
        (vec![cased.clone(), ("sentence_bert_config.json", json!({"do_lower_case": true}))], "The CAT"),
    ] {
        assert_eq!(embed(&files, text), embed(&[], "the cat"), "{files:?}");
    }
    assert_eq!(embed(&[cased], "The cat"), embed(&[], "zebra cat"));
}

#[test]
fn dense_layers_run_and_other_modules_are_refused() {
    if !has_empty_cache() {
        return;
    }
    let pooling = ("Pooling/config.json", json!({}));
    let layer = json!({"out_features": 3, "activation_function": "torch.nn.modules.activation.Tanh"});
    let folder = network(&[modules(&["Pooling", "Normalize", "Dense"]), pooling.clone(), ("Dense/config.json", layer)]);
    let weights: Vec<f32> = (0..3 * WIDTH).map(|at| (at as f32).sin()).collect();
    let header =
        json!({"linear.weight": {"dtype": "F32", "shape": [3, WIDTH], "data_offsets": [0, 12 * WIDTH]}}).to_string();
    let bytes: Vec<u8> = weights.iter().flat_map(|x| x.to_le_bytes()).collect();
    fs::write(
        folder.path().join("Dense/model.safetensors"),
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &bytes].concat(),
    )
    .unwrap();
    let plain = embed(&[], "the cat");
    let expected =
        unit(weights.chunks(WIDTH).map(|row| row.iter().zip(&plain).map(|(w, x)| w * x).sum::<f32>().tanh()));
    assert!(distance(&expected, &dense(map(&folder).unwrap().vector(Item::Text("the cat")).unwrap())) < 1e-5);

    let unknown = ("1_Pooling/config.json", json!({"pooling_mode": "attention"}));
    for (files, word) in [(vec![modules(&["Pooling", "LSTM"]), pooling], "LSTM"), (vec![unknown], "attention")] {
        assert!(map(&network(&files)).unwrap_err().to_string().contains(word));
    }
}

#[test]
fn a_map_that_did_not_follow_the_settings_keeps_its_features() {
    if !has_empty_cache() {
        return;
    }
    let folder = network(&[("1_Pooling/config.json", json!({"pooling_mode_max_tokens": true}))]);
    let (new, text) = (map(&folder).unwrap(), Item::Text("the cat"));
    let mut saved = serde_json::to_value(&new).unwrap();
    saved["text"]["encoder"].as_object_mut().unwrap().remove("follows_settings").unwrap();
    fs::write(folder.path().join("modules.json"), modules(&["LSTM"]).1.to_string()).unwrap();
    assert_ne!(dense(new.vector(text).unwrap()), embed(&[], "the cat"));
    for names in [vec![], vec![folder.path().to_str().unwrap().to_owned()]] {
        let mut old: FeatureMap = serde_json::from_value(saved.clone()).unwrap();
        old.load(&Encoders::open_for(&names, [&old].into_iter()).unwrap()).unwrap();
        assert_eq!(dense(old.vector(text).unwrap()), embed(&[], "the cat"));
    }
}
