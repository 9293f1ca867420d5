//! A model's risk on a table, for people.

use std::fmt;

use minrisk::Loss;
use minrisk::figures::{ClassFigures, Evaluation};

use super::text::{Units, amount, count, figure, paragraph, percent, rest, row, short, table};
use super::{plain, subgroups};
use crate::{Comparison, Evaluated};

/// A wider confusion matrix does not fit a terminal.
const MOST_IN_MATRIX: usize = 12;
const MOST_CLASSES: usize = 100;

impl fmt::Display for Evaluated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = &self.evaluation;
        let units = Units::new(&self.model);
        plain::of_evaluation(self).iter().try_for_each(|sentence| paragraph(f, sentence))?;
        writeln!(f, "\n{}; loss {}", count(found.rows, "row", "rows"), units.meaning())?;
        let mut lines = vec![units.line_with_interval("risk", &found.risk)];
        if let Some(other) = &self.against {
            let changes = units.of_changes(other.risk.estimate);
            let name =
                if changes.relative_to.is_some() { "difference in the mean squared error" } else { "difference" };
            lines.push(units.line_with_interval("risk of the other model", &other.risk));
            lines.push(changes.line_with_interval(name, &other.difference));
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
            (true, _) => "This model is better",
            (_, true) => "The other model is better",
            _ => "These rows do not tell the two apart",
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
            [short(&class.label)].into_iter().chain(class.answers.iter().map(|&count| amount(count))).collect()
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
        let mut line = vec![short(&class.label), amount(class.count), recall, precision, risk];
        let mistakes = found.actions.iter().zip(&class.answers).filter(|(a, n)| **a != class.label && **n > 0.0);
        let commonest = mistakes.min_by(|a, b| b.1.total_cmp(a.1)).filter(|_| !has_matrix);
        line.extend(commonest.map(|(action, &count)| format!("{} ({})", short(action), amount(count))));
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
        let figures = [of.mean, of.mean_absolute, of.root_mean_square, low, median, high].map(amount);
        [short(&of.target)].into_iter().chain(figures).chain([of.explained.map_or("-".into(), figure)]).collect()
    });
    table(f, "<>", [header].into_iter().chain(lines))
}
