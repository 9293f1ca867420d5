//! Published data sets and figures. These run when `MINRISK_DATA` names the folder that holds them.

use std::fs;
use std::path::Path;

use crate::support::*;

fn data() -> String {
    std::env::var("MINRISK_DATA").expect("MINRISK_DATA names the folder of data")
}

/// A scratch folder with a copy of each of the tables.
fn tables() -> Folder {
    let (tables, folder) = (Path::new(&data()).join("tables"), Folder::new());
    for entry in fs::read_dir(tables).unwrap().map(Result::unwrap) {
        folder.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    folder
}

/// Table 4.1 of The Elements of Statistical Learning.
#[test]
#[ignore = "needs MINRISK_DATA"]
fn vowel_error_rates() {
    let folder = tables();
    let cases = [
        ("least-squares --task classification", [0.48, 0.67], 0.005),
        ("lda", [0.3163, 0.5563], 0.0001),
        ("qda", [0.0114, 0.5281], 0.0001),
        ("logistic", [0.23, 0.51], 0.01),
    ];
    for (model, expected, tolerance) in cases {
        let line = "fit vowel.train.csv --target y --test vowel.test.csv --features plain --penalty 0 --model";
        let found = folder.json(&format!("{line} {model}"));
        assert_close(&[number(&found["training_risk"]), number(&found["test"]["estimate"])], &expected, tolerance);
    }
}

/// Table 3.2 of the same book, whose coefficients are for standardised columns.
#[test]
#[ignore = "needs MINRISK_DATA"]
fn prostate_least_squares() {
    let folder = tables();
    let text = String::from_utf8(folder.read("prostate.data")).unwrap();
    for (name, other) in [("train", "F"), ("test", "T")] {
        folder.write(name, text.lines().filter(|line| !line.ends_with(other)).collect::<Vec<_>>().join("\n"));
    }
    let found = folder.json("fit train --target lpsa --test test --model least-squares --features plain");
    assert_close(&[number(&found["test"]["estimate"])], &[0.52127], 5e-6);
    let coefficients = &folder.json("inspect train.minrisk")["coefficients"];
    let standardised = |column: usize| {
        let cells = text.lines().skip(1).map(|line| line.split('\t').nth(column).unwrap().trim().parse().unwrap());
        let values: Vec<f64> = cells.collect();
        let mean = values.iter().sum::<f64>() / 97.0;
        let deviation = (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 97.0).sqrt();
        deviation * number(&coefficients[column]["estimate"])
    };
    let expected = [0.68, 0.26, -0.14, 0.21, 0.30, -0.29, -0.02, 0.27];
    assert_close(&(1..=8).map(standardised).collect::<Vec<_>>(), &expected, 0.005);
}

#[test]
#[ignore = "needs MINRISK_DATA"]
fn every_table_fits_with_only_its_target() {
    let folder = tables();
    // The large tables get one model, to keep the test short.
    let cases = [
        ("german.data --target last", "classification", 1000, None),
        ("prostate.data --target lpsa", "regression", 97, None),
        ("vowel.train.csv --target y --features plain", "classification", 528, Some("'row.names'")),
        ("ENB2012_data.xlsx --target Y1 --target Y2 --features plain", "regression", 768, None),
        ("bike-day.csv --target cnt --features plain", "regression", 731, Some("registered")),
        ("bike-hour.csv --target cnt --features plain --model ridge", "regression", 17379, Some("'instant'")),
        ("winequality-white.csv --target quality --features plain --model ridge", "regression", 4898, None),
        (
            "california-housing.csv --target median_house_value --features plain --model ridge",
            "regression",
            20640,
            None,
        ),
        (
            "adult.data --target last --test adult.test --features plain --model lda",
            "classification",
            32561,
            Some("'>50K.'"),
        ),
    ];
    for (flags, task, rows, warning) in cases {
        let found = folder.json(&format!("fit {flags}"));
        assert_eq!((&found["task"], &found["rows"]), (&task.into(), &rows.into()), "{flags}");
        let risk = found.get("test").unwrap_or(&found["risk"]);
        assert!(number(&risk["estimate"]) < 0.95 * number(&found["baseline"]["estimate"]), "{flags}: {risk}");
        match warning {
            Some(warning) => assert_says(&found["warnings"].to_string(), &[warning]),
            None => assert_eq!(found["warnings"], serde_json::json!([]), "{flags}"),
        }
    }
}

#[test]
#[ignore = "needs MINRISK_DATA"]
fn texts_sounds_and_photos_fit_with_no_flags() {
    let data = data();
    for (flags, rows, most) in [
        ("text/SMSSpamCollection --target 1", 5574, 0.012),
        ("audio/fsdd --split random", 900, 0.02),
        ("images/trashnet", 1137, 0.2),
    ] {
        let found = Folder::new().json(&format!("fit {data}/{flags}"));
        assert!(found["rows"] == rows && number(&found["risk"]["high"]) < most, "{flags}: {}", found["risk"]);
    }
    let speakers = Folder::new().json(&format!("fit {data}/audio/fsdd --features plain --model ridge"));
    assert_says(&speakers["dependence"].to_string(), &["6 groups by part 2"]);
}
