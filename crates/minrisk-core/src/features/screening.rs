//! Which of very many columns get curves, crosses and scales: those that say most of the target by themselves.

use minrisk_kernels::parallel::each;

use super::{level, profile::Profile};
use crate::{data::Data, random::spread};

/// The curves of more columns than this would pass the size of a direct fit.
pub const MOST_CURVED: usize = 250;
/// A number is cut into so many parts, each with as many of so many rows.
const PARTS: usize = 6;
const ROWS: usize = 5000;
/// The classes or outputs that are looked at.
const MOST_OUTPUTS: usize = 8;

/// For each profile, whether it is among the strongest.
pub fn strongest(profiles: &[Profile], data: &Data) -> Vec<bool> {
    if profiles.len() <= MOST_CURVED {
        return vec![true; profiles.len()];
    }
    let data = data.select(&spread(data.rows(), ROWS, 0));
    let mut responses: Vec<Vec<f64>> =
        (0..data.target.width().min(MOST_OUTPUTS)).map(|k| standardised(data.target.output(k).into_owned())).collect();
    // A column that acts only with another changes the spread of a number, and not its mean.
    if !data.target.is_classes() {
        responses.push(standardised(responses[0].iter().map(|y| y.abs()).collect()));
    }
    let strengths = each(profiles.len(), |at| strength(&parts(&profiles[at], &data), &responses));
    let mut order: Vec<usize> = (0..profiles.len()).collect();
    order.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
    let mut is_strong = vec![false; profiles.len()];
    order[..MOST_CURVED].iter().for_each(|&at| is_strong[at] = true);
    is_strong
}

/// The part that each row falls in. Missing values have their own.
fn parts(profile: &Profile, data: &Data) -> Vec<usize> {
    let values = data.x.column(profile.source().column).into_iter().map(|x| profile.source().part.extract(x));
    match profile {
        Profile::Numbers(numbers) => {
            let knots = numbers.knots(PARTS + 1);
            values.map(|x| if x.is_nan() { PARTS + 2 } else { knots.partition_point(|&knot| knot < x) }).collect()
        }
        Profile::Categories(categories) => values.map(|x| level(x, categories.shares.len() - 1).unwrap_or(0)).collect(),
    }
}

/// The variance between the parts, in standard deviations above what chance gives: a one-way analysis of variance.
fn strength(parts: &[usize], responses: &[Vec<f64>]) -> f64 {
    let (mut between, mut freedom) = (0.0, 0.0);
    for response in responses {
        let mut sums = vec![(0.0, 0.0); parts.iter().max().map_or(0, |last| last + 1)];
        parts.iter().zip(response).for_each(|(&part, y)| sums[part] = (sums[part].0 + y, sums[part].1 + 1.0));
        sums.retain(|(_, rows)| *rows > 0.0);
        between += sums.iter().map(|(sum, rows)| sum * sum / rows).sum::<f64>();
        freedom += sums.len() as f64 - 1.0;
    }
    if freedom > 0.0 { (between - freedom) / (2.0 * freedom).sqrt() } else { f64::MIN }
}

fn standardised(values: Vec<f64>) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let deviation = (values.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt().max(1e-150);
    values.into_iter().map(|y| (y - mean) / deviation).collect()
}
