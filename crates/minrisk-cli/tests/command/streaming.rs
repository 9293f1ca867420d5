//! Tables that are larger than `--memory`.

use std::fmt::Write;

use serde_json::Value;

use crate::support::{Folder, assert_close, assert_says, lines, number};

const ROWS: usize = 9000;

/// Roughly normal, and the same for the same arguments.
fn noise(row: usize, stream: usize) -> f64 {
    let uniform = |k: usize| (((row * 31 + stream * 7919 + k * 104_729) as f64).sin() * 43_758.545_3).rem_euclid(1.0);
    (0..4).map(uniform).sum::<f64>() * 1.732 - 3.464
}

/// Sorted by `class`. The category `late` occurs only in the last rows, and `b` has missing values.
fn table() -> String {
    lines("a,b,shop,class,pair,amount,count,w", ROWS, |row| {
        let class = 3 * row / ROWS;
        let (a, b) = (noise(row, 0) + 0.7 * class as f64 + 100.0, noise(row, 1) * (1.0 + 0.2 * class as f64));
        let shop = if row >= ROWS - 2 {
            "late"
        } else {
            ["north", "south", "west"][(noise(row, 2) * 9.0 + 99.0) as usize % 3]
        };
        let score = 0.4 * (a - 100.7) + 0.3 * b + f64::from(shop == "south");
        let (pair, count) =
            (u8::from(score + 1.7 * noise(row, 3) > 0.0), (0.3 * score + 0.5 * noise(row, 4) + 1.0).exp() as u32);
        let b = if row % 97 == 5 { String::new() } else { format!("{b:.5}") };
        format!("{a:.5},{b},{shop},c{class},{pair},{:.4},{count},{}", score + noise(row, 5), row % 3)
    })
}

fn only(target: &str) -> String {
    let others = ["class", "pair", "amount", "count"].into_iter().filter(|other| *other != target);
    others.fold(format!("--target {target} --weight w"), |flags, other| format!("{flags} --ignore {other}"))
}

fn estimates(json: &Value, key: &str) -> Vec<f64> {
    json["coefficients"].as_array().unwrap().iter().map(|coefficient| number(&coefficient[key])).collect()
}

#[test]
fn every_model_gives_the_answer_that_it_gives_in_memory() {
    let folder = Folder::new();
    folder.write("t.csv", table());
    for (target, model, penalty, column) in [
        ("amount", "least-squares", "0", "prediction"),
        ("amount", "ridge", "0.1", "prediction"),
        ("amount", "lasso", "0.01", "prediction"),
        ("count", "poisson", "0.001", "prediction"),
        ("pair", "logistic", "0.001", "p_1"),
        ("class", "logistic", "0.001", "p_c2"),
        ("class", "naive-bayes", "1", "p_c2"),
        ("class", "lda", "0", "p_c2"),
        ("class", "qda", "0.1", "p_c2"),
    ] {
        let fit = format!("fit t.csv {} --model {model} --penalty {penalty} --features plain", only(target));
        let (whole, streamed) = (folder.json(&format!("{fit} -o a")), folder.json(&format!("{fit} -o b --memory 1MB")));
        assert_eq!(whole["rows"], streamed["rows"]);
        assert_says(&streamed["risk"]["method"].to_string(), &["seeded sample"]);
        assert_says(&streamed["notes"].to_string(), &["--memory"]);
        let proba = if column == "prediction" { "" } else { "--proba" };
        let answers = |name: &str| folder.run(&format!("predict {name} t.csv {proba}")).numbers(column);
        println!("{model} for {target}");
        assert_close(&answers("b"), &answers("a"), 1e-8);
    }
}

#[test]
fn standard_errors_are_those_of_all_rows() {
    let folder = Folder::new();
    folder.write("t.csv", table());
    let fit = format!("fit t.csv {} --model least-squares --features plain", only("amount"));
    let errors = |memory: &str| {
        folder.run(&format!("{fit} {memory}"));
        estimates(&folder.json("inspect t.minrisk"), "std_error")
    };
    assert_close(&errors("--memory 1MB"), &errors(""), 1e-10);
}

#[test]
fn a_search_finds_a_curve_and_counts_every_row() {
    let folder = Folder::new();
    let y = |row: usize| {
        if row % 1000 == 999 { String::new() } else { (noise(row, 0).powi(2) + 0.1 * noise(row, 1)).to_string() }
    };
    folder.write(
        "t.csv",
        lines("number,x,z,y", ROWS, |row| format!("{row},{},{},{}", noise(row, 0), noise(row, 2), y(row))),
    );
    let found = folder.json("fit t.csv --target y --memory 1MB --test t.csv");
    assert_eq!((&found["rows"], &found["test"]["rows"]), (&8991.into(), &8991.into()));
    assert!(number(&found["test"]["estimate"]) < 0.02, "{found}");
    assert_says(&found["warnings"].to_string(), &["line 1001: 9 rows", "'number' numbers the rows"]);
    let risk = number(&folder.json("evaluate t.minrisk t.csv")["risk"]["high"]);
    assert_close(&[risk], &[number(&found["test"]["high"])], 1e-12);
    let saved = folder.read("t.minrisk");
    folder.run("fit t.csv --target y --memory 1MB --threads 1");
    assert!(saved == folder.read("t.minrisk"));
}

#[test]
fn a_class_of_the_last_row_is_learned() {
    let folder = Folder::new();
    let class =
        |row: usize| if row == ROWS - 1 { "rare" } else { ["no", "yes"][usize::from(noise(row, 0) > noise(row, 1))] };
    folder.write("t.csv", lines("x,y", ROWS, |row| format!("{},{}", noise(row, 0), class(row))));
    let found = folder.json("fit t.csv --target y --memory 1MB --model logistic --features plain");
    assert_eq!(found["labels"], serde_json::json!(["no", "rare", "yes"]));
}

/// Fits in memory and in blocks, and compares the coefficients. Gives the latter's notes and warnings.
#[track_caller]
fn reads_alike(folder: &Folder, data: &str) -> String {
    let fit = |memory: &str| {
        let said =
            folder.json(&format!("fit {data} --target y --model ridge --penalty 0.01 --features plain -o m {memory}"));
        let found = folder.json("inspect m");
        (estimates(&found, "estimate"), found["columns"].clone(), said)
    };
    let (whole, streamed) = (fit(""), fit("--memory 1MB"));
    assert_close(&streamed.0, &whole.0, 1e-8);
    assert_eq!((streamed.1, &streamed.2["rows"]), (whole.1, &whole.2["rows"]));
    format!("{} {}", streamed.2["notes"], streamed.2["warnings"])
}

#[test]
fn what_the_first_block_settles_holds_for_the_others() {
    let folder = Folder::new();
    // Only the first rows prove the order of the dates, and only the last ones are not ASCII or fill `late`.
    let row = |row: usize| {
        let (x, y) = (noise(row, 0), noise(row, 0) + noise(row, 1));
        let (day, is_late) = (if row < 50 { 25 } else { 1 + row % 11 }, row > ROWS - 40);
        let town = if is_late { "Zürich über Köln" } else { ["\"two\r\nlines; \"\"so\"\"\"", "Bern"][row % 2] };
        let flag = [["True", "False"], ["TRUE", "FALSE"]][2 * row / ROWS][row / 3 % 2];
        let numbers = format!("{x:.4};{y:.4}").replace('.', ",");
        format!("{day:02}/0{}/2024;{town};{flag};{};{numbers}\r", 1 + row % 7, if is_late { "here" } else { "" })
    };
    let text = format!("Sales\r\n\r\n{}", lines("day;town;flag;late;x;y\r", ROWS, row));
    folder.write("latin.csv", text.chars().map(|letter| letter as u8).collect::<Vec<_>>());
    assert_says(&reads_alike(&folder, "latin.csv"), &["windows-125", "day first", "decimal commas"]);
    folder.write("wide.csv", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    reads_alike(&folder, "wide.csv");
}

#[test]
fn parts_with_their_columns_in_any_order_and_a_row_of_totals() {
    let (folder, mut totals) = (Folder::new(), [0.0; 2]);
    std::fs::create_dir(folder.path("parts")).unwrap();
    for (part, rows) in [3000, 0, 7, 5000].into_iter().enumerate() {
        let mut text = String::from(["kind,x,y\n", "y,x,kind\n"][part % 2]);
        for row in 0..rows {
            let (kind, x, y) = (["p", "q"][row % 2], noise(row, part), noise(row, part) + noise(row, 9) + 1.0);
            totals = [totals[0] + x, totals[1] + y];
            if part % 2 == 0 { writeln!(text, "{kind},{x},{y}") } else { writeln!(text, "{y},{x},{kind}") }.unwrap();
        }
        text += &if part == 3 { format!("{},{},Total\n", totals[1], totals[0]) } else { String::new() };
        folder.write(&format!("parts/{part}.csv"), text);
    }
    assert_says(&reads_alike(&folder, "parts"), &["4 files", "holds the totals"]);
}

#[test]
fn a_fault_in_a_late_block_has_its_line() {
    let folder = Folder::new();
    for (cell, words) in [
        ("oops", &["line 8002", "'oops' is not a number", "--categorical"][..]),
        ("1,2", &["line 8002", "3 fields"]),
        ("\"open", &["line 8002", "not closed"]),
    ] {
        let x = |row: usize| if row == 8000 { cell.into() } else { noise(row, 0).to_string() };
        folder.write("t.csv", lines("x,y", ROWS, |row| format!("{},{}", x(row), noise(row, 1))));
        folder.refuses("fit t.csv --target y --memory 1MB", words);
    }
}

#[test]
fn a_model_that_does_not_fit_says_so() {
    let folder = Folder::new();
    folder.write("t.csv", table());
    folder.refuses("fit t.csv --target class --memory 1MB --model knn", &["knn needs all 9000 rows", "--memory"]);
    folder.refuses("fit t.csv --target amount --memory 1MB --model quantile", &["quantile needs all", "--memory"]);
    folder.write("many.csv", lines("code,y", 4 * ROWS, |row| format!("k{},{}", row % 900, row / 7 % 2)));
    folder.refuses("fit many.csv --target y --memory 1MB --model qda", &["qda needs about 104 MB", "--memory"]);
    folder.write("wide.csv", lines(&"x,".repeat(5000), 30, |row| format!("{row},").repeat(5000)));
    folder.refuses("fit wide.csv --target 1 --memory 1MB", &["5000 columns need at least 40 MB"]);
    folder.refuses("fit t.csv --target class --memory 500", &["--memory", "such as 4GB"]);
}

#[test]
fn predict_and_evaluate_join_their_blocks() {
    let folder = Folder::new();
    let row = |row: usize| {
        let y = if row == ROWS - 1 { "new" } else { ["no", "yes"][usize::from(noise(row, 0) > noise(row, 1))] };
        format!("{},{},g{},{y}", noise(row, 0), ["p", "q", "r"][row % 3], row % 50)
    };
    folder.write("train.csv", lines("x,kind,who,y", 600, |at| row(3 * at + at % 2)));
    folder.run("fit train.csv --target y --group who --model lda --features plain -o m");
    folder.write("short.csv", lines("x,kind,who,y", ROWS, row));
    // A long column that the model does not use spreads the same rows over two blocks.
    folder.write(
        "long.csv",
        lines("x,kind,who,y,notes", ROWS, |at| format!("{},{}", row(at).replace('q', "Q"), "z".repeat(2000))),
    );
    let [short, long] = ["short", "long"].map(|name| folder.run(&format!("predict m {name}.csv --proba")));
    assert!(short.out == long.out);
    assert_says(&long.err, &["'r' did not occur in training", "(3000 of 9000 rows)", "'q'; likewise in 1 later block"]);
    let [short, long] = ["short", "long"].map(|name| folder.json(&format!("evaluate m {name}.csv --against m")));
    for key in ["rows", "risk", "classes", "against"] {
        assert_eq!(short[key], long[key]);
    }
}

#[cfg(unix)]
mod spill {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::support::FIT_PENGUINS;

    /// A shell line, with an old model in the way and a temporary folder of its own.
    fn shell(folder: &Folder, before: &str) -> (Command, Vec<u8>) {
        folder.run(&format!("{FIT_PENGUINS} -o m"));
        std::fs::create_dir(folder.path("tmp")).unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{before} exec \"$0\" fit - --target class --memory 1MB -o m")]);
        command.arg(env!("CARGO_BIN_EXE_minrisk")).current_dir(folder.path("")).env("TMPDIR", folder.path("tmp"));
        command.stdin(Stdio::piped()).stderr(Stdio::piped());
        (command, folder.read("m"))
    }

    fn assert_untouched(folder: &Folder, old: &[u8]) {
        assert!(folder.read("m") == old);
        assert_eq!(std::fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
        assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 3);
    }

    #[test]
    fn a_full_disk_leaves_no_file_and_the_old_model() {
        let folder = Folder::new();
        let (mut command, old) = shell(&folder, "trap '' XFSZ; ulimit -f 200;");
        let mut child = command.spawn().unwrap();
        // It may stop reading before the end.
        let _ = child.stdin.take().unwrap().write_all(table().as_bytes());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_says(&String::from_utf8_lossy(&output.stderr), &["do not fit in memory", "TMPDIR"]);
        assert_untouched(&folder, &old);
    }

    #[test]
    fn ctrl_c_leaves_no_file_and_the_old_model() {
        let folder = Folder::new();
        let (mut command, old) = shell(&folder, "");
        let mut child = command.spawn().unwrap();
        // A pipe holds little, so by the end of this most rows are spilled, and the command waits for more.
        let mut input = child.stdin.take().unwrap();
        input.write_all(table().as_bytes()).unwrap();
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
        // Where the tests run in the background, Ctrl-C is ignored.
        std::thread::sleep(std::time::Duration::from_millis(200));
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success());
        assert_untouched(&folder, &old);
    }
}
