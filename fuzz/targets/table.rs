//! Text is refused, or gives a table that keeps its promises. This reaches layouts and the inference of types.

#![no_main]

use std::collections::HashSet;

use minrisk_fuzz::{seed, with_file};
use minrisk_io::table::{DateOrder, Decimal, Labels, ReadOptions, Table, Values};

/// The first byte of each chooses the options.
const SEEDS: [&str; 6] = [
    "\0name,price,day,ok\n\"a, \"\"b\"\"\",\"$1,200.50\",2024-02-29T10:30:00+01:00,TRUE\nc,(3),2023-12-31,no\n,NA,,\n",
    "\u{1}Sales report\r\n\r\nday;share;n\r\n31.01.2024;12,5 %;1.000\r\n01.02.2024;-0,5 %;2 000\r\nTotal;12 %;3000\r\n",
    "\u{2}1 2.5e-3 007 x\n2 inf 010 y\n3 -4 ? x\n",
    "\u{c}when\tat\n3 Jan 2024\t01/02/24 1:05 PM\nFeb 4, 2024\t13/02/2024 23:59\n",
    "\u{10}sep=|\n|a|a|\n0|1|€5|\n1|2|6 kg|\n",
    "\0{\"a\": 1, \"b\": \"x\", \"c\": [1]}\n{\"b\": null, \"a\": 2.5, \"d\": true}\n",
];

fn options(bits: u8) -> ReadOptions {
    let bit = |at: u8| bits >> at & 1 == 1;
    ReadOptions {
        decimal: bit(0).then_some(Decimal::Comma),
        header: bit(1).then_some(bit(5)),
        dates: bit(2).then_some(DateOrder::DayFirst),
        keep_spelling: bit(3).then(|| "last".into()).into_iter().collect(),
        every_row: bit(4),
        categorical: bit(6).then(|| "1".into()).into_iter().collect(),
        ..ReadOptions::default()
    }
}

libfuzzer_sys::fuzz_target!(init: seed("table", SEEDS), |bytes: &[u8]| {
    let Some((&bits, text)) = bytes.split_first() else { return };
    let Ok(table) = with_file(text, ".csv", |path| Table::read(path, &options(bits))) else { return };
    let (rows, mut names) = (table.rows(), HashSet::new());
    assert!(table.place(0).line <= table.place(rows - 1).line);
    for column in table.columns() {
        assert!(names.insert(column.name()));
        if let Values::Numbers(values) | Values::Dates(values) = column.values() {
            assert!(values.len() == rows && !values.iter().any(|value| value.is_infinite()));
        }
        let Labels { levels, codes } = &*column.labels();
        assert!(codes.len() == rows && codes.iter().all(|&c| c == Labels::MISSING || (c as usize) < levels.len()));
    }
});
