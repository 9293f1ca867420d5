use std::fs;

use crate::*;

/// A still of soft random blobs.
const BLOBS: &str = "-f lavfi -i nullsrc=s=60x30,geq=255*random(1):128:128,scale=768:384 -frames:v 1 still.png";

#[test]
fn the_camera_is_measured_with_its_direction() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(folder.path(), BLOBS);
    // In pixels of 96 for each of 8 frames a second: the shift, and the zoom at the edge.
    let cases = [
        ("crop=192:192:32*t:0", 2, [-2.0, 0.0, 0.0]),
        ("crop=192:192:0:100-16*t", 2, [0.0, 1.0, 0.0]),
        ("crop=192:192:400-16*t:0", 20, [1.0, 0.0, 0.0]),
        ("crop=384:384,zoompan=z=exp(on/48):x=(iw-iw/zoom)/2:y=(ih-ih/zoom)/2:d=1:s=192x192:fps=8", 2, [0.0, 0.0, 1.0]),
    ];
    for (filter, seconds, expected) in cases {
        ffmpeg(folder.path(), &format!("-y -loop 1 -r 8 -i still.png -t {seconds} -vf {filter} a.mp4"));
        let found: Vec<f32> =
            features(&folder.path().join("a.mp4")).unwrap()[..3].iter().map(|x| x.sinh() / 4.0).collect();
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.15),
            "{filter}: {found:?}"
        );
    }
}

#[test]
fn the_sound_track_is_heard() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i testsrc=d=0.04 -f lavfi -i sine=d=1:r=16000 -c:a flac a.mkv -map 1 a.wav");
    let [clip, sound] = ["a.mkv", "a.wav"].map(|name| features(&folder.path().join(name)).unwrap());
    assert!(distance(&sound, &clip[clip.len() - sound.len()..]) < 1e-4);
}

#[test]
fn a_name_is_only_a_name() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i testsrc=d=1:s=64x48 a.mp4");
    let plain = features(&folder.path().join("a.mp4")).unwrap();
    for name in ["-version.mp4", "concat:a.mp4|a.mp4", "pipe:0.mp4", "a b'$(c)%d.mp4"] {
        fs::copy(folder.path().join("a.mp4"), folder.path().join(name)).unwrap();
        assert_eq!(features(&folder.path().join(name)).unwrap(), plain, "{name}");
    }
    fs::write(folder.path().join("list.mp4"), "ffconcat version 1.0\nfile a.mp4\n").unwrap();
    assert_refused(&folder.path().join("list.mp4"), "a list of other files");
}

#[test]
fn damaged_and_endless_clips_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.mp4"), "not a video").unwrap();
    assert_refused(&folder.path().join("a.mp4"), "Invalid data");
    ffmpeg(folder.path(), "-f lavfi -i sine=d=1 sound.mp4");
    assert_refused(&folder.path().join("sound.mp4"), "no frames");
    ffmpeg(folder.path(), "-f lavfi -i testsrc=d=20000:r=0.001:s=32x32 long.mkv");
    assert_refused(&folder.path().join("long.mkv"), "limit of 4 hours");
}
