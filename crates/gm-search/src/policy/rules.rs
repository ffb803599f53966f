//! Finds the decision rules that a model spells out with one MAP variable for each entry.
//!
//! An entry is a MAP variable with a single factor, which is 1 except in one joint state of the
//! *observed* variables. There it makes a sum variable, the *decision*, copy the entry. If each
//! joint state has one entry, the product of their factors says `decision = rule(observed)`.

use std::collections::BTreeMap;

use gm_core::{Factor, Incidence, LN_ZERO, Problem, State, Var, table_entries};

/// A variable whose state is chosen for each joint state of what it observes.
#[derive(Debug)]
pub(super) struct Decision {
    pub var: Var,
    pub observed: Vec<Var>,
    /// In the order of a table over `observed`.
    pub entries: Vec<Entry>,
}

/// The MAP variable that holds one choice of a decision.
#[derive(Debug)]
pub(super) struct Entry {
    pub var: Var,
    /// Its state for each state of the decision.
    pub states: Vec<State>,
    /// The factor that ties it to the decision, unless it is the decision.
    pub factor: Option<usize>,
}

impl Decision {
    /// A MAP variable as the decision that observes nothing.
    pub fn blind(var: Var, states: usize) -> Self {
        let entry = Entry { var, states: (0..states).collect(), factor: None };
        Self { var, observed: Vec::new(), entries: vec![entry] }
    }

    /// The axes of its rule's table.
    pub fn family(&self) -> Vec<Var> {
        self.observed.iter().copied().chain([self.var]).collect()
    }
}

/// A decision and what it observes.
type Family = (Var, Vec<Var>);

pub(super) fn is_constant(table: &[f64]) -> bool {
    table.iter().all(|&entry| entry == table[0])
}

/// The sum variables that follow a rule, each once.
pub(super) fn find(problem: &Problem, incidence: &Incidence) -> Vec<Decision> {
    let model = problem.model();
    let mut found: BTreeMap<Family, Vec<(usize, Entry)>> = BTreeMap::new();
    for var in problem.map_variables() {
        let mut own = incidence.of(var).iter().filter(|&&it| !is_constant(model.factor(it).table));
        if let (Some(&index), None) = (own.next(), own.next())
            && let Some((decision, context, states)) = read_entry(problem, model.factor(index), var)
        {
            let row = context.iter().fold(0, |row, (&it, state)| row * model.domains()[it] + state);
            let entry = Entry { var, states, factor: Some(index) };
            found.entry((decision, context.into_keys().collect())).or_default().push((row, entry));
        }
    }
    let complete = |((var, observed), mut entries): (Family, Vec<(usize, Entry)>)| {
        entries.sort_by_key(|&(row, _)| row);
        let rows = table_entries(model.domains(), &observed) as usize;
        let is_complete = entries.iter().map(|&(row, _)| row).eq(0..rows);
        let entries = entries.into_iter().map(|(_, entry)| entry).collect();
        is_complete.then_some(Decision { var, observed, entries })
    };
    let mut decisions: Vec<Decision> = found.into_iter().filter_map(complete).collect();
    decisions.dedup_by_key(|decision| decision.var);
    decisions
}

/// The decision that `factor` ties to `entry`, the context in which it does, and the entry's state
/// for each of the decision's.
fn read_entry(
    problem: &Problem,
    factor: Factor,
    entry: Var,
) -> Option<(Var, BTreeMap<Var, State>, Vec<State>)> {
    let (domains, count) = (problem.domains(), problem.domains()[entry]);
    let marked = (0..factor.table.len()).filter(|&at| factor.table[at] != 0.0);
    let zeros: Vec<usize> = marked.take(count * count).collect();
    if zeros.len() != count * (count - 1) || zeros.iter().any(|&at| factor.table[at] != LN_ZERO) {
        return None;
    }
    let (mut context, mut varying, mut own_stride) = (BTreeMap::new(), Vec::new(), 0);
    let mut corner = 0;
    for (var, stride) in factor.strides(domains) {
        let state_at = |at: usize| at / stride % domains[var];
        if var == entry {
            own_stride = stride;
        } else if zeros.iter().all(|&at| state_at(at) == state_at(zeros[0])) {
            context.insert(var, state_at(zeros[0]));
            corner += stride * state_at(zeros[0]);
        } else {
            varying.push((var, stride));
        }
    }
    let &[(decision, stride)] = &varying[..] else { return None };
    if problem.is_map()[decision] || domains[decision] != count {
        return None;
    }
    // There are `count` ones in the context, so one in each row and each column is a bijection.
    let allows = |action, state| factor.table[corner + action * stride + state * own_stride] == 0.0;
    let states = (0..count).map(|action| (0..count).find(|&state| allows(action, state)));
    let states = states.collect::<Option<Vec<State>>>()?;
    (0..count).all(|state| states.contains(&state)).then_some((decision, context, states))
}
