//! Gradients as the caller sees them.

use super::raw::{Axes, Parameter, Raw, Request, parameters};
use crate::engine::{Fresh, IntoOperand, Operand, Sink, filled, with_fresh};
use crate::error::{ensure, error};
use crate::shape::{Shape, check_stretch};
use crate::{Error, Float, Key, Result};
use ndarray::{ArcArray, ArrayD, ArrayRefD, Axis, IxDyn};
use smallvec::SmallVec;

/// A sum, such as a log-likelihood, with its gradient for each real parameter and for the value.
#[derive(Clone, Debug)]
pub struct Gradient<T = f64> {
    pub(crate) total: T,
    pub(crate) params: Vec<(String, ArcArray<T, IxDyn>)>,
    pub(crate) value: ArcArray<T, IxDyn>,
}

impl<T> Gradient<T> {
    /// The sum that was differentiated.
    pub fn total(&self) -> T
    where
        T: Copy,
    {
        self.total
    }

    /// [`total`](Self::total), under its name as the result of `log_prob_grad`.
    pub fn log_prob(&self) -> T
    where
        T: Copy,
    {
        self.total
    }

    /// The gradient for a parameter, in the shape that the parameter was given in.
    pub fn param(&self, name: &str) -> Result<&ArrayRefD<T>> {
        let found = self.params().find(|(own, _)| *own == name).map(|(_, gradient)| gradient);
        found.ok_or_else(|| unknown_name("real parameter", name, self.params().map(|(own, _)| own.to_string())))
    }

    /// Each real parameter's name and gradient.
    pub fn params(&self) -> impl Iterator<Item = (&str, &ArrayRefD<T>)> {
        self.params.iter().map(|(name, gradient)| (name.as_str(), &**gradient))
    }

    /// The gradient for the value, in the value's shape. It is zero for a discrete value, and where there is no value.
    pub fn value(&self) -> &ArrayRefD<T> {
        &self.value
    }
}

pub(crate) fn unknown_name(what: &str, name: &str, known: impl Iterator<Item = String>) -> Error {
    error!(Index, "there is no {what} named {name:?}; the names are {:?}", known.collect::<Vec<_>>())
}

/// One of [`Raw`]'s gradient methods.
pub(crate) type Differentiate<'f, T> = dyn Fn(Request<'_, '_, T>) -> Result<T> + 'f;

/// A list of parameters that allocates nothing while it is short.
pub(crate) type Parameters<'d, T> = SmallVec<[Parameter<'d, T>; 8]>;

/// Every gradient, in new arrays. The value's is left out, as a zero, unless `by_value`.
pub(crate) fn all_gradients<T: Float>(
    parameters: &[Parameter<'_, T>],
    (value, by_value): (&Operand<'_, T>, bool),
    weights: Option<&Operand<'_, T>>,
    differentiate: &Differentiate<'_, T>,
) -> Result<Gradient<T>> {
    new_gradients(parameters, by_value.then(|| value.shape()), &|fresh| zeroed((value, weights), fresh, differentiate))
}

/// Runs `differentiate` on new arrays: the value's, and then each parameter's.
pub(crate) fn zeroed<T: Float>(
    (value, weights): (&Operand<'_, T>, Option<&Operand<'_, T>>),
    fresh: Vec<Option<Fresh<'_, T>>>,
    differentiate: &Differentiate<'_, T>,
) -> Result<T> {
    let mut sinks = fresh.into_iter().map(|fresh| fresh.map(Fresh::into_sink));
    let (by_value, mut sinks) = (sinks.next().flatten(), sinks.collect::<Vec<_>>());
    differentiate(Request { value, weights, parameters: &mut sinks, by_value })
}

type FillFresh<'f, T> = dyn Fn(Vec<Option<Fresh<'_, T>>>) -> Result<T> + 'f;

/// The gradients that `fill` puts in new arrays: the value's, if it has a shape, and then each real parameter's.
pub(crate) fn new_gradients<T: Float>(
    parameters: &[Parameter<'_, T>],
    value_shape: Option<&[usize]>,
    fill: &FillFresh<'_, T>,
) -> Result<Gradient<T>> {
    let shapes = parameters.iter().map(|parameter| parameter.real.then(|| parameter.operand.shape()));
    let shapes: SmallVec<[_; 8]> = [Some(value_shape.unwrap_or(&[]))].into_iter().chain(shapes).collect();
    let (total, numbers) = with_fresh(&shapes, |mut fresh| {
        fresh[0].take_if(|_| value_shape.is_none());
        fill(fresh)
    })?;
    let size = |shape: &[usize]| shape.iter().product::<usize>();
    let (numbers, mut end) = (ArcArray::from_vec(numbers), 0);
    let mut part = |shape: &[usize]| {
        end += size(shape);
        let part = numbers.clone().slice_axis_move(Axis(0), (end - size(shape)..end).into());
        part.into_shape_with_order(shape).expect("a part is contiguous")
    };
    let value = part(value_shape.unwrap_or(&[]));
    let real = parameters.iter().filter(|parameter| parameter.real);
    let params = real.map(|parameter| (parameter.name(), part(parameter.operand.shape()))).collect();
    Ok(Gradient { total, params, value })
}

/// Adds the named gradients into the caller's slices.
pub(crate) fn add_gradients<T: Float>(
    parameters: &[Parameter<'_, T>],
    value: &Operand<'_, T>,
    weights: Option<&Operand<'_, T>>,
    wanted: &mut [(&str, &mut [T])],
    differentiate: &Differentiate<'_, T>,
) -> Result<T> {
    let mut sinks: SmallVec<[_; 8]> = parameters.iter().map(|_| None).collect();
    let mut by_value = None;
    for (name, data) in wanted {
        let (slot, shape) = match parameters.iter().position(|parameter| parameter.real && parameter.is_named(name)) {
            Some(index) => (&mut sinks[index], parameters[index].operand.shape()),
            None if *name == "value" => (&mut by_value, value.shape()),
            None => {
                let known = parameters.iter().filter(|parameter| parameter.real).map(Parameter::name);
                return Err(unknown_name("gradient", name, known.chain(["value".into()])));
            }
        };
        let size: usize = shape.iter().product();
        ensure!(
            data.len() == size,
            Shape,
            "the slice for {name:?} has {} elements, but its shape is {shape:?}",
            data.len()
        );
        ensure!(slot.replace(Sink { shape, data }).is_none(), Index, "the gradient {name:?} is asked for twice");
    }
    differentiate(Request { value, weights, parameters: &mut sinks, by_value })
}

/// Draws, with their pathwise derivatives in the parameters. It is the result of `rsample`.
#[derive(Debug)]
pub struct Reparameterized<'d, T, D> {
    pub(super) distribution: &'d D,
    pub(super) key: Key,
    pub(super) draws: ArrayD<T>,
}

impl<T: Float, D: Raw<T>> Reparameterized<'_, T, D> {
    /// The draws: those that `sample` gives for the same key.
    pub fn value(&self) -> &ArrayD<T> {
        &self.draws
    }

    /// The draws, giving up their derivatives.
    pub fn into_value(self) -> ArrayD<T> {
        self.draws
    }

    /// The chain rule: given a loss's gradient in the draws, its gradient in each parameter.
    ///
    /// `upstream` stretches to the draws' shape. The result's `total` is `Σ upstream · draws`.
    pub fn grad<'u>(&self, upstream: impl IntoOperand<'u, T>) -> Result<Gradient<T>> {
        let (upstream, draws) = (upstream.into_operand()?, Operand::borrowed(&self.draws));
        check_stretch(upstream.shape(), draws.shape())?;
        let mut total = T::zero();
        super::raw::add_weighted(&draws, Some(&upstream), draws.shape(), Sink::scalar(&mut total))?;
        let parameters: Parameters<'_, T> = parameters(self.distribution).collect();
        all_gradients(&parameters, (&draws, false), Some(&upstream), &|request| {
            self.distribution.raw_draw_grad(self.key, request).map(|()| total)
        })
    }

    /// Each draw's derivative in its own element of one parameter, in the draws' shape.
    ///
    /// A draw must be one number. For vectors and matrices use [`grad`](Self::grad).
    pub fn derivative(&self, name: &str) -> Result<ArrayD<T>> {
        let Axes { name: family, event, .. } = Axes::of(self.distribution);
        ensure!(
            event.is_empty(),
            Unsupported,
            "{family} draws events of shape {event:?}, so use `grad` for their derivatives"
        );
        let parameters: Parameters<'_, T> = parameters(self.distribution).collect();
        let Some(index) = parameters.iter().position(|parameter| parameter.real && parameter.is_named(name)) else {
            return Err(unknown_name(
                "real parameter",
                name,
                parameters.iter().filter(|one| one.real).map(Parameter::name),
            ));
        };
        ensure!(
            parameters[index].elementwise,
            Unsupported,
            "{family}: a draw depends on several elements of {name:?}, so use `grad`"
        );
        let (draws, shape) = (Operand::borrowed(&self.draws), Shape::new(self.draws.shape()));
        let mut derivatives = filled(&shape, T::zero())?;
        let mut sinks: Vec<_> = parameters.iter().map(|_| None).collect();
        sinks[index] = Some(Sink::over(&mut derivatives, &shape));
        self.distribution.raw_draw_grad(
            self.key,
            Request { value: &draws, weights: None, parameters: &mut sinks, by_value: None },
        )?;
        Ok(derivatives)
    }
}
