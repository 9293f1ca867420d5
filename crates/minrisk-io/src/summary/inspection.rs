//! What a model has learned, for people.

use std::fmt;

use minrisk::figures::{Assessment, Effect};
use minrisk::{Column, Model};

use super::fit::{name, problem, risks};
use super::text::{Units, amount, figure, percent, rest, row, short, table};
use crate::Inspection;
use crate::table::format_date;

const MOST_COEFFICIENTS: usize = 60;
const MOST_COLUMNS: usize = 20;
const MOST_EFFECTS: usize = 5;
/// Of one effect.
const MOST_VALUES: usize = 12;
const MOST_OUTPUTS: usize = 6;

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let model = &self.model;
        name(f, model)?;
        problem(f, model)?;
        let Some(found) = model.assessment() else { return coefficients(f, model) };
        writeln!(f, "\nRisk, by {}", crate::printable(&found.method))?;
        found.dependence.iter().try_for_each(|finding| writeln!(f, "  {}", crate::printable(finding)))?;
        risks(f, found, None, Units::new(model))?;
        writeln!(f, "  {}", crate::printable(&found.advice))?;
        checks(f, model, found)?;
        coefficients(f, model)?;
        importance(f, model, found)?;
        found.effects.iter().take(MOST_EFFECTS).try_for_each(|of_column| effect(f, model, of_column))
    }
}

fn checks(f: &mut fmt::Formatter<'_>, model: &Model, found: &Assessment) -> fmt::Result {
    if found.calibration.is_some() || found.coverage.is_some() {
        writeln!(f, "\nOn held-out rows")?;
    }
    if let Some(calibration) = &found.calibration {
        let before = calibration.uncorrected_error.map(|error| format!(" ({} before correction)", figure(error)));
        writeln!(
            f,
            "  probabilities were off by {} on average{}",
            figure(calibration.error),
            before.unwrap_or_default()
        )?;
    }
    if let Some(coverage) = found.coverage {
        let regions = if model.labels().is_empty() { "intervals" } else { "sets" };
        writeln!(f, "  90% {regions} held the truth in {} of rows", percent(coverage))?;
    }
    Ok(())
}

fn coefficients(f: &mut fmt::Formatter<'_>, model: &Model) -> fmt::Result {
    let all = model.coefficients();
    let Some(first) = all.first() else { return Ok(()) };
    let (has_several, has_errors) = (all.iter().any(|c| c.output != first.output), first.std_error.is_some());
    match has_several {
        true => writeln!(f, "\nCoefficients")?,
        false => writeln!(f, "\nCoefficients of the score for {}", crate::table::names::quote(&first.output))?,
    }
    let line = |output: &str, name: &str, estimate: String, error: String| {
        let output = has_several.then(|| short(output));
        output.into_iter().chain([short(name), estimate]).chain(has_errors.then_some(error)).collect()
    };
    let header = line("score for", "term", "estimate".into(), "standard error".into());
    let lines = all.iter().take(MOST_COEFFICIENTS);
    let lines = lines.map(|c| line(&c.output, &c.name, figure(c.estimate), c.std_error.map_or("-".into(), figure)));
    table(f, if has_several { "<<>" } else { "<>" }, [header].into_iter().chain(lines))?;
    rest(f, all.len(), MOST_COEFFICIENTS)
}

fn importance(f: &mut fmt::Formatter<'_>, model: &Model, found: &Assessment) -> fmt::Result {
    if found.importance.is_empty() {
        return Ok(());
    }
    let units = Units::of_importance(model, found);
    writeln!(f, "\nImportance: the rise in {} when a column is shuffled", units.noun())?;
    let lines = found.importance.iter().take(MOST_COLUMNS);
    let lines =
        lines.map(|of| vec![short(&of.column), units.value(of.rise.estimate), units.range(of.rise.low, of.rise.high)]);
    table(f, "<><", [row(["column", "rise", "95% interval"])].into_iter().chain(lines))?;
    rest(f, found.importance.len(), MOST_COLUMNS)
}

fn effect(f: &mut fmt::Formatter<'_>, model: &Model, effect: &Effect) -> fmt::Result {
    let Some(column) = model.columns().iter().find(|column| column.name() == effect.column) else { return Ok(()) };
    let (names, what, show): (_, _, fn(f64) -> String) = match model.labels() {
        [] => (model.targets(), "answer", amount),
        classes => (classes, "probability", |p| format!("{:.1}%", 100.0 * p)),
    };
    let outputs = most_moved(effect, MOST_OUTPUTS);

    writeln!(f, "\nEffect of {}: the mean {what} when it alone is changed", crate::table::names::quote(column.name()))?;
    let header = [short(column.name())].into_iter().chain(outputs.iter().map(|&k| short(&names[k]))).collect();
    let lines = effect.values.iter().zip(&effect.answers).take(MOST_VALUES).map(|(&value, answers)| {
        let value = spell(column, value).map_or_else(|| figure(value), |text| short(&text));
        [value].into_iter().chain(outputs.iter().map(|&k| show(answers[k]))).collect()
    });
    table(f, "<>", [header].into_iter().chain(lines))?;
    rest(f, effect.values.len(), MOST_VALUES)
}

/// Of many outputs, those that the column moves most, in their own order.
pub fn most_moved(effect: &Effect, count: usize) -> Vec<usize> {
    let spread = |k: usize| {
        let answers = || effect.answers.iter().map(|answers| answers[k]);
        answers().fold(f64::MIN, f64::max) - answers().fold(f64::MAX, f64::min)
    };
    let mut outputs: Vec<usize> = (0..effect.answers.first().map_or(0, Vec::len)).collect();
    outputs.sort_by(|&a, &b| spread(b).total_cmp(&spread(a)));
    outputs.truncate(count);
    outputs.sort_unstable();
    outputs
}

/// A coded value as the user would write it, unless it is a number.
pub fn spell(column: &Column, value: f64) -> Option<String> {
    match column.levels() {
        _ if value.is_nan() => Some("(missing)".into()),
        Some(levels) => Some(levels.get(value as usize).map_or("(other)", String::as_str).to_owned()),
        None => column.is_date().then(|| format_date(value)),
    }
}
