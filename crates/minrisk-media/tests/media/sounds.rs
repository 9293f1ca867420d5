use std::fs;

use crate::*;

/// Two rising tones under 3 kHz, which swell and fade.
const CALL: &str = "-f lavfi -i aevalsrc=(sin(2000*t+900*t*t)+sin(7000*t+4000*t*t))*sin(PI*t)/3:s=48000:d=1";

#[test]
fn format_rate_channels_and_silence_change_little() {
    let folder = tempfile::tempdir().unwrap();
    let of = |options: &str| {
        ffmpeg(folder.path(), &format!("-y {CALL} {options}"));
        features(&folder.path().join(options.rsplit(' ').next().unwrap())).unwrap()
    };
    let plain = of("-ar 16000 a.wav");
    // Only the stretches tell a sound from its reverse.
    let reversed = distance(&plain, &of("-af areverse a.wav"));
    assert!(reversed > 0.05);
    let lossless = [
        "-ar 8000 a.wav",
        "-ar 44100 -ac 2 a.flac",
        "-ar 96000 -c:a pcm_f32le a.wav",
        "a.aiff",
        "-af adelay=700 a.wav",
    ];
    for options in lossless.into_iter().chain(["-ac 2 a.mp3", "a.m4a", "a.ogg", "a.opus", "-c:a libopus a.ogg"]) {
        let found = distance(&plain, &of(options));
        assert!(
            found < reversed * if lossless.contains(&options) { 0.1 } else { 0.5 },
            "{options}: {found} of {reversed}"
        );
    }
    let (quiet, envelope) = (of("-ar 16000 -af volume=0.1 -c:a pcm_f32le a.wav"), plain.len() - 4);
    assert!(distance(&plain[..envelope], &quiet[..envelope]) < 1e-3);
    assert!((plain[envelope + 1] - quiet[envelope + 1] - 100f32.ln() / 4.0).abs() < 1e-3);
    assert_eq!([of("-t 0.0001 a.wav").len(), of("-af volume=0 a.wav").len()], [plain.len(); 2]);
}

#[test]
fn damaged_and_endless_files_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.wav");
    ffmpeg(folder.path(), &format!("{CALL} -bitexact a.wav"));
    let (mut bytes, whole) = (fs::read(&path).unwrap(), features(&path).unwrap());
    for damaged in [&bytes[..44], &bytes[..20], b"", b"<html>not found</html>"] {
        fs::write(&path, damaged).unwrap();
        assert_refused(&path, "cannot be read");
    }
    // As written to a pipe, with no sizes.
    [4, 40].into_iter().for_each(|at| bytes[at..at + 4].fill(0xFF));
    fs::write(&path, bytes).unwrap();
    assert_eq!(features(&path).unwrap(), whole);
    ffmpeg(folder.path(), "-f lavfi -i anullsrc=r=100:cl=mono -t 15000 long.flac");
    assert_refused(&folder.path().join("long.flac"), "limit of 4 hours");
}
