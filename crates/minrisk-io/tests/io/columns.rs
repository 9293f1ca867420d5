//! Columns whose cells are not what they first look like.

use minrisk_io::table::{Cells, DateOrder, Kind, ReadOptions, Table, Values};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

fn kind(name: &str, rows: usize, cell: impl Fn(usize) -> String) -> Kind {
    read(lines(&format!("{name},y"), rows, |row| format!("{},{}", cell(row), row % 2))).columns()[0].kind()
}

#[test]
fn codes_keep_their_digits() {
    assert_reads(&[
        ("x\n031\n0031\n4019\n", "x:031,0031,4019"),
        ("x\n031\n250.01\nV45\n4019\n", "x:031,250.01,V45,4019"),
        ("x\n9007199254740993\n9007199254740992\n", "x:9007199254740993,9007199254740992"),
        ("x\n01.5\n02.5\n", "x#1.5,2.5"),
    ]);
    // Also where the first zero comes after the rows that settle the layout.
    assert_eq!(kind("zip", 900, |row| format!("{:05}", 19_000 - row / 100 * 2000)), Kind::Labels);
    // Amounts that are padded to one width, a slip, and amounts of any size are no codes.
    assert_eq!(kind("cents", 50, |row| format!("{:07}", row * row * 13)), Kind::Numbers);
    assert_eq!(kind("age", 50, |row| if row == 9 { "07".into() } else { (row % 20).to_string() }), Kind::Numbers);
    assert_eq!(kind("wei", 40, |row| (3u128.pow(row as u32 + 1)).to_string()), Kind::Numbers);
    let numeric = ReadOptions { numeric: strings(&["x", "time"]), ..Default::default() };
    assert_eq!(
        show(&read_with("x,time\n01,1700000000\n02,1700000001\n", &numeric)),
        "x#1,2 | time#1700000000,1700000001"
    );
}

#[test]
fn na_is_a_code_among_codes_and_any_spelling_can_be_switched_off() {
    assert_reads(&[("a,b,c\nNA,NA,NA\nEU,Gd,1\n,Ex,2\nAPAC,TA,3\n", "a:NA,EU,~,APAC | b:~,Gd,Ex,TA | c#~,1,2,3")]);
    let missing = ReadOptions { missing: strings(&["NA"]), ..Default::default() };
    assert_eq!(show(&read_with("a,y\nNA,1\nEU,2\n", &missing)), "a:~,EU | y#1,2");
    let kept = ReadOptions { not_missing: strings(&["?", "null"]), ..Default::default() };
    assert_eq!(show(&read_with("a,y\n?,1\nnull,2\n!,3\nn/a,4\n", &kept)), "a:?,null,!,~ | y#1,2,3,4");
}

#[test]
fn clock_times_are_shares_of_a_day() {
    assert_reads(&[
        ("t\n06:00\n6:00 PM\n12 am\n36:00\n", "t#0.25,0.75,0,1.5"),
        ("t\n1:30:00\n45:00\n22:30\n", "t#0.0625,0.03125,0.015625"),
        ("t\n16:9\n4:3\n", "t:16:9,4:3"),
    ]);
}

#[test]
fn numbers_that_stand_for_times_are_dates() {
    let moment = "@2023-11-14T22:13:20";
    for digits in ["1700000000", "1700000000000", "1700000000000000", "1700000000000000000"] {
        assert_eq!(show(&read(format!("createdAt\n{digits}\n"))), format!("createdAt{moment}"));
    }
    assert_reads(&[
        ("date\n20240131\n19991201\n", "date@2024-01-31,1999-12-01"),
        ("date\n31012024\n01022024\n", "date@2024-01-31,2024-02-01"),
        ("Order Date\n45322\n45322.5\n", "Order Date@2024-01-31,2024-01-31T12:00:00"),
        ("salary\n45322\n46000\n", "salary#45322,46000"),
        ("date\n20240131\n20240231\n", "date#20240131,20240231"),
    ]);
    assert_refused("date\n01022024\n03042024\n", &["line 2", "'01022024'", "--dates day-first"]);
    let options = ReadOptions { dates: Some(DateOrder::MonthFirst), ..Default::default() };
    assert_eq!(show(&read_with("date\n01022024\n", &options)), "date@2024-01-02");
    // Without a telling name, the values must be evidence enough.
    assert_eq!(kind("x", 20, |row| (20_240_101 + row).to_string()), Kind::Dates);
    assert_eq!(kind("x", 20, |row| (1_700_000_000 + 40_000 * row).to_string()), Kind::Dates);
    assert_eq!(kind("revenue", 20, |row| (1_000_000_000 + 50_000_000 * row).to_string()), Kind::Numbers);
}

#[test]
fn a_bound_is_a_number_among_readings_and_a_label_among_steps() {
    assert_reads(&[
        ("x\n<0.5\n<0.5\n1.25\n> 20\n≤1\n", "x#0.5,0.5,1.25,20,1"),
        ("x\n0\n1\n2\n>2\n", "x:0,1,2,>2"),
        ("x\n<=50\n>50\n", "x:<=50,>50"),
    ]);
}

#[test]
fn lists_of_numbers_are_vectors() {
    assert_reads(&[
        ("v,y\n\"[1, 2.5]\",1\n,2\n[-3.  4e1],3\n", "v_1#1,~,-3 | v_2#2.5,~,40 | y#1,2,3"),
        ("tags,y\n\"[1, 2]\",1\n[3],2\n", "tags:[1, 2],[3] | y#1,2"),
    ]);
    assert_refused("v,y\n[1.5 2],1\n[3],2\n", &["line 3", "list of 2", "--ignore 'v'"]);
    assert_refused("v,v_1\n[1 2],1\n", &["'v_1'", "rename"]);
    let cells = Cells::Text(vec![Some("[0.5, 1]".into())]);
    assert_eq!(
        show(&Table::from_columns(vec![("v".into(), cells)], &ReadOptions::default()).unwrap()),
        "v_1#0.5 | v_2#1"
    );
}

#[test]
fn numbers_aligned_before_a_tab_are_columns() {
    assert_reads(&[
        (
            "18.0   8  307.\t\"ford torino\"\n15.5   ?  97.5\tvw rabbit\n",
            "column1#18,15.5 | column2#8,~ | column3#307,97.5 | column4:ford torino,vw rabbit",
        ),
        ("a  b\tname\n1  2\tu v\n3  4\tw\n", "a#1,3 | b#2,4 | name:u v,w"),
        ("place\ty\n1.5 2.5\t1\n3.5 4.5\t2\n", "place:1.5 2.5,3.5 4.5 | y#1,2"),
        (
            "555 123 4567\t1\n555 123 4568\t2\n555 123 4567\t2\n",
            "column1:555 123 4567,555 123 4568,555 123 4567 | column2#1,2,2",
        ),
    ]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Default::default() })]

    #[test]
    fn a_day_is_the_same_in_each_notation(day in 11_000i32..25_000) {
        let date = jiff::civil::date(1970, 1, 1) + jiff::Span::new().days(day);
        let table = read(format!("date,day,time\n{},{},{}\n", date.strftime("%Y%m%d"), day + 25_569, i64::from(day) * 86_400));
        for column in table.columns() {
            prop_assert_eq!(column.values(), &Values::Dates(vec![day.into()]));
        }
    }
}
