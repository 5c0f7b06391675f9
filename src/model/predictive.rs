//! Running a model at each draw of its parameters: for predictions, and for the log-likelihood of each observation.

use super::{Model, Posterior, Role, Statement, Values};
use crate::diagnostics::{Loo, ess_mean, psis_loo};
use crate::engine::{filled_vec, try_chunks};
use crate::error::{ensure, error};
use crate::graph::View;
use crate::shape::{Shape, checked_size, size};
use crate::{Key, Result};
use ndarray::Array3;

/// What one statement gives at each draw.
#[derive(Clone, Copy)]
enum Yield<'m> {
    Nothing,
    /// It is a parameter, whose draws these are.
    Given(&'m [f64]),
    Computed(&'m View),
    Drawn,
}

impl Model<'_> {
    /// Draws of every parameter from its prior, and of the recorded quantities and the data from those. They are one chain.
    ///
    /// Factors are left out, as the likelihood is. A flat prior, or an observation of a `Var`, is an error.
    #[inline]
    pub fn prior_predictive(&self, draws: usize, key: Key) -> Result<Values> {
        match self.statements.iter().find(|own| matches!(own.role, Role::Prior)) {
            Some(own) => {
                Err(own.blame(error!(Unsupported, "it observes a Var, so the prior cannot be drawn from directly")))
            }
            None => self.replay(&Values::default(), [1, draws], key, predicted),
        }
    }

    /// For each draw of a posterior, new data from each `observe` and `predict`, and the recorded quantities.
    ///
    /// Parameters are matched by name, so this may be another model than was sampled, such as one built on new predictors.
    /// A parameter that the posterior lacks, such as a new group's effect, is drawn from its prior and is among the results.
    #[inline]
    pub fn posterior_predictive(&self, posterior: &Posterior, key: Key) -> Result<Values> {
        self.replay(posterior.values(), posterior.counts(), key, predicted)
    }

    /// For each draw of a posterior, the log-density of each observation, and each number of each factor.
    #[inline]
    pub fn log_likelihood(&self, posterior: &Posterior) -> Result<Values> {
        self.parameters().try_for_each(|(own, _)| posterior.get(&own.name).map(drop))?;
        self.replay(posterior.values(), posterior.counts(), Key::new(0), |own| match (&own.role, &own.log_prob) {
            (Role::Likelihood(_), Some(terms)) => Yield::Computed(terms),
            _ => Yield::Nothing,
        })
    }

    /// [`psis_loo`] of all of the [`log_likelihood`](Self::log_likelihood), along one axis.
    #[inline]
    pub fn loo(&self, posterior: &Posterior) -> Result<Loo> {
        let ([chains, draws], parts) = (posterior.counts(), self.log_likelihood(posterior)?);
        ensure!(!parts.is_empty(), InvalidValue, "the model observes no data");
        let flat = |(_, own): &(String, ndarray::ArrayD<f64>)| {
            crate::tensor::reshape(own, &[chains, draws, size(&own.shape()[2..])]).map(|own| own.into_owned())
        };
        let all: Array3<f64> =
            crate::tensor::concatenate(ndarray::Axis(2), &parts.iter().map(flat).collect::<Result<Vec<_>>>()?)?
                .into_dimensionality()
                .expect("each part has three axes");
        let sizes =
            self.parameters().map(|(own, _)| ess_mean(posterior.get(&own.name)?)).collect::<Result<Vec<_>>>()?;
        let (total, count) = sizes.iter().fold((0.0, 0), |(total, count), own| (total + own.sum(), count + own.len()));
        psis_loo(&all, if count == 0 { 1.0 } else { total / (count * chains * draws) as f64 })
    }

    /// The terms of the statements that observe data or are factors.
    #[inline]
    pub(super) fn likelihood(&self) -> impl Iterator<Item = (&Statement, &View)> {
        self.statements
            .iter()
            .filter(|own| matches!(own.role, Role::Likelihood(_)))
            .filter_map(|own| Some((own, own.log_prob.as_ref()?)))
    }

    /// Runs the statements in order for each draw. `wanted` says what each gives, unless it is a parameter.
    #[inline]
    fn replay(
        &self,
        given: &Values,
        counts @ [chains, draws]: [usize; 2],
        key: Key,
        wanted: fn(&Statement) -> Yield<'_>,
    ) -> Result<Values> {
        let given: std::collections::HashMap<_, _> =
            given.iter().map(|(name, array)| (name, array.as_standard_layout())).collect();
        let (mut plan, mut columns, mut views) = (Vec::new(), Vec::new(), Vec::new());
        for statement in self.statements.iter() {
            let task = match (statement.parameter(), given.get(&statement.name)) {
                (Some(own), Some(array)) => {
                    let (found, shape) = (array.shape(), Shape::joined(&[&counts, &own.value.shape]));
                    ensure!(
                        *found == *shape,
                        Shape,
                        "the draws of {:?} have shape {found:?}, but must have {shape:?}",
                        statement.name
                    );
                    Yield::Given(array.as_slice().expect("it is row-major"))
                }
                (Some(_), None) => Yield::Drawn,
                (None, _) => wanted(statement),
            };
            let shape = match (task, &statement.draws) {
                (Yield::Computed(view), _) => Some(&view.shape).inspect(|_| views.push(view)),
                (Yield::Drawn, Some(own)) => Some(&own.shape).inspect(|_| views.extend(&own.inputs)),
                (Yield::Drawn, None) => {
                    return Err(statement.blame(error!(Unsupported, "a flat prior cannot be drawn from")));
                }
                _ => None,
            };
            columns.extend(shape.map(|shape| (&*statement.name, &**shape)));
            plan.push((statement, task, shape.map_or(0, |shape| size(shape))));
        }
        let known: Vec<_> = self.parameters().filter_map(|(_, own)| own.addresses()).map(|range| range.start).collect();
        let selection =
            self.graph.select(views.into_iter().chain(self.graph.guards.iter().flat_map(|guard| &guard.views)), &known);
        let width: usize = plan.iter().map(|(.., len)| len).sum();
        let mut table = filled_vec(checked_size(&[chains, draws, width])?, 0.0)?;
        try_chunks(&mut table, width, 20 + 2000 / width.max(1), |first, rows| {
            let mut values = self.blank_values();
            for (draw, mut row) in (first..).zip(rows.chunks_exact_mut(width)) {
                for (number, &(statement, task, len)) in (0..).zip(&plan) {
                    let out = row.split_off_mut(..len).expect("the lengths were summed");
                    let mut run = || {
                        self.graph.evaluate(&selection, statement.addresses.clone(), &[], &mut values)?;
                        self.graph.guards[statement.guards.clone()]
                            .iter()
                            .try_for_each(|guard| guard.check(&values))?;
                        match (task, &statement.draws) {
                            (Yield::Computed(view), _) => view.copy_to(&values, out),
                            (Yield::Drawn, Some(own)) => {
                                own.write(key.child(draw as u64).child(number), &values, out)?
                            }
                            _ => {}
                        }
                        Ok::<_, crate::Error>(())
                    };
                    run().map_err(|error| {
                        statement.blame(error).within(format_args!("draw {} of chain {}", draw % draws, draw / draws))
                    })?;
                    if let Some(range) = statement.parameter().and_then(|own| own.addresses()) {
                        let own = if let Yield::Given(all) = task {
                            &all[draw * range.len()..][..range.len()]
                        } else {
                            &*out
                        };
                        values[range].copy_from_slice(own);
                    }
                }
            }
            Ok(())
        })?;
        Values::from_tables(
            &(0..chains).map(|chain| &table[chain * draws * width..]).collect::<Vec<_>>(),
            draws,
            &columns,
        )
    }
}

#[inline]
fn predicted(statement: &Statement) -> Yield<'_> {
    match &statement.role {
        Role::Recorded(view) => Yield::Computed(view),
        _ if statement.draws.is_some() => Yield::Drawn,
        _ => Yield::Nothing,
    }
}
