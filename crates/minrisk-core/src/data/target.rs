//! The targets of some rows: classes, or numbers.

use std::borrow::Cow;

#[derive(Clone, Debug)]
pub enum Target<'a> {
    /// Each row's position in `labels`. Some labels may have no row.
    Classes { codes: Cow<'a, [u32]>, labels: Vec<String> },
    /// `outputs` numbers for each row.
    Numbers { values: Cow<'a, [f64]>, outputs: usize },
}

impl Target<'_> {
    /// The number of classes or outputs.
    pub fn width(&self) -> usize {
        match self {
            Self::Classes { labels, .. } => labels.len(),
            Self::Numbers { outputs, .. } => *outputs,
        }
    }

    /// Empty for numbers.
    pub fn labels(&self) -> &[String] {
        match self {
            Self::Classes { labels, .. } => labels,
            Self::Numbers { .. } => &[],
        }
    }

    pub fn is_classes(&self) -> bool {
        matches!(self, Self::Classes { .. })
    }

    /// One output of a row. Classes are one-hot.
    #[inline(always)]
    pub fn get(&self, row: usize, output: usize) -> f64 {
        match self {
            Self::Classes { codes, .. } => f64::from(codes[row] as usize == output),
            Self::Numbers { values, outputs } => values[row * outputs + output],
        }
    }

    /// One output of every row.
    pub fn output(&self, output: usize) -> Cow<'_, [f64]> {
        match self {
            Self::Numbers { values, outputs: 1 } => values[..].into(),
            Self::Numbers { values, outputs } => values[output..].iter().step_by(*outputs).copied().collect(),
            Self::Classes { codes, .. } => codes.iter().map(|&code| f64::from(code as usize == output)).collect(),
        }
    }

    /// The numbers, or each row's class by its position.
    pub fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Classes { codes, .. } => codes.iter().map(|&code| f64::from(code)).collect(),
            Self::Numbers { values, .. } => values.to_vec(),
        }
    }

    /// With a shift, makes numbers ln(y + shift).
    pub fn take_logs(&mut self, shift: Option<f64>) {
        if let (Some(shift), Self::Numbers { values, .. }) = (shift, self) {
            *values = values.iter().map(|y| (y + shift).ln()).collect();
        }
    }

    /// A copy that borrows nothing.
    pub fn copied(&self) -> Target<'static> {
        match self {
            Self::Classes { codes, labels } => Target::Classes { codes: codes.to_vec().into(), labels: labels.clone() },
            Self::Numbers { values, outputs } => Target::Numbers { values: values.to_vec().into(), outputs: *outputs },
        }
    }

    pub fn select(&self, rows: &[u32]) -> Target<'static> {
        match self {
            Self::Classes { codes, labels } => {
                Target::Classes { codes: pick(codes, 1, rows).into(), labels: labels.clone() }
            }
            Self::Numbers { values, outputs } => {
                Target::Numbers { values: pick(values, *outputs, rows).into(), outputs: *outputs }
            }
        }
    }
}

/// These rows of `values`, which holds `width` values a row.
///
/// ```
/// assert_eq!(minrisk_core::pick(&[1, 2, 3, 4, 5, 6], 2, &[2, 0]), [5, 6, 1, 2]);
/// ```
pub fn pick<T: Copy>(values: &[T], width: usize, rows: &[u32]) -> Vec<T> {
    let mut out = Vec::with_capacity(rows.len() * width);
    rows.iter().for_each(|&i| out.extend(values[i as usize * width..][..width].iter().copied()));
    out
}

/// The rows of each of `count` classes or groups.
pub fn rows_by_code(codes: &[u32], count: usize) -> Vec<Vec<u32>> {
    let mut rows = vec![vec![]; count];
    (0..).zip(codes).for_each(|(i, &code)| rows[code as usize].push(i));
    rows
}
