//! What the operations accept as an array.

use super::Element;
use super::sealed::Sealed;
use crate::engine;
use ndarray::{ArrayBase, ArrayRef, ArrayView1, ArrayViewD, Data, Dimension, aview0, aview1};

/// A scalar, an ndarray array or view, a slice, a `Vec` or `[A; N]`, with elements of type `A`. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{A}`",
    note = "the operands of one call have the same element type; `astype` converts an array",
    note = "nested lists become an array through `ndprob::tensor::from_nested` or `ndarray::array!`"
)]
pub trait ArrayLike<A>: Sealed {
    /// The elements, as a view of any rank.
    fn as_dyn_view(&self) -> ArrayViewD<'_, A>;
}

impl<A: Element> Sealed for A {}

impl<A: Element> ArrayLike<A> for A {
    fn as_dyn_view(&self) -> ArrayViewD<'_, A> {
        aview0(self).into_dyn()
    }
}

macro_rules! containers {
    ($view:path: $([$($parameter:tt)*] $container:ty;)+) => {$(
        impl<A, $($parameter)*> Sealed for $container {}

        impl<A, $($parameter)*> ArrayLike<A> for $container {
            fn as_dyn_view(&self) -> ArrayViewD<'_, A> {
                $view(self).into_dyn()
            }
        }
    )+};
}

containers! { ArrayRef::view:
    [S: Data<Elem = A>, D: Dimension] ArrayBase<S, D, A>;
    [S: Data<Elem = A>, D: Dimension] &ArrayBase<S, D, A>;
    [D: Dimension] &ArrayRef<A, D>;
}

fn view_of_slice<A>(values: &impl AsRef<[A]>) -> ArrayView1<'_, A> {
    aview1(values.as_ref())
}

containers! { view_of_slice:
    [] &[A];
    [] Vec<A>;
    [] &Vec<A>;
    [const N: usize] [A; N];
    [const N: usize] &[A; N];
}

/// The first element that `is_wrong`, described for a message as `[1, 0] is 7`.
pub(super) fn find<A: Element>(view: ArrayViewD<'_, A>, is_wrong: impl Fn(A) -> bool) -> Option<String> {
    engine::first_misfit(engine::Input::new(&view), |x| !is_wrong(x)).map(|(index, x)| format!("{index:?} is {x:?}"))
}
