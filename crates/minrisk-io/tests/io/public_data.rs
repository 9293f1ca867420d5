//! Published data sets, read as they are. These run when `MINRISK_DATA` names the folder that holds them.

use std::path::Path;

use minrisk_io::table::{Kind, Labels, ReadOptions, Table};

#[test]
#[ignore = "needs MINRISK_DATA"]
fn published_tables_read_as_they_are() {
    let folder = std::env::var_os("MINRISK_DATA").expect("MINRISK_DATA names the folder of data");
    // Rows, columns, columns of labels, and missing cells.
    let files = [
        ("tables/penguins.csv", [344, 8, 3, 19]),
        ("tables/german.data", [1000, 21, 13, 0]),
        ("tables/adult.data", [32561, 15, 9, 4262]),
        ("tables/adult.test", [16281, 15, 9, 2203]),
        ("tables/winequality-white.csv", [4898, 12, 0, 0]),
        ("tables/california-housing.csv", [20640, 10, 1, 207]),
        ("tables/prostate.data", [97, 10, 1, 0]),
        ("tables/vowel.train.csv", [528, 12, 0, 0]),
        ("tables/vowel.test.csv", [462, 12, 0, 0]),
        ("tables/bike-day.csv", [731, 16, 0, 0]),
        ("tables/bike-hour.csv", [17379, 17, 0, 0]),
        #[cfg(feature = "spreadsheets")]
        ("tables/ENB2012_data.xlsx", [768, 10, 0, 0]),
        ("text/SMSSpamCollection", [5574, 2, 2, 0]),
        ("text/banking77-train.csv", [10003, 2, 2, 0]),
        ("text/banking77-test.csv", [3080, 2, 2, 0]),
    ];
    for (file, expected) in files {
        let table = Table::read(Path::new(&folder).join(file), &ReadOptions::default()).unwrap();
        let columns = table.columns();
        let labels = columns.iter().filter(|column| column.kind() == Kind::Labels).count();
        let missing = columns.iter().map(|c| c.labels().codes.iter().filter(|code| **code == Labels::MISSING).count());
        assert_eq!([table.rows(), columns.len(), labels, missing.sum()], expected, "{file}");
        assert_eq!(table.warnings(), [""; 0], "{file}");
    }
}

#[test]
#[ignore = "needs MINRISK_DATA"]
fn no_stretch_of_a_real_table_loses_a_row() {
    let folder = std::env::var_os("MINRISK_DATA").expect("MINRISK_DATA names the folder of data");
    let files = std::fs::read_dir(Path::new(&folder).join("suite")).unwrap().map(|file| file.unwrap().path());
    let mut lost = vec![];
    for path in files.filter(|path| path.extension().is_some_and(|end| end == "gz")) {
        let text = std::io::BufReader::new(flate2::read::GzDecoder::new(std::fs::File::open(&path).unwrap()));
        let lines: Vec<String> = std::io::BufRead::lines(text).take(760).map(Result::unwrap).collect();
        for (start, rows) in (4..700).step_by(102).zip([4, 6, 9, 25, 50, 14, 4]) {
            let stretch = [&lines[..1], &lines[start..start + rows]].concat().join("\n");
            let options = ReadOptions { header: Some(true), ..Default::default() };
            if let Ok(table) = crate::support::try_read(stretch, &options)
                && table.rows() != rows
            {
                lost.push((path.clone(), start, rows, table.warnings().to_vec()));
            }
        }
    }
    assert!(lost.is_empty(), "{lost:#?}");
}
