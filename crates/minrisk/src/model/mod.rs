//! A fitted model: the whole way from a row to an action.

mod assessment;
mod coefficients;
#[doc(hidden)]
pub mod diagnostics;
mod evaluation;
pub(crate) mod member;
mod predictions;

use std::{collections::BTreeMap, fmt, sync::Arc};

pub use assessment::{Assessment, Candidate, CurvePoint, Effect, Importance};
pub use coefficients::Coefficient;
pub use evaluation::{ClassFigures, Evaluation, Grades, ResidualFigures};
pub(crate) use member::Member;
pub use predictions::Predictions;

use crate::{
    data::{Data, Target},
    decide::{Conditional, Loss, Rule, UserLoss},
    error::{Result, Warning, ensure, invalid},
    features::{self, Column},
    matrix::{Grid, Matrix},
    predictor::Predictor,
    risk::{Noise, Scores},
};

/// A fitted predictor with its features and its loss. It is immutable, and can be shared between threads.
///
/// ```
/// use minrisk::{Costs, Data, Learner, Loss, Matrix};
///
/// let x = Matrix::by_rows(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 1)?;
/// let model = Learner::lda().fit(&Data::classes(x, &["well", "well", "ill", "well", "ill", "ill"])?)?;
/// let patient = Matrix::by_rows(&[3.0], 1)?;
/// assert_eq!(model.predict(&patient)?.labels(), ["well"]);
///
/// let costs = Costs::new(&["well", "ill"], &["send home", "treat"], &[0.0, 1.0, 20.0, 0.0])?;
/// assert_eq!(model.with_loss(Loss::Costs(costs))?.predict(&patient)?.labels(), ["treat"]);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone)]
pub struct Model {
    pub(crate) fitted: Arc<Fitted>,
    /// The loss to decide by, if not the one that was fitted for.
    pub(crate) new_loss: Option<Loss>,
    /// P(y) in the order of the labels, if not that of the training rows.
    pub(crate) new_priors: Option<Vec<f64>>,
    pub(crate) notes: BTreeMap<String, String>,
}

/// What was learned from the rows.
#[derive(Debug)]
pub(crate) struct Fitted {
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
    /// For each score of the single linear member: that of the intercept, and then those of the coefficients.
    pub standard_errors: Option<Grid>,
    pub assessment: Option<Assessment>,
    pub warnings: Vec<Warning>,
}

impl Fitted {
    /// The members alone, with unnamed columns and targets.
    pub fn new(data: &Data, loss: Loss, members: Vec<Member>) -> Self {
        let (targets, labels) = match &data.target {
            Target::Classes { labels, .. } => (vec!["y".into()], labels.clone()),
            Target::Numbers { outputs: 1, .. } => (vec!["y".into()], vec![]),
            Target::Numbers { outputs, .. } => ((0..*outputs).map(|k| format!("y{k}")).collect(), vec![]),
        };
        Self {
            name: String::new(),
            setting: String::new(),
            columns: (0..data.x.columns()).map(Column::unnamed).collect(),
            ranges: vec![],
            targets,
            labels,
            priors: data.class_shares(),
            loss,
            members,
            noise: vec![],
            label_scores: None,
            standard_errors: None,
            assessment: None,
            warnings: vec![],
        }
    }
}

impl Model {
    pub(crate) fn new(fitted: Fitted) -> Self {
        Self { fitted: Arc::new(fitted), new_loss: None, new_priors: None, notes: BTreeMap::new() }
    }

    /// The Bayes action for each row, and what else is known of it.
    pub fn predict<'a>(&self, x: &Matrix<'a>) -> Result<Predictions<'a>> {
        Predictions::new(self, x)
    }

    /// The same model, deciding by another loss. For numbers, the answer moves by the best action for its residuals.
    pub fn with_loss(&self, loss: Loss) -> Result<Self> {
        Rule::new(&loss, self.labels())?;
        Ok(Self { new_loss: (loss != self.fitted.loss).then_some(loss), ..self.clone() })
    }

    /// The same model where the classes have other frequencies. Classes left out share what the others leave of 1.
    pub fn with_priors(&self, priors: &[(impl AsRef<str>, f64)]) -> Result<Self> {
        let (labels, old) = (self.labels(), &self.fitted.priors);
        ensure!(!labels.is_empty(), "priors are for classes, but this model predicts numbers");
        let mut new = vec![None; labels.len()];
        for (label, prior) in priors.iter().map(|(label, prior)| (label.as_ref(), *prior)) {
            let class = labels.iter().position(|known| known == label);
            let class = class.ok_or_else(|| invalid!("the model has no class {label:?}, only {labels:?}"))?;
            ensure!((0.0..=1.0).contains(&prior), "the prior of {label:?} must lie from 0 to 1, not {prior}");
            ensure!(new[class].replace(prior).is_none(), "the prior of {label:?} is given twice; keep one");
        }
        let given: f64 = new.iter().flatten().sum();
        let others: f64 = old.iter().zip(&new).filter(|(_, new)| new.is_none()).map(|(old, _)| old).sum();
        // Priors typed with two decimals may miss 1 by a little.
        ensure!(given <= 1.011 && (others > 0.0 || given >= 0.989), "the priors add up to {given}; make it 1");
        let rest = if others > 0.0 { (1.0 - given).max(0.0) / others } else { 0.0 };
        let total = given + rest * others;
        let new = old.iter().zip(new).map(|(old, new)| new.unwrap_or(old * rest) / total).collect();
        Ok(Self { new_priors: Some(new), ..self.clone() })
    }

    /// The same model with a text of the caller's own, which is saved with it. Keys that start with `minrisk.` are taken.
    pub fn with_note(mut self, key: impl Into<String>, text: impl Into<String>) -> Self {
        self.notes.insert(key.into(), text.into());
        self
    }

    /// The text that [`with_note`](Self::with_note) put under this key.
    pub fn note(&self, key: &str) -> Option<&str> {
        self.notes.get(key).map(String::as_str)
    }

    /// The kind of model, such as `ridge`, `knn` or `average`.
    pub fn name(&self) -> &str {
        &self.fitted.name
    }

    /// Its settings and features, in words.
    pub fn setting(&self) -> &str {
        &self.fitted.setting
    }

    /// The loss that it decides by.
    pub fn loss(&self) -> &Loss {
        self.new_loss.as_ref().unwrap_or(&self.fitted.loss)
    }

    /// The input columns, in the order that [`predict`](Self::predict) takes them.
    pub fn columns(&self) -> &[Column] {
        &self.fitted.columns
    }

    /// The names of the targets: one for classes, and one for each output for numbers.
    pub fn targets(&self) -> &[String] {
        &self.fitted.targets
    }

    /// The classes, in the order of their probabilities. A model of numbers has none.
    pub fn labels(&self) -> &[String] {
        &self.fitted.labels
    }

    /// What the [`Search`](crate::Search) that chose this model measured, under the loss that it was given.
    pub fn assessment(&self) -> Option<&Assessment> {
        self.fitted.assessment.as_ref()
    }

    /// Reasons to doubt the fit.
    pub fn warnings(&self) -> &[Warning] {
        &self.fitted.warnings
    }

    /// P(y | x) under the present priors, or the Bayes actions for numbers.
    fn answer(&self, x: &Matrix) -> Result<Conditional> {
        let (fitted, width) = (&*self.fitted, features::width(self.columns()));
        ensure!(x.columns() == width, "X has {} columns, but the model has {width}", x.columns());
        let rule = Rule::new(self.members_loss(), &[])?;
        let mut answer = member::average(&fitted.members, x, &rule)?;
        if let Some(new) = &self.new_priors {
            answer.change_priors(&fitted.priors, new);
        }
        Ok(answer)
    }

    /// The loss by which members turn what they know of numbers into an answer.
    pub(crate) fn members_loss(&self) -> &Loss {
        let fitted = &*self.fitted;
        let is_local = |member: &Member| matches!(member.predictor, Predictor::Neighbors(_));
        match &fitted.loss {
            _ if !fitted.labels.is_empty() || !fitted.members.iter().any(is_local) => &Loss::Squared,
            // Neighbours know the whole distribution, so they answer any loss themselves.
            _ if fitted.members.iter().all(is_local) => self.loss(),
            Loss::User(UserLoss(None)) => self.loss(),
            loss => loss,
        }
    }

    /// Whether its assessment is in the units of its present loss.
    #[doc(hidden)]
    pub fn has_its_fitted_loss(&self) -> bool {
        self.new_loss.is_none()
    }

    /// Whether the members' answers for numbers suit the present loss as they are.
    pub(crate) fn answers_its_loss(&self) -> bool {
        self.new_loss.is_none()
            || self.fitted.members.iter().all(|member| matches!(member.predictor, Predictor::Neighbors(_)))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({} {}, {} loss)", self.name(), self.setting(), self.loss())
    }
}
