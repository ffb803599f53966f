//! `gm-mmap evaluate`.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};
use std::time::Instant;

use gm_core::{Network, State, Var};
use gm_solve::{Answer, Cancel, Options, Task};

use crate::failure::{Failure, Outcome};
use crate::inputs::{Inputs, Question};
use crate::limits::{self, Limits};
use crate::live::Live;
use crate::print::Style;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    question: Question,
    /// The assignment: a JSON answer or a result file of `solve`, or any evidence file
    #[arg(required_unless_present = "assign", help_heading = None)]
    answer: Option<PathBuf>,
    /// One variable of the assignment; repeatable
    #[arg(long, value_name = "NAME=STATE", help_heading = "Question")]
    assign: Vec<String>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    style: Style,
}

pub fn run(args: &Args, started: Instant) -> Outcome {
    let style = Style { is_evaluation: true, ..args.style };
    let (live, cancel) = Live::start(style, &args.limits, started)?;
    live.finish(Some(evaluate(args, live, cancel, started)))
}

fn evaluate(args: &Args, live: &Live, cancel: Cancel, started: Instant) -> Outcome<Answer> {
    limits::note_model(&args.question.model);
    let mut inputs = args.question.read()?;
    let mut assignment = Vec::new();
    if let Some(path) = &args.answer {
        assignment = read_assignment(path, &inputs.network)?;
        inputs.files.push(("assignment", path.clone()));
    }
    for text in &args.assign {
        let pair = inputs.network.observation(text);
        assignment.push(pair.map_err(|cause| Failure::at("--assign", cause))?);
    }
    if inputs.task == Task::Mpe {
        inputs.query.map = inputs.network.unobserved(&inputs.query);
    }
    let options = Options { cancel, ..args.limits.options(&inputs, started)? };
    let Inputs { network, query, .. } = live.begin(inputs, None);
    Ok(gm_solve::evaluate(network, query, &assignment, &options, &|answer| live.improve(answer))?)
}

fn read_assignment(path: &Path, network: &Network) -> Outcome<Vec<(Var, State)>> {
    let missing = || Failure::in_file(path, "this answer has no assignment");
    let text = read_to_string(path).map_err(|cause| Failure::in_file(path, cause))?;
    let text = text.trim_start_matches('\u{feff}');
    // Of streamed answers, the last one counts.
    let answers = serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>();
    let answer = answers.map_while(Result::ok).last();
    let located = |cause| Failure::in_file(path, cause);
    let evidence = |text: &str| gm_io::parse_evidence(text, network, None).map_err(located);
    match answer.as_ref().and_then(|answer| answer.get("assignment")) {
        Some(serde_json::Value::Null) => Err(missing()),
        Some(assignment) if assignment.is_object() => {
            Ok(evidence(&assignment.to_string())?.evidence)
        }
        _ if matches!(text.lines().next().map(str::trim), Some("MMAP" | "MPE" | "MAP")) => {
            gm_io::parse_result(text, network).map_err(located)?.assignment().ok_or_else(missing)
        }
        _ => Ok(evidence(text)?.evidence),
    }
}
