//! A network builder that knows where in the text each part came from.

use gm_core::{BuildError, Conditional, Names, Network, NetworkBuilder, Var};

use crate::dialect::Dialect;
use crate::error::{Error, quoted};

pub(super) struct Assembly<'a> {
    text: &'a str,
    pub builder: NetworkBuilder,
    /// The offset of each variable's table or, until it has one, of its declaration.
    offsets: Vec<usize>,
}

/// A variable with its parents, as the text at `offset` names them.
pub(super) struct Family<'n> {
    pub offset: usize,
    pub child: &'n str,
    pub parents: Vec<&'n str>,
}

impl<'a> Assembly<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, builder: NetworkBuilder::default(), offsets: Vec::new() }
    }

    pub fn error(&self, offset: usize, cause: impl std::fmt::Display) -> Error {
        Error::at(self.text, offset, cause)
    }

    pub fn declare(
        &mut self,
        offset: usize,
        name: &str,
        states: &[impl AsRef<str>],
    ) -> Result<(), Error> {
        let states = states.iter().map(AsRef::as_ref);
        let is_garbled = |name: &&str| name.contains(char::REPLACEMENT_CHARACTER);
        if let Some(garbled) = states.clone().chain([name]).find(is_garbled) {
            let cause =
                format!("the name {} is not UTF-8; save the file as UTF-8", quoted(garbled));
            return Err(self.error(offset, cause));
        }
        if name.is_empty() {
            return Err(self.error(offset, "a variable has no name"));
        }
        self.builder.variable(name, states).map_err(|cause| self.error(offset, cause))?;
        self.offsets.push(offset);
        Ok(())
    }

    /// The variable of this name, and its number of states.
    pub fn variable(&self, offset: usize, name: &str) -> Result<(Var, usize), Error> {
        let names = self.builder.names();
        let var = names.variable(name).map_err(|cause| self.error(offset, cause))?;
        Ok((var, names.states(var).len()))
    }

    pub fn define(&mut self, family: &Family<'_>, conditional: Conditional) -> Result<(), Error> {
        self.define_rows(family, conditional, &[])
    }

    /// Like `define`, where a bad row is reported at its own offset.
    pub fn define_rows(
        &mut self,
        family: &Family<'_>,
        conditional: Conditional,
        row_offsets: &[usize],
    ) -> Result<(), Error> {
        self.builder.define(family.child, &family.parents, conditional).map_err(|cause| {
            let row = if let BuildError::Row { index, .. } = cause {
                row_offsets.get(index)
            } else {
                None
            };
            self.error(row.copied().unwrap_or(family.offset), cause)
        })?;
        let (var, _) = self.variable(family.offset, family.child)?;
        self.offsets[var] = family.offset;
        Ok(())
    }

    pub fn finish(self) -> Result<Parsed, Error> {
        let Self { text, builder, offsets } = self;
        if offsets.is_empty() {
            return Err(Error::at(text, text.len(), "the file declares no variables"));
        }
        if let Some((var, cause)) = builder.flaw() {
            return Err(Error::at(text, offsets[var], cause));
        }
        let (visible, dialect) = (offsets.len(), Dialect::Standard);
        Ok(Parsed { builder, visible, true_names: None, dialect, warnings: Vec::new() })
    }
}

/// A whole network that no longer needs its text.
pub(crate) struct Parsed {
    pub(super) builder: NetworkBuilder,
    /// How many variables are not auxiliary.
    pub(super) visible: usize,
    /// The names, if the file's identifiers only stand for them.
    pub(super) true_names: Option<Names>,
    pub dialect: Dialect,
    pub warnings: Vec<Error>,
}

impl Parsed {
    pub fn build(self) -> Result<Network, Error> {
        let mut network = self.builder.build().map_err(Error::new)?;
        if let Some(names) = self.true_names {
            network = Network::named(network.into_model(), names);
        }
        network.hide_after(self.visible);
        Ok(network)
    }
}
