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
    if !has_empty_cache() {
        return;
    }
    for (name, medium, item) in cases {
        let encoders = Encoders::open(&[fixtures.join(name).to_str().unwrap().into()]).unwrap();
        let found = dense(FeatureMap::fit(medium, &[item], &encoders, 0).vector(item).unwrap());
        let expected: Vec<f32> = serde_json::from_value(expected[name].clone()).unwrap();
        assert!(distance(&expected, &found) < 2e-3, "{name}: {}", distance(&expected, &found));
    }
}
