//! Rows that are not independent are found, rows that only look so are not, and the figures hold for both.

use minrisk::{Column, Data, Loss, Model, Search, Split};

use crate::support::{Random, matrix, numbers};

fn search(columns: &[Column], data: &Data) -> Model {
    Search::new().columns(columns.to_vec()).run(data).unwrap()
}

fn finding(model: &Model) -> &str {
    model.assessment().unwrap().dependence.as_deref().unwrap_or("nothing")
}

fn named<const N: usize>(names: [&str; N]) -> Vec<Column> {
    names.map(Column::number).into()
}

/// The last value of each row is its target.
fn table<const N: usize>(rows: impl IntoIterator<Item = [f64; N]>) -> Data<'static> {
    let (x, y): (Vec<_>, Vec<_>) = rows.into_iter().map(|row| (row[..N - 1].to_vec(), row[N - 1])).unzip();
    numbers(&x.concat(), &y)
}

fn linear(random: &mut Random, rows: usize) -> Vec<[f64; 4]> {
    (0..rows).map(|_| [0; 4].map(|_| random.normal())).map(|[a, b, c, noise]| [a, b, c, a + noise]).collect()
}

#[track_caller]
fn assert_holds(model: &Model, found: &str, new: &Data) {
    let (said, seen) = (model.assessment().unwrap().risk, model.evaluate(new).unwrap().risk);
    assert!(finding(model).contains(found), "{}", finding(model));
    assert!(said.low <= seen.high && seen.estimate <= said.high, "{said:?} against {seen:?}");
}

fn covered(model: &Model, data: &Data) -> (f64, f64) {
    let intervals = model.predict(data.inputs()).unwrap().intervals(0.9).unwrap();
    let held = intervals.iter().zip(data.targets()).filter(|([low, high], y)| (low..=high).contains(&y)).count();
    (held as f64 / data.rows() as f64, intervals.iter().map(|[low, high]| high - low).sum::<f64>() / data.rows() as f64)
}

#[test]
fn copies_and_near_copies_stay_together() {
    let mut random = Random::new(1);
    let (originals, new) = (linear(&mut random, 100), table(linear(&mut random, 3000)));
    for jitter in [0.0, 0.01] {
        let copied = table(originals.repeat(4).into_iter().map(|row| row.map(|x| x + jitter * random.normal())));
        assert_holds(&search(&named(["a", "b", "c"]), &copied), "copies", &new);
        let fooled = Search::new().split(Split::Random).run(&copied).unwrap();
        assert!(finding(&fooled) == "nothing" && fooled.assessment().unwrap().risk.high < 0.7);
    }
}

#[test]
fn rows_that_repeat_by_nature_and_dates_of_birth_are_independent() {
    let mut random = Random::new(2);
    let cells = table(
        (0..600)
            .map(|_| [3, 4, 4].map(|levels| random.below(levels) as f64))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|[a, b, c]| [a, b, c, a * b + random.normal()]),
    );
    assert_eq!(finding(&search(&named(["a", "b", "c"]), &cells)), "nothing");
    let people = table(
        (0..300)
            .map(|_| (random.below(20_000) as f64, random.normal()))
            .map(|(day, noise)| [day, (day / 4000.0).sin() + 0.3 * noise]),
    );
    assert_eq!(finding(&search(&[Column::date("since")], &people)), "nothing");
    let mut sorted = linear(&mut random, 300);
    sorted.sort_by(|a, b| a[3].total_cmp(&b[3]));
    assert_eq!(finding(&search(&named(["a", "b", "c"]), &table(sorted))), "nothing");
}

#[test]
fn known_and_new_entities_each_get_their_risk_and_their_intervals() {
    let mut random = Random::new(3);
    let levels: Vec<f64> = (0..3080).map(|_| random.normal()).collect();
    let mut visits = |who: Vec<usize>| {
        table(
            who.into_iter()
                .map(|who| (who, random.normal(), random.normal()))
                .map(|(who, x, noise)| [who.min(80) as f64, x, levels[who] + x + 0.3 * noise]),
        )
    };
    let [seen, known] = [640, 2000].map(|rows| visits((0..rows).map(|row| row % 80).collect()));
    let new = visits((80..3080).collect());
    let model = search(&[Column::category("ward", &(0..80).collect::<Vec<_>>()), Column::number("x")], &seen);
    let model = Model::from_bytes(&model.to_bytes()).unwrap();
    [&known, &new].into_iter().for_each(|rows| assert_holds(&model, "80 groups by \"ward\"", rows));
    let risks = model.assessment().unwrap().entities.unwrap();
    assert!(risks.known.high < 0.3 && risks.new.low > 0.5, "{risks:?}");
    let ((of_known, narrow), (of_new, wide)) = (covered(&model, &known), covered(&model, &new));
    assert!(of_known > 0.85 && of_new > 0.8 && 2.0 * narrow < wide, "{of_known} {of_new} {narrow} {wide}");
}

#[test]
fn entities_show_by_columns_that_stay_the_same_and_by_runs() {
    let mut random = Random::new(4);
    let people: Vec<[f64; 4]> = (0..3060).map(|_| [0; 4].map(|_| random.normal())).collect();
    let mut rows = |who: Vec<usize>, blur: f64| {
        let row = |who: usize| {
            let [a, b, c, own] = people[who];
            let [a, b, c] = [a, b, c].map(|x| (10.0 * x).round() / 10.0 + blur * random.normal());
            [a, b, c, random.normal(), a + own + 0.3 * random.normal()]
        };
        table(who.into_iter().map(row))
    };
    let columns = named(["a", "b", "c", "dose"]);
    let (mixed, in_runs) =
        (rows((0..480).map(|row| row % 60).collect(), 0.0), rows((0..480).map(|row| row / 8).collect(), 0.25));
    assert_holds(&search(&columns, &mixed), "60 groups", &rows((60..3060).collect(), 0.0));
    assert_holds(&search(&columns, &in_runs), "runs", &rows((60..3060).collect(), 0.25));
}

#[test]
fn whole_numbers_are_codes_if_neighbouring_ones_have_nothing_in_common() {
    let mut random = Random::new(9);
    let levels: Vec<f64> = (0..60).map(|_| random.normal()).collect();
    let mut found = |effect: &dyn Fn(usize) -> f64| {
        let rows =
            (0..360).map(|row| row * 37 % 60).map(|k| [k as f64, random.normal(), effect(k) + 0.3 * random.normal()]);
        finding(&search(&named(["k", "x"]), &table(rows))).to_owned()
    };
    assert!(found(&|k| levels[k]).contains("60 groups"));
    assert_eq!(found(&|k| (k as f64 / 8.0).sin()), "nothing");
}

#[test]
fn counts_that_go_together_under_a_curve_make_no_entities() {
    let mut random = Random::new(10);
    // Whole numbers that go together, under a target that a line cannot follow.
    let row = |_| {
        let (k, [x, noise]) = (random.below(60), [0; 2].map(|_| random.normal()));
        [k as f64, (k + random.below(3)) as f64, (k / 2) as f64, x, (k as f64 / 5.0).sin() + x + 0.7 * noise]
    };
    let counts = (0..2500).map(row);
    assert_eq!(finding(&Search::new().model("least-squares").run(&table(counts)).unwrap()), "nothing");
}

#[test]
fn a_trend_is_tested_on_later_rows_and_keeps_its_slope() {
    let mut random = Random::new(5);
    let days: Vec<[f64; 2]> = (0..400)
        .map(|day| {
            [
                18_000.0 + f64::from(day),
                40.0 + 2.0 * f64::from(day) + 60.0 * f64::from(day % 7 < 2) + 8.0 * random.normal(),
            ]
        })
        .collect();
    for order in
        [(0..400).collect::<Vec<usize>>(), (0..400).rev().collect(), (0..400).map(|at| at * 173 % 400).collect()]
    {
        let model = search(&[Column::date("when")], &table(order.into_iter().map(|at| days[at])));
        assert!(finding(&model).contains("calendar"), "{}", finding(&model));
        let answers = model.predict(&matrix(&[18_400.0, 18_470.0], 1)).unwrap().numbers().to_vec();
        assert!(((answers[1] - answers[0]) / 70.0 - 2.0).abs() < 0.1, "{answers:?}");
        // The mean of all days would give the variance, 800²/12.
        assert!(model.assessment().unwrap().baseline.estimate > 1.5 * 800.0 * 800.0 / 12.0);
    }
}

#[test]
fn answers_and_intervals_keep_to_an_evident_range() {
    let mut random = Random::new(6);
    for top in [1.0, 100.0] {
        let shares = table(
            (0..200)
                .map(|_| (random.normal(), random.normal()))
                .map(|(x, noise)| [x, top * (0.5 + 0.3 * x + 0.1 * noise).clamp(0.0, 1.0)]),
        );
        let model = search(&named(["x"]), &shares);
        for model in [model.with_loss(Loss::Pinball(0.95)).unwrap(), model] {
            let predictions = model.predict(&matrix(&[-9.0, -1.5, 1.5, 9.0], 1)).unwrap();
            let all = [predictions.numbers(), predictions.intervals(0.9).unwrap().as_flattened()].concat();
            assert!(all.iter().all(|y| (0.0..=top).contains(y)), "{all:?}");
        }
    }
}

#[test]
fn a_loser_that_explodes_on_one_row_does_not_lift_the_risk() {
    for seed in 0..4 {
        let mut rows = linear(&mut Random::new(seed), 150);
        rows[9][0] = 3000.0;
        let model = search(&named(["a", "b", "c"]), &table(rows));
        let found = model.assessment().unwrap();
        assert!(found.risk.estimate < 1.5 * found.candidates[0].risk.estimate, "{:?}", found.risk);
    }
}

#[test]
fn a_level_is_held_or_refused() {
    let (mut random, plain) = (Random::new(7), Search::new().model("least-squares").plain_features(true));
    let (many, origin) = (table(linear(&mut random, 50_000)), matrix(&[0.0; 3], 3));
    // A standard Gaussian leaves 10⁻⁴ beyond ±3.89, and 3·10⁻⁴ beyond ±3.62.
    let [low, high] = plain.run(&many).unwrap().predict(&origin).unwrap().intervals(0.9999).unwrap()[0];
    assert!(high - low > 2.0 * 3.62, "{low} to {high}");

    let few = many.select(&(0..300).collect::<Vec<_>>());
    let weights: Vec<f64> = (0..300).map(|row| if row < 10 { 500.0 } else { 1.0 }).collect();
    let sites: Vec<u32> = (0..300).map(|row| row % 6).collect();
    let shifted: Vec<f64> = few.targets().iter().zip(&sites).map(|(y, &site)| y + 3.0 * f64::from(site)).collect();
    for data in [few.clone().weights(weights), Data::numbers(few.inputs().clone(), shifted).unwrap().groups(sites)] {
        let model = plain.run(&data.unwrap()).unwrap();
        let predictions = model.predict(&origin).unwrap();
        assert!(predictions.intervals(0.9).unwrap_err().to_string().contains("ask for at most"));
        assert!(
            predictions.intervals(0.5).is_ok() && !model.assessment().unwrap().bayes_risk.as_ref().unwrap().reliable
        );
    }
}

#[test]
fn an_effect_is_the_mean_over_all_rows() {
    let rows = linear(&mut Random::new(8), 9000);
    let x: Vec<f64> = rows.iter().flat_map(|row| row[..3].to_vec()).collect();
    let data =
        Data::classes(matrix(&x, 3), &rows.iter().map(|row| 2.0 * row[3] + row[1] > 1.0).collect::<Vec<_>>()).unwrap();
    let model = Search::new().model("logistic").plain_features(true).run(&data).unwrap();
    let effect = model.assessment().unwrap().effects.iter().find(|effect| effect.column == "x1").unwrap();
    for (&value, answer) in effect.values.iter().zip(&effect.answers) {
        let set: Vec<f64> = rows.iter().flat_map(|row| [row[0], value, row[2]]).collect();
        let mean = model.predict(&matrix(&set, 3)).unwrap().probabilities().iter().step_by(2).sum::<f64>() / 9000.0;
        assert!((mean - answer[0]).abs() < 0.003, "{mean} against {}", answer[0]);
    }
}
