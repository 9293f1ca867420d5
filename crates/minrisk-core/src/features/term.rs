//! The functions of a row that features are made of.

/// `scale` times the products of its factors' functions, the last factor running fastest.
#[derive(Clone, Debug)]
pub struct Term {
    pub factors: Vec<Factor>,
    pub scale: f64,
}

/// Some functions of one value of a row.
#[derive(Clone, Debug)]
pub struct Factor {
    pub source: Source,
    pub basis: Basis,
}

/// A column, or a part of a date column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Source {
    pub column: usize,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Whole,
    Hour,
    Weekday,
    DayOfMonth,
    DayOfYear,
}

/// Functions of a value x, which is NaN if missing.
#[derive(Clone, Debug)]
pub enum Basis {
    /// x − centre. A missing x is `fill`.
    Line { centre: f64, fill: f64 },
    /// The broken line through (knot, value), level beyond its ends, and 0 for a missing x.
    Curve { knots: Vec<f64>, values: Vec<f64> },
    /// Linear splines: for each knot, 1 there and falling to 0 at its neighbours. All are 0 for a missing x.
    Hats(Vec<f64>),
    /// For each two neighbouring knots, a ramp from −1 at the first to 1 at the second. All are 0 for a missing x.
    Ramps(Vec<f64>),
    /// Whether x equals each of these ascending values.
    Values(Vec<f64>),
    /// Whether x is missing.
    Missing,
    /// An indicator for each of `shares`. `slots` gives that of each category, and last that of a missing one.
    /// A category that is [`UNSEEN`], or past the last, gets the shares themselves: the average row.
    Levels { slots: Vec<u32>, shares: Vec<f64> },
    /// `width` numbers for each category, and last for a missing one. A category past the last gets zeros.
    Table { values: Vec<f64>, width: usize },
    /// The slot itself, for naive Bayes. A category without one gets the number after all slots.
    Code { slots: Vec<u32> },
}

/// The slot of a category that the training rows did not have.
pub const UNSEEN: u32 = u32::MAX;
/// The slot of the category that the others are measured against: all its indicators are 0.
pub const REFERENCE: u32 = u32::MAX - 1;

impl Term {
    pub fn single(source: Source, basis: Basis, scale: f64) -> Self {
        Self { factors: vec![Factor { source, basis }], scale }
    }

    pub fn width(&self) -> usize {
        self.factors.iter().map(|factor| factor.basis.width()).product()
    }

    /// How many of its features a row usually has that are not 0.
    pub fn stored(&self) -> usize {
        let stored = |factor: &Factor| match factor.basis {
            Basis::Hats(_) => 2,
            Basis::Ramps(_) | Basis::Table { .. } => factor.basis.width(),
            _ => 1,
        };
        self.factors.iter().map(stored).product()
    }

    /// Calls `put(position, value)` for the values that may not be 0, in order.
    #[inline(always)]
    pub fn emit(&self, row: &[f64], mut put: impl FnMut(usize, f64)) {
        fn multiply(factors: &[Factor], row: &[f64], at: usize, product: f64, put: &mut dyn FnMut(usize, f64)) {
            let Some((Factor { source, basis }, rest)) = factors.split_first() else { return put(at, product) };
            basis.emit(source.read(row), |j, value| multiply(rest, row, at * basis.width() + j, product * value, put));
        }
        match &self.factors[..] {
            [Factor { source, basis }] => basis.emit(source.read(row), |j, value| put(j, self.scale * value)),
            factors => multiply(factors, row, 0, self.scale, &mut put),
        }
    }
}

impl Source {
    #[inline(always)]
    pub fn read(self, row: &[f64]) -> f64 {
        self.part.extract(row[self.column])
    }
}

impl Part {
    /// This part of a date that is given in days since 1970.
    #[inline(always)]
    pub fn extract(self, x: f64) -> f64 {
        match self {
            Self::Whole => x,
            Self::Hour => ((x - x.floor()) * 86_400.0).round() / 3600.0,
            Self::Weekday => (x.floor() + 3.0).rem_euclid(7.0),
            Self::DayOfMonth => {
                // From March, every five months have 153 days.
                let day = days_since_march(x);
                day - ((153.0 * ((5.0 * day + 2.0) / 153.0).floor() + 2.0) / 5.0).floor() + 1.0
            }
            Self::DayOfYear => days_since_march(x),
        }
    }
}

/// Days since the last 1 March, so that a leap day is the last of its year and moves no other.
fn days_since_march(x: f64) -> f64 {
    let in_era = (x.floor() + 719_468.0).rem_euclid(146_097.0);
    let in_century = in_era - 36_524.0 * (in_era / 36_524.0).floor().min(3.0);
    let in_four_years = in_century % 1461.0;
    in_four_years - 365.0 * (in_four_years / 365.0).floor().min(3.0)
}

impl Basis {
    #[inline]
    pub fn width(&self) -> usize {
        match self {
            Self::Line { .. } | Self::Curve { .. } | Self::Missing | Self::Code { .. } => 1,
            Self::Hats(points) | Self::Values(points) | Self::Levels { shares: points, .. } => points.len(),
            Self::Ramps(knots) => knots.len() - 1,
            Self::Table { width, .. } => *width,
        }
    }

    #[inline(always)]
    pub fn emit(&self, x: f64, mut put: impl FnMut(usize, f64)) {
        let slot = |slots: &[u32]| level(x, slots.len() - 1).map_or(UNSEEN, |level| slots[level]);
        match self {
            Self::Line { centre, fill } => put(0, if x.is_nan() { *fill } else { x } - centre),
            Self::Missing => put(0, f64::from(x.is_nan())),
            Self::Curve { .. } | Self::Hats(_) | Self::Ramps(_) | Self::Values(_) if x.is_nan() => {}
            Self::Curve { knots, values } => {
                let (left, along) = locate(knots, x);
                put(
                    0,
                    if along > 0.0 { values[left] + along * (values[left + 1] - values[left]) } else { values[left] },
                );
            }
            Self::Hats(knots) => {
                let (left, along) = locate(knots, x);
                put(left, 1.0 - along);
                if along > 0.0 {
                    put(left + 1, along);
                }
            }
            Self::Ramps(knots) => {
                let (left, along) = locate(knots, x);
                (0..knots.len() - 1).for_each(|j| put(j, 2.0 * (left as f64 - j as f64 + along).clamp(0.0, 1.0) - 1.0));
            }
            Self::Values(values) => {
                let at = values.partition_point(|&value| value < x);
                if values.get(at) == Some(&x) {
                    put(at, 1.0);
                }
            }
            Self::Levels { slots, shares } => match slot(slots) {
                REFERENCE => {}
                // Small shares are left out, so that the row stays sparse.
                UNSEEN => shares.iter().enumerate().filter(|(_, share)| **share >= 0.01).for_each(|(j, &s)| put(j, s)),
                slot => put(slot as usize, 1.0),
            },
            Self::Table { values, width } => {
                if let Some(level) = level(x, values.len() / width - 1) {
                    values[level * width..][..*width].iter().enumerate().for_each(|(j, &value)| put(j, value));
                }
            }
            Self::Code { slots } => put(0, f64::from(slot(slots).min(slots.len() as u32))),
        }
    }
}

/// The position of a category among `count`, or `count` if it is missing.
#[inline(always)]
pub fn level(x: f64, count: usize) -> Option<usize> {
    if x.is_nan() { Some(count) } else { (x >= 0.0 && (x as usize) < count).then_some(x as usize) }
}

/// The last knot at or before x, and how far x lies toward the next. Beyond the ends, the end knot.
#[inline(always)]
fn locate(knots: &[f64], x: f64) -> (usize, f64) {
    match knots.partition_point(|&knot| knot <= x) {
        0 => (0, 0.0),
        next if next == knots.len() => (next - 1, 0.0),
        next => (next - 1, (x - knots[next - 1]) / (knots[next] - knots[next - 1])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_have_the_parts_of_the_calendar() {
        // Thursday 1970-01-01, Tuesday 2000-02-29, Wednesday 1900-02-28, Monday 2100-03-01, Tuesday 2024-12-31.
        for (days, weekday, day) in [(0, 3, 1), (11_016, 1, 29), (-25_509, 2, 28), (47_541, 0, 1), (20_088, 1, 31)] {
            let x = f64::from(days) + 0.75;
            let parts = [Part::Weekday, Part::DayOfMonth, Part::Hour].map(|part| part.extract(x));
            assert_eq!(parts, [f64::from(weekday), f64::from(day), 18.0]);
        }
    }
}
