//! The rules that type a column.

use minrisk_io::table::{Cells, DateOrder, Decimal, Kind, ReadOptions, Table, Values};

use crate::support::*;

#[test]
fn missing_values_have_the_usual_spellings() {
    assert_reads(&[
        ("x,y\n1,a\nNA,N/A\n?,?\nnan,null\n,b\n2,\n", "x#1,~,~,~,~,2 | y:a,~,~,~,b,~"),
        ("x,y,z\n1,None,None\n-,-,None\nNone,a,None\n2,a,None\n", "x#1,~,~,2 | y:None,-,a,a | z:None,None,None,None"),
    ]);
}

#[test]
fn codes_that_resemble_numbers_or_dates_stay_labels() {
    assert_reads(&[
        ("x\n4G\n5G\n", "x:4G,5G"),
        ("x\n1.2.10\n1.3.11\n", "x:1.2.10,1.3.11"),
        ("x\n10-19\n20-29\n", "x:10-19,20-29"),
        ("x\n12 Oak\n14 Elm\n3 Ash\n9 Fir\n", "x:12 Oak,14 Elm,3 Ash,9 Fir"),
    ]);
    let table = read("x\n0\n1\n2\n1\n3+\n3+\n3+\n");
    assert_eq!(show(&table), "x:0,1,2,1,3+,3+,3+");
    assert_says(table.warnings(), &["line 6", "'3+'", "--missing"]);
}

#[test]
fn a_frequent_word_among_measurements_is_an_error() {
    let rows: String = (0..20).map(|row| format!("{row}.5\n")).collect();
    assert_refused(format!("x\n{rows}{}", "unknown\n".repeat(8)), &["line 22", "--missing 'unknown'"]);
}

#[test]
fn a_column_has_one_decimal_mark_and_one_currency() {
    assert_refused("x;y\n1.5;1\n2.5;1\n3,5;1\n", &["line 4", "'3,5'"]);
    assert_refused("x,y\n$1,1\n$2,1\n€3,1\n", &["line 4", "'€3'"]);
}

#[test]
fn an_ambiguous_number_is_settled_or_refused() {
    let text = "x;y\n1,234;1\n5;2\n";
    assert_refused(text, &["line 2", "'1,234'", "--decimal"]);
    for (decimal, expected) in [(Decimal::Point, "x#1234,5 | y#1,2"), (Decimal::Comma, "x#1.234,5 | y#1,2")] {
        assert_eq!(show(&read_with(text, &ReadOptions { decimal: Some(decimal), ..Default::default() })), expected);
    }
    assert_reads(&[("x,y\n\"1,234\",1\n5,2\n", "x#1234,5 | y#1,2"), ("x;y\n1,234;0,5\n5;2\n", "x#1.234,5 | y#0.5,2")]);
    assert_says(read("x;y\n1.234;1\n5;2\n").warnings(), &["'1.234'", "--decimal comma"]);
}

#[test]
fn an_ambiguous_date_is_settled_or_refused() {
    let text = "day,y\n01/02/2024,1\n03/03/2024,2\n";
    assert_refused(text, &["line 2", "'01/02/2024'", "--dates day-first"]);
    for (order, first) in [(DateOrder::DayFirst, "2024-02-01"), (DateOrder::MonthFirst, "2024-01-02")] {
        let table = read_with(text, &ReadOptions { dates: Some(order), ..Default::default() });
        assert_eq!(table.columns()[0].labels().get(0), Some(first));
    }
    assert_reads(&[("a,b\n01/02/2024,01/31/2024\n", "a@2024-01-02 | b@2024-01-31")]);
    assert_refused("day\n2024-02-28\n2024-02-29\n2024-02-30\n", &["line 4", "not a date"]);
}

#[test]
fn dates_are_days_since_1970() {
    let table = read("t\n1970-01-02\n1969-12-31 18:00\n1970-01-01T14:00:00+02:00\n1/1/1970 12:00 AM\n1/1/70 6:00 pm\n");
    assert_eq!(table.columns()[0].values(), &Values::Dates(vec![1.0, -0.25, 0.5, 0.0, 0.75]));
}

#[test]
fn columns_in_memory_follow_the_same_rules() {
    let text = |cells: [Option<&str>; 2]| Cells::Text(cells.map(|cell| cell.map(String::from)).into());
    let columns = [
        ("a", Cells::Numbers(vec![1.5, f64::NAN])),
        ("b", text([Some(" 12.3% "), None])),
        ("c", Cells::Dates(vec![1.0, f64::NAN])),
        ("d", text([Some("u"), Some("NA")])),
    ];
    let make = |columns: &[(&str, Cells)], options: &ReadOptions| {
        Table::from_columns(columns.iter().map(|(name, cells)| (name.to_string(), cells.clone())).collect(), options)
    };
    let default = ReadOptions::default();
    assert_eq!(show(&make(&columns, &default).unwrap()), "a#1.5,~ | b#0.123,~ | c@1970-01-02,~ | d:u,~");
    let as_labels = ReadOptions { expected: vec![("a".into(), Kind::Labels)], ..Default::default() };
    assert_eq!(show(&make(&columns[..1], &as_labels).unwrap()), "a:1.5,~");

    assert_bad_input(make(&[("a", Cells::Numbers(vec![1.0, f64::INFINITY]))], &default), &["row 2", "'a'", "infinite"]);
    assert_bad_input(make(&[columns[0].clone(), ("b", Cells::Numbers(vec![1.0]))], &default), &["'b' has 1 rows"]);
    assert_bad_input(make(&[], &default), &["no rows"]);
}
