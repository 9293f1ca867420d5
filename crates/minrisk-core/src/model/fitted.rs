//! What a model has learned.

use super::{Assessment, KnownEntities, Member, Summaries};
use crate::{
    dataset::Dataset,
    decide::Loss,
    error::Warning,
    features::Column,
    matrix::Grid,
    risk::{Noise, Scores},
};

/// What was learned from the rows.
#[derive(Debug)]
pub struct Fitted {
    pub name: String,
    pub setting: String,
    pub columns: Vec<Column>,
    /// The lowest and highest training value of each column; empty if they were not recorded.
    pub ranges: Vec<[f64; 2]>,
    /// One name for classes, and one for each output for numbers.
    pub targets: Vec<String>,
    /// Empty for numbers.
    pub labels: Vec<String>,
    /// The P(y) that the members' probabilities assume.
    pub priors: Vec<f64>,
    pub loss: Loss,
    pub members: Vec<Member>,
    /// For numbers, how the truth lies about each output's answer.
    pub noise: Vec<Noise>,
    /// For classes, how badly the true labels of held-out rows fitted their probabilities.
    pub label_scores: Option<Scores>,
    /// If rows share entities that their inputs tell.
    pub known: Option<KnownEntities>,
    /// For each score of the single linear member: that of the intercept, and then those of the coefficients.
    pub standard_errors: Option<Grid>,
    pub assessment: Option<Assessment>,
    /// Of the training rows, if a search saw them.
    pub summaries: Option<Summaries>,
    pub warnings: Vec<Warning>,
}

impl Fitted {
    /// Without members, and with unnamed columns and targets.
    pub fn new(dataset: &Dataset, loss: Loss) -> Self {
        let (labels, total) = (dataset.labels().to_vec(), dataset.total_weight());
        let targets = match dataset.outputs() {
            outputs @ 2.. if labels.is_empty() => (0..outputs).map(|k| format!("y{k}")).collect(),
            _ => vec!["y".into()],
        };
        Self {
            name: String::new(),
            setting: String::new(),
            columns: (0..dataset.columns()).map(Column::unnamed).collect(),
            ranges: vec![],
            targets,
            labels,
            priors: dataset.class_weights().into_iter().map(|weight| weight / total).collect(),
            loss,
            members: vec![],
            noise: vec![],
            label_scores: None,
            known: None,
            standard_errors: None,
            assessment: None,
            summaries: None,
            warnings: vec![],
        }
    }
}
