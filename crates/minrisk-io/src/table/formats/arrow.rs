//! Parquet, and Arrow IPC files and streams.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_cast::cast;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{DataType, TimeUnit};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::reader::ChunkReader;

use super::{Decoded, Piece, Pieces, decode};
use crate::Result;
use crate::table::input::Input;
use crate::table::place::Places;
use crate::table::raw::{Cell, Mixed, Raw, RawTable};
use crate::table::{BLOCK, Cells, Decimal};

/// From here on a float cannot tell neighbouring integers apart.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

pub(super) fn open(mut input: Input, format: &'static str, size: usize) -> Result<(Piece, Option<Pieces>)> {
    let (name, head) = (input.name.clone(), input.head.clone());
    let mut batches = match input.file()? {
        Some(file) => decode(&name, format, || batches(file, &head, size))?,
        None => {
            let bytes = bytes::Bytes::from(input.read(usize::MAX)?.0);
            decode(&name, format, || batches(bytes, &head, size))?
        }
    };
    let (nothing, mut above) = (RecordBatch::new_empty(batches.schema()), 0);
    let nothing = decode(&name, format, || piece(&name, &nothing, &mut 0))?;
    let mut next =
        move |_| decode(&name, format, || batches.next().map(|batch| piece(&name, &batch?, &mut above)).transpose());
    Ok((next(size)?.unwrap_or(nothing), Some(Box::new(next))))
}

fn batches<R: Bytes>(bytes: R, head: &[u8], size: usize) -> Decoded<Box<dyn RecordBatchReader + Send>> {
    Ok(if head.starts_with(b"PAR1") {
        let builder = ParquetRecordBatchReaderBuilder::try_new(bytes)?;
        let rows = size.min(BLOCK) / 32 / builder.schema().fields().len().max(1);
        Box::new(builder.with_batch_size(rows.clamp(1, 1 << 16)).build()?)
    } else if head.starts_with(b"ARROW1") {
        Box::new(FileReader::try_new(bytes.reader(), None)?)
    } else {
        Box::new(StreamReader::try_new(bytes.reader(), None)?)
    })
}

/// A file, or its bytes.
trait Bytes: ChunkReader + 'static {
    fn reader(self) -> impl Read + Seek + Send + 'static;
}

impl Bytes for File {
    fn reader(self) -> impl Read + Seek + Send + 'static {
        BufReader::new(self)
    }
}

impl Bytes for bytes::Bytes {
    fn reader(self) -> impl Read + Seek + Send + 'static {
        Cursor::new(self)
    }
}

/// `above` counts the rows of earlier batches.
fn piece(file: &str, batch: &RecordBatch, above: &mut usize) -> Decoded<Piece> {
    let fields = batch.schema_ref().fields().iter().zip(batch.columns());
    // pandas stores a frame's unnamed row labels under such names.
    let fields = fields.filter(|(field, _)| !field.name().starts_with("__index_level_"));
    let (names, columns) =
        fields.map(|(field, array)| Ok((field.name().clone(), raw(array)?))).collect::<Decoded<_>>()?;
    let places = Places::of_rows(file, (*above + 1..=*above + batch.num_rows()).collect());
    *above += batch.num_rows();
    Ok(RawTable { decimal: Some(Decimal::Point), ..RawTable::new(Some(names), columns, places) }.into())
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
