//! Figures that others have published, on the data in the folder `MINRISK_DATA`. Without it, these tests are skipped.

use std::{env, fs, path::Path};

use minrisk::{Data, Learner};

use crate::support::{assert_close, classes, digits, estimates, numbers};

fn read(name: &str) -> String {
    let folder = env::var_os("MINRISK_DATA").expect("MINRISK_DATA names the folder of data");
    fs::read_to_string(Path::new(&folder).join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn parsed<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<f64> {
    cells.map(|cell| cell.trim().parse().unwrap()).collect()
}

/// NIST's Statistical Reference Datasets for linear least squares.
#[test]
#[ignore = "needs MINRISK_DATA"]
fn nist_certified_coefficients_and_standard_errors() {
    for (name, degree, wanted) in [
        ("Norris", 1, [9.0, 7.0]),
        ("Pontius", 2, [9.0, 7.0]),
        ("NoInt1", 1, [9.0, 7.0]),
        ("Longley", 1, [9.0, 7.0]),
        ("Wampler1", 5, [9.0, 7.0]),
        ("Wampler2", 5, [9.0, 7.0]),
        ("Filip", 10, [7.0, 5.0]),
    ] {
        let text = read(&format!("nist/{name}.dat"));
        let is_parameter =
            |line: &&str| line.trim().strip_prefix('B').is_some_and(|rest| rest.starts_with(char::is_numeric));
        let certified: Vec<Vec<f64>> = text
            .lines()
            .skip(30)
            .take(30)
            .filter(is_parameter)
            .map(|line| parsed(line.split_whitespace().skip(1)))
            .collect();
        let (mut x, mut y) = (vec![], vec![]);
        for row in text.lines().skip(60).map(|line| parsed(line.split_whitespace())).filter(|row| !row.is_empty()) {
            y.push(row[0]);
            x.extend(row[1..].iter().flat_map(|x| (1..=degree).map(|power| x.powf(f64::from(power)))));
        }
        let intercept = certified.len() > x.len() / y.len();
        let model = Learner::least_squares().intercept(intercept).standard_errors(true).fit(&numbers(&x, &y)).unwrap();
        let found = model.coefficients().split_off(usize::from(!intercept));
        let found: Vec<[f64; 2]> = found.iter().map(|found| [found.estimate, found.std_error.unwrap()]).collect();
        let reached = [0, 1].map(|at| {
            digits(
                &found.iter().map(|b| b[at]).collect::<Vec<_>>(),
                &certified.iter().map(|b| b[at]).collect::<Vec<_>>(),
            )
        });
        println!("{name}: coefficients to {:.1} digits, standard errors to {:.1}", reached[0], reached[1]);
        assert!(reached[0] >= wanted[0] && reached[1] >= wanted[1], "{name}: {reached:?}");
    }
}

fn vowels(part: &str) -> Data<'static> {
    let text = read(&format!("tables/vowel.{part}.csv"));
    let rows: Vec<Vec<f64>> = text.lines().skip(1).map(|line| parsed(line.split(',').skip(1))).collect();
    let x: Vec<f64> = rows.iter().flat_map(|row| row[1..].to_vec()).collect();
    classes(&x, &rows.iter().map(|row| row[0] as u32).collect::<Vec<_>>())
}

/// Hastie, Tibshirani and Friedman, The Elements of Statistical Learning, Table 4.1.
#[test]
#[ignore = "needs MINRISK_DATA"]
fn vowel_errors() {
    let (train, test) = (vowels("train"), vowels("test"));
    for (learner, published) in [
        (Learner::least_squares(), [0.48, 0.67]),
        (Learner::lda(), [0.32, 0.56]),
        (Learner::qda(), [0.01, 0.53]),
        // The exact maximum misses 118 of the 528 rows. A solver that stops early may report 0.23.
        (Learner::logistic(), [0.22, 0.51]),
    ] {
        let model = learner.fit(&train).unwrap().with_loss(minrisk::Loss::ZeroOne).unwrap();
        let errors = [&train, &test].map(|data| model.evaluate(data).unwrap().risk.estimate);
        println!("{learner:?}: {errors:.4?}");
        assert_close(&errors, &published, 0.005, learner);
    }
}

/// The same book, Table 3.2.
#[test]
#[ignore = "needs MINRISK_DATA"]
fn prostate_coefficients_and_test_error() {
    let text = read("tables/prostate.data");
    let lines: Vec<&str> = text.lines().skip(1).collect();
    let mut rows: Vec<Vec<f64>> = lines.iter().map(|line| parsed(line.split('\t').skip(1).take(9))).collect();
    for j in 0..8 {
        let mean = rows.iter().map(|row| row[j]).sum::<f64>() / rows.len() as f64;
        let deviation = (rows.iter().map(|row| (row[j] - mean).powi(2)).sum::<f64>() / rows.len() as f64).sqrt();
        rows.iter_mut().for_each(|row| row[j] = (row[j] - mean) / deviation);
    }
    let [train, test] = ['T', 'F'].map(|mark| {
        let part = || rows.iter().zip(&lines).filter(|(_, line)| line.trim_end().ends_with(mark)).map(|(row, _)| row);
        numbers(
            &part().flat_map(|row| row[..8].to_vec()).collect::<Vec<_>>(),
            &part().map(|row| row[8]).collect::<Vec<_>>(),
        )
    });
    let [model, constant] = [Learner::least_squares(), Learner::lasso(1e3)].map(|learner| learner.fit(&train).unwrap());
    let errors = [&model, &constant].map(|model| model.evaluate(&test).unwrap().risk.estimate);
    println!("{:.4?}, test errors {errors:.5?}", estimates(&model));
    let rounded: Vec<f64> = estimates(&model).iter().map(|w| (100.0 * w).round() / 100.0).collect();
    assert_eq!(rounded, [2.46, 0.68, 0.26, -0.14, 0.21, 0.30, -0.29, -0.02, 0.27]);
    assert_close(&errors, &[0.521, 1.057], 0.0005, "test errors");
}
