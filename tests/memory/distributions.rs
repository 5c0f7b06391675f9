use super::{bytes, counted, peak};
use ndprob::ndarray::{Array1, Array2, ArrayD, s};
use ndprob::prelude::*;

/// Builds a distribution that has a parameter as large as the data, or only small ones.
type Build = fn(&Array2<f64>) -> ndprob::Result<DynDistribution<'_>>;

/// The peaks of the calls that return nothing as large as their data, which has `len` events.
fn peaks(build: Build, len: usize) -> [usize; 4] {
    let large = Array2::from_elem((len, 2), 0.5);
    let d = build(&large).unwrap();
    let mut x = ArrayD::zeros([&[len], d.event_shape()].concat());
    let (name, _) = &d.params().into_iter().find(|(name, _)| name != "total_count").unwrap();
    let (mut logs, mut by_x) = (Array1::zeros(len), vec![0.0; x.len()]);
    let mut by_first = vec![0.0; d.param(name).unwrap().len()];
    [
        peak(|| d.sample_into_keyed(&mut x, Key::new(1))),
        peak(|| d.log_prob_into(&x, &mut logs)),
        peak(|| d.log_prob_sum(&x)),
        peak(|| d.add_log_prob_grad(&x, [(name, &mut by_first), ("value", &mut by_x)])),
    ]
}

#[test]
fn temporaries_do_not_grow_with_the_data() {
    let builds: [Build; 11] = [
        |_| Ok(Truncated::new(Normal::new(0.0, 1.0)?, -3.0, -1.0)?.into_dyn()),
        |a| Ok(Censored::new(Normal::new(0.0, 1.0)?, -1.0, a.column(0))?.into_dyn()),
        |a| Ok(ZeroInflated::new(Normal::new(a.column(0), 1.0)?, 0.3)?.into_dyn()),
        |a| Ok(Transformed::new(Normal::new(0.0, 1.0)?, Transform::affine(a.column(0), 2.0)?)?.into_dyn()),
        |_| Ok(Mixture::new(Categorical::new([0.3, 0.7])?, Normal::new([0.0, 3.0], 1.0)?)?.into_dyn()),
        |a| Ok(Independent::new(Normal::new(a, 1.0)?, 1)?.into_dyn()),
        |_| Ok(MultivariateNormal::new(0.0, [[2.0, 0.5], [0.5, 1.0]])?.into_dyn()),
        |a| Ok(MultivariateNormal::new(a, [[2.0, 0.5], [0.5, 1.0]])?.into_dyn()),
        |a| Ok(Categorical::from_logits(a)?.into_dyn()),
        |a| Ok(Multinomial::new(1, a)?.into_dyn()),
        |_| Ok(GaussianCopula::new([[1.0]])?.with_margins(vec![Normal::new(0.0, 1.0)?.into_dyn()])?.into_dyn()),
    ];
    for (case, build) in builds.into_iter().enumerate() {
        // A further byte for each event would add 64 KB.
        counted(1, || {
            let (few, many) = (peaks(build, 1 << 15), peaks(build, 3 << 15));
            let is_flat = few.iter().zip(many).all(|(&few, many)| many < few + 20_000 && many < 3_000_000);
            assert!(is_flat, "case {case}: {few:?} bytes grew to {many:?}");
        });
    }
}

#[test]
fn small_calls_allocate_nothing() {
    counted(1, || {
        let (few, means, column) = ([0.5; 8], Array1::from_elem(8, 0.2), Array2::from_elem((8, 1), 0.3));
        assert_eq!(bytes(|| Normal::new(0.0, 1.0)?.log_prob_sum(few)), 0);
        assert_eq!(bytes(|| Normal::new(0.0, 1.0)?.log_prob_sum(&few[..])), 0);
        assert_eq!(bytes(|| Normal::new(&means, 1.0)?.log_prob_sum(&column)), 0);
        let (mut by_loc, mut by_scale) = ([0.0; 8], [0.0]);
        assert_eq!(
            bytes(|| Normal::new(&means, 1.0)?
                .add_log_prob_grad(&column, [("loc", &mut by_loc), ("scale", &mut by_scale)])),
            0
        );
    });
}

#[test]
fn small_gradients_allocate_nothing_whatever_their_strides() {
    for (len, step) in [(8, 2), (128, 1), (128, 2), (200, 1)] {
        let all = Array1::linspace(1.0, 2.0, len * step);
        let (own, mut by_loc) = (all.slice(s![..;step]), vec![0.0; len]);
        counted(1, || {
            let gradient =
                || JohnsonSU::new(own, 1.5, own, own)?.add_log_prob_grad_weighted(own, own, [("loc", &mut by_loc)]);
            assert_eq!(bytes(gradient), 0, "{len} values, {step} apart");
        });
    }
}

#[test]
fn large_calls_allocate_no_more_than_they_need() {
    counted(2, || {
        let (row, column) = (Array1::linspace(1.0, 2.0, 10_000), Array2::from_elem((10_000, 1), 0.3));
        assert!(bytes(|| Normal::new(&row, &row)?.log_prob_sum(&column)) < 1_000_000);
        assert!(bytes(|| Gamma::new(&row, &row)?.log_prob_sum(&column)) < 1_000_000);

        // Beyond its result, a multivariate normal needs a few copies of one matrix, and a low-rank one needs none.
        let (points, identity) = (Array2::from_elem((20_000, 100), 0.1), Array2::<f64>::eye(100));
        assert!(bytes(|| MultivariateNormal::new(0.0, &identity)?.log_prob(&points)) < 4_000_000);
        let (wide, factor) = (Array2::from_elem((4, 5000), 0.1), Array2::from_elem((5000, 2), 0.1));
        assert!(bytes(|| LowRankMultivariateNormal::new(0.0, &factor, 1.0)?.log_prob(&wide)) < 10_000_000);

        let (x, mut out) = (Array2::from_elem((2000, 1000), 1_i32), Array2::zeros((1000, 2000)).reversed_axes());
        let d = Gamma::new(2.0, 1.0).unwrap();
        assert!(bytes(|| d.log_prob_into(&x, &mut out)) < 50_000);
        assert!(bytes(|| d.sample_into(&mut out, &mut ndprob::rng(1))) < 50_000);
        assert!(bytes(|| d.add_log_prob_grad(&x, [("rate", &mut [0.0])])) < 50_000);
    });
}

#[test]
fn no_method_of_a_wrapper_holds_much_more_than_its_result() {
    counted(1, || {
        let (locs, x) = (Array1::linspace(0.0, 1.0, 1000), Array1::linspace(0.001, 0.999, 30_000));
        let many = Mixture::new(Categorical::new(Array1::<f64>::ones(1000)).unwrap(), Normal::new(&locs, 1.0).unwrap())
            .unwrap();
        assert!(peak(|| many.cdf(&x)) < 8_000_000);

        let few = Mixture::new(Categorical::new([0.3, 0.7]).unwrap(), Normal::new([0.0, 1.0], 1.0).unwrap()).unwrap();
        let d = Truncated::new(Transformed::new(few, Transform::exp()).unwrap(), 0.1, 5.0).unwrap();
        let peaks = |len: usize| {
            let x = x.slice(ndprob::ndarray::s![..len]);
            let draws = d.rsample_keyed(&[len], Key::new(1)).unwrap();
            [
                peak(|| d.log_sf(x)),
                peak(|| d.icdf(x)),
                peak(|| d.cdf_grad(x)),
                peak(|| d.icdf_grad(x)),
                peak(|| draws.grad(1.0)),
            ]
        };
        let (small, large) = (peaks(2000), peaks(6000));
        assert!(
            small.iter().zip(large).all(|(small, large)| large < small + 4000 * 8 + 10_000),
            "{small:?} grew to {large:?}"
        );
    });
}

#[test]
fn a_divergence_from_a_dense_normal_takes_memory_of_the_order_of_its_matrix() {
    counted(1, || {
        let (loadings, identity) =
            (Array2::from_shape_fn((700, 5), |(i, j)| ((i + 3 * j) as f64).sin()), Array2::<f64>::eye(700));
        let (p, q) = (
            LowRankMultivariateNormal::new(0.0, &loadings, 1.0).unwrap(),
            MultivariateNormal::new(0.0, &identity).unwrap(),
        );
        assert!(peak(|| kl_divergence_grad(&p, &q)).max(peak(|| kl_divergence_grad(&q, &p))) < 50 * 8 * identity.len());
    });
}

#[test]
fn one_number_at_a_time_allocates_nothing() {
    counted(1, || {
        let peaks = Mixture::new(Categorical::new([0.3, 0.7]).unwrap(), Normal::new([0.0, 3.0], 1.0).unwrap()).unwrap();
        let (wrapped, plain) = (
            Truncated::new(peaks, 0.0, 4.0).unwrap().single().unwrap(),
            Gamma::new(2.0, 1.0).unwrap().single().unwrap(),
        );
        let mut rng = ndprob::rng(1);
        let mut calls = || {
            Ok([
                wrapped.sample(&mut rng),
                wrapped.log_prob(1.0),
                wrapped.icdf(0.3),
                plain.sample(&mut rng),
                plain.sf(1.0),
            ])
        };
        calls().unwrap();
        assert_eq!(bytes(calls), 0);
    });
}
