//! One table, saved in the ways that people and spreadsheets save it.

use crate::support::*;

const CLEAN: &str = "\
name,day,price,count,paid,city
Ann Lee,2024-01-15,1234.5,1200,true,Zürich
Bob,2024-02-03,-22.75,3,false,Köln
Cy,2023-12-25,9.99,45000,true,Köln
Di,2024-03-04,0.25,7,false,Zürich
";

fn each_line(change: impl Fn(&str) -> String) -> String {
    CLEAN.lines().map(|line| change(line) + "\n").collect()
}

/// The table with semicolons, and other cells in one column.
fn with_column(column: usize, cells: [&str; 4]) -> String {
    let mut rows: Vec<Vec<&str>> = CLEAN.lines().map(|line| line.split(',').collect()).collect();
    rows[1..].iter_mut().zip(cells).for_each(|(row, cell)| row[column] = cell);
    rows.iter().map(|row| row.join(";") + "\n").collect()
}

fn utf16(to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{CLEAN}").encode_utf16().flat_map(to_bytes).collect()
}

macro_rules! same_table {
    ($($name:ident: $variant:expr,)*) => {$(
        #[test]
        fn $name() {
            let table = read($variant);
            assert_eq!(show(&table), show(&read(CLEAN)));
            assert_eq!(table.warnings(), [""; 0]);
        }
    )*};
}

same_table! {
    byte_order_mark: format!("\u{feff}{CLEAN}"),
    utf16_little_endian: utf16(u16::to_le_bytes),
    utf16_big_endian: utf16(u16::to_be_bytes),
    windows_1252: CLEAN.chars().map(|c| c as u8).collect::<Vec<u8>>(),
    separate_accents: CLEAN.replacen('ö', "o\u{308}", 1),
    no_break_space: CLEAN.replace(' ', "\u{a0}"),
    trailing_nul: CLEAN.replace("Bob", "Bob\0"),
    crlf: CLEAN.replace('\n', "\r\n"),
    carriage_returns: CLEAN.replace('\n', "\r"),
    mixed_line_ends: CLEAN.replacen('\n', "\r\n", 2),
    no_final_line_end: CLEAN.trim_end(),
    blank_lines: CLEAN.replace('\n', "\n\n  \n"),
    empty_rows: CLEAN.replace("Bob", ",,,,,\nBob") + ",,,,,\n,,,,,\n",
    empty_last_column: each_line(|line| format!("{line},")),
    empty_first_column: each_line(|line| format!(",{line}")),
    separator_after_rows_only: each_line(|line| format!("{line},")).replace("city,", "city"),
    separator_after_header_only: CLEAN.replace("city", "city,"),
    semicolons: CLEAN.replace(',', ";"),
    tabs: CLEAN.replace(',', "\t"),
    pipes: CLEAN.replace(',', "|"),
    runs_of_spaces: CLEAN.replace("Ann Lee", "\"Ann Lee\"").replace(',', "   "),
    padded_cells: CLEAN.replace(',', " ,  "),
    all_quoted: each_line(|line| format!("\"{}\"", line.replace(',', "\",\""))),
    padded_quotes: each_line(|line| format!("\"{}\"", line.replace(',', "\" , \""))),
    excel_separator_line: format!("sep=;\n{}", CLEAN.replace(',', ";")),
    title: format!("Sales report\n{CLEAN}"),
    padded_title: format!("Sales report,,,,,\n,,,,,\n{CLEAN}"),
    export_details: format!("Exported,2024-05-01\nRows,4\n\n{CLEAN}"),
    comments: format!("# one, two, three, four, five, six\n# more\n{CLEAN}"),
    group_names: format!("Who,,Order,,,Where\n{CLEAN}"),
    unnamed_row_numbers: CLEAN.lines().zip(["", "0", "1", "5", "3"]).map(|(l, n)| format!("{n},{l}\n")).collect::<String>(),
    r_row_numbers: CLEAN.lines().zip(["", "1,", "2,", "3,", "4,"]).map(|(l, n)| format!("{n}{l}\n")).collect::<String>(),
    row_of_units: CLEAN.replace("Ann", ",,USD,kg,,\nAnn"),
    boolean_case: CLEAN.replace("45000,true", "45000,TRUE"),
    day_first: with_column(1, ["15/01/2024", "03/02/2024", "25/12/2023", "04/03/2024"]),
    month_first: with_column(1, ["1/15/24", "2/3/24", "12/25/23", "3/4/24"]),
    dotted_dates: with_column(1, ["15.01.2024", "03.02.2024", "25.12.2023", "4.3.2024"]),
    month_names: with_column(1, ["15 Jan 2024", "February 3rd, 2024", "25-DEC-23", "Mar 4 2024"]),
    year_first: with_column(1, ["2024/01/15", "2024/2/3", "2023-12-25 00:00:00", "2024-03-04T00:00Z"]),
    decimal_commas: with_column(2, ["1234,5", "-22,75", "9,99", "0,25"]),
    thousands_commas: with_column(3, ["1,200", "3", "45,000", "7"]),
    thousands_points: with_column(2, ["1.234,5", "-22,75", "9,99", "0,25"]).replace("1200", "1.200").replace("45000", "45.000"),
    thousands_spaces: with_column(2, ["1\u{a0}234,5", "-22,75", "9,99", "0,25"]),
    exponents: with_column(2, ["1.2345E+03", "-2.275e1", "9.99e0", "25e-2"]),
    whole_numbers_with_decimals: with_column(3, ["1200.0", "3.0", "45000.0", "7.0"]),
    currency_before: with_column(2, ["$1,234.50", "-$22.75", "$ 9.99", "0.25"]),
    currency_after: with_column(2, ["1234,50 €", "-22,75 €", "9,99€", "0,25 €"]),
    percentages: with_column(2, ["123450%", "-2275%", "999 %", "25%"]),
    units: with_column(3, ["1200 kg", "3 kg", "45000 kg", "7 kg"]),
    bracketed_negative: CLEAN.replace("-22.75", "(22.75)"),
    trailing_minus: CLEAN.replace("-22.75", "22.75-"),
    typographic_minus: CLEAN.replace("-22.75", "\u{2212}22.75"),
    full_width_digits: CLEAN.replace("9.99", "９.９９"),
}

#[test]
fn a_row_of_totals_is_left_out_with_a_warning() {
    let table = read(format!("{CLEAN}Total,,1221.99,46210,,\n"));
    assert_eq!(show(&table), show(&read(CLEAN)));
    assert_eq!(table.columns()[0].labels().levels.len(), 4);
    assert_says(table.warnings(), &["line 6", "totals"]);
    assert_eq!(read(format!("{CLEAN}Total,,5,5,,\n")).rows(), 5);
}

#[test]
fn a_category_typed_another_way_is_pointed_out() {
    for slip in ["köln", "Köln.", "Ｋöln"] {
        assert_says(read(CLEAN.replace("true,Köln", &format!("true,{slip}"))).warnings(), &["line 4", "'city'", slip]);
    }
}

#[test]
fn a_bad_number_is_refused_with_its_place_and_remedy() {
    for cell in ["about 9", "#DIV/0!", "inf", "-Infinity", "1e999", "9%", "9 k"] {
        assert_refused(CLEAN.replace("9.99", cell), &["data.csv, line 4", "'price'", &format!("--missing '{cell}'")]);
    }
}

#[test]
fn a_code_fence_is_shown() {
    assert_refused(format!("```csv\n{CLEAN}```\n"), &["line 7", "```"]);
}

#[test]
fn a_file_without_rows_is_refused() {
    assert_refused("", &["empty"]);
    assert_refused("\n \n", &["empty"]);
    assert_refused(CLEAN.lines().next().unwrap(), &["no rows"]);
}

#[test]
fn the_encoding_is_found_far_into_the_file() {
    let text = format!("city,y\n{}Zürich,2\nKöln,3\n", "Paris,1\n".repeat(20_000));
    for bytes in [text.chars().map(|c| c as u8).collect(), text.into_bytes()] {
        assert_eq!(read(bytes).columns()[0].labels().levels, ["Paris", "Zürich", "Köln"]);
    }
}
