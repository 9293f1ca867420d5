//! Entities that one column, or a hint, names.

use super::{
    Entities, Grouping, Partition,
    evidence::{BEYOND_CHANCE, Evidence, Likeness},
    names::names_an_entity,
};
use crate::features::{Column, scalars};

/// The fewest entities that a column's name can vouch for, that a hint can, and that need neither.
const FEWEST_NAMED: usize = 5;
const FEWEST_HINTED: usize = 3;
const FEWEST_UNNAMED: usize = 20;
/// A value that more than this share of the rows have is a category, such as the home country.
const LARGEST: f64 = 0.2;
/// The least share of the rows that must have another row of their entity.
const LEAST_ACCOMPANIED: f64 = 0.2;
/// The same for whole numbers under no such name, since amounts repeat now and then too.
const LEAST_ACCOMPANIED_BY_CODE: f64 = 0.8;
/// The rows of an entity are at most this far apart, as a share of the usual squared distance.
const NEAR: f64 = 0.9;
/// Only so many columns are tested, as each takes a fit.
const MOST_TESTED: usize = 4;

/// Whether there are so many parts, and of such sizes, that new rows may well bring new ones.
pub fn is_open_ended(parts: &Partition) -> bool {
    let shared = parts.sizes.iter().filter(|&&size| size > 1).count();
    shared >= FEWEST_UNNAMED.max(parts.of_row.len().isqrt() / 2) && parts.largest() <= LARGEST
}

/// A column with the name of an identifier, or with very many categories or codes, whose rows have like targets.
pub fn in_a_column(evidence: &Evidence, columns: &[Column]) -> Option<Entities> {
    let candidate = |(j, column): (usize, &Column)| {
        let is_named = names_an_entity(column.name());
        let x = &evidence.inputs.data.x;
        let may_be_codes =
            || !column.is_date() && (0..x.rows()).all(|i| x.get(i, j).fract() == 0.0) && evidence.inputs.repeats(j);
        if !is_named && !column.levels().map_or_else(may_be_codes, |levels| levels.len() >= FEWEST_UNNAMED) {
            return None;
        }
        let parts = Partition::by_value(&x.column(j));
        let suits = is_open_ended(&parts) || (is_named && parts.count() >= FEWEST_NAMED);
        let least = if is_named || column.levels().is_some() { LEAST_ACCOMPANIED } else { LEAST_ACCOMPANIED_BY_CODE };
        (suits && parts.accompanied() >= least).then_some((is_named, j, parts))
    };
    let mut candidates: Vec<_> = scalars(columns).iter().enumerate().filter_map(candidate).collect();
    candidates.sort_by_key(|(is_named, _, parts)| std::cmp::Reverse((*is_named, parts.count())));
    let (_, j, partition) = candidates.into_iter().take(MOST_TESTED).find(|(is_named, j, parts)| {
        (evidence.shares_targets(parts, &[*j])
            && (*is_named
                || ((columns[*j].levels().is_some() || evidence.is_rough(parts, *j))
                    && evidence.surprise_trees(parts))))
            || (*is_named && evidence.measuring(|other| other != *j).within(parts).is_some_and(|of| is_near(&of)))
    })?;
    Some(Entities { partition, key: vec![j], source: format!("{:?}", columns[j].name()) })
}

/// Of the groupings whose rows have like inputs, that with the fewest parts: a speaker, and not one of their sessions.
pub fn hinted(evidence: &Evidence, groupings: &[Grouping]) -> Option<Entities> {
    let tested = |Grouping { source, of_row }: &Grouping| {
        let partition = Partition::new(of_row.iter().map(|&part| part.into()));
        let suits = partition.count() >= FEWEST_HINTED && partition.accompanied() >= LEAST_ACCOMPANIED;
        (suits && is_near(&evidence.within(&partition)?)).then(|| Entities {
            partition,
            key: vec![],
            source: source.clone(),
        })
    };
    groupings.iter().filter_map(tested).min_by_key(|entities| entities.partition.count())
}

fn is_near(likeness: &Likeness) -> bool {
    likeness.ratio <= NEAR && likeness.errors > BEYOND_CHANCE
}
