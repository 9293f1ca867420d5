//! One sweep over blocks of rows.
//!
//! Blocks are cut by size and merged in a fixed tree, so a result does not depend on the number of threads.

use std::ops::Range;

use rayon::prelude::*;

use crate::pool::{checkpoint, in_pool};

/// A statistic of some rows that can absorb the same statistic of the rows after them.
pub trait Merge: Send {
    /// Makes `self` the statistic of both sets of rows.
    fn merge(&mut self, later: Self);
}

impl Merge for f64 {
    fn merge(&mut self, later: Self) {
        *self += later;
    }
}

impl<T: Merge> Merge for Vec<T> {
    fn merge(&mut self, later: Self) {
        self.iter_mut().zip(later).for_each(|(mine, theirs)| mine.merge(theirs));
    }
}

impl<A: Merge, B: Merge> Merge for (A, B) {
    fn merge(&mut self, later: Self) {
        self.0.merge(later.0);
        self.1.merge(later.1);
    }
}

/// Rows in a block, so that its work outweighs both a task's overhead and merging a statistic of `size` numbers.
/// `row_cost` is a rough count of cycles.
pub fn block_rows(row_cost: usize, size: usize) -> usize {
    (400_000.max(64 * size) / row_cost.max(1)).clamp(1, 1 << 20)
}

/// `rows` in consecutive pieces of at most `size`.
pub fn pieces(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start + size))
}

/// The statistic of rows `0..rows`, merged from those of blocks of at most `block` rows.
pub fn sweep<S: Merge>(rows: usize, block: usize, statistic: impl Fn(Range<usize>) -> S + Sync) -> S {
    fn halve<S: Merge>(rows: Range<usize>, block: usize, statistic: &(dyn Fn(Range<usize>) -> S + Sync)) -> S {
        if rows.len() <= block {
            checkpoint();
            return statistic(rows);
        }
        let middle = rows.start + rows.len() / 2;
        let (mut early, late) = in_pool(|| {
            rayon::join(|| halve(rows.start..middle, block, statistic), || halve(middle..rows.end, block, statistic))
        });
        early.merge(late);
        early
    }
    halve(0..rows, block.max(1), &statistic)
}

/// Fills `out`, which holds `width` values a row, block by block.
pub fn fill<T: Send>(out: &mut [T], width: usize, block: usize, write: impl Fn(Range<usize>, &mut [T]) + Sync) {
    let width = width.max(1);
    let write: &(dyn Fn(Range<usize>, &mut [T]) + Sync) = &write;
    let one = |(index, part): (usize, &mut [T])| {
        checkpoint();
        write(index * block..index * block + part.len() / width, part);
    };
    if out.len() <= block * width {
        one((0, out));
    } else {
        in_pool(|| out.par_chunks_mut(block * width).enumerate().for_each(one));
    }
}

/// [`fill`], where each block also gives a statistic. They are merged as in [`sweep`].
pub fn fill_and_merge<T: Send, S: Merge>(
    out: &mut [T],
    width: usize,
    block: usize,
    write: impl Fn(Range<usize>, &mut [T]) -> S + Sync,
) -> S {
    type Write<'a, T, S> = &'a (dyn Fn(Range<usize>, &mut [T]) -> S + Sync);
    fn halve<T: Send, S: Merge>(first: usize, out: &mut [T], [width, block]: [usize; 2], write: Write<T, S>) -> S {
        let rows = out.len() / width;
        if rows <= block {
            checkpoint();
            return write(first..first + rows, out);
        }
        let ((early, late), sizes) = (out.split_at_mut(rows / 2 * width), [width, block]);
        let (mut early, late) = in_pool(|| {
            rayon::join(|| halve(first, early, sizes, write), || halve(first + rows / 2, late, sizes, write))
        });
        early.merge(late);
        early
    }
    halve(0, out, [width.max(1), block.max(1)], &write)
}

/// The threads that share the present job. Only work whose result is exact may be cut by it.
pub fn threads() -> usize {
    in_pool(rayon::current_num_threads)
}

/// `job(0)`, `job(1)` and so on, computed side by side.
pub fn each<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let job: &(dyn Fn(usize) -> T + Sync) = &job;
    let one = |index| {
        checkpoint();
        job(index)
    };
    if count <= 1 {
        (0..count).map(one).collect()
    } else {
        in_pool(|| (0..count).into_par_iter().with_max_len(1).map(one).collect())
    }
}
