//! From the JSON of a request to its records. Only the fields that are wanted are kept.

use std::borrow::Cow;
use std::fmt::{self, Write};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::Refusal;
use crate::Field;
use crate::job::record::field_position;
use crate::table::names::quote;

/// The most records of one request.
pub const MOST_RECORDS: usize = 10_000;
/// From here on, a float no longer holds every whole number.
const EXACT: u64 = 1 << 53;

/// A value of a record.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Number(f64),
    Text(Cow<'a, str>),
    /// A truth value or a long whole number, as JSON writes it.
    Literal(String),
}

impl Value<'_> {
    pub fn field(&self) -> Field<'_> {
        match self {
            Self::Null => Field::Missing,
            Self::Number(value) => Field::Number(*value),
            Self::Text(text) => Field::Text(text),
            Self::Literal(text) => Field::Text(text),
        }
    }
}

/// The names of the fields that each record must have.
pub struct Names {
    pub all: IndexSet<String, RandomState>,
    longest: usize,
}

impl Names {
    pub fn new(all: impl Iterator<Item = String>) -> Self {
        let all: IndexSet<String, RandomState> = all.collect();
        Self { longest: all.iter().map(String::len).max().unwrap_or(0), all }
    }
}

/// Each has a value for each of the names.
pub struct Records<'a> {
    pub all: Vec<Vec<Value<'a>>>,
    /// Whether they came as a list.
    pub is_list: bool,
}

/// An object or an array stands for one field for each of its members, named as in a file of JSON Lines.
pub fn parse<'a>(body: &'a [u8], names: &Names) -> Result<Records<'a>, Refusal> {
    match str::from_utf8(body) {
        Ok(text) => read(serde_json::Deserializer::from_str(text), names),
        // Checking each name and value by itself is slower, but finds the field that is at fault.
        Err(_) => read(serde_json::Deserializer::from_slice(body), names),
    }
}

fn read<'a>(
    mut json: serde_json::Deserializer<impl serde_json::de::Read<'a>>,
    names: &Names,
) -> Result<Records<'a>, Refusal> {
    let mut reader = Reader { names, path: String::new(), record: vec![], next: 0, done: vec![], refusal: None };
    match de::Deserializer::deserialize_any(&mut json, Top { reader: &mut reader, is_in_list: false })
        .and_then(|is_list| json.end().map(|()| is_list))
    {
        Ok(is_list) => Ok(Records { all: reader.done, is_list }),
        Err(error) => Err(reader.refusal.unwrap_or_else(|| {
            let field = Some(reader.path).filter(|path| !path.is_empty() && path.len() <= names.longest);
            let place = field.as_ref().map(|field| format!(" at the field {}", quote(field))).unwrap_or_default();
            let cause: String = error.to_string().chars().take(200).collect();
            Refusal {
                status: 400,
                field,
                message: format!("the body is not the JSON of a record or of a list of them{place}: {cause}"),
            }
        })),
    }
}

struct Reader<'a, 'n> {
    names: &'n Names,
    /// The name of the value that is being read.
    path: String,
    record: Vec<Option<Value<'a>>>,
    /// The position after that of the last field.
    next: usize,
    done: Vec<Vec<Value<'a>>>,
    /// Why reading was stopped, if not for its syntax.
    refusal: Option<Refusal>,
}

impl<'a> Reader<'a, '_> {
    fn stop<E: de::Error>(&mut self, refusal: Refusal) -> E {
        self.refusal = Some(refusal);
        E::custom("refused")
    }

    fn refuse<E: de::Error>(&mut self, field: &str, fault: &str) -> E {
        let message = format!("record {}, field {}: {fault}", self.done.len() + 1, quote(field));
        self.stop(Refusal::new(422, message).about(field))
    }

    fn position(&self) -> Option<usize> {
        (self.path.len() <= self.names.longest).then(|| field_position(&self.names.all, &self.path, self.next))?
    }

    fn put<E: de::Error>(&mut self, value: Value<'a>) -> Result<(), E> {
        let Some(at) = self.position() else { return Ok(()) };
        self.next = at + 1;
        match self.record[at].replace(value) {
            Some(_) => Err(self.refuse(&self.path.clone(), "it is given twice; keep one")),
            None => Ok(()),
        }
    }

    fn check_is_nested<E: de::Error>(&mut self) -> Result<(), E> {
        match self.position() {
            Some(_) => Err(self.refuse(&self.path.clone(), "it holds a list or an object; give it a single value")),
            None => Ok(()),
        }
    }

    /// `joint` goes between the present name and each key.
    fn members<M: MapAccess<'a>>(&mut self, mut map: M, joint: &str) -> Result<(), M::Error> {
        let length = self.path.len();
        while map.next_key_seed(Key { path: &mut self.path, joint })?.is_some() {
            map.next_value_seed(&mut *self)?;
            self.path.truncate(length);
        }
        Ok(())
    }
}

/// Adds a key to the path.
struct Key<'p> {
    path: &'p mut String,
    joint: &'p str,
}

impl<'a> DeserializeSeed<'a> for Key<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'a>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E>(self, key: &str) -> Result<(), E> {
        self.path.push_str(self.joint);
        self.path.push_str(key);
        Ok(())
    }
}

/// Reads a record, or a list of them and says which it was.
struct Top<'r, 'a, 'n> {
    reader: &'r mut Reader<'a, 'n>,
    is_in_list: bool,
}

impl<'a> DeserializeSeed<'a> for Top<'_, 'a, '_> {
    type Value = bool;

    fn deserialize<D: de::Deserializer<'a>>(self, json: D) -> Result<bool, D::Error> {
        json.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Top<'_, 'a, '_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.is_in_list { "an object" } else { "an object, or a list of objects" })
    }

    fn visit_map<M: MapAccess<'a>>(self, map: M) -> Result<bool, M::Error> {
        let reader = self.reader;
        if reader.done.len() == MOST_RECORDS {
            return Err(
                reader.stop(Refusal::new(413, format!("there are over {MOST_RECORDS} records; send fewer at a time")))
            );
        }
        reader.record.resize(reader.names.all.len(), None);
        reader.members(map, "")?;
        if let Some(absent) = reader.record.iter().position(Option::is_none) {
            return Err(reader.refuse(&reader.names.all[absent], "it is absent; add it, as null if it has no value"));
        }
        reader
            .done
            .push(std::mem::take(&mut reader.record).into_iter().map(|value| value.expect("none is absent")).collect());
        Ok(false)
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<bool, S::Error> {
        while list.next_element_seed(Top { reader: self.reader, is_in_list: true })?.is_some() {}
        Ok(true)
    }
}

impl<'a> DeserializeSeed<'a> for &mut Reader<'a, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'a>>(self, json: D) -> Result<(), D::Error> {
        match self.path.len() > self.names.longest {
            true => json.deserialize_ignored_any(IgnoredAny).map(drop),
            false => json.deserialize_any(self),
        }
    }
}

impl<'a> Visitor<'a> for &mut Reader<'a, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.put(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.put(Value::Literal(value.to_string()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.put(Value::Number(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.put(if value < EXACT { Value::Number(value as f64) } else { Value::Literal(value.to_string()) })
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.put(if value.unsigned_abs() < EXACT {
            Value::Number(value as f64)
        } else {
            Value::Literal(value.to_string())
        })
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'a str) -> Result<(), E> {
        self.put(Value::Text(text.into()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.put(Value::Text(text.to_owned().into()))
    }

    fn visit_map<M: MapAccess<'a>>(self, map: M) -> Result<(), M::Error> {
        self.check_is_nested()?;
        self.members(map, ".")
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<(), S::Error> {
        self.check_is_nested()?;
        let length = self.path.len();
        for position in 1.. {
            write!(self.path, "_{position}").expect("a string takes any text");
            let has_ended = list.next_element_seed(&mut *self)?.is_none();
            self.path.truncate(length);
            if has_ended {
                break;
            }
        }
        Ok(())
    }
}
