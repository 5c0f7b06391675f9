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
    let row = normals(&[1000])?;
    ours("categorical sample, one row of 1000", N, || Categorical::from_logits(&row)?.sample(&[N], &mut rng));
    for width in [3, 64] {
        let rows = normals(&[N / width, width])?;
        let categorical = || Categorical::from_logits(&rows);
        let classes = categorical()?.sample(&[], &mut rng)?;
        ours(&format!("categorical sample, rows of {width}"), N, || categorical()?.sample(&[], &mut rng));
        ours(&format!("categorical log_prob, rows of {width}"), N, || categorical()?.log_prob(&classes));
    }

    for dim in [3, 16, 512] {
        let (covariance, points) = (Array2::<f64>::eye(dim) * 0.5 + 0.5, normals(&[N / dim, dim])?);
        let normal = || MultivariateNormal::new(vec![0.0; dim], &covariance);
        ours(&format!("normal log_prob, dimension {dim}"), N, || normal()?.log_prob(&points));
        ours(&format!("normal sample, dimension {dim}"), N, || normal()?.sample(&[N / dim], &mut rng));
    }
    for count in [10, 1000] {
        let (covariance, points) = (Array2::<f64>::eye(1000) * 0.5 + 0.5, normals(&[count, 1000])?);
        ours(&format!("normal log_prob_grad, {count} points of dimension 1000"), points.len(), || {
            MultivariateNormal::new(vec![0.0; 1000], &covariance)?.log_prob_grad(&points)
        });
    }
    let many = Array3::from_shape_fn((100_000, 3, 3), |(k, i, j)| if i == j { 1.0 + k as f64 * 1e-5 } else { 0.5 });
    let points = normals(&[100_000, 3])?;
    ours("normal log_prob, 100000 matrices of 3", 300_000, || MultivariateNormal::new(0.0, &many)?.log_prob(&points));

    for width in [3, 16] {
        let (weights, shape): (Vec<f64>, _) = ((1..=width).map(|j| j as f64).collect(), [N / width]);
        let (dirichlet, multinomial) = (|| Dirichlet::new(&weights), || Multinomial::new(1000, &weights));
        let (shares, counts) = (dirichlet()?.sample(&shape, &mut rng)?, multinomial()?.sample(&shape, &mut rng)?);
        ours(&format!("dirichlet sample, {width} shares"), N, || dirichlet()?.sample(&shape, &mut rng));
        ours(&format!("dirichlet log_prob, {width} shares"), N, || dirichlet()?.log_prob(&shares));
        ours(&format!("multinomial sample, {width} counts"), N, || multinomial()?.sample(&shape, &mut rng));
        ours(&format!("multinomial log_prob, {width} counts"), N, || multinomial()?.log_prob(&counts));
    }
    Ok(())
}
