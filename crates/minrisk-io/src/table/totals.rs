//! Rows of totals and subtotals, which would pass for huge examples. They are known by their sums; a label only helps.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;
use rayon::prelude::*;

use super::cell::Cell;
use super::headings::is_note;
use super::marks::{Decimal, winner};
use super::raw::{Raw, RawTable};
use super::spelling::words;
use super::typing::look::{look_at, usual_in};
use super::typing::missing::Missing;
use super::typing::number;
use super::values::Kind;

const TOTAL_WORDS: &str = "total totals subtotal subtotals sum totale totaal totalt totaux subtotale summe gesamt \
    insgesamt zwischensumme ergebnis gesamtergebnis suma somme soma summa razem итого всего 合計 合计 小計 小计 总计 합계";
const MEAN_WORDS: &str = "average avg mean mittelwert durchschnitt moyenne promedio media média";
/// The cells are often rounded for display after the total was taken.
const ROUNDING: f64 = 1e-3;
/// A mean has fewer digits to round.
const MEAN_ROUNDING: f64 = 1e-2;
/// So many columns of numbers are added up. More would add time and no evidence.
const MOST_COLUMNS: usize = 64;
/// After so many rows without a subtotal, only the table's end is looked at.
const LONGEST_GROUP: usize = 5000;
/// The last rows, which may hold a total and a mean.
const END_ROWS: usize = 3;
/// The most notes below a total.
const MOST_NOTES: usize = 20;
/// A total of subtotals reaches back over at most so many of them, unless it is the grand total.
const MOST_SUBTOTALS: usize = 256;
/// A total is this many times its largest term before that is evidence. In a series that doubles, each term is twice.
const STANDS_OUT: f64 = 2.5;

/// What a row between others needs, beside its sums, to be a subtotal.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// A word or a gap, and other subtotals throughout the table.
    Marks,
    /// Only other subtotals throughout the table.
    Series,
    /// A word.
    Word,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    count: usize,
    /// Those that are not 0.
    terms: usize,
    largest: f64,
}

/// How a row's numbers agree with the sums of some rows above it.
#[derive(Default)]
struct Agreement {
    equal: usize,
    unequal: usize,
    /// The most that any equal column has.
    terms: usize,
    stands_out: bool,
}

/// The search through the blocks of one table.
pub(super) struct Totals {
    /// The columns of numbers.
    columns: Vec<usize>,
    /// Whether there are rows above the first block, on another machine.
    continues: bool,
    scan: Option<Scan>,
}

struct Scan {
    evidence: Evidence,
    continues: bool,
    /// Of each column, over the rows of data so far.
    sums: Vec<Sum>,
    /// The same at the start of the table and of each group.
    starts: Vec<Vec<Sum>>,
    rows_in_group: usize,
}

/// A block without the notes at its end, from the top or from the bottom.
struct View<'a> {
    raw: &'a RawTable,
    numbers: &'a [Cow<'a, [f64]>],
    rows: usize,
    is_reversed: bool,
}

impl Totals {
    pub fn new(raw: &RawTable, missing: &Missing, continues: bool) -> Self {
        let is_numeric =
            |&at: &usize| usual_in(&raw.columns[at], 0, |cell| missing.cell_among_numbers(cell)) == Kind::Numbers;
        Self { columns: (0..raw.columns.len()).filter(is_numeric).take(MOST_COLUMNS).collect(), continues, scan: None }
    }

    /// The block's rows of totals, rising, and the notes below the last.
    pub fn find(&mut self, raw: &RawTable) -> (Vec<usize>, Range<usize>) {
        let all = raw.places.rows();
        let rows = all - (0..all).rev().take(MOST_NOTES).take_while(|&row| is_note(raw, row)).count();
        let numbers: Vec<_> = self.columns.par_iter().map(|&at| numbers(&raw.columns[at], raw.decimal)).collect();
        let view = View { raw, numbers: &numbers, rows, is_reversed: false };
        let found = match &mut self.scan {
            Some(scan) => scan.run(&view),
            None => {
                let (scan, mut found) = Scan::settle(&view, self.continues);
                // A pivot table has each total above its rows.
                if found.is_empty() && rows <= LONGEST_GROUP && !self.continues {
                    let from_below = Scan::settle(&View { is_reversed: true, ..view }, false).1;
                    found = from_below.iter().rev().map(|at| rows - 1 - at).collect();
                }
                self.scan = Some(scan);
                found
            }
        };
        let notes = if found.last().is_some_and(|last| last + 1 == rows) { rows..all } else { all..all };
        (found, notes)
    }
}

/// A column's numbers, and NaN for its other cells.
fn numbers(column: &Raw, decimal: Option<Decimal>) -> Cow<'_, [f64]> {
    let cells = match column {
        Raw::Numbers(values) => return values.into(),
        Raw::Unreadable { rows, .. } => return vec![f64::NAN; *rows].into(),
        Raw::Mixed(cells) => cells,
    };
    let own = winner(cells.entries.iter().take(200).filter_map(|cell| number::proves(cell.text()?)));
    let value = |cell: &Cell| match cell {
        Cell::Number(value) => *value,
        _ => {
            let number = cell.text().and_then(|text| number::parse(text, own.or(decimal).unwrap_or(Decimal::Point)));
            number.map_or(f64::NAN, |number| number.value)
        }
    };
    cells.spread(&cells.entries.par_iter().map(value).collect::<Vec<_>>()).into()
}

impl Sum {
    #[inline]
    fn add(&mut self, value: f64) {
        if !value.is_nan() {
            self.total += value;
            self.count += 1;
            self.terms += usize::from(value != 0.0);
            self.largest = self.largest.max(value.abs());
        }
    }
}

impl View<'_> {
    fn row(&self, at: usize) -> usize {
        if self.is_reversed { self.rows - 1 - at } else { at }
    }

    fn numbers(&self, at: usize) -> impl Iterator<Item = f64> {
        self.numbers.iter().map(move |column| column[self.row(at)])
    }

    /// The columns in which a row has a short text with one of these words.
    fn saying(&self, at: usize, known: &str) -> impl Iterator<Item = &Raw> {
        self.raw.columns.iter().filter(move |column| {
            let words = column.cell(self.row(at)).text().filter(|text| text.len() < 100).map(words).unwrap_or_default();
            words.len() <= 4 && words.iter().any(|word| known.split_whitespace().any(|known| known == word))
        })
    }

    /// Whether it is labelled as a total, unlike a row of data.
    fn says_total(&self, at: usize, data: usize) -> bool {
        self.saying(at, TOTAL_WORDS).any(|column| column.cell(self.row(at)) != column.cell(self.row(data)))
    }

    /// Whether it alone is labelled as a mean. `Average` is also a common grade.
    fn says_mean(&self, at: usize) -> bool {
        let row = self.row(at);
        self.saying(at, MEAN_WORDS)
            .any(|column| (0..self.rows).all(|other| other == row || column.cell(other) != column.cell(row)))
    }

    /// Whether it has a gap where a row of data has none, or a word where that has a number or a date.
    fn is_odd(&self, at: usize, data: usize) -> bool {
        self.raw.columns.iter().any(|column| {
            let [own, usual] = [at, data].map(|at| column.cell(self.row(at)));
            !usual.is_empty() && (own.is_empty() || (look_at(&own) == Kind::Labels && look_at(&usual) != Kind::Labels))
        })
    }
}

impl Scan {
    /// The scan that suits a table's first block, and what it finds there.
    fn settle(view: &View, continues: bool) -> (Self, Vec<usize>) {
        let scanned = |evidence| {
            let sums = vec![Sum::default(); view.numbers.len()];
            let mut scan = Self { evidence, continues, starts: vec![sums.clone()], sums, rows_in_group: 0 };
            let found = scan.run(view);
            (scan, found)
        };
        let is_series = |(scan, found): &(Self, Vec<usize>)| {
            let fewest = if scan.evidence == Evidence::Marks { 2 } else { 3 };
            // Doses of 1, 2 and 3 for each patient add up too, but always to the same.
            let distinct: HashSet<u64> = found
                .iter()
                .filter_map(|&at| {
                    let own =
                        view.numbers(at).zip(view.numbers(at.saturating_sub(1))).filter(|(own, above)| own != above);
                    own.map(|(own, _)| own).filter(|own| !own.is_nan()).reduce(|a, b| a + b).map(f64::to_bits)
                })
                .collect();
            let is_sure = 2 * distinct.len() > found.len() || found.iter().all(|&at| view.says_total(at, 0));
            found.len() >= fewest && 2 * found[found.len() - 1] >= view.rows && is_sure
        };
        [Evidence::Marks, Evidence::Series]
            .into_iter()
            .map(scanned)
            .find(is_series)
            .unwrap_or_else(|| scanned(Evidence::Word))
    }

    /// The positions of the totals.
    fn run(&mut self, view: &View) -> Vec<usize> {
        let (mut found, mut at, end) = (vec![], 0, view.rows.saturating_sub(END_ROWS));
        // The latest row of data, or before there is one the second row.
        let mut data = 1.min(view.rows.saturating_sub(1));
        while at < view.rows {
            if self.rows_in_group > LONGEST_GROUP && at < end {
                if self.evidence != Evidence::Word && self.starts.len() < 3 {
                    return found;
                }
                let add = |(sum, column): (&mut Sum, &Cow<[f64]>)| {
                    let mut own = *sum;
                    column[at..end].iter().for_each(|&value| own.add(value));
                    *sum = own;
                };
                self.sums.par_iter_mut().zip(view.numbers).for_each(add);
                (at, data) = (end, end - 1);
            }
            // Only a row that follows a subtotal can close more than the latest group.
            let reach = if self.rows_in_group == 0 { MOST_SUBTOTALS } else { 1 };
            let mut starts = (0..self.starts.len()).rev().take(reach).chain((reach > 1).then_some(0));
            let start = starts.find(|&start| self.is_subtotal(view, at, data, start));
            if let Some(start) = start.or_else(|| (at >= end && self.is_summary(view, at, data)).then_some(0)) {
                self.starts.truncate(start + 1);
                self.starts.push(self.sums.clone());
                self.rows_in_group = 0;
                found.push(at);
            } else {
                self.sums.iter_mut().zip(view.numbers(at)).for_each(|(sum, value)| sum.add(value));
                (self.rows_in_group, data) = (self.rows_in_group + 1, at);
            }
            at += 1;
        }
        found
    }

    /// Whether the rows since this start are only the last of their group. Its total is then at least their sum.
    fn is_open(&self, start: usize) -> bool {
        self.continues && start == 0
    }

    fn compare(&self, view: &View, at: usize, data: usize, start: usize) -> Agreement {
        let mut found = Agreement::default();
        let sums = self.sums.iter().zip(&self.starts[start]);
        for ((value, usual), (now, before)) in view.numbers(at).zip(view.numbers(data)).zip(sums) {
            let sum = now.total - before.total;
            if (value - sum).abs() < ROUNDING * sum.abs() || (self.is_open(start) && value.abs() > sum.abs()) {
                found.equal += 1;
                found.terms = found.terms.max(now.terms - before.terms);
                found.stands_out |= value.abs() >= STANDS_OUT * now.largest;
            } else {
                // A group's key, such as its year, is repeated in its subtotal.
                found.unequal += usize::from(!value.is_nan() && value != usual && value != sum);
            }
        }
        found
    }

    fn is_subtotal(&self, view: &View, at: usize, data: usize, start: usize) -> bool {
        let Agreement { equal, unequal, terms, .. } = self.compare(view, at, data, start);
        let adds_up = terms >= 2 && !self.is_open(start);
        equal > 0
            && match self.evidence {
                Evidence::Marks => view.says_total(at, data) || (adds_up && equal >= unequal && view.is_odd(at, data)),
                Evidence::Series => adds_up && equal > unequal,
                Evidence::Word => adds_up && equal > unequal && view.says_total(at, data),
            }
    }

    /// Whether one of the last rows is the total or the mean of all. The fewer its terms, the more marks it needs.
    fn is_summary(&self, view: &View, at: usize, data: usize) -> bool {
        let is_mean = |(value, sum): (f64, &Sum)| {
            value.is_nan() || (value * sum.count as f64 - sum.total).abs() <= MEAN_ROUNDING * sum.total.abs()
        };
        let has_numbers = view.numbers(at).zip(&self.sums).any(|(value, sum)| !value.is_nan() && sum.count >= 2);
        if has_numbers && view.numbers(at).zip(&self.sums).all(is_mean) && view.says_mean(at) {
            return true;
        }
        let Agreement { equal, unequal, terms, stands_out } = self.compare(view, at, data, 0);
        let (says_total, is_odd) = (view.says_total(at, data), view.is_odd(at, data));
        if self.is_open(0) {
            return stands_out
                && terms >= 5
                && equal > unequal
                && (says_total || is_odd || (terms >= 10 && equal >= 2));
        }
        (says_total && terms >= 2)
            || (is_odd && equal >= unequal && terms >= 3 && (stands_out || equal >= 2) && at + 1 == view.rows)
            || (stands_out
                && (terms >= 30 || (terms >= 10 && (is_odd || equal >= unequal)) || (terms >= 5 && equal > unequal)))
    }
}
