use crate::tensor::support::*;
use tensor::Tolerance;

const PAIRS: [[&[usize]; 3]; 6] = [
    [&[], &[], &[]],
    [&[4, 1], &[3], &[4, 3]],
    [&[2, 1, 700], &[3, 1], &[2, 3, 700]],
    [&[5, 3], &[], &[5, 3]],
    [&[2, 2, 1], &[0], &[2, 2, 0]],
    [&[0, 3], &[1, 3], &[0, 3]],
];

type X<'a> = &'a ArrayD<f64>;
type Update = fn(&mut ArrayD<f64>, X) -> Result<()>;

/// Calls `check` with pairs that broadcast, in every layout, and the model's result on them.
fn for_pairs(model: fn(f64, f64) -> f64, check: impl Fn(X, X, X, &str) -> Result<()>) -> Result<()> {
    for [left, right, shape] in PAIRS {
        let (a, b) = (digits(left, 1), digits(right, 2));
        let expected =
            ArrayD::from_shape_fn(shape, |at| model(broadcast_at(&a, at.slice()), broadcast_at(&b, at.slice())));
        for (a, b) in layouts(&a).iter().zip(layouts(&b).iter().rev()) {
            check(a, b, &expected, &format!("{left:?} by {:?} with {right:?}", a.strides()))?;
        }
    }
    Ok(())
}

fn check_both_forms(
    name: &str,
    model: fn(f64, f64) -> f64,
    copy: fn(X, X) -> Result<ArrayD<f64>>,
    update: Update,
) -> Result<()> {
    for_pairs(model, |a, b, expected, what| {
        assert_near(&copy(a, b)?, expected, 1e-15, &format!("{name}: {what}"));
        for mut target in layouts(&a.expand(expected.shape())?.to_owned()) {
            update(&mut target, b)?;
            assert_near(&target, expected, 1e-15, &format!("{name} in place: {what}"));
        }
        Ok(())
    })
}

#[test]
fn arithmetic_broadcasts_both_ways_and_works_in_place() -> Result<()> {
    use tensor::*;
    check_both_forms("add", |a, b| a + b, |a, b| add(a, b), |a, b| a.add_inplace(b))?;
    check_both_forms("sub", |a, b| a - b, |a, b| sub(a, b), |a, b| a.sub_inplace(b))?;
    check_both_forms("mul", |a, b| a * b, |a, b| mul(a, b), |a, b| a.mul_inplace(b))?;
    check_both_forms("div", |a, b| a / b, |a, b| div(a, b), |a, b| a.div_inplace(b))?;
    check_both_forms("pow", f64::powf, |a, b| pow(a, b), |a, b| a.pow_inplace(b))?;
    check_both_forms("maximum", f64::max, |a, b| maximum(a, b), |a, b| a.maximum_inplace(b))?;
    check_both_forms("minimum", f64::min, |a, b| minimum(a, b), |a, b| a.minimum_inplace(b))?;
    check_both_forms("clamp", |a, b| a.max(b).min(3.0), |a, b| clamp(a, b, 3.0), |a, b| a.clamp_inplace(b, 3.0))?;
    check_both_forms(
        "addcmul",
        |a, b| a + 6.0 * b,
        |a, b| addcmul(a, 2.0, b, 3.0),
        |a, b| a.addcmul_inplace(2.0, b, 3.0),
    )?;
    check_both_forms(
        "addcdiv",
        |a, b| a + b / 2.0,
        |a, b| addcdiv(a, 2.0, b, 4.0),
        |a, b| a.addcdiv_inplace(2.0, b, 4.0),
    )?;
    check_both_forms(
        "masks",
        |a, b| if b > 0.0 { 0.5 } else { a },
        |a, b| if_else(greater(b, 0.0)?, 0.5, a),
        |a, b| a.masked_fill(greater(b, 0.0)?, 0.5),
    )?;
    let mixed = |a: f64, n: i32, b: f64, flip: bool| if flip { a * f64::from(n) - b } else { 0.0 };
    for_pairs(
        |a, b| a * 3.0 - b,
        |a, b, expected, what| {
            let mut target = a.expand(expected.shape())?.to_owned();
            target.map4_inplace(3, b, true, mixed)?;
            assert_eq!((&map4(a, 3, b, true, mixed)?, &target), (expected, expected), "{what}");
            Ok(())
        },
    )
}

#[test]
fn comparisons_broadcast() -> Result<()> {
    for_pairs(
        |a, b| a - b,
        |a, b, gap, what| {
            assert_eq!(tensor::equal(a, b)?, gap.mapv(|gap| gap == 0.0), "{what}");
            assert_eq!(tensor::not_equal(a, b)?, gap.mapv(|gap| gap != 0.0), "{what}");
            assert_eq!(tensor::less(a, b)?, gap.mapv(|gap| gap < 0.0), "{what}");
            assert_eq!(tensor::less_equal(a, b)?, gap.mapv(|gap| gap <= 0.0), "{what}");
            assert_eq!(tensor::greater(a, b)?, gap.mapv(|gap| gap > 0.0), "{what}");
            assert_eq!(tensor::greater_equal(a, b)?, gap.mapv(|gap| gap >= 0.0), "{what}");
            Ok(())
        },
    )
}

#[test]
fn large_arrays_are_updated_in_every_layout_on_any_threads() -> Result<()> {
    let (x, row) = (digits(&[3, 131, 307], 1), digits(&[3, 1, 307], 2));
    for threads in [1, 3] {
        for mut target in layouts(&x) {
            assert_eq!(on_threads(threads, || tensor::sub(&target, &row))?, &x - &row);
            on_threads(threads, || target.sub_inplace(&row).map(|()| target.neg_inplace()))?;
            assert_eq!(target, &row - &x, "{threads} threads, strides {:?}", target.strides());
        }
    }
    Ok(())
}

#[test]
fn nan_wins_a_maximum_minimum_or_clamp() -> Result<()> {
    let (a, b) = ([f64::NAN, 1.0], [1.0, f64::NAN]);
    for result in [tensor::maximum(a, b)?, tensor::minimum(a, b)?, tensor::clamp(a, b, 2.0)?, tensor::clamp(a, 0.0, b)?]
    {
        assert!(result.iter().all(|x| x.is_nan()), "{result}");
    }
    Ok(())
}

#[test]
fn integers_wrap_and_divide_as_in_numpy() -> Result<()> {
    assert_eq!(tensor::add([127i8], 1)?.item()?, -128);
    assert_eq!(tensor::sub([0u8], 1)?.item()?, 255);
    assert_eq!(tensor::mul([100i8], 3)?.item()?, 44);
    assert_eq!(
        tensor::div([7, -7, 7, -7, -6, 1, i32::MIN], [2, 2, -2, -2, 2, 0, -1])?,
        array![3, -4, -4, 3, -3, 0, i32::MIN].into_dyn()
    );
    assert_eq!(tensor::pow([-3i8, 0, 3], [3, 0, 5])?, array![-27, 1, -13].into_dyn());
    // pow(3, 2**40 + 1, 2**64) in Python.
    assert_eq!(tensor::pow(3u64, (1 << 40) + 1)?.item()?, 13311193541205032963);
    assert_eq!(tensor::abs([-5, 5, i32::MIN])?, array![5, 5, i32::MIN].into_dyn());
    assert_eq!(tensor::abs([200u8, 0])?, array![200, 0].into_dyn());
    assert_eq!(tensor::sign([-5, 0, 9])?, array![-1, 0, 1].into_dyn());
    Ok(())
}

#[test]
fn a_failed_update_changes_nothing() {
    let mut x = array![[2, 3], [4, 5]];
    assert_fails(x.pow_inplace([2, -1]), ErrorKind::InvalidValue, "[1] is -1");
    assert_fails(x.add_inplace([1, 2, 3]), ErrorKind::Shape, "[3]");
    assert_fails(x.clamp_inplace(9, array![[[9]]]), ErrorKind::Shape, "[1, 1, 1]");
    assert_fails(tensor::add(&x, [1, 2, 3]), ErrorKind::Shape, "[2, 2] and [3]");
    assert_eq!(x, array![[2, 3], [4, 5]]);
}

#[test]
fn a_mismatch_reports_the_worst_place() -> Result<()> {
    let tolerance = Tolerance::new(0.1, 0.5);
    for x in layouts(&array![[10.0, 21.0], [12.0, 26.0]].into_dyn()) {
        let report = tensor::mismatch(&x, [10.0, 20.0], tolerance)?.unwrap();
        assert_eq!(report.to_string(), "2 of 4 elements differ, most at [1, 1]: 26.0 is 6.0 from 20.0");
    }
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    for (a, b, close) in
        [(11.5, 10.0, true), (8.4, 10.0, false), (infinity, infinity, true), (1.0, infinity, false), (nan, nan, false)]
    {
        assert_eq!(tensor::allclose(a, b, tolerance)?, close, "{a} and {b}");
    }
    assert!(tensor::allclose(nan, nan, tolerance.equal_nan())? && tensor::allclose([0.0; 0], 1.0, tolerance)?);
    assert_eq!(tensor::mismatch([9.0, nan, 99.0], 0.0, tolerance)?.unwrap().index, [1]);
    assert_eq!(tensor::mismatch(u64::MAX, u64::MAX - 1, Tolerance::new(0.0, 0.0))?.unwrap().difference, 1.0);
    assert_fails(tensor::allclose(1.0, 1.0, Tolerance::new(nan, 0.0)), ErrorKind::InvalidValue, "NaN");
    Ok(())
}
