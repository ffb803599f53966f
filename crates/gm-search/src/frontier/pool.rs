//! Collects the candidates of one edge, and thins them to those that are worth keeping.

use gm_core::math::exp_in_place;
use gm_core::{LN_ZERO, Meter, Reservation, Stop};

use super::constants::{BEST_RIVALS, NEAREST_RIVALS};
use super::dominance::{Weighted, is_below, is_outweighed};
use super::sparse::Edge;

/// Plain weights are used only this close to the threshold, so that no underflow can matter.
const LINEAR_RANGE: f64 = 600.0;

/// How a candidate was made.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Origin {
    pub block: u32,
    /// The candidate of each child.
    pub parts: [u32; 2],
}

/// An assignment of the MAP variables below an edge and on it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    /// A bound on all its completions.
    pub bound: f64,
    pub context: u32,
    pub origin: Origin,
    /// Where its exact function of the context's entries starts.
    pub start: usize,
}

/// What decides whether a candidate is kept.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rules {
    /// Only completions above this are wanted.
    pub threshold: f64,
    /// The most candidates on one edge.
    pub width: usize,
    /// The nats that one replacement by a nearly dominating candidate may lose.
    pub slack: f64,
}

pub(super) struct Pool<'a> {
    edge: &'a Edge,
    rules: Rules,
    pub candidates: Vec<Candidate>,
    pub values: Vec<f64>,
    /// The highest bound of a candidate for which there was no room.
    pub dropped: f64,
    /// The number of candidates at which they are thinned next.
    limit: usize,
    pub memory: Reservation,
    reserved: usize,
}

impl<'a> Pool<'a> {
    pub fn new(edge: &'a Edge, rules: Rules, meter: &Meter) -> Result<Self, Stop> {
        Ok(Self {
            edge,
            rules,
            candidates: Vec::new(),
            values: Vec::new(),
            dropped: LN_ZERO,
            limit: 2 * rules.width + 16,
            memory: meter.budget().reserve(0.0)?,
            reserved: 0,
        })
    }

    /// A candidate needs a bound above this.
    #[inline]
    pub fn cutoff(&self) -> f64 {
        self.rules.threshold.max(self.dropped)
    }

    /// Adds a candidate with this function. Its `start` is set here.
    pub fn push(&mut self, new: Candidate, values: &[f64], meter: &mut Meter) -> Result<(), Stop> {
        // Thinning holds a second copy, and the lists have spare capacity.
        let needed = 3 * (size_of_val(&*self.candidates) + 8 * (self.values.len() + values.len()));
        if needed > self.reserved {
            self.memory.grow((needed - self.reserved) as f64)?;
            self.reserved = needed;
        }
        self.candidates.push(Candidate { start: self.values.len(), ..new });
        self.values.extend_from_slice(values);
        if self.candidates.len() < self.limit { Ok(()) } else { self.thin(meter) }
    }

    /// Leaves the best that nothing dominates, sorted by context and then by falling bound.
    pub fn thin(&mut self, meter: &mut Meter) -> Result<(), Stop> {
        let mut all = std::mem::take(&mut self.candidates);
        meter.spend_entries(30 * all.len())?;
        all.sort_unstable_by(|a, b| a.context.cmp(&b.context).then(b.bound.total_cmp(&a.bound)));
        let mut weights = Vec::new();
        for rivals in all.chunk_by(|a, b| a.context == b.context) {
            self.keep_undominated(rivals, &mut weights, meter)?;
        }
        if self.candidates.len() > self.rules.width {
            let mut ranked: Vec<usize> = (0..self.candidates.len()).collect();
            let bound = |index: &usize| self.candidates[*index].bound;
            let (best, first_dropped, _) = ranked
                .select_nth_unstable_by(self.rules.width, |a, b| bound(b).total_cmp(&bound(a)));
            self.dropped = self.dropped.max(bound(first_dropped));
            best.sort_unstable();
            self.candidates = best.iter().map(|&index| self.candidates[index]).collect();
        }
        let mut values = Vec::new();
        for candidate in &mut self.candidates {
            let start = std::mem::replace(&mut candidate.start, values.len());
            values.extend(&self.values[start..][..self.edge.entries(candidate.context).len()]);
        }
        self.values = values;
        Ok(())
    }

    fn keep_undominated(
        &mut self,
        rivals: &[Candidate],
        weights: &mut Vec<f64>,
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        let outside = &self.edge.outside[self.edge.entries(rivals[0].context)];
        let (len, first) = (outside.len(), self.candidates.len());
        if len == 1 || rivals.len() == 1 {
            self.candidates.push(rivals[0]);
            return Ok(());
        }
        let Rules { threshold, slack, .. } = self.rules;
        let is_linear = rivals[0].bound - threshold < LINEAR_RANGE;
        let function = |candidate: &Candidate| &self.values[candidate.start..][..len];
        weights.clear();
        let mut totals = Vec::new();
        for candidate in rivals {
            let kept = &self.candidates[first..];
            let own = kept.len();
            if is_linear {
                weights.truncate(own * len);
                weights.extend(
                    function(candidate).iter().zip(outside).map(|(f, h)| f + h - threshold),
                );
                exp_in_place(&mut weights[own * len..]);
                totals.truncate(own);
                totals.push(weights[own * len..].iter().sum());
            }
            let weighted =
                |at: usize| Weighted { entries: &weights[at * len..][..len], total: totals[at] };
            let best = own.min(BEST_RIVALS);
            let mut compared = 1;
            let nearest = own.saturating_sub(NEAREST_RIVALS).max(best)..own;
            let is_needless = (0..best).chain(nearest).any(|rival| {
                compared += 1;
                is_below(function(candidate), function(&kept[rival]), slack)
                    || is_linear && is_outweighed(weighted(own), weighted(rival), 1.0)
            });
            meter.spend_entries(compared * (4 + len))?;
            if !is_needless {
                self.candidates.push(*candidate);
            }
        }
        Ok(())
    }
}
