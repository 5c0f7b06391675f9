//! The parameters of a family with an event axis, and the calls that all such families make on them.

use super::Rebatch;
use super::raw::{Axes, Parameter, Request, Statistic, unsupported};
use crate::engine::events::{Job, Rows, Table, batch_axes};
use crate::engine::{Operand, Sink, Target, collect, filled};
use crate::error::error;
use crate::shape::{Shape, checked_size};
use crate::{Float, Result, broadcast_shapes};
use ndarray::ArrayD;
use std::fmt;

/// Adds the gradient for a derived quantity into the sink of the parameter that it came from.
type PullBack<T> = fn(&Batch<'_, T>, &Operand<'_, T>, Sink<'_, T>) -> Result<()>;

/// What kernels differentiate in place of a parameter.
#[derive(Clone, Copy)]
pub(crate) enum Role<T> {
    /// The parameter itself.
    Real,
    /// Nothing, since it is a whole number.
    Whole,
    /// A quantity of the same shape, such as a Cholesky factor. At most one parameter has this role.
    Derived(PullBack<T>),
}

/// A parameter as the user gave it.
#[derive(Clone)]
pub(crate) struct Argument<'a, T> {
    pub name: &'static str,
    pub operand: Operand<'a, T>,
    pub event: Shape,
    pub role: Role<T>,
}

impl<'a, T: Float> Argument<'a, T> {
    /// The batch axes, as they were given.
    pub(crate) fn batch(&self) -> &[usize] {
        batch_axes(self.operand.shape(), self.event.len())
    }

    pub(crate) fn rows(&self) -> Result<Rows<'a, T>> {
        Rows::of(&self.operand, &self.event)
    }
}

/// What is wanted of a log-density.
pub(crate) enum Ask<'r, 's, 't, T> {
    Each(&'r Operand<'r, T>, &'r mut Target<'t, T>),
    Gradient(Request<'r, 's, T>),
}

/// A batch of distributions: checked, unbroadcast parameters, and the tables that were derived from them.
#[derive(Clone)]
pub(crate) struct Batch<'a, T> {
    pub name: &'static str,
    pub shape: Shape,
    pub event: Shape,
    pub given: Vec<Argument<'a, T>>,
    pub tables: Vec<Table>,
}

impl<'a, T: Float> Batch<'a, T> {
    pub(crate) fn with(mut self, table: Table) -> Self {
        self.tables.push(table);
        self
    }

    /// The rows of parameter number `index`.
    pub(crate) fn rows(&self, index: usize) -> Result<Rows<'a, T>> {
        self.given[index].rows()
    }

    pub(crate) fn table(&self, index: usize) -> Rows<'static, T> {
        self.tables[index].rows()
    }

    pub(crate) fn axes(&self) -> Axes<'_> {
        Axes { name: self.name, batch: &self.shape, event: &self.event }
    }

    pub(crate) fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        self.given.get(index).map(|one| Parameter::new(one.name, &one.operand, !matches!(one.role, Role::Whole)))
    }

    pub(crate) fn rebatch(&self, change: &Rebatch) -> Result<Self> {
        let moved =
            |one: &Argument<'a, T>| Argument { operand: change.operand(&one.operand, one.event.len()), ..one.clone() };
        Ok(Self {
            name: self.name,
            shape: change.shape(&self.shape),
            event: self.event.clone(),
            given: self.given.iter().map(moved).collect(),
            tables: self
                .tables
                .iter()
                .map(|table| table.selected(|rows| change.operand(rows, 1)))
                .collect::<Result<_>>()?,
        })
    }

    /// The rows of the value that is asked about.
    pub(crate) fn value<'r>(&self, ask: &Ask<'r, '_, '_, T>) -> Result<Rows<'r, T>> {
        let value = match ask {
            Ask::Each(value, _) => *value,
            Ask::Gradient(request) => request.value,
        };
        self.axes().job(value, None)?;
        Rows::of(value, &self.event)
    }

    /// Answers `ask` with a kernel for [`Job::differentiate`], whose gradients are the parameters' and then the value's.
    ///
    /// The last input is the value. The kernel may take a NaN there for a point outside the support.
    pub(crate) fn answer<const N: usize, const M: usize>(
        &self,
        ask: Ask<'_, '_, '_, T>,
        inputs: [Rows<'_, T>; N],
        [room, cost]: [usize; 2],
        kernel: impl Fn([&[f64]; N], &mut [f64], f64, [&mut [f64]; M]) -> f64 + Sync,
    ) -> Result<T> {
        let kernel = |rows: [&[f64]; N], room: &mut [f64], weight: f64, gradients: [&mut [f64]; M]| {
            let (value, term) = (rows[N - 1], kernel(rows, room, weight, gradients));
            if !term.is_finite() && value.iter().any(|x| x.is_nan()) { f64::NAN } else { term }
        };
        match ask {
            Ask::Each(value, target) => {
                let shape = self.axes().job(value, None)?;
                Job::new(&shape, inputs, cost)?.with_room(room).fill(&[], target, |rows, room, out| {
                    out[0] = kernel(rows, room, 0.0, std::array::from_fn(|_| &mut [][..]));
                })?;
                Ok(T::zero())
            }
            Ask::Gradient(request) => {
                let shape = self.axes().job(request.value, request.weights)?;
                self.gradient(request, Job::new(&shape, inputs, cost)?.with_room(room), kernel)
            }
        }
    }

    /// The gradient of the entropy, from a kernel with a gradient for each parameter.
    pub(crate) fn entropy_gradient<const N: usize, const M: usize>(
        &self,
        request: Request<'_, '_, T>,
        inputs: [Rows<'_, T>; N],
        cost: usize,
        kernel: impl Fn([&[f64]; N], &mut [f64], f64, [&mut [f64]; M]) -> f64 + Sync,
    ) -> Result<T> {
        let shape = broadcast_shapes(&[&self.shape, request.weights.map_or(&[], Operand::shape)])?;
        self.gradient(request, Job::new(&shape, inputs, cost)?, kernel)
    }

    /// The rows of a loss's gradient in the draws.
    pub(crate) fn upstream<'r>(&self, request: &Request<'r, '_, T>) -> Result<Rows<'r, T>> {
        Rows::of(request.weights.unwrap_or(&Operand::scalar(T::one())), &self.event)
    }

    /// The pathwise gradient, from a kernel that has [`upstream`](Self::upstream) among its inputs.
    pub(crate) fn draw_gradient<const N: usize, const M: usize>(
        &self,
        request: Request<'_, '_, T>,
        inputs: [Rows<'_, T>; N],
        [room, cost]: [usize; 2],
        kernel: impl Fn([&[f64]; N], &mut [f64], [&mut [f64]; M]) + Sync,
    ) -> Result<()> {
        let shape = self.axes().job(request.value, None)?;
        let job = Job::new(&shape, inputs, cost)?.with_room(room);
        let kernel = |rows: [&[f64]; N], room: &mut [f64], _, gradients: [&mut [f64]; M]| {
            kernel(rows, room, gradients);
            0.0
        };
        self.gradient(Request { weights: None, ..request }, job, kernel).map(drop)
    }

    fn gradient<'j, const N: usize, const M: usize>(
        &self,
        Request { weights, parameters, mut by_value, .. }: Request<'j, '_, T>,
        job: Job<'j, T, N>,
        kernel: impl Fn([&[f64]; N], &mut [f64], f64, [&mut [f64]; M]) -> f64 + Sync,
    ) -> Result<T> {
        let derived = self.given.iter().enumerate().find_map(|(index, one)| match one.role {
            Role::Derived(pull_back) => Some((index, pull_back)),
            _ => None,
        });
        let wanted = derived.and_then(|(index, _)| parameters[index].as_ref());
        let mut staged = wanted.map(|sink| filled(sink.shape, T::zero())).transpose()?;
        let mut stage = staged.as_mut();
        let own = parameters.iter_mut().zip(&self.given).map(|(sink, one)| match (sink, one.role) {
            (Some(sink), Role::Derived(_)) => (stage.take().map(|array| Sink::over(array, sink.shape)), &*one.event),
            (sink, _) => (sink.as_mut().map(Sink::reborrow), &*one.event),
        });
        // Slots between the parameters' and the value's let one kernel serve families with fewer parameters.
        let mut own = own.fuse();
        let slots = std::array::from_fn(|index| match own.next() {
            Some(slot) => slot,
            None => (
                by_value.take_if(|_| index == M - 1).map(|sink| Sink { shape: sink.shape, data: sink.data }),
                &*self.event,
            ),
        });
        let total = job.differentiate(weights, slots, kernel)?;
        if let (Some((index, pull_back)), Some(staged)) = (derived, staged)
            && let Some(sink) = &mut parameters[index]
        {
            pull_back(self, &Operand::owned(staged), sink.reborrow())?;
        }
        Ok(total)
    }

    /// A statistic from `kernel(statistic, rows, room, result)`, or an error if it is not among those `known`.
    ///
    /// The standard deviation comes from the variance.
    pub(crate) fn summarize<const N: usize>(
        &self,
        (statistic, known): (Statistic, &[Statistic]),
        inputs: [Rows<'_, T>; N],
        room: usize,
        kernel: impl Fn(Statistic, [&[f64]; N], &mut [f64], &mut [f64]) + Sync,
    ) -> Result<ArrayD<T>> {
        let asked = if statistic == Statistic::Stddev { Statistic::Variance } else { statistic };
        if !known.contains(&asked) {
            return Err(self.lacks(statistic));
        }
        let event = match statistic {
            Statistic::Entropy => Shape::default(),
            Statistic::Covariance => Shape::joined(&[&self.event, &self.event]),
            _ => self.event.clone(),
        };
        let cost = inputs.iter().map(Rows::width).fold(event.size()?, usize::max).saturating_mul(10);
        let job = Job::new(&self.shape, inputs, cost)?.with_room(room);
        collect(|target| {
            job.fill(&event, target, |rows, room, out| {
                kernel(asked, rows, room, out);
                if asked != statistic {
                    out.iter_mut().for_each(|variance| *variance = variance.sqrt());
                }
            })
        })
    }

    /// The error for a statistic that the family does not have.
    pub(crate) fn lacks(&self, statistic: Statistic) -> crate::Error {
        unsupported(self.name, format!("{statistic:?}").to_lowercase())
    }

    /// The size of a square matrix of side `dim`.
    pub(crate) fn square(&self, dim: usize) -> Result<usize> {
        checked_size(&[dim, dim, 8])
            .map(|_| dim * dim)
            .map_err(|_| error!(TooLarge, "{}: {dim} is too many dimensions", self.name))
    }
}

impl<T: Float> fmt::Debug for Batch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands = self.given.iter().map(|one| (one.name, &one.operand as &dyn fmt::Debug));
        f.debug_map().entries(operands).entry(&"batch_shape", &self.shape).finish()
    }
}

/// The methods of `Blockwise` for a family that has a method `density` that answers an [`Ask`].
///
/// Its kernels stream the events, so only the tables that a call derives from parameters are held.
macro_rules! block_methods {
    () => {
        fn scoring_width(&self) -> usize {
            0
        }

        fn drawing_width(&self) -> usize {
            0
        }

        fn score_block(&self, value: &$crate::Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
            self.density(Ask::Each(value, target)).map(drop)
        }

        fn score_grad_block(&self, request: $crate::distribution::raw::Request<'_, '_, T>) -> Result<T> {
            self.density(Ask::Gradient(request))
        }
    };
}
pub(crate) use block_methods;

/// The methods of `Raw` for a family that wraps a [`Batch`].
macro_rules! common_methods {
    () => {
        fn raw_name(&self) -> &'static str {
            self.0.name
        }

        fn raw_batch(&self) -> &[usize] {
            &self.0.shape
        }

        fn raw_event(&self) -> &[usize] {
            &self.0.event
        }

        fn raw_parameter(&self, index: usize) -> Option<$crate::distribution::raw::Parameter<'_, T>> {
            self.0.parameter(index)
        }

        fn raw_parts(&self) -> $crate::distribution::raw::Parts<'_, T> {
            $crate::distribution::raw::Parts::Events(&self.0)
        }

        fn raw_rebatch(&self, change: &$crate::distribution::Rebatch) -> Result<Self> {
            self.0.rebatch(change).map(Self)
        }

        $crate::distribution::blocks::in_blocks!();
    };
}
pub(crate) use common_methods;
