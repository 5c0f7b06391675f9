//! Element-wise operations on several operands, which broadcast against each other.

use super::array_like::find;
use super::element::{greater_of, lesser_of};
use super::map::{map2, map3, update_runs, update1, update2, update3};
use super::sealed::Sealed;
use super::{ArrayLike, Element, Number};
use crate::Result;
use crate::error::ensure;
use ndarray::{ArrayD, ArrayRef, Dimension};

macro_rules! binary {
    ($($(#[$doc:meta])+ $name:ident<$bound:ident> -> $out:ty = $operation:expr;)+) => {$(
        $(#[$doc])+
        pub fn $name<A: $bound>(a: impl ArrayLike<A>, b: impl ArrayLike<A>) -> Result<ArrayD<$out>> {
            map2(a, b, $operation)
        }
    )+};
}

binary! {
    /// `a + b`.
    ///
    /// ```
    /// use ndprob::ndarray::array;
    ///
    /// assert_eq!(ndprob::tensor::add(array![[10], [20]], [1, 2])?, array![[11, 12], [21, 22]].into_dyn());
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    add<Number> -> A = A::plus;
    /// `a − b`.
    sub<Number> -> A = A::minus;
    /// `a · b`.
    mul<Number> -> A = A::times;
    /// `a / b`. For integers it is NumPy's `floor_divide`.
    div<Number> -> A = A::over;
    /// The greater of each pair, or NaN if either is.
    maximum<Element> -> A = greater_of;
    /// The lesser of each pair, or NaN if either is.
    minimum<Element> -> A = lesser_of;
    /// `a == b`.
    equal<Element> -> bool = |a: A, b: A| a == b;
    /// `a != b`.
    not_equal<Element> -> bool = |a: A, b: A| a != b;
    /// `a < b`.
    less<Element> -> bool = |a: A, b: A| a < b;
    /// `a <= b`.
    less_equal<Element> -> bool = |a: A, b: A| a <= b;
    /// `a > b`.
    greater<Element> -> bool = |a: A, b: A| a > b;
    /// `a >= b`.
    greater_equal<Element> -> bool = |a: A, b: A| a >= b;
}

/// `base` to the power `exponent`. As in NumPy, a negative integer exponent is an error.
pub fn pow<A: Number>(base: impl ArrayLike<A>, exponent: impl ArrayLike<A>) -> Result<ArrayD<A>> {
    check_exponents(&exponent)?;
    map2(base, exponent, A::raised)
}

/// `minimum(maximum(x, low), high)`.
pub fn clamp<A: Element>(x: impl ArrayLike<A>, low: impl ArrayLike<A>, high: impl ArrayLike<A>) -> Result<ArrayD<A>> {
    map3(x, low, high, clamped)
}

/// `x + factor · a · b`.
pub fn addcmul<A: Number>(
    x: impl ArrayLike<A>,
    factor: A,
    a: impl ArrayLike<A>,
    b: impl ArrayLike<A>,
) -> Result<ArrayD<A>> {
    map3(x, a, b, plus_product(factor))
}

/// `x + factor · (a / b)`.
pub fn addcdiv<A: Number>(
    x: impl ArrayLike<A>,
    factor: A,
    a: impl ArrayLike<A>,
    b: impl ArrayLike<A>,
) -> Result<ArrayD<A>> {
    map3(x, a, b, plus_quotient(factor))
}

/// `if_true` where `mask` holds, and `if_false` elsewhere: NumPy's `where`.
pub fn if_else<A: Element>(
    mask: impl ArrayLike<bool>,
    if_true: impl ArrayLike<A>,
    if_false: impl ArrayLike<A>,
) -> Result<ArrayD<A>> {
    map3(mask, if_true, if_false, chosen)
}

/// The operations on several operands, in place. The operands broadcast to the array's shape, and on an error it is
/// unchanged.
pub trait InPlace<A: Element>: Sealed {
    /// [`add`], in place.
    fn add_inplace(&mut self, other: impl ArrayLike<A>) -> Result<()>
    where
        A: Number,
    {
        self.map2_inplace(other, A::plus)
    }

    /// [`sub`], in place.
    fn sub_inplace(&mut self, other: impl ArrayLike<A>) -> Result<()>
    where
        A: Number,
    {
        self.map2_inplace(other, A::minus)
    }

    /// [`mul`], in place.
    fn mul_inplace(&mut self, other: impl ArrayLike<A>) -> Result<()>
    where
        A: Number,
    {
        self.map2_inplace(other, A::times)
    }

    /// [`div`], in place.
    fn div_inplace(&mut self, other: impl ArrayLike<A>) -> Result<()>
    where
        A: Number,
    {
        self.map2_inplace(other, A::over)
    }

    /// [`pow`], in place.
    fn pow_inplace(&mut self, exponent: impl ArrayLike<A>) -> Result<()>
    where
        A: Number,
    {
        check_exponents(&exponent)?;
        self.map2_inplace(exponent, A::raised)
    }

    /// [`maximum`], in place.
    fn maximum_inplace(&mut self, other: impl ArrayLike<A>) -> Result<()> {
        self.map2_inplace(other, greater_of)
    }

    /// [`minimum`], in place.
    fn minimum_inplace(&mut self, other: impl ArrayLike<A>) -> Result<()> {
        self.map2_inplace(other, lesser_of)
    }

    /// [`clamp`], in place.
    fn clamp_inplace(&mut self, low: impl ArrayLike<A>, high: impl ArrayLike<A>) -> Result<()> {
        self.map3_inplace(low, high, clamped)
    }

    /// [`addcmul`], in place.
    fn addcmul_inplace(&mut self, factor: A, a: impl ArrayLike<A>, b: impl ArrayLike<A>) -> Result<()>
    where
        A: Number,
    {
        self.map3_inplace(a, b, plus_product(factor))
    }

    /// [`addcdiv`], in place.
    fn addcdiv_inplace(&mut self, factor: A, a: impl ArrayLike<A>, b: impl ArrayLike<A>) -> Result<()>
    where
        A: Number,
    {
        self.map3_inplace(a, b, plus_quotient(factor))
    }

    /// Takes the element of `values` at each place where `mask` holds.
    fn masked_fill(&mut self, mask: impl ArrayLike<bool>, values: impl ArrayLike<A>) -> Result<()> {
        self.map3_inplace(mask, values, |own, mask, value| chosen(mask, value, own))
    }

    /// Replaces each element `x` by `f(x)`, in parallel.
    fn map1_inplace(&mut self, f: impl Fn(A) -> A + Sync);

    /// Replaces each element `x` by `f(x, b)`, in parallel.
    fn map2_inplace<B: Element>(&mut self, b: impl ArrayLike<B>, f: impl Fn(A, B) -> A + Sync) -> Result<()>;

    /// Replaces each element `x` by `f(x, b, c)`, in parallel.
    fn map3_inplace<B: Element, C: Element>(
        &mut self,
        b: impl ArrayLike<B>,
        c: impl ArrayLike<C>,
        f: impl Fn(A, B, C) -> A + Sync,
    ) -> Result<()>;

    /// Replaces each element `x` by `f(x, b, c, d)`, in parallel.
    fn map4_inplace<B: Element, C: Element, E: Element>(
        &mut self,
        b: impl ArrayLike<B>,
        c: impl ArrayLike<C>,
        d: impl ArrayLike<E>,
        f: impl Fn(A, B, C, E) -> A + Sync,
    ) -> Result<()>;
}

impl<A: Element, D: Dimension> InPlace<A> for ArrayRef<A, D> {
    fn map1_inplace(&mut self, f: impl Fn(A) -> A + Sync) {
        update_runs(self.view_mut().into_dyn(), 0, &|_, tile| {
            crate::simd::dispatch(
                tile,
                #[inline(always)]
                |tile| tile.iter_mut().for_each(|x| *x = f(*x)),
            );
        });
    }

    fn map2_inplace<B: Element>(&mut self, b: impl ArrayLike<B>, f: impl Fn(A, B) -> A + Sync) -> Result<()> {
        update1(self.view_mut().into_dyn(), b.as_dyn_view(), f)
    }

    fn map3_inplace<B: Element, C: Element>(
        &mut self,
        b: impl ArrayLike<B>,
        c: impl ArrayLike<C>,
        f: impl Fn(A, B, C) -> A + Sync,
    ) -> Result<()> {
        update2(self.view_mut().into_dyn(), b.as_dyn_view(), c.as_dyn_view(), f)
    }

    fn map4_inplace<B: Element, C: Element, E: Element>(
        &mut self,
        b: impl ArrayLike<B>,
        c: impl ArrayLike<C>,
        d: impl ArrayLike<E>,
        f: impl Fn(A, B, C, E) -> A + Sync,
    ) -> Result<()> {
        update3(self.view_mut().into_dyn(), b.as_dyn_view(), c.as_dyn_view(), d.as_dyn_view(), f)
    }
}

fn check_exponents<A: Number>(exponents: &impl ArrayLike<A>) -> Result<()> {
    let negative = if A::WHOLE { find(exponents.as_dyn_view(), |exponent| exponent < A::nought()) } else { None };
    ensure!(
        negative.is_none(),
        InvalidValue,
        "exponent{}, but an integer exponent must not be negative",
        negative.unwrap_or_default()
    );
    Ok(())
}

#[inline(always)]
fn clamped<A: Element>(x: A, low: A, high: A) -> A {
    lesser_of(greater_of(x, low), high)
}

#[inline(always)]
fn chosen<A>(mask: bool, if_true: A, if_false: A) -> A {
    if mask { if_true } else { if_false }
}

fn plus_product<A: Number>(factor: A) -> impl Fn(A, A, A) -> A + Sync {
    move |x, a, b| x.plus(factor.times(a).times(b))
}

fn plus_quotient<A: Number>(factor: A) -> impl Fn(A, A, A) -> A + Sync {
    move |x, a, b| x.plus(factor.times(a.over(b)))
}

/// Multiplies a tile by another.
pub(super) fn products<A: Number>(tile: &mut [A], other: &[A]) {
    tile.iter_mut().zip(other).for_each(|(a, &b)| *a = a.times(b));
}

/// Subtracts from a tile another.
pub(super) fn differences<A: Number>(tile: &mut [A], other: &[A]) {
    tile.iter_mut().zip(other).for_each(|(a, &b)| *a = a.minus(b));
}
