//! A dict as one row, on the way that needs no table.

use std::sync::Mutex;

use minrisk_io::{Field, RecordPredictor};
use pyo3::{
    IntoPyObjectExt,
    prelude::*,
    types::{PyBool, PyDict, PyFloat, PyInt, PyString},
};

/// From here on, a float no longer holds every whole number.
const EXACT: u64 = 1 << 53;

/// A model's predictor of records. It is made for the first of them, and is `Some(None)` if the model has none.
#[derive(Default)]
pub struct Records(Mutex<Option<Option<RecordPredictor>>>);

impl Records {
    /// The command's columns, or nothing if the record needs the rules of a table.
    pub fn predict<'py>(
        &self,
        model: &minrisk_core::Model,
        record: &Bound<'py, PyDict>,
        probabilities: bool,
    ) -> Option<Bound<'py, PyDict>> {
        let (py, items) = (record.py(), record.iter().collect::<Vec<_>>());
        let mut fields = Vec::with_capacity(items.len());
        for (name, value) in &items {
            fields.push((name.cast::<PyString>().ok()?.to_str().ok()?, field(value)?));
        }
        // The lock is only ever tried: in a forked child, a thread that no longer exists may hold it.
        let mut kept = self.0.try_lock().ok()?;
        let predictor = kept.get_or_insert_with(|| RecordPredictor::new(model).ok().flatten()).as_mut()?;
        let answer = PyDict::new(py);
        for (name, field) in predictor.predict(fields, probabilities)? {
            let value = match field {
                Field::Missing => Ok(py.None().into_bound(py)),
                Field::Number(number) => number.into_bound_py_any(py),
                Field::Text(text) => text.into_bound_py_any(py),
            };
            answer.set_item(name, value.ok()?).ok()?;
        }
        Some(answer)
    }
}

fn field<'a>(value: &'a Bound<PyAny>) -> Option<Field<'a>> {
    if let Ok(text) = value.cast::<PyString>() {
        text.to_str().ok().map(Field::Text)
    } else if let Ok(truth) = value.cast::<PyBool>() {
        Some(Field::Text(if truth.is_true() { "True" } else { "False" }))
    } else if value.is_instance_of::<PyInt>() {
        value
            .extract::<i64>()
            .ok()
            .filter(|whole| whole.unsigned_abs() < EXACT)
            .map(|whole| Field::Number(whole as f64))
    } else if let Ok(number) = value.cast::<PyFloat>() {
        Some(Field::Number(number.value()))
    } else {
        value.is_none().then_some(Field::Missing)
    }
}
