//! Which columns are the targets, and whether they hold classes or numbers.

use minrisk::Loss;
use minrisk_core::MOST_CLASSES;
use minrisk_core::decide::describe_risk;
use minrisk_core::family::{Predicts, model_predicts};

use super::Task;
use super::whole_numbers::{self, Verdict};
use super::{FitOptions, coding, labels};
use crate::table::names::{list, quote};
use crate::table::{Column, Kind, Table, Values};
use crate::{Error, Result};

/// With more classes than this, each needs two rows on average.
const FEW_CLASSES: usize = 30;
/// Errors are squared and summed, so a target must vary on a scale between these.
const SCALES: [f64; 2] = [1e-150, 1e150];

/// The columns that these COLs name.
pub(super) fn columns<'t>(table: &'t Table, cols: &[String]) -> Result<Vec<&'t Column>> {
    if cols.is_empty() && table.sparse().is_some() {
        return Ok(vec![&table.columns()[0]]);
    } else if cols.is_empty() {
        let names = list(table.columns().iter().map(Column::name), 30);
        let message = format!("say which column to predict with --target NAME, a position or last; there are {names}");
        return Err(Error::at(table.source(), message));
    }
    let mut columns: Vec<&Column> = Vec::new();
    for col in cols {
        let column = table.column(col)?;
        if columns.iter().any(|earlier| earlier.name() == column.name()) {
            return Err(Error::Input(format!("--target names {} twice; keep one", quote(column.name()))));
        }
        columns.push(column);
    }
    Ok(columns)
}

/// The classes of the targets, or none if they are numbers. Several columns are classes only if they are one-hot.
pub(super) fn classes(
    table: &Table,
    targets: &[&Column],
    rows: &[usize],
    options: &FitOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<String>> {
    let asked = asked(options)?;
    let names = list(targets.iter().map(|column| column.name()), 6);
    let [target] = targets else {
        let one_hot = coding::one_hot(table, targets, rows);
        return match (asked, one_hot) {
            (Some(Task::Classification), Err(error)) => Err(error),
            (Some(Task::Regression), _) | (None, Err(_)) => check_scales(table, targets, rows).map(|()| vec![]),
            (_, Ok(_)) => {
                notes.push(format!("{names} are one-hot, so each is a class (--task regression changes this)"));
                Ok(targets.iter().map(|column| column.name().to_owned()).collect())
            }
        };
    };
    let (counts, fail) = (count_values(target, rows), |message: String| Err(Error::at(table.source(), message)));
    let count = if counts.is_empty() { labels::used(&target.labels(), rows).len() } else { counts.len() };
    if count < 2 {
        let only = quote(target.labels().get(rows[0]).unwrap_or_default());
        return fail(format!(
            "the target {names} is {only} in every row, so there is only one class or value and nothing to learn; add \
             other examples, or choose another --target"
        ));
    }
    let task = match (asked, target.kind()) {
        (Some(task), _) => task,
        (None, Kind::Numbers) if table.file(0).is_some() && options.loss != Some(Loss::Squared) => {
            notes.push("the subfolders' numbers are taken for classes (--task regression changes this)".into());
            Task::Classification
        }
        // Digits that look like codes are amounts to a loss or a model of amounts.
        (None, Kind::Labels) if prefers_numbers(options) && count > 2 && coding::first_misfit(target).is_none() => {
            Task::Regression
        }
        (None, Kind::Labels) => Task::Classification,
        (None, Kind::Dates) => {
            return fail(format!(
                "the target {names} holds dates; predict a number of days, or choose another --target"
            ));
        }
        (None, Kind::Numbers) => infer(table, target, (rows, &counts), options, notes),
    };
    if task == Task::Regression {
        return check_scales(table, targets, rows).map(|()| vec![]);
    }
    let remedy = if target.kind() == Kind::Numbers { "pass --task regression" } else { "choose another --target" };

    if count > MOST_CLASSES {
        return fail(format!("the target {names} has {count} classes, past the limit of {MOST_CLASSES}; {remedy}"));
    } else if count > FEW_CLASSES && 2 * count > rows.len() {
        let rows = rows.len();
        return fail(format!("the target {names} has {count} values in {rows} rows, too many for classes; {remedy}"));
    }
    let labels = target.labels();
    let mut classes = labels::used(&labels, rows);
    if let Values::Numbers(values) = target.values() {
        // A spelling such as `1,5` or `$3` is ordered by the value that it was read as.
        let value: foldhash::HashMap<_, _> = rows.iter().map(|&row| (labels.get(row), values[row])).collect();
        classes.sort_by(|a, b| value[&Some(a.as_str())].total_cmp(&value[&Some(b.as_str())]));
    }
    Ok(classes)
}

/// The task that the options leave no choice about.
pub(super) fn asked(options: &FitOptions) -> Result<Option<Task>> {
    let of_task = options.task.map(|task| (task, format!("--task {task}")));
    let of_loss = options.loss.as_ref().and_then(|loss| {
        let flag = if matches!(loss, Loss::Costs(_)) { "--costs".into() } else { format!("--loss {loss}") };
        // Tags are classes to the user.
        let takes_tags = matches!(loss, Loss::ZeroOne | Loss::Log);
        match [true, false].map(|of_classes| describe_risk(loss, of_classes).is_some() && (of_classes || !takes_tags)) {
            [true, false] => Some((Task::Classification, flag)),
            [false, true] => Some((Task::Regression, flag)),
            _ => None,
        }
    });
    let of_model = options.model.as_deref().and_then(|model| match model_predicts(model)? {
        Predicts::Classes => Some((Task::Classification, format!("--model {model}"))),
        Predicts::Numbers => Some((Task::Regression, format!("--model {model}"))),
        Predicts::MainlyNumbers | Predicts::Either => None,
    });
    let of_flags = [
        (options.positive.is_some(), Task::Classification, "--positive"),
        (options.tags.is_some(), Task::Classification, "--tags"),
        (options.exposure.is_some(), Task::Regression, "--exposure"),
    ];
    let of_flags = of_flags.map(|(is_given, task, flag)| is_given.then(|| (task, flag.to_owned())));
    let mut demands = [of_task, of_loss, of_model].into_iter().chain(of_flags).flatten();
    let Some((task, flag)) = demands.next() else { return Ok(None) };
    match demands.find(|(other, _)| *other != task) {
        Some((other, its)) => Err(Error::Input(format!("{flag} is for {task}, but {its} is for {other}; change one"))),
        None => Ok(Some(task)),
    }
}

/// Whether the loss or the model is more usual for numbers, though it takes classes too.
fn prefers_numbers(options: &FitOptions) -> bool {
    options.loss == Some(Loss::Squared) || matches!(options.model.as_deref(), Some("least-squares" | "ridge" | "lasso"))
}

/// The task of one column of numbers, from these rows and the counts of their values.
fn infer(
    table: &Table,
    target: &Column,
    (rows, counts): (&[usize], &[(f64, usize)]),
    options: &FitOptions,
    notes: &mut Vec<String>,
) -> Task {
    let are_slots = || {
        counts.len() <= FEW_CLASSES
            && rows.len() >= 2 * counts.len()
            && target.labels().levels.iter().all(|level| level.contains(':'))
    };
    let Verdict { are_classes, reason } = match counts.len() {
        _ if options.loss == Some(Loss::Squared) => return Task::Regression,
        2 => Verdict { are_classes: true, reason: "two values" },
        _ if prefers_numbers(options) => Verdict { are_classes: false, reason: "numbers" },
        _ if are_slots() => Verdict { are_classes: true, reason: "a few times of day" },
        _ => whole_numbers::judge(table, target, rows, counts),
    };
    let (task, noun, other) = match are_classes {
        true => (Task::Classification, "classes", Task::Regression),
        false => (Task::Regression, "amounts", Task::Classification),
    };
    notes.push(format!("{} holds {reason}, taken for {noun} (--task {other} changes this)", quote(target.name())));
    task
}

/// Each distinct number of these rows, rising, with the count of its rows. There are none in other columns.
fn count_values(column: &Column, rows: &[usize]) -> Vec<(f64, usize)> {
    let Values::Numbers(values) = column.values() else { return vec![] };
    let mut sorted: Vec<f64> = rows.iter().map(|&row| values[row]).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}

fn check_scales(table: &Table, targets: &[&Column], rows: &[usize]) -> Result<()> {
    for target in targets {
        let Values::Numbers(values) = target.values() else { continue };
        let size = rows.iter().map(|&row| values[row].abs()).fold(0.0, f64::max);
        if size != 0.0 && !(SCALES[0]..=SCALES[1]).contains(&size) {
            let (name, too) = (quote(target.name()), if size < 1.0 { "small" } else { "large" });
            let message =
                format!("the target {name} reaches {size:.1e}, too {too} to be squared; give it in another unit");
            return Err(Error::at(table.source(), message));
        }
    }
    Ok(())
}
