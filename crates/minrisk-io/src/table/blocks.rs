//! A table, a block of rows at a time.

use std::path::Path;

use super::assemble::{self, Assembler};
use super::raw::Cells;
use super::source::{self, Reader};
use super::typing::wish::Shown;
use super::{ReadOptions, Source, Table};
use crate::Result;

/// The first block settles how the table is laid out and what its columns hold.
pub(crate) struct Blocks {
    /// A folder of files has no later blocks.
    later: Option<(Reader, Assembler, usize)>,
    /// The most rows that [`visit`](Self::visit) gives at once.
    pub most_rows: usize,
}

impl Blocks {
    /// The first block, of about `first` bytes, and the others, of about `later`.
    ///
    /// If the source has no header, its columns get the first of `layouts` that is as wide.
    pub fn open(
        source: Source,
        options: &ReadOptions,
        layouts: &[Vec<String>],
        [first, later]: [usize; 2],
    ) -> Result<(Table, Self)> {
        let (mut raw, reader) = Reader::open(source, options, first)?;
        assemble::name_by_position(&mut raw, layouts);
        let (table, assembler) = Assembler::first(raw, options, &[])?;
        Ok((table, Self { later: Some((reader, assembler, later)), most_rows: usize::MAX }))
    }

    /// A table that is one block.
    pub fn only(table: Table) -> (Table, Self) {
        (table, Self { later: None, most_rows: usize::MAX })
    }

    /// The next block that has rows.
    pub fn next(&mut self) -> Result<Option<Table>> {
        while let Some((reader, assembler, size)) = &mut self.later
            && let Some(raw) = reader.next(*size)?
        {
            let table = assembler.later(raw)?;
            if table.rows() > 0 {
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    /// Gives `visit` the first block and then each of the others.
    pub fn visit((first, mut others): (Table, Self), mut visit: impl FnMut(Table) -> Result<()>) -> Result<()> {
        first.in_pieces(others.most_rows, &mut visit)?;
        while let Some(table) = others.next()? {
            table.in_pieces(others.most_rows, &mut visit)?;
        }
        Ok(())
    }
}

impl Table {
    /// Reads a file, standard input (`-`), or the files of a folder or a glob pattern as one table.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::load(path.as_ref().into(), options)
    }

    /// Makes a table of named columns in memory, typed by the same rules as a file's.
    pub fn from_columns(columns: Vec<(String, Cells)>, options: &ReadOptions) -> Result<Self> {
        Self::load(Source::Columns(columns), options)
    }

    pub(crate) fn load(source: Source, options: &ReadOptions) -> Result<Self> {
        Ok(Blocks::open(source, options, &[], [usize::MAX; 2])?.0)
    }

    /// A part of a table that lies on several machines, and what its columns show. `name` stands for it in messages,
    /// and `above` is what the first part has shown, unless this is it.
    pub(crate) fn from_part(
        name: &str,
        columns: Vec<(String, Cells)>,
        options: &ReadOptions,
        above: &[Shown],
    ) -> Result<(Self, Vec<Shown>)> {
        let (table, assembler) = Assembler::first(source::raw_table(name, columns)?, options, above)?;
        Ok((table, assembler.shown()))
    }
}
