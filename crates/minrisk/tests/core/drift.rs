//! Drift is found where it was put, and seldom elsewhere. `examples/drift_study.rs` measures this at length.

use minrisk::{Column, Learner, Model, Search};

use crate::support::*;

const COLUMNS: usize = 6;

/// A normal number, a skewed one with gaps, a rare flag, a category, a code of many levels, and noise.
fn rows(count: usize, random: &mut Random) -> Vec<f64> {
    let mut row = |_| {
        let skewed = if random.below(10) == 0 { f64::NAN } else { random.normal().exp() };
        let code = (random.uniform().powi(3) * 500.0).floor();
        [random.normal(), skewed, f64::from(random.below(30) == 0), random.below(4) as f64, code, random.normal()]
    };
    (0..count).flat_map(&mut row).collect()
}

fn fitted(random: &mut Random) -> Model {
    let x = rows(600, random);
    let y: Vec<f64> = x.chunks(COLUMNS).map(|row| 3.0 * row[5] + row[0] + random.normal()).collect();
    let mut columns: Vec<Column> = ["normal", "skewed", "flag", "", "", "strong"].map(Column::number).into();
    columns[3] = Column::category("shop", &["a", "b", "c", "d"]);
    columns[4] = Column::category("code", &(0..500).collect::<Vec<_>>());
    Search::new().model("ridge").plain_features(true).columns(columns).run(&numbers(&x, &y)).unwrap()
}

#[test]
fn unchanged_rows_seldom_raise_an_alarm() {
    let (mut random, mut alarms) = (Random::new(0), 0);
    for _ in 0..10 {
        let model = fitted(&mut random);
        for count in [1, 5, 30, 100, 300, 1000, 1000, 1000, 3000, 10_000] {
            alarms += usize::from(model.drift(&matrix(&rows(count, &mut random), COLUMNS)).unwrap().has_moved());
        }
    }
    assert!(alarms <= 5, "{alarms} of 100");
}

#[test]
fn each_kind_of_change_is_found_in_its_column_alone() {
    let mut random = Random::new(1);
    let model = Model::from_bytes(&fitted(&mut random).to_bytes()).unwrap();
    type Change = fn(usize, f64) -> f64;
    let changes: [(usize, &str, Change); 6] = [
        (0, "normal", |_, x| 2.0 * x),
        (1, "skewed", |i, x| if i % 4 == 0 { f64::NAN } else { x }),
        (2, "flag", |i, x| if i % 10 == 0 { 1.0 } else { x }),
        (3, "shop", |i, x| if i % 20 == 0 { 4.0 } else { x }),
        (4, "code", |i, x| if i % 10 == 0 { 77.0 } else { x }),
        (5, "strong", |_, x| x + 0.5),
    ];
    for (column, name, change) in changes {
        let mut x = rows(1000, &mut random);
        x.chunks_mut(COLUMNS).enumerate().for_each(|(i, row)| row[column] = change(i, row[column]));
        let drift = model.drift(&matrix(&x, COLUMNS)).unwrap();
        let moved: Vec<_> = drift.columns.iter().filter(|column| column.moved).collect();
        assert!(matches!(moved[..], [only] if only.column == name), "{name}: {moved:?}");
        assert_eq!((drift.rows, &*drift.columns[0].column, drift.answers[0].moved), (1000, "strong", column == 5));
        match name {
            "skewed" => assert_close(&moved[0].missing, &[0.1, 0.325], 0.04, name),
            "shop" => assert_eq!(moved[0].category, Some((None, [0.0, 0.05]))),
            // The distance between two normal distributions half a deviation apart is 2Φ(¼) − 1.
            "strong" => assert_close(&[moved[0].shift.unwrap(), moved[0].distance], &[0.5, 0.197], 0.1, name),
            _ => {}
        }
    }
}

#[test]
fn a_model_without_summaries_says_so() {
    let data = numbers(&[1.0, 2.0, 3.0], &[1.0, 2.0, 4.0]);
    assert_refused(
        Learner::least_squares().fit(&data).unwrap().drift(data.inputs()),
        &["no summaries", "fit it again"],
    );
}
