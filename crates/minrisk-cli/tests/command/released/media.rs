//! Released models of texts, images, sounds and videos. Their files never change: each must give its answers for ever.

use std::fs;

use crate::inputs::NETWORKS;
use crate::support::*;

pub const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/released/1/media");

/// Features are single precision, and rounded differently on other instruction sets.
#[track_caller]
fn assert_answers_as_released(model: &str, data: &str, encoders: &[&str]) {
    let flags: String = encoders.iter().map(|name| format!(" --encoder {NETWORKS}/{name}")).collect();
    let found = Folder::new().run(&format!("predict {RELEASED}/{model}.minrisk {RELEASED}/{data} --proba{flags}"));
    let out = fs::read_to_string(format!("{RELEASED}/{model}.expected.csv")).unwrap();
    let expected = Run { out, err: String::new() };
    assert_eq!((found.header(), &found.err), (expected.header(), &expected.err), "{model}");
    assert_eq!(found.column("prediction"), expected.column("prediction"), "{model}");
    assert_close(&found.numbers("p_a"), &expected.numbers("p_a"), 1e-4);
}

#[test]
fn built_in_features_answer_as_released() {
    assert_answers_as_released("text", "texts.csv", &[]);
    // Of sides 12, 36 and 192: with every pixel, with a coarse layout, and with gradients at half the side.
    for model in ["small-image", "image", "large-image"] {
        assert_answers_as_released(model, "images", &[]);
    }
    assert_answers_as_released("sound", "sounds", &[]);
    assert_answers_as_released("video", "videos", &[]);
}

#[test]
fn encoders_answer_as_released() {
    assert_answers_as_released("bert", "texts.csv", &["bert"]);
    assert_answers_as_released("dinov2", "images", &["dinov2"]);
    assert_answers_as_released("whisper", "sounds", &["whisper"]);
    assert_answers_as_released("encoded-video", "videos", &["dinov2", "whisper"]);
}
