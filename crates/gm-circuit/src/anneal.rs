//! Shrinks a contraction tree by simulated annealing over rotations (Kalachev, Panteleev and Yung
//! 2021).
//!
//! A rotation turns `(a · b) · c` into `(a · c) · b`. It changes the scope of the inner gate and
//! nothing else, so it is priced from four scopes. Only gates of one operator rotate, which keeps
//! the sums below the maxima.

use gm_core::{Budget, Rng, Stop, Var};
use rand::RngExt;

use crate::constants::INVERSE_TEMPERATURE;
use crate::tree::{NodeId, Role, Tree, union};

/// Which of the four scopes of a rotation have a variable.
const STAYS: u8 = 1;
const LEAVES: u8 = 2;
const ENTERS: u8 = 4;
const OUTER: u8 = 8;

/// The tree after `sweeps` tries of a rotation at each of `gates`.
pub(crate) fn anneal<'a>(
    mut tree: Tree<'a>,
    gates: &[NodeId],
    sweeps: usize,
    rng: &mut Rng,
    budget: &Budget,
) -> Result<Tree<'a>, Stop> {
    let mut rotator = Rotator { marks: vec![0; tree.model.variable_count()], marked: Vec::new() };
    let (first, last) = INVERSE_TEMPERATURE;
    for sweep in 0..sweeps {
        budget.check()?;
        let inverse_temperature = first + (last - first) * sweep as f64 / sweeps as f64;
        for &gate in gates {
            rotator.try_at(&mut tree, gate, inverse_temperature, rng);
        }
    }
    Ok(tree)
}

/// Scratch: the marks of each variable, which are 0 between moves, and those that have any.
struct Rotator {
    marks: Vec<u8>,
    marked: Vec<Var>,
}

impl Rotator {
    fn try_at(&mut self, tree: &mut Tree, outer: NodeId, inverse_temperature: f64, rng: &mut Rng) {
        let Role::Gate(operator, inputs) = tree.nodes[outer].role else { return };
        let inputs_of = |node: NodeId| match tree.nodes[node].role {
            Role::Gate(own, inputs) if own == operator => Some(inputs),
            _ => None,
        };
        let [side, which] = [(); 2].map(|()| usize::from(rng.random::<bool>()));
        let side = if inputs_of(inputs[side]).is_some() { side } else { 1 - side };
        let (inner, enters) = (inputs[side], inputs[1 - side]);
        let Some(below) = inputs_of(inner) else { return };
        let (stays, leaves) = (below[which], below[1 - which]);

        let growth = self.growth(tree, [stays, leaves, enters, outer]);
        if growth > 1.0 && rng.random::<f64>().ln() > -inverse_temperature * growth.ln() {
            return;
        }
        let mut scope = std::mem::take(&mut tree.nodes[inner].scope);
        scope.clear();
        let joint = union(&tree.nodes[stays].scope, &tree.nodes[enters].scope);
        scope.extend(joint.filter(|&var| tree.has(leaves, var) || tree.has(outer, var)));
        tree.nodes[inner].scope = scope;
        tree.nodes[inner].role = Role::Gate(operator, [stays, enters]);
        tree.nodes[outer].role = Role::Gate(operator, [inner, leaves]);
    }

    /// The terms of the two gates after the rotation, over those before it.
    fn growth(&mut self, tree: &Tree, nodes: [NodeId; 4]) -> f64 {
        for (node, mark) in nodes.into_iter().zip([STAYS, LEAVES, ENTERS, OUTER]) {
            for &var in &tree.nodes[node].scope {
                if self.marks[var] == 0 {
                    self.marked.push(var);
                }
                self.marks[var] |= mark;
            }
        }
        // An inner gate has its inputs' variables; an outer one those of its other input and its own.
        let gates = [STAYS | LEAVES, ENTERS | OUTER, STAYS | ENTERS, LEAVES | OUTER];
        let mut terms = [1.0; 4];
        for var in self.marked.drain(..) {
            let (marks, states) = (std::mem::take(&mut self.marks[var]), tree.model.domains()[var]);
            for (terms, gate) in terms.iter_mut().zip(gates) {
                *terms *= if marks & gate == 0 { 1.0 } else { states as f64 };
            }
        }
        (terms[2] + terms[3]) / (terms[0] + terms[1])
    }
}
