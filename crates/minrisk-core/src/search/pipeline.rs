//! Fitting a recipe to some rows: its features, and then its settings.

use crate::{
    data::Data,
    dataset::Dataset,
    decide::{Conditional, LEAST_SIZE, Rule},
    error::{Result, Warning, invalid},
    family::{Estimate, Fit, Forms, Judge, Precision, Predictor, Recipe, Representation, Settings},
    features::{Directed, Features, Inputs, KernelMap, Residuals, Term},
    matrix::Matrix,
    model::{Member, settled},
    objective::Link,
    partitions::{Partitions, View},
    random::spread,
};

/// Crosses are chosen by the residuals of at most so many classes or outputs.
const MOST_CROSSING_SCORES: usize = 8;

/// A recipe's features and settings, made to suit some training rows.
struct Pipeline<'a> {
    features: Features,
    path: Vec<Settings>,
    /// The rows to fit on, with their targets as the learner sees them.
    data: Data<'a>,
    x: Matrix<'a>,
}

impl Recipe<Settings> {
    /// Shows `judge` the answers for `x` under each of these settings, and gives the fits that it reached.
    pub(super) fn walk(
        &self,
        path: &[Settings],
        inputs: &Inputs,
        x: &Matrix,
        rule: &Rule,
        judge: Judge,
    ) -> Result<Forms<Member>> {
        let pipeline = self.pipeline(inputs, path.iter().map(|own| own.rescaled(1.0, Precision::Rough)).collect())?;
        let answer = |conditional: Conditional| match self.log_shift {
            None => settled(conditional, rule, 0.0),
            Some(shift) => {
                let Conditional::Points { values, outputs } = settled(conditional, rule, 0.0) else {
                    unreachable!("logarithms are of numbers")
                };
                settled(Link::Exp.conditional(values, outputs), rule, shift)
            }
        };
        let judge = &mut |conditional: Result<Conditional>| judge(conditional.map(answer));
        let forms = Settings::walk(&pipeline.path, &pipeline.dataset(), &pipeline.features.apply(x), judge)?;
        let (features, log_shift) = (pipeline.features, self.log_shift);
        Ok(Box::new(move |at| assembled(features.clone(), forms(at)?, log_shift)))
    }

    /// The fit under one setting. With `partitions`, of which `inputs` is a sample, it is fitted on all their rows.
    pub(super) fn member(
        &self,
        inputs: &Inputs,
        settings: Settings,
        partitions: Option<&dyn Partitions>,
    ) -> Result<(Member, Vec<Warning>)> {
        let pipeline = self.pipeline(inputs, vec![settings])?;
        let (settings, target) = (&pipeline.path[0], &pipeline.data.target);
        let mut fit = settings.fit(&pipeline.dataset(), None);
        if let Some(partitions) = partitions.filter(|_| !matches!(self.representation, Representation::Kernel { .. })) {
            // The sample's fit is a few passes from that of all rows, unless the sample misled it.
            let start = fit.ok().filter(|fit| fit.warnings.is_empty()).map(|fit| fit.form);
            let all = View::new(pipeline.features.clone(), self.log_shift).dataset(
                partitions,
                target.labels(),
                target.width(),
            )?;
            fit = settings.fit(&all, start.as_ref());
        }
        let Fit { form, warnings } = fit?;
        Ok((assembled(pipeline.features, form, self.log_shift)?, warnings))
    }

    fn pipeline<'a>(&self, inputs: &Inputs<'a>, mut path: Vec<Settings>) -> Result<Pipeline<'a>> {
        // Tables of targets are made from the user's own, whatever the learner sees.
        let (own, mut data) = (&inputs.data, inputs.data.clone());
        if self.is_relative && matches!(path[0].estimate(), Estimate::Quantile(_)) {
            data = relative(data)?;
        }
        data.target.take_logs(self.log_shift);
        let is_exponential = self.log_shift.is_some() || path[0].estimate() == Estimate::PositiveMean;
        let spans = if self.sees_vectors == Some(true) { &inputs.spans[..] } else { &[] };
        let beside_spans = |terms: Vec<Term>| Features::Terms { terms, spans: spans.to_vec(), kernel: None };
        let mut features = match self.representation {
            Representation::AsGiven => Features::Identity,
            Representation::Textbook { with_reference } => beside_spans(inputs.plain(false, with_reference)),
            Representation::Standard => beside_spans(inputs.plain(true, false)),
            Representation::Coded | Representation::Unfilled => {
                let is_coded = self.representation == Representation::Coded;
                let (terms, codings) = if is_coded { inputs.coded() } else { inputs.unfilled(self.encodes) };
                path.iter_mut().for_each(|settings| settings.learn_codings(&codings, spans));
                beside_spans(terms)
            }
            Representation::Coarse => beside_spans(inputs.coarse()),
            Representation::Additive => beside_spans(inputs.additive(is_exponential, self.encodes)),
            Representation::Crossed { most_features } => {
                let additive = inputs.additive(is_exponential, self.encodes);
                let pilot = data.with_inputs(Features::from_terms(additive.clone()).apply_to_training(own));
                let middle = self.path[self.path.len() / 2].rescaled(1.0, Precision::Rough);
                let crosses = inputs.crosses(residuals(&middle, &pilot)?, most_features);
                beside_spans([additive, crosses].concat())
            }
            Representation::Tamed => beside_spans(inputs.tamed()),
            Representation::Scaled => beside_spans(inputs.scaled().to_vec()),
            Representation::Kernel { landmarks, breadth } => {
                let chosen = spread(data.rows(), landmarks, 0);
                let (terms, spans) =
                    if spans.is_empty() { (inputs.scaled().to_vec(), vec![]) } else { inputs.weighed().clone() };
                let scaled = Features::Terms { terms: terms.clone(), spans: spans.clone(), kernel: None };
                // Vectors are too wide to be mapped for all rows just to pick some.
                let chosen = match spans.is_empty() {
                    true => scaled.apply_to_training(&data).select(&chosen),
                    false => scaled.apply_to_training(&data.select(&chosen)),
                };
                Features::Terms { terms, spans, kernel: Some(KernelMap::new(&chosen, breadth)) }
            }
        };
        if let (Features::Terms { terms, .. }, [_, ..]) = (&mut features, &self.directions[..]) {
            let in_front = self.representation != Representation::Unfilled;
            let directed = Directed::new(std::mem::take(terms), &self.directions, in_front);
            path.iter_mut().for_each(|settings| settings.keep_rising(&directed.rising));
            *terms = directed.terms;
        }
        Ok(Pipeline { x: features.apply_to_training(own), features, path, data })
    }
}

impl Pipeline<'_> {
    fn dataset(&self) -> Dataset<'_> {
        Dataset::new(self.data.with_inputs(self.x.clone()))
    }
}

/// A predictor with its features, made to answer in the user's units.
fn assembled(mut features: Features, mut predictor: Predictor, log_shift: Option<f64>) -> Result<Member> {
    if log_shift.is_some() {
        *predictor.linked_scores().ok_or_else(|| invalid!("this model cannot learn a logarithm"))?.link = Link::Exp;
    }
    // The whitener of a kernel map is most of its size and its time, and a linear model can absorb it.
    if let (Features::Terms { kernel: Some(kernel), .. }, Predictor::Linear(linear)) = (&mut features, &mut predictor)
        && let Some(whitener) = kernel.whitener.take()
    {
        *linear = linear.absorbing(&whitener);
    }
    Ok(Member { shift: log_shift.unwrap_or(0.0), ..Member::new(features, predictor) })
}

/// With each row weighed by the inverse of its targets' size. The weights keep their sum, beside which penalties are set.
fn relative(data: Data) -> Result<Data> {
    let size =
        |row: usize| (0..data.target.width()).map(|k| data.target.get(row, k).abs()).sum::<f64>().max(LEAST_SIZE);
    let weights: Vec<f64> = (0..data.rows()).map(|row| data.weight(row) / size(row)).collect();
    let unit = data.total_weight() / weights.iter().sum::<f64>();
    data.weights(weights.into_iter().map(|weight| weight * unit).collect::<Vec<_>>())
}

/// Those of a fit to these rows, for its first few scores.
fn residuals(settings: &Settings, data: &Data) -> Result<Vec<Residuals>> {
    let mut predictor = settings.fit(&Dataset::new(data.clone()), None)?.form;
    let (means, k) = (predictor.answer(&data.x)?.means(), data.target.width());
    let link = predictor.linked_scores().map_or(Link::Identity, |scores| *scores.link);
    let of_score = |score: usize| {
        let row = |i: usize| {
            let mean = means[i * k + score];
            (data.weight(i) * (data.target.get(i, score) - mean), data.weight(i) * link.derivative(mean))
        };
        let (gradients, hessians) = (0..data.rows()).map(row).unzip();
        Residuals { gradients, hessians }
    };
    Ok((usize::from(k == 2 && data.target.is_classes())..k.min(MOST_CROSSING_SCORES)).map(of_score).collect())
}
