//! Log-densities of the form c₀ + c₁ s₁(x) + c₂ s₂(x).
//!
//! With tables of the coefficients, pairing a parameter with a value that many share costs two multiply-adds. The form
//! cancels at large parameters, so it checks itself.

use super::form::{EXTRA, VALUE, family_formula, inputs, parameters, table_for_each_form};
use super::{Family, Form};
use crate::Float;
use crate::column::formula::{Careful, lone_mask, values_of};
use crate::column::{Column, Formula, Kernel, Redo};
use crate::formula;
use crate::math::{Lane, Real, abs, indicator, is_finite, nan_unless, select};

/// How many times larger than the sum, or than 1, its terms may be.
const CANCELLATION: f64 = 128.0;

/// The sum, or NaN where too many of its digits have cancelled.
#[inline(always)]
pub(super) fn combine<R: Real>([constant, first, second]: [R; 3], [s, t]: [R; 2]) -> R {
    // If two of the terms are not much larger than the sum, neither is the third.
    let (sum, terms) = (first.times_plus(s, constant + second * t), abs(constant) + abs(second * t));
    nan_unless(terms < abs(sum).times_plus(R::of(CANCELLATION), R::of(CANCELLATION)), sum)
}

family_formula! {
    /// The coefficient whose number is the extra input.
    Coefficient { const USED: u16 = EXTRA | F::PARAMETERS; const SHARED: u16 = EXTRA; const WIDEST: bool = false; }
}

impl<F: Form, const N: usize> Formula<N> for Coefficient<F> {
    const REDO: Redo = Redo::Never;

    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        let at = F::at(parameters(inputs));
        let [constant, first, second] = at.coefficients(at.separable_normalizer());
        select(inputs[1] == 0.0, constant, select(inputs[1] == 1.0, first, second))
    }
}

/// The kernel of a separable family's coefficients.
pub(super) struct Coefficients<T>(pub Option<Kernel<T>>);

table_for_each_form!(Coefficients);

impl<T: Float> Coefficients<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        if const { !F::At::<Lane<T>>::SEPARABLE } {
            return Self(None);
        }
        let kernel = Kernel::from_careful(Careful::unneeded(EXTRA | F::PARAMETERS, 0), Redo::Never);
        Self(Some(Kernel { values: [Some(values_of::<Coefficient<F>, Coefficient<F>, T, N>()), None], ..kernel }))
    }

    #[inline]
    pub fn apply<'t>(&self, parameters: &[Column<'t>], number: u8) -> Column<'t> {
        let number = parameters[0].constant(number.into());
        self.0.as_ref().map_or(number, |kernel| kernel.apply(inputs(number, number, parameters)))
    }
}

family_formula! {
    /// The log-density from the value and the three coefficients.
    Combined[const IS_SHARED: bool]<IS_SHARED> { const SHARED: u16 = if IS_SHARED { VALUE } else { 0 }; }
}

impl<F: Form> Formula<4> for Combined<F, false> {
    #[inline(always)]
    fn quick<R: Real>([x, coefficients @ ..]: [R; 4]) -> R {
        combine(coefficients, F::At::statistics(x))
    }
}

/// The kernels for values that vary, and for a shared one.
pub(super) struct Separated<T>([crate::column::formula::ValuesLoop<T>; 2]);

impl<T: Float> Separated<T> {
    pub const fn of<F: Form>() -> Self {
        Self([
            values_of::<Combined<F, false>, Combined<F, false>, T, 4>(),
            values_of::<Combined<F, false>, Combined<F, true>, T, 4>(),
        ])
    }

    /// The log-density, if the plan computed the last three `tables` and no gradient is wanted. `direct` needs no tables.
    pub fn log_prob<'t>(
        &self,
        parameters: &[Column<'t>],
        tables: &[Column<'t>],
        x: Column<'t>,
        direct: &dyn Fn(&[Column<'t>], Column<'t>) -> Column<'t>,
    ) -> Option<Column<'t>> {
        let is_tracked = x.is_tracked() || parameters.iter().any(|own| own.is_tracked());
        if is_tracked
            || parameters.iter().all(|own| own.shape() == [1, 1])
            || (T::SINGLE && !x.tape().rounds_to_single())
        {
            return None;
        }
        let &[constant, first, second] = tables.last_chunk()?;
        if !(constant.present().is_some() & first.present().is_some() & second.present().is_some()) {
            return None;
        }
        let (tape, inputs) = (x.tape(), [x, constant, first, second]);
        let (shape, own) = (Column::common_shape(inputs), &self.0[usize::from(lone_mask(&inputs) & VALUE != 0)]);
        let (logs, is_unfinished) = own.run_on(&inputs, shape, tape.last_room(shape[0] * shape[1]));
        let logs = tape.column(logs.into_slice(), shape);
        if !is_unfinished {
            return Some(logs);
        }
        let mask = formula!([; logs] => indicator(!is_finite(logs))).sum();
        logs.redone_where(mask, &[parameters, &[x]], |own| Ok(direct(own[0], own[1][0]))).ok()
    }
}
