//! Every operation, on generated shapes and strides. The expected numbers are from ndarray, the standard library and statrs.

use super::{Function, assert_near, check, replayed};
use crate::assert_fails;
use crate::compose::support::{A, B, array, wiggles};
use crate::engine::cases;
use ndprob::autodiff::{Operation, Tape, Var, check_gradient};
use ndprob::ndarray::{
    Array2, ArrayD, ArrayView2, ArrayViewD, ArrayViewMutD, Axis, Ix2, Slice, SliceInfoElem, arr0, arr2, concatenate, s,
    stack,
};
use ndprob::prelude::*;
use ndprob::rand::RngExt;
use ndprob::{ErrorKind, Generator, Result, Shape, matrix};
use proptest::prelude::{ProptestConfig, prop, proptest};
use statrs::function::gamma;

/// An array that is stored reversed, spaced out or transposed.
#[derive(Clone)]
struct Strided {
    stored: ArrayD<f64>,
    steps: Vec<isize>,
    is_transposed: bool,
}

impl Strided {
    fn new(shape: &[usize], [low, high]: [f64; 2], rng: &mut Generator) -> Self {
        let steps: Vec<isize> = shape.iter().map(|_| [1, 1, -1, 2, -2][rng.random_range(0..5)]).collect();
        let lengths: Vec<_> = shape.iter().zip(&steps).map(|(len, step)| len * step.unsigned_abs()).collect();
        let (stored, is_transposed) =
            (ArrayD::from_shape_simple_fn(lengths, || rng.random_range(low..high)), rng.random());
        Self { stored: if is_transposed { stored.reversed_axes() } else { stored }, steps, is_transposed }
    }

    /// One that stretches to `job`.
    fn within(job: &[usize], range: [f64; 2], rng: &mut Generator) -> Self {
        let kept = &job[rng.random_range(0..=job.len()) / 2..];
        Self::new(&kept.iter().map(|&len| if rng.random_bool(0.3) { 1 } else { len }).collect::<Vec<_>>(), range, rng)
    }

    fn var<'t>(&self, stored: Var<'t>) -> Var<'t> {
        let slices: Vec<SliceInfoElem> = self.steps.iter().map(|&step| Slice::new(0, None, step).into()).collect();
        if self.is_transposed { stored.t() } else { stored }.slice(slices)
    }

    fn view(&self) -> ArrayViewD<'_, f64> {
        let mut view = if self.is_transposed { self.stored.t() } else { self.stored.view() };
        view.slice_each_axis_inplace(|axis| Slice::new(0, None, self.steps[axis.axis.0]));
        view
    }
}

fn check_strided(what: &str, inputs: &[&Strided], function: Function<'_>, expected: ArrayD<f64>) {
    let stored: Vec<_> = inputs.iter().map(|input| input.stored.clone()).collect();
    let views: Function<'_> =
        &|tape, x| function(tape, &inputs.iter().zip(x).map(|(input, &own)| input.var(own)).collect::<Vec<_>>());
    check(what, &stored, views, &expected);
}

fn zipped(a: &Strided, b: &Strided, function: impl Fn(f64, f64) -> f64) -> ArrayD<f64> {
    let (a, b) = (a.view(), b.view());
    let mut out = &a + &(&b * 0.0);
    out.zip_mut_with(&b, |a, &b| *a = function(*a, b));
    out
}

fn lanes(x: &ArrayViewD<'_, f64>, axis: Axis, function: fn(&mut [f64])) -> ArrayD<f64> {
    let mut out = x.to_owned();
    for mut lane in out.lanes_mut(axis) {
        let mut numbers = lane.to_vec();
        function(&mut numbers);
        lane.assign(&ndprob::ndarray::aview1(&numbers));
    }
    out
}

/// The matrix at a place of the batch, to which the array stretches.
fn matrix_at<'a>(all: &ArrayViewD<'a, f64>, batch: usize) -> ArrayView2<'a, f64> {
    let own = if all.ndim() == 2 { all.clone() } else { all.clone().index_axis_move(Axis(0), batch % all.shape()[0]) };
    own.into_dimensionality::<Ix2>().unwrap()
}

const ANY: [f64; 2] = [-3.0, 3.0];
const POSITIVE: [f64; 2] = [0.2, 4.0];

type Unary = (&'static str, [f64; 2], fn(Var<'_>) -> Var<'_>, fn(f64) -> f64);
type Binary = (&'static str, [f64; 2], for<'t> fn(Var<'t>, Var<'t>) -> Var<'t>, fn(f64, f64) -> f64);

macro_rules! unary {
    ($($name:ident on $range:ident: $expected:expr;)+) => { &[$((stringify!($name), $range, |x| x.$name(), $expected)),+] };
}

const UNARY: &[Unary] = unary! {
    abs on ANY: f64::abs;
    sign on ANY: f64::signum;
    floor on ANY: f64::floor;
    ceil on ANY: f64::ceil;
    square on ANY: |x| x * x;
    sqrt on POSITIVE: f64::sqrt;
    recip on POSITIVE: f64::recip;
    exp on ANY: f64::exp;
    exp_m1 on ANY: f64::exp_m1;
    ln on POSITIVE: f64::ln;
    ln_1p on POSITIVE: f64::ln_1p;
    tanh on ANY: f64::tanh;
    sigmoid on ANY: |x| 1.0 / (1.0 + (-x).exp());
    softplus on ANY: |x| x.exp().ln_1p();
    erf on ANY: libm::erf;
    erfc on ANY: libm::erfc;
    ln_gamma on POSITIVE: gamma::ln_gamma;
    digamma on POSITIVE: gamma::digamma;
    sin on ANY: f64::sin;
    cos on ANY: f64::cos;
    atan on ANY: f64::atan;
};

const BINARY: &[Binary] = &[
    ("+", ANY, |a, b| a + b, |a, b| a + b),
    ("-", ANY, |a, b| -a - b, |a, b| -a - b),
    ("*", ANY, |a, b| a * b, |a, b| a * b),
    ("/", POSITIVE, |a, b| a / b, |a, b| a / b),
    ("pow", POSITIVE, |a, b| a.pow(b), f64::powf),
    ("max", ANY, |a, b| a.max(b), f64::max),
    ("min", ANY, |a, b| a.min(b), f64::min),
    ("clamp", ANY, |a, b| a.clamp(b, b + 1.5), |a, b| a.clamp(b, b + 1.5)),
    ("ln_add_exp", ANY, |a, b| a.ln_add_exp(b), |a, b| (a.exp() + b.exp()).ln()),
    ("select", ANY, |a, b| a.greater(b).select(a * b, b.exp()), |a, b| if a > b { a * b } else { b.exp() }),
    ("less", ANY, |a, b| a.less(b) + 2.0 * a.less_equal(b), |a, b| 3.0 * f64::from(a < b)),
    ("equal", ANY, |a, b| a.greater_equal(b) + a.equal(b) + b.equal(b), |a, b| f64::from(a >= b) + 1.0),
];

fn config() -> ProptestConfig {
    cases(40)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn functions_of_each_number(job in prop::collection::vec(0..4_usize, 0..4), seed: u64) {
        let rng = &mut ndprob::rng(seed);
        for &(name, range, function, expected) in UNARY {
            let x = Strided::new(&job, range, rng);
            check_strided(name, &[&x], &|_, x| Ok(function(x[0])), x.view().mapv(expected));
        }
        for &(name, range, function, expected) in BINARY {
            let (a, b) = (Strided::within(&job, range, rng), Strided::within(&job, range, rng));
            check_strided(name, &[&a, &b], &|_, x| Ok(function(x[0], x[1])), zipped(&a, &b, expected));
            check_strided(name, &[&a], &|tape, x| Ok(function(x[0], tape.constant(b.view())?)), zipped(&a, &b, expected));
            check_strided(name, &[&b], &|tape, x| Ok(function(tape.constant(a.view())?, x[0])), zipped(&a, &b, expected));
        }
    }

    #[test]
    fn functions_along_an_axis(job in prop::collection::vec(1..7_usize, 1..4), seed: u64) {
        let rng = &mut ndprob::rng(seed);
        let (own, axis) = (Strided::new(&job, ANY, rng), Axis(rng.random_range(0..job.len())));
        let (x, check) = (own.view(), |name, function: Function<'_>, expected| check_strided(name, &[&own], function, expected));
        check("sum", &|_, x| Ok(x[0].sum()), arr0(x.sum()).into_dyn());
        check("mean", &|_, x| Ok(x[0].mean()), arr0(x.mean().unwrap()).into_dyn());
        check("sum_over", &|_, x| Ok(x[0].sum_over(axis)), x.sum_axis(axis));
        check("mean_over", &|_, x| Ok(x[0].mean_over(axis)), x.mean_axis(axis).unwrap());
        check("logsumexp", &|_, x| Ok(x[0].logsumexp(axis)), x.mapv(f64::exp).sum_axis(axis).mapv(f64::ln));
        check("logsumexp of all", &|_, x| Ok(x[0].logsumexp(..)), arr0(x.mapv(f64::exp).sum().ln()).into_dyn());
        let shares = x.mapv(f64::exp) / x.mapv(f64::exp).sum_axis(axis).insert_axis(axis);
        check("log_softmax", &|_, x| Ok(x[0].log_softmax(axis)), shares.mapv(f64::ln));
        check("softmax", &|_, x| Ok(x[0].softmax(axis)), shares);
        check("cumsum", &|_, x| Ok(x[0].cumsum(axis)), lanes(&x, axis, |x| (1..x.len()).for_each(|i| x[i] += x[i - 1])));
    }

    #[test]
    fn rearrangements(job in prop::collection::vec(1..5_usize, 1..4), seed: u64) {
        let rng = &mut ndprob::rng(seed);
        let (own, axis) = (Strided::new(&job, ANY, rng), Axis(rng.random_range(0..job.len())));
        let (x, check) = (own.view(), |name, function: Function<'_>, expected| check_strided(name, &[&own], function, expected));
        let indices: Vec<_> = (0..rng.random_range(0..12)).map(|_| rng.random_range(0..job[axis.0])).collect();
        check("index_select", &|_, x| Ok(x[0].index_select(axis, &indices)), x.select(axis, &indices));
        check("index_axis", &|_, x| Ok(x[0].index_axis(axis, job[axis.0] - 1)), x.index_axis(axis, job[axis.0] - 1).to_owned());
        let places = ArrayD::from_shape_simple_fn(job.clone(), || rng.random_range(0..job[axis.0]));
        let gathered = ArrayD::from_shape_fn(job.clone(), |mut at| {
            at[axis.0] = places[&at];
            x[at]
        });
        check("gather", &|_, x| Ok(x[0].gather(axis, &places)), gathered);
        let (flat, backwards) = (Vec::from_iter(x.iter().copied()), Vec::from_iter(job.iter().rev().copied()));
        check("reshape", &|_, x| Ok(x[0].reshape(&backwards)), array(&backwards, &flat));
        check("flatten and slice", &|_, x| Ok(x[0].flatten().slice(s![-1..])), array(&[1], &flat[flat.len() - 1..]));
        let (mut swapped, wider) = (x.clone(), [&[2], &job[..]].concat());
        swapped.swap_axes(0, axis.0);
        check("transpose", &|_, x| Ok(x[0].transpose(Axis(0), axis)), swapped.to_owned());
        let order: Vec<_> = (1..job.len()).chain([0]).collect();
        let axes: Vec<_> = order.iter().map(|&own| Axis(own)).collect();
        check("permute", &|_, x| Ok(x[0].permute(&axes)), x.clone().permuted_axes(order).to_owned());
        check("expand", &|_, x| Ok(x[0].unsqueeze(Axis(0)).expand(&wider)), x.broadcast(wider.clone()).unwrap().to_owned());
        let (squares, data) = (&x * &x, wiggles(&job));
        let parts = [x.clone(), data.view(), squares.view()];
        check("stack", &|t, x| Ok(t.stack_along(axis, &[x[0], t.constant(&data)?, x[0].square()])), stack(axis, &parts).unwrap());
        let joined = concatenate(axis, &parts).unwrap();
        check("concatenate", &|t, x| Ok(t.concatenate(axis, &[x[0], t.constant(&data)?, x[0].square()])), joined);
    }

    #[test]
    fn products(rows in 1..20_usize, inner in 1..6_usize, columns in 1..4_usize, seed: u64) {
        let rng = &mut ndprob::rng(seed);
        let [left, right] = [[rows, inner], [inner, columns]].map(|own| [&[2][..rng.random_range(0..2)], &own[..]].concat());
        let (a, b, v) = (Strided::new(&left, ANY, rng), Strided::new(&right, ANY, rng), Strided::new(&[inner], ANY, rng));
        let each = [0, 1].map(|batch| matrix_at(&a.view(), batch).dot(&matrix_at(&b.view(), batch)));
        let expected = if left.len().max(right.len()) == 2 { each[0].clone().into_dyn() } else { stack![Axis(0), each[0], each[1]].into_dyn() };
        check_strided("matmul", &[&a, &b], &|_, x| Ok(x[0].matmul(x[1])), expected.clone());
        check_strided("data times a matrix", &[&b], &|tape, x| Ok(tape.constant(a.view())?.matmul(x[0])), expected);
        let expected = (&a.view() * &v.view()).sum_axis(Axis(left.len() - 1));
        check_strided("a matrix times a vector", &[&a, &v], &|_, x| Ok(x[0].matmul(x[1])), expected.clone());
        check_strided("data times a vector", &[&v], &|tape, x| Ok(tape.constant(a.view())?.matmul(x[0])), expected.clone());
        let [last, before] = [1, 2].map(|back| Axis(left.len() - back));
        let flipped: Function<'_> = &|tape, x| Ok(x[0].matmul(tape.constant(a.view())?.transpose(last, before)));
        check_strided("a vector times data", &[&v], flipped, expected);
    }

    #[test]
    fn factors_and_solves(dim in 1..6_usize, is_batched: bool, seed: u64) {
        let (rng, batch) = (&mut ndprob::rng(seed), &[2][..usize::from(is_batched)]);
        let (own, right) = (Strided::new(&[batch, &[dim, dim]].concat(), [0.5, 1.5], rng), Strided::new(&[dim, 2], ANY, rng));
        let (mask, [rows, columns]) = (Array2::from_shape_fn((dim, dim), |(i, j)| f64::from(j <= i)), [0, 1].map(|k| Axis(batch.len() + k)));
        let lower = &own.view() * &mask;
        // The factor of L Lᵀ is L, and a solve undoes a product.
        fn square<'t>(lower: Var<'t>, [rows, columns]: [Axis; 2]) -> Var<'t> {
            lower.matmul(lower.transpose(rows, columns))
        }
        check_strided("cholesky", &[&own], &|_, x| Ok(square(x[0] * &mask, [rows, columns]).cholesky()), lower.clone());
        let diagonal = (&lower * &Array2::<f64>::eye(dim)).sum_axis(columns);
        check_strided("diagonal", &[&own], &|_, x| Ok(x[0].diagonal()), diagonal.clone());
        let log_det = 2.0 * diagonal.mapv(f64::ln).sum_axis(rows);
        check_strided("log_det", &[&own], &|_, x| Ok(square(x[0] * &mask, [rows, columns]).log_det()), log_det);
        let same = right.view().broadcast([batch, &[dim, 2]].concat()).unwrap().to_owned();
        check_strided("solve_lower", &[&own, &right], &|_, x| Ok((x[0] * &mask).matmul(x[0].solve_lower(x[1]))), same.clone());
        check_strided("solve_upper", &[&own, &right], &|_, x| Ok((x[0] * mask.t()).matmul(x[0].solve_upper(x[1]))), same);
    }
}

#[test]
fn plain_matrices_factor_and_solve_in_batches() -> Result<()> {
    let factors = matrix::cholesky([A, B])?;
    for (k, expected) in [A, B].iter().enumerate() {
        let factor = matrix_at(&factors.view(), k);
        assert_near("L Lᵀ", &factor.dot(&factor.t()), expected.as_flattened(), 1e-15);
    }
    assert_near("log_det", &matrix::log_det([A, B])?, &[2.405_f64.ln(), 2.208_f64.ln()], 1e-14);
    assert_eq!(matrix::solve_upper([[2.0_f32, 1.0], [9.0, 4.0]], [4.0, 8.0])?.as_slice(), Some(&[1.0, 2.0][..]));
    assert_fails(matrix::cholesky([A, [[1.0; 3]; 3]]), ErrorKind::InvalidParameter, "at batch index [1]");
    assert_fails(matrix::cholesky([[2.0, 1.0], [0.0, 2.0]]), ErrorKind::InvalidParameter, "not symmetric");
    assert_fails(matrix::solve_lower([[1.0, 0.0], [1.0, 0.0]], [1.0, 1.0]), ErrorKind::InvalidParameter, "a zero");
    assert_fails(matrix::log_det([[1.0, 0.0]]), ErrorKind::Shape, "square");
    assert_eq!(matrix::log_det(Array2::<f64>::zeros((0, 0)))?.item()?, 0.0);
    Ok(())
}

#[test]
fn long_chains_agree_with_the_tape_on_any_number_of_threads() {
    let (rows, groups) = (70_001, 37);
    let (x, group) = (wiggles(&[rows, 5]), Vec::from_iter((0..rows).map(|i| i * i % groups)));
    let (inputs, y) = ([wiggles(&[5]), wiggles(&[groups]), wiggles(&[rows]), wiggles(&[])], wiggles(&[rows]));
    let run = || {
        replayed("a long chain", &inputs, &|tape, v| {
            let line = tape.constant(&x)?.matmul(v[0]) + v[1].index_select(Axis(0), &group) * v[2].tanh();
            let centred = line - line.mean();
            Ok(tape.log_prob(&StudentT::new(4.0, centred, v[3].exp())?, &y)? + line.slice(s![..;-1]).sin() - centred)
        })
    };
    assert_eq!(crate::on_threads(1, run), crate::on_threads(3, run));
}

/// A model lays short rows out on whole vectors, shares their copies, and fuses products with sums.
#[test]
fn random_programs_on_short_rows_agree_with_the_tape() {
    for seed in 0..600 {
        let len = 1 + seed as usize % 26;
        let (inputs, data) = ([wiggles(&[len]), wiggles(&[]), wiggles(&[2 * len])], wiggles(&[len]));
        replayed(&format!("program {seed}"), &inputs, &|tape, v| {
            let rng = &mut ndprob::rng(seed);
            let mut all = vec![v[0], v[1], v[2].slice(s![..;2]), v[2].slice(s![1..=len]), tape.constant(&data)?];
            for _ in 0..10 {
                let [a, b, c] = [0; 3].map(|_| all[rng.random_range(0..all.len())]);
                let picks = Vec::from_iter((0..len).map(|_| rng.random_range(0..len)));
                all.push(match rng.random_range(0..9) {
                    0 => a * b + c,
                    1 => c + a * b,
                    2 => a - b,
                    3 => a.square().tanh(),
                    4 => a * b,
                    5 => a.expand(&[len]).index_select(Axis(0), &picks),
                    6 => a.expand(&[len]).get(picks[0]) + b.detach(),
                    7 => a.ln_add_exp(b),
                    _ => tape.log_prob(&Normal::new(a, b.tanh() + 2.0)?, c)?,
                });
            }
            Ok(tape.stack(&Vec::from_iter(all[11..].iter().map(|own| own.expand(&[len])))))
        });
    }
}

#[test]
fn a_recursion_on_single_numbers_has_its_gradient() {
    let (inputs, shocks) = ([array(&[3], &[0.1, 0.2, 0.6])], wiggles(&[200]));
    let next = |state: &mut f64, shock: &f64| {
        *state = (0.1 + 0.2 * shock * shock + 0.6 * *state * *state).sqrt() - 0.2 / (1.0 + *state);
        Some(*state)
    };
    let function: Function<'_> = &|tape, x| {
        let (mut state, mut all) = (tape.constant(1.0)?, Vec::new());
        for shock in &shocks {
            state = (x[0].get(0) + x[0].get(1) * (shock * shock) + x[0].get(2) * state.square()).sqrt()
                - x[0].get(1) / (1.0 + state);
            all.push(state);
        }
        Ok(tape.stack(&all))
    };
    check("a recursion", &inputs, function, &array(&[200], &Vec::from_iter(shocks.iter().scan(1.0, next))));
}

#[test]
fn operators_take_numbers_and_arrays_on_either_side() -> Result<()> {
    let (tape, data) = (Tape::<f32>::new(), arr2(&[[1.0_f32], [2.0]]));
    let x = tape.var([1.0, 4.0])?;
    let mut total = 2.0 / x + &data * x - (data.clone() - x) + [1.0, 2.0] * x;
    total += x;
    total *= 0.5;
    assert_eq!(total.value()?, arr2(&[[2.5, 9.75], [2.5, 11.25]]).into_dyn());
    assert_eq!(tape.gradient(total.sum())?.get(x)?.as_slice(), Some(&[2.5, 5.375][..]));
    Ok(())
}

/// `a² b`, whose slope in `a` is wrong by this factor.
struct Product(f64);

impl Operation for Product {
    fn shape(&self, inputs: &[Shape]) -> Result<Shape> {
        Ok(inputs[0].clone())
    }

    fn forward(&self, x: &[ArrayViewD<'_, f64>], mut out: ArrayViewMutD<'_, f64>) -> Result<()> {
        out.assign(&(&x[0] * &x[0] * &x[1]));
        Ok(())
    }

    fn adjoint(
        &self,
        x: &[ArrayViewD<'_, f64>],
        result: ArrayViewD<'_, f64>,
        upstream: ArrayViewD<'_, f64>,
        gradients: &mut [ArrayViewMutD<'_, f64>],
    ) -> Result<()> {
        gradients[0].assign(&(2.0 * self.0 * &x[0] * &x[1] * &upstream));
        gradients[1].assign(&(&result / &x[1] * &upstream));
        Ok(())
    }
}

#[test]
fn an_added_operation_has_its_own_adjoint_and_the_checker_sees_a_wrong_one() {
    let inputs = [wiggles(&[2, 3]), wiggles(&[2, 3]) + 2.0];
    let expected = &inputs[0] * &inputs[0] * &inputs[1];
    check("an added operation", &inputs, &|tape, x| tape.apply(Product(1.0), x), &expected);
    let beside_data: Function<'_> = &|tape, x| tape.apply(Product(1.0), &[x[0], tape.constant(&inputs[1])?]);
    check("beside data", &inputs[..1], beside_data, &expected);
    let wrong = check_gradient(&inputs, |tape, x| tape.apply(Product(1.0001), x));
    assert_fails(wrong, ErrorKind::InvalidValue, "input 0 at index [0, 0]");
}
