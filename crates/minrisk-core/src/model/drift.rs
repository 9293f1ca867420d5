//! Whether new rows are drawn like the training rows, judged without their targets.
//!
//! A column is compared by the share of its rows up to each cut, or in each category, and by the share that is missing.
//! Each comparison is Fisher's exact test, and Bonferroni's bound joins those of a column. Holm's method then joins the
//! columns and the answers, so the chance of any false alarm is at most [`FALSE_ALARMS`], however they depend on each other.

use minrisk_kernels::parallel::each;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{ColumnSummary, Marginal, Model, Summaries};
use crate::{
    error::{Result, ensure, invalid},
    features::{Column, places},
    matrix::Matrix,
    stats::{Share, chance_of_excess},
};

/// The most that unchanged rows raise an alarm, as a share of runs.
const FALSE_ALARMS: f64 = 0.05;
/// The answers of training were those of the folds' models, whose mean may differ from the final model's by so many
/// standard deviations.
const ANSWER_MARGIN: f64 = 0.1;

/// How new rows differ from a model's training rows.
///
/// ```
/// use minrisk::{Matrix, Search, Simulation};
///
/// let world: Simulation = "two-gaussians".parse()?;
/// let model = Search::new().model("lda").run(&world.sample(500, 1)?)?;
/// let later = world.sample(500, 2)?;
/// assert!(!model.drift(later.inputs())?.has_moved());
///
/// let shifted: Vec<f64> = later.inputs().column(0).iter().map(|x| x + 1.0).collect();
/// assert!(model.drift(&Matrix::by_rows(&shifted, 1)?)?.columns[0].moved);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drift {
    /// The number of new rows.
    pub rows: usize,
    /// Those that the model depends on most come first.
    pub columns: Vec<ColumnDrift>,
    /// For each class's probability, or each target.
    pub answers: Vec<AnswerDrift>,
}

/// How one column has changed. Each pair of figures is that of training, and then that of the new rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnDrift {
    /// The column's name.
    pub column: String,
    /// Whether it differs by more than chance allows. A date only moves by going missing.
    pub moved: bool,
    /// The p-value of its own test, before allowing for the other columns.
    pub p_value: f64,
    /// The largest difference in the share of rows that lie up to a value, in a category, or are missing.
    pub distance: f64,
    /// For numbers and dates, the means.
    pub means: Option<[f64; 2]>,
    /// For numbers and dates, the change of the mean in standard deviations of training.
    pub shift: Option<f64>,
    /// For categories, the one whose share changed most, and its shares. One without a name stands for all new ones.
    pub category: Option<(Option<String>, [f64; 2])>,
    /// The shares of missing values.
    pub missing: [f64; 2],
}

/// How the mean of one answer has changed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AnswerDrift {
    /// The class whose probability it is, or the target.
    pub output: String,
    /// Whether it differs by more than chance allows.
    pub moved: bool,
    /// The p-value of its own test.
    pub p_value: f64,
    /// The mean on held-out rows of training, and that on the new rows.
    pub means: [f64; 2],
    /// Their difference in standard deviations of the held-out answers, if those varied.
    pub shift: Option<f64>,
}

impl Drift {
    /// Whether any column or answer has moved.
    pub fn has_moved(&self) -> bool {
        self.columns.iter().any(|column| column.moved) || self.answers.iter().any(|answer| answer.moved)
    }
}

impl Model {
    /// Which columns and answers have moved since training. Unchanged rows raise an alarm in at most 5% of runs.
    pub fn drift(&self, x: &Matrix) -> Result<Drift> {
        let mut tally = DriftTally::new(self)?;
        tally.add(x, None)?;
        tally.finish()
    }
}

/// New rows, counted into the bins of training a block at a time.
pub struct DriftTally<'a> {
    model: &'a Model,
    summaries: &'a Summaries,
    rows: f64,
    /// For each marginal of each column.
    columns: Vec<Vec<Tally>>,
    /// For each output, the sums of the answers and of their squares, both about the mean of training.
    answers: Vec<[f64; 2]>,
}

#[derive(Clone)]
struct Tally {
    counts: Vec<f64>,
    sum: f64,
}

impl<'a> DriftTally<'a> {
    /// It fails for a model that has no summaries of its training rows.
    pub fn new(model: &'a Model) -> Result<Self> {
        let summaries = model.fitted.summaries.as_ref().ok_or_else(|| {
            invalid!("this model holds no summaries of its training rows, as it was saved by an earlier version or not chosen by a search; fit it again")
        })?;
        let empty = |marginal: &Marginal| Tally { counts: vec![0.0; marginal.counts.len()], sum: 0.0 };
        let columns = summaries.columns.iter().map(|summary| summary.marginals.iter().map(empty).collect()).collect();
        Ok(Self { model, summaries, rows: 0.0, columns, answers: vec![[0.0; 2]; summaries.answers.len()] })
    }

    /// Each row stands for one, or for as many as `counts` says.
    pub fn add(&mut self, x: &Matrix, counts: Option<&[f64]>) -> Result<()> {
        let count = |row: usize| counts.map_or(1.0, |counts| counts[row]);
        let means = Model { new_priors: None, ..self.model.with_new_loss(None) }.answer(x)?.means();
        for (row, means) in means.chunks_exact(self.answers.len()).enumerate() {
            self.rows += count(row);
            for ((sums, mean), [usual, _]) in self.answers.iter_mut().zip(means).zip(&self.summaries.answers) {
                *sums = [sums[0] + count(row) * (mean - usual), sums[1] + count(row) * (mean - usual).powi(2)];
            }
        }
        let (columns, places) = (self.model.columns(), places(self.model.columns()));
        self.columns = each(self.columns.len(), |j| {
            let (summary, mut tallies) = (&self.summaries.columns[j], self.columns[j].clone());
            let all = summary.values(x, &columns[j], places[j].clone());
            for ((tally, marginal), values) in tallies.iter_mut().zip(&summary.marginals).zip(all) {
                for (row, value) in values.into_iter().enumerate() {
                    tally.counts[marginal.bin(value)] += count(row);
                    tally.sum += if value.is_nan() { 0.0 } else { count(row) * value };
                }
            }
            tallies
        });
        Ok(())
    }

    /// Tests all that was added.
    pub fn finish(self) -> Result<Drift> {
        ensure!(self.rows > 0.0, "there are 0 rows; give at least one");
        let (model, summaries) = (self.model, &self.summaries.columns);
        let mut columns = each(summaries.len(), |j| compare(&model.columns()[j], &summaries[j], &self.columns[j]));
        let names = if model.labels().is_empty() { model.targets() } else { model.labels() };
        let mut answers: Vec<_> = names.iter().enumerate().map(|(output, name)| self.answer(output, name)).collect();

        let of_columns = columns.iter_mut().map(|column| (column.p_value, &mut column.moved));
        let mut tests: Vec<_> = of_columns.chain(answers.iter_mut().map(|of| (of.p_value, &mut of.moved))).collect();
        tests.sort_by(|a, b| b.0.total_cmp(&a.0));
        while let Some((p_value, moved)) = tests.pop()
            && p_value * (tests.len() + 1) as f64 <= FALSE_ALARMS
        {
            *moved = true;
        }
        let ranked = model.assessment().map_or(&[][..], |found| &found.importance);
        columns
            .sort_by_cached_key(|drift| ranked.iter().position(|of| of.column == drift.column).unwrap_or(usize::MAX));
        Ok(Drift { rows: self.rows as usize, columns, answers })
    }

    /// Student's test that the means differ by more than the margin.
    fn answer(&self, output: usize, name: &str) -> AnswerDrift {
        let ([usual, deviation], [sum, squares]) = (self.summaries.answers[output], self.answers[output]);
        let (change, before) = (sum / self.rows, self.summaries.answered as f64);
        // Few new rows may be alike by chance, so they are taken to vary at least as much as those of training.
        let spread = (squares / self.rows - change * change).max(0.0).sqrt().max(deviation);
        let worths = self.summaries.columns.iter().flat_map(|of| &of.marginals).map(|marginal| marginal.worth);
        let now = (self.rows * worths.fold(1.0, f64::min)).max(1.0);
        let t = (change.abs() - ANSWER_MARGIN * spread) / (spread * (before.recip() + now.recip()).sqrt());
        let p_value = match StudentsT::new(0.0, 1.0, before.min(now) - 1.0) {
            // Answers that never varied differ only as the folds' models do.
            Ok(student) if t > 0.0 && deviation > 1e-9 * usual.abs() => 2.0 * student.sf(t),
            _ => 1.0,
        };
        let shift = Some(change / deviation).filter(|shift| shift.is_finite());
        AnswerDrift { output: name.into(), moved: false, p_value, means: [usual, usual + change], shift }
    }
}

fn compare(column: &Column, summary: &ColumnSummary, tallies: &[Tally]) -> ColumnDrift {
    let (mut lowest, mut tests, mut distance) = (1f64, 0.0, 0f64);
    for (marginal, tally) in summary.marginals.iter().zip(tallies) {
        let rows = [marginal.rows(), tally.counts.iter().sum()];
        let shares = |counts: [f64; 2]| {
            let worth = |count: f64| (count * marginal.worth).round() as u64;
            [0, 1].map(|at| Share { count: worth(counts[at].min(rows[at])), rows: worth(rows[at]) })
        };
        let mut test = |counts: [f64; 2], both_ways: bool| {
            let [before, now] = shares(counts);
            let fall = if both_ways { chance_of_excess(now, before) } else { 1.0 };
            (lowest, tests) = (lowest.min(chance_of_excess(before, now)).min(fall), tests + 1.0 + f64::from(both_ways));
            let rise = counts[1] / rows[1] - counts[0] / rows[0];
            distance = distance.max(if both_ways { rise.abs() } else { rise });
        };
        let (bins, mut below) = (marginal.bins(), [0.0; 2]);
        let counts = |bin: usize| [marginal.counts[bin], tally.counts[bin]];
        test(counts(bins + 1), true);
        if column.levels().is_some() {
            (0..bins).for_each(|bin| test(counts(bin), true));
            // New categories are about as common as those seen once (Good and Turing); those seen twice allow for error.
            let rare: f64 = marginal.counts[..bins].iter().filter(|&&count| count * marginal.worth <= 2.0).sum();
            test([rare + marginal.counts[bins], tally.counts[bins]], false);
        } else if !column.is_date() {
            for bin in 0..bins {
                below = [0, 1].map(|at| below[at] + counts(bin)[at]);
                test(below, true);
            }
        }
    }
    let (marginal, tally) = (&summary.marginals[0], &tallies[0]);
    let (bins, rows) = (marginal.bins(), tally.counts.iter().sum::<f64>());
    let shares = |bin: usize| [marginal.counts[bin] / marginal.rows(), tally.counts[bin] / rows];
    let change = |&bin: &usize| (shares(bin)[1] - shares(bin)[0]).abs();
    let category = column.levels().and_then(|levels| {
        let bin = (0..=bins).max_by(|a, b| change(a).total_cmp(&change(b)))?;
        Some((levels.get(bin).cloned(), shares(bin)))
    });
    let means = Some([marginal.mean(), tally.sum / (rows - tally.counts[bins + 1])])
        .filter(|means| !column.is_vector() && means.iter().all(|mean| mean.is_finite()));
    ColumnDrift {
        column: column.name().into(),
        moved: false,
        p_value: (lowest * tests).min(1.0),
        distance,
        means,
        shift: means.map(|[before, now]| (now - before) / marginal.deviation).filter(|shift| shift.is_finite()),
        category,
        missing: shares(bins + 1),
    }
}
