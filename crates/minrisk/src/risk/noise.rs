//! How a number's truth lies about its answer: y = answer + scale(x)·e, with e drawn from past residuals.

use super::{Folds, Scores};
use crate::{
    data::Data,
    decide::{Conditional, Loss, Rule},
    error::{Result, invalid},
    family::{Setup, likelihood},
    features::{Column, Features, Inputs},
    matrix::Matrix,
    pass::each,
    predictor::Predictor,
    solve::{Penalty, Stop},
};

#[derive(Clone, Debug)]
pub struct Noise {
    /// Without one, the scale is 1.
    pub scale: Option<NoiseScale>,
    pub residuals: Scores,
}

/// The expected size of a residual, over their mean size. Its inputs are the first `columns` columns, then the answer.
#[derive(Clone, Debug)]
pub struct NoiseScale {
    pub columns: usize,
    pub features: Features,
    pub predictor: Predictor,
}

/// With more columns than this, only the answer tells the scale.
const MOST_COLUMNS: usize = 100;

/// The lowest scale and the highest.
pub const SCALES: [f64; 2] = [0.02, 50.0];

impl Noise {
    /// The same noise at every x.
    pub fn even(residuals: &[f64], weights: &[f64]) -> Self {
        Self { scale: None, residuals: Scores::new(residuals, weights) }
    }

    /// From the held-out answers for one output. The scale varies if that predicts held-out sizes better.
    ///
    /// Also returns each row's scaled residual, under a scale that was fitted without its fold.
    pub fn fit(
        held: &Data,
        output: usize,
        answers: &[f64],
        columns: &[Column],
        folds: &Folds,
    ) -> Result<(Self, Vec<f64>)> {
        let residuals: Vec<f64> = held.target.output(output).iter().zip(answers).map(|(y, a)| y - a).collect();
        let (units, even) =
            (&folds.units, |residuals: Vec<f64>| (Self::even(&residuals, &folds.units.shares), residuals));
        let mut sizes: Vec<f64> = residuals.iter().map(|residual| residual.abs()).collect();
        let usual = units.mean(&sizes);
        if usual == 0.0 || held.rows() < 50 {
            return Ok(even(residuals));
        }
        sizes.iter_mut().for_each(|size| *size = (*size / usual).clamp(0.01, 20.0));
        let used = if columns.len() <= MOST_COLUMNS { columns } else { &[] };
        let inputs = Data::numbers(with_answers(&held.x, used.len(), answers), &sizes)?.weights(&units.shares)?;
        let columns = [used, &[Column::number("answer")]].concat();
        let features = Features::of(Inputs::new(&inputs, &columns).coarse());
        let design = inputs.with_inputs(features.apply(&inputs.x));
        let penalties = [1000.0, 100.0, 10.0].map(|rows| Penalty::l2(rows / held.rows() as f64));
        let setup = Setup { intercept: true, stop: Stop { gap: 1e-5, iterations: 50 }, start: None };
        let of_fold = |fold: usize| -> Result<Vec<Vec<f64>>> {
            let (rest, own) = folds.split_held(fold);
            if rest.is_empty() {
                return Ok(vec![vec![1.0; own.len()]; penalties.len()]);
            }
            let fits = likelihood::poisson(&design.select(&rest), &penalties, setup)?;
            fits.iter().map(|fit| scales(&fit.predictor, &design.x.select(&own))).collect()
        };
        let by_fold = each(folds.folds.len(), of_fold).into_iter().collect::<Result<Vec<_>>>()?;
        let held_scales = |at: usize| by_fold.iter().flat_map(move |scales| scales[at].iter().copied());
        // The log loss of a Laplace distribution of that scale.
        let losses = |at: usize| held_scales(at).zip(&sizes).map(|(s, size)| s.ln() + size / s).collect::<Vec<_>>();
        let gains: Vec<(f64, f64)> = (0..penalties.len()).map(|at| units.difference(&losses(at), &sizes)).collect();
        let best = crate::decide::first_lowest(gains.iter().map(|gain| gain.0)) as usize;
        if gains[best].0 > -gains[best].1 {
            return Ok(even(residuals));
        }
        let predictor = likelihood::poisson(&design, &penalties[best..=best], setup)?.remove(0).predictor;
        let (noise, scaled) = even(residuals.iter().zip(held_scales(best)).map(|(residual, s)| residual / s).collect());
        Ok((Self { scale: Some(NoiseScale { columns: used.len(), features, predictor }), ..noise }, scaled))
    }

    /// The Bayes action for each row.
    pub fn best_actions(&self, x: &Matrix, answers: &[f64], rule: &Rule) -> Result<Vec<f64>> {
        let (values, scales) = (&self.residuals.values, self.scales(x, answers)?);
        if !matches!(rule.loss, Loss::User(_)) {
            let best = rule.best_number(&mut values.iter().map(|&e| (e, 1.0)).collect::<Vec<_>>());
            return Ok(answers.iter().zip(scales).map(|(answer, scale)| answer + scale * best).collect());
        }
        let step = values.len().div_ceil(100);
        let best = |(answer, scale): (&f64, f64)| {
            let truths = values.iter().skip(step / 2).step_by(step).map(|e| (answer + scale * e, 1.0));
            rule.best_number(&mut truths.collect::<Vec<_>>())
        };
        Ok(answers.iter().zip(scales).map(best).collect())
    }

    /// Each tail gets half of what is not covered.
    pub fn intervals(&self, x: &Matrix, answers: &[f64], coverage: f64) -> Result<Vec<[f64; 2]>> {
        let (side, rows) = ((1.0 + coverage) / 2.0, self.residuals.rows);
        let (low, high) = self.residuals.below(side).zip(self.residuals.above(side)).ok_or_else(|| {
            let most = (1000 * (rows - 1) / (rows + 1)) as f64 / 1000.0;
            invalid!("{rows} held-out rows cannot promise a coverage of {coverage}; ask for at most {most}")
        })?;
        Ok(answers
            .iter()
            .zip(self.scales(x, answers)?)
            .map(|(answer, s)| [answer + s * low, answer + s * high])
            .collect())
    }

    fn scales(&self, x: &Matrix, answers: &[f64]) -> Result<Vec<f64>> {
        let Some(scale) = &self.scale else { return Ok(vec![1.0; answers.len()]) };
        scales(&scale.predictor, &scale.features.apply(&with_answers(x, scale.columns, answers)))
    }
}

fn scales(predictor: &Predictor, x: &Matrix) -> Result<Vec<f64>> {
    let Conditional::Points { values, .. } = predictor.conditional(x)? else { unreachable!("a mean") };
    Ok(values.into_iter().map(|scale| scale.clamp(SCALES[0], SCALES[1])).collect())
}

fn with_answers(x: &Matrix, columns: usize, answers: &[f64]) -> Matrix<'static> {
    let values: Vec<f64> = (0..columns).flat_map(|j| x.column(j)).chain(answers.iter().copied()).collect();
    Matrix::by_columns(values, columns + 1).expect("whole columns")
}
