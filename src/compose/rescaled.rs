//! The law of `loc + scale · X`, for a univariate X that has atoms.
//!
//! Mapping a value back rounds it, and could miss its atom or cross one. So the nearest atom is mapped forward, just as a
//! draw is, and the value is compared with that.

use crate::column::Column;
use crate::constraint::{next_down, next_up};
use crate::law::{Kind, Law, Noise, Part, Points, Rule, SharedLaw, Statistic, Traits, Work};
use crate::math::{Real, Side, abs, floor, indicator, is_normal, ln, recip, select, square};
use crate::plan::Effort;
use crate::transform::curve::sorted;
use crate::{Float, Result, formula};

pub(super) struct Rescaled<T> {
    pub base: SharedLaw<T>,
    /// How many slots the base has. Then come `loc` and `scale`.
    pub count: usize,
}

/// A moment or the entropy of `loc + scale · X`, from that of a univariate X with these slots.
pub(super) fn affine_statistic<'t, T: Float>(
    base: &dyn Law<T>,
    slots: &[Column<'t>],
    [loc, scale]: [Column<'t>; 2],
    statistic: Statistic,
) -> Result<Column<'t>> {
    let own = <dyn Law<T>>::summary(base, slots, statistic)?;
    Ok(match statistic {
        Statistic::Mean => loc + scale * own,
        Statistic::Variance if own.any(|own| !own.is_normal()) => {
            // The base's variance may have left the range of floats, where the scale brings it back.
            let stddev = scale * <dyn Law<T>>::summary(base, slots, Statistic::Stddev)?;
            formula!(scalar [own, scale, stddev] => select(is_normal(own), own * scale * scale, square(stddev)))
        }
        Statistic::Variance => own * scale * scale,
        Statistic::Stddev => formula!(scalar [own, scale] => own * abs(scale)),
        Statistic::Skewness => formula!(scalar [own; scale] => select(scale < 0.0, -own, own)),
        Statistic::Entropy if base.traits().kind == Kind::Continuous => own + formula!([scale] => ln(abs(scale))),
        _ => own,
    })
}

impl<T: Float> Rescaled<T> {
    fn split<'s, 't>(&self, slots: &'s [Column<'t>]) -> (&'s [Column<'t>], [Column<'t>; 2]) {
        (&slots[..self.count], [slots[self.count], slots[self.count + 1]])
    }

    /// A scale such as 0.001 divides by its whole reciprocal, so that 9 goes to the float that is written 0.009.
    fn image<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Column<'t> {
        let [loc, scale] = self.split(slots).1;
        let whole = formula!([; scale] => floor(recip(scale) + 0.5));
        let inverse = formula!([; whole] => recip(whole)).rounded::<T>();
        let y = formula!([x, loc, scale; whole, inverse] => {
            let product = x * scale;
            loc + product.chain(select(inverse == scale, x / whole, product).plain(), Real::of(1.0))
        });
        y.rounded::<T>()
    }

    /// A point of the base that is on an atom, or on one side of it, just when `y` is so placed to the atom's image.
    fn preimage<'t>(&self, slots: &[Column<'t>], y: Column<'t>) -> Result<Column<'t>> {
        let (fixed, [loc, scale]) = (y.tape().detached(slots), self.split(slots).1);
        let (x, is_single) = ((y - loc) / scale, y.constant(T::SINGLE.into()));
        let atom = self.base.nearest_atom(self.split(fixed).0, x.detached())?;
        let gap = formula!([; y, image = self.image(fixed, atom), scale] => select(scale < 0.0, image - y, y - image));
        Ok(formula!(scalar [x; atom, gap, is_single] => {
            let moved = match gap.get() {
                0.0 => return atom,
                ..0.0 => x.get().min(next_down(is_single == 1.0, atom.get())),
                _ if gap > 0.0 => x.get().max(next_up(is_single == 1.0, atom.get())),
                _ => x.get(),
            };
            x.chain(Real::of(moved), Real::of(1.0))
        }))
    }

    /// The points where the base has the `cdf` that this has at `y`, or the `sf` if the map falls.
    fn cut<'t>(&self, slots: &[Column<'t>], y: Column<'t>) -> Result<Column<'t>> {
        let (x, falls) = (self.preimage(slots, y)?, self.falls(slots));
        Ok(if falls.any(|own| own != 0.0) { falls.choose(self.base.traits().kind.below(x), x) } else { x })
    }

    fn falls<'t>(&self, slots: &[Column<'t>]) -> Column<'t> {
        formula!([; scale = self.split(slots).1[1]] => indicator(scale < 0.0))
    }

    /// The image of a point of the base. A density is stretched, and a mass is not.
    fn lifted<'t>(&self, slots: &[Column<'t>], Points { x, log_prob }: Points<'t>) -> Result<Points<'t>> {
        let (own, [_, scale]) = self.split(slots);
        let log_prob = formula!([log_prob, scale; atoms = self.base.atoms(own, x)?] => {
            select(atoms > 0.0, log_prob, log_prob - ln(abs(scale)))
        });
        Ok(Points { x: self.image(slots, x), log_prob })
    }
}

impl<T: Float> Law<T> for Rescaled<T> {
    fn traits(&self) -> Traits {
        let Traits { has_draw_slopes, is_tabular, .. } = self.base.traits();
        Traits { has_draw_slopes, is_tabular, ..Traits::on_interval("Transformed", Kind::Mixed) }
    }

    fn outline(&self) -> String {
        format!("Transformed({}, Affine)", self.base.outline())
    }

    fn effort(&self, work: Work) -> Effort {
        self.base.effort(work).and(Effort::of(10))
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], y: Column<'t>) -> Result<Column<'t>> {
        let x = self.preimage(slots, y)?;
        Ok(self.lifted(slots, Points { x, log_prob: self.base.log_prob(self.split(slots).0, x)? })?.log_prob)
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        Ok(self.image(slots, self.base.draw(self.split(slots).0, noise)?))
    }

    fn draw_with_log_prob<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<[Column<'t>; 2]> {
        let [x, log_prob] = self.base.draw_with_log_prob(self.split(slots).0, noise)?;
        self.lifted(slots, Points { x, log_prob }).map(|Points { x, log_prob }| [x, log_prob])
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        Ok(sorted(self.base.bounds(self.split(slots).0)?.map(|end| self.image(slots, end))))
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        let (own, placement) = self.split(slots);
        match statistic {
            Statistic::Median | Statistic::Covariance => <dyn Law<T>>::numerically(self, slots, statistic),
            Statistic::Mode => Ok(self.image(slots, self.base.summary(own, statistic)?)),
            _ => affine_statistic(&*self.base, own, placement, statistic),
        }
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, y: Column<'t>) -> Result<Column<'t>> {
        self.falls(slots).by_cases(&[self.split(slots).0, &[self.cut(slots, y)?]], |own, falls| {
            self.base.tail(own[0], Side { upper: side.upper != falls, ..side }, own[1][0])
        })
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        let x = self.falls(slots).by_cases(&[self.split(slots).0, &[level]], |own, falls| {
            let (slots, level) = (own[0], own[1][0]);
            if !falls {
                return self.base.quantile(slots, side, level);
            }
            // Reaching a level from one side is passing it from the other, so the level moves by one float.
            let [is_single, rises, is_log] = [level.tape().rounds_to_single(), side.upper, side.log].map(|flag| level.constant(flag.into()));
            let level = formula!(scalar [level; is_single, rises, is_log] => {
                let (own, [low, high]) = (level.get(), if is_log == 1.0 { [f64::NEG_INFINITY, 0.0] } else { [0.0, 1.0] });
                let next = if rises == 1.0 { next_up(is_single == 1.0, own) } else { next_down(is_single == 1.0, own) };
                level.chain(Real::of(if low < own && own < high { next } else { own }), Real::of(1.0))
            });
            self.base.quantile(slots, Side { upper: !side.upper, ..side }, level)
        })?;
        Ok(self.image(slots, x))
    }

    fn atoms<'t>(&self, slots: &[Column<'t>], y: Column<'t>) -> Result<Column<'t>> {
        let x = self.preimage(slots, y)?.detached();
        let atoms = self.base.atoms(self.split(slots).0, x)?;
        let place = self.image(slots, x.with_slopes_of(atoms));
        Ok(atoms.detached().with_slope(place, formula!([; atoms] => indicator(atoms > 0.0))))
    }

    fn nearest_atom<'t>(&self, slots: &[Column<'t>], y: Column<'t>) -> Result<Column<'t>> {
        let (own, [loc, scale]) = self.split(slots);
        Ok(self.image(slots, self.base.nearest_atom(own, ((y - loc) / scale).detached())?))
    }

    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        Ok(self.image(slots, self.base.peaks(self.split(slots).0)?))
    }

    fn log_mass_of_parts<'t>(&self, slots: &[Column<'t>], [from, to]: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        let ends = sorted([self.cut(slots, from)?, self.cut(slots, to)?]);
        Ok(Some(self.base.window(self.split(slots).0, ends)?.log_mass))
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        let ends = sorted([self.cut(slots, part.ends[0])?, self.cut(slots, part.ends[1])?]);
        let lift = &|points| (part.lift)(self.lifted(slots, points)?);
        self.base.cover(self.split(slots).0, Part { ends, lift, ..part }, rule).map(|()| true)
    }
}
