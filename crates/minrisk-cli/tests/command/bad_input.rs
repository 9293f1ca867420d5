//! Each mistake gets exit status 2, its place and its remedy, and changes no file.

use crate::support::*;

#[test]
fn bad_flags() {
    let folder = Folder::new();
    folder.refuses("fit penguins.csv penguins.csv --target species", &["several files", "in quotes"]);
    folder.write("penguins.minrisk", "an earlier model");
    let cases: [(&str, &[&str]); 15] = [
        ("", &["--target", "'species'", "'year'"]),
        ("--target specis", &["penguins.csv", "did you mean 'species'"]),
        ("--target 9", &["no column '9'"]),
        ("--target species --target 1", &["twice"]),
        ("--target species --target sex", &["line 2", "'species'", "not a number"]),
        ("--target species --ignore species", &["--ignore"]),
        ("--target species --weight species", &["--weight"]),
        ("--target species --weight island", &["line 2", "'island'", "not a number"]),
        ("--target species --group sex", &["line 5", "'sex'", "missing"]),
        ("--target species --loss absolute", &["line 2", "'Adelie' is not a number"]),
        ("--target year --loss log --model poisson", &["--loss log", "--model poisson"]),
        ("--target species --loss pinball:2", &["between 0 and 1"]),
        ("--target species --model oracle", &["least-squares", "knn"]),
        ("--target species --penalty -1", &["0 or more"]),
        ("--target species --test absent.csv", &["absent.csv"]),
    ];
    for (flags, parts) in cases {
        folder.refuses(&format!("fit penguins.csv {flags}"), parts);
    }
    folder.refuses("simulate nothing --rows 5", &["two-gaussians"]);
}

#[test]
fn bad_tables() {
    let folder = Folder::new();
    let stray = |row: usize| if row == 7 { "seven".into() } else { format!("{row}.5") };
    let cases: [(String, &[&str]); 10] = [
        (String::new(), &["empty"]),
        ("x,y\n".into(), &["no rows"]),
        ("x,y\n1,a\n2,a\n3,a\n".into(), &["'y'", "one class"]),
        ("x,y\n1,\n2,\n".into(), &["no row has a value", "'y'"]),
        ("y\n1\n2\n3\n".into(), &["no column is left"]),
        ("x,y\n1,a\n1,b\n1,a\n".into(), &["no input differs", "'x'"]),
        (lines("x,y", 20, |i| format!("{},{i}", stray(i))), &["line 9", "'x'", "'seven'", "--missing"]),
        (lines("x,y", 20, |i| format!("{i},{}", stray(i))), &["line 9", "'y'", "'seven'"]),
        (lines("x,y", 50, |i| format!("{i},name{i}")), &["50 values in 50 rows"]),
        (lines("x,y", 20, |i| format!("{i},2024-01-{:02}", i + 1)), &["dates"]),
    ];
    for (text, parts) in cases {
        folder.write("bad.csv", text);
        folder.refuses("fit bad.csv --target y", &[parts, &["bad.csv"]].concat());
    }
    folder.write("bad.csv", "x,w,y\n1,1,2\n2,-1,4\n3,1,5\n");
    folder.refuses("fit bad.csv --target y --weight w", &["line 3", "'w'", "negative"]);
    folder.refuses("fit absent.csv --target y", &["absent.csv"]);
}

#[test]
fn a_damaged_parquet_file_is_bad_input_whichever_byte_is_wrong() {
    let (folder, whole) = (Folder::new(), include_bytes!("../../../minrisk-io/tests/io/fixtures/sample.parquet"));
    for at in (8..whole.len()).step_by(whole.len() / 60) {
        let mut damaged = whole.to_vec();
        damaged[at] ^= 0xff;
        folder.write("bad.parquet", damaged);
        folder.refuses("fit bad.parquet", &["bad.parquet"]);
    }
}

#[test]
fn bad_cost_files() {
    let folder = Folder::new();
    let cases: [(&str, &[&str]); 5] = [
        ("truth,Adelie,Gentoo\nAdelie,0,1\nGentoo,1,0\n", &["no row", "'Chinstrap'"]),
        ("truth,a,b\nAdelie,0,1\nChinstrap,1,\nGentoo,1,0\n", &["costs.csv, line 3", "'b'"]),
        (
            "truth,a,b\nAdelie,0,1\nChinstrap,1,high\nGentoo,1,0\n",
            &["cost of 'b'", "'Chinstrap'", "'high'", "no such column"],
        ),
        ("truth,a\nAdelie,0\nAdelie,1\n", &["costs.csv", "twice"]),
        ("truth\nAdelie\nGentoo\n", &["costs.csv", "actions in its header"]),
    ];
    for (text, parts) in cases {
        folder.write("costs.csv", text);
        folder.refuses("fit penguins.csv --target species --costs costs.csv", parts);
    }
    folder.refuses("fit penguins.csv --target species --costs costs.csv --loss log", &["--costs", "--loss"]);
}

#[test]
fn bad_uses_of_a_model() {
    let folder = Folder::new();
    folder.run(FIT_PENGUINS);
    folder.run("fit penguins.csv --target body_mass_g --model ridge --features plain -o mass");
    folder.write("answers.csv", "earlier answers");
    folder.write("renamed.csv", PENGUINS.replace("island", "place"));
    folder.write("unlabelled.csv", PENGUINS.replace("species", "note"));
    folder.write("stray.csv", PENGUINS.replacen("39.5", "long", 1));
    folder.write("narrow.csv", "1,2\n3,4\n");
    let cases: [(&str, &[&str]); 13] = [
        ("predict penguins.minrisk renamed.csv -o answers.csv", &["renamed.csv", "no column 'island'", "'place'"]),
        ("predict penguins.minrisk stray.csv -o answers.csv", &["line 3", "'bill_length_mm'", "'long'"]),
        ("predict penguins.minrisk narrow.csv", &["no header", "2 columns", "8"]),
        ("predict penguins.minrisk penguins.csv --coverage 90", &["between 0 and 1"]),
        ("predict penguins.minrisk penguins.csv --priors Emperor=0.5", &["Emperor"]),
        ("predict penguins.minrisk penguins.csv --priors Adelie", &["good=0.9"]),
        ("predict penguins.minrisk penguins.csv --loss absolute", &["for numbers"]),
        ("predict mass penguins.csv --proba", &["--coverage"]),
        ("predict penguins.csv penguins.minrisk", &["penguins.csv"]),
        ("inspect absent", &["absent"]),
        ("evaluate penguins.minrisk unlabelled.csv", &["no column 'species'"]),
        ("evaluate penguins.minrisk penguins.csv --against mass", &["'species'", "'body_mass_g'"]),
        ("fit penguins.csv --target species --test renamed.csv", &["renamed.csv", "'island'"]),
    ];
    for (line, parts) in cases {
        folder.refuses(line, parts);
    }
}
