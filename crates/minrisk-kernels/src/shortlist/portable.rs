//! The shortlist for any processor, in lanes of 16 bits: the narrowest products that every vector unit has.

use super::{
    Scores,
    packing::{Column, PANEL, Panel, QUERY_GROUP, Queries, STRETCH},
};

pub fn shortlist(
    queries: &[Queries],
    panel: &Panel,
    bars: &[i32; QUERY_GROUP],
    scores: &mut Scores,
) -> [u64; QUERY_GROUP] {
    *scores = [panel.start; QUERY_GROUP];
    for (queries, columns) in queries.chunks(STRETCH / 4).zip(panel.columns.chunks(STRETCH / 4)) {
        for (q, scores) in scores.iter_mut().enumerate() {
            for pair in 0..2 {
                let sums = sum_run(queries, q, columns, pair);
                scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += i32::from(sum));
            }
        }
    }
    std::array::from_fn(|q| {
        // Most panels have no such point, which is quicker to see than which points they are.
        let is_any = scores[q].iter().fold(false, |any, &score| any | (score >= bars[q]));
        if is_any { (0..PANEL).fold(0, |set, p| set | u64::from(scores[q][p] >= bars[q]) << p) } else { 0 }
    })
}

/// The products of one query with all points, over this pair of each four columns.
#[inline(always)]
fn sum_run(queries: &[Queries], q: usize, columns: &[[Column; 4]], pair: usize) -> [i16; PANEL] {
    let mut sums = [0i16; PANEL];
    for (queries, columns) in queries.iter().zip(columns) {
        for j in [2 * pair, 2 * pair + 1] {
            let (code, column) = (i16::from(queries[q][j].cast_signed()), &*columns[j]);
            for p in 0..PANEL {
                sums[p] = sums[p].wrapping_add(code.wrapping_mul(column[p]));
            }
        }
    }
    sums
}
