//! How a number's truth lies about its answer: y = answer + scale(x)·e, with e drawn from past residuals.

use minrisk_kernels::parallel::each;

use super::{Band, ByScale, Difference, Folds, Scores, Units};
use crate::{
    data::{Data, pick},
    dataset::Dataset,
    decide::{Action, Conditional, Rule, first_lowest},
    error::{Result, invalid},
    family::{Form, Predictor, linear::LinearSettings},
    features::{Column, Features, Inputs},
    matrix::Matrix,
    objective::Poisson,
    solve::Stop,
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
    /// If there were rows enough: the scaled residuals by the size of their scale.
    pub bands: Option<Vec<Band>>,
}

/// With more columns than this, only the answer tells the scale.
const MOST_COLUMNS: usize = 100;

/// The scale has finer curves with at most these columns and at least these rows. A quantile near a sharp edge of the
/// noise needs them.
const REFINED_COLUMNS: usize = 12;
const REFINED_ROWS: usize = 1000;

/// The L2 penalties on the scale, each times the rows. They are strong, as the sizes of residuals are noisy.
const PENALTY_ROWS: [f64; 3] = [1000.0, 100.0, 10.0];

/// Where an action is searched for at each row, so many of the residuals stand for all.
const TRIED_RESIDUALS: usize = 100;

/// The lowest scale and the highest.
pub const SCALES: [f64; 2] = [0.02, 50.0];

impl Noise {
    /// The same noise at every x.
    pub fn even(residuals: &[f64], weights: &[f64]) -> Self {
        Self { scale: None, residuals: Scores::new(residuals, &Units::of_rows(weights)) }
    }

    /// From the held-out answers for one output. The scale varies if that predicts held-out sizes better.
    ///
    /// Also returns each row's scaled residual, under a scale that was fitted without its fold.
    pub fn fit(
        tested: &Data,
        output: usize,
        answers: &[f64],
        columns: &[Column],
        folds: &Folds,
    ) -> Result<(Self, Vec<f64>)> {
        let residuals: Vec<f64> = tested.target.output(output).iter().zip(answers).map(|(y, a)| y - a).collect();
        let (units, even) =
            (&folds.units, |residuals: Vec<f64>| (Self::even(&residuals, &folds.units.shares), residuals));
        let mut sizes: Vec<f64> = residuals.iter().map(|residual| residual.abs()).collect();
        let usual = units.mean(&sizes);
        if usual == 0.0 || tested.rows() < 50 {
            return Ok(even(residuals));
        }
        sizes.iter_mut().for_each(|size| *size = (*size / usual).clamp(0.01, 20.0));
        let used = if columns.len() <= MOST_COLUMNS { columns } else { &[] };
        let inputs = Data::numbers(with_answers(&tested.x, used.len(), answers), &sizes)?.weights(&units.shares)?;
        let columns = [used, &[Column::number("answer")]].concat();
        let profiled = Inputs::new(&inputs, &columns);
        let is_refined = columns.len() <= REFINED_COLUMNS && tested.rows() >= REFINED_ROWS;
        let features = Features::from_terms(if is_refined { profiled.refined() } else { profiled.coarse() });
        let design = inputs.with_inputs(features.apply(&inputs.x));
        let settings = LinearSettings { stop: Stop::AUXILIARY, ..LinearSettings::smooth(Poisson) };
        let path = settings.path(&PENALTY_ROWS.map(|rows| rows / tested.rows() as f64));
        let of_fold = |fold: usize| -> Result<Vec<Vec<f64>>> {
            let (rest, own) = folds.informing_rows(fold);
            if rest.is_empty() {
                return Ok(vec![vec![1.0; own.len()]; path.len()]);
            }
            let fits = LinearSettings::solve(&path, &Dataset::new(design.select(&rest)), None)?;
            fits.iter().map(|fit| scales(&fit.linear, &design.x.select(&own))).collect()
        };
        let by_fold = each(folds.folds.len(), of_fold).into_iter().collect::<Result<Vec<_>>>()?;
        let tested_scales = |at: usize| by_fold.iter().flat_map(move |scales| scales[at].iter().copied());
        // The log loss of a Laplace distribution of that scale.
        let losses = |at: usize| tested_scales(at).zip(&sizes).map(|(s, size)| s.ln() + size / s).collect::<Vec<_>>();
        let gains: Vec<Difference> = (0..path.len()).map(|at| units.difference(&losses(at), &sizes)).collect();
        let best = first_lowest(gains.iter().map(|gain| gain.mean)) as usize;
        if gains[best].mean > -gains[best].error {
            return Ok(even(residuals));
        }
        let predictor = LinearSettings::solve(&path[best..=best], &Dataset::new(design), None)?.remove(0).linear.into();
        let scales: Vec<f64> = tested_scales(best).collect();
        let (noise, scaled) = even(residuals.iter().zip(&scales).map(|(residual, scale)| residual / scale).collect());
        let rows = folds.of_new_entities();
        let bands = Band::divide(&pick(&scaled, 1, &rows), &pick(&scales, 1, &rows), &units.select(&rows));
        Ok((Self { scale: Some(NoiseScale { columns: used.len(), features, predictor, bands }), ..noise }, scaled))
    }

    /// The Bayes action for each row.
    pub fn best_actions(&self, x: &Matrix, answers: &[f64], rule: &Rule) -> Result<Vec<f64>> {
        let (values, scales) = (&self.residuals.values, self.scales(x, answers)?);
        if let Some(best) = self.best_residual(rule) {
            return Ok(answers.iter().zip(scales).map(|(answer, scale)| answer + scale * best.at(scale)).collect());
        }
        let step = values.len().div_ceil(TRIED_RESIDUALS);
        Ok(rule.best_for_each(answers.len(), |row, truths| {
            truths.extend(values.iter().skip(step / 2).step_by(step).map(|e| (answers[row] + scales[row] * e, 1.0)));
        }))
    }

    /// The Bayes action for the residuals, if that of every row is its answer plus its scale times this.
    pub fn best_residual(&self, rule: &Rule) -> Option<ByScale> {
        let best =
            |residuals: &Scores| rule.best_number(&residuals.values.iter().map(|&e| (e, 1.0)).collect::<Vec<_>>());
        (rule.action() != Some(Action::Searched) && !rule.is_relative()).then(|| self.by_scale(best))
    }

    /// The quantile of the residuals at this level.
    pub fn residual_quantile(&self, level: f64) -> ByScale {
        self.by_scale(|residuals| residuals.quantile(level))
    }

    fn by_scale(&self, figure: impl Fn(&Scores) -> f64) -> ByScale {
        match self.scale.as_ref().and_then(|scale| scale.bands.as_ref()) {
            Some(bands) => ByScale::through(bands, figure),
            None => ByScale::constant(figure(&self.residuals)),
        }
    }

    /// Row after row, the quantile at each level. `residuals` gives those of a row's kind, if they are not these.
    pub fn quantiles<'s>(
        &'s self,
        x: &Matrix,
        answers: &[f64],
        levels: &[f64],
        residuals: impl Fn(usize) -> Option<&'s Scores>,
    ) -> Result<Vec<f64>> {
        let usual: Vec<ByScale> = levels.iter().map(|&level| self.residual_quantile(level)).collect();
        let of_row = |(row, (&answer, scale)): (usize, (&f64, f64))| {
            let own = residuals(row);
            let residual =
                move |(&level, usual): (&f64, &ByScale)| own.map_or_else(|| usual.at(scale), |own| own.quantile(level));
            levels.iter().zip(&usual).map(residual).map(move |residual| answer + scale * residual)
        };
        Ok(answers.iter().zip(self.scales(x, answers)?).enumerate().flat_map(of_row).collect())
    }

    /// Each tail gets half of what is not covered. `residuals` gives those of a row's kind, if they are not these.
    pub fn intervals<'s>(
        &'s self,
        x: &Matrix,
        answers: &[f64],
        coverage: f64,
        residuals: impl Fn(usize) -> Option<&'s Scores>,
    ) -> Result<Vec<[f64; 2]>> {
        let side = (1.0 + coverage) / 2.0;
        let ends = |scores: &Scores| scores.below(side).zip(scores.above(side));
        let interval = |(row, (answer, scale)): (usize, (&f64, f64))| {
            let (low, high) = residuals(row).and_then(ends).or_else(|| ends(&self.residuals)).ok_or_else(|| {
                let (rows, most) = (self.residuals.rows, (2.0 * self.residuals.highest_probability() - 1.0).max(0.0));
                let digits = 10f64.powi((rows.ilog10() as i32 + 1).max(3));
                let most = (most * digits + 1e-9).floor() / digits;
                invalid!("the held-out rows are worth {rows} independent ones, which cannot promise a coverage of {coverage}; ask for at most {most}")
            })?;
            Ok([answer + scale * low, answer + scale * high])
        };
        answers.iter().zip(self.scales(x, answers)?).enumerate().map(interval).collect()
    }

    fn scales(&self, x: &Matrix, answers: &[f64]) -> Result<Vec<f64>> {
        let Some(scale) = &self.scale else { return Ok(vec![1.0; answers.len()]) };
        scales(&*scale.predictor, &scale.features.apply(&with_answers(x, scale.columns, answers)))
    }
}

fn scales(predictor: &dyn Form, x: &Matrix) -> Result<Vec<f64>> {
    let Conditional::Points { values, .. } = predictor.conditional(x)? else { unreachable!("a mean") };
    Ok(values.into_iter().map(|scale| scale.clamp(SCALES[0], SCALES[1])).collect())
}

fn with_answers(x: &Matrix, columns: usize, answers: &[f64]) -> Matrix<'static> {
    let values: Vec<f64> = (0..columns).flat_map(|j| x.column(j)).chain(answers.iter().copied()).collect();
    Matrix::by_columns(values, columns + 1).expect("whole columns")
}
