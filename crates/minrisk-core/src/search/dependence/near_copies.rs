//! Rows that lie far nearer to each other than to any other row.
//!
//! Among independent points in m dimensions, the distances to a point's j-th and next neighbour have the ratio
//! U^(1/(j·m)), with U uniform. A ratio far too small for that closes a set of near copies.

use crate::{
    data::{Data, rows_by_code},
    features::{Column, Features, Inputs, Span, scalars},
    neighbors::{Found, Index, Metric, Strategy},
    random::spread,
};

/// The neighbours that are looked at, and how many of them may be copies.
const NEIGHBORS: usize = 24;
const MOST_COPIES: usize = 15;
/// The chance below which a gap is too wide.
const BY_CHANCE: f64 = 1e-3;
/// The least ratio of the distances on both sides of a gap. Distances between vectors vary far less than those in a table.
const TABLE_GAP: f64 = 4.0;
const VECTOR_GAP: f64 = 1.5;
/// So many rows are tried first, and all are searched if this share of them, and so many, have near copies.
const PROBES: usize = 200;
const LEAST_SHARE: f64 = 0.05;
const FEWEST: usize = 8;
/// A set that holds more than this share of its class is the class itself.
const MOST_OF_A_CLASS: f64 = 0.25;

/// Pairs of near copies, as positions among `rows`.
pub fn pairs(inputs: &Inputs, columns: &[Column], rows: &[u32]) -> Vec<(u32, u32)> {
    search(inputs, columns, rows).unwrap_or_default()
}

fn search(inputs: &Inputs, columns: &[Column], rows: &[u32]) -> Option<Vec<(u32, u32)>> {
    let (data, terms) = (inputs.data.select(rows), inputs.continuous());
    let has_vectors = inputs.is_empty() || !inputs.spans.is_empty();
    if rows.len() <= 2 * NEIGHBORS || !(has_vectors || terms.len() > 1) {
        return None;
    }
    let is_measured = |j: &usize| terms.iter().any(|term| term.factors[0].source.column == *j);
    let discrete: Vec<usize> = (0..scalars(columns).len()).filter(|j| !is_measured(j)).collect();
    // Beside a text, a row's other columns would hide that the text is a copy.
    let terms = if inputs.spans.iter().any(Span::is_sparse) { vec![] } else { terms };
    let points = match inputs.is_empty() {
        true => data.x.clone(),
        false => Features::Terms { terms, spans: inputs.spans.clone(), kernel: None }.apply(&data.x),
    };
    let index = Index::new(&points, Metric::Euclidean, Strategy::Auto).ok()?;
    let gaps = Gaps {
        class_sizes: rows_by_code(data.codes(), data.labels().len()).iter().map(Vec::len).collect(),
        data: &data,
        discrete,
        least: if has_vectors { VECTOR_GAP } else { TABLE_GAP },
    };
    let among =
        |queries: &[u32]| Some(gaps.pairs(queries, &index.search(&points.select(queries), NEIGHBORS + 1).ok()?));
    let probes = spread(rows.len(), PROBES, 0);
    let with_copies = among(&probes)?.chunk_by(|a, b| a.0 == b.0).count();
    if with_copies < FEWEST.max((LEAST_SHARE * probes.len() as f64) as usize) {
        return None;
    }
    among(&(0..rows.len() as u32).collect::<Vec<_>>())
}

struct Gaps<'a> {
    data: &'a Data<'a>,
    /// Empty for numbers.
    class_sizes: Vec<usize>,
    /// The columns that distances leave out, in which copies must be equal.
    discrete: Vec<usize>,
    /// The least ratio across a gap.
    least: f64,
}

impl Gaps<'_> {
    /// Each query with each of its near copies. Its nearest row in `found` is itself, or one at the same place.
    fn pairs(&self, queries: &[u32], found: &Found) -> Vec<(u32, u32)> {
        let lists = || found.rows.chunks(found.count).zip(found.distances.chunks(found.count));
        // Twice the neighbours lie within 2^(1/m) times the distance.
        let dimension = |distances: &[f64]| 2f64.ln() / (distances[NEIGHBORS] / distances[NEIGHBORS / 2]).ln();
        let mut dimensions: Vec<f64> = lists().map(|(_, distances)| dimension(distances).max(0.0)).collect();
        let usual = *dimensions.select_nth_unstable_by(queries.len() / 2, f64::total_cmp).1;
        let mut pairs = vec![];
        for (&query, (rows, distances)) in queries.iter().zip(lists()) {
            let dimension = usual.min(dimension(distances));
            // Rows at one place are rounded to a grid, and their distance says nothing.
            let is_gap = |&j: &usize| {
                let ratio = distances[j + 1] / distances[j];
                distances[j] > 0.0 && ratio >= self.least && ratio.powf(-dimension * j as f64) < BY_CHANCE
            };
            let Some(count) = (1..=self.most_copies(query)).rfind(is_gap) else { continue };
            if rows[..=count].iter().all(|&other| self.agree(query as usize, other as usize)) {
                pairs.extend(rows[..=count].iter().map(|&other| (query, other)));
            }
        }
        pairs
    }

    fn most_copies(&self, row: u32) -> usize {
        let size =
            self.data.codes().get(row as usize).map_or(self.data.rows(), |&class| self.class_sizes[class as usize]);
        MOST_COPIES.min(((MOST_OF_A_CLASS * size as f64) as usize).saturating_sub(1))
    }

    fn agree(&self, a: usize, b: usize) -> bool {
        let (x, codes) = (&self.data.x, self.data.codes());
        codes.get(a) == codes.get(b) && self.discrete.iter().all(|&j| x.get(a, j).to_bits() == x.get(b, j).to_bits())
    }
}
