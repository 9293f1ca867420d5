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
use symphonia::core::formats::well_known::{FORMAT_ID_AIFF, FORMAT_ID_WAVE};
use symphonia::core::io::MediaSourceStream;

use crate::limits::{check_length, check_sampling};
use crate::video::Clip;
use crate::{Fault, Result};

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

/// There are no frames if the format or the codec is not known.
fn decode(path: &Path, bands: usize, resamples: bool) -> Result<Option<Vec<f32>>> {
    let stream = MediaSourceStream::new(Box::new(File::open(path).map_err(Fault::damaged)?), Default::default());
    let mut format = match symphonia::default::get_probe().probe(
        &Default::default(),
        stream,
        Default::default(),
        Default::default(),
    ) {
        // It takes a WAV file of over 26 channels for a damaged one.
        Err(Error::Unsupported(_) | Error::DecodeError(_)) => return Ok(None),
        format => format.map_err(Fault::damaged)?,
    };
    let Some(track) = format.default_track(TrackType::Audio) else { return Ok(None) };
    let Some(codec) = track.codec_params.as_ref().and_then(|codec| codec.audio()) else { return Ok(None) };
    // A file that was written to a pipe declares the most that it can. These formats hold at most two samples a byte.
    let most = match format.format_info().format {
        FORMAT_ID_WAVE | FORMAT_ID_AIFF => 2 * path.metadata().map_err(Fault::damaged)?.len(),
        _ => u64::MAX - 1,
    };
    if let Some(rate) = codec.sample_rate {
        check_sampling(rate.into(), codec.channels.as_ref().map_or(1, |channels| channels.count() as u64))?;
        check_length(track.num_frames.filter(|&frames| frames <= most).unwrap_or(0) as f64 / f64::from(rate))?;
    }
    let Ok(mut decoder) = symphonia::default::get_codecs().make_audio_decoder(codec, &Default::default()) else {
        return Ok(None);
    };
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
        check_sampling(rate.into(), channels as u64)?;
        let (spectrogram, resampling) = listening.get_or_insert_with(|| match resamples && rate != RATE {
            true => (Spectrogram::new(RATE, bands), Some(Resampling::from(rate))),
            false => (Spectrogram::new(rate, bands), None),
        });
        decoded.copy_to_vec_interleaved(&mut samples);
        let mono: Vec<f32> =
            samples.chunks_exact(channels).map(|all| all.iter().sum::<f32>() / channels as f32).collect();
        spectrogram.extend(resampling.as_mut().map(|resampling| resampling.next(Some(&mono))).unwrap_or(mono))?;
    }
    let Some((mut spectrogram, resampling)) = listening else { return Ok(Some(vec![])) };
    spectrogram.extend(resampling.into_iter().flat_map(|mut resampling| resampling.next(None)))?;
    Ok(Some(spectrogram.finish()))
}
