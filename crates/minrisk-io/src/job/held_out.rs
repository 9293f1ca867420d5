//! The out-of-fold answers of a fit, as columns.

use minrisk::{Data, Model};
use minrisk_core::search::Details;

use super::coding::Coder;
use super::media::Setting;
use super::predict::{PredictOptions, answer_columns, expose};
use super::schema::Schema;
use crate::Result;
use crate::table::{Cells, Table};

/// `row`, the `truth` if there is one target, and then the columns of `predict --proba`, in the table's order. `origins`
/// gives the table's row for each row of `data`.
pub(super) fn columns(
    (model, schema, setting): (&Model, &Schema, &Setting),
    details: &Details,
    data: &Data,
    (table, origins): (&Table, &[usize]),
) -> Result<Vec<(String, Cells)>> {
    let origin = |at: u32| origins[details.rows[at as usize] as usize];
    let mut order: Vec<u32> = (0..details.rows.len() as u32).collect();
    order.sort_by_key(|&at| origin(at));
    // A row that was counted several times is written once.
    order.dedup_by_key(|at| origin(*at));
    let rows: Vec<usize> = order.iter().map(|&at| origin(at)).collect();

    let mut columns = vec![("row".into(), Cells::Numbers(rows.iter().map(|&row| (row + 1) as f64).collect()))];
    if let ([target], false) = (&schema.targets[..], model.has_tags()) {
        let labels = table.column(target)?.labels();
        columns.push(("truth".into(), Cells::Text(rows.iter().map(|&row| labels.get(row).map(Into::into)).collect())));
    }
    let options = PredictOptions { probabilities: true, ..PredictOptions::default() };
    let mut answers = answer_columns(&details.predictions(model, data, &order)?, model, schema, &options)?;
    Coder::new(schema, setting).exposures(table, &rows)?.iter().for_each(|exposures| expose(&mut answers, exposures));
    Ok([columns, answers].concat())
}
