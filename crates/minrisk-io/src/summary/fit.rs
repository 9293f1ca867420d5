//! What a search found, for people.

use std::fmt;

use minrisk::Model;
use minrisk::figures::{Assessment, Candidate, Evaluation};

use super::plain;
use super::text::{Units, count, figure, paragraph, rest, row, short, table, whole};
use crate::table::names::list;
use crate::{Fit, printable};

const MOST_CANDIDATES: usize = 5;

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (found, units) = (self.assessment(), Units::new(&self.model));
        plain::of_fit(self).iter().chain([&found.advice]).try_for_each(|sentence| paragraph(f, sentence))?;
        writeln!(f)?;
        name(f, &self.model)?;
        risks(f, found, self.test.as_ref(), units)?;
        if found.candidates.len() > 1 {
            writeln!(f, "\nCandidates")?;
            let shown = leading_candidates(found);
            let lines = shown
                .iter()
                .map(|(_, of)| row([&of.model, &units.value(of.risk.estimate), &of.features, &short(&of.setting)]));
            table(f, "<><", [row(["model", "held-out risk", "features", "setting"])].into_iter().chain(lines))?;
            rest(f, found.candidates.len(), shown.len())?;
        }
        writeln!(f, "\nData")?;
        problem(f, &self.model)?;
        if !self.notes.is_empty() {
            writeln!(f, "\nInferred")?;
            self.notes.iter().try_for_each(|note| writeln!(f, "  {}", printable(note)))?;
        }
        Ok(())
    }
}

/// The few that matter, with their positions: the best of each kind of model, or the best of the only kind.
pub fn leading_candidates(Assessment { candidates, .. }: &Assessment) -> Vec<(usize, &Candidate)> {
    let is_one_kind = candidates.iter().all(|of| of.model == candidates[0].model || of.model == "average");
    let leads =
        |&(at, of): &(usize, &Candidate)| is_one_kind || candidates[..at].iter().all(|better| better.model != of.model);
    candidates.iter().enumerate().filter(leads).take(MOST_CANDIDATES).collect()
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
    let rows = model.assessment().map(|found| row(["rows", &whole(found.rows)]));
    let loss = format!("{} (--loss or --costs changes this)", Units::new(model).meaning());
    table(f, "<", rows.into_iter().chain([row(["target", &target]), row(["inputs", &inputs]), row(["loss", &loss])]))
}

/// The model's risk among the figures that give it a scale.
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
    let points =
        found.learning_curve.iter().map(|at| format!("{} at {} rows", units.value(at.risk.estimate), whole(at.rows)));
    lines.extend((points.len() > 0).then(|| row(["learning curve", &points.collect::<Vec<_>>().join("; ")])));
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(f, "\nRoom left")?;
    table(f, "<", lines)
}
