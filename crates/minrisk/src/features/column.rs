//! What an input column holds.

/// The name and the kind of an input column. In the [`Matrix`](crate::Matrix), NaN is a missing value of any kind.
///
/// ```
/// use minrisk::Column;
///
/// let columns = [Column::number("age"), Column::date("joined"), Column::category("plan", &["free", "paid"])];
/// assert_eq!(columns[2].levels().unwrap(), ["free", "paid"]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Number,
    Date,
    Category(Vec<String>),
}

impl Column {
    /// Numbers.
    pub fn number(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: Kind::Number }
    }

    /// Days since 1 January 1970, with the time of day as a fraction.
    pub fn date(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: Kind::Date }
    }

    /// Positions among `levels`. A position past the last is a category that was never seen.
    pub fn category(name: impl Into<String>, levels: &[impl ToString]) -> Self {
        Self { name: name.into(), kind: Kind::Category(levels.iter().map(ToString::to_string).collect()) }
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it holds dates.
    pub fn is_date(&self) -> bool {
        self.kind == Kind::Date
    }

    /// The categories, if it holds them.
    pub fn levels(&self) -> Option<&[String]> {
        match &self.kind {
            Kind::Category(levels) => Some(levels),
            _ => None,
        }
    }

    /// What a column is called that was given no name.
    pub(crate) fn unnamed(position: usize) -> Self {
        Self::number(format!("x{position}"))
    }
}
