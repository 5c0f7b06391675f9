//! The trait for a transform of each number on its own, and the kernels that it becomes.

use super::step::{Map, Mapped, OnNumbers, Request, Rounding, SharedMap, Step, Way, unbounded};
use super::{Skeleton, Transform};
use crate::column::{Column, Formula, Kernel};
use crate::constraint::{Domain, Region};
use crate::description::Recipe;
use crate::engine::{Operand, Operands};
use crate::error::ensure;
use crate::law::keep_between;
use crate::math::{Dual, Real, max, min, nan_unless, select};
use crate::plan::{Effort, Slot, joint_batch};
use crate::shape::Shape;
use crate::simd::Masks;
use crate::{Float, Result, broadcast_shapes, formula};
use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

/// The most parameters of a curve. Its formulas read their input, then the output if that is known, and then these.
const MOST: usize = 4;
const INPUTS: usize = 2 + MOST;

/// A strictly monotone function of one number, with `P` parameters, for [`Transform::from_curve`]. `P` is at most 4.
///
/// As for a [`Family`](crate::custom::Family), mark the methods `#[inline(always)]` and use the functions of
/// [`math`](crate::math), and they become vector kernels with gradients. Each must give its limit at an infinite
/// argument, and `inverse` must give NaN outside the range.
///
/// ```
/// use ndprob::custom::{Curve, Domain};
/// use ndprob::math::{Real, exp, exp_m1, ln, ln_1p};
/// use ndprob::prelude::*;
///
/// struct BoxCox;
///
/// impl Curve<1> for BoxCox {
///     const NAME: &str = "BoxCox";
///     const PARAMETERS: [(&str, Domain); 1] = [("power", Domain::Positive)];
///     const DOMAIN: [f64; 2] = [0.0, f64::INFINITY];
///
///     fn forward<R: Real>(x: R, [power]: [R; 1]) -> R {
///         exp_m1(power * ln(x)) / power
///     }
///
///     fn inverse<R: Real>(y: R, [power]: [R; 1]) -> R {
///         exp(ln_1p(power * y) / power)
///     }
///
///     fn log_slope<R: Real>(x: R, [power]: [R; 1]) -> R {
///         (power - 1.0) * ln(x)
///     }
/// }
///
/// let root = Transformed::new(Exponential::new(1.0)?, Transform::from_curve(BoxCox, (0.5,))?)?;
/// assert!((root.log_sf(2.0)?.item()? + 4.0_f64).abs() < 1e-14);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub trait Curve<const P: usize>: 'static {
    /// The name in messages. Transforms with the same name and parameters are taken to be the same.
    const NAME: &'static str;

    /// Each parameter's name, and the values that it may take.
    const PARAMETERS: [(&'static str, Domain); P];

    /// The least and greatest arguments. Others give NaN.
    const DOMAIN: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

    /// Whether the slope is the same for every argument, so that it is computed once.
    #[doc(hidden)]
    const IS_LINEAR: bool = false;

    /// The function.
    fn forward<R: Real>(x: R, parameters: [R; P]) -> R;

    /// Its inverse.
    fn inverse<R: Real>(y: R, parameters: [R; P]) -> R;

    /// ln |dy/dx|.
    fn log_slope<R: Real>(x: R, parameters: [R; P]) -> R;

    /// ln |dx/dy|, given both. Write it in terms of `y` if `x` can round to an end of the domain.
    #[inline(always)]
    fn inverse_log_slope<R: Real>(_y: R, x: R, parameters: [R; P]) -> R {
        -Self::log_slope(x, parameters)
    }
}

impl<'a, T: Float> Transform<'a, T> {
    /// A transform of your own. `parameters` is a tuple of values that broadcast, or `()`.
    pub fn from_curve<C: Curve<P>, const P: usize>(_curve: C, parameters: impl Operands<'a, T, P>) -> Result<Self> {
        let parameters = parameters.into_operands()?;
        C::PARAMETERS
            .iter()
            .zip(&parameters)
            .try_for_each(|(&(name, domain), operand)| domain.check((C::NAME, name), operand))?;
        broadcast_shapes(&parameters.each_ref().map(Operand::shape)).map_err(|error| error.within(C::NAME))?;
        Ok(Self::curve::<C, P>(parameters))
    }

    /// The parameters have been checked.
    pub(super) fn curve<C: Curve<P>, const P: usize>(parameters: [Operand<'a, T>; P]) -> Self {
        const { assert!(P <= MOST, "a curve has at most four parameters") };
        let kernels = const {
            &Kernels {
                values: [Kernel::of::<Of<C, P, FORWARD>, INPUTS>(), Kernel::of::<Of<C, P, INVERSE>, INPUTS>()],
                log_slopes: [
                    Kernel::of::<Of<C, P, LOG_SLOPE>, INPUTS>(),
                    Kernel::of::<Of<C, P, INVERSE_LOG_SLOPE>, INPUTS>(),
                ],
                sign: Kernel::scalar::<Of<C, P, SIGN>, INPUTS>(),
            }
        };
        let slots = C::PARAMETERS
            .into_iter()
            .zip(parameters)
            .map(|((name, domain), own)| Slot::parameter(name, own, 0, !domain.is_whole()));
        Self {
            skeleton: Skeleton::new(
                C::NAME,
                Recipe::new(C::NAME),
                Pointwise {
                    name: C::NAME,
                    domain: C::DOMAIN,
                    is_affine: TypeId::of::<C>() == TypeId::of::<super::curves::Affine>(),
                    kernels,
                },
            ),
            slots: slots.collect(),
        }
    }
}

const FORWARD: u8 = 0;
const INVERSE: u8 = 1;
const LOG_SLOPE: u8 = 2;
const INVERSE_LOG_SLOPE: u8 = 3;
const SIGN: u8 = 4;

/// One of a curve's formulas.
struct Of<C, const P: usize, const WHICH: u8>(PhantomData<C>);

impl<C: Curve<P>, const P: usize, const WHICH: u8> Masks for Of<C, P, WHICH> {
    type Home = C;
    const USED: u16 = ((1 << P) - 1) << 2
        | match WHICH {
            LOG_SLOPE | INVERSE_LOG_SLOPE if C::IS_LINEAR => 0b00,
            INVERSE_LOG_SLOPE => 0b11,
            SIGN => 0b00,
            _ => 0b01,
        };
    const VARIED: u16 = if WHICH == SIGN { 0 } else { Self::USED };
}

impl<C: Curve<P>, const P: usize, const WHICH: u8> Formula<INPUTS> for Of<C, P, WHICH> {
    #[inline(always)]
    fn quick<R: Real>(inputs: [R; INPUTS]) -> R {
        let (input, mut parameters, [low, high]) = (inputs[0], [inputs[0]; P], C::DOMAIN);
        parameters.copy_from_slice(&inputs[2..2 + P]);
        let is_inside = |x: R| (low == f64::NEG_INFINITY || x >= low) & (high == f64::INFINITY || x <= high);
        match WHICH {
            FORWARD => nan_unless(is_inside(input), C::forward(input, parameters)),
            INVERSE => C::inverse(input, parameters),
            LOG_SLOPE => nan_unless(is_inside(input), C::log_slope(input, parameters)),
            INVERSE_LOG_SLOPE => nan_unless(is_inside(inputs[1]), C::inverse_log_slope(input, inputs[1], parameters)),
            _ => {
                // The slope anywhere inside the domain tells which way the curve goes.
                let x = if high - low < 2.0 { low.midpoint(high) } else { 0_f64.clamp(low + 1.0, high - 1.0) };
                let slope =
                    C::forward(Dual::<f64, 1>::variable(x, 0), parameters.map(|own| Dual::of(own.get()))).slopes[0];
                R::of(1_f64.copysign(slope))
            }
        }
    }
}

/// Each pair is in the order of [`Way`].
struct Kernels<T> {
    values: [Kernel<T>; 2],
    log_slopes: [Kernel<T>; 2],
    sign: Kernel<T>,
}

struct Pointwise<T: 'static> {
    name: &'static str,
    domain: [f64; 2],
    is_affine: bool,
    kernels: &'static Kernels<T>,
}

fn inputs<'t>(input: Column<'t>, output: Column<'t>, slots: &[Column<'t>]) -> [Column<'t>; INPUTS] {
    // A place that no formula reads gets a constant, which takes no gradient.
    let unused = input.detached();
    std::array::from_fn(|k| [input, output].get(k).or(slots.get(k.wrapping_sub(2))).copied().unwrap_or(unused))
}

/// Each pair of numbers in increasing order.
pub(crate) fn sorted([a, b]: [Column<'_>; 2]) -> [Column<'_>; 2] {
    [formula!([a, b] => min(a, b)), formula!([a, b] => max(b, a))]
}

impl<T: Float> Pointwise<T> {
    fn image<'t>(&self, way: Way, slots: &[Column<'t>], ends: [Column<'t>; 2]) -> [Column<'t>; 2] {
        ends.map(|end| self.kernels.values[way as usize].apply(&inputs(end, end, slots)))
    }
}

impl<T: Float> Step<T> for Pointwise<T> {
    fn shape(&self, _: Way, slots: &[Slot<'_, T>], input: &[usize]) -> Result<Shape> {
        broadcast_shapes(&[input, &joint_batch(slots, 0..slots.len(), &|_| true)?])
    }

    fn is_affine(&self) -> bool {
        self.is_affine
    }

    fn bind(self: Arc<Self>, _: &mut [Slot<'_, T>], _: &[usize]) -> Result<SharedMap<T>> {
        Ok(self)
    }
}

impl<T: Float> Map<T> for Pointwise<T> {
    fn effort(&self) -> Effort {
        Effort::of(2)
    }

    fn apply<'t>(
        &self,
        Request { way, wants_value, wants_log_slope, rounding }: Request,
        slots: &[Column<'t>],
        mut input: Column<'t>,
    ) -> Result<Mapped<'t>> {
        if rounding == Rounding::MendInputs {
            let domain = self.domain.map(|end| input.constant(end));
            input = keep_between::<T>(
                input,
                if way == Way::Forward { domain } else { sorted(self.image(Way::Forward, slots, domain)) },
            );
        }
        let (mut value, kernel) = (input, &self.kernels.log_slopes[way as usize]);
        if wants_value || way == Way::Back {
            value = self.kernels.values[way as usize].apply(&inputs(input, input, slots));
        }
        Ok(Mapped {
            value,
            log_slope: if wants_log_slope { kernel.apply(&inputs(input, value, slots)) } else { input },
        })
    }

    fn ends<'t>(
        &self,
        way: Way,
        slots: &[Column<'t>],
        region: Region,
        ends: [Column<'t>; 2],
    ) -> Result<[Column<'t>; 2]> {
        if region.rank() > 0 {
            return Ok(unbounded(ends[0]));
        }
        let image = self.image(way, slots, ends);
        ensure!(
            !image.iter().any(|end| end.any(f64::is_nan)),
            InvalidParameter,
            "the base's support leaves the domain of {}",
            self.name
        );
        Ok(sorted(image))
    }

    fn orient<'t>(&self, slots: &[Column<'t>], signs: Column<'t>) -> Column<'t> {
        formula!([; signs, own = self.kernels.sign.apply(&inputs(signs, signs, slots))] => select(own < 0.0, -signs, signs))
    }

    fn on_numbers(&self, way: Way, slots: &[Column<'_>]) -> Option<OnNumbers> {
        Some(
            self.kernels.values[way as usize]
                .of_first(|k| slots.get(k.wrapping_sub(2)).map_or(f64::NAN, |own| own.at(0))),
        )
    }
}
