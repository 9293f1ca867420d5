//! NumPy's npy and npz files. The first axis counts the rows, and the others are flattened into columns.

use std::io::{Cursor, Read};

use npyz::{DType, Deserialize, NpyFile, Order, TimeUnits, TypeChar};
use zip::ZipArchive;

use super::Decoded;
use crate::Error;
use crate::table::names;
use crate::table::raw::{Cell, Raw, RawTable};

/// Whether a zip archive's first member, whose name follows a header of 30 bytes, is an array.
pub(super) fn is_npz(bytes: &[u8]) -> bool {
    let Some(&[low, high]) = bytes.get(26..28) else { return false };
    bytes.get(30..30 + usize::from(u16::from_le_bytes([low, high]))).is_some_and(|name| name.ends_with(b".npy"))
}

pub(super) fn read_npy(file: &str, bytes: &[u8]) -> Decoded<RawTable> {
    let columns = columns(file, bytes)?.into_iter().enumerate().map(|(i, raw)| (names::generated(i), raw));
    Ok(RawTable { header: None, ..RawTable::from_columns(file, columns.collect())? })
}

/// An array `y` of one column is called `y`; the columns of a wider `X` are `X_1`, `X_2` and so on.
pub(super) fn read_npz(file: &str, bytes: &[u8]) -> Decoded<RawTable> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    if archive.index_for_name("format.npy").is_some() && archive.index_for_name("shape.npy").is_some() {
        return Err(Error::at(file, "this is a SciPy sparse matrix; save it with its labels as LIBSVM").into());
    }
    let mut named = Vec::new();
    for index in 0..archive.len() {
        let mut member = archive.by_index(index)?;
        let name = String::from_utf8_lossy(member.name_raw()).trim_end_matches(".npy").to_owned();
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes)?;
        let columns = columns(&format!("{file}, array '{name}'"), &bytes)?;
        let is_single = columns.len() == 1;
        let name_of = |i: usize| if is_single { name.clone() } else { format!("{name}_{i}") };
        named.extend((1..).map(name_of).zip(columns));
    }
    Ok(RawTable::from_columns(file, named)?)
}

fn columns(place: &str, bytes: &[u8]) -> Decoded<Vec<Raw>> {
    let array = NpyFile::new(bytes)?;
    let unusable =
        |what: &str| Error::at(place, format!("{what}; save an array of numbers or strings, one row an example"));
    let DType::Plain(dtype) = array.dtype() else { return Err(unusable("the array holds records").into()) };
    if array.uses_pickled_array() {
        return Err(unusable("the array holds pickled Python objects").into());
    }
    if array.shape().is_empty() || array.shape().contains(&0) {
        return Err(unusable("the array has no rows").into());
    }
    let count = array.shape().iter().try_fold(1u64, |count, &length| count.checked_mul(length));
    if count.is_none_or(|count| count > bytes.len() as u64) {
        return Err("it is cut short".into());
    }
    let text = |texts: Vec<String>| Raw::Mixed(texts.into_iter().map(Cell::Text).collect());
    let numbers = Raw::Numbers;
    match (dtype.type_char(), dtype.size_field()) {
        (TypeChar::Float, 8) => split(array, |x: &f64| *x, numbers),
        (TypeChar::Float, 4) => split(array, |x: &f32| f64::from(*x), numbers),
        (TypeChar::Int, 8) => split(array, |x: &i64| *x as f64, numbers),
        (TypeChar::Int, 4) => split(array, |x: &i32| f64::from(*x), numbers),
        (TypeChar::Int, 2) => split(array, |x: &i16| f64::from(*x), numbers),
        (TypeChar::Int, 1) => split(array, |x: &i8| f64::from(*x), numbers),
        (TypeChar::Uint, 8) => split(array, |x: &u64| *x as f64, numbers),
        (TypeChar::Uint, 4) => split(array, |x: &u32| f64::from(*x), numbers),
        (TypeChar::Uint, 2) => split(array, |x: &u16| f64::from(*x), numbers),
        (TypeChar::Uint, 1) => split(array, |x: &u8| f64::from(*x), numbers),
        (TypeChar::Bool, _) => split(array, bool::to_string, text),
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => split(array, String::clone, text),
        (TypeChar::DateTime, _) if let Some(ticks) = dtype.time_units().and_then(ticks_a_day) => {
            // The lowest integer stands for "not a time".
            let date = |x: &i64| if *x == i64::MIN { Cell::EMPTY } else { Cell::Date(*x as f64 / ticks) };
            split(array, date, |cells| Raw::Mixed(cells.into_iter().collect()))
        }
        _ => Err(unusable(&format!("the array has the type {dtype}")).into()),
    }
}

fn ticks_a_day(unit: TimeUnits) -> Option<f64> {
    let ticks = [("D", 1.0), ("h", 24.0), ("m", 1440.0), ("s", 864e2), ("ms", 864e5), ("us", 864e8), ("ns", 864e11)];
    ticks.iter().find(|(name, _)| *name == unit.to_str()).map(|(_, ticks)| *ticks)
}

fn split<T: Deserialize, U>(
    array: NpyFile<&[u8]>,
    convert: impl Fn(&T) -> U,
    column: impl Fn(Vec<U>) -> Raw,
) -> Decoded<Vec<Raw>> {
    let shape: Vec<usize> = array.shape().iter().map(|&length| length as usize).collect();
    let (rows, width) = (shape[0], shape[1..].iter().product());
    // Columns are numbered as in C order, whichever way the file stores them.
    let mut starts = vec![0];
    for (&length, &stride) in shape.iter().zip(array.strides()).skip(1) {
        starts = starts.iter().flat_map(|start| (0..length).map(move |i| start + i * stride as usize)).collect();
    }
    let step = if array.order() == Order::C { width } else { 1 };
    let values: Vec<T> = array.into_vec()?;
    Ok(starts
        .iter()
        .map(|&start| column(values[start..].iter().step_by(step).take(rows).map(&convert).collect()))
        .collect())
}
