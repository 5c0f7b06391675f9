//! Moments, the entropy and the bounds of the support.

use super::form::{EXTRA, family_formula, inputs, parameters, table_for_each_form};
use super::tails::scalar_quantile;
use super::{Family, Form, Summary};
use crate::Float;
use crate::column::formula::{Careful, values_of};
use crate::column::{Column, Formula, Kernel, Redo};
use crate::law::Statistic::{self, *};
use crate::math::{Level, Real, Side, max, min, select};

/// The statistics that have no gradient.
const PLAIN: [Statistic; 7] = [Mean, Variance, Stddev, Mode, Median, Skewness, Kurtosis];

family_formula! {
    /// The statistic whose place in [`PLAIN`] is the extra input.
    Plain { const USED: u16 = EXTRA | F::PARAMETERS; const VARIED: u16 = 0; }
}

impl<F: Form, const N: usize> Formula<N> for Plain<F> {
    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        let (parameters, statistic) = (parameters(inputs.map(R::get)), PLAIN[inputs[1].get() as usize]);
        let at = F::scalar(parameters);
        R::of(match statistic {
            Mode => min(max(at.mode(), at.support().0), at.support().1),
            Median => scalar_quantile::<F>(parameters, Level::new(0.5, Side::CDF)),
            _ => at.moments().pick(statistic),
        })
    }
}

family_formula! {
    /// The entropy, or else the mean.
    Sloped[const IS_ENTROPY: bool]<IS_ENTROPY> { const USED: u16 = F::PARAMETERS; const VARIED: u16 = F::REAL; const WIDEST: bool = false; }
}

impl<F: Form, const IS_ENTROPY: bool, const N: usize> Formula<N> for Sloped<F, IS_ENTROPY> {
    const REDO: Redo = Redo::Unfinished;

    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        if const { !R::LANE } && F::broken_rule(parameters(inputs.map(R::get))).is_some() {
            return R::of(f64::NAN);
        }
        let at = F::at(parameters(inputs));
        if const { IS_ENTROPY } { at.entropy() } else { at.mean() }
    }
}

pub(super) struct Summaries<T> {
    plain: Kernel<T>,
    entropy: Kernel<T>,
    /// That of a relative of the gamma or the beta distribution, whose terms cancel too much for `f32`.
    precise_entropy: Option<Kernel<f64>>,
    mean: Kernel<T>,
}

table_for_each_form!(Summaries);

impl<T: Float> Summaries<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        let entropy = if const { F::ITERATIVE } {
            Kernel::scalar::<Sloped<F, true>, N>()
        } else {
            Kernel::of::<Sloped<F, true>, N>()
        };
        let precise_entropy =
            if const { F::STANDARD.is_some() } { Some(Kernel::of::<Sloped<F, true>, N>()) } else { None };
        let mean = Kernel::from_careful(Careful::only_slopes::<Sloped<F, false>, N>(), Redo::Never);
        Self { plain: Kernel::scalar::<Plain<F>, N>(), entropy, precise_entropy, mean }
    }

    /// Any statistic but the covariance.
    pub fn apply<'t>(&self, parameters: &[Column<'t>], statistic: Statistic) -> Column<'t> {
        let number = parameters[0].constant(PLAIN.iter().position(|&own| own == statistic).unwrap_or(0) as f64);
        if let (Entropy, Some(kernel)) = (statistic, &self.precise_entropy) {
            return kernel.apply_last(inputs(number, number, parameters));
        }
        let kernel = match statistic {
            Entropy => &self.entropy,
            Mean if parameters.iter().any(|own| own.is_tracked()) => &self.mean,
            _ => &self.plain,
        };
        kernel.apply_last(inputs(number, number, parameters))
    }
}

family_formula! {
    /// The greatest value if the extra input is 1, and otherwise the least.
    Bound { const USED: u16 = EXTRA | F::PARAMETERS; const SHARED: u16 = EXTRA; const VARIED: u16 = F::REAL; const WIDEST: bool = false; }
}

impl<F: Form, const N: usize> Formula<N> for Bound<F> {
    /// In `f64` whatever the lanes are, since their own support may be a rounding narrower.
    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        let (low, high) = F::at(parameters(inputs.map(R::get))).support();
        R::of(if inputs[1] == 1.0 { high } else { low })
    }

    #[inline(always)]
    fn careful<R: Real>(inputs: [R; N]) -> R {
        let (low, high) = F::at(parameters(inputs)).support();
        select(inputs[1] == 1.0, high, low)
    }
}

pub(super) struct Bounds<T>(Kernel<T>);

table_for_each_form!(Bounds);

impl<T: Float> Bounds<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        Self(Kernel {
            values: [Some(values_of::<Bound<F>, Bound<F>, T, N>()), None],
            ..Kernel::scalar::<Bound<F>, N>()
        })
    }

    pub fn apply<'t>(&self, parameters: &[Column<'t>]) -> [Column<'t>; 2] {
        [0.0, 1.0].map(|end| {
            let all = inputs(parameters[0], parameters[0].constant(end), parameters);
            // An infinite bound has no slopes, and most bounds are that.
            let plain = self.0.apply(all[0].tape().detached(all)).collapsed();
            let may_move = all.iter().any(|own| own.is_tracked()) && plain.any(f64::is_finite);
            if may_move { self.0.apply(all) } else { plain }
        })
    }
}
