//! Files as people save them give the clean file's result.

use crate::support::*;

fn each_line(change: impl Fn(&str) -> String) -> String {
    PENGUINS.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn each_way_of_saving_gives_the_same_fit_and_the_same_answers() {
    let folder = Folder::new();
    let clean = folder.json(FIT_PENGUINS);
    let answers = folder.run("predict penguins.minrisk penguins.csv --proba").out;
    let utf16 = format!("\u{feff}{}", PENGUINS.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let numbered = PENGUINS
        .lines()
        .zip(0..)
        .map(|(line, i)| format!("{},{line}\n", if i > 0 { i.to_string() } else { "".into() }));
    let variants: [(&str, Vec<u8>); 8] = [
        ("Windows", format!("\u{feff}{}", PENGUINS.replace('\n', "\r\n")).into()),
        ("decimal commas", PENGUINS.replace(',', ";").replace('.', ",").into()),
        ("UTF-16", utf16),
        ("a title", format!("Penguins of the Palmer Archipelago\n\n{PENGUINS}\n\n").into()),
        ("padded", PENGUINS.replace(',', " , ").replace("NA", "").into()),
        ("quoted", each_line(|line| format!("\"{}\"", line.replace(',', "\",\""))).into()),
        ("empty columns", each_line(|line| format!("{line},,")).into()),
        ("row numbers", numbered.collect::<String>().into()),
    ];
    for (name, bytes) in variants {
        folder.write("saved.csv", bytes);
        let found = folder.json("fit saved.csv --target species --model lda --features plain");
        assert_eq!([&found["risk"], &found["rows"]], [&clean["risk"], &clean["rows"]], "{name}");
        assert!(folder.run("predict penguins.minrisk saved.csv --proba").out == answers, "{name}");
        assert!(folder.run("predict saved.minrisk penguins.csv --proba").out == answers, "{name}");
    }
}

#[test]
fn a_file_without_a_header_may_have_the_target_or_not() {
    let folder = Folder::new();
    let body = PENGUINS.split_once('\n').unwrap().1;
    let inputs: String = body.lines().map(|line| format!("{}\n", line.split_once(',').unwrap().1)).collect();
    folder.run(FIT_PENGUINS);
    folder.pipe(body, "fit - --target 1 --model lda --features plain -o bare");
    let answers = folder.run("predict penguins.minrisk penguins.csv --proba").out;
    for model in ["penguins.minrisk", "bare"] {
        for text in [body, &inputs, inputs.lines().next().unwrap()] {
            let found = folder.pipe(text, &format!("predict {model} - --proba"));
            assert!(answers.starts_with(&found.out) && found.column("prediction").len() == text.lines().count());
            assert_eq!(found.err.contains("no header"), model != "bare");
        }
    }
}

#[test]
fn no_row_is_dropped_from_the_answers() {
    let folder = Folder::new();
    folder.write("data.csv", lines("x,y", 10, |x| format!("{x},{}", 2 * x)));
    folder.run("fit data.csv --target y --model least-squares --features plain");
    for text in ["x\n1\n\n2\n3\n", "name,x\na,1\n,\nb,2\nTotal,3\n", "x,y\n1,?\n,unknown\n\n2,1\n3,2\n"] {
        let answers = folder.pipe(text, "predict data.minrisk -");
        assert_close(&answers.numbers("prediction"), &[2.0, 9.0, 4.0, 6.0], 1e-12);
        assert_says(&answers.err, &["line 3", "every input is missing"]);
    }
}

#[test]
fn cost_files_are_read_as_saved() {
    let folder = Folder::new();
    folder.run(FIT_PENGUINS);
    let risk = |costs: &str| {
        folder.write("costs.csv", costs);
        let found = folder.json("evaluate penguins.minrisk penguins.csv --costs costs.csv");
        (found["risk"].clone(), found["actions"].clone())
    };
    let clean = risk("truth,Adelie,ask\nAdelie,0,0.5\nChinstrap,20,0.5\nGentoo,1000,0.5\n");
    for saved in [
        "\u{feff};Adelie;ask\r\nGentoo;1000;0,5\r\nAdelie;0;0,5\r\nChinstrap;20;0,5\r\n;;\r\n",
        "Costs of mistakes\n\ntruth,ADELIE,ask\nadelie,$0,$0.50\nchinstrap.,$20,$0.50\n gentoo ,\"$1,000\",$0.50\n",
    ] {
        assert_eq!(risk(saved), clean, "{saved}");
    }
}
