//! Many searches on fresh samples of a known distribution, each held against its model's true risk.

#[path = "dependent.rs"]
pub mod dependent;

use std::ops::Range;

use minrisk::{Data, Error, Loss, Model, Search, Simulation, Threads};
use statrs::distribution::{Beta, ContinuousCDF};

/// Shares of the runs, or means over them.
#[derive(Debug)]
pub struct Outcome {
    /// The interval held the true risk.
    pub covered: f64,
    /// The true risk lay above the interval.
    pub too_low: f64,
    /// For zero-one loss, the mean width over that of the exact binomial interval at the true risk.
    pub width: Option<f64>,
    /// The true risk less R*.
    pub excess: Option<f64>,
    /// The Bayes range was called reliable.
    pub reliable: f64,
    /// Among those runs, it held R*.
    pub range_held: Option<f64>,
    /// Among those runs, its width.
    pub range_width: Option<f64>,
    /// New rows that 90% sets or intervals covered.
    pub conformal: f64,
    /// The rows were found to depend on each other.
    pub dependent: f64,
}

struct Run {
    true_risk: f64,
    interval: [f64; 2],
    reliable_range: Option<[f64; 2]>,
    conformal: f64,
    is_dependent: bool,
}

pub fn study(world: Simulation, rows: usize, seeds: Range<u64>) -> Result<Outcome, Error> {
    let run = |seed: u64| {
        // A sample of one class is refused, and has no risk to check.
        let has_two_classes = |data: &Data| data.targets().windows(2).any(|pair| pair[0] != pair[1]);
        let samples = (0..).map(|attempt| world.sample(rows, seed + (attempt << 32)));
        let model = Search::new().run(&samples.filter_map(Result::ok).find(has_two_classes).expect("a sample"))?;
        judged(&model, world.true_risk(&model)?, &world.sample(2000, !seed)?)
    };
    outcome(seeds, run, Some(world.bayes_risk()), (world.loss() == Loss::ZeroOne).then_some(rows))
}

/// The same where rows depend on each other. The true risk is that on many new rows, and R* is not held against.
pub fn dependent_study(kind: dependent::Kind, rows: usize, seeds: Range<u64>) -> Result<Outcome, Error> {
    let run = |seed: u64| {
        let dependent::Draw { columns, seen, new } = kind(rows, seed)?;
        let model = Search::new().columns(columns).run(&seen)?;
        judged(&model, model.evaluate(&new)?.risk.estimate, &new)
    };
    outcome(seeds, run, None, None)
}

/// With `binomial_rows`, widths are compared with those of the binomial interval for so many rows.
fn outcome(
    seeds: Range<u64>,
    run: impl Fn(u64) -> Result<Run, Error> + Sync,
    bayes_risk: Option<f64>,
    binomial_rows: Option<usize>,
) -> Result<Outcome, Error> {
    // One thread for each run, and as many runs at once as there are cores.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = |core| seeds.clone().skip(core).step_by(cores).map(&run).collect::<Vec<_>>();
    let runs: Result<Vec<Run>, Error> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|core| scope.spawn(move || Threads::new(1).run(|| share(core)))).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("no panic")).collect()
    });
    let runs = runs?;
    let mean = |of: &dyn Fn(&Run) -> Option<f64>| {
        let values: Vec<f64> = runs.iter().filter_map(of).collect();
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    let always = |of: &dyn Fn(&Run) -> f64| mean(&|run| Some(of(run))).expect("a run");
    let holds = |[low, high]: [f64; 2], value: f64| f64::from((low..=high).contains(&value));
    let binomial = |rows: usize| always(&|run| binomial_width(run.true_risk, rows as f64));
    Ok(Outcome {
        covered: always(&|run| holds(run.interval, run.true_risk)),
        too_low: always(&|run| f64::from(run.true_risk > run.interval[1])),
        width: binomial_rows.map(|rows| always(&|run| run.interval[1] - run.interval[0]) / binomial(rows)),
        excess: mean(&|run| Some(run.true_risk - bayes_risk?)),
        reliable: always(&|run| f64::from(run.reliable_range.is_some())),
        range_held: mean(&|run| Some(holds(run.reliable_range?, bayes_risk?))),
        range_width: mean(&|run| run.reliable_range.map(|[low, high]| high - low)),
        conformal: always(&|run| run.conformal),
        dependent: always(&|run| f64::from(run.is_dependent)),
    })
}

fn judged(model: &Model, true_risk: f64, new: &Data) -> Result<Run, Error> {
    let (found, predictions) = (model.assessment().expect("a search assesses"), model.predict(new.inputs())?);
    let truths = new.targets();
    let covered = if model.labels().is_empty() {
        let intervals = predictions.intervals(0.9)?;
        (0..new.rows()).filter(|&i| (intervals[i][0]..=intervals[i][1]).contains(&truths[i])).count()
    } else {
        let is_true = |i: usize, label: &&str| new.labels()[truths[i] as usize] == *label;
        predictions.sets(0.9)?.iter().enumerate().filter(|(i, set)| set.iter().any(|label| is_true(*i, label))).count()
    };
    Ok(Run {
        true_risk,
        is_dependent: found.dependence.is_some(),
        interval: [found.risk.low, found.risk.high],
        reliable_range: found.bayes_risk.as_ref().filter(|range| range.reliable).map(|range| [range.low, range.high]),
        conformal: covered as f64 / new.rows() as f64,
    })
}

/// That of Clopper and Pearson, at the expected number of errors.
fn binomial_width(risk: f64, rows: f64) -> f64 {
    let quantile = |a, b, level| Beta::new(a, b).expect("positive shapes").inverse_cdf(level);
    let (wrong, right) = (risk * rows, (1.0 - risk) * rows);
    quantile(wrong + 1.0, right, 0.975) - quantile(wrong, right + 1.0, 0.025)
}
