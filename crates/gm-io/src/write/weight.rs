//! Weights as decimal numbers of any magnitude.

use std::f64::consts::LN_10;
use std::fmt::{self, Display};

use gm_core::LN_ZERO;

/// Prints the weight that has this logarithm.
pub(super) struct Weight(pub f64);

impl Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ln = self.0;
        if ln == LN_ZERO || ln == 0.0 {
            return f.write_str(if ln == 0.0 { "1" } else { "0" });
        }
        let weight = ln.exp();
        if !weight.is_normal() {
            let exponent = (ln / LN_10).floor();
            return write!(f, "{}e{exponent}", (ln - exponent * LN_10).exp());
        }
        // Fourteen digits drop the noise of ln and exp, so that 0.3 comes back as 0.3.
        let rounded: f64 = format!("{weight:.13e}").parse().expect("a printed number");
        write!(f, "{:?}", if rounded.is_normal() { rounded } else { weight })
    }
}
