//! Bisection over the floats themselves.

/// The float halfway between two others by count, so that 64 halvings close any bracket. It is `low` for neighbours.
pub(crate) fn middle_float(low: f64, high: f64) -> f64 {
    // Flipping the magnitude of a negative float orders the bits as the values are, and is its own inverse.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let (low, high) = (flip(low.to_bits() as i64), flip(high.to_bits() as i64));
    f64::from_bits(flip((low >> 1) + (high >> 1) + (low & high & 1)) as u64)
}

/// The least float in `(low, high]` that passes a test which `high` is taken to pass.
pub(crate) fn first_float(mut low: f64, mut high: f64, passes: &dyn Fn(f64) -> bool) -> f64 {
    loop {
        let middle = middle_float(low, high);
        if middle.to_bits() == low.to_bits() {
            return high;
        }
        *(if passes(middle) { &mut high } else { &mut low }) = middle;
    }
}
