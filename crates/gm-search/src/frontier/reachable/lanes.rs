//! Many partial assignments side by side, one in each bit of a list of words.
//!
//! A variable is a few *planes*: one list of words for each bit of its state. A table is then read
//! for 64 assignments by a few logical operations, and for 512 by as many vector instructions. An
//! assignment that can go on in several ways keeps its lane for the first, and gets a lane in a copy
//! of its word for each other.

use gm_core::simd::vectorized;
use gm_core::{Factor, LN_ZERO, State, Var};

pub(super) const WORD: usize = u64::BITS as usize;

/// The states of one variable in all lanes.
#[derive(Clone, Debug)]
pub(super) enum Column {
    Constant(State),
    Planes(Vec<Vec<u64>>),
}

/// The number of planes of a variable with this many states.
pub(super) fn plane_count(states: usize) -> usize {
    states.next_power_of_two().ilog2() as usize
}

pub(super) struct Lanes<'a> {
    domains: &'a [usize],
    /// For each variable. Only those that are held have planes.
    pub columns: Vec<Column>,
    /// The variables that have planes.
    pub held: Vec<Var>,
    /// The lanes that are in use.
    pub alive: Vec<u64>,
    /// For each word, the one at the start of the stage of which it is a copy.
    pub sources: Vec<u32>,
    /// For each lane, the log weight that it has gathered in this stage.
    pub weights: Vec<[f64; WORD]>,
    /// For each state of the next variable, the lanes that can take it.
    allowed: Vec<u64>,
    spare: Vec<Vec<u64>>,
    /// The words that were read or written, until the caller takes the count.
    pub touched: usize,
}

impl<'a> Lanes<'a> {
    /// One lane, with no variable placed.
    pub fn new(domains: &'a [usize]) -> Self {
        let mut lanes = Self {
            domains,
            columns: vec![Column::Constant(0); domains.len()],
            held: Vec::new(),
            alive: Vec::new(),
            sources: Vec::new(),
            weights: Vec::new(),
            allowed: Vec::new(),
            spare: Vec::new(),
            touched: 0,
        };
        lanes.restart(1);
        lanes
    }

    /// Starts a stage with this many lanes. The caller rewrites the planes.
    pub fn restart(&mut self, count: usize) {
        let words = count.div_ceil(WORD);
        let mask = |word: usize| u64::MAX >> (WORD * (word + 1)).saturating_sub(count);
        self.alive = (0..words).map(mask).collect();
        self.sources = (0..words as u32).collect();
        self.weights.clear();
        self.weights.resize(words, [0.0; WORD]);
    }

    /// What one word takes, with a variable of this many states to place.
    pub fn word_bytes(&self, states: usize) -> usize {
        let planes: usize = self.held.iter().map(|&var| plane_count(self.domains[var])).sum();
        size_of::<u64>() * (WORD + WORD + planes + self.spare.len() + 2 * states)
    }

    /// Frees the planes of a variable that nothing will read again.
    pub fn release(&mut self, var: Var) {
        if let Column::Planes(planes) =
            std::mem::replace(&mut self.columns[var], Column::Constant(0))
        {
            self.spare.extend(planes);
            self.held.retain(|&other| other != var);
        }
    }

    /// Finds the states of `var` that each lane can take under `tables`, whose last axis it is.
    pub fn allow<'t>(&mut self, var: Var, tables: impl Iterator<Item = Factor<'t>>) {
        let (words, states) = (self.alive.len(), self.domains[var]);
        let mut allowed = std::mem::take(&mut self.allowed);
        allowed.clear();
        (0..states).for_each(|_| allowed.extend_from_slice(&self.alive));
        for table in tables.filter(|own| own.table.contains(&LN_ZERO)) {
            self.touched += WORD * table.table.len();
            self.read(&table.scope[..table.scope.len() - 1], table.table, &mut |lanes, row| {
                for (own, _) in
                    allowed.chunks_exact_mut(words).zip(row).filter(|own| *own.1 == LN_ZERO)
                {
                    combine(own, lanes, |own, forbidden| own & !forbidden);
                }
            });
        }
        self.touched += 4 * allowed.len();
        self.allowed = allowed;
    }

    /// For each lane that is allowed several states, the word, the lanes in it and a further state.
    /// The first state of each lane stays allowed.
    pub fn branches(&mut self) -> Vec<Branch> {
        let (words, mut branches) = (self.alive.len(), Vec::new());
        let mut taken = self.buffer();
        taken.resize(words, 0);
        for (state, own) in self.allowed.chunks_exact_mut(words).enumerate() {
            if overlap(own, &taken) {
                for (word, (own, taken)) in own.iter_mut().zip(&taken).enumerate() {
                    if *own & taken != 0 {
                        branches.push(Branch { word, lanes: *own & taken, state });
                        *own &= !taken;
                    }
                }
            }
            combine(&mut taken, own, |taken, own| taken | own);
        }
        self.spare.push(taken);
        branches
    }

    /// Gives `var` the states that are allowed, and those of the `branches`.
    pub fn place(&mut self, var: Var, branches: &[Branch]) {
        let words = self.alive.len();
        let allowed = std::mem::take(&mut self.allowed);
        let mut used = allowed.chunks_exact(words).enumerate().filter(|own| overlap(own.1, own.1));
        let (first, lanes) = used.next().unwrap_or((0, &allowed[..words]));
        self.alive.copy_from_slice(lanes);
        let mut used = used.peekable();
        self.columns[var] = if used.peek().is_none() && branches.is_empty() {
            Column::Constant(first)
        } else {
            let mut planes: Vec<_> =
                (0..plane_count(self.domains[var])).map(|_| self.buffer()).collect();
            planes.iter_mut().for_each(|plane| plane.resize(words, 0));
            for (state, lanes) in [(first, lanes)].into_iter().chain(used) {
                combine(&mut self.alive, lanes, |alive, lanes| alive | lanes);
                for (_, plane) in
                    planes.iter_mut().enumerate().filter(|own| state >> own.0 & 1 == 1)
                {
                    combine(plane, lanes, |plane, lanes| plane | lanes);
                }
            }
            for (bit, plane) in planes.iter_mut().enumerate() {
                plane.extend(branches.iter().map(|own| spread(own.state, bit)));
            }
            self.copy_words(branches);
            self.held.push(var);
            Column::Planes(planes)
        };
        self.allowed = allowed;
    }

    fn copy_words(&mut self, branches: &[Branch]) {
        fn copy<T: Copy>(list: &mut Vec<T>, branches: &[Branch]) {
            branches.iter().for_each(|own| list.push(list[own.word]));
        }
        if branches.is_empty() {
            return;
        }
        for &var in &self.held {
            if let Column::Planes(planes) = &mut self.columns[var] {
                planes.iter_mut().for_each(|plane| copy(plane, branches));
            }
        }
        copy(&mut self.sources, branches);
        copy(&mut self.weights, branches);
        self.alive.extend(branches.iter().map(|own| own.lanes));
        self.touched += (WORD + 4 * self.held.len()) * (4 + branches.len());
    }

    /// Adds the entries of a table, all of whose variables are placed, to the lanes' weights.
    pub fn weigh(&mut self, table: Factor) {
        if table.table.iter().all(|&ln| ln == 0.0 || ln == LN_ZERO) {
            return;
        }
        let mut weights = std::mem::take(&mut self.weights);
        self.read(table.scope, table.table, &mut |lanes, entry| {
            if entry[0] != 0.0 {
                for (weights, &lanes) in weights.iter_mut().zip(lanes).filter(|own| *own.1 != 0) {
                    set_bits(lanes).for_each(|lane| weights[lane] += entry[0]);
                }
            }
        });
        self.weights = weights;
    }

    /// Calls `visit` with sets of lanes and the row of `table` that their states of `axes` select.
    fn read(&mut self, axes: &[Var], table: &[f64], visit: &mut dyn FnMut(&[u64], &[f64])) {
        let row = axes.iter().fold(table.len(), |len, &var| len / self.domains[var]);
        let alive = std::mem::take(&mut self.alive);
        self.descend(&alive, axes, (table, row), visit);
        self.alive = alive;
    }

    /// Splits `lanes` by one axis after another, until all rows that are left are the same.
    fn descend(
        &mut self,
        lanes: &[u64],
        axes: &[Var],
        (table, row): (&[f64], usize),
        visit: &mut dyn FnMut(&[u64], &[f64]),
    ) {
        self.touched += 2 * lanes.len() + WORD;
        if table[row..] == table[..table.len() - row] {
            return visit(lanes, &table[..row]);
        }
        let (var, size) = (axes[0], table.len() / self.domains[axes[0]]);
        if let Column::Constant(state) = self.columns[var] {
            return self.descend(lanes, &axes[1..], (&table[state * size..][..size], row), visit);
        }
        let mut own = self.buffer();
        for (state, part) in table.chunks_exact(size).enumerate() {
            own.clear();
            own.extend_from_slice(lanes);
            let mut is_used = false;
            for (bit, plane) in self.planes(var).iter().enumerate() {
                let wanted = spread(state, bit);
                is_used = combine(&mut own, plane, |own, plane| own & !(plane ^ wanted));
            }
            self.touched += 2 * lanes.len();
            if is_used {
                self.descend(&own, &axes[1..], (part, row), visit);
            }
        }
        self.spare.push(own);
    }

    /// The planes of a variable, of which a constant has none.
    pub fn planes(&self, var: Var) -> &[Vec<u64>] {
        match &self.columns[var] {
            Column::Planes(planes) => planes,
            Column::Constant(_) => &[],
        }
    }

    fn buffer(&mut self) -> Vec<u64> {
        let mut buffer = self.spare.pop().unwrap_or_default();
        buffer.clear();
        buffer
    }
}

/// Lanes of one word that go on with another state as well.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    word: usize,
    pub lanes: u64,
    state: State,
}

/// One bit of a state, in all lanes.
#[inline]
fn spread(state: State, bit: usize) -> u64 {
    ((state >> bit & 1) as u64).wrapping_neg()
}

/// Replaces each word by `f` of it and the other's, and tells whether any bit is left.
#[inline]
fn combine(words: &mut [u64], others: &[u64], f: impl Fn(u64, u64) -> u64) -> bool {
    vectorized(
        #[inline(always)]
        || {
            let mut any = 0;
            for (word, &other) in words.iter_mut().zip(others) {
                *word = f(*word, other);
                any |= *word;
            }
            any != 0
        },
    )
}

#[inline]
fn overlap(a: &[u64], b: &[u64]) -> bool {
    vectorized(
        #[inline(always)]
        || a.iter().zip(b).fold(0, |any, (a, b)| any | a & b) != 0,
    )
}

#[inline]
pub(super) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lane
    })
}
