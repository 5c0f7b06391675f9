//! A model's maximum, and what its curvature says.

use super::named::Constrainer;
use super::newton::{Peak, STEP};
use super::{Model, Posterior, Role, Values};
use crate::diagnostics::label;
use crate::distribution::unknown_name;
use crate::engine::{filled_vec, reserve};
use crate::error::ensure;
use crate::graph::{Program, View};
use crate::linalg::{Matrix, add_product, add_scaled};
use crate::table::{self, rounded};
use crate::{Distribution, Key, Normal, Result};
use ndarray::{Array2, ArrayD};
use std::fmt;

/// How a search for a maximum ended. Unless it converged, the estimates are the best that it found, and there are no
/// standard errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MaximumStatus {
    /// The gradient is 0, and the density falls in every direction.
    Converged,
    /// The density keeps rising towards infinity or towards an edge of a constraint, as when a predictor separates the
    /// classes, or when a variance would be 0.
    NoMaximum,
    /// The Hessian is singular: the data does not tell some parameters apart, or the peak is a corner.
    Singular,
    /// The search ran out of steps.
    NotConverged,
}

impl fmt::Display for MaximumStatus {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "the search converged",
            Self::NoMaximum => {
                "there is no maximum: the density keeps rising towards infinity or the edge of a constraint"
            }
            Self::Singular => {
                "the Hessian is singular: the data does not tell some parameters apart, or the peak is a corner"
            }
            Self::NotConverged => "the search ran out of steps",
        })
    }
}

/// What [`Model::maximize`] found. It prints as a table.
#[must_use = "the search may not have converged"]
pub struct Maximum {
    pub(super) model: Model<'static>,
    /// The log joint density of a position.
    pub(super) program: Program,
    pub(super) peak: Peak,
    estimates: Values,
    errors: Values,
    log_likelihood: f64,
}

impl Maximum {
    #[inline]
    pub(super) fn new(model: Model<'static>, program: Program, peak: Peak) -> Result<Self> {
        let (position, likelihood) = (
            &peak.point.position,
            model.graph.compile(&model.likelihood().map(|(_, terms)| terms).collect::<Vec<_>>()),
        );
        let (estimates, log_likelihood) =
            (model.constrain(position)?, likelihood.run(position, &mut likelihood.workspace()?, false)?);
        let mut own = Self { model, program, peak, estimates, errors: Values::default(), log_likelihood };
        if own.status() == MaximumStatus::Converged {
            let views: Vec<_> = own.model.outputs().map(|(_, view)| view).collect();
            let mut errors = filled_vec(views.iter().map(|view| view.len()).sum(), 0.0_f64)?;
            own.for_slopes(&views, |slopes| {
                errors.iter_mut().zip(slopes).for_each(|(error, slope)| *error = error.hypot(*slope))
            })?;
            let mut errors = errors.into_iter();
            own.errors = own
                .estimates
                .iter()
                .map(|(name, array)| (name.clone(), array.mapv(|_| errors.next().unwrap_or(f64::NAN))))
                .collect();
        }
        Ok(own)
    }

    /// How the search ended.
    #[inline]
    pub fn status(&self) -> MaximumStatus {
        self.peak.status
    }

    /// The estimate of a parameter or of a recorded quantity.
    #[inline]
    pub fn get(&self, name: &str) -> Result<&ArrayD<f64>> {
        self.estimates.get(name)
    }

    /// The estimates of them all.
    #[inline]
    pub fn values(&self) -> &Values {
        &self.estimates
    }

    /// The position of the estimates.
    #[inline]
    pub fn position(&self) -> &[f64] {
        &self.peak.point.position
    }

    /// The standard error of a parameter or of a recorded quantity, from the Hessian by the delta method.
    #[inline]
    pub fn standard_error(&self, name: &str) -> Result<&ArrayD<f64>> {
        self.require_converged().and_then(|()| self.errors.get(name))
    }

    /// The covariance of the numbers of some parameters or recorded quantities, each in row-major order.
    #[inline]
    pub fn covariance(&self, names: &[&str]) -> Result<Array2<f64>> {
        self.require_converged()?;
        let views = names.iter().map(|name| self.output(name)).collect::<Result<Vec<_>>>()?;
        let (dim, len) = (self.model.dim(), views.iter().map(|view| view.len()).sum::<usize>());
        let (mut all, mut covariance) = (reserve(dim.saturating_mul(len))?, filled_vec(len.saturating_mul(len), 0.0)?);
        self.for_slopes(&views, |slopes| all.extend(slopes))?;
        if len > 0 {
            add_product(Matrix::new(&all, [dim, len]).transposed(), Matrix::new(&all, [dim, len]), &mut covariance);
        }
        Ok(Array2::from_shape_vec((len, len), covariance).expect("the matrix is square"))
    }

    /// The log joint density.
    #[inline]
    pub fn log_joint(&self) -> f64 {
        self.peak.point.height
    }

    /// The part of that which comes from observed data and from factors.
    #[inline]
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// Akaike's criterion, 2 `dim` − 2 `log_likelihood`. Lower is better.
    #[inline]
    pub fn aic(&self) -> f64 {
        2.0 * (self.model.dim() as f64 - self.log_likelihood)
    }

    /// Schwarz's criterion, `dim` ln n − 2 `log_likelihood`. Each observation adds its weight to n.
    #[inline]
    pub fn bic(&self) -> f64 {
        let counts =
            self.model.statements.iter().map(|own| if let Role::Likelihood(count) = own.role { count } else { 0.0 });
        self.model.dim() as f64 * counts.sum::<f64>().ln() - 2.0 * self.log_likelihood
    }

    /// Draws from the Laplace approximation: normal positions around this one, mapped onto the constraints. They are one chain.
    #[inline]
    pub fn sample(&self, draws: usize, key: Key) -> Result<Posterior> {
        self.require_converged()?;
        let (dim, noise, mut rng) = (self.model.dim(), Normal::new(0.0, 1.0)?.single()?, key.rng());
        self.model.posterior_at(draws, |position| {
            position.copy_from_slice(self.position());
            self.peak.basis.chunks(dim).for_each(|direction| add_scaled(position, noise.sample(&mut rng), direction));
            Ok(())
        })
    }

    #[inline]
    pub(super) fn require_converged(&self) -> Result<()> {
        ensure!(
            self.status() == MaximumStatus::Converged,
            Unsupported,
            "there are no standard errors, since {}",
            self.status()
        );
        Ok(())
    }

    #[inline]
    pub(super) fn output(&self, name: &str) -> Result<&View> {
        let found = self.model.outputs().find(|(own, _)| *own == name).map(|(_, view)| view);
        found.ok_or_else(|| unknown_name("quantity", name, self.model.outputs().map(|(own, _)| own)))
    }

    /// Visits the slopes of the numbers of some outputs along each direction of the basis.
    #[inline]
    fn for_slopes(&self, views: &[&View], mut visit: impl FnMut(&[f64])) -> Result<()> {
        let mut constrainer = Constrainer::new(&self.model);
        for direction in self.peak.basis.chunks(self.model.dim()) {
            let [ahead, behind] = [STEP, -STEP].map(|step| {
                let mut position = self.position().to_vec();
                add_scaled(&mut position, step, direction);
                constrainer.move_to(&position)?;
                views.iter().map(|view| view.to_vec(&constrainer.values)).collect::<Result<Vec<_>>>()
            });
            visit(
                &ahead?
                    .iter()
                    .flatten()
                    .zip(behind?.iter().flatten())
                    .map(|(a, b)| (a - b) / (2.0 * STEP))
                    .collect::<Vec<_>>(),
            );
        }
        Ok(())
    }
}

impl fmt::Display for Maximum {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for (name, estimates) in self.estimates.iter() {
            let mut errors = self.errors.get(name).into_iter().flatten();
            for (number, &estimate) in estimates.iter().enumerate() {
                let error = errors.next().copied().unwrap_or(f64::NAN);
                lines.push(vec![
                    label(name, estimates.shape(), number),
                    rounded(estimate, error),
                    rounded(error, error),
                ]);
            }
        }
        table::write(f, &["", "estimate", "std_error"], lines)?;
        write!(f, "\nlog-likelihood {:.2}, AIC {:.2}, BIC {:.2}", self.log_likelihood, self.aic(), self.bic())?;
        if self.status() == MaximumStatus::Converged { Ok(()) } else { write!(f, "\nWarning: {}.", self.status()) }
    }
}

impl fmt::Debug for Maximum {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Maximum")
            .field("status", &self.status())
            .field("values", &self.estimates)
            .finish_non_exhaustive()
    }
}
