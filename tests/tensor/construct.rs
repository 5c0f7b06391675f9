use crate::tensor::support::*;
use statrs::distribution::{ContinuousCDF, Normal};

#[test]
fn nested_lists_become_arrays_unless_ragged() -> Result<()> {
    assert_eq!(tensor::from_nested(vec![vec![[1, 2]], vec![[3, 4]]])?, array![[[1, 2]], [[3, 4]]].into_dyn());
    assert_eq!(tensor::from_nested(2.5)?.item()?, 2.5);
    assert_eq!(tensor::from_nested(Vec::<[bool; 3]>::new())?.shape(), [0, 3]);
    let ragged = [[vec![1, 2], vec![3, 4]], [vec![5], vec![6, 7]]];
    assert_fails(tensor::from_nested(ragged), ErrorKind::Shape, "[1, 0] has length 1, but the first has 2");
    Ok(())
}

#[test]
fn joining_agrees_with_ndarray() -> Result<()> {
    for shape in [&[2, 3][..], &[2, 0]] {
        let parts: Vec<_> = (0..4).map(|seed| layouts(&digits(shape, seed)).remove(seed as usize)).collect();
        let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
        for axis in [Axis(0), Axis(1)] {
            assert_eq!(tensor::stack(axis, &parts)?, ndprob::ndarray::stack(axis, &views).unwrap());
            assert_eq!(tensor::concatenate(axis, &views)?, ndprob::ndarray::concatenate(axis, &views).unwrap());
        }
    }
    assert_eq!(tensor::stack(Axis(0), &[1, 2])?, array![1, 2].into_dyn());
    assert_fails(tensor::stack(Axis(0), &[vec![1], vec![2, 3]]), ErrorKind::Shape, "array 1");
    assert_fails(tensor::stack(Axis(2), &[[1], [2]]), ErrorKind::Index, "axis 2");
    assert_fails(tensor::stack(Axis(0), &[0; 0]), ErrorKind::Shape, "no arrays");
    Ok(())
}

#[test]
fn copies_of_nothing_have_numpys_shapes() -> Result<()> {
    let (empty, x) = (digits(&[2, 0], 1), digits(&[2, 3], 1));
    assert_eq!(tensor::tile(&empty, &[3, 2])?.shape(), [6, 0]);
    assert_eq!(tensor::tile(&x, &[0])?.shape(), [2, 0]);
    assert_eq!(tensor::repeat(&empty, &[1, 2], Some(Axis(0)))?.shape(), [3, 0]);
    assert_eq!(tensor::repeat(&x, &[0], None)?.shape(), [0]);
    assert_eq!(tensor::resize(&empty, &[2])?, array![0.0, 0.0].into_dyn());
    assert_eq!(tensor::resize(&x, &[0, 4])?.shape(), [0, 4]);
    Ok(())
}

#[test]
fn arrays_too_large_for_memory_are_errors() {
    let (huge, rng) = (1 << 59, &mut ndprob::rng(1));
    assert_fails(tensor::full(&[huge], 0.0), ErrorKind::TooLarge, "allocate");
    assert_fails(tensor::tile([1.0, 2.0], &[huge]), ErrorKind::TooLarge, "allocate");
    assert_fails(tensor::tile([1.0, 2.0], &[usize::MAX]), ErrorKind::TooLarge, "overflows");
    assert_fails(tensor::repeat([1.0, 2.0], &[huge, 1], None), ErrorKind::TooLarge, "allocate");
    assert_fails(tensor::resize(1.0, &[huge]), ErrorKind::TooLarge, "allocate");
    assert_fails(tensor::arange(0.0, 1e300, 1e-300), ErrorKind::TooLarge, "too long");
    assert_fails(tensor::permutation(huge, rng), ErrorKind::TooLarge, "allocate");
    assert_fails(tensor::normal(&[huge], 0.0, 1.0, rng), ErrorKind::TooLarge, "allocate");
    let one = array![1.0];
    let stretched = one.expand(&[huge]).unwrap();
    assert_fails(stretched.astype::<f32>(), ErrorKind::TooLarge, "allocate");
    assert_fails(stretched.softmax(..), ErrorKind::TooLarge, "allocate");
    assert_fails(stretched.cumsum(Axis(0)), ErrorKind::TooLarge, "allocate");
    assert_fails(stretched.top_k(Axis(0), 1), ErrorKind::TooLarge, "allocate");
    assert_fails(stretched.masked_select(true), ErrorKind::TooLarge, "allocate");
}

#[test]
fn ranges_count_exactly() -> Result<()> {
    assert_eq!(tensor::arange(0, 10, 3)?, array![0, 3, 6, 9]);
    assert_eq!(tensor::arange(i8::MAX, i8::MIN, -100)?, array![127, 27, -73]);
    assert!(tensor::arange(i8::MIN, i8::MAX, 1)?.into_iter().eq(i8::MIN..i8::MAX));
    assert_eq!(tensor::arange(u64::MAX - 2, u64::MAX, 1)?, array![u64::MAX - 2, u64::MAX - 1]);
    assert_eq!((tensor::arange(3, 0, 1)?.len(), tensor::arange(0.0, 1.0, -1.0)?.len()), (0, 0));
    assert_fails(tensor::arange(0, 1, 0), ErrorKind::InvalidValue, "steps of 0");
    assert_fails(tensor::arange(0.0, f64::NAN, 1.0), ErrorKind::InvalidValue, "NaN");
    assert_eq!(tensor::gaussian_window(0, 1.0)?.len(), 0);
    assert_fails(tensor::gaussian_window(3, 0.0), ErrorKind::InvalidValue, "stddev");
    Ok(())
}

#[test]
fn coordinates_place_and_add_values() -> Result<()> {
    let places = array![[0, 1, 0], [2, 0, 2]];
    assert_eq!(tensor::from_coordinates(&[2, 3], &places.t(), [5, 6, 7])?, array![[0, 0, 12], [6, 0, 0]].into_dyn());
    assert_eq!(tensor::from_coordinates(&[2], &Array::zeros((0, 1)), 1)?, array![0, 0].into_dyn());
    assert_fails(tensor::from_coordinates(&[1, 3], &places.t(), 1), ErrorKind::Index, "row 1");
    assert_fails(tensor::from_coordinates(&[2, 3], &places, 1), ErrorKind::Shape, "3 axes");
    Ok(())
}

#[test]
fn casts_convert_or_name_the_value_that_does_not_fit() -> Result<()> {
    for x in layouts(&array![[0.0, -0.9], [255.9, 256.0]].into_dyn()) {
        assert_eq!(x.astype::<i16>()?, array![[0, 0], [255, 256]].into_dyn());
        assert_eq!(x.astype::<bool>()?.astype::<f32>()?, array![[0.0, 1.0], [1.0, 1.0]].into_dyn());
        assert_fails(x.astype::<u8>(), ErrorKind::InvalidValue, "[1, 1] is 256.0, which u8");
        assert_fails(x.astype_exact::<f32>(), ErrorKind::InvalidValue, "[0, 1] is -0.9");
    }
    assert_eq!(digits(&[0, 2], 1).astype::<u8>()?.shape(), [0, 2]);
    assert_eq!(array![f64::INFINITY].astype_exact::<f32>()?, array![f32::INFINITY]);
    assert_eq!(array![i64::MIN].astype_exact::<f32>()?.astype_exact::<i64>()?, array![i64::MIN]);
    // Rounding first to f64 would make this a tie, which then rounds down.
    assert_eq!(array![(1u64 << 60) + (1 << 36) + 1].astype::<f32>()?, array![((1u64 << 60) + (1 << 37)) as f32]);
    assert_fails(array![f64::NAN].astype::<i32>(), ErrorKind::InvalidValue, "NaN");
    assert_fails(array![1e39].astype::<f32>(), ErrorKind::InvalidValue, "1e39");
    assert_fails(array![2f64.powi(63)].astype::<i64>(), ErrorKind::InvalidValue, "i64");
    assert_fails(array![-1].astype::<usize>(), ErrorKind::InvalidValue, "-1");
    assert_fails(array![u64::MAX].astype_exact::<f64>(), ErrorKind::InvalidValue, "exactly");
    assert_fails(array![2].astype_exact::<bool>(), ErrorKind::InvalidValue, "exactly");
    Ok(())
}

/// Kolmogorov's statistic, which exceeds 1.95 once in a thousand times.
fn kolmogorov(draws: ArrayD<f64>, cdf: impl Fn(f64) -> f64) -> f64 {
    let mut levels: Vec<f64> = draws.into_iter().map(cdf).collect();
    levels.sort_by(f64::total_cmp);
    let count = levels.len() as f64;
    levels.iter().enumerate().map(|(i, level)| (level - (i as f64 + 0.5) / count).abs()).fold(0.0, f64::max)
        * count.sqrt()
}

#[test]
fn random_fills_have_their_distributions() -> Result<()> {
    let (rng, shape) = (&mut ndprob::rng(1), [500, 1000]);
    assert!(kolmogorov(tensor::uniform(&shape, -1.0, 3.0, rng)?, |x| (x + 1.0) / 4.0) < 1.95);
    assert!(kolmogorov(tensor::uniform(&shape, f64::MIN, f64::MAX, rng)?, |x| x / f64::MAX / 2.0 + 0.5) < 1.95);
    let normal = Normal::new(2.0, 3.0).unwrap();
    assert!(kolmogorov(tensor::normal(&shape, 2.0, 3.0, rng)?, |x| normal.cdf(x)) < 1.95);
    for (probability, slack) in [(0.0, 0.0), (0.3, 1100.0), (1.0, 0.0)] {
        let count = tensor::bernoulli(&shape, probability, rng)?.count_nonzero_over(..)?.item()?;
        assert!((count as f64 - probability * 5e5).abs() <= slack, "{count} at {probability}");
    }
    assert!(tensor::uniform(&[1000], 1.0, 1f32.next_up(), rng)?.iter().all(|&x| x == 1.0));
    assert_eq!(tensor::normal(&[0, 2], 0.0, 1.0, rng)?.shape(), [0, 2]);
    assert_fails(tensor::uniform(&[1], 1.0, 1.0, rng), ErrorKind::InvalidParameter, "low is 1");
    assert_fails(tensor::normal(&[1], 0.0, -1.0, rng), ErrorKind::InvalidParameter, "scale is -1");
    assert_fails(tensor::bernoulli(&[1], f64::NAN, rng), ErrorKind::InvalidParameter, "NaN");
    Ok(())
}

#[test]
fn random_fills_depend_on_neither_strides_nor_threads() -> Result<()> {
    let (shape, rng) = ([301, 299], || ndprob::rng(2));
    for mut x in layouts(&digits(&shape, 1)) {
        on_threads(3, || x.fill_normal(1.0, 2.0, &mut rng()))?;
        assert_eq!(x, on_threads(1, || tensor::normal(&shape, 1.0, 2.0, &mut rng()))?);
        x.fill_uniform(1.0, 2.0, &mut rng())?;
        assert_eq!(x, tensor::uniform(&shape, 1.0, 2.0, &mut rng())?);
        x.fill_bernoulli(0.4, &mut rng())?;
        assert_eq!(x, tensor::bernoulli(&shape, 0.4, &mut rng())?.mapv(f64::from));
    }
    Ok(())
}

#[test]
fn every_permutation_is_equally_likely() -> Result<()> {
    let (rng, mut counts) = (&mut ndprob::rng(3), std::collections::BTreeMap::new());
    for _ in 0..48_000 {
        *counts.entry(tensor::permutation(4, rng)?.to_vec()).or_insert(0.0) += 1.0;
    }
    assert!(counts.len() == 24 && counts.keys().all(|order| (0..4).all(|i| order.contains(&i))));
    let chi_square: f64 = counts.values().map(|count: &f64| (count - 2000.0).powi(2) / 2000.0).sum();
    assert!(chi_square < 49.7, "{chi_square} on 23 degrees of freedom");
    assert_eq!(tensor::permutation(0, rng)?.len(), 0);
    Ok(())
}

#[test]
fn nested_lists_may_end_in_arrays() -> Result<()> {
    let (a, b) = (array![[1, 2], [3, 4]], array![[5, 6], [7, 8]]);
    assert_eq!(
        tensor::from_nested(vec![[a.view()], [b.t()]])?,
        array![[[[1, 2], [3, 4]]], [[[5, 7], [6, 8]]]].into_dyn()
    );
    assert_eq!(tensor::from_nested([&a, &b])?.shape(), [2, 2, 2]);
    assert_fails(
        tensor::from_nested([a.into_dyn(), array![1, 2].into_dyn()]),
        ErrorKind::Shape,
        "at [1] has shape [2]",
    );
    Ok(())
}

#[test]
fn a_scalar_repeats_along_its_one_axis() -> Result<()> {
    assert_eq!(tensor::repeat(7, &[3], Some(Axis(0)))?, array![7, 7, 7].into_dyn());
    assert_eq!(ndprob::Shape::default().repeated(&[3], Some(Axis(0)))?, [3]);
    assert_fails(tensor::repeat(7, &[3], Some(Axis(1))), ErrorKind::Index, "axis 1");
    Ok(())
}

#[test]
fn a_gaussian_window_takes_a_mean_an_amplitude_and_a_sum() -> Result<()> {
    let options = tensor::WindowOptions::new().mean(0.25).amplitude(3.0);
    let expected = array![-0.25_f64, 0.75, 1.75].mapv(|offset| 3.0 * (-offset * offset / 8.0).exp()).into_dyn();
    let window = |stddev, options| tensor::gaussian_window_with(3, stddev, options).map(|window| window.into_dyn());
    assert_near(&window(2.0, options)?, &expected, 1e-15, "a peak of 3");
    assert_near(&window(2.0, options.normalized())?, &(&expected * 3.0 / expected.sum()), 1e-15, "a sum of 3");
    assert_eq!(window(1e-200, options.mean(1e9).normalized())?, array![0.0, 0.0, 3.0].into_dyn());
    assert_eq!(window(1e-200, options.mean(0.5).normalized())?, array![1.5, 1.5, 0.0].into_dyn());
    assert_fails(window(1.0, options.mean(f64::NAN)), ErrorKind::InvalidValue, "mean");
    Ok(())
}
