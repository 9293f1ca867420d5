use std::collections::BTreeMap;

use minrisk_media::{Encoders, FeatureMap, Item, Medium, Vector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn vector(texts: &[impl AsRef<str>], item: Item) -> Vec<(u32, f32)> {
    let items: Vec<Item> = texts.iter().map(|text| Item::Text(text.as_ref())).collect();
    let found = FeatureMap::fit(Medium::Text, &items, &Encoders::default(), 100_000).vector(item).unwrap();
    let Vector::Sparse(values) = found else { panic!("it is dense") };
    values
}

/// The counts of a text's words and pairs of words, and of its runs of letters.
fn grams(text: &str) -> [BTreeMap<String, f32>; 2] {
    let (words, mut all): (Vec<&str>, [BTreeMap<_, _>; 2]) = (text.split_whitespace().collect(), Default::default());
    (1..=2).flat_map(|n| words.windows(n)).for_each(|run| *all[0].entry(run.join(" ")).or_default() += 1.0);
    for padded in words.iter().map(|word| format!(" {word} ").chars().collect::<Vec<_>>()) {
        (2..=5).flat_map(|n| padded.windows(n)).for_each(|run| *all[1].entry(run.iter().collect()).or_default() += 1.0);
    }
    all
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn weights_are_the_textbook_tf_idf(texts in prop::collection::vec("[abя ]{0,30}", 3..12)) {
        let (all, mut expected) = (texts.iter().map(|text| grams(text)).collect::<Vec<_>>(), vec![]);
        for part in 0..2 {
            let weight = |(gram, count): (&String, &f32)| {
                let having = all[1..].iter().filter(|grams| grams[part].contains_key(gram)).count() as f32;
                (having > 0.0, (1.0 + count.ln()) * (1.0 + (all.len() as f32 / (1.0 + having.max(1.0))).ln()))
            };
            let weights: Vec<(bool, f32)> = all[0][part].iter().map(weight).collect();
            let length = (2.0 * weights.iter().map(|(_, w)| w * w).sum::<f32>()).sqrt();
            expected.extend(weights.iter().filter(|(is_known, _)| *is_known).map(|(_, w)| w / length));
        }
        let mut found: Vec<f32> = vector(&texts[1..], Item::Text(&texts[0])).iter().map(|(_, x)| *x).collect();
        [&mut found, &mut expected].into_iter().for_each(|values| values.sort_by(f32::total_cmp));
        prop_assert_eq!(found.len(), expected.len());
        prop_assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}

#[test]
fn case_width_accents_and_encoding_change_nothing() {
    let plain = "le café préféré de l'élève à côté";
    let (texts, folder) = ([plain; 2], tempfile::tempdir().unwrap());
    let expected = vector(&texts, Item::Text(plain));
    assert_eq!(vector(&texts, Item::Text("ＬＥ  CAFE\u{301}\u{a0}préféré de L'Élève\r\nà côté")), expected);
    let wide = [0xFEFF].into_iter().chain(plain.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [plain.as_bytes().to_vec(), plain.chars().map(|c| c as u8).collect(), wide] {
        std::fs::write(folder.path().join("a.txt"), bytes).unwrap();
        assert_eq!(vector(&texts, Item::File(&folder.path().join("a.txt"))), expected);
    }
}

#[test]
fn texts_without_spaces_share_their_words() {
    for [known, alike, other] in [["今天天气很好", "明天天气不好", "我喜欢猫"], ["วันนี้อากาศดี", "พรุ่งนี้อากาศร้อน", "แมว"]]
    {
        assert!(vector(&[known; 2], Item::Text(alike)).len() > 3);
        assert!(vector(&[known; 2], Item::Text(other)).is_empty());
    }
}

#[test]
fn a_cell_has_the_limit_of_a_file() {
    let found = FeatureMap::fit(Medium::Text, &[], &Encoders::default(), 9).vector(Item::Text(&"a".repeat(16_000_001)));
    assert!(found.unwrap_err().to_string().contains("past the limit of 16 MB"));
}
