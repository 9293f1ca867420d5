//! The subgroups of `evaluate --by`, for people.

use std::fmt;

use minrisk::figures::{Bias, Subgroup};

use super::text::{Units, amount, percent, rest, row, short, table, whole};
use crate::Evaluated;
use crate::job::positive_class;
use crate::table::names::quote;

const MOST_SUBGROUPS: usize = 40;

impl Evaluated {
    /// As many subgroups as suit a page, with their positions: all in their order, or else those most surely bad.
    pub(crate) fn shown_subgroups(&self) -> Vec<(usize, &Subgroup)> {
        let mut shown: Vec<_> = self.by.iter().enumerate().collect();
        if shown.len() > MOST_SUBGROUPS {
            shown.sort_by(|a, b| b.1.risk.low.total_cmp(&a.1.risk.low));
            shown.truncate(MOST_SUBGROUPS);
        }
        shown
    }

    /// What the answers are compared with for their calibration.
    pub(crate) fn calibrated_figure(&self) -> String {
        match (self.model.labels(), positive_class(&self.model)) {
            ([], _) => "the mean".into(),
            (labels, Some(class)) => format!("the share of {}", quote(&labels[class])),
            (_, None) => "the share of rows that have their likeliest class".into(),
        }
    }

    /// The predicted figure, the observed one, and the interval of the second less the first.
    pub(crate) fn calibration_cells(&self, Bias { predicted, observed, gap, .. }: &Bias) -> [String; 3] {
        let show = if self.model.labels().is_empty() { amount } else { percent };
        [show(*predicted), show(*observed), format!("{} to {}", show(gap.low), show(gap.high))]
    }
}

pub fn name(subgroup: &Subgroup) -> String {
    subgroup.value.as_deref().map_or("(missing)".into(), short)
}

pub fn write(f: &mut fmt::Formatter<'_>, evaluated: &Evaluated, units: Units) -> fmt::Result {
    let Some(column) = &evaluated.by_column else { return Ok(()) };
    let (shown, has_calibration) = (evaluated.shown_subgroups(), evaluated.by[0].calibration.is_some());
    let order = if shown.len() < evaluated.by.len() { ", the worst first" } else { "" };
    writeln!(f, "\nBy {}{order}, with 95% intervals", quote(column))?;
    let mut header = row([&short(column), "rows", "risk", ""]);
    header.extend(if has_calibration { row(["predicted", "observed", "gap"]) } else { vec![] });
    header.extend(evaluated.by[0].coverage.iter().flat_map(|_| row(["coverage", ""])));
    let line = |&(_, of): &(usize, &Subgroup)| {
        let mut line =
            vec![name(of), whole(of.rows), units.value(of.risk.estimate), units.range(of.risk.low, of.risk.high)];
        line.extend(of.calibration.iter().flat_map(|bias| evaluated.calibration_cells(bias)));
        line.extend(
            of.coverage
                .iter()
                .flat_map(|of| [percent(of.estimate), format!("{} to {}", percent(of.low), percent(of.high))]),
        );
        line
    };
    table(f, if has_calibration { "<>><>><><" } else { "<>><><" }, [header].into_iter().chain(shown.iter().map(line)))?;
    rest(f, evaluated.by.len(), shown.len())?;
    if has_calibration {
        writeln!(
            f,
            "  Predicted and observed are {}. A gap that does not hold 0 is a bias.",
            evaluated.calibrated_figure()
        )?;
    }
    if evaluated.by[0].coverage.is_some() {
        writeln!(f, "  Coverage is how often the truth lay within what --coverage 0.9 gives.")?;
    }
    Ok(())
}
