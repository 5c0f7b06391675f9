//! A family's parameters, checked and unbroadcast.

use super::checks::Checks;
use super::draw::LogDraws;
use super::form::Row;
use super::leaf::{Leaf, Tables};
use super::lone::Numbers;
use super::short::{RowGradient, RowSum};
use super::{Declared, Form, MAX_PARAMETERS};
use crate::distribution::{Axes, Batch, Core, questions};
use crate::engine::{IntoOperand, Operand, Simple};
use crate::law::{Law, SharedLaw};
use crate::plan::{Rebatch, Slot};
use crate::shape::Shape;
use crate::simd::unrolled;
use crate::{Float, Key, Result};
use ndarray::ArrayD;
use smallvec::SmallVec;
use std::marker::PhantomData;
use std::sync::Arc;

/// A batch of distributions of the family `D`, which has `P` parameters.
pub struct Univariate<'a, T, D, const P: usize> {
    leaf: Leaf<D>,
    shape: Shape,
    operands: [Operand<'a, T>; P],
}

impl<T: Float, D, const P: usize> Clone for Univariate<'_, T, D, P> {
    fn clone(&self) -> Self {
        Self { leaf: self.leaf, shape: self.shape.clone(), operands: self.operands.clone() }
    }
}

impl<'a, T: Float, D: Declared, const P: usize> Univariate<'a, T, D, P> {
    /// Nothing here takes the operands' address, so they are written once, in their final place.
    #[inline(always)]
    pub fn of_simple<F: Form>(constructor: usize, arguments: [Simple<'a, T>; P]) -> Result<Self> {
        let (mut values, mut len, mut is_valid) = ([0.0; MAX_PARAMETERS], None, true);
        unrolled!(k < P, {
            let domain = F::SPEC.parameters[k].1;
            match arguments[k] {
                Simple::Number(value) => (values[k], is_valid) = (value.widen(), is_valid & domain.contains(value)),
                Simple::Vector(own) => {
                    is_valid &= domain.contains_all(own) & (*len.get_or_insert(own.len()) == own.len());
                }
            }
        });
        let is_settled = is_valid && F::broken_rule(values).is_none() && (len.is_none() || F::SPEC.rules.is_empty());
        if !is_settled {
            let checked = Checks::for_form::<F>().validate_simple(&{ arguments });
            // Numbers alone never come back from here, which lets the compiler rely on their checks.
            if len.is_none() {
                return Err(checked.expect_err("these are the checks that just failed"));
            }
            len = checked?;
        }
        let operands = std::array::from_fn(
            #[inline(always)]
            |k| arguments[k].operand(),
        );
        Ok(Self { leaf: Leaf::new(constructor), shape: Shape::new(len.as_slice()), operands })
    }

    #[inline(always)]
    fn of_constants(leaf: Leaf<D>, values: Row<T>) -> Self {
        let operands = std::array::from_fn(
            #[inline(always)]
            |index| Operand::scalar(values[index]),
        );
        Self { leaf, shape: Shape::default(), operands }
    }

    #[inline(always)]
    pub fn new<F: Form>(constructor: usize, operands: [Operand<'a, T>; P]) -> Result<Self> {
        const { assert!(P <= MAX_PARAMETERS, "a family has at most five parameters") };
        Ok(Self { leaf: Leaf::new(constructor), shape: Checks::for_form::<F>().validate(&operands)?, operands })
    }

    /// [`new`](Self::new) for a constructor that is chosen at run time.
    pub fn of_constructor(constructor: usize, operands: &[Operand<'a, T>]) -> Result<Self> {
        let (leaf, operands) = (Leaf::new(constructor), std::array::from_fn(|k| operands[k].clone()));
        Ok(Self { leaf, shape: leaf.kernels::<Checks<T>>().validate(&operands)?, operands })
    }

    /// The parameters, if each was given as a scalar.
    #[inline(always)]
    fn constants(&self) -> Option<Row<T>> {
        let mut values = [T::zero(); MAX_PARAMETERS];
        for (value, operand) in values.iter_mut().zip(&self.operands) {
            *value = operand.as_scalar()?;
        }
        Some(values)
    }

    pub(crate) fn sample_log(&self, shape: &[usize], key: Key) -> Result<ArrayD<T>> {
        let LogDraws(kernels) = self.leaf.kernels::<LogDraws<T>>();
        questions::from_noise(self, (shape, key), &|tile, noise| kernels.apply(&tile.slots[..P], noise), |call| {
            call.array()
        })
    }
}

/// A batch of the family `D`, from one of its constructors and an operand for each parameter.
pub(crate) fn batch_of<'a, D: Declared, T: Float>(
    constructor: usize,
    operands: &[Operand<'a, T>],
) -> Result<Batch<'a, T>> {
    let leaf = Leaf::<D>::new(constructor);
    let (shape, mut slots) = (leaf.kernels::<Checks<T>>().validate(operands)?, Vec::with_capacity(operands.len() + 4));
    for_slots(leaf, operands, true, |slot| slots.push(slot));
    Ok(Batch::new(shape, Shape::default(), slots, SharedLaw::new(leaf)))
}

/// Hands over the slot of each parameter, and then perhaps those of the tables.
#[inline(always)]
fn for_slots<'a, D: Declared, T: Float>(
    leaf: Leaf<D>,
    operands: &[Operand<'a, T>],
    with_tables: bool,
    mut take: impl FnMut(Slot<'a, T>),
) {
    for (operand, &(name, domain)) in operands.iter().zip(leaf.spec().parameters) {
        take(Slot::parameter(name, operand.clone(), 0, !domain.is_whole()));
    }
    if with_tables {
        leaf.visit(Tables(take, PhantomData));
    }
}

impl<'a, T: Float, D: Declared, const P: usize> From<Univariate<'a, T, D, P>> for Batch<'a, T> {
    fn from(own: Univariate<'a, T, D, P>) -> Self {
        // A wrapper will add a few slots of its own.
        let mut slots = Vec::with_capacity(P + 4);
        for_slots(own.leaf, &own.operands, true, |slot| slots.push(slot));
        Self::new(own.shape, Shape::default(), slots, SharedLaw::new(own.leaf))
    }
}

impl<T: Float, D: Declared, const P: usize> Core<T> for Univariate<'_, T, D, P> {
    type Law = Leaf<D>;
    type Lone = Numbers<D, T>;

    #[inline(always)]
    fn axes(&self) -> Axes<'_> {
        Axes { name: self.leaf.spec().family, batch: &self.shape, event: &[], joined: 0 }
    }

    fn law(&self) -> &Leaf<D> {
        &self.leaf
    }

    fn kept_law(&self) -> Arc<Leaf<D>> {
        Arc::new(self.leaf)
    }

    fn dyn_law(&self) -> &(dyn Law<T> + Sync) {
        &self.leaf
    }

    #[inline]
    fn with_slots<R>(&self, job: impl FnOnce(&[Slot<'_, T>]) -> R) -> R {
        let mut slots = SmallVec::<[_; MAX_PARAMETERS + 4]>::new();
        for_slots(self.leaf, &self.operands, true, |slot| slots.push(slot));
        job(&slots)
    }

    fn for_bare_slots<'s>(&'s self, take: impl FnMut(Slot<'s, T>)) {
        for_slots(self.leaf, &self.operands, false, take);
    }

    fn parameters(&self) -> impl Iterator<Item = (&str, &Operand<'_, T>)> {
        self.leaf.spec().parameters.iter().zip(&self.operands).map(|(own, operand)| (own.0, operand))
    }

    fn rebatch(&mut self, change: &Rebatch) {
        self.operands = self.operands.each_ref().map(|operand| change.operand(operand, 0));
        self.shape = change.shape(&self.shape);
    }

    #[inline(always)]
    fn lone(&self) -> Result<Numbers<D, T>> {
        self.operands.iter().try_for_each(Operand::require_plain)?;
        let only = |own: &Operand<'_, T>| own.input().get(&vec![0; own.shape().len()]);
        let values =
            self.constants().unwrap_or_else(|| std::array::from_fn(|k| self.operands.get(k).map_or(T::zero(), only)));
        Ok(Numbers::new(
            self.leaf,
            #[inline(always)]
            |k| values[k].widen(),
        ))
    }

    #[cfg(feature = "model")]
    fn short_densities(&self) -> [Option<crate::simd::short::ShortCode>; 2] {
        if const { T::SINGLE } { [None; 2] } else { self.leaf.visit(super::density::ShortDensities) }
    }

    #[inline(always)]
    fn short_sum(&self, values: &[T]) -> Option<Result<T>> {
        // This rebuilds the batch, so that the caller's own can stay in registers.
        #[inline(never)]
        fn planned<T: Float, D: Declared, const P: usize>(leaf: Leaf<D>, constants: Row<T>, values: &[T]) -> Result<T> {
            questions::densities(
                &Univariate::<T, D, P>::of_constants(leaf, constants),
                &values.into_operand()?,
                |call| call.total(None),
            )
        }
        let constants = self.constants().filter(|_| self.shape.is_empty())?;
        let total = self.leaf.visit(RowSum(constants, values));
        Some(if total.is_finite() { Ok(T::narrow(total)) } else { planned::<T, D, P>(self.leaf, constants, values) })
    }

    #[inline(always)]
    fn short_gradient<'n, const N: usize>(
        &self,
        (x, shape): (&[T], &[usize]),
        into: &mut [(&'n str, &'n mut [T]); N],
    ) -> Option<T> {
        let mut parameters = [x; P];
        for (own, operand) in parameters.iter_mut().zip(&self.operands) {
            *own = operand.input().as_slice().filter(|_| self.shape.is_empty() || self.shape.iter().eq(shape))?;
        }
        self.leaf.visit(RowGradient { parameters, x, into })
    }
}
