//! A model for use where minrisk is not installed.

use minrisk::Model;
use minrisk_core::model::{Export, to_onnx};

use super::ranks;
use super::schema::Schema;
use crate::table::names::quote;
use crate::table::{Missing, ReadOptions};
use crate::{Error, Result};

/// The bytes of an ONNX file that decides as the model does. Each column is an input of shape [N, 1] under its own
/// name, and the outputs are `prediction` and, for classes, `probabilities`. Texts and files cannot be exported.
///
/// ```
/// use minrisk::{Learner, Simulation};
///
/// let model = Learner::lda().fit(&"two-gaussians".parse::<Simulation>()?.sample(100, 0)?)?;
/// assert!(minrisk_io::onnx(&model)?.len() < 2000);
/// # Ok::<(), minrisk_io::Error>(())
/// ```
pub fn onnx(model: &Model) -> Result<Vec<u8>> {
    export(model, &ExportOptions::default())
}

/// What to [`export`], if not the model as it is. Each is as in [`PredictOptions`](super::PredictOptions).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// `--min-precision`.
    pub min_precision: Option<f64>,
    /// `--min-recall`.
    pub min_recall: Option<f64>,
    /// `--quantiles`: adds the output `quantiles`.
    pub quantiles: Vec<f64>,
}

/// [`onnx`], with options.
pub fn export(model: &Model, options: &ExportOptions) -> Result<Vec<u8>> {
    let model = &ranks::promising(model, options.min_precision, options.min_recall)?;
    let Schema { media, exposure, missing, not_missing, decimal, .. } = Schema::from_model(model)?;
    if let Some(media) = media.first() {
        let (name, medium) = (quote(&media.column), media.map.medium());
        let message = format!(
            "{name} holds {medium}s, which cannot be exported; fit with --ignore {name}, or predict with minrisk"
        );
        return Err(Error::Input(message));
    }
    let (texts, numbers) = Missing::new(&ReadOptions { missing, not_missing, decimal, ..ReadOptions::default() }).all();
    Ok(to_onnx(
        model,
        Export {
            missing_texts: &texts,
            missing_numbers: &numbers,
            exposure: exposure.as_deref(),
            quantiles: &options.quantiles,
        },
    )?)
}
