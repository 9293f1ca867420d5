//! A statistic of rows that each partition can compute by itself.

use std::sync::Arc;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{State, Sums};
use crate::{
    data::Data,
    error::{Result, garbled},
    matrix::{Design, Matrix},
};

/// A statistic, with all that a partition must be told to compute it.
pub trait Pass: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What a worker knows it by.
    const NAME: &str;

    /// Whether it can run on these rows. A partition that is computed again may not be the one that was first seen.
    fn suits(&self, data: &Data) -> bool;

    /// The statistic of these rows, none of which has the weight 0.
    fn sums(&self, data: &Data, state: &State) -> Result<Sums>;

    /// The same from what an earlier pass kept, if that is enough. The rows then need not be read.
    fn resume(&self, _state: &State) -> Option<Sums> {
        None
    }
}

/// A [`Pass`] of any type.
pub trait AnyPass: Send + Sync {
    fn name(&self) -> &'static str;
    fn to_json(&self) -> serde_json::Result<String>;
    fn checked_sums(&self, data: &Data, state: &State) -> Result<Sums>;
    fn resume(&self, state: &State) -> Option<Sums>;
}

impl<P: Pass> AnyPass for P {
    fn name(&self) -> &'static str {
        P::NAME
    }

    fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }

    fn checked_sums(&self, data: &Data, state: &State) -> Result<Sums> {
        if self.suits(data) { self.sums(data, state) } else { Err(garbled()) }
    }

    fn resume(&self, state: &State) -> Option<Sums> {
        Pass::resume(self, state)
    }
}

/// How a worker reads one type of pass.
pub struct PassReader {
    pub name: &'static str,
    pub read: fn(&[u8]) -> Option<Arc<dyn AnyPass>>,
}

impl PassReader {
    pub const fn new<P: Pass>() -> Self {
        Self { name: P::NAME, read: |json| Some(Arc::new(serde_json::from_slice::<P>(json).ok()?)) }
    }
}

/// How rows become a [`Design`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    /// What is subtracted from each row.
    pub shift: Vec<f64>,
    /// Whether a 1 follows each row, for the intercept.
    pub ones: bool,
}

impl Frame {
    pub fn columns(&self) -> usize {
        self.shift.len() + usize::from(self.ones)
    }

    pub fn suits(&self, data: &Data) -> bool {
        self.shift.len() == data.x.columns()
    }

    pub fn design<'a>(&self, x: &Matrix<'a>) -> Design<'a> {
        Design::shifted(x, self.shift.clone()).with_ones(self.ones)
    }
}
