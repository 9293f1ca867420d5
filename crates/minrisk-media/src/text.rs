//! Word and character n-grams, weighted by TF-IDF.

use std::borrow::Cow;
use std::fs;
use std::sync::OnceLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use foldhash::HashMap;
use minrisk::pass::{Merge, sweep};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Fault, Item, Result};

const MOST_BYTES: u64 = 64_000_000;
const LONGEST_GRAM: usize = 5;
/// The bit that tells a hash of characters from one of words.
const OF_CHARACTERS: u32 = 1 << 31;

/// The n-grams that training texts share, each known by its hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Vocabulary {
    texts: u32,
    /// Each one's hash, ascending, and how many of the texts had it.
    terms: Vec<(u32, u32)>,
    /// By hash, the position and the inverse document frequency.
    #[serde(skip)]
    index: OnceLock<HashMap<u32, (u32, f32)>>,
}

#[derive(Default)]
struct Frequencies(HashMap<u32, u32>);

impl Merge for Frequencies {
    fn merge(&mut self, later: Self) {
        later.0.into_iter().for_each(|(hash, count)| *self.0.entry(hash).or_default() += count);
    }
}

impl Vocabulary {
    /// The commonest `most` of the n-grams that are in two texts or more.
    pub fn of(texts: &[Item], most: usize) -> Self {
        let Frequencies(all) = sweep(texts.len(), 1024, |some| {
            let mut seen = Frequencies::default();
            for text in texts[some].iter().filter_map(|&item| read(item).ok()) {
                let mut hashes = vec![];
                grams(&text, |hash| hashes.push(hash));
                hashes.sort_unstable();
                hashes.chunk_by(u32::eq).for_each(|run| *seen.0.entry(run[0]).or_default() += 1);
            }
            seen
        });
        let mut terms: Vec<(u32, u32)> = all.into_iter().filter(|&(_, count)| count > 1).collect();
        terms.sort_unstable_by_key(|&(hash, count)| (!count, hash & !OF_CHARACTERS, hash));
        terms.truncate(most);
        terms.sort_unstable();
        Self { texts: texts.len() as u32, terms, index: OnceLock::new() }
    }

    pub fn width(&self) -> usize {
        self.terms.len().max(1)
    }

    /// (1 + ln count)·(1 + ln((1 + texts)/(1 + texts with it))), with the words and the characters each of length √½.
    pub fn vector(&self, text: &str) -> Vec<(u32, f32)> {
        let index = self.index.get_or_init(|| {
            let weight = |count: u32| 1.0 + ((self.texts as f32 + 1.0) / (count as f32 + 1.0)).max(1.0).ln();
            self.terms.iter().zip(0..).map(|(&(hash, count), at)| (hash, (at, weight(count)))).collect()
        });
        let mut found: Vec<(u32, f32)> = Vec::with_capacity(4 * text.len().min(1 << 16));
        grams(text, |hash| found.extend(index.get(&hash)));
        found.sort_unstable_by_key(|&(at, _)| at);
        let weighted = |run: &[(u32, f32)]| match run {
            [once] => *once,
            _ => (run[0].0, run[0].1 * (1.0 + (run.len() as f32).ln())),
        };
        let mut vector: Vec<(u32, f32)> = found.chunk_by(|a, b| a.0 == b.0).map(weighted).collect();
        let count = vector.partition_point(|&(at, _)| self.terms[at as usize].0 < OF_CHARACTERS);
        let (words, characters) = vector.split_at_mut(count);
        for part in [words, characters] {
            let length = (2.0 * part.iter().map(|(_, x)| x * x).sum::<f32>()).sqrt();
            part.iter_mut().for_each(|(_, x)| *x /= length);
        }
        vector
    }
}

pub fn read(item: Item<'_>) -> Result<Cow<'_, str>> {
    let path = match item {
        Item::Text(text) => return Ok(text.into()),
        Item::File(path) => path,
    };
    if fs::metadata(path).map_err(Fault::damaged)?.len() > MOST_BYTES {
        return Err(Fault::Item(format!("it is past the limit of {} MB for a text", MOST_BYTES / 1_000_000)));
    }
    let (bytes, mut detector) =
        (fs::read(path).map_err(Fault::damaged)?, EncodingDetector::new(Iso2022JpDetection::Deny));
    detector.feed(&bytes, true);
    let text = detector.guess(None, Utf8Detection::Allow).decode(&bytes).0;
    if text.contains('\0') { Err(Fault::damaged("it is not text")) } else { Ok(text.trim().to_owned().into()) }
}

/// Gives the hash of each word and pair of words, and of each run of 2 to 5 characters between spaces. A sign is a word.
fn grams(text: &str, mut take: impl FnMut(u32)) {
    let text = if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfkc().collect::<String>().to_lowercase() };
    let in_word = |c: char| !is_ideograph(c) && (c.is_alphanumeric() || is_combining_mark(c));
    let (mut letters, mut before) = (vec![], None);
    for chunk in text.split_whitespace() {
        letters.clear();
        letters.extend([' '].into_iter().chain(chunk.chars()).chain([' ']));
        for word in letters[1..letters.len() - 1].chunk_by(|&a, &b| in_word(a) && in_word(b)) {
            let hash = word.iter().fold(1, |hash, &c| mix(hash, c.into()));
            take((hash >> 33) as u32);
            if let Some(before) = before.replace(hash) {
                take((mix(mix(before, 0), hash) >> 33) as u32);
            }
        }
        for start in 0..letters.len() {
            let mut hash = mix(2, letters[start].into());
            for &c in letters[start + 1..].iter().take(LONGEST_GRAM - 1) {
                hash = mix(hash, c.into());
                take((hash >> 33) as u32 | OF_CHARACTERS);
            }
        }
    }
}

/// Saved vocabularies depend on this.
#[inline(always)]
fn mix(hash: u64, next: u64) -> u64 {
    let mixed = hash.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(next);
    (mixed ^ (mixed >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9)
}

/// A Chinese character, which is about a word by itself.
fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}')
}
