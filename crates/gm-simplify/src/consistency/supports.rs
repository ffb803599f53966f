//! One revision: which states of a factor's variables have a non-zero entry among live states.

use gm_core::{Factor, State, Var};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Dead,
    Unsupported,
    Supported,
}

/// The outcome of the last revision, and room for the next.
#[derive(Debug, Default)]
pub(crate) struct Supports {
    /// The states of all axes, end to end.
    marks: Vec<Mark>,
    /// For each axis, its number of states and how many of them are unsupported.
    axes: Vec<(usize, usize)>,
    /// A bit for each axis with an unsupported state. No table that fits in memory has 64 axes.
    open_axes: u64,
    /// The entries and blocks of entries that were looked at.
    pub visits: u64,
}

impl Supports {
    /// Revises `factor`, whose entries up to `floor` count as zeros. False if no live one is left.
    pub fn revise(
        &mut self,
        factor: Factor<'_>,
        domains: &[usize],
        floor: f64,
        is_live: impl Fn(Var, State) -> bool,
    ) -> bool {
        self.marks.clear();
        self.axes.clear();
        (self.open_axes, self.visits) = (0, 0);
        for (axis, &var) in factor.scope.iter().enumerate() {
            let mut live = 0;
            self.marks.extend((0..domains[var]).map(|state| {
                let is_live = is_live(var, state);
                live += usize::from(is_live);
                if is_live { Mark::Unsupported } else { Mark::Dead }
            }));
            self.axes.push((domains[var], live));
            self.open_axes |= 1 << axis;
        }
        if factor.scope.is_empty() {
            factor.table[0] > floor
        } else {
            self.mark(0, 0, factor.table, floor)
        }
    }

    /// The live states that the last revision, of a factor over `scope`, left without support.
    pub fn unsupported<'s>(&'s self, scope: &'s [Var]) -> impl Iterator<Item = (Var, State)> + 's {
        let scope = if self.open_axes == 0 { &[] } else { scope };
        let axes = scope.iter().zip(&self.axes);
        let states = axes.flat_map(|(&var, &(size, _))| (0..size).map(move |state| (var, state)));
        states.zip(&self.marks).filter(|(_, mark)| **mark == Mark::Unsupported).map(|pair| pair.0)
    }

    /// Marks the states of the live non-zero entries of `table`, which spans the axes from `axis`
    /// on, and tells whether there is one. `start` is where that axis lies in `marks`.
    fn mark(&mut self, axis: usize, start: usize, table: &[f64], floor: f64) -> bool {
        let (size, is_last) = (self.axes[axis].0, axis + 1 == self.axes.len());
        let (len, mut is_possible) = (if is_last { 1 } else { table.len() / size }, false);
        for state in 0..size {
            let mark = self.marks[start + state];
            let has_no_news = mark == Mark::Supported && is_possible && self.open_axes >> axis <= 1;
            if mark == Mark::Dead || has_no_news {
                continue;
            }
            self.visits += 1;
            let has_entry = match is_last {
                true => table[state] > floor,
                false => self.mark(axis + 1, start + size, &table[state * len..][..len], floor),
            };
            if has_entry && mark == Mark::Unsupported {
                self.marks[start + state] = Mark::Supported;
                self.axes[axis].1 -= 1;
                self.open_axes &= !(u64::from(self.axes[axis].1 == 0) << axis);
            }
            is_possible |= has_entry;
            if is_possible && self.open_axes >> axis == 0 {
                break;
            }
        }
        is_possible
    }
}
