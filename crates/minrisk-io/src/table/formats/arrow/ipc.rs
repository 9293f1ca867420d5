//! Opening an Arrow IPC file or stream. The library unpacks a batch whole, so the sizes are added up first.

use std::io::{Read, Seek, SeekFrom};

use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};

use super::batches::{Batches, REMEDY};
use crate::table::formats::decoded::Decoded;
use crate::table::limits;

pub(super) fn batches(file: &str, mut reader: impl Read + Seek + Send + 'static) -> Decoded<Batches> {
    let mut scan = Scan { length: reader.seek(SeekFrom::End(0))?, reader: &mut reader, unpacked: 0 };
    let is_file = scan.array(0)? == *b"ARROW1";
    if is_file {
        scan.file()?
    } else {
        scan.stream()?
    }
    limits::check_expansion(file, scan.length, scan.unpacked, REMEDY)?;
    reader.rewind()?;
    Ok(match is_file {
        true => Box::new(FileReader::try_new(reader, None)?),
        false => Box::new(StreamReader::try_new(reader, None)?),
    })
}

struct Scan<R> {
    reader: R,
    length: u64,
    /// The bytes of the compressed buffers so far, and at least one for each value: a column of nulls has no buffer.
    unpacked: u64,
}

impl<R: Read + Seek> Scan<R> {
    /// A footer says where the messages are. Its length and the six letters end the file.
    fn file(&mut self) -> Decoded<()> {
        let end = self.length.saturating_sub(10);
        let length = read_footer_length(self.array(end)?)? as u64;
        let footer = self.bytes(end.saturating_sub(length), length)?;
        let footer = arrow_ipc::root_as_footer(&footer).map_err(|_| "its footer is damaged")?;
        for block in footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten() {
            let start = block.offset().try_into()?;
            self.within(start, u64::try_from(block.bodyLength())? + u64::try_from(block.metaDataLength())?)?;
            self.message(start)?;
        }
        Ok(())
    }

    fn stream(&mut self) -> Decoded<()> {
        let mut next = Some(0);
        while let Some(start) = next.filter(|start| *start < self.length) {
            next = self.message(start)?;
        }
        Ok(())
    }

    /// Counts the message at `start`, and gives its end, or `None` if it marks the end of a stream.
    fn message(&mut self, start: u64) -> Decoded<Option<u64>> {
        // Before Arrow 0.15 no marker stood before the length.
        let start = if self.array(start)? == [0xff; 4] { start + 4 } else { start };
        let length = u32::from_le_bytes(self.array(start)?).into();
        if length == 0 {
            return Ok(None);
        }
        let (header, body) = (self.bytes(start + 4, length)?, start + 4 + length);
        let message = arrow_ipc::root_as_message(&header).map_err(|_| "a message is damaged")?;
        if let Some(batch) = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data()) {
            let values = batch.nodes().into_iter().flatten().map(|node| node.length().unsigned_abs());
            let values = values.fold(0, u64::saturating_add).max(batch.length().unsigned_abs());
            let mut bytes = 0u64;
            // A compressed buffer starts with its unpacked length, or -1.
            for buffer in batch.compression().and(batch.buffers()).into_iter().flatten().filter(|b| b.length() > 0) {
                let length = i64::from_le_bytes(self.array(body + u64::try_from(buffer.offset())?)?);
                bytes = bytes.saturating_add(length.unsigned_abs());
            }
            self.unpacked = self.unpacked.saturating_add(bytes.max(values));
        }
        self.within(body, message.bodyLength().try_into()?).map(Some)
    }

    /// The end of a stretch that the file must hold.
    fn within(&self, start: u64, length: u64) -> Decoded<u64> {
        Ok(start.checked_add(length).filter(|end| *end <= self.length).ok_or("it is cut short")?)
    }

    fn bytes(&mut self, start: u64, length: u64) -> Decoded<Vec<u8>> {
        self.within(start, length)?;
        let mut bytes = vec![0; length as usize];
        self.reader.seek(SeekFrom::Start(start))?;
        self.reader.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn array<const N: usize>(&mut self, start: u64) -> Decoded<[u8; N]> {
        Ok(self.bytes(start, N as u64)?.as_slice().try_into()?)
    }
}
