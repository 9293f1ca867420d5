//! Each command: from its flags to the library, and from the result to its output.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use minrisk::Model;
use minrisk_io::{Answers, Cells, DriftOptions, Error, EvaluateOptions, FitOptions, ReadOptions, Result, printable};

use crate::flags::{Command, Completions, Drift, Evaluate, Export, Fit, Flags, Inspect, Predict, Simulate};
use crate::output::Output;
use crate::rows::{Rows, as_csv};
use crate::serve::serve;
use crate::terminal;

/// `args` are those after the program's name.
pub fn run(command: Command, args: &[OsString]) -> Result<()> {
    match command {
        Command::Fit(flags) => fit(*flags, args),
        Command::Predict(flags) => predict(flags),
        Command::Evaluate(flags) => evaluate(flags, args),
        Command::Drift(flags) => drift(flags, args),
        Command::Serve(flags) => serve(flags),
        Command::Inspect(flags) => inspect(flags),
        Command::Simulate(flags) => simulate(flags),
        Command::Export(flags) => export(flags),
        Command::Completions(flags) => completions(flags),
    }
}

fn fit(flags: Fit, args: &[OsString]) -> Result<()> {
    let is_named = flags.output.is_some();
    let path = flags.output.unwrap_or_else(|| default_model_path(&flags.data));
    let inputs = [&flags.data].into_iter().chain(&flags.test).chain(&flags.loss.costs);
    let output = Output::new(&path, "-o", inputs.clone())?;
    if is_named {
        output.check_is_model()?;
    }
    let taken = inputs.chain([&path]);
    let page = flags.report.as_ref().map(|page| Output::new(page, "--report", taken.clone())).transpose()?;
    let answers =
        flags.held_out.map(|file| Output::new(&file, "--held-out", taken.chain(&flags.report))).transpose()?;
    let mut options = FitOptions::default();
    (options.held_out, options.time_limit) = (answers.is_some(), flags.time_limit);
    (options.targets, options.report) = (flags.target, page.is_some());
    options.task = flags.task;
    (options.positive, options.tags, options.exposure) = (flags.positive, flags.tags, flags.exposure);
    options.loss = flags.loss.loss()?;
    options.model = Some(flags.model);
    options.plain_features = flags.features == "plain";
    options.penalty = flags.penalty;
    (options.increasing, options.decreasing) = (flags.increasing, flags.decreasing);
    options.neighbors = flags.neighbors.map(usize::from);
    (options.weight, options.group, options.time) = (flags.weight, flags.group, flags.time);
    (options.count, options.split) = (flags.count, flags.split.parse()?);
    (options.keep, options.text) = (flags.keep, flags.text);
    options.test = flags.test.map(Into::into);
    (options.seed, options.memory) = (flags.seed, flags.memory);
    options.read = ReadOptions {
        ignore: flags.ignore,
        categorical: flags.categorical,
        numeric: flags.numeric,
        ..flags.read.into()
    };
    options.progress = Some(terminal::progress());
    options.progress.iter().for_each(|tell| tell(0.0, "reading"));
    let fit = minrisk_io::fit(&flags.data, &options)?;
    // This clears the bar.
    drop(options);

    let output = if is_named { output } else { output.free_for(&fit.model) };
    output.save(&fit.model.to_bytes())?;
    page.zip(fit.html(&typed(args))).into_iter().try_for_each(|(page, html)| page.save(html.as_bytes()))?;
    answers.zip(fit.held_out.as_ref()).into_iter().try_for_each(|(file, columns)| file.save(&as_csv(columns)))?;
    let saved = format!("Saved the model as {}", printable(&output.path().to_string_lossy()));
    if flags.json {
        terminal::say(&saved);
    }
    report(&fit.warnings, flags.json.then(|| fit.json()), format_args!("{fit}\n{saved}\n"))
}

/// `data/sales.csv.gz` gives `sales.minrisk`.
fn default_model_path(data: &Path) -> PathBuf {
    let plain = if data.extension().is_some_and(|end| end == "gz") { data.with_extension("") } else { data.into() };
    let stem = plain.file_stem().and_then(|stem| stem.to_str());
    format!("{}.minrisk", stem.filter(|stem| *stem != "-" && !stem.contains(['*', '?', '['])).unwrap_or("model")).into()
}

fn predict(flags: Predict) -> Result<()> {
    let inputs = [&flags.model, &flags.data].into_iter().chain(&flags.loss.costs);
    let path = flags.output.clone().filter(|path| path != Path::new("-"));
    let output = path.as_ref().map(|path| Output::new(path, "-o", inputs)).transpose()?;
    let name = path.unwrap_or_else(|| terminal::STANDARD_OUTPUT.into());
    let model = Model::load(&flags.model)?;
    let (data, mut options) = (flags.data.clone(), flags.options()?);
    options.progress = Some(terminal::progress());
    let write = |out: &mut dyn Write, on_terminal: bool| {
        let mut csv = Rows::new(out, on_terminal);
        let take = |columns: Vec<_>| csv.write(&columns).map_err(|source| Error::Io { path: name.clone(), source });
        minrisk_io::predict_blocks(&model, &data, &options, take)
    };
    let warnings = match output {
        Some(output) => output.stream(|out| write(out, false))?,
        None => write(&mut io::stdout().lock(), io::stdout().is_terminal())?,
    };
    terminal::warn(&warnings);
    Ok(())
}

fn evaluate(flags: Evaluate, args: &[OsString]) -> Result<()> {
    let inputs = [&flags.model, &flags.data].into_iter().chain(&flags.against).chain(&flags.loss.costs);
    let page = flags.report.map(|path| Output::new(&path, "--report", inputs)).transpose()?;
    let model = Model::load(&flags.model)?;
    let mut options = EvaluateOptions::default();
    options.report = page.is_some();
    (options.against_answers, options.by) = (flags.against_column.map(Answers::Column), flags.by);
    options.against = flags.against.map(Model::load).transpose()?;
    options.loss = flags.loss.loss()?;
    (options.read, options.progress) = (flags.read.into(), Some(terminal::progress()));
    let evaluated = minrisk_io::evaluate(&model, &flags.data, &options)?;
    page.zip(evaluated.html(&typed(args))).into_iter().try_for_each(|(page, html)| page.save(html.as_bytes()))?;
    report(&evaluated.warnings, flags.json.then(|| evaluated.json()), &evaluated)
}

fn drift(flags: Drift, args: &[OsString]) -> Result<()> {
    let page = flags.report.map(|path| Output::new(&path, "--report", [&flags.model, &flags.data])).transpose()?;
    let mut options = DriftOptions::default();
    (options.read, options.progress) = (flags.read.into(), Some(terminal::progress()));
    let drifted = minrisk_io::drift(&Model::load(&flags.model)?, &flags.data, &options)?;
    page.into_iter().try_for_each(|page| page.save(drifted.html(&typed(args)).as_bytes()))?;
    report(&drifted.warnings, flags.json.then(|| drifted.json()), &drifted)
}

fn inspect(flags: Inspect) -> Result<()> {
    let model = Model::load(&flags.model)?;
    let inspection = minrisk_io::inspect(&model);
    report(model.warnings(), flags.json.then(|| inspection.json()), &inspection)
}

fn simulate(flags: Simulate) -> Result<()> {
    let world = flags.distribution;
    let data = world.sample(flags.rows as usize, flags.seed)?;
    let columns = |rows: Range<usize>| {
        let data = data.select(&rows.map(|row| row as u32).collect::<Vec<_>>());
        let inputs =
            world.columns().into_iter().zip(0..).map(|(name, j)| (name, Cells::Numbers(data.inputs().column(j))));
        inputs.chain([("y".into(), Cells::Numbers(data.targets()))]).collect::<Vec<_>>()
    };
    terminal::say(&format!("The Bayes risk under {} loss is R* = {:.6}", world.loss(), world.bayes_risk()));
    terminal::print(|out| {
        let mut csv = Rows::new(out, false);
        (0..data.rows())
            .step_by(10_000)
            .try_for_each(|start| csv.write(&columns(start..data.rows().min(start + 10_000))))
    })
}

fn export(flags: Export) -> Result<()> {
    let mut options = minrisk_io::ExportOptions::default();
    (options.min_precision, options.min_recall) = (flags.answers.min_precision, flags.answers.min_recall);
    options.quantiles = flags.answers.quantiles;
    Output::new(&flags.output, "-o", [&flags.model])?.save(&minrisk_io::export(&Model::load(&flags.model)?, &options)?)
}

fn completions(flags: Completions) -> Result<()> {
    // The generator panics if its output is closed.
    let mut script = vec![];
    clap_complete::generate(flags.shell, &mut Flags::command(), "minrisk", &mut script);
    terminal::print(|out| out.write_all(&script))
}

/// The command as a POSIX shell would take it.
fn typed(args: &[OsString]) -> String {
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    format!("minrisk {}", shlex::try_join(args.iter().map(|arg| &**arg)).unwrap_or_default())
}

/// The warnings come last, where they are seen.
fn report(warnings: &[impl ToString], json: Option<String>, summary: impl Display) -> Result<()> {
    let printed = terminal::print(|out| match json {
        Some(json) => writeln!(out, "{json}"),
        None => write!(out, "{summary}"),
    });
    terminal::warn(warnings);
    printed
}
