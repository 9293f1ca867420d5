//! How rows are ranked, and the nearest seen so far.

/// The lowest pairs of sum and row, in order, kept in the caller's slice.
pub struct Best<'a>(&'a mut [(f64, u32)]);

impl<'a> Best<'a> {
    pub fn new(slots: &'a mut [(f64, u32)]) -> Self {
        slots.fill((f64::INFINITY, u32::MAX));
        Self(slots)
    }

    /// A row whose sum is above this cannot enter.
    #[inline(always)]
    pub fn worst(&self) -> f64 {
        self.0[self.0.len() - 1].0
    }

    #[inline(always)]
    pub fn offer(&mut self, sum: f64, row: u32) {
        let before = |other: (f64, u32)| sum < other.0 || (sum == other.0 && row < other.1);
        let mut at = self.0.len() - 1;
        if !before(self.0[at]) {
            return;
        }
        if at > 32 {
            let place = self.0.partition_point(|&other| !before(other));
            self.0.copy_within(place..at, place + 1);
            at = place;
        }
        while at > 0 && before(self.0[at - 1]) {
            self.0[at] = self.0[at - 1];
            at -= 1;
        }
        self.0[at] = (sum, row);
    }
}

/// One column's part in the sum that ranks rows.
#[inline(always)]
pub fn term(manhattan: bool, a: f64, b: f64) -> f64 {
    if manhattan { (a - b).abs() } else { (a - b) * (a - b) }
}
