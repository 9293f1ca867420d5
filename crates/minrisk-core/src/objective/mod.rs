//! The training losses, one to a file, and their list.

mod bernoulli;
mod datafit;
mod interface;
mod link;
mod logistic;
mod pinball;
mod poisson;
mod softmax;
mod squared;
mod tweedie;

use std::{ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::dataset::Dataset;
use crate::decide::Rule;

pub use datafit::Datafit;
pub(crate) use interface::Objective;
pub(crate) use link::HIGHEST_EXPONENT;
pub use link::Link;

macro_rules! objectives {
    ($($module:ident::$name:ident,)*) => {
        /// Any objective, in a form that can be sent to a worker unless it is the user's code.
        #[derive(Clone, Serialize, Deserialize)]
        pub enum AnyObjective {
            $($name($module::$name),)*
            #[serde(skip)]
            Custom(Arc<dyn Objective>),
        }

        impl Deref for AnyObjective {
            type Target = dyn Objective;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$name(objective) => objective,)*
                    Self::Custom(objective) => &**objective,
                }
            }
        }

        $(
            pub(crate) use $module::$name;

            impl From<$name> for AnyObjective {
                fn from(objective: $name) -> Self {
                    Self::$name(objective)
                }
            }
        )*
    };
}

objectives! {
    squared::Squared,
    logistic::Logistic,
    softmax::Softmax,
    poisson::Poisson,
    pinball::Pinball,
    tweedie::Tweedie,
    bernoulli::Bernoulli,
}

impl AnyObjective {
    /// The log loss for classes, and the squared loss for numbers.
    pub fn usual(dataset: &Dataset) -> Self {
        match dataset.labels().len() {
            0 => Squared.into(),
            2 => Logistic.into(),
            _ => Softmax.into(),
        }
    }

    pub fn custom(datafit: impl Datafit + 'static) -> Self {
        Self::Custom(Arc::new(datafit::Custom(datafit)))
    }

    /// Under a log link, for targets whose variance is this power of their mean.
    pub fn of_power(power: f64) -> Self {
        if power == 1.0 { Poisson.into() } else { Tweedie::exponential(power).into() }
    }

    /// The likelihood that keeps answers where this loss of numbers is defined: above 0, or for tags between 0 and 1.
    pub fn demanded_by(rule: &Rule) -> Option<Self> {
        if rule.is_for_tags() { Some(Bernoulli.into()) } else { rule.power().map(Self::of_power) }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Custom(ours), Self::Custom(theirs)) => Arc::ptr_eq(ours, theirs),
            (Self::Tweedie(ours), Self::Tweedie(theirs)) => ours == theirs,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}
