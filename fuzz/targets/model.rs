//! A model file with a right checksum is refused, or answers all that it is asked.

#![no_main]

use std::fs;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use minrisk::{Loss, Matrix, Model};
use minrisk_io::{Cells, EvaluateOptions, PredictOptions, Source};

/// Each small released model's header, a zero byte, and its arrays.
fn seeds() -> Vec<Vec<u8>> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/minrisk-cli/tests/command/released/1");
    let files = fs::read_dir(folder).unwrap().filter_map(|entry| fs::read(entry.unwrap().path()).ok());
    let opened = |file: Vec<u8>| {
        let size = u64::from_le_bytes(file[12..20].try_into().unwrap()) as usize;
        let (header, arrays) = file[28..file.len() - 4].split_at(size);
        [header, &[0], arrays].concat()
    };
    files.filter(|file| file.starts_with(b"\x89minrisk") && file.len() < 35_000).map(opened).collect()
}

fn sealed(header: &[u8], arrays: &[u8]) -> Vec<u8> {
    let sizes = [header.len(), arrays.len()].map(|size| (size as u64).to_le_bytes()).concat();
    let bytes = [b"\x89minrisk\x01\0\0\0", &sizes[..], header, arrays].concat();
    [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat()
}

fn ask_the_library(model: &Model) {
    let width = model.columns().iter().map(|column| column.width()).sum();
    let other = if model.labels().is_empty() { Loss::Pinball(0.8) } else { Loss::Log };
    let sparse = Matrix::sparse_rows(&[0, 0, 1], &[0], &[2.0], width);
    let dense = [0.0, 1.0, 70.0, f64::NAN].map(|x| Matrix::by_rows(vec![x; width.min(10_000)], width));
    for x in dense.iter().chain([&sparse]).flatten() {
        for found in [model, &model.with_loss(other.clone()).unwrap()].iter().flat_map(|model| model.predict(x)) {
            assert_eq!(found.labels().len() + found.numbers().len(), x.rows() * model.targets().len());
            let _ = (found.probabilities(), found.sets(0.8), found.intervals(0.8), found.warnings());
        }
        let _ = (model.explain(x, 0), model.drift(x));
        let _ = model.prepare().map(|mut prepared| prepared.predict(&x.row(0)).is_ok());
    }
}

fn ask_the_command(model: &Model) {
    let inspection = minrisk_io::inspect(model);
    let _ = (inspection.to_string(), inspection.json(), minrisk_io::onnx(model));
    let cells = |levels: &[String]| Cells::Text(vec![levels.first().or(Some(&"1".into())).cloned(); 2]);
    let inputs = model.columns().iter().map(|column| match column.is_date() {
        true => (column.name().into(), Cells::Dates(vec![19_000.5, f64::NAN])),
        false => (column.name().into(), cells(column.levels().unwrap_or_default())),
    });
    let targets = model.targets().iter().map(|name| (name.clone(), cells(model.labels())));
    let table = Source::Columns(inputs.chain(targets).collect());
    let (mut predicting, mut evaluating) = (PredictOptions::default(), EvaluateOptions::default());
    (predicting.probabilities, predicting.coverage) = (!model.labels().is_empty(), Some(0.8));
    evaluating.report = true;
    let _ = minrisk_io::predict(model, table.clone(), &predicting);
    let _ = minrisk_io::drift(model, table.clone(), &Default::default()).map(|all| (all.to_string(), all.html("")));
    let _ = minrisk_io::evaluate(model, table, &evaluating).map(|all| (all.to_string(), all.json(), all.html("")));
}

fuzz_target!(init: minrisk_fuzz::seed("model", seeds()), |bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let file = sealed(parts.next().unwrap(), parts.next().unwrap_or_default());
    if let Ok(model) = Model::from_bytes(&file) {
        Model::from_bytes(&model.to_bytes()).unwrap();
        ask_the_library(&model);
        ask_the_command(&model);
    }
});

// Most changes of a byte leave no JSON, so half of the time a whole number of the header is changed.
fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    const NUMBERS: [&str; 10] =
        ["0", "1", "2", "3", "-1", "1e-320", "1e308", "2147483647", "4294967296", "18446744073709551615"];
    let header = bytes[..size].split(|&byte| byte == 0).next().unwrap();
    let is_number = |at: &usize| header[*at].is_ascii_digit() && b":,[".contains(&header[at - 1]);
    let (starts, seed): (Vec<usize>, _) = ((1..header.len()).filter(is_number).collect(), seed as usize);
    if seed % 2 == 0 || starts.is_empty() {
        return fuzzer_mutate(bytes, size, most);
    }
    let start = starts[seed / 32 % starts.len()];
    let end = start + header[start..].iter().take_while(|byte| b"0123456789.e-".contains(byte)).count();
    let changed = [&bytes[..start], NUMBERS[seed / 2 % NUMBERS.len()].as_bytes(), &bytes[end..size]].concat();
    let size = changed.len().min(most);
    bytes[..size].copy_from_slice(&changed[..size]);
    size
});
