//! Between positions and named values.

use super::{Model, Posterior, Statement, Values};
use crate::Result;
use crate::distribution::unknown_name;
use crate::engine::{IntoOperand, reserve};
use crate::error::{ensure, error};
use crate::graph::{Selection, View};
use crate::shape::checked_size;

/// Computes the parameters and the recorded quantities at one position after another.
pub(super) struct Constrainer<'m> {
    model: &'m Model<'m>,
    selection: Selection,
    pub values: Vec<f64>,
}

impl<'m> Constrainer<'m> {
    #[inline]
    pub fn new(model: &'m Model<'m>) -> Self {
        Self {
            model,
            selection: model.graph.select(model.outputs().map(|(_, view)| view), &[]),
            values: model.blank_values(),
        }
    }

    #[inline]
    pub fn move_to(&mut self, position: &[f64]) -> Result<()> {
        self.model.graph.evaluate(&self.selection, 0..self.values.len(), position, &mut self.values)
    }

    /// Appends the numbers of every output at a position.
    #[inline]
    pub fn append_to(&mut self, position: &[f64], table: &mut Vec<f64>) -> Result<()> {
        self.move_to(position)?;
        for (_, view) in self.model.outputs() {
            let start = table.len();
            table.resize(start + view.len(), 0.0);
            view.copy_to(&self.values, &mut table[start..]);
        }
        Ok(())
    }
}

/// A graph's numbers, among which the values of some parameters have been written.
pub(super) struct Supplied {
    values: Vec<f64>,
    /// Where each of those starts, in order.
    known: Vec<usize>,
}

impl Model<'_> {
    /// The parameters and the recorded quantities at a position.
    #[inline]
    pub fn constrain(&self, position: &[f64]) -> Result<Values> {
        self.check_len("position", position)?;
        let mut constrainer = Constrainer::new(self);
        constrainer.move_to(position)?;
        self.outputs().map(|(name, view)| Ok((name.to_owned(), view.to_array(&constrainer.values)?))).collect()
    }

    /// The posterior whose one chain is at `count` positions, which `position` writes in turn.
    #[inline]
    pub(super) fn posterior_at(
        &self,
        count: usize,
        mut position: impl FnMut(&mut [f64]) -> Result<()>,
    ) -> Result<Posterior> {
        let (mut constrainer, mut room) = (Constrainer::new(self), vec![0.0; self.dim()]);
        let columns: Vec<_> = self.outputs().map(|(name, view)| (name, &*view.shape)).collect();
        let mut table = reserve(checked_size(&[count, self.outputs().map(|(_, view)| view.len()).sum()])?)?;
        for _ in 0..count {
            position(&mut room)?;
            constrainer.append_to(&room, &mut table)?;
        }
        Posterior::new(Values::from_tables(&[&table], count, &columns)?)
    }

    /// The position at which the parameters have these values. Values of recorded quantities are ignored.
    pub fn unconstrain<'x>(&self, values: &[(impl AsRef<str>, impl IntoOperand<'x, f64> + Clone)]) -> Result<Vec<f64>> {
        let mut position = vec![0.0; self.dim()];
        self.place(&mut self.supplied(&views_of(values)?, true)?, &mut position).map(|()| position)
    }

    /// The log-density of the parameters' values and the data, with no Jacobians. It is −∞ for a value outside its
    /// constraint. Values of recorded quantities are ignored.
    pub fn log_joint<'x>(&self, values: &[(impl AsRef<str>, impl IntoOperand<'x, f64> + Clone)]) -> Result<f64> {
        self.joint(self.supplied(&views_of(values)?, true)?)
    }

    #[inline]
    fn joint(&self, mut supplied: Supplied) -> Result<f64> {
        if self.unconstrained(&mut supplied, &[])?.iter().any(|(_, numbers)| numbers.iter().any(|x| x.is_nan())) {
            return Ok(f64::NEG_INFINITY);
        }
        let (total, _) =
            self.walk(&supplied.known, &[], &mut supplied.values, true, |own| own.log_prob.iter().collect())?;
        Ok(if total.is_nan() { f64::NEG_INFINITY } else { total })
    }

    #[inline]
    pub(super) fn outputs(&self) -> impl Iterator<Item = (&str, &View)> {
        self.statements.iter().filter_map(|statement| Some((&*statement.name, statement.value()?)))
    }

    #[inline]
    pub(super) fn supplied(&self, given: &[(&str, View)], needs_all: bool) -> Result<Supplied> {
        let mut by_name = std::collections::HashMap::new();
        for (name, view) in given {
            ensure!(by_name.insert(*name, view).is_none(), Index, "the value of {name:?} is given twice");
        }
        let (mut values, mut known) = (self.blank_values(), Vec::new());
        for statement in self.statements.iter().filter(|statement| statement.value().is_some()) {
            let (Statement { name, .. }, given) = (statement, by_name.remove(&*statement.name));
            let Some(own) = statement.parameter().map(|own| &own.value) else { continue };
            ensure!(given.is_some() || !needs_all, Index, "the parameter {name:?} is given no value");
            let Some(given) = given else { continue };
            ensure!(
                given.shape == own.shape,
                Shape,
                "the value of {name:?} has shape {:?}, but must have {:?}",
                given.shape,
                own.shape
            );
            ensure!(!given.is_flawed(), InvalidValue, "the value of {name:?} holds a NaN");
            if let Some(range) = statement.parameter().and_then(|own| own.addresses()) {
                known.push(range.start);
                given.copy_to(&[], &mut values[range]);
            }
        }
        match given.iter().find(|(name, _)| by_name.contains_key(name)) {
            Some((name, _)) => Err(unknown_name("parameter", name, self.parameters().map(|(own, _)| &own.name))),
            None => Ok(Supplied { values, known }),
        }
    }

    /// The unconstrained numbers of each parameter that was supplied. The others, which may be its bounds, are at `position`.
    #[inline]
    fn unconstrained(
        &self,
        Supplied { values, known }: &mut Supplied,
        position: &[f64],
    ) -> Result<Vec<(&Statement, Vec<f64>)>> {
        let is_known = |value: &View| value.block.is_none() && known.binary_search(&value.places.at(0)).is_ok();
        let supplied = || self.parameters().filter(|(_, own)| is_known(&own.value));
        let selection = self.graph.select(supplied().map(|(_, own)| &own.unconstrained), known);
        self.graph.evaluate(&selection, 0..values.len(), position, values)?;
        supplied().map(|(statement, own)| Ok((statement, own.unconstrained.to_vec(values)?))).collect()
    }

    /// Moves `position` to where the supplied parameters have their values.
    #[inline]
    pub(super) fn place(&self, supplied: &mut Supplied, position: &mut [f64]) -> Result<()> {
        for (statement, numbers) in self.unconstrained(supplied, position)? {
            if !numbers.iter().all(|x| x.is_finite()) {
                return Err(error!(
                    InvalidValue,
                    "the value of {:?} is not strictly inside its constraint", statement.name
                ));
            }
            statement.parameter().inspect(|own| position[own.places.clone()].copy_from_slice(&numbers));
        }
        Ok(())
    }
}

pub(super) fn views_of<'v, 'x>(
    values: &'v [(impl AsRef<str>, impl IntoOperand<'x, f64> + Clone)],
) -> Result<Vec<(&'v str, View)>> {
    values
        .iter()
        .map(|(name, value)| Ok((name.as_ref(), View::copy_of(&value.clone().into_operand()?.plain()?)?)))
        .collect()
}
