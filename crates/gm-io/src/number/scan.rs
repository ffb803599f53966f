//! Scans `DIGITS[.DIGITS][e±DIGITS]`, eight decimals at a time in one machine word.
//!
//! The result is within a few units in the last place, which is below the rounding of the
//! logarithm that follows. Whole numbers are exact.

use std::sync::LazyLock;

/// With these limits, every result but zero is a normal double.
const MOST_WHOLE_DIGITS: usize = 15;
const MOST_EXPONENT: usize = 250;
const DECIMAL_DIVISORS: [f64; 3] = [1e16, 1e24, 1e32];

static POWERS_OF_TEN: LazyLock<Vec<f64>> = LazyLock::new(|| {
    (0..=MOST_EXPONENT).map(|power| format!("1e{power}").parse().expect("a number")).collect()
});

const fn repeated(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// The number that starts at `start`, and where it ends. `None` leaves it to the careful reader.
#[inline(always)]
pub(crate) fn scan(bytes: &[u8], start: usize) -> Option<(f64, usize)> {
    let byte = |at: usize| bytes.get(at).copied().unwrap_or(b' ');
    let (whole, mut at) = integer(bytes, start)?;
    let mut value = whole as i64 as f64;
    if byte(at) == b'.' {
        let (decimals, mut count) = eight_decimals(bytes, at + 1);
        value += decimals / 1e8;
        at += 1 + count;
        let mut divisors = DECIMAL_DIVISORS.iter();
        while count == 8 && byte(at).is_ascii_digit() {
            let decimals;
            (decimals, count) = eight_decimals(bytes, at);
            value += decimals / divisors.next()?;
            at += count;
        }
    }
    if byte(at) | 0x20 == b'e' {
        let sign = byte(at + 1);
        let exponent;
        (exponent, at) = integer(bytes, at + 1 + usize::from(matches!(sign, b'+' | b'-')))?;
        let power = POWERS_OF_TEN.get(usize::try_from(exponent).ok()?)?;
        value = if sign == b'-' { value / power } else { value * power };
    }
    Some((value, at))
}

/// The digits that start at `start`, and where they end.
#[inline(always)]
pub(crate) fn integer(bytes: &[u8], start: usize) -> Option<(u64, usize)> {
    let digit = |at: usize| bytes.get(at).map(|byte| byte.wrapping_sub(b'0')).filter(|&d| d < 10);
    let (mut value, mut at) = (u64::from(digit(start)?), start + 1);
    while let Some(next) = digit(at) {
        if at - start == MOST_WHOLE_DIGITS {
            return None;
        }
        (value, at) = (value * 10 + u64::from(next), at + 1);
    }
    Some((value, at))
}

/// Up to eight digits, padded on the right with zeros, and how many there were.
#[inline(always)]
fn eight_decimals(bytes: &[u8], at: usize) -> (f64, usize) {
    let word = match bytes.get(at..at + 8) {
        Some(eight) => u64::from_le_bytes(eight.try_into().expect("eight bytes")),
        None => last_word(&bytes[at..]),
    };
    let digits = word ^ repeated(b'0');
    // The top bit of each byte above 9. A carry only spoils bytes after the first such one.
    let others = (digits.wrapping_add(repeated(0x76)) | digits) & repeated(0x80);
    let before_first_other = ((others & others.wrapping_neg()) >> 7).wrapping_sub(1);
    let digits = digits & before_first_other;
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let all = quads.wrapping_mul(10_000 << 32 | 1) >> 32;
    (f64::from(all as u32), others.trailing_zeros() as usize / 8)
}

#[cold]
fn last_word(tail: &[u8]) -> u64 {
    tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}
