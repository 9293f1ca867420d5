//! The out-of-fold scores behind a model's sets and intervals.

use std::ops::RangeInclusive;

use crate::{
    data::{Data, pick},
    error::Result,
    features::scalars,
    model::{Fitted, KnownEntities},
    risk::{ClassScores, Noise, Scores, Units, label_scores},
    search::{problem::Problem, validation::Validation, winner::Winner},
};

/// The level at which the coverage of sets and intervals is reported.
const REPORTED_COVERAGE: f64 = 0.9;

/// Gives `fitted` its scores, and returns their coverage. If rows share entities, the scores are those of new ones, and
/// known ones get their own where a row's inputs tell its entity.
pub fn fit(fitted: &mut Fitted, problem: &Problem, validation: &Validation, winner: &Winner) -> Result<Option<f64>> {
    let (Validation { tested, folds, .. }, answer) = (validation, &winner.judged.answer);
    if fitted.has_tags() {
        return Ok(None);
    }
    let scores: Vec<Vec<f64>> = if tested.target.is_classes() {
        vec![label_scores(&tested.x, answer, tested.codes())]
    } else {
        let noise = |k| Noise::fit(tested, k, &answer.output(k), scalars(&problem.columns), folds);
        let (noise, scores) = (0..tested.target.width()).map(noise).collect::<Result<_>>()?;
        fitted.noise = noise;
        scores
    };
    let usual = &folds.of_new_entities();
    let by_class = |rows: &[u32], units: &Units| {
        let classes = tested.labels().len();
        (classes > 0)
            .then(|| ClassScores::new(&pick(&scores[0], 1, rows), &pick(tested.codes(), 1, rows), classes, units))
    };
    fitted.class_scores = by_class(usual, &units(validation, usual));
    let of_usual = |scores: &Vec<f64>| Scores::new(&pick(scores, 1, usual), &units(validation, usual));
    if tested.target.is_classes() {
        fitted.label_scores = Some(of_usual(&scores[0]));
    }
    fitted.noise.iter_mut().zip(&scores).for_each(|(noise, scores)| noise.residuals = of_usual(scores));
    let entities = validation.dependence.entities.as_ref().filter(|entities| !entities.key.is_empty());
    fitted.known = entities.zip(folds.kinds.as_ref()).map(|(entities, [known, _])| {
        let units = Units::new(&Data { times: None, ..tested.select(known) });
        let scores = scores.iter().map(|scores| Scores::new(&pick(scores, 1, known), &units)).collect();
        KnownEntities {
            class_scores: by_class(known, &units),
            ..KnownEntities::new(&validation.sample.data.x, &entities.key, scores)
        }
    });

    let side = (1.0 + REPORTED_COVERAGE) / 2.0;
    let ranges = |scores: &[f64], rows: &[u32]| {
        let units = units(validation, rows);
        let all = Scores::new(&pick(scores, 1, rows), &units);
        let Some(by_class) = by_class(rows, &units) else { return Some(vec![all.below(side)?..=all.above(side)?]) };
        let levels = by_class.levels(REPORTED_COVERAGE, all.above(REPORTED_COVERAGE)?);
        Some(levels.into_iter().map(|level| f64::MIN..=level).collect())
    };
    let covered = scores.iter().map(|scores| coverage(validation, usual, scores, |rows| ranges(scores, rows)));
    Ok(covered.sum::<Option<f64>>().map(|sum| sum / scores.len() as f64))
}

/// Those of some out-of-fold rows. Stretches of time are not drawn anew as groups are, so there the rows count.
fn units(Validation { folds, tested, .. }: &Validation, rows: &[u32]) -> Units {
    let units = folds.units.select(rows);
    if tested.groups.is_some() || folds.kinds.is_some() { units } else { Units::of_rows(&units.shares) }
}

/// The share of these out-of-fold rows whose score lies in the range that the other folds' rows give. `ranges` gives
/// one for each class, or one for numbers.
fn coverage(
    validation: &Validation,
    rows: &[u32],
    scores: &[f64],
    ranges: impl Fn(&[u32]) -> Option<Vec<RangeInclusive<f64>>>,
) -> Option<f64> {
    let (shares, mut covered, mut weight) = (&validation.folds.units.shares, 0.0, 0.0);
    for (mut rest, mut own) in (0..validation.folds.folds.len()).map(|fold| validation.folds.informing_rows(fold)) {
        [&mut rest, &mut own].into_iter().for_each(|some| some.retain(|row| rows.binary_search(row).is_ok()));
        let Some(ranges) = (!rest.is_empty()).then(|| ranges(&rest)).flatten() else { continue };
        for i in own.into_iter().map(|i| i as usize) {
            let range = &ranges[validation.tested.codes().get(i).map_or(0, |&class| class as usize)];
            covered += shares[i] * f64::from(range.contains(&scores[i]));
            weight += shares[i];
        }
    }
    (weight > 0.0).then(|| covered / weight)
}
