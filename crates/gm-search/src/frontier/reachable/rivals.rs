//! Finds a kept message that makes a new one needless, by the rule of [`dominance`].
//!
//! Such a rival nearly always has the same heaviest state, so messages are grouped by that. A group
//! is stored by state, and one pass over the new message then screens many rivals at once.
//!
//! [`dominance`]: crate::frontier::dominance

use gm_core::simd::vectorized;
use hashbrown::HashMap;

use super::constants::MOST_RIVALS;
use super::sweep::Entry;
use crate::frontier::dominance::{Weighted, is_outweighed};

/// The rivals that are screened together: the sums of as many fit the vector registers.
const BATCH: usize = 16;

type Batch = [f64; BATCH];

pub(super) struct Rivals {
    threshold: f64,
    /// A rival counts as this many times itself, so that rounding does not keep its equals.
    favour: f64,
    /// The size of each group, by its heaviest state.
    sizes: HashMap<u32, usize>,
    /// By group and state, each rival's mass there. The zeros at the end are left out.
    columns: HashMap<(u32, u32), Vec<Batch>>,
    /// The entries that were compared, until the caller takes the count.
    pub compared: usize,
    pub bytes: usize,
}

impl Rivals {
    pub fn new(threshold: f64, slack: f64) -> Self {
        let (sizes, columns) = (HashMap::new(), HashMap::new());
        Self { threshold, favour: slack.exp(), sizes, columns, compared: 0, bytes: 0 }
    }

    /// Adds a message with this `total`, unless one that came before makes it needless.
    pub fn admit(&mut self, message: &[Entry], total: f64) -> bool {
        let heavier =
            |a: &&Entry, b: &&Entry| a.mass.total_cmp(&b.mass).then(a.state.cmp(&b.state));
        let group = message.iter().max_by(heavier).map_or(0, |entry| entry.state);
        let size = self.sizes.get(&group).copied().unwrap_or(0);
        if size > 0 && self.is_needless(message, total, (group, size)) {
            return false;
        }
        if size < MOST_RIVALS {
            self.sizes.insert(group, size + 1);
            for entry in message {
                let column = self.columns.entry((group, entry.state)).or_default();
                let before = column.capacity();
                column.resize(size / BATCH + 1, [0.0; BATCH]);
                column[size / BATCH][size % BATCH] = self.favour * entry.mass;
                self.bytes += (column.capacity() - before) * (size_of::<Batch>() + 24);
            }
        }
        true
    }

    fn is_needless(&mut self, message: &[Entry], total: f64, (group, size): (u32, usize)) -> bool {
        let column =
            |entry: &Entry| self.columns.get(&(group, entry.state)).map_or(&[][..], |own| own);
        let columns: Vec<&[Batch]> = message.iter().map(column).collect();
        let masses: Vec<f64> = message.iter().map(|entry| entry.mass).collect();
        let (own, mut other) = (Weighted { entries: &masses, total }, Vec::new());
        let threshold = self.threshold;
        (0..size.div_ceil(BATCH)).any(|batch| {
            self.compared += BATCH * masses.len();
            let Screen { totals, excess, hopeful } = screen(own, &columns, batch, threshold);
            (0..BATCH).filter(|&rival| hopeful[rival]).any(|rival| {
                self.compared += BATCH * masses.len();
                other.clear();
                other
                    .extend(columns.iter().map(|own| own.get(batch).map_or(0.0, |own| own[rival])));
                let other = Weighted { entries: &other, total: totals[rival] };
                excess[rival] == 0.0 || is_outweighed(own, other, threshold)
            })
        })
    }
}

/// For each rival of a batch, on the states of the new message.
struct Screen {
    totals: Batch,
    /// The new message's mass on the states where it is the heavier.
    excess: Batch,
    /// Whether the tangents at `c = 0` and `c = 1` leave room for a `c` that makes it needless.
    hopeful: [bool; BATCH],
}

#[inline]
fn screen(own: Weighted, columns: &[&[Batch]], batch: usize, threshold: f64) -> Screen {
    vectorized(
        #[inline(always)]
        || {
            let [mut totals, mut excess, mut cover] = [[0.0; BATCH]; 3];
            for (&mass, column) in own.entries.iter().zip(columns) {
                let others = column.get(batch).unwrap_or(&[0.0; BATCH]);
                for rival in 0..BATCH {
                    let is_heavier = mass > others[rival];
                    totals[rival] += others[rival];
                    excess[rival] += if is_heavier { mass } else { 0.0 };
                    cover[rival] += if is_heavier { others[rival] } else { 0.0 };
                }
            }
            let hopeful = std::array::from_fn(|rival| {
                let room = (threshold - excess[rival]) * (totals[rival] - threshold);
                let need = (own.total - threshold) * (threshold - cover[rival]);
                (excess[rival] == 0.0) | (totals[rival] > own.total) & (need <= room)
            });
            Screen { totals, excess, hopeful }
        },
    )
}
