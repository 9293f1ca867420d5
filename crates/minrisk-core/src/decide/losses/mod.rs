//! The losses that a user decides by, one to a file, and their list.

mod absolute;
mod balanced;
mod costs;
mod function;
mod gamma;
mod log;
mod percentage;
mod pinball;
mod poisson;
mod squared;
mod tweedie;
mod zero_one;

use std::{fmt, str::FromStr, sync::Arc};

use super::definition::{Definition, Parameter, pairwise};
use crate::error::{Error, Result, invalid};

pub use balanced::mistake_costs;
pub use costs::Costs;
pub use function::LossFunction;
pub use zero_one::TAG_THRESHOLD;

/// Stands for `$value` wherever a variant has a parameter.
macro_rules! parameter {
    ($value:ident, $type:ty) => {
        $value
    };
}

/// Declares the enum, where each variant names the module that defines it.
macro_rules! losses {
    ($(#[$meta:meta])* pub enum Loss { $($(#[$doc:meta])* $variant:ident $(($type:ty))? = $module:ident,)* }) => {
        $(#[$meta])*
        pub enum Loss {
            $($(#[$doc])* $variant $(($type))?,)*
        }

        impl Loss {
            pub(crate) fn definition(&self) -> Definition<'_> {
                match self {
                    $(Self::$variant $((parameter!(value, $type)))? => $module::define($(parameter!(value, $type))?),)*
                }
            }

            /// Its name as it is listed, such as `pinball:Q`, and its parameter if that can be written.
            fn spelling(&self) -> (&'static str, Option<String>) {
                match self {
                    $(Self::$variant $((parameter!(value, $type)))? => {
                        ($module::NAME, None$(.or(parameter!(value, $type).written()))?)
                    })*
                }
            }

            fn named(name: &str, parameter: &str) -> Option<Self> {
                $(if stem($module::NAME) == name {
                    return Some(Self::$variant $((<$type>::parse(parameter)?))?);
                })*
                None
            }
        }

        /// The losses that parse from a text, such as `log` and `pinball:Q`.
        pub fn loss_names() -> Vec<&'static str> {
            [$(Some($module::NAME)$(.filter(|_| <$type>::IS_WRITTEN))?),*].into_iter().flatten().collect()
        }
    };
}

losses! {
    /// The cost l(y, a) of answering a when the truth is y.
    ///
    /// ```
    /// use minrisk::Loss;
    ///
    /// assert_eq!("pinball:0.9".parse::<Loss>()?, Loss::Pinball(0.9));
    /// let late_costs_more = Loss::function(|truth, answer| if answer < truth { 3.0 * (truth - answer) } else { answer - truth });
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    #[derive(Clone, Debug, PartialEq)]
    #[non_exhaustive]
    pub enum Loss {
        /// 1 for a wrong class; for tags, the share that are wrong. The Bayes action is the mode.
        ZeroOne = zero_one,
        /// −ln of the probability given to the true class, which counts as at least 10⁻¹⁵; for tags, its mean.
        Log = log,
        /// (y − a)², summed over outputs. The Bayes action is the mean. For classes it is the Brier score.
        Squared = squared,
        /// |y − a|. The Bayes action is the median.
        Absolute = absolute,
        /// q·(y − a) if a is too low, and (1 − q)·(a − y) otherwise. The Bayes action is the quantile q.
        Pinball(f64) = pinball,
        /// A cost for each class and action.
        Costs(Costs) = costs,
        /// The user's own [function](Self::function).
        Function(LossFunction) = function,
        /// 1/(k·P(y)) for a mistake on one of k classes. Its risk is the mean of the classes' error rates.
        Balanced = balanced,
        /// |y − a|/|y|, for targets other than 0.
        Percentage = percentage,
        /// The Poisson deviance, for counts. The Bayes action is the mean.
        Poisson = poisson,
        /// The gamma deviance, for amounts above 0. The Bayes action is the mean.
        Gamma = gamma,
        /// The deviance where the variance is this power of the mean. From 1 to 2 it suits amounts that are often 0.
        Tweedie(f64) = tweedie,
    }
}

impl Loss {
    /// The user's own function of the truth and the answer. Classes come as their positions among the model's labels.
    pub fn function(cost: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::Function(LossFunction(Some(pairwise(cost))))
    }

    /// The same for a function that is slow to call: it gets many truths and as many answers, and gives their costs.
    ///
    /// ```
    /// let absolute = minrisk::Loss::array_function(|truths, answers| {
    ///     truths.iter().zip(answers).map(|(truth, answer)| (truth - answer).abs()).collect()
    /// });
    /// ```
    pub fn array_function(costs: impl Fn(&[f64], &[f64]) -> Vec<f64> + Send + Sync + 'static) -> Self {
        // A cost that is left out counts as not finite, which is an error wherever it is used.
        let one_each = move |truths: &[f64], answers: &[f64]| {
            Some(costs(truths, answers))
                .filter(|costs| costs.len() == truths.len())
                .unwrap_or(vec![f64::NAN; truths.len()])
        };
        Self::Function(LossFunction(Some(Arc::new(one_each))))
    }

    /// Whether the numbers that it takes are tags, of 0 and 1.
    pub(crate) fn takes_tags(&self) -> bool {
        matches!(self, Self::ZeroOne | Self::Log)
    }
}

/// What the risk under a loss is, in words; `None` if the loss is not for this kind of target.
///
/// ```
/// use minrisk_core::{Loss, decide::describe_risk};
///
/// assert_eq!(describe_risk(&Loss::Squared, true), Some("the Brier score"));
/// assert_eq!(describe_risk(&Loss::Absolute, true), None);
/// ```
pub fn describe_risk(loss: &Loss, of_classes: bool) -> Option<&'static str> {
    let Definition { classes, numbers } = loss.definition();
    if of_classes { classes.map(|classes| classes.risk) } else { numbers.map(|numbers| numbers.risk) }
}

/// A name without its parameter.
fn stem(name: &str) -> &str {
    name.split_once(':').map_or(name, |(stem, _)| stem)
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.spelling() {
            (name, Some(parameter)) => write!(f, "{}:{parameter}", stem(name)),
            (name, None) => f.write_str(name),
        }
    }
}

impl FromStr for Loss {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = text.trim().to_lowercase().replace('_', "-");
        let (name, parameter) = plain.split_once(':').unwrap_or((&plain, ""));
        let loss = Self::named(name, parameter).filter(|loss| loss.spelling().1.is_some() == plain.contains(':'));
        let loss = loss.ok_or_else(|| invalid!("{text:?} is not a loss; use one of {}", loss_names().join(", ")))?;
        if let Some(numbers) = loss.definition().numbers {
            (numbers.cost)()?;
        }
        Ok(loss)
    }
}
