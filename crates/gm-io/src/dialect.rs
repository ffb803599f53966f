//! The orders in which tools lay out the tables of one format.

use std::fmt::{self, Display};
use std::str::FromStr;

use gm_core::{Factor, Var};

use crate::error::{Error, ErrorKind};

/// Whose table order a UAI or XDSL file has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// The format's own: the last parent runs fastest, after the child.
    #[default]
    Standard,
    /// aGrUM's and pyAgrum's UAI and XDSL: the first parent runs fastest, after the child.
    Agrum,
    /// pgmpy's UAI: the first parent runs fastest, and the child slowest.
    Pgmpy,
}

impl Dialect {
    /// Every dialect.
    pub const ALL: &[Self] = &[Self::Standard, Self::Agrum, Self::Pgmpy];

    /// What options and answers call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Agrum => "agrum",
            Self::Pgmpy => "pgmpy",
        }
    }

    /// Its name, and what it means.
    pub fn description(self) -> &'static str {
        match self {
            Self::Standard => "standard (tables in the format's own order)",
            Self::Agrum => "agrum (tables in pyAgrum's order, the first parent fastest)",
            Self::Pgmpy => "pgmpy (tables in pgmpy's order, the child slowest)",
        }
    }

    /// The axes, slowest first, of a table whose file lists its parents and then its child.
    pub(crate) fn axes(self, family: &[Var]) -> Vec<Var> {
        let mut axes = family.to_vec();
        match self {
            Self::Standard => {}
            Self::Agrum => axes[..family.len().saturating_sub(1)].reverse(),
            Self::Pgmpy => axes.reverse(),
        }
        axes
    }
}

impl Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|dialect| dialect.name().eq_ignore_ascii_case(name));
        let unknown = || Error::new(crate::error::expected("standard, agrum or pgmpy", name));
        found.copied().ok_or_else(unknown)
    }
}

/// The table of `factor` in the order of its scope, if it was really laid out over `axes`.
pub(crate) fn reordered(factor: Factor<'_>, axes: &[Var], domains: &[usize]) -> Vec<f64> {
    let mut table = Vec::with_capacity(factor.table.len());
    Factor { scope: axes, ..factor }.copy_onto(domains, factor.scope, |_| 0, &mut table);
    table
}

/// The refusal of a file whose signs do not settle between the standard order and `others`.
pub(crate) fn undecided(signs: &str, others: &[Dialect]) -> Error {
    let others: Vec<_> = others.iter().map(|other| format!("--dialect {other}")).collect();
    let cause = format!(
        "the order of the tables is unclear: {signs}. Choose {} or --dialect standard",
        others.join(", ")
    );
    Error::new(cause).of_kind(ErrorKind::UnclearDialect)
}
