//! Pathwise derivatives, gradients of tails and entropies, and transforms of vectors. `gradients_peers.py` has the same ones.

mod common;

use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;

const N: usize = 1 << 16;

fn between(low: f64, high: f64, shape: &[usize], seed: u64) -> ndprob::Result<ArrayD<f64>> {
    Uniform::new(low, high)?.sample_keyed(shape, Key::new(seed))
}

fn pathwise(name: &str, d: impl ndprob::Distribution, weights: &ArrayD<f64>) {
    common::ours(&format!("draws and their gradient/{name}"), N, || d.rsample_keyed(&[], Key::new(1))?.grad(weights));
}

fn main() -> ndprob::Result<()> {
    let (a, b) = (between(1.0, 10.0, &[N], 1)?, between(0.5, 2.0, &[N], 2)?);
    let (x, rows) = (between(0.1, 10.0, &[N], 3)?, between(0.5, 3.0, &[N / 8, 8], 4)?);
    let (normal, gamma, beta) = (Normal::new(&a, &b)?, Gamma::new(&a, &b)?, Beta::new(&a, &b)?);
    pathwise("gamma", gamma.clone(), &x);
    pathwise("beta", beta.clone(), &x);
    pathwise("dirichlet-8", Dirichlet::new(&rows)?, &rows);
    common::ours("log_prob_grad/normal", N, || normal.log_prob_grad(&x));
    common::ours("log_prob_grad/gamma", N, || gamma.log_prob_grad(&x));
    common::ours("cdf_grad/gamma", N, || gamma.cdf_grad(&x));
    common::ours("entropy_grad/beta", N, || beta.entropy_grad());

    let maps = [
        ("stick-breaking-9", Transform::stick_breaking(), 8),
        ("correlation-cholesky-5", Transform::correlation_cholesky(), 10),
    ];
    for (name, map, len) in maps {
        let free = between(-1.0, 1.0, &[N / len, len], 5)?;
        let upstream = map.forward(&free)?;
        common::ours(&format!("forward/{name}"), N, || map.forward(&free));
        common::ours(&format!("forward_grad/{name}"), N, || map.forward_grad(&free, &upstream));
    }
    Ok(())
}
