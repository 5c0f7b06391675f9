//! Conversions among element types.

use super::element::Value;
use super::sealed::Sealed;
use super::{Element, map, storage};
use crate::Result;
use crate::error::error;
use ndarray::{Array, ArrayD, ArrayRef, ArrayViewD, Dimension};

/// Checked conversions among bool, the integers, `f32` and `f64`.
///
/// ```
/// use ndprob::ndarray::array;
/// use ndprob::tensor::Cast;
///
/// assert_eq!(array![1.9, -2.5].astype::<i32>()?, array![1, -2]);
/// assert!(array![300].astype::<u8>().is_err());
/// assert!(array![1.9].astype_exact::<i32>().is_err());
/// # Ok::<(), ndprob::Error>(())
/// ```
pub trait Cast<D>: Sealed {
    /// Converts as NumPy does: to the nearest float, towards 0 for an integer, and to `true` unless 0. A value outside
    /// the range of `B` is an error, as is NaN or an infinity for an integer.
    fn astype<B: Element>(&self) -> Result<Array<B, D>>;

    /// Converts, or gives an error if that would change any value.
    fn astype_exact<B: Element>(&self) -> Result<Array<B, D>>;
}

impl<A: Element, D: Dimension> Cast<D> for ArrayRef<A, D> {
    fn astype<B: Element>(&self) -> Result<Array<B, D>> {
        convert(self.view().into_dyn(), B::from_value, "").map(storage::ranked)
    }

    fn astype_exact<B: Element>(&self) -> Result<Array<B, D>> {
        convert(self.view().into_dyn(), B::from_exact, " exactly").map(storage::ranked)
    }
}

fn convert<A: Element, B: Element>(
    array: ArrayViewD<'_, A>,
    rule: impl Fn(Value) -> Option<B> + Sync,
    manner: &str,
) -> Result<ArrayD<B>> {
    match super::array_like::find(array.view(), |x| rule(x.value()).is_none()) {
        Some(misfit) => Err(error!(InvalidValue, "element{misfit}, which {} cannot hold{manner}", B::TYPE)),
        None => map::map1(array, |x: A| rule(x.value()).unwrap_or_default()),
    }
}
