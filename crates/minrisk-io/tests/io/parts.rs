//! Tables that lie in folders of folders.

use minrisk_io::table::{Kind, ReadOptions, Table};
use tempfile::TempDir;

use crate::support::*;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn hive_folders_give_their_columns() {
    let root = folder(&[
        ("region=far%20east/year=2023/0.csv", "x,y\n1,2\n"),
        ("region=west/year=__HIVE_DEFAULT_PARTITION__/0.csv", "x,y\n3,4\n"),
        ("_temporary/0/0.csv", "x,y\n5,6\n"),
    ]);
    for path in [root.path().to_owned(), root.path().join("*=*/*/*.csv")] {
        assert_eq!(
            show(&Table::read(path, &ReadOptions::default()).unwrap()),
            "x#1,3 | region:far east,west | year#2023,~ | y#2,4"
        );
    }
    let options = ReadOptions { expected: vec![("region".into(), Kind::Labels)], ..Default::default() };
    let table = Table::read(root.path().join("region=west"), &options).unwrap();
    assert_eq!(table.column("region").unwrap().labels().get(0), Some("west"));
}

#[test]
fn subfolders_of_parts_are_read_and_other_files_are_named() {
    let root = folder(&[("a.csv", "x,y\n1,2\n"), ("later/b.csv", "x,y\n3,4\n"), ("photos/1.png", "")]);
    let table = Table::read(root.path(), &ReadOptions::default()).unwrap();
    assert_eq!(show(&table), "x#1,3 | y#2,4");
    assert_says(table.notes(), &["skipped as no parts"]);
    let root = folder(&[("train/a.csv", "x,y\n1,2\n"), ("test/a.csv", "x,y\n3,4\n")]);
    assert_bad_input(Table::read(root.path(), &ReadOptions::default()), &["splits", "--test"]);
}

#[test]
fn a_table_with_a_log_of_its_files_is_refused_by_name() {
    for (log, name) in
        [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/1.commit", "Hudi")]
    {
        let root = folder(&[("data/0.csv", "x,y\n1,2\n"), ("data/1.csv", "x,y\n1,3\n"), (log, "{}")]);
        for path in ["", "data", "data/*.csv"] {
            assert_bad_input(Table::read(root.path().join(path), &ReadOptions::default()), &[name]);
        }
    }
}
