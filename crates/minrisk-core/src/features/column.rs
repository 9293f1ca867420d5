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
    /// The widths of its parts.
    Vector(Vec<usize>),
    SparseVector(usize),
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

    /// Several numbers that describe one thing, such as an embedding. They take as many columns of the matrix as its
    /// `parts` are wide together. Each part has units of its own, and a search learns how much it counts.
    /// Vectors come after all other columns.
    ///
    /// ```
    /// use minrisk::{Column, Data, Matrix, Search};
    ///
    /// let x: Vec<f64> = (0..200).map(|at| f64::from(at * at % 17)).collect();
    /// let y: Vec<f64> = x.chunks(5).map(|row| row[0] + row[2] - row[4]).collect();
    /// let columns = vec![Column::number("age"), Column::vector("photo", &[3, 1])];
    /// let model = Search::new().columns(columns).run(&Data::numbers(Matrix::by_rows(&x, 5)?, &y)?)?;
    /// assert_eq!(model.assessment().unwrap().importance[0].column, "photo");
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn vector(name: impl Into<String>, parts: &[usize]) -> Self {
        Self { name: name.into(), kind: Kind::Vector(parts.to_vec()) }
    }

    /// A [vector](Self::vector) that is mostly zeros and about 1 long, such as a text's TF-IDF. It is used as it is.
    pub fn sparse_vector(name: impl Into<String>, width: usize) -> Self {
        Self { name: name.into(), kind: Kind::SparseVector(width) }
    }

    /// Whether it holds vectors, dense or sparse.
    pub fn is_vector(&self) -> bool {
        matches!(self.kind, Kind::Vector(_) | Kind::SparseVector(_))
    }

    /// How many columns of the matrix it takes.
    pub fn width(&self) -> usize {
        match &self.kind {
            Kind::Vector(parts) => parts.iter().fold(0, |sum, &part| part.saturating_add(sum)),
            Kind::SparseVector(width) => *width,
            _ => 1,
        }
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

/// The columns before the first vector. Each one's position is that of its column of the matrix.
pub fn scalars(columns: &[Column]) -> &[Column] {
    &columns[..columns.iter().position(Column::is_vector).unwrap_or(columns.len())]
}

/// How many columns of the matrix these take.
pub fn width(columns: &[Column]) -> usize {
    columns.iter().fold(0, |sum, column| column.width().saturating_add(sum))
}

/// Each column's columns of the matrix.
pub fn places(columns: &[Column]) -> Vec<std::ops::Range<usize>> {
    let place = |end: &mut usize, column: &Column| {
        *end += column.width();
        Some(*end - column.width()..*end)
    };
    columns.iter().scan(0, place).collect()
}

/// Whether the vectors come last, and none is empty.
pub fn are_in_order(columns: &[Column]) -> bool {
    columns[scalars(columns).len()..].iter().all(|column| column.is_vector() && column.width() > 0)
}
