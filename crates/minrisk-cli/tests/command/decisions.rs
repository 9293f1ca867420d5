//! Rare events, rankings, costs by row, amounts and tags, from the command.

use crate::support::*;

/// A number from 0 to 1 that looks random.
fn uniform(row: usize, stream: u64) -> f64 {
    let mixed = (row as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ stream.wrapping_mul(0xD1B5_4A32_D192_ED03);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 11) as f64 / (1u64 << 53) as f64
}

/// With `loans.csv`, in which a loan is bad with a chance of up to a quarter, and `loans.minrisk`.
fn loans() -> (Folder, serde_json::Value, String) {
    let folder = Folder::new();
    let loan = |row: usize| {
        let (rate, amount) = (uniform(row, 1), 100 + 900 * (uniform(row, 2) * 10.0) as usize);
        format!("{rate},{amount},{}", if uniform(row, 3) < rate.powi(3) / 4.0 { "bad" } else { "good" })
    };
    folder.write("loans.csv", lines("rate,amount,status", 2000, loan));
    let run = folder.run("fit loans.csv --target status --model logistic --features plain --report loans.html --json");
    (folder, serde_json::from_str(&run.out).unwrap(), run.err)
}

#[test]
fn a_rare_event_is_ranked_and_its_remedy_is_named() {
    let (folder, fit, warnings) = loans();
    assert_says(&warnings, &["never 'bad'", "--costs", "--loss balanced", "--top", "--min-recall"]);
    assert!(fit["ranking"]["positive"] == "bad" && number(&fit["ranking"]["auc"]["low"]) > 0.7, "{fit}");
    assert_says(&folder.run("inspect loans.minrisk").out, &["AUC", "average precision", "log loss"]);
    assert_says(&folder.run("evaluate loans.minrisk loans.csv").out, &["AUC", "average precision"]);
    assert_says(&String::from_utf8(folder.read("loans.html")).unwrap(), &["Precision against recall", "Lift"]);

    let fit = "fit loans.csv --target status --model lda --features plain -o other.minrisk";
    assert_eq!(folder.json(&format!("{fit} --positive GOOD"))["ranking"]["positive"], "good");
    folder.refuses(&format!("{fit} --positive late"), &["'late'", "'bad', 'good'"]);
    folder.refuses("fit penguins.csv --target species --positive Gentoo", &["two classes", "has 3"]);
    folder.refuses("fit loans.csv --target rate --positive 1 --loss absolute", &["--positive", "--loss absolute"]);
}

#[test]
fn the_likeliest_rows_are_picked_by_number_share_or_promise() {
    let (folder, ..) = loans();
    for (flag, expected) in
        [("--top 5%", 100..=100), ("--top 7", 7..=7), ("--top 9999", 2000..=2000), ("--min-recall 0.8", 500..=1300)]
    {
        let run = folder.run(&format!("predict loans.minrisk loans.csv --proba {flag}"));
        let (answers, p) = (run.column("prediction"), run.numbers("p_bad"));
        let (picked, others): (Vec<_>, Vec<_>) = p.iter().zip(&answers).partition(|(_, answer)| *answer == "bad");
        let lowest = picked.iter().map(|(p, _)| **p).fold(1.0, f64::min);
        assert!(
            expected.contains(&picked.len()) && others.iter().all(|(p, _)| **p <= lowest),
            "{flag}: {}",
            picked.len()
        );
    }
    let predict = "predict loans.minrisk loans.csv";
    folder.refuses(&format!("{predict} --min-precision 0.9"), &["--min-precision", "too few", "at most 0."]);
    folder.refuses(&format!("{predict} --top 5 --min-recall 0.5"), &["--top", "--min-recall", "keep one"]);
    folder.refuses(&format!("{predict} --loss balanced --min-precision 0.1"), &["--loss", "keep one"]);
    folder.refuses(&format!("{predict} --quantiles 0.5"), &["--quantiles", "--proba"]);
    for top in ["0", "101%", "0.05", "NaN%"] {
        folder.refuses(&format!("{predict} --top {top}"), &["--top", "5%"]);
    }
    folder.run(FIT_PENGUINS);
    folder.refuses("predict penguins.minrisk penguins.csv --top 5", &["two classes", "has 3"]);
}

#[test]
fn a_cost_may_be_a_multiple_of_a_column() {
    let (folder, ..) = loans();
    let amounts: Vec<f64> = (0..2000).map(|row| 100.0 + 900.0 * (uniform(row, 2) * 10.0).floor()).collect();
    for cell in ["0.6*amount", " amount * 0.6", "60%*amount", "\"0,6*amount\""] {
        folder.write("costs.csv", format!("truth,lend,refuse\ngood,0,200\nbad,{cell},0\n"));
        let run = folder.run("predict loans.minrisk loans.csv --costs costs.csv --proba");
        let best = |(p, amount): (f64, &f64)| if 0.6 * amount * p > 200.0 * (1.0 - p) { "refuse" } else { "lend" };
        assert_eq!(
            run.column("prediction"),
            run.numbers("p_bad").into_iter().zip(&amounts).map(best).collect::<Vec<_>>()
        );
    }
    let fit = "fit loans.csv --target status --model logistic --features plain --costs costs.csv";
    let found = folder.json(&format!("{fit} --test loans.csv --report costs.html"));
    assert!(number(&found["risk"]["high"]) < 1.2 * number(&found["test"]["high"]) && found["bayes_risk"].is_null());
    folder.refuses(&format!("{fit} --ignore amount"), &["'amount'", "--ignore"]);
    folder.refuses(&format!("{fit} --weight amount"), &["'amount'", "another role"]);
    folder.write("gap.csv", "rate,amount,status\n0.5,100,good\n0.5,,bad\n");
    for command in ["predict", "evaluate"] {
        folder.refuses(&format!("{command} loans.minrisk gap.csv"), &["gap.csv", "line 3", "'amount'", "costs depend"]);
    }
    folder.write("costs.csv", "truth,lend,refuse\ngood,0,200\nbad,0.6*amont,0\n");
    folder.refuses(fit, &["'lend'", "'bad'", "'amont'", "'amount'"]);
    folder.refuses("predict loans.minrisk loans.csv --costs costs.csv", &["\"amont\"", "no input"]);
    folder.write("costs.csv", "truth,lend,refuse\ngood,0,200\nbad,rate*amount,0\n");
    folder.refuses(fit, &["costs.csv", "line 3", "not a cost"]);
}

#[test]
fn one_cost_among_many_numbers_may_name_a_column() {
    let folder = Folder::new();
    folder.write(
        "costs.csv",
        lines("truth,a,b", 200, |row| format!("c{row},{},1", if row == 150 { "-fee" } else { "2.5" })),
    );
    let costs = minrisk_io::read_costs(folder.path("costs.csv")).unwrap();
    assert_eq!((costs.values()[0], costs.values()[300], costs.columns()[300].as_deref()), (2.5, -1.0, Some("fee")));
}

#[test]
fn answers_grow_in_step_with_the_exposure() {
    let folder = Folder::new();
    // A row of the kind b has three times the claims a year of one of the kind a.
    let policy = |row: usize| {
        format!("{},{},{}", ["a", "b"][row % 2], (1 + row % 5) as f64 / 2.0, (1 + row % 5) * (1 + row % 2 * 2))
    };
    folder.write("policies.csv", lines("kind,years,claims", 60, policy));
    let fit = "fit policies.csv --target claims --exposure years --model poisson --features plain --penalty 0";
    assert_eq!(folder.json(fit)["loss"], "poisson");
    folder.write("new.csv", "years,kind\n10,a\n0.5,b\n0,b\n");
    let run = folder.run("predict policies.minrisk new.csv --quantiles 0.5");
    assert_close(&[run.numbers("prediction"), run.numbers("q_0.5")].concat(), &[20.0, 3.0, 0.0].repeat(2), 1e-3);

    folder.write("new.csv", "kind\na\n");
    folder.refuses("predict policies.minrisk new.csv", &["'years'", "exposure"]);
    for (cells, words) in [("a,,1", "missing"), ("a,-1,1", "negative"), ("a,0,1", "is 0"), ("a,1,-2", "not negative")] {
        folder.write("policies.csv", lines("kind,years,claims", 60, policy) + cells);
        folder.refuses(fit, &["line 62", words]);
    }
    folder.refuses(&format!("{fit} --task classification"), &["--task classification", "change one"]);
    folder.refuses(&format!("{fit} --weight years"), &["'years'", "once"]);
}

#[test]
fn quantiles_are_columns_and_a_target_outside_the_loss_is_named() {
    let folder = Folder::new();
    folder.run("fit penguins.csv --target body_mass_g --target year --model ridge --features plain --split random");
    let run = folder.run("predict penguins.minrisk penguins.csv --quantiles 0.9,0.1");
    assert_eq!(run.header(), "body_mass_g,year,body_mass_g_q_0.9,body_mass_g_q_0.1,year_q_0.9,year_q_0.1");
    assert!(run.numbers("year_q_0.1").iter().zip(run.numbers("year_q_0.9")).all(|(&low, high)| low < high));
    folder.refuses("predict penguins.minrisk penguins.csv --quantiles 0.1,0.1", &["twice"]);
    folder.refuses("predict penguins.minrisk penguins.csv --quantiles 90", &["between 0 and 1"]);
    folder.write("sales.csv", lines("x,y", 40, |row| format!("{row}.5,{}", (row + 7) % 30)));
    for loss in ["gamma", "percentage", "tweedie:2.5"] {
        folder.refuses(&format!("fit sales.csv --target y --loss {loss}"), &["line 25", "'y'", loss, "or use"]);
    }
}

#[test]
fn tags_come_from_several_columns_or_from_one() {
    let folder = Folder::new();
    let ticket = |row: usize| {
        let [x, z] = [1, 2].map(|stream| uniform(row, stream));
        let tags: Vec<&str> =
            [(x > 0.5, "billing"), (z > 0.7, "urgent")].iter().filter(|tag| tag.0).map(|tag| tag.1).collect();
        format!("{x},{z},{},{},{}", u8::from(x > 0.5), z > 0.7, tags.join("| "))
    };
    folder.write("tickets.csv", lines("x,z,billing,urgent,tags", 200, ticket));
    let fits =
        ["--target billing --target urgent --ignore tags", "--target tags --tags | --ignore billing --ignore urgent"];
    let [of_columns, of_one] = fits.map(|flags| {
        let fit = folder
            .json(&format!("fit tickets.csv {flags} --model logistic --features plain -o t.minrisk --report t.html"));
        assert!(
            fit["task"] == "classification" && fit["rows"] == 200 && number(&fit["tags"][1]["auc"]["estimate"]) > 0.95,
            "{fit}"
        );
        assert!(number(&folder.json("evaluate t.minrisk tickets.csv")["tags"][0]["recall"]) > 0.9);
        folder.run("predict t.minrisk tickets.csv --proba")
    });
    assert_eq!((of_one.header(), &of_one.out), ("billing,urgent,p_billing,p_urgent", &of_columns.out));
    assert_says(&String::from_utf8(folder.read("t.html")).unwrap(), &["By tag", "urgent"]);

    folder.write("new.csv", "x,z,tags\n0.9,0.1,billing|refund\n0.1,0.1,\n");
    let run = folder.run("evaluate t.minrisk new.csv");
    assert_says(&(run.out + &run.err), &["2 rows", "line 2", "'refund'"]);
    folder.refuses("predict t.minrisk new.csv --coverage 0.9", &["tags", "--proba"]);
    folder.refuses("fit tickets.csv --target tags --tags | --task regression", &["--tags", "change one"]);
    folder.refuses("fit tickets.csv --target tags --target x --tags |", &["one --target"]);
    folder.refuses("fit tickets.csv --target billing --target urgent --loss balanced", &["not for tags"]);
}

#[test]
fn the_positive_class_never_falls_with_an_increasing_column() {
    let (folder, ..) = loans();
    let fit = "fit loans.csv --target status --model boosting";
    let notes = folder.json(&format!("{fit} --increasing RATE --decreasing 2"))["notes"].to_string();
    assert_says(&notes, &["probability of 'bad' never falls with 'rate', and never rises with 'amount'"]);
    folder.write("line.csv", lines("rate,amount", 200, |row| format!("{},{}", row as f64 / 200.0, 9000 - 45 * row)));
    let p = folder.run("predict loans.minrisk line.csv --proba").numbers("p_bad");
    assert!(p.windows(2).all(|pair| pair[0] <= pair[1] + 1e-15) && p[199] > 3.0 * p[0], "{p:?}");
    folder.refuses(&format!("{fit} --increasing rate --decreasing rate"), &["rate", "both"]);
    folder.refuses(&format!("{fit} --increasing status"), &["--increasing", "'status'", "no input"]);
    folder.refuses("fit loans.csv --target status --model knn --increasing rate", &["knn cannot"]);
    folder.refuses("fit penguins.csv --target year --decreasing island", &["--decreasing", "'island'", "numbers"]);
    folder.refuses("fit penguins.csv --target species --increasing year", &["two classes"]);
}

#[test]
#[ignore = "needs MINRISK_DATA"]
fn bad_loans_are_ranked_with_only_a_target() {
    let (folder, data) = (Folder::new(), std::env::var("MINRISK_DATA").unwrap());
    let unzipped =
        std::process::Command::new("gzip").arg("-dc").arg(format!("{data}/suite/lending_club.csv.gz")).output();
    let all = String::from_utf8(unzipped.unwrap().stdout).unwrap();
    for (name, is_test) in [("train.csv", false), ("test.csv", true)] {
        let rows = all.lines().enumerate().filter(|(line, _)| *line == 0 || (line % 4 == 0) == is_test);
        folder.write(name, rows.map(|(_, row)| format!("{row}\n")).collect::<String>());
    }
    let fit = folder.json("fit train.csv --target Class --test test.csv");
    assert!(number(&fit["test"]["ranking"]["auc"]["estimate"]) >= 0.73, "{fit}");
    assert!(number(&folder.json("inspect train.minrisk")["importance"][0]["rise"]["low"]) > 0.0);
}
