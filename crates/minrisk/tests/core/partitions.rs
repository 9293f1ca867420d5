//! A fit on rows in partitions is the fit on all of them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use minrisk::{Data, Distribution, Error, Learner, Model, Result};
use minrisk_core::{
    dataset::{Census, Dataset, State, Sums},
    fit_dataset,
    partitions::{Partitions, Request},
};

use crate::{
    conformance::cases,
    sample::{Kind, Layout, Sample, laid_out},
    support::{answers, assert_close, assert_refused, bits, estimates},
};

/// Requests and sums travel as bytes.
struct Workers<'a> {
    partitions: Vec<(Data<'a>, State)>,
    outputs: usize,
    /// How often a partition's rows were read.
    reads: AtomicUsize,
}

impl<'a> Workers<'a> {
    /// Sorted by target, in partitions of uneven size, each of which may keep so many bytes.
    fn new(data: &Data<'a>, state: usize) -> Self {
        let (mut order, targets) = ((0..data.rows() as u32).collect::<Vec<_>>(), data.targets());
        let outputs = targets.len() / data.rows();
        order.sort_by(|&a, &b| targets[a as usize * outputs].total_cmp(&targets[b as usize * outputs]));
        let partitions =
            [0..1, 1..90, 90..97, 97..order.len()].map(|rows| (data.select(&order[rows]), State::new(state)));
        Self { partitions: partitions.into(), outputs, reads: AtomicUsize::new(0) }
    }

    fn census(&self) -> Result<Census> {
        Census::take(self, self.partitions[0].0.labels(), self.outputs, false)
    }

    fn fit(&self, learner: &Learner) -> Result<Model> {
        fit_dataset(learner, &Dataset::from_partitions(self, self.census()?))
    }
}

impl Partitions for Workers<'_> {
    fn ask(&self, request: &Request) -> Result<Sums> {
        let (request, mut all) = (Request::from_bytes(&request.to_bytes()?)?, Sums::default());
        for (data, state) in &self.partitions {
            let read = || request.answer(data, state).inspect(|_| _ = self.reads.fetch_add(1, Relaxed));
            all.absorb(Sums::from_bytes(&request.resume(state).map_or_else(read, Ok)?.to_bytes())?)?;
        }
        Ok(all)
    }
}

/// Answers each request by a function.
struct Asked<F>(F);

impl<F: Fn(&Request) -> Result<Sums> + Sync> Partitions for Asked<F> {
    fn ask(&self, request: &Request) -> Result<Sums> {
        self.0(request)
    }
}

#[test]
fn a_fit_that_starts_on_a_share_of_each_partition_ends_at_the_same_answer_whatever_they_keep() {
    let sample = Sample::new(Kind::Classes(3), [40_000, 3], 1.0, 0);
    let (data, learner) = (sample.data(Layout::Rows), Learner::logistic().penalty(1e-4).tolerance(1e-24));
    let [keeping, forgetting] = [usize::MAX, 0].map(|state| Workers::new(&data, state));
    let [found, same] = [&keeping, &forgetting].map(|workers| estimates(&workers.fit(&learner).unwrap()));
    assert_close(&found, &estimates(&learner.fit(&data).unwrap()), 1e-8, "softmax");
    assert_eq!(bits(&found), bits(&same));
    assert!(keeping.reads.into_inner() < forgetting.reads.into_inner());
}

#[test]
fn every_model_gives_the_answer_of_all_rows_or_says_that_it_cannot() {
    for (case, seed) in cases().into_iter().filter(|case| !case.is_trees()).zip(0..) {
        let is_iterative = ["squares", "logistic", "poisson"].iter().any(|name| case.name.starts_with(name));
        let learner = if is_iterative { case.learner.clone().tolerance(1e-24) } else { case.learner.clone() };
        for layout in [Layout::Rows, Layout::Sparse] {
            let (sample, weights) = (case.sample(300, seed), (0..300).map(|i| f64::from(i % 4)).collect::<Vec<_>>());
            let data = sample.data(layout).weights(weights).unwrap();
            let (found, expected) = (Workers::new(&data, usize::MAX).fit(&learner), learner.fit(&data).unwrap());
            if ["knn", "quantile"].contains(&expected.name()) || case.name.starts_with("leave-one-out") {
                assert_refused(found, &["needs all its rows in memory"]);
            } else if expected.name() == "custom" {
                assert_refused(found, &["cannot be sent to workers"]);
            } else {
                let queries = laid_out(&sample.x, Layout::Rows);
                assert_close(
                    &answers(&found.unwrap(), &queries),
                    &answers(&expected, &queries),
                    1e-8,
                    (&case.name, layout),
                );
            }
        }
    }
}

#[test]
fn trees_on_the_same_bins_are_those_of_all_rows_whatever_the_partitions_keep() {
    for case in cases().iter().filter(|case| case.is_trees() && !case.name.contains("custom")) {
        // Any sample of these columns has all their values, and no two rows are equal.
        let mut sample = case.sample(300, 1).mapped(|_, x| x.round().clamp(-2.0, 2.0)).weighted(&[0.5, 1.0, 2.0]);
        for (i, row) in sample.x.iter_mut().enumerate() {
            (row[3], row[4], row[5]) = ((i % 10) as f64, (i / 10) as f64, if i % 7 == 0 { f64::NAN } else { row[5] });
        }
        let (data, queries) = (sample.data(Layout::Rows), laid_out(&sample.x, Layout::Rows));
        let [keeping, forgetting] = [usize::MAX, 0].map(|state| Workers::new(&data, state));
        let losing = Workers::new(&data, usize::MAX);
        let passes = AtomicUsize::new(0);
        let losing = Asked(|request: &Request| {
            // Another fit takes over the states now and then.
            if passes.fetch_add(1, Relaxed) % 7 == 6 {
                Census::take(&losing, data.labels(), losing.outputs, true)?;
            }
            losing.ask(request)
        });
        for workers in [&keeping as &dyn Partitions, &forgetting, &losing] {
            let census = Census::take(workers, data.labels(), keeping.outputs, true).unwrap();
            let model = fit_dataset(&case.learner, &Dataset::from_partitions(workers, census)).unwrap();
            assert_close(&answers(&model, &queries), &answers(&case.fit(&data), &queries), 1e-9, &case.name);
        }
        // For the census, for the cuts, and for the bins.
        assert_eq!(keeping.reads.into_inner(), 3 * 4, "{}", case.name);
    }
}

#[test]
fn a_partition_that_does_not_fit_the_first_pass_is_an_error() {
    let outcome = |learner: &Learner, first: &Data, later: &Data| {
        let (workers, accepted) = (Workers::new(first, 0), AtomicUsize::new(0));
        let checking = Asked(|request: &Request| {
            accepted.fetch_add(request.answer(later, &State::new(0)).is_ok().into(), Relaxed);
            workers.ask(request)
        });
        let fit = fit_dataset(learner, &Dataset::from_partitions(&checking, workers.census().unwrap()));
        fit.ok().map(|_| accepted.load(Relaxed))
    };
    for case in cases() {
        let (sample, mut narrow) = (case.sample(100, 0), case.sample(100, 0));
        narrow.x.iter_mut().for_each(|row| row.truncate(2));
        let accepted = outcome(&case.learner, &sample.data(Layout::Rows), &narrow.data(Layout::Rows));
        assert!(accepted.is_none_or(|passes| passes == 0), "{}", case.name);
    }
    let categories =
        |most: f64| Sample::new(Kind::Classes(2), [100, 1], 1.0, 0).mapped(move |_, x| most * f64::from(x > 0.0));
    let (learner, [first, later]) = (Learner::naive_bayes(&[Distribution::Categorical(0)]), [1.0, 7.0].map(categories));
    assert_eq!(outcome(&learner, &first.data(Layout::Rows), &later.data(Layout::Rows)), Some(0));
}

#[test]
fn the_failure_of_any_pass_is_the_error_of_the_fit() {
    let sample = Sample::new(Kind::Classes(2), [300, 3], 1.0, 0);
    let workers = Workers::new(&sample.data(Layout::Rows), 0);
    for learner in [Learner::logistic().standard_errors(true), Learner::logistic().penalty(0.01).l1_ratio(1.0)] {
        let fit = |failing: usize| {
            let passes = AtomicUsize::new(0);
            let failing = Asked(|request: &Request| match passes.fetch_add(1, Relaxed) == failing {
                true => Err(Error::Interrupted),
                false => workers.ask(request),
            });
            (
                fit_dataset(&learner, &Dataset::from_partitions(&failing, workers.census().unwrap())),
                passes.load(Relaxed),
            )
        };
        let passes = fit(usize::MAX).1;
        assert!(passes > 3 && (0..passes).all(|failing| matches!(fit(failing).0, Err(Error::Interrupted))));
    }
}

#[test]
fn messages_of_another_release_or_pass_are_refused() {
    let samples = [2, 3].map(|columns| Sample::new(Kind::Classes(2), [100, columns], 1.0, 0));
    let [narrow, wide] = [0, 1].map(|at| Workers::new(&samples[at].data(Layout::Rows), 0));
    let checking = Asked(|request: &Request| {
        let mut bytes = request.to_bytes()?;
        bytes["minrisk ".len()] += 1;
        assert_refused(Request::from_bytes(&bytes).map(drop), &["same release"]);
        assert_refused(narrow.ask(request)?.absorb(wide.ask(request)?), &["does not fit"]);
        let bytes = narrow.ask(request)?.to_bytes();
        (0..bytes.len()).for_each(|end| assert_refused(Sums::from_bytes(&bytes[..end]), &["does not fit"]));
        narrow.ask(request)
    });
    assert_refused(Census::take(&checking, &["a", "b", "c"].map(String::from), 0, false), &["does not fit"]);
}
