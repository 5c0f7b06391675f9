//! Allocation that fails with an error.

use crate::Result;
use crate::error::error;

/// An empty vector with room for `capacity` elements.
pub(super) fn reserve<A>(capacity: usize) -> Result<Vec<A>> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(capacity).map_err(|_| error!(TooLarge, "cannot allocate {capacity} elements"))?;
    Ok(vector)
}
