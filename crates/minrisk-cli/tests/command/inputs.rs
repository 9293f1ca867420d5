//! Texts, images, sounds and videos, in folders and in tables.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use crate::support::*;

pub const NETWORKS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../minrisk-media/tests/media/fixtures");

fn noise(seed: usize) -> usize {
    (seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 40
}

/// A grey image, whose stripes run across or down.
pub fn stripes(across: bool, brightness: usize, seed: usize) -> Vec<u8> {
    let pixel = |at: usize| {
        brightness + ((if across { at / 12 } else { at % 12 }) + seed) % 4 / 2 * 90 + noise(1000 * seed + at) % 30
    };
    b"P5 12 12 255 ".iter().copied().chain((0..144).map(|at| pixel(at) as u8)).collect()
}

/// A tenth of a second at 8 kHz.
fn tone(hertz: usize) -> Vec<u8> {
    let samples =
        (0..800).map(|at| (128.0 + 90.0 * (at as f64 * hertz as f64 / 8000.0 * std::f64::consts::TAU).sin()) as u8);
    let header = b"RIFF\x44\x03\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data\x20\x03\0\0";
    header.iter().copied().chain(samples).collect()
}

fn sentence(row: usize, word: &str) -> String {
    let filler =
        |at: usize| ["the", "sat", "ran", "blue", "over", "quickly", "some", "hill", "it"][noise(9 * row + at) % 9];
    format!("{} {} {word} {} {}", filler(0), filler(1), filler(2), filler(3))
}

pub fn photos() -> Folder {
    let folder = Folder::new();
    for at in 0..30 {
        folder.write(&format!("photos/{}/_{at}.pgm", ["across", "down"][at % 2]), stripes(at % 2 == 0, at, at));
    }
    folder
}

pub fn ffmpeg(folder: &Folder, line: &str) {
    let mut program = std::process::Command::new("ffmpeg");
    program.current_dir(folder.path("")).args(["-v", "error"]).args(line.split(' '));
    assert!(program.status().expect("this test needs ffmpeg").success(), "{line}");
}

fn pets(folder: &Folder) {
    folder.write(
        "pets.csv",
        lines("says,pet", 60, |row| format!("{},{}", sentence(row, ["cat", "dog"][row % 2]), ["a", "b"][row % 2])),
    );
}

#[test]
fn a_folder_of_images_works_as_a_table_does() {
    let folder = photos();
    let clean = folder.run("fit photos --json -o clean.minrisk");
    for stray in
        ["photos/.DS_Store", "photos/README.md", "photos/down/._1.pgm", "photos/.git/a.png", "photos/down/notes.doc"]
    {
        folder.write(stray, "stray");
    }
    ["photos/down/thumbs.db", "photos/$RECYCLE.BIN/a.png"].iter().for_each(|name| folder.write(name, "stray"));
    folder.write("photos/down/broken.png", "not an image");
    let found = folder.json("fit photos --threads 1");
    assert_eq!((&found["rows"], number(&found["risk"]["estimate"]) < 0.05), (&30.into(), true));
    assert_says(&found["warnings"].to_string(), &["photos/down/broken.png: it cannot be read", "1 of 31 rows"]);
    assert_says(&found["notes"].to_string(), &["skipped as no images: 'down/notes.doc'"]);
    assert!(folder.read("photos.minrisk") == folder.read("clean.minrisk"), "{}", clean.out);
    assert_eq!(folder.json("inspect photos.minrisk")["columns"][0]["kind"], "image");

    for _ in 0..2 {
        folder.run("fit photos -o photos/inside.minrisk");
        assert!(folder.read("photos/inside.minrisk") == folder.read("clean.minrisk"));
    }

    folder.write("new/.hidden.pgm", "");
    folder.write("new/a.pgm", stripes(false, 9, 77));
    folder.write("new/b.jpg", "");
    folder.write("new/c.pgm", stripes(true, 9, 78));
    let run = folder.run("predict photos.minrisk new --proba --coverage 0.9");
    assert_eq!(run.header(), "path,prediction,p_across,p_down,set");
    assert_eq!(run.column("prediction"), ["down", "", "across"]);
    assert_says(&(run.out + &run.err), &["\nnew/b.jpg,,,,\n", "new/b.jpg: it cannot be read", "empty answer"]);
    assert_eq!(folder.run("predict photos.minrisk new/c.pgm").out, "path,prediction\nnew/c.pgm,across\n");
    assert_eq!(folder.run("predict photos.minrisk new/*.pgm").column("path"), ["new/a.pgm", "new/c.pgm"]);
    assert_eq!(folder.json("evaluate photos.minrisk photos/*/*.pgm")["rows"], 30);
    folder.write("costs.csv", "truth,across,down\nacross,0,1\ndown,5,0\n");
    assert_eq!(folder.json("evaluate photos.minrisk photos --costs costs.csv")["rows"], 30);
}

/// Vectors are made for 20,000 rows at a time.
#[test]
fn a_damaged_file_alone_in_the_last_batch_is_only_left_out() {
    let folder = photos();
    folder.run("fit photos --model ridge");
    folder.write("good.pgm", stripes(true, 0, 0));
    folder.write("bad.pgm", "");
    folder.write("rows.csv", format!("image,class\n{}bad.pgm,down\n", "good.pgm,across\n".repeat(20_000)));
    assert_eq!(folder.json("evaluate photos.minrisk rows.csv")["rows"], 20_000);
    assert_eq!(folder.run("predict photos.minrisk rows.csv").column("prediction")[19_999..], ["across", ""]);
}

#[test]
fn folders_that_cannot_be_meant_are_refused() {
    let folder = photos();
    folder.refuses("fit photos/down", &["no classes", "one subfolder for each class"]);
    folder.refuses("fit photos --group who", &["--group 'who'", "does not match '_0.pgm'"]);
    folder.refuses("fit photos --group (", &["no regular expression"]);
    folder.refuses(&format!("fit photos --encoder {NETWORKS}/bert"), &["encodes texts"]);
    folder.refuses("fit photos --encoder nonsense", &["'nonsense'", "dinov2"]);
    ["split/train/a/1.pgm", "split/test/a/1.pgm"].iter().for_each(|name| folder.write(name, stripes(true, 0, 0)));
    folder.refuses("fit split", &["fit split/train with --test split/test"]);
    ["zip/all/a/1.pgm", "zip/all/b/1.pgm"].iter().for_each(|name| folder.write(name, stripes(true, 0, 0)));
    folder.refuses("fit zip", &["all its images are in one subfolder", "fit zip/all"]);
    ["raw/a/1.CR2", "raw/b/1.CR2"].iter().for_each(|name| folder.write(name, ""));
    folder.refuses("fit raw", &["'a/1.CR2'", "known format"]);
    ["bad/a/1.png", "bad/b/1.png"].iter().for_each(|name| folder.write(name, ""));
    folder.refuses("fit bad", &["none of its files can be used", "bad/a/1.png"]);
    folder.run("fit photos --model ridge");
    folder.write("sounds/a.wav", tone(300));
    folder.refuses("predict photos.minrisk sounds", &["there are sounds, but the model takes images"]);
    ["clips/a/1.mp4", "clips/b/1.mp4"].iter().for_each(|name| folder.write(name, ""));
    folder.with("PATH", "nowhere").refuses("fit clips", &["apt install ffmpeg"]);
}

#[test]
fn a_pattern_keeps_each_speaker_on_one_side() {
    // Each speaker has a pitch and a class of their own, so nothing can be said of a new one.
    let folder = Folder::new();
    for (speaker, take) in (0..16).flat_map(|speaker| (0..5).map(move |take| (speaker, take))) {
        folder.write(&format!("calls/{}/{take}_s{speaker}.wav", speaker % 2), tone(300 + 200 * speaker + take));
    }
    let (by_rows, by_speakers) = (folder.json("fit calls --split random"), folder.json(r"fit calls --group _(s\d+)"));
    assert_eq!((&by_rows["task"], number(&by_rows["risk"]["high"]) < 0.2), (&"classification".into(), true));
    assert_says(&by_speakers["risk"]["method"].to_string(), &["over 16 groups"]);
    assert!(number(&by_speakers["risk"]["high"]) > 0.5 && number(&folder.json("fit calls")["risk"]["high"]) > 0.5);
    assert_eq!(folder.json("fit calls --task regression --model ridge")["task"], "regression");
}

#[test]
fn a_table_mixes_numbers_texts_and_paths() {
    let folder = Folder::new();
    let row = |row: usize| {
        let (size, is_cat, brightness) = (noise(row) % 10, noise(row + 500) % 2, noise(row + 1000) % 100);
        folder.write(&format!("shop/img/{row}.pgm"), stripes(true, brightness, row));
        let price = 3 * size + 20 * is_cat + brightness / 3;
        format!("img\\{row}.pgm,{},{size},{price}", sentence(row, ["dog", "cat"][is_cat]))
    };
    folder.write("shop/items.csv", lines("photo,words,size,price", 200, row) + ",,4,38\n");
    let found = folder.json("fit shop/items.csv --target price");
    assert!(number(&found["risk"]["high"]) < 0.05 * number(&found["baseline"]["estimate"]), "{found}");
    let inspected = folder.json("inspect items.minrisk");
    let importance = inspected["importance"].as_array().unwrap();
    assert!(
        importance.len() == 3 && importance.iter().all(|column| number(&column["rise"]["low"]) > 50.0),
        "{inspected}"
    );
    let answers = folder.run("predict items.minrisk shop/items.csv --coverage 0.9");
    assert_eq!(folder.run("predict items.minrisk shop --coverage 0.9").out, answers.out);
    assert_eq!(answers.numbers("high").len(), 201);

    fs::rename(folder.path("shop/items.csv"), folder.path("moved.csv")).unwrap();
    assert_eq!(folder.run("predict items.minrisk moved.csv --coverage 0.9 --files shop").out, answers.out);
    folder.refuses("fit moved.csv --target price --ignore words --ignore size", &["'photo' names files", "--files"]);
    folder.refuses("fit moved.csv --files shop --target price --model quantile", &["use ridge"]);
    for model in ["least-squares", "lasso", "poisson", "knn"] {
        folder.run(&format!("fit moved.csv --files shop --target price --model {model}"));
        folder.run("predict moved.minrisk moved.csv --files shop");
    }
}

#[test]
fn texts_are_learned_from_a_column_from_files_and_from_disk() {
    let folder = Folder::new();
    pets(&folder);
    (0..30).for_each(|row| {
        folder.write(&format!("notes/{}/{row}.txt", ["a", "b"][row % 2]), sentence(row, ["cat", "dog"][row % 2]))
    });
    folder.write("new.csv", "says,text\nmy CAT,my CAT\nsome dog ran,some dog ran\n");
    for model in ["auto", "logistic", "naive-bayes", "knn", "lda"] {
        folder.run(&format!("fit pets.csv --target pet --model {model}"));
        assert_eq!(folder.run("predict pets.minrisk new.csv").column("prediction"), ["a", "b"], "{model}");
    }
    assert_eq!(number(&folder.json("evaluate pets.minrisk notes")["risk"]["estimate"]), 0.0);
    folder.write("blank.csv", "says,n\n,1\nmy cat,2\n");
    assert_says(&folder.run("predict pets.minrisk blank.csv").err, &["line 2: every input is missing", "1 of 2 rows"]);
    folder.run("fit notes");
    assert_eq!(folder.run("predict notes.minrisk new.csv").column("prediction"), ["a", "b"]);
    assert_eq!(folder.run("predict notes.minrisk notes/b/1.txt").column("prediction"), ["b"]);

    let kind = |flags: &str| {
        folder.run(&format!("fit {flags} --model ridge -o kind.minrisk"));
        folder.json("inspect kind.minrisk")["columns"].as_array().unwrap().last().unwrap()["kind"].clone()
    };
    assert_eq!(
        [kind("pets.csv --target pet --categorical says"), kind("penguins.csv --target sex --text island")],
        ["category", "text"]
    );

    folder.write(
        "many.csv",
        lines("says,pet", 6000, |row| {
            format!("{},{}", sentence(row, ["cat", "dog", "eel"][row % 3]), ["a", "b", "c"][row % 3])
        }),
    );
    assert_says(&folder.run("fit many.csv --target pet --memory 1MB").out, &["passes over the disk"]);
    assert_eq!(folder.run("predict many.minrisk new.csv").column("prediction"), ["a", "b"]);
}

#[test]
fn videos_are_told_apart_by_motion_with_and_without_encoders() {
    let folder = Folder::new();
    for at in 0..12 {
        let (class, place) = [("left", "20*t"), ("right", "30-20*t")][at % 2];
        folder.write(&format!("clips/{class}/.keep"), "");
        let scene = format!(
            "cellauto=s=40x16:seed={}:ratio=0.5:start_full=1,trim=end_frame=1,loop=7:1,setpts=N/8/TB,scale=120:48,crop=64:48:{place}:0",
            at / 2
        );
        ffmpeg(&folder, &format!("-f lavfi -i {scene} clips/{class}/{}.mp4", at / 2));
    }
    for flags in [String::new(), format!("--encoder {NETWORKS}/dinov2 --encoder {NETWORKS}/whisper")] {
        assert!(number(&folder.json(&format!(r"fit clips --group \d+ {flags}"))["risk"]["estimate"]) < 0.1);
    }
}

/// A hub on this machine. Each of its models is the tiny BERT, served in the way that its name says.
fn hub() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (mut stream, asked) in listener.incoming().flatten().zip(0..) {
            let request: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path: Vec<&str> = request[0].split(' ').nth(1).unwrap().splitn(6, '/').collect();
            let [_, _, name, _, revision, file] = path[..] else { panic!("{path:?}") };
            let has_token = request.iter().any(|line| line.eq_ignore_ascii_case("authorization: bearer open"));
            let body = fs::read(Path::new(NETWORKS).join("bert").join(file)).unwrap_or_default();
            let is_weights = file == "model.safetensors";
            let head = match name {
                "other" => "401 X".into(),
                "busy" => "429 X\r\nRetry-After: 0".into(),
                "moody" if asked % 2 == 0 => "429 X\r\nRateLimit: \"resolvers\";r=0;t=0".into(),
                // As on the real hub, the redirect has the commit, and the file does not.
                "moody" => format!("307 X\r\nX-Repo-Commit: c1\r\nLocation: /tiny/stored/resolve/c1/{file}"),
                "stored" if !body.is_empty() => "200 X".into(),
                "gated" if !has_token => "403 X\r\nX-Error-Code: GatedRepo".into(),
                "gated" if revision == "main" => format!("307 X\r\nLocation: /tiny/gated/resolve/c1/{file}"),
                _ if !["main", "c1"].contains(&revision) => "404 X\r\nX-Error-Code: RevisionNotFound".into(),
                _ if body.is_empty() || (name == "bare" && is_weights) => "404 X\r\nX-Error-Code: EntryNotFound".into(),
                _ => String::from("200 X\r\nX-Repo-Commit: c1"),
            };
            let sent = if head.starts_with("200") { body.len() } else { 0 };
            let length = |bytes: usize| format!("Content-Length: {bytes}\r\n");
            let (length, sent) = match name {
                "cut" if is_weights => (length(sent), 999),
                "unsized" if is_weights => (String::new(), 999),
                "huge" if is_weights => (length(9_000_000_000), 0),
                _ => (length(sent), sent),
            };
            let head = format!("HTTP/1.1 {head}\r\n{length}Connection: close\r\n\r\n");
            stream.write_all(&[head.as_bytes(), &body[..sent]].concat()).unwrap();
        }
    });
    address
}

fn near_hub() -> Folder {
    let folder = Folder::new().with("HF_ENDPOINT", &hub()).with("HF_TOKEN", "").with("HF_HUB_OFFLINE", "0");
    let folder = folder.with("HF_HOME", "home").with("HF_HUB_CACHE", "").with("HF_TOKEN_PATH", "");
    pets(&folder);
    folder.write("cache/.keep", "");
    folder
}

#[test]
fn each_failure_of_the_hub_is_told_and_leaves_nothing() {
    let (folder, fit) = (near_hub(), |name: &str| format!("fit pets.csv --target pet --model ridge --encoder {name}"));
    for (name, cause) in [
        ("tiny/other", "no open model on the hub"),
        ("tiny/busy", "status 429; try again later"),
        ("tiny/gated", "accept its terms"),
        ("tiny/bert@v9", "no such revision"),
        ("tiny/bare", "it has no model.safetensors"),
        ("tiny/cut", "the download of model.safetensors failed"),
        ("tiny/unsized", "model.safetensors: "),
        ("tiny/huge", "past the limit of 8000 MB"),
    ] {
        folder.refuses(&fit(name), &[name, cause]);
        assert_eq!(fs::read_dir(folder.path("cache/encoders/tiny")).unwrap().count(), 0, "{name}");
    }
    let folder = folder.with("HF_TOKEN", "open\n");
    folder.run(&fit("tiny/gated"));
    let folder = folder.with("HF_HUB_OFFLINE", "1");
    folder.run(&fit("tiny/gated"));
    folder.refuses(&fit("tiny/bert"), &["HF_HUB_OFFLINE is set"]);
    fs::remove_file(folder.path("cache/encoders/tiny/gated/tokenizer.json")).unwrap();
    folder.refuses(&fit("tiny/gated"), &["it has no tokenizer.json; delete ", "cache/encoders/tiny/gated"]);
}

#[test]
fn the_hub_is_used_as_its_own_libraries_use_it() {
    let (folder, fit) = (near_hub(), |name: &str| format!("fit pets.csv --target pet --model ridge --encoder {name}"));
    folder.run(&fit("tiny/moody"));
    assert_eq!(folder.read("cache/encoders/tiny/moody/commit"), b"c1");
    folder.write("home/token", "open\n");
    folder.run(&fit("tiny/gated"));

    let (folder, theirs) = (folder.with("HF_HUB_OFFLINE", "1"), "home/hub/models--tiny--local");
    folder.write(&format!("{theirs}/refs/main"), "c7");
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        folder.write(&format!("{theirs}/snapshots/c7/{file}"), fs::read(format!("{NETWORKS}/bert/{file}")).unwrap());
    }
    folder.refuses(&fit("tiny/local"), &["HF_HUB_OFFLINE"]);
    folder.write(&format!("{theirs}/.no_exist/c7/modules.json"), "");
    folder.run(&fit("tiny/local"));
    assert_eq!(folder.read("cache/encoders/tiny/local/commit"), b"c7");
}

#[test]
fn clips_without_a_picture_are_sounds() {
    let folder = Folder::new();
    let mut ffmpeg = std::process::Command::new("ffmpeg");
    ffmpeg.current_dir(folder.path("")).args([
        "-v",
        "error",
        "-f",
        "lavfi",
        "-i",
        "sine=300:d=0.3",
        "-f",
        "lavfi",
        "-i",
        "sine=2000:d=0.3",
    ]);
    let name = |row: usize| format!("{}/{row}.{}", ["low", "high"][row % 2], ["mkv", "mp4"][row / 2 % 2]);
    for row in 0..6 {
        folder.write(&format!("clips/{}/.keep", ["low", "high"][row % 2]), "");
        ffmpeg.args([
            "-map",
            &(row % 2).to_string(),
            "-c:a",
            "aac",
            "-af",
            &format!("volume=0.{}", row + 3),
            &format!("clips/{}", name(row)),
        ]);
    }
    assert!(ffmpeg.status().unwrap().success());
    folder.write("list.csv", lines("clip,pitch", 6, |row| format!("clips/{},p{}", name(row), row % 2)));
    for data in ["clips", "list.csv --target pitch"] {
        assert_says(&folder.run(&format!("fit {data} --model ridge")).out, &["holds sounds"]);
    }
    assert_eq!(folder.run("predict clips.minrisk clips/low").column("prediction"), ["low"; 3]);
}

#[test]
fn an_encoder_is_downloaded_when_named_and_known_by_its_checksum() {
    let folder = near_hub();
    assert!(number(&folder.json("fit pets.csv --target pet --encoder tiny/bert")["risk"]["estimate"]) < 0.2);
    let answers = folder.run("predict pets.minrisk pets.csv --proba").out;

    // A damaged embedding is made again.
    let kept: Vec<_> = glob::glob(folder.path("cache/embeddings/*/*").to_str().unwrap()).unwrap().flatten().collect();
    let (whole, age) = (fs::read(&kept[0]).unwrap(), || fs::metadata(&kept[1]).unwrap().modified().unwrap());
    let before = age();
    fs::write(&kept[0], vec![0; whole.len()]).unwrap();
    assert_eq!(folder.run("predict pets.minrisk pets.csv --proba").out, answers);
    assert_eq!((fs::read(&kept[0]).unwrap(), age()), (whole, before));

    fs::rename(folder.path("cache/encoders/tiny/bert"), folder.path("moved")).unwrap();
    folder.refuses("predict pets.minrisk pets.csv", &["not on this machine", "--encoder tiny/bert@c1"]);
    for flags in ["--encoder tiny/bert@c1", ""] {
        assert_eq!(folder.run(&format!("predict pets.minrisk pets.csv --proba {flags}")).out, answers);
    }
    assert_eq!(folder.run("predict pets.minrisk pets.csv --proba --encoder moved").out, answers);
    let mut weights = folder.read("moved/model.safetensors");
    let last = weights.len() - 2;
    weights[last] ^= 1;
    folder.write("moved/model.safetensors", &weights);
    folder
        .refuses("predict pets.minrisk pets.csv --encoder moved", &["other weights or settings in model.safetensors"]);
    folder.write("moved/model.safetensors", &weights[..last]);
    folder.refuses("fit pets.csv --target pet --encoder moved", &["model.safetensors"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_need_not_be_unicode() {
    use std::os::unix::ffi::OsStrExt;
    let folder = photos();
    fs::write(folder.path("photos/down").join(std::ffi::OsStr::from_bytes(b"caf\xe9.pgm")), stripes(false, 0, 0))
        .unwrap();
    assert_eq!(folder.json("fit photos --model ridge")["rows"], 31);
    assert_eq!(folder.run("predict photos.minrisk photos/down").column("path").len(), 16);
    folder.run("predict photos.minrisk photos/down/*.pgm");
}
