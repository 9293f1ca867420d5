//! Cost files, and cost matrices in a model's own labels.

use minrisk::{Costs, Loss};

use super::labels;
use crate::table::names::{list, quote};
use crate::table::{MISSING_SPELLINGS, ReadOptions, Source, Table, Values};
use crate::{Error, Result};

const SHAPE: &str = "a cost file has the true labels in its first column, the actions in its header and a cost in \
                     every other cell";

/// Reads a cost matrix: the first column holds the true labels, the header the actions, and the cells the costs.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "truth,lend,refuse\ngood,0,1\nbad,5,0\n")?;
/// let costs = minrisk::Costs::new(&["good", "bad"], &["lend", "refuse"], &[0.0, 1.0, 5.0, 0.0])?;
/// assert_eq!(minrisk_io::read_costs(&file)?, costs);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_costs(source: impl Into<Source>) -> Result<Costs> {
    // Actions are often numbers, which would pass for a row of data.
    let not_missing = MISSING_SPELLINGS.into_iter().filter(|text| !text.is_empty()).map(String::from).collect();
    let options =
        ReadOptions { header: Some(true), keep_spelling: vec!["1".into()], not_missing, ..ReadOptions::default() };
    let table = Table::load(source.into(), &options)?;
    let Some((first, actions @ [_, ..])) = table.columns().split_first() else {
        return Err(Error::at(table.source(), format!("there is only one column; {SHAPE}")));
    };
    let (labels, mut truths, mut values) = (first.labels(), Vec::new(), Vec::new());
    for row in 0..table.rows() {
        let no_label = || Error::at(table.place(row), format!("the true label is missing; {SHAPE}"));
        truths.push(labels.get(row).ok_or_else(no_label)?);
        for action in actions {
            match action.values() {
                Values::Numbers(costs) if !costs[row].is_nan() => values.push(costs[row]),
                _ => {
                    let row = super::coding::first_misfit(action).unwrap_or(row);
                    let cell = action.labels().get(row).map_or("an empty cell".into(), quote);
                    return Err(Error::at(table.cell(row, action.name()), format!("{cell} is not a cost; {SHAPE}")));
                }
            }
        }
    }
    let actions: Vec<&str> = actions.iter().map(|action| action.name()).collect();
    Costs::new(&truths, &actions, &values).map_err(|error| Error::at(table.source(), error))
}

/// The loss, with any labels in it spelled as `classes` are.
pub(super) fn in_labels(loss: &Loss, classes: &[String], warnings: &mut Vec<String>) -> Result<Loss> {
    let (Loss::Costs(costs), [_, ..]) = (loss, classes) else { return Ok(loss.clone()) };
    let mut respell = |names: &[String]| {
        let (found, warning) = labels::find(names, classes);
        let warning = warning.map(|warning| format!("in the cost matrix, {warning}"));
        warnings.extend(warning.filter(|warning| !warnings.contains(warning)));
        names.iter().zip(found).map(|(name, class)| class.map_or(name, |class| &classes[class]).clone()).collect()
    };
    let (truths, actions): (Vec<String>, Vec<String>) = (respell(costs.truths()), respell(costs.actions()));
    let has_row: foldhash::HashSet<&String> = truths.iter().collect();
    if let Some(class) = classes.iter().find(|class| !has_row.contains(class)) {
        let (class, truths) = (quote(class), list(truths.iter(), 12));
        return Err(Error::Input(format!(
            "the cost matrix has no row for the class {class}, only for {truths}; add one"
        )));
    }
    Ok(Loss::Costs(Costs::new(&truths, &actions, costs.values())?))
}
