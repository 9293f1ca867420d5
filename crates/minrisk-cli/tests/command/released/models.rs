//! Models of format 1, which are never made again. Beside each is what `predict` and `inspect` gave when it was saved.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::path;
use crate::support::*;

fn models(pattern: &str) -> Vec<PathBuf> {
    glob::glob(path(pattern).to_str().unwrap()).unwrap().map(Result::unwrap).collect()
}

/// Equal but for rounding, and for keys that came later.
fn holds(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().all(|(key, expected)| found.get(key).is_some_and(|found| holds(found, expected)))
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(found, expected)| holds(found, expected))
        }
        (Value::Number(_), Value::Number(_)) => {
            (number(found) - number(expected)).abs() <= 1e-9 * (1.0 + number(expected).abs())
        }
        _ => found == expected,
    }
}

fn cells(csv: &str) -> Value {
    let cell = |text: &str| text.parse::<f64>().map_or(text.into(), Value::from);
    csv.lines().map(|line| line.split(',').map(cell).collect::<Value>()).collect()
}

#[test]
fn each_model_opens_whole_and_predicts_as_it_did() {
    let folder = Folder::new();
    for rows in ["rows.csv", "gaps.csv", "rows.svm"] {
        folder.write(rows, fs::read(path("1").join(rows)).unwrap());
    }
    for model in models("1/*.minrisk") {
        let expected: Value = serde_json::from_slice(&fs::read(model.with_extension("json")).unwrap()).unwrap();
        let bytes = fs::read(&model).unwrap();
        // It is also saved again, as a later release would write it.
        for bytes in [minrisk::Model::from_bytes(&bytes).unwrap().to_bytes(), bytes] {
            folder.write("old.minrisk", bytes);
            assert!(holds(&folder.json("inspect old.minrisk"), &expected["inspect"]), "{}", model.display());
            for (arguments, csv) in expected["predict"].as_object().unwrap() {
                let found = folder.run(&format!("predict old.minrisk {arguments}")).out;
                assert!(
                    holds(&cells(&found), &cells(csv.as_str().unwrap())),
                    "{} {arguments}: {found}",
                    model.display()
                );
            }
        }
    }
}

#[test]
fn each_type_of_the_format_is_in_some_model() {
    let headers: String = models("*/**/*.minrisk")
        .iter()
        .map(|model| String::from_utf8_lossy(&fs::read(model).unwrap()).into_owned())
        .collect();
    let schema = include_str!("../../../../minrisk-core/src/format/schema.rs");
    let tags = schema.lines().filter_map(|line| line.trim_start().strip_prefix('"')?.split('"').next());
    let losses = [
        "zero-one",
        "log",
        "squared",
        "absolute",
        "pinball",
        "costs",
        "function",
        "balanced",
        "percentage",
        "poisson",
        "gamma",
        "tweedie",
    ];
    let tags: BTreeSet<String> = tags.chain(losses).map(|tag| format!("\"type\":\"{tag}\"")).collect();
    assert!(tags.len() > 40);
    let options = [
        "\"kernel\":{",
        "\"whitener\":null",
        "\"known\":{",
        "\"range\":{",
        "\"calibration\":{\"offset",
        "\"scale\":{",
        "\"standard_errors\":{",
        "\"weights\":{",
        "\"new_loss\":{",
        "\"new_priors\":{",
        "\"f32\":",
        "\"f64\":",
        "\"starts\":",
    ];
    let absent: Vec<&str> =
        tags.iter().map(String::as_str).chain(options).filter(|tag| !headers.contains(tag)).collect();
    assert!(absent.is_empty(), "add a model that has {absent:?}");
}
