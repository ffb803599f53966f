//! Finds the noisy-OR gates of a model, however its file has spelt them out.
//!
//! A factor is a noisy-OR if, up to a constant, it is a distribution over a binary output, and the probability that
//! the output is off is a product with one term for each input. A gate is often written as a chain
//! of these, in which a hidden variable carries "already on" from one link to the next.

use gm_core::math::{argmax, largest, ln_add};
use gm_core::{Factor, LN_ZERO, Problem, State, Var};

use crate::constants::GATE_ROUNDING;

/// One input of a gate.
#[derive(Clone, Debug)]
pub(super) struct Cause {
    pub var: Var,
    /// For each of its states, the log probability that it fails to switch the output on.
    pub ln_misses: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Gate {
    pub output: Var,
    pub off: State,
    /// Its output is known to be on, and is not a variable of the model.
    pub is_on: bool,
    /// The logarithm of the constant by which its factors differ from probabilities.
    pub ln_scale: f64,
    /// The log probability that the output stays off when no cause acts.
    pub ln_quiet: f64,
    pub causes: Vec<Cause>,
    /// The factors that it stands for, and the variables that only those have.
    pub factors: Vec<usize>,
    pub hidden: Vec<Var>,
}

/// `ln(1 - e^ln)`.
pub(super) fn ln_complement(ln: f64) -> f64 {
    if ln > -1.0 { (-ln.exp_m1()).ln() } else { (-ln.exp()).ln_1p() }
}

fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= GATE_ROUNDING * (1.0 + a.max(b).abs())
}

impl Cause {
    /// The state in which a binary cause is silent, if its other state never fails.
    fn off_if_certain(&self) -> Option<State> {
        match self.ln_misses[..] {
            [0.0, LN_ZERO] => Some(0),
            [LN_ZERO, 0.0] => Some(1),
            _ => None,
        }
    }
}

impl Gate {
    /// Reads one factor as a gate, with any binary axis as the output and either state as off, or
    /// else as a gate that is known to be on. That one gets `spare` as its output.
    fn of_factor(domains: &[usize], factor: Factor, spare: Var) -> Option<Self> {
        let table = factor.table;
        let binary = factor.strides(domains).filter(|&(var, _)| domains[var] == 2);
        for (output, stride) in binary.clone().filter(|_| factor.scope.len() > 1) {
            let ln_scale = ln_add(table[0], table[stride]);
            if !is_close(ln_scale, ln_add(table[table.len() - 1 - stride], table[table.len() - 1]))
            {
                continue;
            }
            let inputs: Vec<Var> =
                factor.scope.iter().copied().filter(|&var| var != output).collect();
            for off in [0, 1] {
                let starts = (0..table.len()).filter(|at| at / stride % 2 == 0);
                let row =
                    |at: usize| [off, 1 - off].map(|state| table[at + state * stride] - ln_scale);
                if let Some(gate) =
                    Self::read(domains, &inputs, &starts.map(row).collect::<Vec<_>>())
                {
                    return Some(Self { output, off, ln_scale, ..gate });
                }
            }
        }
        // The scale shows only where some input is certain to switch the gate on.
        let ln_scale = largest(table);
        let is_certain = |stride: usize, state| {
            let mut entries = (0..table.len()).filter(|at| at / stride % 2 == state);
            entries.all(|at| is_close(table[at], ln_scale))
        };
        let mut strides = binary.map(|(_, stride)| stride);
        if factor.scope.len() < 2
            || !strides.any(|stride| is_certain(stride, 0) || is_certain(stride, 1))
        {
            return None;
        }
        let on = table.iter().map(|&ln| if is_close(ln, ln_scale) { 0.0 } else { ln - ln_scale });
        let rows: Vec<[f64; 2]> = on.map(|on| [ln_complement(on), on]).collect();
        Some(Self {
            output: spare,
            is_on: true,
            ln_scale,
            ..Self::read(domains, factor.scope, &rows)?
        })
    }

    /// `rows` has the log probabilities of off and on for each joint state of `inputs`.
    fn read(domains: &[usize], inputs: &[Var], rows: &[[f64; 2]]) -> Option<Self> {
        // The smaller of the two probabilities has more correct digits.
        let ln_off = |&[off, on]: &[f64; 2]| if off <= on { off } else { ln_complement(on) };
        let ln_offs: Vec<f64> = rows.iter().map(ln_off).collect();
        let (peak, axes) =
            (argmax(&ln_offs), Factor { scope: inputs, table: &[] }.strides(domains));
        let ln_quiet = Some(ln_offs[peak]).filter(|ln| ln.is_finite() && *ln <= 0.0)?;
        let cause = |(var, stride): (Var, usize)| {
            let first = peak - (peak / stride % domains[var]) * stride;
            let ln_miss = |state| ln_offs[first + state * stride] - ln_quiet;
            Cause { var, ln_misses: (0..domains[var]).map(ln_miss).collect() }
        };
        let causes: Vec<Cause> = axes.clone().map(cause).collect();
        let agrees = |(at, &[off, on]): (usize, &[f64; 2])| {
            let states = axes.clone().map(|(var, stride)| at / stride % domains[var]);
            let ln_misses = causes.iter().zip(states).map(|(cause, state)| cause.ln_misses[state]);
            let product = ln_quiet + ln_misses.sum::<f64>();
            is_close(off, product) && is_close(on, ln_complement(product))
        };
        rows.iter().enumerate().all(agrees).then(|| Self { ln_quiet, causes, ..Self::default() })
    }
}

/// The gates of `problem`, each with its chain folded in and with distinct causes.
pub(super) fn find(problem: &Problem) -> Vec<Gate> {
    let (model, domains) = (problem.model(), problem.domains());
    let of_factor = |(index, factor)| {
        Some(Gate { factors: vec![index], ..Gate::of_factor(domains, factor, domains.len())? })
    };
    let links: Vec<Gate> = model.factors().enumerate().filter_map(of_factor).collect();
    if links.is_empty() {
        return links;
    }
    let mut degrees = vec![0; domains.len()];
    model.factors().flat_map(|factor| factor.scope).for_each(|&var| degrees[var] += 1);
    let mut sources = vec![None; domains.len()];
    for (index, link) in links.iter().enumerate().filter(|(_, link)| !link.is_on) {
        sources[link.output] =
            (degrees[link.output] == 2 && !problem.is_map()[link.output]).then_some(index);
    }
    let source_of = |cause: &Cause| {
        sources[cause.var].filter(|&s: &usize| cause.off_if_certain() == Some(links[s].off))
    };
    let mut is_inner = vec![false; links.len()];
    links
        .iter()
        .flat_map(|link| &link.causes)
        .filter_map(source_of)
        .for_each(|s| is_inner[s] = true);

    let fold = |last: &Gate| {
        let mut gate = Gate { causes: Vec::new(), ..last.clone() };
        let mut open: Vec<&Cause> = last.causes.iter().collect();
        while let Some(cause) = open.pop() {
            let Some(link) = source_of(cause).map(|source| &links[source]) else {
                gate.causes.push(cause.clone());
                continue;
            };
            gate.ln_quiet += link.ln_quiet;
            gate.ln_scale += link.ln_scale;
            gate.factors.extend(&link.factors);
            gate.hidden.push(link.output);
            open.extend(&link.causes);
        }
        gate.causes.sort_by_key(|cause| cause.var);
        gate.causes.dedup_by(|again, first| {
            if again.var == first.var {
                first.ln_misses.iter_mut().zip(&again.ln_misses).for_each(|(sum, ln)| *sum += ln);
            }
            again.var == first.var
        });
        gate
    };
    let lasts = links.iter().zip(&is_inner).filter(|(_, is_inner)| !**is_inner);
    let is_acyclic = |gate: &Gate| gate.causes.iter().all(|cause| cause.var != gate.output);
    lasts.map(|(last, _)| fold(last)).filter(is_acyclic).collect()
}
