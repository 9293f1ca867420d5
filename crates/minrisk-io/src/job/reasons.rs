//! The columns of `--explain`: each row's weightiest inputs, their effects, and for a text its words.

use std::ops::Range;

use minrisk::{Matrix, Model, Predictions};
use minrisk_core::model::Explainer;
use minrisk_kernels::parallel::each;
use minrisk_media::{Medium, Vector};

use super::media::Setting;
use super::schema::Schema;
use crate::table::{Cells, Table};
use crate::{Error, Result};

/// The most effects that are held at once.
const MOST_EFFECTS: usize = 1 << 22;
/// So many words are named for a text, and so many letters of each.
const MOST_WORDS: usize = 5;
const LONGEST_WORD: usize = 40;

/// Explains the blocks of one table.
pub(super) struct Reasons<'a> {
    model: &'a Model,
    schema: &'a Schema,
    setting: &'a Setting,
    count: usize,
    /// It is made of the first block.
    explainer: Option<Explainer>,
}

/// A column of the model, and its effect on one row's answer.
#[derive(Clone, Copy)]
struct Reason {
    column: usize,
    effect: f64,
}

/// A block of rows, and the class or target that is explained for each.
struct Block<'a> {
    table: &'a Table,
    x: &'a Matrix<'a>,
    outputs: Vec<usize>,
}

impl<'a> Reasons<'a> {
    pub fn new(model: &'a Model, schema: &'a Schema, setting: &'a Setting, count: usize) -> Result<Self> {
        if count == 0 {
            return Err(Error::Input("--explain is a number of columns, such as 3, and not 0".into()));
        }
        Ok(Self { model, schema, setting, count: count.min(model.columns().len()), explainer: None })
    }

    /// The most rows of a block.
    pub fn most_rows(&self) -> usize {
        (MOST_EFFECTS / (self.model.columns().len() * self.model.targets().len())).max(1)
    }

    pub fn warning(&self) -> Option<String> {
        let message = "this model holds no summaries of its training rows, so each row is compared with the rows given \
                       here; fit it again to compare with those of training";
        self.explainer.as_ref().filter(|explainer| explainer.compares_with_given_rows).map(|_| message.into())
    }

    /// Of two classes the positive one's probability is explained, and of more the likeliest one's.
    pub fn columns(&mut self, table: &Table, x: &Matrix, predictions: &Predictions) -> Result<Vec<(String, Cells)>> {
        if self.explainer.is_none() {
            self.explainer = Some(Explainer::new(self.model, x)?);
        }
        let (labels, targets) = (self.model.labels(), self.model.targets());
        if labels.is_empty() {
            let of_target = |(output, target): (usize, &String)| {
                let prefix =
                    if targets.len() == 1 && !self.model.has_tags() { String::new() } else { format!("{target}_") };
                self.of_outputs(&Block { table, x, outputs: vec![output; x.rows()] }, &prefix)
            };
            return Ok(targets.iter().enumerate().map(of_target).collect::<Result<Vec<_>>>()?.concat());
        }
        let likeliest =
            |log_p: &[f64]| (0..log_p.len()).rev().max_by(|&a, &b| log_p[a].total_cmp(&log_p[b])).unwrap_or(0);
        let outputs: Vec<usize> = match super::positive_class(self.model) {
            Some(positive) => vec![positive; x.rows()],
            None => predictions.log_probabilities().chunks_exact(labels.len()).map(likeliest).collect(),
        };
        let explained = Cells::Text(outputs.iter().map(|&class| Some(labels[class].clone())).collect());
        let mut columns = self.of_outputs(&Block { table, x, outputs }, "")?;
        columns.push(("explained".into(), explained));
        Ok(columns)
    }

    fn of_outputs(&self, block: &Block, prefix: &str) -> Result<Vec<(String, Cells)>> {
        let found = self.explainer.as_ref().expect("made of the first block").explain(block.x, &block.outputs)?;
        let inputs = self.model.columns();
        let weightiest = |effects: &[f64]| {
            let mut all: Vec<Reason> =
                effects.iter().zip(0..).map(|(&effect, column)| Reason { column, effect }).collect();
            let order =
                |a: &Reason, b: &Reason| b.effect.abs().total_cmp(&a.effect.abs()).then(a.column.cmp(&b.column));
            let (first, last, _) = all.select_nth_unstable_by(self.count - 1, order);
            first.sort_unstable_by(order);
            first.iter().copied().chain([*last]).collect::<Vec<_>>()
        };
        let reasons: Vec<Vec<Reason>> = found.effects.chunks_exact(inputs.len()).map(weightiest).collect();
        let (mut words, mut columns) = (self.words(block, &reasons)?.into_iter(), vec![]);
        for (at, rank) in (0..self.count).zip(1..) {
            let names = reasons.iter().map(|row| Some(inputs[row[at].column].name().to_owned()));
            columns.push((format!("{prefix}reason_{rank}"), Cells::Text(names.collect())));
            // Adding zero turns -0 into 0.
            let effects = reasons.iter().map(|row| row[at].effect + 0.0);
            columns.push((format!("{prefix}effect_{rank}"), Cells::Numbers(effects.collect())));
            columns.extend(words.next().map(|words| (format!("{prefix}words_{rank}"), Cells::Text(words))));
        }
        columns.push((format!("{prefix}usual"), Cells::Numbers(found.usual)));
        Ok(columns)
    }

    /// For each rank, the words of each row whose reason is a text. There are no ranks if the model reads no text.
    fn words(&self, block: &Block, reasons: &[Vec<Reason>]) -> Result<Vec<Vec<Option<String>>>> {
        let (inputs, mut all) = (self.model.columns(), vec![]);
        let vectors = self.schema.media.iter().zip(inputs.len() - self.schema.media.len()..);
        for (media, column) in vectors.filter(|(media, _)| media.map.medium() == Medium::Text) {
            all.resize(self.count, vec![None; reasons.len()]);
            let cells = media.cells(block.table, block.table.column(&media.column)?, self.setting);
            let start: usize = inputs[..column].iter().map(minrisk::Column::width).sum();
            let of_row = |row: usize| {
                let (rank, path) = (reasons[row].iter().position(|reason| reason.column == column)?, cells.path(row));
                let without = media.map.without_words(cells.item(row, &path)?).ok()?;
                let place = start..start + inputs[column].width();
                Some((rank, self.strongest(block, row, place, without, reasons[row][rank].effect)))
            };
            for (row, found) in each(reasons.len(), of_row).into_iter().enumerate() {
                let Some((rank, words)) = found else { continue };
                all[rank][row] = words?;
            }
        }
        Ok(all)
    }

    /// The words without which the answer moves furthest against the text's `effect`.
    fn strongest(
        &self,
        block: &Block,
        row: usize,
        place: Range<usize>,
        without: Vec<(String, Vector)>,
        effect: f64,
    ) -> Result<Option<String>> {
        let mut own = vec![];
        block.x.entries(row, |j, value| own.push((j as u32, value)));
        let [first, end] = [place.start, place.end].map(|edge| own.partition_point(|entry| (entry.0 as usize) < edge));
        let (mut starts, mut entries, start) = (vec![0, own.len() as u32], own.clone(), place.start as u32);
        for (_, vector) in &without {
            entries.extend(&own[..first]);
            match vector {
                Vector::Dense(values) => entries.extend((start..).zip(values.iter().map(|&value| f64::from(value)))),
                Vector::Sparse(some) => entries.extend(some.iter().map(|&(j, value)| (start + j, f64::from(value)))),
            }
            entries.extend(&own[end..]);
            starts.push(entries.len() as u32);
        }
        let (indices, values): (Vec<u32>, Vec<f64>) = entries.into_iter().unzip();
        let x = match block.x.is_sparse() {
            true => Matrix::sparse_rows(starts, indices, values, block.x.columns())?,
            false => Matrix::by_rows(values, block.x.columns())?,
        };
        // A log probability keeps the digits that tell nearly certain answers apart.
        let predictions = self.model.predict(&x)?;
        let all = match self.model.has_tags() {
            true => predictions.probabilities(),
            false => [predictions.log_probabilities(), predictions.numbers()].concat(),
        };
        let answers: Vec<f64> = all[block.outputs[row]..].iter().step_by(all.len() / x.rows()).copied().collect();
        let pull = |((word, _), answer): ((String, _), &f64)| ((answers[0] - answer) * effect, word);
        let mut words: Vec<_> =
            without.into_iter().zip(&answers[1..]).map(pull).filter(|(pull, _)| *pull > 0.0).collect();
        words.sort_by(|a, b| b.0.total_cmp(&a.0));
        let named: Vec<String> =
            words.iter().take(MOST_WORDS).map(|(_, word)| word.chars().take(LONGEST_WORD).collect()).collect();
        Ok((!named.is_empty()).then(|| named.join(" ")))
    }
}
