//! A family at one set of parameters, for one number at a time.

use super::density::{log_normalizer, log_prob};
use super::draw::{VARIATES, keep_inside};
use super::family::{log_prob_anywhere, tails_anywhere};
use super::form::Row;
use super::leaf::Leaf;
use super::separable::combine;
use super::tails::{picked, scalar_quantile, standard};
use super::{Declared, Family, Form, Variates, Visitor};
use crate::Float;
use crate::distribution::Lone;
use crate::math::{Lane, Level, LoneLane, Real, Side, floor};
use crate::random::variates::{ARGUMENTS, Variate, rarely};
use crate::simd::dispatch;
use rand::Rng;
use std::marker::PhantomData;
use std::sync::OnceLock;

/// The first argument of each variate of a draw, and what the variate [prepared](Variate::prepared) from it.
type Prepared = [[f64; 2]; VARIATES];

/// One distribution of the family `D`, whose caller works in `T`.
pub struct Numbers<D, T> {
    leaf: Leaf<D>,
    parameters: Row<f64>,
    prepared: Prepared,
    /// A separable family's coefficients, or else the normaliser. A distribution that only draws never computes them.
    constants: OnceLock<[f64; 3]>,
    standard: standard::Kept,
    float: PhantomData<T>,
}

impl<D, T> Clone for Numbers<D, T> {
    fn clone(&self) -> Self {
        Self { constants: self.constants.clone(), standard: self.standard.clone(), ..*self }
    }
}

impl<D: Declared, T> Numbers<D, T> {
    #[inline(always)]
    pub(super) fn new(leaf: Leaf<D>, parameter: impl Fn(usize) -> f64) -> Self {
        let parameters = [parameter(0), parameter(1), parameter(2), parameter(3), parameter(4)];
        let prepared = leaf.visit(Preparing { parameters, prepared: [[f64::NAN; 2]; VARIATES], next: 0 });
        Self {
            leaf,
            parameters,
            prepared,
            constants: OnceLock::new(),
            standard: Default::default(),
            float: PhantomData,
        }
    }
}

/// Runs a draw on made-up variates, to see their arguments.
struct Preparing {
    parameters: Row<f64>,
    prepared: Prepared,
    next: usize,
}

impl Variates<Lane<f64>> for Preparing {
    #[inline(always)]
    fn variate<V: Variate>(&mut self, [Lane(argument), ..]: [Lane<f64>; ARGUMENTS]) -> Lane<f64> {
        self.prepared[self.next % VARIATES] = [argument, V::prepared(argument.min(f64::MAX))];
        self.next += 1;
        Lane(0.5)
    }
}

impl Visitor for Preparing {
    type Output = Prepared;

    #[inline(always)]
    fn visit<F: Form, const N: usize>(mut self) -> Prepared {
        // In a lane no draw searches or branches for long, and what is left of it after inlining is the arguments.
        let [a, b, c, d, e] = self.parameters;
        F::at([Lane(a), Lane(b), Lane(c), Lane(d), Lane(e)]).draw(&mut self);
        self.prepared
    }
}

/// Takes each variate straight from a generator.
struct Direct<'g, G: ?Sized> {
    rng: &'g mut G,
    prepared: &'g Prepared,
    next: usize,
}

impl<G: Rng + ?Sized> Variates<f64> for Direct<'_, G> {
    #[inline(always)]
    fn variate<V: Variate>(&mut self, [first, second, third]: [f64; ARGUMENTS]) -> f64 {
        let [expected, prepared] = self.prepared[self.next % VARIATES];
        let arguments = [first.min(f64::MAX), second.min(f64::MAX), third.min(f64::MAX)];
        self.next += 1;
        V::one(
            arguments,
            if V::ARITY == 0 || first == expected { prepared } else { V::prepared(arguments[0]) },
            self.rng,
        )
    }
}

/// Declares a visitor that holds the numbers and one argument.
macro_rules! visitor {
    ($name:ident[$($generics:tt)*]($argument:ty) |$numbers:ident, $pattern:pat_param| $body:expr) => {
        impl<D, T: Float, $($generics)*> Visitor for ($name, &Numbers<D, T>, $argument) {
            type Output = f64;

            #[inline(always)]
            fn visit<F: Form, const N: usize>(self) -> f64 {
                let (_, $numbers, $pattern) = self;
                $body
            }
        }

        struct $name;
    };
}

/// Runs `formula`, which is given the family in a lane as the vector kernels have it. It takes only a reference and a
/// number along, which stay in registers.
#[inline(always)]
fn in_lane<F: Form, D, T>(
    numbers: &Numbers<D, T>,
    x: f64,
    formula: impl FnOnce(&Numbers<D, T>, F::At<Lane<f64>>, Lane<f64>) -> f64,
) -> f64 {
    dispatch(
        &mut (),
        #[inline(always)]
        move |()| {
            let [a, b, c, d, e] = numbers.parameters;
            formula(numbers, F::at([Lane(a), Lane(b), Lane(c), Lane(d), Lane(e)]), Lane(x))
        },
    )
}

#[cold]
#[inline(never)]
fn careful_log_prob<F: Form>(parameters: &Row<f64>, x: f64) -> f64 {
    log_prob_anywhere(F::at(*parameters), x)
}

#[inline(never)]
fn careful_tail<F: Form>(parameters: &Row<f64>, side: Side, x: f64) -> f64 {
    if x.is_nan() { x } else { picked(tails_anywhere(F::at(*parameters), x), side) }
}

#[cold]
fn constants<F: Form>(parameters: Row<f64>) -> [f64; 3] {
    let at = F::at(parameters.map(LoneLane));
    let normalizer = log_normalizer(at);
    if F::At::<Lane<f64>>::SEPARABLE { at.coefficients(normalizer) } else { [normalizer; 3] }.map(Real::get)
}

visitor!(Draw[G: Rng + ?Sized](&mut G) |numbers, rng| {
    let (at, mut source) = (F::at(numbers.parameters), Direct { rng, prepared: &numbers.prepared, next: 0 });
    let (x, (low, high)) = (Lane::<T>::of(at.draw(&mut source)), at.support());
    let (low, high) = (Lane::of(low), Lane::of(high));
    // One product tests both ends in fewer steps than two comparisons compile to.
    if (x - low) * (high - x) > 0.0 || (F::REACHES_END && x == low) { x } else { rarely(move || keep_inside(x, (low, high), F::REACHES_END)) }.get()
});
visitor!(Density[](f64) |numbers, x| in_lane::<F, D, T>(numbers, x, #[inline(always)] |numbers, at, x| {
    let [a, b, c] = *numbers.constants.get_or_init(|| constants::<F>(numbers.parameters));
    let quick = match F::At::<Lane<f64>>::SEPARABLE {
        true => combine([Lane(a), Lane(b), Lane(c)], F::At::statistics(x)),
        false => log_prob(at, x, Lane(a)),
    };
    if quick.0.is_finite() { quick.0 } else { careful_log_prob::<F>(&numbers.parameters, x.0) }
}));
visitor!(Tail[const UPPER: bool, const LOG: bool]((Known<UPPER, LOG>, f64)) |numbers, (_, x)| {
    if const { F::ITERATIVE } {
        let side = Side { upper: UPPER, log: LOG };
        let quick = numbers.standard.tail::<F>(&numbers.parameters, side, x);
        return quick.unwrap_or_else(|| careful_tail::<F>(&numbers.parameters, side, x));
    }
    in_lane::<F, D, T>(numbers, x, #[inline(always)] |numbers, at, x| {
        let (side, (low, high)) = (Side { upper: UPPER, log: LOG }, at.support());
        let quick = picked(at.tails(if F::DISCRETE { floor(x) } else { x }), side);
        let is_done = (x - low) * (high - x) > 0.0 && quick.0.is_finite();
        if is_done { quick.0 } else { careful_tail::<F>(&numbers.parameters, side, x.0) }
    })
});
visitor!(Quantile[](Level<f64>) |numbers, level| {
    let quick = numbers.standard.quantile::<F>(&numbers.parameters, level.side, level.given);
    quick.unwrap_or_else(|| scalar_quantile::<F>(numbers.parameters, level))
});

/// A [`Side`] that is known when compiling, so that only its form of the tails is computed.
struct Known<const UPPER: bool, const LOG: bool>;

impl<D: Declared, T: Float> Lone for Numbers<D, T> {
    #[inline(always)]
    fn draw<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.leaf.visit((Draw, self, rng))
    }

    #[inline]
    fn log_prob(&self, x: f64) -> f64 {
        self.leaf.visit((Density, self, x))
    }

    #[inline]
    fn tail<const UPPER: bool, const LOG: bool>(&self, x: f64) -> f64 {
        self.leaf.visit((Tail, self, (Known::<UPPER, LOG>, x)))
    }

    fn quantile(&self, side: Side, given: f64) -> f64 {
        self.leaf.visit((Quantile, self, Level { given, side, single: T::SINGLE }))
    }
}
