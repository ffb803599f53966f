//! The calls that ask one question of one case, each with a solver of its own.

use gm_core::{Network, Query, State, Var};

use crate::call::Call;
use crate::normaliser::ln_evidence;
use crate::{Answer, Control, Error, Options, Resources, Solver, Task, Workload};

/// Answers `query` about `network`. Only [`Task::Mmap`] reads the query's MAP variables.
pub fn solve(network: &Network, query: &Query, options: &Options) -> Result<Answer, Error> {
    answer(network, query, options, control(options))
}

/// Like [`solve`], and calls `watch` after each improvement: see [`Control::watched_by`].
pub fn solve_watched(
    network: &Network,
    query: &Query,
    options: &Options,
    watch: &(dyn Fn(Answer) + Sync),
) -> Result<Answer, Error> {
    answer(network, query, options, control(options).watched_by(watch))
}

/// The value of one assignment of the query's MAP variables, as the answer to that alone.
///
/// Both bounds are on this value, and [`Optimal`](crate::Status::Optimal) only says that they meet.
/// No other assignment is looked at, so `assignment_proved` is false.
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
    let (task, options) = (options.task, Options { task: Task::Pr, top: None, ..options.clone() });
    let mut assignment = assignment.to_vec();
    assignment.sort_unstable();
    assignment.dedup();
    let labelled = |answer| Answer {
        task,
        assignment: Some(assignment.clone()),
        assignment_proved: false,
        ln_evidence: None,
        ..answer
    };
    let answer = labelled(solve_watched(network, &fixed, &options, &|so_far| {
        watch(labelled(so_far));
    })?);
    let time_limit = options.time_limit.map(|limit| limit.saturating_sub(answer.elapsed));
    let effort = options.probability;
    let work = effort.work_before().max(effort.work_after(answer.elapsed));
    with_call(network, query, &Options { time_limit, ..options }, |call| {
        let ln_evidence = ln_evidence(&call.problem, work, &call.budget);
        Ok(Answer { ln_evidence, elapsed: answer.elapsed + call.started.elapsed(), ..answer })
    })
}

/// Runs `work` on the question of `query`, within the limits of `options`.
pub(crate) fn with_call<T: Send>(
    network: &Network,
    query: &Query,
    options: &Options,
    work: impl FnOnce(&Call<'_>) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    options.check(network.model())?;
    let solver = solver(network, options)?;
    let limits = control(options).start(solver.parts().memory);
    let call = Call::new(network, query, options, limits)?;
    solver.parts().threads.run(|| work(&call))
}

fn answer(
    network: &Network,
    query: &Query,
    options: &Options,
    control: Control<'_>,
) -> Result<Answer, Error> {
    let mut variables = &[][..];
    if options.task == Task::Mmap {
        // In a single question, a variable that is both observed and queried is a mistake.
        network.check(query)?;
        variables = &query.map;
    }
    let own = Options { threads: None, memory: None, ..options.clone() };
    let question = solver(network, options)?.prepare_for(variables, &own, Workload::cases(1))?;
    question.answer_with(&Query { map: Vec::new(), ..query.clone() }, control)
}

fn solver<'a>(network: &'a Network, options: &Options) -> Result<Solver<&'a Network>, Error> {
    Solver::with_resources(network, Resources { threads: options.threads, memory: options.memory })
}

fn control(options: &Options) -> Control<'_> {
    let control = Control::default().cancelled_by(&options.cancel);
    options.time_limit.map_or(control, |limit| control.time_limit(limit))
}
