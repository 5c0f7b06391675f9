//! Reverse-mode derivatives, for a formula of a whole vector or matrix, which has more numbers than a dual number holds.

use super::{Real, Repr};
use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A number whose making is recorded. It has a slope in one node, so only a meeting of two nodes needs a record. Constants
/// have node 0.
#[derive(Clone, Copy, Debug)]
pub struct Taped {
    value: f64,
    node: usize,
    slope: f64,
}

/// The two numbers that one was made from, with its slope in each.
type Node = [(usize, f64); 2];

thread_local! {
    static TAPE: RefCell<Vec<Node>> = const { RefCell::new(Vec::new()) };
    static SPARE: Cell<(Vec<Taped>, Vec<f64>)> = const { Cell::new((Vec::new(), Vec::new())) };
}

/// Sets `gradient` to that of `formula` at `inputs`. The formula must not itself call this.
#[inline]
pub(crate) fn differentiate(inputs: &[f64], gradient: &mut [f64], formula: &mut dyn FnMut(&[Taped]) -> Taped) {
    TAPE.with_borrow_mut(|tape| {
        tape.clear();
        tape.resize(1 + inputs.len(), [(0, 0.0); 2]);
    });
    // These two keep their memory from one call to the next, so that a warm gradient allocates nothing.
    let (mut variables, mut adjoints) = SPARE.take();
    variables.extend((1..).zip(inputs).map(|(node, &value)| Taped { value, node, slope: 1.0 }));
    let result = formula(&variables);
    TAPE.with_borrow_mut(|tape| {
        adjoints.resize(tape.len(), 0.0);
        adjoints[result.node] = result.slope;
        for (node, parents) in tape.iter().enumerate().skip(1 + inputs.len()).rev() {
            let adjoint = adjoints[node];
            parents.iter().for_each(|&(parent, slope)| adjoints[parent] += product(slope, adjoint));
        }
        gradient.copy_from_slice(&adjoints[1..=inputs.len()]);
        empty(tape);
    });
    empty(&mut variables);
    empty(&mut adjoints);
    SPARE.set((variables, adjoints));
}

/// Zero times anything is zero here, so that a result that goes unused cannot spread NaN.
#[inline(always)]
pub(crate) fn product(slope: f64, weight: f64) -> f64 {
    if (slope == 0.0) | (weight == 0.0) { 0.0 } else { slope * weight }
}

/// Clears a list, and frees its memory if that is large.
fn empty<A>(list: &mut Vec<A>) {
    list.clear();
    list.shrink_to(1 << 16);
}

/// Adds a node, and gives its number.
#[inline(never)]
fn record(first: usize, second: usize, by_first: f64, by_second: f64) -> usize {
    TAPE.with_borrow_mut(move |tape| {
        tape.push([(first, by_first), (second, by_second)]);
        tape.len() - 1
    })
}

impl Repr for Taped {
    type Plain = f64;
    const SINGLE: bool = false;
    const LANE: bool = false;
    const DUAL: bool = true;

    #[inline]
    fn plain(self) -> f64 {
        self.value
    }

    #[inline]
    fn constant(value: f64) -> Self {
        Self { value, node: 0, slope: 0.0 }
    }

    #[inline]
    fn chain(self, value: f64, slope: f64) -> Self {
        Self { value, node: self.node, slope: product(self.slope, slope) }
    }

    #[inline]
    fn chain2(self, other: Self, value: f64, slopes: [f64; 2]) -> Self {
        let [first, second] = [product(self.slope, slopes[0]), product(other.slope, slopes[1])];
        if self.node == other.node || self.node == 0 || other.node == 0 {
            return Self { value, node: self.node.max(other.node), slope: first + second };
        }
        Self { value, node: record(self.node, other.node, first, second), slope: 1.0 }
    }

    #[inline]
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }
}

impl Real for Taped {
    #[inline]
    fn of(value: f64) -> Self {
        Self::constant(value)
    }

    #[inline]
    fn get(self) -> f64 {
        self.value
    }
}

macro_rules! operator {
    ($operator:ident::$method:ident, |$a:ident, $b:ident| $slopes:expr) => {
        impl $operator for Taped {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.value, other.value);
                self.chain2(other, $a.$method($b), $slopes)
            }
        }

        impl $operator<f64> for Taped {
            type Output = Self;

            #[inline]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::constant(other))
            }
        }
    };
}

operator!(Add::add, |a, b| [1.0, 1.0]);
operator!(Sub::sub, |a, b| [1.0, -1.0]);
operator!(Mul::mul, |a, b| [b, a]);
operator!(Div::div, |a, b| [1.0 / b, -a / b / b]);

impl Neg for Taped {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.chain(-self.value, -1.0)
    }
}

impl PartialEq for Taped {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl PartialEq<f64> for Taped {
    #[inline]
    fn eq(&self, other: &f64) -> bool {
        self.value == *other
    }
}

impl PartialOrd for Taped {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.value.partial_cmp(&other.value)
    }
}

impl PartialOrd<f64> for Taped {
    #[inline]
    fn partial_cmp(&self, other: &f64) -> Option<Ordering> {
        self.value.partial_cmp(other)
    }
}

/// The sum of the terms.
pub(crate) fn sum<R: Real>(terms: impl IntoIterator<Item = R>) -> R {
    terms.into_iter().fold(R::of(0.0), |sum, term| sum + term)
}

/// The sum of products, over the length of the shorter vector.
pub(crate) fn dot<R: Real>(a: &[R], b: &[R]) -> R {
    sum(a.iter().zip(b).map(|(&a, &b)| a * b))
}
