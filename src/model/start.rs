//! The search for a position where the density and its gradient are finite.

use super::Model;
use super::climb::{Objective, Point};
use super::named::views_of;
use crate::engine::IntoOperand;
use crate::error::{ensure, error};
use crate::graph::{Program, Workspace};
use crate::{Error, ErrorKind, Key, Result};
use ndarray::ArrayD;
use rand::RngExt;

/// Each number of a try is uniform within some distance of 0. After the caller's own come these, for steep densities and
/// for supports that lie far out.
const RADII: [f64; 6] = [2.0, 0.1, 1e-4, 1e-9, 8.0, 32.0];
const TRIES: usize = 40;

/// The values that the user has given some parameters to start at.
#[derive(Clone, Debug, Default)]
pub(super) struct Starts(pub Vec<(String, ArrayD<f64>)>);

impl Starts {
    pub fn set<'x>(&mut self, name: &str, value: impl IntoOperand<'x, f64>) -> Result<()> {
        self.0.retain(|(own, _)| own != name);
        self.0.push((name.into(), value.into_operand()?.to_array()?.into_owned()));
        Ok(())
    }
}

/// What a run of a program gave, as an [`Objective`] gives it.
#[inline]
pub(super) fn height(outcome: Result<f64>, workspace: &Workspace, gradient: &mut [f64]) -> Result<f64> {
    gradient.copy_from_slice(&workspace.gradient()[..gradient.len()]);
    match outcome {
        Ok(total) if total.is_finite() && gradient.iter().all(|slope| slope.is_finite()) => Ok(total),
        Err(error) if error.kind() != ErrorKind::InvalidParameter => Err(error),
        _ => Ok(f64::NEG_INFINITY),
    }
}

impl Model<'_> {
    /// One of its programs as a function to climb. An error that no other position would mend names its statement.
    #[inline]
    pub(super) fn objective<'o>(&'o self, program: &'o Program) -> Result<Box<Objective<'o>>> {
        let mut workspace = program.workspace()?;
        Ok(Box::new(move |position, gradient| {
            height(program.run(position, &mut workspace, true), &workspace, gradient)
                .map_err(|error| self.first_fault(position, false).err().unwrap_or(error))
        }))
    }

    /// A valid point, at which the parameters that have `starts` have those values.
    #[inline]
    pub(super) fn find_start(
        &self,
        objective: &mut Objective<'_>,
        starts: &Starts,
        radius: f64,
        key: Key,
    ) -> Result<Point> {
        ensure!(self.dim() > 0, InvalidValue, "the model has no parameters");
        let (mut supplied, mut rng, mut first) = (self.supplied(&views_of(&starts.0)?, false)?, key.rng(), None);
        let is_all_given = self.parameters().all(|(own, _)| starts.0.iter().any(|(name, _)| *name == own.name));
        let radii = [radius].into_iter().chain(RADII).flat_map(|radius| [radius; TRIES]);
        for radius in radii.take(if is_all_given { 1 } else { usize::MAX }) {
            let mut position: Vec<_> = (0..self.dim()).map(|_| rng.random_range(-radius..radius)).collect();
            match self.place(&mut supplied, &mut position).map(|()| Point::at(objective, position)) {
                Ok(Ok(point)) if !point.height.is_finite() => _ = first.get_or_insert_with(|| self.why_invalid(&point)),
                Ok(outcome) => return outcome,
                // A bound of the value may be a parameter that the next try moves.
                Err(error) => _ = first.get_or_insert(error),
            }
        }
        Err(first.expect("there was a try").within("no valid start was found"))
    }

    #[inline]
    fn why_invalid(&self, point: &Point) -> Error {
        match self.first_fault(&point.position, true) {
            Err(error) => error,
            Ok(Some((statement, term))) => statement.blame(error!(InvalidParameter, "its log-density is {term}")),
            Ok(None) => self
                .blame_slope(point, |slope| !slope.is_finite(), "the gradient in it is not finite")
                .unwrap_or_else(|| error!(InvalidParameter, "the log-density overflows")),
        }
    }

    /// The error for the first parameter that has a slope which `is_faulty`.
    #[inline]
    pub(super) fn blame_slope(&self, point: &Point, is_faulty: fn(f64) -> bool, cause: &str) -> Option<Error> {
        let mut faulty = self
            .parameters()
            .filter(|(_, own)| point.gradient[own.places.clone()].iter().any(|&slope| is_faulty(slope)));
        faulty.next().map(|(statement, _)| statement.blame(error!(InvalidParameter, "{cause}")))
    }
}
