//! Do the intervals cover? `cargo run --release --example coverage_study [RUNS [DISTRIBUTION [ROWS]]]`.
//!
//! Prints a table, and exits 1 if a promise of `docs/risk.md` is not kept.

mod study;

use minrisk::Simulation;
use study::{Outcome, dependent::KINDS};

/// The rows of the samples that are not independent.
const DEPENDENT_ROWS: usize = 400;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |at: usize| std::env::args().nth(at).filter(|argument| argument != "all");
    let runs: u64 = argument(1).map_or(Ok(200), |runs| runs.parse())?;
    let is_wanted = |name: &str| argument(2).is_none_or(|wanted| wanted == name);
    let size: Option<usize> = argument(3).map(|rows| rows.parse()).transpose()?;
    let sizes = size.map_or(vec![100, 1000], |rows| vec![rows]);
    let mut settings: Vec<_> =
        Simulation::all().iter().flat_map(|&world| sizes.iter().map(move |&rows| (world, rows))).collect();
    settings.extend(size.is_none().then_some((Simulation::all()[0], 5000)));

    println!(
        "| Distribution | Rows | Covered | Risk above | Width | Excess risk | Range reliable | holds R* | wide | 90% sets | Dependent |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    let (mut broken, mut all) = (vec![], vec![]);
    let mut record = |name: &str, rows: usize, found: Outcome, promises: &[(&str, bool)]| {
        println!("| {name} | {rows} | {} |", cells(&found).join(" | "));
        let not_kept = [&[("coverage", found.covered >= 0.9)], promises].concat().into_iter().filter(|(_, kept)| !kept);
        broken.extend(not_kept.map(|(promise, _)| format!("{promise} on {rows} rows of {name}")));
        all.push(found);
    };
    for (world, rows) in settings.into_iter().filter(|(world, _)| is_wanted(&world.to_string())) {
        let found = study::study(world, rows, 0..runs)?;
        // Each class is covered, and no set lacks the likeliest. Where that is nearly always right, the misses are
        // only a tenth of the other rows.
        let right = if found.width.is_some() { 1.0 - world.bayes_risk() } else { 0.0 };
        let most_covered = if right > 0.93 { 0.9 + 0.1 * right } else { 0.93 };
        let promises = [
            ("width", rows != 1000 || found.width.is_none_or(|width| width <= 1.6)),
            ("Bayes range", found.range_held.is_none_or(|held| held >= 0.9)),
            ("narrow Bayes range", rows != 5000 || (found.reliable > 0.5 && found.range_width <= Some(0.1))),
            ("sets", rows != 1000 || (0.88..=most_covered).contains(&found.conformal)),
            ("the random split", found.dependent <= 0.05),
        ];
        record(&world.to_string(), rows, found, &promises);
    }
    for (name, kind) in KINDS.into_iter().filter(|(name, _)| is_wanted(name)) {
        let rows = size.unwrap_or(DEPENDENT_ROWS);
        record(name, rows, study::dependent_study(kind, rows, 0..runs)?, &[]);
    }
    if all.is_empty() {
        return Err("no distribution has that name".into());
    }
    let covered = all.iter().map(|found| found.covered).sum::<f64>() / all.len() as f64;
    println!("\nCovered on average: {:.1}%.", 100.0 * covered);
    broken.extend((covered < 0.93).then(|| "average coverage".to_owned()));
    if broken.is_empty() { Ok(()) } else { Err(format!("not kept: {}", broken.join("; ")).into()) }
}

fn cells(found: &Outcome) -> [String; 9] {
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let figure = |value: Option<f64>, digits: usize| value.map_or(String::new(), |value| format!("{value:.digits$}"));
    [
        percent(found.covered),
        percent(found.too_low),
        figure(found.width, 2),
        figure(found.excess, 3),
        percent(found.reliable),
        found.range_held.map_or(String::new(), percent),
        figure(found.range_width, 3),
        percent(found.conformal),
        percent(found.dependent),
    ]
}
