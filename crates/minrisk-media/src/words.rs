//! A text's vector without each of its words, by which an answer is traced to them.

use foldhash::HashMap;

use crate::{FeatureMap, Item, Medium, Result, Vector, text};

/// So many of a text's words are tried: its commonest, and of equals the first. An encoder reads the text again for each.
const MOST_WORDS: usize = 200;
const MOST_ENCODED: usize = 48;

/// A word in lower case and without the signs around it.
fn word(chunk: &str) -> String {
    let bare = chunk.trim_matches(|c: char| c.is_ascii_punctuation());
    if bare.is_empty() { chunk } else { bare }.to_lowercase()
}

impl FeatureMap {
    /// The words of a text, each with the text's vector when it is left out. Other media have no words.
    ///
    /// ```
    /// use minrisk_media::{Encoders, FeatureMap, Item, Medium};
    ///
    /// let text = Item::Text("Good, very good.");
    /// let map = FeatureMap::fit(Medium::Text, &[text], &Encoders::default(), 100);
    /// let words: Vec<String> = map.without_words(text)?.into_iter().map(|(word, _)| word).collect();
    /// assert_eq!(words, ["good", "very"]);
    /// # Ok::<(), minrisk_media::Fault>(())
    /// ```
    pub fn without_words(&self, item: Item) -> Result<Vec<(String, Vector)>> {
        if self.medium() != Medium::Text {
            return Ok(vec![]);
        }
        let text = text::read(item)?;
        let chunks: Vec<(String, &str)> = text.split_whitespace().map(|chunk| (word(chunk), chunk)).collect();
        let mut places: HashMap<&str, Vec<usize>> = HashMap::default();
        chunks.iter().enumerate().for_each(|(at, (word, _))| places.entry(word).or_default().push(at));
        let mut words: Vec<(&str, Vec<usize>)> = places.into_iter().collect();
        words.sort_unstable_by_key(|(_, places)| (!places.len(), places[0]));
        words.truncate(if self.is_sparse() { MOST_WORDS } else { MOST_ENCODED });
        let vector = |keeps: &dyn Fn(&str) -> bool| {
            let kept: Vec<&str> = chunks.iter().filter(|(word, _)| keeps(word)).map(|(_, chunk)| *chunk).collect();
            self.vector(Item::Text(&kept.join(" ")))
        };
        if !self.is_sparse() {
            return words.iter().map(|&(word, _)| Ok((word.into(), vector(&|other| other != word)?))).collect();
        }
        // An n-gram's weight is shared by the words that have it, and the other weights stay as they are.
        let entries = |vector: Vector| if let Vector::Sparse(entries) = vector { entries } else { vec![] };
        let own =
            words.iter().map(|&(word, _)| vector(&|other| other == word).map(entries)).collect::<Result<Vec<_>>>()?;
        let (whole, mut owners) = (entries(self.vector(Item::Text(&text))?), HashMap::<u32, f32>::default());
        own.iter().flatten().for_each(|(at, _)| *owners.entry(*at).or_default() += 1.0);
        let without = |((word, _), own): (&(&str, _), &Vec<(u32, f32)>)| {
            let mut rest = whole.clone();
            for found in own.iter().filter_map(|(at, _)| whole.binary_search_by_key(at, |entry| entry.0).ok()) {
                rest[found].1 *= 1.0 - owners[&whole[found].0].recip();
            }
            ((*word).to_owned(), Vector::Sparse(rest))
        };
        Ok(words.iter().zip(&own).map(without).collect())
    }
}
