//! Which rows are held out together, and which a model may learn from before it meets them.

use std::{collections::HashSet, ops::Range};

use minrisk_kernels::parallel::each;

use super::Units;
use crate::{
    data::{Data, Target, pick},
    decide::Conditional,
    error::{Result, ensure},
    random::{shuffled, spread},
};

pub struct Fold {
    pub train: Vec<u32>,
    pub test: Vec<u32>,
}

pub struct Folds {
    pub folds: Vec<Fold>,
    /// The folds' test rows, one fold after the other. Held-out answers lie in this order.
    pub tested: Vec<u32>,
    /// Of the out-of-fold rows.
    pub units: Units,
    /// The time at which each fold starts, if rows have times.
    starts: Option<Vec<f64>>,
    /// If rows share entities: the positions among the out-of-fold rows of those whose entity was known, and was new.
    pub kinds: Option<[Vec<u32>; 2]>,
}

/// From this many rows on there are five folds and not ten.
const MANY_ROWS: usize = 500;
/// What is fitted to out-of-fold answers is itself tested on another fold.
const FEWEST_FOLDS: usize = 2;
/// Folds are left out only while so many groups are still tested.
const FEWEST_TESTED_UNITS: usize = 1000;
/// Beside its new entities, a fold is tested on one in so many of the other entities' rows.
const KNOWN_PARTS: usize = 10;
/// Under times, groups are dealt into so many parts.
const PARTS_OF_A_PERIOD: usize = 3;

impl Folds {
    /// Ten folds for few rows, where each left out costs much, and otherwise five. Of many rows only about `most_tested`
    /// are tested, by fewer folds that each learn from all the others.
    pub fn new(data: &Data, most_tested: usize, seed: u64) -> Result<Self> {
        let (n, mut starts) = (data.rows() as u32, None);
        ensure!(n >= 4, "estimating a risk takes at least 4 rows, but there are {n}; add examples");
        let folds: Vec<Fold> = if let Some(times) = &data.times {
            let (parts, mut folds) = (if data.groups.is_some() { PARTS_OF_A_PERIOD } else { 1 }, vec![]);
            let (part_of, cuts) = (deal(data, parts, seed)?, cuts(times, if parts > 1 { 3 } else { 5 })?);
            for (block, part) in cuts.windows(2).flat_map(|block| (0..parts as u8).map(move |part| (block, part))) {
                let rows = |keep: &dyn Fn(f64, bool) -> bool| {
                    (0..n).filter(|&i| keep(times[i as usize], part_of[i as usize] == part)).collect::<Vec<u32>>()
                };
                let train = rows(&|time, own| time < block[0] && (parts == 1 || !own));
                let test = rows(&|time, own| (block[0]..block[1]).contains(&time) && own);
                let test = pick(&test, 1, &spread(test.len(), most_tested / (parts * (cuts.len() - 1)), seed));
                if !train.is_empty() && !test.is_empty() {
                    folds.push(Fold { train, test });
                    starts.get_or_insert(vec![]).push(block[0]);
                }
            }
            ensure!(folds.len() > 1, "too few groups have earlier rows of other groups to learn from; add groups");
            folds
        } else {
            Self::at_random(data, most_tested, seed)?
        };
        let tested: Vec<u32> = folds.iter().flat_map(|fold| fold.test.iter().copied()).collect();
        Ok(Self { units: Units::new(&data.select(&tested)), folds, tested, starts, kinds: None })
    }

    fn at_random(data: &Data, most_tested: usize, seed: u64) -> Result<Vec<Fold>> {
        let (n, units) = (data.rows(), Units::new(data).count);
        let usual = if n < MANY_ROWS { 10 } else { 5 };
        // Few large groups are all tested, each on some of its rows.
        let has_units = units * most_tested >= FEWEST_TESTED_UNITS * n;
        let count = if has_units { (FEWEST_FOLDS * n / most_tested).clamp(usual, u8::MAX.into()) } else { usual };
        let (needed, part_of) = ((most_tested * count + n / 2) / n, deal(data, count, seed)?);
        let fold = |part: u8| {
            let (test, train): (Vec<u32>, _) = (0..n as u32).partition(|&i| part_of[i as usize] == part);
            let kept = if has_units || n <= most_tested { test.len() } else { most_tested / count };
            Fold { train, test: pick(&test, 1, &spread(test.len(), kept, seed)) }
        };
        let folds = (0..count as u8).map(fold).filter(|fold| !fold.test.is_empty());
        Ok(folds.take(if has_units { needed.max(FEWEST_FOLDS) } else { count }).collect())
    }

    /// Folds that each hold out some entities whole, and some rows of the others. There are none if the rows cannot be
    /// dealt so. The groups of `data` are its copies.
    pub fn of_entities(data: &Data, entities: &[u32], most_tested: usize, seed: u64) -> Option<Self> {
        let grouped = Data { groups: Some(entities.to_vec().into()), ..data.clone() };
        let Self { mut folds, starts, .. } = Self::new(&grouped, most_tested, seed).ok()?;
        let (row_parts, mut tested, mut kinds) = (deal(data, KNOWN_PARTS, !seed).ok()?, vec![], [vec![], vec![]]);
        let of_new: Vec<Vec<u32>> = folds.iter().map(|fold| fold.test.clone()).collect();
        for (at, fold) in folds.iter_mut().enumerate() {
            let mut held: Vec<u32> = match &starts {
                // The rows of the same period that the next fold takes for new.
                Some(starts) => {
                    let same_period = (1..starts.len())
                        .map(|step| (at + step) % starts.len())
                        .find(|&other| starts[other] == starts[at]);
                    same_period.map_or(vec![], |other| of_new[other].clone())
                }
                None => fold.train.iter().copied().filter(|&i| usize::from(row_parts[i as usize]) == at).collect(),
            };
            held = pick(&held, 1, &spread(held.len(), most_tested / of_new.len(), seed));
            let is_kept = |i: &&u32| held.binary_search(i).is_err();
            let learned: HashSet<u32> = fold.train.iter().filter(is_kept).map(|&i| entities[i as usize]).collect();
            held.retain(|&i| learned.contains(&entities[i as usize]));
            fold.train.retain(|i| held.binary_search(i).is_err());
            for (kind, rows) in kinds.iter_mut().zip([&held, &of_new[at]]) {
                kind.extend(tested.len() as u32..(tested.len() + rows.len()) as u32);
                tested.extend(rows);
            }
            fold.test = [held, of_new[at].clone()].concat();
        }
        if kinds[0].len() < KNOWN_PARTS {
            return None;
        }
        let mut folds = Self { units: Units::new(data), folds, tested, starts, kinds: Some(kinds) };
        folds.units = Units::new(&folds.tested_rows(&grouped));
        Some(folds)
    }

    /// The out-of-fold rows. Those of known entities weigh as much together as those of new ones.
    pub fn tested_rows<'a>(&self, data: &Data<'a>) -> Data<'a> {
        let tested = data.select(&self.tested);
        let Some([known, new]) = &self.kinds else { return tested };
        let mut weights: Vec<f64> = (0..tested.rows()).map(|i| tested.weight(i)).collect();
        let factor = tested.select(new).total_weight() / tested.select(known).total_weight();
        known.iter().for_each(|&i| weights[i as usize] *= factor);
        Data { weights: Some(weights.into()), ..tested }
    }

    /// The positions of the out-of-fold rows whose entity was new, which are all of them unless rows share entities.
    pub fn of_new_entities(&self) -> Vec<u32> {
        self.kinds.as_ref().map_or_else(|| (0..self.tested.len() as u32).collect(), |[_, new]| new.clone())
    }

    pub fn follow_time(&self) -> bool {
        self.starts.is_some()
    }

    /// Where a fold's rows lie among the out-of-fold rows.
    pub fn span(&self, fold: usize) -> Range<u32> {
        let start: usize = self.folds[..fold].iter().map(|fold| fold.test.len()).sum();
        start as u32..(start + self.folds[fold].test.len()) as u32
    }

    /// The last folds, as many as test so many rows, and their positions among the out-of-fold rows.
    pub fn last(&self, rows: u32) -> (Range<usize>, Vec<u32>) {
        let (count, tested) = (self.folds.len(), self.tested.len() as u32);
        let first = (0..count).rfind(|&fold| tested - self.span(fold).start >= rows).unwrap_or(0);
        (first..count, (self.span(first).start..tested).collect())
    }

    /// Among the out-of-fold rows, those that may inform this fold, which may be none, and its own.
    pub fn informing_rows(&self, fold: usize) -> (Vec<u32>, Vec<u32>) {
        let informs =
            |&other: &usize| self.starts.as_ref().map_or(other != fold, |starts| starts[other] < starts[fold]);
        ((0..self.folds.len()).filter(informs).flat_map(|other| self.span(other)).collect(), self.span(fold).collect())
    }

    /// The out-of-fold rows' answers, with each fold's made by `answer(informing rows, own rows)`.
    pub fn cross_fitted(&self, answer: impl Fn(&[u32], &[u32]) -> Conditional + Sync) -> Conditional {
        let of_fold = |fold| {
            let (rest, own) = self.informing_rows(fold);
            answer(&rest, &own)
        };
        Conditional::joined(&each(self.folds.len(), of_fold))
    }
}

/// Deals the groups, or else the rows, into at most `count` parts that are alike in size and in classes.
fn deal(data: &Data, count: usize, seed: u64) -> Result<Vec<u8>> {
    let units = Units::new(&Data { times: None, ..data.clone() });
    ensure!(count == 1 || units.count > 1, "all rows are in one group, so none can be held out; give at least two");
    let class = |i: usize| if let Target::Classes { codes, .. } = &data.target { codes[i] as usize } else { 0 };
    // The size of each unit, and the class of its last row.
    let mut kinds = vec![(0, 0); units.count];
    units
        .of_row
        .iter()
        .enumerate()
        .for_each(|(i, &unit)| kinds[unit as usize] = (kinds[unit as usize].0 + 1, class(i)));
    let mut order = shuffled(units.count, seed);
    order.sort_by_key(|&unit| (std::cmp::Reverse(kinds[unit as usize].0), kinds[unit as usize].1));
    let (mut sizes, mut by_class) = (vec![0; count], vec![vec![0; count]; data.target.width()]);
    let mut part_of = vec![0; units.count];
    for unit in order {
        let (size, class) = kinds[unit as usize];
        let part = (0..count).min_by_key(|&part| (by_class[class][part], sizes[part])).expect("a part");
        sizes[part] += size;
        by_class[class][part] += size;
        part_of[unit as usize] = part as u8;
    }
    Ok(units.of_row.iter().map(|&unit| part_of[unit as usize]).collect())
}

/// The times at which up to `count` blocks start, which share the later half of the rows, and then infinity.
fn cuts(times: &[f64], count: usize) -> Result<Vec<f64>> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut cuts: Vec<f64> = (count..2 * count).map(|at| sorted[at * sorted.len() / (2 * count)]).collect();
    sorted.dedup();
    ensure!(sorted.len() > 2, "testing on later rows takes at least 3 different times, but there are {}", sorted.len());
    cuts.dedup();
    cuts.retain(|&cut| cut > sorted[0]);
    if cuts.len() < 2 {
        cuts = sorted.split_off(sorted.len() - 2);
    }
    cuts.push(f64::INFINITY);
    Ok(cuts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Matrix;

    #[test]
    fn of_many_rows_few_folds_are_tested_but_every_one_of_few_groups() {
        let data = Data::numbers(Matrix::by_rows(vec![0.0; 40_000], 1).unwrap(), vec![0.0; 40_000]).unwrap();
        let sizes = |folds: &Folds| Vec::from_iter(folds.folds.iter().map(|fold| [fold.train.len(), fold.test.len()]));
        assert_eq!(sizes(&Folds::new(&data, 4000, 0).unwrap()), [[38_000, 2000]; 2]);
        let grouped =
            Folds::new(&data.groups(Vec::from_iter((0..40_000).map(|i| i / 4000))).unwrap(), 4000, 0).unwrap();
        assert_eq!((sizes(&grouped), grouped.units.count), (vec![[32_000, 800]; 5], 10));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_fold_learns_from_its_own_groups_or_its_future(
            rows in prop::collection::vec((0u32..3, 0u32..12, 0u32..20), 40..200),
            with_groups: bool,
            with_times: bool,
        ) {
            let classes: Vec<u32> = rows.iter().map(|row| row.0).collect();
            let mut data = Data::classes(Matrix::by_rows(vec![0.0; rows.len()], 1)?, &classes)?;
            if with_groups {
                data = data.groups(rows.iter().map(|row| row.1).collect::<Vec<_>>())?;
            }
            if with_times {
                data = data.times(rows.iter().map(|row| f64::from(row.2)).collect::<Vec<_>>())?;
            }
            let folds = Folds::new(&data, 1000, 0)?;
            for Fold { train, test } in &folds.folds {
                prop_assert!(!train.is_empty() && !test.is_empty());
                for (&a, &b) in train.iter().flat_map(|a| test.iter().map(move |b| (a, b))) {
                    let (earlier, later) = (rows[a as usize], rows[b as usize]);
                    prop_assert!(a != b && (!with_groups || earlier.1 != later.1) && (!with_times || earlier.2 < later.2));
                }
            }
            let mut tested = folds.tested.clone();
            tested.sort_unstable();
            tested.dedup();
            prop_assert_eq!(tested.len(), if with_times { folds.tested.len() } else { rows.len() });
        }
    }
}
