//! Are false alarms rare, and is a shift found? `cargo run --release --example drift_study [MODELS]`.
//!
//! Prints a table, and exits 1 if a promise of `docs/drift.md` is not kept.

use minrisk::{Column, Data, Matrix, Model, Result, Search};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const NAMES: [&str; 10] =
    ["normal", "correlated", "skewed", "heavy tails", "count", "flag", "gaps", "noise", "shop", "code"];
const NUMBERS: usize = 8;
const SHOPS: usize = 6;
const CODES: usize = 1000;
/// Each model is tested on so many fresh samples of each size.
const SAMPLES: usize = 10;
const SIZES: [usize; 3] = [50, 1000, 20_000];
const SHIFTED_ROWS: usize = 1000;

struct Setting {
    model: &'static str,
    rows: usize,
    /// The rows of a customer share half the variance of their normal numbers.
    rows_of_a_customer: usize,
}

const SETTINGS: [Setting; 4] = [
    Setting { model: "logistic", rows: 200, rows_of_a_customer: 1 },
    Setting { model: "boosting", rows: 1000, rows_of_a_customer: 1 },
    Setting { model: "logistic", rows: 10_000, rows_of_a_customer: 1 },
    Setting { model: "logistic", rows: 4000, rows_of_a_customer: 10 },
];

fn normal(random: &mut Xoshiro256PlusPlus) -> f64 {
    (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt() * (std::f64::consts::TAU * random.random::<f64>()).cos()
}

fn inputs(rows: usize, setting: &Setting, random: &mut Xoshiro256PlusPlus) -> Vec<f64> {
    let (mut x, mut shared) = (vec![], [0.0; NUMBERS]);
    for row in 0..rows {
        if row % setting.rows_of_a_customer == 0 {
            shared = shared.map(|_| normal(random));
        }
        let z = shared.map(|shared| (shared + normal(random)) / 2f64.sqrt());
        let gap = if random.random_bool(0.2) { f64::NAN } else { z[6] };
        x.extend([
            z[0],
            z[0] + z[1] / 2.0,
            z[2].exp(),
            z[3].powi(3),
            z[4].exp().floor(),
            f64::from(z[5] > 1.6),
            gap,
            z[7],
        ]);
        x.extend(
            [(SHOPS, 2), (CODES, 4)].map(|(levels, skew)| (levels as f64 * random.random::<f64>().powi(skew)).floor()),
        );
    }
    x
}

fn fit(setting: &Setting, random: &mut Xoshiro256PlusPlus) -> Result<Model> {
    let x = inputs(setting.rows, setting, random);
    let y: Vec<bool> =
        x.chunks(NAMES.len()).map(|row| row[0] + row[2].ln() + row[8] % 2.0 + normal(random) > 2.0).collect();
    let mut columns: Vec<Column> = NAMES[..NUMBERS].iter().map(|&name| Column::number(name)).collect();
    columns.extend(
        [("shop", SHOPS), ("code", CODES)]
            .map(|(name, levels)| Column::category(name, &(0..levels).collect::<Vec<_>>())),
    );
    let mut data = Data::classes(Matrix::by_rows(&x, NAMES.len())?, &y)?;
    if setting.rows_of_a_customer > 1 {
        data =
            data.groups((0..setting.rows).map(|row| (row / setting.rows_of_a_customer) as u32).collect::<Vec<_>>())?;
    }
    let search = Search::new().model(setting.model).columns(columns);
    if setting.model == "logistic" { search.plain_features(true).penalty(0.01) } else { search }.run(&data)
}

/// Moves a column by half of its standard deviation. A flag can only move by turning some of its zeros into ones.
fn shift(x: &mut [f64], column: usize, random: &mut Xoshiro256PlusPlus) {
    let values: Vec<f64> = x[column..].iter().step_by(NAMES.len()).copied().filter(|x| !x.is_nan()).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let half = (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt() / 2.0;
    for value in x[column..].iter_mut().step_by(NAMES.len()) {
        *value = if NAMES[column] == "flag" {
            value.max(random.random_bool(half / (1.0 - mean)).into())
        } else {
            *value + half
        };
    }
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let models: u64 = std::env::args().nth(1).map_or(Ok(20), |models| models.parse())?;
    println!(
        "| Training rows | Model | False alarms in 50 rows | in 1,000 | in 20,000 | Shift found | Another column blamed |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|");
    let mut is_kept = true;
    for setting in &SETTINGS {
        let (mut alarms, mut found, mut blamed) = ([0; SIZES.len()], 0, 0);
        for seed in 0..models {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
            let model = fit(setting, &mut random)?;
            for (alarms, rows) in alarms.iter_mut().zip(SIZES) {
                for _ in 0..SAMPLES {
                    *alarms += u32::from(
                        model.drift(&Matrix::by_rows(inputs(rows, setting, &mut random), NAMES.len())?)?.has_moved(),
                    );
                }
            }
            for (column, name) in NAMES[..NUMBERS].iter().enumerate() {
                let mut x = inputs(SHIFTED_ROWS, setting, &mut random);
                shift(&mut x, column, &mut random);
                let drift = model.drift(&Matrix::by_rows(x, NAMES.len())?)?;
                found += u32::from(drift.columns.iter().any(|of| of.moved && of.column == *name));
                blamed += u32::from(drift.columns.iter().any(|of| of.moved && of.column != *name));
            }
        }
        let share = |count: u32, each: usize| f64::from(count) / (models as f64 * each as f64);
        let shares =
            [alarms.map(|count| share(count, SAMPLES)).as_slice(), &[found, blamed].map(|count| share(count, NUMBERS))]
                .concat();
        let cells: Vec<String> = shares.iter().map(|share| format!("{:.1}%", 100.0 * share)).collect();
        let groups = if setting.rows_of_a_customer > 1 {
            format!(", {} to a customer", setting.rows_of_a_customer)
        } else {
            String::new()
        };
        println!("| {}{groups} | {} | {} |", setting.rows, setting.model, cells.join(" | "));
        is_kept &= shares[..SIZES.len()].iter().all(|&share| share <= 0.05)
            && (setting.rows < 1000 || shares[SIZES.len()] >= 0.95);
    }
    if is_kept { Ok(()) } else { Err("a promise is not kept".into()) }
}
