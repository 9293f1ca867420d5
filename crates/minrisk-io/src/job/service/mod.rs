//! A model behind a port, apart from the port: from the JSON of a request to that of its answer.
//!
//! It serves the `minrisk` command, and may change in any release.

mod openapi;
mod records;
mod refusal;
mod uploads;

use std::io::Write;
use std::sync::{Arc, Mutex};

use minrisk::Model;
use minrisk_media::Medium;

use super::schema::Schema;
use super::{Field, PredictOptions, RecordPredictor, carry, predict};
use crate::table::names::quote;
use crate::table::{Cells, Source};
use crate::{Error, Result};
use records::{Names, Records, Value};
use uploads::Uploads;

pub use openapi::{Parameter, openapi};
pub use records::MOST_RECORDS;
pub use refusal::Refusal;

/// Answers requests under one set of options. Threads may share it.
pub struct Service {
    model: Model,
    schema: Arc<Schema>,
    /// Without the columns to carry, which are copied here so that they keep their JSON types.
    options: PredictOptions,
    /// The fields that the model reads come first, and there are `read` of them.
    names: Names,
    read: usize,
    /// The positions among the names of those to carry.
    carried: Vec<usize>,
    /// Whether the options and the model allow a record to be answered without a table.
    is_plain: bool,
    idle: Mutex<Vec<RecordPredictor>>,
}

/// The answer to a request.
pub struct Answered {
    /// The body of the response.
    pub json: Vec<u8>,
    /// What the client should check.
    pub warnings: Vec<String>,
}

impl Service {
    /// It fails for a model that takes no named columns, or whose encoders cannot be opened.
    pub fn new(model: &Model, mut options: PredictOptions) -> Result<Self> {
        let (schema, carry) = (Schema::ready(model, &options.read)?, std::mem::take(&mut options.carry));
        if schema.sparse.is_some() {
            return Err(Error::Input("a model of LIBSVM rows has no named columns to serve; fit it on a table".into()));
        }
        let read = Names::new(schema.needed());
        let names = Names::new(read.all.iter().chain(&carry).cloned());
        let carried = carry.iter().filter_map(|name| names.all.get_index_of(name)).collect();
        let first = options.is_plain().then(|| RecordPredictor::new(model)).transpose()?.flatten();
        let (is_plain, idle) = (first.is_some(), Mutex::new(first.into_iter().collect()));
        Ok(Self { model: model.clone(), schema, options, names, read: read.all.len(), carried, is_plain, idle })
    }

    /// The answer, if it takes next to no time: for plain records, or for JSON that is refused as it stands.
    pub fn answer_quickly(&self, body: &[u8]) -> Option<std::result::Result<Answered, Refusal>> {
        match records::parse(body, &self.names) {
            Ok(records) => self.of_plain_records(&records).map(Ok),
            Err(refusal) => Some(Err(refusal)),
        }
    }

    /// The columns of `predict` for a record, or for each of a list.
    pub fn answer(&self, body: &[u8]) -> std::result::Result<Answered, Refusal> {
        let records = records::parse(body, &self.names)?;
        // Many rows are quicker as a table.
        if let Some(answered) = (records.all.len() <= 1).then(|| self.of_plain_records(&records)).flatten() {
            return Ok(answered);
        } else if records.all.is_empty() {
            return Ok(Answered { json: b"[]".into(), warnings: vec![] });
        }
        let mut uploads = Uploads::default();
        let columns =
            (0..self.read).map(|at| self.column(&records, at, &mut uploads)).collect::<std::result::Result<_, _>>()?;
        let found = predict(&self.model, Source::Columns(columns), &self.options)
            .map_err(|error| uploads.refusal(&error.to_string()).unwrap_or_else(|| self.refusal(&error)))?;
        if let Some(refusal) = found.warnings.iter().find_map(|warning| uploads.refusal(warning)) {
            return Err(refusal);
        }
        for name in self.carried.iter().map(|&at| &self.names.all[at]) {
            let taken = found.columns.iter().map(|(name, _)| name.as_str());
            carry::check_free(name, taken).map_err(|error| Refusal::new(422, error.to_string()).about(name))?;
        }
        let json = self.written(&records, |row, write| {
            for (name, cells) in &found.columns {
                match cells {
                    Cells::Numbers(values) | Cells::Dates(values) => write(name, Field::Number(values[row])),
                    Cells::Text(texts) => write(name, texts[row].as_deref().map_or(Field::Missing, Field::Text)),
                }
            }
            Some(())
        });
        Ok(Answered { json: json.expect("every row has its columns"), warnings: found.warnings })
    }

    fn of_plain_records(&self, records: &Records) -> Option<Answered> {
        let idle = self.idle.lock().ok().filter(|_| self.is_plain)?.pop();
        let mut predictor = idle.or_else(|| RecordPredictor::new(&self.model).ok()?)?;
        let json = self.written(records, |row, write| {
            let record = self.names.all.iter().map(String::as_str).zip(records.all[row].iter().map(Value::field));
            for (name, field) in predictor.predict(record, self.options.probabilities)? {
                self.carried.iter().all(|&at| self.names.all[at] != name).then(|| write(name, field))?;
            }
            Some(())
        });
        self.idle.lock().ok()?.push(predictor);
        Some(Answered { json: json?, warnings: vec![] })
    }

    /// An object for each record, with its carried fields and then those that `answer` writes, unless it gives up.
    fn written(
        &self,
        records: &Records,
        mut answer: impl FnMut(usize, &mut dyn FnMut(&str, Field)) -> Option<()>,
    ) -> Option<Vec<u8>> {
        let mut json = Vec::with_capacity(256);
        json.extend(records.is_list.then_some(b'['));
        for (row, record) in records.all.iter().enumerate() {
            json.extend(if row == 0 { &b"{"[..] } else { b",{" });
            for &at in &self.carried {
                write_member(&mut json, &self.names.all[at], &record[at]);
            }
            answer(row, &mut |name, field| {
                let value = match field {
                    Field::Missing => Value::Null,
                    Field::Number(value) => Value::Number(value),
                    Field::Text(text) => Value::Text(text.into()),
                };
                write_member(&mut json, name, &value);
            })?;
            json.push(b'}');
        }
        json.extend(records.is_list.then_some(b']'));
        Some(json)
    }

    /// One field of every record, as a column of a table.
    fn column(
        &self,
        records: &Records,
        at: usize,
        uploads: &mut Uploads,
    ) -> std::result::Result<(String, Cells), Refusal> {
        let (name, fields) = (&self.names.all[at], || records.all.iter().map(|record| record[at].field()));
        let media = self.schema.media.iter().find(|media| media.column == *name);
        if let Some(media) = media.filter(|media| media.files || media.map.medium() != Medium::Text) {
            let paths = fields().enumerate().map(|(row, field)| uploads.save(media.map.medium(), row, name, field));
            return Ok((name.clone(), Cells::Text(paths.collect::<std::result::Result<_, _>>()?)));
        }
        let number = |field: Field| match field {
            Field::Missing => Some(f64::NAN),
            Field::Number(value) => Some(value),
            Field::Text(_) => None,
        };
        let text = |field: Field| match field {
            Field::Missing => None,
            Field::Number(value) => Some(value.to_string()),
            Field::Text(text) => Some(text.to_owned()),
        };
        let numbers = fields().map(number).collect::<Option<_>>();
        Ok((name.clone(), numbers.map_or_else(|| Cells::Text(fields().map(text).collect()), Cells::Numbers)))
    }

    /// An error of `predict`, in the words of a request.
    fn refusal(&self, error: &Error) -> Refusal {
        let message = error.to_string();
        let field = self.names.all.iter().find(|name| message.contains(&format!(", column {}: ", quote(name))));
        let message = match (field, message.strip_prefix("the data, row ")) {
            // The flags that the rest of it names belong to the command.
            (Some(_), Some(rest)) => format!(
                "record {}",
                rest.split(", or pass --").next().unwrap_or(rest).replacen(", column ", ", field ", 1)
            ),
            _ => message,
        };
        Refusal { status: if error.is_bad_input() { 422 } else { 500 }, field: field.cloned(), message }
    }
}

/// Adds a member to the object that is open. A whole number gets no point, and one that is not finite is `null`.
fn write_member(json: &mut Vec<u8>, name: &str, value: &Value) {
    json.extend((json.last() != Some(&b'{')).then_some(b','));
    serde_json::to_writer(&mut *json, name).expect("memory takes any bytes");
    json.push(b':');
    let written = match value {
        Value::Null => json.write_all(b"null"),
        Value::Literal(text) => json.write_all(text.as_bytes()),
        Value::Number(value) if *value == *value as i64 as f64 && value.abs() < 1e16 => write!(json, "{value}"),
        Value::Number(value) => serde_json::to_writer(json, value).map_err(Into::into),
        Value::Text(text) => serde_json::to_writer(json, text).map_err(Into::into),
    };
    written.expect("memory takes any bytes");
}
