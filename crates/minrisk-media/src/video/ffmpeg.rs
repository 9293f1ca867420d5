//! Running the user's `ffmpeg` or `ffprobe` on one local file, and on nothing that this file points to.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::limits::{MOST_FRAME_PIXELS, check_pixels};
use crate::{Fault, Result};

/// The formats that hold their own frames and samples. Playlists and numbered images would open other files.
const FORMATS: &str = "aac,ac3,aiff,amr,amrnb,amrwb,ape,apng,asf,au,av1,avi,caf,dnxhd,dts,dv,eac3,flac,flv,gif,h263,\
    h264,hevc,ivf,jpeg_pipe,live_flv,loas,m4v,matroska,mjpeg,mov,mp3,mpeg,mpegts,mpegvideo,mpjpeg,mxf,nistsphere,nut,\
    obu,ogg,rm,w64,wav,wtv,wv,xwma,yuv4mpegpipe";

/// With options before and after the file. `read` gets what the program writes.
pub fn run<T>(
    program: &str,
    before: &str,
    path: &Path,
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
    // So that no name is an option or another protocol.
    let mut url = OsString::from("file:");
    url.push(path);
    let mut command = Command::new(program);
    command.args(["-v", "error", "-protocol_whitelist", "file", "-format_whitelist", FORMATS]);
    command.args(before.split_whitespace()).arg("-i").arg(url).args(after.split_whitespace());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(messages.try_clone().map_err(failed)?);
    let mut child = command.spawn().map_err(failed)?;
    // Closing the pipe ends the program, if reading stops early.
    let mut out = BufReader::new(child.stdout.take().expect("a pipe"));
    let result = read(&mut out);
    let has_stopped_it = result.is_err() && out.fill_buf().is_ok_and(|rest| !rest.is_empty());
    drop(out);
    if child.wait().map_err(failed)?.success() || has_stopped_it {
        return result;
    }
    messages.rewind().map_err(failed)?;
    Err(cause(messages))
}

/// Why the program failed: for one of our own limits, or else as its last line says.
fn cause(messages: impl Read) -> Fault {
    let mut last = String::new();
    for line in BufReader::new(messages).split(b'\n').map_while(io::Result::ok) {
        last = String::from_utf8_lossy(&line).into_owned();
        if last.contains("Format not on whitelist") {
            return Fault::damaged("it is a list of other files, or in an unusual format");
        } else if let Some(Err(fault)) = frame_size(&last).map(|size| check_pixels(size, MOST_FRAME_PIXELS)) {
            return fault;
        }
    }
    Fault::damaged(last.rsplit(": ").next().unwrap_or_default())
}

/// From "Picture size 9000x9000 exceeds ..." or "... is invalid".
fn frame_size(line: &str) -> Option<[u64; 2]> {
    let (width, height) = line.split_once("Picture size ")?.1.split(' ').next()?.split_once('x')?;
    Some([width.parse().ok()?, height.parse().ok()?])
}
