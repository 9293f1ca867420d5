//! What a model gets right and wrong, in sentences for someone who knows the business and not the method.

use minrisk::figures::{ClassFigures, Evaluation, Ranking, ResidualFigures};
use minrisk::{Loss, Model, Risk};

use super::text::{Units, amount, count, percent};
use crate::job::positive_class;
use crate::table::names::{list, quote};
use crate::{Evaluated, Fit};

/// The share of right answers says little of a class that is rarer than this, so that class comes first.
const RARE: f64 = 0.2;
const MOST_TARGETS: usize = 3;
const MOST_COLUMNS: usize = 3;

/// What was measured on some rows.
struct Facts<'a> {
    model: &'a Model,
    risk: Risk,
    /// The risk of the best constant answer.
    baseline: Option<f64>,
    graded: &'a Evaluation,
    ranking: Option<&'a Ranking>,
    /// The rows that the risk is for.
    rows: String,
}

/// The first is the one that matters most.
pub fn of_fit(fit: &Fit) -> Vec<String> {
    let (model, found) = (&fit.model, fit.assessment());
    let (baseline, graded, ranking) = (Some(found.baseline.estimate), &*fit.out_of_fold, found.ranking.as_ref());
    let mut all = Facts { model, risk: found.risk, baseline, graded, ranking, rows: "new rows".into() }.sentences();
    let sure = found.importance.iter().take(MOST_COLUMNS).filter(|of| of.rise.low > 0.0);
    let columns: Vec<&str> = sure.map(|of| &*of.column).collect();
    if !columns.is_empty() && model.columns().len() > MOST_COLUMNS {
        all.push(format!("It depends most on {}.", list(columns.iter(), MOST_COLUMNS)));
    }
    all
}

pub fn of_evaluation(Evaluated { model, evaluation: graded, against, .. }: &Evaluated) -> Vec<String> {
    let rows = format!("rows like these {}", amount(graded.rows as f64));
    let facts = Facts { model, risk: graded.risk, baseline: None, graded, ranking: graded.ranking.as_ref(), rows };
    let mut all = facts.sentences();
    all.extend(against.iter().map(|other| {
        let units = Units::new(model);
        let [ours, theirs] = [graded.risk, other.risk].map(|risk| units.value(risk.estimate));
        format!("{}: {} is {ours} for this model, and {theirs} for the other.", other.verdict(), units.noun())
    }));
    all
}

impl Facts<'_> {
    fn sentences(&self) -> Vec<String> {
        let graded = self.graded;
        // Tags have neither classes nor residuals.
        if graded.classes.is_empty() {
            let targets = graded.residuals.iter().take(MOST_TARGETS);
            return targets.flat_map(|of| self.errors(of)).chain([self.risk()]).collect();
        }
        let Some(positive) = positive_class(self.model) else {
            return [self.risk()].into_iter().chain(best_and_worst(graded)).chain(commonest_mistake(graded)).collect();
        };
        let share = graded.classes[positive].count / graded.classes.iter().map(|class| class.count).sum::<f64>();
        let mut all: Vec<String> = positives(graded, positive, share).into_iter().collect();
        all.extend(self.ranking.map(|of| {
            let (label, chance) = (quote(&of.positive), percent(of.auc.estimate));
            format!("Given one row that is {label} and one that is not, it ranks the first higher {chance} of the time; a guess would do so half of the time.")
        }));
        all.insert(if share < RARE { all.len() } else { 0 }, self.risk());
        all
    }

    fn risk(&self) -> String {
        let (Self { risk, rows, .. }, units) = (self, Units::new(self.model));
        if *units.loss != Loss::ZeroOne || !units.of_classes {
            let constant = self
                .baseline
                .map(|risk| format!(" With the same answer for every row, it would be {}.", units.value(risk)));
            let weighs = if units.are_roots() { ", in which large misses count most," } else { "" };
            let (noun, estimate, range) = (units.noun(), units.value(risk.estimate), units.range(risk.low, risk.high));
            return format!(
                "On {rows}, expect {noun}{weighs} to be {estimate}, and most likely {range}.{}",
                constant.unwrap_or_default()
            );
        }
        let commonest = self.graded.classes.iter().max_by(|a, b| a.count.total_cmp(&b.count));
        let always = commonest.map_or("the commonest class".into(), |class| quote(&class.label));
        let constant =
            self.baseline.map(|risk| format!(" Always answering {always} would be right for {}.", percent(1.0 - risk)));
        let [right, low, high] = [risk.estimate, risk.high, risk.low].map(|wrong| percent(1.0 - wrong));
        format!(
            "Expect it to be right for {right} of {rows}, and most likely {low} to {high}.{}",
            constant.unwrap_or_default()
        )
    }

    fn errors(&self, of: &ResidualFigures) -> Vec<String> {
        let size = |at: usize| match of.relative_sizes {
            Some(shares) => format!("{} (or {})", amount(of.sizes[at]), percent(shares[at])),
            None => amount(of.sizes[at]),
        };
        let target = quote(&of.target);
        let mut all = vec![format!(
            "Half of its answers are within {} of the true {target}, and nine in ten are within {}.",
            size(0),
            size(1)
        )];
        if let Loss::Pinball(level) = self.model.loss() {
            let (found, aim) = (percent(of.share_below), percent(*level));
            all.insert(
                0,
                format!("The true {target} is at or below its answer for {found} of rows, where the aim is {aim}."),
            );
        }
        all
    }
}

/// How the positive class, of this share, is told from the other.
fn positives(graded: &Evaluation, positive: usize, share: f64) -> Option<String> {
    let (class, other) = (&graded.classes[positive], &graded.classes[1 - positive]);
    let (label, start) = (quote(&class.label), format!("{} of the rows are {}", percent(share), quote(&class.label)));
    let Some(own) = graded.actions.iter().position(|action| *action == class.label) else {
        let rates = |action: usize| [class, other].map(|class| class.answers[action] / class.count);
        let lead = |&action: &usize| rates(action)[0] - rates(action)[1];
        let action = (0..graded.actions.len())
            .max_by(|a, b| lead(a).total_cmp(&lead(b)))
            .filter(|action| lead(action).is_finite())?;
        let ([of_class, of_others], answer) = (rates(action).map(percent), quote(&graded.actions[action]));
        return Some(format!(
            "{start}. It answers {answer} for {of_class} of them, and for {of_others} of the others."
        ));
    };
    let (recall, found) = (class.recall?, format!("{} of {}", amount(class.answers[own]), amount(class.count)));
    Some(match class.precision.filter(|_| recall > 0.0) {
        None => format!(
            "{start}, and it finds none of them: hardly any row seems so likely to be {label} that this is the best answer."
        ),
        Some(precision) => format!(
            "{start}. It finds {} of them ({found}), and when it answers {label} it is right {} of the time.",
            percent(recall),
            percent(precision)
        ),
    })
}

fn best_and_worst(graded: &Evaluation) -> Option<String> {
    let recalls = || graded.classes.iter().filter_map(|class| Some((class.recall?, class)));
    let order = |a: &(f64, &ClassFigures), b: &(f64, &ClassFigures)| a.0.total_cmp(&b.0);
    let (best, worst) =
        recalls().max_by(order).zip(recalls().min_by(order)).filter(|(best, worst)| best.0 > worst.0)?;
    let [best, worst] =
        [best, worst].map(|(recall, class)| format!("{}, of which it finds {}", quote(&class.label), percent(recall)));
    Some(format!("It does best on {best}, and worst on {worst}."))
}

fn commonest_mistake(graded: &Evaluation) -> Option<String> {
    let is_class = |action: &String| graded.classes.iter().any(|class| class.label == *action);
    let cells = graded
        .classes
        .iter()
        .flat_map(|class| graded.actions.iter().zip(&class.answers).map(move |(action, &rows)| (class, action, rows)));
    let mistakes = cells.filter(|&(class, action, rows)| rows > 0.0 && class.label != *action && is_class(action));
    let (class, action, rows) = mistakes.max_by(|a, b| a.2.total_cmp(&b.2))?;
    let rows =
        if rows.fract() == 0.0 { count(rows as usize, "row", "rows") } else { format!("a weight of {}", amount(rows)) };
    Some(format!(
        "Its commonest mistake is to answer {} where the truth is {} ({rows}).",
        quote(action),
        quote(&class.label)
    ))
}
