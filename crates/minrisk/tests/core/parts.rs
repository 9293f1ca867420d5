//! A fit on rows in parts is the fit on all of them.

use std::sync::Mutex;

use minrisk::{
    Data, Distribution, Error, Learner, Model,
    distributed::Request,
    whole::{Census, Pass, Sums, Whole},
};

use crate::{
    conformance::cases,
    sample::{Kind, Layout, Sample, laid_out},
    support::{answers, assert_close, assert_refused, estimates},
};

/// Sorted by target, in parts of uneven size. Requests and sums travel as bytes.
fn ask(data: &Data, pass: Pass) -> Sums {
    let mut order: Vec<u32> = (0..data.rows() as u32).collect();
    order.sort_by(|&a, &b| data.target.get(a as usize, 0).total_cmp(&data.target.get(b as usize, 0)));
    let request = Request::from_bytes(&Request::from(pass).to_bytes()).unwrap();
    let mut all = Sums::default();
    for rows in [0..1, 1..90, 90..97, 97..order.len()] {
        all.absorb(Sums::from_bytes(&request.answer(&data.select(&order[rows])).unwrap().to_bytes()).unwrap()).unwrap();
    }
    all
}

fn fit_in_parts(learner: &Learner, data: &Data) -> Result<Model, Error> {
    let outputs = if data.target.is_classes() { 0 } else { data.target.width() };
    let census = Census::of(&ask(data, Pass::Census), outputs)?;
    let (mut stand_in, ask) = (census.stand_in(data.target.labels())?, |pass| ask(data, pass));
    stand_in.whole = Some(Whole { census: &census, ask: &ask });
    learner.fit(&stand_in)
}

#[test]
fn a_fit_that_starts_on_a_share_of_each_part_ends_at_the_same_answer() {
    let sample = Sample::new(Kind::Classes(3), [40_000, 3], 1.0, 0);
    let (data, learner) = (sample.data(Layout::Rows), Learner::logistic().penalty(1e-4).tolerance(1e-24));
    let (found, expected) = (fit_in_parts(&learner, &data).unwrap(), learner.fit(&data).unwrap());
    assert_close(&estimates(&found), &estimates(&expected), 1e-8, "softmax");
}

#[test]
fn every_model_gives_the_answer_of_all_rows_or_says_that_it_cannot() {
    for (case, seed) in cases().into_iter().filter(|case| !case.name.starts_with("custom")).zip(0..) {
        let is_iterative = ["squares", "logistic", "poisson"].iter().any(|name| case.name.starts_with(name));
        let learner = if is_iterative { case.learner.clone().tolerance(1e-24) } else { case.learner.clone() };
        for layout in [Layout::Rows, Layout::Sparse] {
            let (sample, weights) = (case.sample(300, seed), (0..300).map(|i| f64::from(i % 4)).collect::<Vec<_>>());
            let data = sample.data(layout).weights(weights).unwrap();
            let (found, expected) = (fit_in_parts(&learner, &data), learner.fit(&data).unwrap());
            if ["knn", "quantile"].contains(&expected.name()) || case.name.starts_with("leave-one-out") {
                assert_refused(found, &["needs all its rows in memory"]);
                continue;
            }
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

#[test]
fn a_part_that_does_not_fit_the_first_pass_is_an_error() {
    let outcome = |learner: &Learner, first: &Data, later: &Data| {
        let outputs = if first.target.is_classes() { 0 } else { first.target.width() };
        let (census, refusals) = (Census::of(&ask(first, Pass::Census), outputs).unwrap(), Mutex::new(vec![]));
        let ask = |pass: Pass| {
            refusals.lock().unwrap().push(Request::from(pass.clone()).answer(later).is_err());
            ask(first, pass)
        };
        let mut stand_in = census.stand_in(first.target.labels()).unwrap();
        stand_in.whole = Some(Whole { census: &census, ask: &ask });
        learner.fit(&stand_in).ok().map(|_| refusals.into_inner().unwrap())
    };
    for case in cases().iter().filter(|case| !case.name.starts_with("custom")) {
        let (sample, mut narrow) = (case.sample(100, 0), case.sample(100, 0));
        narrow.x.iter_mut().for_each(|row| row.truncate(2));
        let refusals = outcome(&case.learner, &sample.data(Layout::Rows), &narrow.data(Layout::Rows));
        assert!(refusals.is_none_or(|refusals| !refusals.contains(&false)), "{}", case.name);
    }
    let categories =
        |most: f64| Sample::new(Kind::Classes(2), [100, 1], 1.0, 0).mapped(move |_, x| most * f64::from(x > 0.0));
    let (learner, [first, later]) = (Learner::naive_bayes(&[Distribution::Categorical(0)]), [1.0, 7.0].map(categories));
    assert_eq!(outcome(&learner, &first.data(Layout::Rows), &later.data(Layout::Rows)), Some(vec![true]));
}

#[test]
fn messages_of_another_release_or_pass_are_refused() {
    let mut request = Request::from(Pass::Census).to_bytes();
    request["minrisk ".len()] += 1;
    assert_refused(Request::from_bytes(&request), &["same release"]);
    let census = |columns| ask(&Sample::new(Kind::Classes(2), [100, columns], 1.0, 0).data(Layout::Rows), Pass::Census);
    assert_refused(census(2).absorb(census(3)), &["does not fit"]);
    assert_refused(Census::of(&census(2).added.into(), 0), &["does not fit"]);
    let bytes = census(2).to_bytes();
    (0..bytes.len()).for_each(|end| assert_refused(Sums::from_bytes(&bytes[..end]), &["does not fit"]));
}
