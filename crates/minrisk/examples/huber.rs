//! A training loss of one's own gets every penalty and solver: `cargo run -p minrisk --example huber`.

use minrisk::{Data, Datafit, Error, Learner, Matrix};

/// ½r² for a residual r up to `limit` in size, and limit·(|r| − ½limit) beyond: an outlier pulls no harder than that.
struct Huber {
    limit: f64,
}

impl Datafit for Huber {
    fn value(&self, y: f64, score: f64) -> f64 {
        let slope = self.slope(y, score);
        slope * (score - y - slope / 2.0)
    }

    fn slope(&self, y: f64, score: f64) -> f64 {
        (score - y).clamp(-self.limit, self.limit)
    }

    /// Beyond the limit the true curvature is 0, so slope/residual stands in.
    fn curvature(&self, y: f64, score: f64) -> f64 {
        self.limit / (score - y).abs().max(self.limit)
    }
}

fn main() -> Result<(), Error> {
    // The line 1 + 2x with a little noise, and two readings that are far off.
    let x: Vec<f64> = (0..40).map(|i| f64::from(i) / 4.0).collect();
    let mut y: Vec<f64> = x.iter().map(|x| 1.0 + 2.0 * x + 0.3 * (9.0 * x).sin()).collect();
    (y[3], y[36]) = (80.0, -60.0);
    let data = Data::numbers(Matrix::by_rows(x, 1)?, y)?;

    for (name, learner) in [
        ("least squares", Learner::least_squares()),
        ("Huber", Learner::custom(Huber { limit: 0.5 })),
        ("Huber with an L1 penalty", Learner::custom(Huber { limit: 0.5 }).penalty(0.1).l1_ratio(1.0)),
    ] {
        let line = learner.fit(&data)?.coefficients();
        println!("{name}: y = {:.2} {:+.2}x", line[0].estimate, line[1].estimate);
    }
    Ok(())
}
