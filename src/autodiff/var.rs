//! An array on a tape.

use super::Tape;
use crate::engine::{IntoOperand, Operand, Sealed};
use crate::graph::{Arithmetic, Graph, Handle, View, lock};
use crate::tensor::Views;
use crate::{Float, Result, Shape};
use ndarray::ArrayD;
use std::fmt;
use std::sync::Arc;

/// An array whose making is recorded, on a [`Tape`] or in a [`Model`](crate::model::Model).
///
/// It is `Copy`, and goes wherever a distribution or a transform takes a parameter. Operators broadcast between `Var`s,
/// numbers and arrays. A method that fails, as on shapes that do not fit, leaves its error with the tape.
#[derive(Clone, Copy)]
#[must_use]
pub struct Var<'t, T: Float = f64> {
    pub(super) tape: &'t Tape<T>,
    pub(super) number: usize,
}

impl<'t, T: Float> Var<'t, T> {
    /// The lengths of its axes.
    pub fn shape(self) -> Shape {
        self.tape.views.borrow()[self.number].shape.clone()
    }

    /// Its numbers. In a model only a constant has any.
    pub fn value(self) -> Result<ArrayD<T>> {
        self.tape.readable(self)?.to_array(lock(&self.tape.graph).values.as_deref().unwrap_or_default())
    }

    /// Its only number.
    pub fn item(self) -> Result<T> {
        self.value()?.item()
    }

    /// The same numbers, with no gradient through them. On a tape, the result can go to calls that give plain numbers.
    pub fn detach(self) -> Self {
        self.then(|graph, view| match &graph.values {
            Some(values) => Ok(View::constant(&view.shape, view.to_vec(values)?)),
            None => graph.arithmetic(Arithmetic::Detach, &[view]),
        })
    }

    pub(crate) fn view(self) -> View {
        self.tape.views.borrow()[self.number].clone()
    }

    /// The `Var` that some steps on this one give.
    pub(crate) fn then(self, job: impl FnOnce(&mut Graph, &View) -> Result<View>) -> Self {
        self.tape.record(|graph| job(graph, &self.view()))
    }

    /// [`then`](Self::then) with a second operand.
    pub(super) fn with<'x>(
        self,
        other: impl IntoOperand<'x, T>,
        job: impl FnOnce(&mut Graph, [&View; 2]) -> Result<View>,
    ) -> Self {
        self.then(|graph, own| {
            let other = graph.view_of(&other.into_operand()?)?;
            job(graph, [own, &other])
        })
    }
}

impl<T: Float> Sealed<T> for Var<'_, T> {}

impl<'a, T: Float> IntoOperand<'a, T> for Var<'_, T> {
    fn into_operand(self) -> Result<Operand<'a, T>> {
        let (tape, view) = (self.tape, self.view());
        if !tape.is_model {
            tape.outcome()?;
        }
        if view.block.is_some() {
            return view.to_array(&[]).map(Operand::owned);
        }
        let shape = view.shape.clone();
        Ok(Operand::of_recorded(
            Arc::new(Handle { graph: tape.graph.clone(), id: tape.id, view, domain: Default::default() }),
            shape,
        ))
    }
}

impl<T: Float> Sealed<T> for &Var<'_, T> {}

impl<'a, T: Float> IntoOperand<'a, T> for &Var<'_, T> {
    fn into_operand(self) -> Result<Operand<'a, T>> {
        (*self).into_operand()
    }
}

impl<T: Float> fmt::Debug for Var<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value() {
            Ok(value) => write!(f, "Var({value})"),
            Err(_) => write!(f, "Var of shape {:?}", self.shape()),
        }
    }
}
