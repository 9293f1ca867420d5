//! Power on Slaney's mel scale from 0 to 8 kHz, in Hann windows of 25 ms every 10 ms.
//!
//! The window is measured in seconds and the bands in hertz, so any sampling rate gives the same without resampling.

use std::cell::RefCell;
use std::f64::consts::TAU;
use std::rc::Rc;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use crate::Result;
use crate::limits::check_length;

const FRAMES_A_SECOND: usize = 100;
const TOP: f64 = 8000.0;

/// What depends on the rate and the number of bands alone.
struct Plan {
    rate: usize,
    window: Vec<f32>,
    transform: Arc<dyn RealToComplex<f32>>,
    /// Each band's first bin, and its weights from there on.
    filters: Vec<(usize, Vec<f32>)>,
}

pub struct Spectrogram {
    plan: Rc<Plan>,
    /// The samples that frames still need. Before the first sample stands half a window of padding.
    pending: Vec<f32>,
    /// How many came before those.
    dropped: usize,
    power: Vec<f32>,
}

impl Plan {
    fn new(rate: usize, bands: usize) -> Self {
        let size = 2 * ((rate + 40) / 80);
        // Linear up to 1 kHz, which is 15 mels, and then 27 mels to a factor of 6.4.
        let hertz = |mel: f64| if mel < 15.0 { mel * 1000.0 / 15.0 } else { 1000.0 * 6.4f64.powf((mel - 15.0) / 27.0) };
        let (top, step) = (15.0 + 27.0 * (TOP / 1000.0).log(6.4), rate as f64 / size as f64);
        let filter = |band: usize| {
            let [low, peak, high] = [0, 1, 2].map(|at| hertz(top * (band + at) as f64 / (bands + 1) as f64));
            let weight = |bin: usize| {
                let height = ((bin as f64 * step - low) / (peak - low)).min((high - bin as f64 * step) / (high - peak));
                // Of unit area, and as loud as with the 400 samples of 16 kHz.
                (height.max(0.0) * 2.0 / (high - low) * (400.0 / size as f64).powi(2)) as f32
            };
            let [first, last] = [low, high].map(|edge| ((edge / step) as usize).min(size / 2));
            (first, (first..=last).map(weight).collect())
        };
        let window = (0..size).map(|at| (0.5 - 0.5 * (TAU * at as f64 / size as f64).cos()) as f32).collect();
        Self {
            rate,
            window,
            transform: RealFftPlanner::new().plan_fft_forward(size),
            filters: (0..bands).map(filter).collect(),
        }
    }
}

impl Spectrogram {
    pub fn new(rate: u32, bands: usize) -> Self {
        thread_local!(static LAST: RefCell<Option<Rc<Plan>>> = const { RefCell::new(None) });
        let known = LAST.take().filter(|plan| (plan.rate, plan.filters.len()) == (rate as usize, bands));
        let plan = known.unwrap_or_else(|| Rc::new(Plan::new(rate as usize, bands)));
        LAST.set(Some(plan.clone()));
        Self { pending: vec![0.0; plan.window.len() / 2], plan, dropped: 0, power: vec![] }
    }

    pub fn extend(&mut self, samples: impl IntoIterator<Item = f32>) -> Result<()> {
        self.pending.extend(samples);
        if self.pending.len() > 1 << 16 {
            self.advance();
        }
        check_length(self.dropped as f64 / self.plan.rate as f64)
    }

    /// The frames that hear any of the samples.
    pub fn finish(mut self) -> Vec<f32> {
        let size = self.plan.window.len();
        if self.dropped + self.pending.len() > size / 2 {
            self.pending.resize(self.pending.len() + size - 1, 0.0);
            self.advance();
        }
        self.power
    }

    fn advance(&mut self) {
        let Plan { rate, window, transform, filters } = &*self.plan;
        if self.power.is_empty() {
            // The start is mirrored.
            (0..window.len() / 2).for_each(|at| self.pending[at] = self.pending[window.len() - at]);
        }
        let (mut frame, mut bins, mut scratch) =
            (transform.make_input_vec(), transform.make_output_vec(), transform.make_scratch_vec());
        loop {
            let start = self.power.len() / filters.len() * rate / FRAMES_A_SECOND - self.dropped;
            let Some(samples) = self.pending.get(start..start + window.len()) else {
                self.pending.drain(..start);
                self.dropped += start;
                return;
            };
            frame.iter_mut().zip(samples).zip(window).for_each(|((out, x), weight)| *out = x * weight);
            transform.process_with_scratch(&mut frame, &mut bins, &mut scratch).expect("buffers of its own making");
            let band = |(first, weights): &(usize, Vec<f32>)| {
                bins[*first..].iter().zip(weights).map(|(bin, weight)| weight * bin.norm_sqr()).sum::<f32>()
            };
            self.power.extend(filters.iter().map(band));
        }
    }
}
