//! Reading a clip's frames and sound.

mod ffmpeg;
pub mod motion;

use std::io::{self, BufRead, ErrorKind, Read};
use std::path::Path;

use ffmpeg::run;
use serde_json::Value;

use crate::image::Picture;
use crate::limits::{MOST_FRAME_PIXELS, check_length, check_sampling};
use crate::sound::Spectrogram;
use crate::{Fault, Result};

const FRAMES_A_SECOND: usize = 8;
/// A longer clip is seen in `GLIMPSES` stretches of one second.
const SEEN_WHOLE: usize = 16;
const GLIMPSES: usize = 8;

pub struct Clip<'a> {
    path: &'a Path,
    seconds: f64,
    /// The stream of frames.
    picture: Option<u64>,
    has_sound: bool,
}

impl<'a> Clip<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let wanted = "-of json -show_entries \
            format=duration:stream=index,codec_type,sample_rate,channels:stream_disposition=attached_pic";
        let read = |out: &mut dyn BufRead| serde_json::from_reader::<_, Value>(out).map_err(Fault::damaged);
        let found = run("ffprobe", &format!("-max_pixels {MOST_FRAME_PIXELS}"), path, wanted, read)?;
        let first = |kind: &str| {
            let mut all = found["streams"].as_array().into_iter().flatten();
            all.find(|stream| stream["codec_type"] == kind && stream["disposition"]["attached_pic"] != 1)
        };
        // A browser's recording does not say how long it is.
        let seconds = found["format"]["duration"].as_str().and_then(|text| text.parse().ok()).unwrap_or(0.0);
        check_length(seconds)?;
        // A broadcast may list a track that has no samples, and so no rate.
        let rate =
            first("audio").and_then(|track| track["sample_rate"].as_str()?.parse().ok()).filter(|&rate| rate > 0);
        if let Some((rate, track)) = rate.zip(first("audio")) {
            check_sampling(rate, track["channels"].as_u64().unwrap_or(1))?;
        }
        let picture = first("video").and_then(|stream| stream["index"].as_u64());
        Ok(Self { path, seconds, picture, has_sound: rate.is_some() })
    }

    pub fn has_picture(&self) -> bool {
        self.picture.is_some()
    }

    /// Runs of consecutive frames, upright and at most 256 pixels on their shorter side. None is empty.
    pub fn frames(&self) -> Result<Vec<Vec<Picture>>> {
        let stream = self.picture.ok_or_else(|| Fault::damaged("it has no frames"))?;
        let stretch = |start: f64, seconds: usize| {
            let sides = [("iw", "ih"), ("ih", "iw")]
                .map(|(own, other)| format!("'min({own},clip(256*{own}/{other},256,1024))'"));
            let output = format!(
                "-map 0:{stream} -vf fps={FRAMES_A_SECOND}:eof_action=pass,scale={}:flags=area -frames:v {} \
                 -pix_fmt rgb24 -c:v ppm -f image2pipe pipe:1",
                sides.join(":"),
                seconds * FRAMES_A_SECOND
            );
            let seek = if start > 0.0 { format!("-ss {start:.3}") } else { String::new() };
            run("ffmpeg", &format!("-threads 1 -max_pixels {MOST_FRAME_PIXELS} {seek}"), self.path, &output, |out| {
                pictures(out).map_err(Fault::damaged)
            })
        };
        let mut runs = match self.seconds > SEEN_WHOLE as f64 {
            true => {
                (0..GLIMPSES).map(|at| stretch(self.seconds * at as f64 / GLIMPSES as f64, 1)).collect::<Result<_>>()?
            }
            false => vec![stretch(0.0, SEEN_WHOLE)?],
        };
        runs.retain(|run| !run.is_empty());
        if runs.is_empty() { Err(Fault::damaged("it has no frames")) } else { Ok(runs) }
    }

    /// As [`crate::sound::read`], and empty if there is no sound track.
    pub fn sound(&self, bands: usize) -> Result<Vec<f32>> {
        let read = |out: &mut dyn BufRead| {
            let (mut spectrogram, mut bytes) = (Spectrogram::new(16_000, bands), vec![]);
            while out.take(1 << 16).read_to_end(&mut bytes).map_err(Fault::damaged)? > 0 {
                spectrogram
                    .extend(bytes.as_chunks().0.iter().map(|&two| f32::from(i16::from_le_bytes(two)) / 32_768.0))?;
                bytes.clear();
            }
            Ok(spectrogram.finish())
        };
        match self.has_sound {
            true => run("ffmpeg", "-threads 1", self.path, "-map 0:a:0 -ac 1 -ar 16000 -f s16le pipe:1", read),
            false => Ok(vec![]),
        }
    }
}

/// Each is three lines, with the size in the second, and then its pixels.
fn pictures(out: &mut dyn BufRead) -> io::Result<Vec<Picture>> {
    let mut all = vec![];
    while !out.fill_buf()?.is_empty() {
        let mut header = String::new();
        (0..3).try_for_each(|_| out.read_line(&mut header).map(drop))?;
        let numbers: Vec<u32> = header.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        let [width @ 1..=1024, height @ 1..=1024, 255] = numbers[..] else { return Err(ErrorKind::InvalidData.into()) };
        let mut bytes = vec![0; 3 * (width * height) as usize];
        out.read_exact(&mut bytes)?;
        all.push(Picture::from_rgb([width, height], &bytes));
    }
    Ok(all)
}
