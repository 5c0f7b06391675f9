//! Bad input gets an error that names the cause, and changes nothing.

use crate::assert_fails;
use ndprob::ndarray::{Array2, Axis, array};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

#[test]
fn an_invalid_parameter_is_named_with_its_index_value_and_rule() {
    let invalid = ErrorKind::InvalidParameter;
    assert_fails(
        Normal::new(0.0, [[1.0], [-2.0]]),
        invalid,
        "Normal: scale[1, 0] is -2, but must be positive and finite",
    );
    assert_fails(Normal::new(0.0, array![[1.0, -2.0], [1.0, 1.0]].t()), invalid, "scale[1, 0] is -2");
    assert_fails(Normal::new(f64::NAN, 1.0), invalid, "Normal: loc is NaN, but must be finite");
    assert_fails(Bernoulli::new(-0.1_f32), invalid, "probs is -0.1, but must be between 0 and 1");
    assert_fails(Binomial::new([3.0, 2.5], 0.5), invalid, "total_count[1] is 2.5, but must be a whole number");
    assert_fails(
        Uniform::new([[0.0], [5.0]], [9.0, 4.0]),
        invalid,
        "Uniform: high[1] is 4, but must be greater than low",
    );
    assert_fails(Uniform::new(1.0, 1.0), invalid, "high is 1, but must be greater than low");
}

#[test]
fn bad_values_and_names_are_errors() -> Result<()> {
    let d = Normal::new([0.0, 1.0], 1.0)?;
    assert_fails(d.icdf([0.5, 1.5]), ErrorKind::InvalidValue, "probability[1] is 1.5, but must be between 0 and 1");
    assert_fails(d.isf_log(0.1), ErrorKind::InvalidValue, "must be at most 0");
    assert_fails(
        d.log_prob([0, (1_i64 << 53) + 1]),
        ErrorKind::InvalidValue,
        "9007199254740993 at [1] cannot be held exactly in f64",
    );
    assert_fails(Poisson::<f32>::new(16_777_217), ErrorKind::InvalidValue, "f32");
    assert_fails(d.param("mu"), ErrorKind::Index, r#"["loc", "scale"]"#);
    assert_fails(d.covariance(), ErrorKind::Unsupported, "Normal");
    assert_fails(d.slice_batch(Axis(0), 1..3), ErrorKind::Index, "1..3");
    assert_fails(d.index_batch(Axis(1), 0), ErrorKind::Index, "axis 1");
    assert_fails(d.log_prob_sum_axes(0.0, [Axis(0), Axis(0)]), ErrorKind::Index, "twice");
    assert_fails(d.scalar(), ErrorKind::Shape, "[2]");
    Ok(())
}

#[test]
fn a_mismatch_names_both_shapes_and_writes_nothing() -> Result<()> {
    assert_fails(
        Normal::new([0.0; 2], [1.0; 3]),
        ErrorKind::Shape,
        "Normal: shapes [2] and [3] do not broadcast: axis 0",
    );
    let (d, mut out) = (Normal::new([0.0, 1.0], 1.0)?, Array2::from_elem((2, 3), 7.0));
    assert_fails(d.log_prob_into([0.0; 2], &mut out), ErrorKind::Shape, "[2, 3]");
    assert_fails(d.sample_into(&mut out, &mut ndprob::rng(1)), ErrorKind::Shape, "[2, 3]");
    assert_fails(d.expand(&[3]), ErrorKind::Shape, "[2] does not broadcast to [3]");
    let (by_loc, by_scale) = out.as_slice_mut().unwrap().split_at_mut(2);
    assert_fails(
        d.add_log_prob_grad(1.0, [("loc", by_loc), ("scale", by_scale)]),
        ErrorKind::Shape,
        "\"scale\" has 4 elements",
    );
    assert!(out.iter().all(|&value| value == 7.0));
    Ok(())
}

#[test]
fn impossible_sizes_are_errors() -> Result<()> {
    let (d, key) = (Normal::new(0.0, 1.0)?, Key::new(1));
    assert_fails(d.sample_keyed(&[3, 7, 29, 36760123, 823996703], key), ErrorKind::TooLarge, "overflows");
    assert_fails(d.sample_keyed(&[1 << 50], key), ErrorKind::TooLarge, "cannot allocate");
    assert_fails(d.expand(&[1 << 50])?.log_prob(0.0), ErrorKind::TooLarge, "cannot allocate");
    assert_fails(d.expand(&[1 << 50])?.entropy(), ErrorKind::TooLarge, "cannot allocate");
    assert_fails(d.sample_keyed(&[1; 65], key), ErrorKind::TooLarge, "64");
    assert_fails(d.sample_keyed(&[9], key.skip(u64::MAX - 4)), ErrorKind::TooLarge, "key");
    Ok(())
}

#[test]
fn borrowed_vectors_are_checked_and_broadcast_as_any_array_is() -> Result<()> {
    let (invalid, mut long) = (ErrorKind::InvalidParameter, vec![2.0; 40]);
    let (one, pair, triple) = (&[4.0], &array![0.0, 5.0], &[1.0, 2.0, 3.0][..]);
    assert_eq!(Normal::new(pair, one)?.variance()?, array![16.0, 16.0].into_dyn());
    assert_eq!(Normal::new(one, 1.0)?.batch_shape(), [1]);
    assert_eq!(Normal::new(&long[..0], one)?.batch_shape(), [0]);
    let nested: &[[f64; 1]] = &[[1.0], [2.0]];
    assert_eq!(Normal::new(nested, 1.0)?.batch_shape(), [2, 1]);
    assert_eq!(Normal::new(pair.slice(ndprob::ndarray::s![..;-1]), 1.0)?.mean()?, array![5.0, 0.0].into_dyn());
    assert_eq!(Uniform::new(pair, 9.0)?.mean()?, array![4.5, 7.0].into_dyn());
    assert_fails(Normal::new(pair, triple), ErrorKind::Shape, "shapes [2] and [3] do not broadcast");
    assert_fails(Normal::new(1.0, pair), invalid, "scale[0] is 0, but must be positive");
    assert_fails(Uniform::new(pair, 4.0), invalid, "high is 4, but must be greater than low");
    long[33] = 2.5;
    assert_fails(Binomial::new(&long, 0.5), invalid, "total_count[33] is 2.5, but must be a whole number");
    long[20] = f64::NAN;
    assert_fails(Normal::new(&long, 1.0), invalid, "loc[20] is NaN");
    Ok(())
}
