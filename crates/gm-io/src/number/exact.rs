//! Decimal weights of any magnitude, and what is wrong with a word that is not one.

use std::f64::consts::LN_10;

use gm_core::{LN_ZERO, MAX_LN_MAGNITUDE};

use crate::error::{expected, quoted};

/// The natural logarithm of a decimal weight, which need not fit a double.
pub(crate) fn ln_weight(token: &str) -> Result<f64, String> {
    let value: f64 = token.parse().map_err(|_| not_a_number(token))?;
    if value.is_normal() && value > 0.0 {
        return Ok(value.ln());
    }
    let (mantissa, exponent) = token.split_once(['e', 'E']).unwrap_or((token, "0"));
    if !mantissa.contains(|c: char| c.is_ascii_digit()) {
        return Err(format!("the entry {} is not finite", quoted(token)));
    }
    let Some(first) = mantissa.find(|c| matches!(c, '1'..='9')) else { return Ok(LN_ZERO) };
    if value.is_sign_negative() {
        return Err(format!("the entry {} is negative", quoted(token)));
    }
    // The weight is 0.DIGITS times a power of ten.
    let digits = mantissa[first..].bytes().filter(u8::is_ascii_digit);
    let fraction = digits.rfold(0.0, |rest, digit| (f64::from(digit - b'0') + rest) / 10.0);
    let point = mantissa.find('.').unwrap_or(mantissa.len());
    let shift = point as f64 - first as f64 + f64::from(point < first);
    let exponent: f64 = exponent.parse().expect("part of a number");
    within_limit(fraction.ln() + (shift + exponent) * LN_10, token)
}

/// An entry that is written as a natural logarithm. A zero weight is `-inf`.
pub(crate) fn ln_entry(token: &str) -> Result<f64, String> {
    let ln: f64 = token.parse().map_err(|_| not_a_number(token))?;
    let is_zero = ln == LN_ZERO && !token.contains(|c: char| c.is_ascii_digit());
    if is_zero { Ok(ln) } else { within_limit(ln, token) }
}

fn within_limit(ln: f64, token: &str) -> Result<f64, String> {
    if ln.abs() <= MAX_LN_MAGNITUDE {
        return Ok(ln);
    }
    let token = quoted(token);
    Err(format!("the entry {token} is out of range: logarithms end at ±{MAX_LN_MAGNITUDE:e}"))
}

fn not_a_number(token: &str) -> String {
    let hint = if token.contains(',') { " (the decimal mark is a point)" } else { "" };
    expected("a number", token) + hint
}
