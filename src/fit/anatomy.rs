//! What a family's parameters do, as its formulas show: which move it, which stretch it, and which are ends of its support.

use super::search::Kind;
use crate::constraint::Domain;
use crate::kernel::{End, Formulas, combinations};
use crate::math::{abs, ln};

/// How a parameter changes when the values are multiplied by a factor.
#[derive(Clone, Copy, PartialEq)]
pub enum Scaling {
    /// It is multiplied by this power of the factor.
    Power(i32),
    /// It gains this multiple of the factor's logarithm.
    Log(f64),
}

const UNCHANGED: Scaling = Scaling::Power(0);

pub struct Anatomy {
    /// Ordinary, valid parameters, if any were found.
    pub ordinary: Option<Vec<f64>>,
    pub ends: [End; 2],
    /// The parameters that move with the values, if the family is closed under that.
    pub location: Vec<usize>,
    /// How each parameter scales, if the family is closed under that.
    pub scaling: Vec<Scaling>,
}

impl Anatomy {
    #[inline]
    pub fn of(family: &Formulas) -> Self {
        let probes = family.probes();
        let mut own = Self {
            ordinary: probes.first().cloned(),
            ends: family.ends(&probes),
            location: Vec::new(),
            scaling: Vec::new(),
        };
        // Ends that one parameter sets on both sides, as those of a circle, are no limit on it.
        if matches!(own.ends, [End::Parameter(low, _), End::Parameter(high, _)] if low == high) {
            own.ends = [End::Moving; 2];
        }
        if family.is_discrete || probes.is_empty() {
            return own;
        }
        let points = [(&probes[0], 0.3), (&probes[probes.len() - 1], 0.8), (&probes[probes.len() / 2], 0.6)];
        let points = points.map(|(values, level)| (values, family.quantile(values, level)));
        let is_symmetry = |change: &dyn Fn(&mut [f64]), [factor, offset]: [f64; 2]| {
            points.iter().all(|&(values, x)| {
                let mut changed = values.clone();
                change(&mut changed);
                family.is_valid(&changed)
                    && abs(family.log_prob(&changed, factor * x + offset) + ln(factor) - family.log_prob(values, x))
                        < 1e-9
            })
        };
        let choices = |(_, domain)| {
            if matches!(domain, Domain::Finite | Domain::Extended) { vec![false, true] } else { vec![false] }
        };
        let sets = combinations(&family.parameters().map(choices).collect::<Vec<_>>());
        let mut sets = sets.iter().skip(1).map(|set| (0..set.len()).filter(|&k| set[k]).collect::<Vec<_>>());
        own.location =
            sets.find(|set| is_symmetry(&|values| shift(set, values, 0.25), [1.0, 0.25])).unwrap_or_default();
        let choices = |(k, (_, domain))| match domain {
            _ if own.location.contains(&k) => vec![Scaling::Power(1)],
            Domain::Positive | Domain::NonNegative | Domain::Moderate => [0, 1, -1, 2].map(Scaling::Power).into(),
            Domain::Finite => vec![UNCHANGED, Scaling::Power(1), Scaling::Log(1.0), Scaling::Log(-1.0)],
            _ => vec![UNCHANGED],
        };
        let mut ways = combinations(&family.parameters().enumerate().map(choices).collect::<Vec<_>>()).into_iter();
        own.scaling = ways.find(|way| is_symmetry(&|values| scale(way, values, 1.5), [1.5, 0.0])).unwrap_or_default();
        own
    }

    /// Changes the parameters to those of `factor · X + offset`, as far as the family allows.
    #[inline]
    pub fn transform(&self, values: &mut [f64], factor: f64, offset: f64) {
        scale(&self.scaling, values, factor);
        shift(&self.location, values, offset);
    }

    /// Whether [`transform`](Self::transform) changes a parameter.
    #[inline]
    pub fn is_placed(&self, k: usize) -> bool {
        self.location.contains(&k) || self.scaling.get(k).is_some_and(|&own| own != UNCHANGED)
    }

    /// One parameter that moves the values, and another that stretches them. The rest give the shape.
    #[inline]
    pub fn anchors(&self) -> [Option<usize>; 2] {
        let location = self.location.first().copied();
        [location, (0..self.scaling.len()).find(|&k| self.scaling[k] != UNCHANGED && Some(k) != location)]
    }

    /// How a search should move each parameter, for data with this spread.
    #[inline]
    pub fn kinds(&self, family: &Formulas, spread: f64) -> Vec<Kind> {
        let kind = |(k, (_, domain))| match (domain, self.scaling.get(k)) {
            (Domain::Positive | Domain::NonNegative | Domain::Moderate, _) => Kind::Positive,
            (Domain::Probability, _) => Kind::Probability,
            (Domain::Count | Domain::Integer, _) => Kind::Whole,
            (_, Some(Scaling::Power(1))) => Kind::Plain(spread),
            (_, Some(Scaling::Log(_))) => Kind::Plain(1.0),
            _ if self.location.contains(&k) => Kind::Plain(spread),
            _ => Kind::Wide,
        };
        family.parameters().enumerate().map(kind).collect()
    }
}

fn shift(location: &[usize], values: &mut [f64], offset: f64) {
    location.iter().for_each(|&k| values[k] += offset);
}

fn scale(scaling: &[Scaling], values: &mut [f64], factor: f64) {
    for (value, scaling) in values.iter_mut().zip(scaling) {
        match *scaling {
            Scaling::Power(power) => *value *= libm::pow(factor, power.into()),
            Scaling::Log(sign) => *value += sign * ln(factor),
        }
    }
}
