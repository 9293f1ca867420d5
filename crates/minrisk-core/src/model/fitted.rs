//! What a model has learned.

use super::{Assessment, KnownEntities, Member, Summaries};
use crate::{
    dataset::Dataset,
    decide::{Context, Loss, Rule},
    error::{Result, Warning, ensure, invalid},
    features::{Column, Kind, scalars},
    matrix::Grid,
    risk::{ClassScores, Guarantees, Noise, Scores},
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
    /// The same for each class by itself.
    pub class_scores: Option<ClassScores>,
    /// Of two classes, the one that the user named as positive.
    pub positive: Option<usize>,
    /// For two classes, what thresholds on the positive one can promise.
    pub guarantees: Option<Guarantees>,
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
            class_scores: None,
            positive: None,
            guarantees: None,
            known: None,
            standard_errors: None,
            assessment: None,
            summaries: None,
            warnings: vec![],
        }
    }

    /// Whether its numbers are the probabilities of tags.
    pub fn has_tags(&self) -> bool {
        self.labels.is_empty() && self.loss.takes_tags()
    }

    /// Of two classes, the one that was named, or else the rarer. Of equals it is the second.
    pub fn positive(&self) -> Option<usize> {
        let [first, second] = self.priors[..] else { return None };
        self.positive.or(Some(usize::from(second <= first)))
    }

    /// A loss on these inputs, for classes that start with the model's own, which have these priors.
    pub fn rule(&self, loss: &Loss, labels: &[String], priors: &[f64]) -> Result<Rule> {
        let column =
            |name: &str| self.number_column(name).map_err(|error| invalid!("a cost depends on {name:?}, but {error}"));
        Rule::in_context(loss, &Context { labels, priors, column: &column })
    }

    /// The position of the input of numbers that has this name.
    pub fn number_column(&self, name: &str) -> Result<usize> {
        let at = scalars(&self.columns).iter().position(|column| column.name == name);
        let at =
            at.ok_or_else(|| invalid!("the model has no input of that name; correct it, or fit with that column"))?;
        ensure!(self.columns[at].kind == Kind::Number, "that column does not hold numbers; name one that does");
        Ok(at)
    }
}
