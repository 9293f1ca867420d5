//! The linear models among a [`Learner`]'s constructors and settings.

use super::{Linear, LinearSettings, Solved, settings::Method};
use crate::{
    dataset::Dataset,
    error::{Result, invalid},
    family::{learner::Learner, list::Settings},
    objective::{AnyObjective, Datafit, Logistic, Poisson, Squared, Tweedie},
};

impl Learner {
    /// The training loss ½(y − η)². Of equally good fits, the shortest. Classes are fitted as one-hot targets.
    pub fn least_squares() -> Self {
        Self::linear(LinearSettings::smooth(Squared))
    }

    /// Least squares plus `penalty`/2·‖w‖².
    pub fn ridge(penalty: f64) -> Self {
        Self::least_squares().penalty(penalty)
    }

    /// Ridge with whichever of these penalties has the lowest exact leave-one-out error.
    pub fn ridge_leave_one_out(penalties: &[f64]) -> Self {
        Self::linear(LinearSettings::new(Method::LeaveOneOut(penalties.to_vec())))
    }

    /// Least squares plus `penalty`·‖w‖₁. With a lower [`l1_ratio`](Self::l1_ratio) it is the elastic net.
    pub fn lasso(penalty: f64) -> Self {
        Self::ridge(penalty).l1_ratio(1.0)
    }

    /// The pinball loss at this level, minimised exactly; 0.5 is half the absolute loss. Its penalty is ‖w‖₁.
    pub fn quantile(level: f64) -> Self {
        Self::linear(LinearSettings::quantile(level))
    }

    /// The log loss: logistic regression for two classes, and softmax for more.
    pub fn logistic() -> Self {
        Self::linear(LinearSettings::smooth(Logistic))
    }

    /// Counts with the mean e^η.
    pub fn poisson() -> Self {
        Self::linear(LinearSettings::smooth(Poisson))
    }

    /// Amounts above 0 with the mean e^η, whose noise grows in step with it.
    pub fn gamma() -> Self {
        Self::tweedie(2.0)
    }

    /// Amounts with the mean e^η, whose variance is this power of it. From 1 to 2 they may often be 0, as claims are.
    ///
    /// ```
    /// use minrisk::{Data, Learner, Matrix};
    ///
    /// let data = Data::numbers(Matrix::by_rows(&[0.0, 0.0, 1.0, 1.0], 1)?, &[0.0, 2.0, 0.0, 8.0])?;
    /// assert!((Learner::tweedie(1.5).fit(&data)?.coefficients()[1].estimate - 4f64.ln()).abs() < 1e-6);
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn tweedie(power: f64) -> Self {
        Self::linear(LinearSettings::smooth(AnyObjective::of_power(power)))
    }

    /// The same with the mean η, which must stay above 0 on every training row.
    pub fn tweedie_identity(power: f64) -> Self {
        Self::linear(LinearSettings::smooth(Tweedie { power, is_exponential: false }))
    }

    /// A linear model with the user's own training loss.
    pub fn custom(datafit: impl Datafit + 'static) -> Self {
        Self::linear(LinearSettings::smooth(AnyObjective::custom(datafit)))
    }

    /// For linear models, the strength of the penalty. The default is none.
    pub fn penalty(self, penalty: f64) -> Self {
        self.set_linear("penalty", |method| !matches!(method, Method::LeaveOneOut(_)), |own| own.penalty = penalty)
    }

    /// For linear models, the share of the penalty that is ‖w‖₁.
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        self.set_linear("l1_ratio", Method::is_smooth, |own| own.l1_ratio = l1_ratio)
    }

    /// For linear models, whether coefficients must not be negative.
    pub fn positive(self, positive: bool) -> Self {
        self.set_linear("positive", Method::is_smooth, |own| own.non_negative = if positive { usize::MAX } else { 0 })
    }

    /// For linear models, whether there is an intercept. The default is yes.
    pub fn intercept(self, intercept: bool) -> Self {
        self.set_linear("intercept", |_| true, |own| own.intercept = intercept)
    }

    /// For linear models, how far above its minimum the objective may stay, as a share of it. The default is 10⁻¹⁴.
    pub fn tolerance(self, gap: f64) -> Self {
        self.set_linear("tolerance", Method::is_smooth, |own| own.stop.gap = gap)
    }

    /// For linear models, after how many steps to give up with a warning. The default is 1000.
    pub fn iterations(self, iterations: usize) -> Self {
        self.set_linear("iterations", Method::is_smooth, |own| own.stop.iterations = iterations)
    }

    /// For least squares, logistic and Poisson regression without a penalty, whether
    /// [`Model::coefficients`](crate::Model::coefficients) has standard errors. They take another pass over the rows.
    pub fn standard_errors(self, with_errors: bool) -> Self {
        self.set_linear("standard_errors", Method::has_standard_errors, |own| own.with_errors = with_errors)
    }

    fn linear(settings: LinearSettings) -> Self {
        Self::new(Settings::Linear(settings))
    }

    fn set_linear(
        self,
        name: &'static str,
        has_it: fn(&Method) -> bool,
        change: impl FnOnce(&mut LinearSettings),
    ) -> Self {
        self.set(name, |settings| {
            let Settings::Linear(own) = settings else { return None };
            has_it(&own.method).then(|| change(own))
        })
    }
}

/// The fits of linear learners that differ only in penalty, with what scikit-learn's attributes need of them.
///
/// ```
/// use minrisk_core::{Data, Learner, Matrix, dataset::Dataset, family::linear::solve_path};
///
/// let dataset = Dataset::new(Data::numbers(Matrix::by_rows(&[-1.0, 1.0], 1)?, &[-2.0, 2.0])?);
/// let solved = solve_path(&[Learner::lasso(0.5)], &dataset, None)?.remove(0);
/// assert_eq!((solved.linear.w.row(0), solved.duality_gaps(&dataset)?), (&[1.5][..], vec![0.0]));
/// # Ok::<(), minrisk_core::Error>(())
/// ```
pub fn solve_path(path: &[Learner], dataset: &Dataset, start: Option<&Linear>) -> Result<Vec<Solved>> {
    let own = |learner: &Learner| {
        let Settings::Linear(own) = learner.checked()? else { return Err(invalid!("{learner:?} is not linear")) };
        Ok(own)
    };
    LinearSettings::solve(&path.iter().map(own).collect::<Result<Vec<_>>>()?, dataset, start)
}
