//! Generated univariate distributions: a family inside up to three wrappers.

use ndprob::ndarray::{ArrayD, arr0, arr1};
use ndprob::prelude::*;
use ndprob::{Float, Result};
use proptest::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Map {
    Affine,
    Power,
    Exp,
    Sigmoid,
    Tanh,
    Softplus,
    Log,
    Logit,
    SquashedAffine,
}

/// A structure. Its parameters are kept apart, in the order of `params`.
#[derive(Clone, Debug)]
pub enum Tree {
    Normal,
    StudentT,
    Gamma,
    Beta,
    Uniform,
    Poisson,
    Binomial,
    Categorical,
    Empirical,
    Histogram,
    Hurdle(Box<Tree>),
    Folded(Box<Tree>),
    Discretized(Box<Tree>),
    OrderStatistic(Box<Tree>),
    Compound(Box<[Tree; 2]>),
    Truncated(Box<Tree>),
    Censored(Box<Tree>),
    ZeroInflated(Box<Tree>),
    Transformed(Box<Tree>, Map),
    Mixture(Box<[Tree; 2]>),
}

type Arrays<'r> = dyn Iterator<Item = &'r ArrayD<f64>> + 'r;

impl Map {
    pub fn build<T: Float>(self, mut next: impl FnMut() -> ArrayD<T>) -> Result<Transform<'static, T>> {
        Ok(match self {
            Self::Affine => Transform::affine(next(), next())?,
            Self::Power => Transform::power(next())?,
            Self::Exp => Transform::exp(),
            Self::Sigmoid => Transform::sigmoid(),
            Self::Tanh => Transform::tanh(),
            Self::Softplus => Transform::softplus(),
            Self::Log => Transform::exp().inverted(),
            Self::Logit => Transform::sigmoid().inverted(),
            Self::SquashedAffine => Transform::tanh().then(Transform::affine(next(), next())?),
        })
    }
}

impl Tree {
    fn build<T: Float>(&self, arrays: &mut Arrays<'_>) -> Result<DynDistribution<'static, T>> {
        let next = |arrays: &mut Arrays<'_>| arrays.next().unwrap().mapv(T::narrow);
        Ok(match self {
            Self::Normal => Normal::new(next(arrays), next(arrays))?.into_dyn(),
            Self::StudentT => StudentT::new(next(arrays), next(arrays), next(arrays))?.into_dyn(),
            Self::Gamma => Gamma::new(next(arrays), next(arrays))?.into_dyn(),
            Self::Beta => Beta::new(next(arrays), next(arrays))?.into_dyn(),
            Self::Uniform => Uniform::new(next(arrays), next(arrays))?.into_dyn(),
            Self::Poisson => Poisson::new(next(arrays))?.into_dyn(),
            Self::Binomial => Binomial::new(next(arrays), next(arrays))?.into_dyn(),
            Self::Categorical => Categorical::from_logits(next(arrays))?.into_dyn(),
            Self::Empirical => Empirical::from_weights(next(arrays), next(arrays))?.into_dyn(),
            Self::Histogram => Histogram::new(next(arrays), next(arrays))?.into_dyn(),
            Self::Hurdle(base) => Hurdle::new(base.build(arrays)?, next(arrays))?.into_dyn(),
            Self::Folded(base) => Folded::new(base.build(arrays)?)?.into_dyn(),
            Self::Discretized(base) => Discretized::new(base.build(arrays)?, next(arrays), next(arrays))?.into_dyn(),
            Self::OrderStatistic(base) => {
                OrderStatistic::new(base.build(arrays)?, next(arrays), next(arrays))?.into_dyn()
            }
            Self::Compound(parts) => {
                Compound::new(parts[0].build(arrays)?, parts[1].build(arrays)?)?.with_grid(512)?.into_dyn()
            }
            Self::Truncated(base) => Truncated::new(base.build(arrays)?, next(arrays), next(arrays))?.into_dyn(),
            Self::Censored(base) => Censored::new(base.build(arrays)?, next(arrays), next(arrays))?.into_dyn(),
            Self::ZeroInflated(base) => ZeroInflated::new(base.build(arrays)?, next(arrays))?.into_dyn(),
            Self::Transformed(base, map) => {
                Transformed::new(base.build(arrays)?, map.build(|| next(arrays))?)?.into_dyn()
            }
            Self::Mixture(parts) => {
                let weights = Categorical::from_logits(next(arrays))?;
                Mixture::from_list(weights, vec![parts[0].build(arrays)?, parts[1].build(arrays)?])?.into_dyn()
            }
        })
    }
}

#[derive(Clone)]
pub struct Nesting {
    pub tree: Tree,
    /// Every number is one that `f32` holds, so both floats describe one distribution.
    pub arrays: Vec<ArrayD<f64>>,
}

impl std::fmt::Debug for Nesting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} at {:?}", self.tree, self.arrays.iter().flatten().collect::<Vec<_>>())
    }
}

fn number(value: f64) -> ArrayD<f64> {
    arr0(f64::from(value as f32)).into_dyn()
}

fn vector(values: &[f64]) -> ArrayD<f64> {
    arr1(values).mapv(|value| f64::from(value as f32)).into_dyn()
}

impl Nesting {
    pub fn at<T: Float>(&self, arrays: &[ArrayD<f64>]) -> Result<DynDistribution<'static, T>> {
        self.tree.build(&mut arrays.iter())
    }

    pub fn build<T: Float>(&self) -> Result<DynDistribution<'static, T>> {
        self.at(&self.arrays)
    }

    /// The size of what an outermost affine map adds. A result near 0 is a difference, and has the rounding of its terms.
    pub fn last_shift(&self) -> f64 {
        let is_affine = matches!(self.tree, Tree::Transformed(_, Map::Affine | Map::SquashedAffine));
        if is_affine { self.arrays[self.arrays.len() - 2][[]].abs() } else { 0.0 }
    }

    /// Itself, if the wrapper does not accept it.
    fn wrapped(self, wrapper: impl FnOnce(Box<Tree>) -> Tree, own: &[f64]) -> Self {
        let arrays = self.arrays.iter().cloned().chain(own.iter().copied().map(number)).collect();
        let outer = Self { tree: wrapper(Box::new(self.tree.clone())), arrays };
        if outer.build::<f64>().is_ok() && outer.build::<f32>().is_ok() { outer } else { self }
    }

    /// Bins that are a share of the bulk wide, if `f32` can number them and tell their edges apart.
    fn binned(self, start: f64, share: f64) -> Self {
        let ends = self.build::<f64>().unwrap().icdf([1e-9, 0.1, 0.9, 1.0 - 1e-9]).unwrap();
        let width = (ends[2] - ends[1]) * share;
        let fits = ends.iter().all(|end| end.abs() + 1.0 < 300.0 * width);
        if fits { self.wrapped(Tree::Discretized, &[start, width]) } else { self }
    }

    /// Bounds at two levels, either of which may be left out.
    fn bounded(self, wrapper: fn(Box<Tree>) -> Tree, levels: [Option<f64>; 2]) -> Self {
        let base = self.build::<f64>().unwrap();
        let [low, high] =
            levels.map(|level| level.map(|level| f64::from(base.icdf(level).unwrap().item().unwrap() as f32)));
        let (low, high) = (low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY));
        if low < high { self.wrapped(wrapper, &[low, high]) } else { self }
    }
}

/// `reach` is how many factors of e a parameter may lie from 1. At 4, draws round onto the edges of their supports.
fn families(reach: f64) -> impl Strategy<Value = Nesting> {
    (0..10, [-reach..reach, -reach..reach, -reach..reach]).prop_map(|(which, logs @ [a, b, c])| {
        let (size, other, place) = (a.exp(), b.exp(), c.sinh());
        let (tree, own) = match which {
            0 => (Tree::Normal, vec![place, size]),
            1 => (Tree::Gamma, vec![size.max(0.1), other]),
            2 => (Tree::Beta, vec![size.max(0.1), other.max(0.1)]),
            3 => (Tree::Uniform, if b > 0.0 { vec![0.0, 1.0] } else { vec![place, place + size] }),
            4 => (Tree::StudentT, vec![1.0 + 6.0 * size, place, other]),
            5 => (Tree::Poisson, vec![4.0 * size]),
            6 => (Tree::Binomial, vec![(9.0 * size).ceil(), other / (1.0 + other)]),
            7 => return Nesting { tree: Tree::Empirical, arrays: vec![vector(&logs), vector(&[size, 1.0, other])] },
            8 => {
                let edges = vector(&[place, place + size, place + size + 1.0]);
                return Nesting { tree: Tree::Histogram, arrays: vec![edges, vector(&[other, 1.0])] };
            }
            _ => return Nesting { tree: Tree::Categorical, arrays: vec![vector(&[&logs[..], &[0.0, a]].concat())] },
        };
        Nesting { tree, arrays: own.into_iter().map(number).collect() }
    })
}

pub fn maps() -> impl Strategy<Value = (Map, Vec<f64>)> + Clone {
    use Map::*;
    let all = vec![Affine, Power, Exp, Sigmoid, Tanh, Softplus, Log, Logit, SquashedAffine];
    (proptest::sample::select(all), -2.0..2.0, 0.3..3.0, any::<bool>()).prop_map(
        |(map, loc, size, falls): (_, f64, f64, _)| {
            let factor = if falls { -size } else { size };
            (
                map,
                if map == Power {
                    vec![factor]
                } else if matches!(map, Affine | SquashedAffine) {
                    vec![loc, factor]
                } else {
                    vec![]
                },
            )
        },
    )
}

pub fn nestings(reach: f64) -> impl Strategy<Value = Nesting> {
    families(reach).prop_recursive(3, 6, 2, |inner| {
        let levels = || (proptest::option::weighted(0.7, 0.01..0.5), proptest::option::weighted(0.7, 0.5..0.99)).prop_map(<[_; 2]>::from);
        prop_oneof![
            2 => (inner.clone(), levels()).prop_map(|(base, levels)| base.bounded(Tree::Truncated, levels)),
            1 => (inner.clone(), levels()).prop_map(|(base, levels)| base.bounded(Tree::Censored, levels)),
            1 => (inner.clone(), 0.05..0.9).prop_map(|(base, probs)| base.wrapped(Tree::ZeroInflated, &[probs])),
            1 => (inner.clone(), 0.05..0.9).prop_map(|(base, probs)| base.wrapped(Tree::Hurdle, &[probs])),
            1 => inner.clone().prop_map(|base| base.wrapped(Tree::Folded, &[])),
            1 => (inner.clone(), -1.0..1.0, 0.1..1.0).prop_map(|(base, start, share)| base.binned(start, share)),
            1 => (inner.clone(), 1..4_u8, 0..4_u8).prop_map(|(base, rank, more)| {
                base.wrapped(Tree::OrderStatistic, &[rank.into(), (rank + more).into()])
            }),
            1 => (inner.clone(), -2.0..2.0, 0.3..3.0, any::<bool>()).prop_map(|(base, loc, size, falls): (_, _, f64, _)| {
                base.wrapped(|base| Tree::Transformed(base, Map::Affine), &[loc, if falls { -size } else { size }])
            }),
            5 => (inner.clone(), maps()).prop_map(|(base, (map, own))| base.wrapped(|base| Tree::Transformed(base, map), &own)),
            2 => (inner.clone(), inner, -2.0..2.0).prop_map(|(first, second, logit)| Nesting {
                tree: Tree::Mixture(Box::new([first.tree, second.tree])),
                arrays: [vec![vector(&[0.0, logit])], first.arrays, second.arrays].concat(),
            }),
        ]
    })
}

/// Sums of a Poisson or binomial number of gamma, censored or whole terms.
pub fn compounds() -> impl Strategy<Value = Nesting> {
    (any::<bool>(), 0..3, 0.3..6.0, 0.7..3.0).prop_map(|(is_poisson, which, mean, size): (_, _, f64, f64)| {
        let count = if is_poisson { (Tree::Poisson, vec![mean]) } else { (Tree::Binomial, vec![7.0, mean / 7.0]) };
        let severity = match which {
            0 => (Tree::Gamma, vec![size, 2.0]),
            1 => (Tree::ZeroInflated(Box::new(Tree::Beta)), vec![size, 2.0, 0.25]),
            _ => (Tree::Poisson, vec![size]),
        };
        let arrays = count.1.into_iter().chain(severity.1).map(number).collect();
        Nesting { tree: Tree::Compound(Box::new([count.0, severity.0])), arrays }
    })
}
