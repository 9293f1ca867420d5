//! The feature map of one column: what was fixed in training, and what a model saves.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

use crate::dense::{self, Encoder};
use crate::text::{self, Vocabulary};
use crate::{Fault, Item, Medium, Result, Vector};

/// Turns items of one medium into vectors of one width. It prints as its features, in words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FeatureMap {
    medium: Medium,
    /// For texts without an encoder.
    vocabulary: Option<Vocabulary>,
    /// The side at which images and frames are seen without an encoder.
    side: usize,
    encoders: Vec<Identity>,
    #[serde(skip)]
    loaded: Encoders,
}

/// What a model records of an encoder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    /// On the hub, or a folder.
    pub name: String,
    pub medium: Medium,
    /// The SHA-256 of its files, one after the other.
    pub checksum: String,
}

/// Pretrained networks in memory, at most one for each medium. They are cheap to clone.
#[derive(Clone, Default)]
pub struct Encoders(Vec<std::sync::Arc<Encoder>>);

impl Encoders {
    /// Each from a folder or by its name on the hub, from which it is downloaded once.
    pub fn open(names: &[String]) -> Result<Self> {
        let mut all = Self::default();
        for name in names {
            let encoder = Encoder::open(name, true)?;
            if let Some(Identity { name: other, medium, .. }) =
                all.of(encoder.identity.medium).map(|other| &other.identity)
            {
                return Err(Fault::All(format!("'{other}' and '{name}' both encode {medium}s; keep one --encoder")));
            }
            all.0.push(encoder.into());
        }
        Ok(all)
    }

    /// An error if one of them serves none of these maps.
    pub fn check_used<'a>(&self, maps: impl Iterator<Item = &'a FeatureMap>) -> Result<()> {
        let used: Vec<Medium> = maps.flat_map(|map| &map.encoders).map(|identity| identity.medium).collect();
        match self.0.iter().map(|encoder| &encoder.identity).find(|identity| !used.contains(&identity.medium)) {
            Some(Identity { name, medium, .. }) => Err(Fault::All(format!(
                "'{name}' encodes {medium}s, and no input takes that; leave out this --encoder"
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn of(&self, medium: Medium) -> Option<&Encoder> {
        self.0.iter().map(|encoder| &**encoder).find(|encoder| encoder.identity.medium == medium)
    }
}

impl FeatureMap {
    /// The map for items like these, with those of the encoders that suit them, and otherwise at most `terms` n-grams.
    pub fn fit(medium: Medium, items: &[Item], encoders: &Encoders, terms: usize) -> Self {
        let suits = |own: Medium| own == medium || (medium == Medium::Video && own != Medium::Text);
        let loaded = Encoders(encoders.0.iter().filter(|encoder| suits(encoder.identity.medium)).cloned().collect());
        let encoders: Vec<Identity> = loaded.0.iter().map(|encoder| encoder.identity.clone()).collect();
        let vocabulary = (medium == Medium::Text && encoders.is_empty()).then(|| Vocabulary::of(items, terms));
        Self { medium, vocabulary, side: dense::side(medium, items), encoders, loaded }
    }

    /// Gives a saved map its encoders: those that the user named, or else those that it names, without a download.
    pub fn load(&mut self, named: &Encoders) -> Result<()> {
        let find = |Identity { name, medium, checksum }: &Identity| {
            let given = named.0.iter().find(|encoder| encoder.identity.medium == *medium);
            let encoder = given.cloned().map_or_else(|| Encoder::open(name, false).map(Into::into), Ok)?;
            match &encoder.identity {
                found if found.checksum == *checksum && found.medium == *medium => Ok(encoder),
                found => Err(Fault::All(format!(
                    "the model was fitted with the encoder '{name}' of checksum {checksum:.12}, but '{}' has other \
                     weights or settings ({:.12}); give --encoder the same files, or fit again",
                    found.name, found.checksum
                ))),
            }
        };
        self.loaded = Encoders(self.encoders.iter().map(find).collect::<Result<_>>()?);
        match self.medium == Medium::Text && self.vocabulary.is_none() && self.loaded.of(Medium::Text).is_none() {
            true => Err(Fault::All("the model's note on its texts is damaged; fit it again".into())),
            false => Ok(()),
        }
    }

    /// What its items are.
    pub fn medium(&self) -> Medium {
        self.medium
    }

    /// Whether its vectors are sparse.
    pub fn is_sparse(&self) -> bool {
        self.vocabulary.is_some()
    }

    /// The widths of the parts of a vector, such as an image's gradients and colours. Each part has its own units.
    pub fn parts(&self) -> Vec<usize> {
        self.vocabulary
            .as_ref()
            .map_or_else(|| dense::parts(self.medium, self.side, &self.loaded), |terms| vec![terms.width()])
    }

    /// The features of an item. Only a text may be given as itself.
    pub fn vector(&self, item: Item) -> Result<Vector> {
        // A device or a pipe might never end.
        if matches!(item, Item::File(path) if !path.is_file()) {
            return Err(Fault::Item("there is no such file".into()));
        } else if let Some(vocabulary) = &self.vocabulary {
            return Ok(Vector::Sparse(vocabulary.vector(&text::read(item)?)));
        }
        // A decoder may panic on a damaged file.
        let values = catch_unwind(AssertUnwindSafe(|| dense::vector(self.medium, item, self.side, &self.loaded)));
        let values = values.unwrap_or_else(|_| Err(Fault::damaged("it is damaged")))?;
        if values.iter().all(|x| x.is_finite()) {
            Ok(Vector::Dense(values))
        } else {
            Err(Fault::damaged("its features are not finite"))
        }
    }
}

impl fmt::Display for FeatureMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of = |medium: Medium, built_in: &str| match self.encoders.iter().find(|identity| identity.medium == medium)
        {
            Some(identity) => format!("the encoder {}", identity.name),
            None => built_in.to_owned(),
        };
        f.write_str(&match self.medium {
            Medium::Text => of(Medium::Text, "word and character n-grams"),
            Medium::Image => of(Medium::Image, "pixels, gradients, colour and texture"),
            Medium::Sound => of(Medium::Sound, "log-mel and cepstral statistics"),
            Medium::Video => format!("motion, {} and {}", of(Medium::Image, "appearance"), of(Medium::Sound, "sound")),
        })
    }
}

impl fmt::Debug for Encoders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|encoder| &encoder.identity)).finish()
    }
}
