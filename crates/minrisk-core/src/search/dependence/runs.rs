//! Entities that only the order of the file shows: rows that come in runs of like inputs.

use super::{
    Entities, Partition,
    evidence::{BEYOND_CHANCE, Evidence},
};
use crate::decide::first_lowest;

/// Rows come in runs if the next is at most this far off, as a share of the usual squared distance, and any two of a
/// run a little more, since a run may hold two entities.
const NEAR_NEXT: f64 = 0.7;
const NEAR_WITHIN: f64 = 0.75;
/// This share of that nearness is left at half the length of a run.
const FADED: f64 = 0.55;
/// A file with fewer runs than this is merely sorted.
const FEWEST_RUNS: usize = 6;

pub fn find(evidence: &Evidence) -> Option<Entities> {
    // A file is often sorted by its categories, which makes no entities of them.
    let continuous: Vec<usize> =
        evidence.inputs.continuous().iter().map(|term| term.factors[0].source.column).collect();
    let evidence = &evidence.measuring(|column| continuous.binary_search(&column).is_ok());
    let rows = &evidence.distinct;
    let at_lag = |lag: usize| rows.iter().copied().zip(rows[lag..].iter().copied()).collect::<Vec<_>>();
    let next = evidence.likeness(at_lag(1)).filter(|next| next.ratio <= NEAR_NEXT && next.errors > BEYOND_CHANCE)?;
    // Where no two rows so far apart share a class, the runs are those of the classes.
    let has_faded =
        |&lag: &usize| evidence.likeness(at_lag(lag)).is_none_or(|far| 1.0 - far.ratio <= FADED * (1.0 - next.ratio));
    let lags = (1..).map(|doublings| 1 << doublings);
    let length = 2 * lags.take_while(|lag| FEWEST_RUNS * 2 * lag <= rows.len()).find(has_faded)?;

    // Each run ends at the widest step within reach. Two entities in one run do no harm, but one in two would.
    let (steps, mut starts, mut start) = (evidence.distances(&at_lag(1)), vec![], 0);
    while let Some(reach) = steps.get(start + length / 2..start + 2 * length) {
        start += length / 2 + first_lowest(reach.iter().map(|step| -step)) as usize + 1;
        starts.push(rows[start]);
    }
    let run = |row: u32| starts.partition_point(|&start| start <= row) as u64;
    let partition = Partition::new((0..evidence.inputs.data.rows() as u32).map(run));
    // In a file that is only sorted, neighbours are alike, but not the rows of a whole stretch.
    let are_alike = || evidence.within(&partition).is_some_and(|within| within.ratio <= NEAR_WITHIN);
    (!follow_classes(evidence, &partition) && are_alike() && evidence.surprise_trees(&partition)).then(|| Entities {
        partition,
        key: vec![],
        source: "their runs in the file".into(),
    })
}

/// Whether most classes lie mostly in one run, so that holding out the run would leave little of them to learn from.
fn follow_classes(evidence: &Evidence, runs: &Partition) -> bool {
    let classes = Partition::new(evidence.inputs.data.codes().iter().map(|&code| code.into()));
    let cells = classes.refined(runs);
    let mostly = |(&first, &size): (&u32, &usize)| {
        (2 * size > classes.sizes[classes.of_row[first as usize] as usize]).then_some(size)
    };
    2 * cells.firsts().iter().zip(&cells.sizes).filter_map(mostly).sum::<usize>() > runs.of_row.len()
}
