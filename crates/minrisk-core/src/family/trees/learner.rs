//! Trees among a [`Learner`]'s constructors and settings.

use super::{Boosting, EarlyStopping, Forest, TreeLoss, TreeSettings, candidates::ForestSettings};
use crate::family::{learner::Learner, list::Settings};

/// The share of the rows that early stopping holds out.
const HELD_OUT: f64 = 0.1;

impl Learner {
    /// Boosted trees: 100 of up to 31 leaves and at least 20 rows a leaf, at a learning rate of 0.1. For trees, NaN is
    /// a missing value.
    ///
    /// ```
    /// use minrisk::{Data, Learner, Matrix};
    ///
    /// let x = Matrix::by_rows(&[1.0, 2.0, 3.0, f64::NAN], 1)?;
    /// let data = Data::classes(x.clone(), &["out", "in", "out", "in"])?;
    /// let model = Learner::boosting().trees(20).leaves(4).leaf_rows(1).learning_rate(0.3).fit(&data)?;
    /// assert_eq!(model.predict(&x)?.labels(), ["out", "in", "out", "in"]);
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn boosting() -> Self {
        Self::new(Settings::Boosting(Boosting::default()))
    }

    /// A random forest: 100 trees, grown until their leaves are pure. Its leaves give P(y | x), so it answers any loss.
    ///
    /// ```
    /// use minrisk::{Data, Learner, Loss, Matrix};
    ///
    /// let targets: Vec<f64> = (0..100).map(|i| if i % 4 == 0 { 10.0 } else { 0.0 }).collect();
    /// let model = Learner::forest().fit(&Data::numbers(Matrix::by_rows(vec![1.0; 100], 1)?, targets)?)?;
    /// let high = model.with_loss(Loss::Pinball(0.95))?;
    /// assert_eq!(high.predict(&Matrix::by_rows(&[1.0], 1)?)?.numbers(), [10.0]);
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn forest() -> Self {
        Self::new(Settings::Forest(ForestSettings { forest: Forest::default(), action: None }))
    }

    /// For trees, their number.
    pub fn trees(self, trees: usize) -> Self {
        self.set_either("trees", |boosting| boosting.rounds = trees, |forest| forest.trees = trees)
    }

    /// For trees, the most leaves of each. A boosted tree that k classes or outputs share has ⌈√k⌉ times as many.
    pub fn leaves(self, leaves: usize) -> Self {
        self.set_tree("leaves", |tree| tree.leaves = leaves)
    }

    /// For trees, the most splits from the root to a leaf. The default is no limit.
    pub fn depth(self, depth: usize) -> Self {
        self.set_tree("depth", |tree| tree.depth = depth)
    }

    /// For trees, the fewest rows in a leaf, whatever their weights.
    pub fn leaf_rows(self, rows: usize) -> Self {
        self.set_tree("leaf_rows", |tree| tree.leaf_rows = rows)
    }

    /// For trees, the share of the columns that each node draws. The default is all.
    pub fn feature_share(self, share: f64) -> Self {
        self.set_tree("feature_share", |tree| tree.feature_share = share)
    }

    /// For trees, the share of the rows that each draws: once at most in boosting, and with replacement in a forest.
    pub fn row_share(self, share: f64) -> Self {
        self.set_either("row_share", |boosting| boosting.row_share = share, |forest| forest.bootstrap = Some(share))
    }

    /// For trees, the most bins of a column of numbers, up to the default of 255.
    pub fn bins(self, bins: usize) -> Self {
        self.set_tree("bins", |tree| tree.bins = bins)
    }

    /// For trees, the columns whose values are the codes of categories: whole numbers from 0.
    pub fn categories(self, columns: &[usize]) -> Self {
        self.set_tree("categories", |tree| tree.categories = columns.to_vec())
    }

    /// For trees, the columns with which the answer, or the probability of the second of two classes, must not fall.
    pub fn increasing(self, columns: &[usize]) -> Self {
        self.set_tree("increasing", |tree| tree.increasing = columns.to_vec())
    }

    /// For trees, the columns with which it must not rise.
    pub fn decreasing(self, columns: &[usize]) -> Self {
        self.set_tree("decreasing", |tree| tree.decreasing = columns.to_vec())
    }

    /// For trees, what fixes their random choices. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        self.set_tree("seed", |tree| tree.seed = seed)
    }

    /// For boosting, the share of its Newton step that each tree takes.
    pub fn learning_rate(self, rate: f64) -> Self {
        self.set_boosting("learning_rate", |boosting| boosting.rate = rate)
    }

    /// For boosting, the L2 penalty on a leaf's value, beside the summed loss of its rows. The default is none.
    pub fn leaf_penalty(self, penalty: f64) -> Self {
        self.set_boosting("leaf_penalty", |boosting| boosting.tree.penalty = penalty)
    }

    /// For boosting, the loss that it minimises.
    pub fn training_loss(self, loss: TreeLoss) -> Self {
        self.set_boosting("training_loss", |boosting| boosting.loss = loss)
    }

    /// For boosting, holds out a tenth of the rows, and ends after this many trees that do not lower their loss. They are
    /// the latest if rows have [times](crate::Data::times), and otherwise whole [groups](crate::Data::groups).
    pub fn early_stopping(self, patience: usize) -> Self {
        self.set_boosting("early_stopping", |boosting| {
            boosting.stopping = Some(EarlyStopping { share: HELD_OUT, patience, tolerance: 0.0 })
        })
    }

    fn set_boosting(self, name: &'static str, change: impl FnOnce(&mut Boosting)) -> Self {
        self.set(name, |settings| if let Settings::Boosting(own) = settings { Some(own) } else { None }.map(change))
    }

    fn set_tree(self, name: &'static str, change: impl Fn(&mut TreeSettings)) -> Self {
        self.set_either(name, |boosting| change(&mut boosting.tree), |forest| change(&mut forest.tree))
    }

    fn set_either(
        self,
        name: &'static str,
        of_boosting: impl FnOnce(&mut Boosting),
        of_forest: impl FnOnce(&mut Forest),
    ) -> Self {
        self.set(name, |settings| {
            match settings {
                Settings::Boosting(own) => of_boosting(own),
                Settings::Forest(own) => of_forest(&mut own.forest),
                _ => return None,
            }
            Some(())
        })
    }
}
