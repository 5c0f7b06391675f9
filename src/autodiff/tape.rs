//! The record that `Var`s belong to.

use super::Var;
use crate::engine::{IntoOperand, filled_vec};
use crate::error::{ensure, error};
use crate::graph::{Graph, Places, View, lock};
use crate::{Error, Float, Result};
use ndarray::ArrayD;
use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

/// A record of operations on [`Var`]s, each of which is computed at once.
///
/// It keeps every result until it is dropped, so use a new one for each step of an optimiser. `T` is the type of the arrays
/// that go in and come out, and of the distributions. Arithmetic between those is in `f64`.
///
/// Operators and a `Var`'s methods cannot return an error. So the first is kept, and every later call that returns a
/// `Result` gives it.
pub struct Tape<T: Float = f64> {
    pub(crate) graph: Arc<Mutex<Graph>>,
    pub(super) id: u64,
    pub(super) views: RefCell<Vec<View>>,
    error: RefCell<Option<Error>>,
    /// A model's tape has no numbers, and holds errors back for the statement that they belong to.
    pub(super) is_model: bool,
    float: PhantomData<T>,
}

impl<T: Float> Tape<T> {
    /// An empty tape.
    pub fn new() -> Self {
        Self::of_kind(false)
    }

    pub(crate) fn of_kind(is_model: bool) -> Self {
        let graph = Graph::new(!is_model);
        // The first view is that of every failed operation. Its address is never read.
        let views = vec![View { shape: [].into(), places: Places::range(0..1), block: None }].into();
        Self { id: graph.id, graph: Arc::new(graph.into()), views, error: None.into(), is_model, float: PhantomData }
    }

    /// A copy of an array or a number, whose gradient can be asked for.
    pub fn var<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<Var<'_, T>> {
        self.try_record(|graph| {
            ensure!(
                !self.is_model,
                Unsupported,
                "a model's unknowns come from `param` and `free`, and its data from `constant`"
            );
            let numbers = graph.view_of(&value.into_operand()?)?;
            graph.input(&numbers.shape, Some(&numbers))
        })
    }

    /// A copy of an array or a number, which has no gradient. It is needed only to call a `Var`'s methods on data.
    pub fn constant<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<Var<'_, T>> {
        self.try_record(|graph| graph.view_of(&value.into_operand()?.plain()?))
    }

    /// The gradient of a single number.
    pub fn gradient(&self, output: Var<'_, T>) -> Result<Gradients<'_, T>> {
        self.outcome()?;
        let shape = output.shape();
        ensure!(
            shape.iter().all(|&len| len == 1),
            Shape,
            "a gradient is of one number, but the shape is {shape:?}: sum it, or use `vjp`"
        );
        self.vjp(output, T::one())
    }

    /// The gradient of `Σ upstream · output`: a vector–Jacobian product. `upstream` stretches to the output's shape.
    pub fn vjp<'x>(&self, output: Var<'_, T>, upstream: impl IntoOperand<'x, T>) -> Result<Gradients<'_, T>> {
        let (output, upstream) = (self.readable(output)?, View::copy_of(&upstream.into_operand()?.plain()?)?);
        let (graph, upstream) = (lock(&self.graph), upstream.stretched(&output.shape)?.to_vec(&[])?);
        let mut adjoints = filled_vec(graph.end(), 0.0)?;
        if output.block.is_none() && output.len() > 0 {
            output.places.add(0, &upstream, &mut adjoints, 0);
            graph.sweep(&mut adjoints)?;
        }
        Ok(Gradients { tape: self, adjoints })
    }

    /// The error that is being kept, if any.
    pub(crate) fn outcome(&self) -> Result<()> {
        self.error.borrow().clone().map_or(Ok(()), Err)
    }

    /// The view of one of its own `Var`s.
    pub(crate) fn view(&self, var: Var<'_, T>) -> Result<View> {
        ensure!(var.tape.id == self.id, InvalidValue, "Vars of two tapes or models meet in one call");
        Ok(var.view())
    }

    /// [`view`](Self::view), if its numbers are known.
    pub(super) fn readable(&self, var: Var<'_, T>) -> Result<View> {
        let view = self.outcome().and_then(|()| self.view(var))?;
        let fault = "a parameter has no value while a model is built: choose with `select`, `max` and the like, and keep a result with `record`";
        if self.is_model && view.block.is_none() { Err(error!(Unsupported, "{fault}")) } else { Ok(view) }
    }

    pub(crate) fn wrap(&self, view: View) -> Var<'_, T> {
        let mut views = self.views.borrow_mut();
        views.push(view);
        Var { tape: self, number: views.len() - 1 }
    }

    /// Adds steps, unless an error is being kept. The job must not call a constructor, which would wait for the graph.
    pub(crate) fn with_graph<R>(&self, job: impl FnOnce(&mut Graph) -> Result<R>) -> Result<R> {
        self.outcome().and_then(|()| job(&mut lock(&self.graph)))
    }

    /// A failure is kept for later.
    pub(super) fn keep(&self, result: Result<View>) -> Var<'_, T> {
        result.map(|view| self.wrap(view)).unwrap_or_else(|error| {
            self.error.borrow_mut().get_or_insert(error);
            Var { tape: self, number: 0 }
        })
    }

    /// A failure is returned, except in a model.
    pub(super) fn settle(&self, result: Result<View>) -> Result<Var<'_, T>> {
        if self.is_model { Ok(self.keep(result)) } else { self.outcome().and(result).map(|view| self.wrap(view)) }
    }

    pub(super) fn record(&self, job: impl FnOnce(&mut Graph) -> Result<View>) -> Var<'_, T> {
        self.keep(self.with_graph(job))
    }

    pub(super) fn try_record(&self, job: impl FnOnce(&mut Graph) -> Result<View>) -> Result<Var<'_, T>> {
        self.settle(self.with_graph(job))
    }
}

impl<T: Float> Default for Tape<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Float> fmt::Debug for Tape<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tape").field("error", &self.error.borrow()).finish_non_exhaustive()
    }
}

/// The gradient of one output in each `Var` that [`Tape::var`] made.
#[derive(Debug)]
pub struct Gradients<'t, T: Float = f64> {
    tape: &'t Tape<T>,
    adjoints: Vec<f64>,
}

impl<T: Float> Gradients<'_, T> {
    /// The gradient in a `Var`, in its shape. It is zero if the output does not depend on it, and an error for a constant.
    ///
    /// A slice or another rearrangement of a `Var` has the gradients of the elements that it holds.
    pub fn get(&self, var: Var<'_, T>) -> Result<ArrayD<T>> {
        let view = self.tape.view(var)?;
        ensure!(
            view.block.is_none() || view.len() == 0,
            InvalidValue,
            "a constant has no gradient: make it with `var`"
        );
        let is_covered = view.places.window(0..view.len()).end <= self.adjoints.len();
        ensure!(is_covered, InvalidValue, "this Var was made after the gradient was taken");
        view.to_array(&self.adjoints)
    }
}
