//! From an Arrow array of any type to a column.

use arrow_array::cast::AsArray;
use arrow_array::types::{self as arrow, DecimalType};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, downcast_integer_array, downcast_run_array};
use arrow_schema::{DataType, TimeUnit};

use crate::table::cell::{Cell, Mixed, may_be_rounded};
use crate::table::raw::{Cells, Raw};

pub(super) fn raw(array: &dyn Array) -> Raw {
    use DataType as Type;
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    let dates = |days| Cells::Dates(days).into();
    match array.data_type() {
        Type::Null => Raw::Numbers(vec![f64::NAN; array.len()]),
        Type::Boolean => texts(array.as_boolean().iter().map(|bit| bit.map(|bit| if bit { "true" } else { "false" }))),
        Type::Utf8 => texts(array.as_string::<i32>().iter()),
        Type::LargeUtf8 => texts(array.as_string::<i64>().iter()),
        Type::Utf8View => texts(array.as_string_view().iter()),
        Type::Float16 => Raw::Numbers(floats::<arrow::Float16Type>(array, f64::from)),
        Type::Float32 => Raw::Numbers(floats::<arrow::Float32Type>(array, f64::from)),
        Type::Float64 => Raw::Numbers(floats::<arrow::Float64Type>(array, f64::from)),
        Type::Decimal32(..) => decimals::<arrow::Decimal32Type>(array),
        Type::Decimal64(..) => decimals::<arrow::Decimal64Type>(array),
        Type::Decimal128(..) => decimals::<arrow::Decimal128Type>(array),
        Type::Decimal256(..) => decimals::<arrow::Decimal256Type>(array),
        Type::Date32 => dates(days::<arrow::Date32Type>(array, 1.0)),
        Type::Date64 => dates(days::<arrow::Date64Type>(array, 864e5)),
        // Whatever its zone, the stored value is in UTC.
        Type::Timestamp(Second, _) => dates(days::<arrow::TimestampSecondType>(array, 864e2)),
        Type::Timestamp(Millisecond, _) => dates(days::<arrow::TimestampMillisecondType>(array, 864e5)),
        Type::Timestamp(Microsecond, _) => dates(days::<arrow::TimestampMicrosecondType>(array, 864e8)),
        Type::Timestamp(Nanosecond, _) => dates(days::<arrow::TimestampNanosecondType>(array, 864e11)),
        Type::Duration(Second) => Raw::Numbers(days::<arrow::DurationSecondType>(array, 864e2)),
        Type::Duration(Millisecond) => Raw::Numbers(days::<arrow::DurationMillisecondType>(array, 864e5)),
        Type::Duration(Microsecond) => Raw::Numbers(days::<arrow::DurationMicrosecondType>(array, 864e8)),
        Type::Duration(Nanosecond) => Raw::Numbers(days::<arrow::DurationNanosecondType>(array, 864e11)),
        Type::Time32(Second) => Raw::Numbers(days::<arrow::Time32SecondType>(array, 864e2)),
        Type::Time32(Millisecond) => Raw::Numbers(days::<arrow::Time32MillisecondType>(array, 864e5)),
        Type::Time64(Microsecond) => Raw::Numbers(days::<arrow::Time64MicrosecondType>(array, 864e8)),
        Type::Time64(Nanosecond) => Raw::Numbers(days::<arrow::Time64NanosecondType>(array, 864e11)),
        Type::Dictionary(..) => {
            let coded = array.as_any_dictionary();
            // The library has no keys to give if there are no values.
            let keys = if coded.values().is_empty() { vec![] } else { coded.normalized_keys() };
            let key = |row: usize| keys.get(row).copied().filter(|_| coded.keys().is_valid(row));
            looked_up(coded.values(), (0..array.len()).map(key), true)
        }
        Type::RunEndEncoded(..) => downcast_run_array!(
            array => looked_up(array.values(), (0..array.len()).map(|row| Some(array.get_physical_index(row))), false),
            _ => unreadable(array),
        ),
        Type::List(item) if item.data_type().is_numeric() => lists(array.as_list::<i32>().iter()),
        Type::LargeList(item) if item.data_type().is_numeric() => lists(array.as_list::<i64>().iter()),
        Type::FixedSizeList(item, _) if item.data_type().is_numeric() => lists(array.as_fixed_size_list().iter()),
        _ => downcast_integer_array!(
            array => integers(array.iter().map(|value| value.map(i128::from)).collect()),
            _ => unreadable(array),
        ),
    }
}

fn unreadable(array: &dyn Array) -> Raw {
    Raw::Unreadable { rows: array.len(), type_name: array.data_type().to_string() }
}

fn floats<T: ArrowPrimitiveType>(array: &dyn Array, float: impl Fn(T::Native) -> f64) -> Vec<f64> {
    array.as_primitive::<T>().iter().map(|value| value.map_or(f64::NAN, &float)).collect()
}

fn days<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array, ticks_a_day: f64) -> Vec<f64> {
    floats::<T>(array, |ticks| ticks.into() as f64 / ticks_a_day)
}

fn texts<'a>(texts: impl Iterator<Item = Option<&'a str>>) -> Raw {
    Raw::Mixed(Mixed::from_texts(texts.map(Option::unwrap_or_default)))
}

fn integers(values: Vec<Option<i128>>) -> Raw {
    let numbers: Vec<f64> = values.iter().map(|value| value.map_or(f64::NAN, |value| value as f64)).collect();
    exact(numbers, |row| values[row].unwrap_or_default().to_string())
}

fn decimals<T: DecimalType>(array: &dyn Array) -> Raw {
    let array = array.as_primitive::<T>();
    let number = |row: usize| array.is_valid(row).then(|| array.value_as_string(row).parse().ok()).flatten();
    exact((0..array.len()).map(|row| number(row).unwrap_or(f64::NAN)).collect(), |row| array.value_as_string(row))
}

/// The numbers, or each row's digits if floats would merge some.
fn exact(numbers: Vec<f64>, digits: impl Fn(usize) -> String) -> Raw {
    let cell = |(row, number): (usize, &f64)| if number.is_nan() { Cell::EMPTY } else { Cell::Text(digits(row)) };
    match numbers.iter().copied().any(may_be_rounded) {
        true => Raw::Mixed(numbers.iter().enumerate().map(cell).collect()),
        false => Raw::Numbers(numbers),
    }
}

/// For each row, the value at its position.
fn looked_up(values: &ArrayRef, positions: impl ExactSizeIterator<Item = Option<usize>>, is_categorical: bool) -> Raw {
    let cells = match raw(values) {
        Raw::Unreadable { type_name, .. } => return Raw::Unreadable { rows: positions.len(), type_name },
        column => column.into_mixed().padded(values.len() + 1),
    };
    let codes: Vec<u32> = positions.map(|position| cells.codes[position.unwrap_or(values.len())]).collect();
    Raw::Mixed(Mixed { is_categorical, ..cells }.recoded(codes.into_iter()))
}

fn lists(lists: impl Iterator<Item = Option<ArrayRef>>) -> Raw {
    let cell = |list: ArrayRef| match raw(&list) {
        Raw::Numbers(values) => Cell::List(values.into()),
        long => Cell::List((0..long.rows()).map(|at| long.cell(at).to_string().parse().unwrap_or(f64::NAN)).collect()),
    };
    Raw::Mixed(lists.map(|list| list.map_or(Cell::EMPTY, cell)).collect())
}
