//! Whether a target holds classes or amounts.

use minrisk_io::Task::{self, Classification, Regression};

use crate::support::*;

/// Of a target with so many rows of each value. `place` is where the inputs of a value's rows lie, by its rank.
fn task(name: &str, counts: &[(u64, usize)], place: impl Fn(usize) -> f64) -> Task {
    let rows: Vec<(usize, u64)> =
        (0..).zip(counts).flat_map(|(rank, &(value, rows))| vec![(rank, value); rows]).collect();
    let line = |row: usize| format!("{},{}", place(rows[row].0) + uniform(row, 0), rows[row].1);
    Task::of(&fit_last(&lines(&format!("x,{name}"), rows.len(), line), "knn").unwrap().model)
}

fn each(values: impl IntoIterator<Item = u64>, rows: usize) -> Vec<(u64, usize)> {
    values.into_iter().map(|value| (value, rows)).collect()
}

#[test]
fn counts_and_ages_are_amounts_however_many_rows_the_highest_has() {
    let rising = |rank| 0.3 * rank as f64;
    for top in [1, 4, 5, 12] {
        assert_eq!(task("y", &[(0, 120), (1, 60), (2, 30), (3, 14), (4, top)], rising), Regression);
    }
    assert_eq!(task("y", &[(0, 8), (1, 30), (2, 50), (3, 40), (4, 20), (5, 6)], rising), Regression);
    for name in ["age", "num_pets", "Number of cars", "goalsScored"] {
        assert_eq!(task(name, &each(1..=6, 10), rising), Regression, "{name}");
    }
}

#[test]
fn class_numbers_and_long_codes_are_classes() {
    let (rising, scattered) = (|rank| rank as f64, |rank: usize| (rank * 17 % 40) as f64);
    assert_eq!(task("y", &each(0..3, 20), rising), Classification);
    assert_eq!(task("y", &[(0, 90), (1, 20), (2, 4)], rising), Classification);
    assert_eq!(task("age_group", &each(1..=4, 10), rising), Classification);
    assert_eq!(task("Type", &each([1, 2, 3, 5, 6, 7], 4), rising), Classification);
    assert_eq!(task("y", &each(0..40, 6), scattered), Classification);
    assert_eq!(task("y", &each([10, 20, 30, 40, 50], 10), scattered), Classification);
    assert_eq!(task("y", &each([10, 20, 30, 40, 50], 10), rising), Regression);
    assert_eq!(task("y", &each([1_274_830_921, 3_881_002_764, 9_120_455_318], 10), rising), Classification);
    assert_eq!(task("y", &each([15_000, 22_500, 39_999], 10), rising), Regression);
}

#[test]
fn a_target_must_be_one_column_whose_square_is_a_number() {
    let mut options = minrisk_io::FitOptions::default();
    (options.targets, options.model) = (strings(&["y"]), Some("ridge".into()));
    let twice = file(&lines("y,x,y", 20, |row| format!("{row}.5,{},{}", row % 3, row % 7)));
    assert_bad_input(minrisk_io::fit(&twice, &options), &["columns 1 and 3", "'y'"]);
    for (power, word) in [(-300, "small"), (151, "large")] {
        assert_bad_input(
            fit_last(&lines("x,y", 20, |row| format!("{},{}e{power}", row % 3, row + 1)), "ridge"),
            &["'y'", word],
        );
    }
}
