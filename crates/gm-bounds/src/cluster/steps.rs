//! The steps of a program in two flat lists, as a large sparse model has millions of tiny ones.

use gm_core::Var;

/// A function's index in its program. The model's factors come first.
pub(super) type Id = usize;

/// A list that is longer than this grows by an eighth, and does not double.
const LONG_LIST: usize = 1 << 12;

/// Where a table starts.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    /// Among the tables that outlive their message's computation.
    Kept(usize),
    /// In the space that all messages share for their intermediate tables.
    Scratch(usize),
}

/// One elimination: the product of `inputs` over `axes`, reduced to `scope`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step<'a> {
    pub inputs: &'a [Id],
    pub axes: &'a [Var],
    pub scope: &'a [Var],
    pub is_sum: bool,
    pub place: Place,
}

#[derive(Debug)]
struct Head {
    /// Where its scope, axes and inputs begin among the words, and their lengths.
    start: usize,
    lengths: [u32; 3],
    is_sum: bool,
    place: Place,
}

#[derive(Debug, Default)]
pub(super) struct Steps {
    heads: Vec<Head>,
    words: Vec<usize>,
    input_count: usize,
}

impl Steps {
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    /// The inputs of all steps together.
    pub fn input_count(&self) -> usize {
        self.input_count
    }

    pub fn bytes(&self) -> usize {
        size_of::<Head>() * self.heads.capacity() + size_of::<usize>() * self.words.capacity()
    }

    pub fn push(&mut self, Step { inputs, axes, scope, is_sum, place }: Step<'_>) {
        let lists = [scope, axes, inputs];
        let lengths = lists.map(|list| list.len() as u32);
        append(&mut self.heads, [Head { start: self.words.len(), lengths, is_sum, place }]);
        lists.into_iter().for_each(|list| append(&mut self.words, list.iter().copied()));
        self.input_count += inputs.len();
    }

    #[inline]
    pub fn get(&self, index: usize) -> Step<'_> {
        let Head { start, lengths, is_sum, place } = self.heads[index];
        let (scope, rest) = self.words[start..].split_at(lengths[0] as usize);
        let (axes, rest) = rest.split_at(lengths[1] as usize);
        Step { inputs: &rest[..lengths[2] as usize], axes, scope, is_sum, place }
    }

    #[inline]
    pub fn scope(&self, index: usize) -> &[Var] {
        let head = &self.heads[index];
        &self.words[head.start..][..head.lengths[0] as usize]
    }

    pub fn put(&mut self, index: usize, place: Place) {
        self.heads[index].place = place;
    }
}

/// Extends a list, in steps that are small enough to be paid for afterwards.
pub(super) fn append<T>(
    list: &mut Vec<T>,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) {
    let items = items.into_iter();
    if list.len() > LONG_LIST && list.len() + items.len() > list.capacity() {
        list.reserve_exact(items.len() + list.len() / 8);
    }
    list.extend(items);
}
