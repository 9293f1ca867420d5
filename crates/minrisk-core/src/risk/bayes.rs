//! Where the Bayes risk lies, from how often near rows disagree.

use minrisk_kernels::math::dot;
use rand::RngExt;

use crate::{
    data::{Data, Target},
    decide::{Conditional, Loss, Rule},
    error::Result,
    matrix::Matrix,
    neighbors::{Found, Index, Metric, Strategy},
    random::generator,
};

/// A range for R*, the lowest risk that any predictor of these columns can have. Only its top is certain.
///
/// ```
/// use minrisk::{Search, Simulation};
///
/// let world: Simulation = "two-gaussians".parse()?;
/// let model = Search::new().run(&world.sample(2000, 1)?)?;
/// let range = model.assessment().unwrap().bayes_risk.as_ref().unwrap();
/// assert!(range.low < world.bayes_risk() && world.bayes_risk() < range.high);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BayesRisk {
    /// What the disagreement of near rows leaves no predictor, less its sampling error.
    pub low: f64,
    /// The upper end of the best model's interval.
    pub high: f64,
    /// Whether nothing was seen that speaks against `low`.
    pub reliable: bool,
    /// If something was, what.
    pub doubt: Option<String>,
}

/// Whether near rows bound the risk under this loss.
pub fn is_bounded(rule: &Rule) -> bool {
    (rule.judges_choices() && rule.costs_by_row().is_empty() && !rule.is_for_tags()) || rule.loss == Loss::Squared
}

/// For each test row, (y − y₁)·(y − y₂) with its two nearest training rows, or how often their classes differ from its.
///
/// As rows grow many, the mean tends to the Bayes risk under squared loss, or to 1 − E Σₖ P(k | x)².
pub fn disagreements(train: &Data, test: &Data) -> Result<Vec<f64>> {
    let found = Index::new(&train.x, Metric::Euclidean, Strategy::Auto)?.search(&test.x, 2)?;
    Ok(compare(&found, &train.target, &test.target))
}

/// The same among held-out rows, with a model's answers as their coordinates: a supervised projection.
pub fn projected_disagreements(answer: &Conditional, target: &Target) -> Result<Vec<f64>> {
    let (mut points, mut random) = (answer.means(), generator(0));
    let range =
        points.iter().fold(0.0, |range, point| (point - points[0]).abs().max(range)).max(1e-3 * points[0].abs());
    // Among equal answers, the neighbours are drawn at random.
    points.iter_mut().for_each(|point| *point += 1e-6 * range.max(1e-100) * random.random::<f64>());
    let index = Index::new(&Matrix::by_rows(points, target.width())?, Metric::Euclidean, Strategy::Auto)?;
    Ok(compare(&index.search_own(2)?, target, target))
}

fn compare(found: &Found, train: &Target, test: &Target) -> Vec<f64> {
    let of_row = |(i, near): (usize, &[u32])| match (train, test) {
        (Target::Classes { codes, .. }, Target::Classes { codes: own, .. }) => {
            near.iter().filter(|&&other| codes[other as usize] != own[i]).count() as f64 / 2.0
        }
        _ => {
            let product = |k| near.iter().map(|&other| test.get(i, k) - train.get(other as usize, k)).product::<f64>();
            (0..test.width()).map(product).sum()
        }
    };
    found.rows.chunks_exact(2).enumerate().map(of_row).collect()
}

/// The lowest Bayes risk that a limiting mean disagreement allows. `priors` is P(y).
pub fn lowest_risk(disagreement: f64, rule: &Rule, priors: &[f64]) -> f64 {
    if rule.loss == Loss::Squared {
        return disagreement.max(0.0);
    }
    // Cover and Hart (1967): e ≤ R*·(2 − R*/most), with most = (k − 1)/k.
    let most = 1.0 - 1.0 / priors.len() as f64;
    let errors = most * (1.0 - (1.0 - disagreement.clamp(0.0, most) / most).sqrt());
    let Some(costs) = rule.cost_matrix() else { return errors };
    // Every class costs at least its cheapest action, and an action suits at most one class better than `mistake`.
    let cheapest: Vec<f64> = (0..priors.len()).map(|y| costs.iter().map(|c| c[y]).fold(f64::MAX, f64::min)).collect();
    let second_regret = |costs: &Vec<f64>| {
        let mut regrets: Vec<f64> = costs.iter().zip(&cheapest).map(|(cost, least)| cost - least).collect();
        regrets.sort_unstable_by(f64::total_cmp);
        // With the same regret r for all classes, r ≥ (r/most)·(1 − max p).
        regrets[0] / most + (regrets[1] - regrets[0])
    };
    let mistake = costs.iter().map(second_regret).fold(f64::MAX, f64::min);
    dot(priors, &cheapest) + mistake * errors
}
