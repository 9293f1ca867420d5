//! Each limit of `docs/inputs.md`, with the command held to 2 GB.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use minrisk::Model;
use serde_json::{Value, json};

use crate::inputs::{NETWORKS, ffmpeg, photos, stripes};
use crate::released::media::RELEASED;
use crate::support::*;

#[track_caller]
fn capped(folder: &Folder, line: &str, status: i32) -> Run {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -d 2000000 && exec "$0" "$@" --threads 4"#, env!("CARGO_BIN_EXE_minrisk")]);
    shell.args(line.split_whitespace()).current_dir(folder.path("")).env("MINRISK_CACHE", folder.path("cache"));
    let output = shell.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{line}: {err}");
    Run { out, err }
}

/// A released model gives the file no answer, and says why.
#[track_caller]
fn assert_refused(folder: &Folder, model: &str, file: &str, parts: &[&str]) {
    let run = capped(folder, &format!("predict {RELEASED}/{model}.minrisk {file}"), 2);
    assert_eq!(run.column("prediction"), [""]);
    assert_says(&run.err, &[&[file], parts].concat());
}

/// Lengthens a file with zeros, which take no room on the disk.
fn stretch(folder: &Folder, name: &str, bytes: u64) {
    fs::File::options().append(true).open(folder.path(name)).unwrap().set_len(bytes).unwrap();
}

/// Of silence, at a byte a sample.
fn wave(rate: u32, channels: u16, bytes: u32) -> Vec<u8> {
    let format = [1 | u32::from(channels) << 16, rate, rate * u32::from(channels), u32::from(channels) | 8 << 16];
    let [whole, size] = [bytes + 36, bytes].map(u32::to_le_bytes);
    let format = format.map(u32::to_le_bytes).concat();
    [&b"RIFF"[..], &whole, b"WAVEfmt \x10\0\0\0", &format, b"data", &size, &vec![128; bytes as usize]].concat()
}

#[test]
fn an_image_has_limits_of_pixels_sides_and_bytes() {
    let folder = Folder::new();
    for (header, size, limit) in [
        ("P5 16000 16000 255 ", "16000 by 16000 pixels", "limit of 250 million"),
        ("P5 12000 12000 65535 ", "12000 by 12000 pixels", "limit of 125 million"),
        ("P5 200001 1 255 ", "200001 by 1 pixels", "limit of 200000 a side"),
        ("P5 1 200001 255 ", "1 by 200001 pixels", "limit of 200000 a side"),
    ] {
        folder.write("a.pgm", header);
        assert_refused(&folder, "image", "a.pgm", &[size, limit, "scale it down"]);
    }
    folder.write("a.jpg", b"\xff\xd8\xff");
    stretch(&folder, "a.jpg", 3_000_000_000);
    assert_refused(&folder, "image", "a.jpg", &["limit of 1000 MB", "scale the image down"]);
}

#[test]
fn images_at_the_limits_fit_in_the_memory() {
    let folder = Folder::new();
    for size in ["200000 1", "1 200000"] {
        folder.write("thin.pgm", [format!("P5 {size} 255 ").as_bytes(), &vec![9; 200_000]].concat());
        for model in ["large-image.minrisk".into(), format!("dinov2.minrisk --encoder {NETWORKS}/dinov2")] {
            assert_eq!(capped(&folder, &format!("predict {RELEASED}/{model} thin.pgm --proba"), 0).err, "");
        }
    }
    // Each declares 750 MB.
    (0..12).for_each(|at| folder.write(&format!("cut/{at}.ppm"), "P6 15800 15800 255 "));
    assert_says(&capped(&folder, &format!("predict {RELEASED}/image.minrisk cut"), 2).err, &["none of its files"]);
}

#[test]
fn a_sound_has_limits_of_length_rate_and_channels() {
    let folder = Folder::new();
    for (bytes, parts) in [
        (wave(100, 1, 1_440_100), ["limit of 4 hours", "cut it shorter"]),
        (wave(99, 1, 100), ["99 Hz, past the limit of 100 to 1000000 Hz", "resample it"]),
        (wave(1_000_001, 1, 100), ["1000001 Hz, past the limit", "resample it"]),
        (wave(8000, 65, 6500), ["65 channels, past the limit of 64", "mix them down"]),
    ] {
        folder.write("a.wav", bytes);
        assert_refused(&folder, "sound", "a.wav", &parts);
    }
    // Silence takes next to no bytes, so the header is believed. These are the 32 low bits of its count of samples.
    let mut flac = fs::read(format!("{RELEASED}/sounds/2.flac")).unwrap();
    flac[22..26].copy_from_slice(&(22_050u32 * 5 * 3600).to_be_bytes());
    folder.write("a.flac", flac);
    assert_refused(&folder, "sound", "a.flac", &["limit of 4 hours"]);
    ffmpeg(&folder, "-f lavfi -i anullsrc=r=100:cl=mono -t 16000 -seekable 0 unstated.flac");
    assert_refused(&folder, "sound", "unstated.flac", &["limit of 4 hours"]);
}

#[test]
fn a_video_has_limits_of_pixels_and_length() {
    let folder = Folder::new();
    for side in [8400, 30_000] {
        folder.write("a.y4m", format!("YUV4MPEG2 W{side} H{side} F8:1 C420jpeg\nFRAME\n..."));
        let size = format!("{side} by {side} pixels, past the limit of 70 million");
        assert_refused(&folder, "video", "a.y4m", &[&size, "scale it down"]);
    }
    ffmpeg(&folder, "-f lavfi -i testsrc=d=20000:r=0.001:s=32x32 long.mkv");
    assert_refused(&folder, "video", "long.mkv", &["limit of 4 hours", "cut it shorter"]);
}

#[test]
fn a_text_has_a_limit_of_bytes() {
    let folder = Folder::new();
    folder.write("notes/a/1.txt", "the cat");
    stretch(&folder, "notes/a/1.txt", 16_000_001);
    assert_refused(&folder, "text", "notes", &["a/1.txt", "limit of 16 MB", "cut the text shorter"]);
}

/// Fits with a tiny encoder in which one file was changed.
#[track_caller]
fn assert_unusable(network: &str, file: &str, change: impl FnOnce(&Folder, &str), cause: &str) {
    let folder = photos();
    for entry in fs::read_dir(format!("{NETWORKS}/{network}")).unwrap().map(Result::unwrap) {
        folder.write(&format!("net/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
    }
    change(&folder, &format!("net/{file}"));
    assert_says(&capped(&folder, "fit photos --encoder net", 2).err, &["the encoder 'net' cannot be used", cause]);
}

fn set(values: Value) -> impl FnOnce(&Folder, &str) {
    move |folder, name| {
        let mut all = fs::read(folder.path(name)).map_or(json!({}), |bytes| serde_json::from_slice(&bytes).unwrap());
        values.as_object().unwrap().iter().for_each(|(key, value)| all[key] = value.clone());
        folder.write(name, all.to_string());
    }
}

/// Gives a tensor so many zeros. Its old values stay under another name, since the format allows no gap.
fn resize(tensor: &str, count: usize) -> impl FnOnce(&Folder, &str) {
    move |folder, name| {
        let bytes = folder.read(name);
        let (size, rest) = bytes.split_first_chunk().unwrap();
        let (header, data) = rest.split_at(usize::from_le_bytes(*size));
        let mut header: Value = serde_json::from_slice(header).unwrap();
        header["old"] = header[tensor].take();
        header[tensor] =
            json!({"dtype": "F16", "shape": [count], "data_offsets": [data.len(), data.len() + 2 * count]});
        let header = header.to_string();
        folder.write(name, [&header.len().to_le_bytes(), header.as_bytes(), data, &vec![0; 2 * count]].concat());
    }
}

#[test]
fn an_encoder_has_limits_on_its_files_and_on_what_they_declare() {
    let (config, weights, prepare) = ("config.json", "model.safetensors", "preprocessor_config.json");
    let long = |bytes: u64| move |folder: &Folder, name: &str| stretch(folder, name, bytes);
    assert_unusable("bert", weights, long(8_000_000_001), "model.safetensors: it has 8000000001 bytes, past the limit");
    assert_unusable("bert", "tokenizer.json", long(3_000_000_000), "limit of 32 MB; use a smaller encoder");
    assert_unusable("bert", weights, |folder, name| folder.write(name, [0x7F; 16]), "model.safetensors: ");
    let sides = |side: u64| json!({"size": {"shortest_edge": side}, "crop_size": {"height": side}});
    for (network, file, values, cause) in [
        ("bert", config, json!({"hidden_size": 1u64 << 40}), "units in a layer, past the limit of 16384"),
        ("bert", config, json!({"num_hidden_layers": 1u64 << 60}), "lack encoder.layer.2"),
        ("bert", config, json!({"num_attention_heads": 0}), "its heads"),
        ("bert", "sentence_bert_config.json", json!({"max_seq_length": 1}), "no room for a text"),
        ("dinov2", config, json!({"patch_size": 0}), "do not fit each other"),
        ("dinov2", prepare, sides(1 << 40), "pixels a side, past the limit of 2048"),
        ("dinov2", prepare, sides(2048), "262145 tokens, past the limit of 8192"),
        ("whisper", config, json!({"num_mel_bins": 60_000}), "60000 mel bands, past the limit of 256"),
    ] {
        assert_unusable(network, file, set(values), cause);
    }
    for (network, tensor, count, cause) in [
        ("whisper", "encoder.embed_positions.weight", 32 * 8193, "8193 tokens, past the limit of 8192"),
        ("bert", "embeddings.position_embeddings.weight", 32 * 8193, "8193 tokens, past the limit of 8192"),
        ("dinov2", "encoder.layer.0.mlp.fc1.bias", 16_400, "16400 units in a layer"),
        ("dinov2", "encoder.layer.0.mlp.fc2.bias", 16, "the shape of encoder.layer.0.mlp.fc2.bias"),
    ] {
        assert_unusable(network, weights, resize(tensor, count), cause);
    }
}

#[test]
fn a_damaged_feature_map_is_an_error() {
    let folder = Folder::new();
    let many: String = (0..1 << 18).map(|hash| format!("[{hash},1],")).collect();
    for (model, data, from, to, cause) in [
        ("image", "images", r#""side":36"#, r#""side":4000000000"#, "past the limit of 8 to 192"),
        ("video", "videos", r#""side":96"#, r#""side":0"#, "past the limit of 8 to 192"),
        ("image", "images", r#""side":36"#, r#""side":12"#, "does not fit the model"),
        ("image", "images", r#""side":36"#, r#""side":36,"depth":1"#, "unknown field"),
        ("image", "images", "built_in", "learned", "unknown variant"),
        ("dinov2", "images", r#""parts":[32,32]"#, r#""parts":[18446744073709551615,9]"#, "does not fit the model"),
        ("text", "texts.csv", r#""terms":["#, &format!(r#""terms":[{many}"#), "past the limit of 262144"),
        ("text", "texts.csv", r#""terms":["#, r#""terms":[[4294967295,1],"#, "out of order"),
        ("text", "texts.csv", r#""terms":["#, r#""terms":[[0,1],"#, "does not fit the model"),
    ] {
        let model = Model::load(format!("{RELEASED}/{model}.minrisk")).unwrap();
        let note = model.note("minrisk.table").unwrap().replace(from, to);
        folder.write("damaged.minrisk", model.with_note("minrisk.table", note).to_bytes());
        let run = capped(&folder, &format!("predict damaged.minrisk {RELEASED}/{data}"), 2);
        assert_says(&run.err, &["the model", cause]);
    }
}

#[test]
fn links_that_loop_add_no_file() {
    let folder = photos();
    let link = |target: &str, name: &str| symlink(folder.path(target), folder.path(name)).unwrap();
    link("", "photos/down/up");
    link("photos/down", "photos/across/other");
    link("photos/across", "photos/down/other");
    link("photos/down/self", "photos/down/self");
    // Twenty folders that all link to each other, of which each holds one image.
    (0..20).for_each(|at| folder.write(&format!("far/{at}/a.pgm"), stripes(false, 0, at)));
    (0..400).for_each(|at| link(&format!("far/{}", at % 20), &format!("far/{}/{}", at / 20, at % 20)));
    link("far/0", "photos/down/far");
    for data in ["photos", "photos/**/*.pgm"] {
        let paths = capped(&folder, &format!("predict {RELEASED}/image.minrisk {data}"), 0).column("path");
        assert_eq!((paths.len(), paths.iter().filter(|path| path.starts_with("photos/across")).count()), (50, 15));
    }
}
