//! Lists the assignments of a block that no reset improves, and marks their states.
//!
//! An assignment is the set of its *moves* away from the base, which a depth-first search adds in a
//! fixed order of the members. A branch ends once its value, plus all that the later members can
//! gain, is below that of a subset of its moves, or in a closed block, of any assignment.

use gm_core::math::{larger, largest};
use gm_core::{LN_ZERO, State, Stop, Var};

use super::block::Block;
use super::constants::MARGIN;
use super::sparse_sum::SparseSum;
use super::suffix::suffix_gains;
use crate::context::Context;
use crate::work::FACTOR_WORK;

struct Move {
    member: usize,
    state: State,
    gain: f64,
    /// The value of this move alone. All values are relative to the base.
    alone: f64,
    /// The most that this member and the later ones can gain, and the later ones alone.
    gain_from: f64,
    gain_after: f64,
    /// The best value of an assignment with it that nothing was known to improve.
    peak: f64,
}

struct Node {
    /// The move that led here, and the next to try.
    last: Option<usize>,
    next: usize,
    /// The value, and the part of it that the factors without sum variables give.
    value: f64,
    direct: f64,
    /// The best value of a subset of the moves so far, and the sum of their gains.
    rival: f64,
    gains: f64,
}

pub struct Search<'a> {
    block: &'a Block,
    sum: SparseSum<'a>,
    /// The log of the sum at the base.
    ln_base: f64,
    /// By how much a reset must win.
    margin: f64,
    /// In a closed block, the best value so far, and the best with each member at its base.
    best: f64,
    base_peaks: Vec<f64>,
    states: Vec<State>,
    moves: Vec<Move>,
    path: Vec<Node>,
}

impl<'a> Search<'a> {
    /// Values each single move.
    pub fn new(
        block: &'a Block,
        mut sum: SparseSum<'a>,
        context: &mut Context,
    ) -> Result<Self, Stop> {
        let (states, margin) = (block.base(), block.slack + MARGIN);
        let ln_base = sum.ln_total(&states, context)?;
        let path =
            vec![Node { last: None, next: 0, value: 0.0, direct: 0.0, rival: 0.0, gains: 0.0 }];
        let (best, base_peaks) = (0.0, vec![0.0; block.members.len()]);
        let mut search =
            Self { block, sum, ln_base, margin, best, base_peaks, states, moves: Vec::new(), path };
        let mut least_losses = vec![f64::MAX; block.members.len()];
        for (member, own) in block.members.iter().enumerate() {
            for (state, &gain) in own.gains.iter().enumerate().filter(|it| it.0 != own.base) {
                let alone = search.value_with(member, state, context)?;
                least_losses[member] = least_losses[member].min(gain - alone);
                let (gain_from, gain_after, peak) = (0.0, 0.0, LN_ZERO);
                search.moves.push(Move { member, state, gain, alone, gain_from, gain_after, peak });
            }
        }
        // Large gains go first, so that little is left to gain, and large losses, which can bear it.
        let urgency = |member: usize| {
            let gain = largest(&block.members[member].gains);
            gain * (gain + least_losses[member])
        };
        search.moves.sort_by(|a, b| urgency(b.member).total_cmp(&urgency(a.member)));
        let same_member = |a: &Move, b: &Move| a.member == b.member;
        let order: Vec<usize> = search.moves.chunk_by(same_member).map(|it| it[0].member).collect();
        let gains = suffix_gains(block, &order, context)?;
        for (moves, gains) in search.moves.chunk_by_mut(same_member).zip(gains.windows(2)) {
            moves.iter_mut().for_each(|it| (it.gain_from, it.gain_after) = (gains[0], gains[1]));
        }
        Ok(search)
    }

    /// The states that are in no optimum, as far as the search has come.
    pub fn dominated(&self) -> impl Iterator<Item = (Var, State)> {
        let settled =
            self.path.first().map_or(self.moves.len(), |root| root.next.saturating_sub(1));
        let (members, floor) = (&self.block.members, self.best - self.margin);
        let moves = self.moves[..settled].iter().filter(move |it| it.peak < floor);
        let bases = members.iter().zip(&self.base_peaks);
        let bases = bases.filter(move |&(_, &peak)| self.path.is_empty() && peak < floor);
        let moves = moves.map(|it| (members[it.member].var, it.state));
        moves.chain(bases.map(|(member, _)| (member.var, member.base)))
    }

    pub fn run(&mut self, context: &mut Context) -> Result<(), Stop> {
        while let Some(node) = self.path.last() {
            context.spend(FACTOR_WORK)?;
            let can_win = |it: &Move| {
                node.value + it.gain_from >= larger(node.rival, self.best) - self.margin
            };
            let is_open = |it: &Move| self.block.is_closed || it.peak == LN_ZERO;
            if self.moves.get(node.next).is_some_and(can_win)
                && self.moves[node.next..].iter().chain(self.made()).any(is_open)
            {
                self.try_the_next_move(context)?;
            } else if let Some(last) = self.path.pop().and_then(|node| node.last) {
                let member = self.moves[last].member;
                self.states[member] = self.block.members[member].base;
            }
        }
        Ok(())
    }

    fn made(&self) -> impl Iterator<Item = &Move> {
        self.path.iter().filter_map(|node| Some(&self.moves[node.last?]))
    }

    fn try_the_next_move(&mut self, context: &mut Context) -> Result<(), Stop> {
        let node = self.path.last_mut().expect("a node to extend");
        node.next += 1;
        let (index, before, gains) = (node.next - 1, node.value, node.gains);
        let Move { member, state, gain, alone, gain_after, .. } = self.moves[index];
        let rival = larger(larger(node.rival, self.best), alone);
        let needed = rival - gain_after - self.margin;
        if self.states[member] != self.block.members[member].base || alone + gains < needed {
            return Ok(());
        }
        let step = self.direct_gain(member, state, context)?;
        if before + step < needed {
            return Ok(());
        }
        let direct = self.path[self.path.len() - 1].direct + step;
        let is_first = self.path.len() == 1;
        let value = if is_first { alone } else { self.value_with(member, state, context)? };
        if value < needed {
            return Ok(());
        }
        self.states[member] = state;
        let (rival, gains) = (larger(rival, value), gains + gain);
        self.path.push(Node { last: Some(index), next: index + 1, value, direct, rival, gains });
        if value >= rival - self.margin { self.mark_survivors(value, context) } else { Ok(()) }
    }

    /// Keeps the states of the current assignment, unless a single reset improves it.
    fn mark_survivors(&mut self, value: f64, context: &mut Context) -> Result<(), Stop> {
        if self.block.is_closed {
            self.best = larger(self.best, value);
            for (at, member) in self.block.members.iter().enumerate() {
                if self.states[at] == member.base {
                    self.base_peaks[at] = larger(self.base_peaks[at], value);
                }
            }
        } else if self.made().any(|it| it.peak == LN_ZERO) {
            for member in self.made().map(|it| it.member).collect::<Vec<_>>() {
                let base = self.block.members[member].base;
                if self.value_with(member, base, context)? > value + self.margin {
                    return Ok(());
                }
            }
        }
        for last in self.path.iter().filter_map(|node| node.last) {
            self.moves[last].peak = larger(self.moves[last].peak, value);
        }
        Ok(())
    }

    /// What a move changes in the factors without sum variables. The others can only fall.
    fn direct_gain(
        &mut self,
        member: usize,
        state: State,
        context: &mut Context,
    ) -> Result<f64, Stop> {
        let (model, factors) = (&self.block.model, self.sum.incidence.of(member));
        context.spend(FACTOR_WORK * factors.len() as f64)?;
        let direct = factors.iter().filter(|&&index| self.sum.is_direct(index));
        let total = |states: &[State]| -> f64 {
            direct.clone().map(|&index| model.factor(index).at(model.domains(), states)).sum()
        };
        let before = total(&self.states);
        let old = std::mem::replace(&mut self.states[member], state);
        let after = total(&self.states);
        self.states[member] = old;
        Ok(after - before)
    }

    /// The value of the current assignment with one member changed.
    fn value_with(
        &mut self,
        member: usize,
        state: State,
        context: &mut Context,
    ) -> Result<f64, Stop> {
        let direct =
            self.path[self.path.len() - 1].direct + self.direct_gain(member, state, context)?;
        let old = std::mem::replace(&mut self.states[member], state);
        let total = self.sum.ln_total(&self.states, context);
        self.states[member] = old;
        Ok(direct + total? - self.ln_base)
    }
}
