//! The matrix of a table that has such columns: each row's other inputs, and then its vectors.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use minrisk::Matrix;
use minrisk::Values;
use minrisk_kernels::parallel::{each, pieces};
use minrisk_media::{Fault, Vector};

use super::{Cells, Media, Setting};
use crate::{Error, Result, printable};

/// So many files are named in a warning each.
const MOST_NAMED: usize = 20;
/// The rows whose vectors are made side by side.
const BATCH: usize = 1024;

/// The rows with a file that cannot be read: each one's position, and the file with the cause.
#[derive(Default)]
pub(in crate::job) struct Damaged(pub Vec<(usize, String)>);

impl Damaged {
    pub fn warnings(&self, rows: usize, fate: &str) -> Vec<String> {
        let named = self.0.iter().take(MOST_NAMED).map(|(_, cause)| cause.clone());
        let count = format!("{} of {rows} rows have a file that cannot be used, and {fate}", self.0.len());
        named.chain((!self.0.is_empty()).then_some(count)).collect()
    }
}

/// Some rows of a table, with all that their matrix is made of.
pub(in crate::job) struct Rows<'a> {
    pub rows: &'a [usize],
    /// Their other inputs, column after column.
    pub scalars: &'a [f64],
    pub media: Vec<(&'a Media, Cells<'a>)>,
    pub setting: &'a Setting,
}

/// A row's vector for each column, unless that is missing; and why one of its files cannot be used.
struct Vectors(Vec<Option<Vector>>, Option<String>);

impl Rows<'_> {
    pub fn matrix(&self) -> Result<(Matrix<'static>, Damaged)> {
        // Only the other inputs, such as dates, need all their digits.
        if self.scalars.is_empty() { self.stored_as(|x| x as f32) } else { self.stored_as(|x| x) }
    }

    fn stored_as<T>(&self, store: impl Fn(f64) -> T) -> Result<(Matrix<'static>, Damaged)>
    where
        Vec<T>: Into<Values<'static>>,
    {
        let (count, done) = (self.rows.len(), AtomicUsize::new(0));
        let widths: Vec<usize> = self.media.iter().map(|(media, _)| media.input().width()).collect();
        let width = self.scalars.len() / count + widths.iter().sum::<usize>();
        let is_sparse = self.media.iter().any(|(media, _)| media.map.is_sparse());
        let (mut starts, mut indices, mut damaged) = (vec![0], vec![], Damaged::default());
        let mut values = Vec::with_capacity(if is_sparse { 0 } else { count * width });
        for batch in pieces(0..count, BATCH) {
            let read = |at: usize| {
                self.tell(done.fetch_add(1, Relaxed));
                self.vectors(self.rows[batch.start + at])
            };
            for (at, found) in batch.clone().zip(each(batch.len(), read)) {
                let Vectors(vectors, fault) = found?;
                self.emit(at, vectors, &widths, |j, x| {
                    indices.extend(is_sparse.then_some(j as u32));
                    values.push(store(x));
                });
                damaged.0.extend(fault.map(|cause| (at, cause)));
                let too_many = |_| Error::Input(format!("the texts have over {} n-grams; lower --memory", u32::MAX));
                starts.push(u32::try_from(indices.len()).map_err(too_many)?);
            }
        }
        self.tell(count);
        let x = if is_sparse {
            Matrix::sparse_rows(starts, indices, values, width)
        } else {
            Matrix::by_rows(values, width)
        };
        Ok((x?, damaged))
    }

    fn vectors(&self, row: usize) -> Result<Vectors> {
        let (mut vectors, mut fault) = (vec![], None);
        for (media, cells) in &self.media {
            let path = cells.path(row);
            let found = cells.item(row, &path).map(|item| media.map.vector(item)).transpose();
            let place = || {
                path.as_ref().map_or_else(|| cells.table.cell(row, &media.column), |path| path.display().to_string())
            };
            match &found {
                Err(Fault::All(message)) => return Err(Error::Input(message.clone())),
                Err(Fault::Item(cause)) => fault = Some(printable(&format!("{}: {cause}", place()))),
                Ok(_) => {}
            }
            vectors.push(found.ok().flatten());
        }
        Ok(Vectors(vectors, fault))
    }

    /// Calls `put(column, value)` for the row at this position. A missing vector is NaN, or no entries if it is sparse.
    fn emit(&self, at: usize, vectors: Vec<Option<Vector>>, widths: &[usize], mut put: impl FnMut(usize, f64)) {
        let mut start = self.scalars.len() / self.rows.len();
        (0..start).for_each(|j| put(j, self.scalars[j * self.rows.len() + at]));
        for ((vector, &width), (media, _)) in vectors.into_iter().zip(widths).zip(&self.media) {
            match vector {
                Some(Vector::Dense(all)) => (start..).zip(all).for_each(|(j, x)| put(j, x.into())),
                Some(Vector::Sparse(some)) => some.into_iter().for_each(|(j, x)| put(start + j as usize, x.into())),
                None if media.map.is_sparse() => {}
                None => (start..start + width).for_each(|j| put(j, f64::NAN)),
            }
            start += width;
        }
    }

    /// About a thousand times in all.
    fn tell(&self, done: usize) {
        let (count, slowest) = (self.rows.len(), self.media.iter().map(|(media, _)| media.map.medium()).max());
        if let Some((progress, medium)) = self.setting.progress.as_ref().zip(slowest)
            && (done == count || done.is_multiple_of(count / 1000 + 1))
        {
            progress(done as f64 / count as f64, &format!("reading {count} {medium}s"));
        }
    }
}
