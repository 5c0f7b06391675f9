//! Stick-breaking, between k − 1 numbers and k shares that sum to 1.

use super::{Real, ln, ln_ratio, sigmoid};

/// The logit of each break. The offsets send 0 to the centre of the simplex.
pub(crate) fn breaks<R: Real>(x: &[R]) -> impl Iterator<Item = R> {
    x.iter().enumerate().map(|(i, &own)| own - ln((x.len() - i) as f64))
}

pub(crate) fn break_stick<R: Real>(x: &[R], shares: &mut [R]) {
    let mut rest = R::of(1.0);
    for (slot, logit) in shares.iter_mut().zip(breaks(x)) {
        (*slot, rest) = (rest * sigmoid(logit), rest * sigmoid(-logit));
    }
    shares[x.len()] = rest;
}

/// The inverse of [`break_stick`]. It sums what is left from the end, since one minus the earlier shares would cancel.
pub(crate) fn mend_stick<R: Real>(shares: &[R], x: &mut [R]) {
    let (len, mut rest) = (x.len(), shares[x.len()]);
    for i in (0..len).rev() {
        (x[i], rest) = (ln_ratio(shares[i] * (len - i) as f64, rest), rest + shares[i]);
    }
}
