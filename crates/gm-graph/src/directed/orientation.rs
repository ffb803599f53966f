//! Finds each variable's conditional table, whatever its scale and wherever the child stands.
//!
//! A table can be that of a variable if it determines the variable, or if its rows along that axis
//! have one sum, apart from rows that evidence has emptied. Many gates can be read in several
//! directions, so the roots are guessed first, and all else follows from them. A wrong guess costs a
//! sweep its speed, never its result.

use gm_core::{Factor, Incidence, LN_ZERO, Meter, Model, Stop, Var};

use super::placement::Placement;
use super::rows::Rows;
use crate::constants::ROW_SPREAD;

/// A factor of two or more variables, read as the table of one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Conditional {
    pub factor: usize,
    pub child: Var,
    pub is_deterministic: bool,
    /// Some states of the parents allow no state of the child.
    pub has_empty_rows: bool,
}

pub(super) struct Orientation {
    /// For each variable, its table, or none for a root.
    pub tables: Vec<Option<Conditional>>,
    /// For each variable, the length of the longest path from a root.
    pub depths: Vec<usize>,
}

impl Orientation {
    pub fn new(model: &Model, incidence: &Incidence, meter: &mut Meter) -> Result<Self, Stop> {
        let readings = readings(model, meter)?;
        let count = model.variable_count();
        let mut found = Self { tables: vec![None; count], depths: vec![0; count] };
        let (mut placement, mut ready) = (Placement::new(model, incidence), Vec::new());
        let doubts = doubts(model, incidence, &readings);
        let mut roots: Vec<Var> = (0..count).collect();
        roots.sort_by_key(|&var| doubts[var]);
        // With all clear roots placed, a chain of gates is followed from one end, not from both.
        for &root in roots.iter().filter(|&&var| doubts[var].is_slight()) {
            placement.place(root, |factor| ready.push(factor));
        }
        for root in roots {
            placement.place(root, |factor| ready.push(factor));
            while let Some(factor) = ready.pop() {
                let mut own = readings_of(factor, &readings);
                if let Some(&table) = own.find(|own| !placement.is_placed[own.child]) {
                    let depths = model.factor(factor).scope.iter().map(|&var| found.depths[var]);
                    found.depths[table.child] = 1 + depths.max().unwrap_or(0);
                    found.tables[table.child] = Some(table);
                    placement.place(table.child, |factor| ready.push(factor));
                }
            }
        }
        Ok(found)
    }
}

/// Every way to read a factor as a conditional table, by factor.
fn readings(model: &Model, meter: &mut Meter) -> Result<Vec<Conditional>, Stop> {
    let (mut rows, mut readings) = (Rows::default(), Vec::new());
    for (index, factor) in model.factors().enumerate().filter(|(_, own)| own.scope.len() > 1) {
        meter.spend_entries(40 + factor.scope.len() * factor.table.len())?;
        rows.load(factor);
        let possible = possible_entries(factor);
        for &child in factor.scope {
            let sums = rows.sums(factor, model.domains(), child);
            let (mut filled, mut least, mut most) = (0, f64::INFINITY, 0.0);
            for &sum in sums.iter().filter(|&&sum| sum > 0.0) {
                (filled, least, most) = (filled + 1, sum.min(least), sum.max(most));
            }
            let (is_deterministic, has_empty_rows) = (filled == possible, filled < sums.len());
            if is_deterministic || most <= ROW_SPREAD * least {
                readings.push(Conditional {
                    factor: index,
                    child,
                    is_deterministic,
                    has_empty_rows,
                });
            }
        }
    }
    Ok(readings)
}

fn readings_of(factor: usize, readings: &[Conditional]) -> impl Iterator<Item = &Conditional> {
    let rest = &readings[readings.partition_point(|own| own.factor < factor)..];
    rest.iter().take_while(move |own| own.factor == factor)
}

/// The number of entries that are not zero.
pub(super) fn possible_entries(factor: Factor) -> usize {
    factor.table.iter().filter(|&&ln| ln > LN_ZERO).count()
}

/// What speaks against a variable being a root, the weightiest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Doubt {
    must_be_child: bool,
    lacks_prior: bool,
    /// The number of tables that can be read as its own.
    readings: usize,
}

impl Doubt {
    fn is_slight(self) -> bool {
        !self.must_be_child && (!self.lacks_prior || self.readings <= 1)
    }
}

fn doubts(model: &Model, incidence: &Incidence, readings: &[Conditional]) -> Vec<Doubt> {
    let none = Doubt { must_be_child: false, lacks_prior: true, readings: 0 };
    let mut doubts = vec![none; model.variable_count()];
    for factor in model.factors() {
        if let &[var] = factor.scope {
            doubts[var].lacks_prior = false;
        }
    }
    readings.iter().for_each(|reading| doubts[reading.child].readings += 1);
    // A table with one reading is that child's, which may leave its other tables with one reading.
    // Among several readings, those for a variable with a prior do not count.
    let mut unsettled: Vec<usize> = (0..model.factor_count()).collect();
    while let Some(factor) = unsettled.pop() {
        let is_clear = readings_of(factor, readings).count() == 1;
        let is_open = |doubt: Doubt| !doubt.must_be_child && (doubt.lacks_prior || is_clear);
        let mut open = readings_of(factor, readings).filter(|own| is_open(doubts[own.child]));
        if let (Some(only), None) = (open.next(), open.next()) {
            doubts[only.child].must_be_child = true;
            unsettled.extend(incidence.of(only.child));
        }
    }
    doubts
}
