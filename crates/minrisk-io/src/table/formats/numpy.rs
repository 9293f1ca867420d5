//! NumPy's npy and npz files. The first axis counts the rows, and the others are flattened into columns.

use std::io::Read;

use jiff::Span;
use jiff::civil::date;
use npyz::half::f16;
use npyz::{DType, Deserialize, NpyFile, Order, TimeUnits, TypeChar};

use super::archive::Archive;
use super::decoded::Decoded;
use crate::Error;
use crate::table::cell::{Cell, Mixed, may_be_rounded};
use crate::table::limits::{self, LONGEST_NPY_HEADER, Width};
use crate::table::raw::{Raw, RawTable};
use crate::table::{Cells, names};

pub(super) fn read_npy(file: &str, bytes: &[u8]) -> Decoded<RawTable> {
    let columns = columns(file, bytes)?.into_iter().enumerate().map(|(i, raw)| (names::generated(i), raw));
    Ok(RawTable { header: None, ..RawTable::from_columns(file, columns.collect())? })
}

/// An array `y` of one column is called `y`; the columns of a wider `X` are `X_1`, `X_2` and so on.
pub(super) fn read_npz(file: &str, mut archive: Archive) -> Decoded<RawTable> {
    if archive.index_for_name("format.npy").is_some() && archive.index_for_name("shape.npy").is_some() {
        return Err(Error::at(file, "this is a SciPy sparse matrix; save it with its labels as LIBSVM").into());
    }
    let (mut named, mut width) = (Vec::new(), Width::default());
    for index in 0..archive.len() {
        let mut member = archive.by_index(index)?;
        let name = String::from_utf8_lossy(member.name_raw()).trim_end_matches(".npy").to_owned();
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes)?;
        let columns = columns(&format!("{file}, array {}", names::quote(&name)), &bytes)?;
        let is_single = columns.len() == 1;
        let name_of = |i: usize| if is_single { name.clone() } else { format!("{name}_{i}") };
        for (name, column) in (1..).map(name_of).zip(columns) {
            width.add(file, &name)?;
            named.push((name, column));
        }
    }
    Ok(RawTable::from_columns(file, named)?)
}

/// The header's text. The library would make room for it unseen, and parse any depth of brackets.
fn header<'a>(place: &str, bytes: &'a [u8]) -> Decoded<&'a [u8]> {
    let (length, rest) = match bytes.get(6..) {
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        Some([_, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Err("it is cut short".into()),
    };
    if length as usize > LONGEST_NPY_HEADER {
        let message = format!("its header is past the limit of {LONGEST_NPY_HEADER} bytes; save a plain array");
        return Err(Error::at(place, message).into());
    }
    Ok(rest.get(..length as usize).ok_or("it is cut short")?)
}

fn columns(place: &str, bytes: &[u8]) -> Decoded<Vec<Raw>> {
    let unusable = |what: &str| {
        let message = format!("the array {what}; save an array of numbers or strings, one row an example");
        Err(Error::at(place, message).into())
    };
    // A plain array's header opens three at most: the dictionary, the shape and a unit of time.
    let brackets = header(place, bytes)?.iter().filter(|byte| b"{([".contains(byte)).count();
    let array = (brackets <= 3).then(|| NpyFile::new(bytes)).transpose()?;
    let Some((DType::Plain(dtype), array)) = array.map(|array| (array.dtype(), array)) else {
        return unusable("holds records");
    };
    if array.uses_pickled_array() {
        return unusable("holds pickled Python objects");
    }
    let shape = array.shape();
    if shape.is_empty() || shape.contains(&0) {
        return unusable("has no rows");
    }
    let item = dtype.num_bytes().unwrap_or(usize::MAX).max(1) as u64;
    if shape.iter().copied().fold(item, u64::saturating_mul) > bytes.len() as u64 {
        return Err(format!("it is too short for its shape, {shape:?}").into());
    }
    limits::check_columns(place, shape[1..].iter().product::<u64>() as usize)?;
    let numbers = Raw::Numbers;
    match (dtype.type_char(), dtype.size_field(), dtype.time_units()) {
        (TypeChar::Float, 8, _) => split(array, |x: &f64| *x, numbers),
        (TypeChar::Float, 4, _) => split(array, |x: &f32| f64::from(*x), numbers),
        (TypeChar::Float, 2, _) => split(array, |x: &f16| f64::from(*x), numbers),
        (TypeChar::Int, 8, _) => split(array, |x: &i64| i128::from(*x), integers),
        (TypeChar::Int, 4, _) => split(array, |x: &i32| f64::from(*x), numbers),
        (TypeChar::Int, 2, _) => split(array, |x: &i16| f64::from(*x), numbers),
        (TypeChar::Int, 1, _) => split(array, |x: &i8| f64::from(*x), numbers),
        (TypeChar::Uint, 8, _) => split(array, |x: &u64| i128::from(*x), integers),
        (TypeChar::Uint, 4, _) => split(array, |x: &u32| f64::from(*x), numbers),
        (TypeChar::Uint, 2, _) => split(array, |x: &u16| f64::from(*x), numbers),
        (TypeChar::Uint, 1, _) => split(array, |x: &u8| f64::from(*x), numbers),
        (TypeChar::Bool, ..) => split(array, |x: &bool| if *x { "true" } else { "false" }, texts),
        (TypeChar::UnicodeStr | TypeChar::ByteStr, ..) => split(array, String::clone, texts),
        (TypeChar::DateTime, _, Some(unit)) => split(array, |x| days(*x, unit), |days| Cells::Dates(days).into()),
        (TypeChar::TimeDelta, _, Some(unit)) => split(array, |x| days(*x, unit), numbers),
        _ => unusable(&format!("has the type {dtype}")),
    }
}

fn texts(texts: Vec<impl AsRef<str>>) -> Raw {
    Raw::Mixed(Mixed::from_texts(texts.iter().map(AsRef::as_ref)))
}

fn integers(values: Vec<i128>) -> Raw {
    match values.iter().any(|value| may_be_rounded(*value as f64)) {
        true => Raw::Mixed(values.iter().map(|value| Cell::Text(value.to_string())).collect()),
        false => Raw::Numbers(values.iter().map(|value| *value as f64).collect()),
    }
}

/// The days in so many units. Months and years are those that follow 1970-01-01.
fn days(count: i64, unit: TimeUnits) -> f64 {
    let after_months = |months: i64| {
        let epoch = date(1970, 1, 1);
        let day = epoch.checked_add(Span::new().try_months(months).ok()?).ok()?;
        Some(day.duration_since(epoch).as_hours() as f64 / 24.0)
    };
    let ticks_a_day = match unit {
        // The lowest integer stands for "not a time".
        _ if count == i64::MIN => return f64::NAN,
        TimeUnits::Year => return after_months(count.saturating_mul(12)).unwrap_or(f64::INFINITY),
        TimeUnits::Month => return after_months(count).unwrap_or(f64::INFINITY),
        TimeUnits::Week => return count as f64 * 7.0,
        TimeUnits::Day => 1.0,
        TimeUnits::Hour => 24.0,
        TimeUnits::Minute => 1440.0,
        TimeUnits::Second => 864e2,
        TimeUnits::Millisecond => 864e5,
        TimeUnits::Microsecond => 864e8,
        TimeUnits::Nanosecond => 864e11,
        TimeUnits::Picosecond => 864e14,
        TimeUnits::Femtosecond => 864e17,
        // Attoseconds.
        _ => 864e20,
    };
    count as f64 / ticks_a_day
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
