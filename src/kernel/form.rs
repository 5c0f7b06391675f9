//! What [`family!`](crate::family!) declares, and how its formulas see their inputs.

use super::{Family, Summary};
use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::Operand;
use crate::math::Real;
use crate::math::special::Standard;
use crate::simd::unrolled;
use crate::{Float, Result};

/// The most parameters that a family may have.
pub const MAX_PARAMETERS: usize = 5;

/// One element's parameters. Places past the family's own hold anything.
pub(super) type Row<A> = [A; MAX_PARAMETERS];

/// What one constructor takes.
pub struct Spec {
    pub family: &'static str,
    pub constructor: &'static str,
    pub parameters: &'static [(&'static str, Domain)],
    /// For each rule that relates parameters, the one to blame and the rule in words.
    pub rules: &'static [(&'static str, &'static str)],
}

impl Spec {
    /// A bit for each parameter that is among `names`.
    pub(super) const fn mask(&self, names: &[&str]) -> u16 {
        let (mut mask, mut pair) = (0, 0);
        while pair < self.parameters.len() * names.len() {
            let (index, name) = (pair / names.len(), names[pair % names.len()]);
            if self.parameters[index].0.as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
                mask |= 1 << index;
            }
            pair += 1;
        }
        mask
    }

    /// A bit for each parameter that has a gradient.
    const fn real_mask(&self) -> u16 {
        let (mut mask, mut index) = (0, 0);
        while index < self.parameters.len() {
            mask |= (!self.parameters[index].1.is_whole() as u16) << index;
            index += 1;
        }
        mask
    }
}

/// A formula's inputs are the value, one extra number, and then the parameters. These are the first two's bits in a mask.
pub(super) const VALUE: u16 = 1;
pub(super) const EXTRA: u16 = 2;

/// One constructor of a family.
pub trait Form: 'static {
    const SPEC: &'static Spec;
    type At<R: Real>: Family<R>;
    /// `At<f64>`, named apart for its further bound.
    type Scalar: Summary;

    fn at<R: Real>(parameters: Row<R>) -> Self::At<R>;

    fn scalar(parameters: Row<f64>) -> Self::Scalar;

    /// The first of the spec's rules that does not hold.
    fn broken_rule<R: Real>(parameters: Row<R>) -> Option<usize>;

    const DISCRETE: bool = <Self::At<f64> as Family<f64>>::DISCRETE;
    /// Whether a draw may equal the least value.
    const REACHES_END: bool = Self::DISCRETE || <Self::At<f64> as Family<f64>>::ATOM;
    const ITERATIVE: bool = <Self::At<f64> as Family<f64>>::ITERATIVE;
    /// The variable that gives the slopes of the tails.
    const SLOPED_STANDARD: Option<Standard> = <Self::At<f64> as Family<f64>>::STANDARD;
    /// That which gives tails and quantiles too. A count's must stay scalar, since its quantiles search the very same tails.
    const STANDARD: Option<Standard> = if Self::DISCRETE { None } else { Self::SLOPED_STANDARD };
    /// The bits of the parameters among a formula's inputs.
    const PARAMETERS: u16 = ((1 << Self::SPEC.parameters.len()) - 1) << 2;
    /// Those that have slopes.
    const REAL: u16 = Self::SPEC.real_mask() << 2;
    /// Those that the normaliser uses.
    const NORMALIZER: u16 = Self::SPEC.mask(<Self::At<f64> as Family<f64>>::NORMALIZER_USES) << 2;
    /// The value's bit, if it has a slope.
    const REAL_VALUE: u16 = if Self::DISCRETE { 0 } else { VALUE };
}

/// Something to do with a constructor whose formulas have `N` inputs.
pub trait Visitor {
    type Output;

    fn visit<F: Form, const N: usize>(self) -> Self::Output;
}

/// A type that [`family!`](crate::family!) declared.
pub trait Declared: 'static {
    const SPECS: &'static [&'static Spec];

    fn visit<V: Visitor>(constructor: usize, visitor: V) -> V::Output;
}

/// Such a type that borrows nothing, in any float.
pub trait OfScalars: Sized {
    type Float: Float;
    type Declared: Declared;

    /// There must be an operand for each parameter.
    fn from_operands(constructor: usize, operands: &[Operand<'static, Self::Float>]) -> Result<Self>;
}

/// The parameters, which follow the first two inputs.
#[inline(always)]
pub(super) fn parameters<A: Copy, const N: usize>(inputs: [A; N]) -> Row<A> {
    let mut row = [inputs[0]; MAX_PARAMETERS];
    unrolled!(k < N, { row[k.saturating_sub(2) % MAX_PARAMETERS] = inputs[k] });
    row
}

/// The inputs of a formula. Only as many as it has are meaningful.
#[inline]
pub(super) fn inputs<'t>(value: Column<'t>, extra: Column<'t>, parameters: &[Column<'t>]) -> &'t [Column<'t>] {
    let own = |k: usize| if k == 1 { extra } else { parameters.get(k.wrapping_sub(2)).copied().unwrap_or(value) };
    value.tape().arena.list(2 + parameters.len(), own)
}

/// Declares a formula of a family, with its masks.
macro_rules! family_formula {
    ($(#[$meta:meta])* $name:ident$([$($generics:tt)+])?$(<$($argument:ident),+>)? { $($masks:tt)* }) => {
        $(#[$meta])*
        struct $name<F $(, $($generics)+)?>(std::marker::PhantomData<F>);

        impl<F: super::Form $(, $($generics)+)?> crate::simd::Masks for $name<F $(, $($argument),+)?> {
            type Home = F;
            $($masks)*
        }
    };
}
pub(super) use family_formula;

/// Declares a [`Visitor`] that gives a constant table for the constructor.
macro_rules! table_for_each_form {
    ($table:ident) => {
        impl<T: crate::Float> super::Visitor for std::marker::PhantomData<$table<T>> {
            type Output = &'static $table<T>;

            #[inline(always)]
            fn visit<F: super::Form, const N: usize>(self) -> Self::Output {
                const { &$table::of::<F, N>() }
            }
        }
    };
}
pub(super) use table_for_each_form;
