//! A table, a block of rows at a time.

use super::assemble::{self, Assembler};
use super::source::Reader;
use super::{ReadOptions, Source, Table};
use crate::Result;

/// The size of a block, in bytes of text or of numbers, where no memory is short.
pub(crate) const BLOCK: usize = 1 << 24;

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
        let (table, assembler) = Assembler::first(raw, options)?;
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
