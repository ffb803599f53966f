//! The rules that look at one factor.

use gm_core::kernel::{Elimination, MAX, SUM};
use gm_core::math::argmax;
use gm_core::{Budget, Factor, LN_ZERO, State, Var, table_entries};

use super::rewriter::Rewriter;
use crate::constants::{ERROR_SHARE, MAX_SCANNED_DEGREE, SPLIT_ROUNDING};
use crate::lift::Step;

impl<'a> Rewriter<'a> {
    pub fn inspect(&mut self, index: usize) {
        let Some(factor) = self.factors[index] else { return };
        let has_zeros = factor.table.contains(&LN_ZERO);
        if has_zeros && self.exclude_unsupported(factor) {
            return;
        }
        let _is_gone = self.split_off_an_axis(index, factor)
            || self.join_a_neighbour(index, factor)
            || has_zeros && self.replace_a_copy(index, factor);
    }

    /// Combines `inputs` over `axes`, and eliminates the axes that are not in `keep`.
    pub fn combine(
        &self,
        inputs: &[Factor],
        axes: &[Var],
        keep: &'a [Var],
        weight: f64,
    ) -> Factor<'a> {
        let table =
            self.arena.alloc_slice_fill_copy(table_entries(&self.domains, keep) as usize, 0.0);
        let step = Elimination { axes, keep, weight };
        step.run(&self.domains, inputs, table, &Budget::unlimited()).expect("no limit is set");
        Factor { scope: keep, table }
    }

    fn exclude_unsupported(&mut self, factor: Factor) -> bool {
        let mut supports = std::mem::take(&mut self.supports);
        supports.revise(factor, &self.domains, LN_ZERO, |_, _| true);
        let mut found = false;
        for (var, state) in supports.unsupported(factor.scope) {
            self.exclude(var, state);
            found = true;
        }
        self.supports = supports;
        found
    }

    /// Looks for an axis `x` with `table(x, rest) = unary(x) + remainder(rest)`, or nearly so.
    fn split_off_an_axis(&mut self, index: usize, factor: Factor<'a>) -> bool {
        let (table, peak) = (factor.table, argmax(factor.table));
        let affordable = ERROR_SHARE * (self.allowance - self.error);
        for &var in factor.scope {
            let (states, inner) = (self.domains[var], self.stride(factor, var));
            let pivot = peak / inner % states;
            let unary = |state: State| table[peak - pivot * inner + state * inner] - table[peak];
            let agrees = |block: &[f64], state: State, slack: f64| {
                let pairs = block[state * inner..][..inner].iter().zip(&block[pivot * inner..]);
                pairs.map(|(&entry, &rest)| (entry, rest + unary(state))).all(|(entry, product)| {
                    let rounding = SPLIT_ROUNDING * (1.0 + entry.max(product).abs());
                    entry == product || (entry - product).abs() <= rounding + slack
                })
            };
            let splits_within = |slack: f64| {
                let mut blocks = table.chunks_exact(states * inner);
                blocks.all(|block| (0..states).all(|state| agrees(block, state, slack)))
            };
            if !splits_within(2.0 * affordable) {
                continue;
            }
            let (unary, remainder, error) = if splits_within(0.0) {
                let at =
                    |rest: usize| table[(rest / inner * states + pivot) * inner + rest % inner];
                let table = self.arena.alloc_slice_fill_with(table.len() / states, at);
                let remainder = Factor { scope: self.scope_without(factor, var), table };
                (&*self.arena.alloc_slice_fill_with(states, unary), remainder, 0.0)
            } else {
                self.envelope(factor, var)
            };
            if error <= affordable {
                self.error += error;
                self.remove(index);
                self.add_unary(var, unary);
                self.add(remainder);
                return true;
            }
        }
        false
    }

    /// A function of `var` and one of the rest whose sum is nowhere below the table, and the most by
    /// which it is above. Every state of `var` must have support.
    fn envelope(&self, factor: Factor<'a>, var: Var) -> (&'a [f64], Factor<'a>, f64) {
        let scope = self.arena.alloc_slice_copy(&[var]);
        let unary = self.combine(&[factor], factor.scope, scope, MAX);
        let negated: Vec<f64> = unary.table.iter().map(|peak| -peak).collect();
        let inputs = [factor, Factor { table: &negated, ..unary }];
        let remainder = self.combine(&inputs, factor.scope, self.scope_without(factor, var), MAX);
        let (states, inner) = (self.domains[var], self.stride(factor, var));
        let excess = |(at, &entry): (usize, &f64)| {
            let rest = remainder.table[at / inner / states * inner + at % inner];
            if rest == LN_ZERO { 0.0 } else { unary.table[at / inner % states] + rest - entry }
        };
        (unary.table, remainder, factor.table.iter().enumerate().map(excess).fold(0.0, f64::max))
    }

    fn join_a_neighbour(&mut self, index: usize, factor: Factor<'a>) -> bool {
        let within = |a: Factor, b: Factor| {
            a.scope.len() <= b.scope.len() && a.scope.iter().all(|var| b.scope.contains(var))
        };
        let scanned = factor.scope.iter().filter(|&&var| self.degrees[var] <= MAX_SCANNED_DEGREE);
        let mut others = scanned.flat_map(|&var| self.factors_of(var));
        let nests = |&(other, it): &_| other != index && (within(factor, it) || within(it, factor));
        let Some((other, _)) = others.find(nests) else { return false };
        drop(others);
        let pair = [self.remove(index), self.remove(other)];
        let scope = pair[usize::from(pair[1].scope.len() > pair[0].scope.len())].scope;
        self.add(self.combine(&pair, scope, scope, SUM));
        true
    }

    /// If a factor allows one state of a variable for each state of another that is no larger,
    /// rewrites the first variable's factors in terms of the second.
    fn replace_a_copy(&mut self, index: usize, factor: Factor<'a>) -> bool {
        let &[first, second] = factor.scope else { return false };
        let possible = factor.table.iter().filter(|&&entry| entry > LN_ZERO).count();
        // Every state has support, so equal counts mean a one-to-one relation.
        if possible != self.domains[first] || possible != self.domains[second] {
            return false;
        }
        let rank = |var: Var| (self.is_map[var], self.degrees[var]);
        let (copy, source) =
            if rank(first) < rank(second) { (first, second) } else { (second, first) };
        self.remove(index);
        let relation =
            factor.table.iter().map(|&entry| if entry > LN_ZERO { 0.0 } else { LN_ZERO });
        let relation =
            Factor { scope: factor.scope, table: self.arena.alloc_slice_fill_iter(relation) };
        if self.is_map[copy] {
            let step = Step::choose(copy, &[source], &[relation], &self.domains, &mut self.states);
            self.steps.push(step);
        }
        for old in self.take_factors_of(copy).into_iter().chain([factor]) {
            let mut axes = self.scope_without(old, copy).to_vec();
            if !axes.contains(&source) {
                axes.push(source);
            }
            let keep = self.arena.alloc_slice_copy(&axes);
            axes.push(copy);
            self.add(self.combine(&[old, relation], &axes, keep, MAX));
        }
        self.domains[copy] = 1;
        true
    }
}
