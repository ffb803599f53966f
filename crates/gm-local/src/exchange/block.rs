//! A connected set of sum variables with the MAP variables around it, as a model of its own.
//!
//! Each variable has a *base* state. What another state can gain over it, in each factor at best,
//! is moved into a unary factor. All other factors then only fall as variables leave their base, and
//! those outside the block can be left out: resetting variables does not lower them.
//!
//! A tiny weight among the sum variables becomes a zero if resetting one of them, `y`, makes a term
//! larger by a factor of `1 / ε(y, state)`. Repeated resets turn each lost term into one that is
//! kept, so the true sum is at most `Π_y (1 + Σ_state ε)` times what is left.

use gm_core::math::{larger, largest, ln_sum};
use gm_core::{Factor, Incidence, LN_ZERO, Model, Problem, State, Var};
use hashbrown::HashMap;

use super::constants::{
    LEAST_LOSS_RATIO, LN_TINY, MOST_BLOCK_GAIN, MOST_COUNTED_LOSS, MOST_LN_TOTAL,
};
use super::member::{Member, gains_in};

pub struct Block {
    /// The MAP variables, which come first in the model, and the sum variables.
    pub members: Vec<Member>,
    summed: Vec<Member>,
    /// Each factor is 1 with all variables at their base.
    pub model: Model,
    /// The most that the tiny weights add to the log of a sum.
    pub slack: f64,
    /// Whether no factor ties it to the rest, so that any two of its assignments can be compared.
    pub is_closed: bool,
}

/// The connected sets of sum variables, smallest first.
pub fn components(problem: &Problem, incidence: &Incidence) -> Vec<Vec<Var>> {
    let (mut is_seen, mut components) = (problem.is_map().to_vec(), Vec::new());
    for start in 0..is_seen.len() {
        let mut is_new = |var: &Var| !std::mem::replace(&mut is_seen[*var], true);
        let mut vars: Vec<Var> = Some(start).into_iter().filter(&mut is_new).collect();
        let mut next = 0;
        while let Some(&var) = vars.get(next) {
            let scopes = incidence.of(var).iter().flat_map(|&it| problem.model().factor(it).scope);
            vars.extend(scopes.copied().filter(&mut is_new));
            next += 1;
        }
        components.extend((next > 0).then_some(vars));
    }
    components.sort_by_key(Vec::len);
    components
}

impl Block {
    /// The block around `summed`, if leaving the base gains little and may lose much.
    pub fn around(problem: &Problem, incidence: &Incidence, summed: &[Var]) -> Option<Self> {
        let (whole, domains) = (problem.model(), problem.domains());
        let member = |var: Var| {
            Member::new(var, incidence.of(var).iter().map(|&index| whole.factor(index)), domains)
        };
        let mixed = incidence.around(summed.iter().copied());
        let scopes = mixed.iter().flat_map(|&index| whole.factor(index).scope);
        let mut vars: Vec<Var> = scopes.copied().filter(|&var| problem.is_map()[var]).collect();
        vars.sort_unstable();
        vars.dedup();
        let (mut members, mut gain, mut loss) = (Vec::new(), 0.0, 0.0);
        for &var in &vars {
            let (member, most_lost) = member(var)?;
            gain += largest(&member.gains);
            loss += most_lost.min(MOST_COUNTED_LOSS);
            (gain <= MOST_BLOCK_GAIN).then(|| members.push(member))?;
        }
        (loss > LEAST_LOSS_RATIO * gain).then_some(())?;
        let summed = summed.iter().map(|&var| Some(member(var)?.0)).collect::<Option<Vec<_>>>()?;
        (summed.iter().map(|it| ln_sum(&it.gains)).sum::<f64>() <= MOST_LN_TOTAL).then_some(())?;

        let is_inner = |&index: &usize| {
            whole.factor(index).scope.iter().all(|it| vars.binary_search(it).is_ok())
        };
        let (inner, outer): (Vec<usize>, Vec<usize>) =
            incidence.around(vars.iter().copied()).into_iter().partition(is_inner);
        let is_closed = outer.iter().all(|index| mixed.binary_search(index).is_ok());
        let factors = mixed.into_iter().chain(inner).map(|index| whole.factor(index));
        let sizes = members.iter().chain(&summed).map(|member| member.gains.len()).collect();
        let model = Model::new(sizes).expect("parts of valid domains");
        let block = Self { members, summed, model, slack: 0.0, is_closed };
        block.filled(factors.filter(|factor| factor.scope.len() > 1), domains)
    }

    /// The block with its factors, unless the base has no weight.
    fn filled<'a>(
        mut self,
        factors: impl Iterator<Item = Factor<'a>>,
        domains: &[usize],
    ) -> Option<Self> {
        let (all, base): (Vec<&Member>, _) =
            (self.members.iter().chain(&self.summed).collect(), self.base());
        let places: HashMap<Var, usize> = all.iter().map(|it| it.var).zip(0..).collect();
        let mut epsilons: Vec<Vec<f64>> = all.iter().map(|it| vec![0.0; it.gains.len()]).collect();
        for (at, member) in all.iter().enumerate() {
            self.model.push(Factor { scope: &[at], table: &member.gains });
        }
        for factor in factors {
            let scope: Vec<Var> = factor.scope.iter().map(|var| places[var]).collect();
            let peak = Factor { scope: &scope, ..factor }.at(self.model.domains(), &base);
            (peak > LN_ZERO).then_some(())?;
            let mut table: Vec<f64> = factor.table.iter().map(|ln| ln - peak).collect();
            let axes = factor.strides(domains).map(|(var, stride)| (places[&var], stride));
            for (at, stride) in axes.clone() {
                let gains = gains_in(factor, all[at].var, base[at], domains);
                let runs = table.chunks_exact_mut(stride).zip(gains.iter().cycle());
                runs.for_each(|(run, gain)| run.iter_mut().for_each(|entry| *entry -= gain));
            }
            let mut hard = table.clone();
            let is_summed = scope.iter().all(|&at| at >= self.members.len());
            for (entry, (at, stride)) in (0..table.len())
                .filter(|_| is_summed)
                .flat_map(|it| axes.clone().map(move |axis| (it, axis)))
            {
                let state = entry / stride % all[at].gains.len();
                let reset = table[entry - state * stride + base[at] * stride];
                let ln_epsilon = table[entry] + all[at].gains[state] - reset;
                if hard[entry] > LN_ZERO && ln_epsilon < LN_TINY {
                    hard[entry] = LN_ZERO;
                    epsilons[at][state] = ln_epsilon.exp().max(epsilons[at][state]);
                }
            }
            self.model.push(Factor { scope: &scope, table: &hard });
        }
        self.slack = epsilons.iter().map(|row| row.iter().sum::<f64>().ln_1p()).sum();
        Some(self)
    }

    /// The states with every variable at its base.
    pub fn base(&self) -> Vec<State> {
        self.members.iter().chain(&self.summed).map(|member| member.base).collect()
    }

    /// Where the part of `factor` starts that has the members at `states`.
    pub fn offset(&self, factor: Factor, states: &[State]) -> usize {
        let fixed = factor.strides(self.model.domains()).filter(|it| it.0 < self.members.len());
        fixed.map(|(member, stride)| states[member] * stride).sum()
    }

    /// Each weight of a factor, divided by the one that has the members at their base instead.
    pub fn ratios(&self, index: usize) -> Vec<f64> {
        let (factor, domains) = (self.model.factor(index), self.model.domains());
        let reset = |entry: usize, (var, stride): (Var, usize)| match self.members.get(var) {
            Some(member) => entry - entry / stride % domains[var] * stride + member.base * stride,
            None => entry,
        };
        let ratio = |(entry, ln): (usize, &f64)| {
            larger(ln - factor.table[factor.strides(domains).fold(entry, reset)], LN_ZERO).exp()
        };
        factor.table.iter().enumerate().map(ratio).collect()
    }
}
