//! Quantile regression.

use minrisk_kernels::parallel::each;

use super::{Linear, Solved, solved::stack};
use crate::{
    dataset::Dataset,
    error::{Result, ensure},
    matrix::{Design, Grid},
    objective::Link,
    random::spread,
    solve::{MOST_DIRECT, least_squares::Solution, quantile::Problem},
};

/// The mean pinball loss plus l1·‖w‖₁, for each output by itself.
pub fn fit_quantile(dataset: &Dataset, level: f64, l1: f64, intercept: bool) -> Result<Solved> {
    ensure!(!dataset.has_classes(), "quantile regression predicts numbers, but the target is a class");
    ensure!(level > 0.0 && level < 1.0, "the quantile must lie between 0 and 1, not {level}");
    let data = dataset.require_memory("quantile regression")?;
    let d = data.x.columns();
    ensure!(d <= MOST_DIRECT, "quantile regression takes at most {MOST_DIRECT} columns, not {d}; drop some");
    data.x.check_finite()?;
    let (design, sample) = (Design::new(&data.x, intercept), spread(data.rows(), 1001, 0));
    let solve = |output: usize| {
        let mut targets: Vec<f64> = sample.iter().map(|&i| data.target.get(i as usize, output)).collect();
        let middle = if intercept { *targets.select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1 } else { 0.0 };
        let (w, outcome) = Problem { design: &design, data, output, middle, quantile: level, l1 }.solve();
        (
            Solution {
                centre: design.shift.clone(),
                w: Grid::from_rows(&w, 1, d),
                offsets: vec![middle + w.get(d).unwrap_or(&0.0)],
            },
            outcome,
        )
    };
    let (solution, outcome) = stack(each(data.target.width(), solve).iter());
    Ok(Solved::new(Linear::new(solution, Link::Identity), outcome))
}
