//! Operations that users add.

use super::{Tape, Var};
use crate::engine::Arena;
use crate::graph::Whole;
use crate::{Float, Result, Shape};
use ndarray::{ArrayViewD, ArrayViewMutD};
use smallvec::SmallVec;

/// An operation of your own with its adjoint, for [`Tape::apply`]. Its numbers are `f64` on any tape.
///
/// A model calls it from several threads, and at every position. There an error of the kind
/// [`InvalidParameter`](crate::ErrorKind::InvalidParameter) is a divergence, and any other stops the sampler.
///
/// ```
/// use ndprob::autodiff::{Operation, check_gradient};
/// use ndprob::ndarray::{ArrayViewD, ArrayViewMutD, array};
/// use ndprob::{Result, Shape};
///
/// struct Sinh;
///
/// impl Operation for Sinh {
///     fn shape(&self, inputs: &[Shape]) -> Result<Shape> {
///         Ok(inputs[0].clone())
///     }
///
///     fn forward(&self, inputs: &[ArrayViewD<f64>], mut out: ArrayViewMutD<f64>) -> Result<()> {
///         Ok(out.zip_mut_with(&inputs[0], |y, x| *y = x.sinh()))
///     }
///
///     fn adjoint(&self, inputs: &[ArrayViewD<f64>], _: ArrayViewD<f64>, upstream: ArrayViewD<f64>,
///                gradients: &mut [ArrayViewMutD<f64>]) -> Result<()> {
///         Ok(gradients[0].assign(&(inputs[0].mapv(f64::cosh) * upstream)))
///     }
/// }
///
/// check_gradient(&[array![0.5, -2.0].into_dyn()], |tape, x| tape.apply(Sinh, x))?;
/// # Ok::<(), ndprob::Error>(())
/// ```
pub trait Operation: Send + Sync + 'static {
    /// The result's shape, or an error if the inputs' shapes do not suit.
    fn shape(&self, inputs: &[Shape]) -> Result<Shape>;

    /// Writes the result to `out`, which starts as zeros.
    fn forward(&self, inputs: &[ArrayViewD<'_, f64>], out: ArrayViewMutD<'_, f64>) -> Result<()>;

    /// Writes the gradient of `Σ upstream · result` in each input to `gradients`, which start as zeros.
    fn adjoint(
        &self,
        inputs: &[ArrayViewD<'_, f64>],
        result: ArrayViewD<'_, f64>,
        upstream: ArrayViewD<'_, f64>,
        gradients: &mut [ArrayViewMutD<'_, f64>],
    ) -> Result<()>;
}

impl<T: Float> Tape<T> {
    /// The result of an operation of your own.
    pub fn apply(&self, operation: impl Operation, inputs: &[Var<'_, T>]) -> Result<Var<'_, T>> {
        self.try_record(|graph| {
            let views = inputs.iter().map(|&input| self.view(input)).collect::<Result<Vec<_>>>()?;
            let inputs: Vec<_> = views.iter().map(|view| view.shape.clone()).collect();
            let result = operation.shape(&inputs)?;
            graph.whole(
                Shaped { operation, inputs, result: result.clone() },
                &views.iter().collect::<Vec<_>>(),
                &result,
            )
        })
    }
}

struct Shaped<O> {
    operation: O,
    inputs: Vec<Shape>,
    result: Shape,
}

const FITS: &str = "the numbers have that shape";

impl<O> Shaped<O> {
    fn views<'n>(&self, inputs: &[&'n [f64]]) -> SmallVec<[ArrayViewD<'n, f64>; 8]> {
        inputs
            .iter()
            .zip(&self.inputs)
            .map(|(&numbers, shape)| ArrayViewD::from_shape(&**shape, numbers).expect(FITS))
            .collect()
    }
}

impl<O: Operation> Whole for Shaped<O> {
    fn forward(&self, inputs: &[&[f64]], out: &mut [f64], _: &Arena) -> Result<()> {
        self.operation.forward(&self.views(inputs), ArrayViewMutD::from_shape(&*self.result, out).expect(FITS))
    }

    fn adjoint(
        &self,
        (inputs, result): (&[&[f64]], &[f64]),
        upstream: &[f64],
        sums: &mut [&mut [f64]],
        arena: &Arena,
    ) -> Result<()> {
        let rooms = sums
            .iter_mut()
            .zip(inputs)
            .map(|(own, input)| if own.is_empty() { arena.list(input.len(), |_| 0.0) } else { &mut **own });
        let mut gradients: SmallVec<[_; 8]> = rooms
            .zip(&self.inputs)
            .map(|(room, shape)| ArrayViewMutD::from_shape(&**shape, room).expect(FITS))
            .collect();
        let [result, upstream] =
            [result, upstream].map(|numbers| ArrayViewD::from_shape(&*self.result, numbers).expect(FITS));
        self.operation.adjoint(&self.views(inputs), result, upstream, &mut gradients)
    }
}
