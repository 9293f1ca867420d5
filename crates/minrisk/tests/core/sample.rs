//! Seeded examples, and each way to hand them over.

use minrisk::{Data, Matrix};

use crate::support::{Random, dot, softmax};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Rows,
    Columns,
    Sparse,
    SparseColumns,
    RowsF32,
    ColumnsF32,
    SparseF32,
}

/// What the targets are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// So many outputs.
    Numbers(usize),
    Counts,
    /// So many classes.
    Classes(usize),
}

#[derive(Clone)]
pub struct Sample {
    pub x: Vec<Vec<f64>>,
    /// For each row, its numbers, or its class alone.
    pub y: Vec<Vec<f64>>,
    pub weights: Option<Vec<f64>>,
    pub kind: Kind,
}

impl Sample {
    /// A share `density` of the inputs is not 0, and `f32` holds them all. The first rows have one class each.
    pub fn new(kind: Kind, [n, d]: [usize; 2], density: f64, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut row = |_| {
            // Columns are correlated, off centre and of different sizes.
            let shared = random.normal();
            let mut value = |j: usize| match random.uniform() < density {
                true => f64::from(((random.normal() + 0.5 * shared + 0.3) * [1.0, 2.0, 0.5][j % 3]) as f32),
                false => 0.0,
            };
            (0..d).map(&mut value).collect()
        };
        let x: Vec<Vec<f64>> = (0..n).map(&mut row).collect();
        let (Kind::Numbers(k) | Kind::Classes(k)) = (if kind == Kind::Counts { Kind::Numbers(1) } else { kind }) else {
            unreachable!()
        };
        let size = 0.5 / (d as f64 * density).sqrt();
        let w: Vec<Vec<f64>> = (0..k).map(|_| (0..d).map(|_| size * random.normal()).collect()).collect();
        let target = |(i, row): (usize, &Vec<f64>)| {
            let scores: Vec<f64> = w.iter().map(|w| dot(w, row)).collect();
            match kind {
                Kind::Numbers(_) => scores.iter().map(|score| 1.0 + 2.0 * score + random.normal()).collect(),
                Kind::Counts => vec![(-2.0 * scores[0].exp() * (1.0 - random.uniform()).ln()).round()],
                Kind::Classes(_) if i < k => vec![i as f64],
                Kind::Classes(_) => {
                    let mut left = random.uniform();
                    let reached = |p: &f64| {
                        left -= p;
                        left < 0.0
                    };
                    vec![softmax(&scores).iter().position(reached).unwrap_or(0) as f64]
                }
            }
        };
        Self { y: x.iter().enumerate().map(target).collect(), x, weights: None, kind }
    }

    /// With weights drawn from these.
    pub fn weighted(self, choices: &[f64]) -> Self {
        let mut random = Random::new(self.x.len() as u64);
        Self { weights: Some(self.x.iter().map(|_| random.pick(choices)).collect()), ..self }
    }

    /// With `change(column, value)` in place of each input.
    pub fn mapped(mut self, change: impl Fn(usize, f64) -> f64) -> Self {
        self.x.iter_mut().for_each(|row| row.iter_mut().enumerate().for_each(|(j, x)| *x = change(j, *x)));
        self
    }

    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        let rows: Vec<usize> = rows.collect();
        Self {
            x: rows.iter().map(|&i| self.x[i].clone()).collect(),
            y: rows.iter().map(|&i| self.y[i].clone()).collect(),
            weights: self.weights.as_ref().map(|weights| rows.iter().map(|&i| weights[i]).collect()),
            kind: self.kind,
        }
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub fn total_weight(&self) -> f64 {
        (0..self.x.len()).map(|i| self.weight(i)).sum()
    }

    /// Each row's share of the weight.
    pub fn shares(&self) -> Vec<f64> {
        let total = self.total_weight();
        (0..self.x.len()).map(|i| self.weight(i) / total).collect()
    }

    pub fn data(&self, layout: Layout) -> Data<'static> {
        let (x, y) = (laid_out(&self.x, layout), self.y.concat());
        let data = match self.kind {
            Kind::Classes(k) => {
                let codes: Vec<u32> = y.iter().map(|&class| class as u32).collect();
                Data::coded(x, codes, (0..k).map(|class| class.to_string()).collect())
            }
            _ => Data::numbers(x, y),
        };
        self.weights.iter().fold(data.unwrap(), |data, weights| data.weights(weights.clone()).unwrap())
    }
}

pub fn laid_out(rows: &[Vec<f64>], layout: Layout) -> Matrix<'static> {
    let (n, d) = (rows.len(), rows[0].len());
    let columns = || (0..d).map(|j| rows.iter().map(|row| row[j]).collect()).collect::<Vec<Vec<f64>>>();
    let narrow = |values: Vec<f64>| values.into_iter().map(|value| value as f32).collect::<Vec<_>>();
    let compressed = |lines: &[Vec<f64>]| {
        let (mut starts, mut indices, mut values) = (vec![0], vec![], vec![]);
        for line in lines {
            for (j, &value) in (0u32..).zip(line).filter(|(_, value)| **value != 0.0) {
                indices.push(j);
                values.push(value);
            }
            starts.push(values.len() as u32);
        }
        (starts, indices, values)
    };
    let matrix = match layout {
        Layout::Rows => Matrix::by_rows(rows.concat(), d),
        Layout::RowsF32 => Matrix::by_rows(narrow(rows.concat()), d),
        Layout::Columns => Matrix::by_columns(columns().concat(), d),
        Layout::ColumnsF32 => Matrix::by_columns(narrow(columns().concat()), d),
        Layout::Sparse => {
            let (starts, indices, values) = compressed(rows);
            Matrix::sparse_rows(starts, indices, values, d)
        }
        Layout::SparseF32 => {
            let (starts, indices, values) = compressed(rows);
            Matrix::sparse_rows(starts, indices, narrow(values), d)
        }
        Layout::SparseColumns => {
            let (starts, indices, values) = compressed(&columns());
            Matrix::sparse_columns(&starts, &indices, values, n)
        }
    };
    matrix.unwrap()
}
