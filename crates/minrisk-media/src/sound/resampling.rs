//! A stream of samples at 16 kHz, for a network that was trained on that rate.

use rubato::{FftFixedIn, Resampler};

pub const RATE: u32 = 16_000;

pub struct Resampling {
    filter: FftFixedIn<f32>,
    ratio: f64,
    pending: Vec<f32>,
    /// How many samples have gone in, and how many have come out with the filter's delay.
    counts: [usize; 2],
}

impl Resampling {
    pub fn from(rate: u32) -> Self {
        let filter = FftFixedIn::new(rate as usize, RATE as usize, 256, 1, 1).expect("rates above 0");
        Self { filter, ratio: f64::from(RATE) / f64::from(rate), pending: vec![], counts: [0; 2] }
    }

    /// The samples that these complete. With none, the stream ends.
    pub fn next(&mut self, samples: Option<&[f32]>) -> Vec<f32> {
        self.pending.extend(samples.unwrap_or_default());
        self.counts[0] += samples.map_or(0, <[f32]>::len);
        let (size, delay, mut out) = (self.filter.input_frames_next(), self.filter.output_delay(), vec![]);
        let (before, end) = (self.counts[1], delay + (self.counts[0] as f64 * self.ratio).ceil() as usize);
        while self.pending.len() >= size || (samples.is_none() && before + out.len() < end) {
            self.pending.resize(self.pending.len().max(size), 0.0);
            out.append(
                &mut self.filter.process(&[self.pending.drain(..size).as_slice()], None).expect("a whole chunk")[0],
            );
        }
        self.counts[1] += out.len();
        out.truncate(end.saturating_sub(before));
        out.split_off(delay.saturating_sub(before).min(out.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_keeps_its_length_pitch_and_phase() {
        let tone = |rate: u32| (0..rate / 2).map(move |at| (1000.0 * f64::from(at) / f64::from(rate)).sin() as f32);
        for rate in [8000, 11_025, 44_100, 48_000] {
            let (mut resampling, samples) = (Resampling::from(rate), tone(rate).collect::<Vec<_>>());
            let out: Vec<f32> =
                samples.chunks(700).map(Some).chain([None]).flat_map(|some| resampling.next(some)).collect();
            assert_eq!(out.len(), 8000);
            let misses = out.iter().zip(tone(RATE)).map(|(found, truth)| (found - truth).abs());
            let worst = misses.take(7500).skip(500).fold(0.0, f32::max);
            // A sample at 16 kHz is a sixteenth of a radian.
            assert!(worst < 1.0 / 16.0, "{rate}: {worst}");
        }
    }
}
