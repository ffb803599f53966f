//! The two loops over a gate's terms: forwards for its table, and backwards for a gradient.
//!
//! They are inlined into a pass, which is compiled for each instruction set.

use std::array::from_fn;

use crate::arithmetic::Arithmetic;
use crate::wiring::{Gate, Run, Term, Wiring};

/// An input's table: one value for all lanes, or a value for each.
pub(crate) trait Input<const N: usize>: Copy {
    fn at(self, entry: u32) -> [f64; N];
}

impl<const N: usize> Input<N> for &[f64] {
    #[inline(always)]
    fn at(self, entry: u32) -> [f64; N] {
        [self[entry as usize]; N]
    }
}

impl<const N: usize> Input<N> for &[[f64; N]] {
    #[inline(always)]
    fn at(self, entry: u32) -> [f64; N] {
        self[entry as usize]
    }
}

/// The terms of one gate.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    runs: &'a [Run],
    terms: &'a [Term],
}

impl<'a> Terms<'a> {
    #[inline(always)]
    pub fn of(wiring: &'a Wiring, gate: &Gate) -> Self {
        Self { runs: &wiring.runs[gate.runs.clone()], terms: &wiring.terms[gate.terms.clone()] }
    }

    /// Sets each entry of `out` to its products, combined by `combine`.
    #[inline(always)]
    pub fn forward<A: Arithmetic, const N: usize>(
        mut self,
        (left, right): (impl Input<N>, impl Input<N>),
        mut out: &mut [[f64; N]],
        combine: impl Fn(f64, f64) -> f64,
    ) {
        let product = |&[a, b]: &Term| -> [f64; N] {
            let (a, b) = (left.at(a), right.at(b));
            from_fn(|lane| A::times(a[lane], b[lane]))
        };
        for run in self.runs {
            let (entries, width) = (run.entries as usize, run.width as usize);
            let (own, terms);
            (own, out) = out.split_at_mut(entries);
            (terms, self.terms) = self.terms.split_at(entries * width);
            if width == 1 {
                for (entry, term) in own.iter_mut().zip(terms) {
                    *entry = product(term);
                }
                continue;
            }
            let mut rest = terms;
            for entry in own {
                let terms;
                (terms, rest) = rest.split_at(width);
                let mut total = product(&terms[0]);
                for term in &terms[1..] {
                    let product = product(term);
                    total = from_fn(|lane| combine(total[lane], product[lane]));
                }
                *entry = total;
            }
        }
    }

    /// Sets `out` to the gradient of input `side`, given the gate's own and the other input.
    #[inline(always)]
    pub fn backward<A: Arithmetic, const N: usize>(
        mut self,
        side: usize,
        (mut gradient, other): (&[[f64; N]], impl Input<N>),
        out: &mut [[f64; N]],
    ) {
        out.fill([A::ZERO; N]);
        for run in self.runs {
            let own;
            (own, gradient) = gradient.split_at(run.entries as usize);
            for above in own {
                let terms;
                (terms, self.terms) = self.terms.split_at(run.width as usize);
                for term in terms {
                    let (entry, beside) =
                        (&mut out[term[side & 1] as usize], other.at(term[!side & 1]));
                    *entry =
                        from_fn(|lane| A::plus(entry[lane], A::times(above[lane], beside[lane])));
                }
            }
        }
    }
}
