//! What a loaded model must satisfy, so that using it cannot panic. A checksum only shows that the bytes are as written.

use std::collections::HashSet;

use crate::{
    data::{MOST_CLASSES, Target},
    decide::{Loss, Rule},
    error::{Result, ensure, invalid},
    features::{self, Basis, Features, REFERENCE, Span, Term},
    matrix::Grid,
    model::{Assessment, Fitted, Member, Model},
    predictor::{Gaussian, Linear, Link, Naive, NaiveColumn, Neighbors, Predictor},
    risk::{Noise, Scores},
};

/// Limits on sizes that a few bytes could declare.
const MOST_FACTORS: usize = 16;
const MOST_FEATURES: usize = 1 << 26;

/// What a predictor answers with.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Classes(usize),
    Numbers(usize),
}

pub fn model(model: &Model) -> Result<()> {
    let Fitted { columns, ranges, targets, labels, priors, members, .. } = &*model.fitted;
    let (fitted, classes) = (&*model.fitted, labels.len());
    let answer = if classes > 0 { Answer::Classes(classes) } else { Answer::Numbers(targets.len()) };
    ensure!(!columns.is_empty() && [0, columns.len()].contains(&ranges.len()), "its columns do not fit their ranges");
    let inputs = features::width(columns);
    ensure!(features::are_in_order(columns) && inputs < 1 << 31, "its vectors do not fit its columns");
    ensure!(targets.len() == 1 || (classes == 0 && targets.len() > 1), "it has {} targets", targets.len());
    ensure!(classes <= MOST_CLASSES, "it has {classes} classes, over the limit of {MOST_CLASSES}");
    ensure!(labels.iter().collect::<HashSet<_>>().len() == classes, "two classes have one label");
    ensure!(priors.len() == classes && (classes == 0 || are_shares(priors)), "its priors are not probabilities");
    ensure!(
        model.new_priors.iter().all(|new| new.len() == classes && are_shares(new)),
        "its new priors are not probabilities"
    );
    for loss in [&fitted.loss, model.loss()] {
        if classes > 0 || !matches!(loss, Loss::User(_)) {
            Rule::new(loss, labels)?;
        }
    }
    ensure!(are_shares(&members.iter().map(|member| member.share).collect::<Vec<_>>()), "its shares do not sum to 1");
    for Member { features, predictor, calibration, .. } in members {
        ensure!(pipeline(features, predictor, inputs)? == answer, "a predictor does not fit the targets");
        ensure!(calibration.is_none() || classes > 0, "it calibrates numbers");
    }
    ensure!(fitted.noise.is_empty() || answer == Answer::Numbers(fitted.noise.len()), "its noise fits no target");
    fitted.noise.iter().try_for_each(|of_target| noise(of_target, features::scalars(columns).len()))?;
    fitted.label_scores.iter().try_for_each(scores)?;
    if let Some(errors) = &fitted.standard_errors {
        let fits = |w: &Grid| (errors.rows(), errors.columns()) == (w.rows(), w.columns() + 1);
        ensure!(
            matches!(&members[..], [Member { predictor: Predictor::Linear(linear), .. }] if fits(&linear.w)),
            "its standard errors do not fit its coefficients"
        );
    }
    fitted.assessment.iter().try_for_each(|found| assessment(found, fitted))
}

fn assessment(Assessment { importance, effects, .. }: &Assessment, fitted: &Fitted) -> Result<()> {
    let names: HashSet<&str> = fitted.columns.iter().map(|column| column.name()).collect();
    let mut named = importance.iter().map(|found| &found.column).chain(effects.iter().map(|effect| &effect.column));
    ensure!(named.all(|name| names.contains(name.as_str())), "its assessment names a column that it has not");
    ensure!(!fitted.labels.is_empty() || !fitted.noise.is_empty(), "it has an assessment of numbers, but no noise");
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
    }
    scores(&noise.residuals)
}

fn scores(Scores { rows, values }: &Scores) -> Result<()> {
    ensure!(
        !values.is_empty() && ascend(values) && (values.len()..=u32::MAX as usize).contains(rows),
        "its held-out scores do not ascend, or do not fit their rows"
    );
    Ok(())
}

fn pipeline(features: &Features, predictor: &Predictor, columns: usize) -> Result<Answer> {
    ensure!(width(features, columns)? == predictor.columns(), "a predictor does not fit its features");
    match predictor {
        Predictor::Linear(predictor) => linear(predictor),
        Predictor::Naive(predictor) => naive(predictor),
        Predictor::Gaussian(predictor) => gaussian(predictor),
        Predictor::Neighbors(predictor) => neighbors(predictor),
    }
}

/// The number of features that come of so many columns.
pub fn width(features: &Features, columns: usize) -> Result<usize> {
    let Features::Terms { terms, spans, kernel } = features else { return Ok(columns) };
    let mut most = 0usize;
    for Term { factors, .. } in terms {
        ensure!(factors.len() <= MOST_FACTORS, "a term has over {MOST_FACTORS} factors");
        ensure!(factors.iter().all(|factor| factor.source.column < columns), "a term reads past the last column");
        ensure!(factors.iter().all(|factor| is_usable(&factor.basis)), "a term's values do not fit each other");
        let product =
            factors.iter().fold(1usize, |product, factor| product.saturating_mul(factor.basis.width().max(1)));
        most = most.saturating_add(product);
    }
    for span in spans {
        let fits = match span {
            Span::Dense { centres, scales, .. } => {
                are_finite(centres, scales.len()) && are_finite(scales, scales.len())
            }
            Span::Sparse { .. } => kernel.is_none(),
        };
        ensure!(fits && !span.columns().is_empty() && span.columns().end <= columns, "a span does not fit the columns");
        most = most.saturating_add(span.columns().len());
    }
    ensure!(most <= MOST_FEATURES, "it has over {MOST_FEATURES} features");
    let of_terms = terms.iter().map(Term::width).sum::<usize>().max(usize::from(spans.is_empty() || !terms.is_empty()));
    let width = of_terms + spans.iter().map(|span| span.columns().len()).sum::<usize>();
    let Some(kernel) = kernel else { return Ok(width) };
    let count = kernel.landmarks.rows();
    ensure!(
        kernel.bandwidth > 0.0 && is_grid(&kernel.landmarks, count, width) && is_grid(&kernel.whitener, count, count),
        "a kernel map does not fit its terms"
    );
    Ok(count)
}

fn is_usable(basis: &Basis) -> bool {
    match basis {
        Basis::Line { .. } | Basis::Missing => true,
        Basis::Curve { knots, values } => !knots.is_empty() && ascend(knots) && are_finite(values, knots.len()),
        Basis::Hats(knots) => !knots.is_empty() && ascend(knots),
        Basis::Values(values) => ascend(values),
        Basis::Levels { slots, shares } => {
            let known = |&slot: &u32| slot >= REFERENCE || (slot as usize) < shares.len();
            !slots.is_empty() && slots.iter().all(known) && are_finite(shares, shares.len())
        }
        Basis::Table { values, width } => {
            !values.is_empty() && values.len().is_multiple_of(*width) && are_finite(values, values.len())
        }
        Basis::Code { slots } => !slots.is_empty(),
    }
}

fn linear(Linear { centre, w, offsets, link }: &Linear) -> Result<Answer> {
    let k = w.rows();
    ensure!(is_grid(w, k, centre.len()) && are_finite(centre, w.columns()), "a coefficient is missing or not finite");
    match link {
        Link::Identity | Link::Exp if are_finite(offsets, k) => Ok(Answer::Numbers(k)),
        Link::Logit if k == 1 && are_logs(offsets, 1) => Ok(Answer::Classes(2)),
        Link::Softmax | Link::Simplex if are_log_priors(offsets, k) => Ok(Answer::Classes(k)),
        _ => Err(invalid!("its intercepts do not fit its coefficients")),
    }
}

fn naive(Naive { log_priors, columns }: &Naive) -> Result<Answer> {
    let k = log_priors.len();
    let fits = |column: &NaiveColumn| match column {
        NaiveColumn::Constant => true,
        NaiveColumn::Gaussian { means, variances, .. } => {
            are_finite(means, k) && are_finite(variances, k) && variances.iter().all(|&variance| variance > 0.0)
        }
        NaiveColumn::Count { log_shares } => are_logs(log_shares, k),
        NaiveColumn::Bernoulli { threshold, log_above, log_below } => {
            !threshold.is_nan() && are_logs(log_above, k) && are_logs(log_below, k)
        }
        NaiveColumn::Categorical { log_shares } => are_logs(log_shares, log_shares.len() / k * k),
    };
    ensure!(are_log_priors(log_priors, k) && columns.iter().all(fits), "a column's distribution is not one");
    // A constant column takes no bytes for each class here, but it takes memory.
    let constants = columns.iter().filter(|column| matches!(column, NaiveColumn::Constant)).count();
    ensure!(constants <= MOST_FEATURES / k, "it has over {} constant columns", MOST_FEATURES / k);
    Ok(Answer::Classes(k))
}

fn gaussian(Gaussian { centre, classes }: &Gaussian) -> Result<Answer> {
    let (d, offsets) = (centre.len(), classes.iter().map(|class| class.offset).collect::<Vec<_>>());
    ensure!(
        are_finite(centre, d)
            && are_log_priors(&offsets, classes.len())
            && classes.iter().all(|class| are_finite(&class.mean, d) && is_grid(&class.whitener, d, d)),
        "a class's Gaussian is not one"
    );
    Ok(Answer::Classes(classes.len()))
}

fn neighbors(Neighbors { index, target, weights, count, .. }: &Neighbors) -> Result<Answer> {
    let n = index.points.rows();
    ensure!((1..=n).contains(count), "it asks for {count} neighbours among {n} rows");
    ensure!(
        weights.iter().all(|weights| are_finite(weights, n) && weights.iter().all(|&weight| weight > 0.0)),
        "its weights do not fit its rows"
    );
    match target {
        Target::Classes { codes, labels } if codes.len() == n && codes.iter().all(|&c| (c as usize) < labels.len()) => {
            Ok(Answer::Classes(labels.len()))
        }
        Target::Numbers { values, outputs } if are_finite(values, outputs.saturating_mul(n)) => {
            Ok(Answer::Numbers(*outputs))
        }
        _ => Err(invalid!("its targets do not fit its rows")),
    }
}

fn are_finite(values: &[f64], count: usize) -> bool {
    values.len() == count && values.iter().all(|value| value.is_finite())
}

/// Finite, or ln 0.
fn are_logs(values: &[f64], count: usize) -> bool {
    values.len() == count && values.iter().all(|&value| value < f64::INFINITY)
}

/// Logarithms that leave some class possible.
fn are_log_priors(values: &[f64], count: usize) -> bool {
    are_logs(values, count) && values.iter().any(|value| value.is_finite())
}

fn are_shares(values: &[f64]) -> bool {
    values.iter().all(|&share| share >= 0.0) && (values.iter().sum::<f64>() - 1.0).abs() < 1e-6
}

fn ascend(values: &[f64]) -> bool {
    values.is_sorted() && are_finite(values, values.len())
}

fn is_grid(grid: &Grid, rows: usize, columns: usize) -> bool {
    grid.rows() == rows && grid.iter().all(|row| are_finite(row, columns))
}
