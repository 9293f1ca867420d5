//! Features without a model, for `benchmarks/inputs.py`, which times them and compares encoders with their references.

use minrisk_kernels::parallel::each;
use minrisk_media::{Encoders, FeatureMap, Item, Medium};
use pyo3::prelude::*;

use crate::{arrays::Vector, job::run_job};

/// Of texts, or of the files at these paths: how many features each has, and the values that are stored.
#[pyfunction]
pub fn features(py: Python, items: Vec<String>, encoders: Vec<String>) -> PyResult<(usize, Vector)> {
    run_job(py, None, || {
        let medium = items.first().and_then(|item| Medium::named(item.as_ref())).unwrap_or(Medium::Text);
        let items: Vec<Item> = items
            .iter()
            .map(|item| if medium == Medium::Text { Item::Text(item) } else { Item::File(item.as_ref()) })
            .collect();
        let map = FeatureMap::fit(medium, &items, &Encoders::open(&encoders)?, 1 << 18);
        let mut values = vec![];
        for vector in each(items.len(), |at| map.vector(items[at])) {
            match vector? {
                minrisk_media::Vector::Dense(all) => values.extend(all.into_iter().map(f64::from)),
                minrisk_media::Vector::Sparse(some) => values.extend(some.iter().map(|&(_, x)| f64::from(x))),
            }
        }
        Ok((map.parts().iter().sum(), Vector(values)))
    })
}
