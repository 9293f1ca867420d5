//! From a path to its files, and from several parts to one table.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use super::raw::{Raw, RawTable};
use super::{Cells, Kind, ReadOptions, formats, names};
use crate::{Error, Result};

/// Where a table comes from. A path converts into one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Source {
    /// A file, `-` for standard input, or a folder or pattern of parts.
    Path(PathBuf),
    /// Named columns in memory. If every name is empty, they are like a file without a header.
    Columns(Vec<(String, Cells)>),
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self::Path(path.as_ref().to_owned())
    }
}

impl Source {
    pub(super) fn read(self, options: &ReadOptions) -> Result<RawTable> {
        match self {
            Self::Path(path) => read(&path, options),
            Self::Columns(columns) => {
                let columns = columns.into_iter().map(|(name, cells)| (name, cells.into())).collect();
                let mut table = RawTable::from_columns("the data", columns)?;
                table.header.take_if(|names| names.iter().all(String::is_empty));
                Ok(table)
            }
        }
    }
}

fn read(path: &Path, options: &ReadOptions) -> Result<RawTable> {
    if path == Path::new("-") {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map_err(|error| Error::io(path, error))?;
        return formats::read("standard input", bytes, options);
    }
    let files = files(path)?;
    let Some((first, others)) = files.split_first() else {
        return Err(Error::at(path.display(), "no data file is there; check the path"));
    };
    let first = read_file(first, options)?;
    if others.is_empty() {
        return Ok(first);
    }
    // A short part shows too little to find its header by, so the first part's names are a hint for the rest.
    let mut options = options.clone();
    if options.expected.is_empty() {
        let kind = |raw: &Raw| if matches!(raw, Raw::Numbers(_)) { Kind::Numbers } else { Kind::Labels };
        options.expected = first.names().into_iter().zip(first.columns.iter().map(kind)).collect();
    }
    let mut whole = join(first, others.iter().map(|file| read_file(file, &options)))?;
    whole.remarks.notes.push(format!("{} files are read as one table, in the order of their names", files.len()));
    Ok(whole)
}

fn read_file(path: &Path, options: &ReadOptions) -> Result<RawTable> {
    let bytes = read_bytes(path).map_err(|error| Error::io(path, error))?;
    formats::read(&path.display().to_string(), bytes, options)
}

/// A large file is read by all threads: on one, the page faults take nearly as long as the parsing.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    const BLOCK: usize = 1 << 22;
    let length = usize::try_from(fs::metadata(path)?.len()).map_err(io::Error::other)?;
    if length <= BLOCK {
        return fs::read(path);
    }
    // `vec!` aborts where there is no room, so the room is asked for first.
    Vec::<u8>::new().try_reserve_exact(length)?;
    let mut bytes = vec![0; length];
    bytes.par_chunks_mut(BLOCK).enumerate().try_for_each(|(index, block)| {
        let mut file = fs::File::open(path)?;
        file.seek(SeekFrom::Start((index * BLOCK) as u64))?;
        file.read_exact(block)
    })?;
    Ok(bytes)
}

fn files(path: &Path) -> Result<Vec<PathBuf>> {
    let pattern = path.to_str().filter(|text| !path.exists() && text.contains(['*', '?', '[']));
    let mut files: Vec<PathBuf> = if path.is_dir() {
        let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        entries.map_err(|error| Error::io(path, error))?
    } else if let Some(pattern) = pattern {
        let matches = glob::glob(pattern).map_err(|error| Error::at(pattern, error))?;
        matches.collect::<std::result::Result<_, _>>().map_err(|error| Error::io(path, error.into()))?
    } else {
        return Ok(vec![path.to_owned()]);
    };
    // Spark leaves `_SUCCESS` and `.crc` files beside its parts, and Excel a `~$` lock beside an open workbook.
    let is_aside = |file: &Path| file.file_name().is_some_and(|n| n.to_string_lossy().starts_with(['.', '_', '~']));
    files.retain(|file| file.is_file() && !is_aside(file));
    files.sort();
    Ok(files)
}

fn join(mut whole: RawTable, parts: impl Iterator<Item = Result<RawTable>>) -> Result<RawTable> {
    let names = whole.names();
    let index = names::Index::new(&names);
    let mut pieces: Vec<Vec<Raw>> = whole.columns.drain(..).map(|column| vec![column]).collect();
    for part in parts {
        let part = part?;
        let part_names = part.names();
        // A part without a header continues the first, as the pieces of a split file do.
        let position =
            |(own, name): (usize, &String)| if part.header.is_some() { index.by_name(name) } else { Some(own) };
        let positions: Vec<Option<usize>> = part_names.iter().enumerate().map(position).collect();
        let mut sorted = positions.clone();
        sorted.sort();
        if !sorted.into_iter().eq((0..names.len()).map(Some)) || part.sparse.is_some() != whole.sparse.is_some() {
            let (theirs, ours) = (names::list(part_names.iter(), 12), names::list(names.iter(), 12));
            return Err(Error::at(
                part.places.source(),
                format!(
                    "its columns are {theirs}, but those of {} are {ours}; give a pattern that matches only the \
                     parts of one table",
                    whole.places.source()
                ),
            ));
        }
        for (position, column) in positions.into_iter().flatten().zip(part.columns) {
            pieces[position].push(column);
        }
        if let (Some(whole), Some(part)) = (&mut whole.sparse, part.sparse) {
            whole.append(part);
        }
        whole.places.append(part.places);
        whole.remarks.append(part.remarks);
        whole.decimal = whole.decimal.or(part.decimal);
    }
    whole.columns = pieces.into_iter().map(Raw::concat).collect();
    Ok(whole)
}
