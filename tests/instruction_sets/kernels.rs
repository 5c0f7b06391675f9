//! The program whose kernels `scalar_kernels.py` reads. It is compiled, and never run.
//!
//! Between them these calls reach each kind of loop, the elementary functions, the common variates, and the incomplete
//! gamma and beta functions.

use ndprob::prelude::*;
use std::hint::black_box;

fn main() -> ndprob::Result<()> {
    let (x, key) = (black_box(&[0.5; 3][..]), Key::new(1));
    let (normal, gamma, poisson) = (Normal::<f64>::new(x, x)?, Gamma::<f64>::new(x, x)?, Poisson::<f64>::new(x)?);
    _ = black_box([
        normal.log_prob(x),
        normal.cdf(x),
        normal.icdf(x),
        normal.sample_keyed(&[], key),
        gamma.log_prob(x),
        gamma.cdf(x),
        gamma.icdf(x),
        gamma.sample_keyed(&[], key),
        poisson.log_prob(x),
        StudentT::new(x, x, x)?.log_prob(x),
    ]);
    _ = black_box([gamma.cdf_grad(x), gamma.entropy_grad()]);
    Ok(())
}
