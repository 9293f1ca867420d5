//! The settings of one model.

mod fit;

use std::{fmt, sync::Arc};

use crate::{
    datafit::Datafit,
    family::{discriminant::Shrinkage, naive_bayes::Distribution},
    predictor::neighbors::Metric,
    solve::Stop,
};

/// A model and its settings, ready to be fitted.
///
/// A linear model minimises the weighted mean of its training loss plus
/// `penalty`·(`l1_ratio`·‖w‖₁ + (1 − `l1_ratio`)/2·‖w‖²). The intercept is not penalised. A setting that does not
/// belong to the model is an error of [`fit`](Self::fit).
///
/// ```
/// use minrisk::{Data, Learner, Matrix};
///
/// let data = Data::classes(Matrix::by_rows(&[1.0, 2.0, 3.0, 4.0], 1)?, &["low", "low", "high", "high"])?;
/// let model = Learner::logistic().penalty(0.25).fit(&data)?;
/// assert_eq!(model.predict(&Matrix::by_rows(&[0.0, 5.0], 1)?)?.labels(), ["low", "high"]);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone)]
pub struct Learner {
    pub(crate) method: Method,
    pub(crate) penalty: f64,
    l1_ratio: f64,
    positive: bool,
    pub(crate) intercept: bool,
    stop: Stop,
    priors: Option<Vec<f64>>,
    pub(crate) shrinkage: Shrinkage,
    pseudo_count: f64,
    variance_share: f64,
    pub(crate) metric: Metric,
    pub(crate) by_distance: bool,
    with_errors: bool,
    /// The first setting that does not belong.
    stray: Option<&'static str>,
}

#[derive(Clone)]
pub(crate) enum Method {
    Squares,
    LeaveOneOut(Vec<f64>),
    Quantile(f64),
    Logistic,
    Poisson,
    Custom(Arc<dyn Datafit>),
    /// One kind for all columns, or one for each.
    NaiveBayes(Vec<Distribution>),
    Lda,
    Qda,
    Knn(usize),
}

impl Learner {
    fn new(method: Method) -> Self {
        Self {
            method,
            penalty: 0.0,
            l1_ratio: 0.0,
            positive: false,
            intercept: true,
            stop: Stop::default(),
            priors: None,
            shrinkage: Shrinkage::ToMeanVariance(0.0),
            pseudo_count: 1.0,
            variance_share: 1e-9,
            metric: Metric::Euclidean,
            by_distance: false,
            with_errors: false,
            stray: None,
        }
    }

    /// The training loss ½(y − η)². Of equally good fits, the shortest. Classes are fitted as one-hot targets.
    pub fn least_squares() -> Self {
        Self::new(Method::Squares)
    }

    /// Least squares plus `penalty`/2·‖w‖².
    pub fn ridge(penalty: f64) -> Self {
        Self::least_squares().penalty(penalty)
    }

    /// Ridge with whichever of these penalties has the lowest exact leave-one-out error.
    pub fn ridge_leave_one_out(penalties: &[f64]) -> Self {
        Self::new(Method::LeaveOneOut(penalties.to_vec()))
    }

    /// Least squares plus `penalty`·‖w‖₁. With a lower [`l1_ratio`](Self::l1_ratio) it is the elastic net.
    pub fn lasso(penalty: f64) -> Self {
        Self::ridge(penalty).l1_ratio(1.0)
    }

    /// The pinball loss at this level, minimised exactly; 0.5 is half the absolute loss. Its penalty is ‖w‖₁.
    pub fn quantile(level: f64) -> Self {
        Self { l1_ratio: 1.0, ..Self::new(Method::Quantile(level)) }
    }

    /// The log loss: logistic regression for two classes, and softmax for more.
    pub fn logistic() -> Self {
        Self::new(Method::Logistic)
    }

    /// Counts with the mean e^η.
    pub fn poisson() -> Self {
        Self::new(Method::Poisson)
    }

    /// A linear model with the user's own training loss.
    pub fn custom(datafit: impl Datafit + 'static) -> Self {
        Self::new(Method::Custom(Arc::new(datafit)))
    }

    /// Naive Bayes, with one kind of distribution for all columns or one for each.
    pub fn naive_bayes(kinds: &[Distribution]) -> Self {
        Self::new(Method::NaiveBayes(kinds.to_vec()))
    }

    /// Gaussian classes that share a covariance.
    pub fn lda() -> Self {
        Self::new(Method::Lda)
    }

    /// Gaussian classes, each with its own covariance.
    pub fn qda() -> Self {
        Self::new(Method::Qda)
    }

    /// The votes or the mean of the nearest rows. Ties go to the lowest row, and a row's weight scales its vote.
    pub fn knn(neighbors: usize) -> Self {
        Self::new(Method::Knn(neighbors))
    }

    /// For linear models, the strength of the penalty. The default is none.
    pub fn penalty(self, penalty: f64) -> Self {
        Self { penalty, ..self.only_if("penalty", |m| m.is_iterative() || matches!(m, Method::Quantile(_))) }
    }

    /// For linear models, the share of the penalty that is ‖w‖₁.
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        Self { l1_ratio, ..self.only_if("l1_ratio", Method::is_iterative) }
    }

    /// For linear models, whether coefficients must not be negative.
    pub fn positive(self, positive: bool) -> Self {
        Self { positive, ..self.only_if("positive", Method::is_iterative) }
    }

    /// For linear models, whether there is an intercept. The default is yes.
    pub fn intercept(self, intercept: bool) -> Self {
        Self {
            intercept,
            ..self
                .only_if("intercept", |m| m.is_iterative() || matches!(m, Method::Quantile(_) | Method::LeaveOneOut(_)))
        }
    }

    /// For linear models, how far above its minimum the objective may stay, as a share of it. The default is 10⁻¹⁴.
    pub fn tolerance(self, gap: f64) -> Self {
        Self { stop: Stop { gap, ..self.stop }, ..self.only_if("tolerance", Method::is_iterative) }
    }

    /// For linear models, after how many steps to give up with a warning. The default is 1000.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { stop: Stop { iterations, ..self.stop }, ..self.only_if("iterations", Method::is_iterative) }
    }

    /// For generative models, P(y) in the order of the labels, in place of the classes' shares.
    pub fn priors(self, priors: &[f64]) -> Self {
        Self {
            priors: Some(priors.to_vec()),
            ..self.only_if("priors", |m| matches!(m, Method::NaiveBayes(_) | Method::Lda | Method::Qda))
        }
    }

    /// For LDA and QDA, how far from 0 to 1 a covariance moves toward its mean variance times the identity.
    pub fn shrinkage(self, amount: f64) -> Self {
        Self {
            shrinkage: Shrinkage::ToMeanVariance(amount),
            ..self.only_if("shrinkage", |m| matches!(m, Method::Lda | Method::Qda))
        }
    }

    /// For LDA and QDA, shrinks correlations by the amount of Ledoit and Wolf.
    pub fn automatic_shrinkage(self) -> Self {
        Self { shrinkage: Shrinkage::LedoitWolf, ..self.shrinkage(0.0) }
    }

    /// For naive Bayes, what is added to every count (by default 1), and the share of a column's own variance that is
    /// added to its variance in each class (by default 10⁻⁹).
    pub fn smoothing(self, pseudo_count: f64, variance_share: f64) -> Self {
        Self { pseudo_count, variance_share, ..self.only_if("smoothing", |m| matches!(m, Method::NaiveBayes(_))) }
    }

    /// For k-NN, the distance. The default is Euclidean.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self.only_if("metric", |m| matches!(m, Method::Knn(_))) }
    }

    /// For k-NN, whether each vote is divided by its distance.
    pub fn by_distance(self, by_distance: bool) -> Self {
        Self { by_distance, ..self.only_if("by_distance", |m| matches!(m, Method::Knn(_))) }
    }

    /// For least squares, logistic and Poisson regression without a penalty, whether
    /// [`Model::coefficients`](crate::Model::coefficients) has standard errors. They take another pass over the rows.
    pub fn standard_errors(self, with_errors: bool) -> Self {
        let has_them = |m: &Method| matches!(m, Method::Squares | Method::Logistic | Method::Poisson);
        Self { with_errors, ..self.only_if("standard_errors", has_them) }
    }

    /// For this share of the rows that it was tuned on. Unless `precisely`, it stops where held-out rows cannot tell.
    pub(crate) fn retuned(&self, share: f64, precisely: bool) -> Self {
        let mut learner = self.clone();
        learner.penalty /= if self.l1_ratio > 0.0 { share.sqrt() } else { share };
        learner.stop = if precisely { self.stop } else { Stop::ROUGH };
        if let Method::Knn(count) = &mut learner.method {
            *count = (*count as f64 * share.sqrt()).ceil() as usize;
        }
        learner
    }

    fn only_if(self, setting: &'static str, belongs: impl Fn(&Method) -> bool) -> Self {
        Self { stray: self.stray.or((!belongs(&self.method)).then_some(setting)), ..self }
    }

    pub(crate) fn name(&self) -> &'static str {
        match self.method {
            Method::Squares if self.penalty == 0.0 => "least-squares",
            Method::Squares if self.l1_ratio > 0.0 => "lasso",
            Method::Squares | Method::LeaveOneOut(_) => "ridge",
            Method::Quantile(_) => "quantile",
            Method::Logistic => "logistic",
            Method::Poisson => "poisson",
            Method::Custom(_) => "custom",
            Method::NaiveBayes(_) => "naive-bayes",
            Method::Lda => "lda",
            Method::Qda => "qda",
            Method::Knn(_) => "knn",
        }
    }

    /// The setting that is usually tuned, in words.
    pub(crate) fn setting(&self) -> String {
        match (&self.method, self.shrinkage) {
            (Method::Knn(count), _) => {
                format!(
                    "{count} neighbour{}{}",
                    if *count > 1 { "s" } else { "" },
                    if self.by_distance { " by distance" } else { "" }
                )
            }
            (Method::Lda | Method::Qda, Shrinkage::ToMeanVariance(amount)) if amount > 0.0 => {
                format!("shrinkage {amount}")
            }
            (Method::NaiveBayes(_), _) if self.pseudo_count != 1.0 => format!("pseudo-count {}", self.pseudo_count),
            (Method::NaiveBayes(_), _) if self.variance_share > 1e-9 => format!("smoothing {}", self.variance_share),
            _ if self.penalty > 0.0 => {
                format!("{}penalty {:.1e}", if self.l1_ratio > 0.0 { "L1 " } else { "" }, self.penalty)
            }
            _ => String::new(),
        }
    }

    /// The name and the value of what differs between this learner and another on its path.
    pub(crate) fn tuned(&self, other: &Self) -> (&'static str, f64) {
        match (&self.method, self.shrinkage) {
            (Method::Knn(count), _) => ("neighbours", *count as f64),
            (Method::Lda | Method::Qda, Shrinkage::ToMeanVariance(amount)) => ("shrinkage", amount),
            (Method::NaiveBayes(_), _) if self.variance_share != other.variance_share => {
                ("smoothing", self.variance_share)
            }
            (Method::NaiveBayes(_), _) if self.pseudo_count != other.pseudo_count => {
                ("pseudo-count", self.pseudo_count)
            }
            _ => ("penalty", self.penalty),
        }
    }

    /// Whether the fit maximises a likelihood and nothing else, so that it has standard errors.
    pub(crate) fn is_unpenalised(&self) -> bool {
        self.penalty == 0.0
            && !self.positive
            && matches!(self.method, Method::Squares | Method::Logistic | Method::Poisson)
    }
}

impl Method {
    fn is_iterative(&self) -> bool {
        matches!(self, Self::Squares | Self::Logistic | Self::Poisson | Self::Custom(_))
    }
}

impl fmt::Debug for Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Learner({} {})", self.name(), self.setting())
    }
}
