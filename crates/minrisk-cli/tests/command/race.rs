//! The time limit, and the out-of-fold answers.

use crate::support::*;

#[test]
fn held_out_answers_give_the_winner_s_risk_in_the_order_of_the_table() {
    let folder = Folder::new();
    let found = folder.json("fit penguins.csv --target species --loss log --split random --held-out held.csv");
    let held = Run { out: String::from_utf8(folder.read("held.csv")).unwrap(), err: String::new() };
    assert_eq!(held.header(), "row,truth,prediction,p_Adelie,p_Chinstrap,p_Gentoo");
    let table = Run { out: PENGUINS.into(), err: String::new() };
    assert_eq!(held.column("truth"), table.column("species"));
    assert_eq!(held.numbers("row"), Vec::from_iter((1..=344).map(f64::from)));
    let losses =
        held.column("truth").into_iter().enumerate().map(|(row, truth)| -held.numbers(&format!("p_{truth}"))[row].ln());
    assert_close(&[losses.sum::<f64>() / 344.0], &[number(&found["candidates"][0]["risk"]["estimate"])], 1e-9);
}

#[test]
fn held_out_answers_skip_rows_without_a_target_and_never_replace_an_input() {
    let folder = Folder::new();
    let line = |row: usize| {
        format!("{},{}", row * 7 % 41, if row == 3 { String::new() } else { (row * 14 % 82).to_string() + ".5" })
    };
    folder.write("line.csv", lines("x,y", 40, line));
    folder.run("fit line.csv --target y --model least-squares --held-out held.csv");
    let held = Run { out: String::from_utf8(folder.read("held.csv")).unwrap(), err: String::new() };
    assert_eq!(held.numbers("row")[..4], [1.0, 2.0, 3.0, 5.0]);
    assert_close(&held.numbers("prediction"), &held.numbers("truth"), 1e-9);
    folder.refuses("fit line.csv --target y --held-out line.csv", &["--held-out"]);
    folder.refuses("fit line.csv --target y --held-out a.html --report a.html", &["--held-out"]);
}

#[test]
fn a_time_limit_is_typed_as_people_do_and_even_the_shortest_gives_a_model() {
    let folder = Folder::new();
    for limit in ["0.001", "1ms", "1m30s", "2H", "5min"] {
        let found = folder.json(&format!("{FIT_PENGUINS} --time-limit {limit}"));
        assert!(number(&found["risk"]["estimate"]) < 0.05, "{limit}");
    }
    let hurried = folder.json("fit penguins.csv --target species --time-limit 1ms");
    assert!(number(&hurried["risk"]["high"]) < number(&hurried["baseline"]["low"]));
    for limit in ["0", "soon", "1e999", "5parsecs"] {
        folder.refuses(&format!("{FIT_PENGUINS} --time-limit {limit}"), &["--time-limit", "such as 90s"]);
    }
}
