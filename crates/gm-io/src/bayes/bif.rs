//! The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and aGrUM write it.

use std::borrow::Cow;

use gm_core::Names;

use super::assembly::{Assembly, Family, Parsed};
use super::lexer::{Language, Lexer, Token};
use super::limits::unsupported;
use super::properties::Properties;
use super::rows::Rows;
use crate::error::{Error, quoted};
use crate::number::Weights;

pub(crate) fn parse_bif(text: &str) -> Result<Parsed, Error> {
    let mut parser = Parser {
        lexer: Lexer::new(text, Language::Bif),
        assembly: Assembly::new(text),
        declared: Vec::new(),
    };
    let mut postponed = Vec::new();
    loop {
        let token = parser.lexer.next()?;
        match token.keyword().as_str() {
            "network" => {
                parser.lexer.skip_past("{")?;
                parser.skip_block()?;
            }
            "variable" => parser.variable(token)?,
            "probability" => {
                let start = parser.lexer.at;
                if !parser.probability(token, false)? {
                    postponed.push((token, start));
                }
            }
            ";" => {}
            "" => break,
            _ => return Err(parser.lexer.unexpected(token, "network, variable or probability")),
        }
    }
    for (token, start) in postponed {
        parser.lexer.at = start;
        parser.probability(token, true)?;
    }
    let last_visible = parser.declared.iter().rposition(|(_, marks)| !marks.is_auxiliary);
    let (visible, true_names) = (last_visible.map_or(0, |last| last + 1), parser.true_names()?);
    Ok(Parsed { visible, true_names, ..parser.assembly.finish()? })
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    assembly: Assembly<'a>,
    /// Each variable's offset and properties.
    declared: Vec<(usize, Properties)>,
}

/// The words of a list, each with whether a comma or a bar comes before it.
#[derive(Default)]
struct List<'a>(Vec<(Token<'a>, bool)>);

impl<'a> List<'a> {
    fn words(&self) -> impl ExactSizeIterator<Item = Cow<'a, str>> {
        self.0.iter().map(|(token, _)| token.name())
    }

    /// The names if only separators part them, since some tools leave spaces unquoted.
    fn phrases(&self, text: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
        self.0.chunk_by(|_, next| !next.1).map(|phrase| match phrase {
            [(only, _)] => only.name(),
            _ => text[phrase[0].0.offset..phrase[phrase.len() - 1].0.end()].into(),
        })
    }

    /// Replaces `names` by the phrases if there are `count` of them, and otherwise by the words.
    fn split(&self, text: &'a str, count: usize, names: &mut Vec<Cow<'a, str>>) {
        names.clear();
        if self.0.len() != count && self.phrases(text).count() == count {
            names.extend(self.phrases(text));
        } else {
            names.extend(self.words());
        }
    }
}

impl<'a> Parser<'a> {
    /// Reads names up to the mark `close`.
    fn list(&mut self, close: &str, list: &mut List<'a>) -> Result<(), Error> {
        list.0.clear();
        let mut is_separated = false;
        loop {
            let token = self.lexer.next()?;
            match token.raw {
                _ if token.is_name => list.0.push((token, std::mem::take(&mut is_separated))),
                "," | "|" => is_separated = true,
                mark if mark == close => return Ok(()),
                _ => return Err(self.lexer.unexpected(token, format!("a name or {close:?}"))),
            }
        }
    }

    /// The free text of a property, up to its `;` or, where that is missing, the end of its block.
    fn property(&mut self) -> &'a str {
        let rest = &self.lexer.text[self.lexer.at..];
        let (mut depth, mut is_quoted) = (0, false);
        let is_end = |byte: u8| {
            match byte {
                b'"' => is_quoted = !is_quoted,
                b'\n' | b'\r' => is_quoted = false,
                b'{' if !is_quoted => depth += 1,
                b'}' if !is_quoted => depth -= 1,
                _ => {}
            }
            depth < 0 || byte == b';' && !is_quoted
        };
        let length = rest.bytes().position(is_end).unwrap_or(rest.len());
        self.lexer.at += length;
        rest[..length].trim().trim_matches('"')
    }

    fn skip_block(&mut self) -> Result<(), Error> {
        loop {
            let token = self.lexer.next()?;
            match token.raw {
                "}" => return Ok(()),
                "" | "{" => return Err(self.lexer.unexpected(token, "\"}\"")),
                word if word.eq_ignore_ascii_case("property") => _ = self.property(),
                _ => {}
            }
        }
    }

    /// The names that properties give, if any does. The identifiers become aliases.
    fn true_names(&self) -> Result<Option<Names>, Error> {
        if self.declared.iter().all(|(_, given)| given.name.is_none() && given.states.is_none()) {
            return Ok(None);
        }
        let (written, mut names) = (self.assembly.builder.names(), Names::default());
        for (var, (offset, given)) in self.declared.iter().enumerate() {
            let name = given.name.as_deref().unwrap_or(written.name(var));
            let own = || written.states(var).map(String::from).collect();
            let states = given.states.clone().unwrap_or_else(own);
            if states.len() != written.states(var).len() {
                let cause = format!("variable {}: its property names other states", quoted(name));
                return Err(self.assembly.error(*offset, cause));
            }
            names.add(name, states).map_err(|cause| self.assembly.error(*offset, cause))?;
        }
        (0..names.count()).for_each(|var| names.add_alias(var, written.name(var)));
        Ok(Some(names))
    }

    fn variable(&mut self, start: Token<'a>) -> Result<(), Error> {
        let mut list = List::default();
        self.list("{", &mut list)?;
        let name = match &list.phrases(self.lexer.text).collect::<Vec<_>>()[..] {
            [name] => name.clone(),
            _ => return Err(self.lexer.error(start, "a variable needs exactly one name")),
        };
        let (mut states, mut properties) = (Vec::new(), Properties::default());
        loop {
            let token = self.lexer.next()?;
            match token.keyword().as_str() {
                "type" if states.is_empty() => states = self.states(&name)?,
                "property" => properties.read(self.property()),
                ";" => {}
                "}" => break,
                _ => return Err(self.lexer.unexpected(token, "one type, a property or \"}\"")),
            }
        }
        if properties.is_padded {
            states.truncate(1);
        }
        self.declared.push((start.offset, properties));
        self.assembly.declare(start.offset, &name, &states)
    }

    /// Reads `discrete [ N ] { STATE, ... }`.
    fn states(&mut self, variable: &str) -> Result<Vec<Cow<'a, str>>, Error> {
        let (start, mut list) = (self.lexer.peek()?, List::default());
        if !start.keyword().starts_with("discrete") {
            let feature = format!("variables of the type {}", quoted(start.raw));
            return Err(self.lexer.error(start, unsupported(feature, variable)));
        }
        self.list("{", &mut list)?;
        let kind = list.words().collect::<String>().to_ascii_lowercase();
        let count =
            kind.strip_prefix("discrete[").and_then(|rest| rest.strip_suffix(']')?.parse().ok());
        let count = count.ok_or_else(|| self.lexer.error(start, "expected discrete [ COUNT ]"))?;
        self.list("}", &mut list)?;
        let mut states = Vec::new();
        list.split(self.lexer.text, count, &mut states);
        if states.len() != count {
            let (variable, found) = (quoted(variable), states.len());
            let cause = format!("variable {variable} claims {count} states, but lists {found}");
            return Err(self.lexer.error(start, cause));
        }
        Ok(states)
    }

    /// Reads a table. Until `is_last_chance`, one that names an undeclared variable is skipped,
    /// which the result tells.
    fn probability(&mut self, start: Token<'a>, is_last_chance: bool) -> Result<bool, Error> {
        let mut list = List::default();
        self.lexer.expect("(")?;
        self.list(")", &mut list)?;
        self.lexer.expect("{")?;
        let is_known = |name: Cow<'_, str>| self.assembly.builder.names().find(&name).is_some();
        let text = self.lexer.text;
        let names: Vec<Cow<'a, str>> = if list.phrases(text).all(is_known) {
            list.phrases(text).collect()
        } else if is_last_chance || list.words().all(is_known) {
            list.words().collect()
        } else {
            return self.skip_block().map(|()| false);
        };
        let (child, parents) = names
            .split_first()
            .ok_or_else(|| self.lexer.error(start, "the table names no variable"))?;
        let parents = parents.iter().map(AsRef::as_ref).collect();
        self.rows(&Family { offset: start.offset, child, parents }).map(|()| true)
    }

    fn rows(&mut self, family: &Family<'_>) -> Result<(), Error> {
        let mut rows = Rows::new(&self.assembly, family)?;
        let is_padded =
            self.declared[self.assembly.variable(family.offset, family.child)?.0].1.is_padded;
        let (mut list, mut labels, mut weights) = (List::default(), Vec::new(), Weights::default());
        loop {
            let token = self.lexer.next()?;
            let is = |keyword: &str| token.raw.eq_ignore_ascii_case(keyword);
            let set = match token.raw {
                "(" => {
                    self.list(")", &mut list)?;
                    list.split(self.lexer.text, family.parents.len(), &mut labels);
                    let row = self.numbers(&mut weights)?;
                    rows.set_row(&self.assembly, token.offset, &labels, row)
                }
                "}" => return rows.finish(&mut self.assembly, family),
                ";" => Ok(()),
                _ if is("table") => match self.numbers(&mut weights)? {
                    &[only, _] if is_padded => rows.set_table(token.offset, &[only]),
                    table => rows.set_table(token.offset, table),
                },
                _ if is("default") => {
                    rows.set_default(token.offset, self.numbers(&mut weights)?.to_vec())
                }
                _ if is("property") => {
                    // Files do not agree on whether such rows include the leak.
                    let words = self.property().split_whitespace().map(str::to_ascii_lowercase);
                    let is_noisy = words.eq(["function", "max"]);
                    if is_noisy {
                        Err("noisy-MAX rows (function max) are not supported in BIF".into())
                    } else {
                        Ok(())
                    }
                }
                _ => return Err(self.lexer.unexpected(token, "a row, table, default or \"}\"")),
            };
            set.map_err(|cause| {
                self.lexer.error(token, format!("variable {}: {cause}", quoted(family.child)))
            })?;
        }
    }

    /// The logarithms of the numbers up to a `;`.
    fn numbers<'w>(&mut self, weights: &'w mut Weights) -> Result<&'w [f64], Error> {
        weights.clear();
        match self.lexer.weights(weights)? {
            end if end.raw == ";" => Ok(weights.take_logarithms()),
            other => Err(self.lexer.unexpected(other, "a number or \";\"")),
        }
    }
}
