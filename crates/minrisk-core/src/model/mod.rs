//! A fitted model: the whole way from a row to an action.

mod assessment;
mod coefficients;
mod diagnostics;
mod drift;
mod evaluation;
mod explain;
mod export;
mod fitted;
mod known;
mod marginal;
mod member;
mod one_row;
mod predictions;
mod range;
mod ranks;
mod subgroups;
mod summaries;
mod tags;

use std::{
    any::Any,
    collections::BTreeMap,
    fmt,
    sync::{Arc, Mutex, OnceLock},
};

use crate::{
    decide::{Conditional, Loss, LossFunction, Rule},
    error::{Result, Warning, ensure, invalid},
    features::{Column, width},
    matrix::Matrix,
    threads::try_once,
};

pub use assessment::{Assessment, Candidate, CurvePoint, Effect, EntityRisks, Importance, LogLoss, Overlooked};
pub use coefficients::Coefficient;
pub use diagnostics::{Diagnostics, Gain, Mistake};
pub use drift::{AnswerDrift, ColumnDrift, Drift, DriftTally};
pub use evaluation::{ClassFigures, Evaluation, Grades, ResidualFigures};
pub use explain::{Explainer, Explanations};
pub use export::{Export, to_onnx};
pub(crate) use fitted::Fitted;
pub(crate) use known::KnownEntities;
pub(crate) use marginal::Marginal;
pub(crate) use member::{Member, mean_answer, settled};
pub use one_row::{PreparedModel, RowPrediction};
pub use predictions::Predictions;
pub(crate) use range::TargetRange;
pub use ranks::highest;
pub use subgroups::{Bias, OtherAnswers, Subgroup, covered};
pub(crate) use summaries::{ColumnSummary, Summaries};
pub use tags::TagFigures;
pub(crate) use tags::tag_figures;

pub use crate::risk::{BayesRisk, CalibrationFigures, Ranking};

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
    pub(crate) new_loss: Option<Arc<Loss>>,
    /// P(y) in the order of the labels, if not that of the training rows.
    pub(crate) new_priors: Option<Arc<Vec<f64>>>,
    pub(crate) notes: Arc<BTreeMap<String, String>>,
    /// The number of columns of a matrix of inputs.
    width: usize,
    rules: Arc<Rules>,
    /// What another crate has made of the notes.
    prepared: Arc<Mutex<Option<Arc<dyn Any + Send + Sync>>>>,
}

/// A model's losses, laid out on first use.
#[derive(Default)]
struct Rules {
    present: OnceLock<Rule>,
    /// How members turn what they know of numbers into an answer.
    members: OnceLock<Rule>,
}

/// What `make` makes of a model's notes and columns, such as its opened encoders. It is made once for the model and
/// all its clones, and again only if `is_current` rejects it.
///
/// ```
/// use minrisk_core::{Learner, Simulation, model::prepared};
///
/// let model = Learner::lda().fit(&"circle".parse::<Simulation>()?.sample(50, 0)?)?.with_note("limit", "7");
/// let limit = prepared(&model, |_| true, || model.note("limit").unwrap().parse::<u32>());
/// assert_eq!(prepared(&model.clone(), |_| true, || "not parsed again".parse::<u32>()), limit);
/// # Ok::<(), minrisk_core::Error>(())
/// ```
pub fn prepared<T: Any + Send + Sync, E>(
    model: &Model,
    is_current: impl FnOnce(&T) -> bool,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<Arc<T>, E> {
    // The lock is only ever tried: in a forked child, a thread that no longer exists may hold it.
    let kept = model.prepared.try_lock().ok().and_then(|kept| kept.clone()?.downcast::<T>().ok());
    if let Some(kept) = kept.filter(|kept| is_current(kept)) {
        return Ok(kept);
    }
    let made = Arc::new(make()?);
    if let Ok(mut kept) = model.prepared.try_lock() {
        *kept = Some(made.clone());
    }
    Ok(made)
}

/// Each column's lowest and highest value in training. There are none unless a search made the model.
pub fn ranges(model: &Model) -> &[[f64; 2]] {
    &model.fitted.ranges
}

/// Whether the column at this position names customers or the like, of whom new ones are to be expected.
pub fn names_entities(model: &Model, column: usize) -> bool {
    model.fitted.known.as_ref().is_some_and(|known| known.columns.contains(&column))
}

impl Model {
    pub(crate) fn new(fitted: Fitted) -> Self {
        let (notes, rules, prepared) = Default::default();
        Self {
            width: width(&fitted.columns),
            fitted: Arc::new(fitted),
            new_loss: None,
            new_priors: None,
            notes,
            rules,
            prepared,
        }
    }

    /// The same under the loss that was fitted for, or else under this one.
    pub(crate) fn with_new_loss(&self, loss: Option<Loss>) -> Self {
        Self { new_loss: loss.map(Arc::new), rules: Arc::default(), ..self.clone() }
    }

    /// The same model, deciding by another loss. For numbers, the answer moves by the best action for its residuals.
    pub fn with_loss(&self, loss: Loss) -> Result<Self> {
        self.check_loss(&loss)?;
        Ok(if loss == *self.loss() {
            self.clone()
        } else {
            self.with_new_loss((loss != self.fitted.loss).then_some(loss))
        })
    }

    /// An error unless the model can decide by this loss.
    pub(crate) fn check_loss(&self, loss: &Loss) -> Result<()> {
        let rule = self.fitted.rule(loss, self.labels(), self.priors())?;
        match (self.has_tags(), rule.is_for_tags()) {
            (true, false) => Err(invalid!("the {loss} loss is not for tags; use zero-one or log")),
            (false, true) => Err(invalid!(
                "the {loss} loss is for classes, but the target is a number; use squared, absolute or pinball"
            )),
            _ => Ok(()),
        }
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
        Ok(Self { new_priors: Some(Arc::new(new)), rules: Arc::default(), ..self.clone() })
    }

    /// The same model with a text of the caller's own, which is saved with it. Keys that start with `minrisk.` are taken.
    pub fn with_note(mut self, key: impl Into<String>, text: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.notes).insert(key.into(), text.into());
        Self { prepared: Arc::default(), ..self }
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
        self.new_loss.as_deref().unwrap_or(&self.fitted.loss)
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

    /// Whether its [targets](Self::targets) are tags: labels of which a row may have any number.
    pub fn has_tags(&self) -> bool {
        self.fitted.has_tags()
    }

    /// What the [`Search`](crate::Search) that chose this model measured, under the loss that it was given.
    pub fn assessment(&self) -> Option<&Assessment> {
        self.fitted.assessment.as_ref()
    }

    /// The loss in whose units the [importance](Assessment::importance) of its columns is.
    pub fn importance_loss(&self) -> &Loss {
        if self.assessment().is_some_and(|found| found.log_loss.is_some()) { &Loss::Log } else { &self.fitted.loss }
    }

    /// Reasons to doubt the fit.
    pub fn warnings(&self) -> &[Warning] {
        &self.fitted.warnings
    }

    /// P(y | x) under the present priors, or the Bayes actions for numbers.
    fn answer(&self, x: &Matrix) -> Result<Conditional> {
        let (fitted, width) = (&*self.fitted, self.width);
        ensure!(x.columns() == width, "X has {} columns, but the model has {width}", x.columns());
        let mut answer = mean_answer(&fitted.members, x, self.members_rule()?)?;
        if let Some(new) = &self.new_priors {
            answer.change_priors(&fitted.priors, new);
        }
        Ok(answer)
    }

    /// Where its answers for numbers stay.
    fn range(&self) -> Option<&TargetRange> {
        self.fitted.members[0].range.as_ref()
    }

    /// The present loss, ready to decide by.
    fn rule(&self) -> Result<&Rule> {
        try_once(&self.rules.present, || self.rule_for(self.labels()))
    }

    /// The same for classes that start with its own.
    fn rule_for(&self, labels: &[String]) -> Result<Rule> {
        self.fitted.rule(self.loss(), labels, self.priors())
    }

    /// The present P(y).
    fn priors(&self) -> &[f64] {
        self.new_priors.as_deref().unwrap_or(&self.fitted.priors)
    }

    fn members_rule(&self) -> Result<&Rule> {
        try_once(&self.rules.members, || Rule::new(self.members_loss(), &[]))
    }

    fn members_loss(&self) -> &Loss {
        let fitted = &*self.fitted;
        let gives_distribution = |member: &Member| member.predictor.gives_distribution();
        match &fitted.loss {
            _ if !fitted.labels.is_empty() || !fitted.members.iter().any(gives_distribution) => &Loss::Squared,
            // A whole distribution answers any loss by itself.
            _ if fitted.members.iter().all(gives_distribution) => self.loss(),
            Loss::Function(LossFunction(None)) => self.loss(),
            loss => loss,
        }
    }

    /// Whether it decides by the loss that it was fitted for, in whose units its [assessment](Self::assessment) is.
    pub fn has_its_fitted_loss(&self) -> bool {
        self.new_loss.is_none()
    }

    /// Whether the members' answers for numbers suit the present loss as they are.
    pub(crate) fn answers_its_loss(&self) -> bool {
        self.new_loss.is_none()
            || self.has_tags()
            || self.fitted.members.iter().all(|member| member.predictor.gives_distribution())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({} {}, {} loss)", self.name(), self.setting(), self.loss())
    }
}
