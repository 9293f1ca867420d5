//! Results for programs. A figure that is not finite is `null`.

use minrisk::figures::{Assessment, Bias, Evaluation, Subgroup};
use minrisk::{Column, Model, Risk};
use serde_json::{Value, json};

use super::inspection::spell;
use super::ranking;
use crate::printable::is_obeyed;
use crate::{Evaluated, Fit, Inspection, Task};

impl Fit {
    /// One JSON object, as `minrisk fit --json` prints it.
    pub fn json(&self) -> String {
        let mut object = model(&self.model);
        if let Some(test) = &self.test {
            object["test"] = risk(&test.risk);
            object["test"]["rows"] = json!(test.rows);
            ranking::add_json(&mut object["test"], test.ranking.as_ref(), &test.tags, risk);
        }
        object["notes"] = json!(self.notes);
        object["warnings"] = json!(self.warnings);
        print(&object)
    }
}

impl Evaluated {
    /// One JSON object, as `minrisk evaluate --json` prints it.
    pub fn json(&self) -> String {
        let mut object = evaluation(&self.evaluation);
        object["loss"] = json!(self.loss.to_string());
        if let Some(other) = &self.against {
            object["against"] = json!({"risk": risk(&other.risk), "difference": risk(&other.difference)});
        }
        if self.by_column.is_some() {
            object["by"] = each(&self.by, subgroup);
        }
        object["warnings"] = json!(self.warnings);
        print(&object)
    }
}

impl Inspection {
    /// One JSON object, as `minrisk inspect --json` prints it.
    pub fn json(&self) -> String {
        let (mut object, found) = (model(&self.model), self.model.assessment());
        object["columns"] = self.model.columns().iter().zip(crate::job::kinds(&self.model)).map(column).collect();
        object["coefficients"] = each(
            &self.model.coefficients(),
            |of| json!({"name": of.name, "output": of.output, "estimate": of.estimate, "std_error": of.std_error}),
        );
        let importance = found.map_or(&[][..], |found| &found.importance);
        object["importance"] = each(importance, |of| json!({"column": of.column, "rise": risk(&of.rise)}));
        object["effects"] = each(found.map_or(&[][..], |found| &found.effects), |effect| {
            let column = self.model.columns().iter().find(|column| column.name() == effect.column);
            let value = |&value: &f64| column.and_then(|column| spell(column, value)).map_or(json!(value), Value::from);
            json!({"column": effect.column, "values": each(&effect.values, value), "answers": effect.answers})
        });
        object["warnings"] = each(self.model.warnings(), |warning| json!(warning.to_string()));
        print(&object)
    }
}

fn each<T>(items: &[T], value: impl Fn(&T) -> Value) -> Value {
    items.iter().map(value).collect()
}

fn risk(risk: &Risk) -> Value {
    json!({"estimate": risk.estimate, "low": risk.low, "high": risk.high})
}

fn subgroup(of: &Subgroup) -> Value {
    let bias = |of: &Bias| json!({"predicted": of.predicted, "observed": of.observed, "gap": risk(&of.gap)});
    json!({
        "value": of.value,
        "rows": of.rows,
        "risk": risk(&of.risk),
        "calibration": of.calibration.as_ref().map(bias),
        "coverage": of.coverage.as_ref().map(risk),
    })
}

fn column((column, kind): (&Column, String)) -> Value {
    match column.levels() {
        Some(levels) => json!({"name": column.name(), "kind": kind, "levels": levels}),
        None => json!({"name": column.name(), "kind": kind}),
    }
}

fn model(model: &Model) -> Value {
    let mut object = model.assessment().map_or(json!({}), assessment);
    object["task"] = json!(Task::of(model).to_string());
    object["loss"] = json!(model.loss().to_string());
    object["model"] = json!(model.name());
    object["setting"] = json!(model.setting());
    object["targets"] = json!(model.targets());
    object["labels"] = json!(model.labels());
    object
}

fn assessment(found: &Assessment) -> Value {
    let mut object = json!({
        "rows": found.rows,
        "risk": risk(&found.risk),
        "training_risk": found.training_risk,
        "baseline": risk(&found.baseline),
        "bayes_risk": found.bayes_risk.as_ref().map(|bayes| {
            json!({"low": bayes.low, "high": bayes.high, "reliable": bayes.reliable, "doubt": bayes.doubt})
        }),
        "learning_curve": each(&found.learning_curve, |at| json!({"rows": at.rows, "risk": risk(&at.risk)})),
        "advice": found.advice,
        "candidates": each(&found.candidates, |one| {
            json!({"model": one.model, "features": one.features, "setting": one.setting, "risk": risk(&one.risk)})
        }),
        "calibration": found.calibration.as_ref().map(|of| {
            json!({"error": of.error, "uncorrected_error": of.uncorrected_error})
        }),
        "coverage": found.coverage,
    "dependence": found.dependence,
    "entities": found.entities.map(|of| json!({"known": risk(&of.known), "new": risk(&of.new)})),
    });
    object["risk"]["method"] = json!(found.method);
    object["log_loss"] =
        json!(found.log_loss.map(|of| json!({"risk": risk(&of.risk), "baseline": risk(&of.baseline)})));
    ranking::add_json(&mut object, found.ranking.as_ref(), found.tags.as_deref().unwrap_or_default(), risk);
    object
}

fn evaluation(found: &Evaluation) -> Value {
    let mut object = json!({"rows": found.rows, "risk": risk(&found.risk)});
    ranking::add_json(&mut object, found.ranking.as_ref(), &found.tags, risk);
    if found.classes.is_empty() {
        object["residuals"] = each(&found.residuals, |of| {
            json!({
                "target": of.target,
                "mean": of.mean,
                "mean_absolute": of.mean_absolute,
                "root_mean_square": of.root_mean_square,
                "median_absolute": of.sizes[0],
                "quantiles": of.quantiles,
                "explained": of.explained,
            })
        });
    } else {
        object["actions"] = json!(found.actions);
        object["classes"] = each(&found.classes, |of| {
            json!({
                "label": of.label,
                "count": of.count,
                "answers": of.answers,
                "recall": of.recall,
                "precision": of.precision,
                "risk": of.risk,
            })
        });
    }
    object
}

/// JSON need only escape the first 32 control characters, but a terminal obeys the others too.
pub fn print(object: &Value) -> String {
    let mut text = String::new();
    for c in format!("{object:#}").chars() {
        match c {
            ' '.. if is_obeyed(c) => text.push_str(&format!("\\u{:04x}", c as u32)),
            _ => text.push(c),
        }
    }
    text
}
