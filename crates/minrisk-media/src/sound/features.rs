//! Statistics of a sound's log-mel spectrum and its cepstrum, over the whole and over consecutive stretches.

use std::f32::consts::PI;
use std::sync::LazyLock;

use minrisk_kernels::vectorized;

pub const BANDS: usize = 48;
const CEPSTRA: usize = 16;
const STRETCHES: usize = 10;

/// The spectrum's mean, deviation and peak; the cepstrum's mean, deviation and change; the stretches; the envelope.
pub const PARTS: [usize; 4] = [3 * BANDS, 3 * CEPSTRA, STRETCHES * CEPSTRA, 4];

/// For each band, its weight in each coefficient of the cosine transform. Higher ones are lifted to a like size.
static COSINES: LazyLock<[[f32; CEPSTRA]; BANDS]> = LazyLock::new(|| {
    let cosine = |band: usize, k: usize| (PI * k as f32 * (band as f32 + 0.5) / BANDS as f32).cos();
    std::array::from_fn(|band| std::array::from_fn(|k| cosine(band, k) * (1.0 + k as f32).sqrt() / BANDS as f32))
});

/// From the power in each band, frame after frame. Silence at both ends is left out, and only the envelope knows
/// how loud the recording is.
pub fn compute(mut power: Vec<f32>) -> Vec<f32> {
    power.resize(power.len().max(BANDS), 0.0);
    let frames = power.as_chunks_mut::<BANDS>().0;
    let loudness: Vec<f32> = frames.iter().map(|frame| frame.iter().sum::<f32>() + 1e-12).collect();
    let peak = loudness.iter().copied().fold(0.0, f32::max);
    let is_heard = |loudness: &f32| *loudness >= 1e-3 * peak;
    let heard = loudness.iter().position(is_heard).unwrap_or(0)..=loudness.iter().rposition(is_heard).unwrap_or(0);
    let (frames, loudness) = (&mut frames[heard.clone()], &loudness[heard]);
    let (mut cepstra, cosines) = (vec![[0.0; CEPSTRA]; frames.len()], &*COSINES);
    for (frame, cepstrum) in frames.iter_mut().zip(&mut cepstra) {
        frame.iter_mut().for_each(|power| *power = (*power / peak + 1e-6).ln());
        vectorized!(for (level, cosines) in frame.iter().zip(cosines) {
            cepstrum.iter_mut().zip(cosines).for_each(|(sum, cosine)| *sum += level * cosine);
        });
    }
    let mut out = Vec::with_capacity(PARTS.iter().sum());
    out.extend(moments(frames).concat());
    out.extend((0..BANDS).map(|band| frames.iter().map(|frame| frame[band]).fold(f32::MIN, f32::max)));
    out.extend(moments(&cepstra).concat());
    let change = |at: usize| std::array::from_fn(|k| cepstra[at][k] - cepstra[at.saturating_sub(3)][k]);
    out.extend::<[f32; CEPSTRA]>(moments(&(0..cepstra.len()).map(change).collect::<Vec<_>>())[1]);
    for at in 0..STRETCHES {
        let stretch = at * cepstra.len() / STRETCHES..((at + 1) * cepstra.len()).div_ceil(STRETCHES);
        out.extend(moments(&cepstra[stretch])[0]);
    }
    let (count, total) = (loudness.len() as f32, loudness.iter().map(|loudness| loudness / peak).sum::<f32>());
    let centre =
        loudness.iter().zip(0u32..).map(|(loudness, at)| loudness / peak * (at as f32 + 0.5)).sum::<f32>() / total;
    out.extend([count.ln(), peak.ln() / 4.0, (total / count).ln(), 4.0 * centre / count]);
    out
}

/// The mean and the standard deviation of each column.
fn moments<const N: usize>(rows: &[[f32; N]]) -> [[f32; N]; 2] {
    let mut sums = [(0.0, 0.0); N];
    for row in rows {
        sums.iter_mut().zip(row.map(f64::from)).for_each(|(sums, x)| *sums = (sums.0 + x, sums.1 + x * x));
    }
    let means = sums.map(|(first, second)| (first / rows.len() as f64, second / rows.len() as f64));
    [means.map(|(mean, _)| mean as f32), means.map(|(mean, square)| (square - mean * mean).max(0.0).sqrt() as f32)]
}
