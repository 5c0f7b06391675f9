//! Gradients, from the family's own formulas run on dual numbers.

mod run;

use super::density::normalizer_mask;
use super::separable::{log_normalizer, log_prob};
use super::{Batch, Form, MAX_PARAMETERS, Pick, Row, Slopes, columns, lanes};
use crate::distribution::raw::{Request, unsupported};
use crate::engine::Operand;
use crate::family::Family;
use crate::family::scalar::{log_prob_anywhere, tails_anywhere};
use crate::math::{Lane, Plain, Real, Repr};
use crate::simd::{Ahead, Blank, Buffers, Filled};
use crate::{Float, Result};

/// A function's value, its slope in the distribution's value, and its slope in each parameter.
const TERMS: usize = 2 + MAX_PARAMETERS;
type Terms<A> = [A; TERMS];
type Scalar = fn(Row<f64>, f64) -> Terms<f64>;

pub(super) struct Kernels<T> {
    scalar: Scalar,
    vector: Option<Vector<T>>,
}

type Normalizer<T> = for<'t> fn(&Row<&[T]>, usize, &'t mut Room<T>) -> Terms<&'t mut [T]>;
type Constant<T> = for<'t> fn(Row<T>, &[T], Terms<T>, Blank<'t, T>) -> (Filled<'t, T>, Terms<f64>);
type Stable<T> = for<'t> fn(&Row<&[T]>, &[T], &'t mut Room<T>) -> Terms<&'t mut [T]>;
type Rest<T> = for<'t> fn(&Row<&[T]>, &[T], Terms<&[T]>, Ahead<2>, &'t mut Room<T>) -> Terms<&'t mut [T]>;
type Room<T> = Buffers<T, TERMS>;

struct Vector<T> {
    /// The parameters whose normaliser is a stage of its own.
    mask: u8,
    /// The normaliser alone and with its slopes.
    normalizer: [Normalizer<T>; 2],
    rest: Rest<T>,
    /// `rest` where the normaliser's parameters are constant, as the scale is in a regression.
    rest_shared: Rest<T>,
    constant: Constant<T>,
    /// For a separable family, the whole log-density in the form that does not cancel.
    stable: Option<Stable<T>>,
}

/// The family with each real parameter as a variable, and the value as one too unless it is discrete.
#[inline(always)]
fn variables<F: Form, P: Plain>([a, b, c, d, e]: Row<P>, x: P) -> (F::At<F::Dual<P>>, F::Dual<P>) {
    #[inline(always)]
    fn variable<F: Form, P: Plain, const INDEX: usize>(value: P) -> F::Dual<P> {
        let constant = F::Dual::<P>::constant(value);
        let real = const { INDEX < F::SPEC.parameters.len() && !F::SPEC.parameters[INDEX].1.is_whole() };
        if real { constant.seeded(1 + INDEX, P::of(1.0)) } else { constant }
    }
    let at = F::at([
        variable::<F, P, 0>(a),
        variable::<F, P, 1>(b),
        variable::<F, P, 2>(c),
        variable::<F, P, 3>(d),
        variable::<F, P, 4>(e),
    ]);
    let x = F::Dual::<P>::constant(x);
    (at, if <F::At<f64> as Family<f64>>::DISCRETE { x } else { x.seeded(0, P::of(1.0)) })
}

#[inline(always)]
fn terms<D: Slopes>(dual: D) -> Terms<<D::Plain as Plain>::Float> {
    let slope = |index| dual.slope(index).float();
    [dual.plain().float(), slope(0), slope(1), slope(2), slope(3), slope(4), slope(5)]
}

/// The terms of a logarithm. Where it is −∞ its slopes are 0, and where it is NaN they are NaN.
fn log_terms<D: Slopes<Plain = f64>>(dual: D) -> Terms<f64> {
    match dual.get() {
        f64::NEG_INFINITY => terms(D::of(f64::NEG_INFINITY)),
        nan if nan.is_nan() => [nan; TERMS],
        _ => terms(dual),
    }
}

pub(super) struct OfDensity<T>(pub Kernels<T>);

impl<T: Float> Pick for OfDensity<T> {
    fn of<F: Form>() -> Self {
        let scalar = |parameters, x| {
            let (at, x) = variables::<F, f64>(parameters, x);
            log_terms(log_prob_anywhere(at, x))
        };
        let normalizer = [normalizer::<F, T, false>, normalizer::<F, T, true>];
        let rest_shared = if const {
            normalizer_mask::<F>() != 0 && (normalizer_mask::<F>().count_ones() as usize) < F::SPEC.parameters.len()
        } {
            rest::<F, T, true>
        } else {
            rest::<F, T, false>
        };
        let (rest, constant) = (rest::<F, T, false>, constant::<F, T>);
        let stable = if const { F::At::<Lane<T>>::SEPARABLE } { Some(stable::<F, T> as Stable<T>) } else { None };
        let vector = Vector { mask: const { normalizer_mask::<F>() }, normalizer, rest, rest_shared, constant, stable };
        Self(Kernels { scalar, vector: Some(vector) })
    }
}

fn normalizer<'t, F: Form, T: Float, const SLOPES: bool>(
    tiles: &Row<&[T]>,
    len: usize,
    room: &'t mut Room<T>,
) -> Terms<&'t mut [T]> {
    room.compute(
        len,
        || if SLOPES { 2 + F::SPEC.parameters.len() } else { 1 },
        columns::<F, T>(tiles, tiles[0]),
        #[inline(always)]
        |parameters| {
            if const { SLOPES && normalizer_mask::<F>() != 0 } {
                terms(log_normalizer::<_, _, true>(variables::<F, _>(lanes(parameters), Lane::of(0.0)).0))
            } else {
                [log_normalizer::<_, _, true>(F::at(lanes(parameters))).0; TERMS]
            }
        },
    )
}

/// The log-density's terms, given the normaliser's. An absent slope of the normaliser leaves that slope meaningless.
///
/// With `SHARED` the normaliser and its parameters are read once, so the compiler moves their terms out of the loop.
fn rest<'t, F: Form, T: Float, const SHARED: bool>(
    tiles: &Row<&[T]>,
    x: &[T],
    normalizer: Terms<&[T]>,
    ahead: Ahead<2>,
    room: &'t mut Room<T>,
) -> Terms<&'t mut [T]> {
    let [a, b, c, d, e] = columns::<F, T>(tiles, x);
    let [n, _, na, nb, nc, nd, ne] = normalizer.map(|tile| if tile.is_empty() { x } else { tile });
    let (shared, [first, first_slopes @ ..]) =
        ([a[0], b[0], c[0], d[0], e[0]], [n[0], na[0], nb[0], nc[0], nd[0], ne[0]]);
    room.compute_ahead(
        x.len(),
        || 2 + F::SPEC.parameters.len(),
        [a, b, c, d, e, x, n, na, nb, nc, nd, ne],
        ahead,
        #[inline(always)]
        move |[a, b, c, d, e, x, n, slopes @ ..]| {
            let mask = const { if SHARED { normalizer_mask::<F>() } else { 0 } };
            let pick = |index: usize, own: T| if mask >> index & 1 == 1 { shared[index] } else { own };
            let parameters = [pick(0, a), pick(1, b), pick(2, c), pick(3, d), pick(4, e)];
            let (n, slopes) = if SHARED { (first, first_slopes) } else { (n, slopes) };
            marked_terms::<F, T>(given_normalizer::<F, T>(parameters, x, n, slopes))
        },
    )
}

/// [`rest`] for constant parameters, whose own terms the compiler moves out of the loop. It writes the slope in the
/// value, and sums every term.
fn constant<'t, F: Form, T: Float>(
    parameters: Row<T>,
    x: &[T],
    [normalizer, _, slopes @ ..]: Terms<T>,
    out: Blank<'t, T>,
) -> (Filled<'t, T>, Terms<f64>) {
    out.compute_and_sum(
        || 2 + F::SPEC.parameters.len(),
        x,
        #[inline(always)]
        move |x| {
            let terms = terms(given_normalizer::<F, T>(parameters, x, normalizer, slopes));
            (T::zero() + terms[1], terms)
        },
    )
}

#[inline(always)]
fn given_normalizer<F: Form, T: Float>(parameters: Row<T>, x: T, normalizer: T, slopes: Row<T>) -> F::Dual<Lane<T>> {
    let (at, x) = variables::<F, _>(lanes(parameters), Lane(x));
    let mask = const { normalizer_mask::<F>() };
    let mut normalizer = if mask == 0 { log_normalizer::<_, _, true>(at) } else { F::Dual::constant(Lane(normalizer)) };
    for (index, slope) in slopes.into_iter().enumerate() {
        if mask >> index & 1 == 1 {
            normalizer = normalizer.seeded(1 + index, Lane(slope));
        }
    }
    log_prob::<_, _, true>(at, x, normalizer)
}

fn stable<'t, F: Form, T: Float>(tiles: &Row<&[T]>, x: &[T], room: &'t mut Room<T>) -> Terms<&'t mut [T]> {
    let [a, b, c, d, e] = columns::<F, T>(tiles, x);
    room.compute(
        x.len(),
        || 2 + F::SPEC.parameters.len(),
        [a, b, c, d, e, x],
        #[inline(always)]
        |[parameters @ .., x]| {
            let (at, x) = variables::<F, _>(lanes(parameters), Lane(x));
            marked_terms::<F, T>(log_prob::<_, _, false>(at, x, at.log_normalizer()))
        },
    )
}

/// The terms, with NaN for the first unless all are finite. One test then finds every element that must be redone.
#[inline(always)]
fn marked_terms<F: Form, T: Float>(dual: F::Dual<Lane<T>>) -> Terms<T> {
    let mut terms = terms(dual);
    let mut all = terms[0];
    for &slope in &terms[1..2 + F::SPEC.parameters.len()] {
        all += slope;
    }
    terms[0] = if all.is_finite() { terms[0] } else { T::nan() };
    terms
}

pub(super) struct OfTail([Scalar; 2]);

impl Pick for OfTail {
    fn of<F: Form>() -> Self {
        #[inline(never)]
        fn log_tail<F: Form>(parameters: Row<f64>, x: f64, upper: bool) -> Terms<f64> {
            let (at, dual) = variables::<F, f64>(parameters, x);
            if x.is_nan() { [x; TERMS] } else { log_terms(tails_anywhere(at, dual).swapped_if(upper).log_cdf) }
        }
        Self([|parameters, x| log_tail::<F>(parameters, x, false), |parameters, x| log_tail::<F>(parameters, x, true)])
    }
}

impl OfTail {
    pub fn kernels<T>(self, upper: bool) -> Kernels<T> {
        Kernels { scalar: self.0[usize::from(upper)], vector: None }
    }
}

pub(super) struct OfDraw(Scalar);

impl Pick for OfDraw {
    fn of<F: Form>() -> Self {
        Self(|parameters, x| {
            if const { <F::At<f64> as Family<f64>>::DISCRETE } {
                return [f64::NAN; TERMS];
            }
            let (at, x) = variables::<F, f64>(parameters, x);
            let pivot = terms(at.pivot(x));
            // Implicit differentiation of pivot(x, parameters) = constant.
            pivot.map(|slope| if slope == 0.0 || pivot[1].is_infinite() { 0.0 } else { -slope / pivot[1] })
        })
    }
}

impl OfDraw {
    pub fn kernels<T>(self) -> Kernels<T> {
        Kernels { scalar: self.0, vector: None }
    }
}

pub(super) struct OfEntropy(Scalar);

impl Pick for OfEntropy {
    fn of<F: Form>() -> Self {
        Self(|parameters, x| terms(variables::<F, f64>(parameters, x).0.entropy()))
    }
}

impl OfEntropy {
    pub fn run<T: Float>(self, batch: &Batch<[Operand<'_, T>]>, request: Request<'_, '_, T>) -> Result<T> {
        let total = Kernels { scalar: self.0, vector: None }.run(batch, request)?;
        // A numerical entropy marks itself with NaN.
        if total.is_nan() {
            Err(unsupported(batch.spec.family, "gradient of its entropy, which has no closed form"))
        } else {
            Ok(total)
        }
    }
}
