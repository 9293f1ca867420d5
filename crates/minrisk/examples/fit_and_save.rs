//! Fits a classifier, saves it, loads it and predicts: `cargo run -p minrisk --example fit_and_save`.

use minrisk::{Data, Error, Learner, Matrix, Model};

fn main() -> Result<(), Error> {
    // For each of six students, the hours studied and the hours slept.
    let x = Matrix::by_rows(&[1.0, 5.0, 2.0, 8.0, 3.0, 4.0, 4.0, 7.0, 6.0, 5.0, 7.0, 8.0], 2)?;
    let data = Data::classes(x, &["fail", "fail", "fail", "pass", "pass", "pass"])?;
    Learner::logistic().penalty(0.1).fit(&data)?.save("exam.minrisk")?;

    let predictions = Model::load("exam.minrisk")?.predict(&Matrix::by_rows(&[5.0, 7.0], 2)?)?;
    println!("{:?}, with the probabilities {:.2?}", predictions.labels(), predictions.probabilities());
    Ok(())
}
