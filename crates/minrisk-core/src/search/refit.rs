//! The winner, fitted on all rows.

use super::{
    checks,
    problem::Problem,
    validation::Validation,
    winner::{Rows, Winner},
};
use crate::{
    dataset::Dataset,
    error::Result,
    features::Inputs,
    model::{Candidate, Fitted, Member},
    partitions::View,
};

/// Gives `fitted` its members, its name, its warnings and any standard errors.
pub fn refit(fitted: &mut Fitted, problem: &Problem, validation: &Validation, winner: &Winner) -> Result<()> {
    let (data, partitions) = (problem.data, problem.partitioned.as_ref().map(|partitioned| partitioned.partitions));
    let is_sampled = validation.sampled.len() < data.rows();
    let of_all = (is_sampled && partitions.is_none())
        .then(|| Inputs::new(&validation.dependence.timed(data), problem.profiled()));
    let inputs = problem.partitioned.as_ref().map(|partitioned| &partitioned.inputs).or(of_all.as_ref());
    let (members, warnings) =
        winner.members(validation, inputs.unwrap_or(&validation.sample), 1.0, Rows::All(partitions))?;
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
