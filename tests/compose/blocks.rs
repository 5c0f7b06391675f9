//! Large calls run in blocks. They must give what small calls on their pieces do.

use crate::compose::support::*;
use crate::on_threads;
use ndprob::Result;
use ndprob::ndarray::{ArrayD, ArrayViewD, Axis, Slice};
use ndprob::prelude::*;

/// The job is `[2, LONG, 2]`: cut along its middle axis, with a short last block.
const LONG: usize = 8401;
const PIECE: usize = 500;

/// Takes parameters of shapes `[2, n, 2]`, `[n, 1]`, `[2, 1, 1]` and `[2]`, all from 1 to 3, and uses some of them.
type Build = fn([ArrayD<f64>; 4]) -> Result<DynDistribution<'static>>;

/// The array times each factor, along a further axis.
fn last(array: ArrayD<f64>, factors: [f64; 2]) -> ArrayD<f64> {
    let axis = Axis(array.ndim());
    array.insert_axis(axis) * ndprob::ndarray::arr1(&factors)
}

const BUILDS: [Build; 8] = [
    |[a, b, c, d]| Ok(Truncated::new(Normal::new(a, c)?, -b, d)?.into_dyn()),
    |[a, b, c, d]| Ok(Censored::new(Normal::new(b, d)?, -c, a)?.into_dyn()),
    |[_, b, c, d]| Ok(ZeroInflated::from_logits(Normal::new(c, d)?, b)?.into_dyn()),
    |[a, b, c, d]| Ok(Transformed::new(Normal::new(c, b)?, Transform::exp().then(Transform::affine(a, d)?))?.into_dyn()),
    |[a, b, c, d]| {
        Ok(Mixture::new(
            Categorical::new(last(b, [1.0, 2.0]))?,
            Normal::new(last(a, [1.0, -1.0]), last(c, [1.0, 2.0]) + d)?,
        )?
        .into_dyn())
    },
    |[a, b, _, _]| Ok(Independent::new(Normal::new(last(a, [1.0, -1.0]), last(b, [1.0, 2.0]))?, 1)?.into_dyn()),
    |[a, ..]| Ok(MultivariateNormal::new(last(a, [1.0, -1.0]), [[2.0, 0.5], [0.5, 1.0]])?.into_dyn()),
    |[a, ..]| Ok(Categorical::from_logits(last(a, [1.0, -1.0]))?.into_dyn()),
];

/// The part of an array whose long axis, if it has one, is at `start`.
fn piece(whole: ArrayViewD<'_, f64>, start: usize) -> ArrayD<f64> {
    let cut = |len| if len == LONG { Slice::from(start..LONG.min(start + PIECE)) } else { Slice::from(..) };
    whole.slice_each_axis(|axis| cut(axis.len)).to_owned()
}

#[track_caller]
fn near(what: &str, found: &ArrayD<f64>, expected: &ArrayD<f64>) {
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-11 * (1.0 + b.abs());
    assert!(
        found.shape() == expected.shape() && found.iter().zip(expected).all(is_near),
        "{what}: {found} against {expected}"
    );
}

#[test]
fn large_calls_agree_with_small_ones_on_any_threads() -> Result<()> {
    let inputs = [&[2, LONG, 2][..], &[LONG, 1], &[2, 1, 1], &[2]].map(|shape| wiggles(shape) + 2.0);
    let (weights, key) = (wiggles(&[LONG, 2]), Key::new(1));
    for build in BUILDS {
        let d = build(inputs.clone())?;
        let (what, x) = (format!("{d:?}"), on_threads(3, || d.sample_keyed(&[], key))?);
        let run = || {
            let sums = d.log_prob_sum_axes_weighted(&x, &weights, Axis(1))?;
            Ok::<_, ndprob::Error>((d.log_prob(&x)?, sums, d.log_prob_grad_weighted(&x, &weights)?))
        };
        let ((logs, sums, gradient), other) = (on_threads(1, run)?, on_threads(3, run)?);
        assert!((&logs, &sums, slopes(&gradient)) == (&other.0, &other.1, slopes(&other.2)), "{what}");
        near(&what, &sums, &(&logs * &weights).sum_axis(Axis(1)));
        close(&what, gradient.total(), sums.sum(), 1e-10);

        let whole = slopes(&gradient);
        let mut shared: Vec<_> = whole.iter().map(|slope| ArrayD::zeros(slope.shape())).collect();
        for start in (0..LONG).step_by(PIECE) {
            let (part, x) = (build(inputs.each_ref().map(|input| piece(input.view(), start)))?, piece(x.view(), start));
            let second = part.index_batch(Axis(0), 1)?.sample_keyed(&[], key.skip(2 * (LONG + start) as u64))?;
            assert!(second == x.index_axis(Axis(0), 1), "{what}: the draws from {start}");
            near(&what, &piece(logs.view(), start), &part.log_prob(&x)?);
            let small = slopes(&part.log_prob_grad_weighted(&x, piece(weights.view(), start))?);
            for ((whole, small), shared) in whole.iter().zip(small).zip(&mut shared) {
                if whole.shape().contains(&LONG) {
                    near(&what, &piece(whole.view(), start), &small)
                } else {
                    *shared += &small
                }
            }
        }
        let pairs = whole.iter().zip(&shared).filter(|(whole, _)| !whole.shape().contains(&LONG));
        pairs.for_each(|(whole, shared)| near(&what, whole, shared));
    }
    Ok(())
}

#[test]
fn a_large_call_that_fails_writes_nothing() -> Result<()> {
    let d = ZeroInflated::new(Normal::new(0.0, 1.0)?, 0.5)?;
    let rows = Mixture::new(Categorical::new([1.0])?, Independent::new(Normal::new([[0.0; 2]], 1.0)?, 1)?)?;
    let mut out = ArrayD::from_elem(&[50_000, 2][..], 7.0);
    fails(d.log_prob_into(wiggles(&[100_000]), &mut out), ndprob::ErrorKind::Shape, "output has shape");
    // Only the last rows pass the end of the key.
    let key = Key::new(1).skip(u64::MAX / 2 - 49_000);
    fails(rows.sample_into_keyed(&mut out, key), ndprob::ErrorKind::TooLarge, "pass its end");
    assert!(out.iter().all(|&x| x == 7.0));
    Ok(())
}
