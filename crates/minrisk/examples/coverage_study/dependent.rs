//! Samples whose rows are not independent, each with the new rows that its model will meet.

use minrisk::{Column, Data, Error, Matrix};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Enough new rows to give a true risk to about 2%.
const NEW_ROWS: usize = 5000;
const ROWS_OF_A_CUSTOMER: usize = 6;
/// The days that follow the last one, and how much of a day's level is left on the next.
const HORIZON: usize = 25;
const PERSISTENCE: f64 = 0.9;
const WORDS: usize = 400;

pub struct Draw {
    pub columns: Vec<Column>,
    pub seen: Data<'static>,
    pub new: Data<'static>,
}

/// Draws so many rows from a seed.
pub type Kind = fn(usize, u64) -> Result<Draw, Error>;

pub const KINDS: [(&str, Kind); 5] =
    [("copies", copies), ("groups", groups), ("time", time), ("weights", weights), ("text", text)];

struct Source(Xoshiro256PlusPlus);

impl Source {
    fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    fn normal(&mut self) -> f64 {
        let [u, v] = self.0.random::<[f64; 2]>();
        (-2.0 * (1.0 - u).ln()).sqrt() * (std::f64::consts::TAU * v).cos()
    }

    /// Three columns, the first of which is the target's mean.
    fn linear(&mut self, rows: usize) -> Result<Data<'static>, Error> {
        let x: Vec<f64> = (0..3 * rows).map(|_| self.normal()).collect();
        let y: Vec<f64> = x.chunks(3).map(|row| row[0] + self.normal()).collect();
        Data::numbers(Matrix::by_rows(x, 3)?, y)
    }

    fn resampled(&mut self, data: &Data<'static>, rows: usize) -> Data<'static> {
        data.select(&(0..rows).map(|_| self.0.random_range(0..data.rows() as u32)).collect::<Vec<_>>())
    }
}

fn numbers() -> Vec<Column> {
    ["a", "b", "c"].map(Column::number).into()
}

/// A third as many rows, drawn again with replacement.
fn copies(rows: usize, seed: u64) -> Result<Draw, Error> {
    let mut source = Source::new(seed);
    let originals = source.linear(rows / 3)?;
    Ok(Draw { columns: numbers(), seen: source.resampled(&originals, rows), new: source.linear(NEW_ROWS)? })
}

/// Each customer has a level of their own. New rows are of new customers.
fn groups(rows: usize, seed: u64) -> Result<Draw, Error> {
    let (mut source, customers) = (Source::new(seed), rows / ROWS_OF_A_CUSTOMER);
    let levels: Vec<f64> = (0..customers + NEW_ROWS).map(|_| source.normal()).collect();
    let mut table = |who: Vec<usize>| {
        let x: Vec<f64> = who.iter().flat_map(|&who| [who.min(customers) as f64, source.normal()]).collect();
        let y: Vec<f64> =
            who.iter().zip(x.chunks(2)).map(|(&who, row)| levels[who] + row[1] + 0.3 * source.normal()).collect();
        Data::numbers(Matrix::by_rows(x, 2)?, y)
    };
    Ok(Draw {
        columns: vec![Column::category("who", &(0..customers).collect::<Vec<_>>()), Column::number("basket")],
        seen: table((0..rows).map(|row| row % customers).collect())?,
        new: table((customers..customers + NEW_ROWS).collect())?,
    })
}

/// A level that wanders from day to day. New rows are many ways in which the next days could go.
fn time(rows: usize, seed: u64) -> Result<Draw, Error> {
    let mut source = Source::new(seed);
    let mut days = |days: std::ops::Range<usize>, level: &mut f64| {
        let row = |day: usize| {
            *level = PERSISTENCE * *level + 0.4 * source.normal();
            let x = source.normal();
            [19_000.0 + day as f64, x, *level + x + 0.5 * source.normal()]
        };
        days.map(row).collect::<Vec<_>>()
    };
    let table = |rows: Vec<[f64; 3]>| {
        let x: Vec<f64> = rows.iter().flat_map(|row| [row[0], row[1]]).collect();
        Data::numbers(Matrix::by_rows(x, 2)?, rows.iter().map(|row| row[2]).collect::<Vec<_>>())
    };
    let mut level = 0.0;
    let seen = table(days(0..rows, &mut level))?;
    let new = table((0..NEW_ROWS / HORIZON).flat_map(|_| days(rows..rows + HORIZON, &mut level.clone())).collect())?;
    Ok(Draw { columns: vec![Column::date("day"), Column::number("x")], seen, new })
}

/// Log-normal weights, which leave about a third of the rows' worth. They say nothing of a row, so new rows need none.
fn weights(rows: usize, seed: u64) -> Result<Draw, Error> {
    let mut source = Source::new(seed);
    let weights: Vec<f64> = (0..rows).map(|_| source.normal().exp()).collect();
    Ok(Draw { columns: numbers(), seen: source.linear(rows)?.weights(weights)?, new: source.linear(NEW_ROWS)? })
}

/// Bags of ten words, of which each class prefers one half. Half as many are drawn again with replacement.
fn text(rows: usize, seed: u64) -> Result<Draw, Error> {
    const LENGTH: usize = 10;
    let mut source = Source::new(seed);
    let mut texts = |count: usize| {
        let (classes, mut indices): (Vec<bool>, Vec<u32>) = ((0..count).map(|row| row % 2 == 0).collect(), vec![]);
        for (&class, band) in classes.iter().flat_map(|class| (0..LENGTH).map(move |band| (class, band))) {
            let pair = band * WORDS / LENGTH + 2 * source.0.random_range(0..WORDS / LENGTH / 2);
            indices.push(pair as u32 + u32::from(class == source.0.random_bool(0.7)));
        }
        let starts: Vec<u32> = (0..=count).map(|row| (row * LENGTH) as u32).collect();
        let values = vec![(LENGTH as f64).sqrt().recip(); indices.len()];
        Data::classes(Matrix::sparse_rows(starts, indices, values, WORDS)?, &classes)
    };
    let (originals, new) = (texts(rows / 2)?, texts(NEW_ROWS)?);
    Ok(Draw { columns: vec![Column::sparse_vector("text", WORDS)], seen: source.resampled(&originals, rows), new })
}
