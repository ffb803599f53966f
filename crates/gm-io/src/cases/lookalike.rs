//! Whether a header that names no variable was meant to.
//!
//! To carry a misspelt variable would drop its evidence, and to refuse `date` because the model
//! has a `Rate` would turn away a good file. So only variables without a column can be meant, and
//! a name alone decides only where it is a plain slip. Otherwise the column's cells decide.

use gm_core::{Network, Var};

/// Names are compared on this many letters and digits, which bounds the cost.
const COMPARED_CHARS: usize = 64;

/// Shorter words are too often one edit from another word.
const SHORTEST_SLIP: usize = 4;

/// The fewest letters that abbreviate a name.
const SHORTEST_STEM: usize = 3;

/// Headers that tables have of their own, and that are one edit from many a name.
const USUAL_HEADERS: [&str; 20] = [
    "batch", "class", "code", "count", "date", "fold", "group", "index", "label", "line", "month",
    "name", "note", "notes", "score", "site", "time", "type", "week", "year",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// The same but for punctuation, or for one slip after the first letter.
    Misspelt,
    /// A few edits away, or one name is the start of the other's last word.
    Similar,
}

/// A name in lower case, with nothing but its letters and digits.
struct Key {
    text: String,
    length: usize,
    /// A bit for each character. One edit changes at most two, which rules most pairs out at once.
    characters: u64,
}

impl Key {
    fn new(name: &str) -> Self {
        let kept = name.chars().filter(|c| c.is_alphanumeric()).take(COMPARED_CHARS);
        let text: String = kept.flat_map(char::to_lowercase).collect();
        let characters = text.chars().fold(0, |bits, c| bits | 1 << (c as u32 % 59));
        Self { length: text.chars().count(), characters, text }
    }

    fn letters(&self) -> impl Iterator<Item = char> {
        self.text.chars().filter(|c| !c.is_numeric())
    }
}

/// The names and aliases of the variables that have no column.
pub(super) struct Candidates<'a> {
    network: &'a Network,
    keys: Vec<(Key, Var)>,
}

impl<'a> Candidates<'a> {
    pub fn new(network: &'a Network, has_column: &[bool]) -> Self {
        let names = network.variables().map(|var| (network.name(var), var));
        let aliases = network.names().into_iter().flat_map(|names| names.aliases());
        let all = names.chain(aliases.map(|(alias, var)| (alias.into(), var)));
        let keys = all.filter(|(_, var)| !has_column[*var]);
        Self { network, keys: keys.map(|(name, var)| (Key::new(&name), var)).collect() }
    }

    /// The variable that `header` is most like, if it is like any.
    pub fn nearest(&self, header: &str) -> Option<(Likeness, Var)> {
        let key = Key::new(header);
        let alike = self.keys.iter().filter_map(|(name, var)| {
            let is_stem = |stem: &Key, of: &Key| {
                stem.length >= SHORTEST_STEM && of.text.starts_with(&stem.text)
            };
            // `Temperature` may be `Temp`, but `Disk_true` and `DiskTrue` are about `Disk`.
            let abbreviates = is_stem(&key, name)
                || is_stem(name, &key) && words(header) == words(&self.network.name(*var));
            let by_stem = abbreviates.then_some((Likeness::Similar, usize::MAX));
            Some((by_edits(&key, name).or(by_stem)?, *var))
        });
        alike.min().map(|((likeness, _), var)| (likeness, var))
    }
}

fn by_edits(header: &Key, name: &Key) -> Option<(Likeness, usize)> {
    let longer = header.length.max(name.length);
    let allowed = (header.length.min(name.length).div_ceil(4)).min(3);
    if header.length.abs_diff(name.length) > allowed
        || (header.characters ^ name.characters).count_ones() as usize > 2 * allowed
        || longer == 0
    {
        return None;
    }
    let edits = strsim::osa_distance(&header.text, &name.text);
    // `Sensor7` beside `Sensor1` is as likely to be a sensor that the model leaves out.
    let is_slip = edits == 1
        && longer >= SHORTEST_SLIP
        && header.text.chars().next() == name.text.chars().next()
        && !header.letters().eq(name.letters())
        && !USUAL_HEADERS.contains(&header.text.as_str());
    let likeness = if edits == 0 || is_slip { Likeness::Misspelt } else { Likeness::Similar };
    (edits <= allowed).then_some((likeness, edits))
}

/// How many words a name has after its first, whether marks or capitals part them.
fn words(name: &str) -> usize {
    let starts_word = |&(before, c): &(char, char)| {
        c.is_alphanumeric() && !before.is_alphanumeric()
            || c.is_uppercase() && before.is_lowercase()
    };
    name.chars().zip(name.chars().skip(1)).filter(starts_word).count()
}
