//! UAI's question files. A query or an order is a count and then that many variables. A sample of
//! evidence is `k var state ...`, and the 2010 layout puts a number of samples first.
//!
//! Evidence whose first number is `k` and which has `2k` more is one sample, unless it also has
//! exactly one sample on each of `k` further lines.

use gm_core::{Network, Query, Var};

use super::tokens::{Cursor, Tokens};
use crate::error::Error;

/// The listed variables, each with its offset in the text.
pub(crate) fn variables(text: &str, network: &Network) -> Result<Vec<(usize, Var)>, Error> {
    let mut tokens = Tokens::new(text);
    let count = tokens.count("variables")?;
    let mut listed = Vec::new();
    for position in 1..=count {
        let var = tokens.integer(format_args!("variable {position} of {count}"))?;
        network.check_variable(var).map_err(|cause| tokens.error(cause))?;
        listed.push((tokens.start, var));
    }
    tokens.finish(format_args!("{count} variables"))?;
    Ok(listed)
}

/// Every sample of an evidence file. An empty file is one sample that observes nothing.
pub(crate) fn samples(text: &str, network: &Network) -> Result<Vec<Query>, Error> {
    let mut tokens = Tokens::new(text);
    if tokens.is_finished() {
        return Ok(vec![Query::default()]);
    }
    let count = if has_sample_count(tokens.clone())? { tokens.count("samples")? } else { 1 };
    let samples = (0..count).map(|_| read_pairs(&mut tokens, network)).collect::<Result<_, _>>()?;
    tokens.finish("the last observation")?;
    Ok(samples)
}

fn has_sample_count(mut tokens: Tokens<'_>) -> Result<bool, Error> {
    // Each number, and whether it is the first of its line.
    let mut numbers = Vec::new();
    while !tokens.is_finished() {
        let before = tokens.end;
        let number = tokens.integer("a whole number")?;
        numbers.push((number, tokens.text[before..tokens.start].contains(['\n', '\r'])));
    }
    let (first, rest) = (numbers[0].0, &numbers[1..]);
    let sample_length = |observations: usize| observations.saturating_mul(2).saturating_add(1);
    let lines = || rest.chunk_by(|_, next| !next.1);
    let one_on_each_line = rest.first().is_some_and(|second| second.1)
        && lines().count() == first
        && lines().all(|line| line.len() == sample_length(line[0].0));
    if numbers.len() == sample_length(first) {
        return Ok(one_on_each_line);
    }
    if !rest.first().is_some_and(|second| second.1) {
        // Several samples that start on the count's line are more likely one with a wrong count.
        return Ok(first == 1 && rest.first().is_some_and(|k| rest.len() == sample_length(k.0)));
    }
    let skip = |at: usize, _| Some(at.saturating_add(sample_length(rest.get(at)?.0)));
    Ok(first == 1 || (0..first).try_fold(0, skip) == Some(rest.len()))
}

/// Reads `k var state ...` as evidence.
pub(crate) fn read_pairs(tokens: &mut Tokens<'_>, network: &Network) -> Result<Query, Error> {
    let count = tokens.integer("the number of variables")?;
    let mut query = Query::default();
    for position in 1..=count {
        let var = tokens.integer(format_args!("variable {position} of {count}"))?;
        let state = tokens.integer(format_args!("the state of variable {var}"))?;
        network.check_state(var, state).map_err(|cause| tokens.error(cause))?;
        query.evidence.push((var, state));
    }
    network.check(&query).map_err(|cause| tokens.error(cause))?;
    Ok(query)
}
