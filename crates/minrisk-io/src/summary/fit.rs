//! What a search found, for people.

use std::fmt;

use minrisk::Model;
use minrisk::figures::{Assessment, Evaluation};

use super::text::{Units, count, figure, row, table};
use crate::table::names::list;
use crate::{Fit, printable};

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (found, units) = (self.assessment(), units(&self.model));
        writeln!(f, "Data")?;
        problem(f, &self.model)?;
        if !self.notes.is_empty() {
            writeln!(f, "\nInferred")?;
            self.notes.iter().try_for_each(|note| writeln!(f, "  {}", printable(note)))?;
        }
        if found.candidates.len() > 1 {
            writeln!(f, "\nCandidates")?;
            let lines = found.candidates.iter().map(|candidate| {
                row([&candidate.model, &units.value(candidate.risk.estimate), &candidate.features, &candidate.setting])
            });
            table(f, "<><", [row(["model", "held-out risk", "features", "setting"])].into_iter().chain(lines))?;
        }
        writeln!(f)?;
        name(f, &self.model)?;
        risks(f, found, self.test.as_ref(), units)
    }
}

pub fn units(model: &Model) -> Units<'_> {
    Units { loss: model.loss(), of_classes: !model.labels().is_empty() }
}

pub fn name(f: &mut fmt::Formatter<'_>, model: &Model) -> fmt::Result {
    match model.setting() {
        "" => writeln!(f, "Model: {}", printable(model.name())),
        setting => writeln!(f, "Model: {} ({})", printable(model.name()), printable(setting)),
    }
}

/// What is predicted, from what, and at what cost.
pub fn problem(f: &mut fmt::Formatter<'_>, model: &Model) -> fmt::Result {
    let (targets, classes, columns) = (list(model.targets().iter(), 6), model.labels(), model.columns());
    let target = match classes.len() {
        0 if model.has_tags() => format!("{}: {targets}", count(model.targets().len(), "tag", "tags")),
        0 => format!("{targets}, regression"),
        k => format!("{targets}, classification into {k} classes: {}", list(classes.iter(), 4)),
    };
    let mut all = crate::job::kinds(model);
    all.sort_by_key(|kind| {
        (["number", "category", "date"].iter().position(|first| first == kind).unwrap_or(3), kind.clone())
    });
    let counted = |run: &[String]| match run[0].as_str() {
        "category" => format!("{} of categories", run.len()),
        kind => format!("{} of {kind}s", run.len()),
    };
    let kinds: Vec<String> = all.chunk_by(String::eq).map(counted).collect();
    let inputs = format!("{}: {}", count(columns.len(), "column", "columns"), kinds.join(", "));
    let rows = model.assessment().map(|found| row(["rows", &found.rows.to_string()]));
    let loss = format!("{} (--loss or --costs changes this)", units(model).meaning());
    table(f, "<", rows.into_iter().chain([row(["target", &target]), row(["inputs", &inputs]), row(["loss", &loss])]))
}

/// The model's risk among the figures that give it a scale, and then the advice.
pub fn risks(f: &mut fmt::Formatter<'_>, found: &Assessment, test: Option<&Evaluation>, units: Units) -> fmt::Result {
    let mut lines = vec![units.line_with_interval("risk on new rows", &found.risk)];
    for (name, risk) in
        found.entities.iter().flat_map(|of| [("  of known groups", of.known), ("  of new groups", of.new)])
    {
        lines.push(units.line_with_interval(name, &risk));
    }
    lines.extend(test.map(|test| {
        units.line_with_interval(&format!("risk on {}", count(test.rows, "test row", "test rows")), &test.risk)
    }));
    lines.push(units.line("risk on its training rows", found.training_risk));
    lines.push(units.line("risk of the best constant answer", found.baseline.estimate));
    table(f, "<><", lines)?;
    super::ranking::of_fit(f, found, test)?;

    writeln!(f, "\nRoom left")?;
    let mut lines = Vec::new();
    if let Some(log_loss) = &found.log_loss {
        let [own, constant] = [log_loss.risk, log_loss.baseline].map(|risk| figure(risk.estimate));
        lines.push(row([
            "log loss, which the advice goes by",
            &format!("{own}, against {constant} for constant probabilities"),
        ]));
    }
    if let Some(bayes) = &found.bayes_risk {
        let doubt = bayes.doubt.as_ref().map(|doubt| format!(": {doubt}")).unwrap_or_default();
        lines.push(row(["lowest possible (Bayes) risk", &units.range(bayes.low, bayes.high)]));
        lines.extend((!bayes.reliable).then(|| row(["", &format!("the low end is unreliable{doubt}")])));
    }
    let points = found.learning_curve.iter().map(|at| format!("{} at {} rows", units.value(at.risk.estimate), at.rows));
    lines.extend((points.len() > 0).then(|| row(["learning curve", &points.collect::<Vec<_>>().join(", ")])));
    if !lines.is_empty() {
        table(f, "<", lines)?;
    }
    writeln!(f, "  {}", printable(&found.advice))
}
