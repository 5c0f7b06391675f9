//! Draws.
//!
//! A family's `draw` is straight-line code that asks for variates. It is run in passes over a tile: one to learn each
//! argument of a variate, and a last one for the result. Inlining strips each pass to what it needs.

use super::form::{Row, table_for_each_form};
use super::{Family, Form, MAX_PARAMETERS, Variates, Visitor};
use crate::column::formula::{shared_mask, values_of};
use crate::column::{Column, Formula, Kernel, Redo};
use crate::error::ensure;
use crate::law::{Fill, Noise};
use crate::math::{Lane, Plain, Real, max, min, nan_unless_finite, select, successor};
use crate::plan::Effort;
use crate::random::variates::{ARGUMENTS, Variate};
use crate::simd::{Ahead, Masks};
use crate::{Float, Result};
use smallvec::SmallVec;
use std::marker::PhantomData;

/// The most variates in one draw.
pub(super) const VARIATES: usize = 4;
/// A pass reads the variates, the number of an argument, and the parameters.
const INPUTS: usize = VARIATES + 1 + MAX_PARAMETERS;

/// Notes which variates a draw asks for, and how many arguments each takes.
struct Survey<T>(SmallVec<[(Fill<T>, usize); VARIATES]>);

impl<T: Float> Variates<Lane<T>> for Survey<T> {
    #[inline(always)]
    fn variate<V: Variate>(&mut self, _: [Lane<T>; ARGUMENTS]) -> Lane<T> {
        self.0.push((V::fill_ahead::<T>, V::ARITY));
        Lane::of(0.5)
    }
}

/// Adds up what a draw's variates cost, and counts them.
#[derive(Default)]
pub(super) struct Tally([usize; 2]);

impl Variates<Lane<f64>> for Tally {
    #[inline(always)]
    fn variate<V: Variate>(&mut self, _: [Lane<f64>; ARGUMENTS]) -> Lane<f64> {
        self.0 = [self.0[0] + if V::ARITY > 0 { 8 } else { 1 }, self.0[1] + 1];
        Lane::of(0.5)
    }
}

impl Visitor for Tally {
    type Output = Effort;

    #[inline(always)]
    fn visit<F: Form, const N: usize>(mut self) -> Effort {
        F::at([Lane::of(0.5); MAX_PARAMETERS]).draw(&mut self);
        Effort { may_fail: self.0[1] > VARIATES, ..Effort::of(self.0[0].max(1)) }
    }
}

/// Hands back variates that were drawn already, and keeps the argument whose number, among all, is `watched`.
struct Replay<R> {
    variates: [R; VARIATES],
    next: usize,
    watched: R,
    argument: R,
}

impl<R: Real> Variates<R> for Replay<R> {
    #[inline(always)]
    fn variate<V: Variate>(&mut self, [first, second, third]: [R; ARGUMENTS]) -> R {
        let is_watched = |which: usize| which < V::ARITY && self.watched == (self.next * ARGUMENTS + which) as f64;
        self.argument =
            select(is_watched(0), first, select(is_watched(1), second, select(is_watched(2), third, self.argument)));
        self.next += 1;
        self.variates[(self.next - 1) % VARIATES]
    }
}

/// The draw, the bounds of its support, and the watched argument. With `LOG` it is the logarithm of the draw.
#[inline(always)]
fn replay<F: Form, R: Real, const LOG: bool>([a, b, c, d, watched, parameters @ ..]: [R; INPUTS]) -> (R, (R, R), R) {
    let (at, mut source) =
        (F::at(parameters), Replay { variates: [a, b, c, d], next: 0, watched, argument: R::of(0.0) });
    if const { LOG } {
        (at.draw_log(&mut source), (R::of(f64::NEG_INFINITY), R::of(f64::INFINITY)), source.argument)
    } else {
        (at.draw(&mut source), at.support(), source.argument)
    }
}

/// Moves a draw that rounded onto an edge of the support, or overflowed, to the nearest float inside. With no float
/// strictly inside a continuous support, that is `low`.
#[inline(always)]
pub(super) fn keep_inside<P: Plain>(x: P, (low, high): (P, P), discrete: bool) -> P {
    let (least, greatest) = if discrete {
        (max(low, P::of(-P::HUGE)), min(high, P::of(P::HUGE)))
    } else {
        (successor(low), max(-successor(-high), low))
    };
    min(max(x, least), greatest)
}

/// One pass. `PASS` is 0 for an argument, 1 for the draw, and 2 for the draw where all parameters are shared.
struct Pass<F, T, const LOG: bool, const PASS: u8>(PhantomData<(F, T)>);

impl<F: Form, T, const LOG: bool, const PASS: u8> Masks for Pass<F, T, LOG, PASS> {
    type Home = F;
    const USED: u16 = 0b1111 | if PASS == 0 { 1 << VARIATES } else { 0 } | F::PARAMETERS << (VARIATES - 1);
    const SHARED: u16 = 1 << VARIATES | if PASS == 2 { F::PARAMETERS << (VARIATES - 1) } else { 0 };
    const VARIED: u16 = 0;
    const WIDEST: bool = PASS != 0;
}

impl<F: Form, T: Float, const LOG: bool, const PASS: u8> Formula<INPUTS> for Pass<F, T, LOG, PASS> {
    const REDO: Redo = if PASS == 0 { Redo::Unfinished } else { Redo::Nan };

    #[inline(always)]
    fn quick<R: Real>(inputs: [R; INPUTS]) -> R {
        let (x, (low, high), argument) = replay::<F, R, LOG>(inputs);
        if PASS == 0 {
            argument
        } else {
            let inside = keep_inside(x.plain(), (low.plain(), high.plain()), F::REACHES_END);
            R::constant(nan_unless_finite(x.plain(), inside))
        }
    }

    #[inline(always)]
    fn careful<R: Real>(inputs: [R; INPUTS]) -> R {
        #[inline(never)]
        fn scalar<F: Form, const LOG: bool>(inputs: [f64; INPUTS]) -> (f64, (f64, f64), f64) {
            replay::<F, f64, LOG>(inputs)
        }
        let (x, (low, high), argument) = scalar::<F, LOG>(inputs.map(R::get));
        let inside = || keep_inside(Lane::<T>::of(x), (Lane::of(low), Lane::of(high)), F::REACHES_END).get();
        R::of(if PASS == 0 { argument.min(T::max_value().widen()) } else { inside() })
    }
}

pub(super) struct Draws<T> {
    name: &'static str,
    survey: fn() -> Survey<T>,
    argument: Kernel<T>,
    /// For any parameters, and for shared ones.
    finish: [Kernel<T>; 2],
}

table_for_each_form!(Draws);

/// The kernels for the logarithms of draws.
pub(super) struct LogDraws<T>(pub Draws<T>);

table_for_each_form!(LogDraws);

impl<T: Float> LogDraws<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        Self(Draws::with::<F, true>())
    }
}

impl<T: Float> Draws<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        Self::with::<F, false>()
    }

    const fn with<F: Form, const LOG: bool>() -> Self {
        fn survey<F: Form, T: Float, const LOG: bool>() -> Survey<T> {
            let (at, mut survey) = (F::at([Lane::of(0.5); MAX_PARAMETERS] as Row<_>), Survey(SmallVec::new()));
            _ = if const { LOG } { at.draw_log(&mut survey) } else { at.draw(&mut survey) };
            survey
        }
        let any = Kernel::of::<Pass<F, T, LOG, 1>, INPUTS>();
        let shared =
            Kernel { values: [Some(values_of::<Pass<F, T, LOG, 1>, Pass<F, T, LOG, 2>, T, INPUTS>()), None], ..any };
        Self {
            name: F::SPEC.family,
            survey: survey::<F, T, LOG>,
            argument: Kernel::of::<Pass<F, T, LOG, 0>, INPUTS>(),
            finish: [any, shared],
        }
    }

    /// The result has no gradient.
    pub fn apply<'t>(&self, parameters: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let (Survey(variates), name, tape) = ((self.survey)(), self.name, noise.tape);
        ensure!(
            variates.len() <= VARIATES,
            Unsupported,
            "{name}: a draw asks for {} variates, but the limit is {VARIATES}",
            variates.len()
        );
        // Until a variate is drawn any column stands in for it, since no earlier argument reads it.
        let mut inputs: [_; INPUTS] =
            std::array::from_fn(|k| *parameters.get(k.wrapping_sub(VARIATES + 1)).unwrap_or(&parameters[0]));
        let at_hand =
            |k: usize| parameters.get(k).filter(|own| !own.is_shared()).map_or(&[][..], |own| own.at_hand::<T>());
        // A variate's arguments come from the parameters before it runs, so it fetches those of the next tile.
        let lead = if variates.iter().any(|&(_, arity)| arity > 0) { noise.rows } else { 0 };
        let mut ahead = Ahead::new(tape.destination::<T>(), [at_hand(0), at_hand(1)]).with_later_inputs::<T>(lead);
        for (number, (fill, arity)) in variates.into_iter().enumerate() {
            let mut arguments = [&[][..]; ARGUMENTS];
            for (which, argument) in arguments.iter_mut().enumerate().take(arity) {
                inputs[VARIATES] = tape.constant((number * ARGUMENTS + which) as f64);
                *argument = self.argument.apply(&inputs).values([noise.rows, 1]);
            }
            inputs[number..VARIATES].fill(noise.stream(number as u64).fill(fill, 1, arguments, ahead));
            ahead = Ahead::NOTHING;
        }
        Ok(self.finish[usize::from(shared_mask(parameters).trailing_ones() as usize == parameters.len())]
            .apply_last(&inputs))
    }
}

/// Gives a family `sample_log` and its keyed form.
macro_rules! sample_log_methods {
    ($name:ident) => {
        impl<T: $crate::Float> $name<'_, T> {
            /// The logarithms of what `sample` draws. They stay accurate at tiny concentrations, where draws underflow.
            pub fn sample_log(
                &self,
                shape: &[usize],
                rng: &mut (impl rand::Rng + ?Sized),
            ) -> $crate::Result<ndarray::ArrayD<T>> {
                self.sample_log_keyed(shape, $crate::Key::from_rng(rng))
            }

            /// [`sample_log`](Self::sample_log) from a key.
            pub fn sample_log_keyed(&self, shape: &[usize], key: $crate::Key) -> $crate::Result<ndarray::ArrayD<T>> {
                self.0.sample_log(shape, key)
            }
        }
    };
}
pub(crate) use sample_log_methods;
