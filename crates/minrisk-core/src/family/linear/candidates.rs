//! The linear models that a search tries, and their penalties. A limit on work is about a second on one fold.

use super::LinearSettings;
use crate::{
    decide::Action,
    error::{Result, ensure},
    family::{
        plan::{MOST_SOURCES, Plan, Stage, Vectors},
        recipe::{MOST_KERNEL_ROWS, Recipe, Representation},
    },
    features::Term,
    objective::{Logistic, Poisson, Squared},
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
/// Mapping a row and adding it to the Gram matrix costs landmarks².
const KERNEL_WORK: usize = 25_000_000_000;
/// Few columns need few landmarks, and the factor of the Gram matrix limits them too.
const LANDMARKS_OF_A_SOURCE: usize = 100;
const MOST_LANDMARKS: usize = 1200;
const MOST_VECTOR_LANDMARKS: usize = 2000;
/// The mapped vectors of all folds are held at once: 560 MB.
const MOST_MAPPED_VALUES: usize = 70_000_000;

/// L1 penalties start where about the strongest column enters, and fall by this factor seven times.
const LASSO_STEP: f64 = 0.4;
/// Selecting columns pays only among a few, and with at most this many rows for each.
const FEWEST_TO_SELECT: usize = 4;
const SELECTING_ROWS_A_COLUMN: usize = 200;
/// With fewer rows than this for each column, quantile regression also tries these L1 penalties.
const SCARCE_ROWS_A_COLUMN: usize = 100;
const QUANTILE_PENALTIES: [f64; 3] = [0.1, 0.03, 0.01];
/// Least squares without a penalty is tried, and a lasso's work is counted, up to this many features.
const MOST_UNPENALISED: usize = 1000;

/// Rows times columns times scores, for a likelihood on splines or an L1 penalty: each takes tens of Gram matrices.
const ITERATIVE_WORK: usize = 3_000_000;
/// The same for logistic regression on dense vectors.
const VECTOR_LOGISTIC_WORK: usize = 50_000_000;
/// Past this many scores, the Hessians of a softmax on splines no longer fit beside each other.
const MOST_SPLINE_SCORES: usize = 30;
/// Rows times columns², for the interior point method of quantile regression: on plain features, and on splines.
const QUANTILE_WORK: usize = 2_000_000_000;
const QUANTILE_SPLINE_WORK: usize = 5_000_000;
/// The same for scoring every pair of columns as a cross: alone, and beside vectors.
const CROSSING_WORK: usize = 600_000_000;
const VECTOR_CROSSING_WORK: usize = 100_000_000;
/// With fewer rows, a cross that seems to help does so by chance.
const FEWEST_TO_CROSS: usize = 100;
/// The most features of crosses: for least squares, for a likelihood of one score, and beside vectors.
const MOST_CROSSES: usize = 2000;
const MOST_LIKELIHOOD_CROSSES: usize = 1200;
const MOST_VECTOR_CROSSES: usize = 600;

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
    fn add(
        &mut self,
        representation: Representation,
        log_shift: Option<f64>,
        settings: LinearSettings,
        penalties: &[f64],
    ) {
        // On vectors, the penalties that overfit are by far the slowest for an iterative solver.
        let is_iterative =
            |vectors: Vectors| settings.method.is_smooth() && (vectors.any_sparse || !settings.method.is_squared());
        let stops_early = self.plan.vectors.is_some_and(is_iterative);
        let path = LinearSettings { with_errors: true, ..settings }.path(penalties);
        self.recipes.push(Recipe { log_shift, stops_early, ..self.plan.recipe(representation, path) });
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
        self.wants_likelihood("logistic", worth_it && classes > 0 && vectors.is_none_or(suits))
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
        let (plain, is_table, is_free) =
            (plan.plain_for_penalty(), plan.vectors.is_none(), constraints.penalty.is_none());
        // Sparse columns are not standardised. A row's squares count as those of a hundred columns that are.
        let unit = plan.sparse.map_or(1.0, |sparse| sparse.mean_square / 100.0);
        let lassos = self.lasso_penalties(unit);
        let may_select = is_table
            && is_free
            && d >= FEWEST_TO_SELECT
            && n < SELECTING_ROWS_A_COLUMN * d
            && n * d.min(MOST_UNPENALISED) * plan.scores < ITERATIVE_WORK;
        let with_l1 = |settings| LinearSettings { l1_ratio: 1.0, ..settings };

        if self
            .wants_squares("least-squares", is_table && is_free && classes == 0 && n > 2 * d && d <= MOST_UNPENALISED)?
        {
            self.add(plan.plain(true, true), None, LinearSettings::smooth(Squared), &[0.0]);
        }
        if self.wants_logistic(true)? && !self.has_curves() {
            self.add(plain, None, LinearSettings::smooth(Logistic), &self.grid(self.plain_penalties(true), unit));
            if may_select && (constraints.model.is_none() || !constraints.plain) {
                // The weaker penalties are slow, and select no more than the L2 penalty does.
                self.add(plain, None, with_l1(LinearSettings::smooth(Logistic)), &lassos[..lassos.len().min(4)]);
            }
        }
        if self.wants_ridge(true)? && !self.has_curves() {
            self.add(plain, None, LinearSettings::smooth(Squared), &self.grid(self.plain_penalties(false), unit));
        }
        if self.wants_squares("lasso", may_select && classes == 0)? {
            self.add(plain, None, with_l1(LinearSettings::smooth(Squared)), &lassos);
        }
        if self
            .wants_quantile(is_table && self.quantile_level().is_some() && n.saturating_mul(d * d) < QUANTILE_WORK)?
        {
            // The last penalty only makes the answer unique.
            let penalties =
                QUANTILE_PENALTIES.into_iter().filter(|_| n < SCARCE_ROWS_A_COLUMN * d).chain([1e-2 / n as f64]);
            self.add(
                plain,
                None,
                LinearSettings::quantile(self.quantile_level().unwrap_or(0.5)),
                &self.or_fixed(penalties),
            );
        }
        if self.wants_likelihood("poisson", is_table && (target.is_count || target.log_shift.is_some()))? {
            let penalties = self.grid(self.plain_penalties(false), unit * target.positive_mean.unwrap_or(1.0));
            self.add(plain, None, LinearSettings::smooth(Poisson), &penalties);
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
        let Plan { rows: n, classes, scores, target, .. } = *self.plan;
        let sources = self.plan.sources();
        let by_likelihood = classes > 0 && n * sources * scores < ITERATIVE_WORK && scores <= MOST_SPLINE_SCORES;
        if self.wants_logistic(by_likelihood)? {
            // The Hessian of the log loss is at most a quarter.
            self.add_splines(LinearSettings::smooth(Logistic), None, 0.3, by_likelihood);
        }
        if self.wants_ridge(!by_likelihood)? {
            for log_shift in [None].into_iter().chain(target.log_shift.map(Some)) {
                self.add_splines(LinearSettings::smooth(Squared), log_shift, 1.0, by_likelihood);
            }
        }
        if let (true, Some(mean)) =
            (self.wants_likelihood("poisson", target.log_shift.is_some())?, target.positive_mean)
        {
            self.add_splines(LinearSettings::smooth(Poisson), None, mean, by_likelihood);
        }
        if let (true, Some(level)) =
            (self.wants_quantile(n * sources * sources < QUANTILE_SPLINE_WORK)?, self.quantile_level())
        {
            self.add(Representation::Coarse, None, LinearSettings::quantile(level), &self.grid(QUANTILE_SPLINES, 0.5));
        }
        if self.wants_ridge(true)? && sources > 1 {
            let landmarks = (KERNEL_WORK / n).isqrt().min(LANDMARKS_OF_A_SOURCE * sources).min(MOST_LANDMARKS).min(n);
            self.add_kernels(landmarks, KERNELS);
        }
        Ok(())
    }

    fn add_splines(&mut self, settings: LinearSettings, log_shift: Option<f64>, unit: f64, by_likelihood: bool) {
        let Plan { rows: n, scores, inputs, budget, .. } = *self.plan;
        let splines = inputs.additive(false, false).iter().map(Term::width).sum();
        let spare = budget.most_features(if by_likelihood { scores } else { 1 }).saturating_sub(splines);
        let (penalties, may_cross) = (self.grid(SPLINES, unit), n * inputs.sources().pow(2) < CROSSING_WORK);
        if spare > 0 && (log_shift.is_none() || !may_cross) {
            self.add(Representation::Additive, log_shift, settings.clone(), &penalties);
        }
        if spare > 0 && may_cross && n >= FEWEST_TO_CROSS {
            let most = if by_likelihood { MOST_LIKELIHOOD_CROSSES / scores.isqrt() } else { MOST_CROSSES };
            self.add(
                Representation::Crossed { most_features: most.min(n).min(spare) },
                log_shift,
                settings,
                &penalties,
            );
        }
    }

    /// The most rows whose mapped features are held at once: those of five folds, or of the last fit.
    fn mapped_rows(&self) -> usize {
        (5 * self.plan.rows).max(self.plan.rows_in_memory.min(MOST_KERNEL_ROWS))
    }

    fn add_kernels(&mut self, landmarks: usize, kernels: [(f64, Penalties); 2]) {
        let landmarks = landmarks.min(self.plan.budget.most_dense_features(self.mapped_rows()));
        for (breadth, penalties) in kernels {
            let penalties = self.grid(penalties, 1.0);
            self.add(Representation::Kernel { landmarks, breadth }, None, LinearSettings::smooth(Squared), &penalties);
        }
    }

    /// Curves of the other columns beside the vectors, and a kernel map of all that is dense.
    fn built_with_vectors(&mut self, vectors: Vectors) -> Result<()> {
        let Plan { rows: n, scores, constraints, target, rows_in_memory, .. } = *self.plan;
        let (sources, has_curves) = (self.plan.sources(), self.has_curves());
        let representation = if !has_curves {
            Representation::Standard
        } else if n >= FEWEST_TO_CROSS && scores <= MANY_CLASSES && n * sources * sources < VECTOR_CROSSING_WORK {
            Representation::Crossed { most_features: n.min(MOST_VECTOR_CROSSES) }
        } else {
            Representation::Additive
        };
        if has_curves && self.wants_logistic(true)? {
            self.add(
                representation,
                None,
                LinearSettings::smooth(Logistic),
                &self.grid(self.plain_penalties(true), 1.0),
            );
        }
        if self.wants_ridge(true)? {
            for log_shift in [has_curves.then_some(None), target.log_shift.map(Some)].into_iter().flatten() {
                let penalties = self.grid(self.plain_penalties(false), 1.0);
                self.add(representation, log_shift, LinearSettings::smooth(Squared), &penalties);
            }
        }
        if vectors.dense > 0 && sources <= MOST_SOURCES && (constraints.model.is_none() || self.plan.is_named("ridge"))
        {
            let landmarks = (MOST_MAPPED_VALUES / self.mapped_rows()).min(MOST_VECTOR_LANDMARKS).min(rows_in_memory);
            self.add_kernels(landmarks, VECTOR_KERNELS);
        }
        Ok(())
    }
}
