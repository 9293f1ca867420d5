//! What holds for every input.

use minrisk_io::table::{ReadOptions, Values};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::*;

const FRAGMENTS: [&str; 30] = [
    ",", ",", ";", "\t", "|", " ", "\n", "\n", "\n", "\r", "\"", "1", "0", "234", ".", "-", "a", "é", "€", "%", "# ",
    "NA", "1/2/2024", ":", "(", "{", "sep=", "inf", "\u{a0}", "Total",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_written_table_reads_back(
        rows in prop::collection::vec((prop::num::f64::NORMAL, "k[a-c ,;|\t\n\"é]{0,8}z", any::<i32>()), 1..12),
        separator in select(vec![",", ";", "\t", "|", "  "]),
        line_end in select(vec!["\n", "\r\n", "\r"]),
    ) {
        let mut text = ["x", "note", "n"].join(separator) + line_end;
        for (x, note, n) in &rows {
            text += &[format!("{x:e}"), format!("\"{}\"", note.replace('"', "\"\"")), n.to_string()].join(separator);
            text += line_end;
        }
        let table = read(text);
        prop_assert_eq!(table.column("x")?.values(), &Values::Numbers(rows.iter().map(|row| row.0).collect()));
        prop_assert_eq!(table.column("n")?.values(), &Values::Numbers(rows.iter().map(|row| row.2.into()).collect()));
        let notes = table.column("note")?.labels();
        for (index, row) in rows.iter().enumerate() {
            prop_assert_eq!(notes.get(index), Some(row.1.as_str()));
        }
    }

    #[test]
    fn a_formatted_amount_has_its_plain_value(
        (millions, thousands, units, cents) in (1..1000, 0..1000, 0..1000, 0..100),
        (group, mark) in select(vec![(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")]),
        (before, after, sign) in select(vec![("", "", 1.0), ("-$", "", -1.0), ("", " €", 1.0), ("(£", ")", -1.0)]),
    ) {
        let table = read(format!("x;y\n{before}{millions}{group}{thousands:03}{group}{units:03}{mark}{cents:02}{after};1"));
        let plain: f64 = format!("{millions}{thousands:03}{units:03}.{cents:02}").parse()?;
        prop_assert_eq!(table.columns()[0].values(), &Values::Numbers(vec![sign * plain]));
    }

    #[test]
    fn any_text_gives_a_sound_table_or_bad_input(
        fragments in prop::collection::vec(select(&FRAGMENTS[..]), 0..40),
        header in any::<Option<bool>>(),
    ) {
        match try_read(fragments.concat(), &ReadOptions { header, ..Default::default() }) {
            Err(error) => prop_assert!(error.is_bad_input() && error.to_string().contains("data.csv")),
            Ok(table) => {
                for (index, column) in table.columns().iter().enumerate() {
                    prop_assert_eq!(column.labels().codes.len(), table.rows());
                    prop_assert_eq!(table.find(column.name())?, index);
                }
            }
        }
    }
}
