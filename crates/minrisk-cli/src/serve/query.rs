//! The query of a request, as the flags of `predict`.

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, Command, FromArgMatches};
use minrisk_io::PredictOptions;
use minrisk_io::service::{Parameter, Refusal};
use percent_encoding::percent_decode_str;

use crate::flags::Predict;

/// The flags that a request may give. None of them names a file.
const FLAGS: &[&str] =
    &["proba", "coverage", "loss", "priors", "explain", "carry", "top", "min-precision", "min-recall", "quantiles"];
/// `predict` answers an unseen category with a warning, but a program seldom reads one, so here it takes this parameter.
const UNSEEN: &str = "unseen";

fn command() -> Command {
    Predict::augment_args(Command::new("predict"))
}

pub fn parameters() -> Vec<Parameter> {
    let parameter = |flag: &clap::Arg| {
        let (name, description) = (flag.get_long().filter(|name| FLAGS.contains(name))?, flag.get_help()?);
        Some(Parameter {
            name: name.into(),
            description: description.to_string(),
            is_switch: !flag.get_action().takes_values(),
        })
    };
    let description = "Answer a category that training did not have as the average one, and do not refuse it".into();
    command()
        .get_arguments()
        .filter_map(parameter)
        .chain([Parameter { name: UNSEEN.into(), description, is_switch: true }])
        .collect()
}

pub fn options(query: &str, known: &[Parameter]) -> Result<PredictOptions, Refusal> {
    let (mut args, mut takes_unseen) = (["predict", "MODEL", "DATA"].map(String::from).to_vec(), false);
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let decoded = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
        let (given, value) = pair
            .split_once('=')
            .map_or((decoded(pair), "true".into()), |(name, value)| (decoded(name), decoded(value)));
        let (name, refuse) = (given.replace('_', "-"), |message: String| Refusal::new(400, message).about(&given));
        let parameter = known.iter().find(|parameter| parameter.name == name).ok_or_else(|| {
            let names: Vec<&str> = known.iter().map(|parameter| &*parameter.name).collect();
            refuse(format!("there is no query parameter '{given}'; use {}", names.join(", ")))
        })?;
        match (parameter.is_switch, &*value.to_lowercase()) {
            (false, _) => args.push(format!("--{name}={value}")),
            (true, "true" | "1") if name == UNSEEN => takes_unseen = true,
            (true, "true" | "1") => args.push(format!("--{name}")),
            (true, "false" | "0") => {}
            (true, _) => return Err(refuse(format!("'{given}' is true or false, not '{value}'"))),
        }
    }
    let flags =
        command().try_get_matches_from(args).and_then(|found| Predict::from_arg_matches(&found)).map_err(refusal)?;
    let mut options = flags.options().map_err(|error| Refusal::new(400, error.to_string()))?;
    options.refuses_unseen = !takes_unseen;
    Ok(options)
}

fn refusal(mistake: clap::Error) -> Refusal {
    let flag = mistake.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let name = flag.trim_start_matches('-').split(' ').next().unwrap_or_default();
    let cause = match std::error::Error::source(&mistake) {
        Some(cause) => cause.to_string(),
        None if mistake.kind() == ErrorKind::ArgumentConflict => {
            "it is given twice, or with one that it rules out".into()
        }
        None => mistake.kind().to_string(),
    };
    Refusal::new(400, format!("the query parameter '{name}' is wrong: {cause}")).about(name)
}
