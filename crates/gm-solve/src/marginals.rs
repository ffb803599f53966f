//! The distributions of the wanted variables: exact where that is affordable, and else an estimate.

use gm_bounds::Summation;
use gm_core::{Interval, LN_ZERO, Network, Query, Stop, Var, math};
use gm_graph::Constraint;
use gm_variational::Method;

use crate::call::Call;
use crate::{Algorithm, Answer, Error, Status, StoppedBy, auto, named};

/// A sum of more work than this takes long enough that a limit may cut it short.
const QUICK_WORK: f64 = 3e7;

/// Joint tables are never stored, so they may have this many entries for each free byte.
const ENTRIES_PER_BYTE: f64 = 16.0;

/// The marginals of the variables in `query.map`, or of all if that is empty.
pub(crate) fn marginals(
    call: &Call<'_>,
    network: &Network,
    query: &Query,
    watch: &dyn Fn(Answer),
) -> Result<Answer, Error> {
    let Call { problem, options, budget, .. } = call;
    let mut is_wanted = vec![query.map.is_empty(); network.variables().len()];
    query.map.iter().for_each(|&var| is_wanted[var] = true);
    let for_user = |answer: Answer| {
        let shown = |tables| as_asked(tables, &is_wanted, network, query);
        Answer { marginals: answer.marginals.map(shown), ..answer }
    };
    let exact_within = |work| {
        let summation = Summation::within(work).tolerating(auto::rounding_for(options.tolerance));
        let wanted = |var: Var| is_wanted.get(var) == Some(&true);
        let found = summation.marginals(problem, wanted, budget).ok()??;
        Some(for_user(exact_answer(found.ln_total, found.probabilities)))
    };
    let outcome = match options.algorithm {
        Algorithm::Auto => exact_within(QUICK_WORK).map(Ok).unwrap_or_else(|| {
            let estimate = estimate(call).map(for_user).inspect(|answer| watch(answer.clone()));
            exact_within(ENTRIES_PER_BYTE * budget.free_bytes()).map(Ok).unwrap_or_else(|| {
                let limit = |stop| StoppedBy::of(stop, budget);
                let stopped_by = Some(budget.check().map_or_else(limit, |()| StoppedBy::Memory));
                estimate.map(|answer| Answer { stopped_by, ..answer })
            })
        }),
        Algorithm::Be => along_one_order(call).map(for_user),
        _ => estimate(call).map(for_user),
    };
    let answer = match outcome {
        Err(stop @ Stop::Interrupted) => Answer::stopped(stop, budget),
        outcome => outcome?,
    };
    if answer.convergence.is_some_and(|report| report.converged == 0) {
        tracing::warn!("belief propagation did not converge");
    }
    Ok(answer)
}

/// The join tree of the model as it is, along the order that the options ask for.
fn along_one_order(call: &Call<'_>) -> Result<Answer, Stop> {
    let Call { problem, options, budget, .. } = call;
    let order = named::order(problem, Constraint::None, options, budget)?;
    let found = gm_bounds::marginals(problem.model(), &order, budget)?;
    let tables = found.values.into_iter().map(math::normalised).collect();
    Ok(exact_answer(Interval::exact(found.total), tables))
}

/// Loopy belief propagation.
fn estimate(call: &Call<'_>) -> Result<Answer, Stop> {
    let settings = call.options.variational(Method::SumProduct).iteration;
    let Some(found) = gm_variational::marginals(&call.problem, &settings, &call.budget)? else {
        return Ok(exact_answer(Interval::exact(LN_ZERO), Vec::new()));
    };
    let (convergence, marginals) = (Some(found.report()), Some(found.probabilities));
    Ok(Answer { status: Status::Approximate, marginals, convergence, ..Answer::default() })
}

fn exact_answer(total: Interval, probabilities: Vec<Vec<f64>>) -> Answer {
    let bounded =
        Answer { lower_bound: total.lower, upper_bound: total.upper, ..Answer::default() };
    if total.upper == LN_ZERO {
        return Answer { status: Status::Infeasible, ..bounded };
    }
    let (ln_value, marginals) = (Some(total.lower), Some(probabilities));
    Answer { status: Status::Optimal, ln_value, ln_evidence: ln_value, marginals, ..bounded }
}

/// Drops the auxiliary variables, gives the observed ones their states back, and empties the
/// tables that nobody asked for.
fn as_asked(
    mut tables: Vec<Vec<f64>>,
    is_wanted: &[bool],
    network: &Network,
    query: &Query,
) -> Vec<Vec<f64>> {
    for &(var, state) in &query.evidence {
        tables[var] = vec![0.0; network.model().domains()[var]];
        tables[var][state] = 1.0;
    }
    let kept = |(table, &is_wanted)| if is_wanted { table } else { Vec::new() };
    tables.into_iter().zip(is_wanted).map(kept).collect()
}
