//! The two ways of holding weights: scaled, which is fast, and as logarithms, which always works.
//!
//! A scaled table is its weights over a power of two, one for each lane. Its [`Span`] follows from
//! those of its inputs, and once that is too wide the table is scaled afresh. If the weights
//! themselves lie too far apart, the pass is given up. So nothing ever underflows.

use std::f64::consts::{LN_2, LOG2_E};

use gm_core::LN_ZERO;
use gm_core::math::{larger, ln_add};

use crate::constants::MAX_EXPONENT;

/// One table's weights lie too far apart for doubles.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OutOfRange;

/// Every non-zero entry of a table lies between 2 to the `low` and 2 to the `high`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    low: i32,
    high: i32,
}

impl Span {
    /// That of sums of up to 2 to the `log2_width` products.
    #[inline]
    pub fn product(self, other: Self, log2_width: i32) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high + log2_width }
    }

    #[inline]
    fn is_safe(self) -> bool {
        -MAX_EXPONENT <= self.low && self.high <= MAX_EXPONENT
    }
}

pub(crate) trait Arithmetic {
    const ZERO: f64;
    const ONE: f64;

    fn times(a: f64, b: f64) -> f64;
    fn plus(a: f64, b: f64) -> f64;

    /// The logarithm of `value` times 2 to the `exponent`.
    fn ln(value: f64, exponent: f64) -> f64;

    /// The logarithm of `larger / smaller`, which no double may be able to hold.
    fn ln_ratio(larger: f64, smaller: f64) -> f64;

    /// The weight with this logarithm, which may round to zero.
    fn exp(ln: f64) -> f64;

    /// `part / whole` as a plain number.
    fn share(part: f64, whole: f64) -> f64;

    /// Converts logarithms in place, and gives a safe span around 1 and the power of two taken out.
    fn load(table: &mut [f64]) -> Result<(Span, f64), OutOfRange>;

    /// Makes `span` safe, and adds the powers of two that this takes out to `exponents`.
    fn settle<const N: usize>(
        table: &mut [[f64; N]],
        span: Span,
        exponents: &mut [f64; N],
    ) -> Result<Span, OutOfRange>;
}

pub(crate) struct Scaled;

impl Arithmetic for Scaled {
    const ZERO: f64 = 0.0;
    const ONE: f64 = 1.0;

    #[inline(always)]
    fn times(a: f64, b: f64) -> f64 {
        a * b
    }

    #[inline(always)]
    fn plus(a: f64, b: f64) -> f64 {
        a + b
    }

    /// Splitting the value's own exponent off makes the result the same however it was scaled.
    #[inline]
    fn ln(value: f64, exponent: f64) -> f64 {
        let own = if value == 0.0 { 0 } else { exponent_of(value) };
        (value * power_of_two(-own)).ln() + (exponent + f64::from(own)) * LN_2
    }

    #[inline]
    fn ln_ratio(larger: f64, smaller: f64) -> f64 {
        let ratio = larger / smaller;
        if ratio.is_finite() { ratio.ln() } else { Self::ln(larger, 0.0) - Self::ln(smaller, 0.0) }
    }

    #[inline]
    fn exp(ln: f64) -> f64 {
        ln.exp()
    }

    #[inline]
    fn share(part: f64, whole: f64) -> f64 {
        part / whole
    }

    fn load(table: &mut [f64]) -> Result<(Span, f64), OutOfRange> {
        let log2s = table.iter().filter(|&&ln| ln > LN_ZERO).map(|ln| ln * LOG2_E);
        let extremes = |(low, high): (f64, f64), log2: f64| (low.min(log2), high.max(log2));
        let (low, high) = log2s.fold((f64::MAX, f64::MIN), extremes);
        let (low, high) = if low > high { (0.0, 0.0) } else { (low.floor(), high.ceil()) };
        let is_mild = low.abs().max(high.abs()) < f64::from(MAX_EXPONENT / 2);
        let exponent = if is_mild { 0.0 } else { ((low + high) / 2.0).round() };
        let (low, high) = ((low - exponent).min(0.0), (high - exponent).max(0.0));
        let span = Some(Span { low: low as i32, high: high as i32 }).filter(|span| span.is_safe());
        table.iter_mut().for_each(|entry| *entry = (*entry - exponent * LN_2).exp());
        Ok((span.ok_or(OutOfRange)?, exponent))
    }

    #[inline(always)]
    fn settle<const N: usize>(
        table: &mut [[f64; N]],
        span: Span,
        exponents: &mut [f64; N],
    ) -> Result<Span, OutOfRange> {
        if span.is_safe() {
            return Ok(span);
        }
        let (mut least, mut most) = ([f64::MAX; N], [0.0; N]);
        for entry in &*table {
            for lane in 0..N {
                let non_zero = if entry[lane] > 0.0 { entry[lane] } else { f64::MAX };
                least[lane] = if non_zero < least[lane] { non_zero } else { least[lane] };
                most[lane] = larger(entry[lane], most[lane]);
            }
        }
        let (mut span, mut factors) = (Span::default(), [1.0; N]);
        for lane in (0..N).filter(|&lane| most[lane] > 0.0) {
            let (low, high) = (exponent_of(least[lane]), exponent_of(most[lane]) + 1);
            let middle = (low + high) / 2;
            span = Span { low: span.low.min(low - middle), high: span.high.max(high - middle) };
            factors[lane] = power_of_two(-middle);
            exponents[lane] += f64::from(middle);
        }
        for entry in table {
            *entry = std::array::from_fn(|lane| entry[lane] * factors[lane]);
        }
        if span.is_safe() { Ok(span) } else { Err(OutOfRange) }
    }
}

/// The binary exponent of a positive, normal number.
#[inline(always)]
fn exponent_of(value: f64) -> i32 {
    (value.to_bits() >> 52) as i32 - 1023
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub(crate) struct Logarithms;

impl Arithmetic for Logarithms {
    const ZERO: f64 = LN_ZERO;
    const ONE: f64 = 0.0;

    #[inline(always)]
    fn times(a: f64, b: f64) -> f64 {
        a + b
    }

    #[inline(always)]
    fn plus(a: f64, b: f64) -> f64 {
        ln_add(a, b)
    }

    fn ln(value: f64, _: f64) -> f64 {
        value
    }

    fn ln_ratio(larger: f64, smaller: f64) -> f64 {
        larger - smaller
    }

    fn exp(ln: f64) -> f64 {
        ln
    }

    fn share(part: f64, whole: f64) -> f64 {
        (part - whole).exp()
    }

    fn load(_: &mut [f64]) -> Result<(Span, f64), OutOfRange> {
        Ok((Span::default(), 0.0))
    }

    fn settle<const N: usize>(
        _: &mut [[f64; N]],
        _: Span,
        _: &mut [f64; N],
    ) -> Result<Span, OutOfRange> {
        Ok(Span::default())
    }
}
