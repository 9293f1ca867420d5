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
}

#[test]
fn a_list_opens_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    // Opening a pipe that nobody writes to never ends.
    assert!(Command::new("mkfifo").arg(folder.path().join("a.ts")).status().unwrap().success());
    let playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n";
    for (name, list) in [("list.mp4", "ffconcat version 1.0\nfile a.ts\n"), ("list.m3u8", playlist)] {
        let path = folder.path().join(name);
        fs::write(&path, list).unwrap();
        let found = FeatureMap::fit(Medium::Video, &[], &Encoders::default(), 0).vector(Item::File(&path));
        assert!(found.unwrap_err().to_string().contains("a list of other files"), "{name}");
    }
}

#[test]
fn each_known_extension_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let videos = "a.m4v a.mov a.avi a.webm a.mpg a.wmv a.flv a.ts a.m2ts a.ogv a.y4m a.mxf a.vob a.mjpeg";
    let small = videos.split(' ').map(|name| format!("-s 32x32 {name} ")).collect::<String>();
    let fixed = "-s 128x96 a.3gp -s 720x576 -pix_fmt yuv420p a.dv";
    ffmpeg(folder.path(), &format!("-f lavfi -i testsrc=d=0.2,format=yuv420p {small}{fixed}"));
    ffmpeg(folder.path(), "-f lavfi -i sine=d=0.5 a.wma a.aac -movflags empty_moov -seekable 0 a.m4a");
    for name in videos.split(' ').chain(["a.3gp", "a.dv", "a.wma", "a.aac", "a.m4a"]) {
        assert_eq!(features(&folder.path().join(name)).err().map(|fault| fault.to_string()), None, "{name}");
    }
}

#[test]
fn a_phone_s_clip_is_turned_upright() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(
        folder.path(),
        "-f lavfi -i testsrc=d=0.5:r=8:s=64x48 -c:v png a.mov -vf transpose=clock -c:v png turned.mov",
    );
    let path = folder.path().join("a.mov");
    let (mut bytes, plain) = (fs::read(&path).unwrap(), features(&path).unwrap());
    // The first five entries of the track's matrix, for a quarter turn clockwise.
    let at = bytes.windows(4).rposition(|name| name == b"tkhd").unwrap() + 44;
    bytes[at..at + 20].copy_from_slice(&[0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).concat());
    fs::write(&path, bytes).unwrap();
    let turned = features(&folder.path().join("turned.mov")).unwrap();
    assert!(distance(&turned, &features(&path).unwrap()) < 1e-6 * distance(&turned, &plain));
}

#[test]
fn damaged_clips_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.mp4"), "not a video").unwrap();
    assert_refused(&folder.path().join("a.mp4"), "Invalid data");
    ffmpeg(folder.path(), "-f lavfi -i sine=d=1 sound.mp4");
    assert_refused(&folder.path().join("sound.mp4"), "no frames");
}
