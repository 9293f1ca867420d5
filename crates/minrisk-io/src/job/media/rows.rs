//! The matrix of a table that has such columns: each row's other inputs, and then its vectors.

use minrisk::Matrix;
use minrisk::matrix::Values;
use minrisk::pass::{each, pieces};
use minrisk_media::{Fault, Medium, Vector};

use super::{Cells, Media, Setting};
use crate::{Error, Result, printable};

/// So many files are named in a warning each.
const MOST_NAMED: usize = 20;

/// The rows with a file that cannot be read: each one's position, and the file with the cause.
#[derive(Default)]
pub(in crate::job) struct Damaged(pub Vec<(usize, String)>);

impl Damaged {
    pub fn warnings(&self, rows: usize, fate: &str) -> Vec<String> {
        let named = self.0.iter().take(MOST_NAMED).map(|(_, cause)| cause.clone());
        let count = (!self.0.is_empty())
            .then(|| format!("{} of {rows} rows have a file that cannot be used, and {fate}", self.0.len()));
        named.chain(count).collect()
    }
}

/// `scalars` holds the other inputs of `rows`, column after column. A vector that is absent or damaged is missing.
pub(in crate::job) fn matrix(
    scalars: &[f64],
    media: &[(&Media, Cells)],
    rows: &[usize],
    setting: &Setting,
) -> Result<(Matrix<'static>, Damaged)> {
    // Only the other inputs, such as dates, need all their digits.
    match scalars.is_empty() {
        true => build(scalars, media, rows, setting, |x| x as f32),
        false => build(scalars, media, rows, setting, |x| x),
    }
}

fn build<T>(
    scalars: &[f64],
    media: &[(&Media, Cells)],
    rows: &[usize],
    setting: &Setting,
    store: fn(f64) -> T,
) -> Result<(Matrix<'static>, Damaged)>
where
    Vec<T>: Into<Values<'static>>,
{
    let (first, widths): (_, Vec<usize>) =
        (scalars.len() / rows.len(), media.iter().map(|(media, _)| media.input().width()).collect());
    let (width, is_sparse) =
        (first + widths.iter().sum::<usize>(), media.iter().any(|(media, _)| media.map.is_sparse()));
    let (mut starts, mut indices, mut damaged) = (vec![0], vec![], Damaged::default());
    let mut values = Vec::with_capacity(if is_sparse { 0 } else { rows.len() * width });
    let slowest = media.iter().map(|(media, _)| media.map.medium()).max().unwrap_or(Medium::Text);
    let (done, step) = (std::sync::atomic::AtomicUsize::new(0), format!("reading {} {slowest}s", rows.len()));
    let vectors = |row: usize| {
        let vector = |(media, cells): &(&Media, Cells)| {
            let path = cells.path(row);
            match cells.item(row, &path).map(|item| media.map.vector(item)).transpose() {
                Err(Fault::All(message)) => Err(Error::Input(message)),
                Err(Fault::Item(cause)) => {
                    let place = path.map_or_else(
                        || cells.table.cell(row, &media.column),
                        |path| printable(&path.to_string_lossy()),
                    );
                    Ok(Err(format!("{place}: {cause}")))
                }
                Ok(vector) => Ok(Ok(vector)),
            }
        };
        let vectors = media.iter().map(vector).collect::<Result<Vec<_>>>();
        let done = done.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        if let Some(progress) = setting.progress.as_ref().filter(|_| done.is_multiple_of(rows.len() / 1000 + 1)) {
            progress(done as f64 / rows.len() as f64, &step);
        }
        vectors
    };
    for some in pieces(0..rows.len(), 1024) {
        for (at, vectors) in some.clone().zip(each(some.len(), |at| vectors(rows[some.start + at]))) {
            let mut put = |j: usize, x: f64| {
                indices.extend(is_sparse.then_some(j as u32));
                values.push(store(x));
            };
            (0..first).for_each(|j| put(j, scalars[j * rows.len() + at]));
            let (mut start, mut fault) = (first, None);
            for ((vector, &width), (media, _)) in vectors?.into_iter().zip(&widths).zip(media) {
                match vector.unwrap_or_else(|cause| fault.replace(cause).and(None)) {
                    Some(Vector::Dense(all)) => (start..).zip(all).for_each(|(j, x)| put(j, x.into())),
                    Some(Vector::Sparse(some)) => some.into_iter().for_each(|(j, x)| put(start + j as usize, x.into())),
                    None if media.map.is_sparse() => {}
                    None => (start..start + width).for_each(|j| put(j, f64::NAN)),
                }
                start += width;
            }
            damaged.0.extend(fault.map(|cause| (at, cause)));
            let too_many = |_| Error::Input(format!("the texts have over {} n-grams; lower --memory", u32::MAX));
            starts.push(u32::try_from(indices.len()).map_err(too_many)?);
        }
    }
    setting.progress.iter().for_each(|progress| progress(1.0, &step));
    let x =
        if is_sparse { Matrix::sparse_rows(starts, indices, values, width) } else { Matrix::by_rows(values, width) };
    Ok((x?, damaged))
}
