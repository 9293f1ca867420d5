//! The room left to the Bayes risk, and what to do about it.

use super::{
    Winner,
    explain::{some_folds, thinned},
    plan::MOST_SOURCES,
    trial::Bench,
};
use crate::{
    decide::Loss,
    error::Result,
    features::{Features, Span},
    model::CurvePoint,
    random::spread,
    risk::{BayesRisk, Risk, bayes},
};

/// The lowest bound over several representations. `fall` is the learning curve's last, with its standard error.
pub fn bayes_risk(bench: &Bench, winner: &Winner, risk: Risk, fall: Option<(f64, f64)>) -> Result<Option<BayesRisk>> {
    let (priors, rule) = (bench.held.class_shares(), &bench.rule);
    if !bayes::is_bounded(rule) {
        return Ok(None);
    }
    let (folds, positions) = some_folds(bench);
    let (units, sources) = (bench.folds.units.select(&positions), bench.parts[0].sources());
    let among_columns = |scaled: bool, share: f64| {
        let of_fold = |at: usize| {
            let (part, test) = (&bench.parts[folds[at]], bench.data.select(&bench.folds.folds[folds[at]].test));
            // Texts are slow to search, and seldom near each other.
            let spans: Vec<Span> = part.spans.iter().filter(|span| !span.is_sparse()).cloned().collect();
            let features = match () {
                () if part.is_empty() => Features::Identity,
                () if scaled => Features::of(part.scaled().to_vec()),
                () => Features::Terms { terms: part.plain(true, false), spans, kernel: None },
            };
            let train = thinned(&part.data, share);
            bayes::disagreements(
                &train.with_inputs(features.of_training(&train)),
                &test.with_inputs(features.apply(&test.x)),
            )
        };
        Some(bench.each_fold(folds.len(), of_fold).into_iter().collect::<Result<Vec<_>>>().ok()?.concat())
    };
    let rows = spread(bench.held.rows(), 20_000 / bench.held.target.width().isqrt(), 0);
    let projected =
        bayes::projected_disagreements(&winner.judged.answer.select(&rows), &bench.held.target.select(&rows));
    let (mut lowest, mut by_columns) =
        (projected.map_or((0.0, 0.0), |all| bench.folds.units.select(&rows).mean_and_error(&all)), None);
    // Rows share their neighbours, so the standard error of independent rows is too small.
    let less_error = |(mean, error): (f64, f64)| mean - 3.0 * error;
    let has_more_than_texts =
        sources > 0 || bench.parts[0].is_empty() || !bench.parts[0].spans.iter().all(Span::is_sparse);
    for scaled in [(false, has_more_than_texts), (true, (2..=MOST_SOURCES).contains(&sources))]
        .into_iter()
        .filter_map(|(scaled, is)| is.then_some(scaled))
    {
        let Some(all) = among_columns(scaled, 1.0) else { continue };
        if less_error(units.mean_and_error(&all)) < less_error(lowest) {
            (lowest, by_columns) = (units.mean_and_error(&all), Some((scaled, all)));
        }
    }
    let bound = |disagreement: f64| bayes::lowest_risk(disagreement, rule, &priors);
    let clearly = |(fall, error): (f64, f64)| fall > 2.5 * error && fall > 0.0;
    let nearing = by_columns.and_then(|(scaled, all)| Some(units.difference(&among_columns(scaled, 0.25)?, &all)));
    // If the excess risk shrinks like rows^(−1/2), what is left of it is 2.4 times its last fall.
    let extrapolated = risk.low - 2.4 * fall.map_or(0.0, |(fall, _)| fall.max(0.0));
    let doubt = match () {
        () if bench.folds.units.count < 100 => Some("there are too few independent rows to tell"),
        () if bound(less_error(lowest)) > risk.estimate => Some("the best model does better than near rows suggest"),
        () if fall.is_none_or(clearly) || nearing.is_some_and(clearly) => Some("it still falls as rows are added"),
        () => None,
    };
    let low = bound(less_error(lowest)).min(extrapolated).max(bound(0.0)).min(risk.estimate);
    Ok(Some(BayesRisk { low, high: risk.high, reliable: doubt.is_none(), doubt: doubt.map(str::to_owned) }))
}

pub fn advice(
    bench: &Bench,
    risk: Risk,
    baseline: Risk,
    range: Option<&BayesRisk>,
    curve: &[CurvePoint],
    fall: Option<(f64, f64)>,
) -> &'static str {
    let least =
        if bench.rule.costs.is_some() { bayes::lowest_risk(0.0, &bench.rule, &bench.held.class_shares()) } else { 0.0 };
    let (excess, constant) = (risk.estimate - least, baseline.estimate - least);
    // A return from a chance rise is no fall.
    let ends_lowest = curve.split_last().is_some_and(|(last, earlier)| {
        earlier.iter().all(|point| point.risk.estimate - last.risk.estimate > 0.02 * excess.abs())
    });
    let falls = ends_lowest && fall.is_some_and(|(fall, error)| fall > 1.5 * error);
    // Cover and Hart's bound is loose by up to a half, and that for squared loss is not.
    let slack = if bench.rule.loss == Loss::Squared { 0.15 } else { 0.25 };
    let is_tight = range.is_some_and(|range| range.reliable && risk.estimate - range.low <= slack * excess);
    match () {
        () if risk.high - least <= 0.05 * constant && !falls => {
            "Nothing much is left to gain: the risk is already near its floor."
        }
        () if falls => "More rows would help most: the risk is still falling as rows are added.",
        () if bench.held.rows() < 100 => "More rows would help most: there are too few to tell how much room is left.",
        () if risk.high >= baseline.estimate && risk.estimate > baseline.low => {
            "Better features would help most: these columns do little better than a constant answer."
        }
        () if is_tight => "Nothing much is left to gain from these columns: only new information could lower the risk.",
        () if excess <= 0.05 * constant => {
            "More rows would help most: the risk is already low, and they would make that surer."
        }
        () => "Better features would help most: more rows no longer lower the risk by much.",
    }
}
