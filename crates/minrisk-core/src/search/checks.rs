//! Signs that a result will be too good to be true, or too unsure.

use minrisk_kernels::parallel::each;

use crate::{
    data::{Data, Target, rows_by_code},
    dataset::Dataset,
    error::Warning,
    family::{Form, linear::LinearSettings},
    features::{Column, Features, Inputs, Term, scalars},
    objective::Squared,
    random::spread,
};

/// With fewer rows, a column may sort the targets by chance.
const FEWEST_FOR_A_LEAK: usize = 30;
/// A leak is exact, so a sample of this size shows it.
const LEAK_ROWS: usize = 3000;
/// A weighted sum is looked for among at most so many features, with three rows for each.
const MOST_LEAK_FEATURES: usize = 500;
/// The share of the target's variance that a leak may leave, and the least that a column of it must explain.
const LEFT_BY_A_LEAK: f64 = 1e-5;
const PART_OF_A_LEAK: f64 = 1e-4;
/// A class needs a row in each of five folds.
const FEWEST_OF_A_CLASS: usize = 5;
/// A warning names at most so many classes or columns.
const MOST_NAMED: usize = 5;

/// `inputs` are a sample of `all`.
pub fn warnings(all: &Data, inputs: &Inputs, columns: &[Column]) -> Vec<Warning> {
    let data = &inputs.data;
    let leak = (inputs.sources() > 0 && data.rows() >= FEWEST_FOR_A_LEAK)
        .then(|| single_leak(data, columns).or_else(|| linear_leak(inputs, columns)));
    let leak = leak.flatten().map(|names| {
        let (names, verb) = (
            names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(" and "),
            if names.len() > 1 { "give" } else { "gives" },
        );
        format!("{names} {verb} the target away; a column that will not be known when predicting must be ignored")
    });
    [tiny_classes(all), leak].into_iter().flatten().map(Warning::Data).collect()
}

fn tiny_classes(data: &Data) -> Option<String> {
    let Target::Classes { codes, labels } = &data.target else { return None };
    let rows = rows_by_code(codes, labels.len());
    let tiny: Vec<_> =
        labels.iter().zip(rows).filter(|(_, rows)| (1..FEWEST_OF_A_CLASS).contains(&rows.len())).collect();
    let named: Vec<String> =
        tiny.iter().take(MOST_NAMED).map(|(label, rows)| format!("{label:?} ({})", rows.len())).collect();
    let more = if tiny.len() > MOST_NAMED { format!(" and {} more", tiny.len() - MOST_NAMED) } else { String::new() };
    (!tiny.is_empty()).then(|| {
        format!(
            "a class with under {FEWEST_OF_A_CLASS} rows can hardly be learned or tested: {}{more}; add rows or merge classes",
            named.join(", ")
        )
    })
}

/// A column that sorts the classes into runs, or that rises or falls with the target throughout.
fn single_leak<'a>(data: &Data, columns: &'a [Column]) -> Option<Vec<&'a str>> {
    let data = data.select(&spread(data.rows(), LEAK_ROWS, 0));
    let y: Vec<f64> = match &data.target {
        Target::Classes { codes, .. } => codes.iter().map(|&code| f64::from(code)).collect(),
        target => target.output(0).into_owned(),
    };
    let leaks = |j: usize| {
        let x = data.x.column(j).into_iter().map(|x| if x.is_nan() { f64::INFINITY } else { x });
        let mut pairs: Vec<(f64, f64)> = x.zip(y.iter().copied()).collect();
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let count = |keep: &dyn Fn((f64, f64), (f64, f64)) -> bool| {
            pairs.windows(2).filter(|pair| keep(pair[0], pair[1])).count()
        };
        let (rises, falls) = (count(&|a, b| a.1 < b.1), count(&|a, b| a.1 > b.1));
        let is_function = count(&|a, b| a.0 == b.0 && a.1 != b.1) == 0 && rises + falls > 0;
        let repeats = count(&|a, b| a.0 != b.0) < pairs.len() / 10;
        let in_order =
            if data.target.is_classes() { rises + falls < data.target.width() } else { rises.min(falls) == 0 };
        is_function && (repeats || (in_order && columns[j].levels().is_none()))
    };
    let found = each(scalars(columns).len(), leaks).into_iter().zip(columns).filter(|(leaks, _)| *leaks);
    Some(found.map(|(_, column)| column.name()).take(MOST_NAMED).collect::<Vec<_>>())
        .filter(|names| !names.is_empty() && columns.len() > 1)
}

/// A few columns of which the target is a weighted sum.
fn linear_leak<'a>(inputs: &Inputs, columns: &'a [Column]) -> Option<Vec<&'a str>> {
    let (terms, data) = (inputs.plain(true, true), inputs.data.select(&spread(inputs.data.rows(), LEAK_ROWS, 0)));
    let width: usize = terms.iter().map(Term::width).sum();
    if data.target.is_classes() || width > MOST_LEAK_FEATURES.min(data.rows() / 3) {
        return None;
    }
    let (x, y) = (Features::from_terms(terms.clone()).apply(&data.x), data.target.output(0));
    let ridge = LinearSettings::smooth(Squared).path(&[1e-9]);
    let linear =
        LinearSettings::solve(&ridge, &Dataset::new(Data::numbers(x.clone(), &*y).ok()?), None).ok()?.remove(0).linear;
    let (answers, mean) = (linear.conditional(&x).ok()?.means(), y.iter().sum::<f64>() / y.len() as f64);
    let variance = y.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / y.len() as f64;
    let left = y.iter().zip(answers).map(|(y, a)| (y - a).powi(2)).sum::<f64>() / y.len() as f64;
    let mut w = linear.w.row(0).iter();
    let counts = |term: &&Term| w.by_ref().take(term.width()).map(|w| w * w).sum::<f64>() > PART_OF_A_LEAK * variance;
    let names: Vec<&str> =
        terms.iter().filter(counts).map(|term| columns[term.factors[0].source.column].name()).collect();
    (left < LEFT_BY_A_LEAK * variance && (1..=MOST_NAMED).contains(&names.len()) && names.len() < columns.len())
        .then_some(names)
}
