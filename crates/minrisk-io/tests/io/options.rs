//! The flags, and finding columns.

use minrisk_io::table::{DateOrder, Decimal, Kind, ReadOptions, Separator, Table};

use crate::support::*;

fn expecting(columns: &[(&str, Kind)]) -> ReadOptions {
    ReadOptions {
        expected: columns.iter().map(|(name, kind)| (name.to_string(), *kind)).collect(),
        ..Default::default()
    }
}

#[test]
fn a_column_is_found_by_name_before_position() {
    let table = read("Body Mass,1,y,\n5,6,7,\n8,9,10,\n");
    let found = ["Body Mass", "body_mass", "1", "3", "last"].map(|col| table.find(col).unwrap());
    assert_eq!(found, [0, 0, 1, 2, 2]);
    assert_eq!(read("last,y\n1,2\n").find("last").unwrap(), 0);
    assert_bad_input(table.find("bodymas"), &["'bodymas'", "did you mean 'Body Mass'"]);
    assert_bad_input(table.find("0"), &["3 columns", "'y'"]);
}

#[test]
fn an_ignored_column_raises_no_error_and_keeps_its_position() {
    let ignoring = |col| ReadOptions { ignore: strings(&[col]), ..Default::default() };
    let text = "x,y\n1,a\n2,b\ninf,c\n";
    let table = read_with(text, &ignoring("x"));
    assert_eq!(show(&table), "y:a,b,c");
    assert_eq!(table.column("2").unwrap().name(), "y");
    assert_bad_input(table.find("x"), &["--ignore"]);
    assert_bad_input(try_read(text, &ignoring("z")), &["no column 'z'"]);
}

#[test]
fn labels_keep_the_users_spelling() {
    let options = ReadOptions { categorical: strings(&["1"]), keep_spelling: strings(&["last"]), ..Default::default() };
    let table = read_with("id,x,y,\n007,+1,+1,\n7,-1,-1,\n07,01,1.0,\n", &options);
    assert_eq!(show(&table), "id:007,7,07 | x#1,-1,1 | y#+1,-1,+1");
}

#[test]
fn more_missing_values_can_be_named() {
    let options = ReadOptions { missing: strings(&["-999", "n.k.", "inf"]), ..Default::default() };
    let table = read_with("x,y,z\n-999.0,n.k.,$1\n1,a,-999.0\nn.k.,-999,$2\ninf,b,$3\n", &options);
    assert_eq!(show(&table), "x#~,1,~,~ | y:~,a,~,b | z#1,~,2,3");
}

#[test]
fn the_header_and_separator_can_be_given() {
    let header = |header| ReadOptions { header: Some(header), ..Default::default() };
    assert_eq!(show(&read_with("5,7\n1,2\n", &header(true))), "5#1 | 7#2");
    let table = read_with("a,b\nc,d\n", &header(false));
    assert_eq!((show(&table).as_str(), table.has_header()), ("column1:a,c | column2:b,d", false));
    let separator = |name: &str| ReadOptions { separator: Some(name.parse().unwrap()), ..Default::default() };
    assert_eq!(show(&read_with("x:y\n1:2\n", &separator(":"))), "x#1 | y#2");
    assert_eq!(show(&read_with("x,y\na,b\n", &separator("none"))), "x,y:a,b");
}

#[test]
fn flag_values_parse() {
    assert_eq!("\\t".parse::<Separator>().unwrap(), "tab".parse().unwrap());
    assert_eq!("month-first".parse::<DateOrder>().unwrap(), DateOrder::MonthFirst);
    assert_eq!("comma".parse::<Decimal>().unwrap(), Decimal::Comma);
    assert_bad_input("\"".parse::<Separator>(), &["--separator"]);
    assert_bad_input("us".parse::<DateOrder>(), &["day-first"]);
    assert_bad_input("dot".parse::<Decimal>(), &["point"]);
}

#[test]
fn expected_columns_fix_the_kinds_and_the_header() {
    let options = expecting(&[("code", Kind::Labels), ("x", Kind::Numbers), ("day", Kind::Dates)]);
    assert_eq!(show(&read_with("X,code,day\n,007,\n", &options)), "X#~ | code:007 | day@~");
    assert_eq!(show(&read_with("x,extra\n1,1\n2,2\n3,inf\n", &options)), "x#1,2,3 | extra:1,2,inf");
    assert_bad_input(try_read("code,x\na,b\n", &options), &["line 2", "'b' is not a number"]);
    assert_bad_input(try_read("code,day\na,45306\n", &options), &["line 2", "not a date"]);

    let unnamed = expecting(&[("column1", Kind::Labels), ("column2", Kind::Labels)]);
    assert_eq!(show(&read_with("u,v\n", &unnamed)), "column1:u | column2:v");
    assert_eq!(show(&read_with("u,v\nw,x\n", &unnamed)), "column1:u,w | column2:v,x");
    assert_eq!(show(&read_with("u,\n", &unnamed)), "column1:u | column2:~");
    let years = expecting(&[("2019", Kind::Numbers), ("2024", Kind::Numbers)]);
    assert_eq!(show(&read_with("2024,2019\n1,2\n", &years)), "2024#1 | 2019#2");
    let text = expecting(&[("the text", Kind::Labels)]);
    assert_eq!(show(&read_with("the text\na, b, c\nd, e, f\n", &text)), "the text:a, b, c,d, e, f");
}

#[test]
fn an_absent_file_is_bad_input() {
    assert_bad_input(Table::read("no-such-file.csv", &ReadOptions::default()), &["no-such-file.csv"]);
}
