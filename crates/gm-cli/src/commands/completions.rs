//! `gm-mmap completions`.

use std::io::Write;

use clap_complete::Shell;

use crate::failure::Outcome;
use crate::print;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load the script
    shell: Shell,
}

pub fn run(args: &Args, mut program: clap::Command) -> Outcome {
    // The generator panics if a write fails, as it does on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "gm-mmap", &mut script);
    print::to_stdout(|out| out.write_all(&script))
}
