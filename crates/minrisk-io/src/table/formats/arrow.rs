//! Parquet, and Arrow IPC files and streams.

use std::io::Cursor;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, RecordBatchReader};
use arrow_cast::cast;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{DataType, TimeUnit};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::Decoded;
use crate::table::raw::{Cell, Mixed, Raw, RawTable};
use crate::table::{Cells, Decimal};

/// From here on a float cannot tell neighbouring integers apart.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

pub(super) fn read(file: &str, bytes: Vec<u8>) -> Decoded<RawTable> {
    let batches: Box<dyn RecordBatchReader> = if bytes.starts_with(b"PAR1") {
        Box::new(ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(bytes))?.with_batch_size(1 << 16).build()?)
    } else if bytes.starts_with(b"ARROW1") {
        Box::new(FileReader::try_new(Cursor::new(bytes), None)?)
    } else {
        Box::new(StreamReader::try_new(Cursor::new(bytes), None)?)
    };
    let schema = batches.schema();
    let mut pieces: Vec<Vec<Raw>> = schema.fields().iter().map(|_| Vec::new()).collect();
    for batch in batches {
        for (column, array) in pieces.iter_mut().zip(batch?.columns()) {
            column.push(raw(array)?);
        }
    }
    let names = schema.fields().iter().map(|field| field.name().clone());
    let mut columns: Vec<(String, Raw)> = names.zip(pieces.into_iter().map(Raw::concat)).collect();
    // pandas stores a frame's unnamed row labels under such names.
    columns.retain(|(name, _)| !name.starts_with("__index_level_"));
    Ok(RawTable { decimal: Some(Decimal::Point), ..RawTable::from_columns(file, columns)? })
}

fn raw(array: &dyn Array) -> Decoded<Raw> {
    let ticks_a_day = |unit: &TimeUnit| match unit {
        TimeUnit::Second => 864e2,
        TimeUnit::Millisecond => 864e5,
        TimeUnit::Microsecond => 864e8,
        TimeUnit::Nanosecond => 864e11,
    };
    Ok(match array.data_type() {
        DataType::Dictionary(_, values) => raw(&cast(array, values)?)?,
        DataType::Date32 => Cells::Dates(days(array, 1.0)?).into(),
        DataType::Date64 => Cells::Dates(days(array, 864e5)?).into(),
        DataType::Timestamp(unit, _) => Cells::Dates(days(array, ticks_a_day(unit))?).into(),
        DataType::Duration(unit) | DataType::Time32(unit) | DataType::Time64(unit) => {
            Raw::Numbers(days(array, ticks_a_day(unit))?)
        }
        kind if kind.is_numeric() || kind.is_null() => {
            let floats = cast(array, &DataType::Float64)?;
            let values: Vec<f64> = floats.as_primitive::<Float64Type>().iter().map(|v| v.unwrap_or(f64::NAN)).collect();
            // Long identifiers must stay distinct if they are read as labels.
            let is_rounded = kind.is_integer() && values.iter().any(|value| value.abs() >= EXACT_INTEGERS);
            if is_rounded { texts(array)? } else { Raw::Numbers(values) }
        }
        DataType::Boolean | DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => texts(array)?,
        other => Raw::Unreadable { rows: array.len(), type_name: other.to_string() },
    })
}

fn days(array: &dyn Array, ticks_a_day: f64) -> Decoded<Vec<f64>> {
    let ticks = cast(array, &DataType::Int64)?;
    Ok(ticks.as_primitive::<Int64Type>().iter().map(|t| t.map_or(f64::NAN, |t| t as f64 / ticks_a_day)).collect())
}

fn texts(array: &dyn Array) -> Decoded<Raw> {
    let texts = cast(array, &DataType::LargeUtf8)?;
    let mut entries: IndexSet<&str, RandomState> = IndexSet::default();
    let codes = texts.as_string::<i64>().iter().map(|t| entries.insert_full(t.unwrap_or_default()).0 as u32).collect();
    Ok(Raw::Mixed(Mixed { entries: entries.into_iter().map(|text| Cell::Text(text.to_owned())).collect(), codes }))
}
