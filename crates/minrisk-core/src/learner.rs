//! From a learner's settings to its family's fit, and from that to a model.

use crate::{
    data::Data,
    dataset::Dataset,
    decide::Loss,
    error::{Result, ensure},
    family::{Estimate, Fit, Learner, Predictor, Settings, log_priors},
    features::Features,
    model::{Fitted, Member, Model},
    random::spread,
    risk::Noise,
};

/// The residuals of so many rows let a mean answer other losses. Their quantiles are good to about a point.
const RESIDUAL_ROWS: usize = 2000;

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
        fit_path(path, &Dataset::new(data.clone()))
    }
}

/// [`Learner::fit`], on rows that may lie in [partitions](crate::partitions::Partitions).
pub fn fit_dataset(learner: &Learner, dataset: &Dataset) -> Result<Model> {
    Ok(fit_path(std::slice::from_ref(learner), dataset)?.remove(0))
}

fn fit_path(path: &[Learner], dataset: &Dataset) -> Result<Vec<Model>> {
    let path = path.iter().map(Learner::checked).collect::<Result<Vec<_>>>()?;
    ensure!(
        path.windows(2).all(|pair| pair[0].shares_work_with(&pair[1])),
        "a path's learners may differ only in penalty, shrinkage, smoothing or neighbours"
    );
    let fits = if path.is_empty() { vec![] } else { Settings::fit_path(&path, dataset, None)? };
    fits.into_iter().zip(&path).map(|(fit, settings)| model(settings, dataset, fit?)).collect()
}

fn model(settings: &Settings, dataset: &Dataset, Fit { form: predictor, warnings }: Fit<Predictor>) -> Result<Model> {
    let loss = match settings.estimate() {
        _ if dataset.has_classes() => Loss::ZeroOne,
        Estimate::Quantile(level) => Loss::Pinball(level),
        Estimate::Distribution | Estimate::Mean | Estimate::PositiveMean | Estimate::Unknown => Loss::Squared,
    };
    let mut fitted =
        Fitted { name: settings.name().into(), setting: settings.setting(), warnings, ..Fitted::new(dataset, loss) };
    if let Some(priors) = settings.priors() {
        fitted.priors = log_priors(&fitted.priors, Some(priors))?.into_iter().map(f64::exp).collect();
    }
    if settings.gives_standard_errors() && fitted.warnings.is_empty() {
        fitted.standard_errors = settings.standard_errors(dataset, &predictor)?;
    }
    if let Some(data) = dataset.in_memory().filter(|_| !dataset.has_classes() && !predictor.gives_distribution()) {
        let sample = data.select(&spread(data.rows(), RESIDUAL_ROWS, 0));
        let (answer, weights): (_, Vec<f64>) =
            (predictor.answer(&sample.x)?, (0..sample.rows()).map(|i| sample.weight(i)).collect());
        let residuals =
            |k| sample.target.output(k).iter().zip(answer.output(k)).map(|(y, a)| y - a).collect::<Vec<_>>();
        fitted.noise = (0..data.target.width()).map(|k| Noise::even(&residuals(k), &weights)).collect();
    }
    fitted.members = vec![Member::new(Features::Identity, predictor)];
    Ok(Model::new(fitted))
}
