//! Names that the BIF readers of pyAgrum and pgmpy both take as they are.
//!
//! pyAgrum has no quoted names: its identifiers are ASCII, and only a state may be a number. pgmpy
//! folds the case of variables, and takes `table1` in a header for the start of a table.

use hashbrown::HashSet;

const KEYWORDS: [&str; 7] =
    ["network", "variable", "probability", "type", "discrete", "table", "default"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Variable,
    State,
}

/// A distinct identifier for each name. A name that is one already stays.
pub(super) fn identifiers(names: &[impl AsRef<str>], kind: Kind) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut claim = |word: &str| {
        taken.insert(if kind == Kind::Variable { word.to_ascii_lowercase() } else { word.into() })
    };
    let names = names.iter().map(AsRef::as_ref);
    let stays: Vec<bool> =
        names.clone().map(|name| is_identifier(name, kind) && claim(name)).collect();
    let spell = |(index, name): (usize, &str)| {
        if stays[index] {
            return name.to_owned();
        }
        let mut word = respelt(name, index, kind);
        while !(is_identifier(&word, kind) && claim(&word)) {
            word += &format!("_{index}");
        }
        word
    };
    names.enumerate().map(spell).collect()
}

fn is_identifier(name: &str, kind: Kind) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let unsigned = name.strip_prefix(['+', '-']).unwrap_or(name);
    if !unsigned.is_empty() && unsigned.chars().all(is_digit) {
        return kind == Kind::State;
    }
    starts_well(name)
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-?%".contains(c))
        && !KEYWORDS.contains(&name)
        && !name.eq_ignore_ascii_case("property")
        && (kind == Kind::State || false_table(name).is_none())
}

/// Whether a letter comes first, or after digits whose exponent it cannot be.
fn starts_well(name: &str) -> bool {
    let rest = name.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && (rest == name || !rest.starts_with(['e', 'E']))
}

/// Where something like a number follows `table` or `default`.
fn false_table(name: &str) -> Option<usize> {
    let keywords = name.match_indices("table").chain(name.match_indices("default"));
    let mut ends = keywords.map(|(at, keyword)| at + keyword.len());
    ends.find(|&end| name[end..].starts_with(|c: char| c.is_ascii_digit() || "+-.eE".contains(c)))
}

/// As much of `name` as an identifier can show.
fn respelt(name: &str, index: usize, kind: Kind) -> String {
    let mut spaced = String::new();
    for c in name.chars() {
        match c {
            '<' => spaced += " lt ",
            '>' => spaced += " gt ",
            '=' => spaced += " eq ",
            '+' => spaced += " plus ",
            c if c.is_ascii_alphanumeric() || c == '.' || c == '-' => spaced.push(c),
            _ => spaced.push(' '),
        }
    }
    let mut word = spaced.split_whitespace().collect::<Vec<_>>().join("_");
    if word.is_empty() {
        word = index.to_string();
    }
    if !starts_well(&word) {
        word.insert(0, if kind == Kind::Variable { 'v' } else { 's' });
    }
    while let Some(at) = false_table(&word) {
        word.insert(at, '_');
    }
    if !is_identifier(&word, kind) {
        word.push('_');
    }
    word
}
