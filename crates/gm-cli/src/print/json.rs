//! The JSON answer. Infinite numbers become `null`.

use gm_core::{Network, State, Var};
use gm_solve::Answer;
use serde::{Serialize, Serializer};

use crate::inputs::Inputs;

#[derive(Serialize)]
pub struct Report<'a> {
    status: &'static str,
    assignment: Option<Assignment<'a>>,
    ln_value: Option<f64>,
    lower_bound: f64,
    upper_bound: f64,
    probability: Option<f64>,
    ln_evidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    solutions: Option<Vec<Solution<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    solutions_complete: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    marginals: Option<Marginals<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    convergence: Option<Convergence>,
    nodes: u64,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Files<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dialect: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    provisional: bool,
}

#[derive(Serialize)]
struct Solution<'a> {
    assignment: Assignment<'a>,
    ln_value: f64,
    probability: Option<f64>,
}

/// The iterations and the residual are those of the best start.
#[derive(Serialize)]
struct Convergence {
    starts: usize,
    converged: usize,
    iterations: Option<usize>,
    residual: Option<f64>,
    ab_tree: bool,
}

impl<'a> Report<'a> {
    pub fn new(answer: &'a Answer, inputs: Option<&'a Inputs>) -> Self {
        let named = |pairs| Some(Assignment { network: &inputs?.network, pairs });
        let solution = |solution: &'a gm_solve::Solution| {
            let (ln_value, assignment) = (solution.ln_value, named(&solution.assignment)?);
            Some(Solution { assignment, ln_value, probability: answer.probability_of(ln_value) })
        };
        let ranking = answer.ranking.as_ref();
        let is_sum = inputs.is_some_and(Inputs::is_sum);
        Self {
            status: answer.status.name(),
            assignment: answer.assignment.as_deref().and_then(named),
            ln_value: answer.ln_value,
            lower_bound: answer.lower_bound,
            upper_bound: answer.upper_bound,
            probability: answer.probability().filter(|_| !is_sum),
            ln_evidence: answer.ln_evidence,
            solutions: ranking.map(|list| list.solutions.iter().filter_map(solution).collect()),
            solutions_complete: ranking.map(|list| list.is_complete),
            marginals: inputs.zip(answer.marginals.as_deref()).map(Marginals),
            convergence: answer.convergence.map(|report| Convergence {
                starts: report.starts,
                converged: report.converged,
                iterations: report.best.map(|best| best.iterations),
                residual: report.best.map(|best| best.residual),
                ab_tree: report.is_ab_tree,
            }),
            nodes: answer.nodes,
            seconds: answer.elapsed.as_secs_f64(),
            files: inputs.map(Files),
            dialect: inputs.and_then(|inputs| inputs.dialect).map(gm_io::Dialect::name),
            provisional: false,
        }
    }

    /// The same report without the files, which one of many lines need not repeat.
    pub fn without_files(self) -> Self {
        Self { files: None, ..self }
    }

    /// The same report, marked as one that a later line replaces.
    pub fn provisional(self) -> Self {
        Self { provisional: true, ..self.without_files() }
    }
}

/// Variable to state, by name where the network has names.
struct Assignment<'a> {
    network: &'a Network,
    pairs: &'a [(Var, State)],
}

impl Serialize for Assignment<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pairs = self.pairs.iter().copied();
        match self.network.names() {
            Some(names) => serializer.collect_map(
                pairs.map(|(var, state)| (names.name(var), names.state_name(var, state))),
            ),
            None => serializer.collect_map(pairs),
        }
    }
}

/// Variable to state to probability.
struct Marginals<'a>((&'a Inputs, &'a [Vec<f64>]));

impl Serialize for Marginals<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (inputs, marginals) = self.0;
        let network = &inputs.network;
        serializer.collect_map(inputs.shown_variables().into_iter().map(|var| {
            let entry =
                |(state, &p): (State, &f64)| (network.state_name(var, state).into(), p.into());
            let states: serde_json::Map<_, _> =
                marginals[var].iter().enumerate().map(entry).collect();
            (network.name(var), states)
        }))
    }
}

/// Role to path, for each file that was read.
pub struct Files<'a>(pub &'a Inputs);

impl Serialize for Files<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let files = self.0.files.iter();
        serializer.collect_map(files.map(|(role, path)| (role, path.to_string_lossy())))
    }
}
