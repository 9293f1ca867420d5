//! How much memory a fit may use, and what follows from that.

use std::str::FromStr;

use bytesize::ByteSize;
use minrisk_core::family::LEAST_MEMORY;
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::table::BLOCK;
use crate::table::names::quote;
use crate::{Error, Result};

/// What a fit in memory holds for each cell of its table.
const BYTES_OF_A_CELL: usize = 80;

/// An amount of memory. It parses from `500MB`, `1.5 GiB` or a number of bytes, and the default is half of what the
/// machine, the container or `ulimit` allows.
///
/// ```
/// assert_eq!("500MB".parse::<minrisk_io::Memory>()?, minrisk_io::Memory::bytes(500_000_000));
/// # Ok::<(), minrisk_io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory(pub(super) usize);

impl Memory {
    /// This many bytes.
    pub fn bytes(count: usize) -> Self {
        Self(count)
    }

    /// The bytes of a table's first block, and of each later one.
    pub(super) fn blocks(self) -> [usize; 2] {
        [self.0 / 10, (self.0 / 32).min(BLOCK)].map(|bytes| bytes.max(1 << 16))
    }

    /// The bytes that all partitions on disk may keep in memory between passes.
    pub(super) fn states(self) -> usize {
        self.0 / 4
    }

    /// Whether a fit in memory has room for a table of this many cells, with their copies and features.
    pub(super) fn holds(self, cells: usize, plain_features: bool) -> bool {
        cells <= self.0 / if plain_features { 32 } else { BYTES_OF_A_CELL }
    }

    /// An error unless there is room for these rows' vectors: once as they are, and twice as features.
    pub(super) fn check_vectors(self, rows: usize, width: usize) -> Result<()> {
        match 12 * rows * width {
            needed if needed <= self.0.max(LEAST_MEMORY) => Ok(()),
            needed => Err(Error::Input(format!(
                "the features of {rows} rows need about {} MB; raise --memory, or use fewer rows",
                needed.div_ceil(1_000_000)
            ))),
        }
    }

    /// The rows of this many columns that a search has room for: with splines on two folds at once, or else plain.
    pub(super) fn sample_rows(self, columns: usize) -> Result<usize> {
        const FEWEST: usize = 100;
        let plain = self.0.max(LEAST_MEMORY) / BYTES_OF_A_CELL / columns;
        if plain < FEWEST {
            let needed = (FEWEST * columns * BYTES_OF_A_CELL).div_ceil(1_000_000);
            return Err(Error::Input(format!("{columns} columns need at least {needed} MB; raise --memory")));
        }
        Ok((self.0 / 500 / columns).clamp(2000, 60_000).min(plain))
    }
}

impl Default for Memory {
    fn default() -> Self {
        // A system that does not say has no known limit.
        Self(
            allowed()
                .and_then(|bytes| usize::try_from(bytes / 2).ok())
                .filter(|&bytes| bytes > 0)
                .unwrap_or(usize::MAX),
        )
    }
}

/// The limit of this process's control group, or else the machine's memory; or what its own limits leave, if less.
fn allowed() -> Option<u64> {
    let (mut system, process) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let wanted = ProcessRefreshKind::nothing().with_memory();
    let _ = system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, wanted);
    let process = system.process(process);
    let machine = process.and_then(Process::cgroup_limits).map_or(system.total_memory(), |limits| limits.total_memory);
    // A process at its limit still gets the least that a fit takes.
    let left = |limit: u64| limit.saturating_sub(process.map_or(0, Process::virtual_memory)).max(LEAST_MEMORY as u64);
    Some(ulimit().map_or(machine, |limit| machine.min(left(limit))))
}

/// The lower of `ulimit -v` and `ulimit -d`, in bytes.
#[cfg(unix)]
pub(super) fn ulimit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

#[cfg(not(unix))]
pub(super) fn ulimit() -> Option<u64> {
    None
}

impl FromStr for Memory {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Less than a megabyte is a forgotten unit.
        match text.trim().parse::<ByteSize>() {
            Ok(ByteSize(bytes @ 1_000_000..)) => Ok(Self(bytes.try_into().unwrap_or(usize::MAX))),
            _ => Err(Error::Input(format!("--memory is a size of 1MB or more, such as 4GB, not {}", quote(text)))),
        }
    }
}
