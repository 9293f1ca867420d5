//! Fit, predict, evaluate, inspect and simulate.

use crate::support::*;

#[test]
fn a_table_and_a_target_give_a_model_that_every_command_uses() {
    let folder = Folder::new();
    let fit = folder.run("fit penguins.csv --target species");
    let parts =
        ["3 classes", "--no-header", "Candidates", "knn", "95% interval", "constant", "Bayes", "penguins.minrisk"];
    assert_says(&fit.out, &parts);
    assert!(fit.out.lines().count() < 50 && !fit.err.contains('\r'), "{}{}", fit.out, fit.err);

    let answers = folder.run("predict penguins.minrisk penguins.csv --proba --coverage 0.9");
    assert_eq!(answers.header(), "prediction,p_Adelie,p_Chinstrap,p_Gentoo,set");
    let (predictions, truth) = (answers.column("prediction"), PENGUINS.lines().skip(1));
    assert_eq!(predictions.len(), 344);
    let wrong = truth.zip(&predictions).filter(|(line, answer)| !line.starts_with(*answer)).count();
    assert!(wrong < 8, "{wrong}");
    let [a, c, g] = ["p_Adelie", "p_Chinstrap", "p_Gentoo"].map(|name| answers.numbers(name));
    assert!((0..344).all(|row| (a[row] + c[row] + g[row] - 1.0).abs() < 1e-12));
    assert!(answers.column("set").iter().zip(&predictions).all(|(set, answer)| set.split('|').any(|l| l == answer)));

    let evaluated = folder.json("evaluate penguins.minrisk penguins.csv");
    assert_eq!((&evaluated["loss"], &evaluated["rows"]), (&"zero-one".into(), &344.into()));
    assert_close(&[number(&evaluated["risk"]["estimate"])], &[wrong as f64 / 344.0], 1e-15);
    assert_says(&folder.run("evaluate penguins.minrisk penguins.csv").out, &["Confusion matrix", "Gentoo", "recall"]);
    assert_says(&folder.run("inspect penguins.minrisk").out, &["Importance", "Effect of 'bill_length_mm'"]);
}

#[test]
fn json_has_the_fixed_keys_whatever_the_threads() {
    let (folder, line) = (Folder::new(), "fit penguins.csv --target 1 --features plain --test penguins.csv");
    let found = folder.json(&format!("{line} --threads 1"));
    assert_eq!(found, folder.json(&format!("{line} --threads 3")));
    assert_eq!([&found["task"], &found["loss"]], ["classification", "zero-one"]);
    assert_eq!([&found["rows"], &found["test"]["rows"]], [344, 344]);
    for risk in [&found["risk"], &found["test"], &found["candidates"][0]["risk"]] {
        assert!(["low", "estimate", "high"].map(|key| number(&risk[key])).is_sorted(), "{risk}");
    }
    assert_eq!(found["model"], found["candidates"][0]["model"]);
    assert!(number(&found["training_risk"]) < 0.05 && (number(&found["baseline"]["estimate"]) - 0.558).abs() < 0.01);
    assert!(number(&found["bayes_risk"]["low"]) <= number(&found["bayes_risk"]["high"]));
    assert!(found["risk"]["method"].is_string() && found["bayes_risk"]["reliable"].is_boolean());
    assert!(found["warnings"].is_array());
}

#[test]
fn regression_gives_roots_intervals_and_standard_errors() {
    let folder = Folder::new();
    let fit = folder.run("fit penguins.csv --target body_mass_g --model least-squares --features plain -o m");
    assert_says(&fit.out, &["regression", "root"]);
    assert_says(&fit.err, &["line 5", "2 rows", "left out"]);
    let answers = folder.run("predict m penguins.csv --coverage 0.9");
    assert_eq!(answers.header(), "prediction,low,high");
    let [low, answer, high] = ["low", "prediction", "high"].map(|name| answers.numbers(name));
    assert!(answer.len() == 344 && (0..344).all(|row| low[row] < answer[row] && answer[row] < high[row]));
    let upper = folder.run("predict m penguins.csv --loss pinball:0.9").numbers("prediction");
    assert!(upper.iter().zip(&answer).all(|(upper, mean)| upper > mean));

    let coefficients = &folder.json("inspect m")["coefficients"];
    assert_eq!(coefficients[0]["name"], "intercept");
    let male = coefficients.as_array().unwrap().iter().find(|found| found["name"] == "sex=male").unwrap();
    assert!((300.0..500.0).contains(&number(&male["estimate"])) && (30.0..70.0).contains(&number(&male["std_error"])));
    assert_says(&folder.run("inspect m").out, &["standard error", "sex=male"]);
    assert_says(&folder.run("evaluate m penguins.csv").out, &["342 rows", "Residuals", "R²"]);
}

#[test]
fn costs_and_priors_move_the_decision() {
    let folder = Folder::new();
    folder.write("data.csv", folder.run("simulate two-gaussians --rows 2000").out);
    folder.write("costs.csv", "truth,pass,review,stop\n0,0,0.3,1\n1,1,0.3,0\n");
    folder.write("new.csv", "x\n-2\n0.5\n3\n");
    let fit = "fit data.csv --target y --model lda --features plain";
    folder.run(fit);
    assert_eq!(
        folder.run("predict data.minrisk new.csv --costs costs.csv").column("prediction"),
        ["pass", "review", "stop"]
    );
    assert_eq!(folder.run("predict data.minrisk new.csv --priors 0=0.999,1=0.001").column("prediction"), ["0"; 3]);
    let costed = folder.json(&format!("{fit} --costs costs.csv"));
    assert!(costed["loss"] == "costs" && number(&costed["risk"]["estimate"]) < 0.28, "{costed}");
    assert_eq!(folder.run("predict data.minrisk new.csv").column("prediction")[1], "review");
}

#[test]
fn two_models_with_different_columns_are_compared_on_the_same_rows() {
    let folder = Folder::new();
    folder.run(&format!("{FIT_PENGUINS} --ignore island --categorical year"));
    folder.run(&format!("{FIT_PENGUINS} --ignore 3 --ignore 4 --ignore 5 --ignore 6 -o weak"));
    let found = folder.json("evaluate penguins.minrisk penguins.csv --against weak");
    let [own, other] = [&found["risk"], &found["against"]["risk"]].map(|risk| number(&risk["estimate"]));
    assert_close(&[number(&found["against"]["difference"]["estimate"])], &[own - other], 1e-12);
    assert_eq!(other, number(&folder.json("evaluate weak penguins.csv")["risk"]["estimate"]));
    assert_says(
        &folder.pipe(PENGUINS, "evaluate weak - --against penguins.minrisk").out,
        &["The other model is better"],
    );
}

#[test]
fn simulated_rows_can_be_piped_into_a_fit() {
    let folder = Folder::new();
    let sample = folder.run("simulate two-gaussians --rows 2000 --seed 4");
    assert_says(&sample.err, &["0.308538"]);
    assert_eq!(sample.column("y").len(), 2000);
    assert_eq!(sample.out, folder.run("simulate two-gaussians --rows 2000 --seed 4").out);
    assert_ne!(sample.out, folder.run("simulate two-gaussians --rows 2000 --seed 5").out);
    assert_says(
        &folder.pipe(&sample.out, "fit - --target y --model logistic --features plain").out,
        &["model.minrisk"],
    );
    assert_eq!(folder.pipe("x\n0.3\n0.7\n", "predict model.minrisk -").column("prediction"), ["0", "1"]);
}

#[test]
fn many_classes_are_listed_without_a_matrix() {
    let folder = Folder::new();
    folder.write(
        "many.csv",
        lines("x,y", 770, |i| format!("{},class{}", (i % 77) as f64 + (i / 77) as f64 / 7.0, i % 77)),
    );
    folder.run("fit many.csv --target y --model lda --features plain");
    let shown = folder.run("evaluate many.minrisk many.csv").out;
    assert_says(&shown, &["most often mistaken for", "class76"]);
    assert!(shown.lines().all(|line| line.len() <= 120) && shown.lines().count() < 90, "{shown}");
}

#[test]
fn each_help_has_examples() {
    let folder = Folder::new();
    for command in ["", "fit", "predict", "evaluate", "inspect", "simulate"] {
        assert_says(&folder.run(&format!("{command} --help")).out, &["Examples:", &format!("  minrisk {command}")]);
    }
}
