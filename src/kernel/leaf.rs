//! The law of a [`Family`](super::Family).

use super::density::{Densities, Normalizers};
use super::draw::{Draws, Tally};
use super::lone::Numbers;
use super::separable::Coefficients;
use super::statistics::{Bounds, Summaries};
use super::tails::{Pivots, Quantiles, TailKernels};
use super::{Declared, Form, Spec, Visitor};
use crate::column::Column;
use crate::distribution::Lone;
use crate::law::{DensityKernels, Kind, Law, Noise, Part, Rule, Sampler, Statistic, Structure, Traits, Work};
use crate::math::{Lane, Side, exp, indicator, select};
use crate::plan::{Derive, Effort, Slot};
use crate::{Float, Result, formula};
use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

/// One constructor of the family `D`.
pub struct Leaf<D> {
    pub(super) constructor: usize,
    family: PhantomData<fn() -> D>,
}

impl<D> Clone for Leaf<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Leaf<D> {}

/// Whether a family is discrete, whether it is iterative, and whether its least value has a mass.
struct Nature;

impl Visitor for Nature {
    type Output = [bool; 3];

    #[inline(always)]
    fn visit<F: Form, const N: usize>(self) -> [bool; 3] {
        [F::DISCRETE, F::ITERATIVE, F::REACHES_END]
    }
}

/// The rough time of a family's tail or quantile, in nanoseconds.
struct TailCost;

impl Visitor for TailCost {
    type Output = usize;

    #[inline(always)]
    fn visit<F: Form, const N: usize>(self) -> usize {
        match F::STANDARD {
            Some(_) => 60,
            None if F::ITERATIVE => 200,
            None => 4,
        }
    }
}

/// Hands the slots of a family's tables to a function.
pub(super) struct Tables<S, T>(pub S, pub PhantomData<T>);

impl<'a, T: Float, S: FnMut(Slot<'a, T>)> Visitor for Tables<S, T> {
    type Output = ();

    #[inline(always)]
    fn visit<F: Form, const N: usize>(mut self) {
        fn normalizer<'t, F: Form, T: Float, const N: usize>(parameters: &[Column<'t>]) -> Column<'t> {
            PhantomData::<Normalizers<T>>.visit::<F, N>().apply(parameters)
        }
        fn coefficient<'t, F: Form, T: Float, const N: usize, const NUMBER: u8>(
            parameters: &[Column<'t>],
        ) -> Column<'t> {
            PhantomData::<Coefficients<T>>.visit::<F, N>().apply(parameters, NUMBER)
        }
        let mut next = N - 2;
        let mut add = |mask: u16, derive| {
            self.0(Slot::table(&[], [N - 2, next], (mask >> 2).into(), Derive::Plain(derive)));
            next += 1;
        };
        if const { F::NORMALIZER != 0 } {
            add(F::NORMALIZER, normalizer::<F, T, N>);
        }
        if const { <F::At<Lane<T>> as super::Family<_>>::SEPARABLE } {
            add(F::PARAMETERS, coefficient::<F, T, N, 0>);
            add(F::PARAMETERS, coefficient::<F, T, N, 1>);
            add(F::PARAMETERS, coefficient::<F, T, N, 2>);
        }
    }
}

impl<D: Declared> Leaf<D> {
    #[inline(always)]
    pub(crate) fn new(constructor: usize) -> Self {
        Self { constructor, family: PhantomData }
    }

    #[inline(always)]
    pub(super) fn spec(self) -> &'static Spec {
        D::SPECS[self.constructor]
    }

    #[inline(always)]
    pub(super) fn visit<V: Visitor>(self, visitor: V) -> V::Output {
        D::visit(self.constructor, visitor)
    }

    /// The constructor's table of some kernels.
    #[inline(always)]
    pub(super) fn kernels<K: 'static>(self) -> &'static K
    where
        PhantomData<K>: Visitor<Output = &'static K>,
    {
        self.visit(PhantomData::<K>)
    }

    #[inline(always)]
    fn parameters<'s, 't>(self, slots: &'s [Column<'t>]) -> &'s [Column<'t>] {
        &slots[..D::SPECS[0].parameters.len()]
    }
}

impl<D: Declared, T: Float> Law<T> for Leaf<D> {
    #[inline]
    fn traits(&self) -> Traits {
        let kind = match self.visit(Nature) {
            [true, ..] => Kind::Discrete,
            [.., true] => Kind::Mixed,
            _ => Kind::Continuous,
        };
        Traits { is_scalar_family: true, ..Traits::on_interval(self.spec().family, kind) }
    }

    #[inline]
    fn effort(&self, work: Work) -> Effort {
        match (work, self.visit(Nature)[1]) {
            (Work::Draw, _) => self.visit(Tally::default()),
            (Work::Density, _) | (Work::Statistic(Statistic::Entropy), false) => Effort::of(2),
            (Work::Statistic(_), _) => Effort::of(50),
            _ => Effort::of(self.visit(TailCost)),
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let (parameters, tables) = slots.split_at(self.parameters(slots).len());
        Ok(self.kernels::<Densities<T>>().log_prob(parameters, tables, x))
    }

    fn density_kernels(&self) -> Option<DensityKernels<T>> {
        let Densities { normalizer, whole, kernels, .. } = self.kernels::<Densities<T>>();
        Some(DensityKernels { normalizer: normalizer.0.as_ref(), whole: whole.as_ref(), density: kernels })
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let parameters = self.parameters(slots);
        Ok(self.kernels::<Pivots<T>>().apply(parameters, self.kernels::<Draws<T>>().apply(parameters, noise)?))
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        Ok(self.kernels::<Bounds<T>>().apply(self.parameters(slots)))
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        if statistic == Statistic::Covariance {
            return Err(Law::<T>::traits(self).lacks("covariance matrix, since it draws single numbers"));
        }
        Ok(self.kernels::<Summaries<T>>().apply(self.parameters(slots), statistic))
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        let tail = || self.kernels::<TailKernels<T>>().apply(self.parameters(slots), side, x);
        // A wrapper may ask about a whole number that `f32` lacks.
        let is_between_floats =
            T::SINGLE && self.visit(Nature)[0] && x.at_hand::<T>().is_empty() && x.any(|k| f64::from(k as f32) != k);
        if is_between_floats { x.tape().precisely(tail) } else { tail() }
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        let x = self.kernels::<Quantiles<T>>().apply(self.parameters(slots), side, level);
        if self.visit(Nature)[0] || !(level.is_tracked() || slots.iter().any(|slot| slot.is_tracked())) {
            return Ok(x);
        }
        let (parameters, tables) = slots.split_at(self.parameters(slots).len());
        moving(self.kernels(), self.kernels(), self.kernels::<Densities<T>>(), [parameters, tables], (side, level), x)
    }

    fn atoms<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(match Law::<T>::traits(self).kind {
            Kind::Mixed => formula!([; x, low = Law::<T>::bounds(self, slots)?[0]] => indicator(x == low)),
            kind => x.constant(if kind == Kind::Discrete { x.width() as f64 } else { 0.0 }),
        })
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        let law: &dyn Law<T> = self;
        if law.traits().kind == Kind::Mixed { law.cover_from_atom(slots, part, rule).map(|()| true) } else { Ok(false) }
    }

    fn sampler(&self, slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        let numbers = Numbers::<D, T>::new(*self, |k| self.parameters(slots).get(k).map_or(0.0, |own| own.at(0)));
        Ok(Some(Arc::new(move |rng| numbers.draw(rng))))
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::Family(TypeId::of::<D>(), self.constructor)
    }
}

/// A continuous family's quantiles `x`, with their slopes.
fn moving<'t, T: Float>(
    pivots: &Pivots<T>,
    bounds: &Bounds<T>,
    densities: &Densities<T>,
    [parameters, tables]: [&[Column<'t>]; 2],
    (side, level): (Side, Column<'t>),
    x: Column<'t>,
) -> Result<Column<'t>> {
    let (tape, mut moving) = (x.tape(), pivots.apply(parameters, x));
    if level.is_tracked() {
        let log_prob = densities.log_prob(tape.detached(parameters), tape.detached(tables), x);
        let (sign, scale) =
            (x.constant(if side.upper { -1.0 } else { 1.0 }), if side.log { level } else { x.constant(0.0) });
        moving = moving.with_slope(level, formula!([; log_prob, sign, scale] => sign * exp(scale - log_prob)));
    }
    // A quantile that has rounded onto an end moves with the end.
    let [low, high] = bounds.apply(tape.detached(parameters));
    moving.redone_where(
        formula!([; x, low, high] => indicator((x <= low) | (x >= high))),
        &[parameters, &[x, low]],
        |own| {
            let [first, last] = bounds.apply(own[0]);
            Ok(formula!([first, last; x = own[1][0], low = own[1][1]] => select(x <= low, first, last)))
        },
    )
}
