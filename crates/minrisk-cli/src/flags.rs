//! The command's flags, and its help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use minrisk::{Loss, Search, Simulation};
use minrisk_io::{
    DateOrder, Decimal, Memory, PredictOptions, ReadOptions, Result, Separator, Task, TimeLimit, Top, read_costs,
};

/// Give it examples and what a mistake costs. It returns the predictor with the lowest expected cost, how sure that
/// figure is, and how much room is left.
#[derive(Parser)]
#[command(name = "minrisk", bin_name = "minrisk", version, max_term_width = 120)]
#[command(after_help = "Examples:
  minrisk fit penguins.csv --target species
  minrisk predict penguins.minrisk new.csv -o answers.csv")]
pub struct Flags {
    #[command(subcommand)]
    pub command: Command,
    /// The most threads to use; results do not depend on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    pub threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find the model of lowest risk for a table or a folder of files, and save it
    Fit(Box<Fit>),
    /// Write an answer for each row of a table, as CSV
    Predict(Predict),
    /// Measure a model's risk on a table that has the true answers
    Evaluate(Evaluate),
    /// Find the columns and answers that have moved since training, without the true answers
    Drift(Drift),
    /// Answer JSON records over HTTP
    Serve(Serve),
    /// Show what a model has learned
    Inspect(Inspect),
    /// Draw rows from a distribution whose Bayes risk is known, as CSV
    Simulate(Simulate),
    /// Write a model as an ONNX file, to run where minrisk is not installed
    Export(Export),
    /// Print the script that completes minrisk's flags in a shell
    Completions(Completions),
}

#[derive(Args)]
#[command(after_help = "COL is a column's name, its position from 1, or last.

Examples:
  minrisk fit penguins.csv --target species --report penguins.html
  minrisk fit loans.xlsx --target default --costs costs.csv -o loans.minrisk
  minrisk fit sales.csv --target units --time date --loss pinball:0.9
  minrisk fit photos/ --encoder dinov2
  minrisk fit recordings/ --group '_([a-z]+)_'
  minrisk fit train.csv --target y --test test.csv --model least-squares --features plain")]
pub struct Fit {
    /// The examples: a table (a file, - for standard input, or a folder or quoted pattern of parts), or a folder of
    /// texts, images, sounds or videos with one subfolder for each class
    pub data: PathBuf,
    /// The column to predict; repeat it for several numbers, for tags of 0 and 1, or for one-hot classes
    #[arg(long, value_name = "COL")]
    pub target: Vec<String>,
    /// Where to save the model [default: the data's name with .minrisk, in the current folder; with the target's name
    /// too, if that file holds another]
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// Also write a page with pictures, which needs nothing but a browser
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Also write each tested row's answer by a fit that had not seen it
    #[arg(long, value_name = "FILE.csv")]
    pub held_out: Option<PathBuf>,
    /// Other examples, on which to measure the chosen model
    #[arg(long, value_name = "DATA")]
    pub test: Option<PathBuf>,
    /// What the target is [default: inferred]
    #[arg(long, value_parser = tasks())]
    pub task: Option<Task>,
    /// The target lists each row's tags, parted by this, such as , or |
    #[arg(long, value_name = "SEPARATOR", allow_hyphen_values = true)]
    pub tags: Option<String>,
    /// Of two classes, the one that rankings look for [default: the rarer]
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    pub positive: Option<String>,
    #[command(flatten)]
    pub loss: LossFlags,
    /// Print one JSON object and no summary
    #[arg(long)]
    pub json: bool,

    /// The model to fit; auto tries all that suit the loss
    #[arg(long, help_heading = "Search", default_value = "auto", value_parser = Search::MODELS.to_vec())]
    pub model: String,
    /// plain is numbers as they are and categories one-hot; auto also tries richer features
    #[arg(long, help_heading = "Search", default_value = "auto", value_parser = ["auto", "plain"])]
    pub features: String,
    /// The weight of the penalty beside the mean training loss; 0 is none [default: tuned]
    #[arg(long, help_heading = "Search", value_name = "X", allow_negative_numbers = true, value_parser = penalty)]
    pub penalty: Option<f64>,
    /// The number of neighbours for knn [default: tuned]
    #[arg(long, help_heading = "Search", value_name = "K")]
    pub neighbors: Option<NonZeroUsize>,
    /// The answer, or the probability of the positive class, never falls as this column rises; may be repeated
    #[arg(long, help_heading = "Search", value_name = "COL")]
    pub increasing: Vec<String>,
    /// It never rises as this column does; may be repeated
    #[arg(long, help_heading = "Search", value_name = "COL")]
    pub decreasing: Vec<String>,
    /// Past this, such as 4GB, rows wait on disk and the search runs on a sample [default: half of what is allowed]
    #[arg(long, help_heading = "Search", value_name = "SIZE")]
    pub memory: Option<Memory>,
    /// End within this time, such as 90s or 5m; a long one buys more search [default: as long as the table needs]
    #[arg(long, help_heading = "Search", value_name = "TIME")]
    pub time_limit: Option<TimeLimit>,
    /// Chooses the random splits
    #[arg(long, help_heading = "Search", value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// Leave a column out; may be repeated
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub ignore: Vec<String>,
    /// Use a column although it looks like an identifier; may be repeated
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub keep: Vec<String>,
    /// Read a column as categories although it holds numbers; may be repeated
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub categorical: Vec<String>,
    /// Read a column's digits as amounts although they look like codes or times; may be repeated
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub numeric: Vec<String>,
    /// Read a column as free text although it looks like categories; may be repeated
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub text: Vec<String>,
    /// Each row's weight: how much its loss matters, as with a survey's weights
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub weight: Option<String>,
    /// For how many independent rows each row stands, in a table of counts
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub count: Option<String>,
    /// What the target grows in step with, such as the years that a policy ran; the loss is then poisson by default
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub exposure: Option<String>,
    /// Whether to find copies, dates and shared customers or the like and split by them, or to split at random
    #[arg(long, help_heading = "Columns", default_value = "auto", value_parser = ["auto", "random"])]
    pub split: String,
    /// Keep rows that share this value, such as a patient, on one side of every split; for files, also a regular
    /// expression on their names
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub group: Option<String>,
    /// Test only on rows that are later by this column
    #[arg(long, help_heading = "Columns", value_name = "COL")]
    pub time: Option<String>,
    #[command(flatten)]
    pub read: ReadFlags,
}

#[derive(Args)]
#[command(after_help = "Examples:
  minrisk predict penguins.minrisk new.csv
  minrisk predict penguins.minrisk new.csv --proba --coverage 0.9 -o answers.csv
  minrisk predict penguins.minrisk new.csv --carry island --explain 3
  minrisk predict loans.minrisk new.csv --costs costs.csv --priors good=0.95,bad=0.05")]
pub struct Predict {
    /// A model that fit saved
    pub model: PathBuf,
    /// The rows to answer; columns are matched by name, and others are ignored. Or a file, or a folder of files
    pub data: PathBuf,
    /// Where to write the answers [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Add each class's probability
    #[arg(long)]
    pub proba: bool,
    /// Add a set of labels, or an interval, that holds the truth for this share of rows, such as 0.9
    #[arg(long, value_name = "SHARE")]
    pub coverage: Option<f64>,
    /// Answer the positive class for only so many of the likeliest rows, such as 100 or 5%
    #[arg(long, value_name = "N|SHARE%")]
    pub top: Option<Top>,
    #[command(flatten)]
    pub answers: AnswerFlags,
    #[command(flatten)]
    pub loss: LossFlags,
    /// How common each class is among these rows, if not as in training
    #[arg(long, value_name = "A=0.9,B=0.1", allow_hyphen_values = true, value_parser = priors)]
    pub priors: Option<Priors>,
    /// Add each row's N weightiest columns, and how far each moved its answer from the usual one
    #[arg(long, value_name = "N")]
    pub explain: Option<NonZeroUsize>,
    /// Copy a column, such as an id, into the output; may be repeated
    #[arg(long, value_name = "COL")]
    pub carry: Vec<String>,
    #[command(flatten)]
    pub read: ReadFlags,
}

impl Predict {
    pub fn options(self) -> Result<PredictOptions> {
        let mut options = PredictOptions::default();
        options.probabilities = self.proba;
        options.coverage = self.coverage;
        (options.top, options.quantiles) = (self.top, self.answers.quantiles);
        (options.min_precision, options.min_recall) = (self.answers.min_precision, self.answers.min_recall);
        options.loss = self.loss.loss()?;
        options.priors = self.priors.map(|priors| priors.0).unwrap_or_default();
        (options.explain, options.carry) = (self.explain.map(usize::from), self.carry);
        options.read = self.read.into();
        Ok(options)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  minrisk evaluate penguins.minrisk test.csv --report test.html
  minrisk evaluate penguins.minrisk test.csv --by island
  minrisk evaluate new.minrisk test.csv --against old.minrisk --json")]
pub struct Evaluate {
    /// A model that fit saved
    pub model: PathBuf,
    /// Examples that the model was not fitted on
    pub data: PathBuf,
    /// Also write a page with pictures, which needs nothing but a browser
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Another model, to compare with on the same rows
    #[arg(long, value_name = "MODEL")]
    pub against: Option<PathBuf>,
    /// A column of another tool's answers, to compare with: classes, the positive class's probabilities, or numbers
    #[arg(long, value_name = "COL", conflicts_with = "against")]
    pub against_column: Option<String>,
    /// Also give the risk, calibration and coverage for each value of this column
    #[arg(long, value_name = "COL")]
    pub by: Option<String>,
    #[command(flatten)]
    pub loss: LossFlags,
    /// Print one JSON object and no summary
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub read: ReadFlags,
}

#[derive(Args)]
#[command(after_help = "Unchanged data raises an alarm in at most 5% of runs. The exit status is 0 either way.

Examples:
  minrisk drift penguins.minrisk new.csv --report new.html
  minrisk drift penguins.minrisk new.csv --json")]
pub struct Drift {
    /// A model that fit saved
    pub model: PathBuf,
    /// New rows, with or without their targets
    pub data: PathBuf,
    /// Also write a page with pictures, which needs nothing but a browser
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Print one JSON object and no summary
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub read: ReadFlags,
}

#[derive(Args)]
#[command(
    after_help = "POST /predict takes one JSON record or a list of them, of at most 16 MiB, and predict's flags as
query parameters. GET /openapi.json describes the columns. SIGTERM or Ctrl-C stops it.

Examples:
  minrisk serve penguins.minrisk
  curl 'localhost:8000/predict?proba=true' --data @penguin.json"
)]
pub struct Serve {
    /// A model that fit saved
    pub model: PathBuf,
    /// The address to listen on; with 0.0.0.0, other machines can connect
    #[arg(long, default_value = "127.0.0.1")]
    pub host: String,
    /// With 0, the system chooses one
    #[arg(long, default_value_t = 8000)]
    pub port: u16,
    /// How long a client may take to send the head of a request, to send its body, or to read the answer
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub timeout: u64,
    /// Where the model's pretrained network is, if it has moved; may be repeated
    #[arg(long = "encoder", value_name = "NAME|DIR")]
    pub encoders: Vec<String>,
}

#[derive(Args)]
#[command(after_help = "Examples:
  minrisk inspect penguins.minrisk
  minrisk inspect penguins.minrisk --json")]
pub struct Inspect {
    /// A model that fit saved
    pub model: PathBuf,
    /// Print one JSON object and no summary
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(after_help = "The target is the column y. The Bayes risk goes to standard error.

Examples:
  minrisk simulate two-gaussians --rows 1000 > sample.csv
  minrisk simulate two-gaussians --rows 1000 --seed 2 | minrisk fit - --target y")]
pub struct Simulate {
    /// The distribution to draw from
    #[arg(value_parser = distributions().try_map(|name| name.parse::<Simulation>()))]
    pub distribution: Simulation,
    /// How many rows to draw
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub rows: u32,
    /// Chooses the rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Args)]
#[command(
    after_help = "Each column is an input of shape [N, 1] under its own name: a string for categories, and otherwise a
double. The outputs are prediction and, for classes, probabilities.

Examples:
  minrisk export penguins.minrisk -o penguins.onnx"
)]
pub struct Export {
    /// A model of numbers, dates and categories that fit saved
    pub model: PathBuf,
    /// Where to write it
    #[arg(short, long, value_name = "FILE.onnx")]
    pub output: PathBuf,
    #[command(flatten)]
    pub answers: AnswerFlags,
}

#[derive(Args)]
pub struct AnswerFlags {
    /// Answer the positive class for as many rows as keep this precision, with 95% confidence
    #[arg(long, value_name = "P")]
    pub min_precision: Option<f64>,
    /// Answer the positive class for as few rows as keep this recall, with 95% confidence
    #[arg(long, value_name = "R")]
    pub min_recall: Option<f64>,
    /// Add the target's quantile at each of these levels
    #[arg(long, value_name = "0.1,0.5,0.9", value_delimiter = ',')]
    pub quantiles: Vec<f64>,
}

#[derive(Args)]
#[command(after_help = "Examples:
  source <(minrisk completions bash)
  minrisk completions zsh > ~/.zfunc/_minrisk
  minrisk completions fish > ~/.config/fish/completions/minrisk.fish")]
pub struct Completions {
    /// The shell to write it for
    pub shell: clap_complete::Shell,
}

#[derive(Args)]
pub struct LossFlags {
    #[arg(long, help = format!("What a mistake costs: {}", minrisk_core::decide::loss_names().join(", ")))]
    loss: Option<Loss>,
    /// A CSV of costs, with the true labels in its first column and the actions in its header; a cost may be
    /// a multiple of a column, such as 0.6*amount
    #[arg(long, value_name = "FILE", conflicts_with = "loss")]
    pub costs: Option<PathBuf>,
}

impl LossFlags {
    pub fn loss(&self) -> Result<Option<Loss>> {
        Ok(self.costs.as_ref().map(read_costs).transpose()?.map(Loss::Costs).or_else(|| self.loss.clone()))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading (inferred unless given)")]
pub struct ReadFlags {
    /// The first row is the header
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Another spelling of a missing value; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// A usual spelling of a missing value, such as NA or ?, that is a value here; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    not_missing: Vec<String>,
    /// comma, semicolon, tab, pipe, spaces, none, or a character
    #[arg(long)]
    separator: Option<Separator>,
    /// The decimal mark: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// How to read 01/02/2024: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// A sheet's name, or its position from 1
    #[arg(long)]
    sheet: Option<String>,
    /// The folder in which a column's paths start [default: the table's, or the current one]
    #[arg(long, value_name = "DIR")]
    files: Option<PathBuf>,
    /// A pretrained network as the features: minilm for texts, dinov2 for images, whisper for sounds, another of their
    /// kind on the Hugging Face hub (owner/name or owner/name@revision), or a folder; may be repeated
    #[arg(long = "encoder", value_name = "NAME|DIR")]
    encoders: Vec<String>,
}

impl From<ReadFlags> for ReadOptions {
    fn from(flags: ReadFlags) -> Self {
        let ReadFlags { header, no_header, missing, not_missing, separator, decimal, dates, sheet, files, encoders } =
            flags;
        let header = (header || no_header).then_some(header);
        Self { header, missing, not_missing, separator, decimal, dates, sheet, files, encoders, ..Self::default() }
    }
}

fn tasks() -> impl TypedValueParser<Value = Task> {
    PossibleValuesParser::new(["classification", "regression"]).try_map(|task| task.parse::<Task>())
}

fn distributions() -> PossibleValuesParser {
    let value = |world: &Simulation| PossibleValue::new(world.to_string()).help(world.description());
    PossibleValuesParser::new(Simulation::all().iter().map(value))
}

fn penalty(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|penalty| (0.0..f64::INFINITY).contains(penalty)).ok_or("give a number that is 0 or more")
}

#[derive(Clone)]
pub struct Priors(pub Vec<(String, f64)>);

/// A label may itself hold `=` or `,`, as `<=50K` does, so a pair ends only at `=NUMBER`.
fn priors(text: &str) -> std::result::Result<Priors, &'static str> {
    let (mut pairs, mut pending) = (Vec::new(), String::new());
    for piece in text.split_inclusive(',') {
        pending.push_str(piece);
        let Some((label, share)) = pending.rsplit_once('=') else { continue };
        let Ok(share) = share.trim_end_matches(',').trim().parse() else { continue };
        pairs.push((label.trim().to_owned(), share));
        pending.clear();
    }
    if pending.is_empty() && !pairs.is_empty() { Ok(Priors(pairs)) } else { Err("write them as in good=0.9,bad=0.1") }
}
