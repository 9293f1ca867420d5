//! Reading frames and sound through the user's `ffmpeg`.

pub mod motion;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::image::{Picture, check_size};
use crate::sound::{Spectrogram, check_length};
use crate::{Fault, Result};

const FRAMES_A_SECOND: usize = 8;
/// A longer clip is seen in `GLIMPSES` stretches of one second.
const SEEN_WHOLE: usize = 16;
const GLIMPSES: usize = 8;
/// Formats whose files only point to other files.
const LISTS: [&str; 5] = ["concat", "dash", "hls", "applehttp", "imf"];

pub struct Clip {
    /// With `file:` before it, so that no name is an option or another protocol.
    url: OsString,
    seconds: f64,
    /// The stream of frames, and their size.
    picture: Option<(u64, [u32; 2])>,
    has_sound: bool,
}

impl Clip {
    pub fn open(path: &Path) -> Result<Self> {
        let mut url = OsString::from("file:");
        url.push(path.canonicalize().map_err(Fault::damaged)?);
        let entries =
            "format=format_name,duration:stream=index,codec_type,width,height:stream_disposition=attached_pic";
        let read = |out: &mut dyn BufRead| serde_json::from_reader::<_, Value>(out).map_err(Fault::damaged);
        let found = run("ffprobe", "", &url, &format!("-show_entries {entries} -of json"), read)?;
        if found["format"]["format_name"]
            .as_str()
            .is_some_and(|names| names.split(',').any(|name| LISTS.contains(&name)))
        {
            return Err(Fault::damaged("it is a list of other files"));
        }
        let streams = |kind: &'static str| {
            let all = found["streams"].as_array().into_iter().flatten();
            all.filter(move |stream| stream["codec_type"] == kind && stream["disposition"]["attached_pic"] != 1)
        };
        let number = |stream: &Value, key: &str| stream[key].as_u64().unwrap_or(0);
        let picture =
            streams("video").next().map(|s| (number(s, "index"), ["width", "height"].map(|key| number(s, key) as u32)));
        // A browser's recording does not say how long it is.
        let seconds = found["format"]["duration"].as_str().and_then(|text| text.parse().ok()).unwrap_or(0.0);
        check_length(seconds)?;
        Ok(Self { url, seconds, picture, has_sound: streams("audio").next().is_some() })
    }

    /// Runs of consecutive frames, upright and at most 256 pixels on their shorter side. None is empty.
    pub fn frames(&self) -> Result<Vec<Vec<Picture>>> {
        let (stream, size) = self.picture.ok_or_else(|| Fault::damaged("it has no frames"))?;
        check_size(size)?;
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
            run("ffmpeg", &format!("-threads 1 {seek}"), &self.url, &output, |out| {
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
            true => run("ffmpeg", "-threads 1", &self.url, "-map 0:a:0 -ac 1 -ar 16000 -f s16le pipe:1", read),
            false => Ok(vec![]),
        }
    }
}

/// Runs a program on one file, with options before and after it, and reads what it writes.
fn run<T>(
    program: &str,
    before: &str,
    url: &OsString,
    after: &str,
    read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
) -> Result<T> {
    let failed = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => Fault::All(format!(
            "{program} is needed, and is not on the PATH; install ffmpeg with `apt install ffmpeg`, `brew install \
             ffmpeg` or `winget install ffmpeg`"
        )),
        _ => Fault::All(format!("{program} cannot be run ({error})")),
    };
    // A pipe for the messages could fill up while the frames are being read.
    let mut messages =
        tempfile::tempfile().map_err(|error| Fault::All(format!("no temporary file can be made ({error})")))?;
    let mut command = Command::new(program);
    command.args(["-v", "error", "-protocol_whitelist", "file"]).args(before.split_whitespace());
    command.arg("-i").arg(url).args(after.split_whitespace());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(messages.try_clone().map_err(failed)?);
    let mut child = command.spawn().map_err(failed)?;
    // Closing the pipe ends the program, if reading stops early.
    let result = read(&mut BufReader::new(child.stdout.take().expect("a pipe")));
    if child.wait().map_err(failed)?.success() || result.is_err() {
        return result;
    }
    messages.rewind().map_err(failed)?;
    let last = BufReader::new(messages).split(b'\n').map_while(io::Result::ok).last().unwrap_or_default();
    Err(Fault::damaged(String::from_utf8_lossy(&last).rsplit(": ").next().unwrap_or_default()))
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
        all.push(Picture::of_rgb([width, height], &bytes));
    }
    Ok(all)
}
