//! The messages out of one factor, given the cavities `b_i - m_fi / ρ` of its variables.
//!
//! Each row is summed over the sum axes. MAP variables get the max-marginals of those sums. Sum
//! variables get the marginals of the best rows only (mixed-product), or the largest marginal of
//! any row (hybrid). With no MAP axis this is sum-product, and with no sum axis max-product.

use std::f64::consts::LOG2_E;

use gm_core::simd::{self, Simd};

use crate::constants::TIE;
use crate::contract::{LnMax, LnSum, Max, Semiring, Sum, contract, expand, total};

/// One factor, ready to send.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    /// `θ_f / ρ` less its maximum, or the exponential of that if `is_linear`.
    pub table: &'a [f64],
    pub sizes: &'a [usize],
    /// How many of the first axes are maximised.
    pub max_axes: usize,
    pub is_linear: bool,
    pub is_hybrid: bool,
}

impl Update<'_> {
    /// Turns log cavities, each with the maximum 0, into log messages over `ρ`.
    ///
    /// It spoils `inputs`. `spare` needs two entries for each row and one for each output.
    #[inline(always)]
    pub fn send<S: Simd>(
        self,
        simd: S,
        inputs: &mut [f64],
        outputs: &mut [f64],
        spare: &mut [f64],
    ) {
        if self.is_linear {
            exp_in_place(simd, inputs);
            self.send_in::<Sum, Max>(inputs, outputs, spare, 1.0 - TIE);
            simd::map_in_place(
                simd,
                outputs,
                #[inline(always)]
                |x| simd::ln(simd, x),
            );
        } else {
            self.send_in::<LnSum, LnMax>(inputs, outputs, spare, -TIE);
        }
    }

    /// `near_one` is the ratio from which a row ties with the best.
    #[inline(always)]
    fn send_in<S: Semiring, M: Semiring>(
        self,
        inputs: &[f64],
        outputs: &mut [f64],
        spare: &mut [f64],
        near_one: f64,
    ) {
        outputs.fill(S::ZERO);
        if self.max_axes == 0 {
            contract::<S>(self.table, self.sizes, inputs, outputs, S::ONE);
            return;
        }
        if self.max_axes >= self.sizes.len() {
            contract::<M>(self.table, self.sizes, inputs, outputs, M::ONE);
            return;
        }
        let (max_sizes, sum_sizes) = self.sizes.split_at(self.max_axes);
        let (max_inputs, sum_inputs) = inputs.split_at(max_sizes.iter().sum());
        let (max_outputs, sum_outputs) = outputs.split_at_mut(max_inputs.len());
        let (rows, width): (usize, usize) =
            (max_sizes.iter().product(), sum_sizes.iter().product());
        let row = |index: usize| &self.table[index * width..][..width];
        let (sums, spare) = spare.split_at_mut(rows);
        let (weights, spare) = spare.split_at_mut(rows);
        let marginals = &mut spare[..sum_outputs.len()];

        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = total::<S>(row(index), sum_sizes, sum_inputs);
        }
        let best = contract::<M>(sums, max_sizes, max_inputs, max_outputs, M::ONE);
        expand::<S>(max_sizes, max_inputs, weights);
        for (index, (&weight, &sum)) in weights.iter().zip(&*sums).enumerate() {
            if self.is_hybrid {
                marginals.fill(S::ZERO);
                contract::<S>(row(index), sum_sizes, sum_inputs, marginals, weight);
                for (output, &marginal) in sum_outputs.iter_mut().zip(&*marginals) {
                    *output = M::add(*output, marginal);
                }
            } else if S::mul(weight, sum) >= S::mul(near_one, best) {
                contract::<S>(row(index), sum_sizes, sum_inputs, sum_outputs, weight);
            }
        }
    }
}

/// [`gm_core::math::exp_in_place`] without its dispatch, which costs as much as a small factor.
#[inline(always)]
fn exp_in_place<S: Simd>(simd: S, lns: &mut [f64]) {
    simd::map_in_place(
        simd,
        lns,
        #[inline(always)]
        |x| simd::exp2(simd, x * LOG2_E),
    );
}
