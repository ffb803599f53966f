//! `gm-mmap solve`.

use std::time::Instant;

use gm_solve::{Answer, Cancel};

use super::cases;
use super::solve_args::Args;
use crate::failure::Outcome;
use crate::inputs::Inputs;
use crate::live::Live;
use crate::result_file::ResultFile;

pub fn run(args: Args, started: Instant) -> Outcome {
    if let Some(path) = &args.cases {
        return cases::run(&args, path, started);
    }
    let (live, cancel) = Live::start(args.style, &args.limits, started)?;
    live.finish(Some(solve(&args, live, cancel, started)))
}

fn solve(args: &Args, live: &Live, cancel: Cancel, started: Instant) -> Outcome<Answer> {
    let (inputs, options) = args.read(cancel, started)?;
    let file = args.output.as_deref().map(|path| ResultFile::open(path, &inputs)).transpose()?;
    let mut query = inputs.query.clone();
    // A result file of marginals lists every variable, whichever are shown.
    if file.is_some() && inputs.is_sum() {
        query.map.clear();
    }
    let Inputs { network, .. } = live.begin(inputs, file);
    Ok(gm_solve::solve_watched(network, &query, &options, &|answer| live.improve(answer))?)
}
