//! Families with an event axis. benches/multivariate_peers.py times torch, JAX and SciPy on the same workloads.
//!
//! Times are for each number in the data, and include the constructor.

mod common;

use common::{N, ours};
use ndprob::ndarray::{Array2, Array3};
use ndprob::prelude::*;

fn main() -> ndprob::Result<()> {
    let (mut rng, key) = (ndprob::rng(1), Key::new(1));
    let normals = |shape: &[usize]| Normal::new(0.0, 1.0)?.sample_keyed(shape, key);
    let (rows, row) = (normals(&[N / 64, 64])?, normals(&[1000])?);
    let classes = Categorical::from_logits(&rows)?.sample(&[], &mut rng)?;
    ours("categorical sample, rows of 64", N, || Categorical::from_logits(&rows)?.sample(&[], &mut rng));
    ours("categorical sample, one row of 1000", N, || Categorical::from_logits(&row)?.sample(&[N], &mut rng));
    ours("categorical log_prob, rows of 64", N, || Categorical::from_logits(&rows)?.log_prob(&classes));

    for dim in [16, 512] {
        let (covariance, points) = (Array2::<f64>::eye(dim) * 0.5 + 0.5, normals(&[N / dim, dim])?);
        let normal = || MultivariateNormal::new(vec![0.0; dim], &covariance);
        ours(&format!("normal log_prob, dimension {dim}"), N, || normal()?.log_prob(&points));
        ours(&format!("normal sample, dimension {dim}"), N, || normal()?.sample(&[N / dim], &mut rng));
    }
    let many = Array3::from_shape_fn((100_000, 3, 3), |(k, i, j)| if i == j { 1.0 + k as f64 * 1e-5 } else { 0.5 });
    let points = normals(&[100_000, 3])?;
    ours("normal log_prob, 100000 matrices of 3", 300_000, || MultivariateNormal::new(0.0, &many)?.log_prob(&points));

    let concentration: Vec<f64> = (1..=16).map(f64::from).collect();
    let shares = Dirichlet::new(&concentration)?.sample(&[N / 16], &mut rng)?;
    ours("dirichlet sample", N, || Dirichlet::new(&concentration)?.sample(&[N / 16], &mut rng));
    ours("dirichlet log_prob", N, || Dirichlet::new(&concentration)?.log_prob(&shares));
    ours("multinomial sample", N, || Multinomial::new(1000, &concentration)?.sample(&[N / 16], &mut rng));
    Ok(())
}
