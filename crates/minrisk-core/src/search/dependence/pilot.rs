//! The residuals of quick fits, in which rows that depend on each other show.

use minrisk_kernels::parallel::each;

use crate::{
    data::{Data, pick},
    dataset::Dataset,
    family::{
        Family, Form,
        linear::LinearSettings,
        trees::{Boosting, TreeSettings},
    },
    features::{Features, Inputs, Term},
    objective::Squared,
    random::spread,
};

/// Residuals are those of at most so many classes or outputs, after a fit on at most so many rows.
const MOST_OUTPUTS: usize = 8;
const ROWS: usize = 5000;
/// The most features of the linear fit, and its penalty.
const MOST_FEATURES: usize = 200;
const PENALTY: f64 = 1e-3;
/// A category with more levels could stand in for the parts that are tested.
const MOST_LEVELS: usize = 12;
/// Residuals are cut off at this many times their mean size, so that no outlier decides.
const LARGEST_RESIDUAL: f64 = 4.0;

/// For each output, what a ridge fit on the columns outside `key` leaves of these rows' targets.
pub fn linear_residuals(inputs: &Inputs, data: &Data, key: &[usize]) -> Vec<Vec<f64>> {
    let mut terms = inputs.plain(true, false);
    terms.retain(|term| term.width() <= MOST_LEVELS && !key.contains(&term.factors[0].source.column));
    let is_affordable = (1..=MOST_FEATURES.min(data.rows() / 4)).contains(&terms.iter().map(Term::width).sum());
    let x = is_affordable.then(|| Features::from_terms(terms).apply(&data.x));
    let of_output = |output: usize| {
        let y = data.target.output(output);
        let explained = x.as_ref().and_then(|x| {
            let some = Data::numbers(x.clone(), &*y).ok()?.select(&spread(y.len(), ROWS, 0));
            let ridge = LinearSettings::smooth(Squared).path(&[PENALTY]);
            let fit = LinearSettings::solve(&ridge, &Dataset::new(some), None).ok()?.remove(0);
            Some(fit.linear.conditional(x).ok()?.means())
        });
        tamed((0..y.len()).map(|i| y[i] - explained.as_ref().map_or(0.0, |explained| explained[i])).collect())
    };
    outputs(data).map(of_output).collect()
}

/// For each output, what boosted trees on one half of the rows leave of the targets of the other half.
pub fn residuals_across(inputs: &Inputs, data: &Data, halves: [&[u32]; 2]) -> Option<Vec<Vec<f64>>> {
    let (terms, codings) = inputs.unfilled(false);
    let (data, width) = (data.with_inputs(Features::from_terms(terms).apply(&data.x)), data.target.width());
    let mut boosting = quick_boosting();
    boosting.learn_codings(&codings, &[]);
    let of_half = |half: usize| {
        let others = Some(halves[1 - half]).filter(|others| !others.is_empty())?;
        let trees =
            boosting.fit(&Dataset::new(data.select(&pick(others, 1, &spread(others.len(), ROWS, 0))))).ok()?.trees;
        Some(trees.conditional(&data.x.select(halves[half])).ok()?.means())
    };
    let answers = each(2, of_half).into_iter().collect::<Option<Vec<_>>>()?;
    let of_output = |output: usize| {
        let mut residuals = data.target.output(output).into_owned();
        for (rows, answers) in halves.iter().zip(&answers) {
            rows.iter().zip(answers.chunks(width)).for_each(|(&row, answer)| residuals[row as usize] -= answer[output]);
        }
        // Those of classes are bounded, and their mean size may be that of rows that are all but certain.
        if data.target.is_classes() { centred(residuals) } else { tamed(residuals) }
    };
    Some(outputs(&data).map(of_output).collect())
}

/// Few rounds at a high rate, which learn most of what a search's boosting would in a tenth of its time.
fn quick_boosting() -> Boosting {
    let tree = TreeSettings {
        leaves: 12,
        leaf_rows: 5,
        penalty: 3.0,
        feature_share: 0.5,
        drawn_cuts: Some(8),
        ..Default::default()
    };
    Boosting { tree, rounds: 60, rate: 0.2, ..Boosting::default() }
}

fn outputs(data: &Data) -> std::ops::Range<usize> {
    usize::from(data.labels().len() == 2)..data.target.width().min(MOST_OUTPUTS)
}

/// Centred, in units of their mean size, and without outliers.
fn tamed(residuals: Vec<f64>) -> Vec<f64> {
    let residuals = centred(residuals);
    let size = (residuals.iter().map(|r| r.abs()).sum::<f64>() / residuals.len() as f64).max(1e-300);
    centred(residuals.iter().map(|r| (r / size).clamp(-LARGEST_RESIDUAL, LARGEST_RESIDUAL)).collect())
}

pub fn centred(mut values: Vec<f64>) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
    values
}
