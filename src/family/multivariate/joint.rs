//! A copula with margins.

use super::copula::signed_log;
use crate::column::Column;
use crate::description::{Part, Role};
use crate::distribution::Batch;
use crate::error::ensure;
use crate::kernel::{EventForm, Layout};
use crate::law::{Kind, Law, Noise, Parts, SharedLaw, Statistic, Traits, Work, keep_between};
use crate::math::{Side, abs, indicator, select};
use crate::plan::Effort;
use crate::shape::Shape;
use crate::{DynDistribution, Float, Result, broadcast_shapes, formula};

/// An event family on the unit cube that can also work with coordinates that are [`signed_log`]s, if `is_log`.
pub(super) trait Copula<'t> {
    fn log_density(self, codes: Column<'t>, is_log: bool) -> Column<'t>;

    fn coordinates(self, noise: &mut Noise<'t>, is_log: bool) -> Column<'t>;
}

/// A copula with margins, from `with_margins`. Its density is c(F₀(x₀), F₁(x₁), …) Π f_j(x_j), by Sklar's theorem.
///
/// Probabilities pass between the margins and the copula as logarithms, so neither tail is cut off. The margins'
/// parameters have paths such as `margins.0.rate`. A margin with atoms, such as a discrete or a censored one,
/// can be sampled, but leaves no such density.
///
/// ```
/// use ndprob::prelude::*;
///
/// let margins = vec![Exponential::new(0.5)?.into_dyn(), Normal::new(10.0, 2.0)?.into_dyn()];
/// let d = GaussianCopula::new([[1.0, 0.6], [0.6, 1.0]])?.with_margins(margins)?;
/// let total: f64 = d.log_prob_sum(d.sample(&[100], &mut ndprob::rng(1))?)?;
/// assert!(total.is_finite());
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Joint<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(Joint);

impl<'a, T: Float> Joint<'a, T> {
    pub(super) fn new<F: EventForm>(copula: Batch<'a, T>, margins: Vec<DynDistribution<'a, T>>) -> Result<Self>
    where
        for<'t> F::At<'t>: Copula<'t>,
    {
        let Batch { name, mut shape, event, slots, law, recipe, .. } = copula;
        let (mut slots, dim) = (slots.to_vec(), event[0]);
        ensure!(margins.len() == dim, Shape, "{name}: {} margins were given for {dim} dimensions", margins.len());
        for (j, DynDistribution(margin)) in margins.iter().enumerate() {
            ensure!(
                margin.event.is_empty(),
                Shape,
                "{name}: margin {j} has event shape {:?}, but must be univariate",
                margin.event
            );
            shape = broadcast_shapes(&[&shape, &margin.shape]).map_err(|error| error.within(name))?;
        }
        let recipes = margins.iter().map(|margin| margin.0.recipe.clone());
        let recipe = recipe.with(Part::list("margins", Role::Distribution(Shape::default()), recipes));
        let margins = Batch::append_parts(margins.into_iter().map(|margin| margin.0), "margins", &mut slots);
        let layout = Layout::of(&*law).expect("a copula is an event family").clone();
        let law = JointLaw {
            name,
            copula: law,
            layout,
            log_density: |layout, slots, codes| layout.read::<F::At<'_>>(slots).log_density(codes, true),
            coordinates: |layout, slots, mut noise| layout.read::<F::At<'_>>(slots).coordinates(&mut noise, true),
            margins,
        };
        Ok(Self(Batch { recipe, ..Batch::of(shape, event, slots, law) }))
    }
}

struct JointLaw<T> {
    /// The copula's name, law and slots, and its steps on signed logarithms.
    name: &'static str,
    copula: SharedLaw<T>,
    layout: Layout,
    log_density: for<'t> fn(&Layout, &[Column<'t>], Column<'t>) -> Column<'t>,
    coordinates: for<'t> fn(&Layout, &[Column<'t>], Noise<'t>) -> Column<'t>,
    margins: Parts<T>,
}

impl<T: Float> JointLaw<T> {
    /// A vector of what `each` gives for each margin, from its number, its law and its slots.
    fn stack<'t>(
        &self,
        slots: &[Column<'t>],
        each: impl Fn(usize, &dyn Law<T>, &[Column<'t>]) -> Result<Column<'t>>,
    ) -> Result<Column<'t>> {
        Ok(Column::concatenate(self.margins.map(slots, each)?))
    }

    fn require_continuous(&self) -> Result<()> {
        let Some((j, margin)) =
            self.margins.laws().enumerate().find(|(_, margin)| margin.traits().kind != Kind::Continuous)
        else {
            return Ok(());
        };
        let how = if margin.traits().kind == Kind::Discrete { "is discrete" } else { "has atoms" };
        Err(crate::error::error!(Unsupported, "{}: margin {j} {how}, so there is no density", self.name))
    }
}

impl<T: Float> Law<T> for JointLaw<T> {
    fn traits(&self) -> Traits {
        Traits { has_draw_slopes: false, ..Traits::on_interval("Joint", self.margins.kind()) }
    }

    fn effort(&self, work: Work) -> Effort {
        let effort = Effort { may_fail: self.margins.kind() != Kind::Continuous, ..self.copula.effort(Work::Draw) };
        effort.and(self.margins.effort(match work {
            Work::Density => Work::Tail,
            Work::Draw => Work::Quantile,
            _ => work,
        }))
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        self.require_continuous()?;
        let codes = self.stack(slots, |j, margin, own| {
            margin.log_tails(own, x.get(j)).map(|[lower, upper]| formula!([lower, upper] => signed_log(lower, upper)))
        })?;
        let margins = self.stack(slots, |j, margin, own| margin.log_prob(own, x.get(j)))?.sum();
        let copula = (self.log_density)(&self.layout, slots, codes);
        // On a face of the cube the density is 0, even if a margin's own is infinite.
        Ok(
            formula!([copula, margins] => select((copula == f64::NEG_INFINITY) & (margins == f64::INFINITY), copula, copula + margins)),
        )
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let codes = (self.coordinates)(&self.layout, slots, noise).rounded::<T>();
        self.stack(slots, |j, margin, own| {
            let [is_upper, level] = [
                formula!([; code = codes.get(j)] => indicator(code > 0.0)),
                formula!([; code = codes.get(j)] => -abs(code)),
            ];
            let x = is_upper.by_cases(&[own, &[level]], |own, upper| {
                margin.quantile(own[0], Side { upper, log: true }, own[1][0])
            })?;
            Ok(if margin.traits().kind == Kind::Continuous { keep_between::<T>(x, margin.bounds(own)?) } else { x })
        })
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        let end = |end: usize| self.stack(slots, |_, margin, own| Ok(margin.bounds(own)?[end]));
        Ok([end(0)?, end(1)?])
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        let of_margins = || self.stack(slots, |_, margin, own| margin.summary(own, statistic));
        match statistic {
            Statistic::Entropy => {
                self.require_continuous()?;
                Ok(self.copula.statistic(slots, statistic)? + of_margins()?.sum())
            }
            Statistic::Mode | Statistic::Covariance => {
                Err(self.traits().lacks(format!("{statistic:?}").to_lowercase()))
            }
            _ => of_margins(),
        }
    }
}
