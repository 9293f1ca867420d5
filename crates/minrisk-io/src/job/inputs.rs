//! Which columns a model learns from.

use minrisk::Split;
use minrisk_core::search::names_an_entity;
use minrisk_media::Medium;

use super::media::{self, Cells, Found, Setting};
use super::{FitOptions, domains, labels};
use crate::table::names::{list, quote};
use crate::table::spelling::words;
use crate::table::{Column, Kind, Labels, Remarks, Table, Values};
use crate::{Error, Result};

/// The last words of names that say that a column identifies its row.
const IDENTIFYING: [&str; 7] = ["id", "uuid", "key", "idx", "row", "rownames", "rowid"];
/// A column with one of these words in its name measures something, even if it counts 1, 2, 3.
const MEASURING: [&str; 13] =
    ["x", "t", "time", "second", "minute", "hour", "day", "week", "month", "year", "age", "period", "step"];

/// Those of `offered` that can say something about a new row: numbers, dates and categories, and then texts and files.
/// `rows` stand for `all_rows`.
pub(super) fn choose<'a>(
    table: &'a Table,
    offered: Vec<&'a Column>,
    (options, setting): (&FitOptions, &Setting),
    (rows, all_rows): (&[usize], usize),
    remarks: &mut Remarks,
) -> Result<(Vec<minrisk::Column>, Vec<Found<'a>>)> {
    let named =
        |cols: &[String]| cols.iter().map(|col| table.column(col).map(Column::name)).collect::<Result<Vec<_>>>();
    // A cost or a constraint that names a column needs it as an input of numbers, whatever it looks like.
    let needed =
        [domains::cost_columns(options.loss.as_ref()), named(&options.increasing)?, named(&options.decreasing)?]
            .concat();
    let kept = [named(&options.keep)?, named(options.time.as_slice())?, needed.clone()].concat();
    let amounts = [named(&options.read.numeric)?, named(options.time.as_slice())?, needed.clone()].concat();
    let texts = named(&options.text)?;
    let categories: Vec<&str> =
        options.read.categorical.iter().filter_map(|col| Some(table.column(col).ok()?.name())).collect();
    let (constant, mut varied): (Vec<_>, Vec<_>) =
        offered.into_iter().partition(|column| is_constant(column, rows) && !needed.contains(&column.name()));
    let constant_names = list(constant.iter().map(|column| column.name()), 8);
    if varied.is_empty() {
        let cause = match constant.is_empty() {
            true => "no column is left to predict from; add one, or check --ignore and --separator".into(),
            false => format!("no input differs between rows ({constant_names}); add a column that does"),
        };
        return Err(Error::at(table.source(), cause));
    } else if !constant.is_empty() {
        remarks.notes.push(format!("left out as empty or the same in every row: {constant_names}"));
    }

    let (mut vectors, mut unfound) = (vec![], None);
    let vector = |column: &'a Column, (medium, are_paths)| Found {
        name: column.name(),
        cells: Cells::new(table, column, are_paths, setting),
        medium,
    };
    varied.retain(|&column| {
        let (Values::Labels(labels), name) = (column.values(), column.name()) else { return true };
        let found = match media::medium(labels) {
            _ if texts.contains(&name) => (Medium::Text, false),
            Some(found) if !categories.contains(&name) => found,
            _ => return true,
        };
        let vector = vector(column, found);
        if found.1 && !vector.cells.finds_files() {
            let (name, first) = (quote(name), quote(&labels.levels[0]));
            let message =
                format!("{name} names files such as {first}, which are not found; give their folder with --files");
            remarks.warnings.push(unfound.insert(message).clone());
            return true;
        }
        vectors.push(vector);
        false
    });

    let reason = |column: &&Column| why_identifier(column, rows, all_rows).filter(|_| !kept.contains(&column.name()));
    let reasons: Vec<Option<&str>> = varied.iter().map(reason).collect();
    if reasons.contains(&None) || !vectors.is_empty() {
        let mut reasons = reasons.into_iter();
        varied.retain(|column| {
            let Some(reason) = reasons.next().flatten() else { return true };
            let name = quote(column.name());
            let warning = format!("{name} {reason}, so it is left out as an identifier (--keep {name} keeps it)");
            remarks.warnings.push(warning);
            false
        });
    } else if let Some(message) = unfound {
        return Err(Error::at(table.source(), message));
    } else {
        // With nothing else to go on, the spelling of a name or a code may tell something.
        let spelled =
            varied.extract_if(.., |column| column.kind() == Kind::Labels && !categories.contains(&column.name()));
        vectors.extend(spelled.map(|column| vector(column, (Medium::Text, false))));
    }
    let describe = |column: &Column| match column.values() {
        Values::Numbers(values)
            if options.split == Split::Auto
                && !amounts.contains(&column.name())
                && numbers_entities(column.name(), values, rows) =>
        {
            let name = quote(column.name());
            remarks.notes.push(format!(
                "{name} is taken for the names of groups, and not for amounts (--numeric {name} changes this)"
            ));
            minrisk::Column::category(column.name(), &labels::used(&column.labels(), rows))
        }
        Values::Numbers(_) => minrisk::Column::number(column.name()),
        Values::Dates(_) => minrisk::Column::date(column.name()),
        Values::Labels(levels) => minrisk::Column::category(column.name(), &labels::used(levels, rows)),
    };
    Ok((varied.into_iter().map(describe).collect(), vectors))
}

/// Whether these are the numbers of customers or the like, each of whom has several rows.
fn numbers_entities(name: &str, values: &[f64], rows: &[usize]) -> bool {
    /// With fewer values, such a column more likely holds a flag or a grade.
    const FEWEST_ENTITIES: usize = 5;
    let present = || rows.iter().map(|&row| values[row]).filter(|value| !value.is_nan());
    let distinct = || present().map(f64::to_bits).collect::<foldhash::HashSet<u64>>().len();
    names_an_entity(name)
        && present().all(|value| value.fract() == 0.0)
        && (FEWEST_ENTITIES..rows.len()).contains(&distinct())
}

/// One value and some missing ones are not constant: being missing may be what matters.
fn is_constant(column: &Column, rows: &[usize]) -> bool {
    match column.values() {
        Values::Labels(Labels { codes, .. }) => rows.iter().all(|&row| codes[row] == codes[rows[0]]),
        Values::Numbers(values) | Values::Dates(values) => {
            let first = values[rows[0]];
            rows.iter().all(|&row| values[row] == first || (values[row].is_nan() && first.is_nan()))
        }
    }
}

fn why_identifier(column: &Column, rows: &[usize], all_rows: usize) -> Option<&'static str> {
    const DISTINCT: &str = "differs in nearly every row";
    // A few repeated rows do not make an identifier a category.
    let nearly_all = |distinct: usize, present: usize| present >= 10 && 20 * distinct >= 19 * present;
    match column.values() {
        Values::Dates(_) => None,
        Values::Labels(levels) => {
            let counts = labels::counts(levels, rows);
            let (distinct, present) = (counts.iter().filter(|&&count| count > 0).count(), counts.iter().sum());
            (nearly_all(distinct, present) && 2 * present > rows.len()).then_some(DISTINCT)
        }
        Values::Numbers(values) => {
            let (values, words) = (|| rows.iter().map(|&row| values[row]), words(column.name()));
            if !values().all(|value| value >= 0.0 && value.fract() == 0.0) {
                return None;
            }
            if words.last().is_some_and(|word| IDENTIFYING.contains(&word.as_str())) {
                let distinct: foldhash::HashSet<u64> = values().map(f64::to_bits).collect();
                return nearly_all(distinct.len(), rows.len()).then_some(DISTINCT);
            }
            let measures = words.iter().any(|word| MEASURING.contains(&word.trim_end_matches('s')));
            // Row numbers have gaps once some rows are filtered out.
            let counts = values().is_sorted_by(|a, b| a < b) && values().all(|value| value <= 1.5 * all_rows as f64);
            (rows.len() >= 50 && counts && !measures).then_some("numbers the rows")
        }
    }
}
