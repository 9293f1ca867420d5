//! Parquet, and Arrow IPC files and streams: both give batches of Arrow arrays.

mod batches;
mod ipc;
mod parquet;
mod types;

use std::io::{BufReader, Cursor};

use arrow_array::{RecordBatch, RecordBatchReader};

use super::decoded::{Decoded, decode};
use crate::Result;
use crate::table::input::Input;
use crate::table::place::Places;
use crate::table::raw::{Piece, Pieces, RawTable};
use crate::table::{Decimal, limits};
use batches::{Batches, rows_at_once};

pub(super) fn open(mut input: Input, is_parquet: bool, size: usize) -> Result<(Piece, Option<Pieces>)> {
    let (name, format) = (input.name.clone(), if is_parquet { "Parquet" } else { "Arrow" });
    let file = input.file()?;
    let batches = decode(&name, format, || {
        let mut bytes = || Ok::<_, crate::Error>(bytes::Bytes::from(input.read(usize::MAX)?.0));
        match (file, is_parquet) {
            (Some(file), true) => parquet::batches(&name, file, size),
            (Some(file), false) => ipc::batches(&name, BufReader::new(file)),
            (None, true) => parquet::batches(&name, bytes()?, size),
            (None, false) => ipc::batches(&name, Cursor::new(bytes()?)),
        }
    })?;
    let schema = batches.schema();
    limits::check_columns(&name, schema.fields().len())?;
    let most = rows_at_once(size, schema.fields().len());
    let unused = decode(&name, format, || Ok(RecordBatch::new_empty(schema)))?;
    let mut rows = Rows { file: name.clone(), batches, unused, most, above: 0 };
    let first = decode(&name, format, || rows.next()?.map_or_else(|| rows.piece(), Ok))?;
    Ok((first, Some(Box::new(move |_| decode(&name, format, || rows.next())))))
}

/// Cuts batches, which may be of any length, into pieces.
struct Rows {
    file: String,
    batches: Batches,
    /// What is left of the latest batch.
    unused: RecordBatch,
    most: usize,
    /// The rows of earlier pieces.
    above: usize,
}

impl Rows {
    fn next(&mut self) -> Decoded<Option<Piece>> {
        while self.unused.num_rows() == 0 {
            let Some(batch) = self.batches.next() else { return Ok(None) };
            self.unused = batch?;
        }
        self.piece().map(Some)
    }

    fn piece(&mut self) -> Decoded<Piece> {
        let rows = self.unused.num_rows().min(self.most);
        let batch = self.unused.slice(0, rows);
        self.unused = self.unused.slice(rows, self.unused.num_rows() - rows);
        let fields = batch.schema_ref().fields().iter().zip(batch.columns());
        // pandas stores a frame's unnamed row labels under such names.
        let fields = fields.filter(|(field, _)| !field.name().starts_with("__index_level_"));
        let (names, columns) = fields.map(|(field, array)| (field.name().clone(), types::raw(array))).unzip();
        let places = Places::from_rows(&self.file, (self.above + 1..=self.above + rows).collect());
        self.above += rows;
        Ok(RawTable { customary_decimal: Some(Decimal::Point), ..RawTable::new(Some(names), columns, places) }.into())
    }
}
