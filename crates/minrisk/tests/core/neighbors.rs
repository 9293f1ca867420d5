//! Every way to search for neighbours, against brute force.

use minrisk::{Learner, Loss, Metric};
use minrisk_core::neighbors::{Index, Strategy};

use crate::{
    sample::{Kind, Layout, Sample, laid_out},
    support::{Random, answers, assert_close, dot, matrix, numbers},
};

pub const STRATEGIES: [Strategy; 4] = [Strategy::Auto, Strategy::Tree, Strategy::Coded, Strategy::Postings];
const METRICS: [Metric; 3] = [Metric::Euclidean, Metric::Manhattan, Metric::Cosine];

fn distance(metric: Metric, a: &[f64], b: &[f64]) -> f64 {
    let steps = a.iter().zip(b).map(|(a, b)| a - b);
    match metric {
        Metric::Manhattan => steps.map(f64::abs).sum(),
        Metric::Cosine if dot(a, a) == 0.0 || dot(b, b) == 0.0 => 1.0,
        Metric::Cosine => 1.0 - dot(a, b) / (dot(a, a).sqrt() * dot(b, b).sqrt()),
        _ => steps.map(|step| step * step).sum::<f64>().sqrt(),
    }
}

/// All distances and rows, nearest first, and then lowest row first.
fn ranked(metric: Metric, rows: &[Vec<f64>], query: &[f64]) -> Vec<(f64, u32)> {
    let mut all: Vec<(f64, u32)> = rows.iter().map(|row| distance(metric, row, query)).zip(0..).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all
}

/// `exact` says that no sum rounds, so that brute force also settles ties.
fn assert_brute_force(rows: &[Vec<f64>], queries: &[Vec<f64>], exact: bool, name: &str) {
    for metric in METRICS {
        let truth: Vec<_> = queries.iter().map(|query| ranked(metric, rows, query)).collect();
        let indexes =
            STRATEGIES.into_iter().flat_map(|strategy| [(strategy, Layout::Rows), (strategy, Layout::Sparse)]);
        let indexes: Vec<_> =
            indexes.map(|way| (way, Index::new(&laid_out(rows, way.1), metric, way.0).unwrap())).collect();
        for count in [1, 7, 40].map(|count| rows.len().min(count)) {
            let search = |index: &Index, layout| index.search(&laid_out(queries, layout), count).unwrap();
            let first = search(&indexes[0].1, Layout::Columns);
            for (way, index) in &indexes {
                let found = search(index, way.1);
                assert!(
                    (&found.rows, &found.distances) == (&first.rows, &first.distances),
                    "{name} {metric:?} {way:?}"
                );
            }
            for (q, (near, truth)) in first.rows.chunks(count).zip(&truth).enumerate() {
                let (distances, best): (Vec<f64>, Vec<u32>) = truth[..count].iter().copied().unzip();
                let own: Vec<f64> = near.iter().map(|&i| distance(metric, &rows[i as usize], &queries[q])).collect();
                assert_close(&first.distances[q * count..][..count], &distances, 1e-13, (name, metric));
                assert_close(&own, &distances, 1e-13, (name, metric));
                assert!(
                    near == best || !exact || metric == Metric::Cosine,
                    "{name} {metric:?}: {near:?}, not {best:?}"
                );
            }
        }
    }
}

#[test]
fn every_strategy_finds_the_nearest_rows() {
    for (shape, density) in [([1, 3], 1.0), ([33, 1], 1.0), ([900, 3], 1.0), ([700, 21], 1.0), ([300, 200], 0.02)] {
        let [rows, queries] =
            [shape, [31, shape[1]]].map(|shape| Sample::new(Kind::Counts, shape, density, shape[0] as u64).x);
        assert_brute_force(&rows, &queries, false, &format!("{shape:?}"));
    }
}

#[test]
fn every_strategy_gives_ties_and_duplicates_to_the_lowest_row() {
    for (shape, density) in [([500, 2], 1.0), ([600, 9], 0.5), ([400, 100], 0.02)] {
        let whole = Sample::new(Kind::Counts, shape, density, 1).mapped(|_, x| x.round());
        let rows = whole.select((0..shape[0]).map(|i| i % (shape[0] / 3))).x;
        assert_brute_force(&rows, &whole.x[shape[0] / 3 - 15..][..30], true, &format!("{shape:?}"));
    }
}

#[test]
fn every_strategy_copes_with_outliers_offsets_and_unlike_scales() {
    type Change = fn(usize, f64) -> f64;
    let changes: [(&str, Change); 5] = [
        ("heavy tails", |_, x| x.powi(7)),
        ("an offset", |_, x| 1.7e9 + x),
        ("one wide column", |j, x| if j == 0 { 1e6 * x } else { x }),
        ("tiny values", |_, x| 1e-30 * x),
        ("equal rows", |_, _| 0.1),
    ];
    for (name, change) in changes {
        let rows = Sample::new(Kind::Counts, [500, 12], 1.0, 2).mapped(change).x;
        let queries =
            Sample::new(Kind::Counts, [20, 12], 1.0, 3).mapped(change).mapped(|j, x| x * [1.0, 50.0][j / 11]).x;
        assert_brute_force(&rows, &[&queries, &rows[..5]].concat(), false, name);
    }
}

#[test]
fn codes_lose_no_neighbour_where_panels_are_skipped_or_runs_are_shortened() {
    let mut random = Random::new(7);
    let mut draw = |count: usize| (0..count).map(|_| random.below(2001) as f64 / 1000.0 - 1.0).collect::<Vec<f64>>();
    let (d, axes) = (70, [draw(70), draw(70), draw(70)]);
    let mut near_a_plane = || {
        let (along, noise) = (draw(3), draw(d));
        (0..d).map(|j| (0..3).map(|a| along[a] * axes[a][j]).sum::<f64>() + 0.02 * noise[j]).collect::<Vec<f64>>()
    };
    let rows: Vec<Vec<f64>> = (0..1520).map(|_| near_a_plane()).collect();
    type Change = fn(usize, f64) -> f64;
    let changes: [(&str, Change); 3] = [
        ("three directions", |_, x| x),
        ("black and white", |_, x| f64::from(x > 0.0)),
        ("a few long rows", |i, x| if i % 150 == 0 { 3.0 * x.signum() } else { x }),
    ];
    for (name, change) in changes {
        let rows: Vec<Vec<f64>> =
            (0..).zip(&rows).map(|(i, row)| row.iter().map(|&x| change(i, x)).collect()).collect();
        assert_brute_force(&rows[20..], &rows[..20], name == "black and white", name);
    }
}

#[test]
fn own_neighbours_are_those_among_the_other_rows() {
    let mut random = Random::new(4);
    let rows: Vec<Vec<f64>> = (0..300).map(|_| (0..3).map(|_| random.below(3) as f64).collect()).collect();
    for strategy in STRATEGIES {
        let found =
            Index::new(&laid_out(&rows, Layout::Rows), Metric::Euclidean, strategy).unwrap().search_own(9).unwrap();
        for (own, (near, row)) in (0..).zip(found.rows.chunks(9).zip(&rows)) {
            let others = ranked(Metric::Euclidean, &rows, row).into_iter().map(|(_, i)| i).filter(|&i| i != own);
            assert_eq!(near, others.take(9).collect::<Vec<_>>(), "{strategy:?}");
        }
    }
}

#[test]
fn votes_are_scaled_by_weight_and_divided_by_distance() {
    for (kind, by_distance) in [Kind::Classes(3), Kind::Numbers(2)].into_iter().flat_map(|k| [(k, false), (k, true)]) {
        let sample = Sample::new(kind, [200, 4], 1.0, 5).weighted(&[0.5, 1.0, 3.0]);
        let model = Learner::knn(6).by_distance(by_distance).fit(&sample.data(Layout::Rows)).unwrap();
        let target = |i: usize, k: usize| match kind {
            Kind::Classes(_) => f64::from(sample.y[i][0] == k as f64),
            _ => sample.y[i][k],
        };
        for query in Sample::new(kind, [20, 4], 1.0, 6).x {
            let near = &ranked(Metric::Euclidean, &sample.x, &query)[..6];
            let vote =
                |&(distance, i): &(f64, u32)| sample.weight(i as usize) / if by_distance { distance } else { 1.0 };
            let votes: Vec<f64> = near.iter().map(vote).collect();
            let mean = |k| near.iter().zip(&votes).map(|(row, vote)| vote * target(row.1 as usize, k)).sum::<f64>();
            let found = answers(&model, &matrix(&query, 4));
            let expected: Vec<f64> = (0..found.len()).map(|k| mean(k) / votes.iter().sum::<f64>()).collect();
            assert_close(&found, &expected, 1e-13, (kind, by_distance));
        }
    }
}

#[test]
fn rows_at_distance_zero_outweigh_all_others() {
    let model = Learner::knn(3).by_distance(true).fit(&numbers(&[1.0, 1.0, 1.001], &[2.0, 4.0, 100.0])).unwrap();
    assert_eq!(answers(&model, &matrix(&[1.0], 1)), [3.0]);
    assert_eq!(answers(&model.with_loss(Loss::Pinball(0.99)).unwrap(), &matrix(&[1.0], 1)), [4.0]);
}
