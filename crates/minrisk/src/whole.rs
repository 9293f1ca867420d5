//! Rows that are not at hand. A learner asks for a pass over them, and gets back sums.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    data::{Data, Target},
    error::{Error, Result, ensure, invalid},
    matrix::{Design, Grid, Matrix, kernels::vectorized},
    pass::{Merge, block_rows, sweep},
};

/// All the rows for which a few [stand in](Census::stand_in).
#[derive(Clone, Copy)]
pub struct Whole<'a> {
    pub census: &'a Census,
    /// Runs a pass on every part. If that fails, it unwinds to whoever supplied it.
    pub ask: &'a (dyn Fn(Pass) -> Sums + Sync),
}

impl fmt::Debug for Whole<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Whole({} rows)", self.census.rows)
    }
}

/// A statistic, and all that a part must be told to compute it. `distributed` runs each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Pass {
    Census,
    Overview(Vec<(Option<usize>, f64)>),
    Scatter(Frame, Vec<f64>),
    Triangle(Frame, f64),
    Residuals { shift: Vec<f64>, output: usize, w: Vec<f64>, offset: f64 },
    ClassMoments { origins: Grid, pooled: bool },
    ClassScatters { origins: Grid },
    FourthMoments { centres: Grid, variances: Grid },
    Counts { kinds: Vec<(u8, f64)>, starts: Vec<usize> },
    Value(Frame, Training, Grid),
    Hessian { frame: Frame, training: Training, w: Grid, form: Form, share: f64 },
    LargestScore(Frame, Grid),
}

/// How rows become a [`Design`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    pub(crate) shift: Vec<f64>,
    pub(crate) ones: bool,
    /// The value and the Hessian are estimated from one row in this many.
    pub step: usize,
}

impl Frame {
    pub fn of(design: &Design) -> Self {
        Self { shift: design.shift.clone(), ones: design.ones, step: 1 }
    }

    pub fn thinned(self, step: usize) -> Self {
        Self { step, ..self }
    }

    pub fn design<'a>(&self, x: &Matrix<'a>) -> Design<'a> {
        Design::shifted(x, self.shift.clone()).with_ones(self.ones)
    }
}

/// A training loss, with the output or the classes that it is of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Training {
    Squared(usize),
    Logistic(usize),
    Poisson(usize),
    Softmax(Vec<usize>),
}

/// How much of a Hessian to keep.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Full,
    /// One block for each score.
    Blocks,
    Diagonal,
}

/// What a pass gives. That of no rows is empty.
#[derive(Clone, Debug, Default)]
pub struct Sums {
    pub added: Vec<Grid>,
    /// Merged by taking the larger of each entry.
    pub highest: Vec<Grid>,
    /// Merged as the triangles of QR decompositions.
    pub triangles: Vec<Grid>,
}

impl From<Vec<Grid>> for Sums {
    fn from(added: Vec<Grid>) -> Self {
        Self { added, ..Self::default() }
    }
}

/// What a first pass shows of the rows. Numbers count as one class.
#[derive(Clone, Debug)]
pub struct Census {
    pub rows: usize,
    /// Of each column.
    pub highest: Vec<f64>,
    pub lowest_target: f64,
    /// For each class that has rows: its position, its weight, a row near its mean, and its mean target.
    pub classes: Vec<(u32, f64, Vec<f64>, Vec<f64>)>,
}

impl Census {
    /// Each grid has a row for each class, and after its columns one for each output.
    pub fn sums(data: &Data) -> Result<Sums> {
        let (x, d) = (&data.x, data.x.columns());
        let (codes, k, outputs) = match &data.target {
            Target::Classes { codes, labels } => (&codes[..], labels.len(), 0),
            Target::Numbers { outputs, .. } => (&[][..], 1, *outputs),
        };
        let mut sums = sweep(data.rows(), block_rows(x.row_length(), 4 * k * d), |rows| {
            let [mut totals, mut sums, mut stored] = [3, d + outputs, d].map(|width| Grid::zeros(k, width));
            let [mut highs, mut lows] = [(); 2].map(|()| Grid::from_fn(k, d + outputs, |_, _| f64::MIN));
            vectorized!(for i in rows {
                let (class, weight) = (codes.get(i).map_or(0, |&code| code as usize), data.weight(i));
                let (sums, highs, lows) = (sums.row_mut(class), highs.row_mut(class), lows.row_mut(class));
                let mut add = |j: usize, x: f64| {
                    sums[j] += weight * x;
                    highs[j] = if x > highs[j] { x } else { highs[j] };
                    lows[j] = if -x > lows[j] { -x } else { lows[j] };
                };
                x.entries(i, &mut add);
                (0..outputs).for_each(|output| add(d + output, data.target.get(i, output)));
                if x.is_sparse() {
                    x.entries(i, |j, _| stored[(class, j)] += 1.0);
                }
                let totals = totals.row_mut(class);
                (totals[0], totals[1]) = (totals[0] + 1.0, totals[1] + weight);
            });
            Sums { added: vec![totals, sums, stored], highest: vec![highs, lows], triangles: vec![] }
        });
        let stored = sums.added.pop().expect("three grids");
        for (class, j) in (0..k * d * usize::from(x.is_sparse())).map(|at| (at / d, at % d)) {
            sums.added[0][(class, 2)] = 1.0;
            if stored[(class, j)] < sums.added[0][(class, 0)] {
                sums.highest.iter_mut().for_each(|ends| ends[(class, j)] = ends[(class, j)].max(0.0));
            }
        }
        let is_usable = |grid: &Grid, most: f64| grid.iter().flatten().all(|&value| value <= most);
        if !is_usable(&sums.added[1], f64::INFINITY) || !sums.highest.iter().all(|ends| is_usable(ends, 1e150)) {
            return Err(x.why_not_finite());
        }
        Ok(sums)
    }

    /// From the sums of all parts. `outputs` is 0 for classes.
    pub fn of(sums: &Sums, outputs: usize) -> Result<Self> {
        ensure!(!sums.added.is_empty(), "there are 0 rows of positive weight; give at least one example");
        let ([totals, sums], [highs, lows]) = (&sums.added[..], &sums.highest[..]) else { return Err(garbled()) };
        let (k, d) = (totals.rows(), sums.columns().checked_sub(outputs).ok_or_else(garbled)?);
        let are_alike = [sums, highs, lows].iter().all(|grid| shape(grid) == [k, d + outputs]);
        if !are_alike || totals.columns() != 3 || !totals.iter().any(|totals| totals[0] > 0.0) {
            return Err(garbled());
        }
        let class = |c: usize| {
            // The mean of equal values is that value. A sparse column is not moved off its zeros.
            let mean = |j: usize| match (-lows[(c, j)], highs[(c, j)]) {
                (low, high) if totals[(c, 2)] > 0.0 && j < d && low <= 0.0 && high >= 0.0 => 0.0,
                (low, high) => (sums[(c, j)] / totals[(c, 1)]).max(low).min(high),
            };
            (c as u32, totals[(c, 1)], (0..d).map(mean).collect(), (d..d + outputs).map(mean).collect())
        };
        Ok(Self {
            rows: totals.iter().map(|totals| totals[0]).sum::<f64>() as usize,
            highest: (0..d).map(|j| highs.iter().map(|highs| highs[j]).fold(f64::MIN, f64::max)).collect(),
            lowest_target: lows.row(0)[d..].iter().fold(f64::MAX, |lowest, low| lowest.min(-low)),
            classes: (0..k).filter(|&c| totals[(c, 0)] > 0.0).map(class).collect(),
        })
    }

    /// A row for each class, with the weight of all its rows, so that totals and centres are those of the whole.
    pub fn stand_in(&self, labels: &[String]) -> Result<Data<'static>> {
        let rows: Vec<f64> = self.classes.iter().flat_map(|class| class.2.clone()).collect();
        let x = Matrix::by_rows(rows, self.highest.len())?;
        let data = match labels {
            [] => Data::numbers(x, self.classes[0].3.clone())?,
            _ => Data::coded(x, self.classes.iter().map(|class| class.0).collect::<Vec<_>>(), labels.to_vec())?,
        };
        data.weights(self.classes.iter().map(|class| class.1).collect::<Vec<_>>())
    }
}

impl Sums {
    /// Merges those of another part, which must be of the same pass.
    pub fn absorb(&mut self, later: Self) -> Result<()> {
        let shapes =
            |of: &Self| [&of.added, &of.highest, &of.triangles].map(|all| all.iter().map(shape).collect::<Vec<_>>());
        if !self.is_empty() && !later.is_empty() && shapes(self) != shapes(&later) {
            return Err(garbled());
        }
        self.merge(later);
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.highest.is_empty() && self.triangles.is_empty()
    }
}

impl Merge for Sums {
    fn merge(&mut self, later: Self) {
        if self.is_empty() {
            *self = later;
            return;
        }
        self.added.merge(later.added);
        for (mine, theirs) in self.highest.iter_mut().zip(later.highest) {
            mine.at_mut(0, 0).0.iter_mut().zip(theirs.at(0, 0).0).for_each(|(mine, theirs)| *mine = mine.max(*theirs));
        }
        for (mine, theirs) in self.triangles.iter_mut().zip(later.triangles) {
            mine.add_to_triangle(theirs.rows(), |i, j| theirs[(i, j)]);
        }
    }
}

fn shape(grid: &Grid) -> [usize; 2] {
    [grid.rows(), grid.columns()]
}

/// The error for a part, a request or an answer that does not fit the others.
pub fn garbled() -> Error {
    invalid!(
        "a message between client and worker does not fit the data; install the same release of minrisk on all \
         machines, and persist partitions that change when they are computed again"
    )
}
