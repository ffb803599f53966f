//! One call from start to end: the optimum, its exact value, its probability and the runners-up.

use std::time::{Duration, Instant};

use gm_core::{Best, Incumbent, Network, Progress, Query, State, Stop, Var};

use crate::answer::is_closed;
use crate::call::Call;
use crate::marginals::marginals;
use crate::normaliser::ln_evidence;
use crate::{Algorithm, Answer, DEFAULT_TOLERANCE, Error, Options, Ranking, Task, algorithm, top};

/// The least time that is spent on the exact value of an assignment that is only bounded.
const MIN_EVALUATION_TIME: Duration = Duration::from_secs(1);

/// Of a time limit longer than this, the default solver leaves a share for that exact value.
const LONG_LIMIT: Duration = Duration::from_secs(5);
const EVALUATION_SHARE: f64 = 0.02;

/// Answers `query` about `network`.
pub fn solve(network: &Network, query: &Query, options: &Options) -> Result<Answer, Error> {
    solve_watched(network, query, options, &|_| {})
}

/// Like [`solve`], and calls `watch` after each improvement of the assignment or of a bound.
///
/// The calls come one at a time, from any thread, and the solver waits for them.
pub fn solve_watched(
    network: &Network,
    query: &Query,
    options: &Options,
    watch: &(dyn Fn(Answer) + Sync),
) -> Result<Answer, Error> {
    if options.cancel.is_cancelled() {
        return Ok(Answer::default());
    }
    let call = Call::new(network, query, options)?;
    let watch = |answer| watch(Answer { elapsed: call.started.elapsed(), ..answer });
    let answer = call.on_threads(|| match options.task {
        Task::Mar => marginals(&call, network, query, &watch),
        _ => optimise(&call, &watch),
    })?;
    Ok(Answer { elapsed: call.started.elapsed(), ..answer })
}

/// The value of one assignment of the query's MAP variables, as the answer to that alone.
///
/// Both bounds are on this value, and [`Optimal`](crate::Status::Optimal) only says that they meet.
pub fn evaluate(
    network: &Network,
    query: &Query,
    assignment: &[(Var, State)],
    options: &Options,
    watch: &(dyn Fn(Answer) + Sync),
) -> Result<Answer, Error> {
    let mut fixed = Query { map: Vec::new(), ..query.clone() };
    fixed.evidence.extend_from_slice(assignment);
    network.check(query)?;
    network.check(&fixed)?;
    let open = network.unobserved(&fixed);
    if let Some(&var) = query.map.iter().find(|var| open.binary_search(var).is_ok()) {
        return Err(Error::Unassigned(network.name(var).into()));
    }
    let options = Options { task: Task::Pr, top: None, ..options.clone() };
    let mut assignment = assignment.to_vec();
    assignment.sort_unstable();
    assignment.dedup();
    let labelled =
        |answer| Answer { assignment: Some(assignment.clone()), ln_evidence: None, ..answer };
    let answer = labelled(solve_watched(network, &fixed, &options, &|so_far| {
        watch(labelled(so_far));
    })?);
    let time_limit = options.time_limit.map(|limit| limit.saturating_sub(answer.elapsed));
    let options = Options { time_limit, ..options };
    let call = Call::new(network, query, &options)?;
    let effort = options.probability;
    let work = effort.work_before().max(effort.work_after(answer.elapsed));
    let ln_evidence = call.on_threads(|| Ok(ln_evidence(&call.problem, work, &call.budget)))?;
    Ok(Answer { ln_evidence, elapsed: answer.elapsed + call.started.elapsed(), ..answer })
}

fn optimise(call: &Call<'_>, watch: &(dyn Fn(Answer) + Sync)) -> Result<Answer, Error> {
    let Call { problem, options, budget, started } = call;
    let is_sum = !problem.is_map().contains(&true);
    // A solver that runs into the time limit leaves no time for this afterwards.
    let first_work = if is_sum { 0.0 } else { options.probability.work_before() };
    let early_evidence = ln_evidence(problem, first_work, budget);
    let describe = |best: &Best| {
        let answer = Answer::new(problem, best, options.tolerance);
        let ranking = options.top.map(|_| Ranking::default());
        let ln_evidence = if is_sum { answer.ln_value } else { early_evidence };
        Answer { ln_evidence, ranking, ..answer }
    };
    let on_change = |best: &Best| watch(describe(best));
    let incumbent = Incumbent::watched(&on_change).for_model(problem.model());
    let mut convergence = None;
    let search_time = budget.time_left().filter(|&left| !is_sum && left > LONG_LIMIT);
    let search_time = search_time.map(|left| left.mul_f64(1.0 - EVALUATION_SHARE));
    let limited =
        search_time.map_or_else(|| budget.clone(), |time| budget.until(Instant::now() + time));
    let limited = if options.algorithm == Algorithm::Auto { &limited } else { budget };
    let outcome = algorithm::run(problem, options, limited, &incumbent, &mut convergence);
    if let Err(stop @ Stop::Memory { .. }) = outcome {
        let best = incumbent.best();
        let has_bound = options.algorithm == Algorithm::Auto && best.upper_bound < f64::INFINITY;
        if best.assignment.is_none() && !has_bound {
            return Err(stop.into());
        }
        tracing::warn!("stopped early: the next step {stop}");
    }
    if !is_sum {
        sharpen_value(call, &incumbent);
    }
    incumbent.check()?;

    let best = incumbent.best();
    let mut answer = Answer { convergence, ..describe(&best) };
    let work = options.probability.work_after(started.elapsed());
    if answer.ln_evidence.is_none() && answer.ln_value.is_some() && work > first_work {
        answer.ln_evidence = ln_evidence(problem, work, budget);
    }
    if let Some(count) = options.top {
        let is_complete = top::rank(call, &best, count, &mut |solution| {
            let solutions = &mut answer.ranking.get_or_insert_default().solutions;
            solutions.push(solution);
            // Each report copies the list, so long lists are reported at growing intervals.
            if solutions.len().is_multiple_of(solutions.len().div_ceil(16).next_power_of_two()) {
                watch(answer.clone());
            }
        })?;
        answer.ranking.get_or_insert_default().is_complete = is_complete;
    }
    Ok(answer)
}

/// Tries for the exact value of an assignment that the solver only needed bounds on.
fn sharpen_value(call: &Call<'_>, incumbent: &Incumbent<'_>) {
    let tolerance = call.options.tolerance.min(DEFAULT_TOLERANCE);
    let Best { assignment: Some(assignment), value, .. } = incumbent.best() else { return };
    let time = call.started.elapsed().max(MIN_EVALUATION_TIME);
    let budget = call.budget.until(Instant::now() + time);
    if !is_closed(value, tolerance)
        && budget.check().is_ok()
        && let Ok(value) = crate::auto::evaluate(&call.problem, &assignment, tolerance, &budget)
    {
        incumbent.solution(&assignment, value);
    }
}
