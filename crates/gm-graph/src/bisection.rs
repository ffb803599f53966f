//! Balanced bisection of a hypergraph with few cut edges, after Fiduccia and Mattheyses (1982).
//!
//! Each start grows one side breadth first. A pass then moves every vertex at most once, always the
//! one that uncuts the most edges, and returns to the best cut that it saw.

use std::collections::BinaryHeap;

use gm_core::Rng;
use rand::RngExt;

use crate::constants::{PATIENCE, SMALLER_SIDE};

/// Vertices, and edges that may join any number of them.
pub(crate) struct Hypergraph {
    /// The edges at each vertex.
    edges_at: Vec<Vec<usize>>,
    /// The vertices of each edge.
    pins: Vec<Vec<usize>>,
}

impl Hypergraph {
    pub fn new(edges_at: Vec<Vec<usize>>, edge_count: usize) -> Self {
        let mut pins = vec![Vec::new(); edge_count];
        for (vertex, edges) in edges_at.iter().enumerate() {
            edges.iter().for_each(|&edge| pins[edge].push(vertex));
        }
        Self { edges_at, pins }
    }

    /// The side, 0 or 1, of each of at least two vertices in the best of `starts` bisections.
    pub fn bisect(&self, starts: usize, rng: &mut Rng) -> Vec<usize> {
        let attempt = |_| {
            let mut split = Split::grown(self, rng.random_range(0..self.edges_at.len()));
            while split.improve() {}
            split
        };
        (0..starts).map(attempt).min_by_key(|split| split.cut).expect("at least one start").sides
    }

    pub fn is_cut(&self, edge: usize, sides: &[usize]) -> bool {
        self.pins[edge].windows(2).any(|pair| sides[pair[0]] != sides[pair[1]])
    }
}

struct Split<'a> {
    graph: &'a Hypergraph,
    sides: Vec<usize>,
    sizes: [usize; 2],
    /// For each edge, its vertices on either side.
    counts: Vec<[usize; 2]>,
    cut: usize,
}

impl<'a> Split<'a> {
    /// Side 1 is the half of the vertices that is nearest to `seed`.
    fn grown(graph: &'a Hypergraph, seed: usize) -> Self {
        let count = graph.edges_at.len();
        let counts = graph.pins.iter().map(|pins| [pins.len(), 0]).collect();
        let mut split = Self { graph, sides: vec![0; count], sizes: [count, 0], counts, cut: 0 };
        let mut queue = std::collections::VecDeque::new();
        let mut restarts = (seed..count).chain(0..seed);
        while split.sizes[1] < count / 2 {
            let vertex = queue.pop_front().or_else(|| restarts.next()).expect("half is left");
            if split.sides[vertex] == 0 {
                let fresh = graph.edges_at[vertex].iter().filter(|&&e| split.counts[e][1] == 0);
                queue.extend(fresh.flat_map(|&edge| &graph.pins[edge]));
                split.flip(vertex);
            }
        }
        split
    }

    /// How many fewer edges are cut once `vertex` changes sides.
    fn gain(&self, vertex: usize) -> isize {
        let side = self.sides[vertex];
        let gain = |&edge: &usize| {
            let counts = self.counts[edge];
            isize::from(counts[side] == 1) - isize::from(counts[1 - side] == 0)
        };
        self.graph.edges_at[vertex].iter().map(gain).sum()
    }

    fn flip(&mut self, vertex: usize) {
        self.cut = self.cut.strict_sub_signed(self.gain(vertex));
        let side = self.sides[vertex];
        self.sides[vertex] = 1 - side;
        let shift = |counts: &mut [usize; 2]| {
            counts[side] -= 1;
            counts[1 - side] += 1;
        };
        shift(&mut self.sizes);
        self.graph.edges_at[vertex].iter().for_each(|&edge| shift(&mut self.counts[edge]));
    }

    /// One pass. True if it lowered the cut.
    fn improve(&mut self) -> bool {
        let count = self.sides.len();
        let smallest = ((count as f64 * SMALLER_SIDE) as usize).max(1);
        // Among equal gains the latest touched goes first, which moves neighbourhoods together.
        let mut queues = [BinaryHeap::new(), BinaryHeap::new()];
        (0..count).for_each(|v| queues[self.sides[v]].push((self.gain(v), 0, v)));
        let mut is_moved = vec![false; count];
        let mut moves = Vec::new();
        let (mut best_cut, mut best_moves) = (self.cut, 0);
        while moves.len() < best_moves + PATIENCE {
            let open = (0..2).filter(|&side| self.sizes[side] > smallest);
            let side = open.max_by_key(|&side| queues[side].peek().copied());
            let Some((gain, _, vertex)) = side.and_then(|side| queues[side].pop()) else { break };
            if is_moved[vertex] || gain != self.gain(vertex) {
                continue;
            }
            let from = self.sides[vertex];
            self.flip(vertex);
            is_moved[vertex] = true;
            moves.push(vertex);
            if self.cut < best_cut {
                (best_cut, best_moves) = (self.cut, moves.len());
            }
            for &edge in &self.graph.edges_at[vertex] {
                if self.counts[edge][from] <= 1 || self.counts[edge][1 - from] <= 2 {
                    for &other in self.graph.pins[edge].iter().filter(|&&other| !is_moved[other]) {
                        queues[self.sides[other]].push((self.gain(other), moves.len(), other));
                    }
                }
            }
        }
        moves[best_moves..].iter().for_each(|&vertex| self.flip(vertex));
        best_moves > 0
    }
}
