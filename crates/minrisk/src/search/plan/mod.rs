//! Which recipes suit the data and the loss. Budgets are counted in operations, so the plan is the same everywhere.

mod vectors;

use vectors::Vectors;

use super::{
    Search,
    budget::Budget,
    recipe::{MOST_KERNEL_ROWS, Recipe, Representation},
};
use crate::{
    data::{Data, Target},
    decide::Loss,
    error::{Result, ensure, invalid},
    family::naive_bayes::Distribution,
    features::{Inputs, Term},
    learner::Learner,
    solve::MOST_PRODUCTS,
};

/// With more columns than this, features stay plain.
pub const MOST_SOURCES: usize = 250;

/// What the plan depends on.
struct Planner<'a> {
    search: &'a Search,
    loss: &'a Loss,
    /// The rows of the smallest training part.
    rows: usize,
    /// The number of plain features.
    width: usize,
    sources: usize,
    /// The number of classes, or 0 for numbers.
    classes: usize,
    /// The number of linear scores.
    scores: usize,
    /// The targets that are numbers, of the rows at hand.
    targets: &'a [f64],
    /// If sparse columns are used as they are, the mean square of a row and whether no value is negative.
    as_given: Option<(f64, bool)>,
    has_vectors: bool,
    /// The vector columns, once the recipes see them.
    vectors: Option<Vectors>,
    budget: Budget<'a>,
    recipes: Vec<Recipe>,
}

/// `inputs` is the sample that is searched on, of which a fold learns from at least `rows`.
pub fn recipes(
    search: &Search,
    loss: &Loss,
    all: &Data,
    (inputs, rows): (&Inputs, usize),
    budget: Budget,
) -> Result<Vec<Recipe>> {
    let (x, k) = (&all.x, all.target.width());
    let as_given = inputs.is_empty().then(|| {
        let (mut squares, mut lowest) = (0.0, 0.0);
        (0..x.rows()).for_each(|i| x.entries(i, |_, x| (squares, lowest) = (squares + x * x, x.min(lowest))));
        ((squares / x.rows() as f64).max(1e-100), lowest == 0.0)
    });
    let (classes, targets) = match &all.target {
        Target::Classes { .. } => (k, &[][..]),
        Target::Numbers { values, .. } => (0, &values[..]),
    };
    let width = if as_given.is_some() { x.columns() } else { inputs.plain(true, false).iter().map(Term::width).sum() };
    let (sources, scores) = (inputs.sources(), if classes == 2 { 1 } else { k });
    let (has_vectors, vectors, recipes) = (!inputs.spans.is_empty(), None, vec![]);
    let mut planner = Planner {
        search,
        loss,
        rows,
        width,
        sources,
        classes,
        scores,
        targets,
        as_given,
        has_vectors,
        vectors,
        budget,
        recipes,
    };
    let builds = search.builds_features();
    // Vectors that say nothing must not spoil what the other columns say.
    if !has_vectors || (sources > 0 && builds) {
        planner.check()?;
        planner.plain();
        if builds && (1..=MOST_SOURCES).contains(&sources) {
            planner.built(inputs, all.rows());
        }
    }
    if has_vectors {
        let vectors = Vectors::of(&inputs.spans, all.rows() * x.row_length());
        planner.vectors = Some(vectors);
        planner.width += inputs.spans.iter().map(|span| span.columns().len()).sum::<usize>();
        planner.check()?;
        planner.plain();
        if builds {
            planner.built_on(vectors, all.rows());
        }
    }
    if planner.recipes.is_empty() {
        planner.affordable("ridge")?;
    }
    Ok(planner.recipes)
}

impl Planner<'_> {
    fn check(&self) -> Result<()> {
        let Some(model) = self.search.model.as_deref() else { return Ok(()) };
        ensure!(Search::MODELS.contains(&model), "{model:?} is not a model; use one of {}", Search::MODELS.join(", "));
        match (model, self.classes) {
            ("logistic" | "naive-bayes" | "lda" | "qda", 0) => {
                Err(invalid!("{model} predicts classes, but the target is a number; use ridge, lasso or knn"))
            }
            ("quantile" | "poisson", 1..) => {
                Err(invalid!("{model} predicts numbers, but the target is a class; use logistic, lda or knn"))
            }
            ("quantile", _) if self.vectors.is_some() => Err(invalid!(
                "quantile is too slow on texts, files and vectors; use ridge, which answers the same losses"
            )),
            ("lda" | "qda", k)
                if self.vectors.is_some() && self.width.pow(2) * if model == "qda" { k } else { 1 } > MOST_PRODUCTS =>
            {
                Err(invalid!(
                    "{model} has no room for the covariances of {} features; use logistic or ridge",
                    self.width
                ))
            }
            ("knn", _) if self.search.penalty.is_some() => {
                Err(invalid!("knn has no penalty; give its neighbours instead"))
            }
            ("least-squares", _) if self.search.penalty.is_some_and(|penalty| penalty != 0.0) => {
                Err(invalid!("least-squares has no penalty; use ridge or lasso"))
            }
            _ if model != "knn" && self.search.neighbors.is_some() => {
                Err(invalid!("{model} has no neighbours; use knn"))
            }
            _ => self.affordable(model),
        }
    }

    /// An error unless the memory allows this model on plain features.
    fn affordable(&self, model: &str) -> Result<()> {
        self.budget.allows(model, self.width, if model == "qda" { self.classes } else { self.scores })
    }

    /// Whether to try this model: because the user named it, or named none and it is worth its work.
    fn wants(&self, model: &str, worth_it: bool) -> bool {
        let worth_it = worth_it && self.vectors.is_none_or(|vectors| self.suits(vectors, model));
        self.search.model.as_deref().map_or(worth_it, |named| named == model) && self.affordable(model).is_ok()
    }

    fn add(&mut self, representation: Representation, log_shift: Option<f64>, path: impl IntoIterator<Item = Learner>) {
        let (encodes, sees_vectors) =
            (self.budget.beyond.is_none(), self.has_vectors.then_some(self.vectors.is_some()));
        self.recipes.push(Recipe {
            representation,
            log_shift,
            encodes,
            sees_vectors,
            path: path.into_iter().collect(),
        });
    }

    /// The user's penalty, or else these.
    fn or_fixed(&self, penalties: impl IntoIterator<Item = f64>) -> Vec<f64> {
        self.search.penalty.map_or_else(|| penalties.into_iter().collect(), |penalty| vec![penalty])
    }

    /// Penalties that count as much as from `most` down to `least` rows, `per_decade` to a power of ten.
    fn ladder(&self, most: f64, least: f64, per_decade: f64, unit: f64) -> Vec<f64> {
        let step = |rows: f64| ((unit * rows / self.rows as f64).log10() * per_decade).round() as i32;
        self.or_fixed(
            (step(least)..=step(most).max(step(least))).rev().map(|at| 10f64.powf(f64::from(at) / per_decade)),
        )
    }

    fn counts(&self) -> Vec<Learner> {
        // Many neighbours are slow to find among many columns, and seldom near.
        let most = if self.width > 20 { 64 } else { (3 * self.rows.isqrt()).clamp(5, 256) }.min(self.rows / 2).max(1);
        let tried = [256, 161, 101, 63, 41, 25, 15, 9, 5, 3, 2, 1].into_iter().filter(|&count| count <= most);
        match self.search.neighbors {
            Some(count) => vec![Learner::knn(count)],
            None => tried.flat_map(|count| [false, true].map(|by| Learner::knn(count).by_distance(by))).collect(),
        }
    }

    fn mean_target(&self) -> f64 {
        self.targets.iter().sum::<f64>() / self.targets.len() as f64
    }

    /// The mean of ((y − mean)/unit)^power.
    fn moment(&self, power: i32, unit: f64) -> f64 {
        let mean = self.mean_target();
        self.targets.iter().map(|y| ((y - mean) / unit).powi(power)).sum::<f64>() / self.targets.len() as f64
    }

    fn deviation(&self) -> f64 {
        if self.classes > 0 { 0.5 } else { self.moment(2, 1.0).sqrt().max(1e-150) }
    }

    fn lowest_target(&self) -> f64 {
        self.budget
            .beyond
            .map_or_else(|| self.targets.iter().copied().fold(f64::MAX, f64::min), |all| all.lowest_target)
    }

    fn is_positive(&self) -> bool {
        self.classes == 0 && self.lowest_target() >= 0.0 && self.mean_target() > 0.0
    }

    fn is_skewed(&self) -> bool {
        self.is_positive() && self.moment(3, self.deviation()) > 0.7
    }

    /// What is added to a skewed target before its logarithm is taken: zeros are lifted to about the smallest usual value.
    fn log_shift(&self) -> Option<f64> {
        let mut positive: Vec<f64> = self.targets.iter().copied().filter(|&y| y > 0.0).collect();
        let (has_zeros, tenth) = (self.lowest_target() == 0.0, positive.len() / 10);
        self.is_skewed()
            .then(|| if has_zeros { *positive.select_nth_unstable_by(tenth, f64::total_cmp).1 } else { 0.0 })
    }

    fn is_count(&self) -> bool {
        self.is_positive() && self.targets.iter().all(|y| y.fract() == 0.0)
    }

    fn quantile_level(&self) -> Option<f64> {
        match *self.loss {
            Loss::Absolute => Some(0.5),
            Loss::Pinball(level) => Some(level),
            _ => None,
        }
    }

    /// The four families on the columns as they come.
    fn plain(&mut self) {
        let (n, d, k, search) = (self.rows, self.width, self.classes, self.search);
        // A setting that the user fixed means what it says of the user's own numbers.
        let given = self.as_given.is_some();
        let on = |fixed: bool, with_reference: bool| match () {
            () if given => Representation::AsGiven,
            () if with_reference || (fixed && search.plain) => Representation::Textbook { with_reference },
            () => Representation::Standard,
        };
        let linear = on(search.penalty.is_some(), search.penalty == Some(0.0));
        let unit = self.as_given.map_or(1.0, |(square, _)| square / 100.0);
        let ridges = |model: &str, unit: f64| match self.vectors {
            Some(vectors) => self.vector_penalties(vectors, model, unit),
            None => self.ladder((10.0 * n as f64).min(3e4), 0.01, if n * d < 300_000 { 2.0 } else { 1.0 }, unit),
        };
        let (logistics, ridges, poissons) = (
            ridges("logistic", unit),
            ridges("ridge", unit),
            ridges("poisson", unit * if self.is_positive() { self.mean_target() } else { 1.0 }),
        );
        let sparse =
            |top: f64| (0..7).map(move |at| top * 0.4f64.powi(at)).filter(move |&l| l > 0.1 * top / (n as f64).sqrt());
        let sees_vectors = self.vectors.is_some();
        let small = if given {
            0.1
        } else if sees_vectors {
            0.01
        } else {
            1.0
        };
        let lassos = self.or_fixed(sparse(0.4 * self.deviation() * unit.sqrt() * small));
        let may_select = !sees_vectors
            && d >= 4
            && n < 200 * d
            && n * d.min(1000) * self.scores < 3_000_000
            && search.penalty.is_none();

        if self.wants("least-squares", k == 0 && n > 2 * d && d <= 1000 && search.penalty.is_none()) {
            self.add(on(true, true), None, [Learner::least_squares()]);
        }
        if self.wants("logistic", k > 0) && !self.has_curves() {
            self.add(linear, None, logistics.iter().map(|&l| Learner::logistic().penalty(l)));
            if may_select && (search.model.is_none() || !search.plain) {
                self.add(linear, None, lassos.iter().take(4).map(|&l| Learner::logistic().penalty(l).l1_ratio(1.0)));
            }
        }
        if self.wants("ridge", true) && !self.has_curves() {
            self.add(linear, None, ridges.iter().map(|&l| Learner::ridge(l)));
        }
        if self.wants("lasso", may_select && k == 0) {
            self.add(linear, None, lassos.iter().map(|&l| Learner::lasso(l)));
        }
        if self.wants("quantile", self.quantile_level().is_some() && n.saturating_mul(d * d) < 2_000_000_000) {
            let (level, scarce) = (self.quantile_level().unwrap_or(0.5), n < 100 * d);
            let penalties = self.or_fixed([0.1, 0.03, 0.01].into_iter().filter(|_| scarce).chain([1e-2 / n as f64]));
            self.add(linear, None, penalties.iter().map(|&l| Learner::quantile(level).penalty(l)));
        }
        if self.wants("poisson", self.is_count() || self.is_skewed()) {
            self.add(linear, None, poissons.iter().map(|&l| Learner::poisson().penalty(l)));
        }

        let own_setting = |model: &str, tried: &[f64]| match search.penalty {
            Some(penalty) if search.model.as_deref() == Some(model) => vec![penalty],
            _ => tried.to_vec(),
        };
        let gaussian = if search.model.is_some() { linear } else { on(false, false) };
        if self.wants("lda", k > 0 && (d <= 1500 || sees_vectors)) {
            let amounts = own_setting("lda", &[0.0, 0.01, 0.1, 0.3, 0.6, 0.9][usize::from(sees_vectors)..]);
            self.add(gaussian, None, amounts.into_iter().map(|amount| Learner::lda().shrinkage(amount)));
        }
        if self.wants("qda", k > 0 && d <= 1500 && (n + d) * k * d * d < 3_000_000_000) {
            let amounts = own_setting("qda", &[0.0, 0.01, 0.1, 0.3, 0.7]);
            self.add(gaussian, None, amounts.into_iter().map(|amount| Learner::qda().shrinkage(amount)));
        }
        if self.wants("naive-bayes", k > 0) {
            let counts = self.as_given.is_some_and(|(_, positive)| positive)
                || self.vectors.is_some_and(|vectors| vectors.is_sparse);
            let naive =
                Learner::naive_bayes(&[if counts { Distribution::Multinomial } else { Distribution::Gaussian }]);
            let path: Vec<Learner> = match own_setting("naive-bayes", &[])[..] {
                [pseudo_count] => vec![naive.smoothing(pseudo_count, 1e-9)],
                _ if counts => [1.0, 0.1, 0.01].map(|count| naive.clone().smoothing(count, 1e-9)).into(),
                _ => [1e-9, 0.01, 0.3].map(|share| naive.clone().smoothing(1.0, share)).into(),
            };
            self.add(if given { Representation::AsGiven } else { Representation::Coded }, None, path);
        }
        if self.wants("knn", true) {
            self.add(on(search.neighbors.is_some(), false), None, self.counts());
        }
    }

    /// Linear models and neighbours on built features. `at_hand` rows are in memory.
    fn built(&mut self, inputs: &Inputs, at_hand: usize) {
        let (n, sources, scores) = (self.rows, self.sources, self.scores);
        if n < 20 {
            return;
        }
        // A likelihood costs some tens of Gram matrices for each score, and least squares one in all.
        let likely = self.classes > 0 && n * sources * scores < 3_000_000 && scores <= 30;
        let mut families = vec![];
        if self.wants("logistic", likely) {
            families.push((Learner::logistic(), None, 0.3));
        }
        if self.wants("ridge", !likely) {
            families.push((Learner::least_squares(), None, 1.0));
            families.extend(self.log_shift().map(|shift| (Learner::least_squares(), Some(shift), 1.0)));
        }
        if self.wants("poisson", self.is_skewed()) && self.is_positive() {
            families.push((Learner::poisson(), None, self.mean_target()));
        }
        let crossable = n * sources * sources < 600_000_000;
        let splines = inputs.additive(false, false).iter().map(Term::width).sum();
        let spare = self.budget.most_features(if likely { scores } else { 1 }).saturating_sub(splines);
        for (learner, log_shift, unit) in families.iter().filter(|_| spare > 0) {
            let path: Vec<Learner> =
                self.ladder(300.0, 0.1, 2.0, *unit).iter().map(|&l| learner.clone().penalty(l)).collect();
            if log_shift.is_none() || !crossable {
                self.add(Representation::Additive, *log_shift, path.clone());
            }
            let room = if likely { 1200 / scores.isqrt() } else { 2000 }.min(n).min(spare);
            if crossable && n >= 100 {
                self.add(Representation::Crossed { room }, *log_shift, path);
            }
        }
        if let Some(level) = self.quantile_level().filter(|_| self.wants("quantile", n * sources * sources < 5_000_000))
        {
            let penalties = self.ladder(10.0, 1.0, 1.0, 0.5);
            self.add(Representation::Coarse, None, penalties.iter().map(|&l| Learner::quantile(level).penalty(l)));
        }
        if self.wants("knn", true) && sources > 1 {
            self.add(Representation::Scaled, None, self.counts());
        }
        if self.wants("ridge", true) && sources > 1 {
            // Mapping a row and adding it to the Gram matrix costs landmarks², and few columns need few landmarks.
            let landmarks = (25_000_000_000 / n).isqrt().min(100 * sources).min(1200).min(n);
            let landmarks = landmarks.min(self.budget.most_dense_features((5 * n).max(at_hand.min(MOST_KERNEL_ROWS))));
            for (breadth, least) in [(0.3, 0.01), (2.0, 1e-5)] {
                let path: Vec<Learner> =
                    self.ladder(1e3 * least, least, 1.5, 1.0).into_iter().map(Learner::ridge).collect();
                self.add(Representation::Kernel { landmarks, breadth }, None, path);
            }
        }
    }
}
