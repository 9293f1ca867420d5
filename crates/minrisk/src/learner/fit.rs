//! From a learner's settings to its family's fit, and from that to a model.

use std::sync::Arc;

use super::{Learner, Method};
use crate::{
    data::Data,
    decide::Loss,
    error::{Result, ensure},
    family::{
        Fit, Setup,
        discriminant::{self, Shrinkage},
        erm,
        leave_one_out::LeaveOneOut,
        likelihood, log_priors,
        naive_bayes::Tallies,
        standard_errors::standard_errors,
    },
    features::Features,
    matrix::Grid,
    model::{Fitted, Member, Model},
    predictor::{
        Linear, Neighbors, Predictor,
        neighbors::{Index, Strategy},
    },
    random::spread,
    risk::Noise,
    solve::Penalty,
};

impl Learner {
    /// Fits the model to the columns as they are. It decides by zero-one loss for classes, by its own pinball loss if it
    /// is a quantile, and otherwise by squared loss, until it is given [another](Model::with_loss).
    pub fn fit(&self, data: &Data) -> Result<Model> {
        Ok(Self::fit_path(std::slice::from_ref(self), data)?.remove(0))
    }

    /// Fits learners that differ only in penalty, shrinkage, smoothing or neighbours, sharing their work. Penalties are
    /// quickest from the largest down. Learners with a [custom](Self::custom) loss must be clones of one.
    ///
    /// ```
    /// use minrisk::{Data, Learner, Matrix};
    ///
    /// let data = Data::numbers(Matrix::by_rows(&[-1.0, 1.0], 1)?, &[-2.0, 2.0])?;
    /// let path = Learner::fit_path(&[3.0, 1.5, 0.5].map(Learner::lasso), &data)?;
    /// assert_eq!(path.iter().map(|model| model.coefficients()[1].estimate).collect::<Vec<_>>(), [0.0, 0.5, 1.5]);
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn fit_path(path: &[Self], data: &Data) -> Result<Vec<Model>> {
        let shares_work = |pair: &[Self]| pair[0].shares_work_with(&pair[1]);
        ensure!(
            path.windows(2).all(shares_work),
            "a path's learners may differ only in penalty, shrinkage, smoothing or neighbours"
        );
        let data = &*data.weighty();
        Self::train_path(path, data, None)?
            .into_iter()
            .zip(path)
            .map(|(fit, learner)| learner.model(data, fit?))
            .collect()
    }

    fn shares_work_with(&self, other: &Self) -> bool {
        let same_method = match (&self.method, &other.method) {
            (Method::LeaveOneOut(_), _) => false,
            (Method::Quantile(a), Method::Quantile(b)) => a == b,
            (Method::Custom(a), Method::Custom(b)) => Arc::ptr_eq(a, b),
            (Method::NaiveBayes(a), Method::NaiveBayes(b)) => a == b,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        let rest = |l: &Self| (l.intercept, l.stop, l.metric, l.shrinkage == Shrinkage::LedoitWolf);
        same_method && rest(self) == rest(other)
    }

    fn model(&self, data: &Data, Fit { predictor, warnings, .. }: Fit) -> Result<Model> {
        let loss = match self.method {
            _ if data.target.is_classes() => Loss::ZeroOne,
            Method::Quantile(level) => Loss::Pinball(level),
            _ => Loss::Squared,
        };
        let mut fitted =
            Fitted { name: self.name().into(), setting: self.setting(), warnings, ..Fitted::new(data, loss, vec![]) };
        if let Some(priors) = &self.priors {
            fitted.priors = log_priors(&fitted.priors, Some(priors))?.into_iter().map(f64::exp).collect();
        }
        if self.with_errors && self.is_unpenalised() && fitted.warnings.is_empty() {
            fitted.standard_errors = self.errors_of(data, &predictor)?;
        }
        if let (Predictor::Linear(linear), false) = (&predictor, data.target.is_classes()) {
            // The residuals of some rows let a mean answer other losses.
            let sample = data.select(&spread(data.rows(), 2000, 0));
            let (answer, weights): (_, Vec<f64>) =
                (linear.conditional(&sample.x)?, (0..sample.rows()).map(|i| sample.weight(i)).collect());
            let residuals =
                |k| sample.target.output(k).iter().zip(answer.output(k)).map(|(y, a)| y - a).collect::<Vec<_>>();
            fitted.noise = (0..data.target.width()).map(|k| Noise::even(&residuals(k), &weights)).collect();
        }
        fitted.members = vec![Member::of(Features::Identity, predictor)];
        Ok(Model::new(fitted))
    }

    /// The standard errors of an unpenalised fit to these rows.
    pub(crate) fn errors_of(&self, data: &Data, predictor: &Predictor) -> Result<Option<Grid>> {
        let Predictor::Linear(linear) = predictor else { return Ok(None) };
        standard_errors(data, linear, self.intercept, &vec![0.0; data.x.columns()])
    }

    /// The predictor alone.
    #[doc(hidden)]
    pub fn train(&self, data: &Data, start: Option<&Linear>) -> Result<Fit> {
        Self::train_path(std::slice::from_ref(self), data, start)?.remove(0)
    }

    /// The predictors of learners that differ only in penalty, shrinkage, smoothing or neighbours, which share their work.
    #[doc(hidden)]
    pub fn train_path(path: &[Self], data: &Data, start: Option<&Linear>) -> Result<Vec<Result<Fit>>> {
        let Some(first) = path.first() else { return Ok(vec![]) };
        let penalties = path.iter().map(Self::checked_penalty).collect::<Result<Vec<_>>>()?;
        let (data, setup) = (&*data.weighty(), Setup { intercept: first.intercept, stop: first.stop, start });
        let each = |fit: &dyn Fn(&Self) -> Result<Fit>| Ok(path.iter().map(fit).collect());
        let fits = match &first.method {
            Method::Squares => erm::squares(data, &penalties, setup)?,
            Method::Logistic => likelihood::logistic(data, &penalties, setup)?,
            Method::Poisson => likelihood::poisson(data, &penalties, setup)?,
            Method::Custom(datafit) => likelihood::custom(data, &**datafit, &penalties, setup)?,
            Method::Quantile(level) => {
                return each(&|learner| erm::quantile(data, *level, learner.penalty, setup.intercept));
            }
            Method::LeaveOneOut(ridges) => {
                let all = LeaveOneOut::of(data, ridges, setup.intercept, false)?;
                vec![Fit::direct(Predictor::Linear(all.fit(
                    data,
                    ridges[all.best(data.target.width())],
                    setup.intercept,
                )?))]
            }
            Method::NaiveBayes(kinds) => {
                let kinds = if let [kind] = kinds[..] { vec![kind; data.x.columns()] } else { kinds.clone() };
                let tallies = Tallies::of(data, &kinds)?;
                let naive = |l: &Self| tallies.predictor(&kinds, l.pseudo_count, l.variance_share, l.priors.as_deref());
                return each(&|learner| Ok(Fit::direct(Predictor::Naive(naive(learner)?))));
            }
            Method::Lda => {
                let moments = discriminant::pooled_moments(data, first.shrinkage)?;
                return each(&|learner| discriminant::linear(&moments, learner.shrinkage, learner.priors.as_deref()));
            }
            Method::Qda => {
                let (scatters, labels) =
                    (discriminant::class_scatters(data, first.shrinkage)?, data.class_codes("QDA")?.1);
                return each(&|learner| {
                    discriminant::quadratic(&scatters, labels, learner.shrinkage, learner.priors.as_deref())
                });
            }
            Method::Knn(_) => {
                data.in_memory("knn")?;
                let (index, n) = (Arc::new(Index::new(&data.x, first.metric, Strategy::Auto)?), data.rows());
                let all: Vec<u32> = (0..n as u32).collect();
                return each(&|learner| {
                    let Method::Knn(count) = learner.method else { unreachable!("a path has one method") };
                    ensure!(
                        (1..=n).contains(&count),
                        "{count} neighbours were asked for, but there are {n} training rows"
                    );
                    let (target, weights) = (data.target.select(&all), data.weights.as_deref().map(<[f64]>::to_vec));
                    Ok(Fit::direct(Predictor::Neighbors(Neighbors {
                        index: index.clone(),
                        target,
                        weights,
                        count,
                        by_distance: learner.by_distance,
                    })))
                });
            }
        };
        Ok(fits.into_iter().map(Ok).collect())
    }

    fn checked_penalty(&self) -> Result<Penalty> {
        let (penalty, ratio) = (self.penalty, self.l1_ratio);
        ensure!(
            self.stray.is_none(),
            "{} has no setting `{}`; leave it out",
            self.name(),
            self.stray.unwrap_or_default()
        );
        ensure!((0.0..=1e300).contains(&penalty), "the penalty must be finite and not negative, not {penalty}");
        ensure!((0.0..=1.0).contains(&ratio), "the L1 ratio must lie from 0 to 1, not {ratio}");
        ensure!(self.stop.gap >= 0.0, "the tolerance must not be negative, not {}", self.stop.gap);
        Ok(Penalty { l1: penalty * ratio, l2: penalty * (1.0 - ratio), positive: self.positive })
    }
}
