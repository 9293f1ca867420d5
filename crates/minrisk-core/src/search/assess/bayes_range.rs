//! Where the Bayes risk lies.

use super::subsets::{last_folds, thinned};
use crate::{
    error::Result,
    features::{Features, Span},
    random::spread,
    risk::{BayesRisk, Difference, Risk, bayes},
    search::{clock::Clock, validation::Validation, winner::Winner},
};

/// The out-of-fold answers that are searched for near rows, over the root of their width.
const PROJECTED_ROWS: usize = 20_000;
/// So many rows of a fold look for their neighbours, among so many.
const MOST_TESTED: usize = 4000;
const MOST_SEARCHED: f64 = 50_000.0;
/// About how long the search among that many takes.
const SECONDS: f64 = 0.6;
/// The standard errors that the bound is lowered by. Rows share their neighbours, so two would be too few.
const ERRORS_BELOW: f64 = 3.0;
/// A fall by more than so many standard errors shows that the limit of many rows is not yet near.
const CLEAR_FALL: f64 = 2.5;
/// If the excess risk shrinks like rows^(−1/2), what is left of it is this many times its fall from half the rows.
const REMAINING_FALLS: f64 = 2.4;
/// Whether near rows still come nearer is seen on this share of the training rows.
const FEWER_ROWS: f64 = 0.25;
/// With fewer independent units, the bound and the curve are mostly noise.
pub const FEWEST_UNITS: usize = 100;

/// The lowest bound over several representations. `fall` is the learning curve's last.
pub fn bayes_risk(
    validation: &Validation,
    winner: &Winner,
    risk: Risk,
    fall: Option<Difference>,
    clock: &Clock,
) -> Result<Option<BayesRisk>> {
    let (priors, rule) = (validation.tested.class_shares(), validation.rule);
    let seconds = SECONDS * (validation.training[0].data.rows() as f64 / MOST_SEARCHED).min(1.0);
    if !bayes::is_bounded(rule) || !clock.allows(seconds) {
        return Ok(None);
    }
    let (folds, _) = last_folds(validation);
    let own = |fold: usize| {
        let span = validation.folds.span(fold);
        Vec::from_iter(spread(span.len(), MOST_TESTED, 0).into_iter().map(|at| span.start + at))
    };
    let positions: Vec<u32> = folds.iter().flat_map(|&fold| own(fold)).collect();
    let (units, sources) = (validation.folds.units.select(&positions), validation.training[0].sources());
    let among_columns = |scaled: bool, share: f64| {
        let of_fold = |at: usize| {
            let (part, test) = (&validation.training[folds[at]], validation.tested.select(&own(folds[at])));
            // Texts are slow to search, and seldom near each other.
            let spans: Vec<Span> = part.spans.iter().filter(|span| !span.is_sparse()).cloned().collect();
            let features = match () {
                () if part.is_empty() => Features::Identity,
                () if scaled => Features::from_terms(part.scaled().to_vec()),
                () => Features::Terms { terms: part.plain(true, false), spans, kernel: None },
            };
            let train = thinned(&part.data, share * (MOST_SEARCHED / part.data.rows() as f64).min(1.0));
            bayes::disagreements(
                &train.with_inputs(features.apply_to_training(&train)),
                &test.with_inputs(features.apply(&test.x)),
            )
        };
        Some(validation.each_fold(folds.len(), of_fold).into_iter().collect::<Result<Vec<_>>>().ok()?.concat())
    };
    let rows = spread(validation.tested.rows(), PROJECTED_ROWS / validation.tested.target.width().isqrt(), 0);
    let projected =
        bayes::projected_disagreements(&winner.judged.answer.select(&rows), &validation.tested.target.select(&rows));
    let (mut lowest, mut by_columns) = (
        projected.map_or(Difference { mean: 0.0, error: 0.0 }, |all| {
            validation.folds.units.select(&rows).mean_and_error(&all)
        }),
        None,
    );
    let less_error = |Difference { mean, error }| mean - ERRORS_BELOW * error;
    let has_more_than_texts =
        sources > 0 || validation.training[0].is_empty() || !validation.training[0].spans.iter().all(Span::is_sparse);
    for scaled in
        [(false, has_more_than_texts), (true, sources > 1)].into_iter().filter_map(|(scaled, is)| is.then_some(scaled))
    {
        let Some(all) = among_columns(scaled, 1.0) else { continue };
        if less_error(units.mean_and_error(&all)) < less_error(lowest) {
            (lowest, by_columns) = (units.mean_and_error(&all), Some((scaled, all)));
        }
    }
    let bound = |disagreement: f64| bayes::lowest_risk(disagreement, rule, &priors);
    let clearly = |fall: Difference| fall.exceeds(CLEAR_FALL);
    let nearing =
        by_columns.and_then(|(scaled, all)| Some(units.difference(&among_columns(scaled, FEWER_ROWS)?, &all)));
    let extrapolated = risk.low - REMAINING_FALLS * fall.map_or(0.0, |fall| fall.mean.max(0.0));
    let doubt = match () {
        () if validation.folds.units.effective_count() < FEWEST_UNITS => {
            Some("there are too few independent rows to tell")
        }
        () if bound(less_error(lowest)) > risk.estimate => Some("the best model does better than near rows suggest"),
        () if fall.is_none_or(clearly) || nearing.is_some_and(clearly) => Some("it still falls as rows are added"),
        () => None,
    };
    let low = bound(less_error(lowest)).min(extrapolated).max(bound(0.0)).min(risk.estimate);
    Ok(Some(BayesRisk { low, high: risk.high, reliable: doubt.is_none(), doubt: doubt.map(str::to_owned) }))
}
