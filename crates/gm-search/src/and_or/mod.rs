//! AND/OR branch and bound (AOBB) under a mini-bucket heuristic.

mod cache;
mod descent;
mod keys;
mod maximise;
mod monitor;
mod path;
mod solutions;
mod space;
mod sparse;
mod summation;
mod sums;
mod team;

pub use descent::Descent;
use gm_bounds::MiniBuckets;
use gm_core::{Budget, LN_ZERO, Progress, Stop, check_tolerance};
use maximise::Goal;
use space::Space;
use team::Team;

/// Proves the optimum to within `tolerance`, along the order of `heuristic`, with exact sums.
///
/// Caches use what memory the budget has left.
pub fn aobb(
    heuristic: &MiniBuckets,
    tolerance: f64,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<(), Stop> {
    check_tolerance(tolerance)?;
    progress.upper_bound(heuristic.upper_bound());
    let space = Space::new(heuristic, budget)?;
    let mut team = Team::new(&space, true, budget, progress)?;
    if progress.lower_bound() == LN_ZERO {
        // Depth-first search solves one subproblem fully before it has any whole assignment.
        team.run(Goal { threshold: LN_ZERO, margin: f64::INFINITY, gap: f64::INFINITY }, u64::MAX)?;
    }
    let gap = 0.5 * tolerance;
    team.run(Goal { threshold: progress.lower_bound() + gap, margin: gap, gap }, u64::MAX).map(drop)
}
