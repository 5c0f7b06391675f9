//! The log-density of a position, and the cause when there is none.

use super::{Model, Statement};
use crate::error::{ensure, error};
use crate::graph::{Workspace, lock};
use crate::{Result, simd};
use std::cell::RefCell;

thread_local! {
    /// A thread keeps one workspace for all small models, since a lock would take a good part of their time.
    static KEPT: RefCell<Workspace> = const { RefCell::new(Workspace::new()) };
}

impl Model<'_> {
    /// The log-density of a position, with all its constants and with the Jacobians of the constraints.
    ///
    /// It is −∞ where the density is 0. Where a distribution's parameter is invalid, the error has the kind
    /// [`InvalidParameter`](crate::ErrorKind::InvalidParameter) and names the statement.
    #[inline]
    pub fn log_density(&self, position: &[f64]) -> Result<f64> {
        self.evaluate(position, None)
    }

    /// [`log_density`](Self::log_density), and its gradient, which is 0 where that is infinite. Once it has run on a thread,
    /// it allocates nothing.
    #[inline]
    pub fn log_density_grad(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.check_len("gradient", gradient)?;
        self.evaluate(position, Some(gradient))
    }

    #[inline(always)]
    fn evaluate(&self, position: &[f64], mut gradient: Option<&mut [f64]>) -> Result<f64> {
        self.check_len("position", position)?;
        let run = |kept: &RefCell<Workspace>| {
            let mut workspace = kept.try_borrow_mut().ok().filter(|_| self.program.is_small)?;
            Some(self.evaluate_in(&mut workspace, position, gradient.take()))
        };
        // A thread that is exiting has no storage.
        KEPT.try_with(run).ok().flatten().unwrap_or_else(|| self.evaluate_with_spare(position, gradient))
    }

    #[cold]
    #[inline]
    fn evaluate_with_spare(&self, position: &[f64], gradient: Option<&mut [f64]>) -> Result<f64> {
        let mut workspace = lock(&self.spares).pop().unwrap_or(Workspace::new());
        let total = self.evaluate_in(&mut workspace, position, gradient);
        lock(&self.spares).push(workspace);
        total
    }

    #[inline(always)]
    fn evaluate_in(&self, workspace: &mut Workspace, position: &[f64], gradient: Option<&mut [f64]>) -> Result<f64> {
        let total = match self.program.run(position, workspace, gradient.is_some()) {
            Ok(total) if total.is_finite() => total,
            outcome => self.explained(position, outcome)?,
        };
        match gradient {
            Some(gradient) if total.is_finite() => gradient.copy_from_slice(&workspace.gradient()[..gradient.len()]),
            Some(gradient) => gradient.fill(0.0),
            None => {}
        }
        Ok(total)
    }

    #[inline]
    pub(super) fn check_len(&self, what: &str, numbers: &[f64]) -> Result<()> {
        ensure!(
            numbers.len() == self.dim(),
            Shape,
            "the {what} has {} numbers, but the model's dim is {}",
            numbers.len(),
            self.dim()
        );
        Ok(())
    }

    /// What a run that gave no finite total comes to, with the cause if it is an error.
    #[cold]
    #[inline]
    fn explained(&self, position: &[f64], outcome: Result<f64>) -> Result<f64> {
        let infinite = self.first_fault(position, true)?;
        // Where one factor is 0 and another is infinite, 0 wins.
        outcome.map(|total| if total.is_nan() && infinite.is_some() { f64::NEG_INFINITY } else { total })
    }

    /// Runs the statements one at a time, and fails with the first whose steps fail. With `checks` it fails too with one
    /// whose guards do or whose term is NaN. Otherwise it gives the first that is infinite, with its term.
    #[inline]
    pub(super) fn first_fault(&self, position: &[f64], checks: bool) -> Result<Option<(&Statement, f64)>> {
        let mut values = self.blank_values();
        self.walk(&[], position, &mut values, checks, |statement| statement.terms().collect())
            .map(|(_, infinite)| infinite)
    }

    /// Room for every number of the graph. The system gives memory only to those that are written.
    #[inline]
    pub(super) fn blank_values(&self) -> Vec<f64> {
        vec![0.0; self.graph.end()]
    }

    /// The sum of each statement's `terms`, and the first of those sums that is infinite. The results that start at the
    /// `known` addresses are among the `values` already.
    #[inline]
    pub(super) fn walk(
        &self,
        known: &[usize],
        position: &[f64],
        values: &mut [f64],
        checks: bool,
        terms: fn(&Statement) -> Vec<&crate::graph::View>,
    ) -> Result<(f64, Option<(&Statement, f64)>)> {
        let guarded = self.graph.guards.iter().flat_map(|guard| &guard.views);
        let (selection, mut total, mut infinite) =
            (self.graph.select(self.statements.iter().flat_map(terms).chain(guarded), known), 0.0, None);
        for statement in self.statements.iter() {
            let mut own = || {
                self.graph.evaluate(&selection, statement.addresses.clone(), position, values)?;
                self.graph.guards[statement.guards.clone()]
                    .iter()
                    .filter(|_| checks)
                    .try_for_each(|guard| guard.check(values))?;
                let sum =
                    terms(statement).iter().map(|view| Ok(simd::sum(&view.to_vec(values)?))).sum::<Result<f64>>()?;
                if checks && sum.is_nan() { Err(error!(InvalidParameter, "its log-density is NaN")) } else { Ok(sum) }
            };
            let sum = own().map_err(|error| statement.blame(error))?;
            (total, infinite) = (total + sum, infinite.or(sum.is_infinite().then_some((statement, sum))));
        }
        Ok((total, infinite))
    }
}
