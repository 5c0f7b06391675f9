//! Log-densities. Every kernel here evaluates one formula, so they all give the same bits.

use super::family::log_prob_anywhere;
use super::form::{EXTRA, VALUE, family_formula, inputs, parameters, table_for_each_form};
use super::separable::{self, Separated};
use super::{Family, Form};
use crate::Float;
use crate::column::formula::{Careful, lone_mask, slopes_of, values_of};
use crate::column::{Column, Formula, Kernel, Redo};
use crate::math::{Lane, Real, nan_unless};
use crate::simd::{Masks, unrolled};

family_formula! {
    /// The terms that depend on few parameters, and so can be computed at their size. A parameter that is not listed
    /// reads as NaN, so a term that does use it has the whole density redone.
    Normalizer {
        const USED: u16 = F::NORMALIZER;
        const VARIED: u16 = F::NORMALIZER & F::REAL;
        const WIDEST: bool = false;
    }
}

impl<F: Form, const N: usize> Formula<N> for Normalizer<F> {
    const REDO: Redo = Redo::Never;

    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        log_normalizer(F::at(parameters(inputs)))
    }
}

/// The normaliser, in the separated form if the family has one.
#[inline(always)]
pub(super) fn log_normalizer<R: Real, A: Family<R>>(at: A) -> R {
    if const { A::SEPARABLE } { at.separable_normalizer() } else { at.log_normalizer() }
}

/// The log-density in a lane, given that normaliser. It is NaN outside the support.
#[inline(always)]
pub(super) fn log_prob<R: Real, A: Family<R>>(at: A, x: R, normalizer: R) -> R {
    if const { A::SEPARABLE } {
        separable::combine(at.coefficients(normalizer), A::statistics(x))
    } else {
        nan_unless(at.contains(x), at.log_kernel(x) + normalizer)
    }
}

family_formula! {
    /// The log-density, whose extra input is the normaliser if that is a step of its own. The loop may take `SHARED` as
    /// the same for every element: 1 for the normaliser's parameters, and 2 for all.
    Density[const SHARED: u8]<SHARED> {
        const USED: u16 = VALUE | F::PARAMETERS | if F::NORMALIZER == 0 { 0 } else { EXTRA };
        const VARIED: u16 = Self::USED & (F::REAL_VALUE | EXTRA | F::REAL);
        const SHARED: u16 = Self::USED & match SHARED {
            0 => 0,
            1 if F::NORMALIZER != 0 => EXTRA | F::NORMALIZER,
            _ => EXTRA | F::PARAMETERS,
        };
    }
}

impl<F: Form, const N: usize> Formula<N> for Density<F, 0> {
    const REDO: Redo = Redo::Unfinished;

    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        let at = F::at(parameters(inputs));
        log_prob(at, inputs[0], if const { F::NORMALIZER == 0 } { log_normalizer(at) } else { inputs[1] })
    }

    #[inline(always)]
    fn careful<R: Real>(inputs: [R; N]) -> R {
        log_prob_anywhere(F::at(parameters(inputs)), inputs[0])
    }
}

family_formula! {
    /// The log-density with its normaliser, for parameters as large as the values. One loop computes while it waits for
    /// memory, where two would do one and then the other.
    Whole { const USED: u16 = VALUE | F::PARAMETERS; const VARIED: u16 = F::REAL_VALUE | F::REAL; }
}

impl<F: Form, const N: usize> Formula<N> for Whole<F> {
    const REDO: Redo = Redo::Unfinished;

    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        let mut listed = inputs;
        unrolled!(k < N, { listed[k] = if F::NORMALIZER >> k & 1 == 1 { inputs[k] } else { R::of(f64::NAN) } });
        log_prob(F::at(parameters(inputs)), inputs[0], log_normalizer(F::at(parameters(listed))))
    }
}

family_formula! {
    /// A separable family's log-density, in the form that does not cancel.
    Stable { const USED: u16 = VALUE | F::PARAMETERS; const VARIED: u16 = Whole::<F>::VARIED; const WIDEST: bool = false; }
}

impl<F: Form, const N: usize> Formula<N> for Stable<F> {
    const REDO: Redo = Redo::Unfinished;

    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        let at = F::at(parameters(inputs));
        nan_unless(at.contains(inputs[0]), at.log_kernel(inputs[0]) + at.log_normalizer())
    }
}

/// The kernel of a normaliser that is a step of its own.
pub(super) struct Normalizers<T>(pub Option<Kernel<T>>);

table_for_each_form!(Normalizers);

impl<T: Float> Normalizers<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        if const { F::NORMALIZER == 0 } {
            return Self(None);
        }
        let careful = Careful::unneeded(F::NORMALIZER, Normalizer::<F>::VARIED);
        let slopes = if const { Normalizer::<F>::VARIED == 0 } {
            None
        } else {
            Some(slopes_of::<Normalizer<F>, Normalizer<F>, T, N>())
        };
        let values = Some(values_of::<Normalizer<F>, Normalizer<F>, T, N>());
        Self(Some(Kernel { careful, redo: Redo::Never, values: [values, None], slopes: [slopes, None] }))
    }

    #[inline]
    pub fn apply<'t>(&self, parameters: &[Column<'t>]) -> Column<'t> {
        self.0.as_ref().map_or(parameters[0], |kernel| kernel.apply(inputs(parameters[0], parameters[0], parameters)))
    }
}

/// Gives the code of the normaliser and of the density for a few numbers.
#[cfg(feature = "model")]
pub(super) struct ShortDensities;

#[cfg(feature = "model")]
impl super::Visitor for ShortDensities {
    type Output = [Option<crate::simd::short::ShortCode>; 2];

    fn visit<F: Form, const N: usize>(self) -> Self::Output {
        use crate::{column::formula::Quick, simd::short::ShortCode};
        const {
            let normalizer = ShortCode::of::<Quick<Normalizer<F>>, Normalizer<F>, N>();
            [
                if F::NORMALIZER == 0 { None } else { Some(normalizer) },
                Some(ShortCode::of::<Quick<Density<F, 0>>, Density<F, 0>, N>()),
            ]
        }
    }
}

pub(super) struct Densities<T> {
    pub normalizer: Normalizers<T>,
    /// For any parameters, for a shared normaliser, and for parameters that are all shared, each with the mask of the
    /// inputs that must be shared.
    pub kernels: [(Kernel<T>, u16); 3],
    /// The first of those with the normaliser in its loop.
    pub whole: Option<Kernel<T>>,
    separated: Option<Separated<T>>,
}

table_for_each_form!(Densities);

impl<T: Float> Densities<T> {
    pub const fn of<F: Form, const N: usize>() -> Self {
        let mut any = Kernel::of::<Density<F, 0>, N>();
        let separated = if const { F::At::<Lane<T>>::SEPARABLE } {
            any.values[1] = Some(values_of::<Stable<F>, Stable<F>, T, N>());
            any.slopes[1] = Some(slopes_of::<Stable<F>, Stable<F>, T, N>());
            Some(Separated::of::<F>())
        } else {
            None
        };
        let mut regression = any;
        if const { Density::<F, 0>::VARIED != 0 } {
            regression.slopes[0] = Some(slopes_of::<Density<F, 0>, Density<F, 1>, T, N>());
        }
        let mut constant = regression;
        constant.values[0] = Some(values_of::<Density<F, 0>, Density<F, 2>, T, N>());
        let kernels = [(any, 0), (regression, Density::<F, 1>::SHARED), (constant, Density::<F, 2>::SHARED)];
        let whole = if const { F::NORMALIZER == 0 } {
            None
        } else {
            let mut whole = any;
            (whole.careful.used, whole.careful.varied) = (Whole::<F>::USED, Whole::<F>::VARIED);
            whole.values[0] = Some(values_of::<Whole<F>, Whole<F>, T, N>());
            whole.slopes[0] =
                if const { Whole::<F>::VARIED == 0 } { None } else { Some(slopes_of::<Whole<F>, Whole<F>, T, N>()) };
            Some(whole)
        };
        Self { normalizer: Normalizers::of::<F, N>(), kernels, whole, separated }
    }

    /// The quickest kernel for inputs of which those in `shared` are one number.
    #[inline]
    pub fn kernel(&self, shared: u16) -> &Kernel<T> {
        &self.kernels.iter().rfind(|(_, needed)| needed & !shared == 0).unwrap_or(&self.kernels[0]).0
    }

    /// The kernel that includes the normaliser, if each value has a normaliser of its own.
    #[inline]
    fn whole_for<'t>(&self, parameters: &[Column<'t>], x: Column<'t>) -> Option<&Kernel<T>> {
        let (whole, used) = (self.whole.as_ref()?, self.normalizer.0.as_ref()?.careful.used);
        let shape = Column::common_shape(parameters.iter().copied().chain([x]));
        let is_full = |(k, own): (u16, &Column<'_>)| used >> k & 1 == 1 && own.shape() == shape;
        (shape != [1, 1] && (2..).zip(parameters).any(is_full)).then_some(whole)
    }

    /// `tables` are the slots after the parameters: any normaliser, and then any coefficients.
    pub fn log_prob<'t>(&self, parameters: &[Column<'t>], tables: &[Column<'t>], x: Column<'t>) -> Column<'t> {
        let direct = |parameters: &[Column<'t>], normalizer: Option<Column<'t>>, x| {
            if normalizer.is_none()
                && let Some(whole) = self.whole_for(parameters, x)
            {
                return whole.apply_last(inputs(x, x, parameters));
            }
            let inputs = inputs(x, normalizer.unwrap_or_else(|| self.normalizer.apply(parameters)), parameters);
            self.kernel(lone_mask(inputs)).apply_last(inputs)
        };
        let from_tables = self
            .separated
            .as_ref()
            .and_then(|separated| separated.log_prob(parameters, tables, x, &|own, x| direct(own, None, x)));
        from_tables
            .unwrap_or_else(|| direct(parameters, self.normalizer.0.as_ref().and_then(|_| tables[0].present()), x))
    }
}
