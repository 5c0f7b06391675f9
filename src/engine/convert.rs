//! The types that may be passed as a parameter or a value.

use super::Operand;
use super::gather::{Cast, Gather};
use super::operand::INLINE;
use super::walk::row_major;
use crate::error::error;
use crate::shape::{Shape, checked_size, per_axis, unravel};
use crate::{Float, Result};
use ndarray::{ArcArray, Array, ArrayBase, ArrayRef, ArrayView, CowArray, Data, Dimension};
use std::sync::Arc;

/// A parameter or a value: a scalar, an ndarray array or view of any rank and strides, a slice, a `Vec`, or a
/// (nested) `[T; N]`.
///
/// References are borrowed and owned values are kept. The elements are `T`, or integers or `bool`s that `T` holds
/// exactly. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read as an array of `{T}`",
    note = "pass a scalar, an array, a view, a slice or a Vec, whose elements are `{T}`, integers or bools",
    note = "f32 and f64 do not mix in one call; convert one of them first"
)]
pub trait IntoOperand<'a, T: Float>: Sealed<T> {
    /// Erases the type. It fails on an integer that `T` cannot hold exactly.
    fn into_operand(self) -> Result<Operand<'a, T>>;

    #[doc(hidden)]
    #[inline(always)]
    fn as_simple(&self) -> Option<Simple<'a, T>> {
        None
    }
}

/// The commonest kinds of argument, which fit in registers. An argument's type tells the compiler which it may be.
#[derive(Clone, Copy)]
pub enum Simple<'a, T> {
    Number(T),
    Vector(&'a [T]),
}

impl<'a, T: Float> Simple<'a, T> {
    #[inline(always)]
    fn of_items<E: Nested<T>>(items: &'a [E]) -> Option<Self> {
        E::Leaf::as_floats(E::flatten(items)).filter(|_| E::IS_LEAF).map(Self::Vector)
    }

    #[inline(always)]
    fn of_view<E: Element<T>, D: Dimension>(view: ArrayView<'a, E, D>) -> Option<Self> {
        if const { matches!(D::NDIM, Some(1)) } { E::as_floats(view.to_slice()?).map(Self::Vector) } else { None }
    }

    #[inline(always)]
    pub(crate) fn operand(self) -> Operand<'a, T> {
        match self {
            Self::Number(value) => Operand::scalar(value),
            // SAFETY: the slice is borrowed for `'a`.
            Self::Vector(values) => unsafe {
                Operand::from_parts(values.as_ptr().cast(), (Shape::new(&[values.len()]), per_axis(&[1])), None, None)
            },
        }
    }
}

pub trait Sealed<T> {
    /// The elements, if they lie in row-major order and are `T`. The shortest calls use it to skip building an operand.
    #[inline(always)]
    fn as_row(&self) -> Option<&[T]> {
        None
    }
}

/// An element that can be read as `T`.
#[diagnostic::on_unimplemented(
    message = "elements of type `{Self}` cannot be read as `{T}`",
    note = "f32 and f64 do not mix in one call; convert one of them first"
)]
pub trait Element<T>: Copy + Send + Sync + std::fmt::Debug + 'static {
    /// Whether some values of this type do not fit `T`.
    const MAY_ROUND: bool = false;

    /// The nearest `T`.
    fn to_float(self) -> T;

    /// Whether `T` holds this value.
    fn fits(self) -> bool {
        true
    }

    /// The same slice, if this type is `T`.
    #[inline(always)]
    fn as_floats(_: &[Self]) -> Option<&[T]> {
        None
    }

    /// The conversion for memory that holds this type, and the type's size.
    fn foreign() -> Option<(Gather<T>, usize)>;
}

/// An [`Element`], or fixed-size arrays of one to any depth.
#[diagnostic::on_unimplemented(
    message = "elements of type `{Self}` cannot be read as `{T}`",
    note = "f32 and f64 do not mix in one call; convert one of them first",
    note = "nested Vecs may be ragged; turn them into an array with `ndprob::tensor::from_nested`"
)]
pub trait Nested<T>: Copy + Send + Sync + 'static {
    /// The innermost type.
    type Leaf: Element<T>;
    /// Whether that is this type.
    const IS_LEAF: bool = false;

    /// Appends the lengths of the array levels.
    fn push_axes(_shape: &mut Shape) {}

    /// The leaves in row-major order.
    fn flatten(items: &[Self]) -> &[Self::Leaf];
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct AsFloat<E>(E);

impl<T, E: Element<T>> Cast<T> for AsFloat<E> {
    #[inline(always)]
    fn cast(self) -> T {
        self.0.to_float()
    }
}

impl<T: Float> Element<T> for T {
    #[inline(always)]
    fn to_float(self) -> T {
        self
    }

    #[inline(always)]
    fn as_floats(values: &[T]) -> Option<&[T]> {
        Some(values)
    }

    #[inline(always)]
    fn foreign() -> Option<(Gather<T>, usize)> {
        None
    }
}

/// Implements `IntoOperand` and its seal.
macro_rules! operand {
    ([$($generics:tt)*] $type:ty, |$value:ident| $body:expr $(, row: $row:expr)? $(, simple: $simple:expr)?) => {
        impl<'a, T: Float, $($generics)*> Sealed<T> for $type {
            $(
                #[inline(always)]
                fn as_row(&self) -> Option<&[T]> {
                    let $value = self;
                    $row
                }
            )?
        }

        impl<'a, T: Float, $($generics)*> IntoOperand<'a, T> for $type {
            #[inline(always)]
            fn into_operand(self) -> Result<Operand<'a, T>> {
                let $value = self;
                $body
            }
            $(
                #[inline(always)]
                fn as_simple(&self) -> Option<Simple<'a, T>> {
                    let $value = self;
                    $simple
                }
            )?
        }
    };
}

// One blanket impl for floats and one per integer type: an impl each for f32 and f64 would stop literals inferring.
macro_rules! scalar {
    ($($type:ty),+) => {$(
        impl<T: Float> Nested<T> for $type {
            type Leaf = Self;
            const IS_LEAF: bool = true;

            #[inline]
            fn flatten(items: &[Self]) -> &[Self] {
                items
            }
        }

        operand!([] $type, |value| check_fit::<T, _>([&value], &[]).map(|()| Operand::scalar(value.to_float())),
            simple: Element::<T>::fits(*value).then(|| Simple::Number(value.to_float())));
        operand!([] &$type, |value| (*value).into_operand(), simple: (**value).as_simple());
    )+};
}

macro_rules! whole_number {
    ($($type:ty),+) => {$(
        impl<T: Float> Element<T> for $type {
            const MAY_ROUND: bool = size_of::<Self>() >= size_of::<T>();

            #[inline(always)]
            fn to_float(self) -> T {
                T::narrow(if size_of::<Self>() == 1 { f64::from(self as i16) } else { self as i128 as f64 })
            }

            #[inline(always)]
            fn fits(self) -> bool {
                let size = (self as i128).unsigned_abs() as u64;
                size.leading_zeros() + size.trailing_zeros() >= 64 - if T::SINGLE { 24 } else { 53 }
            }

            fn foreign() -> Option<(Gather<T>, usize)> {
                Some((Gather::from::<AsFloat<Self>>(), size_of::<Self>()))
            }
        }

        scalar!($type);
    )+};
}

scalar!(T);
whole_number!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl<T: Float, E: Nested<T>, const N: usize> Nested<T> for [E; N] {
    type Leaf = E::Leaf;

    #[inline]
    fn push_axes(shape: &mut Shape) {
        shape.0.push(N);
        E::push_axes(shape);
    }

    #[inline]
    fn flatten(items: &[Self]) -> &[E::Leaf] {
        E::flatten(items.as_flattened())
    }
}

#[inline(always)]
fn check_fit<'e, T: Float, E: Element<T>>(elements: impl IntoIterator<Item = &'e E>, shape: &[usize]) -> Result<()> {
    let Some((at, value)) =
        E::MAY_ROUND.then(|| elements.into_iter().enumerate().find(|(_, value)| !value.fits())).flatten()
    else {
        return Ok(());
    };
    let place = if shape.is_empty() { String::new() } else { format!(" at {:?}", unravel(at, shape)) };
    Err(error!(InvalidValue, "the integer {value:?}{place} cannot be held exactly in {}", T::NAME))
}

type Owner = Option<Arc<dyn Send + Sync>>;

/// # Safety
/// The elements must stay unchanged for `'a`, or for as long as `owner` lives.
#[inline(always)]
unsafe fn from_array<'a, T: Float, E: Element<T>, D: Dimension>(
    array: &ArrayRef<E, D>,
    owner: Owner,
) -> Result<Operand<'a, T>> {
    checked_size(array.shape())?;
    if E::MAY_ROUND {
        let mut distinct = array.view();
        distinct.slice_each_axis_inplace(|axis| (..if axis.stride == 0 { axis.len.min(1) } else { axis.len }).into());
        check_fit(&distinct, distinct.shape())?;
    }
    let layout = (Shape::new(array.shape()), per_axis(array.strides()));
    // SAFETY: the parts are the array's own, and the caller keeps its elements alive.
    Ok(unsafe { Operand::from_parts(array.as_ptr().cast(), layout, E::foreign(), owner) })
}

#[inline]
fn nested_shape<T, E: Nested<T>>(items: &[E]) -> Result<Shape> {
    let mut shape = Shape::new(&[items.len()]);
    E::push_axes(&mut shape);
    checked_size(&shape).map(|_| shape)
}

/// # Safety
/// As for [`from_array`].
#[inline]
unsafe fn from_items<'a, T: Float, E: Nested<T>>(items: &[E], owner: Owner) -> Result<Operand<'a, T>> {
    let (shape, leaves) = (nested_shape(items)?, E::flatten(items));
    check_fit(leaves, &shape)?;
    let strides = row_major(&shape);
    // SAFETY: the leaves lie in row-major order, and the caller keeps them alive.
    Ok(unsafe { Operand::from_parts(leaves.as_ptr().cast(), (shape, strides), E::Leaf::foreign(), owner) })
}

operand!([] Operand<'a, T>, |operand| Ok(operand));
operand!([] &Operand<'a, T>, |operand| Ok(operand.clone()));
operand!([E: Nested<T>] &'a [E], |items| {
    // SAFETY: the slice is borrowed for `'a`.
    unsafe { from_items(items, None) }
}, row: E::Leaf::as_floats(E::flatten(items)), simple: Simple::of_items(items));
operand!([E: Nested<T>] &'a Vec<E>, |items| items.as_slice().into_operand(),
    row: E::Leaf::as_floats(E::flatten(&items[..])), simple: Simple::of_items(items));
operand!([E: Nested<T>, const N: usize] &'a [E; N], |items| items.as_slice().into_operand(),
    row: E::Leaf::as_floats(E::flatten(&items[..])), simple: Simple::of_items(*items));
operand!([E: Nested<T>] Vec<E>, |items| {
    let items = Arc::new(items);
    // SAFETY: the `Arc` keeps the vector alive and shared.
    unsafe { from_items(&items, Some(items.clone())) }
});
operand!([E: Nested<T>, const N: usize] [E; N], |items| {
    let (shape, leaves) = (nested_shape(&items)?, E::flatten(&items));
    if leaves.len() > INLINE {
        return items.to_vec().into_operand();
    }
    check_fit(leaves, &shape)?;
    Ok(Operand::small(std::array::from_fn(|i| leaves.get(i).map_or(T::zero(), |leaf| leaf.to_float())), shape))
});
operand!([E: Element<T>, D: Dimension] &'a ArrayRef<E, D>, |array| {
    // SAFETY: the array is borrowed for `'a`.
    unsafe { from_array(array, None) }
}, row: E::as_floats(array.as_slice()?), simple: Simple::of_view(array.view()));
operand!([E: Element<T>, S: Data<Elem = E>, D: Dimension] &'a ArrayBase<S, D, E>, |array| (&**array).into_operand(),
    row: E::as_floats(array.as_slice()?), simple: Simple::of_view(array.view()));
operand!([E: Element<T>, D: Dimension] ArrayView<'a, E, D>, |view| {
    // SAFETY: the view borrows its elements for `'a`.
    unsafe { from_array(&view, None) }
}, row: E::as_floats(view.as_slice()?), simple: Simple::of_view(view.clone()));
operand!([E: Element<T>, D: Dimension + 'static] Array<E, D>, |array| array.into_shared().into_operand());
operand!([E: Element<T>, D: Dimension + 'static] ArcArray<E, D>, |array| {
    let array = Arc::new(array);
    // SAFETY: the `Arc` keeps a share of the elements, so any other holder copies them before it writes.
    unsafe { from_array(&array, Some(array.clone())) }
});
operand!([E: Element<T>, D: Dimension + 'static] CowArray<'a, E, D>, |array| match array.try_into_owned_nocopy() {
    Ok(owned) => owned.into_operand(),
    // SAFETY: this is a view, which borrows its elements for `'a`.
    Err(view) => unsafe { from_array(&view, None) },
});

/// A tuple of one to eight [`IntoOperand`]s.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of scalars and arrays of `{T}`",
    note = "write `(a, b)`, or `(a,)` for one, with at most eight members"
)]
pub trait Operands<'a, T: Float, const N: usize> {
    /// Converts each member.
    fn into_operands(self) -> Result<[Operand<'a, T>; N]>;
}

macro_rules! tuples {
    ($($count:literal: $($member:ident)+;)+) => {$(
        impl<'a, T: Float, $($member: IntoOperand<'a, T>),+> Operands<'a, T, $count> for ($($member,)+) {
            #[allow(non_snake_case)]
            fn into_operands(self) -> Result<[Operand<'a, T>; $count]> {
                let ($($member,)+) = self;
                Ok([$($member.into_operand()?),+])
            }
        }
    )+};
}

impl<'a, T: Float> Operands<'a, T, 0> for () {
    fn into_operands(self) -> Result<[Operand<'a, T>; 0]> {
        Ok([])
    }
}

tuples!(1: A; 2: A B; 3: A B C; 4: A B C D; 5: A B C D E; 6: A B C D E F; 7: A B C D E F G; 8: A B C D E F G H;);
