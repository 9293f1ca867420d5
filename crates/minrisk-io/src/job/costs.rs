//! Cost files, and cost matrices in a model's own labels.

use minrisk::{Costs, Loss};

use super::labels;
use crate::table::names::{list, quote};
use crate::table::{Kind, MISSING_SPELLINGS, ReadOptions, Source, Table, Values};
use crate::{Error, Result};

const SHAPE: &str = "a cost file has the true labels in its first column, the actions in its header and a cost in \
                     every other cell";
const CELL: &str = "a number, a column's name, or a multiple of one such as 0.6*amount";

/// Reads a cost matrix: the first column holds the true labels, the header the actions, and the cells the costs. A cost
/// is a number, the name of an input column, or a multiple of one.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "truth,lend,refuse\ngood,0,1\nbad,0.6*amount,0\n")?;
/// let costs = minrisk::Costs::new(&["good", "bad"], &["lend", "refuse"], &[0.0, 1.0, 0.6, 0.0])?;
/// assert_eq!(minrisk_io::read_costs(&file)?, costs.times("bad", "lend", "amount")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_costs(source: impl Into<Source>) -> Result<Costs> {
    // Actions are often numbers, which would pass for a row of data.
    let not_missing = MISSING_SPELLINGS.into_iter().filter(|text| !text.is_empty()).map(String::from).collect();
    // Once a column is expected, a name among the numbers of another is no error.
    let (keep_spelling, expected) = (vec!["1".into()], vec![("truth".into(), Kind::Labels)]);
    let options = ReadOptions { header: Some(true), keep_spelling, expected, not_missing, ..ReadOptions::default() };
    let table = Table::load(source.into(), &options)?;
    let Some((first, actions @ [_, ..])) = table.columns().split_first() else {
        return Err(Error::at(table.source(), format!("there is only one column; {SHAPE}")));
    };
    let (labels, mut truths, mut cells) = (first.labels(), Vec::new(), Vec::new());
    for row in 0..table.rows() {
        let no_label = || Error::at(table.place(row), format!("the true label is missing; {SHAPE}"));
        truths.push(labels.get(row).ok_or_else(no_label)?);
        for action in actions {
            let cell = match action.values() {
                Values::Numbers(costs) => (!costs[row].is_nan()).then_some(Cost { multiple: costs[row], column: None }),
                Values::Labels(texts) => texts.get(row).and_then(Cost::parse),
                Values::Dates(_) => None,
            };
            cells.push(cell.ok_or_else(|| {
                let cell = action.labels().get(row).map_or("an empty cell".into(), quote);
                Error::at(table.cell(row, action.name()), format!("{cell} is not a cost; {SHAPE}: {CELL}"))
            })?);
        }
    }
    let actions: Vec<&str> = actions.iter().map(|action| action.name()).collect();
    matrix(&truths, &actions, &cells).map_err(|error| Error::at(table.source(), error))
}

/// A cost matrix whose cells are written as in [a cost file](read_costs), with a row of them for each true label.
///
/// ```
/// let costs = minrisk_io::parse_costs(&["good", "bad"], &["lend", "refuse"], &["0", "interest", "0.6*amount", "0"])?;
/// assert_eq!(costs.values(), [0.0, 1.0, 0.6, 0.0]);
/// # Ok::<(), minrisk_io::Error>(())
/// ```
pub fn parse_costs(
    truths: &[impl AsRef<str>],
    actions: &[impl AsRef<str>],
    cells: &[impl AsRef<str>],
) -> Result<Costs> {
    let cells = cells.iter().map(|cell| {
        Cost::parse(cell.as_ref())
            .ok_or_else(|| Error::Input(format!("{} is not a cost; give {CELL}", quote(cell.as_ref()))))
    });
    matrix(truths, actions, &cells.collect::<Result<Vec<_>>>()?)
}

/// One cell of a cost matrix.
struct Cost<'a> {
    multiple: f64,
    column: Option<&'a str>,
}

impl<'a> Cost<'a> {
    /// From `5`, `amount`, `-amount`, `0.6*amount` or `amount*0.6`.
    fn parse(text: &'a str) -> Option<Self> {
        let times = |multiple: f64, name: &'a str| {
            let is_name = name.contains(char::is_alphabetic) && !name.contains('*') && name.parse::<f64>().is_err();
            is_name.then_some(Self { multiple, column: Some(name.trim()) })
        };
        match (number(text), text.split_once('*')) {
            (Some(multiple), _) => Some(Self { multiple, column: None }),
            (None, Some((left, right))) => match number(left) {
                Some(multiple) => times(multiple, right),
                None => times(number(right)?, left),
            },
            (None, None) => {
                text.trim().strip_prefix('-').map_or_else(|| times(1.0, text.trim()), |name| times(-1.0, name))
            }
        }
    }
}

/// With a decimal point or comma, or as a percentage. `1,200` could be either, and is neither.
fn number(text: &str) -> Option<f64> {
    let (digits, unit) = text.trim().strip_suffix('%').map_or((text.trim(), 1.0), |digits| (digits.trim_end(), 100.0));
    let may_be_thousands =
        digits.split_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && !whole.starts_with('0'));
    digits.replacen(',', ".", 1).parse::<f64>().ok().filter(|x| x.is_finite() && !may_be_thousands).map(|x| x / unit)
}

fn matrix(truths: &[impl AsRef<str>], actions: &[impl AsRef<str>], cells: &[Cost]) -> Result<Costs> {
    let truths: Vec<&str> = truths.iter().map(AsRef::as_ref).collect();
    let actions: Vec<&str> = actions.iter().map(AsRef::as_ref).collect();
    let mut costs = Costs::new(&truths, &actions, &cells.iter().map(|cell| cell.multiple).collect::<Vec<_>>())?;
    for (at, column) in cells.iter().enumerate().filter_map(|(at, cell)| Some((at, cell.column?))) {
        costs = costs.times(truths[at / actions.len()], actions[at % actions.len()], column)?;
    }
    Ok(costs)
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
    let cells = costs
        .values()
        .iter()
        .zip(costs.columns())
        .map(|(&multiple, column)| Cost { multiple, column: column.as_deref() });
    Ok(Loss::Costs(matrix(&truths, &actions, &cells.collect::<Vec<_>>())?))
}
