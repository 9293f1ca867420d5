//! Past a limit on tables the command refuses and names it; below, it reads on. Both within 2 GB.

use std::process::Command;

use crate::support::*;

/// Small files that stand for huge tables. `make.py` there writes them.
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../minrisk-io/tests/io/fixtures");
const EXPANSION: &str = "past the limit of 256 MB and 500 times its size";
const SPREAD: &str = "past the limit of 10000000 cells";
const COLUMNS: &str = "past the limit of 1000000 columns";

/// Runs a line of the shell, in which `fit DATA` is a quick fit, and checks its exit status and what it says.
#[track_caller]
fn assert_ends(folder: &Folder, line: &str, status: i32, parts: &[&str]) {
    let fit = r#"fit() { "$MINRISK" fit --target last --model naive-bayes --features plain --threads 2 -o m "$@"; }"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -d 2000000; {fit}; {line}")]).current_dir(folder.path(""));
    let output = shell.env("MINRISK", env!("CARGO_BIN_EXE_minrisk")).output().unwrap();
    let said = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{line}: {said}");
    assert_says(&said, parts);
}

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, parts: &[&str]) {
    let folder = Folder::new();
    folder.write("data", content);
    assert_ends(&folder, "fit data", 2, parts);
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{FIXTURES}/{name}")).unwrap()
}

fn npy(dtype: &str, shape: &str, bytes: usize) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}\n");
    [&b"\x93NUMPY\x02\0"[..], &(header.len() as u32).to_le_bytes(), header.as_bytes(), &vec![0; bytes]].concat()
}

/// Enough rows that those below are not looked at to find the layout.
fn top() -> String {
    lines("x,note,y", 300, |row| format!("{row},a,{}", row % 2))
}

#[test]
fn a_long_cell() {
    let folder = Folder::new();
    folder.write("data", format!("{}1,{},1\n", top(), "a".repeat(16_000_001)));
    assert_ends(&folder, "fit data", 2, &["data, line 302, column 'note'", "limit of 16 MB", "--ignore 'note'"]);
    assert_ends(&folder, "fit data --ignore note", 0, &["rows    301"]);
}

#[test]
fn many_classes() {
    let classes = |count: usize| lines("x,y", 3 * count, |row| format!("{}.5,c{}", row % count, row % count));
    assert_refused(classes(10_001), &["data", "'y' has 10001 classes", "limit of 10000", "--target"]);
}

/// All their probabilities at once would take 2.4 GB.
#[test]
fn many_classes_are_predicted_a_few_rows_at_a_time() {
    let folder = Folder::new();
    for (name, rows) in [("few", 4000), ("many", 300_000)] {
        folder.write(name, lines("", rows, |row| format!("{} 3:{}.{}", row % 1000, row % 1000, row / 1000 % 4)));
    }
    let all = r#""$MINRISK" predict m many --threads 2 | tail -n 2 && "$MINRISK" evaluate m many --threads 2"#;
    let line = format!("fit few --task classification >/dev/null && {all}");
    assert_ends(&folder, &line, 0, &["998\n999\n", "300,000 rows"]);
}

#[cfg(unix)]
#[test]
fn links_that_loop_add_no_part() {
    let folder = Folder::new();
    folder.write("parts/a/1.csv", top());
    assert_ends(
        &folder,
        "for at in 1 2 3 4; do ln -s .. parts/a/up$at; done; fit 'parts/**/*.csv'",
        0,
        &["rows    300"],
    );
}

#[test]
fn a_line_without_end() {
    let parts = ["standard input, line 3", "limit of 64 MB", "a line of its own"];
    assert_ends(&Folder::new(), r"{ printf 'x,y\r\n1,2\r\n'; cat /dev/zero; } | fit -", 2, &parts);
}

#[test]
fn a_quote_without_end() {
    let folder = Folder::new();
    folder.write("top", top() + "1,\"open");
    let line = format!("yes {} | cat top - | fit - --memory 400MB", "a".repeat(1000));
    assert_ends(&folder, &line, 2, &["standard input, line 302", "quote", "limit of 64 MB", "close it"]);
}

#[test]
fn a_quoted_cell_may_be_longer_than_a_block() {
    let folder = Folder::new();
    folder.write("data", format!("{}1,\"{}\",1\n2,a,0\n", top(), "a,b\n".repeat(100_000)));
    assert_ends(&folder, "fit data --ignore note --memory 1MB", 0, &["rows    302"]);
}

#[test]
fn too_many_columns() {
    let row = "0,".repeat(1_000_000) + "0";
    assert_refused(format!("{}{row}\n", top()), &["data, line 302", COLUMNS, "LIBSVM"]);
    assert_refused(&row, &["data, line 1", COLUMNS]);
    assert_refused(format!("{{\"x\": [{row}]}}"), &["data, line 1", COLUMNS]);
    assert_refused(npy("|u1", "(1, 1001, 1000)", 1_001_000), &["data", COLUMNS]);
}

#[test]
fn long_names_of_nested_columns() {
    let line = format!("{{\"{}\": [{}0]}}", "a".repeat(1_000_000), "0,".repeat(10_000));
    assert_refused(line, &["data, line 1", "names is past the limit of 64 MB"]);
}

#[test]
fn a_high_libsvm_index() {
    for index in [1u64 << 25, 1 << 40] {
        assert_refused(format!("\n1 {index}:1\n0 1:1\n"), &["data, line 2", "limit of 33554431", "renumber"]);
    }
    // Below the limit, only the indices that occur take room.
    let folder = Folder::new();
    folder.write("data", lines("0 7:1", 40, |row| format!("{} {}:{row}", row % 2, [7, (1 << 25) - 1][row % 2])));
    assert_ends(
        &folder,
        r#""$MINRISK" fit data --threads 2 -o m && "$MINRISK" inspect m"#,
        0,
        &["2 columns", "x33554431"],
    );
}

#[test]
fn gzip_that_expands_too_far() {
    let folder = Folder::new();
    let line = format!("yes {} | head -c 4000000 | gzip > part", "0".repeat(99_999));
    assert_ends(&folder, &line, 0, &[]);
    folder.write("data", folder.read("part").repeat(2000));
    assert_ends(&folder, "fit data --memory 4GB", 2, &["data", EXPANSION, "unpack it first"]);
}

#[test]
fn a_zip_that_expands_too_far() {
    for name in ["sample.xlsx", "sample.ods", "sample.npz"] {
        let mut bytes = fixture(name);
        // A member's unpacked size is 24 bytes into its entry in the directory.
        let entry = bytes.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
        bytes[entry + 24..][..4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
        assert_refused(bytes, &["data", EXPANSION, "CSV"]);
    }
}

#[test]
fn pages_and_runs_that_expand_too_far() {
    for name in ["page.parquet", "rows.parquet", "buffer.arrow", "rows.arrows", "long-repeats.ods"] {
        assert_refused(fixture(name), &["data", EXPANSION, "CSV"]);
    }
}

#[test]
fn ordinary_files_that_compress_well_are_read() {
    let folder = Folder::new();
    let note = "a".repeat(20_000);
    folder.write("data", lines("x,note,y", 200, |row| format!("{0},{note},{0}", row % 2)));
    assert_ends(&folder, "gzip -k data && fit data.gz", 0, &["rows    200"]);
    assert!(folder.read("data").len() > 500 * folder.read("data.gz").len());
    // 20 GB, if each row had its own copy of the text.
    folder.write("data", fixture("repeated-text.parquet"));
    assert_ends(&folder, "fit data --ignore note", 0, &["rows    20,000"]);
}

#[test]
fn a_table_that_is_mostly_gaps() {
    assert_refused(fixture("far.xlsx"), &["data, sheet 'Sheet', A1:CB1048576", SPREAD, "delete the cells"]);
    for name in ["far.xls", "repeats.ods"] {
        assert_refused(fixture(name), &["data", SPREAD, "delete the cells"]);
    }
    assert_refused(lines("", 100_000, |row| format!("{{\"k{row}\": 1}}")), &["data, line 3164", SPREAD, "same keys"]);
}

#[test]
fn sizes_that_an_npy_file_declares() {
    for (dtype, shape) in [("<f8", "(1000000000, 1000)"), ("<U900000000", "(2,)"), ("|u1", "(1, 1000000000)")] {
        assert_refused(npy(dtype, shape, 100), &["data", "too short for its shape"]);
    }
    assert_refused(b"\x93NUMPY\x02\0\xff\xff\xff\xff", &["data", "limit of 10000 bytes"]);
    assert_refused(npy("<f8", &"(".repeat(9000), 0), &["data", "records"]);
}
