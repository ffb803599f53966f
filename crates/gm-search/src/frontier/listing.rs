//! Lists the blocks and terms of one cluster, depth first through the stages of its own variables.
//!
//! It leaves out zeros, MAP states whose bound does not beat the threshold, and sum states that are
//! negligible beside the threshold. So its time follows what it keeps, not the size of the cluster.

use gm_core::{Factor, LN_ZERO, Meter, Reservation, Stop};

use super::constants::READ_ENTRIES;
use super::reader::{Reader, Reading};
use super::source::Source;
use super::sparse::{Block, Edge, Sums};

/// What may be left out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cuts {
    /// Blocks whose bound is at most this, or else all but the best.
    pub threshold: Option<f64>,
    /// This much of the threshold's weight in each block, or else of its context's bound.
    pub ln_share: f64,
}

/// A term whose entries on the children's sides have no numbers yet.
pub(super) struct RawTerm {
    /// Its entry in the context above.
    pub entry: u32,
    /// The cluster's own factors and each child's message, and its place in each child's separator.
    pub reading: Reading,
}

pub(super) struct Listing {
    pub blocks: Vec<Block>,
    pub raw_terms: Vec<RawTerm>,
    /// The highest bound of MAP states that were left out.
    pub pruned: f64,
    /// The most weight that one block lost.
    pub lost: f64,
    pub memory: Reservation,
}

/// A stage: its number of joint states, and a reader of the bound after it.
type Stage<'a> = (usize, Reader<'a>);

struct Lister<'a, 'm> {
    cuts: Cuts,
    /// The number of states of the sum variables in the separator, and of the cluster's own.
    shared: usize,
    own: usize,
    /// The context in hand: its number, and its entries' sum states and outside bounds.
    context: u32,
    rows: Vec<(usize, f64)>,
    /// For the block in hand: the bound up to which a part is skipped, and how many were, how high.
    negligible: f64,
    skipped: (usize, f64),
    sums: Sums,
    listing: Listing,
    meter: &'a mut Meter<'m>,
}

/// Extends the edge above a cluster, whose entries have these indices into the separator's table.
pub(super) fn list(
    source: &Source,
    index: usize,
    (edge, keys): (&Edge, &[usize]),
    cuts: Cuts,
    meter: &mut Meter,
) -> Result<Listing, Stop> {
    let [mut map_stages, mut sum_stages] = stages(source, index);
    let [_, shared] = source.split(&source.tree.clusters()[index].separator);
    let memory = meter.budget().reserve(0.0)?;
    let (blocks, raw_terms) = (Vec::new(), Vec::new());
    let mut lister = Lister {
        cuts,
        shared: source.entries(&shared),
        own: sum_stages.iter().map(|stage| stage.0).product(),
        context: 0,
        rows: Vec::new(),
        negligible: LN_ZERO,
        skipped: (0, LN_ZERO),
        sums: Sums::default(),
        listing: Listing { blocks, raw_terms, pruned: LN_ZERO, lost: LN_ZERO, memory },
        meter,
    };
    for context in 0..edge.starts.len() as u32 - 1 {
        let (entries, shared) = (edge.entries(context), lister.shared);
        lister.context = context;
        let bound =
            || lister.sums.dot(&edge.inside[entries.clone()], &edge.outside[entries.clone()]);
        let allowance = cuts.threshold.unwrap_or_else(bound) + cuts.ln_share;
        lister.negligible = allowance - ((entries.len() * lister.own) as f64).ln();
        lister.rows.clear();
        lister.rows.extend(entries.clone().map(|at| (keys[at] % shared, edge.outside[at])));
        lister.choose(&mut map_stages, &mut sum_stages, keys[entries.start] / shared, 0)?;
    }
    Ok(lister.listing)
}

/// The stages of MAP variables and of sum variables. The last of those reads whole terms.
///
/// Their axes are the separator's MAP variables, the own ones so far, the separator's sum variables
/// and the own ones so far, so that a depth-first walk only moves forwards.
fn stages<'a>(source: &'a Source, index: usize) -> [Vec<Stage<'a>>; 2] {
    let (clusters, domains) = (source.tree.clusters(), source.problem.domains());
    let mut axes = source.split(&clusters[index].separator);
    let mut stages = [Vec::new(), Vec::new()];
    let mut last_size = 1;
    let mut own = source.messages.stages(index).iter().peekable();
    while let Some(stage) = own.next() {
        let kind = usize::from(!source.problem.is_map()[stage.vars[0]]);
        axes[kind].extend(&stage.vars);
        if kind == 1 && own.peek().is_none() {
            last_size = source.entries(&stage.vars);
        } else {
            let functions: Vec<_> = source.messages.after(stage).map(|own| (0, own)).collect();
            let reader = Reader::new(domains, &axes.concat(), [&[], &[]], &functions);
            stages[kind].push((source.entries(&stage.vars), reader));
        }
    }
    let factors =
        clusters[index].factors.iter().map(|&own| (0, source.problem.model().factor(own)));
    let mut functions: Vec<(usize, Factor)> = factors.collect();
    let mut keys = [Vec::new(), Vec::new()];
    for (slot, &child) in clusters[index].children.iter().enumerate() {
        functions.extend(source.messages.of(child).map(|function| (slot + 1, function)));
        keys[slot] = source.split(&clusters[child].separator).concat();
    }
    let reader = Reader::new(domains, &axes.concat(), [&keys[0], &keys[1]], &functions);
    stages[1].push((last_size, reader));
    stages
}

impl Lister<'_, '_> {
    /// Assigns the remaining MAP stages. `prefix` is the state of all MAP axes so far, and `choice`
    /// that of the cluster's own.
    fn choose(
        &mut self,
        stages: &mut [Stage],
        sum_stages: &mut [Stage],
        prefix: usize,
        choice: usize,
    ) -> Result<(), Stop> {
        let Some(((size, reader), later)) = stages.split_first_mut() else {
            return self.list_block(sum_stages, prefix, choice);
        };
        let (prefix, choice) = (prefix * *size, choice * *size);
        let mut best = (LN_ZERO, None);
        for state in 0..*size {
            self.meter.spend_entries(READ_ENTRIES * (1 + self.rows.len()))?;
            let start = (prefix + state) * self.shared;
            let term = |&(row, outside)| reader.read(start + row).parts[0] + outside;
            let bound = self.sums.total(self.rows.iter().map(term));
            match self.cuts.threshold {
                Some(threshold) if bound > threshold => {
                    self.choose(later, sum_stages, prefix + state, choice + state)?;
                }
                None if bound > best.0 => best = (bound, Some(state)),
                _ => self.listing.pruned = self.listing.pruned.max(bound),
            }
        }
        best.1
            .map_or(Ok(()), |state| self.choose(later, sum_stages, prefix + state, choice + state))
    }

    fn list_block(
        &mut self,
        stages: &mut [Stage],
        prefix: usize,
        choice: usize,
    ) -> Result<(), Stop> {
        let first = self.listing.raw_terms.len();
        self.skipped = (0, LN_ZERO);
        for entry in 0..self.rows.len() {
            self.list_terms(stages, prefix * self.shared + self.rows[entry].0, entry)?;
        }
        let Listing { blocks, raw_terms, lost, memory, .. } = &mut self.listing;
        *lost = lost.max(self.skipped.1 + (self.skipped.0 as f64).ln());
        if raw_terms.len() == first {
            return Ok(());
        }
        let block = Block { contexts: [self.context, 0, 0], choice, terms: first..raw_terms.len() };
        push_reserved(blocks, block, memory)
    }

    fn list_terms(
        &mut self,
        stages: &mut [Stage],
        prefix: usize,
        entry: usize,
    ) -> Result<(), Stop> {
        let ((size, reader), later) = stages.split_first_mut().expect("a stage reads the terms");
        self.meter.spend_entries(READ_ENTRIES * *size)?;
        for position in prefix * *size..(prefix + 1) * *size {
            let reading = reader.read(position);
            let bound = self.rows[entry].1 + reading.parts.iter().sum::<f64>();
            if bound <= self.negligible {
                let (count, highest) = self.skipped;
                self.skipped = (count + usize::from(bound > LN_ZERO), highest.max(bound));
            } else if later.is_empty() {
                let raw = RawTerm { entry: entry as u32, reading };
                push_reserved(&mut self.listing.raw_terms, raw, &mut self.listing.memory)?;
            } else {
                self.list_terms(later, position, entry)?;
            }
        }
        Ok(())
    }
}

/// Appends to a list whose capacity is paid for by `memory`, and which 32 bits can index.
#[inline]
fn push_reserved<T>(list: &mut Vec<T>, item: T, memory: &mut Reservation) -> Result<(), Stop> {
    if list.len() == list.capacity() {
        let more = list.len() / 2 + 16;
        let needed = (more * size_of::<T>()) as f64;
        if list.len() + more > u32::MAX as usize {
            return Err(Stop::Memory { needed, available: 0.0 });
        }
        memory.grow(needed)?;
        list.reserve_exact(more);
    }
    list.push(item);
    Ok(())
}
