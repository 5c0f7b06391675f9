//! One constructor of a univariate family behind function pointers, for code that serves any family: fits and catalogues.

use super::family::log_prob_anywhere;
use super::form::Row;
use super::tails::scalar_quantile;
use super::{Declared, Family, Form, Spec, Visitor, batch_of};
use crate::Result;
use crate::constraint::Domain;
use crate::distribution::Batch;
use crate::engine::Operand;
use crate::math::{Level, Side};
use std::any::TypeId;

/// Its methods take a value for each of its [`parameters`](Self::parameters).
#[derive(Clone, Copy)]
pub struct Formulas {
    pub(crate) family: TypeId,
    pub(crate) constructor: usize,
    pub(crate) spec: &'static Spec,
    pub(crate) is_discrete: bool,
    /// Whether a further last parameter, `shift`, is added to each value.
    pub(crate) is_shifted: bool,
    broken_rule: fn(Row<f64>) -> Option<usize>,
    support: fn(Row<f64>) -> (f64, f64),
    log_prob: fn(Row<f64>, f64) -> f64,
    quantile: fn(Row<f64>, Level<f64>) -> f64,
    batch: Build,
}

type Build = for<'a> fn(usize, &[Operand<'a, f64>]) -> Result<Batch<'a, f64>>;

/// What one end of a family's support is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    Fixed(f64),
    /// The parameter with this number, plus a constant.
    Parameter(usize, f64),
    Moving,
}

impl Formulas {
    /// Those of each of a family's constructors.
    pub fn of<D: Declared>() -> Vec<Self> {
        struct Of<D>(usize, std::marker::PhantomData<D>);
        impl<D: Declared> Visitor for Of<D> {
            type Output = Formulas;

            fn visit<F: Form, const N: usize>(self) -> Formulas {
                Formulas {
                    family: TypeId::of::<D>(),
                    constructor: self.0,
                    spec: F::SPEC,
                    is_discrete: F::DISCRETE,
                    is_shifted: false,
                    broken_rule: F::broken_rule,
                    support: |row| F::at(row).support(),
                    log_prob: |row, x| log_prob_anywhere(F::at(row), x),
                    quantile: scalar_quantile::<F>,
                    batch: batch_of::<D, f64>,
                }
            }
        }
        (0..D::SPECS.len()).map(|number| D::visit(number, Of::<D>(number, std::marker::PhantomData))).collect()
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = (&'static str, Domain)> + use<> {
        self.spec.parameters.iter().copied().chain(self.is_shifted.then_some(("shift", Domain::Finite)))
    }

    /// The family's own parameters, and the shift.
    fn split(&self, values: &[f64]) -> (Row<f64>, f64) {
        let shift = if self.is_shifted { values[self.spec.parameters.len()] } else { 0.0 };
        (std::array::from_fn(|k| values.get(k).copied().unwrap_or(0.0)), shift)
    }

    /// The other methods may be given only values that are valid.
    pub(crate) fn is_valid(&self, values: &[f64]) -> bool {
        self.parameters().zip(values).all(|((_, domain), &value)| domain.contains(value))
            && (self.broken_rule)(self.split(values).0).is_none()
    }

    pub(crate) fn support(&self, values: &[f64]) -> [f64; 2] {
        let (row, shift) = self.split(values);
        <[f64; 2]>::from((self.support)(row)).map(|end| end + shift)
    }

    pub(crate) fn log_prob(&self, values: &[f64], x: f64) -> f64 {
        let (row, shift) = self.split(values);
        (self.log_prob)(row, x - shift)
    }

    pub(crate) fn quantile(&self, values: &[f64], level: f64) -> f64 {
        let (row, shift) = self.split(values);
        (self.quantile)(row, Level::new(level, Side::CDF)) + shift
    }

    /// The family without any shift, from an operand for each of its own parameters.
    pub(crate) fn batch<'a>(&self, operands: &[Operand<'a, f64>]) -> Result<Batch<'a, f64>> {
        (self.batch)(self.constructor, operands)
    }

    /// Some ordinary, valid sets of parameters, at which to learn how the family behaves.
    pub(crate) fn probes(&self) -> Vec<Vec<f64>> {
        let values = |(number, (_, domain)): (u8, (_, Domain))| {
            let step = f64::from(number);
            match domain {
                Domain::Positive | Domain::NonNegative | Domain::Moderate => {
                    [1.3, 0.6, 4.3].map(|own| own * (1.0 + step / 8.0))
                }
                Domain::Probability => [0.3, 0.6, 0.45].map(|own| own + step / 32.0),
                Domain::Count | Domain::Integer => [3.0, 8.0, 14.0].map(|own| own + step),
                _ => [0.375, -0.75, 1.875].map(|own| own + step / 8.0),
            }
            .to_vec()
        };
        let mut all = combinations(&(0..).zip(self.parameters()).map(values).collect::<Vec<_>>());
        all.retain(|own| self.is_valid(own));
        all
    }

    /// The lower and the upper end of the support, as the `probes` show them.
    pub(crate) fn ends(&self, probes: &[Vec<f64>]) -> [End; 2] {
        [0, 1].map(|side| {
            let (ends, Some(first)) =
                (Vec::from_iter(probes.iter().map(|own| self.support(own)[side])), probes.first())
            else {
                return End::Moving;
            };
            let follows = |&k: &usize| probes.iter().zip(&ends).all(|(own, end)| end - own[k] == ends[0] - first[k]);
            match (0..first.len()).find(follows) {
                _ if ends.iter().all(|&end| end == ends[0]) => End::Fixed(ends[0]),
                Some(k) => End::Parameter(k, ends[0] - first[k]),
                None => End::Moving,
            }
        })
    }
}

/// Every way to take one item from each list.
pub(crate) fn combinations<A: Copy>(lists: &[Vec<A>]) -> Vec<Vec<A>> {
    let extended = |heads: Vec<Vec<A>>, list: &Vec<A>| {
        heads.iter().flat_map(|head| list.iter().map(move |&item| [&head[..], &[item]].concat())).collect()
    };
    lists.iter().fold(vec![Vec::new()], extended)
}
