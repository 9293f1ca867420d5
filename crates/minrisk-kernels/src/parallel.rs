//! One sweep over blocks of rows.
//!
//! Blocks are cut by size and merged in a fixed tree, so a result does not depend on the number of threads.

use std::ops::Range;

use crate::pool::{Job, checkpoint, in_pool};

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

/// The results of two jobs, computed side by side.
pub fn join<A: Send, B: Send>(early: impl FnOnce() -> A + Send, late: impl FnOnce() -> B + Send) -> (A, B) {
    fn run_both(early: &mut (dyn FnMut() + Send), late: &mut (dyn FnMut() + Send)) {
        in_pool(|| rayon::join(early, late));
    }
    let (mut early, mut late) = (Job::new(early), Job::new(late));
    run_both(&mut || early.run(), &mut || late.run());
    (early.result(), late.result())
}

/// The statistic of rows `0..rows`, merged from those of blocks of at most `block` rows.
pub fn sweep<S: Merge>(rows: usize, block: usize, statistic: impl Fn(Range<usize>) -> S + Sync) -> S {
    fn halve<S: Merge>(rows: Range<usize>, block: usize, statistic: &(dyn Fn(Range<usize>) -> S + Sync)) -> S {
        if rows.len() <= block {
            checkpoint();
            return statistic(rows);
        }
        let middle = rows.start + rows.len() / 2;
        let (mut early, late) =
            join(|| halve(rows.start..middle, block, statistic), || halve(middle..rows.end, block, statistic));
        early.merge(late);
        early
    }
    halve(0..rows, block.max(1), &statistic)
}

/// What writes some rows, and gives an `S` of them.
type Write<'a, T, S> = &'a (dyn Fn(Range<usize>, &mut [T]) -> S + Sync);

/// Fills `out`, which holds `width` values a row. Every block but the last has `block` rows.
pub fn fill<T: Send>(out: &mut [T], width: usize, block: usize, write: impl Fn(Range<usize>, &mut [T]) + Sync) {
    fn halve<T: Send>(first: usize, out: &mut [T], sizes @ [width, block]: [usize; 2], write: Write<T, ()>) {
        if out.len() <= block * width {
            checkpoint();
            return write(first..first + out.len() / width, out);
        }
        let middle = out.len().div_ceil(block * width) / 2 * block;
        let (early, late) = out.split_at_mut(middle * width);
        join(|| halve(first, early, sizes, write), || halve(first + middle, late, sizes, write));
    }
    halve(0, out, [width.max(1), block.max(1)], &write);
}

/// [`fill`], where each block also gives a statistic. The blocks are cut and merged as in [`sweep`].
pub fn fill_and_merge<T: Send, S: Merge>(
    out: &mut [T],
    width: usize,
    block: usize,
    write: impl Fn(Range<usize>, &mut [T]) -> S + Sync,
) -> S {
    fn halve<T: Send, S: Merge>(
        first: usize,
        out: &mut [T],
        sizes @ [width, block]: [usize; 2],
        write: Write<T, S>,
    ) -> S {
        let rows = out.len() / width;
        if rows <= block {
            checkpoint();
            return write(first..first + rows, out);
        }
        let (early, late) = out.split_at_mut(rows / 2 * width);
        let (mut early, late) =
            join(|| halve(first, early, sizes, write), || halve(first + rows / 2, late, sizes, write));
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
    fn collect<T: Send>(count: usize, job: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
        let mut results: Vec<Option<T>> = (0..count).map(|_| None).collect();
        fill(&mut results, 1, 1, |index, result| result.fill_with(|| Some(job(index.start))));
        results.into_iter().map(|result| result.expect("every job has run")).collect()
    }
    collect(count, &job)
}
