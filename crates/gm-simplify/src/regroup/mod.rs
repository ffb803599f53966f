//! Rewrites noisy-OR gates so that they all take their causes in one compatible order.
//!
//! OR is associative and commutative, so a gate may combine its causes along any tree. Files use
//! full tables, or chains in arbitrary orders, which tie the graph in knots. Here the order is
//! planned on the graph in which each gate is just a star. Each gate then combines its causes
//! where their branches of that pseudo tree meet, so one variable carries it across any separator.
//! No table has a negative entry. A MAP variable inside a chain ends one gate and feeds the next, so
//! the fewer of those there are, the more the width falls.

mod gates;
mod rebuild;

use gates::Gate;
use gm_core::{Budget, Factor, LN_ZERO, Model, Problem, Stop, Var};
use gm_graph::{OrderSearch, PrimalGraph, PseudoTree};

use crate::Lift;
use crate::constants::{LEAST_CAUSES, MOST_STATES, MOST_TRIALS, TRIALS_PER_THOUSAND};

/// The memory for each variable of each scope, while the model is rewritten.
const SCOPE_BYTES: usize = 400;

/// An equivalent problem, unless there are no gates. Min-fill does not find the order that it is
/// built for, so its variables are numbered in that order, which every order search tries.
pub fn regroup(
    problem: &Problem,
    seed: u64,
    budget: &Budget,
) -> Result<Option<(Problem, Lift)>, Stop> {
    let model = problem.model();
    let scope_sizes: usize = model.factors().map(|factor| factor.scope.len()).sum();
    if model.factors().all(|factor| factor.scope.len() < 3) {
        return Ok(None);
    }
    let _reservation =
        budget.reserve(2.0 * model.bytes() as f64 + (SCOPE_BYTES * scope_sizes) as f64)?;
    let mut gates = gates::find(problem);
    let is_small =
        |gate: &Gate| gate.causes.iter().all(|cause| cause.ln_misses.len() <= MOST_STATES);
    gates.retain(|gate| gate.causes.len() >= LEAST_CAUSES && is_small(gate));
    // Tables over three variables, such as the clauses of a constraint model, are no gates to untie.
    let is_ternary =
        |gate: &Gate| matches!(gate.factors[..], [it] if model.factor(it).scope.len() <= 3);
    if gates.iter().all(is_ternary) {
        return Ok(None);
    }
    let mut domains = problem.domains().to_vec();
    let mut is_replaced = vec![false; model.factor_count()];
    for gate in &gates {
        gate.hidden.iter().for_each(|&var| domains[var] = 1);
        gate.factors.iter().for_each(|&factor| is_replaced[factor] = true);
    }
    let mut rewritten = Model::new(domains).expect("parts of valid domains");
    let kept = model.factors().zip(is_replaced).filter(|(_, is_replaced)| !is_replaced);
    kept.for_each(|(factor, _)| rewritten.push(factor));

    for gate in &mut gates {
        rewritten.push(Factor { scope: &[], table: &[gate.ln_scale] });
        if gate.is_on {
            gate.output = rewritten.add_variable(2).expect("two states are allowed");
            rewritten.push(Factor { scope: &[gate.output], table: &[LN_ZERO, 0.0] });
        }
    }

    let tree = plan(&rewritten, &gates, seed, budget)?;
    let vars = rebuild::add_gates(&tree, &gates, &mut rewritten);
    let regrouped = renumber(&rewritten, problem.is_map(), &vars);
    Ok(Some((regrouped, Lift::renumbering(problem.is_map(), vars))))
}

/// A pseudo tree of the other factors, with an edge from each cause to its gate's output.
fn plan(others: &Model, gates: &[Gate], seed: u64, budget: &Budget) -> Result<PseudoTree, Stop> {
    let edges =
        gates.iter().flat_map(|gate| gate.causes.iter().map(|cause| [gate.output, cause.var]));
    let edges: Vec<[Var; 2]> = edges.collect();
    let scopes =
        others.factors().map(|factor| factor.scope).chain(edges.iter().map(|edge| &edge[..]));
    let graph = PrimalGraph::from_scopes(others.variable_count(), scopes);
    let last = vec![false; others.variable_count()];
    let mut search = OrderSearch::on_graph(&graph, others.domains(), &last, seed, budget)?;
    search.improve((TRIALS_PER_THOUSAND * edges.len() / 1000).min(MOST_TRIALS), budget)?;
    Ok(PseudoTree::new(&graph, &search.order()))
}

/// The problem with the variable `vars[new]` at each index `new`.
fn renumber(model: &Model, is_map: &[bool], vars: &[Var]) -> Problem {
    let mut renamed = vec![0; vars.len()];
    vars.iter().enumerate().for_each(|(new, &old)| renamed[old] = new);
    let domains = vars.iter().map(|&old| model.domains()[old]).collect();
    let mut renumbered = Model::new(domains).expect("the same domains");
    let mut scope = Vec::new();
    for factor in model.factors() {
        scope.clear();
        scope.extend(factor.scope.iter().map(|&old| renamed[old]));
        renumbered.push(Factor { scope: &scope, table: factor.table });
    }
    Problem::from_model(renumbered, |new| is_map.get(vars[new]) == Some(&true))
}
