//! The few directions in which rows vary most. Two rows are no nearer than their projections on them.

use std::array::from_fn;

use minrisk_kernels::{
    math::{add_scaled, dot},
    shortlist::QUERY_GROUP,
};

use crate::matrix::Grid;

/// More axes would make a panel's box little tighter, as its rows are sorted along only a few of them.
pub const AXES: usize = 8;
/// The rounds of subspace iteration. Any orthonormal axes give a true bound, so rough ones will do.
const ROUNDS: usize = 3;
/// What is left of a direction is rounding, if it is under this share of it.
const NOTHING_LEFT: f64 = 1e-9;

/// A row's coordinates along the axes.
pub type Projection = [f32; AXES];

/// Roughly the principal axes of these rows, one in each row. They are orthonormal, or zeros past the rank.
pub fn principal_axes(sample: &Grid) -> Grid {
    let (n, d) = (sample.rows(), sample.columns());
    let mut mean = vec![0.0; d];
    sample.iter().for_each(|row| add_scaled(&mut mean, 1.0 / n as f64, row));
    let centred = Grid::from_fn(n, d, |i, j| sample[(i, j)] - mean[j]);
    let first = Grid::from_fn(AXES, d, |axis, j| centred[(axis * n / AXES, j)]);
    (0..ROUNDS).fold(first, |axes, _| orthonormal(axes.times_transposed(&centred).times(&centred)))
}

/// Gram–Schmidt, twice over.
fn orthonormal(mut axes: Grid) -> Grid {
    for axis in 0..axes.rows() {
        let mut rest = axes.row(axis).to_vec();
        let before = dot(&rest, &rest).sqrt();
        for earlier in (0..axis).chain(0..axis).map(|earlier| axes.row(earlier)) {
            let along = dot(&rest, earlier);
            add_scaled(&mut rest, -along, earlier);
        }
        let length = dot(&rest, &rest).sqrt();
        let scale = if length > NOTHING_LEFT * before { length.recip() } else { 0.0 };
        axes.row_mut(axis).iter_mut().zip(rest).for_each(|(out, x)| *out = scale * x);
    }
    axes
}

/// The smallest box around some projections.
#[derive(Debug)]
pub struct Bounds {
    low: Projection,
    high: Projection,
}

impl Bounds {
    pub fn around(projections: impl Iterator<Item = Projection>) -> Self {
        projections.fold(Self { low: [f32::MAX; AXES], high: [f32::MIN; AXES] }, |Self { low, high }, at| Self {
            low: from_fn(|axis| low[axis].min(at[axis])),
            high: from_fn(|axis| high[axis].max(at[axis])),
        })
    }

    /// Four times the squared distance between the middles of two boxes.
    pub fn remoteness(&self, other: &Self) -> f32 {
        (0..AXES).map(|axis| (self.low[axis] + self.high[axis] - other.low[axis] - other.high[axis]).powi(2)).sum()
    }
}

/// The queries of a group lie along the lanes of one register.
const LANES: usize = QUERY_GROUP.next_power_of_two();

/// A ball around the projection of each query of a group.
pub struct Balls {
    centres: [[f32; LANES]; AXES],
    /// The squares of the radii; negative for a lane without a query.
    squares: [f32; LANES],
}

impl Balls {
    /// Of infinite radius.
    pub fn around(centres: &[Projection]) -> Self {
        Self {
            centres: from_fn(|axis| from_fn(|q| centres.get(q).map_or(0.0, |centre| centre[axis]))),
            squares: from_fn(|q| if q < centres.len() { f32::INFINITY } else { -1.0 }),
        }
    }

    pub fn set_radius(&mut self, query: usize, radius: f64) {
        /// Covers single precision, for the projections of up to 30,000 codes.
        const MARGIN: f64 = 0.1;
        self.squares[query] = (radius + MARGIN).powi(2) as f32;
    }

    /// Whether any of them reaches into the box.
    #[inline(always)]
    pub fn meet(&self, bounds: &Bounds) -> bool {
        let mut squares = [0.0; LANES];
        for ((centres, &low), &high) in self.centres.iter().zip(&bounds.low).zip(&bounds.high) {
            for (square, &centre) in squares.iter_mut().zip(centres) {
                let nearest = if centre > low { centre } else { low };
                let gap = centre - if nearest < high { nearest } else { high };
                *square += gap * gap;
            }
        }
        squares.iter().zip(&self.squares).fold(false, |any, (square, most)| any | (square <= most))
    }
}
