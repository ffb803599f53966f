//! Coarse to fine: bounds from two small problems whose states are groups of the real ones.
//!
//! With many states to a variable, mini-buckets hold little more than pairs and their bound stays
//! loose, though few states carry any mass. A round solves a coarse problem from below, for an
//! incumbent, and bounds one from above, which excludes states. The best assignments of both are
//! hints for the next round, so a group that made a rival look good is split. Rounds get finer only
//! when they stop excluding: the assignment is settled first, and the digits of its value last.

use gm_bounds::StateBound;
use gm_core::{Best, Budget, Incumbent, Interval, Problem, Progress, State, Stop, if_it_fits};
use gm_search::Descent;
use gm_simplify::{Coarse, Coarsener, Hint, Side};

use super::attempt::Attempt;
use super::constants::{
    COARSE_ATTEMPTS, COARSE_FACTOR_ENTRIES, COARSE_SHARE, COARSE_SLACK, COARSE_STALLS, ESCALATION,
    FIRST_COARSE_EFFORT, FIRST_COARSE_MASS, LAST_COARSE_MASS, LEAST_COARSE_ENTRIES, MASS_MARGIN,
    MASS_STEP, MOST_MASS_STEP, PROBE_SHARE, SHRINKAGE, VAST_COARSE_GAP,
};
use super::part::Part;
use super::settings::Settings;
use super::technique::Technique;

/// What is left of `part` once coarse problems stop paying, or nothing if they were a proof.
pub(super) fn narrow<'a>(
    mut part: Part<'a>,
    settings: Settings<'_>,
    budget: &Budget,
) -> Result<Option<Part<'a>>, Stop> {
    let mut rounds = Rounds::new(settings);
    let mut stalls = 0;
    while stalls < COARSE_STALLS && rounds.suit(&part.problem) {
        let (choices_before, gap_before) = (choices(&part.problem), rounds.gap(&part));
        let Some(round) = if_it_fits(rounds.run(&part, budget))?.flatten() else { break };
        if rounds.upper_bound <= rounds.floor(&part) {
            return Ok(None);
        }
        if !round.excluded.is_empty() {
            let Some(rest) = if_it_fits(part.without(&round.excluded, budget))? else { break };
            rounds.hints.iter_mut().for_each(|hint| *hint = rest.inherit_states(hint));
            rounds.attempt.move_on(|list| rest.inherit(list));
            (part, rounds.is_solved_below) = (rest, false);
            part.report_if_decided();
        }
        let has_shrunk = choices(&part.problem) < SHRINKAGE * choices_before;
        let vast_gap = VAST_COARSE_GAP * part.problem.variable_count() as f64;
        if !has_shrunk && !round.is_solved && rounds.gap(&part) > vast_gap {
            break;
        }
        if !has_shrunk || part.is_decided() {
            rounds.strengthen(round.is_solved, &part);
        }
        let has_gained = has_shrunk || rounds.gap(&part) < SHRINKAGE * gap_before;
        stalls = if has_gained { 0 } else { stalls + 1 };
    }
    Ok(Some(part))
}

/// The states of MAP variables that are yet to be excluded.
fn choices(problem: &Problem) -> f64 {
    problem.map_variables().map(|var| problem.domains()[var] - 1).sum::<usize>() as f64
}

struct Rounds<'a> {
    settings: Settings<'a>,
    /// The last one from above, whose beliefs guide the next orders.
    attempt: Attempt<'a>,
    /// The share of the total that one group may change.
    mass: f64,
    /// The work of an attempt, as a multiple of the least that the fine problem would need.
    effort: f64,
    /// The best assignment from below, then those from above, the latest first.
    hints: Vec<Hint>,
    upper_bound: f64,
    /// Whether the lower problem has been solved since the problem or the mass last changed.
    is_solved_below: bool,
}

/// What a round found out.
struct Round {
    /// States that cannot beat the incumbent.
    excluded: Vec<StateBound>,
    /// Whether both coarse problems were solved. Until then, finer ones would only be harder.
    is_solved: bool,
}

impl<'a> Rounds<'a> {
    fn new(settings: Settings<'a>) -> Self {
        let mass = FIRST_COARSE_MASS / settings.scale.min(1.0).sqrt();
        let (effort, hints) = (FIRST_COARSE_EFFORT, Vec::new());
        Self {
            settings,
            attempt: Attempt::first(settings),
            mass,
            effort,
            hints,
            upper_bound: f64::INFINITY,
            is_solved_below: false,
        }
    }

    fn gap(&self, part: &Part) -> f64 {
        self.upper_bound - part.lower_bound()
    }

    /// Strengthens what held the last round back: the groups, or the bound over them.
    fn strengthen(&mut self, is_solved: bool, part: &Part) {
        if is_solved {
            // The gap falls nearly in proportion to the mass.
            let needed = MASS_MARGIN * self.gap(part) / self.settings.tolerance;
            let most = if part.is_decided() { MOST_MASS_STEP } else { MASS_STEP };
            self.mass /= needed.max(MASS_MARGIN).min(most);
            self.is_solved_below = false;
        } else {
            self.effort *= ESCALATION;
        }
    }

    fn suit(&self, problem: &Problem) -> bool {
        let least = COARSE_FACTOR_ENTRIES * problem.model().factor_count() as f64;
        let least = self.settings.scale * least.max(LEAST_COARSE_ENTRIES);
        self.settings.uses(Technique::Coarsening)
            && self.mass >= LAST_COARSE_MASS
            && problem.model().entry_count() as f64 > least
    }

    fn floor(&self, part: &Part) -> f64 {
        part.lower_bound() + Descent::margin(self.settings.tolerance)
    }

    /// Nothing if too few states merge.
    fn run(&mut self, part: &Part, budget: &Budget) -> Result<Option<Round>, Stop> {
        let coarsener = Coarsener::new(&part.problem, &self.hints, budget)?;
        // Merging costs several times what the beliefs did, which are enough to see it fail.
        if self.hints.is_empty() && coarsener.likely_share(self.mass) > COARSE_SHARE {
            return Ok(None);
        }
        let coarsen = |side| coarsener.coarsen(side, self.mass, budget);
        let (below, above) = rayon::join(|| coarsen(Side::Lower), || coarsen(Side::Upper));
        let (below, above) = (below?, above?);
        drop(coarsener);
        let [fine, coarse] = [&*part.problem, &above.problem].map(|it| it.model().entry_count());
        tracing::debug!(self.mass, fine, coarse, choices = choices(&part.problem), "coarsened");
        if coarse as f64 > COARSE_SHARE * fine as f64 {
            return Ok(None);
        }
        let attempt = &mut self.attempt;
        attempt.is_close = false;
        attempt.settings.tolerance = (self.settings.tolerance / 4.0).max(COARSE_SLACK * self.mass);
        attempt.work = self.effort * attempt.least_work(&part.problem);
        let twin = attempt.clone();
        let solve_above = || {
            let found = private(&above);
            let heuristic = attempt.bound(&above.problem, budget)?;
            found.upper_bound(heuristic.upper_bound());
            let is_solved = attempt.search(&above.problem, &heuristic, budget, &found)?;
            found.check()?;
            part.upper_bound(found.optimum().upper);
            Ok::<_, Stop>((heuristic, found.best(), is_solved))
        };
        let (best, bounded) = rayon::join(
            || {
                if self.is_solved_below {
                    Ok((None, true))
                } else {
                    solve_below(&below, twin, part, budget)
                }
            },
            solve_above,
        );
        let ((best, is_solved_below), (heuristic, rival, is_solved_above)) = (best?, bounded?);
        self.is_solved_below = is_solved_below;
        self.upper_bound = self.upper_bound.min(rival.upper_bound);
        let (lower, is_solved) = (part.lower_bound(), is_solved_below && is_solved_above);
        tracing::debug!(lower, self.upper_bound, is_solved, self.effort, "coarse round");

        let rival = above.refined(&rival.assignment.unwrap_or_else(|| heuristic.decode()));
        self.remember(best, rival, &part.problem);
        let probing = PROBE_SHARE * self.attempt.work;
        let groups = heuristic.state_bounds(budget)?.below(self.floor(part), probing, budget)?;
        let members = |group: StateBound| {
            let states = above.members(group.var, group.state).iter();
            states.map(move |&state| StateBound { state, ..group })
        };
        let excluded = groups.into_iter().flat_map(members).collect();
        Ok(Some(Round { excluded, is_solved }))
    }

    fn remember(&mut self, best: Option<Vec<State>>, rival: Vec<State>, problem: &Problem) {
        let hint = |states: Vec<State>| -> Hint {
            problem.is_map().iter().zip(states).map(|(is_map, it)| is_map.then_some(it)).collect()
        };
        if self.hints.is_empty() {
            self.hints.push(vec![None; problem.variable_count()]);
        }
        if let Some(best) = best {
            self.hints[0] = hint(best);
        }
        self.hints.insert(1, hint(rival));
        self.hints.truncate(Coarsener::HINTS);
    }
}

/// A coarse problem's own results, of which only those on its side hold for the fine one.
fn private(coarse: &Coarse) -> Incumbent<'_> {
    Incumbent::default().for_model(coarse.problem.model())
}

/// Reports the best assignment that a few attempts find in `below` to `part`. Returns it, and whether
/// none there is better.
fn solve_below(
    below: &Coarse,
    mut attempt: Attempt,
    part: &Part,
    budget: &Budget,
) -> Result<(Option<Vec<State>>, bool), Stop> {
    let found = private(below);
    let simplified = Part::new(&below.problem, true, &found).without(&[], budget)?;
    attempt.move_on(|list| simplified.inherit(list));
    let mut is_solved = Ok(false);
    for _ in 0..COARSE_ATTEMPTS {
        is_solved = attempt.run(&simplified.problem, budget, &simplified).map(|it| it.is_none());
        if is_solved != Ok(false) {
            break;
        }
        attempt.escalate();
    }
    found.check()?;
    let Best { assignment, value, .. } = found.best();
    let best = assignment.map(|states| below.refined(&states));
    best.iter().for_each(|best| part.solution(best, Interval { upper: f64::INFINITY, ..value }));
    Ok((best, is_solved?))
}
