//! Distributions and transforms on a tape. Each call is one step, which runs the same kernels as the plain call.

use super::reductions::sums;
use super::{Tape, Var};
use crate::distribution::questions;
use crate::distribution::{Call, Core};
use crate::divergence::pair::Pair;
use crate::engine::{IntoOperand, Operand};
use crate::error::ensure;
use crate::graph::{Function, Graph, KeptDrawing, View, keyed_stage, lock};
use crate::law::{DensityKernels, Law, Statistic};
use crate::math::Side;
use crate::plan::{KeptStage, distinct};
use crate::shape::{PerAxis, size};
use crate::simd::short::{SHORT, ShortCode};
use crate::transform::Transform;
use crate::transform::step::Way;
use crate::{Distribution, Float, Key, Result};
use rand::Rng;
use std::any::Any;
use std::sync::Arc;

macro_rules! sided {
    ($($name:ident($argument:ident): $helper:ident, $side:ident;)+) => {$(
        #[doc = concat!("A distribution's [`", stringify!($name), "`](Distribution::", stringify!($name), ").")]
        pub fn $name<'x>(&self, distribution: &impl Distribution<T>, $argument: impl IntoOperand<'x, T>) -> Result<Var<'_, T>> {
            self.settle($argument.into_operand().and_then(|own| self.$helper(distribution.raw(), Side::$side, &own)))
        }
    )+};
}

impl<T: Float> Tape<T> {
    /// A distribution's [`log_prob`](Distribution::log_prob).
    pub fn log_prob<'x>(
        &self,
        distribution: &impl Distribution<T>,
        value: impl IntoOperand<'x, T>,
    ) -> Result<Var<'_, T>> {
        self.settle(value.into_operand().and_then(|value| self.densities(distribution.raw(), &value)))
    }

    sided! {
        cdf(value): tails, CDF;
        sf(value): tails, SF;
        log_cdf(value): tails, LOG_CDF;
        log_sf(value): tails, LOG_SF;
        icdf(p): quantiles, CDF;
        isf(q): quantiles, SF;
    }

    /// A distribution's [`log_prob_between`](Distribution::log_prob_between).
    pub fn log_prob_between<'x>(
        &self,
        distribution: &impl Distribution<T>,
        low: impl IntoOperand<'x, T>,
        high: impl IntoOperand<'x, T>,
    ) -> Result<Var<'_, T>> {
        let batch = distribution.clone().into_raw();
        let law = batch.kept_law();
        let stage: KeptStage = Arc::new(move |tile| questions::log_masses(&*law, tile));
        let ends = low.into_operand().and_then(|low| Ok([low, high.into_operand()?]));
        self.settle(
            ends.and_then(|ends| questions::masses(&batch, ends.each_ref(), |call| self.checked_call(call, stage))),
        )
    }

    /// A distribution's [`entropy`](Distribution::entropy).
    pub fn entropy(&self, distribution: &impl Distribution<T>) -> Result<Var<'_, T>> {
        self.summary(distribution, Statistic::Entropy)
    }

    /// A distribution's [`mean`](Distribution::mean).
    pub fn mean(&self, distribution: &impl Distribution<T>) -> Result<Var<'_, T>> {
        self.summary(distribution, Statistic::Mean)
    }

    /// The [`kl_divergence`](crate::kl_divergence) of two distributions.
    pub fn kl_divergence(&self, p: &impl Distribution<T>, q: &impl Distribution<T>) -> Result<Var<'_, T>> {
        self.settle(Pair::with(p.raw(), q.raw(), |pair| {
            let (effort, stage) = pair.prepare()?;
            let stage: KeptStage = Arc::new(stage);
            self.checked_call(pair.with_stage(effort, &*stage), stage.clone())
        }))
    }

    /// The [`cross_entropy`](crate::cross_entropy) of two distributions.
    pub fn cross_entropy(&self, p: &impl Distribution<T>, q: &impl Distribution<T>) -> Result<Var<'_, T>> {
        Ok(self.kl_divergence(p, q)? + self.entropy(p)?)
    }

    /// What [`sample`](Distribution::sample) draws, with pathwise gradients.
    pub fn rsample(
        &self,
        distribution: &impl Distribution<T>,
        shape: &[usize],
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Var<'_, T>> {
        self.rsample_keyed(distribution, shape, Key::from_rng(rng))
    }

    /// [`rsample`](Self::rsample) from a key.
    pub fn rsample_keyed(&self, distribution: &impl Distribution<T>, shape: &[usize], key: Key) -> Result<Var<'_, T>> {
        let (core, law) = (distribution.raw(), distribution.raw().kept_law());
        let stage = noisy(core, key, Arc::new(move |tile, noise| law.draw(tile.slots, noise)));
        self.settle(stage.and_then(|stage| questions::draws(core, (shape, key), |call| self.checked_call(call, stage))))
    }

    /// What [`sample_with_log_prob`](Distribution::sample_with_log_prob) gives, with pathwise gradients.
    pub fn sample_with_log_prob(
        &self,
        distribution: &impl Distribution<T>,
        shape: &[usize],
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<(Var<'_, T>, Var<'_, T>)> {
        self.sample_with_log_prob_keyed(distribution, shape, Key::from_rng(rng))
    }

    /// [`sample_with_log_prob`](Self::sample_with_log_prob) from a key.
    pub fn sample_with_log_prob_keyed(
        &self,
        distribution: &impl Distribution<T>,
        shape: &[usize],
        key: Key,
    ) -> Result<(Var<'_, T>, Var<'_, T>)> {
        let (core, law) = (distribution.raw(), distribution.raw().kept_law());
        let stage = noisy(core, key, Arc::new(move |tile, noise| Ok(law.draw_with_log_prob(tile.slots, noise)?[1])));
        let scores = stage
            .and_then(|stage| questions::draw_densities(core, (shape, key), |call| self.checked_call(call, stage)));
        Ok((self.rsample_keyed(distribution, shape, key)?, self.settle(scores)?))
    }

    /// A transform's [`forward`](Transform::forward).
    pub fn forward<'x>(&self, transform: &Transform<'_, T>, x: impl IntoOperand<'x, T>) -> Result<Var<'_, T>> {
        self.settle(x.into_operand().and_then(|x| self.mapped(transform, Way::Forward, &x)))
    }

    /// A transform's [`inverse`](Transform::inverse).
    pub fn inverse<'x>(&self, transform: &Transform<'_, T>, y: impl IntoOperand<'x, T>) -> Result<Var<'_, T>> {
        self.settle(y.into_operand().and_then(|y| self.mapped(transform, Way::Back, &y)))
    }

    /// A transform's [`log_jacobian`](Transform::log_jacobian).
    pub fn log_jacobian<'x>(&self, transform: &Transform<'_, T>, x: impl IntoOperand<'x, T>) -> Result<Var<'_, T>> {
        self.settle(transform.require_bijective().and(x.into_operand()).and_then(|x| {
            let bound = transform.bound(Way::Forward, &x)?;
            bound.log_slopes(None, |call| self.call(call, Arc::new(bound.log_slope_stage(false))))
        }))
    }

    /// Records a call. `stage` does what the call's own does, but can outlive it.
    pub(crate) fn call(&self, call: Call<'_, T>, stage: KeptStage) -> Result<View> {
        self.with_graph(|graph| {
            let results = graph.plan(call.plan(&call.job()), call.result.unwrap_or(&[]), call.flat, stage)?;
            if call.result.is_some() { Ok(results) } else { over_joined_axes(graph, call, &results) }
        })
    }

    /// [`call`](Self::call) for anything of a distribution but its density.
    fn checked_call(&self, call: Call<'_, T>, stage: KeptStage) -> Result<View> {
        lock(&self.graph).heighten_guards();
        self.call(call, stage)
    }

    fn densities(&self, core: &impl Core<T>, value: &Operand<'_, T>) -> Result<View> {
        let law = core.kept_law();
        let kernels = law.density_kernels();
        questions::densities(core, value, |call| {
            match kernels.as_ref().and_then(|own| (own as &dyn Any).downcast_ref()) {
                Some(kernels) => self.with_graph(|graph| by_formulas(graph, call, kernels, core.short_densities())),
                None if law.traits().takes_missing => self.with_graph(|graph| {
                    let (job, stage): (_, KeptStage) =
                        (call.job(), Arc::new(move |tile| law.log_prob(tile.slots, tile.arguments[0])));
                    let (staged, mut inputs) = graph.plan_inputs(call.plan(&job), call.flat, stage)?;
                    let (value, _) = inputs.last_mut().expect("the value is the last input");
                    *value = value.clone().with_nan_allowed();
                    let results = graph.staged(staged, &inputs, [&job, &[]])?;
                    over_joined_axes(graph, call, &results)
                }),
                None => self.call(call, Arc::new(move |tile| law.log_prob(tile.slots, tile.arguments[0]))),
            }
        })
    }

    fn tails(&self, core: &impl Core<T>, side: Side, value: &Operand<'_, T>) -> Result<View> {
        let law = core.kept_law();
        questions::tails(core, side, value, |call| {
            self.checked_call(call, Arc::new(move |tile| law.tail(tile.slots, side, tile.arguments[0])))
        })
    }

    fn quantiles(&self, core: &impl Core<T>, side: Side, level: &Operand<'_, T>) -> Result<View> {
        let law = core.kept_law();
        questions::quantiles(core, side, level, |call| {
            self.checked_call(call, Arc::new(move |tile| law.quantile(tile.slots, side, tile.arguments[0])))
        })
    }

    fn summary(&self, distribution: &impl Distribution<T>, statistic: Statistic) -> Result<Var<'_, T>> {
        let batch = distribution.clone().into_raw();
        let law = batch.law.clone();
        self.settle(questions::summary(&batch, statistic, |call| {
            self.checked_call(call, Arc::new(move |tile| law.summary(tile.slots, statistic)))
        }))
    }

    fn mapped(&self, transform: &Transform<'_, T>, way: Way, input: &Operand<'_, T>) -> Result<View> {
        let bound = transform.bound(way, input)?;
        bound.values(|call| self.call(call, Arc::new(bound.value_stage())))
    }
}

/// The stage of some draws, if they can pass on a gradient or have none to pass.
fn noisy<T: Float>(core: &impl Core<T>, key: Key, drawing: Arc<KeptDrawing>) -> Result<KeptStage> {
    let is_fixed = core.parameters().all(|(_, operand)| operand.recorded().is_none());
    ensure!(
        is_fixed || core.law().traits().has_draw_slopes,
        Unsupported,
        "{} has no pathwise derivatives",
        core.axes().name
    );
    Ok(keyed_stage((drawing, size(core.axes().joined_axes())), key))
}

/// Sums the numbers that make up each event of an `Independent`.
fn over_joined_axes<T: Float>(graph: &mut Graph, call: Call<'_, T>, results: &View) -> Result<View> {
    let chosen: PerAxis<_> = (0..results.shape.len()).map(|axis| axis >= call.shape.len()).collect();
    if call.axes.joined == 0 { Ok(results.clone()) } else { sums(graph, results, &chosen) }
}

/// A family's log-densities as plain formulas, so that they can merge and fuse as any others do. The normaliser is a step
/// with the shape of its own parameters, and a constant if they are, unless each of many values has one that varies.
fn by_formulas<T: Float>(
    graph: &mut Graph,
    call: Call<'_, T>,
    kernels: &DensityKernels<f64>,
    [short_normalizer, short]: [Option<ShortCode>; 2],
) -> Result<View> {
    let unused = View::full(&[], 0.0);
    let mut inputs = vec![graph.view_of(call.arguments[0].operand)?, unused.clone()];
    for slot in distinct(call.slots).iter() {
        inputs.extend(slot.as_parameter().map(|own| graph.parameter(own)).transpose()?);
    }
    let mut density = Function { special: kernels.density, short, ..Function::of_kernel(&kernels.density[0].0) };
    if let Some((kernel, whole)) = kernels.normalizer.zip(kernels.whole) {
        let used = |(k, input)| if kernel.careful.used >> k & 1 == 1 { input } else { &unused };
        let (used, len): (Vec<&View>, _) = (inputs.iter().enumerate().map(used).collect(), size(&call.job()));
        if len > SHORT && used.iter().any(|own| own.len() == len && own.block.is_none()) {
            density = Function::of_kernel(whole);
        } else {
            inputs[1] = graph.function(Function { short: short_normalizer, ..Function::of_kernel(kernel) }, &used)?;
        }
    }
    let logs = graph.function(density, &inputs.iter().collect::<Vec<_>>())?.stretched(&call.job())?;
    over_joined_axes(graph, call, &logs)
}
