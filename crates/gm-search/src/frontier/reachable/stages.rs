//! The backward pass: bounds every state, and keeps only what tells states and decisions apart.
//!
//! The bound `V` of a state is its value if each decision could see the state before it. A path's
//! *share* is its weight times `V(to) / V(from)`. So the search can use plain numbers, and the sum
//! of a message is its bound as a share of the root's.
//!
//! States that cannot reach the evidence go, and states with equal shares become one. Most decisions
//! do the same to a state, as an action does whose precondition fails, and that is stored once.

use gm_core::math::{exp_in_place, larger};
use gm_core::{Budget, LN_ZERO, Reservation, Stop};

use super::constants::LEAST_SHARE;
use super::interner::{Interner, Lists};
use super::listing::{Decisions, ListedStage, Path};

/// Stands for each decision that a state does not list. It sorts after them.
pub(super) const USUAL: u32 = u32::MAX;

/// A path's target and share. A share of 0 says that the decision leads nowhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Move {
    pub decision: u32,
    pub to: u32,
    share_bits: u64,
}

impl Move {
    #[inline]
    pub fn share(self) -> f64 {
        f64::from_bits(self.share_bits)
    }
}

/// The moves of one decision after another.
#[inline]
pub(super) fn runs(moves: &[Move]) -> impl Iterator<Item = &[Move]> {
    moves.chunk_by(|a, b| a.decision == b.decision)
}

#[inline]
pub(super) fn total_share(moves: &[Move]) -> f64 {
    moves.iter().map(|own| own.share()).sum()
}

pub(super) struct Stage {
    /// The moves of each state, sorted by decision.
    pub moves: Lists<Move>,
    pub decisions: Decisions,
    _memory: Reservation,
}

impl Stage {
    /// The moves that a state lists, and those of every other decision.
    #[inline]
    pub fn moves_of(&self, state: u32) -> (&[Move], &[Move]) {
        let moves = self.moves.get(state);
        let usual = moves.iter().rev().take_while(|own| own.decision == USUAL).count();
        moves.split_at(moves.len() - usual)
    }

    /// The highest total share of one decision.
    pub fn best_share(&self, state: u32) -> f64 {
        runs(self.moves.get(state)).map(total_share).fold(0.0, larger)
    }

    /// Multiplies each share by a `factor` of its two states.
    pub fn scale(&mut self, factor: impl Fn(u32, u32) -> f64) {
        for from in 0..self.moves.len() as u32 {
            for own in self.moves.get_mut(from).iter_mut().filter(|own| own.share() > 0.0) {
                own.share_bits = larger(own.share() * factor(from, own.to), LEAST_SHARE).to_bits();
            }
        }
    }

    #[inline]
    pub fn moves_under(&self, state: u32, decision: u32) -> &[Move] {
        let (listed, usual) = self.moves_of(state);
        let rest = &listed[listed.partition_point(|own| own.decision < decision)..];
        let count = rest.iter().take_while(|own| own.decision == decision).count();
        if count == 0 { usual } else { &rest[..count] }
    }
}

/// For each listed state, its log bound and its number among those that are kept.
struct Bounds {
    ln_values: Vec<f64>,
    numbers: Vec<u32>,
}

/// The stages, and the log bound of the one state that they start from.
pub(super) fn bound(listed: Vec<ListedStage>, budget: &Budget) -> Result<(Vec<Stage>, f64), Stop> {
    let mut bounds = Bounds { ln_values: vec![0.0], numbers: vec![0] };
    let mut stages = Vec::with_capacity(listed.len());
    for ListedStage { states, paths, decisions, memory: _listed } in listed.into_iter().rev() {
        let _scratch = budget.reserve((64 * paths.len() + 48 * states) as f64)?;
        let (mut paths, ends) = by_state(paths, states, &bounds);
        let mut own = Bounds { ln_values: vec![LN_ZERO; states], numbers: vec![0; states] };
        let (mut interner, mut row) = (Interner::new(), Row::default());
        for (state, start) in (0..states).zip([0].into_iter().chain(ends.iter().copied())) {
            if state % 256 == 0 {
                budget.check()?;
            }
            if start < ends[state] {
                own.ln_values[state] = row.load(&mut paths[start..ends[state]]);
                own.numbers[state] = interner.number(row.shortened(decisions.len()));
            }
        }
        let moves = interner.lists;
        let memory = budget.reserve((moves.bytes() + decisions.bytes()) as f64)?;
        stages.push(Stage { moves, decisions, _memory: memory });
        bounds = own;
    }
    stages.reverse();
    Ok((stages, bounds.ln_values[0]))
}

/// The paths that lead somewhere, sorted by state and with their targets' bounds, and where each
/// state's paths end.
fn by_state(mut paths: Vec<Path>, states: usize, next: &Bounds) -> (Vec<Path>, Vec<usize>) {
    paths.retain(|path| next.ln_values[path.to as usize] > LN_ZERO);
    let mut places = vec![0; states + 1];
    paths.iter().for_each(|path| places[path.from as usize + 1] += 1);
    (0..states).for_each(|state| places[state + 1] += places[state]);
    let mut sorted = vec![Path::default(); paths.len()];
    for path in paths {
        let (to, place) = (path.to as usize, &mut places[path.from as usize]);
        let ln_weight = path.ln_weight + next.ln_values[to];
        sorted[*place] = Path { to: next.numbers[to], ln_weight, ..path };
        *place += 1;
    }
    (sorted, places)
}

/// The moves of one state.
#[derive(Default)]
struct Row {
    weights: Vec<f64>,
    moves: Vec<Move>,
    short: Vec<Move>,
}

impl Row {
    /// Takes the paths of a state, and returns its log bound.
    fn load(&mut self, paths: &mut [Path]) -> f64 {
        if !paths.is_sorted_by_key(|path| path.decision) {
            paths.sort_unstable_by_key(|path| path.decision);
        }
        for run in paths.chunk_by_mut(|a, b| a.decision == b.decision).filter(|run| run.len() > 1) {
            run.sort_unstable_by_key(|path| path.to);
        }
        let peak = paths.iter().map(|path| path.ln_weight).fold(LN_ZERO, larger);
        self.weights.clear();
        self.weights.extend(paths.iter().map(|path| path.ln_weight - peak));
        exp_in_place(&mut self.weights);
        self.moves.clear();
        let (mut best, mut total) = (0.0, 0.0);
        for (&Path { decision, to, .. }, &weight) in paths.iter().zip(&self.weights) {
            let last = self.moves.last_mut().filter(|last| last.decision == decision);
            total = if last.is_some() { total + weight } else { weight };
            best = larger(best, total);
            match last.filter(|last| last.to == to) {
                Some(last) => last.share_bits = (last.share() + weight).to_bits(),
                None => self.moves.push(Move { decision, to, share_bits: weight.to_bits() }),
            }
        }
        for own in &mut self.moves {
            own.share_bits = larger(own.share() / best, LEAST_SHARE).to_bits();
        }
        peak + best.ln()
    }

    /// The moves, with what most of the stage's `decisions` do listed only once.
    fn shortened(&mut self, decisions: usize) -> &[Move] {
        let runs = || runs(&self.moves);
        let is_alike = |a: &[Move], b: &[Move]| {
            let effect = |own: &Move| (own.to, own.share_bits);
            a.iter().map(effect).eq(b.iter().map(effect))
        };
        // Boyer and Moore's vote finds the majority, if there is one.
        let (usual, _) = runs().fold((&self.moves[..0], 0), |(leader, lead), run| match lead {
            0 => (run, 1),
            _ if is_alike(leader, run) => (leader, lead + 1),
            _ => (leader, lead - 1),
        });
        if 2 * runs().filter(|run| is_alike(usual, run)).count() <= decisions {
            return &self.moves;
        }
        let nowhere = |decision| Move { decision, to: 0, share_bits: 0 };
        self.short.clear();
        let mut next = 0;
        for run in runs() {
            self.short.extend((next..run[0].decision).map(nowhere));
            next = run[0].decision + 1;
            if !is_alike(usual, run) {
                self.short.extend_from_slice(run);
            }
        }
        self.short.extend((next..decisions as u32).map(nowhere));
        self.short.extend(usual.iter().map(|&own| Move { decision: USUAL, ..own }));
        &self.short
    }
}
