//! Tables as people save them, and minrisk's whole job from a path to a result.
//!
//! [`fit`] gives a [`minrisk::Model`] that remembers how its table was read, so that [`predict`], [`evaluate`],
//! [`drift`] and [`inspect`] need only the model. The `minrisk` command and the Python module are thin layers over these.
//!
//! ```
//! use minrisk_io::{FitOptions, PredictOptions};
//!
//! let penguins = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/penguins.csv");
//! let mut options = FitOptions::default();
//! options.targets = vec!["species".into()];
//! options.model = Some("lda".into());
//! let fit = minrisk_io::fit(penguins, &options)?;
//! assert!(fit.assessment().risk.high < 0.1);
//! println!("{fit}");
//!
//! let answers = minrisk_io::predict(&fit.model, penguins, &PredictOptions::default())?;
//! assert_eq!(answers.columns[0].0, "prediction");
//! # Ok::<(), minrisk_io::Error>(())
//! ```

mod error;
mod job;
mod printable;
mod report;
mod summary;
pub mod table;

pub use error::{Error, Result};
pub use job::{
    Answers, Comparison, DriftOptions, Drifted, EvaluateOptions, Evaluated, Field, Fit, FitOptions, Inspection,
    LossOfClasses, Memory, PredictOptions, Predicted, Progress, RecordPredictor, Task, drift, evaluate, fit, inspect,
    onnx, predict, predict_blocks, read_costs,
};
pub use job::{ExportOptions, TimeLimit, Top, export, parse_costs};
pub use job::{cluster, service};
pub use printable::printable;
pub use table::{Cells, DateOrder, Decimal, ReadOptions, Separator, Source};
