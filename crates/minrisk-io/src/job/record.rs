//! The answer for one record of named values, without a table.

use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexSet;
use minrisk::{Column, Model, PreparedModel};
use minrisk_core::model::ranges;

use super::novelty::usual_range;
use super::schema::Schema;
use crate::Result;
use crate::table::{Plain, ReadOptions};

/// A value of a record, or of its answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    /// No value.
    Missing,
    /// A number, or a category that is written as one.
    Number(f64),
    /// A category, a date, or a number in digits.
    Text(&'a str),
}

/// Answers one record after another, in microseconds and as [`predict`](crate::predict) would.
///
/// It takes only records about which there is nothing to say. One that lacks a column, or has an unseen category, a
/// number far outside the training range or a value that is unusually written, gets no answer here: give it to `predict`,
/// which has the rules, the warnings and the errors for those.
///
/// ```
/// use minrisk_io::{Cells, Field, FitOptions, RecordPredictor, Source};
///
/// let column = |name: &str, slope: f64| (name.into(), Cells::Numbers((0..40).map(|i| slope * f64::from(i % 9)).collect()));
/// let mut options = FitOptions::default();
/// (options.targets, options.model) = (vec!["price".into()], Some("least-squares".into()));
/// let model = minrisk_io::fit(Source::Columns(vec![column("area", 1.0), column("price", 2.5)]), &options)?.model;
///
/// let mut predictor = RecordPredictor::new(&model)?.expect("a model of numbers and categories");
/// let answer: Vec<_> = predictor.predict([("area", Field::Number(4.0))], false).unwrap().collect();
/// assert!(matches!(answer[..], [("prediction", Field::Number(price))] if (price - 10.0).abs() < 1e-6));
/// assert!(predictor.predict([("area", Field::Text("four"))], false).is_none());
/// # Ok::<(), minrisk_io::Error>(())
/// ```
pub struct RecordPredictor {
    prepared: PreparedModel,
    inputs: Vec<Input>,
    names: IndexSet<String, RandomState>,
    /// The names of the answers, and then those of the probabilities.
    outputs: Vec<String>,
    row: Vec<f64>,
    /// Whether the record has given each input.
    given: Vec<bool>,
}

struct Input {
    kind: Kind,
    plain: Plain,
    /// Outside it a value gets a warning.
    range: [f64; 2],
}

enum Kind {
    Number,
    Date,
    Category(HashMap<String, f64>),
}

impl RecordPredictor {
    /// There is none for a model of texts, files or LIBSVM rows, or one of tags, with an exposure or that answers in one-hot columns.
    pub fn new(model: &Model) -> Result<Option<Self>> {
        let schema = Schema::from_model(model)?;
        let has_other_answers = schema.is_one_hot() || schema.tags.is_some() || schema.exposure.is_some();
        if schema.sparse.is_some() || has_other_answers || schema.inputs.iter().any(Column::is_vector) {
            return Ok(None);
        }
        let options = schema.options(&ReadOptions::default());
        let input = |(at, column): (usize, &Column)| {
            let range = ranges(model).get(at).filter(|_| column.levels().is_none()).map(|&range| usual_range(range));
            Input {
                kind: Kind::new(column),
                plain: Plain::new(column.name(), &options),
                range: range.unwrap_or([f64::NAN; 2]),
            }
        };
        let mut outputs = if model.targets().len() == 1 { vec!["prediction".into()] } else { model.targets().to_vec() };
        outputs.extend(model.labels().iter().map(|class| format!("p_{class}")));
        Ok(Some(Self {
            prepared: model.prepare()?,
            inputs: schema.inputs.iter().enumerate().map(input).collect(),
            names: schema.inputs.iter().map(|input| input.name().to_owned()).collect(),
            outputs,
            row: vec![0.0; schema.inputs.len()],
            given: vec![false; schema.inputs.len()],
        }))
    }

    /// The columns that `predict` would give, if the record is plain. Names that the model does not use are passed over.
    pub fn predict<'f>(
        &mut self,
        record: impl IntoIterator<Item = (&'f str, Field<'f>)>,
        probabilities: bool,
    ) -> Option<impl Iterator<Item = (&str, Field<'_>)>> {
        self.given.fill(false);
        let mut next = 0;
        for (name, field) in record {
            let Some(at) = field_position(&self.names, name, next) else { continue };
            next = at + 1;
            (self.row[at], self.given[at]) = (self.inputs[at].code(field)?, true);
        }
        if self.given.contains(&false) || self.row.iter().all(|value| value.is_nan()) {
            return None;
        }
        let answer = self.prepared.predict(&self.row).ok().filter(|answer| !probabilities || answer.label.is_some())?;
        let numbers = if probabilities { answer.probabilities } else { answer.numbers };
        let fields = answer.label.map(Field::Text).into_iter().chain(numbers.iter().copied().map(Field::Number));
        Some(self.outputs.iter().map(String::as_str).zip(fields))
    }
}

/// The position of a field's name. Records mostly keep the order of the columns, so trying `expected` first spares a hash.
pub(super) fn field_position(names: &IndexSet<String, RandomState>, name: &str, expected: usize) -> Option<usize> {
    if names.get_index(expected).is_some_and(|own| own == name) { Some(expected) } else { names.get_index_of(name) }
}

impl Kind {
    fn new(column: &Column) -> Self {
        let Some(levels) = column.levels() else { return if column.is_date() { Self::Date } else { Self::Number } };
        let mut codes: HashMap<String, f64> = levels.iter().cloned().zip((0..).map(f64::from)).collect();
        // JSON and Python each have their own spelling of a truth value.
        for word in ["true", "false", "True", "False"] {
            if let [code] =
                (0..levels.len()).filter(|&at| levels[at].eq_ignore_ascii_case(word)).collect::<Vec<_>>()[..]
            {
                codes.insert(word.into(), code as f64);
            }
        }
        Self::Category(codes)
    }
}

impl Input {
    fn code(&self, field: Field) -> Option<f64> {
        let value = match (&self.kind, field) {
            (_, Field::Missing) => f64::NAN,
            (_, Field::Number(value)) if value.is_nan() => f64::NAN,
            (Kind::Number, Field::Number(value)) => self.plain.number(value)?,
            (Kind::Number, Field::Text(text)) => self.plain.digits(text)?,
            (Kind::Date, Field::Number(_)) => return None,
            (Kind::Date, Field::Text(text)) => self.plain.date(text)?,
            (Kind::Category(codes), Field::Number(value)) => *codes.get(&value.to_string())?,
            (Kind::Category(codes), Field::Text(text)) => {
                codes.get(text).copied().or_else(|| self.plain.is_missing_label(text).then_some(f64::NAN))?
            }
        };
        (!(value < self.range[0] || value > self.range[1])).then_some(value)
    }
}
