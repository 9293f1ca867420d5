//! What a model remembers of how its table was written, and what it says of rows that have changed.

use minrisk::Model;
use minrisk_io::{Cells, PredictOptions, Predicted, Result, predict};

use crate::support::*;

/// Least squares for a target that is the row's number, saved and loaded again.
fn model(header: &str, cells: impl Fn(usize) -> String) -> Model {
    let separator = if header.contains(';') { ';' } else { ',' };
    let fit = fit_last(&lines(header, 40, |row| format!("{}{separator}{row}", cells(row))), "least-squares").unwrap();
    Model::from_bytes(&fit.model.to_bytes()).unwrap()
}

fn answers(model: &Model, text: &str) -> Result<Predicted> {
    predict(model, file(text).path(), &PredictOptions::default())
}

#[track_caller]
fn answer(model: &Model, text: &str) -> f64 {
    let Cells::Numbers(values) = &answers(model, text).unwrap().columns[0].1 else { panic!("no numbers") };
    values[0].round()
}

#[test]
fn marks_are_remembered_until_new_cells_show_others() {
    let day = |row: usize| jiff::civil::date(2024, 1, 1) + jiff::Span::new().days(row as i64);
    let dated = model("on,y", |row| day(row).strftime("%m/%d/%Y").to_string());
    assert_eq!([answer(&dated, "on\n02/01/2024\n"), answer(&dated, "on\n02/01/2024\n13/01/2024\n")], [31.0, 1.0]);
    let priced = model("price;y", |row| format!("{},5", 100 * row));
    assert_eq!(
        ["price\n1.500\n", "price,z\n1.500,1\n", "price\n1500.25\n"].map(|text| answer(&priced, text)),
        [15.0; 3]
    );
    let stamped = model("date,y", |row| day(row).strftime("%Y%m%d").to_string());
    assert_eq!(["date\n20240201\n", "date\n2024-02-01\n"].map(|text| answer(&stamped, text)), [31.0; 2]);
    assert_bad_input(answers(&stamped, "date\n20241301\n"), &["line 2", "not a date"]);
    let coded = model("country,y", |row| ["NA", "DE"][row / 20].into());
    assert!(answers(&coded, "country\nNA\n").unwrap().warnings.is_empty() && answer(&coded, "country\nNA\n") < 11.0);
    let listed = model("v,y", |row| format!("[{row} {}]", row % 3));
    assert_eq!([answer(&listed, "v,z\n[7 1],0\n"), answer(&listed, "v_1,v_2\n7,1\n")], [7.0; 2]);
    assert_bad_input(answers(&listed, "v,z\n[7],0\n"), &["list of 2"]);
}

#[test]
fn another_unit_or_currency_is_refused() {
    let weighed = model("mass,y", |row| format!("{row} kg"));
    assert_eq!([answer(&weighed, "mass\n7 kg\n"), answer(&weighed, "mass\n7\n")], [7.0; 2]);
    assert_bad_input(answers(&weighed, "mass\n7 lb\n"), &["line 2", "'7 lb'", "'kg'"]);
    assert_bad_input(answers(&weighed, "mass,z\nlb,\n7,1\n8,1\n"), &["'lb'", "'kg'"]);
    assert_bad_input(answers(&model("price,y", |row| format!("${row}")), "price\n€7\n"), &["'€7'", "'$'"]);
    assert_bad_input(answers(&model("share,y", |row| format!("{row}%")), "share\n7\n"), &["'7'", "'%'"]);
    let stated = model("mass,y\nkg,s", |row| format!("{row}.5"));
    assert_eq!(answer(&stated, "mass,y\nkg,s\n7.5,0\n"), 7.0);
    assert_bad_input(answers(&stated, "mass\n7 lb\n"), &["'kg'"]);
}

#[test]
fn a_broken_column_is_named_first_and_strays_share_a_line() {
    let cells =
        |row: usize| [uniform(row, 0), 600.0 + 3000.0 * uniform(row, 1), uniform(row, 2)].map(|x| x.to_string());
    let rare = |row: usize| if row < 2 { "1" } else { "" };
    let model = model("a,area,b,rare,kind,y", |row| format!("{},{},k{}", cells(row).join(","), rare(row), row % 2));
    let warnings = |change: &dyn Fn(usize, &mut [String; 3]) -> &'static str| {
        let line = |row: usize| {
            let mut cells = cells(row);
            let kind = change(row, &mut cells);
            format!("{},,{kind}", cells.join(","))
        };
        answers(&model, &lines("a,area,b,rare,kind", 40, line)).unwrap().warnings
    };
    assert_eq!(warnings(&|_, _| "k0"), [""; 0]);
    for (area, words) in [("", "'area' is empty in every row"), ("300", "'area' lies outside its range")] {
        let found = warnings(&|row, cells| {
            cells[1] = area.into();
            cells[0] = if row < 9 { "50".into() } else { "0.5".into() };
            "k0"
        });
        assert!(found.len() == 2 && found[0].contains(words) && found[1].contains("9 of 40 rows"), "{found:?}");
    }
    let found = warnings(&|row, cells| {
        cells.iter_mut().skip(row).take(1).for_each(|cell| *cell = "1e6".into());
        if row == 5 { "k9" } else { "k1" }
    });
    assert!(found.len() == 1 && found[0].contains("4 stray values in 'a', 'area', 'b', 'kind'"), "{found:?}");
}

#[test]
fn two_models_that_are_compared_each_read_a_column_their_own_way() {
    let data = file(&lines("code,y", 40, |row| format!("{},{}.5", ["031", "0031", "7"][row % 3], row % 3 + row % 2)));
    let fitted = |numeric: &[&str]| {
        let mut options = minrisk_io::FitOptions::default();
        (options.targets, options.model, options.plain_features) = (strings(&["y"]), Some("ridge".into()), true);
        options.read.numeric = strings(numeric);
        minrisk_io::fit(&data, &options).unwrap().model
    };
    let (coded, numeric, mut options) = (fitted(&[]), fitted(&["code"]), minrisk_io::EvaluateOptions::default());
    let alone =
        [&coded, &numeric].map(|model| minrisk_io::evaluate(model, &data, &options).unwrap().evaluation.risk.estimate);
    options.against = Some(numeric);
    let both = minrisk_io::evaluate(&coded, &data, &options).unwrap();
    assert!(alone[0] < alone[1] && [both.evaluation.risk.estimate, both.against.unwrap().risk.estimate] == alone);
}
