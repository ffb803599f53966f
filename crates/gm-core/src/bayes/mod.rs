//! Bayesian networks, built by names: acyclic, with one conditional distribution per variable.

mod noisy_max;
mod rows;
mod structure;

use crate::{LN_ZERO, Model, ModelError, NameError, Names, Network, Var, table_entries};
use rows::Rows;
pub use rows::rounding_allowance;
use structure::variable_on_cycle;
pub use structure::{NotBayesian, conditional_tables};

/// The most entries that the tables of a built network may have together. Default rows and
/// deterministic or noisy-MAX variables can describe far more in a few lines.
pub const MAX_NETWORK_ENTRIES: usize = 1 << 26;

/// Why a network cannot be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum BuildError {
    #[error(transparent)]
    Name(#[from] NameError),
    #[error("variable {variable:?}: {cause}")]
    Table { variable: String, cause: ModelError },
    #[error("variable {variable:?}: {row} sums to {sum}, which is not a distribution")]
    Row { variable: String, index: usize, row: String, sum: String },
    #[error("variable {variable:?} has the parent {parent:?} twice")]
    RepeatedParent { variable: String, parent: String },
    #[error("variable {variable:?} has two tables")]
    Redefined { variable: String },
    #[error("variable {variable:?} has no table")]
    Undefined { variable: String },
    #[error("variable {variable:?} is its own ancestor: the network has a cycle")]
    Cycle { variable: String },
    #[error(
        "variable {variable:?} takes the tables past the limit of {MAX_NETWORK_ENTRIES} entries"
    )]
    TooLarge { variable: String },
}

/// The distribution of a variable given its parents, as rows of natural logarithms.
///
/// A row has an entry for each state of the variable, and is scaled to sum to 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Conditional {
    /// A row for each joint state of the parents, the last parent fastest. Each must sum to 1, up
    /// to rounding for print.
    Probabilities(Vec<f64>),
    /// The same, with rows of any positive sum.
    Weights(Vec<f64>),
    /// A row for each state of each parent in turn, and a last one for the leak. Each parent and
    /// the leak draw a state from their rows, and the variable takes the first state drawn in its
    /// own order: its last state means "absent".
    NoisyMax(Vec<f64>),
}

/// Builds a Bayesian network. A call that fails leaves the builder as it was.
///
/// ```
/// let mut builder = gm_core::NetworkBuilder::default();
/// builder.variable("Rain", ["yes", "no"])?;
/// builder.variable("Grass", ["wet", "dry"])?;
/// builder.table("Rain", &[], &[0.2, 0.8])?;
/// builder.table("Grass", &["Rain"], &[0.9, 0.1, 0.3, 0.7])?;
/// let network = builder.build()?;
///
/// let problem = network.problem(&network.query(&["Rain"], &[("Grass", "wet")])?)?;
/// assert!((problem.model().ln_weight(&[1, 0]).exp() - 0.8 * 0.3).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct NetworkBuilder {
    names: Names,
    /// The variables, still without factors.
    model: Model,
    families: Vec<Option<Family>>,
    entries: usize,
}

#[derive(Clone, Debug)]
struct Family {
    /// The parents, and then the variable.
    scope: Vec<Var>,
    rows: Vec<f64>,
    is_noisy_max: bool,
}

impl NetworkBuilder {
    /// Declares a variable with its states.
    pub fn variable(
        &mut self,
        name: &str,
        states: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Var, BuildError> {
        let var = self.names.add(name, states)?;
        let states = self.names.states(var).len();
        if let Err(cause) = self.model.add_variable(states) {
            self.names.truncate(var);
            return Err(BuildError::Table { variable: name.into(), cause });
        }
        self.families.push(None);
        Ok(var)
    }

    /// Gives a declared variable a second name: see [`Names::add_alias`].
    pub fn alias(&mut self, var: Var, alias: &str) {
        self.names.add_alias(var, alias);
    }

    /// The variables declared so far.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Gives `child` a row of probabilities for each joint state of `parents`, the last fastest.
    pub fn table(&mut self, child: &str, parents: &[&str], rows: &[f64]) -> Result<(), BuildError> {
        self.define(child, parents, Conditional::Probabilities(logarithms(child, rows)?))
    }

    /// Makes `child` a function of `parents`: one of its states for each joint state of theirs.
    pub fn deterministic(
        &mut self,
        child: &str,
        parents: &[&str],
        outcomes: &[&str],
    ) -> Result<(), BuildError> {
        let var = self.names.variable(child)?;
        let entries = self.table_size(child, parents)?;
        let states = self.model.domains()[var];
        check_size(child, outcomes.len(), entries / states)?;
        let mut rows = vec![LN_ZERO; entries];
        for (row, outcome) in rows.chunks_mut(states).zip(outcomes) {
            row[self.names.state(var, outcome)?] = 0.0;
        }
        self.define(child, parents, Conditional::Probabilities(rows))
    }

    /// Makes `child` a noisy-MAX of `parents`, with probabilities laid out as in
    /// [`Conditional::NoisyMax`]. With two states, that is a noisy-OR.
    pub fn noisy_max(
        &mut self,
        child: &str,
        parents: &[&str],
        rows: &[f64],
    ) -> Result<(), BuildError> {
        self.define(child, parents, Conditional::NoisyMax(logarithms(child, rows)?))
    }

    /// Gives `child` its distribution, in logarithms.
    pub fn define(
        &mut self,
        child: &str,
        parents: &[&str],
        conditional: Conditional,
    ) -> Result<(), BuildError> {
        let scope = self.scope(child, parents)?;
        let (var, domains) = (scope[parents.len()], self.model.domains());
        if self.families[var].is_some() {
            return Err(BuildError::Redefined { variable: child.into() });
        }
        let is_noisy_max = matches!(conditional, Conditional::NoisyMax(_));
        let entries = if is_noisy_max {
            noisy_max::entries(domains, &scope)
        } else {
            table_entries(domains, &scope)
        };
        let entries = self.affordable(child, entries)?;
        let rows = Rows { names: &self.names, scope: &scope }.normalised(conditional, entries)?;
        self.families[var] = Some(Family { scope, rows, is_noisy_max });
        self.entries += entries;
        Ok(())
    }

    /// The number of entries in a full table of `child`, if the network has room for them.
    pub fn table_size(&self, child: &str, parents: &[&str]) -> Result<usize, BuildError> {
        self.affordable(child, table_entries(self.model.domains(), &self.scope(child, parents)?))
    }

    /// What keeps the network from being built, with the variable at fault.
    pub fn flaw(&self) -> Option<(Var, BuildError)> {
        if let Some(var) = self.families.iter().position(Option::is_none) {
            return Some((var, BuildError::Undefined { variable: self.names.name(var).into() }));
        }
        let scopes: Vec<&[Var]> =
            self.families.iter().flatten().map(|family| &family.scope[..]).collect();
        let var = variable_on_cycle(&scopes)?;
        Some((var, BuildError::Cycle { variable: self.names.name(var).into() }))
    }

    /// The network, whose factors are in the order of their variables.
    pub fn build(self) -> Result<Network, BuildError> {
        if let Some((_, flaw)) = self.flaw() {
            return Err(flaw);
        }
        let Self { names, mut model, families, entries } = self;
        model.reserve_entries(entries);
        for Family { scope, rows, is_noisy_max } in families.into_iter().flatten() {
            if is_noisy_max {
                noisy_max::add_chain(&mut model, &scope, &rows);
            } else {
                model.push(crate::Factor { scope: &scope, table: &rows });
            }
        }
        Ok(Network::named(model, names))
    }

    fn scope(&self, child: &str, parents: &[&str]) -> Result<Vec<Var>, BuildError> {
        let vars = parents.iter().chain([&child]).map(|name| self.names.variable(name));
        let scope = vars.collect::<Result<Vec<_>, _>>()?;
        match self.model.check_scope(&scope) {
            Err(ModelError::RepeatedVariable { var }) if var != scope[parents.len()] => {
                let parent = self.names.name(var).into();
                Err(BuildError::RepeatedParent { variable: child.into(), parent })
            }
            Err(_) => Err(BuildError::Cycle { variable: child.into() }),
            Ok(()) => Ok(scope),
        }
    }

    fn affordable(&self, child: &str, entries: f64) -> Result<usize, BuildError> {
        if entries > (MAX_NETWORK_ENTRIES - self.entries) as f64 {
            return Err(BuildError::TooLarge { variable: child.into() });
        }
        Ok(entries as usize)
    }
}

fn check_size(child: &str, found: usize, expected: usize) -> Result<(), BuildError> {
    let cause = ModelError::TableSize { found, expected: expected as f64 };
    if found == expected {
        Ok(())
    } else {
        Err(BuildError::Table { variable: child.into(), cause })
    }
}

fn logarithms(child: &str, weights: &[f64]) -> Result<Vec<f64>, BuildError> {
    crate::model::check_weights(weights)
        .map_err(|cause| BuildError::Table { variable: child.into(), cause })?;
    let mut lns = weights.to_vec();
    crate::math::ln_in_place(&mut lns);
    Ok(lns)
}
