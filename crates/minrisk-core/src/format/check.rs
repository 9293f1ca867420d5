//! What a loaded model must satisfy, so that using it cannot panic. A checksum only shows that the bytes are as written.

use std::collections::HashSet;

use crate::{
    data::MOST_CLASSES,
    decide::Loss,
    error::{Result, ensure},
    family::{Answer, Predictor},
    features::{Features, are_in_order, checked_width, scalars, width},
    matrix::Grid,
    model::{Assessment, Fitted, Member, Model, TargetRange},
    risk::{ClassScores, Guarantees, MOST_BANDS, Noise, SCALES, Scores},
    validity::{are_shares, ascend},
};

pub fn model(model: &Model) -> Result<()> {
    let Fitted { columns, ranges, targets, labels, priors, members, .. } = &*model.fitted;
    let (fitted, classes) = (&*model.fitted, labels.len());
    let answer = if classes > 0 { Answer::Classes(classes) } else { Answer::Numbers(targets.len()) };
    ensure!(!columns.is_empty() && [0, columns.len()].contains(&ranges.len()), "its columns do not fit their ranges");
    let inputs = width(columns);
    ensure!(are_in_order(columns) && inputs < 1 << 31, "its vectors do not fit its columns");
    ensure!(targets.len() == 1 || (classes == 0 && targets.len() > 1), "it has {} targets", targets.len());
    ensure!(classes <= MOST_CLASSES, "it has {classes} classes, over the limit of {MOST_CLASSES}");
    ensure!(labels.iter().collect::<HashSet<_>>().len() == classes, "two classes have one label");
    ensure!(priors.len() == classes && (classes == 0 || are_shares(priors)), "its priors are not probabilities");
    ensure!(
        model.new_priors.iter().all(|new| new.len() == classes && are_shares(new)),
        "its new priors are not probabilities"
    );
    for loss in [&fitted.loss, model.loss()] {
        if classes > 0 || !matches!(loss, Loss::Function(_)) {
            model.check_loss(loss)?;
        }
    }
    ensure!(are_shares(&members.iter().map(|member| member.share).collect::<Vec<_>>()), "its shares do not sum to 1");
    for Member { features, predictor, calibration, range, .. } in members {
        let fits = |range: &TargetRange| {
            answer == Answer::Numbers(range.ends.len())
                && range.ends.iter().all(|[low, high]| low <= high && *low < f64::INFINITY && *high > f64::NEG_INFINITY)
        };
        ensure!(range.iter().all(fits), "the range of its answers does not fit the targets");
        ensure!(pipeline(features, predictor, inputs)? == answer, "a predictor does not fit the targets");
        ensure!(calibration.is_none() || classes > 0, "it calibrates numbers");
    }
    ensure!(fitted.noise.is_empty() || answer == Answer::Numbers(fitted.noise.len()), "its noise fits no target");
    ensure!(fitted.noise.is_empty() || !fitted.has_tags(), "it has the noise of numbers, but the loss of tags");
    fitted.noise.iter().try_for_each(|of_target| noise(of_target, scalars(columns).len()))?;
    fitted.label_scores.iter().try_for_each(scores)?;
    for ClassScores { by_class } in
        fitted.class_scores.iter().chain(fitted.known.iter().flat_map(|known| &known.class_scores))
    {
        ensure!(by_class.len() == classes, "its held-out scores do not fit its classes");
        by_class.iter().flatten().try_for_each(scores)?;
    }
    ensure!(fitted.positive.is_none_or(|class| class < 2 && classes == 2), "its positive class is not one of two");
    if let Some(Guarantees { thresholds, precisions, recalls }) = &fitted.guarantees {
        let fits =
            |shares: &&Vec<f64>| shares.len() == thresholds.len() && shares.iter().all(|p| (0.0..=1.0).contains(p));
        ensure!([thresholds, precisions, recalls].iter().all(fits), "its thresholds do not fit their promises");
    }
    if let Some(known) = &fitted.known {
        ensure!(
            known.columns.iter().all(|&j| j < inputs) && known.scores.len() == targets.len(),
            "its known entities do not fit its columns"
        );
        known.scores.iter().try_for_each(scores)?;
    }
    if let Some(errors) = &fitted.standard_errors {
        let fits = |w: &Grid| (errors.rows(), errors.columns()) == (w.rows(), w.columns() + 1);
        ensure!(
            matches!(&members[..], [Member { predictor: Predictor::Linear(linear), .. }] if fits(&linear.w)),
            "its standard errors do not fit its coefficients"
        );
    }
    ensure!(
        fitted.summaries.iter().all(|summaries| summaries.are_valid(columns, classes.max(targets.len()))),
        "its summaries of the training rows do not fit its columns"
    );
    fitted.assessment.iter().try_for_each(|found| assessment(found, fitted))
}

fn assessment(Assessment { importance, effects, .. }: &Assessment, fitted: &Fitted) -> Result<()> {
    let names: HashSet<&str> = fitted.columns.iter().map(|column| column.name()).collect();
    let mut named = importance.iter().map(|found| &found.column).chain(effects.iter().map(|effect| &effect.column));
    ensure!(named.all(|name| names.contains(name.as_str())), "its assessment names a column that it has not");
    ensure!(
        !fitted.labels.is_empty() || fitted.has_tags() || !fitted.noise.is_empty(),
        "it has an assessment of numbers, but no noise"
    );
    let width = fitted.labels.len().max(fitted.targets.len());
    for effect in effects {
        ensure!(
            effect.answers.len() == effect.values.len() && effect.answers.iter().all(|answer| answer.len() == width),
            "an effect lacks an answer"
        );
    }
    Ok(())
}

fn noise(noise: &Noise, columns: usize) -> Result<()> {
    if let Some(scale) = &noise.scale {
        ensure!(
            scale.columns <= columns
                && matches!(scale.predictor, Predictor::Linear(_))
                && pipeline(&scale.features, &scale.predictor, scale.columns + 1)? == Answer::Numbers(1),
            "the scale of its noise does not fit its columns"
        );
        if let Some(bands) = &scale.bands {
            ensure!(
                (2..=MOST_BANDS).contains(&bands.len())
                    && bands.is_sorted_by(|a, b| a.scale < b.scale)
                    && bands.iter().all(|band| (SCALES[0]..=SCALES[1]).contains(&band.scale)),
                "the bands of its noise do not ascend"
            );
            bands.iter().try_for_each(|band| scores(&band.residuals))?;
        }
    }
    scores(&noise.residuals)
}

fn scores(Scores { rows, values, tails }: &Scores) -> Result<()> {
    ensure!(
        !values.is_empty()
            && ascend(values)
            && (1..=u32::MAX as usize).contains(rows)
            && tails.iter().all(|tails| ascend(tails)),
        "its held-out scores do not ascend, or do not fit their rows"
    );
    Ok(())
}

fn pipeline(features: &Features, predictor: &Predictor, columns: usize) -> Result<Answer> {
    ensure!(checked_width(features, columns)? == predictor.columns(), "a predictor does not fit its features");
    predictor.check()
}
