//! What the command writes, and where it will not.

use std::process::Command;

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
fn a_fit_replaces_only_a_model_and_by_default_only_one_of_its_target() {
    let folder = Folder::new();
    folder.write("notes.txt", "precious");
    folder.refuses(&format!("{FIT_PENGUINS} -o notes.txt"), &["notes.txt", "no model"]);
    folder.run(FIT_PENGUINS);
    let (species, of_sex) = (folder.read("penguins.minrisk"), FIT_PENGUINS.replace("species", "sex"));
    folder.write("penguins-sex.minrisk", "precious");
    for _ in 0..2 {
        assert_says(&folder.run(&of_sex).out, &["Saved the model as penguins-sex-2.minrisk"]);
    }
    assert!(folder.read("penguins.minrisk") == species && folder.read("penguins-sex.minrisk") == b"precious");
    assert_says(&folder.run(FIT_PENGUINS).out, &["Saved the model as penguins.minrisk"]);
    folder.run(&format!("{of_sex} -o penguins.minrisk"));
    assert!(folder.read("penguins.minrisk") == folder.read("penguins-sex-2.minrisk"));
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
    folder.write("real", "");
    std::os::unix::fs::symlink("real", folder.path("link")).unwrap();
    std::os::unix::fs::symlink("penguins.csv", folder.path("alias")).unwrap();
    folder.run(&format!("{FIT_PENGUINS} -o link"));
    assert!(folder.path("link").is_symlink() && folder.json("inspect real")["model"] == "lda");
    folder.refuses(&format!("{FIT_PENGUINS} -o alias"), &["input"]);
}

/// Past a limit on the size of files, the system kills a process in the middle of its write. If the process ignores
/// that signal, the write fails, as on a full disk.
#[cfg(unix)]
#[test]
fn a_kill_or_a_full_disk_leaves_the_old_file_whole() {
    let folder = Folder::new();
    folder.run(FIT_PENGUINS);
    for line in ["fit penguins.csv --target sex --model knn", "predict penguins.minrisk penguins.csv --proba"] {
        for (trap, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
            folder.write("old.minrisk", folder.read("penguins.minrisk"));
            let count = || folder.path("").read_dir().unwrap().count();
            let (script, before) =
                (format!("{trap} ulimit -c 0; ulimit -f 4; exec \"$0\" {line} -o old.minrisk"), count());
            let mut shell = Command::new("sh");
            let output = shell
                .args(["-c", &script, env!("CARGO_BIN_EXE_minrisk")])
                .current_dir(folder.path(""))
                .output()
                .unwrap();
            assert_eq!(output.status.code(), status, "{script}");
            assert!(folder.read("old.minrisk") == folder.read("penguins.minrisk"), "{script}");
            if status.is_some() {
                assert_says(&String::from_utf8_lossy(&output.stderr), &["error: old.minrisk", "too large"]);
            }
            assert!(count() == before || (status.is_none() && !cfg!(target_os = "linux")), "{script} left a draft");
        }
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.run(FIT_PENGUINS);
    for line in [
        "fit penguins.csv --target species --model lda --json",
        "predict penguins.minrisk penguins.csv",
        "evaluate penguins.minrisk penguins.csv",
        "inspect penguins.minrisk",
        "simulate two-gaussians --rows 50000",
        "completions bash",
        "--help",
    ] {
        let (mut command, (reader, closed)) = (Command::new(env!("CARGO_BIN_EXE_minrisk")), std::io::pipe().unwrap());
        drop(reader);
        let output = command.args(line.split(' ')).current_dir(folder.path("")).stdout(closed).output().unwrap();
        assert!(output.status.success(), "{line}");
        assert_eq!(String::from_utf8(output.stderr).unwrap(), folder.run(line).err, "{line}");
    }
}

#[test]
fn formulas_stay_text_and_numbers_stay_numbers() {
    let (folder, labels) = (Folder::new(), ["=1+1", "@sum(a)", "-cmd", "+A1", "-1", "+1", "＝A1"]);
    folder.write("data.csv", lines("x,y", 70, |i| format!("{},{}", 100 * (i % 7) + i / 7, labels[i % 7])));
    folder.run("fit data.csv --target y --model lda --features plain");
    let answers = folder.run("predict data.minrisk data.csv").column("prediction");
    assert_eq!(answers[..7], ["'=1+1", "'@sum(a)", "'-cmd", "'+A1", "-1", "+1", "'＝A1"]);

    for (name, text) in [("good", "fine and well"), ("bad", "poor and ill")] {
        (0..6).for_each(|at| folder.write(&format!("=notes/{name}/{at}.txt"), format!("{text} {at}")));
    }
    folder.run("fit =notes --model naive-bayes -o notes.minrisk");
    folder.write("new/=2+2.txt", "fine");
    for data in ["=notes", "new"] {
        assert!(
            !folder
                .run(&format!("predict notes.minrisk {data}"))
                .column("path")
                .iter()
                .any(|path| path.starts_with('='))
        );
    }
}

#[test]
fn control_characters_are_shown_and_not_sent() {
    let folder = Folder::new();
    let is_obeyed = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    let line = |i: usize| format!("{i}.5,k\u{e}{},{}", i % 3, if i < 20 { "a\u{1b}[31m" } else { "b\u{9b}2J\u{202e}" });
    folder.write("data.csv", lines("x\u{1b}[0m,c,y", 40, line));
    folder.write("new.csv", "x\u{1b}[0m,c,y\n9000,\u{1b}c,\u{1b}d\n");
    for line in [
        "fit data.csv --target y --model logistic --features plain",
        "evaluate data.minrisk new.csv",
        "inspect data.minrisk",
    ] {
        for run in [folder.run(line), folder.run(&format!("{line} --json"))] {
            let shown = run.out + &run.err;
            assert!(shown.contains("[31m") && !shown.contains(is_obeyed), "{shown:?}");
        }
    }
    for line in ["fit data.csv --target \u{9b}2J", "fit data.csv --model \u{9b}2J", "inspect \u{9b}2J"] {
        folder.refuses(line, &[r"\u{9b}2J"]);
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
