//! What the command writes, and where it will not.

use std::process::{Command, Stdio};

use crate::support::*;

#[test]
fn an_output_may_not_be_an_input_or_out_of_reach() {
    let folder = Folder::new();
    folder.run(FIT_PENGUINS);
    folder.write("test.csv", PENGUINS);
    folder.write("table.minrisk", PENGUINS);
    for line in [
        "fit penguins.csv --target species -o ./penguins.csv",
        "fit penguins.csv --target species --test test.csv -o test.csv",
        "fit table.minrisk --target species",
        "fit *.csv --target species -o test.csv",
        "predict penguins.minrisk penguins.csv -o penguins.csv",
        "predict penguins.minrisk penguins.csv -o penguins.minrisk",
        "predict penguins.minrisk . -o answers.csv",
    ] {
        folder.refuses(line, &["input", "-o"]);
    }
    // The output is checked first, before any work.
    folder.refuses("fit absent.csv --target y -o nowhere/model", &["nowhere", "-o"]);
    folder.refuses("fit penguins.csv --target species -o .", &["folder"]);
}

#[test]
fn a_file_holds_what_standard_output_would() {
    let folder = Folder::new();
    folder.run(FIT_PENGUINS);
    let line = "predict penguins.minrisk penguins.csv --proba";
    assert_eq!(folder.run(&format!("{line} -o answers.csv")).out, "");
    assert_eq!(folder.read("answers.csv"), folder.run(line).out.as_bytes());
    let permissions = |name| folder.path(name).metadata().unwrap().permissions();
    assert_eq!(permissions("answers.csv"), permissions("penguins.csv"));
}

#[cfg(unix)]
#[test]
fn links_are_followed() {
    let folder = Folder::new();
    folder.write("real", "old");
    std::os::unix::fs::symlink("real", folder.path("link")).unwrap();
    std::os::unix::fs::symlink("penguins.csv", folder.path("alias")).unwrap();
    folder.run(&format!("{FIT_PENGUINS} -o link"));
    assert!(folder.path("link").is_symlink() && folder.json("inspect real")["model"] == "lda");
    folder.refuses(&format!("{FIT_PENGUINS} -o alias"), &["input"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_minrisk"));
    command.args(["simulate", "two-gaussians", "--rows", "50000"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8(output.stderr).unwrap().lines().count(), 1, "only the Bayes risk");
}

#[test]
fn formulas_stay_text_and_numbers_stay_numbers() {
    let (folder, labels) = (Folder::new(), ["=1+1", "@sum(a)", "-cmd", "+A1", "-1", "+1", "plain"]);
    folder.write("data.csv", lines("x,y", 70, |i| format!("{},{}", 100 * (i % 7) + i / 7, labels[i % 7])));
    folder.run("fit data.csv --target y --model lda --features plain");
    let answers = folder.run("predict data.minrisk data.csv").column("prediction");
    assert_eq!(answers[..7], ["'=1+1", "'@sum(a)", "'-cmd", "'+A1", "-1", "+1", "plain"]);
}

#[test]
fn control_characters_are_shown_and_not_sent() {
    let folder = Folder::new();
    let line = |i: usize| format!("{i}.5,k\u{e}{},{}", i % 3, if i < 20 { "a\u{1b}[31m" } else { "b\u{9b}2J" });
    folder.write("data.csv", lines("x\u{1b}[0m,c,y", 40, line));
    folder.write("new.csv", "x\u{1b}[0m,c,y\n9000,\u{1b}c,\u{1b}d\n");
    for line in [
        "fit data.csv --target y --model logistic --features plain",
        "evaluate data.minrisk new.csv",
        "inspect data.minrisk",
    ] {
        for run in [folder.run(line), folder.run(&format!("{line} --json"))] {
            let shown = run.out + &run.err;
            assert!(shown.contains("[31m") && !shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
        }
    }
}

#[test]
fn a_report_or_an_export_replaces_nothing_that_it_needs() {
    let folder = Folder::new();
    folder.run(&format!("{FIT_PENGUINS} --report page.html"));
    assert!(folder.read("page.html").starts_with(b"<!DOCTYPE html>"));
    for path in ["penguins.csv", "penguins.minrisk", "absent/page.html", "-"] {
        folder.refuses(&format!("{FIT_PENGUINS} --report {path}"), &[path, "--report"]);
        folder.refuses(&format!("evaluate penguins.minrisk penguins.csv --report {path}"), &[path, "--report"]);
    }
    folder.refuses("export penguins.minrisk -o penguins.minrisk", &["would change the input"]);
    folder.run("export penguins.minrisk -o penguins.onnx");
    assert_says(&String::from_utf8_lossy(&folder.read("penguins.onnx")), &["bill_length_mm", "probabilities"]);
    folder.run(&format!("{FIT_PENGUINS} --text island"));
    folder.refuses("export penguins.minrisk -o penguins.onnx", &["'island' holds texts"]);
}

#[test]
fn every_command_has_examples_and_completions() {
    let folder = Folder::new();
    let commands = ["fit", "predict", "evaluate", "inspect", "simulate", "export", "completions"];
    for command in commands {
        assert_says(
            folder.run(&format!("{command} --help")).out.split("Examples:").nth(1).unwrap(),
            &[&format!("minrisk {command}")],
        );
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_says(&folder.run(&format!("completions {shell}")).out, &[&commands[..], &["encoder"]].concat());
    }
}
