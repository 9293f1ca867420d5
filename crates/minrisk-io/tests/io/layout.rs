//! Separators, quotes, headers and the shape of rows.

use crate::support::*;

#[test]
fn a_ragged_row_names_its_line_and_both_counts() {
    assert_refused("x,y\n1,2\n3\n4,5\n", &["data.csv, line 3", "1 field", "has 2"]);
    assert_refused("x,y\n1,2\n3,4,5\n6,7\n", &["line 3", "3 fields", "has 2"]);
    assert_refused("x,y\n3\n", &["line 2", "1 field"]);
    assert_refused("x,y\n1,2\n3\n4\n5\n", &["line 3", "1 field"]);
    assert_refused("x,y,z\n1,2\n3,4\n5,6\n", &["line 2", "2 fields", "has 3"]);
    assert_refused("x,y\n5,2,3\n4,5,6\n", &["line 2", "3 fields"]);
    assert_refused("1,2\n3,4,5\n6,7,8\n", &["line 2", "3 fields"]);
}

#[test]
fn a_quoted_field_may_hold_line_breaks_separators_and_quotes() {
    let table = read("text,y\r\n\"a\r\nb\",1\r\n\"c, \"\"d\"\"\",2\r\n\"Best\" one,3\r\n5\" nail,4\r\n");
    assert_eq!(show(&table), "text:a\r\nb,c, \"d\",\"Best\" one,5\" nail | y#1,2,3,4");
    assert_eq!([table.place(0).line, table.place(1).line], [2, 4]);
}

#[test]
fn another_separator_within_quotes_on_every_line_is_text() {
    assert_eq!(show(&read("x,\"a; b\",y\n1,\"c; d\",2\n3,\"e; f\",4\n")), "x#1,3 | a; b:c; d,e; f | y#2,4");
}

#[test]
fn an_open_quote_swallows_no_rows() {
    assert_refused("text,y\na,1\n\"b,2\nc,3\n\"d\",4\n", &["line 3", "quote"]);
    assert_reads(&[("ham\t\"so\nham\tb\nspam\t\"c\" d\n", "column1:ham,ham,spam | column2:\"so,b,\"c\" d")]);
}

#[test]
fn one_column_keeps_its_meaning() {
    assert_reads(&[
        ("x\n1\n\n3\n\n", "x#1,~,3"),
        ("1\n2\n", "column1#1,2"),
        ("price\n1,5\n2,25\n3,75\n", "price#1.5,2.25,3.75"),
        ("net price\n1,234.5\n2,000.25\n", "net price#1234.5,2000.25"),
        ("full name\nAnn Lee\nBob Ray\n", "full name:Ann Lee,Bob Ray"),
        ("name\nLee, Ann\nRay, Bob\n", "name:Lee, Ann,Ray, Bob"),
        ("room\nRoom 1\nRoom 2\nRoom 3\n", "room:Room 1,Room 2,Room 3"),
        ("net weight\n1 kg\n2 kg\n", "net weight#1,2"),
        ("day\n5 Jan 2024\n6 Jan 2024\n", "day@2024-01-05,2024-01-06"),
        (
            "text\nyes, please\nno\nwell, well, well\nfine; thanks\n",
            "text:yes, please,no,well, well, well,fine; thanks",
        ),
    ]);
}

#[test]
fn a_header_is_told_from_data() {
    assert_reads(&[
        ("1,a\n2,b\n", "column1#1,2 | column2:a,b"),
        ("1,a\n", "column1#1 | column2:a"),
        ("x y\n1 2\n", "x#1 | y#2"),
        ("NA,a\n2,b\n3,c\n", "column1#~,2,3 | column2:a,b,c"),
        (",,5\n1,2,3\n4,5,6\n", "column1#~,1,4 | column2#~,2,5 | column3#5,3,6"),
        ("1,5;2,5\n3,5;4,5\n", "column1#1.5,3.5 | column2#2.5,4.5"),
        ("a,b\nu,v\nw,v\n", "a:u,w | b:v,v"),
        ("u,v\nw,v\n", "column1:u,w | column2:v,v"),
        ("|a comment\n1, a\n2, b\n", "column1#1,2 | column2:a,b"),
        ("0,1\n0.5,0.25\n1.5,2.5\n", "0#0.5,1.5 | 1#0.25,2.5"),
        ("0,1\n1,1\n1,0\n", "column1#0,1,1 | column2#1,1,0"),
        ("land,2019,2020\nPeru,1.5,2.5\nChad,3.5,4.5\n", "land:Peru,Chad | 2019#1.5,3.5 | 2020#2.5,4.5"),
        ("# x,y\n1,2\n3,4\n", "x#1,3 | y#2,4"),
        ("# of rooms,y\n1,2\n3,4\n", "# of rooms#1,3 | y#2,4"),
        ("#,y\n1,2\n3,4\n", "##1,3 | y#2,4"),
        ("Title\nx,y\n1,2\n3,4\n", "x#1,3 | y#2,4"),
        ("x,y\n,\n,2\n3,4\n", "x#~,3 | y#2,4"),
    ]);
}

#[test]
fn repeated_and_absent_names_are_made_distinct() {
    let table = read("x,x,x_2,,e\n1,2,3,4,\n5,6,7,8,\n");
    assert_eq!(show(&table), "x#1,5 | x_3#2,6 | x_2#3,7 | column4#4,8 | e#~,~");
    assert_says(table.warnings(), &["column 2", "'x_3'"]);
}

#[test]
fn what_is_inferred_is_noted_with_its_flag() {
    let table = read("Title\nx;day\n1,5;13/01/2024\n2,5;14/01/2024\n");
    for parts in [["semicolon", "--separator"], ["line 2", "--no-header"], ["commas", "--decimal"], ["day", "--dates"]]
    {
        assert_says(table.notes(), &parts);
    }
}

#[test]
fn chunks_and_threads_do_not_change_the_table() {
    // Most line ends lie within quotes, so some chunks start at a wrong place.
    let note = |row: usize| format!("{}\n1,2,3\n{}\n.", row % 7, "\"quoted\" and long ".repeat(45));
    let last = 4999;
    let code = |row: usize| if row < last - 100 { format!("0{}", row % 3) } else { "3+".into() };
    let rows = (0..=last).map(|row| format!("{row},\"{}\",{}\n", note(row).replace('"', "\"\""), code(row)));
    let text: String = std::iter::once("x,note,code\n".into()).chain(rows).collect();
    for threads in [1, 3] {
        let table = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| read(&text));
        let [x, notes, codes] = [0, 1, 2].map(|column| table.columns()[column].labels());
        assert_eq!(table.rows(), last + 1);
        for row in 0..=last {
            assert_eq!(
                [x.get(row), notes.get(row), codes.get(row)].map(Option::unwrap),
                [row.to_string(), note(row), code(row)]
            );
            assert_eq!(table.place(row).line, 2 + 4 * row);
        }
    }
    assert_refused(text + "1,2\n", &["line 20002", "2 fields"]);
}

#[test]
fn totals_are_found_above_notes() {
    let table = read("name,x\na,1\nb,2\nc,4\nTotal,7\n,\nSource: our books,\nExported today,\n");
    assert_eq!(show(&table), "name:a,b,c | x#1,2,4");
    assert_says(table.warnings(), &["line 5", "totals", "notes below"]);
    // A row with a number is data even below a total, and so are rows that look like notes but follow none.
    assert_reads(&[
        ("name,x\na,1\nb,2\nTotal,3\nc,5\n", "name:a,b,c | x#1,2,5"),
        ("name,x\na,1\nb,2\nc,3\nd,\n", "name:a,b,c,d | x#1,2,3,~"),
    ]);
}
