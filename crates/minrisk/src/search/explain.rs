//! What refitting the winner shows: its learning curve, its risk along the tuned setting, and what each column does.

use super::{Rows, Winner, trial::Bench};
use crate::{
    data::{Data, pick},
    decide::{Conditional, Rule},
    error::Result,
    features::{Column, Inputs, scalars, width},
    model::{CurvePoint, Effect, Importance, Member, diagnostics::Tuning, member::average},
    pass::each,
    random::{shuffled, spread},
    risk::Risk,
};

/// The last folds, as many as hold 4,000 rows, and their positions among the held rows.
pub fn some_folds(bench: &Bench) -> (Vec<usize>, Vec<u32>) {
    let (count, held) = (bench.folds.folds.len(), bench.held.rows() as u32);
    let first = (0..count).rfind(|&fold| held - bench.folds.span(fold).start >= 4000).unwrap_or(0);
    ((first..count).collect(), (bench.folds.span(first).start..held).collect())
}

/// About this share of a fold's training rows, in whole groups.
pub fn thinned<'a>(train: &Data<'a>, share: f64) -> Data<'a> {
    let mut order = shuffled(train.rows(), 0);
    if let Some(groups) = &train.groups {
        order.sort_by_key(|&i| groups[i as usize].wrapping_mul(0x9E37_79B9));
    }
    order.truncate(((train.rows() as f64 * share) as usize).max(2));
    order.sort_unstable();
    train.select(&order)
}

/// The curve, and the fall in risk from half the rows to all of them with its standard error.
pub fn learning_curve(bench: &Bench, winner: &Winner, profiled: &[Column]) -> (Vec<CurvePoint>, Option<(f64, f64)>) {
    let (folds, positions) = some_folds(bench);
    let (units, full) = (bench.folds.units.select(&positions), pick(&winner.judged.losses, 1, &positions));
    let rows = folds.iter().map(|&fold| bench.parts[fold].data.rows()).sum::<usize>() as f64 / folds.len() as f64;
    let losses = |share: f64| {
        let of_fold = |at: usize| {
            let (train, test) = (&bench.parts[folds[at]].data, bench.data.select(&bench.folds.folds[folds[at]].test));
            let (members, _) =
                winner.members(&Inputs::new(&thinned(train, share), profiled), share, Rows::Some).ok()?;
            Some(bench.rule.losses(&average(&members, &test.x, &bench.rule).ok()?, &test.target))
        };
        let losses = bench.each_fold(folds.len(), of_fold).into_iter().collect::<Option<Vec<_>>>()?.concat();
        losses.iter().all(|loss| loss.abs() < 1e150).then_some((share, losses))
    };
    let mut points: Vec<_> =
        [0.125, 0.25, 0.5].into_iter().filter(|share| share * rows >= 8.0).filter_map(losses).collect();
    let fall = points.last().filter(|(share, _)| *share == 0.5).map(|(_, half)| units.difference(half, &full));
    points.push((1.0, full));
    let point = |(share, losses): (f64, Vec<f64>)| CurvePoint {
        rows: (share * rows) as usize,
        risk: Risk::of(&losses, &units, &bench.rule),
    };
    (points.into_iter().map(point).collect(), fall)
}

/// For the winner's largest member. The training risk is that of some of the last fold's rows.
pub fn tuning(bench: &Bench, winner: &Winner) -> Result<Tuning> {
    let trial = winner.trials.iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("a member").0;
    let (path, inputs) = (&trial.recipe.path, &bench.parts[bench.parts.len() - 1]);
    let seen = inputs.data.select(&spread(inputs.data.rows(), 2000, 0));
    let answers = trial.recipe.answers(inputs, &seen.x, &bench.rule)?;
    let point = |&(at, held): &(usize, f64)| {
        let raw = answers[at].as_ref().ok().filter(|_| path[at].by_distance == trial.learner.by_distance)?;
        let correction = bench.form(&trial.recipe).and_then(|form| form.fit(raw, &seen, &bench.rule));
        let losses = bench
            .rule
            .losses(&correction.map_or_else(|| raw.clone(), |correction| correction.apply(raw)), &seen.target);
        let training = (0..seen.rows()).map(|i| seen.weight(i) * losses[i]).sum::<f64>() / seen.total_weight();
        Some((at, [path[at].tuned(&path[(at + 1) % path.len()]).1, training, held]))
    };
    let mut points: Vec<(usize, [f64; 3])> = trial.risks.iter().filter_map(point).collect();
    // More of any of these settings makes a simpler model.
    points.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]));
    let chosen = points.iter().position(|(at, _)| path[*at].setting() == trial.learner.setting()).unwrap_or(0);
    let (model, setting) = (trial.learner.name().into(), path[0].tuned(&path[path.len() - 1]).0);
    Ok(Tuning { model, setting, points: points.into_iter().map(|(_, point)| point).collect(), chosen })
}

/// The rise in held-out risk when each column is shuffled.
pub fn importance(bench: &Bench, winner: &Winner, columns: &[Column]) -> Result<Vec<Importance>> {
    let ((folds, _), d) = (some_folds(bench), columns.len());
    if d > 1000 || (d == 1 && columns[0].is_vector()) {
        return Ok(vec![]);
    }
    let each_fold = (50_000 / d).clamp(100, 4000).div_ceil(folds.len());
    let of_fold = |at: usize| -> Result<(Vec<u32>, Vec<Vec<f64>>)> {
        let (members, span) =
            (winner.members(&bench.parts[folds[at]], 1.0, Rows::Some)?.0, bench.folds.span(folds[at]));
        let positions: Vec<u32> = spread(span.len(), each_fold, 0).iter().map(|i| span.start + i).collect();
        let (test, others) = (bench.held.select(&positions), shuffled(bench.held.rows(), at as u64));
        let losses = |j: usize| {
            let own = width(&columns[..j])..width(&columns[..d.min(j + 1)]);
            let x = test
                .x
                .replaced(own.clone(), |i, put| bench.held.x.entries_within(others[i] as usize, own.clone(), put));
            Ok(bench.rule.losses(&average(&members, &x, &bench.rule)?, &test.target))
        };
        // The last replaces no column.
        Ok((positions.clone(), each(d + 1, losses).into_iter().collect::<Result<_>>()?))
    };
    let by_fold = bench.each_fold(folds.len(), of_fold).into_iter().collect::<Result<Vec<_>>>()?;
    let units = bench.folds.units.select(&by_fold.iter().flat_map(|(rows, _)| rows.clone()).collect::<Vec<_>>());
    let losses =
        |j: usize| by_fold.iter().flat_map(|(_, losses)| &losses[j]).map(|loss| loss.min(1e150)).collect::<Vec<_>>();
    let rise = |(j, column): (usize, &Column)| Importance {
        column: column.name.clone(),
        rise: Risk::paired(&losses(j), &losses(d), &units),
    };
    let mut all: Vec<Importance> = columns.iter().enumerate().map(rise).collect();
    all.sort_by(|a, b| b.rise.estimate.total_cmp(&a.rise.estimate));
    Ok(all)
}

/// Partial dependence on the ten most important columns, at their quantiles or their commonest categories.
pub fn effects(
    data: &Data,
    members: &[Member],
    rule: &Rule,
    columns: &[Column],
    ranked: &[Importance],
) -> Result<Vec<Effect>> {
    let (sample, many) = (data.x.select(&spread(data.rows(), 50, 0)), data.x.select(&spread(data.rows(), 2000, 0)));
    let position = |found: &Importance| scalars(columns).iter().position(|column| column.name == found.column);
    let chosen: Vec<usize> = ranked.iter().filter_map(position).take(10).collect();
    let effect = |at: usize| {
        let j = chosen[at];
        let mut sorted: Vec<f64> = many.column(j).into_iter().filter(|x| !x.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let mut runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        let mut values: Vec<f64> = if columns[j].levels().is_some() || runs.len() <= 7 {
            runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
            runs.iter().take(8).map(|run| run[0]).collect()
        } else {
            [2, 10, 30, 50, 70, 90, 98].iter().map(|percent| sorted[sorted.len() * percent / 100]).collect()
        };
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let mean = |answer: Conditional| {
            let (means, k) = (answer.means(), answer.values().1);
            (0..k).map(|output| means[output..].iter().step_by(k).sum::<f64>() / sample.rows() as f64).collect()
        };
        let answers = values
            .iter()
            .map(|&value| Ok(mean(average(members, &sample.replaced(j..j + 1, |_, put| put(j, value)), rule)?)));
        Ok(Effect { column: columns[j].name.clone(), answers: answers.collect::<Result<_>>()?, values })
    };
    each(chosen.len(), effect).into_iter().collect()
}
