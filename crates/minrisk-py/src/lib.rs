//! The module `minrisk._core`. A fit returns plain arrays and a prediction takes them back, so Python owns the state.

mod answer;
mod arrays;
mod cluster;
mod decision;
mod discriminant;
mod examples;
mod features;
mod job;
mod linear;
mod losses;
mod naive_bayes;
mod neighbors;
mod record;
mod remote;
mod run;
mod tables;
mod trees;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        cluster::{State, answer_request, fit_on_cluster, merge_answers, merge_sums, pack_partition, run_task},
        decision::{change_priors, decide},
        discriminant::{discriminant_axes, eigen, fit_lda, fit_qda, project, qda_answer},
        examples::number_classes,
        features::features,
        job::{Model, command, fit, is_part_of, replace, simulate},
        linear::{fit_linear, leave_one_out, linear_answer},
        naive_bayes::{fit_naive_bayes, naive_bayes_answer},
        neighbors::{Index, closeness, local_means, local_shares, nearest},
        remote::Remote,
        run::{instruction_set, printable},
        trees::{Trees, fit_boosting, fit_forest},
    };

    /// A panic becomes an exception, and some are only a reader's way to refuse a damaged file, so none is printed.
    #[pymodule_init]
    fn init(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        std::panic::set_hook(Box::new(|_| ()));
        Ok(())
    }

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
