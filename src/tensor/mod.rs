//! The array operations that ndarray lacks.

mod array_like;
mod element;
mod storage;
mod view;

pub use array_like::ArrayLike;
pub use element::{Element, Number};
pub use view::{Views, select, select_mut, squeeze};

/// The extension traits, without their names.
pub(crate) mod prelude {
    pub use super::Views as _;
}

mod sealed {
    /// Keeps other crates from implementing this module's traits.
    pub trait Sealed {}

    impl<A, D> Sealed for ndarray::ArrayRef<A, D> {}
}
