//! A problem read as a limited-memory influence diagram.
//!
//! Besides its decision rules, such a model may have a *selector*: a sum variable each of whose
//! factors is 1 except in one state, no two in the same. Summing it out adds those factors up, so
//! they are the terms of an additive utility. Without a selector the utility is 1.

use gm_core::math::{largest, ln_add};
use gm_core::{Budget, Factor, Incidence, LN_ZERO, Problem, Reservation, State, Stop, Var};

use super::constants::{EXACT_ROWS, LN_UNDERFLOW, MOST_LN_TERMS, ROUNDED_ROWS};
use super::dual::Dual;
use super::rules::{self, Decision, is_constant};

/// A probability table or a term of the utility.
#[derive(Debug)]
pub(super) struct Potential {
    pub scope: Vec<Var>,
    pub table: Vec<Dual>,
    /// The variable over which its rows have about equal sums.
    pub child: Option<Var>,
    /// That sum, if it is the same in all rows.
    row_sum: Option<f64>,
}

#[derive(Debug)]
pub(super) struct Diagram<'a> {
    pub domains: &'a [usize],
    /// The chance variables and the decisions.
    pub vars: Vec<Var>,
    pub decisions: Vec<Decision>,
    pub potentials: Vec<Potential>,
    /// The log of what the utilities have been divided by.
    pub ln_scale: f64,
    /// The log of the most that underflow can take from a value.
    ln_underflow: f64,
    reservation: Reservation,
}

impl<'a> Diagram<'a> {
    /// The diagram, if some decision observes something and plain weights can hold its sums.
    pub fn read(problem: &'a Problem, budget: &Budget) -> Result<Option<Self>, Stop> {
        let (model, domains) = (problem.model(), problem.domains());
        let summed = (0..domains.len()).filter(|&var| !problem.is_map()[var]);
        let ln_terms: f64 = summed.map(|var| (domains[var] as f64).ln()).sum();
        if ln_terms > MOST_LN_TERMS {
            return Ok(None);
        }
        let _lists = budget.reserve(model.bytes() as f64 - 8.0 * model.entry_count() as f64)?;
        let incidence = Incidence::new(model);
        let mut decisions = rules::find(problem, &incidence);
        if decisions.iter().all(|decision| decision.observed.is_empty()) {
            return Ok(None);
        }
        let (mut is_read, mut is_left) =
            (vec![false; model.factor_count()], vec![true; domains.len()]);
        for entry in decisions.iter().flat_map(|decision| &decision.entries) {
            is_left[entry.var] = false;
            entry.factor.into_iter().for_each(|factor| is_read[factor] = true);
        }
        let others = model.factors().zip(&is_read).filter(|(_, is_read)| !**is_read);
        let entries: usize = others.map(|(factor, _)| factor.table.len()).sum();
        let reservation = budget.reserve((32 * entries + 100 * domains.len()) as f64)?;

        // A rule's own factors look like utilities, so its variables cannot be the selector.
        let is_free = |&var: &Var| incidence.of(var).iter().all(|&factor| !is_read[factor]);
        let candidates = (0..domains.len()).filter(|&var| !problem.is_map()[var]).filter(is_free);
        let selector = candidates
            .filter_map(|var| Some((var, utility_terms(problem, incidence.of(var), var)?)))
            .max_by_key(|(_, terms)| terms.iter().filter(|(scope, _)| !scope.is_empty()).count());
        let mut terms = vec![(Vec::new(), vec![0.0])];
        if let Some((var, found)) = selector {
            incidence.of(var).iter().for_each(|&factor| is_read[factor] = true);
            (is_left[var], terms) = (false, found);
        }

        let mut ln_scale = terms.iter().map(|(_, lns)| largest(lns)).fold(LN_ZERO, f64::max);
        let mut potentials: Vec<_> = terms
            .into_iter()
            .map(|(scope, lns)| Potential::utility(scope, &lns, ln_scale))
            .collect();
        for (factor, _) in model.factors().zip(is_read).filter(|(_, is_read)| !is_read) {
            ln_scale += largest(factor.table);
            if !is_constant(factor.table) {
                potentials.push(Potential::probability(factor, domains));
            }
        }
        if ln_scale == LN_ZERO {
            return Ok(None);
        }
        let vars: Vec<Var> = (0..domains.len()).filter(|&v| is_left[v] && domains[v] > 1).collect();
        let plain = vars.iter().filter(|&&var| problem.is_map()[var]);
        decisions.extend(plain.map(|&var| Decision::blind(var, domains[var])));
        let ln_underflow = ln_scale + ln_terms + LN_UNDERFLOW;
        let mut diagram =
            Self { domains, vars, decisions, potentials, ln_scale, ln_underflow, reservation };
        while diagram.drop_barren_variables() {
            budget.check()?;
        }
        Ok((!diagram.decisions.is_empty()).then_some(diagram))
    }

    /// Sums out the variables on which nothing depends. False if there were none.
    fn drop_barren_variables(&mut self) -> bool {
        let mut uses = vec![0; self.domains.len()];
        self.scopes().flatten().for_each(|var| uses[var] += 1);
        let mut is_barren = vec![false; self.domains.len()];
        for decision in self.decisions.extract_if(.., |decision| uses[decision.var] == 1) {
            is_barren[decision.var] = true;
        }
        self.potentials.retain(|potential| match potential.child.zip(potential.row_sum) {
            Some((child, sum)) if uses[child] == 1 => {
                is_barren[child] = true;
                self.ln_scale += sum.ln();
                false
            }
            _ => true,
        });
        self.vars.extract_if(.., |var| is_barren[*var]).count() > 0
    }

    /// Turns the rules of `assignment` into probability tables. One decision stays, blind, as the
    /// variable over which a plan's first stage gives the value.
    pub fn follow(&mut self, assignment: &[State]) -> Result<(), Stop> {
        let kept = self.decisions[0].var;
        let blind = vec![Decision::blind(kept, self.domains[kept])];
        for decision in std::mem::replace(&mut self.decisions, blind) {
            let entries = decision.entries.len() * self.domains[decision.var];
            self.reservation.grow((size_of::<Dual>() * entries) as f64)?;
            let rows = decision.entries.iter().flat_map(|entry| {
                entry.states.iter().map(|&state| f64::from(state == assignment[entry.var]))
            });
            let (scope, table) = (decision.family(), rows.map(Dual::mass).collect());
            self.potentials.push(Potential { scope, table, child: None, row_sum: None });
        }
        Ok(())
    }

    /// The most that a log value can be, if it was computed as `ln_value`.
    pub fn ceiling(&self, ln_value: f64) -> f64 {
        ln_add(ln_value, self.ln_underflow)
    }

    /// The scopes of the potentials, and then those of the rules.
    pub fn scopes(&self) -> impl Iterator<Item = Vec<Var>> {
        let scopes = self.potentials.iter().map(|potential| potential.scope.clone());
        scopes.chain(self.decisions.iter().map(Decision::family))
    }
}

impl Potential {
    fn utility(scope: Vec<Var>, lns: &[f64], ln_scale: f64) -> Self {
        let table = lns.iter().map(|ln| Dual { mass: 1.0, utility: (ln - ln_scale).exp() });
        Self { scope, table: table.collect(), child: None, row_sum: None }
    }

    fn probability(factor: Factor, domains: &[usize]) -> Self {
        let peak = largest(factor.table);
        let table: Vec<Dual> =
            factor.table.iter().map(|ln| Dual::mass((ln - peak).exp())).collect();
        let spread = |(var, stride): (Var, usize)| {
            let starts = (0..table.len()).filter(|at| at / stride % domains[var] == 0);
            let row = |at: usize| table[at..].iter().step_by(stride).take(domains[var]);
            let sums = starts.map(|at| row(at).map(|entry| entry.mass).sum::<f64>());
            let (low, high) =
                sums.fold((f64::MAX, 0.0), |(low, high), sum| (sum.min(low), sum.max(high)));
            (var, high, 1.0 - low / high)
        };
        let evenest = factor.strides(domains).map(spread).min_by(|a, b| a.2.total_cmp(&b.2));
        let within = |limit: f64| evenest.filter(|&(_, _, spread)| spread <= limit);
        let (child, row_sum) =
            (within(ROUNDED_ROWS).map(|it| it.0), within(EXACT_ROWS).map(|it| it.1));
        Self { scope: factor.scope.to_vec(), table, child, row_sum }
    }
}

/// If `selector` is one, the scope and the log table of the term that each of its states selects.
fn utility_terms(
    problem: &Problem,
    factors: &[usize],
    selector: Var,
) -> Option<Vec<(Vec<Var>, Vec<f64>)>> {
    let (domains, count) = (problem.domains(), problem.domains()[selector]);
    let mut selected: Vec<Option<Factor>> = vec![None; count];
    let mut ln_weights = vec![0.0; count];
    for factor in factors.iter().map(|&index| problem.model().factor(index)) {
        if factor.scope.len() == 1 {
            ln_weights.iter_mut().zip(factor.table).for_each(|(sum, ln)| *sum += ln);
            continue;
        }
        let (_, stride) = factor.strides(domains).find(|&(var, _)| var == selector)?;
        let marked = (0..factor.table.len()).filter(|&at| factor.table[at] != 0.0);
        let mut states = marked.map(|at| at / stride % count);
        let Some(state) = states.next() else { continue };
        if states.any(|other| other != state) || selected[state].replace(factor).is_some() {
            return None;
        }
    }
    let term = |(state, factor): (State, Option<Factor>)| {
        let factor = factor.unwrap_or(Factor { scope: &[], table: &[0.0] });
        let scope: Vec<Var> = factor.scope.iter().copied().filter(|&it| it != selector).collect();
        let mut lns: Vec<f64> = Vec::new();
        factor.copy_onto(domains, &scope, |_| state, &mut lns);
        lns.iter_mut().for_each(|ln| *ln += ln_weights[state]);
        (scope, lns)
    };
    Some(selected.into_iter().enumerate().map(term).collect())
}
