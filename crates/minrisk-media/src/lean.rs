//! What takes the place of `dense` in a build without the `media` feature.

use crate::limits::SIDES;
use crate::recipe::Identity;
use crate::{Fault, Item, Medium, Result};

pub struct Encoder {
    pub identity: Identity,
    pub medium: Medium,
}

impl Encoder {
    pub fn open(_: &str, _: bool) -> Result<Self> {
        Err(absent())
    }

    pub fn reopen(_: &Identity) -> Result<Self> {
        Err(absent())
    }
}

pub fn side(_: &[Item]) -> usize {
    *SIDES.start()
}

pub fn parts(_: Medium, _: usize) -> Vec<usize> {
    vec![1]
}

pub fn vector(_: Medium, _: Item, _: usize, _: &[std::sync::Arc<Encoder>]) -> Result<Vec<f32>> {
    Err(absent())
}

pub fn has_picture(_: &std::path::Path) -> Option<bool> {
    None
}

pub fn thumbnail(_: Medium, _: &std::path::Path) -> Option<Vec<u8>> {
    None
}

fn absent() -> Fault {
    Fault::All("this build has no images, sounds, videos or encoders; build with the `media` feature".into())
}
