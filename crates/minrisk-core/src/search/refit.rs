//! The winner, fitted on all rows.

use minrisk_kernels::parallel::threads;

use super::{checks, clock::Clock, problem::Problem, trial::Trial, validation::Validation, winner::Winner};
use crate::{
    dataset::Dataset,
    error::{Result, Warning},
    family::Precision,
    features::Inputs,
    model::{Candidate, Fitted, Member},
    partitions::View,
};

/// A fit on all rows takes about as long as so many folds.
const REFIT_FOLDS: f64 = 1.5;

/// Gives `fitted` its members, its name, its warnings and any standard errors.
pub fn refit(
    fitted: &mut Fitted,
    problem: &Problem,
    validation: &Validation,
    winner: &Winner,
    clock: &Clock,
) -> Result<()> {
    let (data, partitions) = (problem.data, problem.partitioned.as_ref().map(|partitioned| partitioned.partitions));
    let (members, warnings) = members(problem, validation, winner, clock)?;
    if let ([(trial, _)], [Member { features, predictor, .. }]) = (&winner.trials[..], &members[..])
        && trial.settings.gives_standard_errors()
        && trial.recipe.is_plain()
        && trial.correction.is_none()
        && warnings.is_empty()
        && validation.sample.data.groups.is_none()
        && validation.dependence.entities.is_none()
    {
        let dataset = match partitions {
            Some(partitions) => {
                View::new(features.clone(), None).dataset(partitions, data.labels(), data.target.width())?
            }
            None => Dataset::new(data.with_inputs(features.apply(&data.x))),
        };
        fitted.standard_errors = trial.settings.standard_errors(&dataset, predictor)?;
    }
    let Candidate { model, features, setting, .. } = winner.candidate(validation);
    (fitted.name, fitted.members) = (model, members);
    fitted.setting = [features, setting].into_iter().filter(|words| !words.is_empty()).collect::<Vec<_>>().join(", ");
    fitted.warnings = [checks::warnings(data, &validation.sample, &problem.columns), warnings].concat();
    Ok(())
}

/// The fits of a trial's folds stand in for one on all rows where they are better, or where there is no time for it.
fn members(
    problem: &Problem,
    validation: &Validation,
    winner: &Winner,
    clock: &Clock,
) -> Result<(Vec<Member>, Vec<Warning>)> {
    let (partitioned, folds) = (problem.partitioned.as_ref(), &validation.folds);
    let growth = problem.rows() as f64 / validation.sampled.len() as f64;
    let has_time = clock.allows(growth * REFIT_FOLDS * winner.seconds() / threads().min(2) as f64);
    let is_sampled = validation.sampled.len() < problem.data.rows();
    let of_all = (has_time && is_sampled && partitioned.is_none())
        .then(|| Inputs::new(&validation.dependence.timed(problem.data), problem.profiled()));
    let inputs = partitioned.map(|partitioned| &partitioned.inputs).or(of_all.as_ref()).unwrap_or(&validation.sample);
    let of_trial = |trial: &Trial| -> Result<(Vec<Member>, Vec<Warning>)> {
        // Under times, only the last fold has learned from recent rows.
        let first = if folds.follow_time() { folds.folds.len() - 1 } else { 0 };
        // Nor should a fold that lacks an entity have a say in its answers.
        let are_alike = first == 0 && growth == 1.0 && folds.kinds.is_none();
        if !has_time || (trial.recipe.averages_folds && are_alike) {
            return Ok((trial.fold_members[first..].to_vec(), vec![]));
        }
        // Only coefficients that a user reads need all their digits.
        let precision =
            if trial.recipe.is_plain() && winner.trials.len() == 1 { Precision::Full } else { Precision::Rough };
        let (settings, partitions) =
            (trial.settings_for(growth, precision, validation), partitioned.map(|partitioned| partitioned.partitions));
        trial.recipe.member(inputs, settings, partitions).map(|(member, warnings)| (vec![member], warnings))
    };
    // Passes over partitions take their turns.
    let fits = match partitioned {
        Some(_) => winner.trials.iter().map(|(trial, _)| of_trial(trial)).collect(),
        None => validation.each_fold(winner.trials.len(), |at| of_trial(winner.trials[at].0)),
    };
    let (mut members, mut warnings) = (vec![], vec![]);
    for (fit, (trial, share)) in fits.into_iter().zip(&winner.trials) {
        let (own, doubts) = fit?;
        let share = share / own.len() as f64;
        own.into_iter()
            .try_for_each(|member| trial.finished(member, share, validation).map(|member| members.push(member)))?;
        warnings.extend(doubts);
    }
    warnings.dedup();
    if !has_time && growth > 1.0 {
        let (seen, all) = (validation.sampled.len(), problem.rows());
        warnings.push(Warning::Data(format!(
            "in the time allowed, the model learned from {seen} of {all} rows; allow more"
        )));
    }
    Ok((members, warnings))
}
