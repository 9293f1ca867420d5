//! The time that a search has left, and what it tells of its progress.

use std::time::{Duration, Instant};

use super::Search;

pub struct Clock<'a> {
    options: &'a Search,
    start: Instant,
}

impl<'a> Clock<'a> {
    pub fn start(options: &'a Search) -> Self {
        Self { options, start: Instant::now() }
    }

    /// The seconds until the limit. Without one, nothing that is chosen depends on the time.
    pub fn left(&self) -> Option<f64> {
        self.options.time_limit.map(|limit| limit.saturating_sub(self.start.elapsed()).as_secs_f64())
    }

    /// The moment by which this share of the time that is left will have passed.
    pub fn after(&self, share: f64) -> Option<Instant> {
        Instant::now().checked_add(Duration::try_from_secs_f64(share * self.left()?).ok()?)
    }

    /// Whether a step of so many seconds leaves at least as many for the steps after it.
    pub fn allows(&self, seconds: f64) -> bool {
        self.left().is_none_or(|left| 2.0 * seconds <= left)
    }

    /// `share` is that of the work that is done. Under a limit, that of the time is told instead.
    pub fn tell(&self, share: f64, best_risk: Option<f64>, step: &str) {
        let Some(tell) = &self.options.progress else { return };
        let limit = self.options.time_limit.filter(|_| share < 1.0);
        let share = limit.map_or(share, |limit| self.start.elapsed().div_duration_f64(limit).min(0.99));
        // Four digits, whatever its size.
        let digits = |risk: f64| (3.0 - risk.abs().log10().floor()).clamp(0.0, 9.0) as usize;
        let best = best_risk.map(|risk| format!("best risk {risk:.*}; ", digits(risk))).unwrap_or_default();
        tell(share, &(best + step));
    }
}
