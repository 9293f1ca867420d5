//! A linear model's coefficients, in the user's own units.

use super::Model;
use crate::{
    family::linear::Linear,
    features::{Basis, Factor, Features, Part, Term},
    objective::Link,
};

/// The change in a linear model's score for one unit of a column, or for one category.
///
/// ```
/// use minrisk::{Data, Learner, Matrix};
///
/// let data = Data::numbers(Matrix::by_rows(&[0.0, 1.0, 2.0, 3.0], 1)?, &[1.0, 3.5, 4.5, 7.0])?;
/// let slope = &Learner::least_squares().standard_errors(true).fit(&data)?.coefficients()[1];
/// assert!((slope.estimate - 1.9).abs() < 1e-12 && (slope.std_error.unwrap() - 0.045f64.sqrt()).abs() < 1e-12);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coefficient {
    /// `intercept`, a column's name, or `column=category`.
    pub name: String,
    /// The class or the target whose score this belongs to.
    pub output: String,
    /// Its value.
    pub estimate: f64,
    /// Its standard error, for a fit without a penalty on independent rows.
    pub std_error: Option<f64>,
}

impl Model {
    /// For each class or target, the intercept and then the coefficients. Empty unless the model is linear in the
    /// user's own columns. Two-class logistic regression has one score: the log odds of the second label.
    pub fn coefficients(&self) -> Vec<Coefficient> {
        let [member] = &self.fitted.members[..] else { return vec![] };
        let Some(linear) = member.predictor.downcast::<Linear>() else { return vec![] };
        // Each feature is scale·(x − centre).
        let features: Option<Vec<Vec<(String, f64, f64)>>> = match &member.features {
            Features::Identity => Some(vec![self.columns().iter().map(|c| (c.name.clone(), 1.0, 0.0)).collect()]),
            Features::Terms { terms, spans, kernel: None } if spans.is_empty() => {
                terms.iter().map(|term| self.describe(term)).collect()
            }
            Features::Terms { .. } => None,
        };
        let Some(features) = features.map(|features| features.concat()) else { return vec![] };
        let outputs = match linear.link {
            Link::Logit => &self.labels()[1..],
            Link::Softmax | Link::Simplex => self.labels(),
            Link::Identity | Link::Exp | Link::Sigmoid => self.targets(),
        };
        let mut out = vec![];
        for (k, intercept) in linear.intercepts().into_iter().enumerate().filter(|(_, b)| b.is_finite()) {
            let parts = || features.iter().zip(linear.w.row(k));
            let intercept = intercept - parts().map(|((_, scale, centre), w)| w * scale * centre).sum::<f64>();
            let all =
                std::iter::once(("intercept", intercept)).chain(parts().map(|((name, s, _), w)| (&**name, w * s)));
            out.extend(all.enumerate().map(|(at, (name, estimate))| Coefficient {
                name: name.to_owned(),
                output: outputs[k].clone(),
                estimate,
                std_error: self.fitted.standard_errors.as_ref().map(|errors| errors[(k, at)]),
            }));
        }
        out
    }

    /// The name, scale and centre of each of a term's features, if it is a column or its categories.
    fn describe(&self, term: &Term) -> Option<Vec<(String, f64, f64)>> {
        let [Factor { source, basis }] = &term.factors[..] else { return None };
        let column = &self.columns()[source.column];
        match (basis, column.levels()) {
            (Basis::Line { centre, .. }, _) if source.part == Part::Whole => {
                Some(vec![(column.name.clone(), term.scale, *centre)])
            }
            (Basis::Levels { slots, shares }, Some(levels)) => {
                let mut out = vec![(String::new(), term.scale, 0.0); shares.len()];
                for (level, &slot) in slots.iter().enumerate().filter(|(_, slot)| (**slot as usize) < shares.len()) {
                    out[slot as usize].0 = format!("{}={}", column.name, levels.get(level).map_or("(missing)", |l| l));
                }
                Some(out)
            }
            _ => None,
        }
    }
}
