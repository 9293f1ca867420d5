//! Whether the rows of a table are still like a model's training rows.

use minrisk::Model;
use minrisk::figures::Drift;
use minrisk_core::model::DriftTally;

use super::Progress;
use super::coding::{Coder, counts};
use super::media::Setting;
use super::schema::Schema;
use super::warnings::Warnings;
use crate::Result;
use crate::table::{Blocks, ReadOptions, Source};

/// How to look for [`drift`].
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct DriftOptions {
    /// How to read the table, where it differs from the training table.
    pub read: ReadOptions,
    /// Whom to tell how the reading of texts and files is going.
    pub progress: Option<Progress>,
}

/// The result of [`drift`]. It prints as a summary for people, without the warnings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Drifted {
    /// What has moved, and by how much.
    pub drift: Drift,
    /// What the user should check.
    pub warnings: Vec<String>,
    pub(crate) model: Model,
    /// What was inferred of the table.
    pub(crate) notes: Vec<String>,
}

/// Finds the columns and the answers that have moved since training. The table needs no targets.
///
/// ```
/// let penguins = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/penguins.csv");
/// let mut options = minrisk_io::FitOptions::default();
/// (options.targets, options.model) = (vec!["species".into()], Some("lda".into()));
/// let model = minrisk_io::fit(penguins, &options)?.model;
/// assert!(!minrisk_io::drift(&model, penguins, &Default::default())?.drift.has_moved());
/// # Ok::<(), minrisk_io::Error>(())
/// ```
pub fn drift(model: &Model, data: impl Into<Source>, options: &DriftOptions) -> Result<Drifted> {
    let mut tally = DriftTally::new(model)?;
    let (schema, setting) = (Schema::ready(model, &options.read)?, Setting::new(&options.read, &options.progress));
    let (mut coder, mut of_rows) = (Coder::new(&schema, &setting), Warnings::default());
    let blocks = schema.read_inputs(data.into(), &options.read)?;
    let notes = blocks.0.notes().to_vec();
    Blocks::visit(blocks, |table| {
        let ((x, damaged), rows) = (coder.inputs(&table)?, (0..table.rows()).collect::<Vec<_>>());
        let column = schema.count.as_ref().and_then(|name| table.column(name).ok());
        let mut counts = column.map_or_else(|| Ok(vec![1.0; rows.len()]), |column| counts(&table, column, &rows))?;
        damaged.iter().for_each(|&row| counts[row] = 0.0);
        of_rows.add(table.warnings().to_vec());
        Ok(tally.add(&x, Some(&counts))?)
    })?;
    coder.check_any()?;
    let drift = tally.finish()?;
    let mut warnings = [coder.warnings(), of_rows.into_list()].concat();
    if drift.columns.is_empty() {
        warnings
            .push("the model keeps no summaries of so many sparse columns, so only its answers are compared".into());
    }
    Ok(Drifted { drift, warnings, model: model.clone(), notes })
}
