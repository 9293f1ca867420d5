//! One recipe on every fold: its best setting, and its out-of-fold answers there.

use minrisk_kernels::parallel::each;

use super::{
    correction::{Correction, CorrectionKind},
    heat::{joined, not_finite, reached},
    validation::{Judged, Validation},
    walk::Walk,
};
use crate::{
    decide::{Conditional, Loss, first_lowest},
    error::Result,
    family::{Precision, Recipe, Settings},
    model::Member,
};

/// By how many standard errors a setting or a calibration must lower the user's risk to overrule the guide's choice.
pub const CLEARLY: f64 = 1.5;
/// The same to overrule a textbook model that the user asked for.
const BEYOND_DOUBT: f64 = 2.5;
/// By how many a calibration must improve the probabilities where it leaves the user's risk as it is.
const SOMEWHAT: f64 = 1.0;
/// Fewer out-of-fold rows cannot fit the four numbers of a calibration.
const FEWEST_TO_CALIBRATE: usize = 30;

pub struct Trial {
    pub recipe: Recipe<Settings>,
    /// The chosen one of its path.
    pub settings: Settings,
    pub judged: Judged,
    /// The position on the path, and the out-of-fold risk, of each setting that could be fitted.
    pub risks: Vec<(usize, f64)>,
    pub correction: Option<Correction>,
    /// The answers before their probabilities were calibrated, if they were.
    pub uncalibrated: Option<Conditional>,
    /// The out-of-fold losses of every setting that it chose among.
    pub tried: Vec<Vec<f64>>,
    /// Each fold's fit, without the correction.
    pub fold_members: Vec<Member>,
    /// The time that one of those took.
    pub seconds: f64,
}

/// One setting's out-of-fold losses.
struct Scored {
    /// Its position on the path.
    at: usize,
    losses: Vec<f64>,
    guide_risk: f64,
}

impl Trial {
    /// From a walk on each fold. It fails only if no setting could be fitted on all of them.
    pub fn new(validation: &Validation, recipe: Recipe<Settings>, walks: Vec<Walk>) -> Result<Self> {
        let (Validation { folds, tested, rule, .. }, positions) = (validation, reached(&walks));
        let kind = CorrectionKind::needed(&recipe, rule);
        let judge = |raw: &Conditional| {
            validation.judge(kind.map_or_else(|| raw.clone(), |kind| kind.cross_fitted(raw, tested, folds, rule)))
        };
        // Only the chosen setting's corrected answers are wanted, and they are quickly made again.
        let score = |at: usize| {
            let Judged { losses, guide, .. } = judge(&joined(&walks, at)?).ok()?;
            Some(Scored { at, losses, guide_risk: folds.units.mean(&guide) })
        };
        let scored: Vec<Scored> =
            each(positions.len(), |at| score(positions.start + at)).into_iter().flatten().collect();
        if scored.is_empty() {
            return Err(walks.into_iter().find_map(Walk::failure).unwrap_or_else(not_finite));
        }
        let risks: Vec<(usize, f64)> =
            scored.iter().map(|setting| (setting.at, folds.units.mean(&setting.losses))).collect();
        let best = &scored[first_lowest(risks.iter().map(|(_, risk)| *risk)) as usize];
        let guided = &scored[first_lowest(scored.iter().map(|setting| setting.guide_risk)) as usize];
        let (usual, errors) = if recipe.prefers_first { (&scored[0], BEYOND_DOUBT) } else { (guided, CLEARLY) };
        let at = if validation.beats(&best.losses, &usual.losses, errors) { best.at } else { usual.at };
        let raw = joined(&walks, at).expect("a setting that was scored");
        let mut trial = Self {
            settings: recipe.path[at].clone(),
            recipe,
            judged: judge(&raw)?,
            risks,
            correction: kind.and_then(|kind| kind.fit(&raw, tested, rule)),
            uncalibrated: None,
            tried: scored.into_iter().map(|setting| setting.losses).collect(),
            fold_members: walks.iter().map(|walk| walk.member(at)).collect::<Result<_>>()?,
            seconds: walks.iter().map(|walk| walk.seconds(at)).fold(0.0, f64::max),
        };
        trial.calibrate(validation)?;
        Ok(trial)
    }

    /// Corrects the probabilities where that lowers the out-of-fold risk, or leaves it and improves them.
    fn calibrate(&mut self, validation: &Validation) -> Result<()> {
        let (Validation { folds, tested, rule, constraints, .. }, old) = (validation, &self.judged);
        if !tested.target.is_classes() || tested.rows() < FEWEST_TO_CALIBRATE {
            return Ok(());
        }
        let new = validation.judge(CorrectionKind::Probabilities.cross_fitted(&old.answer, tested, folds, rule))?;
        self.tried.push(new.losses.clone());
        let pays = if constraints.is_textbook() && rule.loss == Loss::ZeroOne {
            validation.beats(&new.losses, &old.losses, BEYOND_DOUBT)
        } else {
            validation.beats(&new.losses, &old.losses, CLEARLY)
                || (validation.beats(&new.guide, &old.guide, SOMEWHAT)
                    && !validation.beats(&old.losses, &new.losses, 0.0))
        };
        self.correction = pays.then(|| CorrectionKind::Probabilities.fit(&old.answer, tested, rule)).flatten();
        if self.correction.is_some() {
            self.uncalibrated = Some(std::mem::replace(&mut self.judged, new).answer);
        }
        Ok(())
    }

    /// One of its fits, with its correction and its share of a model.
    pub fn finished(&self, mut member: Member, share: f64, validation: &Validation) -> Result<Member> {
        self.correction.iter().try_for_each(|correction| correction.install(&mut member))?;
        Ok(Member { share, range: validation.range.clone(), ..member })
    }

    /// Its settings for this share of the rows that they were tuned on.
    pub fn settings_for(&self, share: f64, precision: Precision, validation: &Validation) -> Settings {
        self.settings.rescaled(if validation.constraints.fixes_a_setting() { 1.0 } else { share }, precision)
    }

    /// Its setting, in words.
    pub fn setting(&self) -> String {
        let parts =
            [self.settings.setting(), if self.uncalibrated.is_some() { "calibrated".into() } else { String::new() }];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    }
}
