//! `gm-mmap generate`.

use std::io::Write;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use gm_solve::Task;
use gm_solve::generate::{Difficulty, Family, QueryRecipe};

use crate::failure::Outcome;
use crate::inputs::{Question, Reading};
use crate::print;

/// A protein network of this size takes about 1.5 GB.
const MAX_VARIABLES: u64 = 100_000;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a query file that maximises a share of a model's unobserved variables
    Query(QueryArgs),
    /// Print a synthetic network in UAI format, shaped like one of the paper's families
    Network(NetworkArgs),
}

#[derive(clap::Args)]
pub struct QueryArgs {
    /// The model file, plain or gzipped
    model: PathBuf,
    /// Where the MAP variables lie
    #[arg(long, value_enum, default_value = "hard")]
    kind: Difficulty,
    /// Their share of the unobserved variables, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.3, value_parser = share)]
    fraction: f64,
    /// Seeds every random choice
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// A file with the evidence [default: MODEL.evid, if it exists]
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
    /// Which sample of a UAI evidence file to use, counted from 1
    #[arg(long, value_name = "N", value_parser = crate::values::positive)]
    sample: Option<usize>,
    /// An observed variable; repeatable
    #[arg(long, value_name = "NAME=STATE")]
    observe: Vec<String>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct NetworkArgs {
    /// The kind of network
    #[arg(value_enum)]
    family: Family,
    /// Its size, up to 100000 [default: that of a typical real one]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_VARIABLES))]
    variables: Option<usize>,
    /// Seeds every random choice
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
}

fn share(text: &str) -> Result<f64, String> {
    let share = text.parse().ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| "expected a number from 0 to 1, such as 0.3".into())
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Query(args) => query(args),
        Command::Network(NetworkArgs { family, variables, seed }) => {
            let model = family.model(variables.unwrap_or(family.typical_variables()), seed);
            print::to_stdout(|out| gm_io::write_uai(&model, out))
        }
    }
}

fn query(args: QueryArgs) -> Outcome {
    let QueryArgs { model, kind, fraction, seed, evidence, sample, observe, reading } = args;
    // This task reads no query file, which may well be the one that is being written.
    let question = Question {
        model,
        evidence,
        sample,
        observe,
        reading,
        task: Task::Pr,
        ..Question::default()
    };
    let inputs = question.read()?;
    let vars =
        QueryRecipe { difficulty: kind, fraction, seed }.draw(&inputs.network, &inputs.query)?;
    if inputs.network.names().is_some() {
        let names: Vec<_> = vars.iter().map(|&var| inputs.network.name(var)).collect();
        return print::json_line(&names);
    }
    print::to_stdout(|out| {
        write!(out, "{}", vars.len())?;
        vars.iter().try_for_each(|var| write!(out, " {var}"))?;
        writeln!(out)
    })
}
