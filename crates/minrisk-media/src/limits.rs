//! The limits of `docs/inputs.md`. One may be raised in a later release, and never lowered.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::{Fault, Result};

/// *War and Peace* has 3 million.
pub const MOST_TEXT_BYTES: u64 = 16_000_000;
pub const MOST_N_GRAMS: usize = 1 << 18;

pub const MOST_IMAGE_BYTES: u64 = 1_000_000_000;
/// At 8 bits a channel. The largest camera sensors have 200 million.
pub const MOST_PIXELS: u64 = 250_000_000;
pub const LONGEST_SIDE: u64 = 200_000;
/// Of the square as which an image is seen.
pub const SIDES: RangeInclusive<usize> = 8..=192;
/// Twice those of 8K.
pub const MOST_FRAME_PIXELS: u64 = 70_000_000;

pub const MOST_HOURS: f64 = 4.0;
pub const RATES: RangeInclusive<u64> = 100..=1_000_000;
pub const MOST_CHANNELS: u64 = 64;

/// Whisper's largest network has 6.2 GB.
pub const MOST_WEIGHTS_BYTES: u64 = 8_000_000_000;
/// Of each other file of an encoder. A tokenizer of a hundred languages has 17 MB.
pub const MOST_SETTINGS_BYTES: u64 = 32_000_000;
/// That an encoder takes at once.
pub const MOST_TOKENS: usize = 8192;
/// Of any layer of an encoder.
pub const MOST_UNITS: usize = 16_384;
pub const MOST_BANDS: usize = 256;
/// The side at which an encoder sees an image.
pub const LONGEST_ENCODER_SIDE: usize = 2048;

/// The words of every refusal for size.
pub fn past(what: impl Display, limit: impl Display, remedy: &str) -> String {
    format!("it has {what}, past the limit of {limit}; {remedy}")
}

fn check(is_within: bool, why: impl FnOnce() -> String) -> Result<()> {
    if is_within { Ok(()) } else { Err(Fault::Item(why())) }
}

pub fn check_bytes(bytes: u64, most: u64, remedy: &str) -> Result<()> {
    check(bytes <= most, || past(format!("{bytes} bytes"), format!("{} MB", most / 1_000_000), remedy))
}

pub fn check_pixels([width, height]: [u64; 2], most: u64) -> Result<()> {
    let past = |limit: String| past(format!("{width} by {height} pixels"), limit, "scale it down");
    check(width.max(height) <= LONGEST_SIDE, || past(format!("{LONGEST_SIDE} a side")))?;
    check(width * height <= most, || past(format!("{} million", most as f64 / 1e6)))
}

pub fn check_length(seconds: f64) -> Result<()> {
    check(seconds <= 3600.0 * MOST_HOURS, || format!("it lasts past the limit of {MOST_HOURS} hours; cut it shorter"))
}

pub fn check_sampling(rate: u64, channels: u64) -> Result<()> {
    let (lowest, highest) = RATES.into_inner();
    check(RATES.contains(&rate), || {
        past(format!("a sampling rate of {rate} Hz"), format!("{lowest} to {highest} Hz"), "resample it")
    })?;
    check(channels <= MOST_CHANNELS, || past(format!("{channels} channels"), MOST_CHANNELS, "mix them down"))
}
