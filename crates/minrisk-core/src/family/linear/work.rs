//! What a linear model's path of penalties takes on one fold.

use super::{LinearSettings, settings::Method};
use crate::family::plan::{PRODUCT_WORK, Plan, Size};

/// The passes of an iterative solver for one penalty: with a factored Hessian, and with only its diagonal.
const PASSES: [f64; 2] = [5.0, 40.0];
/// An L1 penalty takes this many times as long.
const L1_FACTOR: f64 = 4.0;
/// The steps of the interior point method, each with a Gram matrix of its own.
const INTERIOR_STEPS: f64 = 25.0;
/// The work of one score's loss, and of one product where features are sparse.
const LOSS_WORK: f64 = 15.0;
const SPARSE_WORK: f64 = 1.0;

/// The work of the first `count` penalties.
pub fn path_work(plan: &Plan, size: Size, settings: &LinearSettings, count: usize) -> f64 {
    let Size { width, stored } = size;
    let [rows, scores, d, stored, count] = [plan.rows, plan.scores, width, stored, count].map(|size| size as f64);
    let gram = rows * (PRODUCT_WORK * d * d / 2.0).min(SPARSE_WORK * stored * stored / 2.0);
    let factor = PRODUCT_WORK * d.powi(3) / 4.0;
    let pass = rows * scores * (LOSS_WORK + 2.0 * (4.0 * PRODUCT_WORK * d).min(SPARSE_WORK * stored));
    let slowness = if settings.l1_ratio > 0.0 { L1_FACTOR } else { 1.0 };
    match settings.method {
        Method::Quantile(_) => count * INTERIOR_STEPS * (gram + factor + pass),
        _ if !settings.is_iterative(size) => gram + count * (factor + pass / 4.0),
        _ => count * slowness * (PASSES[0] * pass + scores * (gram + factor) / 2.0).min(PASSES[1] * pass),
    }
}
