//! How many instances of each suite are proved, beside what other solvers are recorded to prove.

use super::item;
use super::results::{Attempt, Results, left_out_of, limits};
use crate::output::format::{median, significant};
use crate::output::{Body, Item, Table};
use crate::plan::{Part, Section};

pub(super) fn table(section: &Section, results: &Results) -> Item {
    let header = ["suite", "instances", "proved", "median time", "median open gap"];
    let rivals = section.declared.recorded.keys().map(String::as_str);
    let mut table = Table::new(1, header.into_iter().chain(rivals));
    for part in &section.parts {
        table.push(row(&part.suite, &[part], section, results));
    }
    if section.parts.len() > 1 {
        table.push(row("all", &section.pooled(), section, results));
    }
    let misses = |at| {
        let instances = section.parts.iter().flat_map(|part| &part.instances);
        instances.filter_map(|it| results.attempt(section, it, at, None).time.err()).collect()
    };
    let caption = format!(
        "Instances whose best assignment {} proves, the median seconds of those proofs, and the median \
         gap of the others in nats. The other solvers' proofs, out of the instances that they were \
         tried on, come from reference.tsv. {}.{}",
        section.algorithms[0].label,
        limits(&section.parts),
        left_out_of(section, misses)
    );
    item(&section.declared.title, &caption, Body::Table(table))
}

fn row(name: &str, parts: &[&Part], section: &Section, results: &Results) -> Vec<String> {
    let instances =
        || parts.iter().flat_map(|part| part.instances.iter().map(move |it| (*part, it)));
    let attempts = || instances().map(|(_, it)| results.attempt(section, it, 0, None));
    let times: Vec<f64> = attempts().flat_map(|attempt| attempt.time).collect();
    let gaps = attempts().filter(|attempt| attempt.time.is_err()).filter_map(gap).collect();
    let figure = |values| median(values).map(significant).unwrap_or_default();
    let counts = [instances().count(), times.len()].map(|count| count.to_string());
    let rivals = section.declared.recorded.values().map(|column| {
        let tried = instances().filter_map(|(part, it)| Some((part, it.reference.number(column)?)));
        let is_proof: Vec<bool> =
            tried.map(|(part, time)| time <= part.time_limit.as_secs_f64()).collect();
        match (is_proof.iter().filter(|&&is_proof| is_proof).count(), is_proof.len()) {
            (_, 0) => String::new(),
            (proved, tried) => format!("{proved} of {tried}"),
        }
    });
    [name.to_owned()]
        .into_iter()
        .chain(counts)
        .chain([figure(times), figure(gaps)])
        .chain(rivals)
        .collect()
}

/// Infinite if a bound is missing, and absent if the run has no result.
fn gap(attempt: Attempt) -> Option<f64> {
    let answer = &attempt.record?.answer;
    Some(
        answer
            .upper_bound
            .zip(answer.value())
            .map_or(f64::INFINITY, |(upper, lower)| upper - lower),
    )
}
