//! Rows in partitions: what a partition is asked, what it answers, and both as bytes.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::{
    data::Data,
    dataset::{AnyPass, Census, CensusPass, Dataset, Pass, PassReader, State, Sums},
    error::{Result, garbled, invalid},
    family::FAMILY_PASSES,
    features::{Features, OverviewPass, checked_width},
    format::schema,
    stats::{ClassMomentsPass, ScatterPass},
};

/// What a client sends starts with this, since another release may mean other things by the same bytes.
pub const RELEASE: &[u8] = concat!("minrisk ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

/// The passes that belong to no one family.
const SHARED_PASSES: &[PassReader] = &[
    PassReader::new::<CensusPass>(),
    PassReader::new::<OverviewPass>(),
    PassReader::new::<ScatterPass>(),
    PassReader::new::<ClassMomentsPass>(),
];

/// Rows in partitions, such as the blocks of a file or those of a cluster.
///
/// ```
/// use minrisk_core::dataset::{Census, Dataset, State, Sums};
/// use minrisk_core::partitions::{Partitions, Request};
/// use minrisk_core::{Data, Learner, Matrix, Result, fit_dataset};
///
/// struct Blocks(Vec<(Data<'static>, State)>);
///
/// impl Partitions for Blocks {
///     fn ask(&self, request: &Request) -> Result<Sums> {
///         let mut all = Sums::default();
///         for (data, state) in &self.0 {
///             all.absorb(request.resume(state).map_or_else(|| request.answer(data, state), Ok)?)?;
///         }
///         Ok(all)
///     }
/// }
///
/// let block = |x: f64| Ok((Data::numbers(Matrix::by_rows(vec![x], 1)?, vec![2.0 * x])?, State::new(0)));
/// let blocks = Blocks([1.0, 2.0, 4.0].into_iter().map(block).collect::<Result<_>>()?);
/// let dataset = Dataset::from_partitions(&blocks, Census::take(&blocks, &[], 1, false)?);
/// let model = fit_dataset(&Learner::least_squares(), &dataset)?;
/// assert!((model.coefficients()[1].estimate - 2.0).abs() < 1e-12);
/// # Ok::<(), minrisk_core::Error>(())
/// ```
pub trait Partitions: Sync {
    /// The answers of all partitions, merged in a fixed order.
    fn ask(&self, request: &Request) -> Result<Sums>;
}

/// What a partition makes of its rows before a pass sees them.
#[derive(Clone)]
pub(crate) struct View {
    /// Tells the [`State`] of one view from that of another.
    id: u64,
    features: Arc<Features>,
    /// If given, the targets are ln(y + this).
    log_shift: Option<f64>,
}

impl View {
    pub fn new(features: Features, log_shift: Option<f64>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self { id: NEXT.fetch_add(1, Relaxed), features: Arc::new(features), log_shift }
    }

    /// The dataset of this view of all partitions, whose targets are these classes or else this many outputs.
    pub fn dataset<'a>(self, partitions: &'a dyn Partitions, labels: &[String], outputs: usize) -> Result<Dataset<'a>> {
        // The features have filled in whatever their model cannot take as missing.
        let census =
            Census::from_sums(&self.clone().sum(partitions, CensusPass { allows_missing: true })?, labels, outputs)?;
        Ok(self.with_census(partitions, census))
    }

    fn with_census(self, partitions: &dyn Partitions, census: Census) -> Dataset<'_> {
        Dataset::partitioned(Box::new(move |pass| partitions.ask(&Request { view: self.clone(), pass })), census)
    }

    /// One pass, without the census that a dataset starts with.
    pub fn sum(self, partitions: &dyn Partitions, pass: impl Pass) -> Result<Sums> {
        partitions.ask(&Request { view: self, pass: Arc::new(pass) })
    }
}

impl Census {
    /// One pass over all partitions, whose targets are these classes or else this many outputs.
    /// NaN in their inputs is an error, unless it `allows_missing` values.
    pub fn take(partitions: &dyn Partitions, labels: &[String], outputs: usize, allows_missing: bool) -> Result<Self> {
        Self::from_sums(
            &View::new(Features::Identity, None).sum(partitions, CensusPass { allows_missing })?,
            labels,
            outputs,
        )
    }
}

impl<'a> Dataset<'a> {
    /// The rows of all partitions, of which this is the census.
    pub fn from_partitions(partitions: &'a dyn Partitions, census: Census) -> Self {
        View::new(Features::Identity, None).with_census(partitions, census)
    }
}

/// A pass over a view of the rows.
#[derive(Clone)]
pub struct Request {
    view: View,
    pass: Arc<dyn AnyPass>,
}

impl Request {
    /// A partition's answer from its state alone, if that is enough. Its rows then need not be read.
    pub fn resume(&self, state: &State) -> Option<Sums> {
        state.open(self.view.id);
        self.pass.resume(state)
    }

    /// A partition's answer from its rows.
    pub fn answer(&self, partition: &Data, state: &State) -> Result<Sums> {
        let partition = partition.without_zero_weights();
        if partition.rows() == 0 {
            return Ok(Sums::default());
        }
        checked_width(&self.view.features, partition.x.columns()).map_err(|_| garbled())?;
        let mut data = partition.with_inputs(self.view.features.apply(&partition.x));
        data.target.take_logs(self.view.log_shift);
        state.open(self.view.id);
        self.pass.checked_sums(&data, state)
    }

    /// The release, a line of JSON for the view and one for the pass, and the arrays of the features.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (View { id, features, log_shift }, mut arrays) = (&self.view, vec![]);
        let header = (id, schema::Features::write(features, &mut arrays), log_shift, self.pass.name());
        let header = serde_json::to_vec(&header).expect("every key is a text");
        let pass =
            self.pass.to_json().map_err(|_| invalid!("a loss that is your own code cannot be sent to workers"))?;
        Ok([RELEASE, &header, b"\n", pass.as_bytes(), b"\n", &arrays].concat())
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let read = || {
            let mut lines = bytes.strip_prefix(RELEASE)?.splitn(3, |&byte| byte == b'\n');
            let (id, features, log_shift, name): (_, schema::Features, _, &str) =
                serde_json::from_slice(lines.next()?).ok()?;
            let reader = SHARED_PASSES
                .iter()
                .chain(FAMILY_PASSES.iter().copied().flatten())
                .find(|reader| reader.name == name)?;
            let pass = (reader.read)(lines.next()?)?;
            Some(Self { view: View { id, features: Arc::new(features.read(lines.next()?).ok()?), log_shift }, pass })
        };
        read().ok_or_else(garbled)
    }
}
