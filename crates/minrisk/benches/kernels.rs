//! The tuned kernels on one thread, on each instruction set beside the portable one: `cargo bench -p minrisk`.
//!
//! A process has one instruction set, so each is measured in a child.

use std::{
    env,
    hint::black_box,
    process::Command,
    time::{Duration, Instant},
};

use minrisk::{Data, Learner, Matrix, Metric, Threads};
use minrisk_core::neighbors::{Index, Strategy};
use minrisk_kernels::Isa;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

fn main() {
    if env::args().any(|argument| argument == "--measure") {
        return Threads::new(1).run(measure);
    }
    let rates_on = |isa: Isa| {
        let mut child = Command::new(env::current_exe().expect("this program has a path"));
        let child = child.arg("--measure").env("MINRISK_ISA", isa.name()).output().expect("this program starts");
        assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stderr));
        (isa, serde_json::from_slice::<Vec<(String, f64)>>(&child.stdout).expect("names and rates"))
    };
    let all: Vec<_> = Isa::available().into_iter().map(rates_on).collect();
    for (at, (name, portable)) in all[0].1.iter().enumerate() {
        println!("{name}");
        for (isa, rate) in all.iter().map(|(isa, rates)| (isa.name(), rates[at].1)) {
            println!("  {isa:<12}{:>7.1} × 10⁹ operations a second{:>7.1} × portable", rate / 1e9, rate / portable);
        }
    }
}

/// Prints each kernel's operations a second. A multiplication and an addition count as two.
fn measure() {
    let (n, d, queries, mut random) = (20_000, 128, 300, Xoshiro256PlusPlus::seed_from_u64(0));
    let mut draw = |count: usize| (0..count).map(|_| random.random::<f64>() - 0.5).collect::<Vec<_>>();
    let [x, near] = [n, queries].map(|rows| Matrix::by_rows(draw(rows * d), d).expect("whole rows"));

    let data = Data::numbers(x.clone(), draw(n)).expect("a target for each row");
    // In so many columns a tree rules nothing out, so it measures every distance.
    let [coded, tree] =
        [Strategy::Coded, Strategy::Tree].map(|way| Index::new(&x, Metric::Euclidean, way).expect("finite"));

    let classes = 10;
    let labels = Vec::from_iter((0..n).map(|i| i % classes));
    let qda = Learner::qda().fit(&Data::classes(x.clone(), &labels).expect("a label for each row")).expect("full rank");

    let rates = [
        ("Gram matrix, in a least squares fit", rate(n * d * (d + 1), || Learner::least_squares().fit(&data))),
        ("Whitened lengths, in the answers of QDA", rate(classes * n * d * (d + 1), || qda.predict(&x))),
        ("Distances on 8-bit codes, with selection", rate(2 * queries * n * d, || coded.search(&near, 10))),
        ("Direct distances, with selection", rate(3 * queries * n * d, || tree.search(&near, 10))),
    ];
    println!("{}", serde_json::json!(rates.map(|(name, rate)| (format!("{name}, {n} rows by {d} columns"), rate))));
}

/// From the fastest of the runs that start within half a second.
fn rate<T>(operations: usize, job: impl Fn() -> T) -> f64 {
    let (start, mut fastest) = (Instant::now(), Duration::MAX);
    while start.elapsed() < Duration::from_millis(500) {
        let run = Instant::now();
        black_box(job());
        fastest = fastest.min(run.elapsed());
    }
    operations as f64 / fastest.as_secs_f64()
}
