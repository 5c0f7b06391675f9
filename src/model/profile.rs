//! Intervals from the profile of the joint density.

use super::Maximum;
use super::climb::{Point, climb};
use super::start::height;
use crate::Result;
use crate::error::{ensure, error};
use crate::linalg::{add_scaled, dot};
use crate::math::{Level, Side, normal_quantile, square};

/// How near to its target a penalty holds the quantity, in standard errors.
const SLACK: f64 = 0.1;

impl Maximum {
    /// The values of one number that a likelihood-ratio test at `level`, such as 0.95, does not reject. Unlike an interval
    /// from the standard error, it follows a skewed likelihood.
    ///
    /// `index` picks the number from a parameter or a recorded quantity, and is `&[]` for a scalar. Where the likelihood never
    /// falls far enough, the end is the limit of the quantity, which may be infinite.
    #[inline]
    pub fn profile_interval(&self, name: &str, index: &[usize], level: f64) -> Result<[f64; 2]> {
        ensure!(level > 0.0 && level < 1.0, InvalidValue, "level is {level}, but must be between 0 and 1");
        let (errors, view) = (self.standard_error(name)?, self.output(name)?);
        let error = *errors
            .get(index)
            .ok_or_else(|| error!(Index, "index {index:?} is outside {name:?}, of shape {:?}", view.shape))?;
        let estimate = self.get(name)?[index];
        if error == 0.0 {
            return Ok([estimate; 2]);
        }
        let flat = index.iter().zip(&*view.shape).fold(0, |flat, (at, len)| flat * len + at);
        let quantity = self.model.graph.compile(&[&view.strided(flat as isize, &[], &[])]);
        let (mut joint, mut workspace, dim) =
            (self.model.objective(&self.program)?, quantity.workspace()?, self.model.dim());
        let [mut slopes, mut by_quantity] = [vec![0.0; dim], vec![0.0; dim]];
        // Whatever the target, the best point under the penalty is the best of all that share its value of the quantity.
        // The search runs in the basis, where the density is round.
        let mut penalized = |target: f64, unit: f64, steps: &[f64], gradient: &mut [f64]| -> Result<[f64; 3]> {
            let mut position = self.position().to_vec();
            self.peak
                .basis
                .chunks(dim)
                .zip(steps)
                .for_each(|(direction, &step)| add_scaled(&mut position, step, direction));
            let own = height(quantity.run(&position, &mut workspace, true), &workspace, &mut by_quantity)?;
            let (log_joint, gap) = (joint(&position, &mut slopes)?, (own - target) / unit);
            add_scaled(&mut slopes, -gap / unit, &by_quantity);
            gradient
                .iter_mut()
                .zip(self.peak.basis.chunks(dim))
                .for_each(|(slope, direction)| *slope = dot(direction, &slopes));
            Ok([log_joint - square(gap) / 2.0, own, (2.0 * (self.log_joint() - log_joint)).max(0.0).sqrt()])
        };
        let wanted = normal_quantile(Level::new((1.0 - level) / 2.0, Side::SF));
        let [low, high] = [-1.0, 1.0].map(|side: f64| {
            let (mut steps, mut inside, mut outside, mut distance) =
                (vec![0.0; dim], 0.0, f64::INFINITY, wanted * error);
            let mut found = estimate;
            for _ in 0..200 {
                let (target, unit) = (estimate + side * distance, SLACK * error.max(distance / 20.0));
                let objective = &mut |steps: &[f64], gradient: &mut [f64]| {
                    penalized(target, unit, steps, gradient).map(|all| all[0])
                };
                let start = Point::at(objective, steps)?;
                let Point { position, mut gradient, .. } = climb(objective, start, 1e-12, 500)?;
                let [_, own, root] = penalized(target, unit, &position, &mut gradient)?;
                (steps, found) = (position, own);
                if (root - wanted).abs() < 1e-7 || outside - inside < 1e-9 * distance {
                    break;
                }
                *if root < wanted { &mut inside } else { &mut outside } = distance;
                if inside > 1e9 * error {
                    return Ok(if side * (own - estimate) > distance / 2.0 { side * f64::INFINITY } else { own });
                }
                distance = if outside.is_finite() { f64::midpoint(inside, outside) } else { 1.5 * distance };
            }
            Ok::<_, crate::Error>(found)
        });
        Ok([low?, high?])
    }
}
