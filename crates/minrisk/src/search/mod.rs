//! The main job: tune the four families, choose by held-out risk under the user's loss, and say how sure that is.

mod assess;
mod average;
mod budget;
mod checks;
mod correction;
mod explain;
mod plan;
mod recipe;
mod room;
mod trial;
mod winner;

use std::{borrow::Cow, fmt, sync::Arc};

use budget::Budget;
use trial::{Bench, Judged, Trial};
use winner::{Rows, Winner};

use crate::{
    data::{Data, pick},
    decide::{Loss, Rule},
    distributed::{Parts, on_whole},
    error::{Result, ensure},
    features::{self, Column, Inputs, Overview},
    model::{Candidate, Fitted, Grades, Model, diagnostics::Details},
    pass::each,
    random::spread,
    risk::{Buckets, Folds},
    threads::parallel,
};

/// Finds the predictor of lowest expected cost. Its [`Model::assessment`] says how good it is.
///
/// ```
/// use minrisk::{Costs, Loss, Search, Simulation};
///
/// let data = "rare-positives".parse::<Simulation>()?.sample(1000, 0)?;
/// let costs = Costs::new(&["0", "1"], &["pass", "stop"], &[0.0, 1.0, 20.0, 0.0])?;
/// let model = Search::new().loss(Loss::Costs(costs)).run(&data)?;
/// let found = model.assessment().unwrap();
/// assert!(found.risk.high < found.baseline.estimate);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Search {
    loss: Option<Loss>,
    model: Option<String>,
    plain: bool,
    penalty: Option<f64>,
    neighbors: Option<usize>,
    columns: Option<Vec<Column>>,
    targets: Option<Vec<String>>,
    seed: u64,
    memory: Option<usize>,
    progress: Option<Progress>,
}

type Progress = Arc<dyn Fn(f64, &str) + Send + Sync>;

impl Search {
    /// The names that [`model`](Self::model) takes.
    pub const MODELS: &[&str] = &[
        "auto",
        "least-squares",
        "ridge",
        "lasso",
        "quantile",
        "logistic",
        "poisson",
        "naive-bayes",
        "lda",
        "qda",
        "knn",
    ];

    /// Every family that suits the data, on built features, under zero-one loss for classes and squared for numbers.
    pub fn new() -> Self {
        Self::default()
    }

    /// What a mistake costs.
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss: Some(loss), ..self }
    }

    /// Tunes only this one of [`MODELS`](Self::MODELS).
    pub fn model(self, name: &str) -> Self {
        Self { model: Some(name.trim().to_lowercase().replace('_', "-")).filter(|name| name != "auto"), ..self }
    }

    /// Whether to keep to numbers and one-hot categories: the textbook models.
    pub fn plain_features(self, plain: bool) -> Self {
        Self { plain, ..self }
    }

    /// Fixes the linear models' penalty; 0 means none. For LDA or QDA by name it is the shrinkage, and for naive Bayes
    /// the pseudo-count. With plain features it acts on the columns in their own units, and otherwise on standard ones.
    pub fn penalty(self, penalty: f64) -> Self {
        Self { penalty: Some(penalty), ..self }
    }

    /// Fixes the number of neighbours. With plain features, distances are in the columns' own units.
    pub fn neighbors(self, count: usize) -> Self {
        Self { neighbors: Some(count), ..self }
    }

    /// What each input column is. By default they are numbers called `x0`, `x1` and so on.
    pub fn columns(self, columns: Vec<Column>) -> Self {
        Self { columns: Some(columns), ..self }
    }

    /// The targets' names: one for classes, and one for each output for numbers.
    pub fn targets(self, names: Vec<String>) -> Self {
        Self { targets: Some(names), ..self }
    }

    /// Decides how rows are dealt into folds. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Is told the share of the work that is done, and the step that starts.
    pub fn progress(self, report: impl Fn(f64, &str) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }

    /// The best model for these examples, fitted on all of them. NaN in their inputs is a missing value.
    pub fn run(&self, data: &Data) -> Result<Model> {
        Ok(self.run_with(data, None, false)?.0)
    }

    /// A program needs about this many bytes, however few it is allowed.
    #[doc(hidden)]
    pub const LEAST_MEMORY: usize = 32 << 20;

    /// Keeps to candidates whose work fits in about this many bytes.
    #[doc(hidden)]
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// With `parts`, of which `data` is a sample, the winner is fitted on all their rows.
    #[doc(hidden)]
    pub fn run_with(&self, data: &Data, parts: Option<&dyn Parts>, detailed: bool) -> Result<(Model, Option<Details>)> {
        parallel(|| self.search(&data.weighty(), parts, detailed))
    }

    fn search(&self, all: &Data, parts: Option<&dyn Parts>, detailed: bool) -> Result<(Model, Option<Details>)> {
        let loss = self.loss.clone().unwrap_or(if all.target.is_classes() { Loss::ZeroOne } else { Loss::Squared });
        let rule = Rule::new(&loss, all.target.labels())?;
        let mut fitted = self.described(all, loss)?;
        let columns = fitted.columns.clone();
        // Many sparse numbers are used as they are.
        let as_given = all.x.is_sparse()
            && columns.len() > plan::MOST_SOURCES
            && columns.iter().all(|c| c.levels().is_none() && !c.is_vector());
        let profiled = if as_given { &[] } else { &columns[..] };
        let mut widened = None;
        if let Some(parts) = parts {
            let mut inputs = Inputs::new(all, profiled);
            let overview = Overview::of(parts.ask(&inputs.overview_pass().into())?);
            inputs.widen(&overview);
            fitted.priors = overview.class_weights.iter().map(|weight| weight / overview.total_weight).collect();
            widened = Some((inputs, overview));
        }
        let (widened, overview) = widened.unzip();
        fitted.ranges = ranges(all, profiled, overview.as_ref())?;

        // A pass over a text's n-grams takes about as long for two classes as for ten.
        let scores = if all.x.is_sparse() && columns.iter().any(Column::is_vector) { 10 } else { 2 };
        let affordable = 150_000_000 / (all.x.row_length() * all.target.width().clamp(scores, 20));
        let sampled = spread(all.rows(), affordable.min(1_000_000 / all.target.width()).clamp(5000, 60_000), self.seed);
        let sample = all.select(&sampled);
        let (inputs, folds) = (Inputs::new(&sample, profiled), Folds::new(&sample, self.seed)?);
        ensure!(as_given || !inputs.is_empty(), "no input differs between rows; give examples that do");
        let fewest = folds.folds.iter().map(|fold| fold.train.len()).min().expect("a fold");
        let budget = Budget { bytes: self.memory, beyond: overview.as_ref() };
        let recipes = plan::recipes(self, &rule.loss, all, (widened.as_ref().unwrap_or(&inputs), fewest), budget)?;
        let counts_mistakes = rule.costs.is_some() || rule.loss == Loss::ZeroOne;
        let bench = Bench {
            data: &sample,
            parts: each(folds.folds.len(), |fold| Inputs::new(&sample.select(&folds.folds[fold].train), profiled)),
            held: sample.select(&folds.held),
            guide: if counts_mistakes { Rule::new(&Loss::Squared, all.target.labels())? } else { rule.clone() },
            textbook: self.model.is_some() && !self.builds_features(),
            at_once: budget.folds_at_once(sample.rows() * sample.x.row_length()),
            folds,
            rule,
        };

        let (steps, mut buckets) = (recipes.len() as f64 + 3.0, Buckets::new(&bench.folds.units));
        let report =
            |step: usize, words: &str| self.progress.iter().for_each(|report| report(step as f64 / steps, words));
        let (mut trials, mut failure, count) = (Vec::<Trial>::new(), None, recipes.len());
        let rank = |a: &Judged, b: &Judged| {
            let [a, b] = [a, b].map(|of| [&of.losses, &of.guide].map(|losses| bench.folds.units.mean(losses)));
            a.partial_cmp(&b).expect("finite risks")
        };
        let mut outranked = vec![];
        for (step, recipe) in recipes.into_iter().enumerate() {
            report(step, &format!("{}, {}", recipe.path[0].name(), recipe.features()));
            match bench.run(recipe, &mut buckets) {
                Ok(trial) => trials.push(trial),
                Err(error) => failure = failure.or(Some(error)),
            }
            if trials.len() > bench.room() {
                let worst = (0..trials.len()).max_by(|&a, &b| rank(&trials[a].judged, &trials[b].judged));
                outranked.push(Winner::of(&trials.remove(worst.expect("a trial"))).candidate(&bench));
            }
        }
        if let Some(error) = failure.filter(|_| trials.is_empty()) {
            return Err(error);
        }
        let mut entrants: Vec<Winner> = trials.iter().map(Winner::of).collect();
        if !self.plain
            && self.model.is_none()
            && let Some((shares, judged)) = average::average(&bench, &trials)?
        {
            buckets.add(&bench.folds.units, &judged.losses);
            let trials = shares.into_iter().map(|(at, share)| (&trials[at], share)).collect();
            entrants.push(Winner { trials, judged: Cow::Owned(judged) });
        }
        entrants.sort_by(|a, b| rank(&a.judged, &b.judged));
        let (mut candidates, winner): (Vec<_>, _) =
            (entrants.iter().map(|entrant| entrant.candidate(&bench)).chain(outranked).collect(), &entrants[0]);
        candidates[1..].sort_by(|a, b| a.risk.estimate.total_cmp(&b.risk.estimate));

        report(count, "fitting the winner");
        fitted.warnings = checks::warnings(all, &inputs, &columns);
        let inputs =
            widened.unwrap_or_else(|| if sample.rows() < all.rows() { Inputs::new(all, profiled) } else { inputs });
        let (members, warnings) = winner.members(&inputs, 1.0, Rows::All(parts))?;
        if let ([(trial, _)], [member]) = (&winner.trials[..], &members[..])
            && trial.learner.is_unpenalised()
            && trial.recipe.is_plain()
            && trial.correction.is_none()
            && warnings.is_empty()
            && all.groups.is_none()
        {
            let errors = |data: &Data| trial.learner.errors_of(data, &member.predictor);
            fitted.standard_errors = match parts {
                Some(parts) => on_whole(parts, (&member.features, None), &all.target, errors)?,
                None => errors(&all.with_inputs(member.features.apply(&all.x)))?,
            };
        }
        let Candidate { model, features, setting, .. } = &candidates[0];
        (fitted.name, fitted.members) = (model.clone(), members);
        fitted.setting =
            [features, setting].into_iter().filter(|words| !words.is_empty()).cloned().collect::<Vec<_>>().join(", ");
        fitted.warnings.extend(warnings);
        report(count + 1, "measuring it");
        let rows = overview.map_or(all.rows(), |overview| overview.rows);
        assess::assess(&mut fitted, (all, rows, profiled), (&bench, winner), (&buckets, candidates, self.seed))?;
        let model = Model::new(fitted);
        let details = || {
            let (mut grades, rows) = (Grades::default(), pick(&sampled, 1, &bench.folds.held));
            grades.add_answers(&model, &winner.judged.answer, &bench.held)?;
            explain::tuning(&bench, winner).map(|tuning| Details { grades, rows, tuning })
        };
        let details = detailed.then(details).transpose()?;
        report(count + 3, "done");
        Ok((model, details))
    }

    /// Built features need a penalty.
    fn builds_features(&self) -> bool {
        !self.plain && self.penalty != Some(0.0)
    }

    /// A model without members, under the user's names.
    fn described(&self, data: &Data, loss: Loss) -> Result<Fitted> {
        let mut fitted = Fitted::new(data, loss, vec![]);
        let present: Vec<&String> =
            fitted.labels.iter().zip(&fitted.priors).filter(|(_, p)| **p > 0.0).map(|(l, _)| l).collect();
        ensure!(present.len() != 1, "every row has the one class {:?}; a classifier needs at least two", present[0]);
        let (d, k) = (fitted.columns.len(), fitted.targets.len());
        fitted.columns = self.columns.clone().unwrap_or(fitted.columns);
        fitted.targets = self.targets.clone().unwrap_or(fitted.targets);
        let described = features::width(&fitted.columns);
        ensure!(described == d, "X has {d} columns, but {described} are described");
        ensure!(features::are_in_order(&fitted.columns), "vectors must come after all other columns, and not be empty");
        ensure!(fitted.targets.len() == k, "there are {k} targets, but {} names for them", fitted.targets.len());
        let penalty = self.penalty.unwrap_or(0.0);
        ensure!((0.0..=1e300).contains(&penalty), "the penalty must be finite and not negative, not {penalty}");
        ensure!(self.neighbors != Some(0), "the number of neighbours must be at least 1");
        Ok(fitted)
    }
}

/// The lowest and highest value of each column, or 0 where there is none.
fn ranges(data: &Data, columns: &[Column], beyond: Option<&Overview>) -> Result<Vec<[f64; 2]>> {
    let ends = |values: Vec<f64>| [f64::min, f64::max].map(|end| values.iter().copied().fold(f64::NAN, end));
    let range = |j: usize| {
        if columns[j].is_vector() {
            return Ok([0.0; 2]);
        }
        let [low, high] = beyond.map_or_else(|| ends(data.x.column(j)), |all| all.ends[j]);
        let (name, far) = (columns[j].name(), if high > 1e150 { high } else { low });
        ensure!(
            far.is_nan() || far.abs() <= 1e150,
            "the column {name:?} holds {far:e}, which is too large; replace it"
        );
        Ok(if low.is_nan() { [0.0; 2] } else { [low, high] })
    };
    each(columns.len(), range).into_iter().collect()
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Search({})", self.model.as_deref().unwrap_or("auto"))
    }
}
