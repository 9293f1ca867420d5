//! From an Arrow array of any type to a column.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_cast::cast;
use arrow_schema::{DataType, TimeUnit};

use super::Decoded;
use crate::table::Cells;
use crate::table::raw::{Mixed, Raw, may_be_rounded};

pub(super) fn is_text(kind: &DataType) -> bool {
    match kind {
        DataType::Dictionary(_, values) => is_text(values),
        kind => kind.is_string(),
    }
}

pub(super) fn raw(array: &dyn Array) -> Decoded<Raw> {
    let ticks_a_day = |unit: &TimeUnit| match unit {
        TimeUnit::Second => 864e2,
        TimeUnit::Millisecond => 864e5,
        TimeUnit::Microsecond => 864e8,
        TimeUnit::Nanosecond => 864e11,
    };
    Ok(match array.data_type() {
        kind if is_text(kind) || *kind == DataType::Boolean => texts(array)?,
        DataType::Dictionary(_, values) => raw(&cast(array, values)?)?,
        DataType::RunEndEncoded(_, values) => raw(&cast(array, values.data_type())?)?,
        DataType::Date32 => Cells::Dates(days(array, 1.0)?).into(),
        DataType::Date64 => Cells::Dates(days(array, 864e5)?).into(),
        // Whatever its zone, the stored value is in UTC.
        DataType::Timestamp(unit, _) => Cells::Dates(days(array, ticks_a_day(unit))?).into(),
        DataType::Duration(unit) | DataType::Time32(unit) | DataType::Time64(unit) => {
            Raw::Numbers(days(array, ticks_a_day(unit))?)
        }
        kind if kind.is_numeric() || kind.is_null() => {
            let floats = cast(array, &DataType::Float64)?;
            let values: Vec<f64> = floats.as_primitive::<Float64Type>().iter().map(|v| v.unwrap_or(f64::NAN)).collect();
            if !kind.is_floating() && values.iter().copied().any(may_be_rounded) {
                texts(array)?
            } else {
                Raw::Numbers(values)
            }
        }
        other => Raw::Unreadable { rows: array.len(), type_name: other.to_string() },
    })
}

fn days(array: &dyn Array, ticks_a_day: f64) -> Decoded<Vec<f64>> {
    let ticks = cast(array, &DataType::Int64)?;
    Ok(ticks.as_primitive::<Int64Type>().iter().map(|t| t.map_or(f64::NAN, |t| t as f64 / ticks_a_day)).collect())
}

fn texts(array: &dyn Array) -> Decoded<Raw> {
    let texts = cast(array, &DataType::Utf8View)?;
    Ok(Raw::Mixed(Mixed::of_texts(texts.as_string_view().iter().map(Option::unwrap_or_default))))
}
