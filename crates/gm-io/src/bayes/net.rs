//! Hugin's NET language, which SamIam and bnlearn write too. Rows are weights of any scale.

use std::borrow::Cow;

use gm_core::Conditional;

use super::assembly::{Assembly, Family, Parsed};
use super::lexer::{Language, Lexer, Token};
use super::limits::{MAX_NESTING, unsupported};
use super::typos::{Typo, first_typo};
use crate::error::{Error, quoted};
use crate::number::Weights;

/// The most tables that get a warning, and the most weights that one repeats.
const MOST_WARNINGS: usize = 10;
const SHOWN_WEIGHTS: usize = 8;

pub(crate) fn parse_net(text: &str) -> Result<Parsed, Error> {
    let mut parser = Parser {
        lexer: Lexer::new(text, Language::Net),
        assembly: Assembly::new(text),
        labels: Vec::new(),
        warnings: Vec::new(),
    };
    // A class without instances is a plain network in one more pair of braces.
    let mut closing = "";
    if parser.lexer.peek()?.keyword() == "class" {
        parser.lexer.skip_past("{")?;
        closing = "}";
    }
    loop {
        let token = parser.lexer.next()?;
        let keyword = token.keyword();
        match keyword.as_str() {
            end if end == closing => break,
            _ if token.is_name && parser.lexer.peek()?.raw == "=" => {
                parser.lexer.next()?;
                parser.value()?;
            }
            "net" => parser.attributes(|parser, _| parser.value().map(drop))?,
            "discrete" | ";" => {}
            "node" => parser.node(token)?,
            "potential" => parser.potential(token)?,
            "continuous" | "decision" | "utility" | "function" | "instance" | "temporal" => {
                let mut name = parser.lexer.name("a name")?;
                if name.keyword() == "node" {
                    name = parser.lexer.name("a name")?;
                }
                let cause = unsupported(format!("{keyword} nodes"), &name.name());
                return Err(parser.lexer.error(token, cause));
            }
            _ => return Err(parser.lexer.unexpected(token, "net, node or potential")),
        }
    }
    for (var, label) in parser.labels.iter().enumerate() {
        parser.assembly.builder.alias(var, label);
    }
    match parser.lexer.next()? {
        end if end.raw.is_empty() => {
            Ok(Parsed { warnings: parser.warnings, ..parser.assembly.finish()? })
        }
        more => Err(parser.lexer.error(more, "files of several classes are not supported")),
    }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    assembly: Assembly<'a>,
    /// Each node's label. They become aliases last, since no potential may use one.
    labels: Vec<String>,
    warnings: Vec<Error>,
}

impl<'a> Parser<'a> {
    /// Reads `{ KEY = VALUE; ... }`, where `value` reads each value with its `;`.
    fn attributes(
        &mut self,
        mut value: impl FnMut(&mut Self, Token<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.lexer.expect("{")?;
        loop {
            match self.lexer.next()? {
                key if key.is_name => {
                    self.lexer.expect("=")?;
                    value(self, key)?;
                }
                end if end.raw == "}" => return Ok(()),
                other => return Err(self.lexer.unexpected(other, "an attribute or \"}\"")),
            }
        }
    }

    /// The words and strings of a value, whatever its brackets.
    fn value(&mut self) -> Result<Vec<Cow<'a, str>>, Error> {
        let (mut names, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.lexer.next()?;
            match token.raw {
                _ if token.is_name => names.push(token.name()),
                "(" => depth = self.deeper(token, depth)?,
                ")" if depth > 0 => depth -= 1,
                "," => {}
                ";" if depth == 0 => return Ok(names),
                _ => {
                    return Err(self
                        .lexer
                        .unexpected(token, if depth > 0 { "\")\"" } else { "\";\"" }));
                }
            }
        }
    }

    fn deeper(&self, bracket: Token<'_>, depth: usize) -> Result<usize, Error> {
        let refusal = || format!("brackets nest deeper than the limit of {MAX_NESTING}");
        if depth < MAX_NESTING { Ok(depth + 1) } else { Err(self.lexer.error(bracket, refusal())) }
    }

    fn node(&mut self, start: Token<'a>) -> Result<(), Error> {
        let name = self.lexer.name("the node's name")?.name();
        let (mut states, mut values, mut label) = (Vec::new(), Vec::new(), String::new());
        self.attributes(|parser, key| {
            let value = parser.value()?;
            match key.keyword().as_str() {
                "label" => label = value.concat(),
                "states" => states = value,
                "state_values" => values = value,
                _ => {}
            }
            Ok(())
        })?;
        // Numbered and interval nodes may leave their labels empty.
        let count = states.len();
        for (index, state) in states.iter_mut().enumerate().filter(|(_, state)| state.is_empty()) {
            *state = match values.len().checked_sub(count) {
                Some(0) => values[index].clone(),
                Some(1) => format!("{} - {}", values[index], values[index + 1]).into(),
                _ => index.to_string().into(),
            };
        }
        self.labels.push(label);
        self.assembly.declare(start.offset, &name, &states)
    }

    fn potential(&mut self, start: Token<'a>) -> Result<(), Error> {
        self.lexer.expect("(")?;
        let child = self.lexer.name("a node")?.name();
        let mut parents = Vec::new();
        let mut token = self.lexer.next()?;
        if token.is_name {
            return Err(self
                .lexer
                .error(token, unsupported("joint potentials of several nodes", &child)));
        }
        while token.raw != ")" {
            match token.raw {
                _ if token.is_name => parents.push(token.name()),
                "|" | "," => {}
                _ => return Err(self.lexer.unexpected(token, "a parent or \")\"")),
            }
            token = self.lexer.next()?;
        }
        let parents = parents.iter().map(AsRef::as_ref).collect();
        let family = Family { offset: start.offset, child: &child, parents };
        let mut data = None;
        self.attributes(|parser, key| match key.keyword().as_str() {
            "data" if data.is_some() => Err(parser.lexer.error(key, "the data is given twice")),
            "data" => parser.data(&family).map(|table| data = Some(table)),
            "model_data" => {
                Err(parser.lexer.error(key, unsupported("expressions (model_data)", &child)))
            }
            _ => parser.value().map(drop),
        })?;
        let no_data =
            || self.lexer.error(start, format!("the potential of {} has no data", quoted(&child)));
        let table = data.ok_or_else(no_data)?;
        self.assembly.define(&family, Conditional::Weights(table))
    }

    /// Reads a table. Its brackets are optional, but must agree with the sizes of the nodes: with
    /// weights, nothing else would show that the table was laid out for other parents.
    fn data(&mut self, family: &Family<'_>) -> Result<Vec<f64>, Error> {
        let mut sizes = vec![1usize];
        for name in [&family.child].into_iter().chain(family.parents.iter().rev()) {
            let states = self.assembly.variable(family.offset, name)?.1;
            sizes.push(sizes[sizes.len() - 1].saturating_mul(states));
        }
        let (mut weights, mut open) = (Weights::default(), Vec::new());
        // The first entry and the offset of the table and of each bracket.
        let mut places = vec![(0, self.lexer.at)];
        loop {
            let token = self.lexer.weights(&mut weights)?;
            match (token.raw, open.last()) {
                ("(", _) => {
                    self.deeper(token, open.len())?;
                    open.push(weights.plain.len());
                    places.push((weights.plain.len(), token.offset));
                }
                (")", Some(&start)) => {
                    let size = weights.plain.len() - start;
                    open.pop();
                    let fits =
                        size > 0 && start % size == 0 && sizes[1..].binary_search(&size).is_ok();
                    if !fits && !open.is_empty() {
                        let (child, states) = (quoted(family.child), sizes[1]);
                        let cause = format!(
                            "variable {child}: a bracket of {size} entries does not fit its \
                             {states} states and its parents"
                        );
                        return Err(self.lexer.error(token, cause));
                    }
                }
                (";", None) => {
                    let table = weights.into_ln();
                    let is_checked =
                        self.warnings.len() < MOST_WARNINGS && sizes.last() == Some(&table.len());
                    if is_checked && let Some(typo) = first_typo(&table, sizes[1]) {
                        let after = places.partition_point(|place| place.0 <= typo.row * sizes[1]);
                        self.warn(family, &typo, places[after - 1].1);
                    }
                    return Ok(table);
                }
                (_, None) => return Err(self.lexer.unexpected(token, "a number or \";\"")),
                (_, Some(_)) => return Err(self.lexer.unexpected(token, "a number or \")\"")),
            }
        }
    }

    fn warn(&mut self, family: &Family<'_>, typo: &Typo, offset: usize) {
        let names = self.assembly.builder.names();
        let parents: Vec<_> = family.parents.iter().filter_map(|name| names.find(name)).collect();
        let shown =
            typo.weights.iter().take(SHOWN_WEIGHTS).map(|&weight| (weight as f32).to_string());
        let more = (typo.weights.len() > SHOWN_WEIGHTS).then(|| "...".into());
        let others = match typo.others {
            0 => String::new(),
            others => format!("; so it is with {others} more of its rows"),
        };
        let cause = format!(
            "variable {}: {} is ({}), which sums to {} and is scaled to 1 as in Hugin{others}",
            quoted(family.child),
            names.row_label(&parents, typo.row),
            shown.chain(more).collect::<Vec<_>>().join(" "),
            typo.weights.iter().sum::<f64>() as f32,
        );
        self.warnings.push(self.assembly.error(offset, cause));
    }
}
