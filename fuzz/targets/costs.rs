//! A cost file is refused, or a model can decide by it.

#![no_main]

use std::sync::LazyLock;

use minrisk::{Data, Learner, Loss, Matrix, Model};
use minrisk_fuzz::{seed, with_file};
use minrisk_io::{Cells, PredictOptions, Source};

const SEEDS: [&str; 4] = [
    "truth,lend,refuse\ngood,0,1\nbad,5,0\n",
    "Costs\n\n;GOOD;bad.;review\n\"good\";0;1,5;0,2\nBad;1.000,5;0;0,2\n",
    "\u{feff}truth\t0\t1\r\ngood\t$0\t$1,200.50\r\nbad\t(3)\t5%\r\n1\t-1\t1e3\r\n",
    "{\"truth\": \"good\", \"a\": 0}\n{\"truth\": \"bad\", \"a\": 1}\n",
];

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let x = Matrix::by_rows(&[1.0, 2.0, 3.0, 4.0], 1).unwrap();
    Learner::lda().fit(&Data::classes(x, &["good", "bad", "good", "bad"]).unwrap()).unwrap()
});

libfuzzer_sys::fuzz_target!(init: seed("costs", SEEDS), |bytes: &[u8]| {
    let Ok(costs) = with_file(bytes, ".csv", minrisk_io::read_costs) else { return };
    let mut options = PredictOptions::default();
    options.loss = Some(Loss::Costs(costs));
    let rows = Source::Columns(vec![("x0".into(), Cells::Numbers(vec![0.5, 9.5]))]);
    if let Ok(found) = minrisk_io::predict(&MODEL, rows, &options) {
        assert!(matches!(&found.columns[0].1, Cells::Text(actions) if actions.iter().flatten().count() == 2));
    }
});
