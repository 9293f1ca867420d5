//! A model's risk on a table, alone or beside another model's.

use minrisk::figures::Evaluation;
use minrisk::{Data, Loss, Model, Risk};

use super::coding::Coder;
use super::costs;
use super::schema::Schema;
use crate::table::names::list;
use crate::table::{ReadOptions, Source};
use crate::{Error, Result};

/// How to [`evaluate`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct EvaluateOptions {
    /// `--loss` or `--costs`: the loss to decide and to judge by, if not the model's own.
    pub loss: Option<Loss>,
    /// `--against`: a model to compare with, on the same rows and under the same loss.
    pub against: Option<Model>,
    /// How to read the table, where it differs from the training table.
    pub read: ReadOptions,
}

/// The result of [`evaluate`]. It prints as a summary for people, without the warnings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluated {
    /// The loss that the figures are in.
    pub loss: Loss,
    /// The risk, and the figures for each class or target.
    pub evaluation: Evaluation,
    /// How the other model did.
    pub against: Option<Comparison>,
    /// What the user should check.
    pub warnings: Vec<String>,
}

/// Another model's risk on the same rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// Its risk.
    pub risk: Risk,
    /// The first model's risk less this one's. Below 0, the first is better.
    pub difference: Risk,
}

/// Measures a model's risk on the rows of a table that have a target.
pub fn evaluate(model: &Model, data: impl Into<Source>, options: &EvaluateOptions) -> Result<Evaluated> {
    let schema = Schema::of(model)?;
    let other = options.against.as_ref().map(|other| rival_schema(other, &schema)).transpose()?;
    let table = schema.read_examples(data.into(), &options.read, other.as_ref().map_or(&[], |other| &other.inputs))?;
    let mut warnings = table.warnings().to_vec();
    let data = Coder::new(&schema, &table, &mut warnings).examples()?;
    let loss = options.loss.as_ref().unwrap_or(model.loss());
    let model = model.with_loss(costs::in_labels(loss, data.target.labels(), &mut warnings)?)?;
    let evaluation = measure(&model, &data, &mut warnings)?;

    let compare = |(other, schema): (&Model, Schema)| {
        let mut its_warnings = Vec::new();
        let its_data = Coder::new(&schema, &table, &mut its_warnings).examples()?;
        let other = other.with_loss(costs::in_labels(loss, its_data.target.labels(), &mut its_warnings)?)?;
        its_warnings.retain(|warning| !warnings.contains(warning));
        warnings.extend(its_warnings.iter().map(|warning| format!("for the other model, {warning}")));
        let difference = Risk::difference(&model.losses(&data)?, &other.losses(&its_data)?, &data)?;
        Ok::<_, Error>(Comparison { risk: other.evaluate(&its_data)?.risk, difference })
    };
    let against = options.against.as_ref().zip(other).map(compare).transpose()?;
    Ok(Evaluated { loss: model.loss().clone(), evaluation, against, warnings })
}

/// The other model's inputs, with the first one's weights, groups and times.
fn rival_schema(other: &Model, first: &Schema) -> Result<Schema> {
    let Schema { inputs, classes, targets, sparse, .. } = Schema::of(other)?;
    if targets != first.targets || classes.is_empty() != first.classes.is_empty() {
        let describe = |targets: &[String], classes: &[String]| {
            format!("{} as {}", list(targets.iter(), 6), if classes.is_empty() { "numbers" } else { "classes" })
        };
        let (ours, theirs) = (describe(&first.targets, &first.classes), describe(&targets, &classes));
        return Err(Error::Input(format!("one model predicts {ours} and the other {theirs}; compare two of a kind")));
    }
    Ok(Schema { inputs, classes, sparse, ..first.clone() })
}

pub(super) fn measure(model: &Model, data: &Data, warnings: &mut Vec<String>) -> Result<Evaluation> {
    warnings.extend(model.predict(&data.x)?.warnings().iter().map(ToString::to_string));
    Ok(model.evaluate(data)?)
}
