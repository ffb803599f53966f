//! Writes networks as UAI or BIF.

mod bif;
mod identifiers;
mod uai;
mod weight;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use gm_core::{Model, Network, conditional_tables};

use crate::error::Error;
use crate::format::Format;
use crate::name_map::{self, name_map};
use crate::sink::{Draft, write_error};
use crate::uai::Scale;

/// Writes `network` as UAI, UAI with logarithms or BIF, gzipped if `path` ends in `.gz`, and
/// returns the files that it wrote. On an error, files that exist keep their content.
///
/// The names of a UAI model go to its name map, `MODEL.names`.
pub fn write_model(
    path: impl AsRef<Path>,
    network: &Network,
    format: Format,
) -> Result<Vec<PathBuf>, Error> {
    let path = path.as_ref();
    let refuse = |cause: String| Err(Error::new(cause).in_file(path));
    let (scale, tables) = match (format, conditional_tables(network.model())) {
        (Format::Uai, tables) => (Scale::Linear, tables.ok()),
        (Format::UaiLog, _) => (Scale::Log, None),
        (Format::Bif, Ok(tables)) => {
            draft(path, |out| bif::write(network, &tables, out))?.commit()?;
            return Ok(vec![path.to_owned()]);
        }
        (Format::Bif, Err(cause)) => {
            return refuse(format!("BIF only holds Bayesian networks, and here {cause}"));
        }
        _ => return refuse("only UAI (.uai, .LG) and BIF (.bif) can be written".into()),
    };
    let model = draft(path, |out| uai::write(network.model(), tables.as_deref(), scale, out))?;
    let map_path = path.with_added_extension(name_map::EXTENSION);
    let has_auxiliary = network.variables().end < network.model().variable_count();
    // A map that an earlier model left would be taken for this one's, so it is replaced too.
    let needs_map = network.names().is_some() || has_auxiliary || name_map(path).is_some();
    if !needs_map || model.is_stream() {
        model.commit()?;
        return Ok(vec![path.to_owned()]);
    }
    let map = draft(&map_path, |out| name_map::write(network, out))?;
    model.commit()?;
    map.commit()?;
    Ok(vec![path.to_owned(), map_path])
}

/// Writes `model` to a stream, in UAI format.
pub fn write_uai(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    uai::write(model, conditional_tables(model).ok().as_deref(), Scale::Linear, out)
}

fn draft(
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Draft, Error> {
    let mut draft = Draft::new(path)?;
    draft.write(|out| {
        if !crate::companion::is_gzipped(path) {
            return content(out);
        }
        let mut packer = io::BufWriter::new(GzEncoder::new(out, Compression::default()));
        content(&mut packer)?;
        packer.into_inner()?.finish().map(drop)
    })?;
    draft.sync().map_err(|cause| write_error(path, cause))?;
    Ok(draft)
}
