//! Choosing rows by their probability of the positive class: the likeliest, or as many as keep a promise.

use super::{Model, Predictions};
use crate::{
    decide::{Costs, Loss},
    error::{Result, ensure, invalid},
    risk::Guarantees,
};

impl Model {
    /// Of two classes, the one that rankings look for: the rarer, unless the [search](crate::Search::positive) named it.
    pub fn positive(&self) -> Option<&str> {
        self.fitted.positive().map(|class| self.labels()[class].as_str())
    }

    /// The same model, answering the positive class for as many rows as keep this precision on new rows, with 95%
    /// confidence. Its loss becomes the cost matrix that has this threshold, so it can be saved and exported.
    ///
    /// ```
    /// use minrisk::{Search, Simulation};
    ///
    /// let world: Simulation = "two-gaussians".parse()?;
    /// let model = Search::new().model("lda").positive("1").run(&world.sample(2000, 0)?)?;
    /// let sure = model.with_min_precision(0.85)?.evaluate(&world.sample(20_000, 1)?)?;
    /// assert!(sure.classes[1].precision.unwrap() > 0.85);
    /// assert!(model.with_min_recall(0.9999).is_err()); // the rows are too few to promise that
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn with_min_precision(&self, precision: f64) -> Result<Self> {
        let cause = "the held-out rows are too few, or the model tells the classes apart too little,";
        self.with_promise(("precision", precision), Guarantees::for_precision, cause)
    }

    /// The same for as few rows as keep this recall.
    pub fn with_min_recall(&self, recall: f64) -> Result<Self> {
        self.with_promise(("recall", recall), Guarantees::for_recall, "the positive held-out rows are too few")
    }

    fn with_promise(
        &self,
        (name, share): (&str, f64),
        threshold: fn(&Guarantees, f64) -> Result<f64, f64>,
        cause: &str,
    ) -> Result<Self> {
        let positive = self.require_positive()?;
        ensure!(share > 0.0 && share < 1.0, "a {name} must lie between 0 and 1, such as 0.8, not {share}");
        ensure!(
            self.new_priors.is_none(),
            "{name} was measured under the training rows' priors, and is not known under others; ask for one of the two"
        );
        let guarantees = self.fitted.guarantees.as_ref().ok_or_else(|| {
            invalid!("{name} is measured on held-out rows, and this model keeps none; fit it again with a search")
        })?;
        let threshold = threshold(guarantees, share).map_err(|most| {
            let most = (1000.0 * most).floor() / 1000.0;
            invalid!("{cause} to promise a {name} of {share} with 95% confidence; ask for at most {most}, or fit on more rows")
        })?;
        // The positive class is the first action, which wins a tie.
        let labels = [&self.labels()[positive], &self.labels()[1 - positive]];
        self.with_loss(Loss::Costs(Costs::new(&labels, &labels, &[0.0, 1.0 - threshold, threshold, 0.0])?))
    }

    fn require_positive(&self) -> Result<usize> {
        self.fitted.positive().ok_or_else(|| match self.labels().len() {
            0 if self.has_tags() => invalid!("rows are ranked for one of two classes, but this model predicts tags"),
            0 => invalid!("rows are ranked for one of two classes, but this model predicts numbers"),
            count => invalid!("rows are ranked for one of two classes, but this model has {count}"),
        })
    }
}

impl Predictions<'_> {
    /// Each row's log odds of the [positive](Model::positive) class. They keep their order where probabilities round to 1.
    pub fn log_odds(&self) -> Result<Vec<f64>> {
        let positive = self.model.require_positive()?;
        Ok(self.log_probabilities().chunks_exact(2).map(|log_p| log_p[positive] - log_p[1 - positive]).collect())
    }

    /// The positions of the `count` rows that are likeliest to be positive, the likeliest first, and of equals the earliest.
    ///
    /// ```
    /// use minrisk::{Data, Learner, Matrix};
    ///
    /// let data = Data::classes(Matrix::by_rows(&[1.0, 2.0, 3.0, 4.0, 5.0], 1)?, &["no", "no", "yes", "no", "yes"])?;
    /// assert_eq!(Learner::lda().fit(&data)?.predict(&Matrix::by_rows(&[2.0, 9.0, 0.0], 1)?)?.top(2)?, [1, 0]);
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn top(&self, count: usize) -> Result<Vec<usize>> {
        Ok(highest(&self.log_odds()?, count))
    }
}

/// The positions of the `count` highest scores, the highest first, and of equals the earliest. NaN is never among them.
pub fn highest(scores: &[f64], count: usize) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..scores.len()).filter(|&row| !scores[row].is_nan()).collect();
    rows.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    rows.truncate(count);
    rows
}
