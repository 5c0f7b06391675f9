//! Statistical models: write one, and get its gradient and its posterior.
//!
//! ```
//! use ndprob::model::Model;
//! use ndprob::prelude::*;
//!
//! let (effects, errors) = ([28.0, 8.0, -3.0], [15.0, 10.0, 16.0]);
//! let model = Model::new(|m| {
//!     let mu = m.param("mu", Normal::new(0.0, 5.0)?)?;
//!     let tau = m.param("tau", HalfCauchy::new(5.0)?)?;
//!     let z = m.param("z", Normal::new(0.0, 1.0)?.expand(&[3])?)?;
//!     let theta = m.record("theta", mu + tau * z)?;
//!     m.observe("y", Normal::new(theta, errors)?, effects)
//! })?;
//! let mut gradient = vec![0.0; model.dim()];
//! assert!(model.log_density_grad(&[0.0; 5], &mut gradient)? < 0.0);
//! # Ok::<(), ndprob::Error>(())
//! ```

mod climb;
mod density;
mod maximize;
mod maximum;
mod named;
mod newton;
#[cfg(feature = "nuts")]
mod nuts;
#[cfg(feature = "nuts")]
mod nuts_options;
mod onto;
mod posterior;
mod predictive;
mod profile;
mod scope;
mod start;
#[cfg(feature = "npy")]
mod storage;
mod support;
mod values;
mod variational;

pub use maximize::MaximizeOptions;
pub use maximum::{Maximum, MaximumStatus};
#[cfg(feature = "nuts")]
pub use nuts_options::{Adaptation, NutsOptions};
pub use posterior::Posterior;
pub use scope::Scope;
pub use values::Values;
pub use variational::{Approximation, VariationalOptions};

use crate::graph::{Draws, Graph, Program, View, Workspace};
use crate::{Error, ErrorKind, Result, Shape};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// A joint density of parameters and data.
///
/// Samplers and optimisers see it as a function of a *position*: a flat list of unconstrained numbers, which holds the
/// parameters in the order that they were declared. It copies its data, so it borrows nothing and `'d` may be `'static`.
pub struct Model<'d> {
    graph: Arc<Graph>,
    statements: Arc<[Statement]>,
    /// The log-density of a position, with the Jacobians.
    program: Arc<Program>,
    /// The memory of earlier calls that could not use their thread's own.
    spares: Mutex<Vec<Workspace>>,
    data: PhantomData<&'d ()>,
}

/// One call of `param`, `free`, `observe`, `factor`, `record` or `predict`.
struct Statement {
    name: String,
    role: Role,
    /// What it adds to the log joint density.
    log_prob: Option<View>,
    /// The way to draw its value, if it has a distribution.
    draws: Option<Draws>,
    /// The addresses and the guards that were added since the statement before it.
    addresses: Range<usize>,
    guards: Range<usize>,
}

enum Role {
    Parameter(Box<Parameter>),
    /// Data, or a factor, with the number of observations in it.
    Likelihood(f64),
    /// An observation of a `Var`, which is a prior on a quantity that has been declared already.
    Prior,
    Predicted,
    Recorded(View),
}

struct Parameter {
    /// It is all the results of one step, unless it is a constant.
    value: View,
    /// Its part of the position, and the numbers that its value would have there.
    places: Range<usize>,
    unconstrained: View,
    log_jacobian: Option<View>,
}

impl Parameter {
    /// Where its value is among the graph's numbers, unless that is a constant.
    #[inline]
    fn addresses(&self) -> Option<Range<usize>> {
        self.value.places.as_range().filter(|_| self.value.block.is_none())
    }
}

impl Statement {
    #[inline]
    fn parameter(&self) -> Option<&Parameter> {
        if let Role::Parameter(parameter) = &self.role { Some(parameter) } else { None }
    }

    /// The value of a parameter or of a recorded quantity.
    #[inline]
    fn value(&self) -> Option<&View> {
        if let Role::Recorded(value) = &self.role { Some(value) } else { self.parameter().map(|own| &own.value) }
    }

    #[inline]
    fn terms(&self) -> impl Iterator<Item = &View> {
        self.log_prob.iter().chain(self.parameter().and_then(|own| own.log_jacobian.as_ref()))
    }

    #[inline]
    fn blame(&self, error: Error) -> Error {
        blame(&self.name, error)
    }
}

#[cold]
fn blame(name: &str, error: Error) -> Error {
    error.within(format_args!("statement {name:?}"))
}

impl Model<'_> {
    /// Builds a model from its statements.
    ///
    /// The closure runs once, and cannot read a parameter's value. What it records is then replayed at each position. A
    /// mistake that no position could mend is an error here, and names its statement.
    pub fn new(statements: impl FnOnce(&Scope) -> Result<()>) -> Result<Self> {
        let scope = Scope::new();
        let outcome = statements(&scope);
        Self::from_scope(scope, outcome)
    }

    #[inline]
    fn from_scope(scope: Scope, outcome: Result<()>) -> Result<Self> {
        let (graph, statements) = scope.finish(outcome)?;
        let program = graph.compile(&statements.iter().flat_map(Statement::terms).collect::<Vec<_>>());
        let model = Self {
            graph: graph.into(),
            statements: statements.into(),
            program: program.into(),
            spares: Mutex::default(),
            data: PhantomData,
        };
        // A distribution tells only when it runs that it lacks what is asked of it.
        let (origin, mut workspace) = (crate::engine::filled_vec(model.dim(), 0.0)?, model.program.workspace()?);
        if let Err(error) = model.program.run(&origin, &mut workspace, false)
            && error.kind() != ErrorKind::InvalidParameter
        {
            return Err(model.first_fault(&origin, false).err().unwrap_or(error));
        }
        Ok(model)
    }

    /// The same model, under any lifetime.
    #[inline]
    fn shared<'e>(&self) -> Model<'e> {
        let (graph, statements, program) = (self.graph.clone(), self.statements.clone(), self.program.clone());
        Model { graph, statements, program, spares: Mutex::default(), data: PhantomData }
    }

    /// The length of a position.
    #[inline]
    pub fn dim(&self) -> usize {
        self.graph.given
    }

    /// Each parameter's name, its shape, and its part of a position.
    #[inline]
    pub fn params(&self) -> Vec<(&str, Shape, Range<usize>)> {
        self.parameters()
            .map(|(statement, own)| (&*statement.name, own.value.shape.clone(), own.places.clone()))
            .collect()
    }

    #[inline]
    fn parameters(&self) -> impl Iterator<Item = (&Statement, &Parameter)> {
        self.statements.iter().filter_map(|statement| Some((statement, statement.parameter()?)))
    }
}

impl Clone for Model<'_> {
    fn clone(&self) -> Self {
        self.shared()
    }
}

impl fmt::Debug for Model<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.statements.iter().map(|statement| &statement.name).collect();
        f.debug_struct("Model").field("dim", &self.dim()).field("statements", &names).finish()
    }
}
