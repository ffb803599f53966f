//! The signs by which a UAI file shows that pyAgrum or pgmpy wrote it, and its tables as they
//! meant them.
//!
//! pyAgrum's signs are its comments, since its rows are distributions in the standard order too.
//! pgmpy leaves no comment, but its tables are distributions over their slowest axis. Rows that do
//! not sum to 1 are no sign by themselves: benchmarks fold evidence and constraints into them.

use gm_core::{Factor, Model, Var, rounding_allowance};

use crate::dialect::{Dialect, reordered, undecided};
use crate::error::Error;

/// What pyAgrum puts between a scope and the name of its child.
const AGRUM_NAME_MARK: &str = "   # ";

/// What pyAgrum says after the two counts of a Markov network.
const AGRUM_COUNTS: [&str; 2] = ["nbr Nodes", "nbr Factors"];

/// One order fits clearly better than another if its sums miss 1 by this many times less, and the
/// difference is more than floating point explains.
const CLEAR_RATIO: f64 = 10.0;
const NOISE: f64 = 1e-9;

#[derive(Default)]
pub(super) struct Signs {
    is_bayes: bool,
    has_agrum_count: bool,
    has_other_comment: bool,
    /// Scopes that end exactly as pyAgrum's do.
    marked_scopes: usize,
    /// Those, and scopes whose comment could be one of pyAgrum's, spaced anew.
    named_scopes: usize,
    /// pyAgrum also leaves a space after the last domain size, and indents rows by two.
    has_trailing_space: bool,
    has_indented_rows: bool,
    /// For the first tables of a Markov network, the axes that a comment lists, slowest first.
    listed_axes: Vec<Vec<Var>>,
}

/// What the signs say about one dialect.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    No,
    Unclear(&'static str),
    Yes,
}

/// The `#` comment that starts `gap`, on the line of the word before it.
fn comment(gap: &str) -> Option<&str> {
    let text = gap.trim_start_matches([' ', '\t']).strip_prefix('#')?;
    text.split(['\n', '\r']).next().map(str::trim)
}

fn reversed(scope: &[Var]) -> Vec<Var> {
    scope.iter().rev().copied().collect()
}

impl Signs {
    pub fn new(is_bayes: bool) -> Self {
        Self { is_bayes, ..Self::default() }
    }

    pub fn after_count(&mut self, gap: &str) {
        if let Some(comment) = comment(gap) {
            self.has_agrum_count |= AGRUM_COUNTS.contains(&comment);
            self.has_other_comment |= !AGRUM_COUNTS.contains(&comment);
        }
    }

    pub fn after_domains(&mut self, gap: &str) {
        self.has_trailing_space = gap.starts_with(" \n") || gap.starts_with(" \r");
        self.has_other_comment |= comment(gap).is_some();
    }

    pub fn after_scope(&mut self, gap: &str) {
        // People write `P(C | A, B)`, where pyAgrum has just the name.
        let is_formula = |comment: &&str| comment.contains('|') || comment.starts_with("P(");
        if let Some(name) = comment(gap).filter(|comment| !is_formula(comment)) {
            let is_marked = gap.starts_with(AGRUM_NAME_MARK);
            self.marked_scopes += usize::from(is_marked);
            self.named_scopes += usize::from(is_marked || !name.contains(char::is_whitespace));
        }
    }

    /// Takes note of a comment such as `# {2, 0}`, fastest axis first, after the size of a table.
    /// False if the later sizes are of no interest.
    pub fn after_size(&mut self, scope: &[Var], gap: &str) -> bool {
        self.has_indented_rows = gap.trim_start_matches(['\r', '\n']) == "  ";
        let listed = || -> Option<Vec<Var>> {
            let list = comment(gap)?.strip_prefix('{')?.strip_suffix('}')?;
            list.rsplit(',').map(|var| var.trim().parse().ok()).collect()
        };
        let is_scope = |axes: &Vec<Var>| {
            axes.len() == scope.len() && scope.iter().all(|var| axes.contains(var))
        };
        let axes = listed().filter(|axes| !self.is_bayes && is_scope(axes));
        axes.map(|axes| self.listed_axes.push(axes)).is_some()
    }

    /// The model that the writer meant, where `model` is the standard reading of `lines` lines.
    pub fn interpret(
        &self,
        model: Model,
        lines: usize,
        asked: Option<Dialect>,
    ) -> Result<(Model, Dialect), Error> {
        let dialect = match asked {
            // pgmpy's Markov networks are in the standard order.
            Some(Dialect::Pgmpy) if !self.is_bayes => Dialect::Standard,
            Some(dialect) => dialect,
            None => self.dialect(&model, lines)?,
        };
        if dialect == Dialect::Standard {
            return Ok((model, dialect));
        }
        let mut meant = Model::new(model.domains().to_vec()).expect("a model's own domains");
        meant.reserve_entries(model.entry_count());
        // Before 0.13.3, aGrUM listed the child first: the whole scope ran from fastest to slowest.
        let is_child_first = self.is_bayes
            && dialect == Dialect::Agrum
            && model.factors().enumerate().all(|(var, factor)| factor.scope.first() == Some(&var));
        for (index, factor) in model.factors().enumerate() {
            if is_child_first {
                meant.push(Factor { scope: &reversed(factor.scope), ..factor });
            } else {
                meant.push(Factor { table: &self.meant_table(dialect, &model, index), ..factor });
            }
        }
        Ok((meant, dialect))
    }

    /// The table of one factor in the standard order, if it was written in `dialect`.
    fn meant_table(&self, dialect: Dialect, model: &Model, index: usize) -> Vec<f64> {
        let factor = model.factor(index);
        let axes = match self.listed_axes.get(index) {
            Some(listed) => listed.clone(),
            None if self.is_bayes => dialect.axes(factor.scope),
            None => reversed(factor.scope),
        };
        reordered(factor, &axes, model.domains())
    }

    fn dialect(&self, model: &Model, lines: usize) -> Result<Dialect, Error> {
        let matters = |dialect| {
            model
                .factors()
                .enumerate()
                .any(|(index, factor)| self.meant_table(dialect, model, index) != factor.table)
        };
        let settled = |verdict, dialect| match verdict {
            Verdict::Unclear(_) if !matters(dialect) => Verdict::No,
            verdict => verdict,
        };
        let agrum = settled(self.agrum(model), Dialect::Agrum);
        let pgmpy = settled(self.pgmpy(model, lines), Dialect::Pgmpy);
        match (agrum, pgmpy) {
            (Verdict::No, Verdict::No) => Ok(Dialect::Standard),
            (Verdict::Yes, Verdict::No) => Ok(Dialect::Agrum),
            (Verdict::No, Verdict::Yes) => Ok(Dialect::Pgmpy),
            (Verdict::Unclear(signs), Verdict::No) => Err(undecided(signs, &[Dialect::Agrum])),
            (Verdict::No, Verdict::Unclear(signs)) => Err(undecided(signs, &[Dialect::Pgmpy])),
            _ => Err(undecided(
                "the comments are like pyAgrum's, but the tables fit pgmpy's order",
                &[Dialect::Agrum, Dialect::Pgmpy],
            )),
        }
    }

    fn agrum(&self, model: &Model) -> Verdict {
        let factors = model.factor_count();
        let (is_exact, is_like) = if self.is_bayes {
            let is_spaced_alike = self.has_trailing_space && self.has_indented_rows;
            let scopes = if is_spaced_alike { self.named_scopes } else { self.marked_scopes };
            let is_exact = scopes == factors && factors == model.variable_count();
            (is_exact && !self.has_other_comment, 2 * self.named_scopes >= factors)
        } else {
            let is_exact = self.has_agrum_count && self.listed_axes.len() == factors;
            (is_exact, self.has_agrum_count || !self.listed_axes.is_empty())
        };
        match (factors > 0 && is_exact, is_like) {
            (true, _) => Verdict::Yes,
            (false, true) => Verdict::Unclear("the comments are like pyAgrum's, but not the same"),
            (false, false) => Verdict::No,
        }
    }

    fn pgmpy(&self, model: &Model, lines: usize) -> Verdict {
        let Some([standard, pgmpy]) = self.is_bayes.then(|| misfits(model)).flatten() else {
            return Verdict::No;
        };
        // pgmpy numbers the variables by their sizes, which it sorts as text.
        let is_sorted = model.domains().iter().map(usize::to_string).is_sorted();
        // Four lines, the scopes, an empty line, and two lines for each table.
        let is_laid_out =
            is_sorted && lines == 5 + 3 * model.factor_count() && self.named_scopes == 0;
        if standard.error > CLEAR_RATIO * pgmpy.error + NOISE || !standard.is_rounding {
            if is_laid_out || is_sorted && !standard.is_rounding {
                return Verdict::Yes;
            }
            Verdict::Unclear(
                "the tables fit pgmpy's order, but the file is not laid out as pgmpy's",
            )
        } else if is_laid_out && pgmpy.error <= CLEAR_RATIO * standard.error + NOISE {
            Verdict::Unclear("the file is laid out as pgmpy's, and its tables fit both orders")
        } else {
            Verdict::No
        }
    }
}

/// How far the tables are from being distributions in one order.
#[derive(Clone, Copy)]
struct Misfit {
    /// The most that a sum differs from 1.
    error: f64,
    /// Whether rounding for print explains every sum.
    is_rounding: bool,
}

/// The misfits of the standard order and of pgmpy's, if pgmpy's makes each table the distribution
/// of another variable.
fn misfits(model: &Model) -> Option<[Misfit; 2]> {
    let mut misfits = [Misfit { error: 0.0, is_rounding: true }; 2];
    let mut has_table = vec![false; model.variable_count()];
    for Factor { scope, table } in model.factors() {
        let &child = scope.last()?;
        let states = model.domains()[child];
        let rows = table.len() / states;
        for row in 0..rows {
            let places = [(row * states, 1), (row, rows)];
            for (misfit, (first, step)) in misfits.iter_mut().zip(places) {
                let entries = table[first..].iter().step_by(step).take(states);
                let error = (entries.map(|ln| ln.exp()).sum::<f64>() - 1.0).abs();
                misfit.error = misfit.error.max(error);
                misfit.is_rounding &= error <= rounding_allowance(states);
            }
            if !misfits[1].is_rounding {
                return None;
            }
        }
        if std::mem::replace(&mut has_table[child], true) {
            return None;
        }
    }
    has_table.iter().all(|&has| has).then_some(misfits)
}
