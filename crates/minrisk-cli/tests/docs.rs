//! Every shell and Rust example of the manual and of `--help`, run on small files of the names that they use. It is a
//! program of its own, since it changes the current folder. The Python tests run the Python examples.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The manual's Rust examples, each as it stands there.
#[rustfmt::skip]
fn rust_examples() -> Result<(), Box<dyn std::error::Error>> {
    {
        use minrisk::{Data, Learner, Matrix};

        let data = Data::classes(Matrix::by_rows(&[1.0, 2.0, 5.0, 6.0], 1)?, &["low", "low", "high", "high"])?;
        let model = Learner::logistic().penalty(0.01).fit(&data)?; // or Search::new().run(&data)?, the main job
        model.save("model.minrisk")?;
    }
    {
        use minrisk::{Data, Learner, Matrix, TreeLoss};

        let x: Vec<f64> = (0..400).flat_map(|i| [f64::from(i), f64::from(i % 3)]).collect();
        let y: Vec<f64> = x.chunks(2).map(|row| row[0].sqrt() + f64::from(row[1] == 1.0)).collect();

        let learner = Learner::boosting().trees(500).early_stopping(10).categories(&[1]).increasing(&[0]);
        let model = learner.training_loss(TreeLoss::quantile(0.9)).fit(&Data::numbers(Matrix::by_rows(&x, 2)?, &y)?)?;
        println!("{:?}", model.predict(&Matrix::by_rows(&[100.0, 1.0], 2)?)?.numbers());
    }
    {
        use minrisk::{Column, Data, Matrix, Search};

        // A category is its position among the levels, and NaN is a missing value.
        let columns = vec![Column::number("age"), Column::category("plan", &["free", "paid"])];
        let x: Vec<f64> = (0..200).flat_map(|i| [f64::from(20 + i % 47), f64::from(i % 2)]).collect();
        let y: Vec<&str> = x.chunks(2).map(|row| if row[0] + 20.0 * row[1] > 55.0 { "stays" } else { "leaves" }).collect();

        let model = Search::new().columns(columns).run(&Data::classes(Matrix::by_rows(&x, 2)?, &y)?)?;
        println!("{:?}", model.assessment().map(|found| found.risk));
        assert_eq!(model.predict(&Matrix::by_rows(&[60.0, 1.0], 2)?)?.labels(), ["stays"]);
    }
    {
        use minrisk::Model;
        use minrisk_io::{Cells, PredictOptions, Source};

        let model = Model::load("penguins.minrisk")?;
        let request = [
            ("island", "Biscoe"),
            ("bill_length_mm", "47.5"),
            ("bill_depth_mm", "14.9"),
            ("flipper_length_mm", "217"),
            ("body_mass_g", "5050"),
            ("sex", "NA"),
            ("year", "2009"),
        ];
        let row = request.map(|(name, cell)| (name.into(), Cells::Text(vec![Some(cell.into())])));
        let answers = minrisk_io::predict(&model, Source::Columns(row.into()), &PredictOptions::default())?;
        assert!(matches!(&answers.columns[0].1, Cells::Text(labels) if labels[0].as_deref() == Some("Gentoo")));
    }
    {
        use minrisk::Model;
        use minrisk_io::{Field, RecordPredictor};

        let model = Model::load("penguins.minrisk")?;
        let sizes = [("bill_length_mm", 47.5), ("bill_depth_mm", 14.9), ("flipper_length_mm", 217.0), ("body_mass_g", 5050.0)];
        let others = [("island", Field::Text("Biscoe")), ("sex", Field::Missing), ("year", Field::Number(2009.0))];
        let record = sizes.map(|(name, size)| (name, Field::Number(size))).into_iter().chain(others);

        let mut predictor = RecordPredictor::new(&model)?.expect("a model of numbers and categories");
        let answer = predictor.predict(record, false).and_then(|mut columns| columns.next());
        assert_eq!(answer, Some(("prediction", Field::Text("Gentoo"))));

        let mut prepared = model.prepare()?;
        assert_eq!(prepared.predict(&[0.0, 47.5, 14.9, 217.0, 5050.0, f64::NAN, 2009.0])?.label, Some("Gentoo"));
    }
    {
        use minrisk_io::{FitOptions, PredictOptions};

        let fit = minrisk_io::fit("photos", &FitOptions::default())?; // the cargo feature `media`; texts need none
        let answers = minrisk_io::predict(&fit.model, "new", &PredictOptions::default())?;
        println!("{fit}{:?}", answers.columns);
    }
    Ok(())
}

fn pages() -> Vec<PathBuf> {
    let docs = glob::glob(&format!("{ROOT}/docs/*.md")).unwrap().map(Result::unwrap);
    ["README.md", "CONTRIBUTING.md"].iter().map(|name| Path::new(ROOT).join(name)).chain(docs).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let of_page = |page: &PathBuf| {
        let (text, start) = (fs::read_to_string(page).unwrap(), format!("```{language}\n"));
        text.split(&start).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    pages().iter().flat_map(of_page).collect()
}

/// Runs a line of the shell. A tiny network stands in for the one on the hub.
#[track_caller]
fn run(line: &str) -> String {
    let line =
        line.replace("--encoder dinov2", r#"--encoder "$ROOT/crates/minrisk-media/tests/media/fixtures/dinov2""#);
    let mut shell = Command::new("bash");
    shell.args(["-o", "pipefail", "-c", &format!(r#"minrisk() {{ "$MINRISK" "$@"; }}; {line}"#)]);
    shell.env("MINRISK", env!("CARGO_BIN_EXE_minrisk")).env("ROOT", ROOT).env("MINRISK_CACHE", "cache");
    let output = shell.env("HOME", env::current_dir().unwrap()).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// One table serves under every name, since a format is known by its bytes.
fn make_files() {
    run("mkdir -p examples clicks new .zfunc .config/fish/completions {photos,recordings,clips}/{a,b}");
    let penguins = fs::read_to_string(format!("{ROOT}/examples/penguins.csv")).unwrap();
    let mut table = penguins.lines().next().unwrap().to_owned() + ",default,date,units,topic,price,clicked,y\n";
    for (row, line) in penguins.lines().skip(1).step_by(8).enumerate() {
        let (class, number) = (["good", "bad"][row % 3 % 2], (row * row % 17) as f64 + 0.5);
        table +=
            &format!("{line},{class},{}-03-01,{number},{class},{},{class},{}\n", 1980 + row, row % 7 * 50, row % 5 * 9);
    }
    for name in [
        "loans.xlsx",
        "new.csv",
        "sales.csv",
        "train.csv",
        "test.csv",
        "messages.csv",
        "listings.csv",
        "clicks/1.parquet",
    ] {
        fs::write(name, &table).unwrap();
    }
    for name in ["penguins.csv", "examples/penguins.csv"] {
        fs::write(name, &penguins).unwrap();
    }
    fs::write("costs.csv", "truth,good,bad\ngood,0,1\nbad,5,0\n").unwrap();
    let mut loans = String::from("funded_amnt,int_rate,annual_inc,Class\n");
    for row in 0..400 {
        let (rate, class) = (row * 37 % 101, if row * 37 % 101 + row * row % 67 > 125 { "bad" } else { "good" });
        loans += &format!("{},{}.5,{},{class}\n", 1000 + row * 53 % 97 * 300, rate / 5, 20_000 + row * 71 % 89 * 900);
    }
    for name in ["lending_club.csv", "applications.csv"] {
        fs::write(name, &loans).unwrap();
    }
    fs::write("loan_costs.csv", blocks("csv").into_iter().find(|block| block.contains("funded_amnt")).unwrap())
        .unwrap();
    for (at, speaker) in ["ann", "bob", "cat", "dan"].iter().enumerate() {
        for (class, pitch) in [("a", 300 + 9 * at), ("b", 900 + 9 * at)] {
            let sources = format!("-f lavfi -i color=0x{pitch}{pitch}:s=32x32:d=0.5 -f lavfi -i sine={pitch}:d=0.5");
            let outputs = format!(
                "-frames:v 1 photos/{class}/{at}.png recordings/{class}/0_{speaker}_0.wav clips/{class}/{at}.avi"
            );
            run(&format!("ffmpeg -nostdin -loglevel error {sources} {outputs}"));
        }
    }
    run(
        "cp photos/a/* new; for age in old new; do minrisk fit penguins.csv --target species --model lda -o $age.minrisk; done",
    );
}

#[test]
fn every_example_runs() {
    let folder = tempfile::tempdir().unwrap();
    env::set_current_dir(&folder).unwrap();
    make_files();
    let helps = ["", "fit", "predict", "evaluate", "drift", "serve", "inspect", "simulate", "export", "completions"];
    let helps =
        helps.map(|command| run(&format!("minrisk {command} --help")).split("Examples:").nth(1).unwrap().to_owned());
    for line in blocks("sh").iter().chain(&helps).flat_map(|block| block.lines()).filter(|line| !line.is_empty()) {
        let line = line.trim().replace("cargo run --release --", "minrisk");
        match line.split(' ').next().unwrap() {
            // A server runs until it is stopped. The Python tests start one, on a port that is free.
            "minrisk" if line.starts_with("minrisk serve") => drop(run(&format!("{line} --help"))),
            "curl" => {}
            "minrisk" | "source" => drop(run(&line)),
            // Installing, testing and benchmarking cannot be done from within a test.
            "cargo" | "pip" => {}
            script => assert!(Path::new(ROOT).join(script).is_file(), "{line}"),
        }
    }

    let unindented = |code: &str| code.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    for block in blocks("rust") {
        assert!(unindented(include_str!("docs.rs")).contains(&unindented(&block)), "copy to rust_examples:\n{block}");
    }
    rust_examples().unwrap();
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let content = String::from_utf8_lossy(&fs::read(target).expect(link)).to_lowercase();
            let mut headings = content.lines().filter_map(|line| Some(line.strip_prefix('#')?.split_once(' ')?.1));
            assert!(heading.is_empty() || headings.any(|words| words.replace(' ', "-") == heading), "{link}");
        }
    }
}
