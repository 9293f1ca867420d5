//! The column that says when each row happened, if there is one.

use std::ops::RangeInclusive;

use super::{
    Partition,
    evidence::{BEYOND_CHANCE, Evidence},
    names::names_a_birth,
};
use crate::features::{Column, scalars};

/// With fewer different times, too few are left to test on.
const FEWEST_TIMES: usize = 5;
/// The share of the rows that must have a time.
const LEAST_PRESENT: f64 = 0.9;
/// The share of the steps from row to row that go one way, if each entity has a run of four rows in order.
const LEAST_ORDER: f64 = 0.75;
/// Dates in no order that span more days than this are taken for ages.
const LONGEST_RECORD: f64 = 12.0 * 365.25;
/// Dates in no order count if the target differs between so many periods.
const PERIODS: usize = 20;
/// Whole numbers that are years, or Unix seconds or milliseconds from 2001 to 2039.
const TIMES_AS_NUMBERS: [RangeInclusive<f64>; 3] = [1900.0..=2100.0, 1e9..=2.2e9, 1e12..=2.2e12];

pub struct Calendar {
    pub column: String,
    pub position: usize,
    /// A row without a time gets the earliest, and so is only learned from.
    pub times: Vec<f64>,
}

/// The dates whose order the file keeps best, or else a short span of dates along which the target moves.
pub fn find(evidence: &Evidence, columns: &[Column]) -> Option<Calendar> {
    let x = &evidence.inputs.data.x;
    let judged = |(j, column): (usize, &Column)| {
        let is_time = |value: f64| value.fract() == 0.0 && TIMES_AS_NUMBERS.iter().any(|range| range.contains(&value));
        let may_be = column.is_date() || (column.levels().is_none() && (0..x.rows()).all(|i| is_time(x.get(i, j))));
        if !may_be || names_a_birth(column.name()) {
            return None;
        }
        let values = x.column(j);
        let mut present: Vec<f64> = values.iter().copied().filter(|time| !time.is_nan()).collect();
        let order = order(&present);
        present.sort_unstable_by(f64::total_cmp);
        let distinct = present.chunk_by(|a, b| a == b).count();
        if distinct < FEWEST_TIMES || (present.len() as f64) < LEAST_PRESENT * values.len() as f64 {
            return None;
        }
        let times: Vec<f64> = values.iter().map(|time| time.max(present[0])).collect();
        let drifts = || {
            let period = |time: &f64| (present.partition_point(|other| other < time) * PERIODS / present.len()) as u64;
            column.is_date()
                && present[present.len() - 1] - present[0] <= LONGEST_RECORD
                && evidence.shares_targets(&Partition::new(times.iter().map(period)), &[j])
        };
        let strength = order.or_else(|| drifts().then_some(0.0))?;
        Some(((strength, distinct), Calendar { column: column.name().into(), position: j, times }))
    };
    let found = scalars(columns).iter().enumerate().filter_map(judged);
    found.reduce(|best, other| if other.0 > best.0 { other } else { best }).map(|(_, calendar)| calendar)
}

/// The share of the steps that go one way, if that is beyond chance.
fn order(times: &[f64]) -> Option<f64> {
    let [rises, falls] =
        [f64::lt, f64::gt].map(|is_step| times.windows(2).filter(|pair| is_step(&pair[0], &pair[1])).count() as f64);
    let (share, steps) = (rises.max(falls) / (rises + falls), rises + falls);
    (share == 1.0 || (share >= LEAST_ORDER && (rises - falls).abs() > BEYOND_CHANCE * steps.sqrt())).then_some(share)
}
