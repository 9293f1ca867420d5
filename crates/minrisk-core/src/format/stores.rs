//! How a type of the file stands for a value in memory.

use serde::{Deserialize, Serialize};

use crate::error::Result;

/// Hands out no more bytes than there are, however the references overlap.
pub struct Reader<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) unread: usize,
    pub(super) file_size: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], file_size: usize) -> Self {
        Self { bytes, unread: bytes.len(), file_size }
    }
}

/// A type of the file that holds an `M`.
pub trait Stores<M> {
    /// Appends the value's arrays to `arrays`, and returns its part of the header.
    fn store(value: &M, arrays: &mut Vec<u8>) -> Self;

    fn load(self, arrays: &mut Reader) -> Result<M>;
}

macro_rules! as_it_is {
    ($($plain:ty),*) => {$(
        impl Stores<Self> for $plain {
            fn store(value: &Self, _: &mut Vec<u8>) -> Self {
                Clone::clone(value)
            }

            fn load(self, _: &mut Reader) -> Result<Self> {
                Ok(self)
            }
        }
    )*};
}
as_it_is!(bool, usize, f64, [f64; 3], String);

impl<M, S: Stores<M>> Stores<Vec<M>> for Vec<S> {
    fn store(values: &Vec<M>, arrays: &mut Vec<u8>) -> Self {
        values.iter().map(|value| S::store(value, arrays)).collect()
    }

    fn load(self, arrays: &mut Reader) -> Result<Vec<M>> {
        self.into_iter().map(|stored| stored.load(arrays)).collect()
    }
}

impl<M, S: Stores<M>> Stores<Option<M>> for Option<S> {
    fn store(value: &Option<M>, arrays: &mut Vec<u8>) -> Self {
        value.as_ref().map(|value| S::store(value, arrays))
    }

    fn load(self, arrays: &mut Reader) -> Result<Option<M>> {
        self.map(|stored| stored.load(arrays)).transpose()
    }
}

/// A number that may be `"inf"`, `"-inf"` or `"NaN"`, which JSON has no numbers for.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Figure {
    Finite(f64),
    Named(String),
}

impl Stores<f64> for Figure {
    fn store(value: &f64, _: &mut Vec<u8>) -> Self {
        if value.is_finite() { Self::Finite(*value) } else { Self::Named(value.to_string()) }
    }

    fn load(self, _: &mut Reader) -> Result<f64> {
        match self {
            Self::Finite(value) => Ok(value),
            Self::Named(name) => name.parse().map_err(|_| crate::error::invalid!("a figure is not a number")),
        }
    }
}

/// Declares objects of the header, each with the struct that it stands for. A field left out does not compile.
macro_rules! records {
    ($($name:ident = $memory:path { $($field:ident: $stored:ty),* $(,)? })*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($field: $stored),*
        }

        impl Stores<$memory> for $name {
            fn store(value: &$memory, arrays: &mut Vec<u8>) -> Self {
                Self { $($field: Stores::store(&value.$field, arrays)),* }
            }

            fn load(self, arrays: &mut Reader) -> Result<$memory> {
                type Memory = $memory;
                Ok(Memory { $($field: self.$field.load(arrays)?),* })
            }
        }
    )*};
}

/// Declares objects of the header that have a `"type"`. After each tag come its fields, and their form in memory.
macro_rules! choices {
    ($($name:ident = $memory:ty {
        $($tag:literal $variant:ident { $($field:ident: $stored:ty),* } => [$($form:tt)+]),* $(,)?
    })*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(tag = "type", deny_unknown_fields)]
        pub enum $name {
            $(#[serde(rename = $tag)] $variant { $($field: $stored),* }),*
        }

        impl Stores<$memory> for $name {
            fn store(value: &$memory, _arrays: &mut Vec<u8>) -> Self {
                type Memory = $memory;
                match value {
                    $(Memory::$($form)+ => Self::$variant { $($field: Stores::store($field, _arrays)),* }),*
                }
            }

            fn load(self, _arrays: &mut Reader) -> Result<$memory> {
                type Memory = $memory;
                match self {
                    $(Self::$variant { $($field),* } => {
                        $(let $field = $field.load(_arrays)?;)*
                        Ok(Memory::$($form)+)
                    }),*
                }
            }
        }
    )*};
}

pub(super) use {choices, records};
