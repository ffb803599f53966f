//! Decimal numbers: a fast scanner for the usual ones, and a careful reader for all the rest.

mod exact;
mod scan;

use gm_core::math::ln_in_place;

pub(crate) use exact::{ln_entry, ln_weight};
pub(crate) use scan::{integer, scan};

/// Collects weights, so that their logarithms can be taken together on vector instructions.
#[derive(Debug, Default)]
pub(crate) struct Weights {
    pub plain: Vec<f64>,
    /// The index and logarithm of each weight that the scanner left to the careful reader.
    unusual: Vec<(usize, f64)>,
}

impl Weights {
    /// Adds the weight `text[start..end]`. The scanner is faster with text beyond its end.
    #[inline]
    pub fn read(&mut self, text: &str, start: usize, end: usize) -> Result<(), String> {
        match scan(text.as_bytes(), start) {
            Some((weight, stop)) if stop == end => self.plain.push(weight),
            _ => self.push_ln(ln_weight(&text[start..end])?),
        }
        Ok(())
    }

    fn push_ln(&mut self, ln: f64) {
        self.unusual.push((self.plain.len(), ln));
        self.plain.push(1.0);
    }

    pub fn clear(&mut self) {
        self.plain.clear();
        self.unusual.clear();
    }

    /// Replaces the weights by their logarithms. Only `clear` may follow.
    pub fn take_logarithms(&mut self) -> &[f64] {
        ln_in_place(&mut self.plain);
        self.unusual.iter().for_each(|&(index, ln)| self.plain[index] = ln);
        &self.plain
    }

    pub fn into_ln(mut self) -> Vec<f64> {
        self.take_logarithms();
        self.plain
    }
}
