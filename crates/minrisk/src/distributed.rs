//! Passes over rows that lie in parts: what a part is asked, what it answers, and both as bytes.

use std::{
    borrow::Cow,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
};

use crate::{
    data::{Data, Target},
    error::{Error, Result, invalid},
    family::{discriminant, naive_bayes},
    features::{Features, Overview},
    format,
    matrix::Grid,
    random::spread,
    solve::{Objective, hessian, largest_score, least_squares},
    stats::{ClassMoments, Scatter, Spread},
    threads::checkpoint,
    whole::{Census, Frame, Pass, Sums, Whole},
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
        let mut data = part.with_inputs(self.features.apply(&part.x));
        data.target.take_logs(self.log_shift);
        run(&self.pass, &data)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut arrays = vec![];
        let header = (format::Features::of(&self.features, &mut arrays), self.log_shift, &self.pass);
        [serde_json::to_vec(&header).expect("every key is a text"), vec![b'\n'], arrays].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (header, arrays) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').ok_or_else(garbled)?);
        let (features, log_shift, pass): (format::Features, _, _) =
            serde_json::from_slice(header).map_err(|_| garbled())?;
        Ok(Self { features: Arc::new(features.read(&arrays[1..])?), log_shift, pass })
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

impl Sums {
    /// For each of the three lists its length, and for each grid its shape and its values, all as `f64`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut numbers = vec![];
        for grids in [&self.added, &self.highest, &self.triangles] {
            numbers.push(grids.len() as f64);
            for grid in grids {
                numbers.extend([grid.rows() as f64, grid.columns() as f64]);
                grid.iter().for_each(|row| numbers.extend_from_slice(row));
            }
        }
        numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let numbers: Vec<f64> = bytes.as_chunks().0.iter().map(|&eight| f64::from_le_bytes(eight)).collect();
        let mut rest = &numbers[..];
        let mut take = |count: usize| rest.split_off(..count).ok_or_else(garbled);
        let mut lists = [vec![], vec![], vec![]];
        for grids in &mut lists {
            for _ in 0..take(1)?[0] as usize {
                let (rows, columns) = take(2).map(|shape| (shape[0] as usize, shape[1] as usize))?;
                let values = take(rows.saturating_mul(columns)).ok().filter(|_| rows.max(columns) <= numbers.len());
                grids.push(Grid::from_rows(values.ok_or_else(garbled)?, rows, columns));
            }
        }
        let [added, highest, triangles] = lists;
        Ok(Self { added, highest, triangles })
    }
}

pub fn garbled() -> Error {
    invalid!("a message between client and worker cannot be read; install the same release of minrisk on all machines")
}
