//! The instances of the sweep: real ones, and shapes whose many small lists outweigh their tables.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::data::{Inputs, Supply};
use crate::files;

/// The leaves of the star, the pairs, and the links of the chain.
const EDGES: usize = 100_000;

const CASE_ROWS: usize = 1_000_000;

/// Where an instance comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// The catalogue's instance of that name.
    Real,
    /// The same, with its model gzipped.
    Gzipped,
    /// Binary variables, with the ends of each edge by its number.
    Graph(fn(usize) -> (usize, usize)),
    /// A short chain, with a file of cases.
    Cases,
}

pub(super) const SUBJECTS: [(&str, Origin); 9] = [
    ("Grids_20", Origin::Real),
    ("wcsp_18", Origin::Real),
    ("or_chain_4-hard", Origin::Real),
    ("pdb1a1x-hard", Origin::Real),
    ("ImageAlignment_13", Origin::Gzipped),
    ("pairs", Origin::Graph(|edge| (2 * edge, 2 * edge + 1))),
    ("star", Origin::Graph(|edge| (0, edge + 1))),
    ("chain", Origin::Graph(link)),
    ("cases", Origin::Cases),
];

fn link(edge: usize) -> (usize, usize) {
    (edge, edge + 1)
}

/// An instance's files.
pub(super) struct Subject {
    pub inputs: Inputs,
    /// Every query variable in its first state.
    pub assignment: PathBuf,
    pub cases: Option<PathBuf>,
}

impl Origin {
    pub fn is_synthetic(self) -> bool {
        matches!(self, Self::Graph(_) | Self::Cases)
    }

    /// Fetches the instance, and writes to `directory` what it needs beyond the cache.
    pub fn prepare(self, name: &str, supply: &Supply, directory: &Path) -> Result<Subject> {
        let path = |extension: &str| directory.join(format!("{name}.{extension}"));
        let mut inputs = match self {
            Self::Real | Self::Gzipped => {
                let row = supply.catalogue.instances.iter().find(|row| row.instance == name);
                supply.real(row.with_context(|| format!("suites.tsv has no {name}"))?)?
            }
            Self::Graph(ends) => graph(&(0..EDGES).map(ends), &path)?,
            Self::Cases => graph(&(0..5).map(link), &path)?,
        };
        if matches!(self, Self::Gzipped) {
            let mut plain = files::open(&inputs.model)?;
            inputs.model = write(path("uai.gz"), |out| {
                let mut packed = GzEncoder::new(out, Compression::fast());
                io::copy(&mut plain, &mut packed)?;
                packed.try_finish()
            })?;
        }
        let query = files::read(&inputs.query)?;
        let assignment = write(path("assignment"), |out| {
            let mut words = query.split_whitespace();
            write!(out, "{}", words.next().unwrap_or("0"))?;
            words.try_for_each(|var| write!(out, " {var} 0"))
        })?;
        let cases = matches!(self, Self::Cases).then(|| {
            write(path("csv"), |out| {
                writeln!(out, "id,1,3")?;
                (0..CASE_ROWS)
                    .try_for_each(|row| writeln!(out, "{row},{},{}", row % 2, row / 2 % 2))
            })
        });
        Ok(Subject { inputs, assignment, cases: cases.transpose()? })
    }
}

/// A pairwise model with irregular weights, whose query is every other variable.
fn graph(
    edges: &(impl ExactSizeIterator<Item = (usize, usize)> + Clone),
    path: &dyn Fn(&str) -> PathBuf,
) -> Result<Inputs> {
    let size = edges.clone().map(|(a, b)| a.max(b) + 1).max().unwrap_or(0);
    let model = write(path("uai"), |out| {
        writeln!(out, "MARKOV\n{size}\n{}\n{}", "2 ".repeat(size), edges.len())?;
        edges.clone().try_for_each(|(a, b)| writeln!(out, "2 {a} {b}"))?;
        edges.clone().try_for_each(|(a, b)| writeln!(out, "4 {} 8 5 {}", 2 + b % 13, 1 + a % 7))
    })?;
    let query = write(path("query"), |out| {
        write!(out, "{}", size.div_ceil(2))?;
        (0..size).step_by(2).try_for_each(|var| write!(out, " {var}"))
    })?;
    Ok(Inputs { model, query, evidence: write(path("evid"), |out| writeln!(out, "0"))? })
}

/// Streams a file out: whatever this process holds when it forks counts in its child's peak.
fn write(
    path: PathBuf,
    fill: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>,
) -> Result<PathBuf> {
    files::create(&path, |file| {
        let mut out = BufWriter::new(file);
        fill(&mut out)?;
        Ok(out.flush()?)
    })?;
    Ok(path)
}
