//! Why a row got its answer: each column's share of the way from the usual answer to this one.
//!
//! Shapley values add, so those of a model are the weighted sum of its members'. A member that is a sum of terms or of
//! trees has exact ones on the scale of its scores, which `linked` brings to that of its answer. Any other is `sampled`.

mod additive;
mod explanations;
mod linked;
mod sampled;

use std::borrow::Cow;

use minrisk_kernels::math::add_scaled;

use super::{ColumnSummary, Member, Model};
use crate::{
    error::{Result, ensure},
    features::scalars,
    matrix::Matrix,
};
use linked::Linked;
use sampled::Sampled;

pub use explanations::Explanations;

/// With more columns than this, sparse numbers are compared with zeros.
const MOST_SUMMARISED: usize = 250;

impl Model {
    /// The Shapley values of the answer for the target at position `output`, or of the probability of that class.
    ///
    /// They are exact for the scores of additive models and of trees, and otherwise a seeded estimate. A model that no
    /// [`Search`](crate::Search) chose knows no usual row, so these rows are compared with each other.
    pub fn explain(&self, x: &Matrix, output: usize) -> Result<Explanations> {
        Explainer::new(self, x)?.explain(x, &vec![output; x.rows()])
    }
}

/// A model, laid out to explain one block of rows after another.
pub struct Explainer {
    model: Model,
    /// One for each member, or else one for the whole model.
    ways: Vec<Way>,
    /// Whether the usual row was made of the rows that were given, as the model knows none.
    pub compares_with_given_rows: bool,
}

enum Way {
    Exact(Linked),
    Sampled(Sampled),
    /// New priors or a new loss have changed the answers after the members gave them.
    Whole(Sampled),
}

impl Explainer {
    /// `rows` stand in for the training rows if the model has no summaries of those.
    pub fn new(model: &Model, rows: &Matrix) -> Result<Self> {
        ensure!(rows.columns() == model.width, "X has {} columns, but the model has {}", rows.columns(), model.width);
        let (columns, rule) = (model.columns(), model.members_rule()?);
        let summaries: Cow<[ColumnSummary]> = match &model.fitted.summaries {
            Some(summaries) => summaries.columns[..].into(),
            None if rows.rows() == 0 || (rows.is_sparse() && scalars(columns).len() > MOST_SUMMARISED) => vec![].into(),
            None => ColumnSummary::all(rows, columns, None).into(),
        };
        let way = |member: &Member| match Linked::new(member, rule, columns, &summaries) {
            Some(linked) => Way::Exact(linked),
            None => Way::Sampled(Sampled::new(columns, &summaries, member.share)),
        };
        let ways: Vec<Way> =
            match model.new_priors.is_none() && (!model.labels().is_empty() || model.answers_its_loss()) {
                true => model.fitted.members.iter().map(way).collect(),
                false => vec![Way::Whole(Sampled::new(columns, &summaries, 1.0))],
            };
        let compares_with_given_rows = model.fitted.summaries.is_none()
            && !summaries.is_empty()
            && !ways.iter().all(|way| matches!(way, Way::Exact(linked) if linked.is_trees()));
        Ok(Self { model: model.clone(), ways, compares_with_given_rows })
    }

    /// As [`Model::explain`], with an output for each row.
    pub fn explain(&self, x: &Matrix, outputs: &[usize]) -> Result<Explanations> {
        let (model, rule) = (&self.model, self.model.members_rule()?);
        let count = model.labels().len().max(model.targets().len());
        ensure!(x.columns() == model.width, "X has {} columns, but the model has {}", x.columns(), model.width);
        ensure!(
            outputs.len() == x.rows() && outputs.iter().all(|&output| output < count),
            "the model has {count} classes or targets; explain one of them, counted from 0"
        );
        let mut all = Explanations::zeros(x.rows(), model.columns().len());
        for (way, member) in self.ways.iter().zip(&model.fitted.members) {
            let (share, own) = match way {
                Way::Exact(linked) => (member.share, linked.explain(member, rule, x, outputs)?),
                Way::Sampled(sampled) => {
                    (member.share, sampled.explain(x, outputs, &|x| Ok(member.answer(x, rule)?.means()))?)
                }
                Way::Whole(sampled) => {
                    let answer = |x: &Matrix| model.predict(x).map(|found| found.means());
                    (1.0, sampled.explain(x, outputs, &answer)?)
                }
            };
            add_scaled(&mut all.effects, share, &own.effects);
            add_scaled(&mut all.usual, share, &own.usual);
        }
        ensure!(
            all.effects.iter().all(|effect| effect.is_finite()),
            "an effect is not finite; check the rows for huge values"
        );
        Ok(all)
    }
}
