//! Configurations: a state for every variable, MAP or not.

use gm_core::{Problem, State, Var};

/// New states for some variables.
pub type Change = Vec<(Var, State)>;

/// The assignment within a configuration. Equal assignments give equal slices.
pub fn assignment_of(problem: &Problem, states: &[State]) -> Vec<State> {
    let kept = |(&state, &is_map)| if is_map { state } else { 0 };
    states.iter().zip(problem.is_map()).map(kept).collect()
}
