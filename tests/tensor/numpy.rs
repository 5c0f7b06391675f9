//! Values from NumPy and SciPy.

use crate::tensor::support::*;
use tensor::ConvolutionMode::{Full, Valid};

fn reference(name: &str) -> ArrayD<f64> {
    tensor::NpzReader::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tensor/reference.npz"))
        .unwrap()
        .load(name)
        .unwrap()
}

#[track_caller]
fn check<D: Dimension>(name: &str, actual: &ArrayRef<f64, D>) {
    assert_near(actual, &reference(name), 1e-12, name);
}

#[test]
fn functions_of_one_element_match_in_both_precisions() -> Result<()> {
    macro_rules! check_each {
        ($($name:ident $in_place:ident),+) => {$(
            let name = stringify!($name);
            for mut x in layouts(&reference("points")) {
                check(name, &tensor::$name(&x)?);
                let single = tensor::$name(x.astype_exact::<f32>()?)?;
                assert_near(&single.mapv(f64::from), &reference(name).mapv(|x| f64::from(x as f32)), 2e-6, name);
                x.$in_place();
                check(name, &x);
            }
            assert_eq!(tensor::$name(digits(&[2, 0], 1))?.shape(), [2, 0]);
        )+};
    }
    check_each!(neg neg_inplace, abs abs_inplace, sign sign_inplace, floor floor_inplace, ceil ceil_inplace);
    check_each!(sqrt sqrt_inplace, recip recip_inplace, exp exp_inplace, exp_m1 exp_m1_inplace, ln ln_inplace);
    check_each!(ln_1p ln_1p_inplace, tanh tanh_inplace, sigmoid sigmoid_inplace, softplus softplus_inplace);
    check_each!(erf erf_inplace, erfc erfc_inplace, ln_gamma ln_gamma_inplace, digamma digamma_inplace);
    Ok(())
}

#[test]
fn statistics_match() -> Result<()> {
    for x in layouts(&reference("cube")) {
        for label in ["0", "1", "2", "02", "012"] {
            let axes: &[Axis] = &label.bytes().map(|digit| Axis((digit - b'0').into())).collect::<Vec<_>>();
            check(&format!("var {label}"), &x.var_over(axes, 1)?);
            check(&format!("quantile {label}"), &x.quantile_over(axes, [0.9, 0.0, 0.5, 0.123, 1.0])?);
            check(&format!("logsumexp {label}"), &x.logsumexp(axes)?);
            check(&format!("softmax {label}"), &x.softmax(axes)?);
            check(&format!("log_softmax {label}"), &x.log_softmax(axes)?);
        }
        for p in [0.0, 1.0, 2.0, 3.5, 0.5, -2.0, f64::INFINITY, f64::NEG_INFINITY] {
            check(&format!("norm {p}"), &x.norm_over(Axis(1), p)?);
            check(&format!("norm edges {p}"), &reference("edges").norm_over(Axis(1), p)?);
        }
    }
    Ok(())
}

#[test]
fn nan_and_infinities_reduce_alike() -> Result<()> {
    for x in layouts(&reference("edges")) {
        check("logsumexp edges", &x.logsumexp(Axis(1))?);
        check("softmax edges", &x.softmax(Axis(1))?);
        check("max edges", &x.max_over(Axis(1))?);
        check("min edges", &x.min_over(Axis(1))?);
        check("argmax edges", &x.argmax_over(Axis(1))?.astype()?);
        check("argmin edges", &x.argmin_over(Axis(1))?.astype()?);
        check("argsort edges", &x.bottom_k(Axis(1), 3)?.1.astype()?);
    }
    Ok(())
}

#[test]
fn copies_and_ranges_match() -> Result<()> {
    for x in layouts(&array![[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]].into_dyn()) {
        check("tile 2", &tensor::tile(&x, &[2])?);
        check("tile 2 1 2", &tensor::tile(&x, &[2, 1, 2])?);
        check("repeat flat", &tensor::repeat(&x, &[2], None)?);
        check("repeat flat each", &tensor::repeat(&x, &[0, 1, 2, 3, 0, 1], None)?);
        check("repeat rows", &tensor::repeat(&x, &[3], Some(Axis(0)))?);
        check("repeat columns each", &tensor::repeat(&x, &[2, 0, 1], Some(Axis(1)))?);
        check("resize up", &tensor::resize(&x, &[4, 5])?);
        check("resize down", &tensor::resize(&x, &[2, 2])?);
    }
    check("arange", &tensor::arange(1.0, -0.25, -0.3)?);
    check("window", &tensor::gaussian_window(6, 1.5)?);
    Ok(())
}

#[test]
fn convolutions_match() -> Result<()> {
    for (image, kernel) in layouts(&reference("image")).iter().zip(layouts(&reference("kernel")).iter().rev()) {
        for (label, mode) in [("valid", Valid), ("full", Full)] {
            check(&format!("convolve {label}"), &tensor::convolve2d(image, kernel, mode)?);
            check(&format!("correlate {label}"), &tensor::correlate2d(image, kernel, mode)?);
        }
        check("convolve swapped", &tensor::convolve2d(kernel, image, Full)?);
    }
    Ok(())
}
