use crate::tensor::support::*;

/// The elements of each result, in row-major order.
fn groups(x: &ArrayD<f64>, axes: &[Axis]) -> ArrayD<Vec<f64>> {
    let kept = |all: &[usize]| -> Vec<usize> {
        (0..all.len()).filter(|&axis| !axes.contains(&Axis(axis))).map(|axis| all[axis]).collect()
    };
    let mut groups = ArrayD::<Vec<f64>>::default(kept(x.shape()));
    x.indexed_iter().for_each(|(at, &value)| groups[&*kept(at.slice())].push(value));
    groups
}

fn first_best(group: &[f64], better: fn(f64, f64) -> bool) -> usize {
    (0..group.len()).fold(0, |best, i| if better(group[i], group[best]) { i } else { best })
}

#[test]
fn reductions_agree_with_a_naive_model_on_every_choice_of_axes() -> Result<()> {
    let shapes: [&[usize]; 11] = [
        &[],
        &[5],
        &[40_001],
        &[700, 3],
        &[3, 1100],
        &[530, 70],
        &[3, 2081],
        &[150, 17],
        &[4, 33, 1, 5],
        &[2, 0, 3],
        &[0, 0],
    ];
    for (shape, choice) in shapes.iter().flat_map(|shape| (0..1 << shape.len()).map(move |choice| (shape, choice))) {
        let axes: Vec<Axis> = (0..shape.len()).filter(|axis| choice >> axis & 1 == 1).map(Axis).collect();
        // Rare extremes, so that the first one is not always near the start.
        let (axes, plain) = (&axes[..], digits(shape, 1) * digits(shape, 2) * digits(shape, 3));
        let groups = groups(&plain, axes);
        let total = |term: fn(f64) -> f64| groups.map(|group| group.iter().fold(0.0, |sum, &x| sum + term(x)));
        let (sums, squares, count) = (total(|x| x), total(|x| x * x), total(|_| 1.0));
        for x in layouts(&plain) {
            let what = format!("{shape:?} by {:?} over {axes:?}", x.strides());
            assert_eq!(x.sum_over(axes)?, sums, "{what}");
            assert_eq!(x.sum_squares_over(axes)?, squares, "{what}");
            assert_eq!(x.count_nonzero_over(axes)?, total(|x| f64::from(x != 0.0)).mapv(|n| n as usize), "{what}");
            assert_eq!(tensor::dot(&x, &plain, axes)?, squares, "{what}");
            assert_eq!(tensor::distance(&x, 2.0, axes, 1.0)?, total(|x| (x - 2.0).abs()), "{what}");
            assert_eq!(x.norm_over(axes, 2.0)?, squares.sqrt(), "{what}");
            assert_near(&x.mean_over(axes)?, &(&sums / &count), 0.0, &what);
            assert_near(&x.std_over(axes, 0)?, &((&squares * &count - sums.pow2()).sqrt() / &count), 1e-13, &what);
            assert_near(&(&x / 9.0).logsumexp(axes)?.exp(), &total(|x| (x / 9.0).exp()), 1e-13, &what);
            let hash = |state: u64, x: f64| state.wrapping_mul(31) ^ x.to_bits();
            assert_eq!(x.fold_over(axes, 1, hash)?, groups.map(|group| group.iter().copied().fold(1, hash)), "{what}");
            if axes.iter().any(|&axis| x.len_of(axis) == 0) {
                assert_fails(x.max_over(axes), ErrorKind::Shape, "no maximum");
                assert_fails(x.argmin_over(axes), ErrorKind::Shape, "no minimum");
                assert_fails(x.quantile_over(axes, 0.5), ErrorKind::Shape, "no quantile");
                assert_eq!(x.softmax(axes)?.shape(), *shape);
                continue;
            }
            let (greatest, least) = (
                |group: &Vec<f64>| first_best(group, |a, b| a > b),
                |group: &Vec<f64>| first_best(group, |a, b| a < b),
            );
            assert_eq!(
                (x.argmax_over(axes)?, x.argmin_over(axes)?),
                (groups.map(greatest), groups.map(least)),
                "{what}"
            );
            assert_eq!(x.max_over(axes)?, groups.map(|group| group[greatest(group)]), "{what}");
            assert_eq!(x.min_over(axes)?, groups.map(|group| group[least(group)]), "{what}");
            assert_eq!(x.quantile_over(axes, 0.0)?, x.min_over(axes)?, "{what}");
        }
    }
    Ok(())
}

#[test]
fn running_sums_products_and_selection_agree_with_a_naive_model() -> Result<()> {
    for shape in [&[6, 5, 7][..], &[6, 0, 7]] {
        for (x, axis) in layouts(&digits(shape, 1)).iter().flat_map(|x| (0..3).map(move |axis| (x, Axis(axis)))) {
            let mut running = x.clone();
            running.accumulate_axis_inplace(axis, |before, own| *own += before);
            assert_eq!(x.cumsum(axis)?, running);
            assert_eq!(x.product_over(axis)?, x.fold_axis(axis, 1.0, |a, b| a * b));
            for (k, sign) in [(0, 1.0), (3, 1.0), (3, -1.0), (9, 1.0)].map(|(k, sign)| (x.len_of(axis).min(k), sign)) {
                let (values, places) = if sign > 0.0 { x.bottom_k(axis, k)? } else { x.top_k(axis, k)? };
                assert_eq!(values.raw_dim(), x.narrow(axis, 0, k)?.raw_dim());
                for ((lane, values), places) in
                    x.lanes(axis).into_iter().zip(values.lanes(axis)).zip(places.lanes(axis))
                {
                    let mut order: Vec<usize> = (0..lane.len()).collect();
                    order.sort_by_key(|&i| (sign * lane[i]) as i32);
                    assert_eq!(places.to_vec(), order[..k], "{lane}");
                    assert_eq!(values, lane.select(Axis(0), &order[..k]), "{lane}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn reductions_give_the_same_bits_on_any_threads() -> Result<()> {
    for shape in [[300_001, 1], [1201, 530], [3, 70_001], [70_001, 3]] {
        let x = tensor::normal(&shape, 0.0, 1.0, &mut ndprob::rng(1))?;
        for axis in [Axis(0), Axis(1)] {
            let all = || -> Result<_> {
                Ok([
                    x.sum_over(axis)?,
                    x.sum_over(..)?,
                    x.var_over(axis, 0)?,
                    x.softmax(axis)?,
                    x.cumsum(axis)?,
                    x.quantile_over(axis, 0.3)?,
                    x.top_k(axis, 1)?.0,
                ])
            };
            assert!(on_threads(1, all)? == on_threads(7, all)?, "{shape:?} over {axis:?}");
        }
    }
    Ok(())
}

#[test]
fn long_sums_stay_accurate() -> Result<()> {
    let count = 1 << 21;
    let (single, double) = (array![0.1f32, 0.1], array![0.1, 0.1]);
    let (single, double) = (single.expand(&[count, 2])?, double.expand(&[count, 2])?);
    assert_eq!(single.mean_over(Axis(0))?[0], 0.1);
    assert_eq!(single.cumsum(Axis(0))?[[count - 1, 1]], 0.1 * count as f32);
    assert_near(&double.mean_over(Axis(0))?, &array![0.1, 0.1].into_dyn(), 2e-14, "f64");
    assert_eq!(array![1e9 + 1.0, 1e9 + 2.0, 1e9 + 3.0].var_over(.., 1)?.item()?, 1.0);
    Ok(())
}

#[test]
fn extreme_values_neither_overflow_nor_vanish() -> Result<()> {
    let sides = array![[3e200, 4e200], [3e-200, 4e-200], [0.0, 0.0], [3.0, 4.0]];
    assert_near(&sides.norm_over(Axis(1), 2.0)?, &array![5e200, 5e-200, 0.0, 5.0].into_dyn(), 1e-15, "norms");
    assert_eq!(array![3e30f32, 4e30].norm_over(.., 2.0)?.item()?, 5e30);
    let tiny = (-50f64).exp();
    assert_near(&array![0.0, -50.0].log_softmax(..)?, &array![-tiny, -50.0].into_dyn(), 1e-15, "log_softmax");
    assert_eq!(array![1e30f32, 1e30].softmax(..)?, array![0.5, 0.5]);
    assert_eq!(array![f64::MIN, f64::MAX].quantile_over(.., 0.5)?.item()?, 0.0);
    assert_eq!(
        array![1.0, f64::INFINITY].quantile_over(.., [0.0, 0.5, 1.0])?,
        array![1.0, f64::INFINITY, f64::INFINITY].into_dyn()
    );
    assert!(array![1.0, f64::NAN, 3.0].quantile_over(.., 0.0)?.iter().all(|x| x.is_nan()));
    assert_eq!(array![1.0, 2.0].var_over(.., 5)?.item()?, f64::INFINITY);
    Ok(())
}

#[test]
fn narrow_integers_are_summed_in_64_bits() -> Result<()> {
    let x = array![200u8, 200, 3];
    assert_eq!(
        (x.sum_over(..)?.item()?, x.product_over(..)?.item()?, x.sum_squares_over(..)?.item()?),
        (403, 120_000, 80_009)
    );
    assert_eq!(x.cumsum(Axis(0))?, array![200, 400, 403]);
    assert_eq!(array![i64::MAX, 1].sum_over(..)?.item()?, i64::MIN);
    assert_eq!(array![i8::MIN, i8::MIN].argmax_over(..)?.item()?, 0);
    assert_eq!(array![[true, false], [true, true]].min_over(Axis(1))?, array![false, true].into_dyn());
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    let x = digits(&[2, 3], 1);
    assert_fails(x.sum_over(Axis(2)), ErrorKind::Index, "axis 2");
    assert_fails(x.logsumexp([Axis(0), Axis(0)]), ErrorKind::Index, "twice");
    assert_fails(x.cumsum(Axis(2)), ErrorKind::Index, "axis 2");
    assert_fails(x.top_k(Axis(0), 3), ErrorKind::Index, "3 elements");
    assert_fails(x.quantile_over(.., [0.5, 1.5]), ErrorKind::InvalidValue, "1.5");
    assert_fails(x.norm_over(.., f64::NAN), ErrorKind::InvalidValue, "NaN");
    assert_fails(tensor::dot(&x, [1.0, 2.0], ..), ErrorKind::Shape, "[2]");
}

#[test]
fn methods_work_before_the_float_type_is_known() -> Result<()> {
    fn repeated<T: ndprob::Float>(value: T) -> ArrayD<T> {
        ArrayD::from_elem(&[1, 1][..], value)
    }
    let evidence = repeated(1.5).logsumexp(Axis(0))?;
    let single: f32 = tensor::mul(&evidence, 2.0)?.sum_over(..)?.item()?;
    assert_eq!((single, repeated(0.5).softmax(..)?.item()?), (3.0, 1.0));
    Ok(())
}

#[test]
fn an_empty_array_may_have_a_huge_axis() -> Result<()> {
    let x = ArrayD::<f64>::zeros(vec![0, isize::MAX as usize]);
    assert_eq!(x.top_k(Axis(1), 1)?.0.shape(), [0, 1]);
    assert_eq!(x.quantile_over(Axis(1), 0.5)?.shape(), [0]);
    assert_eq!((x.sum_over(Axis(1))?.len(), x.cumsum(Axis(1))?.len()), (0, 0));
    Ok(())
}
