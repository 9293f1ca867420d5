//! A model's risk on a table, for people.

use std::fmt;

use minrisk::Loss;
use minrisk::figures::{ClassFigures, Evaluation};

use super::subgroups;
use super::text::{Units, count, figure, percent, rest, row, short, table};
use crate::{Comparison, Evaluated};

/// A wider confusion matrix does not fit a terminal.
const MOST_IN_MATRIX: usize = 12;
const MOST_CLASSES: usize = 100;

impl fmt::Display for Evaluated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = &self.evaluation;
        let units = Units { loss: &self.loss, of_classes: !found.classes.is_empty() };
        writeln!(f, "{}; loss {}", count(found.rows, "row", "rows"), units.meaning())?;
        let mut lines = vec![units.line_with_interval("risk", &found.risk)];
        if let Some(other) = &self.against {
            let (difference, verdict) = (other.difference, other.verdict());
            let remark = format!("95% interval {}: {verdict}", units.range(difference.low, difference.high));
            lines.push(units.line_with_interval("risk of the other model", &other.risk));
            lines.push(row(["difference", &units.value(difference.estimate), &remark]));
        }
        table(f, "<><", lines)?;
        subgroups::write(f, self, units)?;
        super::ranking::of_evaluation(f, found)?;
        match () {
            () if !found.tags.is_empty() => Ok(()),
            () if found.classes.is_empty() => residuals(f, found),
            () => classes(f, found, units),
        }
    }
}

impl Comparison {
    pub(crate) fn verdict(&self) -> &'static str {
        match (self.difference.high < 0.0, self.difference.low > 0.0) {
            (true, _) => "the first model is better",
            (_, true) => "the other model is better",
            _ => "these rows do not tell the two apart",
        }
    }
}

fn classes(f: &mut fmt::Formatter<'_>, found: &Evaluation, units: Units) -> fmt::Result {
    let mut classes: Vec<&ClassFigures> = found.classes.iter().collect();
    let has_matrix = classes.len().max(found.actions.len()) <= MOST_IN_MATRIX;
    if has_matrix {
        writeln!(f, "\nConfusion matrix")?;
        let header = ["truth \\ answer".into()].into_iter().chain(found.actions.iter().map(|action| short(action)));
        let line = |class: &&ClassFigures| {
            [short(&class.label)].into_iter().chain(class.answers.iter().map(|&count| figure(count))).collect()
        };
        table(f, "<>", [header.collect()].into_iter().chain(classes.iter().map(line)))?;
        writeln!(f, "\nBy class")?;
    } else {
        classes.sort_by(|a, b| b.risk.unwrap_or(f64::MIN).total_cmp(&a.risk.unwrap_or(f64::MIN)));
        writeln!(f, "\nBy class, the highest risk first")?;
    }
    let mut header = row(["class", "rows", "recall", "precision", "risk"]);
    header.extend((!has_matrix).then(|| "most often mistaken for".into()));
    let line = |class: &&ClassFigures| {
        let [recall, precision] = [class.recall, class.precision].map(|share| share.map_or("-".into(), percent));
        let risk = class.risk.map_or("-".into(), |risk| units.value(risk));
        let mut line = vec![short(&class.label), figure(class.count), recall, precision, risk];
        let mistakes = found.actions.iter().zip(&class.answers).filter(|(a, n)| **a != class.label && **n > 0.0);
        let commonest = mistakes.min_by(|a, b| b.1.total_cmp(a.1)).filter(|_| !has_matrix);
        line.extend(commonest.map(|(action, &count)| format!("{} ({})", short(action), figure(count))));
        line
    };
    table(f, "<>>>><", [header].into_iter().chain(classes.iter().take(MOST_CLASSES).map(line)))?;
    rest(f, classes.len(), MOST_CLASSES)?;
    if *units.loss == Loss::ZeroOne {
        writeln!(
            f,
            "  Recall is the share of a class that is found; precision, the share of its answers that are right."
        )?;
    }
    Ok(())
}

fn residuals(f: &mut fmt::Formatter<'_>, found: &Evaluation) -> fmt::Result {
    writeln!(f, "\nResiduals (truth less answer)")?;
    let header = row(["target", "mean", "mean size", "root mean square", "5%", "median", "95%", "R²"]);
    let lines = found.residuals.iter().map(|of| {
        let [low, _, median, _, high] = of.quantiles;
        let figures = [of.mean, of.mean_absolute, of.root_mean_square, low, median, high].map(figure);
        [short(&of.target)].into_iter().chain(figures).chain([of.explained.map_or("-".into(), figure)]).collect()
    });
    table(f, "<>", [header].into_iter().chain(lines))
}
