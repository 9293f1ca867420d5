//! What a pass gives, and how that of several partitions merges.

use minrisk_kernels::parallel::Merge;

use crate::{
    data::MOST_CLASSES,
    error::{Result, garbled},
    matrix::Grid,
};

/// What a pass gives. That of no rows is empty.
#[derive(Clone, Debug, Default)]
pub struct Sums {
    pub(crate) added: Vec<Grid>,
    /// Merged by taking the larger of each entry.
    pub(crate) highest: Vec<Grid>,
    /// Merged as the triangles of QR decompositions.
    pub(crate) triangles: Vec<Grid>,
}

impl From<Vec<Grid>> for Sums {
    fn from(added: Vec<Grid>) -> Self {
        Self { added, ..Self::default() }
    }
}

impl Sums {
    /// Merges those of another partition, which must be of the same pass.
    pub fn absorb(&mut self, later: Self) -> Result<()> {
        let shapes =
            |of: &Self| [&of.added, &of.highest, &of.triangles].map(|all| all.iter().map(shape).collect::<Vec<_>>());
        if !self.is_empty() && !later.is_empty() && shapes(self) != shapes(&later) {
            return Err(garbled());
        }
        self.merge(later);
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.highest.is_empty() && self.triangles.is_empty()
    }
}

impl Merge for Sums {
    fn merge(&mut self, later: Self) {
        if self.is_empty() {
            *self = later;
            return;
        }
        self.added.merge(later.added);
        for (mine, theirs) in self.highest.iter_mut().zip(later.highest) {
            mine.at_mut(0, 0).0.iter_mut().zip(theirs.at(0, 0).0).for_each(|(mine, theirs)| *mine = mine.max(*theirs));
        }
        for (mine, theirs) in self.triangles.iter_mut().zip(later.triangles) {
            mine.add_to_triangle(theirs.rows(), |i, j| theirs[(i, j)]);
        }
    }
}

pub(super) fn shape(grid: &Grid) -> [usize; 2] {
    [grid.rows(), grid.columns()]
}

impl Sums {
    /// For each of the three lists its length, and for each grid its shape and its values, all as `f64`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut numbers = vec![];
        for grids in [&self.added, &self.highest, &self.triangles] {
            numbers.push(grids.len() as f64);
            for grid in grids {
                numbers.extend([grid.rows() as f64, grid.columns() as f64]);
                grid.iter().for_each(|row| numbers.extend_from_slice(row));
            }
        }
        numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let numbers: Vec<f64> = bytes.as_chunks().0.iter().map(|&eight| f64::from_le_bytes(eight)).collect();
        // Rows without columns take no bytes here, but they take memory.
        let (mut rest, mut most_rows) = (&numbers[..], numbers.len() + MOST_CLASSES);
        let mut take = |count: usize| rest.split_off(..count).ok_or_else(garbled);
        let mut lists = [vec![], vec![], vec![]];
        for grids in &mut lists {
            for _ in 0..take(1)?[0] as usize {
                let (rows, columns) = take(2).map(|shape| (shape[0] as usize, shape[1] as u32 as usize))?;
                most_rows = most_rows.checked_sub(rows).ok_or_else(garbled)?;
                grids.push(Grid::from_rows(take(rows.saturating_mul(columns))?, rows, columns));
            }
        }
        let [added, highest, triangles] = lists;
        let are_square = triangles.iter().all(|grid| grid.rows() > 0 && grid.rows() == grid.columns());
        if are_square && rest.is_empty() { Ok(Self { added, highest, triangles }) } else { Err(garbled()) }
    }
}
