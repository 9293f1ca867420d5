//! The linear models that a search tries, and their penalties.

use super::{LinearSettings, work::path_work};
use crate::{
    decide::Action,
    error::{Result, ensure},
    family::{
        plan::{PRODUCT_WORK, Plan, Size, Stage, Vectors},
        recipe::{Recipe, Representation},
    },
    features::{MOST_CURVED, scaling_work},
    objective::{AnyObjective, Bernoulli, Logistic, Squared},
    solve::{MOST_DIRECT, MOST_PRODUCTS},
};

/// A log-spaced grid of L2 penalties, from `most / n` down to `least / n`, for n rows of standardised columns.
#[derive(Clone, Copy)]
struct Penalties {
    most: f64,
    least: f64,
    per_decade: f64,
}

/// From nearly a constant down to nearly no penalty. The top is also at most ten times the rows.
const PLAIN: Penalties = Penalties { most: 3e4, least: 0.01, per_decade: 2.0 };
/// From this many cells on, that grid has one penalty to a decade.
const MANY_CELLS: usize = 300_000;
/// A spline covers few rows, so it needs some penalty and cannot bear much.
const SPLINES: Penalties = Penalties { most: 300.0, least: 0.1, per_decade: 2.0 };
const QUANTILE_SPLINES: Penalties = Penalties { most: 10.0, least: 1.0, per_decade: 1.0 };
/// The squares of a vector add up to 1, so it takes far less than standardised columns do.
const VECTORS: Penalties = Penalties { most: 30.0, least: 0.01, per_decade: 2.0 };
const SPARSE_VECTORS: Penalties = Penalties { least: 0.1, ..VECTORS };
const LOGISTIC_VECTORS: Penalties = Penalties { most: 10.0, least: 0.003, per_decade: 2.0 };
/// The log loss of many classes is flat, and so takes less still.
const MANY_CLASS_VECTORS: Penalties = Penalties { most: 0.3, ..LOGISTIC_VECTORS };
/// Past this many classes, squares of sparse rows fall far behind the log loss, and crosses cost a fit for each.
const MANY_CLASSES: usize = 10;

/// The breadths of a narrow and a wide kernel. The features of a wide one are small, and so is its penalty.
const KERNELS: [(f64, Penalties); 2] = [
    (0.3, Penalties { most: 10.0, least: 0.01, per_decade: 1.5 }),
    (2.0, Penalties { most: 0.01, least: 1e-5, per_decade: 1.5 }),
];
/// Distances between vectors vary less, so their narrow kernel is wider.
const VECTOR_KERNELS: [(f64, Penalties); 2] = [
    (0.6, Penalties { most: 1.0, least: 1e-3, per_decade: 1.0 }),
    (2.0, Penalties { most: 0.1, least: 1e-4, per_decade: 1.0 }),
];
/// The first kernel map has so many landmarks, or so many times the root of the rows. Each next has twice as many.
const FEWEST_LANDMARKS: usize = 200;
const LANDMARKS_OF_A_ROOT: usize = 3;
const MOST_LANDMARKS: usize = 4000;
const VECTOR_LANDMARKS: usize = 2000;
/// The work of one row's similarity to a landmark, beside their product.
const SIMILARITY_WORK: f64 = 5.0;
/// The mapped rows of all folds are held at once: 560 MB.
const MOST_MAPPED_VALUES: usize = 70_000_000;

/// L1 penalties start where about the strongest column enters, and fall by this factor seven times.
const LASSO_STEP: f64 = 0.4;
/// Selecting columns pays only among a few, and with at most this many rows for each.
const FEWEST_TO_SELECT: usize = 4;
const SELECTING_ROWS_A_COLUMN: usize = 200;
/// With fewer rows than this for each column, quantile regression also tries these L1 penalties.
const SCARCE_ROWS_A_COLUMN: usize = 100;
const QUANTILE_PENALTIES: [f64; 3] = [0.1, 0.03, 0.01];
/// Least squares without a penalty is tried up to this many features.
const MOST_UNPENALISED: usize = 1000;

/// Rows times columns times scores, for logistic regression on dense vectors. Least squares does as well on more.
const VECTOR_LOGISTIC_WORK: usize = 50_000_000;
/// Past this many scores, the Hessians of a softmax on splines no longer fit beside each other.
const MOST_SPLINE_SCORES: usize = 30;
/// Rows times columns², up to which crosses are looked for beside vectors.
const VECTOR_CROSSING_WORK: usize = 100_000_000;
/// The work of scoring one cross on one row, and about how many crosses are scored for each pair of columns.
const CROSS_WORK: f64 = 3.0;
const CROSSES_OF_A_PAIR: usize = 9;
const MOST_SCORED_CROSSES: usize = 20_000;
/// The features that a row has in the crosses that are chosen.
const STORED_CROSSES: usize = 60;
/// With fewer rows, a cross that seems to help does so by chance.
const FEWEST_TO_CROSS: usize = 100;
/// The most features of crosses: for least squares, for a likelihood of one score, and beside vectors.
const MOST_CROSSES: usize = 2000;
const MOST_LIKELIHOOD_CROSSES: usize = 1200;
const MOST_VECTOR_CROSSES: usize = 600;

/// Halfway between Poisson and gamma, as is usual for the cost of claims.
const USUAL_POWER: f64 = 1.5;

pub fn linear_candidates(plan: &Plan) -> Result<Vec<Recipe<LinearSettings>>> {
    let mut list = List { plan, recipes: vec![] };
    match (plan.stage, plan.vectors) {
        (Stage::Plain, _) => list.plain()?,
        (Stage::Built, None) => list.built()?,
        (Stage::Built, Some(vectors)) => list.built_with_vectors(vectors)?,
    }
    Ok(list.recipes)
}

struct List<'a> {
    plan: &'a Plan<'a>,
    recipes: Vec<Recipe<LinearSettings>>,
}

impl List<'_> {
    fn recipe(
        &self,
        (representation, size): (Representation, Size),
        log_shift: Option<f64>,
        settings: LinearSettings,
        penalties: &[f64],
    ) -> Recipe<LinearSettings> {
        let (plan, path) = (self.plan, LinearSettings { with_errors: true, ..settings }.path(penalties));
        let (rows, sources) = (plan.rows as f64, plan.sources().min(MOST_CURVED));
        let features = match representation {
            Representation::Crossed { .. } => {
                let crosses =
                    (CROSSES_OF_A_PAIR * sources * sources / 2).min(MOST_SCORED_CROSSES.max(sources * sources / 2));
                CROSS_WORK * rows * (crosses * plan.scores) as f64 + 3.0 * path_work(plan, size, &path[0], 1)
            }
            Representation::Kernel { landmarks, .. } => {
                let (landmarks, inputs) = (landmarks as f64, plan.plain_size().stored as f64);
                let of_pair = SIMILARITY_WORK + PRODUCT_WORK * (inputs + landmarks / 2.0);
                (rows + plan.tested as f64 + landmarks) * landmarks * of_pair + scaling_work(plan.rows, sources)
            }
            _ => 0.0,
        };
        let stops_early = path[0].is_iterative(size) && !plan.constraints.is_textbook();
        let recipe = plan.recipe(representation, path, |at, own| features + path_work(plan, size, own, at + 1));
        Recipe { log_shift, stops_early, ..recipe }
    }

    /// Makes it one of the first to be tried.
    fn open(&mut self, recipe: Recipe<LinearSettings>) {
        self.recipes.push(recipe);
    }

    /// The user's penalty, or else these.
    fn or_fixed(&self, penalties: impl IntoIterator<Item = f64>) -> Vec<f64> {
        self.plan.constraints.penalty.map_or_else(|| penalties.into_iter().collect(), |penalty| vec![penalty])
    }

    /// The grid, for a loss whose Hessian is about `unit`.
    fn grid(&self, Penalties { most, least, per_decade }: Penalties, unit: f64) -> Vec<f64> {
        let step = |rows: f64| ((unit * rows / self.plan.rows as f64).log10() * per_decade).round() as i32;
        let steps = (step(least)..=step(most).max(step(least))).rev();
        self.or_fixed(steps.map(|step| 10f64.powf(f64::from(step) / per_decade)))
    }

    fn plain_penalties(&self, is_logistic: bool) -> Penalties {
        let Plan { rows, width, classes, vectors, .. } = *self.plan;
        match vectors {
            None => {
                let per_decade = if rows * width < MANY_CELLS { PLAIN.per_decade } else { 1.0 };
                Penalties { most: PLAIN.most.min(10.0 * rows as f64), per_decade, ..PLAIN }
            }
            Some(_) if is_logistic && classes > MANY_CLASSES => MANY_CLASS_VECTORS,
            Some(_) if is_logistic => LOGISTIC_VECTORS,
            Some(vectors) if vectors.any_sparse => SPARSE_VECTORS,
            Some(_) => VECTORS,
        }
    }

    /// A direct fit holds a Gram matrix.
    fn wants_squares(&self, model: &str, worth_it: bool) -> Result<bool> {
        let d = self.plan.width;
        self.plan.wants(
            model,
            worth_it,
            self.plan.budget.check_products(model, d, if d <= MOST_DIRECT { d * d } else { 0 }),
        )
    }

    /// An iterative fit holds a Hessian for each score, unless those are too large.
    fn wants_likelihood(&self, model: &str, worth_it: bool) -> Result<bool> {
        let Plan { width, scores, budget, .. } = *self.plan;
        let products = Some(width.saturating_pow(2).saturating_mul(scores)).filter(|&all| all <= MOST_PRODUCTS);
        self.plan.wants(model, worth_it, budget.check_products(model, width, products.unwrap_or(0)))
    }

    fn wants_logistic(&self, worth_it: bool) -> Result<bool> {
        let Plan { rows, scores, classes, vectors, .. } = *self.plan;
        let suits = |vectors: Vectors| vectors.any_sparse || rows * vectors.dense * scores <= VECTOR_LOGISTIC_WORK;
        self.wants_likelihood("logistic", worth_it && (self.has_tags() || (classes > 0 && vectors.is_none_or(suits))))
    }

    fn has_tags(&self) -> bool {
        self.plan.rule.is_for_tags()
    }

    fn logistic(&self) -> LinearSettings {
        if self.has_tags() { LinearSettings::smooth(Bernoulli) } else { LinearSettings::smooth(Logistic) }
    }

    /// The model of a mean e^η, if it is wanted, and the usual size of its Hessian. Its variance is the power of the mean
    /// that its name or else the loss says.
    fn exponential(&self, worth_it: bool) -> Result<Option<(LinearSettings, f64)>> {
        let (plan, of_loss) = (self.plan, self.plan.rule.power());
        let (name, power) = match plan.constraints.model.as_deref() {
            Some("gamma") => ("gamma", 2.0),
            Some("tweedie") => ("tweedie", of_loss.unwrap_or(USUAL_POWER)),
            Some(_) => ("poisson", 1.0),
            None => ("poisson", of_loss.unwrap_or(1.0)),
        };
        let unit = plan.target.positive_mean.unwrap_or(1.0).powf(2.0 - power);
        let is_wanted = self.wants_likelihood(name, worth_it || of_loss.is_some())?;
        Ok(is_wanted.then(|| (LinearSettings::smooth(AnyObjective::of_power(power)), unit)))
    }

    fn wants_ridge(&self, worth_it: bool) -> Result<bool> {
        let suits = |vectors: Vectors| !vectors.any_sparse || self.plan.classes <= MANY_CLASSES;
        self.wants_squares("ridge", worth_it && self.plan.vectors.is_none_or(suits))
    }

    fn wants_quantile(&self, worth_it: bool) -> Result<bool> {
        self.plan.wants("quantile", worth_it, self.plan.budget.check_in_memory("quantile"))
    }

    fn quantile_level(&self) -> Option<f64> {
        if let Some(Action::Quantile(level)) = self.plan.rule.action() { Some(level) } else { None }
    }

    /// Whether the other columns enter as curves beside the vectors, in place of their plain values.
    fn has_curves(&self) -> bool {
        self.plan.vectors.is_some() && self.plan.builds_curves()
    }

    fn plain(&mut self) -> Result<()> {
        let plan = self.plan;
        let Plan { rows: n, width: d, classes, constraints, target, .. } = *plan;
        ensure!(
            !plan.is_named("quantile") || plan.vectors.is_none(),
            "quantile is too slow on texts, files and vectors; use ridge, which answers the same losses"
        );
        ensure!(
            !plan.is_named("least-squares") || constraints.penalty.is_none_or(|penalty| penalty == 0.0),
            "least-squares has no penalty; use ridge or lasso"
        );
        let (size, is_table, is_free) = (plan.plain_size(), plan.vectors.is_none(), constraints.penalty.is_none());
        let plain = (plan.plain_for_penalty(), size);
        // Sparse columns are not standardised. A row's squares count as those of a hundred columns that are.
        let unit = plan.sparse.map_or(1.0, |sparse| sparse.mean_square / 100.0);
        let lassos = self.lasso_penalties(unit);
        let may_select = is_table && is_free && d >= FEWEST_TO_SELECT && n < SELECTING_ROWS_A_COLUMN * d;
        let with_l1 = |settings| LinearSettings { l1_ratio: 1.0, ..settings };

        if self
            .wants_squares("least-squares", is_table && is_free && classes == 0 && n > 2 * d && d <= MOST_UNPENALISED)?
        {
            self.open(self.recipe((plan.plain(true, true), size), None, LinearSettings::smooth(Squared), &[0.0]));
        }
        if self.wants_logistic(true)? && !self.has_curves() {
            let logistic = self.logistic();
            self.open(self.recipe(plain, None, logistic.clone(), &self.grid(self.plain_penalties(true), unit)));
            if may_select && (constraints.model.is_none() || !constraints.plain) {
                // The weaker penalties are slow, and select no more than the L2 penalty does.
                self.open(self.recipe(plain, None, with_l1(logistic), &lassos[..lassos.len().min(4)]));
            }
        }
        if self.wants_ridge(classes == 0 || !is_table || d > n)? && !self.has_curves() {
            let penalties = self.grid(self.plain_penalties(false), unit);
            self.open(self.recipe(plain, None, LinearSettings::smooth(Squared), &penalties));
        }
        if self.wants_squares("lasso", may_select && classes == 0)? {
            self.open(self.recipe(plain, None, with_l1(LinearSettings::smooth(Squared)), &lassos));
        }
        if self.wants_quantile(is_table && self.quantile_level().is_some())? {
            // The last penalty only makes the answer unique.
            let penalties =
                QUANTILE_PENALTIES.into_iter().filter(|_| n < SCARCE_ROWS_A_COLUMN * d).chain([1e-2 / n as f64]);
            let quantile = LinearSettings::quantile(self.quantile_level().unwrap_or(0.5));
            self.open(self.recipe(plain, None, quantile, &self.or_fixed(penalties)));
        }
        let is_count = is_table && target.is_count && !(plan.builds_curves() && target.log_shift.is_some());
        if let Some((settings, hessian)) = self.exponential(is_count)? {
            self.open(self.recipe(plain, None, settings, &self.grid(self.plain_penalties(false), unit * hessian)));
        }
        Ok(())
    }

    fn lasso_penalties(&self, unit: f64) -> Vec<f64> {
        let Plan { rows, sparse, vectors, target, .. } = *self.plan;
        // The size of one column beside that of a standardised one.
        let size = if sparse.is_some() {
            0.1
        } else if vectors.is_some() {
            0.01
        } else {
            1.0
        };
        let top = LASSO_STEP * target.deviation * unit.sqrt() * size;
        // Far below the noise of a column's correlation, every column enters.
        let least = 0.1 * top / (rows as f64).sqrt();
        self.or_fixed((0..7).map(|step| top * LASSO_STEP.powi(step)).filter(|&penalty| penalty > least))
    }

    /// Splines, crosses and kernel maps of the columns.
    fn built(&mut self) -> Result<()> {
        let Plan { classes, scores, target, inputs, .. } = *self.plan;
        let by_likelihood = (classes > 0 || self.has_tags()) && scores <= MOST_SPLINE_SCORES;
        if self.wants_logistic(by_likelihood)? {
            // The Hessian of the log loss is at most a quarter.
            self.open_splines(self.logistic(), None, 0.3);
        }
        if self.wants_ridge(!by_likelihood)? {
            for log_shift in [None].into_iter().chain(target.log_shift.map(Some)) {
                self.open_splines(LinearSettings::smooth(Squared), log_shift, 1.0);
            }
        }
        if let Some((settings, hessian)) = self.exponential(target.log_shift.is_some())? {
            self.open_splines(settings, None, hessian);
        }
        if let (true, Some(level)) = (self.wants_quantile(true)?, self.quantile_level()) {
            let coarse = (Representation::Coarse, self.plan.size(&inputs.coarse()));
            self.open(self.recipe(coarse, None, LinearSettings::quantile(level), &self.grid(QUANTILE_SPLINES, 0.5)));
        }
        if self.wants_ridge(true)? && self.plan.sources() > 1 {
            let landmarks = FEWEST_LANDMARKS.max(LANDMARKS_OF_A_ROOT * self.plan.rows.isqrt());
            for kernel in KERNELS.into_iter().filter(|_| landmarks <= self.most_landmarks()).collect::<Vec<_>>() {
                self.open(self.kernels(landmarks, kernel));
            }
        }
        Ok(())
    }

    /// A curve of each column, and then their crosses.
    fn open_splines(&mut self, settings: LinearSettings, log_shift: Option<f64>, unit: f64) {
        let Plan { rows, scores, inputs, budget, .. } = *self.plan;
        let (size, penalties) = (self.plan.size(&inputs.additive(false, false)), self.grid(SPLINES, unit));
        let (hessians, most) = match settings.method.is_squared() {
            true => (1, MOST_CROSSES),
            false => (scores, MOST_LIKELIHOOD_CROSSES / scores.isqrt()),
        };
        let Some(spare @ 1..) = budget.most_features(hessians).checked_sub(size.width) else { return };
        let mut additive = self.recipe((Representation::Additive, size), log_shift, settings.clone(), &penalties);
        let crossed = (rows >= FEWEST_TO_CROSS)
            .then(|| self.recipe(crossed(size, most.min(rows).min(spare)), log_shift, settings, &penalties));
        // Where a linear model is named, no trees stand by for a target that is all interaction.
        if self.plan.constraints.model.is_some() {
            self.recipes.extend(crossed)
        } else {
            additive.next.extend(crossed)
        }
        self.open(additive);
    }

    /// As far as the memory allows, where the mapped rows of all folds may be held at once.
    fn most_landmarks(&self) -> usize {
        let mapped = (self.plan.folds * self.plan.rows).max(self.plan.rows_in_memory);
        (MOST_MAPPED_VALUES / mapped).min(self.plan.budget.most_dense_features(mapped)).clamp(1, MOST_LANDMARKS)
    }

    /// A kernel map of so many landmarks, and then ever finer ones as far as the rows and the memory go.
    fn kernels(&self, landmarks: usize, (breadth, penalties): (f64, Penalties)) -> Recipe<LinearSettings> {
        let (Plan { rows, rows_in_memory, .. }, most) = (*self.plan, self.most_landmarks());
        let (landmarks, is_last) = (landmarks.min(most).min(rows_in_memory), landmarks >= most.min(rows));
        let features = (Representation::Kernel { landmarks, breadth }, Size { width: landmarks, stored: landmarks });
        let mut recipe = self.recipe(features, None, LinearSettings::smooth(Squared), &self.grid(penalties, 1.0));
        recipe.next.extend((!is_last).then(|| self.kernels(2 * landmarks, (breadth, penalties))));
        recipe
    }

    /// Curves of the other columns beside the vectors, and a kernel map of all that is dense.
    fn built_with_vectors(&mut self, vectors: Vectors) -> Result<()> {
        let Plan { rows: n, scores, constraints, target, inputs, .. } = *self.plan;
        let (sources, has_curves) = (self.plan.sources(), self.has_curves());
        let curves = || self.plan.size(&inputs.additive(false, false));
        let features = if !has_curves {
            (Representation::Standard, self.plan.plain_size())
        } else if n >= FEWEST_TO_CROSS && scores <= MANY_CLASSES && n * sources * sources < VECTOR_CROSSING_WORK {
            crossed(curves(), n.min(MOST_VECTOR_CROSSES))
        } else {
            (Representation::Additive, curves())
        };
        if has_curves && self.wants_logistic(true)? {
            let penalties = self.grid(self.plain_penalties(true), 1.0);
            self.open(self.recipe(features, None, self.logistic(), &penalties));
        }
        if self.wants_ridge(true)? {
            for log_shift in [has_curves.then_some(None), target.log_shift.map(Some)].into_iter().flatten() {
                let penalties = self.grid(self.plain_penalties(false), 1.0);
                self.open(self.recipe(features, log_shift, LinearSettings::smooth(Squared), &penalties));
            }
        }
        if vectors.dense > 0 && (constraints.model.is_none() || self.plan.is_named("ridge")) {
            VECTOR_KERNELS.into_iter().for_each(|kernel| self.open(self.kernels(VECTOR_LANDMARKS, kernel)));
        }
        Ok(())
    }
}

/// Curves of this size with crosses, which usually take about half of the features that they may.
fn crossed(curves: Size, most_features: usize) -> (Representation, Size) {
    let size = Size { width: curves.width + most_features / 2, stored: curves.stored + STORED_CROSSES };
    (Representation::Crossed { most_features }, size)
}
