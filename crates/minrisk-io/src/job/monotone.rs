//! The columns with which the answer may only rise, or only fall.

use minrisk::{Model, Search};

use super::FitOptions;
use super::schema::Schema;
use crate::table::names::{list, quote, resolve};
use crate::{Error, Result};

/// The names of the increasing columns, and of the decreasing ones.
pub(super) struct Monotone([Vec<String>; 2]);

impl Monotone {
    /// `source` stands for the table in messages.
    pub fn new(options: &FitOptions, schema: &Schema, source: &str) -> Result<Self> {
        let input = |col: &String, flag: &str| {
            let name = &schema.names[resolve(&schema.names, col, source)?];
            let fault = match schema.inputs.iter().find(|input| input.name() == name) {
                None => "which is no input, as it is ignored or has another role; change one",
                Some(input) if input.levels().is_none() && !input.is_date() && !input.is_vector() => {
                    return Ok(name.clone());
                }
                Some(_) => "which does not hold numbers; write it as numbers, or leave the flag out",
            };
            Err(Error::at(source, format!("{flag} names {}, {fault}", quote(name))))
        };
        let inputs = |cols: &[String], flag: &str| cols.iter().map(|col| input(col, flag)).collect::<Result<_>>();
        Ok(Self([inputs(&options.increasing, "--increasing")?, inputs(&options.decreasing, "--decreasing")?]))
    }

    pub fn constrain(&self, search: Search) -> Search {
        let [increasing, decreasing] = &self.0;
        decreasing.iter().fold(increasing.iter().fold(search, Search::increasing), Search::decreasing)
    }

    /// What the fitted model obeys, in words.
    pub fn note(&self, model: &Model) -> Option<String> {
        let named = self.0.iter().zip(["falls", "rises"]).filter(|(names, _)| !names.is_empty());
        let promises: Vec<String> =
            named.map(|(names, way)| format!("never {way} with {}", list(names.iter(), 6))).collect();
        (!promises.is_empty()).then(|| match (model.positive(), promises.join(", and ")) {
            (Some(class), promises) => {
                format!("the probability of {} {promises} (--positive changes the class)", quote(class))
            }
            (None, promises) => format!("the answer {promises}"),
        })
    }
}
