//! Reasons, carried columns, subgroups, other tools' answers and drift.

use serde_json::{Value, json};

use crate::support::*;

/// y = 10 + 2a − 3b + 5 in the north, with no noise. `id` is not used.
fn shops(shift: f64) -> String {
    lines("id,a,b,region,y", 240, |i| {
        let (a, b, region) = ((i % 8) as f64 + shift, (i / 8 % 5) as f64, ["north", "south", "west"][i / 40 % 3]);
        format!("{:05},{a},{b},{region},{}", i * 7 % 240, 10.0 + 2.0 * a - 3.0 * b + f64::from(region == "north") * 5.0)
    })
}

fn fitted_to_shops() -> Folder {
    let folder = Folder::new();
    folder.write("shops.csv", shops(0.0));
    folder.run("fit shops.csv --target y --model least-squares --features plain --split random");
    folder
}

#[test]
fn reasons_are_the_terms_less_their_means() {
    let folder = fitted_to_shops();
    folder.write("new.csv", "id,a,b,region,note\n007,7.0,1,north,=cmd\n12345678901234567890,3.5,4,west,\"x, y\"\n");
    let run = folder.run("predict shops.minrisk new.csv --explain 9 --carry id --carry note --carry 2");
    assert_eq!(run.header(), "id,note,a,prediction,reason_1,effect_1,reason_2,effect_2,reason_3,effect_3,usual");
    assert_eq!(
        [run.column("id"), run.column("note"), run.column("a")],
        [["007", "12345678901234567890"], ["'=cmd", "x, y"], ["7.0", "3.5"]]
    );
    assert_eq!([1, 2, 3].map(|k| run.column(&format!("reason_{k}"))), [["a", "b"], ["region", "region"], ["b", "a"]]);
    let effects = [1, 2, 3].map(|k| run.numbers(&format!("effect_{k}"))).concat();
    assert_close(&effects, &[7.0, -6.0, 10.0 / 3.0, -5.0 / 3.0, 3.0, 0.0], 1e-9);
    assert_close(&run.numbers("usual"), &[11.0 + 5.0 / 3.0; 2], 1e-9);

    folder.refuses("predict shops.minrisk new.csv --carry nope", &["no column 'nope'"]);
    folder.refuses("predict shops.minrisk new.csv --explain 0", &["--explain"]);
    folder.write("clash.csv", "a,b,region,prediction\n1,1,west,9\n");
    folder.refuses("predict shops.minrisk clash.csv --carry prediction", &["already have a column 'prediction'"]);
}

#[test]
fn reasons_add_up_to_the_probability_of_the_class_that_they_explain() {
    let folder = Folder::new();
    for (target, model) in [("species", "qda"), ("species", "boosting"), ("sex", "logistic")] {
        folder.run(&format!("fit penguins.csv --target {target} --model {model} -o m.minrisk"));
        folder.write("new.csv", PENGUINS.lines().step_by(30).collect::<Vec<_>>().join("\n"));
        let run = folder.run("predict m.minrisk new.csv --proba --explain 7");
        for (row, class) in run.column("explained").iter().enumerate() {
            let sum: f64 = (1..=7).map(|k| run.numbers(&format!("effect_{k}"))[row]).sum();
            assert_close(&[run.numbers("usual")[row] + sum], &[run.numbers(&format!("p_{class}"))[row]], 1e-9);
            assert!(target == "sex" || *class == run.column("prediction")[row]);
        }
    }
}

#[test]
fn a_text_is_explained_by_its_words() {
    let folder = Folder::new();
    let review = |i: usize| {
        let (thing, verdict) = (["film", "book", "play", "song", "show"][i % 5], ["dreadful", "splendid"][i % 2]);
        format!("the {thing} of week {} was {verdict} on the whole,{},{}", i % 37, i % 3, ["bad", "good"][i % 2])
    };
    folder.write("reviews.csv", lines("text,floor,y", 120, review));
    folder.run("fit reviews.csv --target y --model logistic");
    folder.write("new.csv", "text,floor\nThe play was Splendid!,1\non the whole a dreadful book,2\n,1\n");
    let run = folder.run("predict reviews.minrisk new.csv --explain 1");
    let words = run.column("words_1");
    assert_eq!(run.column("reason_1")[..2], ["text", "text"]);
    assert_eq!(
        words.iter().map(|words| words.split(' ').next().unwrap()).collect::<Vec<_>>(),
        ["splendid", "dreadful", ""]
    );
    assert!(run.numbers("effect_1")[0] * run.numbers("effect_1")[1] < -0.1);
}

#[test]
fn a_model_of_format_1_explains_by_the_given_rows_and_has_no_drift() {
    let folder = Folder::new();
    folder.write("old.minrisk", include_bytes!("released/1/logistic.minrisk"));
    folder.write("rows.csv", include_bytes!("released/1/rows.csv"));
    assert_says(&folder.run("predict old.minrisk rows.csv --explain 1").err, &["compared with the rows given here"]);
    folder.refuses("drift old.minrisk rows.csv", &["no summaries", "fit it again"]);
}

#[test]
fn a_subgroup_has_the_figures_of_its_rows_alone() {
    let folder = Folder::new();
    folder.run("fit penguins.csv --target sex --model lda --features plain");
    let found = folder.json("evaluate penguins.minrisk penguins.csv --by island");
    for (of, island) in found["by"].as_array().unwrap().iter().zip(["Biscoe", "Dream", "Torgersen"]) {
        let is_own = |line: &&str| line.contains("island") || (line.contains(island) && line.contains("male"));
        folder.write("own.csv", PENGUINS.lines().filter(is_own).collect::<Vec<_>>().join("\n"));
        let alone = folder.json("evaluate penguins.minrisk own.csv");
        assert_eq!([&of["value"], &of["rows"], &of["risk"]], [&json!(island), &alone["rows"], &alone["risk"]]);

        let run = folder.run("predict penguins.minrisk own.csv --proba --coverage 0.9 --carry sex --explain 1");
        let (truths, positive) = (run.column("sex"), &run.column("explained")[0]);
        let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
        let holds = |(set, truth): (&String, &String)| f64::from(set.split('|').any(|label| label == truth));
        let expected = [
            mean(run.numbers(&format!("p_{positive}"))),
            mean(truths.iter().map(|truth| f64::from(truth == positive)).collect()),
            mean(run.column("set").iter().zip(&truths).map(holds).collect()),
        ];
        let found = [&of["calibration"]["predicted"], &of["calibration"]["observed"], &of["coverage"]["estimate"]];
        assert_close(&found.map(number), &expected, 1e-9);
    }
    let values = |col: &str| -> Vec<Value> {
        let found = folder.json(&format!("evaluate penguins.minrisk penguins.csv --by {col}"));
        let groups = found["by"].as_array().unwrap();
        assert_eq!(groups.iter().map(|of| number(&of["rows"])).sum::<f64>(), number(&found["rows"]));
        groups.iter().map(|of| of["value"].clone()).collect()
    };
    assert_eq!(values("year"), ["2007", "2008", "2009"]);
    assert!(
        matches!(&values("body_mass_g")[..], [first, _, _, _, _] if first.as_str().unwrap().starts_with("2700 to "))
    );
    assert_says(
        &folder.run("evaluate penguins.minrisk penguins.csv --by island").out,
        &["By 'island'", "Torgersen", "coverage"],
    );
    folder.refuses("evaluate penguins.minrisk penguins.csv --by isle", &["no column 'isle'", "island"]);
}

#[test]
fn a_column_of_answers_compares_as_the_model_that_gave_them() {
    let folder = Folder::new();
    let known: Vec<&str> = PENGUINS.lines().filter(|line| !line.contains("NA")).collect();
    folder.write("rows.csv", known.join("\n"));
    folder.write("costs.csv", "truth,female,male,ask\nfemale,0,5,1\nmale,3,0,1\n");
    for (target, loss, column) in [
        ("sex", "", "prediction"),
        ("sex", "--costs costs.csv", "prediction"),
        ("sex", "--costs costs.csv", "p_"),
        ("sex", "--loss log", "p_"),
        ("body_mass_g", "--loss absolute", "prediction"),
    ] {
        let (ours, flags) = if target == "sex" { ("lda", "--proba") } else { ("quantile", "") };
        folder.run(&format!("fit rows.csv --target {target} {loss} --model {ours} --features plain -o ours.minrisk"));
        folder.run(&format!(
            "fit rows.csv --target {target} {loss} --model knn --neighbors 25 --features plain -o theirs.minrisk"
        ));
        let run = folder.run(&format!("predict theirs.minrisk rows.csv {flags} --explain 1"));
        let answers =
            run.column(&if column == "p_" { format!("p_{}", run.column("explained")[0]) } else { column.into() });
        folder.write(
            "both.csv",
            lines(&format!("{},old", known[0]), answers.len(), |i| format!("{},{}", known[i + 1], answers[i])),
        );
        let [by_column, by_model] = ["--against-column old", "--against theirs.minrisk"].map(|flag| {
            let found = folder.json(&format!("evaluate ours.minrisk both.csv {flag}"))["against"].clone();
            [
                &found["risk"]["estimate"],
                &found["risk"]["high"],
                &found["difference"]["estimate"],
                &found["difference"]["low"],
            ]
            .map(number)
        });
        assert_close(&by_column, &by_model, 1e-6);
    }
    folder.refuses(
        "evaluate ours.minrisk rows.csv --against-column island",
        &["line 2, column 'island'", "not a number"],
    );
    folder.run("fit rows.csv --target sex --model lda -o ours.minrisk");
    folder.refuses(
        "evaluate ours.minrisk rows.csv --against-column island",
        &["line 2, column 'island'", "'female', 'male'"],
    );
    folder.refuses("evaluate ours.minrisk rows.csv --against-column sex --loss log", &["judges probabilities"]);
    folder.refuses(
        "evaluate ours.minrisk rows.csv --against-column sex --against ours.minrisk",
        &["cannot be used with"],
    );
}

#[test]
fn drift_names_what_moved_and_needs_no_targets() {
    let folder = fitted_to_shops();
    let same = folder.json("drift shops.minrisk shops.csv");
    assert_eq!((&same["moved"], &same["rows"]), (&json!(false), &json!(240)));
    assert_says(&folder.run("drift shops.minrisk shops.csv").out, &["Nothing has moved"]);

    let unlabelled: Vec<String> =
        shops(2.0).lines().map(|line| line.rsplit_once(',').unwrap().0.replace("west", "east")).collect();
    folder.write("new.csv", unlabelled.join("\n"));
    let found = folder.json("drift shops.minrisk new.csv");
    let columns: Vec<_> =
        found["columns"].as_array().unwrap().iter().map(|of| json!([of["column"], of["moved"]])).collect();
    assert_eq!(columns, [json!(["a", true]), json!(["b", false]), json!(["region", true])]);
    // The numbers from 0 to 7 have the variance 63/12.
    assert_close(
        &[&found["columns"][0]["shift"], &found["columns"][0]["distance"]].map(number),
        &[2.0 / 5.25f64.sqrt(), 0.25],
        1e-9,
    );
    assert_eq!(found["answers"][0]["moved"], true);
    assert_says(
        &folder.run("drift shops.minrisk new.csv").out,
        &["2 of 3 columns", "mean 5.5, from 3.5", "new categories in 33.3% of rows"],
    );
    folder.refuses("drift shops.minrisk penguins.csv", &["no column 'a'"]);
}
