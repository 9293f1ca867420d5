//! Whether a target of whole numbers holds amounts, such as counts and ages, or the codes of classes.

use crate::table::spelling::words;
use crate::table::{Column, Table, Values};

/// A name that ends in one of these holds classes: `species`, `age_group`, `place_id`.
const CLASS_WORDS: &str = "class classes label labels type category cat kind species variety cultivar digit cluster \
    group segment code id zip zipcode postcode sku topic intent activity state status region diagnosis";
/// These may follow such a word, as in `class_no`.
const NUMBERING_WORDS: &str = "number num no nr index idx";
/// A name with one of these holds amounts.
const AMOUNT_WORDS: &str = "count counts cnt n nb total amount quantity qty age years months weeks days nights hours \
    minutes claims visits children kids goals accidents orders purchases units rooms bedrooms rings price cost salary \
    income sales frequency duration";
/// Without other evidence, more distinct values than this are no classes.
const MOST_PLAIN_CODES: usize = 30;
/// A class has at least so many rows on average, and so many give its mean.
const FEWEST_ROWS: usize = 5;
/// Three values that thin out may well be a common class and two rare ones.
const FEWEST_COUNTS: usize = 4;
/// The highest of some counts is at least this many times rarer than the commonest.
const THINNING: usize = 5;
/// Postcodes are the shortest codes that their length gives away, and amounts seldom have as many digits as long ones.
const CODE_DIGITS: [u32; 2] = [5, 8];
/// The inputs' means differ by this many times their sampling noise before their order says anything.
const SIGNAL_TO_NOISE: f64 = 3.0;
/// The squared distance between the inputs' means at neighbouring values, over that at any two. It is 1 for an
/// arbitrary numbering, and at most a half for a trend.
const ARBITRARY: f64 = 0.75;
/// So many inputs, and rows, show that order.
const MOST_INPUTS: usize = 200;
const MOST_ROWS: usize = 20_000;

/// Whether they are classes, and in words what they are.
pub(super) struct Verdict {
    pub are_classes: bool,
    pub reason: &'static str,
}

/// `counts` has each distinct value of these rows, rising, with the number of its rows.
pub(super) fn judge(table: &Table, target: &Column, rows: &[usize], counts: &[(f64, usize)]) -> Verdict {
    let [classes, amounts] = [true, false].map(|are_classes| move |reason| Verdict { are_classes, reason });
    let (name, distinct, repeat) = (words(target.name()), counts.len(), rows.len() >= FEWEST_ROWS * counts.len());
    let is_among = |word: &String, known: &str| known.split(' ').any(|known| known == word);
    // Every LIBSVM file calls its target `label`.
    let noun = name.iter().rev().find(|word| !is_among(word, NUMBERING_WORDS)).filter(|_| table.sparse().is_none());
    let names_classes = noun.is_some_and(|word| is_among(word, CLASS_WORDS));
    let names_amounts =
        name.iter().any(|word| is_among(word, AMOUNT_WORDS)) || (name.len() > 1 && is_among(&name[0], NUMBERING_WORDS));
    let is_few = distinct <= MOST_PLAIN_CODES && rows.len() >= 2 * distinct;
    if counts.iter().any(|(value, _)| value.fract() != 0.0) || !(repeat || (is_few && names_classes)) {
        return amounts("numbers");
    } else if names_amounts && !names_classes {
        return amounts("counts or measures by its name");
    }
    let first = counts[0].0;
    let is_numbering = (first == 0.0 || first == 1.0) && counts[distinct - 1].0 == first + (distinct - 1) as f64;
    let is_arbitrary = is_arbitrary(table, target, rows, counts);
    // Some tools call every target `label`.
    let is_telling = is_numbering || noun.is_some_and(|word| !word.starts_with("label"));
    if names_classes && (is_few || (is_telling && is_arbitrary != Some(false))) {
        classes("codes by its name")
    } else if are_long_codes(counts) {
        classes("long codes that repeat")
    } else if is_arbitrary == Some(true) {
        classes("whole numbers whose order the inputs do not follow")
    } else if is_numbering && thins_out(counts) {
        amounts("whole numbers that thin out as counts do")
    } else if is_numbering && is_few {
        classes("a few whole numbers")
    } else {
        amounts("numbers")
    }
}

/// Whether all have one length, and are neither round, as prices are, nor close together, as measures are.
fn are_long_codes(counts: &[(f64, usize)]) -> bool {
    let (low, high) = (counts[0].0, counts[counts.len() - 1].0);
    let [digits, most_digits] = [low, high].map(|value| (value as u64).checked_ilog10().map_or(0, |log| log + 1));
    let round = counts.iter().filter(|(value, _)| value % 5.0 == 0.0 || value % 10.0 == 9.0).count();
    let are_apart = high - low > 20.0 * counts.len() as f64;
    digits == most_digits
        && round < counts.len()
        && (digits >= CODE_DIGITS[1] || (digits >= CODE_DIGITS[0] && are_apart && 3 * round < 2 * counts.len()))
}

/// Whether the frequencies rise to one peak and fall to a thin tail, but for chance.
fn thins_out(counts: &[(f64, usize)]) -> bool {
    let rows: Vec<usize> = counts.iter().map(|&(_, rows)| rows).collect();
    let peak = (0..rows.len()).max_by_key(|&at| rows[at]).unwrap_or(0);
    // Two Poisson counts of one mean differ by about the root of their sum.
    let exceeds = |a: usize, b: usize| a as f64 - b as f64 > 3.0 * ((a + b) as f64).sqrt();
    let turns = (1..rows.len())
        .any(|at| if at <= peak { exceeds(rows[at - 1], rows[at]) } else { exceeds(rows[at], rows[at - 1]) });
    let last = rows[rows.len() - 1];
    rows.len() >= FEWEST_COUNTS && !turns && THINNING * last <= rows[peak] && exceeds(rows[peak], last)
}

/// Whether rows of neighbouring values are no more alike than rows of any two. It is `None` if the inputs do not tell
/// the values apart. This is von Neumann's ratio, on the standardised means of the numeric inputs.
fn is_arbitrary(table: &Table, target: &Column, rows: &[usize], counts: &[(f64, usize)]) -> Option<bool> {
    fn numbers(column: &Column) -> Option<&[f64]> {
        if let Values::Numbers(values) = column.values() { Some(values) } else { None }
    }
    let (y, some) = (numbers(target)?, rows.iter().step_by(rows.len().div_ceil(MOST_ROWS)));
    let placed: Vec<(usize, usize)> =
        some.map(|&row| (row, counts.partition_point(|&(value, _)| value < y[row]))).collect();
    let inputs = table.columns().iter().filter(|column| column.name() != target.name()).filter_map(numbers);
    let (mut near, mut any, mut noise) = (0.0, 0.0, 0.0);
    for x in inputs.step_by(table.columns().len().div_ceil(MOST_INPUTS)) {
        let present = || placed.iter().map(|&(row, at)| (x[row], at)).filter(|(x, _)| !x.is_nan());
        let Some((origin, _)) = present().next() else { continue };
        let mut sums = vec![[0.0; 3]; counts.len()];
        for (x, at) in present() {
            sums[at].iter_mut().zip([1.0, x - origin, (x - origin).powi(2)]).for_each(|(sum, term)| *sum += term);
        }
        let [n, sum, square] = [0, 1, 2].map(|power| sums.iter().map(|sums| sums[power]).sum::<f64>());
        let variance = square / n - (sum / n).powi(2);
        sums.retain(|&[n, ..]| n >= FEWEST_ROWS as f64);
        if sums.len() < 3 || !variance.is_normal() {
            continue;
        }
        // Each mean, and its sampling variance.
        let means: Vec<[f64; 2]> =
            sums.iter().map(|[n, sum, square]| [sum / n, (square - sum * sum / n) / (n - 1.0) / n]).collect();
        let k = means.len() as f64;
        let [centre, error] = [0, 1].map(|part| means.iter().map(|mean| mean[part]).sum::<f64>() / k);
        let steps = means.windows(2).map(|pair| (pair[0][0] - pair[1][0]).powi(2) - pair[0][1] - pair[1][1]);
        near += steps.sum::<f64>() / (k - 1.0) / variance;
        any +=
            2.0 * (means.iter().map(|[mean, _]| (mean - centre).powi(2)).sum::<f64>() / (k - 1.0) - error) / variance;
        noise += 2.0 * error / variance;
    }
    (any > SIGNAL_TO_NOISE * noise).then_some(near > ARBITRARY * any)
}
