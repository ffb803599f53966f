//! The files that lie beside a model: `MODEL.query`, `MODEL.evid` and `MODEL.names`.

use std::path::{Path, PathBuf};

/// Where a part of the question comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookup {
    /// The model's [`companion`], if it exists.
    #[default]
    Beside,
    /// This file, which must exist.
    File(PathBuf),
    /// No file.
    Nowhere,
}

impl Lookup {
    pub(crate) fn path(&self, model: &Path, extension: &str) -> Option<PathBuf> {
        match self {
            Self::Beside => companion(model, extension),
            Self::File(path) => Some(path.clone()),
            Self::Nowhere => None,
        }
    }
}

/// The file `MODEL.extension`, if it exists. It and the model may each have a further `.gz`.
pub fn companion(model: impl AsRef<Path>, extension: &str) -> Option<PathBuf> {
    let model = model.as_ref();
    [Some(model.to_owned()), is_gzipped(model).then(|| model.with_extension(""))]
        .into_iter()
        .flatten()
        .map(|base| base.with_added_extension(extension))
        .flat_map(|plain| [plain.clone(), plain.with_added_extension("gz")])
        .find(|path| path.exists())
}

pub(crate) fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|last| last.eq_ignore_ascii_case("gz"))
}
