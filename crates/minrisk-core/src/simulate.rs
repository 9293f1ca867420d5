//! Distributions whose Bayes risk is known, to try the estimates on.

use std::{f64::consts::PI, fmt, str::FromStr};

use rand::{RngExt, rngs::Xoshiro256PlusPlus};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::{
    data::Data,
    decide::{Loss, first_lowest},
    error::{Error, Result, ensure, invalid},
    matrix::Matrix,
    model::Model,
    random::generator,
};

/// A distribution of examples with a known Bayes risk. It is named by a string.
///
/// ```
/// use minrisk::{Learner, Simulation};
///
/// let world: Simulation = "two-gaussians".parse()?;
/// assert!((world.bayes_risk() - 0.308538).abs() < 1e-6);
/// let model = Learner::lda().fit(&world.sample(5000, 0)?)?;
/// assert!(world.true_risk(&model)? < 0.31);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    name: &'static str,
    description: &'static str,
    columns: usize,
    law: Law,
}

#[derive(Clone, Copy, Debug)]
enum Law {
    /// y is 1 with this probability, and x₁ is N(gap·y, 1).
    Shift {
        positives: f64,
        gap: f64,
    },
    Corners,
    Disc,
    UnevenNoise,
    HeavyTails,
}

const fn named(name: &'static str, columns: usize, law: Law, description: &'static str) -> Simulation {
    Simulation { name, description, columns, law }
}

const COIN: Law = Law::Shift { positives: 0.5, gap: 1.0 };
const ALL: [Simulation; 8] = [
    named("two-gaussians", 1, COIN, "y is a fair coin, and x is N(y, 1)"),
    named("four-gaussians", 2, Law::Corners, "four equal classes, each a unit Gaussian about a corner (±1, ±1)"),
    named(
        "circle",
        2,
        Law::Disc,
        "y tells whether x lies in a disc that fills half a square, and lies one time in ten",
    ),
    named(
        "rare-positives",
        2,
        Law::Shift { positives: 0.04, gap: 2.5 },
        "y is 1 in 4% of rows, x1 is N(2.5y, 1), and x2 is noise",
    ),
    named("noise-columns", 50, COIN, "two-gaussians with 49 columns of noise"),
    named("no-signal", 5, Law::Shift { positives: 0.5, gap: 0.0 }, "y is a fair coin, and five columns are noise"),
    named("uneven-noise", 2, Law::UnevenNoise, "y = sin(2πx1) + x2 + Gaussian noise that widens from 0.1 to 1 with x1"),
    named("heavy-tails", 3, Law::HeavyTails, "y = 2x1 − x2 + Student's noise of 5 degrees of freedom"),
];

impl Simulation {
    /// Every distribution.
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// Its law, in words.
    pub fn description(&self) -> &'static str {
        self.description
    }

    /// The names of the input columns. The target is `y`.
    pub fn columns(&self) -> Vec<String> {
        (1..=self.columns).map(|j| if self.columns == 1 { "x".into() } else { format!("x{j}") }).collect()
    }

    /// The loss that its risks are under: zero-one for classes, and squared for numbers.
    pub fn loss(&self) -> Loss {
        if self.classes() > 0 { Loss::ZeroOne } else { Loss::Squared }
    }

    /// R*, from its closed form.
    pub fn bayes_risk(&self) -> f64 {
        let below = |z: f64| Normal::standard().cdf(z);
        match self.law {
            Law::Shift { positives, gap: 0.0 } => positives.min(1.0 - positives),
            Law::Shift { positives, gap } => {
                let cut = gap / 2.0 + ((1.0 - positives) / positives).ln() / gap;
                (1.0 - positives) * below(-cut) + positives * below(cut - gap)
            }
            Law::Corners => 1.0 - below(1.0).powi(2),
            Law::Disc => 0.1,
            Law::UnevenNoise => 0.37,
            Law::HeavyTails => 5.0 / 3.0,
        }
    }

    /// Independent examples. Classes are labelled 0, 1 and so on.
    pub fn sample(&self, rows: usize, seed: u64) -> Result<Data<'static>> {
        let most = 1_000_000_000 / (self.columns + 1);
        ensure!((1..=most).contains(&rows), "a sample of {self} has from 1 to {most} rows, not {rows}");
        let (mut x, mut random) = (vec![0.0; rows * self.columns], generator(seed));
        let y: Vec<f64> = x.chunks_exact_mut(self.columns).map(|x| self.draw(x, &mut random)).collect();
        let (x, labels) = (Matrix::by_rows(x, self.columns)?, (0..self.classes()).map(|class| class.to_string()));
        match self.classes() {
            0 => Data::numbers(x, y),
            _ => Data::coded(x, y.iter().map(|&y| y as u32).collect::<Vec<_>>(), labels.collect()),
        }
    }

    /// R* plus the model's excess risk, which is exact at each of 20,000 fresh inputs and averaged over them.
    pub fn true_risk(&self, model: &Model) -> Result<f64> {
        let (x, loss) = (self.sample(20_000, u64::MAX)?.x, self.loss());
        let suits = model.labels().iter().all(|label| label.parse().is_ok_and(|class: usize| class < self.classes()));
        ensure!(
            *model.loss() == loss && suits && model.targets().len() == 1,
            "the model was not fitted on {self} under {loss} loss"
        );
        let predictions = model.predict(&x)?;
        let (labels, numbers) = (predictions.labels(), predictions.numbers());
        let excess = |i: usize| {
            let truth = self.conditional(&x.row(i));
            match labels.get(i).and_then(|label| label.parse::<usize>().ok()) {
                Some(class) => truth[first_lowest(truth.iter().map(|p| -p)) as usize] - truth[class],
                None => (numbers[i] - truth[0]).powi(2),
            }
        };
        Ok(self.bayes_risk() + (0..x.rows()).map(excess).sum::<f64>() / x.rows() as f64)
    }

    fn classes(&self) -> usize {
        match self.law {
            Law::Shift { .. } | Law::Disc => 2,
            Law::Corners => 4,
            Law::UnevenNoise | Law::HeavyTails => 0,
        }
    }

    /// P(y | x) for classes, and E[y | x] for numbers.
    fn conditional(&self, x: &[f64]) -> Vec<f64> {
        let sigmoid = |z: f64| 1.0 / (1.0 + (-z).exp());
        let pair = |p: f64| vec![1.0 - p, p];
        match self.law {
            Law::Shift { positives, gap } => {
                pair(sigmoid((positives / (1.0 - positives)).ln() + gap * (x[0] - gap / 2.0)))
            }
            Law::Corners => (0..4)
                .map(|class| pair(sigmoid(2.0 * x[0]))[class % 2] * pair(sigmoid(2.0 * x[1]))[class / 2])
                .collect(),
            Law::Disc => pair(if x[0] * x[0] + x[1] * x[1] < 2.0 / PI { 0.9 } else { 0.1 }),
            Law::UnevenNoise => vec![(2.0 * PI * x[0]).sin() + x[1]],
            Law::HeavyTails => vec![2.0 * x[0] - x[1]],
        }
    }

    /// Fills `x` and returns y.
    fn draw(&self, x: &mut [f64], random: &mut Xoshiro256PlusPlus) -> f64 {
        x.fill_with(|| match self.law {
            Law::Disc => random.random_range(-1.0..1.0),
            Law::UnevenNoise => random.random(),
            _ => normal(random),
        });
        match self.law {
            Law::Shift { positives, gap } => {
                let y = f64::from(random.random_bool(positives));
                x[0] += gap * y;
                y
            }
            Law::Corners => {
                let class = random.random_range(0..4);
                (x[0], x[1]) = (x[0] + f64::from(2 * (class % 2) - 1), x[1] + f64::from(2 * (class / 2) - 1));
                f64::from(class)
            }
            Law::Disc => f64::from(random.random_bool(self.conditional(x)[1])),
            Law::UnevenNoise => self.conditional(x)[0] + (0.1 + 0.9 * x[0]) * normal(random),
            Law::HeavyTails => {
                let chi_square: f64 = (0..5).map(|_| normal(random).powi(2)).sum();
                self.conditional(x)[0] + normal(random) / (chi_square / 5.0).sqrt()
            }
        }
    }
}

/// By the method of Box and Muller.
fn normal(random: &mut Xoshiro256PlusPlus) -> f64 {
    (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt() * (2.0 * PI * random.random::<f64>()).cos()
}

impl fmt::Display for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl FromStr for Simulation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let (plain, names) = (name.trim().to_lowercase().replace('_', "-"), ALL.map(|known| known.name).join(", "));
        ALL.into_iter()
            .find(|known| known.name == plain)
            .ok_or_else(|| invalid!("{name:?} is not a distribution; use one of {names}"))
    }
}
