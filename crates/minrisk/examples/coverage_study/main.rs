//! Do the intervals cover? `cargo run --release --example coverage_study [RUNS [DISTRIBUTION [ROWS]]]`.
//!
//! Prints a table, and exits 1 if a promise of `docs/risk.md` is not kept.

mod study;

use minrisk::Simulation;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |at: usize| std::env::args().nth(at).filter(|argument| argument != "all");
    let runs: u64 = argument(1).map_or(Ok(200), |runs| runs.parse())?;
    let worlds = argument(2).map_or(Ok(Simulation::all().to_vec()), |name| name.parse().map(|world| vec![world]))?;
    let sizes = argument(3).map_or(Ok(vec![100, 1000]), |rows| rows.parse().map(|rows| vec![rows]))?;
    let mut settings: Vec<_> = worlds.iter().flat_map(|&world| sizes.iter().map(move |&rows| (world, rows))).collect();
    settings.extend(argument(3).is_none().then_some((Simulation::all()[0], 5000)));

    println!(
        "| Distribution | Rows | Covered | Risk above | Width | Excess risk | Range reliable | holds R* | wide | 90% sets |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    let (mut broken, mut covered, mut ranges) = (vec![], 0.0, (0.0, 0.0));
    for &(world, rows) in &settings {
        let found = study::study(world, rows, 0..runs)?;
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let cells = [
            percent(found.covered),
            percent(found.too_low),
            found.width.map_or(String::new(), |width| format!("{width:.2}")),
            format!("{:.3}", found.excess),
            percent(found.reliable),
            found.range_held.map_or(String::new(), percent),
            found.range_width.map_or(String::new(), |width| format!("{width:.3}")),
            percent(found.conformal),
        ];
        println!("| {world} | {rows} | {} |", cells.join(" | "));
        // No set is empty, so sets cover at least as often as the single label is right.
        let right = if found.width.is_some() { 1.0 - world.bayes_risk() } else { 0.0 };
        let promises = [
            ("coverage", found.covered >= 0.9),
            ("width", rows != 1000 || found.width.is_none_or(|width| width <= 1.6)),
            ("Bayes range", found.range_held.is_none_or(|held| held >= 0.9)),
            ("narrow Bayes range", rows != 5000 || (found.reliable > 0.5 && found.range_width <= Some(0.1))),
            ("sets", rows != 1000 || (0.88..=f64::max(0.93, right + 0.005)).contains(&found.conformal)),
        ];
        broken.extend(
            promises.iter().filter(|(_, kept)| !kept).map(|(name, _)| format!("{name} on {rows} rows of {world}")),
        );
        covered += found.covered / settings.len() as f64;
        ranges = (ranges.0 + found.reliable * found.range_held.unwrap_or(0.0), ranges.1 + found.reliable);
    }
    println!(
        "\nCovered on average: {:.1}%. Reliable ranges that hold R*: {:.1}%.",
        100.0 * covered,
        100.0 * ranges.0 / ranges.1
    );
    broken.extend((covered < 0.93).then(|| "average coverage".to_owned()));
    if broken.is_empty() { Ok(()) } else { Err(format!("not kept: {}", broken.join("; ")).into()) }
}
