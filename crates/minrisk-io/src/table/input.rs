//! The bytes of a file or a stream, a stretch at a time.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom, Take};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use rayon::prelude::*;

use super::{BLOCK, limits};
use crate::{Error, Result};

/// A file that is longer than this is read by all threads: on one, the page faults take nearly as long as the parsing.
const SHARE: usize = 1 << 22;

pub(super) struct Input {
    /// What stands for it in messages.
    pub name: String,
    /// Its first bytes, which tell the format.
    pub head: Vec<u8>,
    path: PathBuf,
    stream: Box<dyn BufRead + Send>,
    /// Of a plain file, the bytes that are not yet read.
    left: Option<(u64, u64)>,
    is_gzip: bool,
}

impl Input {
    /// `-` is standard input. gzip is undone.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| Error::io(path, error);
        let (name, stream, left): (_, Box<dyn BufRead + Send>, _) = if path == Path::new("-") {
            ("standard input".to_owned(), Box::new(BufReader::new(io::stdin())), None)
        } else {
            let left = Some(fs::metadata(path).map_err(failed)?).filter(|found| found.is_file() && found.len() > 0);
            let stream = Box::new(BufReader::new(File::open(path).map_err(failed)?));
            (path.display().to_string(), stream, left.map(|found| (0, found.len())))
        };
        let input = Self { name, head: vec![], path: path.to_owned(), stream, left, is_gzip: false }.peeked()?;
        if !input.head.starts_with(b"\x1f\x8b") {
            return Ok(input);
        }
        let decoder = MultiGzDecoder::new(input.stream.take(u64::MAX));
        let stream = Box::new(BufReader::new(Gunzip { name: input.name.clone(), decoder, unpacked: 0 }));
        Self { stream, left: None, is_gzip: true, ..input }.peeked()
    }

    fn peeked(mut self) -> Result<Self> {
        let mut head = Vec::new();
        (&mut self.stream).take(8).read_to_end(&mut head).map_err(|error| self.error(error))?;
        Ok(Self { stream: Box::new(Cursor::new(head.clone()).chain(self.stream)), head, ..self })
    }

    /// The file itself, if it can be read at any place.
    #[cfg(feature = "arrow")]
    pub fn file(&self) -> Result<Option<File>> {
        self.left.map(|_| File::open(&self.path).map_err(|error| self.error(error))).transpose()
    }

    /// The most to read before looking at it. A stream may have no end.
    pub fn stride(&self) -> usize {
        if self.left.is_some() { usize::MAX } else { BLOCK }
    }

    /// The next bytes, and whether they are the last.
    pub fn read(&mut self, most: usize) -> Result<(Vec<u8>, bool)> {
        self.next(most).map_err(|error| self.error(error))
    }

    fn next(&mut self, most: usize) -> io::Result<(Vec<u8>, bool)> {
        let mut bytes = Vec::new();
        let Some((start, end)) = self.left else {
            (&mut self.stream).take(most as u64).read_to_end(&mut bytes)?;
            return Ok((bytes, self.stream.fill_buf()?.is_empty()));
        };
        let length = (end - start).min(most as u64);
        // `vec!` aborts where there is no room, so the room is asked for first.
        Vec::<u8>::new().try_reserve_exact(length as usize)?;
        bytes = vec![0; length as usize];
        bytes.par_chunks_mut(SHARE).enumerate().try_for_each(|(index, share)| {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(start + (index * SHARE) as u64))?;
            file.read_exact(share)
        })?;
        self.left = Some((start + length, end));
        Ok((bytes, start + length == end))
    }

    fn error(&self, error: io::Error) -> Error {
        match error.downcast::<Error>() {
            Ok(ours) => ours,
            Err(error) if self.is_gzip && error.raw_os_error().is_none() => {
                Error::at(&self.name, format!("it cannot be read as gzip ({error}); save or copy it again"))
            }
            Err(error) => Error::io(&self.path, error),
        }
    }
}

/// Undoes gzip, which does not say beforehand how much it will give.
struct Gunzip {
    name: String,
    /// The allowance that `Take` has left tells how many bytes went in.
    decoder: MultiGzDecoder<Take<Box<dyn BufRead + Send>>>,
    unpacked: u64,
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        limits::check_expansion(&self.name, packed, self.unpacked, "if it is sound, unpack it first")
            .map_err(io::Error::other)?;
        Ok(count)
    }
}
