//! One way to make a model: a representation, a scale for the target, and the settings to choose among.

use crate::features::Direction;

/// The features that a learner sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Representation {
    /// Sparse columns, untouched.
    AsGiven,
    /// Numbers in their own units and one-hot categories, each without its first if the fit has no penalty.
    Textbook { with_reference: bool },
    /// Standardised numbers and one-hot categories.
    Standard,
    /// One number for each column, for naive Bayes.
    Coded,
    /// For trees: numbers as they are, missing or not, and the codes of categories.
    Unfilled,
    /// A slow curve of each column.
    Coarse,
    /// A curve of each column.
    Additive,
    /// Those curves, and up to this many features of crosses.
    Crossed { most_features: usize },
    /// For a network: numbers without their outliers, and an indicator for each common category.
    Tamed,
    /// The columns under learned scales.
    Scaled,
    /// A kernel map of the scaled columns.
    Kernel { landmarks: usize, breadth: f64 },
}

/// Each length on the path of an iterative fit is this many times the last.
const GROWTH: f64 = 1.4;

/// Numbers of rounds or of epochs to try, from `first` up to `last`.
pub fn rising(first: usize, last: usize) -> impl Iterator<Item = usize> {
    let next = move |&count: &usize| Some((count as f64 * GROWTH).ceil() as usize).filter(|&next| next <= last);
    std::iter::successors(Some(first), next)
}

#[derive(Clone)]
pub struct Recipe<S> {
    pub representation: Representation,
    /// If given, the learner sees ln(y + this).
    pub log_shift: Option<f64>,
    /// Whether each row is weighed by 1/|y|, which makes an absolute error a relative one.
    pub is_relative: bool,
    /// The columns in which its answer is monotone.
    pub directions: Vec<Direction>,
    /// Whether many categories are coded by their targets. That needs all training rows in memory.
    pub encodes: bool,
    /// If there are vector columns, whether they are among its features.
    pub sees_vectors: Option<bool>,
    /// Settings that differ in what is tuned, the simplest first.
    pub path: Vec<S>,
    /// The work of one fold as far as each of them: about the nanoseconds of one core.
    pub work: Vec<f64>,
    /// Whether the settings are fitted one after the other, so that the path can end where the risk rises.
    pub stops_early: bool,
    /// Whether it is tried however much work it takes.
    pub is_vital: bool,
    /// Whether the fits of the folds, averaged, are better than one more fit on all rows.
    pub averages_folds: bool,
    /// Whether the first setting is the textbook model, which is kept unless another is clearly better.
    pub prefers_first: bool,
    /// What is worth trying next if this does well.
    pub next: Vec<Self>,
}

impl<S> Recipe<S> {
    pub fn map<T>(self, convert: &impl Fn(S) -> T) -> Recipe<T> {
        Recipe {
            representation: self.representation,
            log_shift: self.log_shift,
            is_relative: self.is_relative,
            directions: self.directions,
            encodes: self.encodes,
            sees_vectors: self.sees_vectors,
            path: self.path.into_iter().map(convert).collect(),
            work: self.work,
            stops_early: self.stops_early,
            is_vital: self.is_vital,
            averages_folds: self.averages_folds,
            prefers_first: self.prefers_first,
            next: self.next.into_iter().map(|next| next.map(convert)).collect(),
        }
    }

    /// That of the whole path.
    pub fn total_work(&self) -> f64 {
        self.work[self.work.len() - 1]
    }

    /// Ends the path at the last setting within this work, but keeps the first.
    pub fn shorten(&mut self, work: f64) {
        let length = self.work.partition_point(|&needed| needed <= work).max(1);
        self.path.truncate(length);
        self.work.truncate(length);
    }

    /// Whether its coefficients are those of the user's own columns.
    pub fn is_plain(&self) -> bool {
        self.sees_vectors != Some(true)
            && matches!(
                self.representation,
                Representation::AsGiven | Representation::Textbook { .. } | Representation::Standard
            )
    }

    /// Its features, in words.
    pub fn features(&self) -> String {
        let features = match self.representation {
            Representation::Coarse | Representation::Additive => "splines",
            Representation::Crossed { .. } => "splines and crosses",
            Representation::Scaled => "learned scales",
            Representation::Kernel { breadth, .. } if breadth < 1.0 => "narrow kernel map",
            Representation::Kernel { .. } => "wide kernel map",
            Representation::AsGiven
            | Representation::Textbook { .. }
            | Representation::Standard
            | Representation::Coded
            | Representation::Unfilled
            | Representation::Tamed => "plain",
        };
        let vectors = if self.sees_vectors == Some(false) { ", numbers and categories only" } else { "" };
        format!("{features}{vectors}{}", if self.log_shift.is_some() { ", log target" } else { "" })
    }
}
