//! Several laws whose slots lie one after another, as the margins of a copula and the components of a mixture do.

use super::{Kind, Law, SharedLaw, Work};
use crate::column::Column;
use crate::plan::Effort;
use crate::{Float, Result};
use std::ops::Range;

/// Each law, with the places of its slots. There is at least one.
#[derive(Clone)]
pub(crate) struct Parts<T>(pub Vec<(SharedLaw<T>, Range<usize>)>);

impl<T: Float> Parts<T> {
    pub fn laws(&self) -> impl Iterator<Item = &dyn Law<T>> {
        self.0.iter().map(|(law, _)| &**law as &dyn Law<T>)
    }

    /// The kind of a blend of them all.
    pub fn kind(&self) -> Kind {
        self.laws().map(|law| law.traits().kind).reduce(Kind::with).expect("there is a part")
    }

    /// The effort of asking them all.
    pub fn effort(&self, work: Work) -> Effort {
        self.laws().map(|law| law.effort(work)).fold(Effort::of(0), Effort::and)
    }

    /// What `each` gives for each part, from its number, its law and its slots.
    pub fn map<'t>(
        &self,
        slots: &[Column<'t>],
        each: impl Fn(usize, &dyn Law<T>, &[Column<'t>]) -> Result<Column<'t>>,
    ) -> Result<&'t [Column<'t>]> {
        let results = slots[0].tape().arena.list(self.0.len(), |_| slots[0]);
        for (number, (law, places)) in self.0.iter().enumerate() {
            results[number] = each(number, &**law, &slots[places.clone()])?;
        }
        Ok(results)
    }
}
