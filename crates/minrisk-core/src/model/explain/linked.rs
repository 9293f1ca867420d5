//! From exact Shapley values of a member's scores to effects on its answer.
//!
//! The scores are first weighed into one: the target's own, or the log odds of the class against all others. Its values
//! are then scaled alike, by the slope of the line from the usual answer to the row's, so they keep their order and ratios.

use super::{
    Explanations,
    additive::{Additive, players},
};
use crate::{
    decide::{Action, Rule},
    error::Result,
    family::{
        Form,
        linear::Linear,
        trees::{TreeShapley, Trees},
    },
    features::Column,
    matrix::Matrix,
    model::{ColumnSummary, Member},
    objective::Link,
    stats::{Scale, normalize_logs},
};

/// A sum of values that is this small beside their sizes is mostly rounding, and gives no slope.
const CANCELLED: f64 = 1e-9;

pub struct Linked {
    link: Link,
    columns: usize,
    scores: Scores,
}

enum Scores {
    Additive(Linear, Additive),
    Trees(Trees, TreeShapley),
}

impl Linked {
    /// If the member has exact Shapley values.
    pub fn new(member: &Member, rule: &Rule, columns: &[Column], summaries: &[ColumnSummary]) -> Option<Self> {
        let (link, scores) = if let Some(linear) = member.predictor.downcast::<Linear>() {
            (
                linear.link,
                Scores::Additive(linear.clone(), Additive::new(linear, &member.features, columns, summaries)?),
            )
        } else {
            let trees = member.predictor.downcast::<Trees>()?;
            if trees.gives_distribution() && rule.action() != Some(Action::Mean) {
                return None;
            }
            let players: Vec<usize> =
                players(&member.features, columns, trees.columns())?.into_iter().collect::<Option<_>>()?;
            (trees.link(), Scores::Trees(trees.clone(), TreeShapley::new(trees, &players, columns.len())))
        };
        Some(Self { link, columns: columns.len(), scores })
    }

    /// Trees know their own training rows' shares.
    pub fn is_trees(&self) -> bool {
        matches!(self.scores, Scores::Trees(..))
    }

    pub fn explain(&self, member: &Member, rule: &Rule, x: &Matrix, outputs: &[usize]) -> Result<Explanations> {
        let (features, answer) = (member.features.apply(x), member.answer(x, rule)?);
        let (answers, count) = (answer.means(), answer.values().1);
        let (scores, usual_scores) = match &self.scores {
            Scores::Additive(linear, additive) => (linear.scores(&features, Scale::Raw)?, &additive.usual),
            Scores::Trees(trees, shapley) => (trees.scores(&features)?, &shapley.usual),
        };
        let rows = || scores.chunks_exact(usual_scores.len()).zip(outputs);
        let weights: Vec<f64> =
            rows().flat_map(|(scores, &output)| self.weights(usual_scores, scores, output)).collect();
        let mut effects = match &self.scores {
            Scores::Additive(_, additive) => additive.values(x, &features, &weights),
            Scores::Trees(_, shapley) => shapley.values(&features, &weights),
        };
        let linked = |scores: &[f64]| {
            let mut means = vec![0.0; count];
            self.link.row_means(&mut scores.to_vec(), &mut means);
            means
        };
        let usual_linked = linked(usual_scores);
        let mut usual = usual_linked.clone();
        member.finish_row(&mut usual);
        // With more than two classes, calibration and the projection on the simplex depend on all the scores.
        let has_one_score = count <= 2 || matches!(self.link, Link::Identity | Link::Exp | Link::Sigmoid);
        for (i, (effects, (scores, &output))) in effects.chunks_exact_mut(self.columns).zip(rows()).enumerate() {
            let change = answers[i * count + output] - usual[output];
            let (sum, size) = (effects.iter().sum::<f64>(), effects.iter().map(|effect| effect.abs()).sum::<f64>());
            let slope = match self.link {
                _ if sum.abs() <= CANCELLED * size => self.link.derivative(usual_linked[output]),
                _ if has_one_score => change / sum,
                Link::Softmax => (linked(scores)[output] - usual_linked[output]) / sum,
                _ => 1.0,
            };
            // What the slope leaves over is shared by size.
            let rest = if size > 0.0 { (change - slope * sum) / size } else { 0.0 };
            effects.iter_mut().for_each(|effect| *effect = slope * *effect + rest * effect.abs());
        }
        Ok(Explanations { effects, usual: outputs.iter().map(|&output| usual[output]).collect() })
    }

    /// The weights under which the change of the scores is that of the one score of `output`.
    fn weights(&self, usual: &[f64], scores: &[f64], output: usize) -> Vec<f64> {
        match self.link {
            Link::Logit => vec![if output == 1 { 1.0 } else { -1.0 }],
            Link::Softmax => log_odds_weights(usual, scores, output),
            Link::Simplex if scores.len() == 2 => (0..2).map(|k| if k == output { 1.0 } else { -1.0 }).collect(),
            Link::Identity | Link::Exp | Link::Simplex | Link::Sigmoid => {
                (0..scores.len()).map(|k| f64::from(k == output)).collect()
            }
        }
    }
}

/// The log odds of a class are its score less ln Σ exp of the others'. The change of that sum is exactly the mean of the
/// others' changes, each weighted by the logarithmic mean of its share before and after.
fn log_odds_weights(usual: &[f64], scores: &[f64], class: usize) -> Vec<f64> {
    let [before, after] = [usual, scores].map(|scores| {
        let mut log_shares = scores.to_vec();
        log_shares[class] = f64::NEG_INFINITY;
        normalize_logs(&mut log_shares);
        log_shares
    });
    let logarithmic_mean = |(&a, &b): (&f64, &f64)| match (a - b).abs() {
        0.0 => a.exp(),
        gap if gap.is_finite() => a.max(b).exp() * -(-gap).exp_m1() / gap,
        _ => 0.0,
    };
    let means: Vec<f64> = before.iter().zip(&after).map(logarithmic_mean).collect();
    let total = means.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    means.iter().enumerate().map(|(k, mean)| if k == class { 1.0 } else { -mean / total }).collect()
}
