//! The representations: lists of terms, made to suit the training rows.

use std::sync::OnceLock;

use minrisk_kernels::parallel::each;

use super::{
    Basis, Column, Kind, Overview, OverviewPass, Part, Source, Span, Term, encoding,
    profile::{Categories, Numbers, Profile},
    scales, screening, weighing,
};
use crate::data::Data;
use crate::threads::once;

/// With more categories than this, a column is also encoded by its targets.
const MANY: usize = 32;

/// The knots of one number's fine spline. All columns share so many knots and indicators, which a direct fit can take.
const MOST_KNOTS: usize = 32;
const ALL_KNOTS: usize = 1000;
const ALL_LEVELS: usize = 2000;
/// Of many categories, a network learns an embedding for those with so many rows, up to so many.
const EMBEDDED_ROWS: f64 = 30.0;
const MOST_EMBEDDED: usize = 500;

/// Ramps between a number's quantiles let a network bend sharply there (Gorishniy and others, 2022). One number has so
/// many and all share so many, as each costs a product with the first layer. They are small beside the number itself.
const MOST_RAMPS: usize = 7;
const ALL_RAMPS: usize = 240;
const RAMP_SCALE: f64 = 0.25;

/// The line of time is this much larger, so that the penalty leaves a steady trend to it. Splines are level past the last date.
const TREND: f64 = 30.0;

/// Training rows, and what they show of each column.
pub struct Inputs<'a> {
    pub data: Data<'a>,
    pub(super) profiles: Vec<Profile>,
    /// Of the vector columns.
    pub spans: Vec<Span>,
    /// For each profile, whether it is among those that get curves.
    curved: OnceLock<Vec<bool>>,
    scaled: OnceLock<Vec<Term>>,
    weighed: OnceLock<(Vec<Term>, Vec<Span>)>,
}

/// What the one number of a [coded](Inputs::coded) column is.
#[derive(Clone, Copy)]
pub enum Coding {
    Number,
    /// One of two values, which lie on either side of the threshold.
    TwoValues {
        threshold: f64,
    },
    /// The position of a category.
    Category,
}

impl<'a> Inputs<'a> {
    /// With no `columns`, nothing is looked at.
    pub fn new(data: &Data<'a>, columns: &[Column]) -> Self {
        let profiles = |column: usize| {
            let (values, source) = (data.x.column(column), |part| Source { column, part });
            let numbers = |part| Numbers::new(data, source(part), &values);
            match &columns[column].kind {
                Kind::Number => vec![Profile::Numbers(numbers(Part::Whole))],
                Kind::Date => {
                    let whole = numbers(Part::Whole);
                    // A cycle that the rows have not gone through twice only repeats the date itself.
                    let cycles =
                        [(Part::Hour, 1.0), (Part::Weekday, 7.0), (Part::DayOfMonth, 30.0), (Part::DayOfYear, 300.0)];
                    let seen = cycles.into_iter().filter(|(_, days)| whole.deviation > days / 2.0);
                    let parts: Vec<Numbers> =
                        seen.map(|(part, _)| numbers(part)).filter(|p| p.deviation > 0.0).collect();
                    std::iter::once(whole).chain(parts).map(Profile::Numbers).collect()
                }
                Kind::Category(levels) => {
                    vec![Profile::Categories(Categories::new(data, source(Part::Whole), &values, levels.len()))]
                }
                Kind::Vector(_) | Kind::SparseVector(_) => vec![],
            }
        };
        let profiles = each(columns.len(), profiles).into_iter().flatten().collect();
        Self {
            data: data.clone(),
            profiles,
            spans: Span::all(&data.x, columns),
            curved: OnceLock::new(),
            scaled: OnceLock::new(),
            weighed: OnceLock::new(),
        }
    }

    /// The pass that gives [`widen`](Self::widen) what it needs.
    pub fn overview_pass(&self) -> OverviewPass {
        let wish = |profile: &Profile| match profile {
            Profile::Numbers(numbers) => (numbers.source.part == Part::Whole).then_some((None, numbers.mean)),
            Profile::Categories(categories) => Some((Some(categories.shares.len() - 1), 0.0)),
        };
        OverviewPass { columns: self.profiles.iter().filter_map(wish).collect() }
    }

    /// Takes the means, deviations and shares of all the rows of which these are a sample.
    pub fn widen(&mut self, all: &Overview) {
        for profile in &mut self.profiles {
            match profile {
                Profile::Numbers(n) if n.source.part == Part::Whole && all.columns[n.source.column][0] > 0.0 => {
                    let [weight, first, second, missing] = all.columns[n.source.column][..] else {
                        unreachable!("four sums")
                    };
                    (n.mean, n.has_missing) = (n.mean + first / weight, missing > 0.0);
                    n.deviation = (second / weight - (first / weight).powi(2)).max(0.0).sqrt();
                }
                Profile::Numbers(_) => {}
                Profile::Categories(c) => {
                    c.shares = all.columns[c.source.column].iter().map(|weight| weight / all.total_weight).collect();
                }
            }
        }
    }

    /// Numbers and one-hot categories. Numbers are standardised, or else left in their own units.
    pub fn plain(&self, standardise: bool, with_reference: bool) -> Vec<Term> {
        let term = |profile: &Profile| match profile {
            Profile::Numbers(numbers) if numbers.source.part != Part::Whole => None,
            Profile::Numbers(numbers) if standardise => Some(line(numbers)),
            Profile::Numbers(numbers) => {
                Some(Term::single(numbers.source, Basis::Line { centre: 0.0, fill: numbers.mean }, 1.0))
            }
            Profile::Categories(c) => Some(Term::single(c.source, c.levels(usize::MAX, with_reference), 1.0)),
        };
        self.profiles.iter().filter_map(term).collect()
    }

    /// One number for each column, and what that number is.
    pub fn coded(&self) -> (Vec<Term>, Vec<Coding>) {
        let term = |profile: &Profile| match profile {
            Profile::Numbers(numbers) if numbers.source.part != Part::Whole => None,
            Profile::Numbers(numbers) => Some(match numbers.counts() {
                [(low, _), (high, _)] => (
                    line(numbers),
                    Coding::TwoValues { threshold: ((low + high) / 2.0 - numbers.mean) * numbers.scale() },
                ),
                _ => (line(numbers), Coding::Number),
            }),
            Profile::Categories(c) => {
                let code = Basis::Code { slots: c.slots(usize::MAX, false) };
                Some((Term::single(c.source, code, 1.0), Coding::Category))
            }
        };
        self.profiles.iter().filter_map(term).unzip()
    }

    /// A slow curve of each number, and the commonest categories.
    pub fn coarse(&self) -> Vec<Term> {
        let terms = |profile: &Profile| match profile {
            Profile::Numbers(n) => {
                vec![Term::single(n.source, n.tamed(), 1.0), Term::single(n.source, Basis::Hats(n.knots(5)), 1.0)]
            }
            Profile::Categories(c) => vec![Term::single(c.source, c.levels(16, false), 1.0)],
        };
        self.profiles.iter().flat_map(terms).collect()
    }

    /// The coarse terms, and a curve of each number with a knot between each two of theirs.
    pub fn refined(&self) -> Vec<Term> {
        let curve = |profile: &Profile| match profile {
            Profile::Numbers(n) => Some(Term::single(n.source, Basis::Hats(n.knots(9)), 1.0)),
            Profile::Categories(_) => None,
        };
        self.coarse().into_iter().chain(self.profiles.iter().filter_map(curve)).collect()
    }

    /// A curve of each column, from a line and splines at two resolutions. A `bounded` line does not go on past the
    /// training rows, as its exponential would. With `encodes`, many categories are also coded by their targets.
    pub fn additive(&self, bounded: bool, encodes: bool) -> Vec<Term> {
        let (rows, sources) = (self.data.rows(), self.profiles.len());
        let fine = ((rows as f64).cbrt() as usize).min(MOST_KNOTS).min(ALL_KNOTS / sources.max(1));
        let mut terms = vec![];
        for (profile, &is_curved) in self.profiles.iter().zip(self.are_curved()) {
            match profile {
                Profile::Numbers(n) => {
                    let distinct = if is_curved { n.counts().len() } else { 0 };
                    let trend = if self.is_time(n.source) { TREND } else { 1.0 };
                    terms.push(if bounded {
                        Term::single(n.source, n.tamed(), 1.0)
                    } else {
                        Term { scale: trend * n.scale(), ..line(n) }
                    });
                    terms.extend((distinct > 2).then(|| Term::single(n.source, Basis::Hats(n.knots(4)), 1.0)));
                    let hats = || Term::single(n.source, Basis::Hats(n.knots(fine)), 0.5);
                    terms.extend((distinct > 4 && fine > 5).then(hats));
                    terms.extend(n.has_missing.then(|| Term::single(n.source, Basis::Missing, 1.0)));
                }
                Profile::Categories(c) => {
                    terms.push(Term::single(c.source, c.levels((ALL_LEVELS / sources).max(MANY), false), 1.0));
                    terms.extend((encodes && c.count() > MANY).then(|| encoding::term(&self.data, c)));
                }
            }
        }
        terms
    }

    /// Whether these are the times by which rows are tested.
    fn is_time(&self, Source { column, part }: Source) -> bool {
        let are_equal = |times: &[f64]| {
            times.iter().enumerate().all(|(i, &time)| {
                let x = self.data.x.get(i, column);
                x == time || x.is_nan()
            })
        };
        part == Part::Whole && self.data.times.as_deref().is_some_and(are_equal)
    }

    /// One term for each column, scaled so that rows that are near each other have like targets.
    pub fn scaled(&self) -> &[Term] {
        once(&self.scaled, || scales::learned(self.measured(), &self.data)).as_slice()
    }

    /// The same with the dense vectors, whose parts are each scaled as a whole.
    pub fn weighed(&self) -> &(Vec<Term>, Vec<Span>) {
        once(&self.weighed, || weighing::weighed(&self.measured(), &self.spans, &self.data))
    }

    /// For a network: each number without its outliers and with its ramps, and an indicator of each common category.
    pub fn tamed(&self) -> Vec<Term> {
        let numbers = self.profiles.iter().filter(|profile| matches!(profile, Profile::Numbers(_))).count();
        let ramps = (ALL_RAMPS / numbers.max(1)).min(MOST_RAMPS);
        let mut terms = vec![];
        for profile in &self.profiles {
            terms.extend(self.tame(profile));
            match profile {
                Profile::Categories(c) if c.count() > MANY => {
                    let is_common = |share: &&f64| *share * self.data.rows() as f64 >= EMBEDDED_ROWS;
                    let common = c.shares.iter().filter(is_common).count().min(MOST_EMBEDDED);
                    terms.push(Term::single(c.source, c.levels(common, false), 1.0));
                }
                Profile::Numbers(n) if ramps > 1 && n.counts().len() > 2 => {
                    terms.push(Term::single(n.source, Basis::Ramps(n.knots(ramps + 1)), RAMP_SCALE));
                }
                Profile::Numbers(_) | Profile::Categories(_) => {}
            }
        }
        terms
    }

    /// What distances between rows are measured in.
    fn measured(&self) -> Vec<Term> {
        self.curved().into_iter().flat_map(|profile| self.tame(profile)).collect()
    }

    /// A few features of about one size.
    fn tame(&self, profile: &Profile) -> Vec<Term> {
        match profile {
            Profile::Numbers(n) => {
                let missing = n.has_missing.then(|| Term::single(n.source, Basis::Missing, 1.0));
                [Term::single(n.source, n.tamed(), 1.0)].into_iter().chain(missing).collect()
            }
            Profile::Categories(c) if c.count() > MANY => vec![encoding::term(&self.data, c)],
            Profile::Categories(c) => vec![Term::single(c.source, c.levels(MANY, false), 1.0)],
        }
    }

    fn are_curved(&self) -> &[bool] {
        once(&self.curved, || screening::strongest(&self.profiles, &self.data)).as_slice()
    }

    /// All the profiles, or of very many the strongest.
    pub(super) fn curved(&self) -> Vec<&Profile> {
        self.profiles.iter().zip(self.are_curved()).filter(|(_, is_curved)| **is_curved).map(|(own, _)| own).collect()
    }

    /// Whether no column was looked at.
    pub fn is_empty(&self) -> bool {
        self.profiles.is_empty() && self.spans.is_empty()
    }

    /// How many columns and parts of dates there are.
    pub fn sources(&self) -> usize {
        self.profiles.len()
    }
}

fn line(numbers: &Numbers) -> Term {
    Term::single(numbers.source, Basis::Line { centre: numbers.mean, fill: numbers.mean }, numbers.scale())
}
