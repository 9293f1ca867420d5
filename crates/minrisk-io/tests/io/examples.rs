//! Rows that are no examples: units, repeated headings, totals and subtotals.

use minrisk_io::table::{Cells, ReadOptions, Table};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::*;

#[test]
fn a_row_of_units_is_no_example() {
    assert_reads(&[
        ("site,heat,wind\n,degC,m/s\na,1,2\nb,3,4\n", "site:a,b | heat#1,3 | wind#2,4"),
        ("x,y\n[furlong],[furlong]\n1,2\n3,4\n", "x#1,3 | y#2,4"),
        ("q1,q2\nHow old?,How tall?\nyears,cm\n1,2\n3,4\n5,7\n", "q1#1,3,5 | q2#2,4,7"),
    ]);
    assert_refused("x,y\nunknown,a\n1,b\n2,c\n3,d\n", &["line 2", "--missing 'unknown'"]);
    assert_refused("x,y\nm,a\n1,b\nm,c\n3,d\n4,e\n", &["line 2", "--missing 'm'"]);
    let column = |name: &str, cells: [&str; 3]| (name.into(), Cells::Text(cells.map(|cell| Some(cell.into())).into()));
    let frame = || vec![column("x", ["kg", "1", "2"]), column("y", ["cm", "3", "4"])];
    assert_eq!(show(&Table::from_columns(frame(), &ReadOptions::default()).unwrap()), "x#1,2 | y#3,4");
}

#[test]
fn a_header_or_a_title_that_comes_again_is_no_example() {
    let page = |title: &str, first: usize| {
        lines(&format!("{title}x,y\nkg,cm"), 3, |row| format!("{},{}", first + row, 9 - row))
    };
    for titles in
        [["", ""], ["", "\u{feff}"], ["Sales\n", "Sales\n"], ["March\n", "April\n"], ["Page 1,\n", "Page 2,\n"]]
    {
        let table = read(page(titles[0], 11) + &page(titles[1], 14));
        assert_eq!(show(&table), "x#11,12,13,14,15,16 | y#9,8,7,9,8,7", "{titles:?}");
    }
    assert_reads(&[("Sales\nx,y\n5,2\n3,4\nSales\n5,9\n", "x#5,3,5 | y#2,4,9")]);
    let words =
        lines("pet,home", 12, |row| format!("{},{}", ["cat", "dog"][row % 2], ["flat", "farm", "boat"][row % 3]));
    let table = read(words.repeat(2));
    assert_eq!((table.rows(), table.columns()[0].name()), (24, "pet"));
    assert_refused("x,y\n1,2\n3\nx,y\n4,5\n6,7\n", &["line 3", "1 field"]);
}

/// Groups of these sizes, each with a subtotal under this label, and a grand total; and the same rows alone.
fn report(sizes: &[usize], label: &str, seed: usize) -> (Vec<String>, Vec<String>) {
    let (mut all, mut data, mut grand) = (vec![], vec![], [0; 2]);
    for (group, &size) in sizes.iter().enumerate() {
        let mut sums = [0; 2];
        for _ in 0..size {
            let values = [0, 1].map(|column| 20 + (900.0 * uniform(data.len() + seed, column)) as usize);
            data.push(format!("g{group},item,{},{}", values[0], values[1]));
            all.extend(data.last().cloned());
            (sums, grand) = ([0, 1].map(|at| sums[at] + values[at]), [0, 1].map(|at| grand[at] + values[at]));
        }
        all.push(format!("g{group},{label},{},{}", sums[0], sums[1]));
    }
    all.push(format!("all,{label},{},{}", grand[0], grand[1]));
    (all, data)
}

fn shown(rows: &[String]) -> String {
    show(&read(lines("group,what,units,sales", rows.len(), |row| rows[row].clone())))
}

#[test]
fn totals_are_known_by_their_sums() {
    let rows =
        lines("day,units,price", 12, |row| format!("2024-01-{:02},{},\"$1,00{}.50\"", row + 1, 10 + row, row % 10));
    for last in
        ["Total,186,", ",186,", "Yhteensä,186,\"$1,004.00\"", "Total,186,\nAverage,15.5,", "Total,186,\nSource: us,,"]
    {
        assert_eq!(show(&read(format!("{rows}{last}\n"))), show(&read(&rows)), "{last}");
    }
    assert_eq!(show(&read(rows.replacen('\n', "\nAll,186,\n", 1))), show(&read(&rows)));
    let options = ReadOptions {
        every_row: true,
        expected: vec![("day".into(), minrisk_io::table::Kind::Dates)],
        ..Default::default()
    };
    assert_eq!(read_with(format!("{rows}Total,186,\n"), &options).rows(), 13);
}

#[test]
fn rows_that_add_up_by_chance_or_by_design_stay() {
    let kept = |rows: usize, line: &dyn Fn(usize) -> String| assert_eq!(read(lines("a,x,y", rows, line)).rows(), rows);
    (3..12).for_each(|rows| kept(rows, &|row| format!("u,{},{}", row + 1, 2 * row + 2)));
    kept(30, &|row| format!("u,{},{}", row % 3 + 1, 10 * (row % 3 + 1)));
    kept(20, &|row| format!("u,{},{}", 1 << row, 3 << row));
    kept(30, &|row| format!("Total,{},{}", row / 2 * 7 % 11 + 3, row * 5 % 13));
    kept(30, &|row| format!("{},{},2000", ["Good", "Average"][row % 2], 2000 + row % 7));
    for seed in 0..100 {
        let cell = |row, column| (uniform(row + 40 * seed, column) * 4.0) as usize;
        kept(6 + seed % 30, &|row| format!("{},{},{}", ["u", "v", "w", ""][cell(row, 0)], cell(row, 1), cell(row, 2)));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 48, ..Default::default() })]

    #[test]
    fn subtotals_under_any_label_are_left_out(
        sizes in prop::collection::vec(2usize..9, 3..7),
        label in select(vec!["Subtotal", "", "Välisumma", "item"]),
        seed in 0usize..1000,
        are_above in any::<bool>(),
    ) {
        let (mut all, mut data) = report(&sizes, label, seed);
        if are_above {
            all.reverse();
            data.reverse();
        }
        prop_assert_eq!(shown(&all), shown(&data));
    }
}

#[cfg(feature = "spreadsheets")]
#[test]
fn a_merged_cell_holds_for_its_range() {
    for end in ["xlsx", "ods"] {
        let path = format!("{}/tests/io/fixtures/merged.{end}", env!("CARGO_MANIFEST_DIR"));
        let table = Table::read(path, &ReadOptions::default()).unwrap();
        assert_eq!(show(&table), "region:east,east,west,west,~ | x#1,5,2,8,4 | y#7,5,1,3,9", "{end}");
    }
}
