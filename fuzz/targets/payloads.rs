//! The bytes that pass between a Dask client and its workers are refused, or answered and merged.

#![no_main]

use std::sync::Mutex;

use minrisk::{Data, Distribution, Learner, Matrix};
use minrisk_core::dataset::{Census, Dataset, State, Sums};
use minrisk_core::fit_dataset;
use minrisk_core::partitions::{Partitions, RELEASE, Request};
use minrisk_io::cluster::{Cluster, fit_on_cluster, merge_answers, pack_partition, run_task};
use minrisk_io::{Cells, FitOptions};

/// An input is the size of one message, that message, and another.
fn pair(first: &[u8], second: &[u8]) -> Vec<u8> {
    [&(first.len() as u16).to_le_bytes(), first, second].concat()
}

/// Partitions of an array: of classes, and of numbers.
fn partitions() -> [Data<'static>; 2] {
    let x = Matrix::by_rows((0..48).map(|at| f64::from(at * at % 7)).collect::<Vec<_>>(), 2).unwrap();
    let y: Vec<u8> = (0..24).map(|row| row % 3).collect();
    let numbers = Data::numbers(x.clone(), y.iter().map(|&y| f64::from(y)).collect::<Vec<_>>());
    [Data::classes(x, &y).unwrap(), numbers.unwrap()]
}

/// Answers each request by a function.
struct Asked<F>(F);

impl<F: Fn(&Request) -> minrisk::Result<Sums> + Sync> Partitions for Asked<F> {
    fn ask(&self, request: &Request) -> minrisk::Result<Sums> {
        self.0(request)
    }
}

/// The first few messages of each fit to an array.
fn of_arrays() -> Vec<Vec<u8>> {
    let ([classes, numbers], mut all) = (partitions(), vec![]);
    for (learner, data) in [
        (Learner::logistic().penalty(0.1), &classes),
        (Learner::lda().automatic_shrinkage(), &classes),
        (Learner::qda().shrinkage(0.1), &classes),
        (Learner::naive_bayes(&[Distribution::Categorical(0), Distribution::Bernoulli(1.0)]), &classes),
        (Learner::least_squares().standard_errors(true), &numbers),
        (Learner::poisson(), &numbers),
    ] {
        let seen = Mutex::new(vec![]);
        let worker = Asked(|request: &Request| {
            let sums = request.answer(data, &State::new(0))?;
            seen.lock().unwrap().extend([pair(&request.to_bytes()?, &[]), pair(&sums.to_bytes(), &sums.to_bytes())]);
            Ok(sums)
        });
        let census = Census::take(&worker, data.labels(), 1, false).unwrap();
        fit_dataset(&learner, &Dataset::from_partitions(&worker, census)).unwrap();
        all.extend(seen.into_inner().unwrap().into_iter().take(12));
    }
    let rare = [
        ("triangle", r#"{"frame":{"shift":[0.0,1.0],"ones":true},"total_weight":24.0}"#),
        ("residuals", r#"{"shift":[0,1],"output":0,"w":[1,2],"offset":1}"#),
    ];
    let request = |(name, pass)| {
        [RELEASE, format!("[1,{{\"type\":\"identity\"}},null,\"{name}\"]\n{pass}\n").as_bytes()].concat()
    };
    all.extend(rare.map(|pass| pair(&request(pass), &[])));
    all
}

/// One worker, which keeps the messages that it sees.
struct Recorder(Vec<u8>, Mutex<Vec<Vec<u8>>>);

impl Cluster for Recorder {
    fn run(&self, task: &[u8]) -> minrisk_io::Result<Vec<u8>> {
        let answer = run_task(task, 0, &self.0, &State::new(0))?;
        self.1.lock().unwrap().extend([pair(task, &self.0), pair(&answer, &answer)]);
        Ok(answer)
    }
}

/// The first few messages of each fit to a data frame.
fn of_frames() -> Vec<Vec<u8>> {
    let numbers = |step: u32| (0..24).map(|row| f64::from(row * row * step % 11)).collect::<Vec<_>>();
    let texts = |words: [&str; 3]| Cells::Text((0..24).map(|row| Some(words[row * row % 5 % 3].into())).collect());
    let columns = [
        ("size", Cells::Numbers(numbers(1))),
        ("day", Cells::Dates(numbers(3))),
        ("plan", texts(["a", "b", "c"])),
        ("note", texts(["good day", "bad day", "so so"])),
    ];
    let fit = |(target, model): (&str, &str)| {
        let mut options = FitOptions::default();
        (options.targets, options.model, options.text) = (vec![target.into()], Some(model.into()), vec!["note".into()]);
        let part = pack_partition(
            0,
            columns.iter().map(|(name, cells)| (name.to_string(), cells.clone())).collect(),
            &options,
            None,
        );
        let worker = Recorder(part.unwrap().0, Mutex::default());
        fit_on_cluster(&worker, &options).unwrap();
        worker.1.into_inner().unwrap().into_iter().take(12)
    };
    [("plan", "logistic"), ("size", "ridge")].into_iter().flat_map(fit).collect()
}

libfuzzer_sys::fuzz_target!(init: minrisk_fuzz::seed("payloads", [of_arrays(), of_frames()].concat()), |bytes: &[u8]| {
    let Some((size, rest)) = bytes.split_first_chunk() else { return };
    let Some((first, second)) = rest.split_at_checked(u16::from_le_bytes(*size).into()) else { return };
    if let Ok(answer) = run_task(first, 0, second, &State::new(0)) {
        merge_answers(&[&answer, &answer]).unwrap();
    }
    let _ = merge_answers(&[first, second]);
    if let Ok(request) = Request::from_bytes(first) {
        for sums in partitions().iter().flat_map(|partition| request.answer(partition, &State::new(0))) {
            Sums::from_bytes(&sums.to_bytes()).unwrap().absorb(sums).unwrap();
        }
    }
    if let (Ok(mut sums), Ok(later)) = (Sums::from_bytes(first), Sums::from_bytes(second))
        && sums.absorb(later).is_ok()
    {
        let worker = Asked(|_: &Request| Ok(sums.clone()));
        for labels in [&[][..], &["a", "b", "c"].map(String::from)] {
            let _ = Census::take(&worker, labels, 1, true).map(|census| Dataset::from_partitions(&worker, census).class_weights());
        }
    }
});
