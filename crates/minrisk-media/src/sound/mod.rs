//! Reading a sound as a spectrogram.

pub mod features;
mod resampling;
mod spectrogram;

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use resampling::{RATE, Resampling};
pub use spectrogram::Spectrogram;
use symphonia::core::errors::Error;
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

use crate::video::Clip;
use crate::{Fault, Result};

const MOST_HOURS: f64 = 4.0;

/// The power in so many mel bands, frame after frame, of the mean of the channels. With `resamples`, it is that of the
/// sound at 16 kHz exactly, and otherwise nearly.
pub fn read(path: &Path, bands: usize, resamples: bool) -> Result<Vec<f32>> {
    let (frames, is_known) = match decode(path, bands, resamples)? {
        Some(frames) => (frames, true),
        // Such as Opus and WMA.
        None => (Clip::open(path).and_then(|clip| clip.sound(bands)).map_err(unknown)?, false),
    };
    match frames.iter().all(|power| power.is_finite()) {
        true if !frames.is_empty() => Ok(frames),
        _ => Err(Fault::damaged(if is_known { "its samples are absent or not finite" } else { "it has no sound" })),
    }
}

fn unknown(fault: Fault) -> Fault {
    match fault {
        Fault::All(install) => Fault::Item(format!("it is damaged, or in a format for which {install}")),
        fault => fault,
    }
}

pub fn check_length(seconds: f64) -> Result<()> {
    match seconds > 3600.0 * MOST_HOURS {
        true => Err(Fault::Item(format!("it is longer than the limit of {MOST_HOURS} hours"))),
        false => Ok(()),
    }
}

/// There are no frames if the format or the codec is not known.
fn decode(path: &Path, bands: usize, resamples: bool) -> Result<Option<Vec<f32>>> {
    let stream = MediaSourceStream::new(Box::new(File::open(path).map_err(Fault::damaged)?), Default::default());
    let mut format = match symphonia::default::get_probe().probe(
        &Default::default(),
        stream,
        Default::default(),
        Default::default(),
    ) {
        Err(Error::Unsupported(_)) => return Ok(None),
        format => format.map_err(Fault::damaged)?,
    };
    let Some(track) = format.default_track(TrackType::Audio) else { return Ok(None) };
    let Some(codec) = track.codec_params.as_ref().and_then(|codec| codec.audio()) else { return Ok(None) };
    let Ok(mut decoder) = symphonia::default::get_codecs().make_audio_decoder(codec, &Default::default()) else {
        return Ok(None);
    };
    // A WAV file that was written to a pipe declares 4 GB, whatever it holds. None has under a bit for ten samples.
    let declared = track
        .num_frames
        .filter(|&frames| frames < 1 << 28 || frames / 80 < path.metadata().map_or(0, |file| file.len()));
    declared
        .zip(codec.sample_rate)
        .into_iter()
        .try_for_each(|(frames, rate)| check_length(frames as f64 / f64::from(rate)))?;
    let (id, mut listening, mut samples) = (track.id, None, Vec::<f32>::new());
    loop {
        let packet = match format.next_packet() {
            Ok(Some(packet)) if packet.track_id != id => continue,
            Ok(Some(packet)) => packet,
            Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => break,
            Ok(None) | Err(Error::ResetRequired) => break,
            Err(error) => return Err(Fault::damaged(error)),
        };
        let decoded = match decoder.decode(&packet) {
            // A player skips such a packet too.
            Err(Error::DecodeError(_)) => continue,
            decoded => decoded.map_err(Fault::damaged)?,
        };
        let (rate, channels) = (decoded.spec().rate(), decoded.num_planes().max(1));
        let (spectrogram, resampling) = match &mut listening {
            Some(listening) => listening,
            None if !(100..=1_000_000).contains(&rate) => {
                return Err(Fault::Item(format!("its sampling rate of {rate} Hz is not within 100 Hz to 1 MHz")));
            }
            None if resamples && rate != RATE => {
                listening.insert((Spectrogram::new(RATE, bands), Some(Resampling::from(rate))))
            }
            None => listening.insert((Spectrogram::new(rate, bands), None)),
        };
        decoded.copy_to_vec_interleaved(&mut samples);
        let mono: Vec<f32> =
            samples.chunks_exact(channels).map(|all| all.iter().sum::<f32>() / channels as f32).collect();
        spectrogram.extend(resampling.as_mut().map(|resampling| resampling.next(Some(&mono))).unwrap_or(mono))?;
    }
    let Some((mut spectrogram, resampling)) = listening else { return Ok(Some(vec![])) };
    spectrogram.extend(resampling.into_iter().flat_map(|mut resampling| resampling.next(None)))?;
    Ok(Some(spectrogram.finish()))
}
