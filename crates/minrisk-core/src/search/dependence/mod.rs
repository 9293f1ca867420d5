//! How rows depend on each other, so that the folds can resemble the future.
//!
//! Rows that follow the calendar are tested on later rows. Otherwise copies stay together. Rows that share an entity,
//! such as a customer, are tested both as rows of a known one and as rows of a new one.

mod calendar;
mod copies;
mod entities;
mod evidence;
mod keys;
mod names;
mod near_copies;
mod partition;
mod pilot;
mod runs;

use crate::{
    data::Data,
    features::{Column, Inputs},
};
use evidence::Evidence;
use partition::Partition;

pub use names::{names_an_entity, words};

/// In fewer rows, no dependence can be told from chance.
const FEWEST_ROWS: usize = 30;

/// What the caller knows of the rows that their inputs do not show.
#[derive(Clone, Default)]
pub struct Hints {
    /// Each row was repeated as often as it was counted, so its repeats are independent.
    pub counted: bool,
    /// Ways in which the rows may share an entity, such as a part of their files' names.
    pub groupings: Vec<Grouping>,
}

/// A number for each row, which is the same for rows that may share an entity.
#[derive(Clone)]
pub struct Grouping {
    /// Where it was read, such as "part 2 of their files' names".
    pub source: String,
    /// Each row's number.
    pub of_row: Vec<u32>,
}

impl Hints {
    /// Those of these rows alone.
    pub(super) fn select(&self, rows: &[u32]) -> Self {
        let select = |Grouping { source, of_row }: &Grouping| Grouping {
            source: source.clone(),
            of_row: crate::data::pick(of_row, 1, rows),
        };
        Self { counted: self.counted, groupings: self.groupings.iter().map(select).collect() }
    }
}

/// What was found. The default is independent rows.
#[derive(Default)]
pub struct Dependence {
    calendar: Option<calendar::Calendar>,
    copies: Option<Partition>,
    pub entities: Option<Entities>,
}

/// The customers, patients or objects that rows share.
pub struct Entities {
    pub partition: Partition,
    /// The columns whose values tell a row's entity. There are none if its inputs do not.
    pub key: Vec<usize>,
    /// What shows them, in words.
    source: String,
}

impl Dependence {
    /// `columns` are those that `inputs` has looked at.
    pub fn find(inputs: &Inputs, columns: &[Column], hints: &Hints) -> Self {
        let data = &inputs.data;
        if data.rows() < FEWEST_ROWS {
            return Self::default();
        }
        let evidence = Evidence::new(inputs, None);
        let calendar = calendar::find(&evidence, columns);
        if hints.counted {
            return Self { calendar, ..Self::default() };
        }
        if calendar.is_some() {
            // Copies share their date, and what stays the same for a while is the calendar's doing.
            return Self { calendar, copies: None, entities: entities::in_a_column(&evidence, columns) };
        }
        let copies = copies::find(inputs, columns);
        let evidence = Evidence::new(inputs, copies.as_ref());
        let mut entities = entities::in_a_column(&evidence, columns)
            .or_else(|| entities::hinted(&evidence, &hints.groupings))
            .or_else(|| keys::find(&evidence, columns))
            .or_else(|| runs::find(&evidence));
        if let Some((entities, copies)) = entities.as_mut().zip(copies.as_ref()) {
            entities.partition = entities.partition.keeping_together(copies);
        }
        Self { calendar, copies, entities: entities.filter(|entities| entities.partition.count() > 1) }
    }

    /// Gives the rows their times, and their copies as groups.
    pub fn mark(&self, data: &mut Data) {
        if let Some(calendar) = &self.calendar {
            data.times = Some(calendar.times.clone().into());
        }
        if let Some(copies) = &self.copies {
            data.groups = Some(copies.of_row.clone().into());
        }
    }

    /// All the rows, of which those that were looked at are a sample, with their times.
    pub fn timed<'a>(&self, data: &Data<'a>) -> Data<'a> {
        let times = self.calendar.as_ref().map(|calendar| data.x.column(calendar.position).into());
        Data { times: times.or_else(|| data.times.clone()), ..data.clone() }
    }

    /// What was found and what follows from it, in one line.
    pub fn finding(&self) -> Option<String> {
        let calendar = self.calendar.as_ref().map(|calendar| {
            format!("rows follow the calendar by {:?}, so the model is tested on later rows", calendar.column)
        });
        let copies = self.copies.as_ref().map(|copies| {
            let (rows, distinct) = (copies.of_row.len(), copies.count());
            format!("{} of {rows} rows are copies or near copies, so each stays with its original", rows - distinct)
        });
        let entities = self.entities.as_ref().map(|Entities { partition, source, .. }| {
            format!("rows form {} groups by {source}, so known groups and new ones are both tested", partition.count())
        });
        Some([calendar, copies, entities].into_iter().flatten().collect::<Vec<_>>().join("; "))
            .filter(|line| !line.is_empty())
    }
}
