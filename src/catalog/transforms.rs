//! The entries of the transforms.

use super::Takes::{self, Number, Size, Sizes, Transforms};
use super::TransformEntry;
use crate::Float;
use crate::constraint::Domain::{Extended, Finite};
use crate::error::ensure;
use crate::transform::{Constraint, Transform, biject_to};

macro_rules! entries {
    ($own:ident; $($name:ident onto $image:literal: $constructor:ident($($field:ident: $takes:expr),*) => $build:expr;)+) => {
        vec![$(TransformEntry::new(stringify!($name), $image).constructor(
            stringify!($constructor),
            &[$((stringify!($field), $takes)),*],
            #[allow(unused_variables)]
            |$own| Ok($build),
        )),+]
    };
}

pub(super) fn all<T: Float>() -> Vec<TransformEntry<T>> {
    entries! { own;
        Affine onto "all numbers": affine(loc: Number(Finite), scale: Number(Finite)) =>
            Transform::affine(own.numbers("loc")?, own.numbers("scale")?)?;
        Power onto "positive numbers": power(exponent: Number(Finite)) => Transform::power(own.numbers("exponent")?)?;
        Interval onto "numbers between low and high": biject_to(low: Number(Extended), high: Number(Extended)) =>
            biject_to(&Constraint::interval(own.numbers("low")?, own.numbers("high")?)?)?;
        Exp onto "positive numbers": exp() => Transform::exp();
        Softplus onto "positive numbers": softplus() => Transform::softplus();
        Sigmoid onto "numbers between 0 and 1": sigmoid() => Transform::sigmoid();
        Tanh onto "numbers between -1 and 1": tanh() => Transform::tanh();
        Abs onto "numbers that are not negative": abs() => Transform::abs();
        Cdf onto "numbers between 0 and 1": cdf(distribution: Takes::Distribution) => Transform::cdf(own.distribution("distribution")?)?;
        CumulativeSum onto "vectors": cumulative_sum() => Transform::cumulative_sum();
        Ordered onto "increasing vectors": ordered() => Transform::ordered();
        PositiveOrdered onto "increasing, positive vectors": biject_to() => biject_to(&Constraint::positive_ordered())?;
        Softmax onto "shares that sum to 1": softmax() => Transform::softmax();
        StickBreaking onto "shares that sum to 1": stick_breaking() => Transform::stick_breaking();
        LowerCholesky onto "Cholesky factors": lower_cholesky() => Transform::lower_cholesky();
        CorrelationCholesky onto "Cholesky factors of correlation matrices": correlation_cholesky() => Transform::correlation_cholesky();
        PositiveDefinite onto "positive definite matrices": positive_definite() => Transform::positive_definite();
        Correlation onto "correlation matrices": biject_to() => biject_to(&Constraint::correlation())?;
        ZeroSum onto "vectors that sum to 0": biject_to() => biject_to(&Constraint::zero_sum())?;
        Sphere onto "vectors of length 1": biject_to() => biject_to(&Constraint::sphere())?;
        Reshape onto "arrays of the shape `to`": reshape(from: Sizes, to: Sizes) => Transform::reshape(&own.sizes("from")?, &own.sizes("to")?)?;
        Inverse onto "the base's domain": inverted(base: Takes::Transform) => own.transform("base")?.inverted();
        Independent onto "arrays of the base's values": independent(base: Takes::Transform, axes: Size) =>
            own.transform("base")?.independent(own.size("axes")?);
        Compose onto "the last part's values": compose(parts: Transforms) => Transform::compose(own.transforms("parts")?);
        Stack onto "the parts' values along an axis": stack(parts: Transforms) => Transform::stack(own.transforms("parts")?)?;
        Concatenate onto "the parts' values, joined": concatenate(parts: Transforms, lengths: Sizes) => {
            let (parts, lengths) = (own.transforms("parts")?, own.sizes("lengths")?);
            ensure!(parts.len() == lengths.len(), Shape, "there are {} parts, but {} lengths", parts.len(), lengths.len());
            Transform::concatenate(parts.into_iter().zip(lengths))?
        };
    }
}
