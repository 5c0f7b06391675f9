//! The law of a transformed distribution.
//!
//! Most values map back to the base and are scored there. Those at or near an edge are done again in `f64`, since mapping
//! them back rounds away how near they are. The value or its log-Jacobian still knows that, and an [`Approach`] finds the rest from it.

use super::rescaled::affine_statistic;
use crate::column::Column;
use crate::constraint::Region;
use crate::distribution::sampler;
use crate::law::{
    Approach, Goal, Law, Noise, Part, Points, Rule, Sampler, SharedLaw, Statistic, Structure, Traits, Work,
};
use crate::law::{clamp, from_smaller, is_near, keep_between, keeper};
use crate::math::{Side, abs, exp, indicator, is_finite, is_nan, ln, max, select};
use crate::plan::Effort;
use crate::transform::curve::sorted;
use crate::transform::step::{Mapped, Request, Rounding, SharedMap, Way};
use crate::{Float, Result, formula};
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Image<T> {
    pub base: SharedLaw<T>,
    pub map: SharedMap<T>,
    /// Where the base's slots end, and where the transform's do. A univariate law then has a table of its [`Edges`].
    pub counts: [usize; 2],
    pub description: Arc<str>,
    /// The kinds of the base's support and of its image.
    pub regions: [Region; 2],
    /// Whether each number is mapped on its own from an interval, so that the bounds describe both supports exactly.
    pub is_boxed: bool,
    /// Whether the transform's slots are the `loc` and `scale` of `loc + scale · x`.
    pub is_affine: bool,
    pub is_univariate: bool,
}

/// The bounds of the base's support and of its image, with no gradient.
struct Edges<'t> {
    base: [Column<'t>; 2],
    image: [Column<'t>; 2],
}

/// Values mapped back with care. One beyond an end of the image gives an infinite `x`.
struct Preimage<'t> {
    approach: Approach<'t>,
    y: Column<'t>,
    /// ln |dx/dy|.
    log_slope: Column<'t>,
}

/// Gives a result of the base at some points.
type OfBase<'f, 't> = dyn Fn(&[Column<'t>], Column<'t>, Column<'t>) -> Result<Column<'t>> + 'f;

#[inline]
fn log_size(y: Column<'_>) -> Column<'_> {
    formula!(scalar [y] => ln(abs(y)))
}

impl<T: Float> Image<T> {
    fn of_base<'s, 't>(&self, slots: &'s [Column<'t>]) -> &'s [Column<'t>] {
        &slots[..self.counts[0]]
    }

    fn apply<'t>(&self, request: Request, slots: &[Column<'t>], input: Column<'t>) -> Result<Mapped<'t>> {
        self.map.apply(request, &slots[self.counts[0]..self.counts[1]], input)
    }

    fn log_slope<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(self.apply(Request { wants_value: false, ..Request::both(Way::Forward) }, slots, x)?.log_slope)
    }

    /// Whether a statistic is a plain function of the base's.
    fn follows_base(&self, statistic: Statistic) -> bool {
        self.is_affine && !matches!(statistic, Statistic::Mode | Statistic::Median | Statistic::Covariance)
    }

    /// The images of several points of a univariate base.
    fn images<'t>(&self, slots: &[Column<'t>], points: Column<'t>) -> Result<Column<'t>> {
        let each =
            (0..points.width()).map(|i| Ok(self.apply(Request::value(Way::Forward), slots, points.get(i))?.value));
        Ok(Column::concatenate(&each.collect::<Result<Vec<_>>>()?))
    }

    /// 1 where the transform rises, and −1 where it falls.
    fn signs<'t>(&self, slots: &[Column<'t>]) -> Column<'t> {
        self.map.orient(&slots[self.counts[0]..self.counts[1]], slots[0].constant(1.0))
    }

    /// 1 where the transform falls, if there are tails.
    fn falls<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        if !(self.is_univariate && self.is_boxed) {
            return Err(self.traits().lacks("tails or quantiles unless it is univariate"));
        }
        Ok(formula!([; sign = self.signs(slots)] => indicator(sign < 0.0)))
    }

    fn mapped_ends<'t>(&self, slots: &[Column<'t>], ends: [Column<'t>; 2]) -> Result<[Column<'t>; 2]> {
        self.map.ends(Way::Forward, &slots[self.counts[0]..self.counts[1]], self.regions[0], ends)
    }

    fn edges<'t>(&self, slots: &[Column<'t>]) -> Result<Edges<'t>> {
        if let Some(table) = slots.get(self.counts[1]).and_then(|table| table.present_in_full()).map(Column::detached) {
            return Ok(Edges { base: [table.get(0), table.get(1)], image: [table.get(2), table.get(3)] });
        }
        let slots = slots[0].tape().detached(slots);
        let base = self.base.bounds(self.of_base(slots))?;
        Ok(Edges { base, image: self.mapped_ends(slots, base)? })
    }

    pub fn edge_table<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        self.edges(slots).map(|Edges { base, image }| Column::concatenate([base, image].as_flattened()))
    }

    /// `quick`, with each row whose `y` or `x` is at or near an edge replaced by what `careful` gives.
    fn mended<'t>(
        &self,
        quick: Column<'t>,
        slots: &[Column<'t>],
        [y, x]: [Column<'t>; 2],
        careful: &dyn Fn(&[Column<'t>], Preimage<'t>) -> Result<Column<'t>>,
    ) -> Result<Column<'t>> {
        let Edges { base: [first, last], image: [low, high] } = self.edges(slots)?;
        let is_hard = formula!(T: [; y, x, low, high, first, last] => {
            indicator(!((low < y) & (y < high) & (first < x) & (x < last)) | is_near(x, first, last - first) | is_near(x, last, last - first))
        });
        quick.redone_where(is_hard.sum(), &[slots, &[y, low, high]], |own| {
            y.tape().precisely(|| careful(own[0], self.preimage(own[0], own[1][0], [own[1][1], own[1][2]])?))
        })
    }

    /// `low` and `high` are the ends of the image as the caller's float type sees them.
    fn preimage<'t>(&self, slots: &[Column<'t>], y: Column<'t>, [low, high]: [Column<'t>; 2]) -> Result<Preimage<'t>> {
        let ends @ [first, last] = self.base.bounds(y.tape().detached(self.of_base(slots)))?;
        let back = self.apply(Request { rounding: Rounding::MendInputs, ..Request::both(Way::Back) }, slots, y)?;
        let x = formula!(scalar [x = keep_between::<f64>(back.value, ends); y, low, high, first, last, sign = self.signs(slots)] => {
            let place = match y {
                _ if y < low || y > high => sign * if y < low { f64::NEG_INFINITY } else { f64::INFINITY },
                _ if y == low || y == high => select((y == high) == (sign > 0.0), last, first),
                _ => x,
            };
            x.chain(place.plain(), indicator(is_finite(place)))
        });
        let on_edges = formula!(scalar [; y, low, high] => indicator((y <= low) | (y >= high))).sum();
        let log_slope =
            back.log_slope.redone_where(on_edges, &[slots, &[x]], |own| Ok(-self.log_slope(own[0], own[1][0])?))?;
        let none = x.constant(0.0);
        let sides = if self.is_univariate { on_edges.choose(none, Approach::new(x, ends).sides) } else { none };
        Ok(Preimage { approach: Approach { x, ends, sides }, y, log_slope })
    }

    /// 1 where the end of the base on each of the `sides` maps to 0. There ln |y| tells how near a point is.
    fn ends_at_zero<'t>(&self, slots: &[Column<'t>], sides: Column<'t>) -> Result<Column<'t>> {
        let slots = sides.tape().detached(slots);
        let end = self
            .apply(
                Request::value(Way::Forward),
                slots,
                Approach::nearer(sides, self.base.bounds(self.of_base(slots))?),
            )?
            .value;
        Ok(formula!(scalar [; end, sides] => indicator((end == 0.0) & (sides != 0.0))))
    }

    /// A result of the base at the true preimage, which may be nearer to an end than any float is.
    fn at_preimage<'t>(
        &self,
        slots: &[Column<'t>],
        &Preimage { approach, y, log_slope }: &Preimage<'t>,
        of_base: &OfBase<'_, 't>,
    ) -> Result<Column<'t>> {
        let direct = of_base(self.of_base(slots), approach.x, approach.sides)?;
        if !approach.sides.any(|side| side != 0.0) {
            return Ok(direct);
        }
        let known = self.ends_at_zero(slots, approach.sides)?.choose(log_size(y), log_slope);
        approach.extrapolate([known, direct], slots, &|slots, x, sides| {
            let own = self.apply(Request::both(Way::Forward), slots, x)?;
            Ok([
                self.ends_at_zero(slots, sides)?.choose(log_size(own.value), -own.log_slope),
                of_base(self.of_base(slots), x, sides)?,
            ])
        })
    }

    /// The images of points near an end of the base, where a result of the base is `known`.
    fn approached<'t>(
        &self,
        slots: &[Column<'t>],
        approach: Approach<'t>,
        known: Column<'t>,
        of_base: &OfBase<'_, 't>,
    ) -> Result<Mapped<'t>> {
        let direct = self.apply(Request::both(Way::Forward), slots, approach.x)?;
        if !approach.sides.any(|side| side != 0.0) {
            return Ok(direct);
        }
        let listed = |Mapped { value, log_slope }| Column::concatenate(&[value, log_size(value), log_slope]);
        let found = approach.extrapolate([known, listed(direct)], slots, &|slots, x, sides| {
            Ok([of_base(self.of_base(slots), x, sides)?, listed(self.apply(Request::both(Way::Forward), slots, x)?)])
        })?;
        let near_zero = formula!(scalar [log = found.get(1); sides = approach.sides, sign = self.signs(slots)] => exp(log) * -sides * sign);
        Ok(Mapped {
            value: self.ends_at_zero(slots, approach.sides)?.choose(near_zero, found.get(0)),
            log_slope: found.get(2),
        })
    }

    /// The base's log-tail that is the smaller near each of the `sides`.
    fn nearer_tail<'t>(&self, slots: &[Column<'t>], x: Column<'t>, sides: Column<'t>) -> Result<Column<'t>> {
        Ok(Approach::nearer(sides, self.base.log_tails(slots, x)?))
    }

    /// The base's window that maps onto this one.
    fn window_in_base<'t>(&self, slots: &[Column<'t>], [from, to]: [Column<'t>; 2]) -> Result<[Column<'t>; 2]> {
        let image = self.edges(slots)?.image;
        Ok(sorted([self.preimage(slots, from, image)?.approach.x, self.preimage(slots, to, image)?.approach.x]))
    }

    fn kept_inside<'t>(&self, slots: &[Column<'t>], y: Column<'t>) -> Result<Column<'t>> {
        Ok(if self.regions[1].rank() == 0 { keep_between::<T>(y, self.edges(slots)?.image) } else { y })
    }
}

impl<T: Float> Law<T> for Image<T> {
    fn traits(&self) -> Traits {
        let Traits { kind, has_draw_slopes, .. } = self.base.traits();
        Traits { region: Some(self.regions[1]), has_draw_slopes, ..Traits::on_interval("Transformed", kind) }
    }

    fn outline(&self) -> String {
        format!("Transformed({}, {})", self.base.outline(), self.description)
    }

    fn effort(&self, work: Work) -> Effort {
        match work {
            Work::Statistic(statistic) if !self.follows_base(statistic) => {
                statistic.numerical_effort(self.effort(Work::Quantile))
            }
            _ => self.base.effort(work).and(self.map.effort()),
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], y: Column<'t>) -> Result<Column<'t>> {
        let Mapped { value: x, log_slope } = self.apply(Request::both(Way::Back), slots, y)?;
        let mut logs = formula!(T: [log = self.base.log_prob(self.of_base(slots), x)?, log_slope] => log + log_slope);
        if self.is_boxed {
            logs = self.mended(logs, slots, [y, x], &|slots, preimage| {
                Ok(self.at_preimage(slots, &preimage, &|slots, x, _| self.base.log_prob(slots, x))?
                    + preimage.log_slope)
            })?;
        }
        if !logs.any(f64::is_nan) {
            return Ok(logs);
        }
        // A value that has no preimage is impossible, unless it was missing.
        Ok(formula!(scalar [; y] => indicator(is_nan(y))).sum().choose(y.constant(f64::NAN), logs.or_impossible()))
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let request = Request { rounding: Rounding::MendDraws, ..Request::value(Way::Forward) };
        self.kept_inside(slots, self.apply(request, slots, self.base.draw(self.of_base(slots), noise)?)?.value)
    }

    fn draw_with_log_prob<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<[Column<'t>; 2]> {
        let [x, log] = self.base.draw_with_log_prob(self.of_base(slots), noise)?;
        let Mapped { value, mut log_slope } =
            self.apply(Request { rounding: Rounding::MendDraws, ..Request::both(Way::Forward) }, slots, x)?;
        if log_slope.any(|log| !log.is_finite()) {
            log_slope = log_slope.redone_where(
                formula!([; log_slope] => indicator(!is_finite(log_slope))),
                &[slots, &[x]],
                |own| {
                    x.tape().precisely(|| {
                        Ok(self
                            .apply(
                                Request { rounding: Rounding::MendInputs, ..Request::both(Way::Forward) },
                                own[0],
                                own[1][0],
                            )?
                            .log_slope)
                    })
                },
            )?;
        }
        Ok([self.kept_inside(slots, value)?, formula!(T: [log, log_slope] => log - log_slope)])
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        self.mapped_ends(slots, self.base.bounds(self.of_base(slots))?)
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        self.falls(slots).map_err(|_| self.traits().lacks_statistic(statistic))?;
        if self.follows_base(statistic)
            && let (own, &[loc, scale, ..]) = slots.split_at(self.counts[0])
            && let Ok(result) = affine_statistic(&*self.base, own, [loc, scale], statistic)
        {
            return Ok(result);
        }
        <dyn Law<T>>::without_formula(self, slots, statistic)
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, y: Column<'t>) -> Result<Column<'t>> {
        self.falls(slots)?.by_cases(&[slots, &[y]], |own, falls| {
            let (slots, y, side) = (y.tape().joined(&[own[0]]), own[1][0], Side { upper: side.upper != falls, ..side });
            let x = self.apply(Request::value(Way::Back), slots, y)?.value;
            self.mended(self.base.tail(self.of_base(slots), side, x)?, slots, [y, x], &|slots, preimage| {
                let Approach { x, sides, .. } = preimage.approach;
                let direct = self.base.tail(self.of_base(slots), side, x)?;
                if !sides.any(|own| own != 0.0) {
                    return Ok(direct);
                }
                let (small, large) = (
                    self.at_preimage(slots, &preimage, &|slots, x, sides| self.nearer_tail(slots, x, sides))?,
                    x.constant(0.0),
                );
                Ok(sides.choose(
                    from_smaller::<f64>(
                        side,
                        [[small, large], [large, small]].map(|pair| Approach::nearer(sides, pair)),
                    ),
                    direct,
                ))
            })
        })
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        self.falls(slots)?.by_cases(&[slots, &[level]], |own, falls| {
            let (slots, level, side) = (level.tape().joined(&[own[0]]), own[1][0], Side { upper: side.upper != falls, ..side });
            let (x, Edges { base: [first, last], image: [low, high] }) = (self.base.quantile(self.of_base(slots), side, level)?, self.edges(slots)?);
            let is_hard = formula!(T: [; x, first, last] => indicator(is_near(x, first, last - first) | is_near(x, last, last - first)));
            self.apply(Request::value(Way::Forward), slots, x)?.value.redone_where(is_hard, &[slots, &[level, low, high]], |own| {
                let &[slots, &[level, low, high]] = own else { unreachable!("these were picked") };
                level.tape().precisely(|| {
                    let approach = Approach::new(self.base.quantile(self.of_base(slots), side, level)?, self.base.bounds(self.of_base(slots))?);
                    let known = Approach::nearer(approach.sides, Goal::new(side, level).logs);
                    let y = self.approached(slots, approach, known, &|slots, x, sides| self.nearer_tail(slots, x, sides))?.value;
                    Ok(clamp(y, [low, high]).with_slopes_of(y))
                })
            })
        })
    }

    fn log_prob_at_tails<'t>(
        &self,
        slots: &[Column<'t>],
        [lower, upper]: [Column<'t>; 2],
    ) -> Result<Option<Column<'t>>> {
        let (own, falls) = (self.of_base(slots), self.falls(slots)?);
        let logs = [falls.choose(upper, lower), falls.choose(lower, upper)];
        let x = keep_between::<f64>(self.base.at_tails(own, logs)?, self.base.bounds(lower.tape().detached(own))?);
        let log = self.base.log_prob_at_tails(own, logs)?.map_or_else(|| self.base.log_prob(own, x), Ok)?;
        Ok(Some(log - self.log_slope(slots, x)?))
    }

    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        self.falls(slots).map_err(|_| self.traits().lacks_statistic(Statistic::Mode))?;
        let seeds = self.images(slots, self.base.peaks(self.of_base(slots))?)?;
        <dyn Law<T>>::summits(self, slots, Column::concatenate(&[seeds, self.breaks(slots)?]))
    }

    fn breaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        self.images(slots, self.base.breaks(self.of_base(slots))?)
    }

    fn log_mass_of_parts<'t>(&self, slots: &[Column<'t>], ends: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        let [from, to] = self.window_in_base(slots, ends)?;
        // Mapping two close ends back rounds away their distance, which the density does not need.
        let are_close = formula!(scalar [; from, to] => indicator(to - from <= max(abs(from), abs(to)) * 1e-3 && is_finite(to - from)));
        let of_base = self.base.window(self.of_base(slots), [from, to])?.log_mass;
        of_base
            .redone_where(are_close, &[slots, &ends], |own| {
                <dyn Law<T>>::narrow_log_mass(self, own[0], [own[1][0], own[1][1]])
            })
            .map(Some)
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        let ends = self.base.bounds(self.of_base(slots))?;
        let lift = &|Points { x, log_prob }| {
            let Mapped { value, log_slope } =
                self.approached(slots, Approach::new(x, ends), log_prob, &|slots, x, _| self.base.log_prob(slots, x))?;
            (part.lift)(Points { x: value, log_prob: log_prob - log_slope })
        };
        self.base
            .cover(self.of_base(slots), Part { ends: self.window_in_base(slots, part.ends)?, lift, ..part }, rule)
            .map(|()| true)
    }

    fn sampler(&self, slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        let Some(map) = self.map.on_numbers(Way::Forward, &slots[self.counts[0]..self.counts[1]]) else {
            return Ok(None);
        };
        let (base, keep) = (sampler(&self.base, self.of_base(slots))?, keeper::<T>(self.edges(slots)?.image));
        Ok(Some(Arc::new(move |rng| keep(map(base(rng))))))
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::Transformed { base: &*self.base, count: self.counts[0], description: &self.description }
    }
}
