//! The UAI writer.

use std::io::{self, Write};

use gm_core::{Factor, Model};

use super::weight::Weight;
use crate::uai::Scale;

/// Writes a `BAYES` file if the model's conditional `tables` are given, and otherwise `MARKOV`.
pub(super) fn write(
    model: &Model,
    tables: Option<&[Factor<'_>]>,
    scale: Scale,
    out: &mut dyn Write,
) -> io::Result<()> {
    let factors = tables.map_or_else(|| model.factors().collect(), <[_]>::to_vec);
    writeln!(
        out,
        "{}\n{}",
        if tables.is_some() { "BAYES" } else { "MARKOV" },
        model.variable_count()
    )?;
    let domains: Vec<String> = model.domains().iter().map(usize::to_string).collect();
    writeln!(out, "{}\n{}", domains.join(" "), factors.len())?;
    for factor in &factors {
        write!(out, "{}", factor.scope.len())?;
        factor.scope.iter().try_for_each(|var| write!(out, " {var}"))?;
        writeln!(out)?;
    }
    for factor in &factors {
        writeln!(out, "\n{}", factor.table.len())?;
        for row in factor.table.chunks(factor.scope.last().map_or(1, |&var| model.domains()[var])) {
            row.iter().try_for_each(|&ln| match scale {
                Scale::Linear => write!(out, " {}", Weight(ln)),
                Scale::Log => write!(out, " {ln:?}"),
            })?;
            writeln!(out)?;
        }
    }
    Ok(())
}
