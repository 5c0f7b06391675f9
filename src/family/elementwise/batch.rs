//! A family's parameters, checked and unbroadcast.

use super::{Form, MAX_PARAMETERS, Row, row};
use crate::distribution::Rebatch;
use crate::distribution::raw::Axes;
use crate::engine::{Input, Operand, for_tiles};
use crate::family::Domain;
use crate::shape::{Shape, unravel};
use crate::{Error, ErrorKind, Float, Result, broadcast_shapes};
use smallvec::SmallVec;
use std::fmt;

/// What one constructor takes.
pub struct Spec {
    pub family: &'static str,
    pub module: &'static str,
    pub constructor: usize,
    pub parameters: &'static [(&'static str, Domain)],
    /// For each rule that relates parameters, the one to blame and the rule in words.
    pub rules: &'static [(&'static str, &'static str)],
}

impl Spec {
    /// A bit for each parameter that is among `names`.
    pub(super) const fn mask(&self, names: &[&str]) -> u8 {
        let (mut mask, mut pair) = (0, 0);
        while pair < self.parameters.len() * names.len() {
            let (index, name) = (pair / names.len(), names[pair % names.len()]);
            if self.parameters[index].0.as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
                mask |= 1 << index;
            }
            pair += 1;
        }
        mask
    }
}

/// The parameters of a batch of distributions. `P` is an array of operands, or a slice of them.
#[derive(Clone)]
pub struct Batch<P: ?Sized> {
    pub(super) spec: &'static Spec,
    pub(super) shape: Shape,
    pub(super) operands: P,
}

impl<'a, T: Float, const N: usize> Batch<[Operand<'a, T>; N]> {
    /// Nothing here takes the operands' address, so they are written once, in their final place.
    #[inline(always)]
    pub fn of_scalars<F: Form>(scalars: [T; N]) -> Result<Self> {
        let mut values = [T::zero(); MAX_PARAMETERS];
        values[..N].copy_from_slice(&scalars);
        let mut valid = F::broken_rule(values.map(T::widen)).is_none();
        for (index, &(_, domain)) in F::SPEC.parameters.iter().enumerate() {
            valid &= domain.contains(values[index]);
        }
        if !valid {
            return Err(refusal::<F, T>(values));
        }
        let operands = std::array::from_fn(
            #[inline(always)]
            |index| Operand::scalar(scalars[index]),
        );
        Ok(Self { spec: F::SPEC, shape: Shape::default(), operands })
    }

    pub fn new<F: Form>(operands: [Operand<'a, T>; N]) -> Result<Self> {
        const { assert!(N <= MAX_PARAMETERS, "a family has at most five parameters") };
        let shape = validate(F::SPEC, &operands)?;
        let batch = Self { spec: F::SPEC, shape, operands };
        if const { !F::SPEC.rules.is_empty() } {
            Batch::<[_]>::check_rules(&batch, first_broken::<F, T>)?;
        }
        Ok(batch)
    }

    pub fn rebatch(&self, change: &Rebatch) -> Self {
        let operands = self.operands.each_ref().map(|operand| change.operand(operand, 0));
        Self { spec: self.spec, shape: change.shape(&self.shape), operands }
    }

    #[inline]
    pub fn constructor(&self) -> usize {
        self.spec.constructor
    }
}

impl<T: Float> Batch<Row<Operand<'static, T>>> {
    /// Scalar parameters, unchecked.
    pub(super) fn of_constants(spec: &'static Spec, values: Row<T>) -> Self {
        Self { spec, shape: Shape::default(), operands: values.map(Operand::scalar) }
    }
}

/// The parameters, if each was given as a scalar.
#[inline(always)]
fn constants<T: Float>(operands: &[Operand<'_, T>]) -> Option<Row<T>> {
    let mut values = [T::zero(); MAX_PARAMETERS];
    for (value, operand) in values.iter_mut().zip(operands) {
        *value = operand.as_scalar()?;
    }
    Some(values)
}

/// The error for scalar parameters that are not valid.
#[cold]
#[inline(never)]
fn refusal<F: Form, T: Float>(values: Row<T>) -> Error {
    let batch = Batch::of_constants(F::SPEC, values);
    let checked =
        validate(F::SPEC, &batch.operands).and_then(|_| Batch::<[_]>::check_rules(&batch, first_broken::<F, T>));
    checked.expect_err("these are the checks that just failed")
}

/// Checks each parameter on its own, and returns the shape that they broadcast to.
fn validate<T: Float>(spec: &Spec, operands: &[Operand<'_, T>]) -> Result<Shape> {
    for (&(name, domain), operand) in spec.parameters.iter().zip(operands) {
        domain.check((spec.family, name), operand)?;
    }
    let shapes: SmallVec<[_; MAX_PARAMETERS]> = operands.iter().map(Operand::shape).collect();
    broadcast_shapes(&shapes).map_err(|error| error.within(spec.family))
}

/// The place in the tiles, and the number, of the first broken rule.
type FirstBroken<T> = fn(&Row<&[T]>) -> Option<(usize, usize)>;

fn first_broken<F: Form, T: Float>(tiles: &Row<&[T]>) -> Option<(usize, usize)> {
    (0..tiles[0].len()).find_map(|i| F::broken_rule(row(tiles, i)).map(|rule| (i, rule)))
}

impl<T: Float> Batch<[Operand<'_, T>]> {
    pub(super) fn axes(&self) -> Axes<'_> {
        Axes { name: self.spec.family, batch: &self.shape, event: &[] }
    }

    pub(super) fn inputs(&self) -> Row<Option<Input<'_, T>>> {
        std::array::from_fn(|index| self.operands.get(index).map(Operand::input))
    }

    #[inline(always)]
    pub(super) fn constants(&self) -> Option<Row<T>> {
        constants(&self.operands)
    }

    /// Whether every element has the same values of the parameters in `mask`.
    pub(super) fn is_constant(&self, mask: u8) -> bool {
        self.among(mask).all(|operand| operand.shape().iter().all(|&len| len == 1))
    }

    fn among(&self, mask: u8) -> impl Iterator<Item = &Operand<'_, T>> {
        self.operands.iter().enumerate().filter(move |(index, _)| mask >> index & 1 == 1).map(|(_, operand)| operand)
    }

    /// The least shape over which the parameters in `mask` vary.
    pub(super) fn varying_shape(&self, mask: u8) -> Result<Shape> {
        self.among(mask)
            .filter(|operand| !operand.shape().is_empty())
            .try_fold(Shape::default(), |shape, operand| broadcast_shapes(&[&shape, &operand.input().distinct_shape()]))
    }

    /// Runs `job` on the parameters in `mask` with their stretched axes cut back. The others are absent.
    pub(super) fn with_distinct<R>(&self, mask: u8, job: impl FnOnce(Row<Option<Input<'_, T>>>) -> R) -> R {
        let mut shapes: Row<Shape> = Default::default();
        let mut places = self.inputs().into_iter().enumerate();
        job(shapes.each_mut().map(|room| {
            let (index, input) = places.next()?;
            input.filter(|_| mask >> index & 1 == 1).map(|input| input.distinct(room))
        }))
    }

    fn check_rules(&self, first_broken: FirstBroken<T>) -> Result<()> {
        let (shape, mut found) = (self.varying_shape(u8::MAX)?, None);
        self.with_distinct(u8::MAX, |inputs| {
            for_tiles(inputs, &shape, 0..shape.iter().product(), 0, &mut |positions, tiles| {
                found = found.or_else(|| first_broken(&tiles).map(|(i, rule)| (positions.start + i, rule)));
            });
        });
        let Some((position, rule)) = found else { return Ok(()) };
        let (name, rule) = self.spec.rules[rule];
        let blamed = &self.operands[self.spec.mask(&[name]).trailing_zeros() as usize];
        let index = unravel(position, &shape);
        let own = index[index.len() - blamed.shape().len()..].iter().zip(blamed.shape());
        let own: Shape = own.map(|(&at, &len)| at.min(len - 1)).collect();
        Err(Error::element(ErrorKind::InvalidParameter, (self.spec.family, name), &own, blamed.input().get(&own), rule))
    }
}

impl<T: Float> fmt::Debug for Batch<[Operand<'_, T>]> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(self.spec.family);
        for ((name, _), operand) in self.spec.parameters.iter().zip(&self.operands) {
            fields.field(name, operand);
        }
        fields.field("batch_shape", &self.shape).finish()
    }
}
