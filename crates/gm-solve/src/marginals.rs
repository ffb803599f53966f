//! The distribution of every variable: by a join tree where that fits, and else an estimate.

use gm_core::{LN_ZERO, Network, Query, Stop, math};
use gm_graph::Constraint;
use gm_variational::{Method, Report};

use crate::call::Call;
use crate::{Algorithm, Answer, Error, Status, named, normaliser};

/// A join tree of more entries than this takes long enough that a limit may cut it short.
const QUICK_WORK: f64 = 3e7;

pub(crate) fn marginals(
    call: &Call<'_>,
    network: &Network,
    query: &Query,
    watch: &dyn Fn(Answer),
) -> Result<Answer, Error> {
    let Call { problem, options, budget, .. } = call;
    let for_user = |answer: Answer| {
        let marginals = answer.marginals.map(|tables| with_evidence(tables, network, query));
        Answer { marginals, ..answer }
    };
    let exact = |order| -> Result<Answer, Stop> {
        let found = gm_bounds::marginals(problem.model(), &order, budget)?;
        Ok(for_user(exact_answer(found.total, found.values)))
    };
    let estimate = || -> Result<Answer, Stop> {
        let schedule = options.variational(Method::SumProduct).schedule;
        let Some(found) = gm_variational::marginals(problem, &schedule, budget)? else {
            return Ok(exact_answer(LN_ZERO, Vec::new()));
        };
        if !found.convergence.converged {
            tracing::warn!("belief propagation did not converge");
        }
        let (converged, best) = (found.convergence.converged.into(), Some(found.convergence));
        let convergence = Some(Report { starts: 1, converged, best, is_ab_tree: false });
        let marginals = Some(found.probabilities);
        Ok(for_user(Answer {
            status: Status::Approximate,
            marginals,
            convergence,
            ..Answer::default()
        }))
    };
    let best_that_fits = || {
        let exact_within = |work| match normaliser::order_within(problem, work, budget) {
            Ok(order) => order.and_then(|order| exact(order).ok()),
            Err(_) => None,
        };
        if let Some(answer) = exact_within(QUICK_WORK) {
            return Ok(answer);
        }
        let estimate = estimate().inspect(|answer| watch(answer.clone()));
        // Joint tables are never stored, so they may have many more entries than the memory.
        exact_within(16.0 * budget.free_bytes()).map_or(estimate, Ok)
    };
    let outcome = match options.algorithm {
        Algorithm::Auto => best_that_fits(),
        Algorithm::Be => named::order(problem, Constraint::None, options, budget).and_then(exact),
        Algorithm::SumProduct => estimate(),
        _ => {
            return Err(Error::Options("the task mar takes the algorithm auto, be or sum-product"));
        }
    };
    match outcome {
        Err(Stop::Interrupted) => Ok(Answer::default()),
        outcome => Ok(outcome?),
    }
}

/// The answer for a model of log weight `total`, given the log weight of each state.
fn exact_answer(total: f64, mut tables: Vec<Vec<f64>>) -> Answer {
    let bounded = Answer { lower_bound: total, upper_bound: total, ..Answer::default() };
    if total == LN_ZERO {
        return Answer { status: Status::Infeasible, ..bounded };
    }
    for table in &mut tables {
        let sum = math::ln_sum(table);
        table.iter_mut().for_each(|entry| *entry = (*entry - sum).exp());
    }
    let (ln_value, ln_evidence, marginals) = (Some(total), Some(total), Some(tables));
    Answer { status: Status::Optimal, ln_value, ln_evidence, marginals, ..bounded }
}

/// Drops the auxiliary variables, and gives the observed ones their states back.
fn with_evidence(mut tables: Vec<Vec<f64>>, network: &Network, query: &Query) -> Vec<Vec<f64>> {
    tables.truncate(network.variables().len());
    for &(var, state) in &query.evidence {
        tables[var] = vec![0.0; network.model().domains()[var]];
        tables[var][state] = 1.0;
    }
    tables
}
