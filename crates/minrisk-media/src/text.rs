//! Word and character n-grams, weighted by TF-IDF.

use std::borrow::Cow;
use std::fs;

use foldhash::HashMap;
use minrisk_kernels::parallel::{Merge, sweep};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::encoding::TextDecoder;
use crate::limits::{MOST_N_GRAMS, MOST_TEXT_BYTES, check_bytes};
use crate::recipe::NGrams;
use crate::{Fault, Item, Result};

const LONGEST_GRAM: usize = 5;
/// The bit that tells a hash of characters from one of words.
const OF_CHARACTERS: u32 = 1 << 31;

/// N-grams, ready to be looked up.
#[derive(Clone, Debug)]
pub struct Vocabulary {
    /// By hash, the position and the inverse document frequency.
    index: HashMap<u32, (u32, f32)>,
    /// That of an n-gram which is not there.
    unknown: f32,
}

#[derive(Default)]
struct Frequencies(HashMap<u32, u32>);

impl Merge for Frequencies {
    fn merge(&mut self, later: Self) {
        later.0.into_iter().for_each(|(hash, count)| *self.0.entry(hash).or_default() += count);
    }
}

/// The commonest `most` of their n-grams. Those of a single text count too: leaving them out would favour held-out
/// rows, which were seen here, over new ones.
pub fn n_grams(texts: &[Item], most: usize) -> NGrams {
    let Frequencies(all) = sweep(texts.len(), 1024, |some| {
        let mut seen = Frequencies::default();
        for text in texts[some].iter().filter_map(|&item| read(item).ok()) {
            hashes(&text).chunk_by(u32::eq).for_each(|run| *seen.0.entry(run[0]).or_default() += 1);
        }
        seen
    });
    let mut terms: Vec<(u32, u32)> = all.into_iter().collect();
    terms.sort_unstable_by_key(|&(hash, count)| (!count, hash & !OF_CHARACTERS, hash));
    terms.truncate(most.min(MOST_N_GRAMS));
    terms.sort_unstable();
    NGrams { texts: texts.len() as u32, terms }
}

impl Vocabulary {
    pub fn new(NGrams { texts, terms }: &NGrams) -> Self {
        let rarity = |count: u32| 1.0 + ((*texts as f32 + 1.0) / (count as f32 + 1.0)).max(1.0).ln();
        let entry = |(&(hash, count), at): (&(u32, u32), u32)| (hash, (at, rarity(count)));
        Self { index: terms.iter().zip(0..).map(entry).collect(), unknown: rarity(1) }
    }

    /// (1 + ln count)·(1 + ln((1 + texts)/(1 + texts with it))). The words and the characters each have the length √½,
    /// in which an unknown n-gram counts as if one text had it.
    pub fn vector(&self, text: &str) -> Vec<(u32, f32)> {
        let (&Self { ref index, unknown }, hashes, mut vector) = (self, hashes(text), vec![]);
        for part in hashes.chunk_by(|a, b| (a ^ b) & OF_CHARACTERS == 0) {
            let (start, mut square) = (vector.len(), 0.0);
            for run in part.chunk_by(u32::eq) {
                let (known, repeats) = (index.get(&run[0]), if run.len() > 1 { (run.len() as f32).ln() } else { 0.0 });
                let weight = (1.0 + repeats) * known.map_or(unknown, |(_, rarity)| *rarity);
                vector.extend(known.map(|&(at, _)| (at, weight)));
                square += weight * weight;
            }
            vector[start..].iter_mut().for_each(|(_, weight)| *weight /= (2.0 * square).sqrt());
        }
        vector
    }
}

pub fn read(item: Item<'_>) -> Result<Cow<'_, str>> {
    let check = |bytes: u64| check_bytes(bytes, MOST_TEXT_BYTES, "cut the text shorter");
    let path = match item {
        Item::Text(text) => return check(text.len() as u64).map(|()| text.into()),
        Item::File(path) => path,
    };
    check(fs::metadata(path).map_err(Fault::damaged)?.len())?;
    let text = TextDecoder::default().decode(fs::read(path).map_err(Fault::damaged)?, true);
    if text.contains('\0') { Err(Fault::damaged("it is not text")) } else { Ok(text.trim().to_owned().into()) }
}

/// Ascending: of each word and pair of words, and of each run of 2 to 5 characters between spaces. A sign is a word.
fn hashes(text: &str) -> Vec<u32> {
    // One character may normalise to 18.
    let normal = || text.nfkc().take(MOST_TEXT_BYTES as usize).collect::<String>();
    let text = if text.is_ascii() { text.to_ascii_lowercase() } else { normal().to_lowercase() };
    let in_word = |c: char| !is_ideograph(c) && (c.is_alphanumeric() || is_combining_mark(c));
    let (mut all, mut letters, mut before) = (Vec::with_capacity(4 * text.len()), vec![], None);
    for chunk in text.split_whitespace() {
        letters.clear();
        letters.extend([' '].into_iter().chain(chunk.chars()).chain([' ']));
        for word in letters[1..letters.len() - 1].chunk_by(|&a, &b| in_word(a) && in_word(b)) {
            let hash = word.iter().fold(1, |hash, &c| mix(hash, c.into()));
            all.push((hash >> 33) as u32);
            if let Some(before) = before.replace(hash) {
                all.push((mix(mix(before, 0), hash) >> 33) as u32);
            }
        }
        for start in 0..letters.len() {
            let mut hash = mix(2, letters[start].into());
            for &c in letters[start + 1..].iter().take(LONGEST_GRAM - 1) {
                hash = mix(hash, c.into());
                all.push((hash >> 33) as u32 | OF_CHARACTERS);
            }
        }
    }
    all.sort_unstable();
    all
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
