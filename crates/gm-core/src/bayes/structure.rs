//! Recognises a Bayesian network in a model.

use super::rows::ln_sums;
use crate::{Factor, Model, Var};

/// How far the logarithm of a row's sum may be from 0: the rounding of five or six decimals.
const ROW_TOLERANCE: f64 = 1e-4;

/// Why a model is not a Bayesian network.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum NotBayesian {
    #[error("factor {factor} is not a distribution over its last variable")]
    Unnormalised { factor: usize },
    #[error("variable {var} is the last one of two factors")]
    TwoTables { var: Var },
    #[error("variable {var} is the last one of no factor")]
    NoTable { var: Var },
    #[error("variable {var} is its own ancestor")]
    Cycle { var: Var },
}

/// For each variable, the one factor that is its distribution given the rest of that scope.
pub fn conditional_tables(model: &Model) -> Result<Vec<Factor<'_>>, NotBayesian> {
    let mut tables = vec![None; model.variable_count()];
    for (index, factor) in model.factors().enumerate() {
        let is_distribution = |&&var: &&Var| {
            ln_sums(factor.table, model.domains()[var]).iter().all(|ln| ln.abs() <= ROW_TOLERANCE)
        };
        let child = factor.scope.last().filter(is_distribution);
        let &var = child.ok_or(NotBayesian::Unnormalised { factor: index })?;
        if tables[var].replace(factor).is_some() {
            return Err(NotBayesian::TwoTables { var });
        }
    }
    if let Some(var) = tables.iter().position(Option::is_none) {
        return Err(NotBayesian::NoTable { var });
    }
    let tables: Vec<Factor<'_>> = tables.into_iter().flatten().collect();
    let families: Vec<&[Var]> = tables.iter().map(|table| table.scope).collect();
    variable_on_cycle(&families).map_or(Ok(tables), |var| Err(NotBayesian::Cycle { var }))
}

/// A variable that is its own ancestor, where `families[var]` is its parents and then itself.
pub(super) fn variable_on_cycle(families: &[&[Var]]) -> Option<Var> {
    #[derive(Clone, Copy)]
    enum Visit {
        New,
        Open,
        Closed,
    }
    let mut visits = vec![Visit::New; families.len()];
    // Each open variable with its unvisited parents. The root stands for a child of everything.
    let all: Vec<Var> = (0..families.len()).collect();
    let mut stack = vec![(None, all.iter())];
    while let Some((var, parents)) = stack.last_mut() {
        match parents.next().map(|&parent| (parent, visits[parent])) {
            Some((parent, Visit::Open)) => return Some(parent),
            Some((parent, Visit::New)) => {
                visits[parent] = Visit::Open;
                stack.push((Some(parent), families[parent][..families[parent].len() - 1].iter()));
            }
            Some((_, Visit::Closed)) => {}
            None => {
                var.iter().for_each(|&var: &Var| visits[var] = Visit::Closed);
                stack.pop();
            }
        }
    }
    None
}
