//! UAI and Ergo models: domain sizes, scopes, and then a table for each scope.

use gm_core::{Model, Var};

use super::blocks::Scale;
use super::signs::Signs;
use super::tables::{Scopes, read_tables};
use super::tokens::Cursor;
use super::words::Words;
use crate::dialect::Dialect;
use crate::error::{Error, expected};

pub(crate) fn is_header(word: &str) -> bool {
    ["MARKOV", "BAYES"].iter().any(|known| word.eq_ignore_ascii_case(known))
}

/// The model, and the dialect in which it was read. Without a `dialect`, its signs decide.
pub(crate) fn read_model(
    words: &mut Words<'_>,
    scale: Scale,
    dialect: Option<Dialect>,
) -> Result<(Model, Dialect), Error> {
    words.advance();
    if !is_header(words.current()) {
        return Err(words.error(expected("MARKOV or BAYES", words.current())));
    }
    let mut signs = Signs::new(words.current().eq_ignore_ascii_case("BAYES"));
    let variables = words.count("variables")?;
    signs.after_count(words.gap());
    let mut model = read_domains(words, variables)?;
    signs.after_domains(words.gap());
    let mut scopes = Scopes::default();
    let factors = words.count("factors")?;
    signs.after_count(words.gap());
    for _ in 0..factors {
        read_scope(words, &model, None, &mut scopes)?;
        if !words.ends_line() {
            signs.after_scope(words.gap());
        }
    }
    read_tables(words, &scopes, scale, &mut model, |scope, gap| signs.after_size(scope, gap))?;
    let lines = words.line();
    words.finish("the last table")?;
    signs.interpret(model, lines, dialect)
}

/// Ergo lists each variable's parents. The names after the tables are not read, because the
/// queries, evidence and answers that go with these files are all in indices.
pub(crate) fn read_ergo(words: &mut Words<'_>) -> Result<Model, Error> {
    let variables = words.count("variables")?;
    let mut model = read_domains(words, variables)?;
    let mut scopes = Scopes::default();
    for child in 0..variables {
        read_scope(words, &model, Some(child), &mut scopes)?;
    }
    read_tables(words, &scopes, Scale::Linear, &mut model, |_, _| false)?;
    let names_follow = words.gap().trim_start().starts_with("/*");
    let (start, end) = words.peek();
    if !names_follow && words.window()[start..end].parse::<f64>().is_ok() {
        words.finish("the last table")?;
    }
    Ok(model)
}

fn read_domains(words: &mut Words<'_>, variables: usize) -> Result<Model, Error> {
    let mut model = Model::default();
    for var in 0..variables {
        let states = words.integer(format_args!("the number of states of variable {var}"))?;
        model.add_variable(states).map_err(|cause| words.error(cause))?;
    }
    Ok(model)
}

fn read_scope(
    words: &mut Words<'_>,
    model: &Model,
    child: Option<Var>,
    scopes: &mut Scopes,
) -> Result<(), Error> {
    let (factor, start) = (scopes.ends.len(), scopes.vars.len());
    for _ in 0..words.count("variables in a scope")? {
        scopes.vars.push(words.integer(format_args!("a variable of factor {factor}"))?);
    }
    scopes.vars.extend(child);
    scopes.ends.push(scopes.vars.len());
    model
        .check_scope(&scopes.vars[start..])
        .map_err(|cause| words.error(format!("factor {factor}: {cause}")))
}
