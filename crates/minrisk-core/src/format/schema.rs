//! Format 1 of the header. Every name and tag here is part of the format, and outlives a change to the types in memory.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    arrays::{Array, Grid, Rows},
    stores::{Figure, Reader, Stores, choices, records},
};
use crate::{
    data,
    decide::{self, Costs, LossFunction, Rule},
    error::{self, Result},
    family::{self, discriminant, linear, naive_bayes, network, trees},
    features,
    matrix::Matrix,
    model, neighbors, objective, risk,
};

type Floats = Array<f64>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    fitted: Fitted,
    new_loss: Option<Loss>,
    new_priors: Option<Floats>,
    notes: BTreeMap<String, String>,
}

records! {
    Fitted = model::Fitted {
        name: String,
        setting: String,
        columns: Vec<Column>,
        ranges: Array<[f64; 2]>,
        targets: Vec<String>,
        labels: Vec<String>,
        priors: Floats,
        loss: Loss,
        members: Vec<Member>,
        noise: Vec<Noise>,
        label_scores: Option<Scores>,
        class_scores: Option<ClassScores>,
        positive: Option<usize>,
        guarantees: Option<Guarantees>,
        known: Option<KnownEntities>,
        standard_errors: Option<Grid>,
        assessment: Option<Assessment>,
        summaries: Option<Summaries>,
        warnings: Vec<Warning>,
    }
    Column = features::Column { name: String, kind: Kind }
    Member = model::Member {
        share: f64,
        features: Features,
        predictor: Predictor,
        shift: f64,
        calibration: Option<Calibration>,
        range: Option<TargetRange>,
    }
    TargetRange = model::TargetRange { ends: Array<[f64; 2]> }
    Summaries = model::Summaries { columns: Vec<ColumnSummary>, answers: Array<[f64; 2]>, answered: usize }
    ColumnSummary = model::ColumnSummary { marginals: Vec<Marginal>, entries: Array<u32>, mean: Floats }
    Marginal = model::Marginal { tops: Floats, means: Floats, counts: Floats, deviation: f64, worth: f64 }
    KnownEntities = model::KnownEntities { columns: Vec<usize>, keys: Array<u64>, scores: Vec<Scores>, class_scores: Option<ClassScores> }

    Term = features::Term { factors: Vec<Factor>, scale: f64 }
    Factor = features::Factor { source: Source, basis: Basis }
    Source = features::Source { column: usize, part: Part }
    KernelMap = features::KernelMap { bandwidth: f64, landmarks: Grid, whitener: Option<Grid> }
    Layer = network::Layer { weights: Rows, biases: Floats }
    ClassGaussian = discriminant::ClassGaussian { mean: Floats, whitener: Grid, offset: Figure }

    TreeArrays = trees::TreeArrays {
        columns: usize,
        inputs: Array<u32>,
        cuts: Floats,
        roots: Array<u32>,
        forks: Array<u32>,
        sets: Array<u32>,
        values: Floats,
        draws: Floats,
        rows: Array<u32>,
    }

    Calibration = risk::Calibration { offset: f64, slopes: [f64; 3] }
    Scores = risk::Scores { rows: usize, values: Floats, tails: Option<Floats> }
    ClassScores = risk::ClassScores { by_class: Vec<Option<Scores>> }
    Guarantees = risk::Guarantees { thresholds: Floats, precisions: Floats, recalls: Floats }
    Noise = risk::Noise { scale: Option<NoiseScale>, residuals: Scores }
    NoiseScale = risk::NoiseScale { columns: usize, features: Features, predictor: Predictor, bands: Option<Vec<Band>> }
    Band = risk::Band { scale: f64, residuals: Scores }

    Assessment = model::Assessment {
        rows: usize,
        risk: Risk,
        method: String,
        training_risk: Figure,
        baseline: Risk,
        bayes_risk: Option<BayesRisk>,
        learning_curve: Vec<CurvePoint>,
        advice: String,
        candidates: Vec<Candidate>,
        importance: Vec<Importance>,
        effects: Vec<Effect>,
        calibration: Option<CalibrationFigures>,
        coverage: Option<Figure>,
        dependence: Option<String>,
        entities: Option<EntityRisks>,
        ranking: Option<Ranking>,
        tags: Option<Vec<TagFigures>>,
        log_loss: Option<LogLoss>,
        overlooked: Option<Overlooked>,
    }
    Ranking = risk::Ranking { positive: String, auc: Risk, average_precision: Risk }
    TagFigures = model::TagFigures { tag: String, share: f64, recall: Option<f64>, precision: Option<f64>, ranking: Option<Ranking> }
    LogLoss = model::LogLoss { risk: Risk, baseline: Risk }
    Overlooked = model::Overlooked { label: String, share: f64, recall: f64 }
    EntityRisks = model::EntityRisks { known: Risk, new: Risk }
    Risk = risk::Risk { estimate: Figure, low: Figure, high: Figure }
    BayesRisk = risk::BayesRisk { low: Figure, high: Figure, reliable: bool, doubt: Option<String> }
    CurvePoint = model::CurvePoint { rows: usize, risk: Risk }
    Candidate = model::Candidate { model: String, features: String, setting: String, risk: Risk }
    Importance = model::Importance { column: String, rise: Risk }
    Effect = model::Effect { column: String, values: Floats, answers: Vec<Floats> }
    CalibrationFigures = risk::CalibrationFigures {
        error: Figure,
        uncorrected_error: Option<Figure>,
        bins: Array<[f64; 2]>,
    }
}

choices! {
    Kind = features::Kind {
        "number" Number {} => [Number],
        "date" Date {} => [Date],
        "category" Category { levels: Vec<String> } => [Category(levels)],
        "vector" Vector { parts: Vec<usize> } => [Vector(parts)],
        "sparse-vector" SparseVector { width: usize } => [SparseVector(width)],
    }
    Features = features::Features {
        "identity" Identity {} => [Identity],
        "terms" Terms { terms: Vec<Term>, spans: Vec<Span>, kernel: Option<KernelMap> }
            => [Terms { terms, spans, kernel }],
    }
    Span = features::Span {
        "sparse" Sparse { start: usize, width: usize } => [Sparse { start, width }],
        "dense" Dense { start: usize, centres: Floats, scales: Floats } => [Dense { start, centres, scales }],
    }
    Part = features::Part {
        "whole" Whole {} => [Whole],
        "hour" Hour {} => [Hour],
        "weekday" Weekday {} => [Weekday],
        "day-of-month" DayOfMonth {} => [DayOfMonth],
        "day-of-year" DayOfYear {} => [DayOfYear],
    }
    Basis = features::Basis {
        "line" Line { centre: f64, fill: Figure } => [Line { centre, fill }],
        "curve" Curve { knots: Floats, values: Floats } => [Curve { knots, values }],
        "hats" Hats { knots: Floats } => [Hats(knots)],
        "ramps" Ramps { knots: Floats } => [Ramps(knots)],
        "values" Values { values: Floats } => [Values(values)],
        "missing" Missing {} => [Missing],
        "levels" Levels { slots: Array<u32>, shares: Floats } => [Levels { slots, shares }],
        "table" Table { values: Floats, width: usize } => [Table { values, width }],
        "code" Code { slots: Array<u32> } => [Code { slots }],
    }

    Predictor = family::Predictor {
        "linear" Linear { centre: Floats, w: Grid, offsets: Floats, link: Link }
            => [Linear(linear::Linear { centre, w, offsets, link })],
        "naive-bayes" Naive { log_priors: Floats, columns: Vec<NaiveColumn> }
            => [Naive(naive_bayes::Naive { log_priors, columns })],
        "gaussian" Gaussian { centre: Floats, classes: Vec<ClassGaussian> }
            => [Gaussian(discriminant::Gaussian { centre, classes })],
        "neighbors" Neighbors { index: Index, target: Target, weights: Option<Floats>, count: usize, by_distance: bool }
            => [Neighbors(family::neighbors::Neighbors { index, target, weights, count, by_distance })],
        "trees" Trees { ensemble: TreeArrays, offsets: Floats, link: Link }
            => [Trees(trees::Trees { ensemble, offsets, link })],
        "network" Network { layers: Vec<Layer>, scales: Floats, offsets: Floats, link: Link }
            => [Network(network::Network { layers, scales, offsets, link })],
    }
    Link = objective::Link {
        "identity" Identity {} => [Identity],
        "exp" Exp {} => [Exp],
        "logit" Logit {} => [Logit],
        "softmax" Softmax {} => [Softmax],
        "simplex" Simplex {} => [Simplex],
        "sigmoid" Sigmoid {} => [Sigmoid],
    }
    NaiveColumn = naive_bayes::NaiveColumn {
        "constant" Constant {} => [Constant],
        "gaussian" Gaussian { centre: f64, means: Floats, variances: Floats } => [Gaussian { centre, means, variances }],
        "count" Count { log_shares: Floats } => [Count { log_shares }],
        "bernoulli" Bernoulli { threshold: Figure, log_above: Floats, log_below: Floats }
            => [Bernoulli { threshold, log_above, log_below }],
        "categorical" Categorical { log_shares: Floats } => [Categorical { log_shares }],
    }
    Metric = neighbors::Metric {
        "euclidean" Euclidean {} => [Euclidean],
        "manhattan" Manhattan {} => [Manhattan],
        "cosine" Cosine {} => [Cosine],
    }
    Target = data::Target<'static> {
        "classes" Classes { codes: Array<u32>, labels: Vec<String> } => [Classes { codes, labels }],
        "numbers" Numbers { values: Floats, outputs: usize } => [Numbers { values, outputs }],
    }

    Warning = error::Warning {
        "separation" Separation {} => [Separation],
        "not-converged" NotConverged {} => [NotConverged],
        "data" Data { message: String } => [Data(message)],
    }
}

impl Stores<Arc<trees::Ensemble>> for TreeArrays {
    fn store(ensemble: &Arc<trees::Ensemble>, arrays: &mut Vec<u8>) -> Self {
        Self::store(&ensemble.arrays, arrays)
    }

    fn load(self, arrays: &mut Reader) -> Result<Arc<trees::Ensemble>> {
        trees::Ensemble::new(self.load(arrays)?).map(Arc::new)
    }
}

/// Only the rows: how to search them is chosen again on the machine that loads them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    points: Rows,
    metric: Metric,
}

impl Stores<Arc<neighbors::Index>> for Index {
    fn store(index: &Arc<neighbors::Index>, arrays: &mut Vec<u8>) -> Self {
        Self { points: Rows::store(&index.points, arrays), metric: Metric::store(&index.metric, arrays) }
    }

    fn load(self, arrays: &mut Reader) -> Result<Arc<neighbors::Index>> {
        let (points, metric): (Matrix, _) = (self.points.load(arrays)?, self.metric.load(arrays)?);
        neighbors::Index::new(&points, metric, neighbors::Strategy::Auto).map(Arc::new)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
enum Loss {
    ZeroOne,
    Log,
    Squared,
    Absolute,
    Pinball { level: f64 },
    Costs { truths: Vec<String>, actions: Vec<String>, values: Floats, columns: Option<Vec<Option<String>>> },
    Function,
    Balanced,
    Percentage,
    Poisson,
    Gamma,
    Tweedie { power: f64 },
}

impl Stores<decide::Loss> for Loss {
    fn store(loss: &decide::Loss, arrays: &mut Vec<u8>) -> Self {
        match loss {
            decide::Loss::ZeroOne => Self::ZeroOne,
            decide::Loss::Log => Self::Log,
            decide::Loss::Squared => Self::Squared,
            decide::Loss::Absolute => Self::Absolute,
            decide::Loss::Pinball(level) => Self::Pinball { level: *level },
            decide::Loss::Costs(Costs { truths, actions, values, columns }) => {
                let columns = columns.iter().any(Option::is_some).then(|| columns.clone());
                Self::Costs {
                    truths: truths.clone(),
                    actions: actions.clone(),
                    values: Floats::store(values, arrays),
                    columns,
                }
            }
            decide::Loss::Function(_) => Self::Function,
            decide::Loss::Balanced => Self::Balanced,
            decide::Loss::Percentage => Self::Percentage,
            decide::Loss::Poisson => Self::Poisson,
            decide::Loss::Gamma => Self::Gamma,
            decide::Loss::Tweedie(power) => Self::Tweedie { power: *power },
        }
    }

    fn load(self, arrays: &mut Reader) -> Result<decide::Loss> {
        Ok(match self {
            Self::ZeroOne => decide::Loss::ZeroOne,
            Self::Log => decide::Loss::Log,
            Self::Squared => decide::Loss::Squared,
            Self::Absolute => decide::Loss::Absolute,
            Self::Pinball { level } => decide::Loss::Pinball(level),
            Self::Costs { truths, actions, values, columns } => {
                let values: Vec<f64> = values.load(arrays)?;
                let columns = columns.unwrap_or_else(|| vec![None; values.len()]);
                decide::Loss::Costs(Costs::new(&truths, &actions, &values)?.with_columns(columns)?)
            }
            Self::Function => decide::Loss::Function(LossFunction(None)),
            Self::Balanced => decide::Loss::Balanced,
            Self::Percentage => decide::Loss::Percentage,
            Self::Poisson => decide::Loss::Poisson,
            Self::Gamma => decide::Loss::Gamma,
            Self::Tweedie { power } => decide::Loss::Tweedie(power),
        })
    }
}

impl Model {
    pub fn from_model(model: &model::Model, arrays: &mut Vec<u8>) -> Self {
        let model::Model { fitted, new_loss, new_priors, notes, .. } = model;
        let mut header = Self {
            fitted: Fitted::store(fitted, arrays),
            new_loss: new_loss.as_deref().map(|loss| Loss::store(loss, arrays)),
            new_priors: new_priors.as_deref().map(|priors| Floats::store(priors, arrays)),
            notes: BTreeMap::clone(notes),
        };
        if let Some(costs) = tabulated(&fitted.loss, &fitted.labels) {
            header.fitted.loss = Loss::store(&costs, arrays);
        }
        if let Some(costs) = new_loss.as_ref().and_then(|loss| tabulated(loss, &fitted.labels)) {
            header.new_loss = Some(Loss::store(&costs, arrays));
        }
        header
    }

    pub fn into_model(self, arrays: &mut Reader) -> Result<model::Model> {
        let mut model = model::Model::new(self.fitted.load(arrays)?).with_new_loss(self.new_loss.load(arrays)?);
        let new_priors: Option<Vec<f64>> = self.new_priors.load(arrays)?;
        (model.new_priors, model.notes) = (new_priors.map(Arc::new), Arc::new(self.notes));
        Ok(model)
    }
}

/// A user's function of classes, as the cost matrix that decides alike.
fn tabulated(loss: &decide::Loss, labels: &[String]) -> Option<decide::Loss> {
    let decide::Loss::Function(_) = loss else { return None };
    let rule = Rule::new(loss, labels).ok()?;
    let by_action = rule.cost_matrix()?;
    let values: Vec<f64> =
        (0..labels.len()).flat_map(|truth| by_action.iter().map(move |costs| costs[truth])).collect();
    let columns = vec![None; values.len()];
    Some(decide::Loss::Costs(Costs { truths: labels.to_vec(), actions: labels.to_vec(), values, columns }))
}

impl Features {
    /// Features by themselves, as a worker is sent them.
    pub fn write(features: &features::Features, arrays: &mut Vec<u8>) -> Self {
        Stores::store(features, arrays)
    }

    pub fn read(self, arrays: &[u8]) -> Result<features::Features> {
        self.load(&mut Reader::new(arrays, arrays.len()))
    }
}
