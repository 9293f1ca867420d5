//! Requests and sums as bytes.

use std::sync::Arc;

use super::Request;
use crate::{
    data::MOST_CLASSES,
    error::Result,
    format,
    matrix::Grid,
    whole::{Sums, garbled},
};

/// What a client asks starts with this, since another release may mean other things by the same bytes.
pub const RELEASE: &[u8] = concat!("minrisk ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

impl Request {
    /// The release, a line of JSON, and the arrays of the features.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut arrays = vec![];
        let header = (format::Features::of(&self.features, &mut arrays), self.log_shift, &self.pass);
        [RELEASE, &serde_json::to_vec(&header).expect("every key is a text"), b"\n", &arrays].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let bytes = bytes.strip_prefix(RELEASE).ok_or_else(garbled)?;
        let (header, arrays) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').ok_or_else(garbled)?);
        let (features, log_shift, pass): (format::Features, _, _) =
            serde_json::from_slice(header).map_err(|_| garbled())?;
        Ok(Self { features: Arc::new(features.read(&arrays[1..]).map_err(|_| garbled())?), log_shift, pass })
    }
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
