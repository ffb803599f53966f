//! Depth-first branch and bound over the MAP nodes, with an explicit stack.
//!
//! Each node is solved against a *threshold*: the value that it must exceed to matter. Its result
//! is an interval that either lies at or below the threshold, or is as narrow as the goal asks.
//! Both kinds are cached. (The paper's listing caches the value of a pruned node as if it were
//! exact, which can lose the optimum.)

use gm_core::math::{argmax, larger, largest};
use gm_core::{Interval, LN_ZERO, Reservation, State, Stop};

use super::cache::Cache;
use super::claims::Claims;
use super::constants::{CACHE_WORK, CUSTOM_BOUND_WORK, REPORT_WORK, SHARED_NODES, SHARED_PATHS};
use super::heuristic::{AndOrTree, Heuristic};
use super::monitor::Monitor;
use super::node::{Node, ROOT};
use super::outcome::{Goal, Outcome, round_up};
use super::path::{Key, Path};
use super::solutions::{Solution, Solutions};
use super::space::{Guide, Space};
use super::sums::Sums;

/// An OR node on the path, with the AND node below it.
#[derive(Clone, Copy)]
struct Frame {
    key: Option<Key>,
    /// The monitor's work when the node was entered.
    entered_at: u64,
    threshold: f64,
    /// The heuristic, or a cached upper bound if that is lower.
    ceiling: f64,
    /// Over the states that are finished. Once the node is left, its result.
    best: Outcome,
    /// The child that is being solved.
    child: usize,
    /// The edge weight plus the children solved so far.
    solved: Interval,
    /// The heuristic of this node's later siblings.
    later: f64,
    /// The value of everything outside this subtree, once all of that is solved.
    outside: Interval,
    /// While all threads walk this node: into how many paths the spine has branched above it.
    shared: Option<u32>,
}

pub(crate) struct Search<'a> {
    path: Path<'a>,
    frames: Vec<Frame>,
    /// For each node and state: its edge weight, and its bound or `-inf` once it has been tried.
    weights: Vec<f64>,
    bounds: Vec<f64>,
    /// For each node and state of its parent: its heuristic.
    heuristics: Vec<f64>,
    /// For each node, the number of leaves below it. Each leaf gets an equal share of the goal's
    /// margin and gap.
    leaves: Vec<f64>,
    margin: f64,
    gap: f64,
    caches: Vec<Cache<Key, Outcome>>,
    pub solutions: Solutions,
    /// The states on the path by variable, for a heuristic from outside.
    assignment: Vec<State>,
    sums: Sums,
    pub monitor: Monitor<'a>,
    /// The work before which no solution is reported, as that takes time for each variable.
    next_report: u64,
    _reservation: Reservation,
}

impl<'a> Search<'a> {
    pub fn new(space: &'a Space<'a>, sums: Sums, monitor: Monitor<'a>) -> Result<Self, Stop> {
        let count = space.nodes.len();
        let _reservation = monitor.budget.reserve(space.search_bytes())?;
        let mut leaves = vec![0.0; count];
        for (index, node) in space.nodes.iter().enumerate().rev() {
            leaves[index] =
                if node.is_map { leaves[node.children.clone()].iter().sum() } else { 0.0 };
            leaves[index] = larger(leaves[index], 1.0);
        }
        let frame = Frame {
            key: None,
            entered_at: 0,
            threshold: LN_ZERO,
            ceiling: f64::INFINITY,
            best: Outcome::at_most(LN_ZERO),
            child: 0,
            solved: Interval::UNKNOWN,
            later: 0.0,
            outside: Interval::exact(0.0),
            shared: None,
        };
        Ok(Self {
            path: Path::new(space, monitor.budget)?,
            frames: vec![frame; count],
            weights: vec![0.0; space.row_entries],
            bounds: vec![0.0; space.row_entries],
            heuristics: vec![0.0; space.parent_row_entries],
            leaves,
            margin: 0.0,
            gap: 0.0,
            caches: std::iter::repeat_with(Cache::default).take(count).collect(),
            solutions: Solutions::default(),
            assignment: match space.guide {
                Guide::MiniBuckets(_) => Vec::new(),
                Guide::Custom(..) => vec![0; space.node_of.len()],
            },
            sums,
            monitor,
            next_report: 0,
            _reservation,
        })
    }

    /// Searches until `goal` is met or the monitor stops, and returns the upper bound that is proved.
    ///
    /// With `claims`, that bound leaves out the subproblems that other threads have taken.
    pub fn run(&mut self, goal: Goal, claims: Option<&Claims>) -> f64 {
        (self.margin, self.gap) = (goal.margin / self.leaves[ROOT], goal.gap / self.leaves[ROOT]);
        self.next_report = 0;
        self.frames[ROOT].shared = claims.map(|_| 1);
        let mut current = ROOT;
        let bound = self.path.space.upper_bound;
        self.frames[ROOT].threshold = goal.threshold;
        self.frames[ROOT].best = Outcome::at_most(LN_ZERO);
        self.frames[ROOT].ceiling = bound;
        self.expand(ROOT, 0.0);
        let mut is_open = self.next_state(ROOT);
        loop {
            if is_open {
                if let Some(child) = self.next_child(current, claims) {
                    current = child;
                }
                is_open = self.next_state(current);
            } else {
                let outcome = self.leave(current);
                if current == ROOT {
                    break;
                }
                current = self.path.space.nodes[current].parent;
                self.absorb(current, outcome);
                is_open = true;
            }
        }
        self.report(ROOT);
        self.monitor.flush();
        self.frames[ROOT].best.value.upper
    }

    /// What a state of this node has to exceed. A stopped search prunes everything.
    #[inline(always)]
    fn bar(&self, node: usize) -> f64 {
        let frame = &self.frames[node];
        // Off the spine the outside is unbounded, and the incumbent says nothing.
        match larger(self.monitor.lower_bound - frame.outside.upper, frame.best.value.lower) {
            _ if self.monitor.stop.is_some() => f64::INFINITY,
            LN_ZERO => frame.threshold,
            lower => larger(frame.threshold, lower + self.margin),
        }
    }

    /// Computes the edge weights of a node and the heuristics of its children, for all its states.
    #[inline(always)]
    fn expand(&mut self, node: usize, passing: f64) {
        match self.path.space.nodes[node].states {
            2 => self.score(node, passing, 2),
            states => self.score(node, passing, states),
        }
        if let Guide::Custom(tree, heuristic) = self.path.space.guide {
            self.ask(node, tree, heuristic);
        }
        if let Some(paths) = self.frames[node].shared {
            let (Node { row, states, .. }, bar) = (&self.path.space.nodes[node], self.bar(node));
            let open = self.bounds[*row..row + states].iter().filter(|&&bound| bound > bar).count();
            self.frames[node].shared = Some(paths.saturating_mul(open as u32));
        }
    }

    /// `passing` is the sum of the messages from below that pass this node.
    #[inline(always)]
    fn score(&mut self, index: usize, mut passing: f64, states: usize) {
        let nodes = &self.path.space.nodes;
        let node = &nodes[index];
        let weights = &mut self.weights[node.row..node.row + states];
        let bounds = &mut self.bounds[node.row..node.row + states];
        self.path.weigh(index, weights);
        bounds.copy_from_slice(weights);
        for (child, index) in nodes[node.children.clone()].iter().zip(node.children.clone()) {
            let is_last = index + 1 == node.children.end;
            let share =
                if is_last { passing } else { self.path.sum_messages(child.passing.clone()) };
            passing -= share;
            let heuristics = &mut self.heuristics[child.parent_row..child.parent_row + states];
            heuristics.fill(share);
            self.path.add_rows(child.landing.clone(), heuristics);
            bounds.iter_mut().zip(&*heuristics).for_each(|(bound, heuristic)| *bound += heuristic);
        }
    }

    /// Takes the heuristics of a node's children from outside, as its space has no messages.
    #[cold]
    fn ask(&mut self, index: usize, tree: &AndOrTree, heuristic: &dyn Heuristic) {
        let nodes = &self.path.space.nodes;
        let node = &nodes[index];
        // The states of the nodes further up were noted when their own children were expanded.
        if node.parent != ROOT {
            self.assignment[nodes[node.parent].var] = self.path.states[node.parent] as State;
        }
        for state in 0..node.states {
            if index != ROOT {
                self.assignment[node.var] = state;
            }
            let mut bound = self.weights[node.row + state];
            for child in &nodes[node.children.clone()] {
                let below = match bound {
                    LN_ZERO => LN_ZERO,
                    _ => tree.bound(heuristic, child.var, &self.assignment),
                };
                self.heuristics[child.parent_row + state] = below;
                bound += below;
                self.monitor.count(0, CUSTOM_BOUND_WORK);
            }
            self.bounds[node.row + state] = bound;
        }
    }

    /// Opens the most promising state that is left, unless none can clear the bar.
    #[inline(always)]
    fn next_state(&mut self, index: usize) -> bool {
        let nodes = &self.path.space.nodes;
        let (node, bar) = (&nodes[index], self.bar(index));
        let bounds = &mut self.bounds[node.row..node.row + node.states];
        let state = argmax(bounds);
        if bounds[state] <= bar || self.frames[index].ceiling <= bar {
            return false;
        }
        bounds[state] = LN_ZERO;
        self.path.states[index] = state as u32;
        let mut later = 0.0;
        for child in node.children.clone().rev() {
            self.frames[child].later = later;
            later += self.heuristics[nodes[child].parent_row + state];
        }
        let frame = &mut self.frames[index];
        frame.child = node.children.start;
        frame.solved = Interval::exact(self.weights[node.row + state]);
        true
    }

    /// Works through the children of the open state. Returns one that has to be searched, already
    /// expanded, or `None` once the state is finished.
    #[inline(always)]
    fn next_child(&mut self, index: usize, claims: Option<&Claims>) -> Option<usize> {
        let nodes = &self.path.space.nodes;
        loop {
            let Frame { child, solved, outside, .. } = self.frames[index];
            if child == nodes[index].children.end {
                self.complete(index);
                return None;
            }
            let state = self.path.states[index] as usize;
            let heuristic = self.heuristics[nodes[child].parent_row + state];
            let others = solved.upper + self.frames[child].later;
            let bar = self.bar(index);
            if others + heuristic <= bar || solved.lower == LN_ZERO {
                let best = &mut self.frames[index].best.value;
                best.upper = larger(best.upper, others + heuristic);
                return None;
            }
            let threshold = bar - others;
            let key = self.path.enter(child);
            let known = key.and_then(|key| self.caches[child].get(&key));
            let known = known.unwrap_or(Outcome::at_most(heuristic));
            let is_narrow =
                known.value.lower > LN_ZERO && known.value.gap() <= self.gap * self.leaves[child];
            if is_narrow || known.value.upper <= threshold {
                self.absorb(index, known);
                continue;
            }
            let is_last = child + 1 == nodes[index].children.end;
            let paths = self.frames[index].shared.filter(|_| is_last);
            let shared = paths.filter(|&paths| {
                paths < SHARED_PATHS && nodes[child].is_map && child < SHARED_NODES
            });
            if paths != shared
                && claims.is_some_and(|claims| !claims.take(self.path.states_above(child)))
            {
                self.absorb(index, Outcome::at_most(LN_ZERO));
            } else if !nodes[child].is_map {
                let outcome = self.sum(child, heuristic, threshold, known.value);
                if let Some(key) = key {
                    self.caches[child].insert(key, outcome, &mut self.path.memory);
                }
                self.absorb(index, outcome);
            } else {
                self.monitor.count(1, nodes[child].work);
                let frame = &mut self.frames[child];
                (frame.threshold, frame.ceiling) = (threshold, known.value.upper);
                // A shared node's result leaves out the work of others, so it must not be cached.
                (frame.shared, frame.key) = (shared, key.filter(|_| shared.is_none()));
                (frame.best, frame.entered_at) = (known, self.monitor.work());
                frame.best.value.upper = known.value.lower;
                frame.outside = if is_last { outside + solved } else { Interval::UNKNOWN };
                self.expand(child, heuristic - self.path.sum_messages(nodes[child].sent.clone()));
                return Some(child);
            }
        }
    }

    fn sum(&mut self, node: usize, heuristic: f64, threshold: f64, known: Interval) -> Outcome {
        let (goal, mut value) = ((threshold, self.gap), known);
        self.sums.narrow(&mut self.path, node, heuristic, goal, &mut value, &mut self.monitor);
        Outcome { value, solution: Solution::default(), solution_gap: round_up(value.gap()) }
    }

    /// Adds the result of its current child to a node's open state.
    #[inline(always)]
    fn absorb(&mut self, node: usize, outcome: Outcome) {
        let frame = &mut self.frames[node];
        let child = frame.child;
        frame.solved = frame.solved + outcome.value;
        frame.child += 1;
        self.frames[child].best = outcome;
    }

    /// Finishes a state whose children all have results.
    #[inline(always)]
    fn complete(&mut self, node: usize) {
        let Frame { solved, best, outside, .. } = self.frames[node];
        self.frames[node].best.value.upper = larger(best.value.upper, solved.upper);
        if solved.lower < best.value.lower || solved.lower == LN_ZERO {
            return;
        }
        let children = &self.frames[self.path.space.nodes[node].children.clone()];
        let gap = children.iter().map(|child| f64::from(child.best.solution_gap)).sum();
        let Some(solution) = self.record(node).or_else(|| self.record_afresh(node)) else {
            let available = self.monitor.budget.free_bytes();
            self.monitor.stop = Some(Stop::Memory { needed: self.solutions.growth(), available });
            return;
        };
        let best = &mut self.frames[node].best;
        (best.value.lower, best.solution, best.solution_gap) =
            (solved.lower, solution, round_up(gap));
        if outside.lower > LN_ZERO && self.monitor.work() >= self.next_report {
            self.report(node);
        }
    }

    #[inline(always)]
    fn record(&mut self, node: usize) -> Option<Solution> {
        let children = self.frames[self.path.space.nodes[node].children.clone()].iter();
        let solutions = children.map(|child| child.best.solution);
        self.solutions.record(self.path.states[node], solutions, &mut self.path.memory)
    }

    /// Makes room by dropping the caches, with the solutions that only they refer to.
    #[cold]
    fn record_afresh(&mut self, node: usize) -> Option<Solution> {
        self.caches.iter_mut().for_each(Cache::clear);
        let results = self.frames.iter_mut().map(|frame| &mut frame.best).enumerate();
        let solved = results.filter(|(_, best)| best.value.lower > LN_ZERO);
        let mut roots: Vec<_> = solved.map(|(node, best)| (node, &mut best.solution)).collect();
        self.solutions.compact(self.path.space, &mut roots);
        self.record(node)
    }

    #[inline(always)]
    fn leave(&mut self, index: usize) -> Outcome {
        let node = &self.path.space.nodes[index];
        let untried = largest(&self.bounds[node.row..node.row + node.states]);
        let frame = &mut self.frames[index];
        let value = &mut frame.best.value;
        let upper = larger(value.upper, untried).min(frame.ceiling);
        *value = self.monitor.reconcile(Interval { upper, ..*value });
        if let Some(key) =
            frame.key.filter(|_| self.monitor.work() - frame.entered_at >= CACHE_WORK)
        {
            self.caches[index].insert(key, frame.best, &mut self.path.memory);
        }
        frame.best
    }

    /// Hands over the best solution of `node` with the path to it, if that beats the incumbent.
    fn report(&mut self, node: usize) {
        let (space, frame) = (self.path.space, &self.frames[node]);
        let value = frame.outside + frame.best.attained();
        if value.lower < self.monitor.progress.lower_bound() || value.lower == LN_ZERO {
            return;
        }
        let mut assignment = vec![0; space.node_of.len()];
        self.solutions.unfold(space, node, frame.best.solution, &mut assignment);
        let mut below = node;
        while below != ROOT {
            let above = space.nodes[below].parent;
            for sibling in space.nodes[above].children.start..below {
                let solution = self.frames[sibling].best.solution;
                self.solutions.unfold(space, sibling, solution, &mut assignment);
            }
            if above != ROOT {
                assignment[space.nodes[above].var] = self.path.states[above] as usize;
            }
            below = above;
        }
        if let Guide::MiniBuckets(buckets) = space.guide {
            buckets.complete(&mut assignment, |var| space.node_of[var] == ROOT);
        }
        self.monitor.progress.solution(&assignment, value);
        self.next_report = self.monitor.work() + REPORT_WORK * assignment.len() as u64;
    }
}
