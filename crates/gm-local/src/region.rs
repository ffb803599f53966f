//! Some of a model's variables, to be solved as a model of their own.
//!
//! The cost of a region depends on its own size and not on the model's, so one is reused.

use gm_core::{Factor, Model, Odometer, State, Stop, Var};
use gm_graph::{Order, OrderSearch, PrimalGraph};
use rand::RngExt;

use crate::context::Context;
use crate::cutset::Cutset;
use crate::work::{FACTOR_WORK, ordering_work};

/// A list of variables. A variable's *place* in it is its index in the region's own model.
pub struct Region {
    vars: Vec<Var>,
    places: Vec<Option<u32>>,
}

impl Region {
    /// An empty region in a model of this many variables.
    pub fn new(variables: usize) -> Self {
        Self { vars: Vec::new(), places: vec![None; variables] }
    }

    pub fn vars(&self) -> &[Var] {
        &self.vars
    }

    #[inline]
    pub fn place(&self, var: Var) -> Option<usize> {
        self.places[var].map(|place| place as usize)
    }

    #[inline]
    pub fn holds(&self, var: Var) -> bool {
        self.places[var].is_some()
    }

    /// Appends `var` unless it is there.
    pub fn add(&mut self, var: Var) {
        if !self.holds(var) {
            self.places[var] = Some(self.vars.len() as u32);
            self.vars.push(var);
        }
    }

    /// Replaces the variables by `vars`.
    pub fn set(&mut self, vars: &[Var]) {
        self.vars.drain(..).for_each(|var| self.places[var] = None);
        vars.iter().for_each(|&var| self.add(var));
    }

    /// Adds admitted neighbours, breadth first, until there are `size` variables.
    pub fn grow(&mut self, graph: &PrimalGraph, size: usize, admits: impl Fn(Var) -> bool) -> f64 {
        let (mut next, mut steps) = (0, 0);
        while let Some(&var) = self.vars.get(next).filter(|_| self.vars.len() < size) {
            for other in graph.neighbours(var).filter(|&other| admits(other)) {
                if self.vars.len() < size {
                    self.add(other);
                }
            }
            steps += graph.neighbours(var).len();
            next += 1;
        }
        5.0 * steps as f64
    }

    /// An order of elimination, with the variables that are `last` last, and without those that
    /// would make a table exceed `cap` entries. The ones that were added late go first.
    pub fn order_within(
        &self,
        whole: &PrimalGraph,
        size: impl Fn(Var) -> usize,
        is_last: impl Fn(Var) -> bool,
        cap: f64,
        context: &mut Context,
    ) -> Result<Vec<Var>, Stop> {
        let mut edges = Vec::new();
        for (place, &var) in self.vars.iter().enumerate() {
            let inside = whole.neighbours(var).filter_map(|other| self.place(other));
            edges.extend(inside.filter(|&other| other > place).map(|other| [place, other]));
        }
        context.spend(5000.0 + ordering_work(self.vars.len()) + 150.0 * edges.len() as f64)?;
        let graph = PrimalGraph::from_scopes(self.vars.len(), edges.iter().map(|edge| &edge[..]));
        let sizes: Vec<usize> = self.vars.iter().map(|&var| size(var)).collect();
        let last: Vec<bool> = self.vars.iter().map(|&var| is_last(var)).collect();
        let seed = context.rng.random();
        let order = OrderSearch::on_graph(&graph, &sizes, &last, seed, context.budget())?.order();
        let expendability = |place: usize| (place > 0 && last[place], place);
        let cutset = Cutset::new(&graph, &sizes, &order, cap, expendability, context)?;
        let kept = order.vars().iter().filter(|&&place| !cutset.is_cut[place]);
        Ok(kept.map(|&place| self.vars[place]).collect())
    }

    /// The order that eliminates the region's own model place by place.
    pub fn own_order(&self) -> Order {
        Order::new((0..self.vars.len()).collect()).expect("each place once")
    }

    /// The region's own model, made of `factors` with the variables outside at `states`.
    ///
    /// Each variable has the states that `choices` lists at its place. Unary factors are merged.
    pub fn extract(
        &self,
        whole: &Model,
        factors: &[usize],
        states: &[State],
        choices: &[Vec<State>],
        context: &mut Context,
    ) -> Result<Model, Stop> {
        let sizes: Vec<usize> = choices.iter().map(Vec::len).collect();
        let mut model = Model::new(sizes.clone()).expect("parts of a model's own domains");
        let mut unaries: Vec<Vec<f64>> = sizes.iter().map(|&size| vec![0.0; size]).collect();
        let (mut scope, mut strides, mut digits) = (Vec::new(), Vec::new(), vec![0; sizes.len()]);
        for factor in factors.iter().map(|&index| whole.factor(index)) {
            let mut base = 0;
            scope.clear();
            strides.clear();
            for (var, stride) in factor.strides(whole.domains()) {
                let Some(place) = self.place(var) else {
                    base += states[var] * stride;
                    continue;
                };
                scope.insert(0, place);
                strides.insert(0, stride);
            }
            let (&fastest, slower) = scope.split_last().expect("a factor of the region");
            let step = strides[slower.len()];
            let row = |start| choices[fastest].iter().map(move |x| factor.table[start + x * step]);
            let before = model.entry_count();
            if slower.is_empty() {
                unaries[fastest].iter_mut().zip(row(base)).for_each(|(sum, entry)| *sum += entry);
            } else {
                model.push_with(&scope, |table| {
                    let (rows, mut is_left) = (Odometer { domains: &sizes, scope: slower }, true);
                    while is_left {
                        let offset =
                            |(&place, stride): (&Var, _)| choices[place][digits[place]] * stride;
                        table.extend(row(
                            base + slower.iter().zip(&strides).map(offset).sum::<usize>()
                        ));
                        is_left = rows.advance(&mut digits);
                    }
                });
            }
            // This includes what planning and solving will spend on the factor.
            let entries = model.entry_count() - before + sizes[fastest];
            context.spend(FACTOR_WORK * (2 + 10 * slower.len()) as f64 + 6.0 * entries as f64)?;
        }
        for (place, table) in unaries.iter().enumerate() {
            model.push(Factor { scope: &[place], table });
        }
        Ok(model)
    }
}
