//! Networks as a family, and those that a search tries.

use super::{Network, NetworkSettings, training::Training};
use crate::{
    dataset::{Dataset, PassReader},
    error::{Result, ensure},
    family::{
        interface::{Estimate, Family, Fit, Form, Forms, Judge, NamedModel, Precision, Predicts, Tuned, kept},
        plan::{Plan, Size, Stage},
        recipe::{Recipe, Representation, rising},
    },
    matrix::Matrix,
};

const NAME: &str = "network";

/// Unless it is named, a network is tried from so many training rows on. On fewer vectors, a kernel map does as well in
/// a fifth of the time.
const FEWEST_ROWS: usize = 200;
const FEWEST_VECTORS: usize = 5000;
/// Each step moves the embedding of every feature, so more would take minutes for an epoch.
const MOST_FEATURES: usize = 20_000;

/// The nanoseconds of one product of a weight and an input, forwards and backwards; of one unit for one row; and of
/// moving one weight.
const PRODUCT_WORK: f64 = 0.09;
const UNIT_WORK: f64 = 2.0;
const STEP_WORK: f64 = 1.0;
/// A score and its loss take as long as so many units.
const SCORE_UNITS: usize = 8;

/// The hidden layers and their units: of the first network, and of each that follows it.
const SHAPES: [[usize; 2]; 4] = [[2, 64], [2, 128], [3, 256], [3, 512]];
/// On a table the first may take so many times a candidate's allowance. It mostly ends by itself long before.
const VITAL_ALLOWANCES: f64 = 6.0;
/// On vectors, or with more scores than this, it seldom leads and gets this share of an allowance.
const OUTSIDER_ALLOWANCE: f64 = 0.1;
const MOST_VITAL_SCORES: usize = 300;
/// The first epochs that are tried make at least so many steps, and the last are at most so many.
const FEWEST_STEPS: usize = 40;
const MOST_EPOCHS: usize = 1000;
/// A batch has this many times the root of the rows, within these limits.
const BATCH_OF_A_ROOT: f64 = 1.5;
const SMALLEST_BATCH: usize = 24;
const LARGEST_BATCH: usize = 256;
/// The learning rate times the root of the width, and the weight decay.
const RATE: f32 = 0.048;
const DECAY: f32 = 0.02;

/// The network of the first of these shapes, for as many epochs as this work pays for, and next the others.
fn recipe(
    plan: &Plan,
    size: Size,
    shapes: &[[usize; 2]],
    work: f64,
    log_shift: Option<f64>,
) -> Recipe<NetworkSettings> {
    let ([depth, width], rows) = (shapes[0], plan.rows);
    let batch = ((BATCH_OF_A_ROOT * (rows as f64).sqrt()) as usize).clamp(SMALLEST_BATCH, LARGEST_BATCH);
    let rate = RATE / (width as f32).sqrt();
    let first = NetworkSettings { objective: plan.objective(), depth, width, epochs: 1, batch, rate, decay: DECAY };
    // What follows each unit of the first layer: the other layers, and the scores with their padding.
    let later = (depth - 1) * width + plan.scores.next_multiple_of(16);
    let of_row = (width * (size.stored + later)) as f64 * PRODUCT_WORK
        + (depth * width + SCORE_UNITS * plan.scores) as f64 * UNIT_WORK
        + (width * (size.width + later)) as f64 * STEP_WORK / batch as f64;
    let epochs = rising((FEWEST_STEPS * batch / rows).max(1), ((work / of_row) as usize / rows).min(MOST_EPOCHS));
    let path = epochs.map(|epochs| NetworkSettings { epochs, ..first.clone() });
    Recipe {
        log_shift,
        stops_early: true,
        averages_folds: true,
        next: Vec::from_iter((shapes.len() > 1).then(|| recipe(plan, size, &shapes[1..], f64::MAX, log_shift))),
        ..plan.recipe(
            if plan.sparse.is_some() { Representation::AsGiven } else { Representation::Tamed },
            path,
            |_, settings| (settings.epochs * rows) as f64 * of_row,
        )
    }
}

impl Family for NetworkSettings {
    type Form = Network;

    const MODELS: &[NamedModel] = &[NamedModel::new(NAME, Predicts::Either)];
    const PASSES: &[PassReader] = &[];

    fn candidates(plan: &Plan) -> Result<Vec<Recipe<Self>>> {
        if plan.stage != Stage::Plain {
            return Ok(vec![]);
        }
        let size = plan.size(&plan.inputs.tamed());
        let features = size.width;
        ensure!(
            !plan.is_named(NAME) || plan.constraints.penalty.is_none(),
            "network has no penalty to fix; leave it out"
        );
        ensure!(
            !plan.is_named(NAME) || features <= MOST_FEATURES,
            "network takes at most {MOST_FEATURES} features, not {features}; use logistic or ridge, or an encoder for texts"
        );
        let fewest = if plan.vectors.is_some() { FEWEST_VECTORS } else { FEWEST_ROWS };
        let is_worth_it = plan.constraints.builds_features() && plan.rows >= fewest && features <= MOST_FEATURES;
        if !plan.wants(NAME, is_worth_it, plan.budget.check_in_memory(NAME))? {
            return Ok(vec![]);
        }
        let is_vital = plan.sparse.is_none() && plan.vectors.is_none() && plan.scores <= MOST_VITAL_SCORES;
        let work = plan.allowance * if is_vital || plan.is_named(NAME) { VITAL_ALLOWANCES } else { OUTSIDER_ALLOWANCE };
        let mut first = Recipe { is_vital, ..recipe(plan, size, &SHAPES, work, None) };
        first.next.splice(..0, plan.target.log_shift.map(|shift| recipe(plan, size, &SHAPES, work, Some(shift))));
        Ok(vec![first])
    }

    fn fit_path(path: &[Self], dataset: &Dataset, _: Option<&Network>) -> Result<Vec<Result<Fit<Network>>>> {
        Ok(path.iter().map(|own| Training::start(own, dataset)?.until(own.epochs).map(Fit::new)).collect())
    }

    /// Each network goes on from the one before it.
    fn walk(path: &[Self], dataset: &Dataset, x: &Matrix, judge: Judge) -> Result<Forms<Network>> {
        let (mut training, mut forms) = (Training::start(&path[0], dataset)?, vec![]);
        for settings in path {
            let network = training.until(settings.epochs)?;
            let verdict = judge(network.conditional(x));
            forms.push(Some(network));
            if verdict.is_break() {
                break;
            }
        }
        Ok(kept(forms))
    }

    fn shares_work_with(&self, other: &Self) -> bool {
        (self.depth, self.width) == (other.depth, other.width)
    }

    fn name(&self) -> &'static str {
        NAME
    }

    fn setting(&self) -> String {
        format!(
            "{} layers of {}, {} epoch{}",
            self.depth,
            self.width,
            self.epochs,
            if self.epochs > 1 { "s" } else { "" }
        )
    }

    fn tuned(&self, _: &Self) -> Tuned {
        Tuned::new("epochs", self.epochs as f64)
    }

    /// The best number of epochs falls about like the root of the rows. Fewer rows get smaller batches, so that they still
    /// make as many steps: without those a network has learned too little, whatever its rows.
    fn rescaled(&self, share: f64, _: Precision) -> Self {
        let batch = (self.batch as f64 * share.min(1.0).sqrt()).ceil() as usize;
        Self { epochs: (self.epochs as f64 / share.sqrt()).ceil() as usize, batch, ..self.clone() }
    }

    fn estimate(&self) -> Estimate {
        self.objective.as_ref().map_or(Estimate::Mean, Estimate::trained_on)
    }
}
