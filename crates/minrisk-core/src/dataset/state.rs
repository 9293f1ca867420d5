//! What a partition keeps from one pass to the next.

use std::{any::Any, sync::Mutex};

/// A cache that lies with a partition. Whatever a pass keeps in it, that pass can make again from the rows, so a lost
/// worker or a task that runs twice changes no result.
pub struct State {
    most_bytes: usize,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// The dataset whose pass ran last.
    dataset: u64,
    value: Option<Box<dyn Any + Send>>,
}

impl State {
    /// An empty state, which keeps nothing that takes over `most_bytes`.
    pub fn new(most_bytes: usize) -> Self {
        Self { most_bytes, kept: Mutex::default() }
    }

    /// Forgets what the passes of another dataset kept: they saw other features or weights.
    pub(crate) fn open(&self, dataset: u64) {
        let mut kept = self.kept.lock().expect("no holder panics");
        if kept.dataset != dataset {
            *kept = Kept { dataset, value: None };
        }
    }

    /// Takes out the value, if it is of this type.
    pub(crate) fn take<T: Any>(&self) -> Option<T> {
        let value = self.kept.lock().expect("no holder panics").value.take_if(|value| value.is::<T>())?;
        value.downcast().ok().map(|value| *value)
    }

    /// Replaces the value, if the new one's `bytes` are allowed.
    pub(crate) fn keep<T: Any + Send>(&self, value: T, bytes: usize) {
        self.kept.lock().expect("no holder panics").value = (bytes <= self.most_bytes).then(|| Box::new(value) as _);
    }
}
