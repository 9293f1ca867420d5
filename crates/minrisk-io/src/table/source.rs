//! From a path to its files, and from several parts to one table.

use std::path::{Path, PathBuf};

use super::formats;
use super::input::Input;
use super::parts::{self, Part};
use super::raw::{Piece, Pieces, Raw, RawTable};
use super::{Cells, Kind, ReadOptions, names};
use crate::{Error, Result};

/// Where a table comes from. A path converts into one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Source {
    /// A file, `-` for standard input, a folder or pattern of parts, or a folder of texts, images, sounds or videos.
    Path(PathBuf),
    /// Named columns in memory. If every name is empty, they are like a file without a header.
    Columns(Vec<(String, Cells)>),
}

impl Source {
    /// Whether it can be read only once, as standard input and a pipe can.
    pub(crate) fn is_stream(&self) -> bool {
        matches!(self, Self::Path(path) if path == Path::new("-") || (path.exists() && !path.is_file() && !path.is_dir()))
    }
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self::Path(path.as_ref().to_owned())
    }
}

pub(super) fn raw_table(name: &str, columns: Vec<(String, Cells)>) -> Result<RawTable> {
    let mut table =
        RawTable::from_columns(name, columns.into_iter().map(|(name, cells)| (name, cells.into())).collect())?;
    table.header.take_if(|names| names.iter().all(String::is_empty));
    table.is_in_memory = true;
    Ok(table)
}

/// The rows of a source that are not yet read.
#[derive(Default)]
pub(super) struct Reader {
    /// The file that is open, and its further pieces.
    open: Option<(Part, Pieces)>,
    files: std::vec::IntoIter<Part>,
    options: ReadOptions,
    /// The first file, its columns, and whether it is sparse.
    first: (String, Vec<String>, bool),
}

impl Reader {
    /// About the first `size` bytes.
    pub fn open(source: Source, options: &ReadOptions, size: usize) -> Result<(RawTable, Self)> {
        let path = match source {
            Source::Path(path) => path,
            Source::Columns(columns) => return Ok((raw_table("the data", columns)?, Self::default())),
        };
        let (files, skipped) = parts::find(&path, options)?;
        let count = files.len();
        let mut reader = Self { files: files.into_iter(), options: options.clone(), ..Self::default() };
        let Some(piece) = reader.piece(size)? else {
            return Err(Error::at(path.display(), "no data file is there; check the path"));
        };
        let first = &piece.table;
        reader.first = (first.places.source().to_owned(), first.names(), first.sparse.is_some());
        // A short part shows too little to find its header by, so the first part's names are a hint for the rest.
        if options.expected.is_empty() {
            let kind = |raw: &Raw| if matches!(raw, Raw::Numbers(_)) { Kind::Numbers } else { Kind::Labels };
            reader.options.expected = first.names().into_iter().zip(first.columns.iter().map(kind)).collect();
        }
        let mut whole = reader.filled(piece, size)?;
        whole.remarks.notes.extend(skipped);
        if count > 1 {
            whole.remarks.notes.push(format!("{count} files are read as one table, in the order of their names"));
        }
        Ok((whole, reader))
    }

    /// About the next `size` bytes, with the columns in the first file's order.
    pub fn next(&mut self, size: usize) -> Result<Option<RawTable>> {
        let Some(Piece { table, bytes }) = self.piece(size)? else { return Ok(None) };
        self.filled(Piece { table: self.aligned(table)?, bytes }, size).map(Some)
    }

    fn piece(&mut self, size: usize) -> Result<Option<Piece>> {
        if let Some((part, pieces)) = &mut self.open
            && let Some(mut piece) = pieces(size)?
        {
            part.add_keys(&mut piece.table);
            return Ok(Some(piece));
        }
        let Some(part) = self.files.next() else { return Ok(None) };
        let (mut piece, pieces) = formats::open(Input::open(&part.path)?, &self.options, size)?;
        part.add_keys(&mut piece.table);
        self.open = pieces.map(|pieces| (part, pieces));
        Ok(Some(piece))
    }

    /// With as many further pieces as make about `size` bytes. Sparse rows are read to the end.
    fn filled(&mut self, Piece { table: mut whole, mut bytes }: Piece, size: usize) -> Result<RawTable> {
        let mut columns: Vec<Vec<Raw>> = whole.columns.drain(..).map(|column| vec![column]).collect();
        while (bytes < size / 4 * 3 || whole.places.rows() == 0 || whole.sparse.is_some())
            && let Some(piece) = self.piece(size.saturating_sub(bytes).max(size / 4))?
        {
            bytes += piece.bytes;
            let part = self.aligned(piece.table)?;
            columns.iter_mut().zip(part.columns).for_each(|(pieces, piece)| pieces.push(piece));
            if let (Some(whole), Some(part)) = (&mut whole.sparse, part.sparse) {
                whole.append(part);
            }
            whole.places.append(part.places);
            whole.remarks.append(part.remarks);
            whole.decimal = whole.decimal.or(part.decimal);
            whole.customary_decimal = whole.customary_decimal.or(part.customary_decimal);
        }
        whole.columns = columns.into_iter().map(Raw::concat).collect();
        Ok(whole)
    }

    fn aligned(&self, mut part: RawTable) -> Result<RawTable> {
        let ((file, names, is_sparse), part_names) = (&self.first, part.names());
        let index = names::Index::new(names);
        // A part without a header continues the first, as the pieces of a split file do.
        let position =
            |(own, name): (usize, &String)| if part.header.is_some() { index.by_name(name) } else { Some(own) };
        let mut placed: Vec<_> = part_names.iter().enumerate().map(position).zip(part.columns.drain(..)).collect();
        placed.sort_by_key(|(position, _)| *position);
        let positions;
        (positions, part.columns) = placed.into_iter().unzip::<_, _, Vec<_>, _>();
        if !positions.into_iter().eq((0..names.len()).map(Some)) || part.sparse.is_some() != *is_sparse {
            let (theirs, ours) = (names::list(part_names.iter(), 12), names::list(names.iter(), 12));
            return Err(Error::at(
                part.places.source(),
                format!(
                    "its columns are {theirs}, but those of {file} are {ours}; give a pattern that matches only the \
                     parts of one table"
                ),
            ));
        }
        Ok(part)
    }
}
