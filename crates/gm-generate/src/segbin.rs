//! Segmentation networks. The regions of an image form a grid with one random diagonal in each cell.
//! Each has a noisy opinion on whether it belongs to a round object, and neighbours prefer to agree.

use gm_core::{Model, Rng};
use rand::RngExt;

/// The log odds of a region at the object's edge are noise; they change by this across the image.
const CONTRAST: f64 = 10.0;
const NOISE: f64 = 2.0;
/// The ranges of the log weight when neighbours differ, and when both are in the object.
const LN_DIFFER: std::ops::Range<f64> = -1.48..-1.05;
const LN_BOTH: std::ops::Range<f64> = -0.05..0.0;

pub(super) fn model(variables: usize, rng: &mut Rng) -> Model {
    let mut model = Model::new(vec![2; variables]).expect("binary variables");
    let side = (variables as f64).sqrt().ceil() as usize;
    let [x, y, radius] = [0.3..0.7, 0.3..0.7, 0.25..0.45].map(|range| rng.random_range(range));
    for var in 0..variables {
        let [column, row] = [var % side, var / side].map(|at| at as f64 / side as f64);
        let odds = CONTRAST * (radius - (column - x).hypot(row - y));
        let odds = odds + rng.random_range(-NOISE..NOISE);
        model.add_ln_factor(&[var], &[(-odds).min(0.0), odds.min(0.0)]).expect("two entries");

        let mut edges = vec![[var, var + side]];
        if var % side + 1 < side {
            let diagonal = if rng.random() { [var, var + side + 1] } else { [var + 1, var + side] };
            edges.extend([[var, var + 1], diagonal]);
        }
        for edge in edges.into_iter().filter(|edge| edge[1] < variables) {
            let [differ, both] = [LN_DIFFER, LN_BOTH].map(|range| rng.random_range(range));
            model.add_ln_factor(&edge, &[0.0, differ, differ, both]).expect("four entries");
        }
    }
    model
}
