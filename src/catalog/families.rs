//! The entries of the families.

use super::Takes::{Distributions, Matrix, Number, Size, Vector};
use super::entry::FromOperands;
use super::{Catalog, Constructor, Entry, Fields, Listed};
use crate::constraint::Domain::{Count, Finite, Logarithm, Moderate, NonNegative, Positive, Probability};
use crate::engine::Operand;
use crate::family::all::*;
use crate::kernel::{Declared, End, Formulas, batch_of};
use crate::{Distribution, DynDistribution, Float, Result};
use std::sync::Arc;

macro_rules! every_family {
    ($($folder:ident: [$($file:ident::$name:ident,)+])+) => {
        pub(super) fn all<T: Float>() -> Catalog<T> {
            Catalog::new()$($(.with::<$name<'static>>())+)+
        }
    };
}

crate::__catalog!(every_family);

impl<D: Declared> Listed for D {
    fn add_to<T: Float>(catalog: Catalog<T>) -> Catalog<T> {
        catalog.with_entry(univariate(Formulas::of::<D>(), |number, own| {
            batch_of::<D, T>(number, own).map(DynDistribution)
        }))
    }
}

fn univariate<T: Float>(formulas: Vec<Formulas>, build: FromOperands<T, DynDistribution<'static, T>>) -> Entry<T> {
    let mut entry = Entry::new(formulas[0].spec.family, support(&formulas[0]));
    for &Formulas { spec, constructor, .. } in &formulas {
        let parameters = spec.parameters.iter().map(|&(name, domain)| (name, Number(domain))).collect();
        let from_fields = move |fields: &Fields<'_, T>| {
            let operands = spec.parameters.iter().map(|(name, _)| fields.numbers(name).map(Operand::owned));
            build(constructor, &operands.collect::<Result<Vec<_>>>()?)
        };
        entry =
            entry.with(Constructor { name: spec.constructor, parameters, rules: spec.rules }, Arc::new(from_fields));
    }
    (entry.formulas, entry.from_operands) = (formulas, Some(build));
    entry
}

fn support(formulas: &Formulas) -> String {
    let [low, high] = formulas.ends(&formulas.probes()).map(|end| match end {
        End::Fixed(end) => end.to_string(),
        End::Parameter(k, 0.0) => formulas.spec.parameters[k].0.into(),
        End::Parameter(k, gap) => {
            format!("{} {} {:.4}", formulas.spec.parameters[k].0, if gap < 0.0 { '-' } else { '+' }, gap.abs())
        }
        End::Moving => "an end that the parameters set".into(),
    });
    format!("{} from {low} to {high}", if formulas.is_discrete { "whole numbers" } else { "numbers" })
}

/// Lists each family's constructors with their parameters. `as` gives the arguments, where they are not just those arrays.
macro_rules! listed {
    ($($family:ident on $support:literal: $($constructor:ident($($name:ident: $takes:expr),+) $(as |$fields:ident| $build:expr)?),+;)+) => {$(
        impl Listed for $family<'_> {
            fn add_to<T: Float>(catalog: Catalog<T>) -> Catalog<T> {
                catalog.with_entry(Entry::new(stringify!($family), $support)$(.constructor(
                    stringify!($constructor),
                    &[$((stringify!($name), $takes)),+],
                    listed!(@build $family::$constructor($($name),+) $(|$fields| $build)?),
                ))+)
            }
        }
    )+};
    (@build $family:ident::$constructor:ident($($name:ident),+)) => {
        |fields| Ok($family::$constructor($(fields.numbers(stringify!($name))?),+)?.into_dyn())
    };
    (@build $family:ident::$constructor:ident($($name:ident),+) |$fields:ident| $build:expr) => {
        |$fields| Ok($build?.into_dyn())
    };
}
pub(super) use listed;

listed! {
    Categorical on "the number of a category": new(probs: Vector(NonNegative)), from_logits(logits: Vector(Logarithm));
    OneHotCategorical on "vectors with one 1 among zeros": new(probs: Vector(NonNegative)), from_logits(logits: Vector(Logarithm));
    OrderedLogistic on "whole numbers from 0 to the number of cutpoints": new(predictor: Number(Finite), cutpoints: Vector(Finite));
    OrderedProbit on "whole numbers from 0 to the number of cutpoints": new(predictor: Number(Finite), cutpoints: Vector(Finite));
    Delta on "the value": new(value: Number(Finite));
    Empirical on "the data": new(data: Vector(Finite)), from_weights(data: Vector(Finite), weights: Vector(NonNegative));
    Histogram on "numbers between the outer edges": new(edges: Vector(Finite), weights: Vector(NonNegative));
    KernelDensity on "numbers": new(data: Vector(Finite), bandwidth: Number(Positive)), scott(data: Vector(Finite));
    PoissonBinomial on "whole numbers from 0 to the number of trials": new(probs: Vector(Probability));
    RelaxedOneHotCategorical on "shares that sum to 1":
        new(temperature: Number(Positive), probs: Vector(NonNegative)),
        from_logits(temperature: Number(Positive), logits: Vector(Logarithm));
    Dirichlet on "shares that sum to 1": new(concentration: Vector(Positive));
    LogisticNormal on "shares that sum to 1": new(loc: Vector(Finite), scale: Vector(Positive));
    Multinomial on "counts that sum to total_count":
        new(total_count: Number(Count), probs: Vector(NonNegative)),
        from_logits(total_count: Number(Count), logits: Vector(Logarithm));
    DirichletMultinomial on "counts that sum to total_count": new(total_count: Number(Count), concentration: Vector(Positive));
    MultivariateNormal on "vectors":
        new(loc: Vector(Finite), covariance: Matrix(Finite)),
        from_cholesky(loc: Vector(Finite), scale_tril: Matrix(Finite)),
        from_precision(loc: Vector(Finite), precision: Matrix(Finite)),
        from_semidefinite(loc: Vector(Finite), covariance: Matrix(Finite), semidefinite: Size) as
            |own| MultivariateNormal::from_semidefinite(own.numbers("loc")?, own.numbers("covariance")?);
    LowRankMultivariateNormal on "vectors":
        new(loc: Vector(Finite), cov_factor: Matrix(Finite), cov_diag: Vector(Positive)),
        from_semidefinite(loc: Vector(Finite), cov_factor: Matrix(Finite), cov_diag: Vector(NonNegative), semidefinite: Size) as
            |own| LowRankMultivariateNormal::from_semidefinite(own.numbers("loc")?, own.numbers("cov_factor")?, own.numbers("cov_diag")?);
    MatrixNormal on "matrices": new(loc: Matrix(Finite), row_covariance: Matrix(Finite), column_covariance: Matrix(Finite));
    ZeroSumNormal on "vectors that sum to 0":
        new(scale: Number(Positive), dimension: Size) as |own| ZeroSumNormal::new(own.numbers("scale")?, own.size("dimension")?);
    ConditionalAutoregressive on "vectors, which sum to 0 in the intrinsic form":
        new(loc: Vector(Finite), correlation: Number(Finite), precision: Number(Positive), edges: Matrix(Count)) as
            |own| ConditionalAutoregressive::new(own.numbers("loc")?, own.numbers("correlation")?, own.numbers("precision")?, &own.pairs("edges")?),
        intrinsic(dimension: Size, precision: Number(Positive), edges: Matrix(Count)) as
            |own| ConditionalAutoregressive::intrinsic(own.size("dimension")?, own.numbers("precision")?, &own.pairs("edges")?);
    VonMisesFisher on "vectors of length 1": new(direction: Vector(Finite), concentration: Number(NonNegative));
    UniformSphere on "vectors of length 1": new(dimension: Size) as |own| UniformSphere::new(own.size("dimension")?);
    UniformOrthogonal on "orthogonal matrices": new(dimension: Size) as |own| UniformOrthogonal::new(own.size("dimension")?);
    MultivariateHypergeometric on "counts that sum to draws": new(counts: Vector(Count), draws: Number(Count));
    PlackettLuce on "the items' numbers, in any order": new(logits: Vector(Finite));
    LKJ on "correlation matrices":
        new(dimension: Size, concentration: Number(Positive)) as |own| LKJ::new(own.size("dimension")?, own.numbers("concentration")?);
    MultivariateStudentT on "vectors":
        new(df: Number(Positive), loc: Vector(Finite), scale: Matrix(Finite)),
        from_cholesky(df: Number(Positive), loc: Vector(Finite), scale_tril: Matrix(Finite));
    Wishart on "positive definite matrices":
        new(df: Number(Positive), scale: Matrix(Finite)), from_cholesky(df: Number(Positive), scale_tril: Matrix(Finite));
    InverseWishart on "positive definite matrices":
        new(df: Number(Positive), scale: Matrix(Finite)), from_cholesky(df: Number(Positive), scale_tril: Matrix(Finite));
    LKJCholesky on "Cholesky factors of correlation matrices":
        new(dim: Size, concentration: Number(Positive)) as |own| LKJCholesky::new(own.size("dim")?, own.numbers("concentration")?);
    GaussianCopula on "the unit cube, or the supports of any margins":
        new(correlation: Matrix(Finite)),
        from_cholesky(scale_tril: Matrix(Finite)),
        with_margins(correlation: Matrix(Finite), margins: Distributions) as
            |own| GaussianCopula::new(own.numbers("correlation")?)?.with_margins(own.distributions("margins")?),
        with_margins(scale_tril: Matrix(Finite), margins: Distributions) as
            |own| GaussianCopula::from_cholesky(own.numbers("scale_tril")?)?.with_margins(own.distributions("margins")?);
    StudentTCopula on "the unit cube, or the supports of any margins":
        new(df: Number(Positive), correlation: Matrix(Finite)),
        from_cholesky(df: Number(Positive), scale_tril: Matrix(Finite)),
        with_margins(df: Number(Positive), correlation: Matrix(Finite), margins: Distributions) as
            |own| StudentTCopula::new(own.numbers("df")?, own.numbers("correlation")?)?.with_margins(own.distributions("margins")?),
        with_margins(df: Number(Positive), scale_tril: Matrix(Finite), margins: Distributions) as
            |own| StudentTCopula::from_cholesky(own.numbers("df")?, own.numbers("scale_tril")?)?.with_margins(own.distributions("margins")?);
}

macro_rules! archimedean {
    ($($family:ident: $domain:ident),+) => {
        listed! {$(
            $family on "the unit cube, or the supports of any margins":
                new(dimension: Size, dependence: Number($domain)) as |own| $family::new(own.size("dimension")?, own.numbers("dependence")?),
                with_margins(dimension: Size, dependence: Number($domain), margins: Distributions) as
                    |own| $family::new(own.size("dimension")?, own.numbers("dependence")?)?.with_margins(own.distributions("margins")?);
        )+}
    };
}

archimedean!(ClaytonCopula: Moderate, GumbelCopula: Moderate, FrankCopula: Finite);

/// A copula with margins is described as its copula.
impl Listed for Joint<'_> {
    fn add_to<T: Float>(catalog: Catalog<T>) -> Catalog<T> {
        catalog
            .with::<GaussianCopula>()
            .with::<StudentTCopula>()
            .with::<ClaytonCopula>()
            .with::<GumbelCopula>()
            .with::<FrankCopula>()
    }
}
