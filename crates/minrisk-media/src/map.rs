//! The feature map of one column: a recipe, with its encoders at hand.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::dense::{self, Encoder};
use crate::recipe::{Features, Identity, Recipe, Spectrum, Square};
use crate::text::{self, Vocabulary};
use crate::{Fault, Item, Medium, Result, Vector, guarded};

/// The side at which the frames of videos are seen.
const FRAME_SIDE: usize = 96;

/// Turns items of one medium into vectors of one width. It prints as its features, in words.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FeatureMap {
    recipe: Recipe,
    #[serde(skip)]
    loaded: Encoders,
    #[serde(skip)]
    vocabulary: OnceLock<Vocabulary>,
}

/// Pretrained networks in memory, at most one for each medium. They are cheap to clone.
#[derive(Clone, Default)]
pub struct Encoders(Vec<Arc<Encoder>>);

impl Encoders {
    /// Each from a folder or by its name on the hub, from which it is downloaded once.
    pub fn open(names: &[String]) -> Result<Self> {
        Self::open_for(names, [].into_iter())
    }

    /// The same for saved maps: each is read as it was when they were fitted.
    pub fn open_for<'a>(names: &[String], maps: impl Iterator<Item = &'a FeatureMap>) -> Result<Self> {
        let follows_settings =
            maps.filter_map(|map| map.recipe.encoder(Medium::Text)).all(|saved| saved.follows_settings);
        let mut all = Self::default();
        for name in names {
            let encoder = Encoder::open(name, follows_settings)?;
            if let Some(other) = all.find(encoder.medium) {
                let (other, medium) = (&other.identity.name, other.medium);
                return Err(Fault::All(format!("'{other}' and '{name}' both encode {medium}s; keep one --encoder")));
            }
            all.0.push(encoder.into());
        }
        Ok(all)
    }

    /// An error if one of them serves none of these maps.
    pub fn check_used<'a>(&self, maps: impl Iterator<Item = &'a FeatureMap>) -> Result<()> {
        let used: Vec<Medium> = maps.flat_map(|map| map.recipe.encoders()).map(|(medium, _)| medium).collect();
        match self.0.iter().find(|encoder| !used.contains(&encoder.medium)) {
            Some(unused) => Err(Fault::All(format!(
                "'{}' encodes {}s, and no input takes that; leave out this --encoder",
                unused.identity.name, unused.medium
            ))),
            None => Ok(()),
        }
    }

    fn find(&self, medium: Medium) -> Option<&Arc<Encoder>> {
        self.0.iter().find(|encoder| encoder.medium == medium)
    }

    fn or<T>(&self, medium: Medium, built_in: impl FnOnce() -> T) -> Features<T> {
        self.find(medium).map_or_else(|| Features::BuiltIn(built_in()), |own| Features::Encoder(own.identity.clone()))
    }
}

impl FeatureMap {
    /// The map for items like these, with those of the encoders that suit them, and otherwise at most `terms` n-grams.
    pub fn fit(medium: Medium, items: &[Item], encoders: &Encoders, terms: usize) -> Self {
        let recipe = match medium {
            Medium::Text => Recipe::Text(encoders.or(medium, || text::n_grams(items, terms))),
            Medium::Image => Recipe::Image(encoders.or(medium, || Square { side: dense::side(items) })),
            Medium::Sound => Recipe::Sound(encoders.or(medium, || Spectrum {})),
            Medium::Video => Recipe::Video {
                frames: encoders.or(Medium::Image, || Square { side: FRAME_SIDE }),
                track: encoders.or(Medium::Sound, || Spectrum {}),
            },
        };
        let loaded = Encoders(recipe.encoders().filter_map(|(medium, _)| encoders.find(medium).cloned()).collect());
        Self { recipe, loaded, vocabulary: OnceLock::new() }
    }

    /// Gives a saved map its encoders: those that the user named, or else those that it names, without a download.
    pub fn load(&mut self, named: &Encoders) -> Result<()> {
        let find = |(medium, saved): (Medium, &Identity)| {
            let encoder = named.find(medium).cloned().map_or_else(|| Encoder::reopen(saved).map(Into::into), Ok)?;
            let (ours, theirs) = (&saved.sha256, &encoder.identity.sha256);
            match ours.keys().chain(theirs.keys()).find(|&file| ours.get(file) != theirs.get(file)) {
                None if (encoder.medium, &encoder.identity.parts) == (medium, &saved.parts) => Ok(encoder),
                None => Err(Fault::All(format!("the model's note on its {medium}s is damaged; fit it again"))),
                Some(file) => Err(Fault::All(format!(
                    "the model was fitted with the encoder '{}', but '{}' has other weights or settings in {file}; \
                     give --encoder the same files, or fit again",
                    saved.pinned(),
                    encoder.identity.pinned()
                ))),
            }
        };
        self.loaded = Encoders(self.recipe.encoders().map(find).collect::<Result<_>>()?);
        Ok(())
    }

    /// What its items are.
    pub fn medium(&self) -> Medium {
        self.recipe.medium()
    }

    /// Whether its vectors are sparse.
    pub fn is_sparse(&self) -> bool {
        self.recipe.n_grams().is_some()
    }

    /// The widths of the parts of a vector, such as an image's gradients and colours. Each part has its own units.
    pub fn parts(&self) -> Vec<usize> {
        let of = |medium: Medium| match self.recipe.encoder(medium) {
            Some(identity) => identity.parts.clone(),
            None => dense::parts(medium, self.recipe.side()),
        };
        match (self.recipe.n_grams(), self.medium()) {
            (Some(n_grams), _) => vec![n_grams.terms.len().max(1)],
            (None, Medium::Video) => [Medium::Video, Medium::Image, Medium::Sound].map(of).concat(),
            (None, medium) => of(medium),
        }
    }

    /// The features of an item. Only a text may be given as itself.
    pub fn vector(&self, item: Item) -> Result<Vector> {
        // A device or a pipe might never end.
        if matches!(item, Item::File(path) if !path.is_file()) {
            return Err(Fault::Item("there is no such file".into()));
        } else if let Some(n_grams) = self.recipe.n_grams() {
            let vocabulary = self.vocabulary.get_or_init(|| Vocabulary::new(n_grams));
            return Ok(Vector::Sparse(vocabulary.vector(&text::read(item)?)));
        }
        match guarded(|| dense::vector(self.medium(), item, self.recipe.side(), &self.loaded.0)) {
            Some(Ok(values)) if values.iter().all(|x| x.is_finite()) => Ok(Vector::Dense(values)),
            Some(Ok(_)) => Err(Fault::damaged("its features are not finite")),
            Some(Err(fault)) => Err(fault),
            None => Err(Fault::damaged("it is damaged")),
        }
    }
}

impl fmt::Display for FeatureMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of = |medium: Medium, built_in: &str| match self.recipe.encoder(medium) {
            Some(identity) => format!("the encoder {}", identity.name),
            None => built_in.to_owned(),
        };
        f.write_str(&match self.medium() {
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
