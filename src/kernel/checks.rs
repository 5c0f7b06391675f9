//! The checks of a family's parameters.

use super::form::{Row, table_for_each_form};
use super::{Form, MAX_PARAMETERS, Spec};
use crate::engine::{Operand, Simple, Vigil, check_or_defer, for_tiles};
use crate::shape::{Shape, size, unravel};
use crate::{Error, ErrorKind, Float, Result, broadcast_shapes};
use smallvec::SmallVec;

/// Those of one constructor.
#[derive(Clone, Copy)]
pub(super) struct Checks<T> {
    spec: &'static Spec,
    first_broken: fn(Row<&[T]>) -> Option<Broken>,
}

/// A place in some tiles of parameters, and the number of a rule that does not hold there.
struct Broken {
    place: usize,
    rule: usize,
}

table_for_each_form!(Checks);

impl<T: Float> Checks<T> {
    const fn of<F: Form, const N: usize>() -> Self {
        Self::for_form::<F>()
    }

    #[inline(always)]
    pub const fn for_form<F: Form>() -> Self {
        let first_broken = |tiles: Row<&[T]>| {
            let parameters = |place| tiles.map(|tile| tile.get(place).map_or(0.0, |own: &T| own.widen()));
            (0..tiles[0].len()).find_map(|place| Some(Broken { place, rule: F::broken_rule(parameters(place))? }))
        };
        Self { spec: F::SPEC, first_broken: if const { F::SPEC.rules.is_empty() } { |_| None } else { first_broken } }
    }

    /// Checks the parameters, and returns the shape that they broadcast to.
    #[inline(always)]
    pub fn validate(self, operands: &[Operand<'_, T>]) -> Result<Shape> {
        let (Spec { family, parameters, rules, .. }, mut shapes) = (self.spec, [&[][..]; MAX_PARAMETERS]);
        for (index, operand) in operands.iter().enumerate() {
            let (name, domain) = parameters[index];
            domain.check((family, name), operand)?;
            shapes[index] = operand.shape();
        }
        let shape = broadcast_shapes(&shapes[..operands.len()]).map_err(|error| error.within(family))?;
        if !rules.is_empty() {
            self.validate_rules(operands)?;
        }
        Ok(shape)
    }

    /// [`validate`](Self::validate) where a glance was not enough. It returns the length of the batch's axis, if it has one.
    #[cold]
    #[inline(never)]
    pub fn validate_simple(self, arguments: &[Simple<'_, T>]) -> Result<Option<usize>> {
        let operands: SmallVec<[_; MAX_PARAMETERS]> = arguments.iter().map(|own| own.operand()).collect();
        Ok(self.validate(&operands)?.first().copied())
    }

    fn validate_rules(self, operands: &[Operand<'_, T>]) -> Result<()> {
        let operands: SmallVec<[_; MAX_PARAMETERS]> = operands.iter().collect();
        check_or_defer(&operands, Vigil::Always, move |operands| self.check_rules(operands))
    }

    fn check_rules(self, operands: &[&Operand<'_, T>]) -> Result<()> {
        let distinct: Row<_> = std::array::from_fn(|index| operands.get(index).map(|own| own.distinct()));
        let shape = broadcast_shapes(&distinct.each_ref().map(|own| own.as_ref().map_or(&[][..], Operand::shape)))?;
        let (inputs, mut found) = (distinct.each_ref().map(|own| own.as_ref().map(Operand::input)), None);
        for_tiles(inputs, &shape, 0..size(&shape), 0, &mut |positions, tiles| {
            found = found.or_else(|| (self.first_broken)(tiles).map(|own| (positions.start + own.place, own.rule)));
        });
        let Some((position, rule)) = found else { return Ok(()) };
        let (name, rule) = self.spec.rules[rule];
        let blamed = &operands[self.spec.mask(&[name]).trailing_zeros() as usize];
        let index = unravel(position, &shape);
        let own = index[index.len() - blamed.shape().len()..].iter().zip(blamed.shape());
        let own: Shape = own.map(|(&at, &len)| at.min(len - 1)).collect();
        Err(Error::element(ErrorKind::InvalidParameter, (self.spec.family, name), &own, blamed.input().get(&own), rule))
    }
}
