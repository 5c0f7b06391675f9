//! Steps that work number by number.

use super::step::{Frame, Input, Outcome};
use crate::column::{Column, Formula as FormulaOf, Kernel, Redo, Tape};
use crate::math::{Dual, Real};
use crate::simd::Rooms;

/// The operations whose slopes are 1 or are an input, and so need not be written down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Arithmetic {
    Copy,
    /// A copy that passes no gradient.
    Detach,
    Add,
    Subtract,
    Multiply,
}

impl Arithmetic {
    #[inline(always)]
    pub(super) fn run<'t>(self, inputs: &'t [Input], frame: &Frame<'_, 't>) -> Outcome<'t> {
        let (left, room) = (frame.read(&inputs[0]), || frame.arena.blank(frame.rows.len()));
        let right = inputs.get(1).map_or(left, |right| frame.read(right));
        let values = frame.known.unwrap_or_else(|| match self {
            Self::Copy | Self::Detach => left,
            Self::Add => room()
                .compute(
                    [left, right],
                    #[inline(always)]
                    |[a, b]| a + b,
                )
                .into_slice(),
            Self::Subtract => room()
                .compute(
                    [left, right],
                    #[inline(always)]
                    |[a, b]| a - b,
                )
                .into_slice(),
            Self::Multiply => room()
                .compute(
                    [left, right],
                    #[inline(always)]
                    |[a, b]| a * b,
                )
                .into_slice(),
        });
        let pull = frame.pull(move |upstream, inputs| {
            if self == Self::Multiply {
                inputs.add_product(0, right, upstream);
                inputs.add_product(1, left, upstream);
            } else if self != Self::Detach {
                let upstream = inputs.or_ones(upstream, left.len());
                inputs.add(0, upstream);
                if self == Self::Add {
                    inputs.add(1, upstream);
                } else if self == Self::Subtract && inputs.inputs[1].varies() {
                    inputs.add(
                        1,
                        &inputs.arena.blank(left.len()).compute(
                            [upstream],
                            #[inline(always)]
                            |[term]| -term,
                        ),
                    );
                }
            }
            Ok(())
        });
        (values, pull)
    }
}

/// A function of one or two numbers: its value, and its slope in each.
pub(super) type Scalar = fn(f64, f64) -> [f64; 3];

/// A formula on `Real`, compiled.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub general: &'static Kernel<f64>,
    /// Quicker kernels, each with a mask of the inputs that must be one number.
    pub special: &'static [(Kernel<f64>, u16)],
    pub scalar: Option<Scalar>,
}

impl Function {
    #[inline]
    pub fn of_kernel(general: &'static Kernel<f64>) -> Self {
        Self { general, special: &[], scalar: None }
    }

    #[inline]
    pub fn with_scalar<F: FormulaOf<N>, const N: usize>(self) -> Self {
        fn scalar<F: FormulaOf<N>, const N: usize>(a: f64, b: f64) -> [f64; 3] {
            let result = F::careful(std::array::from_fn(|k| match k {
                _ if F::VARIED >> k & 1 == 0 => Dual::of([a, b][k % 2]),
                _ => Dual::<f64, 2>::variable([a, b][k % 2], k % 2),
            }));
            [result.value, result.slopes[0], result.slopes[1]]
        }
        Self { scalar: if const { N <= 2 } { Some(scalar::<F, N>) } else { None }, ..self }
    }
}

/// A [`Function`], written as for [`formula!`](crate::formula!) but with names alone.
macro_rules! function {
    ([$($inputs:tt)+] => $body:expr) => { $crate::graph::function!(of [$($inputs)+] => $body) };
    ($compile:ident [$($inputs:tt)+] => $body:expr) => {{
        $crate::formula!(@declare [$($inputs)+] $body);
        $crate::graph::Function::of_kernel(const { &$crate::column::Kernel::$compile::<Body, COUNT>() }).with_scalar::<Body, COUNT>()
    }};
}
pub(crate) use function;

/// A function, with the kernel that suits some inputs.
#[derive(Clone, Copy)]
pub(super) struct Formula {
    pub function: Function,
    kernel: &'static Kernel<f64>,
}

impl Formula {
    pub fn new(function: Function, inputs: &[Input]) -> Self {
        let shared = inputs.iter().rev().fold(0, |mask, input| mask << 1 | u16::from(input.is_uniform()));
        let special = function.special.iter().rfind(|(_, needed)| needed & !shared == 0);
        Self { function, kernel: special.map_or(function.general, |(kernel, _)| kernel) }
    }

    #[inline(always)]
    pub fn run<'t>(&self, inputs: &'t [Input], frame: &Frame<'_, 't>) -> Outcome<'t> {
        let (kernel, arena, len) = (self.kernel, frame.arena, frame.rows.len());
        let tiles = |used: u16, shared: u16| {
            arena.list(
                inputs.len(),
                #[inline(always)]
                |k| match (used >> k & 1, shared >> k & 1) {
                    (0, _) => &[][..],
                    (_, is_shared) => frame.read_at(&inputs[k], if is_shared == 1 { 0..1 } else { frame.rows.clone() }),
                },
            )
        };
        let is_done = |is_unfinished: bool| !is_unfinished || kernel.redo == Redo::Never;
        if !frame.wants_pull || kernel.careful.varied == 0 {
            let quick = kernel.values[0].as_ref().map(|own| own.run(tiles(own.used, own.shared), arena.blank(len)));
            return match quick.filter(|own| is_done(own.1)) {
                Some((values, _)) => (values.into_slice(), None),
                None => (kernel.apply(columns(inputs, frame)).values([len, 1]), None),
            };
        }
        let rooms = || Rooms::new(len, kernel.careful.varied, |len| arena.room(len));
        let quick = kernel.slopes[0].as_ref().map(|own| own.run(tiles(own.used, own.shared), rooms()));
        let terms = quick
            .filter(|own| is_done(own.1))
            .map_or_else(|| kernel.terms(columns(inputs, frame), [len, 1]), |own| own.0);
        let (values, mut slopes) = terms.into_parts();
        let pull = frame.pull(move |upstream, inputs| {
            slopes.by_ref().for_each(|(k, slopes)| inputs.add_product(k, slopes, upstream));
            Ok(())
        });
        (values, pull)
    }
}

/// The inputs as columns, through which a kernel redoes the elements that its loop could not finish.
#[inline(never)]
fn columns<'t>(inputs: &'t [Input], frame: &Frame<'_, 't>) -> &'t [Column<'t>] {
    let tape = Tape::new(frame.arena, false);
    frame.arena.list(inputs.len(), |k| tape.column(frame.read(&inputs[k]), [frame.rows.len(), 1]))
}
