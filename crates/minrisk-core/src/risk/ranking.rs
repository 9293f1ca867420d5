//! How well scores put the rows of one class first: the area under the ROC curve, and average precision.
//!
//! Each is a smooth function of the rows' weights, so its standard error is that of the mean of its derivatives by
//! those weights. For the AUC of independent rows this is the estimate of DeLong and others (1988).

use super::{Risk, Units, interval::quantile};

/// How well a model's probabilities order the rows, whatever threshold is put on them.
///
/// ```
/// use minrisk::{Data, Learner, Matrix};
///
/// let data = Data::classes(Matrix::by_rows(&[1.0, 2.0, 3.0, 4.0, 5.0], 1)?, &["no", "no", "yes", "no", "yes"])?;
/// let ranking = Learner::lda().fit(&data)?.evaluate(&data)?.ranking.unwrap();
/// assert_eq!(ranking.positive, "yes");
/// assert!((ranking.auc.estimate - 5.0 / 6.0).abs() < 1e-12);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranking {
    /// The class, or the tag, that should come first.
    pub positive: String,
    /// The chance that a positive row comes before a negative one. A tie counts as half.
    pub auc: Risk,
    /// The mean, over the positive rows, of the precision among the rows that come no later.
    pub average_precision: Risk,
}

/// The rows whose score is at least some value.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    /// The lowest score among them.
    pub score: f64,
    pub rows: usize,
    /// The shares of all weight that their positive and their negative rows have.
    pub positives: f64,
    pub negatives: f64,
    /// The sum of the squares of their shares.
    pub squares: f64,
}

impl Cut {
    pub fn precision(&self) -> f64 {
        self.positives / (self.positives + self.negatives)
    }
}

/// Rows of both classes, by falling score.
pub struct Ranked<'a> {
    pub scores: &'a [f64],
    pub is_positive: &'a [bool],
    pub units: &'a Units,
    order: Vec<u32>,
    /// One for each distinct score.
    pub cuts: Vec<Cut>,
}

/// The part of a unit that is added at the far end of each interval, for the bad luck that few rows have not shown.
const UNSEEN_UNIT: f64 = 0.5;

impl<'a> Ranked<'a> {
    /// `None` unless there are rows of both classes.
    pub fn new(scores: &'a [f64], is_positive: &'a [bool], units: &'a Units) -> Option<Self> {
        let mut order: Vec<u32> = (0..scores.len() as u32).collect();
        order.sort_by(|&a, &b| scores[b as usize].total_cmp(&scores[a as usize]));
        let (mut cuts, mut cut) = (vec![], Cut::default());
        for tied in order.chunk_by(|&a, &b| scores[a as usize] == scores[b as usize]) {
            for row in tied.iter().map(|&row| row as usize) {
                let share = units.shares[row];
                *if is_positive[row] { &mut cut.positives } else { &mut cut.negatives } += share;
                (cut.score, cut.rows, cut.squares) = (scores[row], cut.rows + 1, cut.squares + share * share);
            }
            cuts.push(cut);
        }
        (cut.positives > 0.0 && cut.negatives > 0.0).then_some(Self { scores, is_positive, units, order, cuts })
    }

    /// The cut that takes every row.
    pub fn all(&self) -> Cut {
        self.cuts[self.cuts.len() - 1]
    }

    /// The positions of the positive rows, or of the negative ones.
    pub fn rows(&self, positive: bool) -> Vec<u32> {
        (0..self.scores.len() as u32).filter(|&row| self.is_positive[row as usize] == positive).collect()
    }

    /// Units count as fewer by the factor `dependence`.
    pub fn figures(&self, positive: &str, dependence: f64) -> Ranking {
        let fewest = [true, false].map(|class| self.units.select(&self.rows(class)).effective_count().max(1));
        let interval = |(estimate, derivatives): (f64, Vec<f64>), count: usize| {
            let (estimate, count) = (estimate.clamp(0.0, 1.0), count as f64 / dependence);
            let variance = dependence * self.units.mean_and_error(&derivatives).error.powi(2);
            let end = |far: f64, level: f64| {
                let step = (far - estimate) / (count + 1.0);
                quantile(estimate + UNSEEN_UNIT * step, variance + UNSEEN_UNIT * step * step, 1.0, level)
            };
            Risk { estimate, low: end(0.0, 0.025).min(estimate), high: end(1.0, 0.975).max(estimate) }
        };
        Ranking {
            positive: positive.into(),
            auc: interval(self.auc(), fewest[0].min(fewest[1])),
            average_precision: interval(self.average_precision(), fewest[0]),
        }
    }

    /// Each cut with the one before it, which is empty at first.
    fn steps(&self) -> impl DoubleEndedIterator<Item = (Cut, Cut)> {
        (0..self.cuts.len()).map(|at| (at.checked_sub(1).map_or(Cut::default(), |at| self.cuts[at]), self.cuts[at]))
    }

    /// With its derivative by each row's share.
    fn auc(&self) -> (f64, Vec<f64>) {
        let (all, mut derivatives) = (self.all(), vec![0.0; self.scores.len()]);
        let negatives_below = |before: Cut, cut: Cut| 1.0 - before.negatives.midpoint(cut.negatives) / all.negatives;
        let term = |(before, cut): (Cut, Cut)| (cut.positives - before.positives) * negatives_below(before, cut);
        let auc = self.steps().map(term).sum::<f64>() / all.positives;
        for (before, cut) in self.steps() {
            let positives_above = before.positives.midpoint(cut.positives) / all.positives;
            for row in self.order[before.rows..cut.rows].iter().map(|&row| row as usize) {
                derivatives[row] = match self.is_positive[row] {
                    true => (negatives_below(before, cut) - auc) / all.positives,
                    false => (positives_above - auc) / all.negatives,
                };
            }
        }
        (auc, derivatives)
    }

    /// With its derivative by each row's share.
    fn average_precision(&self) -> (f64, Vec<f64>) {
        let (all, mut derivatives) = (self.all(), vec![0.0; self.scores.len()]);
        let term = |(before, cut): (Cut, Cut)| (cut.positives - before.positives) * cut.precision();
        let mean = self.steps().map(term).sum::<f64>() / all.positives;
        // A row moves the precision at its own cut and at every later one: up if it is positive, and otherwise down.
        let (mut up, mut down) = (0.0, 0.0);
        for (before, cut) in self.steps().rev() {
            let reach = (cut.positives - before.positives) / (cut.positives + cut.negatives);
            (up, down) = (up + reach * (1.0 - cut.precision()), down + reach * cut.precision());
            for row in self.order[before.rows..cut.rows].iter().map(|&row| row as usize) {
                derivatives[row] =
                    if self.is_positive[row] { cut.precision() - mean + up } else { -down } / all.positives;
            }
        }
        (mean, derivatives)
    }
}
