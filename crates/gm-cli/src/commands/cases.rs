//! `gm-mmap solve --cases`: one answer for each row of a table of evidence.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use gm_core::Query;
use gm_io::Case;
use gm_solve::{Answer, Options};

use super::solve_args::Args;
use crate::failure::{self, Failure, Outcome};
use crate::print::table::{Row, Table};
use crate::watchdog;

static IS_READ: AtomicBool = AtomicBool::new(false);

pub fn run(args: &Args, path: &Path, started: Instant) -> Outcome {
    // Once the cases are read, every one of them gets its row, if only to say `unknown`.
    let overdue = || {
        if !IS_READ.load(Relaxed) {
            failure::exit(Err(watchdog::stopped()));
        }
    };
    let cancel = watchdog::start(&args.limits, started, || {}, overdue)?;
    let (inputs, options) = args.read(cancel.clone(), started)?;
    let cases = gm_io::read_cases(path, &inputs.network)?;
    IS_READ.store(true, Relaxed);

    // The watchdog keeps the limit of the whole run.
    let options =
        Options { time_limit: args.case_time_limit, threads: args.limits.threads, ..options };
    let solve = |case: &Case, options: &Options| {
        let own = case.evidence.as_ref().map_err(|error| error.cause().to_owned())?;
        let evidence = [&inputs.query.evidence[..], own].concat();
        let query = Query { evidence, ..inputs.query.clone() };
        gm_solve::solve(&inputs.network, &query, options).map_err(|error| error.to_string())
    };
    let is_json = args.style.json || args.style.stream;
    let mut table = Table::new(&inputs, args.top.is_some(), is_json)?;
    let (mut printed, mut bad_rows) = (Ok(()), 0);
    let receive = |case: &Case, result: Result<Answer, String>| {
        if let Err(cause) = &result {
            bad_rows += 1;
            failure::report(&format!("{}: line {}: {cause}", path.display(), case.line));
        }
        if printed.is_ok() {
            let _whole_row = failure::hold_output();
            printed = table.print(&Row { case, result });
        } else {
            cancel.cancel();
        }
    };
    gm_solve::for_each_case(&inputs.network, &cases, &options, solve, receive)?;
    printed?;
    if bad_rows > 0 {
        return Err(Failure::in_file(path, format!("{bad_rows} of {} rows failed", cases.len())));
    }
    Ok(())
}
