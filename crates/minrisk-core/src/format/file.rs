//! A model as the bytes of its file.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use super::{check, replace, schema, stores::Reader};
use crate::{
    error::{Error, Result},
    model::Model,
};

/// The first byte is no text in UTF-8, so that no table starts like this.
/// The first bytes of every model file.
pub const MAGIC: &[u8; 8] = b"\x89minrisk";
const VERSION: u32 = 1;

impl Model {
    /// Writes the model to a file. If that fails, a file that was there stays whole.
    ///
    /// ```
    /// use minrisk::{Data, Learner, Matrix, Model};
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("line.minrisk");
    /// let x = Matrix::by_rows(&[1.0, 2.0, 3.0], 1)?;
    /// let model = Learner::least_squares().fit(&Data::numbers(x.clone(), &[2.0, 4.0, 7.0])?)?;
    /// model.save(&path)?;
    /// assert_eq!(Model::load(&path)?.predict(&x)?.numbers(), model.predict(&x)?.numbers());
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        replace(path, |file| file.write_all(&self.to_bytes())).map_err(|source| Error::Io { path: path.into(), source })
    }

    /// Reads what [`save`](Self::save) wrote. A file that is damaged, or of a newer format, is an [`Error::Format`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = read(path).map_err(|source| Error::Io { path: path.into(), source })?;
        Self::from_bytes(&bytes).map_err(|error| Error::Format(format!("{}: {error}", path.display())))
    }

    /// The contents of the model's file. They hold no code: a [loss function](crate::Loss::function) becomes its cost
    /// matrix for classes, and for numbers is to be given again with [`with_loss`](Self::with_loss).
    ///
    /// ```
    /// use minrisk::{Data, Learner, Matrix, Model};
    ///
    /// let data = Data::classes(Matrix::by_rows(&[1.0, 2.0], 1)?, &["low", "high"])?;
    /// let bytes = Learner::knn(1).fit(&data)?.to_bytes();
    /// assert_eq!(Model::from_bytes(&bytes)?.labels(), ["high", "low"]);
    /// assert!(Model::from_bytes(&bytes[..bytes.len() - 1]).is_err());
    /// # Ok::<(), minrisk::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut arrays = vec![];
        let header = serde_json::to_vec(&schema::Model::from_model(self, &mut arrays)).expect("every key is a text");
        let (header_size, arrays_size) = ((header.len() as u64).to_le_bytes(), (arrays.len() as u64).to_le_bytes());
        let parts: [&[u8]; _] = [MAGIC, &VERSION.to_le_bytes(), &header_size, &arrays_size, &header, &arrays];
        let mut checksum = crc32fast::Hasher::new();
        parts.iter().for_each(|part| checksum.update(part));
        [&parts[..], &[&checksum.finalize().to_le_bytes()]].concat().concat()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, with the checks of [`load`](Self::load).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if !bytes.starts_with(MAGIC) {
            return Err(Error::Format("this is not a minrisk model; give the file that a fit saved".into()));
        }
        let mut rest = &bytes[MAGIC.len()..];
        let version = u32::from_le_bytes(take(&mut rest)?);
        if version > VERSION {
            return Err(Error::Format(format!(
                "the model has format version {version}, which is newer than this release's {VERSION}; update minrisk"
            )));
        }
        let (header_size, arrays_size) = (u64::from_le_bytes(take(&mut rest)?), u64::from_le_bytes(take(&mut rest)?));
        let (size, stated) = (rest.len() as u64, header_size.saturating_add(arrays_size).saturating_add(4));
        if size != stated {
            return Err(damaged(if size < stated { "it is cut short" } else { "it goes on past its end" }));
        }
        let (checked, checksum) = bytes.split_at(bytes.len() - 4);
        if version == 0 || crc32fast::hash(checked).to_le_bytes() != checksum {
            return Err(damaged("its checksum does not match"));
        }
        let (header, arrays) = rest[..rest.len() - 4].split_at(header_size as usize);
        let header: schema::Model = serde_json::from_slice(header).map_err(damaged)?;
        let model = header.into_model(&mut Reader::new(arrays, bytes.len())).map_err(damaged)?;
        check::model(&model).map_err(damaged)?;
        Ok(model)
    }
}

fn damaged(fault: impl std::fmt::Display) -> Error {
    Error::Format(format!("the model is damaged ({fault}); copy it again, or fit it again"))
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
    *bytes = rest;
    Ok(*first)
}

/// The whole file, or only its start if that is not a model's: a table given by mistake may be huge.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, vec![]);
    (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
