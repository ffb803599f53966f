//! The model and the question, from files and flags.

use std::path::{Path, PathBuf};

use gm_core::{Network, Query, Var};
use gm_solve::{Order, Task};

use crate::failure::{Failure, Outcome};
use crate::values::positive;

#[derive(clap::Args, Default)]
pub struct Question {
    /// The model file, plain or gzipped
    pub model: PathBuf,
    /// A file with the variables to maximise [default: MODEL.query, if it exists]
    #[arg(long, value_name = "FILE", help_heading = "Question")]
    pub query: Option<PathBuf>,
    /// A variable to maximise; repeatable
    #[arg(long, value_name = "NAME", help_heading = "Question")]
    pub map: Vec<String>,
    /// A file with the evidence [default: MODEL.evid, if it exists]
    #[arg(long, value_name = "FILE", help_heading = "Question")]
    pub evidence: Option<PathBuf>,
    /// Which sample of a UAI evidence file to use, counted from 1
    #[arg(long, value_name = "N", value_parser = positive, help_heading = "Question")]
    pub sample: Option<usize>,
    /// An observed variable; repeatable
    #[arg(long, value_name = "NAME=STATE", help_heading = "Question")]
    pub observe: Vec<String>,
    /// Soft evidence: a weight for each state of a variable; repeatable
    #[arg(long, value_name = "NAME=W1,W2,...", help_heading = "Question")]
    pub likelihood: Vec<String>,
    /// What to compute
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "Question")]
    pub task: Task,
}

/// Everything that was read.
pub struct Inputs {
    pub network: Network,
    pub query: Query,
    pub task: Task,
    /// Each file with its role, in the order of reading.
    pub files: Vec<(&'static str, PathBuf)>,
}

impl Question {
    pub fn read(&self) -> Outcome<Inputs> {
        self.read_with(false)
    }

    /// Reads the files. Evidence from elsewhere replaces `MODEL.evid`, as `--observe` does.
    pub fn read_with(&self, has_other_evidence: bool) -> Outcome<Inputs> {
        let files = vec![("model", self.model.clone())];
        let by_index = self.ask(gm_io::read_model(&self.model)?, files.clone(), has_other_evidence);
        match gm_io::name_map(&self.model) {
            // A UAI model answers in indices, unless the question needs its names.
            Some(map) if by_index.is_err() => {
                let files = [files, vec![("names", map)]].concat();
                self.ask(gm_io::read_model_with_names(&self.model)?, files, has_other_evidence)
            }
            _ => by_index,
        }
    }

    fn ask(
        &self,
        mut network: Network,
        mut files: Vec<(&'static str, PathBuf)>,
        has_other_evidence: bool,
    ) -> Outcome<Inputs> {
        let file = |given: &Option<PathBuf>, is_replaced: bool, extension| {
            let beside = || (!is_replaced).then(|| gm_io::companion(&self.model, extension))?;
            given.clone().or_else(beside)
        };

        let mut query = Query::default();
        let is_replaced = has_other_evidence || !self.observe.is_empty();
        if let Some(path) = file(&self.evidence, is_replaced, "evid") {
            query = gm_io::read_evidence(&path, &network, self.sample)?;
            files.push(("evidence", path));
        }
        for text in &self.observe {
            let observation = network.observation(text);
            query.evidence.push(observation.map_err(|cause| Failure::at("--observe", cause))?);
        }
        for text in &self.likelihood {
            query.likelihoods.push(likelihood(&network, text)?);
        }

        if matches!(self.task, Task::Mmap | Task::Mar) {
            let is_replaced = !self.map.is_empty() || self.task == Task::Mar;
            if let Some(path) = file(&self.query, is_replaced, "query") {
                query.map = gm_io::adopt_query(&path, &mut network)?;
                files.push(("query", path));
            }
            for name in &self.map {
                network.adopt(name);
                let var = network.variable(name);
                query.map.push(var.map_err(|cause| Failure::at("--map", cause))?);
            }
        } else if self.query.is_some() || !self.map.is_empty() {
            tracing::warn!("this task has no query variables, so --query and --map are ignored");
        }
        // A marginal may be asked of an observed variable.
        let map = if self.task == Task::Mar { Vec::new() } else { query.map.clone() };
        network.check(&Query { map, ..query.clone() }).map_err(|cause| {
            // A file that lay beside the model may be news to the user.
            let read = files[1..].iter().map(|(_, path)| format!("; read {}", path.display()));
            Failure::Input(format!("{cause}{}", read.collect::<String>()))
        })?;
        Ok(Inputs { network, query, task: self.task, files })
    }
}

impl Inputs {
    /// Whether the user named the variables to maximise, even if as none.
    pub fn has_query(&self) -> bool {
        !self.query.map.is_empty() || self.files.iter().any(|&(role, _)| role == "query")
    }

    /// Whether the task maximises nothing.
    pub fn is_sum(&self) -> bool {
        matches!(self.task, Task::Pr | Task::Mar)
    }

    /// The variables that an answer is about: the query's, or else all.
    pub fn shown_variables(&self) -> Vec<Var> {
        let mut vars = self.query.map.clone();
        vars.sort_unstable();
        vars.dedup();
        if vars.is_empty() { self.network.variables().collect() } else { vars }
    }

    pub fn read_order(&mut self, path: Option<&Path>) -> Outcome<Option<Order>> {
        let Some(path) = path else { return Ok(None) };
        let vars = gm_io::read_order(path, &self.network)?;
        self.files.push(("order", path.to_owned()));
        Order::new(vars).map(Some).map_err(|cause| Failure::in_file(path, cause))
    }
}

fn likelihood(network: &Network, text: &str) -> Outcome<(Var, Vec<f64>)> {
    let malformed =
        || Failure::at("--likelihood", format!("expected NAME=W1,W2,..., found {text:?}"));
    let (name, weights) = text.rsplit_once('=').ok_or_else(malformed)?;
    let weights = weights.split(',').map(|weight| weight.trim().parse());
    let weights: Vec<f64> = weights.collect::<Result<_, _>>().map_err(|_| malformed())?;
    network.likelihood(name, &weights).map_err(|cause| Failure::at("--likelihood", cause))
}
