//! The formats beyond delimited text, and tables in parts. `fixtures/make.py` writes the binary files.

use std::io::Write;
use std::path::{Path, PathBuf};

use minrisk_io::Result;
use minrisk_io::table::{ReadOptions, Sparse, Table};

use crate::support::*;

const SAMPLE: &str =
    "size#1.5,~,-3 | count#1,2,3 | city:Köln,Paris,~ | day@2024-01-15,1970-01-02T12:00:00,~ | paid:true,false,true";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/io/fixtures").join(name)
}

fn open(path: impl AsRef<Path>) -> Result<Table> {
    Table::read(path, &ReadOptions::default())
}

#[test]
fn gzip() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(b"x,y\n1,a\n").unwrap();
    let bytes = encoder.finish().unwrap();
    assert_eq!(show(&read(&bytes)), "x#1 | y:a");
    assert_refused(&bytes[..bytes.len() - 9], &["gzip"]);
}

#[test]
fn json_lines() {
    let text = r#"{"size": 1.5, "count": 1, "city": "Köln", "day": "2024-01-15", "paid": true}
        {"count": 2, "size": null, "city": "Paris", "day": "1970-01-02T12:00:00Z", "paid": false}

        {"size": -3, "count": 3, "paid": true}"#;
    let table = read(text);
    assert_eq!((show(&table).as_str(), table.place(2).line), (SAMPLE, 4));
    assert_reads(&[(r#"{"a": {"b": 1}, "v": [2, 3]}"#, "a.b#1 | v_1#2 | v_2#3")]);
    assert_reads(&[("{\"a.b\": \"x\", \"a\": {\"b\": 1}}\n{}\n{\"c\": 2}", "a.b#1,~,~ | c#~,~,2")]);
    assert_refused("{\"a\": 1}\n{\"a\": \n", &["line 2", "JSON"]);
    assert_refused("[{\"a\": 1}]", &["line 1", "one object a line"]);
}

#[test]
fn libsvm_stays_sparse() {
    let options = ReadOptions { keep_spelling: strings(&["label"]), ..Default::default() };
    let table = read_with("-1\n+1 qid:3 7:0.5 2:1 # a comment\n\n-1 1:-2\n", &options);
    assert_eq!(show(&table), "label#-1,+1,-1");
    let sparse =
        Sparse { columns: 8, row_starts: vec![0, 0, 2, 3], indices: vec![2, 7, 1], values: vec![1.0, 0.5, -2.0] };
    assert_eq!(table.sparse(), Some(&sparse));
    assert_eq!(read("# from 0\r\n1 0:2\r\n").sparse().unwrap().indices, [0]);
    assert_refused("1 1:1\n0 2:x\n", &["line 2", "'2:x'"]);
    assert_refused("1 1:1 1:2\n", &["line 1", "twice"]);
}

#[test]
fn numpy() {
    for name in ["c-order.npy", "fortran-order.npy"] {
        assert_eq!(show(&open(fixture(name)).unwrap()), "column1#0,4 | column2#1,5 | column3#2,6 | column4#3,7");
    }
    let table = open(fixture("sample.npz")).unwrap();
    assert_eq!(show(&table), "X_1#0,1 | X_2#0.5,1.5 | y:a,bé | paid:true,false | day@1970-01-03,~");
    assert_bad_input(open(fixture("objects.npy")), &["pickled"]);
}

#[test]
fn every_numpy_type_in_each_version() {
    let options = ReadOptions { categorical: strings(&["unsigned"]), ..Default::default() };
    assert_eq!(
        show(&Table::read(fixture("every-type.npz"), &options).unwrap()),
        "half#1.5,~ | unsigned:18446744073709551615,18446744073709551614 | bytes:a,bc | text:é,bc | Y@1968-01-01,~ | \
         M@1968-03-01,~ | W@1968-03-14,~ | ns@1968-03-14T12:00:00,~ | span#1.5,~"
    );
}

#[cfg(feature = "spreadsheets")]
#[test]
fn excel_dates_times_and_formulas() {
    let options = |missing: &[&str]| ReadOptions { missing: strings(missing), ..Default::default() };
    let others = "no_date@2024-01-31,2024-02-01,2024-02-02,2024-02-03 | formula#2,~,~,3";
    let (times, false_day) = ("time#0,0.25,0.5,0.75 | span#0.25,1.5,60,2", "1900-02-29T00:00:00.000");
    assert_eq!(
        show(&Table::read(fixture("dates-1900.xlsx"), &options(&["#DIV/0!", false_day])).unwrap()),
        format!(
            "day@1900-01-01,1900-02-28,1900-03-01,2024-01-31T12:00:00 | {times} | \
             leap@1900-02-27,1900-02-28,~,1900-03-01 | {others}"
        )
    );
    assert_eq!(
        show(&Table::read(fixture("dates-1904.xlsx"), &options(&["#DIV/0!"])).unwrap()),
        format!(
            "day@1904-01-02,1904-02-29,1904-03-02,2028-02-01T12:00:00 | {times} | \
             leap@1904-02-28,1904-02-29,1904-03-01,1904-03-02 | {others}"
        )
    );
    assert_bad_input(open(fixture("dates-1900.xlsx")), &["row 4", "'leap'", "not a date"]);
    assert_bad_input(open(fixture("dates-1904.xlsx")), &["row 4", "--missing '#DIV/0!'"]);

    let table = open(fixture("unsolved.xlsx")).unwrap();
    assert_eq!(show(&table), "x#1,2 | y#~,5");
    assert_says(table.warnings(), &["B2", "formula", "save it again"]);
    assert_eq!(show(&open(fixture("times.ods")).unwrap()), "column1#0.25,0.25,1.5,1.5 | column2#0.25,0.25,1.5,1.5");
}

#[cfg(feature = "spreadsheets")]
#[test]
fn the_sheet_with_the_wanted_columns_is_read() {
    let shown = |options: ReadOptions| show(&Table::read(fixture("cover.xlsx"), &options).unwrap());
    let for_target = |col: &str| shown(ReadOptions { keep_spelling: strings(&[col]), ..Default::default() });
    assert_eq!(for_target("Y"), "x#0,0 | y#1,1");
    let expected = vec![("x".into(), minrisk_io::table::Kind::Numbers)];
    assert_eq!(shown(ReadOptions { expected, ..Default::default() }), "x#0,0 | y#1,1");
    for col in ["last", "absent"] {
        assert_eq!(for_target(col), "code#0,0 | meaning#1,1");
    }
}

#[cfg(feature = "spreadsheets")]
#[test]
fn other_archives_are_to_be_unpacked() {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("train.csv", zip::write::SimpleFileOptions::default()).unwrap();
    assert_refused(archive.finish().unwrap().into_inner(), &["zip", "unpack it first"]);
    assert_refused(b"BZh91AY&SY", &["bzip2", "unpack it first"]);
}

#[cfg(feature = "spreadsheets")]
#[test]
fn spreadsheets() {
    assert_eq!(show(&open(fixture("sample.xls")).unwrap()), SAMPLE);
    let sheet = |name: &str| ReadOptions { sheet: Some(name.into()), ..Default::default() };
    for path in ["sample.xlsx", "sample.ods"].map(fixture) {
        let table = open(&path).unwrap();
        assert_eq!((show(&table).as_str(), table.place(0).line), (SAMPLE, 4));
        assert_says(table.notes(), &["sheet 'Sales'", "--sheet"]);
        assert_eq!(show(&Table::read(&path, &sheet("2")).unwrap()), SAMPLE);
        assert_bad_input(Table::read(&path, &sheet("Other")), &["row 5", "'oops'"]);
        assert_bad_input(Table::read(&path, &sheet("Costs")), &["'Costs'", "'Sales'"]);
    }
}

#[cfg(feature = "arrow")]
#[test]
fn parquet_and_arrow() {
    for name in ["sample.parquet", "sample.arrow", "sample.arrows"] {
        assert_eq!(show(&open(fixture(name)).unwrap()), SAMPLE);
    }
    assert_bad_input(open(fixture("every-type.parquet")), &["--ignore 'record'"]);
    assert_eq!(open(fixture("types.parquet")).unwrap().column("tags").unwrap().labels().levels, ["[1]", "[2, 3]"]);
    assert_eq!(
        show(&open(fixture("lists.parquet")).unwrap()),
        "list_1#0.5,~ | list_2#2,~ | fixed_1#1,3 | fixed_2#2,4 | factor:2,1"
    );
    let options = ReadOptions { ignore: strings(&["tags"]), categorical: strings(&["id"]), ..Default::default() };
    assert_eq!(
        show(&Table::read(fixture("types.parquet"), &options).unwrap()),
        "id:1152921504606846976,1152921504606846977 | price#1.25,~ | day@1970-01-03,~ | moment@1970-01-01T12:00:00,~"
    );
}

#[cfg(feature = "arrow")]
#[test]
fn every_arrow_type() {
    let (ignore, categorical) = (strings(&["record", "bytes"]), strings(&["unsigned", "long_decimal"]));
    let options = ReadOptions { ignore, categorical, ..Default::default() };
    let each = |names: &str, value: &str| names.split(' ').map(|name| format!("{name}{value},~")).collect::<Vec<_>>();
    let expected = [
        each("moment_s moment_ms moment_us moment_ns zoned", "@1969-12-30T12:00:00"),
        each("date32 date64", "@1969-12-30"),
        each("time_s time_ms time_us time_ns", "#0.25"),
        each("span_s span_ms span_us span_ns", "#1.5"),
        each("decimal32 decimal64 decimal128 decimal256", "#-1.25"),
        each("half", "#1.5"),
        each("large view coded", ":a"),
        each("coded_number", ":7"),
        each("nothing", "#~"),
        each("unsigned long_decimal", ":18446744073709551615"),
    ];
    let expected = expected.concat().join(" | ");
    assert_eq!(show(&Table::read(fixture("every-type.parquet"), &options).unwrap()), expected);
    assert_eq!(show(&Table::read(fixture("every-type.arrow"), &options).unwrap()), expected + " | runs:a,~");
    assert_eq!(show(&open(fixture("spark.parquet")).unwrap()), "until@9999-12-31,1969-12-30T12:00:00");
    assert_eq!(show(&open(fixture("named-index.parquet")).unwrap()), "x#1,2 | key:a,b");
}

#[cfg(not(any(feature = "arrow", feature = "spreadsheets")))]
#[test]
fn a_reader_that_is_not_built_names_its_feature() {
    assert_bad_input(open(fixture("sample.parquet")), &["`arrow` feature"]);
    assert_bad_input(open(fixture("sample.xlsx")), &["`spreadsheets` feature"]);
}

#[test]
fn a_binary_file_cut_short_is_bad_input() {
    for name in ["sample.parquet", "sample.arrow", "sample.xlsx", "sample.xls", "sample.npz", "c-order.npy"] {
        let bytes = std::fs::read(fixture(name)).unwrap();
        assert_refused(&bytes[..bytes.len() / 3], &["data.csv"]);
    }
    assert_refused([0u8; 100], &["neither text"]);
}

#[test]
fn a_damaged_binary_file_is_read_or_is_bad_input() {
    for end in ["parquet", "arrow", "arrows", "xlsx", "xls", "ods", "npz"] {
        let sound = std::fs::read(fixture(&format!("sample.{end}"))).unwrap();
        for at in (0..sound.len()).step_by(sound.len() / 150) {
            let mut bytes = sound.clone();
            bytes[at] ^= 0x7f;
            let error = try_read(bytes, &ReadOptions::default()).err();
            assert!(error.as_ref().is_none_or(|error| error.is_bad_input()), "{end}, byte {at}: {error:?}");
        }
    }
}

#[test]
fn parts_are_one_table() {
    let folder = tempfile::Builder::new().prefix("files [é] ").tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("a.csv", "x,y\n1,u\n2,v\n");
    write("b.CSV", "y,x\n7,$3\n");
    write("c.csv", "x,y\n");
    write("d.csv", "4,w\n");
    write("_SUCCESS", "");
    let table = open(folder.path()).unwrap();
    assert_eq!(show(&table), "x#1,2,3,4 | y:u,v,7,w");
    assert!(table.place(2).to_string().ends_with("b.CSV, line 2"));
    assert!(table.place(3).to_string().ends_with("d.csv, line 1"));
    assert_eq!(open(folder.path().join("a.csv")).unwrap().rows(), 2);

    write("e.txt", "x,z\n5,w\n");
    assert_bad_input(open(folder.path()), &["e.txt", "'z'", "a.csv"]);
    let pattern = |end: &str| format!("{}/{end}", glob::Pattern::escape(folder.path().to_str().unwrap()));
    assert_eq!(show(&open(pattern("*.csv")).unwrap()), "x#1,2,4 | y:u,v,w");
    assert_bad_input(open(pattern("*.tsv")), &["no data file"]);
}

#[test]
fn sparse_parts_are_stacked() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a"), "1 1:2\n").unwrap();
    std::fs::write(folder.path().join("b"), "0 3:4\n").unwrap();
    let sparse = Sparse { columns: 4, row_starts: vec![0, 1, 2], indices: vec![1, 3], values: vec![2.0, 4.0] };
    assert_eq!(open(folder.path()).unwrap().sparse(), Some(&sparse));
}
