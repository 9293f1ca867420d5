//! The whole job: the roles of columns, the task, labels, and what a model remembers of its table.

use minrisk::{Data, Learner, Loss, Matrix, Model};
use minrisk_io::table::{Cells, DateOrder, Decimal, Source};
use minrisk_io::{EvaluateOptions, Fit, FitOptions, PredictOptions, Task, evaluate, fit, predict};

use crate::support::{assert_bad_input, assert_says, strings};

fn numbers(name: &str, rows: usize, value: impl Fn(usize) -> f64) -> (String, Cells) {
    (name.into(), Cells::Numbers((0..rows).map(value).collect()))
}

fn texts<T: ToString>(name: &str, rows: usize, text: impl Fn(usize) -> T) -> (String, Cells) {
    (name.into(), Cells::Text((0..rows).map(|row| Some(text(row).to_string())).collect()))
}

fn frame<const N: usize>(columns: [(String, Cells); N]) -> Source {
    Source::Columns(columns.into())
}

/// A measurement that tells `row % classes`.
fn telling(rows: usize, classes: usize) -> (String, Cells) {
    numbers("x", rows, |row| (row % classes) as f64 + 0.1 * (row as f64).sin())
}

fn options(targets: &[&str], model: &str) -> FitOptions {
    let mut options = FitOptions::default();
    (options.targets, options.model, options.plain_features) = (strings(targets), Some(model.into()), true);
    options
}

fn inputs(fit: &Fit) -> Vec<&str> {
    fit.model.columns().iter().map(|column| column.name()).collect()
}

/// Each column of the answers as `name=a,b`, with numbers rounded, and the warnings.
fn answers(model: &Model, data: impl Into<Source>) -> (String, Vec<String>) {
    let predicted = predict(model, data, &PredictOptions::default()).unwrap();
    let show = |(name, cells): &(String, Cells)| {
        let cells: Vec<String> = match cells {
            Cells::Text(texts) => texts.iter().flatten().cloned().collect(),
            Cells::Numbers(values) | Cells::Dates(values) => {
                values.iter().map(|v| (v.round() + 0.0).to_string()).collect()
            }
        };
        format!("{name}={}", cells.join(","))
    };
    (predicted.columns.iter().map(show).collect::<Vec<_>>().join(" "), predicted.warnings)
}

#[test]
fn the_task_is_inferred_unless_an_option_settles_it() {
    use Task::{Classification, Regression};
    let task = |values: &[f64], options: &FitOptions| {
        let fit = fit(frame([telling(60, values.len()), numbers("y", 60, |row| values[row % values.len()])]), options);
        Task::of(&fit.unwrap().model)
    };
    let open = options(&["y"], "knn");
    assert_eq!(task(&[-1.5, 7.0], &open), Classification);
    assert_eq!(task(&[0.0, 1.0, 2.0], &open), Classification);
    assert_eq!(task(&[1.0, 2.0, 3.0, 4.0], &open), Classification);
    assert_eq!(task(&[3.0, 4.0, 5.0], &open), Regression);
    assert_eq!(task(&[1.0, 2.0, 4.0], &open), Regression);
    assert_eq!(task(&(0..20).map(f64::from).collect::<Vec<_>>(), &open), Regression);

    assert_eq!(task(&[3.0, 4.0, 5.0], &options(&["y"], "lda")), Classification);
    assert_eq!(task(&[1.0, 2.0, 3.0], &options(&["y"], "ridge")), Regression);
    let mut settled = open.clone();
    for (loss, expected) in [(Loss::Log, Classification), (Loss::Absolute, Regression), (Loss::Squared, Regression)] {
        settled.loss = Some(loss);
        assert_eq!([task(&[0.0, 1.0], &settled), task(&[3.0, 4.0, 6.0], &settled)], [expected; 2]);
    }
    settled.task = Some(Classification);
    assert_eq!(task(&[3.0, 4.0, 6.0], &settled), Classification);
}

#[test]
fn labels_keep_their_spelling_and_come_in_natural_order() {
    let labels = |cells: &[&str]| {
        let data = frame([telling(60, cells.len()), texts("y", 60, |row| cells[row % cells.len()])]);
        fit(data, &options(&["y"], "lda")).unwrap().model.labels().join(" ")
    };
    assert_eq!(labels(&["+1", "-1"]), "-1 +1");
    assert_eq!(labels(&["10", "9", "1", "1.0", "007"]), "1 007 9 10");
    assert_eq!(labels(&["b", "a10", "C", "a2"]), "a2 a10 b C");
}

#[test]
fn a_name_wins_over_a_position() {
    let data =
        || frame([numbers("a", 20, |row| (row as f64).cos()), telling(20, 3), numbers("1", 20, |row| row as f64)]);
    for (col, name) in [("1", "1"), ("2", "x"), ("last", "1"), ("A", "a")] {
        assert_eq!(fit(data(), &options(&[col], "ridge")).unwrap().model.targets(), [name]);
    }
}

#[test]
fn one_hot_targets_are_classes_and_come_back_one_hot() {
    let bit = |name, class| numbers(name, 30, move |row| f64::from(row % 3 == class));
    let data = || frame([telling(30, 3), bit("red", 0), bit("green", 1), bit("blue", 2)]);
    let found = fit(data(), &options(&["red", "green", "blue"], "knn")).unwrap();
    assert_eq!(found.model.labels(), ["red", "green", "blue"]);
    assert_eq!(answers(&found.model, frame([telling(3, 3)])).0, "red=1,0,0 green=0,1,0 blue=0,0,1");
    assert_eq!(evaluate(&found.model, data(), &EvaluateOptions::default()).unwrap().evaluation.risk.estimate, 0.0);

    assert!(fit(data(), &options(&["red", "green"], "knn")).unwrap().model.has_tags());
    assert_bad_input(fit(data(), &options(&["red", "green"], "lda")), &["does not predict tags"]);
}

#[test]
fn several_numbers_come_back_under_their_names() {
    let line = |name, slope: f64| numbers(name, 40, move |row| slope * row as f64 + 0.01 * (row as f64).sin());
    let data = frame([line("x", 1.0), line("u", 2.0), line("v", -3.0)]);
    let model = fit(data, &options(&["v", "u"], "least-squares")).unwrap().model;
    let mut options = PredictOptions::default();
    options.coverage = Some(0.8);
    let columns = predict(&model, frame([numbers("x", 1, |_| 10.0)]), &options).unwrap().columns;
    let expected = [("v", -30.0), ("u", 20.0), ("v_low", -30.0), ("v_high", -30.0), ("u_low", 20.0), ("u_high", 20.0)];
    assert_eq!(columns.len(), expected.len());
    for ((name, cells), (expected, value)) in columns.iter().zip(expected) {
        assert!(name == expected && matches!(cells, Cells::Numbers(found) if (found[0] - value).abs() < 0.2), "{name}");
    }
}

#[test]
fn identifiers_and_constants_are_left_out_but_measurements_are_not() {
    let y = || texts("y", 60, |row| ["a", "b"][row % 2]);
    let data = || {
        frame([
            numbers("n", 60, |row| (row + 1) as f64),
            numbers("customerId", 60, |row| (row * 7919 % 1000) as f64),
            texts("code", 60, |row| format!("C-{row}")),
            texts("country", 60, |_| "NZ"),
            numbers("blank", 60, |_| f64::NAN),
            numbers("paid", 60, |row| (row * row) as f64),
            numbers("day", 60, |row| row as f64),
            texts("flag", 60, |row| if row % 5 == 0 { "x" } else { "" }),
            y(),
        ])
    };
    let mut options = options(&["y"], "ridge");
    let found = fit(data(), &options).unwrap();
    assert_eq!(inputs(&found), ["paid", "day", "flag"]);
    ["'n'", "'customerId'", "'code'"].iter().for_each(|name| assert_says(&found.warnings, &[name, "--keep"]));
    assert_says(&found.notes, &["'country', 'blank'"]);
    assert_eq!(inputs(&fit(frame([numbers("id", 60, |row| row as f64), y()]), &options).unwrap()), ["id"]);
    options.keep = strings(&["n"]);
    assert_eq!(inputs(&fit(data(), &options).unwrap()), ["n", "paid", "day", "flag"]);
}

#[test]
fn weights_groups_and_times_are_used_again_in_evaluation() {
    let (x, y) = (|| telling(60, 2), || texts("y", 60, |row| if row % 2 == 0 || row == 1 { "a" } else { "b" }));
    let weights = || numbers("w", 60, |row| if row == 1 { 3.0 } else { 1.0 });
    let days = || texts("when", 60, |row| format!("2024-{:02}-{:02}", 1 + row / 10, 1 + row % 10));
    let data = || frame([x(), y(), weights(), texts("shop", 60, |row| row / 5), days()]);
    let mut options = options(&["y"], "lda");
    (options.weight, options.group) = (Some("w".into()), Some("shop".into()));
    options.read.ignore = strings(&["when"]);
    let grouped = fit(data(), &options).unwrap();
    assert_eq!(inputs(&grouped), ["x"]);
    let with = evaluate(&grouped.model, data(), &EvaluateOptions::default()).unwrap();
    let without = evaluate(&grouped.model, frame([x(), y()]), &EvaluateOptions::default()).unwrap();
    assert!((with.evaluation.risk.estimate - 3.0 / 62.0).abs() < 1e-12);
    assert!((without.evaluation.risk.estimate - 1.0 / 60.0).abs() < 1e-12);
    assert!(with.evaluation.risk.high > 0.25 && without.evaluation.risk.high < 0.1, "12 groups say less than 60 rows");
    assert_says(&without.warnings, &["no weight column 'w'"]);

    (options.group, options.time) = (None, Some("when".into()));
    let timed = fit(data(), &options).unwrap();
    assert_eq!(inputs(&timed), ["x", "shop"]);
    assert_ne!(timed.assessment().method, grouped.assessment().method);
    options.read.ignore.clear();
    assert_eq!(inputs(&fit(data(), &options).unwrap()), ["x", "shop", "when"]);
}

#[test]
fn new_spellings_are_matched_only_where_that_is_safe() {
    let levels = ["red", "Blue", "ab", "AB"];
    let data = frame([texts("c", 40, |row| levels[row % 4]), numbers("y", 40, |row| [0.0, 10.0, 20.0, 90.0][row % 4])]);
    let model = fit(data, &options(&["y"], "least-squares")).unwrap().model;
    let (found, warnings) = answers(&model, frame([texts("C", 5, |row| [" RED", "blue.", "AB", "Ab", "reds"][row])]));
    assert_eq!(found, "prediction=0,10,90,30,30");
    assert_says(&warnings, &["'RED' is read as 'red'", "'blue.' is read as 'Blue'"]);
    assert_says(&warnings, &["row 4", "'Ab', 'reds'", "2 of 5 rows"]);
}

#[test]
fn test_labels_are_matched_and_a_new_class_counts_as_wrong() {
    let mut options = options(&["y"], "lda");
    options.test = Some(frame([telling(5, 2), texts("y", 5, |row| ["1.0", "2.", "3", "", "1"][row])]));
    let found = fit(frame([telling(40, 2), numbers("y", 40, |row| (1 + row % 2) as f64)]), &options).unwrap();
    let test = found.test.unwrap();
    assert_eq!((test.rows, test.risk.estimate), (4, 0.25));
    assert_says(&found.warnings, &["row 3", "'3' did not occur"]);
    assert_says(&found.warnings, &["row 4", "1 row has no target"]);
}

#[test]
fn a_model_remembers_how_its_table_was_read() {
    let mut options = options(&["y"], "least-squares");
    options.read.missing = strings(&["none given"]);
    (options.read.dates, options.read.decimal) = (Some(DateOrder::DayFirst), Some(Decimal::Comma));
    let data = frame([
        texts("on", 12, |row| format!("{:02}/01/2024", row + 1)),
        texts("size", 12, |row| format!("{},000", row % 3)),
        numbers("y", 12, |row| (row + 100 * (row % 3)) as f64),
    ]);
    let model = fit(data, &options).unwrap().model;
    let new = frame([texts("on", 2, |_| "02/01/2024"), texts("size", 2, |row| ["2,000", "none given"][row])]);
    assert_eq!(answers(&model, new).0, "prediction=201,101");
}

#[test]
fn the_loss_may_be_a_function() {
    let data =
        || frame([numbers("x", 200, |row| (row % 2) as f64), numbers("y", 200, |row| (row / 2 % 10) as f64 + 0.5)]);
    let mut options = options(&["y"], "ridge");
    options.loss =
        Some(Loss::function(|truth, answer| if answer < truth { 50.0 * (truth - answer) } else { answer - truth }));
    let model = fit(data(), &options).unwrap().model;
    let found = evaluate(&model, data(), &EvaluateOptions::default()).unwrap();
    assert!(found.evaluation.residuals[0].mean < -4.0 && found.evaluation.risk.estimate < 6.0, "{found}");
}

#[test]
fn libsvm_needs_no_target_and_stays_sparse() {
    let folder = tempfile::tempdir().unwrap();
    let [train, new] = ["train", "new"].map(|name| folder.path().join(name));
    let line = |row: usize| format!("{} {}:1 {}:0.5\n", ["-1", "+1"][row % 2], 1 + row % 2, 1000 * (row + 1));
    std::fs::write(&train, (0..40).map(line).collect::<String>()).unwrap();
    std::fs::write(&new, "0 2:1 999999:4\n0 1:1\n").unwrap();
    let model = fit(&train, &options(&[], "naive-bayes")).unwrap().model;
    assert_eq!(model.columns().len(), 42);
    assert_eq!(answers(&model, &new).0, "prediction=+1,-1");
    assert_bad_input(predict(&model, frame([telling(2, 2)]), &PredictOptions::default()), &["LIBSVM"]);
}

#[test]
fn a_model_fitted_on_a_matrix_reads_tables_too() {
    let data = Data::numbers(Matrix::by_rows(&[0.0, 1.0, 2.0], 1).unwrap(), &[1.0, 3.0, 5.0]).unwrap();
    let model = Learner::least_squares().fit(&data).unwrap();
    for name in ["x0", ""] {
        assert_eq!(answers(&model, frame([numbers(name, 2, |row| row as f64)])).0, "prediction=1,3");
    }
    assert!(minrisk_io::inspect(&model).to_string().contains("intercept"));
}
