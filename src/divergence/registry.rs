//! The divergences that users add.

use crate::column::Column;
use crate::plan::Slot;
use crate::{Distribution, Float};
use std::any::TypeId;
use std::sync::{PoisonError, RwLock};

/// KL(p ‖ q) from the parameters of `p` and of `q`, or `None` if there is no formula for the constructors that were used.
/// A result with several numbers for each event is summed.
pub type KlFormula = for<'t> fn(Parameters<'t>, Parameters<'t>) -> Option<Column<'t>>;

static FORMULAS: RwLock<Vec<([TypeId; 2], KlFormula)>> = RwLock::new(Vec::new());

/// Gives the families `P` and `Q` a divergence, for the whole program and both float types.
///
/// [`kl_divergence`](crate::kl_divergence), [`cross_entropy`](crate::cross_entropy) and their gradients then use it, also
/// inside wrappers. A later formula for the same pair replaces an earlier one, but none replaces one that is built in.
///
/// ```
/// use ndprob::custom::register_kl;
/// use ndprob::formula;
/// use ndprob::math::{ln, square};
/// use ndprob::prelude::*;
///
/// register_kl::<Rayleigh, Rayleigh>(|p, q| {
///     Some(formula!([own = p.get("scale")?, other = q.get("scale")?] => square(own / other) - ln(own / other) * 2.0 - 1.0))
/// });
/// let (by_p, _) = kl_divergence_grad(&Rayleigh::new(2.0)?, &Rayleigh::new(1.0)?)?;
/// assert_eq!(by_p.scalar("scale")?, 3.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn register_kl<P: Distribution + 'static, Q: Distribution + 'static>(formula: KlFormula) {
    let (pair, mut all) =
        ([TypeId::of::<P>(), TypeId::of::<Q>()], FORMULAS.write().unwrap_or_else(PoisonError::into_inner));
    all.retain(|(own, _)| *own != pair);
    all.push((pair, formula));
}

#[inline]
pub(super) fn find(pair: [TypeId; 2]) -> Option<KlFormula> {
    FORMULAS
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
        .find(|(own, _)| *own == pair)
        .map(|(_, formula)| *formula)
}

/// One family's parameters, for a [`KlFormula`].
#[derive(Clone, Copy, Debug)]
pub struct Parameters<'t>(&'t [(&'t [u8], Column<'t>)]);

impl<'t> Parameters<'t> {
    /// Each slot's name, without its path. No parameter's name matches a table's.
    pub(super) fn names<T: Float>(slots: &[Slot<'_, T>]) -> Vec<String> {
        let name = |slot: &Slot<'_, T>| {
            slot.as_parameter().and_then(|own| own.name.rsplit('.').next()).unwrap_or(".").to_owned()
        };
        slots.iter().map(name).collect()
    }

    pub(super) fn new(names: &[String], columns: &[Column<'t>]) -> Self {
        let arena = columns[0].tape().arena;
        Self(
            arena.list(names.len(), |i| {
                (&*arena.blank(names[i].len()).copy(names[i].as_bytes()).into_slice(), columns[i])
            }),
        )
    }

    /// The parameter with this name, if the constructor that was used has one.
    pub fn get(self, name: &str) -> Option<Column<'t>> {
        self.0.iter().find(|(own, column)| *own == name.as_bytes() && column.rows() > 0).map(|(_, column)| *column)
    }
}
