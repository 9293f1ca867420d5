//! Boosted trees and forests.

use minrisk_core::{
    Link,
    family::trees::{self, Boosting, EarlyStopping, Forest, TreeArrays, TreeLoss, TreeSettings},
};
use numpy::{Ix1, PyArray1};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    answer::{Answer, Question},
    arrays::{Lent, Rows, Vector},
    examples::{Examples, Inputs},
    run::{LARGE, ensure, run},
};

/// The links of trees, by their names in a pickle.
const LINKS: [(&str, Link); 5] = [
    ("identity", Link::Identity),
    ("exp", Link::Exp),
    ("logit", Link::Logit),
    ("softmax", Link::Softmax),
    ("shares", Link::Simplex),
];

/// `minrisk._trees.Growth`.
#[derive(FromPyObject)]
pub struct Growth {
    leaves: Option<usize>,
    depth: Option<usize>,
    leaf_rows: usize,
    split_rows: usize,
    leaf_share: f64,
    least_gain: f64,
    penalty: f64,
    feature_share: f64,
    bins: usize,
    categories: Vec<usize>,
    increasing: Vec<usize>,
    decreasing: Vec<usize>,
    seed: u64,
}

impl From<Growth> for TreeSettings {
    fn from(growth: Growth) -> Self {
        let Growth { leaf_rows, split_rows, leaf_share, least_gain, penalty, feature_share, bins, seed, .. } = growth;
        let Growth { categories, increasing, decreasing, .. } = growth;
        let [leaves, depth] = [growth.leaves, growth.depth].map(|limit| limit.unwrap_or(usize::MAX));
        Self {
            leaves,
            depth,
            leaf_rows,
            split_rows,
            leaf_share,
            least_gain,
            penalty,
            drawn_cuts: None,
            feature_share,
            bins,
            categories,
            increasing,
            decreasing,
            seed,
        }
    }
}

/// Fitted trees, checked once and ready to answer.
#[pyclass(frozen, module = "minrisk._core")]
pub struct Trees(trees::Trees);

impl Trees {
    /// Grows with the work of answering these rows.
    fn size(&self, x: &Inputs) -> usize {
        x.size().saturating_add(x.shape().0.saturating_mul(self.0.count()))
    }

    /// How many values a row's answer has.
    fn width(&self, question: Question) -> usize {
        self.asked(self.0.offsets().to_vec(), question).len()
    }

    fn asked(&self, scores: Vec<f64>, question: Question) -> Vec<f64> {
        match question {
            Question::Scores => scores,
            Question::Probabilities => self.0.linked(scores).means(),
            _ => self.0.linked(scores).values().0.to_vec(),
        }
    }
}

#[pymethods]
impl Trees {
    /// From what `state` gave.
    #[new]
    fn new(state: &Bound<PyDict>) -> PyResult<Self> {
        let item = |name: &str| state.as_any().get_item(name);
        let whole = |name: &str| PyResult::Ok(item(name)?.extract::<Lent<u32, Ix1>>()?.as_array().to_vec());
        let floats = |name: &str| PyResult::Ok(item(name)?.extract::<Vector>()?.0);
        let arrays = TreeArrays {
            columns: item("columns")?.extract()?,
            inputs: whole("inputs")?,
            cuts: floats("cuts")?,
            roots: whole("roots")?,
            forks: whole("forks")?,
            sets: whole("sets")?,
            values: floats("values")?,
            draws: floats("draws")?,
            rows: whole("rows")?,
        };
        let (offsets, name) = (floats("offsets")?, item("link")?.extract::<String>()?);
        run(state.py(), None, 0, || {
            let link = LINKS.iter().find(|(known, _)| *known == name);
            ensure(link.is_some(), "the saved trees have an unknown link")?;
            Ok(Self(trees::Trees::new(arrays, offsets, link.expect("just checked").1)?))
        })
    }

    /// The trees as NumPy arrays.
    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (TreeArrays { columns, inputs, cuts, roots, forks, sets, values, draws, rows }, state) =
            (self.0.arrays(), PyDict::new(py));
        state.set_item("columns", columns)?;
        state.set_item("link", LINKS.iter().find(|(_, link)| *link == self.0.link()).map(|(name, _)| name))?;
        for (name, array) in [("inputs", inputs), ("roots", roots), ("forks", forks), ("sets", sets), ("rows", rows)] {
            state.set_item(name, PyArray1::from_slice(py, array))?;
        }
        for (name, array) in [("cuts", &cuts[..]), ("values", values), ("draws", draws), ("offsets", self.0.offsets())]
        {
            state.set_item(name, PyArray1::from_slice(py, array))?;
        }
        Ok(state)
    }

    fn count(&self) -> usize {
        self.0.count()
    }

    /// For numbers, the "probability" is the mean.
    fn answer(&self, py: Python, x: Inputs, question: Question, n_jobs: Option<isize>) -> PyResult<Answer> {
        let matrix = x.lend()?;
        run(py, n_jobs, self.size(&x), || {
            question.answer(&matrix()?, self.width(question), |x, _| Ok(self.asked(self.0.scores(x)?, question)))
        })
    }

    /// The scores after one more tree, from those before it if there are any, and the answer there.
    fn stage(
        &self,
        py: Python,
        x: Inputs,
        tree: usize,
        scores: Option<Vector>,
        question: Question,
    ) -> PyResult<(Vector, Answer)> {
        let matrix = x.lend()?;
        run(py, None, x.size(), || {
            let x = matrix()?;
            let mut scores = scores.map_or_else(|| self.0.offsets().repeat(x.rows()), |scores| scores.0);
            self.0.add_scores(&x, tree..tree + 1, &mut scores)?;
            Ok((Vector(scores.clone()), question.answer_from(self.asked(scores, question), self.width(question))))
        })
    }

    fn leaves(&self, py: Python, x: Inputs, n_jobs: Option<isize>) -> PyResult<Rows<u32>> {
        let matrix = x.lend()?;
        run(py, n_jobs, self.size(&x), || Ok(Rows(self.0.leaves(&matrix()?)?, self.0.count())))
    }
}

/// `loss` is a name and any level of a quantile, and `steps` the rounds and their rate. It gives the trees, and with `stopping`
/// (a share, a patience and a tolerance) the training and the held-out losses.
#[pyfunction]
pub fn fit_boosting(
    py: Python,
    examples: Examples,
    growth: Growth,
    loss: (String, Option<f64>),
    steps: (usize, f64),
    stopping: Option<(f64, usize, f64)>,
) -> PyResult<(Trees, Vector, Vector)> {
    let ((loss, quantile), (rounds, rate)) = (loss, steps);
    let loss = match (quantile, &*loss) {
        (Some(level), _) => TreeLoss::quantile(level),
        (None, "poisson") => TreeLoss::poisson(),
        (None, "gamma") => TreeLoss::tweedie(2.0),
        (None, _) => TreeLoss::default(),
    };
    let stopping = stopping.map(|(share, patience, tolerance)| EarlyStopping { share, patience, tolerance });
    let (boosting, dataset) =
        (Boosting { tree: growth.into(), loss, rounds, rate, row_share: 1.0, stopping }, examples.lend()?);
    run(py, None, LARGE, || {
        let boosted = boosting.fit(&dataset()?)?;
        Ok((Trees(boosted.trees), Vector(boosted.training_losses), Vector(boosted.held_out_losses)))
    })
}

/// The trees, the importances, and any out-of-bag scores.
#[pyfunction]
pub fn fit_forest(
    py: Python,
    examples: Examples,
    growth: Growth,
    trees: usize,
    bootstrap: Option<f64>,
    out_of_bag: bool,
    n_jobs: Option<isize>,
) -> PyResult<(Trees, Vector, Vector)> {
    let (forest, dataset) = (Forest { tree: growth.into(), trees, bootstrap, out_of_bag }, examples.lend()?);
    run(py, n_jobs, LARGE, || {
        let planted = forest.fit(&dataset()?)?;
        Ok((Trees(planted.trees), Vector(planted.importances), Vector(planted.out_of_bag)))
    })
}
