//! What a search measured.

use super::TagFigures;
use crate::risk::{BayesRisk, CalibrationFigures, Ranking, Risk};

/// How good a model is, how sure that is, and how much room is left. Risks are in the units of its loss.
///
/// ```
/// use minrisk::{Search, Simulation};
///
/// let world: Simulation = "two-gaussians".parse()?;
/// let model = Search::new().run(&world.sample(300, 1)?)?;
/// let found = model.assessment().unwrap();
/// assert!(found.risk.low < found.risk.estimate && found.risk.estimate < found.baseline.estimate);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// The rows that the model was fitted on.
    pub rows: usize,
    /// Its true risk, allowing for its having been chosen on the same rows.
    pub risk: Risk,
    /// How that was estimated, in words.
    pub method: String,
    /// Its empirical risk. The distance to `risk` is overfitting.
    pub training_risk: f64,
    /// The risk of the best constant answer.
    pub baseline: Risk,
    /// Where the lowest possible risk lies; for zero-one, cost-matrix and squared loss.
    pub bayes_risk: Option<BayesRisk>,
    /// The held-out risk when fitted on fewer rows, fewest first.
    pub learning_curve: Vec<CurvePoint>,
    /// One sentence on what would lower the risk.
    pub advice: String,
    /// Each model that was tried, at its best setting, best first.
    pub candidates: Vec<Candidate>,
    /// For each column, the most important first. Empty past 1,000 columns.
    pub importance: Vec<Importance>,
    /// How the answer moves with each of the most important columns.
    pub effects: Vec<Effect>,
    /// For classes, how well held-out probabilities matched what happened.
    pub calibration: Option<CalibrationFigures>,
    /// The share of held-out rows that 90% sets or intervals covered, each made without that row's fold.
    pub coverage: Option<f64>,
    /// How the rows were found to depend on each other, in one line.
    pub dependence: Option<String>,
    /// If rows share a customer or the like, the two risks that `risk` spans.
    pub entities: Option<EntityRisks>,
    /// For two classes, how well the held-out probabilities order the rows.
    pub ranking: Option<Ranking>,
    /// For tags, how each fared on the held-out rows.
    pub tags: Option<Vec<TagFigures>>,
    /// If the loss can hardly tell the model from a constant answer, as where a class is rare. `importance` and `advice`
    /// then go by the log loss.
    pub log_loss: Option<LogLoss>,
    /// A class that the model learns about, but that is too rare to be the best action more than now and then.
    pub overlooked: Option<Overlooked>,
}

/// Risks under the log loss, which judges the probabilities behind the answers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogLoss {
    /// The model's, on held-out rows.
    pub risk: Risk,
    /// That of the same probabilities for every row.
    pub baseline: Risk,
}

/// A class that is seldom or never answered.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overlooked {
    /// The class.
    pub label: String,
    /// The share of the rows that have it.
    pub share: f64,
    /// The share of those that got it as their answer when they were held out.
    pub recall: f64,
}

/// The risks of a model whose rows share entities, such as customers, patients or speakers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntityRisks {
    /// On new rows of the entities that it has learned from.
    pub known: Risk,
    /// On rows of other entities.
    pub new: Risk,
}

/// A model that a search tried.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// As [`Model::name`](crate::Model::name).
    pub model: String,
    /// Its features, in words.
    pub features: String,
    /// Its best setting, in words.
    pub setting: String,
    /// Its held-out risk. The lowest of these flatters its model, unlike [`Assessment::risk`].
    pub risk: Risk,
}

/// One point of a learning curve.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The rows fitted on.
    pub rows: usize,
    /// The held-out risk.
    pub risk: Risk,
}

/// What a model loses without a column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// The column's name.
    pub column: String,
    /// The rise in held-out risk when its values are shuffled among the rows, under the
    /// [`importance_loss`](crate::Model::importance_loss).
    pub rise: Risk,
}

/// The mean answer when one column is set to each of some values, and the others stay as they are.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// The column's name.
    pub column: String,
    /// The values, coded as its [`Column`](crate::Column) says.
    pub values: Vec<f64>,
    /// For each value, the probability of each class, or the answer for each target.
    pub answers: Vec<Vec<f64>>,
}
