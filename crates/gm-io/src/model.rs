//! From a model file to its network, by the reader that the file's format needs.

use std::path::{Path, PathBuf};

use gm_core::Network;

use crate::dialect::Dialect;
use crate::error::Error;
use crate::format::Format;
use crate::source::Source;
use crate::text::{TextStream, decode};
use crate::uai::{self, Scale, Words};
use crate::{bayes, name_map};

/// A network, and how it was read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelFile {
    /// The model, with the names of its name map if it has one.
    pub network: Network,
    /// The order in which the tables were read. Only UAI and XDSL have more than one.
    pub dialect: Dialect,
    /// The name map, `MODEL.names`, if one was read.
    pub name_map: Option<PathBuf>,
    /// What is allowed, but looks like a mistake. [`read`](Self::read) also logs each.
    pub warnings: Vec<Error>,
}

impl ModelFile {
    /// Reads a model in the format that its content or, failing that, its extension shows.
    /// Without a `dialect`, the file's own signs decide.
    pub fn read(path: impl AsRef<Path>, dialect: Option<Dialect>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut file = Self::read_alone(path, None, dialect)?;
        file.name_map = name_map::name_map(path).filter(|_| file.network.names().is_none());
        if let Some(map) = &file.name_map {
            file.network = name_map::read(map, file.network.into_model())?;
        }
        Ok(file)
    }

    /// Reads a model from the uncompressed bytes of a file.
    pub fn parse(bytes: &[u8], format: Format, dialect: Option<Dialect>) -> Result<Self, Error> {
        Self::from_content(bytes, format, dialect)
    }

    fn read_alone(
        path: &Path,
        format: Option<Format>,
        dialect: Option<Dialect>,
    ) -> Result<Self, Error> {
        let read = || {
            let source = Source::open(path).map_err(Error::io)?;
            let by_head = format.or_else(|| format_of(&decode(source.head()), path));
            if let Some(format @ (Format::Uai | Format::UaiLog)) = by_head {
                let length = source.length();
                return Self::from_words(Words::new(source.into_text(), length), format, dialect);
            }
            let bytes = source.into_bytes().map_err(Error::io)?;
            let format = by_head.or_else(|| format_of(&decode(bytes.as_ref()), path));
            let unknown = "unknown format: expected UAI, BIF, XMLBIF, NET, XDSL or Ergo (as .erg), \
                           plain or gzipped";
            let format = format.or(Format::of_path(path)).ok_or(Error::new(unknown))?;
            Self::from_content(bytes, format, dialect)
        };
        let mut file = read().map_err(|error| error.in_file(path))?;
        file.warnings = file.warnings.into_iter().map(|warning| warning.in_file(path)).collect();
        file.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        if dialect.is_none() && file.dialect != Dialect::Standard {
            tracing::warn!("{}: read as {}", path.display(), file.dialect.description());
        }
        Ok(file)
    }

    fn from_content(
        bytes: impl AsRef<[u8]>,
        format: Format,
        dialect: Option<Dialect>,
    ) -> Result<Self, Error> {
        let content = bytes.as_ref();
        let parsed = match format {
            Format::Bif => bayes::parse_bif(&decode(content))?,
            Format::Xml => bayes::parse_xml(&decode(content), dialect)?,
            Format::Net => bayes::parse_net(&decode(content))?,
            Format::Uai | Format::UaiLog | Format::Ergo => {
                let (text, length) = (TextStream::new(Box::new(content)), content.len() as u64);
                return Self::from_words(Words::new(text, Some(length)), format, dialect);
            }
        };
        // Building copies the tables, for which the text makes room.
        drop(bytes);
        let (dialect, warnings) = (parsed.dialect, parsed.warnings.clone());
        Ok(Self { network: parsed.build()?, dialect, name_map: None, warnings })
    }

    fn from_words(
        words: Words<'_>,
        format: Format,
        dialect: Option<Dialect>,
    ) -> Result<Self, Error> {
        let (model, dialect) = words.read(|words| match format {
            Format::Ergo => Ok((uai::read_ergo(words)?, Dialect::Standard)),
            // Neither pyAgrum nor pgmpy writes logarithms, so there are no signs to look for.
            Format::UaiLog => {
                uai::read_model(words, Scale::Log, dialect.or(Some(Dialect::Standard)))
            }
            _ => uai::read_model(words, Scale::Linear, dialect),
        })?;
        Ok(Self { network: model.into(), dialect, name_map: None, warnings: Vec::new() })
    }
}

/// The format whose first keyword `text` starts with. Ergo has none, and logarithms look like UAI.
fn format_of(text: &str, path: &Path) -> Option<Format> {
    let word = uai::first_word(text);
    if word.starts_with('<') {
        Some(Format::Xml)
    } else if uai::is_header(word) {
        Format::of_path(path).filter(|&format| format == Format::UaiLog).or(Some(Format::Uai))
    } else {
        bayes::format_of(text)
    }
}

/// Reads a model in the format that its content or, failing that, its extension shows.
///
/// A UAI model's names are its indices, even if it has a name map. [`ModelFile::read`] also takes
/// and tells the dialect.
pub fn read_model(path: impl AsRef<Path>) -> Result<Network, Error> {
    let ModelFile { network, name_map, .. } = ModelFile::read(path, None)?;
    Ok(if name_map.is_some() { network.without_names() } else { network })
}

/// Like [`read_model`], but a UAI model takes the names of its name map, `MODEL.names`, if it has
/// one.
pub fn read_model_with_names(path: impl AsRef<Path>) -> Result<Network, Error> {
    Ok(ModelFile::read(path, None)?.network)
}

/// Reads one file in the given format, whatever it is called.
pub fn read_model_as(path: impl AsRef<Path>, format: Format) -> Result<Network, Error> {
    Ok(ModelFile::read_alone(path.as_ref(), Some(format), None)?.network)
}

/// Reads a model from the uncompressed bytes of a file.
pub fn parse_model(bytes: &[u8], format: Format) -> Result<Network, Error> {
    Ok(ModelFile::parse(bytes, format, None)?.network)
}
