//! A kd-tree, for few columns or few columns that matter.

use minrisk_kernels::{
    math::total,
    parallel::{block_rows, fill, join},
    pool::{checkpoint, in_pool},
    prefetch, vectorized,
};
use rayon::slice::ParallelSliceMut;

use super::best::{Best, term};
use crate::matrix::Matrix;

/// Rows in a leaf. They lie along the vector lanes.
const LEAF: usize = 32;

#[derive(Debug)]
pub struct Tree {
    columns: usize,
    manhattan: bool,
    /// The node that parts leaves `a..b` at the middle m is at m.
    splits: Vec<Split>,
    /// For each leaf, each column's values. Places without a row are infinitely far.
    leaves: Vec<[f64; LEAF]>,
    rows: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Split {
    column: usize,
    /// The largest value on the low side and the smallest on the high side.
    low: f64,
    high: f64,
}

impl Tree {
    pub fn new(x: &Matrix, manhattan: bool) -> Self {
        let (d, x) = (x.columns(), &if x.is_sparse() { x.to_dense() } else { x.clone() });
        let (rows, splits) = divided(x, LEAF);
        let mut leaves = vec![[0.0; LEAF]; splits.len() * d];
        fill(&mut leaves, d, block_rows(8 * LEAF * d, 0), |block, part| {
            for (leaf, columns) in block.zip(part.chunks_exact_mut(d)) {
                columns[0].fill(f64::INFINITY);
                rows.iter().skip((leaf + 1) * LEAF).take(LEAF).for_each(|&i| x.prefetch_row(i as usize));
                for (lane, &i) in rows[leaf * LEAF..].iter().take(LEAF).enumerate() {
                    x.entries(i as usize, |j, x| columns[j][lane] = x);
                }
            }
        });
        Self { columns: d, manhattan, splits, leaves, rows }
    }

    pub fn search(&self, queries: &Matrix, count: usize, out: &mut [(f64, u32)]) {
        // Queries that share a leaf share most of their path, and find it in the cache.
        let mut order: Vec<_> = out.chunks_exact_mut(count).zip(0u32..).map(|(slots, i)| (0, i, slots)).collect();
        fill(&mut order, 1, 2048, |_, part| {
            part.iter_mut().for_each(|(home, i, _)| *home = self.home(queries, *i as usize))
        });
        if order.len() > 1 << 14 {
            in_pool(|| order.par_sort_unstable_by_key(|query| query.0));
        } else {
            order.sort_unstable_by_key(|query| query.0);
        }
        fill(&mut order, 1, 64, |_, part| {
            let (mut query, mut gaps, mut stack) = (vec![0.0; self.columns], vec![0.0; self.columns], vec![]);
            for (_, i, slots) in part.iter() {
                queries.prefetch_row(*i as usize);
                prefetch(&slots[..count.min(16)]);
            }
            for (_, i, slots) in part {
                checkpoint();
                queries.read_row(*i as usize, &mut query);
                match self.manhattan {
                    true => vectorized!(self.visit::<true>(&query, &mut gaps, &mut stack, Best::new(slots))),
                    false => vectorized!(self.visit::<false>(&query, &mut gaps, &mut stack, Best::new(slots))),
                }
            }
        });
    }

    fn home(&self, queries: &Matrix, i: usize) -> u32 {
        let (mut first, mut end) = (0, self.splits.len());
        while end - first > 1 {
            let middle = first + (end - first) / 2;
            let split = self.splits[middle];
            (first, end) = if queries.get(i, split.column) < split.high { (first, middle) } else { (middle, end) };
        }
        first as u32
    }

    /// Depth first, the nearer side first. `gaps` holds each column's part in the distance to the current cell.
    #[inline(always)]
    fn visit<const MANHATTAN: bool>(&self, query: &[f64], gaps: &mut [f64], stack: &mut Vec<Pending>, mut best: Best) {
        stack.push(Pending { first: 0, end: self.splits.len() as u32, column: 0, gap: 0.0, bound: 0.0 });
        while let Some(Pending { first, end, column, gap, bound }) = stack.pop() {
            let (mut first, mut end) = (first as usize, end as usize);
            if first == end {
                gaps[column as usize] = gap;
                continue;
            }
            // The margin covers rounding in the bound; a cell at exactly the worst distance may hold a lower row.
            if bound * (1.0 - 1e-11) > best.worst() {
                continue;
            }
            stack.push(Pending {
                first: 0,
                end: 0,
                column,
                gap: std::mem::replace(&mut gaps[column as usize], gap),
                bound,
            });
            while end - first > 1 {
                let middle = first + (end - first) / 2;
                let Split { column, low, high } = self.splits[middle];
                let lower = query[column] - low < high - query[column];
                let gap = term(MANHATTAN, query[column], if lower { high } else { low }).max(gaps[column]);
                let (near, far) =
                    if lower { ((first, middle), (middle, end)) } else { ((middle, end), (first, middle)) };
                let bound = bound + (gap - gaps[column]);
                stack.push(Pending { first: far.0 as u32, end: far.1 as u32, column: column as u32, gap, bound });
                (first, end) = near;
            }
            prefetch(&self.rows[first * LEAF..(first * LEAF + LEAF).min(self.rows.len())]);
            let (sums, worst) =
                (sums::<MANHATTAN>(&self.leaves[first * self.columns..][..self.columns], query), best.worst());
            let mut near = 0u32;
            for (lane, &sum) in sums.iter().enumerate() {
                near |= u32::from(sum <= worst) << lane;
            }
            while near != 0 {
                let lane = near.trailing_zeros() as usize;
                near &= near - 1;
                if let Some(&row) = self.rows.get(first * LEAF + lane) {
                    best.offer(sums[lane], row);
                }
            }
        }
    }
}

/// Leaves still to visit, or if there are none, a gap to restore.
struct Pending {
    first: u32,
    end: u32,
    column: u32,
    gap: f64,
    bound: f64,
}

/// The sum for each row of a leaf, added in the order of `sum_pairs`.
#[inline(always)]
fn sums<const MANHATTAN: bool>(leaf: &[[f64; LEAF]], query: &[f64]) -> [f64; LEAF] {
    #[inline(always)]
    fn every_eighth<const MANHATTAN: bool>(leaf: &[[f64; LEAF]], query: &[f64], mut j: usize) -> [f64; LEAF] {
        let mut sums = [0.0; LEAF];
        while j < leaf.len() {
            let (column, own) = (&leaf[j], query[j]);
            for (sum, &x) in sums.iter_mut().zip(column) {
                *sum += term(MANHATTAN, x, own);
            }
            j += 8;
        }
        sums
    }
    macro_rules! parts {
        ($($first:literal)*) => { [$(every_eighth::<MANHATTAN>(leaf, query, $first)),*] };
    }
    let mut out = [0.0; LEAF];
    if leaf.len() <= 4 {
        let [a, b, c, d] = parts!(0 1 2 3);
        for (lane, out) in out.iter_mut().enumerate() {
            *out = (a[lane] + c[lane]) + (b[lane] + d[lane]);
        }
    } else {
        let p = parts!(0 1 2 3 4 5 6 7);
        for (i, out) in out.iter_mut().enumerate() {
            *out = total([p[0][i], p[1][i], p[2][i], p[3][i], p[4][i], p[5][i], p[6][i], p[7][i]]);
        }
    }
    out
}

/// The rows in the order of a kd-tree whose leaves have `leaf` rows.
pub fn kd_order(x: &Matrix, leaf: usize) -> Vec<u32> {
    divided(x, leaf).0
}

/// The same with the tree's splits.
fn divided(x: &Matrix, leaf: usize) -> (Vec<u32>, Vec<Split>) {
    let mut keyed: Vec<_> = (0..x.rows() as u32).map(|i| (0.0, i)).collect();
    let mut splits = vec![Split::default(); x.rows().div_ceil(leaf)];
    divide(x, leaf, &mut keyed, &mut splits);
    (keyed.iter().map(|&(_, i)| i).collect(), splits)
}

/// Orders the rows so that each split parts them by the column that is widest in a sample.
fn divide(x: &Matrix, leaf: usize, rows: &mut [(f64, u32)], splits: &mut [Split]) {
    if splits.len() <= 1 {
        return;
    }
    let (origin, mut sums) = (x.row(rows[0].1 as usize), vec![(0.0, 0.0); x.columns()]);
    let sample = rows.iter().step_by((rows.len() / 32).max(1));
    let count = sample.len() as f64;
    sample.for_each(|&(_, i)| {
        x.entries(i as usize, |j, x| sums[j] = (sums[j].0 + (x - origin[j]), sums[j].1 + (x - origin[j]).powi(2)))
    });
    let width = |j: usize| sums[j].1 - sums[j].0 * sums[j].0 / count;
    let column = (0..sums.len()).max_by(|&a, &b| width(a).total_cmp(&width(b))).unwrap_or(0);
    x.read_column(column, rows.iter_mut().map(|(key, i)| (*i as usize, key)));
    let middle = splits.len() / 2;
    let high = rows.select_nth_unstable_by(middle * leaf, |a, b| a.0.total_cmp(&b.0)).1.0;
    let ((lower, upper), (early, late)) = (rows.split_at_mut(middle * leaf), splits.split_at_mut(middle));
    late[0] = Split { column, low: lower.iter().map(|row| row.0).fold(f64::MIN, f64::max), high };
    if lower.len() < 4096 {
        divide(x, leaf, lower, early);
        divide(x, leaf, upper, late);
    } else {
        checkpoint();
        join(|| divide(x, leaf, lower, early), || divide(x, leaf, upper, late));
    }
}
