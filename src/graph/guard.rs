//! The checks that a graph's numbers must pass.

use super::step::{Input, Op, Step};
use super::{View, Whole};
use crate::Result;
use crate::engine::{Arena, Vigil};
use std::sync::Arc;

type Test = dyn Fn(&[&[f64]]) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Guard {
    pub(crate) views: Vec<View>,
    vigil: Vigil,
    test: Arc<Test>,
}

impl Guard {
    /// `test` is given the numbers of each view.
    pub fn new(views: Vec<View>, vigil: Vigil, test: impl Fn(&[&[f64]]) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { views, vigil, test: Arc::new(test) }
    }

    /// Has the test run at every position, even if a density would show its failure.
    pub(super) fn heighten(&mut self) {
        if let Vigil::OnFailure = self.vigil {
            self.vigil = Vigil::Always;
        }
    }

    /// Runs the test on a graph's `values`.
    pub fn check(&self, values: &[f64]) -> Result<()> {
        Arena::with_little(|arena| {
            (self.test)(arena.list(self.views.len(), |k| {
                let View { places, block, .. } = &self.views[k];
                places.read(block.as_ref().map_or(values, |block| &block.numbers), 0..places.len(), arena)
            }))
        })
    }

    /// A term that makes a total NaN if the test fails, unless the total is then sure not to be finite anyway.
    pub(super) fn as_term(&self) -> Option<Step> {
        let whole = self.views.iter().map(|view| Input::new(view, view.len()));
        match self.vigil {
            Vigil::Within(ends) => {
                Some(Step::new(Op::Within(ends), [Input::new(&self.views[0], 1)], [self.views[0].len(), 1]))
            }
            Vigil::Always => Some(Step::new(Op::Whole(Arc::new(self.clone())), whole, [1, 1])),
            Vigil::OnFailure => None,
        }
    }
}

impl Whole for Guard {
    fn forward(&self, inputs: &[&[f64]], out: &mut [f64], _: &Arena) -> Result<()> {
        out[0] = (self.test)(inputs).map_or(f64::NAN, |()| 0.0);
        Ok(())
    }

    fn adjoint(&self, _: (&[&[f64]], &[f64]), _: &[f64], _: &mut [&mut [f64]], _: &Arena) -> Result<()> {
        Ok(())
    }
}
