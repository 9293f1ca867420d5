//! Opening a Parquet file.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as Physical;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::ChunkReader;
use parquet::schema::types::Type;

use super::batches::{Batches, REMEDY, rows_at_once};
use crate::table::formats::decoded::Decoded;
use crate::table::limits;

pub(super) fn batches(file: &str, bytes: impl ChunkReader + 'static, size: usize) -> Decoded<Batches> {
    let found = ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new())?;
    limits::check_expansion(file, bytes.len(), unpacked(found.metadata()), REMEDY)?;
    let fields = found.schema().fields().iter().zip(found.parquet_schema().root_schema().get_fields());
    let fields: Vec<Field> = fields.map(|(field, stored)| read_as(field, stored)).collect();
    let rows = rows_at_once(size, fields.len());
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    let wanted = ArrowReaderMetadata::try_new(found.metadata().clone(), options)?;
    Ok(Box::new(ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, wanted).with_batch_size(rows).build()?))
}

/// The bytes of all pages, and at least one for each value: a run of any length is stored as two numbers.
fn unpacked(metadata: &ParquetMetaData) -> u64 {
    let sizes = metadata.row_groups().iter().flat_map(|group| {
        group.columns().iter().map(|chunk| chunk.uncompressed_size().max(chunk.num_values()).max(group.num_rows()))
    });
    sizes.map(i64::unsigned_abs).fold(0, u64::saturating_add)
}

fn read_as(field: &Field, stored: &Type) -> Field {
    field.clone().with_data_type(match field.data_type() {
        // Narrower keys may not reach all the values of several row groups.
        DataType::Dictionary(_, values) if values.is_string() => {
            DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into())
        }
        // Views share a text that many rows repeat.
        kind if kind.is_string() => DataType::Utf8View,
        // Spark's timestamps would wrap around as nanoseconds, outside the years 1678 to 2261.
        _ if stored.is_primitive() && stored.get_physical_type() == Physical::INT96 => {
            DataType::Timestamp(TimeUnit::Microsecond, None)
        }
        kind => kind.clone(),
    })
}
