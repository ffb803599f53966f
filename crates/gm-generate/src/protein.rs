//! Side-chain networks. Residues sit on a jittered cubic lattice, and each state of a residue puts
//! the tip of its side chain somewhere around it. Two tips that come close repel each other. As in
//! the real networks most pairs of states are neutral, and weights stop falling at 1e-6.

use gm_core::{Model, Rng};
use rand::RngExt;
use rand::seq::IndexedRandom;

/// Drawn from uniformly: the number of rotamers of a residue.
const ROTAMERS: [usize; 20] = [2, 3, 3, 3, 3, 6, 9, 9, 9, 9, 9, 9, 9, 18, 27, 27, 36, 36, 81, 81];
const LN_FLOOR: f64 = -13.8155;
/// The share of a residue's rarer rotamers that hit the backbone.
const BLOCKED: f64 = 0.6;
/// In lattice steps: how far a residue strays from its site, and where tips begin to repel.
const JITTER: f64 = 0.25;
const CONTACT: f64 = 0.68;
/// The energy of two tips, for each lattice step that they overlap.
const STIFFNESS: f64 = 90.0;

type Point = [f64; 3];

pub(super) fn model(variables: usize, rng: &mut Rng) -> Model {
    let domains = (0..variables).map(|_| *ROTAMERS.choose(rng).expect("not empty"));
    let mut model = Model::new(domains.collect()).expect("small domains");
    let side = (variables as f64).cbrt().ceil() as usize;
    let site = |var: usize| [var % side, var / side % side, var / side / side];
    let mut tips: Vec<Vec<Point>> = Vec::with_capacity(variables);
    for var in 0..variables {
        let states = model.domains()[var];
        let centre = near(site(var).map(|at| at as f64), JITTER, rng);
        let reach = 0.12 + 0.06 * (states as f64).ln();
        tips.push((0..states).map(|_| near(centre, reach, rng)).collect());
        let free = rng.random_range(0..states);
        let energy = |state| {
            let is_blocked = state != free && rng.random_bool(BLOCKED);
            if is_blocked { LN_FLOOR } else { LN_FLOOR * rng.random::<f64>().powi(3) }
        };
        let table: Vec<f64> = (0..states).map(energy).collect();
        model.add_ln_factor(&[var], &table).expect("a table of the right size");

        let steps = (0..27).map(|cell| [cell % 3, cell / 3 % 3, cell / 9]);
        for step in steps {
            let along = |axis: usize| (site(var)[axis] + step[axis]).checked_sub(1);
            let [Some(x), Some(y), Some(z)] = [0, 1, 2].map(along) else { continue };
            let other = x + side * (y + side * z);
            if x < side && y < side && other < var {
                let row = |a| tips[var].iter().map(move |b| repulsion(a, b));
                let table: Vec<f64> = tips[other].iter().flat_map(row).collect();
                if table.iter().any(|&ln| ln < 0.0) {
                    model.add_ln_factor(&[other, var], &table).expect("a table of the right size");
                }
            }
        }
    }
    model
}

fn near(centre: Point, reach: f64, rng: &mut Rng) -> Point {
    centre.map(|at| at + rng.random_range(-reach..reach))
}

fn repulsion(a: &Point, b: &Point) -> f64 {
    let distance = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt();
    (STIFFNESS * (distance - CONTACT)).clamp(LN_FLOOR, 0.0)
}
