//! Reading a table, as it was saved, into typed columns.
//!
//! Each format's reader gives untyped columns; one set of rules then makes numbers, dates or labels of them.
//! `docs/data.md` lists the formats and the rules. Programs need only the items that the crate's root gives too; the rest
//! may change in any release.
//!
//! ```
//! use minrisk_io::table::{Cells, Kind, ReadOptions, Table};
//!
//! let price = Cells::Text(vec![Some("$1,200.50".into()), None]);
//! let table = Table::from_columns(vec![("price".into(), price)], &ReadOptions::default())?;
//! assert_eq!(table.column("price")?.kind(), Kind::Numbers);
//! # Ok::<(), minrisk_io::Error>(())
//! ```

mod assemble;
mod blocks;
mod cell;
mod column;
mod conventions;
mod delimited;
pub(crate) mod folder;
mod formats;
mod headings;
mod input;
mod layout;
mod limits;
mod lines;
mod marks;
pub(crate) mod names;
mod options;
mod parts;
mod paths;
mod place;
mod plain;
mod raw;
mod rows;
mod screen;
mod source;
mod sparse;
pub(crate) mod spelling;
mod totals;
mod typed;
mod typing;
mod values;

pub(crate) use blocks::Blocks;
pub use column::Column;
pub use conventions::Conventions;
pub(crate) use limits::BLOCK;
pub use marks::{DateOrder, Decimal};
pub use options::{ReadOptions, Separator};
pub use paths::{is_part_of, resolve};
pub use place::Place;
pub(crate) use plain::Plain;
pub use raw::Cells;
pub(crate) use raw::Remarks;
pub use source::Source;
pub use sparse::Sparse;
pub use typed::Table;
pub(crate) use typing::date::format as format_date;
pub(crate) use typing::missing::{ANYWHERE as MISSING_SPELLINGS, Missing};
pub(crate) use typing::wish::Shown;
pub use values::{Kind, Labels, Values};
