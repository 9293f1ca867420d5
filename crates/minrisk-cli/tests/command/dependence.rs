//! What the command finds of rows that depend on each other, and what it says.

use crate::support::*;

/// A number from 0 to 1 that looks random.
fn noise(row: usize, column: usize) -> f64 {
    (((row * 7919 + column * 104_729) as f64).sin() * 43_758.545).rem_euclid(1.0)
}

fn visits(first: usize, patients: usize, rows: usize) -> String {
    lines("patient_no,dose,y", rows, |row| {
        let who = first + row % patients;
        format!("{who},{},{}", noise(row, 1), noise(row, 1) + 4.0 * noise(who, 2) + noise(row, 3))
    })
}

#[test]
fn numbered_patients_are_found_in_memory_and_past_it() {
    let folder = Folder::new();
    folder.write("a.csv", visits(1000, 60, 360));
    let found = folder.json("fit a.csv --target y -o m");
    assert_says(&found["notes"].to_string(), &["60 groups", "--split"]);
    let [known, new] = ["known", "new"].map(|kind| &found["entities"][kind]);
    assert!(number(&known["high"]) < 0.3 && number(&new["low"]) > 0.6);
    assert!(found["risk"]["low"] == known["low"] && found["risk"]["high"] == new["high"]);
    for flags in ["--split random", "--group patient_no"] {
        let found = folder.json(&format!("fit a.csv --target y -o m {flags}"));
        assert!(found["dependence"].is_null() && found["entities"].is_null(), "{flags}");
    }
    folder.write("b.csv", visits(1000, 300, 120_000));
    let found = folder.json("fit b.csv --target y -o m --memory 4MB --model ridge --features plain");
    assert_says(&found["notes"].to_string(), &["too large for the memory", "300 groups"]);
}

#[test]
fn a_risk_far_outside_the_models_own_interval_is_pointed_out() {
    let folder = Folder::new();
    folder.write("a.csv", visits(1000, 60, 360));
    folder.write("new.csv", visits(5000, 400, 400));
    let warnings =
        |flags: &str| folder.json(&format!("fit a.csv --target y -o m --test new.csv {flags}"))["warnings"].to_string();
    assert!(!warnings("").contains("own interval"));
    assert_says(&warnings("--split random --categorical patient_no"), &["far above the model's own interval"]);
    assert_says(&folder.json("evaluate m new.csv")["warnings"].to_string(), &["far above"]);
}

#[test]
fn an_author_shows_in_the_names_of_files() {
    let folder = Folder::new();
    for (row, class) in (0..96).map(|row| (row, ["praise", "blame"][row % 2])) {
        let author = ["ann", "bob", "cai", "dee"][row / 2 % 4];
        let word =
            |at: usize| format!("{}{}", [author, author, "word", class][at % 4], (12.0 * noise(row, at)) as usize);
        std::fs::create_dir_all(folder.path(&format!("notes/{class}"))).unwrap();
        folder.write(&format!("notes/{class}/{row}-{author}.txt"), (0..40).map(word).collect::<Vec<_>>().join(" "));
    }
    assert_says(&folder.json("fit notes -o m")["dependence"].to_string(), &["4 groups by part 2"]);
}

#[test]
fn a_table_of_counts_is_the_table_of_its_rows() {
    let (folder, cells) = (Folder::new(), [("a,no", 90), ("a,yes", 30), ("b,no", 20), ("b,yes", 160), ("c,yes", 0)]);
    folder.write("counts.csv", lines("kind,y,n", cells.len(), |at| format!("{},{}", cells[at].0, cells[at].1)));
    let rows: Vec<&str> = cells.iter().flat_map(|&(cell, count)| vec![cell; count]).collect();
    folder.write("rows.csv", lines("kind,y", rows.len(), |at| rows[at].into()));
    for flags in ["counts.csv --count n", "rows.csv"] {
        let found = folder.json(&format!("fit {flags} --target y -o m"));
        assert_close(&[number(&found["rows"]), number(&found["training_risk"])], &[300.0, 50.0 / 300.0], 1e-12);
        assert!(number(&found["risk"]["low"]) > 0.11 && number(&found["risk"]["high"]) < 0.23, "{}", found["risk"]);
    }
    folder.write("half.csv", "kind,y,n\na,no,2\nb,yes,1.5\n");
    folder.refuses("fit half.csv --target y --count n -o m", &["line 3", "no count", "--weight"]);
}
