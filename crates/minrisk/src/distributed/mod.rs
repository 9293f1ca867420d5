//! Passes over rows that lie in parts: what a part is asked, and what it answers.

mod check;
mod wire;

use std::{
    borrow::Cow,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
};

pub use wire::RELEASE;

use crate::{
    data::{Data, Target},
    error::{Error, Result},
    family::{discriminant, naive_bayes},
    features::{Features, Overview},
    format,
    matrix::Grid,
    random::spread,
    solve::{Objective, hessian, largest_score, least_squares},
    stats::{ClassMoments, Scatter, Spread},
    threads::checkpoint,
    whole::{Census, Frame, Pass, Sums, Whole, garbled},
};

/// Rows in parts, such as the blocks of a file or the partitions of a cluster.
pub trait Parts: Sync {
    /// The answers of all parts, merged in a fixed order.
    fn ask(&self, request: &Request) -> Result<Sums>;
}

/// Runs `job` on a stand-in for these features of all the parts' rows, whose targets are of the kind of `target`.
pub(crate) fn on_whole<T>(
    parts: &dyn Parts,
    (features, log_shift): (&Features, Option<f64>),
    target: &Target,
    job: impl FnOnce(&Data) -> Result<T>,
) -> Result<T> {
    let features = Arc::new(features.clone());
    let ask = |pass| parts.ask(&Request { features: features.clone(), log_shift, pass });
    let census = Census::of(&ask(Pass::Census)?, if target.is_classes() { 0 } else { target.width() })?;
    // The solvers' passes cannot fail in memory, so a part's failure unwinds past them.
    let ask = |pass| {
        checkpoint();
        ask(pass).unwrap_or_else(|error| resume_unwind(Box::new(error)))
    };
    let data = Data { whole: Some(Whole { census: &census, ask: &ask }), ..census.stand_in(target.labels())? };
    catch_unwind(AssertUnwindSafe(|| job(&data)))
        .unwrap_or_else(|raised| Err(*raised.downcast::<Error>().unwrap_or_else(|other| resume_unwind(other))))
}

/// The positions of a seeded sample of at most `count` of these rows, in order, and spread evenly over them.
pub fn sample(rows: usize, count: usize, seed: u64) -> impl Iterator<Item = usize> {
    let steps = rows.min(u32::MAX as usize);
    spread(steps, count, seed).into_iter().map(move |step| (u128::from(step) * rows as u128 / steps as u128) as usize)
}

/// A pass over the features of the rows.
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) features: Arc<Features>,
    /// If given, the targets are ln(y + this).
    pub(crate) log_shift: Option<f64>,
    pub(crate) pass: Pass,
}

impl From<Pass> for Request {
    fn from(pass: Pass) -> Self {
        Self { features: Arc::new(Features::Identity), log_shift: None, pass }
    }
}

impl Request {
    /// One part's answer.
    pub fn answer(&self, part: &Data) -> Result<Sums> {
        let part = part.weighty();
        if part.rows() == 0 {
            return Ok(Sums::default());
        }
        format::width(&self.features, part.x.columns()).map_err(|_| garbled())?;
        let mut data = part.with_inputs(self.features.apply(&part.x));
        data.target.take_logs(self.log_shift);
        if check::suits(&self.pass, &data) { run(&self.pass, &data) } else { Err(garbled()) }
    }
}

fn run(pass: &Pass, data: &Data) -> Result<Sums> {
    let weighted = |mut means: Vec<Grid>| {
        means.iter_mut().for_each(|grid| grid.scale(data.total_weight()));
        means.into()
    };
    let thinned = |frame: &Frame| match frame.step {
        0 | 1 => Cow::Borrowed(data),
        step => Cow::Owned(data.select(&spread(data.rows(), data.rows().div_ceil(step), 0))),
    };
    Ok(match pass {
        Pass::Census => Census::sums(data)?,
        Pass::Overview(columns) => Overview::sums(data, columns),
        Pass::Scatter(frame, origin) => Scatter::sums(data, &frame.design(&data.x), origin).into(),
        Pass::Triangle(frame, total) => least_squares::triangle(data, &frame.design(&data.x), *total),
        Pass::Residuals { shift, output, w, offset } => least_squares::residual_sums(data, shift, *output, w, *offset),
        Pass::ClassMoments { origins, pooled } => {
            ClassMoments::sums(data, origins, if *pooled { Spread::Pooled } else { Spread::Variances })?.into()
        }
        Pass::ClassScatters { origins } => discriminant::class_sums(data, origins)?.into(),
        Pass::FourthMoments { centres, variances } => discriminant::fourth_moments(data, centres, variances)?.into(),
        Pass::Counts { kinds, starts } => {
            let kinds: Vec<_> = kinds.iter().map(|&kind| naive_bayes::Distribution::from_numbers(kind)).collect();
            naive_bayes::counts(data, &kinds, starts)?.into()
        }
        Pass::Value(frame, training, w) => {
            let data = &thinned(frame);
            let (value, gradient) = Objective::of(data, frame.design(&data.x), training).evaluate(w, 0.0);
            weighted(vec![Grid::from_rows(&[value], 1, 1), gradient])
        }
        Pass::Hessian { frame, training, w, form, share } => {
            let data = &thinned(frame);
            weighted(hessian(&Objective::of(data, frame.design(&data.x), training), w, *form, *share))
        }
        Pass::LargestScore(frame, w) => {
            let highest = vec![Grid::from_rows(&[largest_score(&frame.design(&data.x), w)], 1, 1)];
            Sums { highest, ..Sums::default() }
        }
    })
}
