//! The training rows as a network reads them: in single precision, with the columns that are mostly 0 kept apart.

use crate::{matrix::Matrix, random::spread};

/// Looking up a column's weights is quicker than multiplying by them if fewer than this share of the rows have it.
const RARE: f64 = 0.08;
/// So many rows show that share.
const SEEN_ROWS: usize = 2000;

pub struct Examples {
    /// The column of each of the network's inputs: first the dense ones, and then the rare ones.
    pub columns: Vec<usize>,
    pub dense_width: usize,
    /// Row after row.
    dense: Vec<f32>,
    /// Each row's rare inputs with their values, and where those of each row start.
    rare: Vec<(u32, f32)>,
    starts: Vec<usize>,
}

impl Examples {
    pub fn new(x: &Matrix) -> Self {
        let (seen, mut counts) = (spread(x.rows(), SEEN_ROWS, 0), vec![0.0; x.columns()]);
        seen.iter().for_each(|&i| x.entries(i as usize, |j, value| counts[j] += f64::from(value != 0.0)));
        let (mut columns, rare): (Vec<usize>, Vec<usize>) =
            (0..x.columns()).partition(|&j| counts[j] >= RARE * seen.len() as f64);
        let (dense_width, mut input_of) = (columns.len(), vec![0; x.columns()]);
        columns.extend(rare);
        columns.iter().enumerate().for_each(|(input, &column)| input_of[column] = input);
        let (mut dense, mut rare, mut starts) = (vec![0.0; x.rows() * dense_width], vec![], vec![0]);
        for i in 0..x.rows() {
            x.entries(i, |j, value| match input_of[j] {
                input if input < dense_width => dense[i * dense_width + input] = value as f32,
                input => rare.extend((value != 0.0).then_some((input as u32, value as f32))),
            });
            starts.push(rare.len());
        }
        Self { columns, dense_width, dense, rare, starts }
    }

    /// Copies the dense inputs of these rows, one after the other.
    pub fn gather(&self, rows: &[u32], out: &mut Vec<f32>) {
        out.clear();
        rows.iter().for_each(|&i| out.extend(&self.dense[i as usize * self.dense_width..][..self.dense_width]));
    }

    /// The rare inputs that a row has, and their values.
    #[inline(always)]
    pub fn rare(&self, row: u32) -> &[(u32, f32)] {
        &self.rare[self.starts[row as usize]..self.starts[row as usize + 1]]
    }
}
