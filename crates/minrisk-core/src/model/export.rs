//! A model as an ONNX graph of standard operators: its features, its predictors and its decision rule.

use std::collections::BTreeMap;

use prost::Message;
use proto::{Attribute, DOUBLE, STRING};

use super::{Member, Model, TargetRange};
use crate::{
    decide::{ColumnCosts, Loss, Rule, TAG_THRESHOLD},
    error::{Result, ensure, invalid},
    features::Column,
    matrix::Grid,
    onnx::{Graph, Value, feature_graph, from_log_odds, log_sigmoid, proto},
    risk::{Calibration, Noise, SCALES, STRONGEST},
};

const OUTPUTS: [&str; 3] = ["prediction", "probabilities", "quantiles"];
/// Each is an input of its own.
const MOST_COLUMNS: usize = 100_000;

/// What an ONNX file holds beside the model.
#[derive(Clone, Copy, Default)]
pub struct Export<'a> {
    /// The texts that are missing values, as NaN is.
    pub missing_texts: &'a [String],
    /// The numbers that are.
    pub missing_numbers: &'a [f64],
    /// The name of one more input, by which the answers are multiplied.
    pub exposure: Option<&'a str>,
    /// The levels of the quantiles, if those are an output too.
    pub quantiles: &'a [f64],
}

/// The bytes of a model's ONNX file.
pub fn to_onnx(model: &Model, export: Export) -> Result<Vec<u8>> {
    model.onnx_file(export)
}

impl Model {
    fn onnx_file(&self, export: Export) -> Result<Vec<u8>> {
        let (missing, levels) = ((export.missing_texts, export.missing_numbers), export.quantiles);
        let exposure = export.exposure.map(Column::number);
        let (columns, labels) = (self.columns(), self.labels());
        ensure!(columns.len() <= MOST_COLUMNS, "{} columns are past the limit of {MOST_COLUMNS} inputs", columns.len());
        let mut names = std::collections::HashSet::from([OUTPUTS[0], OUTPUTS[1], ""]);
        if !levels.is_empty() {
            self.check_levels(levels)?;
            names.insert(OUTPUTS[2]);
        }
        for column in columns.iter().chain(&exposure) {
            ensure!(!column.is_vector(), "{:?} holds vectors, which cannot be exported", column.name());
            ensure!(
                names.insert(column.name()),
                "an input cannot be called {:?} in ONNX; rename it, and fit again",
                column.name()
            );
        }
        let graph = Graph::new(columns.iter().chain(&exposure).map(Column::name));
        let inputs: Vec<Value> = columns.iter().map(|column| coded(&graph, column, missing)).collect();
        let answer = self.answer_of(&inputs)?;
        if self.has_tags() {
            answer.zip("Greater", TAG_THRESHOLD).cast(DOUBLE).output(OUTPUTS[0], DOUBLE, &[self.targets().len()]);
            answer.output(OUTPUTS[1], DOUBLE, &[self.targets().len()]);
        } else if labels.is_empty() {
            let exposure = exposure.map(|column| coded(&graph, &column, missing));
            let total = |rates| exposure.map_or(rates, |exposure| exposure * rates);
            let (actions, count) = (total(self.actions_of(answer, &inputs)?), self.targets().len());
            match count {
                1 => actions.reshape(&[0]).output(OUTPUTS[0], DOUBLE, &[]),
                _ => actions.output(OUTPUTS[0], DOUBLE, &[count]),
            }
            if !levels.is_empty() {
                total(self.quantiles_of(&inputs, levels)?).output(OUTPUTS[2], DOUBLE, &[count * levels.len()]);
            }
        } else {
            let (rule, p) = (self.rule()?, answer.map("Exp"));
            let expected = |costs: &[Vec<f64>]| p.zip("MatMul", &Grid::from(costs.to_vec()).transposed());
            let risks = rule.costs_by_row().iter().fold(
                rule.cost_matrix().map_or_else(|| answer.map("Neg"), expected),
                |risks, ColumnCosts { column, multiples, .. }| risks + inputs[*column] * expected(multiples),
            );
            let choices = risks.with("ArgMin", &[], &[("axis", 1), ("keepdims", 0)]);
            choices.look_up(graph.strings(&rule.actions)).output(OUTPUTS[0], STRING, &[]);
            p.output(OUTPUTS[1], DOUBLE, &[labels.len()]);
        }
        let names =
            |key: &str, names: &[String]| proto::Entry { key: key.into(), value: serde_json::json!(names).to_string() };
        let file = proto::Model {
            ir_version: 8,
            producer_name: "minrisk".into(),
            graph: Some(graph.built.take()),
            opset_import: [("", 17), ("ai.onnx.ml", 2)]
                .map(|(domain, version)| proto::OperatorSet { domain: domain.into(), version })
                .into(),
            metadata_props: vec![names("labels", labels), names("targets", self.targets())],
        };
        ensure!(file.encoded_len() < 1 << 31, "the model does not fit in the 2 GB of an ONNX file; use a smaller one");
        Ok(file.encode_to_vec())
    }

    /// Log probabilities under the present priors, or the members' mean answer for numbers.
    fn answer_of<'g>(&self, inputs: &[Value<'g>]) -> Result<Value<'g>> {
        let (members, classes) = (&self.fitted.members, self.labels().len());
        let of_member = |Member { features, predictor, shift, calibration, range, .. }: &Member| {
            let answer = predictor.graph(feature_graph(features, inputs), self.members_rule()?)?;
            Ok(match calibration {
                Some(calibration) => calibrated(calibration, answer, classes),
                None if classes == 0 => confined(answer - *shift, range.as_ref()),
                None => answer,
            })
        };
        let answers = members.iter().map(of_member).collect::<Result<Vec<Value>>>()?;
        let mean = |of: fn(Value<'g>) -> Value<'g>| {
            answers
                .iter()
                .zip(members)
                .map(|(&answer, member)| of(answer) * member.share)
                .reduce(|sum, part| sum + part)
        };
        let answer = match answers[..] {
            [only] => only,
            _ if classes == 0 => mean(|answer| answer).expect("a member"),
            _ => mean(|log_p| log_p.map("Exp")).expect("a member").zip("Min", 1.0).map("Log"),
        };
        let Some(new) = &self.new_priors else { return Ok(answer) };
        let change = |(&old, new): (&f64, &f64)| if old > 0.0 { (new / old).ln() } else { f64::NEG_INFINITY };
        let changed = answer + &self.fitted.priors.iter().zip(new.iter()).map(change).collect::<Vec<_>>();
        let is_ruled_out = changed.extreme("ReduceMax").zip("Less", -1e6);
        Ok(is_ruled_out.choose(&new.iter().map(|new| new.ln()).collect::<Vec<_>>(), changed).normalized())
    }

    /// Under another loss than the fitted one, each answer moves by the best action for its residuals.
    fn actions_of<'g>(&self, answer: Value<'g>, inputs: &[Value<'g>]) -> Result<Value<'g>> {
        if self.answers_its_loss() || self.fitted.noise.is_empty() {
            return Ok(answer);
        }
        let rule = self.rule()?;
        let action = |(output, noise): (usize, &Noise)| {
            let best = noise.best_residual(rule).ok_or_else(|| match &rule.loss {
                Loss::Function(_) => {
                    invalid!("a loss function is code, and cannot be exported; decide by a named loss")
                }
                loss => invalid!("the {loss} loss is exported only with a model that was fitted for it; fit one"),
            })?;
            let scale = scale_of(noise, inputs, answer.column(output), rule)?;
            Ok(answer.column(output) + scale * best.graph(scale))
        };
        let actions = answer.graph.join(&self.fitted.noise.iter().enumerate().map(action).collect::<Result<Vec<_>>>()?);
        Ok(confined(actions, self.range()))
    }

    /// For each target, its quantile at each level.
    fn quantiles_of<'g>(&self, inputs: &[Value<'g>], levels: &[f64]) -> Result<Value<'g>> {
        ensure!(
            !self.fitted.noise.is_empty(),
            "quantiles are exported from residuals, and this model keeps none; fit it with a search"
        );
        let answer = self.with_new_loss(None).answer_of(inputs)?;
        let of_output = |(output, noise): (usize, &Noise)| {
            let own = answer.column(output);
            let scale = scale_of(noise, inputs, own, self.members_rule()?)?;
            let quantile = |&level: &f64| own + scale * noise.residual_quantile(level).graph(scale);
            let quantiles = answer.graph.join(&levels.iter().map(quantile).collect::<Vec<_>>());
            Ok(self.range().map_or(quantiles, |range| quantiles.clamp(range.ends[output][0], range.ends[output][1])))
        };
        Ok(answer.graph.join(&self.fitted.noise.iter().enumerate().map(of_output).collect::<Result<Vec<_>>>()?))
    }
}

/// The scale of the noise about the answers for one target.
fn scale_of<'g>(noise: &Noise, inputs: &[Value<'g>], answer: Value<'g>, rule: &Rule) -> Result<Value<'g>> {
    let Some(scale) = &noise.scale else { return Ok(answer.graph.doubles(&[], vec![1.0])) };
    let x = feature_graph(&scale.features, &[&inputs[..scale.columns], &[answer]].concat());
    Ok(scale.predictor.graph(x, rule)?.clamp(SCALES[0], SCALES[1]))
}

/// A new input, as the column of a matrix: a number, a category's position, or NaN.
fn coded<'g>(graph: &'g Graph, column: &Column, (texts, numbers): (&[String], &[f64])) -> Value<'g> {
    let Some(levels) = column.levels() else {
        let x = graph.input(column.name(), DOUBLE);
        return numbers
            .iter()
            .filter(|_| !column.is_date())
            .fold(x, |x, &number| x.zip("Equal", number).choose(f64::NAN, x));
    };
    let codes: BTreeMap<String, i64> =
        texts.iter().map(|text| (text.clone(), -1)).chain(levels.iter().cloned().zip(0..)).collect();
    let (keys, values) = codes.into_iter().unzip();
    let unseen = Attribute::int("default_int64", levels.len() as i64);
    let table = vec![Attribute::strings("keys_strings", keys), Attribute::ints("values_int64s", values), unseen];
    let code = graph.node::<1>("ai.onnx.ml.LabelEncoder", &[graph.input(column.name(), STRING)], table)[0].cast(DOUBLE);
    code.zip("Less", 0.0).choose(f64::NAN, code)
}

fn confined<'g>(answer: Value<'g>, range: Option<&TargetRange>) -> Value<'g> {
    let Some(range) = range else { return answer };
    let [lows, highs] = [0, 1].map(|end| range.ends.iter().map(|ends| ends[end]).collect::<Vec<_>>());
    answer.zip("Max", &lows).zip("Min", &highs)
}

fn calibrated<'g>(
    Calibration { offset, slopes: [a, b, c] }: &Calibration,
    log_p: Value<'g>,
    classes: usize,
) -> Value<'g> {
    let log_p = if classes == 2 { log_p.column(1) } else { log_p };
    let p = log_p.zip("Max", -700.0).map("Exp");
    let z = (log_p + (p / (p.map("Neg") + 1.0).zip("Max", 1e-15) + 1.0).map("Log")).clamp(-STRONGEST, STRONGEST);
    let asinh = (z.map("Abs") + (z * z + 1.0).map("Sqrt")).map("Log") * z.map("Sign");
    let odds = z * *a + asinh * *b + p * *c + *offset;
    if classes == 2 { from_log_odds(odds) } else { log_sigmoid(odds).normalized() }
}
