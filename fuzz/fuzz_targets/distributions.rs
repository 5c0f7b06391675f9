//! No constructor or method panics, and no result depends on strides. A few families stand for each kind of kernel.

#![no_main]

use ndprob::ndarray::{Array1, ArrayD, ArrayViewD};
use ndprob::prelude::*;
use ndprob::{Gradient, Result};
use ndprob_fuzz::{Choices, Strided, assert_agree};

/// Larger jobs are valid, and only slow.
const LARGEST_JOB: usize = 50_000;

fn family<'a>(c: &mut Choices, [p, q, r]: [ArrayViewD<'a, f64>; 3]) -> Result<DynDistribution<'a>> {
    Ok(match c.below(20) {
        0 => Normal::new(p, q)?.into_dyn(),
        1 => Gamma::new(p, q)?.into_dyn(),
        2 => DiscreteUniform::new(p, q)?.into_dyn(),
        3 => Binomial::new(p, q)?.into_dyn(),
        4 => Hypergeometric::new(p, q, r)?.into_dyn(),
        5 => VonMises::new(p, q)?.into_dyn(),
        6 => Categorical::new(p)?.into_dyn(),
        7 => OrderedLogistic::new(p, q)?.into_dyn(),
        8 => Dirichlet::new(p)?.into_dyn(),
        9 => Multinomial::from_logits(p, q)?.into_dyn(),
        10 => MultivariateNormal::new(p, q)?.into_dyn(),
        // It factorises a matrix for each pairing of these two when it is built.
        11 if size(&[q.shape(), r.shape()]) <= 20 * LARGEST_JOB => LowRankMultivariateNormal::new(p, q, r)?.into_dyn(),
        12 => Wishart::from_cholesky(p, q)?.into_dyn(),
        13 => StudentT::new(p, q, r)?.into_dyn(),
        14 => Beta::new(p, q)?.into_dyn(),
        15 => GeneralizedExtremeValue::new(p, q, r)?.into_dyn(),
        16 => NegativeBinomial::from_mean(p, q)?.into_dyn(),
        17 => BetaBinomial::new(p, q, r)?.into_dyn(),
        18 => DirichletMultinomial::new(p, q)?.into_dyn(),
        _ => LKJCholesky::new(c.among(&[2, 3, 0, 1, 1 << 40, usize::MAX]), p)?.into_dyn(),
    })
}

fn build<'a>(c: &mut Choices, [p, q, r, s]: &'a [Strided<f64>; 4]) -> Result<DynDistribution<'a>> {
    let base = family(c, [p.view(), q.view(), r.view()])?;
    // A truncation evaluates the tails of its whole batch when it is built.
    if size(&[base.batch_shape()]) > LARGEST_JOB {
        return Ok(base);
    }
    match c.below(12) {
        1 => Ok(Independent::new(base, c.count())?.into_dyn()),
        2 => Ok(Truncated::new(base, r.view(), s.view())?.into_dyn()),
        3 => Ok(Censored::new(base, r.view(), s.view())?.into_dyn()),
        4 => Ok(Mixture::new(Categorical::new(s.view())?, base)?.into_dyn()),
        5 => Ok(ZeroInflated::new(base, s.view())?.into_dyn()),
        6 => base.expand(&c.shape()),
        7 => base.slice_batch(c.axis(), c.count()..c.count()),
        8 => base.index_batch(c.axis(), c.count()),
        9 => Ok(Transformed::new(base, Transform::affine(r.view(), s.view())?.then(Transform::tanh()))?.into_dyn()),
        _ => Ok(base),
    }
}

fn size(shapes: &[&[usize]]) -> usize {
    shapes.concat().into_iter().fold(1, usize::saturating_mul)
}

fn flattened(gradient: &Gradient) -> ArrayD<f64> {
    gradient.params().flat_map(|(_, slopes)| slopes).copied().collect::<Array1<_>>().into_dyn()
}

fn ask(c: &mut Choices, d: &DynDistribution, x: &Strided<f64>) -> Result<ArrayD<f64>> {
    let (key, shape) = (Key::new(1).skip(c.count() as u64), c.shape());
    if size(&[d.batch_shape(), d.event_shape(), d.event_shape()]).saturating_mul(size(&[&shape]).max(x.view().len()))
        > LARGEST_JOB
    {
        return Ok(ArrayD::default(vec![]));
    }
    match c.below(17) {
        0 => d.sample_keyed(&shape, key).inspect(|draws| assert!(!draws.iter().any(|x| x.is_nan()), "{d:?} drew NaN")),
        1 => d.sample_rows(c.count()..c.among(&[3, 0, 600]), key),
        2 => {
            let mut out = x.clone();
            d.sample_into_keyed(&mut out.view_mut(), key).map(|()| out.view().to_owned())
        }
        3 => d.log_prob(x.view()),
        4 => d.log_prob(d.sample_keyed(&[2], key)?),
        5 => d.log_prob_sum_axes(x.view(), c.axes()),
        6 => d.log_prob_grad(x.view()).map(|gradient| gradient.value().to_owned()),
        7 => d
            .cdf(x.view())
            .inspect(|tails| assert!(tails.iter().all(|p| p.is_nan() || (0.0..=1.0).contains(p)), "{d:?}: {tails}")),
        8 => d.log_sf(x.view()),
        9 => d.icdf(x.view()),
        10 => d.log_prob_grad_weighted(d.sample_keyed(&[], key)?, x.view()).map(|gradient| flattened(&gradient)),
        11 => d.log_sf_grad(x.view()).map(|gradient| flattened(&gradient)),
        12 => d.rsample_keyed(&[2], key)?.grad(1.0).map(|gradient| flattened(&gradient)),
        // A wrapper's moments take thousands of quantiles for each element, and a mixture searches for each of those.
        _ if size(&[d.batch_shape()]) > 40 => d.median(),
        16 if d.params().iter().any(|(name, shape)| name == "weights.probs" && size(&[d.batch_shape(), shape]) > 4) => {
            d.median()
        }
        13 => d.mean(),
        14 => d.covariance(),
        15 => d.mode(),
        _ => d.entropy(),
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (operation, rest) = bytes.split_at(bytes.len().min(24));
    let c = &mut Choices(rest);
    let x = c.array(&[], Choices::number);
    let parameters = [(); 4].map(|()| c.array(x.shape(), Choices::number));
    let run = |parameters, x| {
        let c = &mut Choices(operation);
        let d = build(c, parameters)?;
        ask(c, &d, x)
    };
    let (plain, plain_x) = (parameters.each_ref().map(Strided::row_major), x.row_major());
    assert_agree(&run(&parameters, &x), &run(&plain, &plain_x), 0.0);
});
