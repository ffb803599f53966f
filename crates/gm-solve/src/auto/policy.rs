//! Gives policy search its turns, where the problem encodes an influence diagram.
//!
//! It reads the problem as it was given, since simplification merges the tables of the rules.

use gm_core::{Budget, Problem, Progress, Stop, if_it_fits};
use gm_search::PolicySearch;

use super::constants::{LEADING_POLICY_SHARE, TRAILING_POLICY_SHARE};
use super::settings::Settings;
use super::technique::Technique;

pub(super) struct PolicyTurns<'a> {
    search: Option<PolicySearch<'a>>,
    progress: &'a dyn Progress,
}

impl<'a> PolicyTurns<'a> {
    pub fn new(
        problem: &'a Problem,
        settings: Settings,
        budget: &Budget,
        progress: &'a dyn Progress,
    ) -> Result<Self, Stop> {
        let read = || PolicySearch::new(problem, settings.tolerance, settings.seed, budget);
        let search =
            if settings.uses(Technique::PolicySearch) { if_it_fits(read())? } else { None };
        Ok(Self { search: search.flatten(), progress })
    }

    /// Takes a turn after an attempt of this much work. True if that was a proof.
    pub fn take(&mut self, work: f64, rival_bound: f64, budget: &Budget) -> Result<bool, Stop> {
        let Some(search) = &mut self.search else { return Ok(false) };
        let turn = |search: &mut PolicySearch, share: f64| {
            Ok(if_it_fits(search.advance(share * work, budget, self.progress))? == Some(true))
        };
        if search.upper_bound() >= rival_bound && turn(search, TRAILING_POLICY_SHARE)? {
            return Ok(true);
        }
        if search.upper_bound() < rival_bound {
            turn(search, LEADING_POLICY_SHARE)
        } else {
            Ok(false)
        }
    }
}
