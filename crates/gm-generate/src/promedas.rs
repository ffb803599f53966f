//! Diagnosis networks. Each finding is a noisy OR of some diseases, written as a chain that starts
//! at a leak and takes in one disease at each link. The end of every chain is observed to be true.

use gm_core::{Model, Rng, Var};
use rand::RngExt;
use rand::seq::IndexedRandom;

const VARIABLES_PER_FINDING: usize = 58;
/// Drawn from uniformly: how many findings a disease causes, and how reliably it causes each.
const FINDINGS_PER_DISEASE: [usize; 10] = [1, 1, 1, 1, 1, 1, 1, 2, 3, 3];
const STRENGTHS: [f64; 10] = [1.0, 1.0, 1.0, 1.0, 1.0, 0.9, 0.6, 0.5, 0.5, 0.1];
/// The range of a disease's log prior.
const LN_PRIOR: std::ops::Range<f64> = -13.0..-5.0;
const LEAK: f64 = 1e-3;

pub(super) fn model(variables: usize, rng: &mut Rng) -> Model {
    let mut model = Model::new(vec![2; variables]).expect("binary variables");
    let mut add = |scope: &[Var], weights: &[f64]| {
        model.add_factor(scope, weights).expect("a conditional probability table");
    };
    let mut chain_ends: Vec<Var> = (0..variables.div_ceil(VARIABLES_PER_FINDING)).collect();
    chain_ends.iter().for_each(|&leak| add(&[leak], &[1.0 - LEAK, LEAK]));
    let mut unused = chain_ends.len()..variables;
    while let Some(disease) = unused.next() {
        let prior = rng.random_range(LN_PRIOR).exp();
        add(&[disease], &[1.0 - prior, prior]);
        let count = *FINDINGS_PER_DISEASE.choose(rng).expect("not empty");
        let findings = rand::seq::index::sample(rng, chain_ends.len(), count.min(chain_ends.len()));
        for (finding, link) in findings.into_iter().zip(&mut unused) {
            let strength = *STRENGTHS.choose(rng).expect("not empty");
            let before = std::mem::replace(&mut chain_ends[finding], link);
            add(
                &[before, disease, link],
                &[1.0, 0.0, 1.0 - strength, strength, 0.0, 1.0, 0.0, 1.0],
            );
        }
    }
    chain_ends.sort_unstable();
    model.clamp(|var| chain_ends.binary_search(&var).ok().map(|_| 1))
}
