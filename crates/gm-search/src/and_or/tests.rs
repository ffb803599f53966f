//! What the search does when its solutions outgrow the memory.

use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme, eliminate_exactly};
use gm_core::testing::{close, grid_problem};
use gm_core::{Budget, Incumbent, LN_ZERO, seeded};
use gm_graph::{Constraint, min_fill};

use super::maximise::Search;
use super::monitor::Monitor;
use super::outcome::Goal;
use super::space::{Guide, Space};
use super::sums::Sums;

#[test]
fn compacted_solutions_still_unfold_to_the_optimum() {
    for seed in 0..8 {
        let (problem, budget) = (grid_problem(8, 1, &mut seeded(seed)), Budget::new(1 << 26));
        let (order, _) = min_fill(&problem, Constraint::MapLast, 1, 0, &budget).unwrap();
        let (exact, incumbent) = (Incumbent::default(), Incumbent::default());
        eliminate_exactly(&problem, &order, &budget, &exact).unwrap();
        let plan = MiniBucketPlan::new(&problem, &order, Limit::Variables(2), &budget).unwrap();
        let heuristic = MiniBuckets::new(&problem, plan, Scheme::Plain, &budget).unwrap();
        let space = Space::new(Guide::MiniBuckets(&heuristic), &budget).unwrap();
        let monitor = Monitor::new(&budget, &incumbent);
        let mut search = Search::new(&space, Sums::new(&space, true), monitor).unwrap();

        // The first block of records fits, and no second one.
        let _rest = budget.reserve(budget.free_bytes() - 6000.0).unwrap();
        let bound = search.run(Goal { threshold: LN_ZERO, margin: 0.0, gap: 0.0 }, None);
        assert_eq!(search.monitor.stop, None, "seed {seed}");
        assert!(search.solutions.compactions > 0, "seed {seed}");
        let (assignment, optimum) = (incumbent.best().assignment.unwrap(), exact.optimum().upper);
        assert!(close(bound, optimum), "seed {seed}");
        assert!(close(problem.model().ln_weight(&assignment), optimum), "seed {seed}");
    }
}
