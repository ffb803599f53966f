//! Carries each gate's causes up a pseudo tree, and combines them wherever two meet.

use std::collections::BTreeMap;

use gm_core::{Factor, LN_ZERO, Model, State, Var};
use gm_graph::PseudoTree;

use super::gates::{Cause, Gate, ln_complement};

struct Builder<'a> {
    model: &'a mut Model,
    /// For each variable: its causes that are not combined yet, plus 1 until its own turn has come.
    pending: Vec<usize>,
    /// The variables, each as soon as nothing is pending on it.
    order: Vec<Var>,
}

/// Adds the gates to `model`, and returns the elimination order that they were built for.
pub(super) fn add_gates(tree: &PseudoTree, gates: &[Gate], model: &mut Model) -> Vec<Var> {
    let (order, count) = (tree.order(), model.variable_count());
    let mut builder = Builder { model, pending: vec![1; count], order: Vec::new() };
    let mut arriving: Vec<Vec<(usize, &Cause)>> = vec![Vec::new(); count];
    let mut ending = vec![Vec::new(); count];
    for (index, gate) in gates.iter().enumerate() {
        ending[gate.output].push(index);
        for cause in &gate.causes {
            let first = std::cmp::min_by_key(cause.var, gate.output, |&var| order.position(var));
            arriving[first].push((index, cause));
            builder.pending[cause.var] += 1;
        }
    }
    // For each subtree that is done: the gates that are still open, each with its causes so far.
    let mut open: Vec<BTreeMap<usize, Cause>> = vec![BTreeMap::new(); count];
    for &var in order.vars() {
        let below = tree.children(var).iter().map(|&child| std::mem::take(&mut open[child]));
        let mut below: Vec<_> = below.collect();
        below.sort_by_key(BTreeMap::len);
        let mut own = below.pop().unwrap_or_default();
        let arrivals = arriving[var].iter().map(|&(gate, cause)| (gate, cause.clone()));
        for (gate, cause) in below.into_iter().rev().flatten().chain(arrivals) {
            let joint = match own.remove(&gate) {
                Some(earlier) => builder.either(&earlier, &cause),
                None => cause,
            };
            own.insert(gate, joint);
        }
        for &index in &ending[var] {
            let (gate, all) = (&gates[index], own.remove(&index).expect("every cause lies below"));
            builder.add(&[&all], gate.output, gate.off, gate.ln_quiet);
        }
        builder.release(var);
        open[var] = own;
    }
    builder.order
}

impl Builder<'_> {
    /// A new variable that is on if either cause acts.
    fn either(&mut self, a: &Cause, b: &Cause) -> Cause {
        let var = self.model.add_variable(2).expect("two states are allowed");
        self.pending.push(1);
        self.add(&[a, b], var, 0, 0.0);
        Cause { var, ln_misses: vec![0.0, LN_ZERO] }
    }

    fn add(&mut self, causes: &[&Cause], output: Var, off: State, ln_quiet: f64) {
        let (mut scope, mut ln_offs) = (Vec::new(), vec![ln_quiet]);
        for cause in causes {
            scope.push(cause.var);
            let extended =
                ln_offs.iter().flat_map(|ln| cause.ln_misses.iter().map(move |miss| ln + miss));
            ln_offs = extended.collect();
            self.release(cause.var);
        }
        scope.push(output);
        let row =
            |&ln: &f64| if off == 0 { [ln, ln_complement(ln)] } else { [ln_complement(ln), ln] };
        let table: Vec<f64> = ln_offs.iter().flat_map(row).collect();
        self.model.push(Factor { scope: &scope, table: &table });
    }

    fn release(&mut self, var: Var) {
        self.pending[var] -= 1;
        if self.pending[var] == 0 {
            self.order.push(var);
        }
    }
}
