//! A table, a block of rows at a time.

use super::assemble::{self, Assembler};
use super::source::Reader;
use super::{ReadOptions, Source, Table};
use crate::Result;

/// The size of a block, in bytes of text or of numbers, where no memory is short.
pub(crate) const BLOCK: usize = 1 << 24;

/// The first block settles how the table is laid out and what its columns hold.
pub(crate) struct Blocks {
    reader: Reader,
    assembler: Assembler,
    size: usize,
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
        let (table, assembler) = Assembler::first(raw, options)?;
        Ok((table, Self { reader, assembler, size: later }))
    }

    /// The next block that has rows.
    pub fn next(&mut self) -> Result<Option<Table>> {
        while let Some(raw) = self.reader.next(self.size)? {
            let table = self.assembler.later(raw)?;
            if table.rows() > 0 {
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    /// Gives `visit` the first block and then each of the others.
    pub fn visit((first, mut others): (Table, Self), mut visit: impl FnMut(Table) -> Result<()>) -> Result<()> {
        visit(first)?;
        while let Some(table) = others.next()? {
            visit(table)?;
        }
        Ok(())
    }
}
