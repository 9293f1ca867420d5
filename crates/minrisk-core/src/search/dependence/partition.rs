//! Rows, divided into parts.

/// Parts are numbered from 0, in the order of their first rows.
#[derive(Clone)]
pub struct Partition {
    pub of_row: Vec<u32>,
    pub sizes: Vec<usize>,
}

impl Partition {
    /// Rows with equal keys share a part.
    pub fn new(keys: impl IntoIterator<Item = u64>) -> Self {
        let mut order: Vec<(u64, u32)> = keys.into_iter().zip(0..).collect();
        order.sort_unstable();
        let mut firsts = vec![0; order.len()];
        for run in order.chunk_by(|a, b| a.0 == b.0) {
            run.iter().for_each(|&(_, row)| firsts[row as usize] = run[0].1 as usize);
        }
        let mut partition = Self { of_row: Vec::with_capacity(firsts.len()), sizes: vec![] };
        for (row, first) in firsts.into_iter().enumerate() {
            let part = if first == row { partition.count() } else { partition.of_row[first] as usize };
            partition.sizes.resize(partition.count().max(part + 1), 0);
            partition.sizes[part] += 1;
            partition.of_row.push(part as u32);
        }
        partition
    }

    /// By a column's values. A missing value is shared with no other row.
    pub fn by_value(values: &[f64]) -> Self {
        let missing = |row: u64| f64::NAN.to_bits() + row;
        Self::new(values.iter().zip(0..).map(|(x, row)| if x.is_nan() { missing(row) } else { (x + 0.0).to_bits() }))
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    /// The rows that share a part in both.
    pub fn refined(&self, other: &Self) -> Self {
        Self::new(self.of_row.iter().zip(&other.of_row).map(|(&a, &b)| u64::from(a) << 32 | u64::from(b)))
    }

    /// With each part of `inner` moved whole to where its first row is.
    pub fn keeping_together(&self, inner: &Self) -> Self {
        let firsts = inner.firsts();
        Self::new(inner.of_row.iter().map(|&part| self.of_row[firsts[part as usize] as usize].into()))
    }

    /// With the parts of each of these pairs joined.
    pub fn joined(&self, pairs: impl IntoIterator<Item = (u32, u32)>) -> Self {
        fn root(parents: &mut [u32], mut part: u32) -> u32 {
            while parents[part as usize] != part {
                parents[part as usize] = parents[parents[part as usize] as usize];
                part = parents[part as usize];
            }
            part
        }
        let mut parents: Vec<u32> = (0..self.count() as u32).collect();
        for (a, b) in pairs {
            let (a, b) = (root(&mut parents, a), root(&mut parents, b));
            parents[a.max(b) as usize] = a.min(b);
        }
        Self::new(self.of_row.iter().map(|&part| root(&mut parents, part).into()))
    }

    /// The first row of each part.
    pub fn firsts(&self) -> Vec<u32> {
        let mut firsts = Vec::with_capacity(self.count());
        (0..).zip(&self.of_row).for_each(|(row, &part)| firsts.extend((part as usize == firsts.len()).then_some(row)));
        firsts
    }

    /// The chance that two different rows share a part.
    pub fn collision_rate(&self) -> f64 {
        let pairs = |rows: usize| rows as f64 * (rows as f64 - 1.0);
        self.sizes.iter().map(|&size| pairs(size)).sum::<f64>() / pairs(self.of_row.len())
    }

    /// The share of the rows that are not alone in their part.
    pub fn accompanied(&self) -> f64 {
        self.sizes.iter().filter(|&&size| size > 1).sum::<usize>() as f64 / self.of_row.len() as f64
    }

    /// The share of the rows in the largest part.
    pub fn largest(&self) -> f64 {
        self.sizes.iter().max().map_or(0.0, |&size| size as f64 / self.of_row.len() as f64)
    }
}
