//! A model that is prepared to answer one row after another.

use super::{Member, Model};
use crate::{
    decide::{Rule, TAG_THRESHOLD},
    error::{Result, ensure},
    family::{Form, RowAnswerer, linear::Linear},
    features::{Features, KernelMap, RowFeatures, width},
    matrix::Matrix,
};

/// A model with the buffers to answer single rows. Each thread needs its own.
///
/// Its answers are those of [`Model::predict`], up to rounding. It allocates nothing for a row, unless the model answers
/// from its neighbours' targets or a forest's quantiles, or a model of numbers was given another loss.
///
/// ```
/// use minrisk::{Data, Learner, Matrix};
///
/// let x = Matrix::by_rows(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 1)?;
/// let model = Learner::logistic().fit(&Data::classes(x, &["well", "well", "ill", "well", "ill", "ill"])?)?;
/// let mut prepared = model.prepare()?;
/// let answer = prepared.predict(&[6.0])?;
/// assert_eq!(answer.label, Some("ill"));
/// assert!(answer.probabilities[0] > 0.8);
/// # Ok::<(), minrisk::Error>(())
/// ```
pub struct PreparedModel {
    model: Model,
    columns: usize,
    /// Empty if the model has no way for one row, and answers it as a matrix.
    members: Vec<PreparedMember>,
    /// For classes.
    rule: Option<Rule>,
    /// The probabilities or the numbers of one member, and those of the model.
    of_member: Vec<f64>,
    means: Vec<f64>,
}

struct PreparedMember {
    features: Option<RowFeatures>,
    answerer: RowAnswerer,
}

/// What a [`PreparedModel`] answers for a row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RowPrediction<'a> {
    /// For classes, the class, or the action under a cost matrix.
    pub label: Option<&'a str>,
    /// For classes, the probability of each of the model's labels; for tags, of each tag.
    pub probabilities: &'a [f64],
    /// For numbers, the answer for each target; for tags, 1 or 0.
    pub numbers: &'a [f64],
}

impl Model {
    /// Lays the model out for single rows.
    pub fn prepare(&self) -> Result<PreparedModel> {
        let (rule, classes) = (self.members_rule()?, self.labels().len());
        let members: Option<Vec<_>> = self.fitted.members.iter().map(|one| PreparedMember::new(one, rule)).collect();
        let means = vec![0.0; classes.max(self.targets().len())];
        Ok(PreparedModel {
            model: self.clone(),
            columns: width(self.columns()),
            members: members.filter(|_| classes > 0 || self.answers_its_loss()).unwrap_or_default(),
            rule: (classes > 0).then(|| self.rule().cloned()).transpose()?,
            of_member: means.clone(),
            means,
        })
    }
}

impl PreparedMember {
    fn new(Member { features, predictor, .. }: &Member, rule: &Rule) -> Option<Self> {
        let answerer = match features {
            Features::Terms { kernel: Some(KernelMap { whitener: Some(whitener), .. }), .. } => {
                predictor.downcast::<Linear>()?.absorbing(whitener).row_answerer(rule)
            }
            _ => predictor.row_answerer(rule),
        };
        Some(Self { features: RowFeatures::new(features), answerer: answerer? })
    }
}

impl PreparedModel {
    /// The Bayes action for a row, whose values are coded as in a [`Matrix`].
    #[inline]
    pub fn predict(&mut self, row: &[f64]) -> Result<RowPrediction<'_>> {
        ensure!(row.len() == self.columns, "the row has {} values, but the model has {}", row.len(), self.columns);
        if !self.mix_members(row) {
            self.answer_as_matrix(row)?;
        }
        let means = &self.means[..];
        let Some(rule) = &self.rule else {
            if self.model.has_tags() {
                self.of_member.iter_mut().zip(means).for_each(|(has, &p)| *has = f64::from(p > TAG_THRESHOLD));
                return Ok(RowPrediction { label: None, probabilities: means, numbers: &self.of_member });
            }
            return Ok(RowPrediction { label: None, probabilities: &[], numbers: means });
        };
        if rule.costs_by_row().iter().any(|costs| !row[costs.column].is_finite()) {
            rule.check_inputs(&Matrix::by_rows(row, row.len())?)?;
        }
        let action = rule.choose_by_probabilities(means, |column| row[column]);
        Ok(RowPrediction { label: Some(&rule.actions[action as usize]), probabilities: means, numbers: &[] })
    }

    /// Whether that gave an answer.
    fn mix_members(&mut self, row: &[f64]) -> bool {
        let Self { model, members, of_member, means, .. } = self;
        // A lone member answers straight into `means`, which spares a short row the mixing.
        let is_alone = matches!(&model.fitted.members[..], [member] if member.share == 1.0);
        for (at, (prepared, member)) in members.iter_mut().zip(&model.fitted.members).enumerate() {
            let own = if is_alone { &mut *means } else { &mut *of_member };
            (prepared.answerer)(prepared.features.as_mut().map_or(row, |features| features.apply(row)), own);
            if !own.iter().all(|mean| mean.is_finite()) {
                return false;
            }
            member.finish_row(own);
            if !is_alone {
                for (mean, own) in means.iter_mut().zip(&*of_member) {
                    *mean = if at == 0 { 0.0 } else { *mean } + member.share * own;
                }
            }
        }
        if let Some(new) = &model.new_priors {
            for ((p, new), &old) in means.iter_mut().zip(&**new).zip(&model.fitted.priors) {
                *p *= if old > 0.0 { new / old } else { 0.0 };
            }
            let total: f64 = means.iter().sum();
            means.iter_mut().for_each(|p| *p /= total);
            return !members.is_empty() && total > 0.0;
        }
        // Shares that add up to 1 may round to a little more.
        if members.len() > 1 && !model.labels().is_empty() {
            means.iter_mut().for_each(|p| *p = p.min(1.0));
        }
        !members.is_empty()
    }

    /// This also words the error for a row that has no answer.
    #[cold]
    fn answer_as_matrix(&mut self, row: &[f64]) -> Result<()> {
        let predictions = self.model.predict(&Matrix::by_rows(row, row.len())?)?;
        self.means = predictions.means();
        Ok(())
    }
}
