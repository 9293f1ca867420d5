use crate::*;

/// `fixtures/make.py` says how the networks and the expected values were made.
#[test]
fn each_kind_of_network_gives_what_transformers_does() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/media/fixtures");
    let expected: serde_json::Value = serde_json::from_str(include_str!("fixtures/expected.json")).unwrap();
    let (image, sound) = (fixtures.join("image.png"), fixtures.join("sound.wav"));
    let cases = [
        ("bert", Medium::Text, Item::Text("The cat sat, unseen!")),
        ("dinov2", Medium::Image, Item::File(&image)),
        ("whisper", Medium::Sound, Item::File(&sound)),
    ];
    // A kept embedding would hide a change in the code, so the test runs itself again with an empty cache.
    if std::env::var_os("MINRISK_TEST_CHILD").is_none() {
        let (cache, mut again) = (tempfile::tempdir().unwrap(), Command::new(std::env::current_exe().unwrap()));
        let output = again
            .arg("each_kind_of_network")
            .env("MINRISK_TEST_CHILD", "1")
            .env("MINRISK_CACHE", cache.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        return assert!(cache.path().join("embeddings").is_dir());
    }
    for (name, medium, item) in cases {
        let encoders = Encoders::open(&[fixtures.join(name).to_str().unwrap().into()]).unwrap();
        let found = dense(FeatureMap::fit(medium, &[item], &encoders, 0).vector(item).unwrap());
        let expected: Vec<f32> = serde_json::from_value(expected[name].clone()).unwrap();
        assert!(distance(&expected, &found) < 2e-3, "{name}: {}", distance(&expected, &found));
    }
}
