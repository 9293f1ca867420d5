//! Partitions in a temporary file. It has no name, so the system removes it however the program ends.

use std::env;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use minrisk_core::dataset::State;
use minrisk_kernels::parallel::each;
use tempfile::SpooledTempFile;

use super::task::{Answer, Store, Task};
use super::wire;
use crate::table::Table;
use crate::{Error, Result};

pub(in crate::job) struct Spill {
    file: Mutex<SpooledTempFile>,
    /// Where each partition starts, and last where the file ends.
    starts: Vec<usize>,
    most_cells: usize,
    states: Vec<State>,
}

impl Spill {
    /// Its partitions take about `size` bytes, and it stays in memory until it holds more than that.
    pub fn new(size: usize) -> Self {
        Self { file: Mutex::new(SpooledTempFile::new(size)), starts: vec![0], most_cells: size / 8, states: vec![] }
    }

    /// Once all partitions are pushed, gives each an equal share of these bytes to keep between passes.
    pub fn allow_states(&mut self, bytes: usize) {
        self.states = (0..self.count()).map(|_| State::new(bytes / self.count())).collect();
    }

    pub fn push(&mut self, table: Table) -> Result<()> {
        let cells = table.cells();
        let rows =
            table.rows().div_ceil(if cells <= self.most_cells * 3 / 2 { 1 } else { cells.div_ceil(self.most_cells) });
        table.in_pieces(rows, |piece| self.write(&piece))
    }

    fn write(&mut self, table: &Table) -> Result<()> {
        let bytes = wire::pack(table);
        self.file.get_mut().expect("no reader panics").write_all(&bytes).map_err(failed)?;
        self.starts.push(self.starts[self.starts.len() - 1] + bytes.len());
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn read(&self, partition: usize) -> Result<Table> {
        let (mut bytes, start) =
            (vec![0; self.starts[partition + 1] - self.starts[partition]], self.starts[partition] as u64);
        let mut file = self.file.lock().expect("no reader panics");
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).map_err(failed)?;
        drop(file);
        wire::unpack(&bytes)
    }
}

impl Store for Spill {
    fn run(&self, task: &Task) -> Result<Answer> {
        let partitions: Vec<usize> = (0..self.count()).filter(|&partition| task.concerns(partition)).collect();
        let mut all = Answer::default();
        // A partition's task uses all threads. Two at once hide the reading of one, and more would take more memory.
        for pair in partitions.chunks(2) {
            for answer in each(pair.len(), |at| task.run(pair[at], &self.states[pair[at]], || self.read(pair[at]))) {
                all.merge(answer?)?;
            }
        }
        Ok(all)
    }
}

fn failed(error: io::Error) -> Error {
    let words = format!("{error}, while keeping rows that do not fit in memory; make room, or set TMPDIR elsewhere");
    Error::io(&env::temp_dir(), io::Error::new(error.kind(), words))
}
