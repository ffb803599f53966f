//! The value of one strategy. Summing a selector as a variable would multiply each table by the
//! number of its terms, where pairs only double it.

use gm_core::{Budget, Interval, Meter, Problem, State, Stop, seeded};

use super::constants::{MOST_VALUE_TRIALS, MOST_VALUE_WORK, ORDER_SHARE};
use super::diagram::Diagram;
use super::order::Orders;
use super::plan;
use super::search::Search;

/// The log value of `assignment`, if `problem` encodes an influence diagram that is narrow enough
/// once its rules are fixed.
pub fn strategy_value(
    problem: &Problem,
    assignment: &[State],
    budget: &Budget,
) -> Result<Option<Interval>, Stop> {
    problem.check_assignment(assignment)?;
    let Some(mut diagram) = Diagram::read(problem, budget)? else { return Ok(None) };
    diagram.follow(assignment)?;
    let (orders, rng, meter) = (Orders::new(&diagram), &mut seeded(0), &mut Meter::new(budget));
    let (mut best, mut least_work) = (None, MOST_VALUE_WORK);
    for _ in 0..MOST_VALUE_TRIALS {
        let Some(order) = orders.draw(f64::INFINITY, rng, meter)? else { break };
        let planned = plan(&diagram, &order);
        let work = planned.1.work(diagram.domains);
        if work < least_work {
            (best, least_work) = (Some(planned), work);
        }
        if meter.spent() as f64 > ORDER_SHARE * least_work {
            break;
        }
    }
    let Some(planned) = best else { return Ok(None) };
    let lower = Search::new(&diagram, planned, meter)?.ln_total();
    Ok(Some(Interval { lower, upper: diagram.ceiling(lower) }))
}
