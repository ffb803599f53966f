//! From an experiment and the options to the list of jobs.

use std::collections::HashSet;
use std::num::NonZero;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Instance, Part, Plan, Run, Section};
use crate::catalogue::{self, Algorithm, Experiment, Grid, Kind};
use crate::data::{Inputs, Supply};
use crate::options::Options;
use crate::run::{Job, Limits, Program, Solver};

const USUAL_LIMIT: Duration = Duration::from_secs(20);
const FULL_LIMIT: Duration = Duration::from_secs(3600);
/// The name of the algorithm that finds an instance's size and widths.
const INFO: &str = "info";

/// Everything that a plan is made from.
#[derive(Debug)]
pub struct Planner<'a> {
    /// The command line.
    pub options: &'a Options,
    /// The experiment to run.
    pub experiment: &'a Experiment,
    /// The suites to run it on.
    pub suites: &'a [String],
    /// The instances' files.
    pub supply: Supply<'a>,
    /// Our solver.
    pub solver: Solver<'a>,
    /// The peer, if there is one.
    pub peer: Option<Program>,
}

impl Planner<'_> {
    /// Plans the bench, and fetches the instances that it needs.
    pub fn plan(&self) -> Result<Plan> {
        self.check_filters()?;
        let mut jobs = Vec::new();
        let mut sections = Vec::new();
        for declared in &self.experiment.sections {
            let mut section = self.section(declared)?;
            if section.algorithms.is_empty() || (declared.needs_peer && self.peer.is_none()) {
                continue;
            }
            for suite in self.suites {
                let part = self.part(&section, suite, &mut jobs)?;
                section.parts.extend((!part.instances.is_empty()).then_some(part));
            }
            sections.extend((!section.parts.is_empty()).then_some(section));
        }
        ensure!(!jobs.is_empty(), "nothing is left to run; the peer's algorithms need --peer");

        let mut seen = HashSet::new();
        jobs.retain(|job| seen.insert(job.id.clone()));
        jobs.sort_by(|a, b| (&a.suite, &a.instance).cmp(&(&b.suite, &b.instance)));
        let (synthetic, extra) = (self.options.synthetic, self.options.extra.clone());
        Ok(Plan { title: self.experiment.title.clone(), synthetic, extra, sections, jobs })
    }

    /// Refuses a filter that selects nothing, which is a slip of the pen.
    fn check_filters(&self) -> Result<()> {
        self.check_patterns(self.suites, &self.options.instance)?;
        let sections = self.experiment.sections.iter();
        let mut known: Vec<&str> = sections.flat_map(|s| &s.algorithms).map(|a| &**a).collect();
        known.sort_unstable();
        known.dedup();
        for name in &self.options.algorithm {
            let runs = known.contains(&name.as_str());
            ensure!(runs, "this experiment does not run {name:?}; it runs {}", known.join(", "));
        }
        Ok(())
    }

    /// The section with the algorithms that can and should run, and no parts yet.
    fn section(&self, declared: &catalogue::Section) -> Result<Section> {
        let wanted = &self.options.algorithm;
        let mut chosen = Vec::new();
        for name in declared.algorithms.iter().filter(|n| wanted.is_empty() || wanted.contains(n)) {
            let mut algorithm = self.supply.catalogue.algorithms.get(name)?.clone();
            for column in algorithm.args.iter().filter_map(|arg| placeholder(arg)) {
                let mut rows = self.supply.catalogue.references.values();
                let known = column == "ibound" || rows.any(|row| row.0.contains_key(column));
                ensure!(known, "{name} needs the column {column:?} of reference.tsv");
            }
            if !algorithm.peer || self.peer.is_some() {
                algorithm.recorded = None;
            } else if algorithm.recorded.is_some() && !self.options.synthetic {
                algorithm.label += " (recorded)";
            } else {
                continue;
            }
            chosen.push((name.clone(), algorithm));
        }
        let compares = matches!(declared.kind, Kind::Compare | Kind::Cactus | Kind::Quality);
        if let Some((_, first)) = chosen.first().filter(|first| compares && !first.1.peer).cloned()
        {
            chosen.extend(self.options.variant.iter().map(|(label, further)| {
                let args = [&first.args[..], further].concat();
                (label.clone(), Algorithm { label: label.clone(), args, ..first.clone() })
            }));
        }
        let (names, algorithms) = chosen.into_iter().unzip();
        let declared = catalogue::Section { algorithms: names, ..declared.clone() };
        Ok(Section { declared, algorithms, parts: Vec::new() })
    }

    fn part(&self, section: &Section, suite: &str, jobs: &mut Vec<Job>) -> Result<Part> {
        let (options, declared) = (self.options, self.supply.catalogue.suites.get(suite)?);
        let grid = match &section.declared.grid {
            Some(name) => (declared.grids.get(name).cloned())
                .with_context(|| format!("this experiment needs a grid {name:?} in {suite}"))?,
            None => Grid::default(),
        };
        let limit = options.time_limit.or(options.full.then_some(FULL_LIMIT)).or(grid.time_limit);
        let mut part = Part {
            suite: suite.into(),
            title: grid.title.clone().unwrap_or_else(|| section.declared.title.clone()),
            note: if options.synthetic { String::new() } else { declared.note.clone() },
            ibounds: if options.ibound.is_empty() { &grid.ibounds } else { &options.ibound }
                .clone(),
            time_limit: limit.or(self.experiment.time_limit).unwrap_or(USUAL_LIMIT),
            instances: Vec::new(),
        };
        part.ibounds.sort_unstable();
        part.ibounds.dedup();

        for (mut instance, inputs) in self.instances(suite, &grid)? {
            let mut add = |name: &str, algorithm, ibound, instance: &Instance| -> Result<_> {
                let job = self.job(&part, (instance, &inputs), (name, algorithm), ibound)?;
                let id = job.as_ref().map(|job| job.id.clone());
                jobs.extend(job);
                Ok(id)
            };
            if matches!(section.declared.kind, Kind::Bounds | Kind::Search) {
                let info = self.supply.catalogue.algorithms.get(INFO)?;
                instance.info = add(INFO, info, None, &instance)?;
            }
            for (index, algorithm) in section.algorithms.iter().enumerate() {
                let (name, settings) =
                    (&section.declared.algorithms[index], part.settings(algorithm));
                ensure!(!settings.is_empty(), "{name} needs an i-bound on {suite}: pass --ibound");
                for ibound in settings {
                    let job = add(name, algorithm, ibound, &instance)?;
                    instance.runs.extend(job.map(|job| Run { algorithm: index, ibound, job }));
                }
            }
            // A recorded time is held to the same limit as the runs that it stands beside.
            for column in section.algorithms.iter().filter_map(|a| a.recorded.as_ref()) {
                if instance.reference.number(column) > Some(part.time_limit.as_secs_f64()) {
                    instance.reference.0.insert(column.clone(), f64::INFINITY.to_string());
                }
            }
            part.instances.push(instance);
        }
        Ok(part)
    }

    /// One job; none if its program is not at hand or the instance lacks a column that it needs.
    fn job(
        &self,
        part: &Part,
        (instance, inputs): (&Instance, &Inputs),
        (name, algorithm): (&str, &Algorithm),
        ibound: Option<u32>,
    ) -> Result<Option<Job>> {
        let fill = |arg: &String| match placeholder(arg) {
            Some("ibound") => ibound.map(|ibound| ibound.to_string()),
            Some(column) => instance.reference.0.get(column).cloned(),
            None => Some(arg.clone()),
        };
        let args: Option<Vec<String>> = algorithm.args.iter().map(fill).collect();
        let program = if algorithm.peer { self.peer.as_ref() } else { Some(self.solver.get()?) };
        let (Some(mut args), Some(program)) = (args, program) else { return Ok(None) };

        let measured = !algorithm.peer && name != INFO;
        if measured {
            args.extend_from_slice(&self.options.extra);
        }
        let threads = algorithm.threads.or(self.options.threads).or(self.experiment.threads);
        let job = Job {
            id: String::new(),
            suite: part.suite.clone(),
            instance: instance.name.clone(),
            algorithm: name.into(),
            ibound,
            program: program.clone(),
            args,
            inputs: inputs.clone(),
            limits: Limits {
                time: part.time_limit,
                bytes: self.options.memory.as_u64(),
                threads: threads.filter(|_| measured).map_or(1, NonZero::get),
            },
            repeats: self.experiment.repeats.map_or(1, NonZero::get),
        };
        job.identified().map(Some)
    }
}

/// The name in an argument of the form `{name}`.
fn placeholder(arg: &str) -> Option<&str> {
    arg.strip_prefix('{')?.strip_suffix('}')
}
