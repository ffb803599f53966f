//! Elimination orders and what they cost.

use gm_core::math::ln_add;
use gm_core::{Budget, LN_ZERO, Model, Stop, Var};

/// Whether an order has to respect the order of the operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// Every sum variable goes before every MAP variable, so that elimination is exact.
    MapLast,
    /// Any order. Elimination along it gives an upper bound.
    None,
}

/// Why a list of variables is not an order.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
#[non_exhaustive]
pub enum OrderError {
    #[error("variable {var} is out of range: the order has {count} variables")]
    OutOfRange { var: Var, count: usize },
    #[error("variable {var} appears twice in the order")]
    Repeated { var: Var },
}

/// All variables, from the first eliminated to the last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    vars: Vec<Var>,
    positions: Vec<usize>,
}

impl Order {
    /// Checks that `vars` is a permutation.
    pub fn new(vars: Vec<Var>) -> Result<Self, OrderError> {
        let count = vars.len();
        let mut positions = vec![count; count];
        for (position, &var) in vars.iter().enumerate() {
            let slot = positions.get_mut(var).ok_or(OrderError::OutOfRange { var, count })?;
            if std::mem::replace(slot, position) != count {
                return Err(OrderError::Repeated { var });
            }
        }
        Ok(Self { vars, positions })
    }

    /// The variables, the first eliminated first.
    #[inline]
    pub fn vars(&self) -> &[Var] {
        &self.vars
    }

    /// How many variables are eliminated before `var`.
    #[inline]
    pub fn position(&self, var: Var) -> usize {
        self.positions[var]
    }

    /// Sorts a scope as the kernels like it: the first eliminated variable last, so fastest.
    #[inline]
    pub fn sort_scope(&self, scope: &mut [Var]) {
        scope.sort_unstable_by_key(|&var| std::cmp::Reverse(self.positions[var]));
    }

    /// A copy of `model` in which every scope is [sorted](Self::sort_scope).
    pub fn sort_axes(&self, model: &Model, budget: &Budget) -> Result<Model, Stop> {
        self.check_for(model)?;
        let domains = model.domains();
        let mut sorted = Model::new(domains.to_vec()).expect("a model's own domains");
        sorted.reserve_entries(model.entry_count());
        let mut scope = Vec::new();
        for (index, factor) in model.factors().enumerate() {
            if index % 256 == 255 {
                budget.check()?;
            }
            factor.scope.clone_into(&mut scope);
            self.sort_scope(&mut scope);
            sorted.push_with(&scope, |tables| factor.copy_onto(domains, &scope, |_| 0, tables));
        }
        Ok(sorted)
    }

    /// Refuses the order of a model with another number of variables.
    pub fn check_for(&self, model: &Model) -> Result<(), Stop> {
        Stop::unless(
            self.vars.len() == model.variable_count(),
            "the order does not have the model's number of variables",
        )
    }

    /// Whether it is an order of these variables in which no MAP variable precedes a sum variable.
    pub fn is_constrained(&self, is_map: &[bool]) -> bool {
        self.vars.len() == is_map.len() && self.vars.iter().map(|&var| is_map[var]).is_sorted()
    }

    /// The same order with all MAP variables moved behind the sum variables.
    ///
    /// # Panics
    ///
    /// If `is_map` is not as long as the order.
    #[must_use]
    pub fn constrained(&self, is_map: &[bool]) -> Self {
        assert_eq!(self.vars.len(), is_map.len(), "the order is of another problem");
        if self.is_constrained(is_map) {
            return self.clone();
        }
        let mut vars = self.vars.clone();
        vars.sort_by_key(|&var| is_map[var]);
        Self::new(vars).expect("a permutation of a permutation")
    }
}

/// The size of exact elimination along an order.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OrderCost {
    /// The induced width: the most neighbours that a variable has when it is eliminated.
    pub width: usize,
    /// The logarithm of the number of entries in all joint tables together.
    pub ln_entries: f64,
    /// False if the graph was so large and wide that counting stopped. Both figures are then lower
    /// bounds, and exact elimination is out of reach.
    pub is_complete: bool,
}

impl Default for OrderCost {
    fn default() -> Self {
        Self { width: 0, ln_entries: LN_ZERO, is_complete: true }
    }
}

impl OrderCost {
    /// Counts the elimination of a variable with `degree` neighbours and such a joint table.
    pub(crate) fn add(&mut self, degree: usize, ln_entries: f64) {
        self.width = self.width.max(degree);
        self.ln_entries = ln_add(self.ln_entries, ln_entries);
    }
}
