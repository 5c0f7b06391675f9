//! Tails, quantiles, and the slopes of a point whose tails are fixed.

pub(super) mod standard;

use super::family::{quantile_anywhere, tails_anywhere};
use super::form::{EXTRA, Row, VALUE, family_formula, inputs, parameters, table_for_each_form};
use super::{Family, Form};
use crate::column::formula::{Careful, slopes_of, values_of};
use crate::column::{Column, Formula, Kernel, Redo};
use crate::math::{Level, Real, Side, Tails, abs, indicator, is_finite, is_nan, max, min, nan_unless, select};
use crate::simd::Masks;
use crate::{Float, Result, formula};

/// One form of the tails. Rounding must not carry a probability past 1.
#[inline(always)]
pub(super) fn picked<R: Real>(tails: Tails<R>, Side { upper, log }: Side) -> R {
    let (own, limit) =
        if log { (select(upper, tails.log_sf, tails.log_cdf), 0.0) } else { (select(upper, tails.sf, tails.cdf), 1.0) };
    min(own, R::of(limit))
}

family_formula! {
    /// A tail or its logarithm. The extra input is 1 for the upper one.
    Tail[const LOG: bool]<LOG> { const VARIED: u16 = F::REAL_VALUE | F::REAL; const SHARED: u16 = EXTRA; }
}

family_formula! {
    /// The logarithm of one tail. A loop for slopes is long, and is far shorter if it knows which.
    LogTail[const UPPER: bool]<UPPER> { const VARIED: u16 = F::REAL_VALUE | F::REAL; const SHARED: u16 = EXTRA; }
}

impl<F: Form, const UPPER: bool, const N: usize> Formula<N> for LogTail<F, UPPER> {
    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        quick_tail(F::at(parameters(inputs)), inputs[0], Side { upper: UPPER, log: true })
    }
}

/// One form of the tails in a lane.
#[inline(always)]
fn quick_tail<R: Real, A: Family<R>>(at: A, x: R, side: Side) -> R {
    let (low, high) = at.support();
    // A bound may itself be rounded, so scalar code judges all that is not clearly inside.
    let is_inside = if A::DISCRETE { !is_nan(x) } else { (x > low) & (x < high) };
    let tail = picked(if A::DISCRETE { tails_anywhere(at, x) } else { at.tails(x) }, side);
    select(
        abs(x) == f64::INFINITY,
        picked(Tails::certain(x > 0.0), side),
        nan_unless(is_inside & is_finite(tail), tail),
    )
}

impl<F: Form, const LOG: bool, const N: usize> Formula<N> for Tail<F, LOG> {
    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        quick_tail(F::at(parameters(inputs)), inputs[0], Side { upper: inputs[1] == 1.0, log: LOG })
    }

    #[inline(always)]
    fn careful<R: Real>(inputs: [R; N]) -> R {
        /// The slopes of both forms share this code.
        #[inline(never)]
        fn all_forms<F: Form, R: Real>(parameters: Row<R>, x: R) -> Tails<R> {
            tails_anywhere(F::at(parameters), x)
        }
        let (parameters, x, side) = (parameters(inputs), inputs[0], Side { upper: inputs[1] == 1.0, log: LOG });
        if is_nan(x) {
            return x;
        }
        picked(
            if const { R::DUAL } { all_forms::<F, R>(parameters, x) } else { tails_anywhere(F::at(parameters), x) },
            side,
        )
    }
}

/// The kernels for probabilities, for the logarithm of the lower tail, and for that of the upper.
pub(super) struct TailKernels<T>([Kernel<T>; 3]);

table_for_each_form!(TailKernels);

impl<T: Float> TailKernels<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        let [mut plain, mut log] = [Kernel::scalar::<Tail<F, false>, N>(), Kernel::scalar::<Tail<F, true>, N>()];
        if const { !F::ITERATIVE } {
            plain.values[0] = Some(values_of::<Tail<F, false>, Tail<F, false>, T, N>());
            log.values[0] = Some(values_of::<Tail<F, true>, Tail<F, true>, T, N>());
        }
        if const { F::STANDARD.is_some() } {
            plain.careful.by_tile = Some(standard::tails::<F, false>);
            log.careful.by_tile = Some(standard::tails::<F, true>);
        }
        if const { F::SLOPED_STANDARD.is_some() } {
            plain.careful.slopes_by_tile = Some(standard::tail_slopes::<F, N, false>);
            log.careful.slopes_by_tile = Some(standard::tail_slopes::<F, N, true>);
        }
        let [mut lower, mut upper] = [log; 2];
        if const { !F::ITERATIVE && Tail::<F, true>::VARIED != 0 } {
            lower.slopes[0] = Some(slopes_of::<LogTail<F, false>, LogTail<F, false>, T, N>());
            upper.slopes[0] = Some(slopes_of::<LogTail<F, true>, LogTail<F, true>, T, N>());
        }
        Self([plain, lower, upper])
    }

    pub fn apply<'t>(&self, parameters: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        let (plain, log, tape, upper) =
            (&self.0[0], &self.0[1 + usize::from(side.upper)], x.tape(), x.constant(side.upper.into()));
        let all = inputs(x, upper, parameters);
        if side.log || log.slopes[0].is_none() || !all.iter().any(|input| input.is_tracked()) {
            return Ok(if side.log { log } else { plain }.apply_last(all));
        }
        // The logarithm's loop supplies the slopes too, wherever the logarithm exists.
        let tail = plain.apply(tape.detached(all));
        let is_zero = formula!(T: [; tail] => indicator(tail < R::TINY));
        tail.with_slope(log.apply(all), tail).redone_where(is_zero, &[all], |own| Ok(plain.apply(own[0])))
    }
}

family_formula! {
    /// The quantile at a level or at its logarithm. The extra input is 1 for the upper tail, and 2 more if the caller
    /// sees tails in `f32`.
    Quantile[const LOG: bool]<LOG> { const VARIED: u16 = 0; const SHARED: u16 = EXTRA; }
}

impl<F: Form, const LOG: bool, const N: usize> Formula<N> for Quantile<F, LOG> {
    const REDO: Redo = Redo::Unfinished;

    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        let at = F::at(parameters(inputs));
        let level = Level::new(inputs[0], Side { upper: (inputs[1] == 1.0) | (inputs[1] == 3.0), log: LOG });
        let ((low, high), rough) = (at.support(), at.quantile(level));
        let (least, greatest) = if LOG { (f64::NEG_INFINITY, 0.0) } else { (0.0, 1.0) };
        let mut x = min(max(rough, low), high);
        if F::DISCRETE {
            let (before, here) =
                (level.is_reached_by(tails_anywhere(at, x - 1.0)), level.is_reached_by(tails_anywhere(at, x)));
            x = select(before, x - 1.0, select(here, x, x + 1.0));
        }
        nan_unless((level.given > least) & (level.given < greatest) & is_finite(rough), x)
    }

    #[inline(always)]
    fn careful<R: Real>(inputs: [R; N]) -> R {
        let (inputs, side) = (inputs.map(R::get), Side { upper: inputs[1].get() % 2.0 == 1.0, log: LOG });
        R::of(scalar_quantile::<F>(parameters(inputs), Level { given: inputs[0], side, single: inputs[1] >= 2.0 }))
    }
}

#[inline(never)]
pub(super) fn scalar_quantile<F: Form>(parameters: Row<f64>, level: Level<f64>) -> f64 {
    // A model checks its parameters alongside, and a search on invalid ones could take long.
    if level.given.is_nan() || F::broken_rule(parameters).is_some() {
        f64::NAN
    } else {
        quantile_anywhere(F::at(parameters), level)
    }
}

/// The kernels for probabilities and for their logarithms.
pub(super) struct Quantiles<T>([Kernel<T>; 2]);

table_for_each_form!(Quantiles);

impl<T: Float> Quantiles<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        if const { F::ITERATIVE } {
            let [mut plain, mut log] =
                [Kernel::scalar::<Quantile<F, false>, N>(), Kernel::scalar::<Quantile<F, true>, N>()];
            if const { F::STANDARD.is_some() } {
                plain.careful.by_tile = Some(standard::quantiles::<F, false>);
                log.careful.by_tile = Some(standard::quantiles::<F, true>);
            }
            Self([plain, log])
        } else {
            Self([Kernel::of::<Quantile<F, false>, N>(), Kernel::of::<Quantile<F, true>, N>()])
        }
    }

    /// The result has no gradient.
    pub fn apply<'t>(&self, parameters: &[Column<'t>], side: Side, level: Column<'t>) -> Column<'t> {
        let code = u8::from(side.upper) + 2 * u8::from(level.tape().rounds_to_single());
        self.0[usize::from(side.log)].apply_last(inputs(level, level.constant(code.into()), parameters))
    }
}

family_formula! {
    /// What stays fixed as a draw or a quantile moves with the parameters.
    Pivot { const USED: u16 = VALUE | F::PARAMETERS; const VARIED: u16 = VALUE | F::REAL; const WIDEST: bool = false; }
}

impl<F: Form, const N: usize> Formula<N> for Pivot<F> {
    const REDO: Redo = Redo::Unfinished;

    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        F::at(parameters(inputs)).pivot(inputs[0])
    }
}

/// A discrete family has none.
pub(super) struct Pivots<T>(Option<Kernel<T>>);

table_for_each_form!(Pivots);

impl<T: Float> Pivots<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        if const { F::DISCRETE } {
            return Self(None);
        }
        let mut kernel = Kernel::from_careful(Careful::only_slopes::<Pivot<F>, N>(), Redo::Unfinished);
        if const { !F::ITERATIVE } {
            kernel.slopes[0] = Some(slopes_of::<Pivot<F>, Pivot<F>, T, N>());
        }
        if const { F::STANDARD.is_some() } {
            kernel.careful.slopes_by_tile = Some(standard::pivot_slopes::<F, N>);
        }
        Self(Some(kernel))
    }

    /// `x`, with the slopes in the parameters that keep its tails fixed.
    #[inline]
    pub fn apply<'t>(&self, parameters: &[Column<'t>], x: Column<'t>) -> Column<'t> {
        let kernel = self.0.as_ref().filter(|_| parameters.iter().any(|own| own.is_tracked()));
        kernel.map_or(x, |kernel| kernel.apply_implicitly(inputs(x, x, parameters)))
    }
}
