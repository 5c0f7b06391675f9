//! The statements that a model is written with.

use super::support::{constrained, require_inside, support_of};
use super::{Parameter, Role, Statement, blame};
use crate::autodiff::{Tape, Var};
use crate::constraint::{Constraint, Domain};
use crate::distribution::{Core, questions};
use crate::engine::IntoOperand;
use crate::error::{ensure, error};
use crate::graph::{Draws, Graph, KeptDrawing, function, lock};
use crate::law::{Kind, Law};
use crate::math::weighted;
use crate::shape::{Shape, check_stretch, size};
use crate::{Distribution, Error, Key, Result};
use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Deref;
use std::sync::Arc;

/// What the closure of [`Model::new`](super::Model::new) is given. Each statement needs a name of its own.
///
/// It derefs to a [`Tape`], for `constant`, `stack`, `log_prob` and the rest. Here those hold an error back, so that the
/// statement which it belongs to can give it.
pub struct Scope {
    tape: Tape,
    statements: RefCell<Vec<Statement>>,
    names: RefCell<HashSet<String>>,
    /// The first statement's error. The model fails even if the closure goes on.
    failure: RefCell<Option<Error>>,
}

/// What a statement leaves in the model.
struct Entry<'s> {
    role: Role,
    log_prob: Option<Var<'s>>,
    draws: Option<Draws>,
}

impl From<Role> for Entry<'_> {
    #[inline]
    fn from(role: Role) -> Self {
        Self { role, log_prob: None, draws: None }
    }
}

impl Deref for Scope {
    type Target = Tape;

    #[inline]
    fn deref(&self) -> &Tape {
        &self.tape
    }
}

impl Scope {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            tape: Tape::of_kind(true),
            statements: RefCell::default(),
            names: RefCell::default(),
            failure: None.into(),
        }
    }

    /// A parameter with a prior, whose batch and event are its shape and whose support is its constraint.
    pub fn param(&self, name: &str, prior: impl Distribution) -> Result<Var<'_>> {
        self.statement(name, || {
            let (core, advice) = (prior.raw(), "sum it out with `Mixture` or `logsumexp`");
            let family = core.axes().name;
            ensure!(
                core.law().traits().kind == Kind::Continuous,
                Unsupported,
                "a parameter must be continuous, but {family} is discrete or has atoms: {advice}"
            );
            let fault = || {
                error!(
                    Unsupported,
                    "no one constraint describes the support of this {family}: use `free`, and `observe` it"
                )
            };
            let constraint = support_of(&self.tape, core, true)?.ok_or_else(fault)?;
            let draws = Some(self.draws(core)?);
            let (value, role) =
                self.parameter(&Shape::joined(&[prior.batch_shape(), prior.event_shape()]), &constraint)?;
            Ok((value, Entry { role, log_prob: Some(self.log_prob(&prior, value)?), draws }))
        })
    }

    /// A parameter with a flat prior on a set. `shape` is that of its constrained value.
    #[inline]
    pub fn free(&self, name: &str, shape: &[usize], constraint: Constraint<'_>) -> Result<Var<'_>> {
        self.statement(name, || self.parameter(shape, &constraint).map(|(value, role)| (value, role.into())))
    }

    /// Adds the log-densities of a value, which is usually data and may be a `Var`.
    ///
    /// The distribution may stretch to the value, but not the value to the distribution, since that would count it twice.
    pub fn observe<'x>(
        &self,
        name: &str,
        distribution: impl Distribution,
        value: impl IntoOperand<'x, f64>,
    ) -> Result<()> {
        self.statement(name, || Ok(((), self.observed(&distribution, self.var_of(value)?, None)?)))
    }

    /// [`observe`](Self::observe), with each log-density times a weight that is not negative. The weights stretch to the
    /// log-densities and may be a `bool` mask. Where a weight is 0 the value may be NaN, as a missing one is.
    pub fn observe_weighted<'x>(
        &self,
        name: &str,
        distribution: impl Distribution,
        value: impl IntoOperand<'x, f64>,
        weights: impl IntoOperand<'x, f64>,
    ) -> Result<()> {
        self.statement(name, || {
            let weights = weights.into_operand()?;
            Domain::NonNegative.check(("observe_weighted", "weights"), &weights)?;
            Ok(((), self.observed(&distribution, self.var_of(value)?, Some(self.var_of(weights)?))?))
        })
    }

    /// Adds the sum of some numbers to the log-density. Each counts as the log-likelihood of one observation.
    pub fn factor<'x>(&self, name: &str, log_factor: impl IntoOperand<'x, f64>) -> Result<()> {
        self.statement(name, || {
            let terms = self.var_of(log_factor)?;
            Ok(((), Entry { log_prob: Some(terms), ..Role::Likelihood(terms.view().len() as f64).into() }))
        })
    }

    /// Has a quantity kept with each draw, and gives it back.
    pub fn record<'x>(&self, name: &str, value: impl IntoOperand<'x, f64>) -> Result<Var<'_>> {
        self.statement(name, || self.var_of(value).map(|value| (value, Role::Recorded(value.view()).into())))
    }

    /// Names a value that the predictive methods draw, such as an outcome at new data. It adds nothing to the density.
    pub fn predict(&self, name: &str, distribution: impl Distribution) -> Result<()> {
        self.statement(name, || {
            Ok(((), Entry { draws: Some(self.draws(distribution.raw())?), ..Role::Predicted.into() }))
        })
    }

    fn draws(&self, core: &impl Core<f64>) -> Result<Draws> {
        let (law, numbers) = (core.kept_law(), size(core.axes().joined_axes()));
        let drawing: Arc<KeptDrawing> = Arc::new(move |tile, noise| law.draw(tile.slots, noise));
        questions::draws(core, (&[], Key::new(0)), |call| {
            self.with_graph(|graph| graph.draws(call.plan(&call.job()), call.result.unwrap_or(&[]), (drawing, numbers)))
        })
    }

    fn var_of<'x>(&self, value: impl IntoOperand<'x, f64>) -> Result<Var<'_>> {
        self.with_graph(|graph| graph.view_of(&value.into_operand()?)).map(|view| self.wrap(view))
    }

    #[inline]
    fn parameter(&self, shape: &[usize], constraint: &Constraint<'_>) -> Result<(Var<'_>, Role)> {
        let (value, parameter): (_, Parameter) = constrained(&self.tape, shape, constraint)?;
        Ok((value, Role::Parameter(parameter.into())))
    }

    /// The entry for a value, after the checks that need no parameter.
    fn observed<'s>(
        &'s self,
        distribution: &impl Distribution,
        mut value: Var<'s>,
        weights: Option<Var<'s>>,
    ) -> Result<Entry<'s>> {
        let (axes, shape) = (distribution.raw().axes(), value.shape());
        let events = axes.job(&shape)?;
        let is_counted_once = events.size()? == size(&shape[..shape.len() - axes.event.len()]);
        ensure!(
            is_counted_once,
            Shape,
            "the value has shape {shape:?}, which {} would repeat to fit its batch shape {:?}",
            axes.name,
            axes.batch
        );
        if let Some(weights) = weights {
            check_stretch(&weights.shape(), &events).map_err(|error| error.within("the weights"))?;
            if value.view().is_flawed() {
                value =
                    weights.reshape(&Shape::joined(&[&weights.shape(), &vec![1; axes.event.len()]])).select(value, 0.0);
            }
        }
        // The checks see 0 in place of each missing observation.
        let filled_in = match distribution.raw().law().traits().takes_missing && value.view().is_flawed() {
            true => self.var_of(value.value()?.mapv(|own| if own.is_nan() { 0.0 } else { own }))?,
            false => value,
        };
        self.with_graph(|graph| graph.require_numbers(&filled_in.view()))?;
        if value.view().block.is_some()
            && let Some(support) = support_of(&self.tape, distribution.raw(), false)?
        {
            require_inside(axes.name, &support, filled_in, weights)?;
        }
        let (mut logs, mut count) = (self.log_prob(distribution, value)?, size(&events) as f64);
        if let Some(weights) = weights {
            let weigh = function!([weight, log] => weighted(weight, log));
            logs = self.wrap(self.with_graph(|graph| graph.function(weigh, &[&weights.view(), &logs.view()]))?);
            count *= weights.value().ok().and_then(|own| own.mean()).unwrap_or(1.0);
        }
        if value.view().block.is_none() {
            return Ok(Entry { log_prob: Some(logs), ..Role::Prior.into() });
        }
        Ok(Entry {
            role: Role::Likelihood(count),
            log_prob: Some(logs),
            draws: Some(self.draws(distribution.expand(&events)?.raw())?),
        })
    }

    fn statement<'s, R>(&'s self, name: &str, job: impl FnOnce() -> Result<(R, Entry<'s>)>) -> Result<R> {
        let result =
            self.begin(name).and_then(|()| job()).and_then(|(result, entry)| self.end(name, entry).map(|()| result));
        result.map_err(|error| {
            self.failure.borrow_mut().get_or_insert_with(|| blame(name, self.outcome().err().unwrap_or(error))).clone()
        })
    }

    #[inline]
    fn begin(&self, name: &str) -> Result<()> {
        ensure!(self.names.borrow_mut().insert(name.into()), InvalidValue, "an earlier statement has this name");
        self.outcome()
    }

    #[inline]
    fn end(&self, name: &str, Entry { role, log_prob, draws }: Entry<'_>) -> Result<()> {
        self.with_graph(|graph| {
            let (mut statements, log_prob) = (self.statements.borrow_mut(), log_prob.map(Var::view));
            log_prob.iter().try_for_each(|terms| graph.require_numbers(terms))?;
            let (address, guard) = statements.last().map_or((0, 0), |last| (last.addresses.end, last.guards.end));
            statements.push(Statement {
                name: name.into(),
                role,
                log_prob,
                draws,
                addresses: address..graph.end(),
                guards: guard..graph.guards.len(),
            });
            Ok(())
        })
    }

    /// The graph and the statements, given what the closure returned.
    #[inline]
    pub(super) fn finish(self, outcome: Result<()>) -> Result<(Graph, Vec<Statement>)> {
        let statements = self.statements.take();
        self.failure.take().map_or(Ok(()), Err)?;
        self.outcome().and(outcome).map_err(|error| match statements.last() {
            Some(last) => error.within(format_args!("after statement {:?}", last.name)),
            None => error.within("the first statement"),
        })?;
        let mut graph = std::mem::replace(&mut *lock(&self.graph), Graph::new(false));
        graph.guards.truncate(statements.last().map_or(0, |last| last.guards.end));
        Ok((graph, statements))
    }
}

impl std::fmt::Debug for Scope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
