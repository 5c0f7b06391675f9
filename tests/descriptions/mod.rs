//! Descriptions and catalogues. Each battery round-trips its own families with [`assert_round_trips`].

#[cfg(feature = "serde")]
mod stored;

use crate::assert_fails;
use ndprob::catalog::Takes;
use ndprob::custom::Domain;
use ndprob::ndarray::{ArrayD, Axis};
use ndprob::prelude::*;
use ndprob::transform::{Constraint, biject_to};
use ndprob::{Catalog, Description, ErrorKind, Field, Float, Result};
use std::collections::BTreeSet;

/// The description after it has been stored and read again.
fn reread(description: Description) -> Description {
    #[cfg(feature = "serde")]
    {
        let from_toml: Description = toml::from_str(&toml::to_string(&description).unwrap()).unwrap();
        assert_eq!(from_toml, description);
        serde_json::from_str(&serde_json::to_string(&description).unwrap()).unwrap()
    }
    #[cfg(not(feature = "serde"))]
    description
}

fn bits<T: Float>(array: Result<ArrayD<T>>) -> ArrayD<u64> {
    array.unwrap().mapv(|own| own.widen().to_bits())
}

#[track_caller]
pub fn assert_round_trips<T: Float>(d: &DynDistribution<'_, T>) {
    let description = d.describe().unwrap();
    let again = Catalog::<T>::all().build(&reread(description.clone())).unwrap();
    assert_eq!(again.describe().unwrap(), description);
    let draws = |d: &DynDistribution<'_, T>| d.sample_keyed(&[5], Key::new(1));
    assert_eq!(bits(draws(&again)), bits(draws(d)), "{description:?}");
    let x = draws(d).unwrap();
    assert_eq!(bits(again.log_prob(&x)), bits(d.log_prob(&x)), "{description:?}");
}

fn names_in(description: &Description, names: &mut BTreeSet<String>) {
    names.insert(description.family().into());
    for (_, field) in description.fields() {
        match field {
            Field::Part(part) => names_in(part, names),
            Field::Parts(parts) => parts.iter().for_each(|part| names_in(part, names)),
            _ => {}
        }
    }
}

#[test]
fn wrappers_margins_and_reshaped_batches_round_trip() -> Result<()> {
    let (normal, gamma) = (|| Normal::new([0.1, -0.0], 1.0 / 3.0), || Gamma::from_scale(0.7, 1e-3));
    let (correlation, shares) = ([[1.0, 0.3], [0.3, 1.0]], || Categorical::from_logits([0.2, -1.0]));
    let margins = || Ok::<_, ndprob::Error>(vec![gamma()?.into_dyn(), Gumbel::new(3.0, 0.1)?.into_dyn()]);
    let all = [
        Truncated::new(normal()?, f64::NEG_INFINITY, [[0.2], [0.3]])?.into_dyn(),
        Censored::new(gamma()?, 1e-4, f64::INFINITY)?.into_dyn(),
        ZeroInflated::new(Poisson::new(2.0)?, 0.1)?.into_dyn(),
        ZeroInflated::from_logits(Poisson::new(2.0)?, -0.1)?.into_dyn(),
        Hurdle::from_logits(Poisson::new(2.0)?, -0.1)?.into_dyn(),
        Folded::new(normal()?)?.into_dyn(),
        Discretized::rounded(normal()?)?.into_dyn(),
        Discretized::from_edges(normal()?, [-0.1, 0.3])?.into_dyn(),
        OrderStatistic::maximum(gamma()?, [3, 7])?.into_dyn(),
        Compound::new(Poisson::new([2.0, 0.3])?, gamma()?)?.with_grid(64)?.into_dyn(),
        Independent::new(normal()?, 1)?.into_dyn(),
        Mixture::new(shares()?, normal()?)?.into_dyn(),
        Mixture::from_list(shares()?, vec![normal()?.into_dyn(), gamma()?.into_dyn()])?.into_dyn(),
        GaussianCopula::new(correlation)?.with_margins(margins()?)?.into_dyn(),
        StudentTCopula::new(4.5, correlation)?.with_margins(margins()?)?.into_dyn(),
        normal()?.expand(&[3, 2])?.into_dyn(),
        normal()?.expand(&[0, 2])?.into_dyn(),
        normal()?.index_batch(Axis(0), 1)?.into_dyn(),
        Truncated::new(gamma()?, 0.0, 1.0)?.expand(&[3])?.into_dyn(),
        Normal::new(ArrayD::<f64>::zeros(vec![0, 3]), 1.0)?.into_dyn(),
    ];
    all.iter().for_each(assert_round_trips);
    Ok(())
}

#[test]
fn every_transform_round_trips() -> Result<()> {
    let pair = || [Transform::exp(), Transform::tanh()];
    let all: [(Transform<'static>, &[usize]); 26] = [
        (Transform::affine([0.1, 0.2], -1.0 / 3.0)?, &[2]),
        (Transform::exp().then(Transform::power(0.3)?), &[]),
        (biject_to(&Constraint::interval(-1.0, 0.7)?)?, &[]),
        (biject_to(&Constraint::positive_ordered())?, &[3]),
        (biject_to(&Constraint::correlation())?, &[3]),
        (biject_to(&Constraint::zero_sum())?, &[3]),
        (biject_to(&Constraint::sphere())?, &[3]),
        (Transform::exp(), &[]),
        (Transform::softplus(), &[]),
        (Transform::sigmoid(), &[]),
        (Transform::tanh(), &[]),
        (Transform::abs(), &[]),
        (Transform::cdf(Normal::new(0.1, 2.0)?)?, &[]),
        (Transform::cumulative_sum(), &[3]),
        (Transform::ordered(), &[3]),
        (Transform::softmax(), &[3]),
        (Transform::stick_breaking(), &[3]),
        (Transform::lower_cholesky(), &[3]),
        (Transform::correlation_cholesky(), &[3]),
        (Transform::positive_definite(), &[3]),
        (Transform::reshape(&[4], &[2, 2])?, &[4]),
        (Transform::softplus().inverted(), &[]),
        (Transform::exp().independent(1), &[3]),
        (Transform::compose([]), &[]),
        (Transform::stack(pair())?, &[2]),
        (Transform::concatenate(pair().into_iter().zip([1, 2]))?, &[3]),
    ];
    let (catalog, mut seen) = (Catalog::<f64>::new().with::<Transformed>().with::<Normal>(), BTreeSet::new());
    for (transform, shape) in all {
        let (description, x) = (transform.describe()?, Uniform::new(0.1, 1.0)?.sample_keyed(shape, Key::new(1))?);
        let again = catalog.build_transform(&reread(description.clone()))?;
        assert_eq!((again.describe()?, bits(again.forward(&x))), (description.clone(), bits(transform.forward(&x))));
        names_in(&description, &mut seen);
    }
    catalog.transforms().iter().for_each(|entry| assert!(seen.contains(entry.name()), "{entry:?} is not tried"));
    Ok(())
}

#[test]
fn a_catalogue_lists_constructors_domains_and_supports() {
    let catalog: Catalog = Catalog::new().with::<Pareto>().with::<Binomial>().with::<Gamma>().with::<Pareto>();
    let supports: Vec<_> = catalog.entries().iter().map(|entry| (entry.name(), entry.support())).collect();
    let expected = [
        ("Binomial", "whole numbers from 0 to total_count"),
        ("Gamma", "numbers from 0 to inf"),
        ("Pareto", "numbers from scale to inf"),
    ];
    assert_eq!(supports, expected);
    let by_scale = catalog.entries()[1].constructors().iter().find(|own| own.name == "from_scale").unwrap();
    assert_eq!(by_scale.parameters, ["concentration", "scale"].map(|name| (name, Takes::Number(Domain::Positive))));
    assert!(catalog.to_string().contains("from_scale(concentration: "));
}

#[test]
fn errors_give_the_path_and_the_nearest_name() -> Result<()> {
    let catalog: Catalog = Catalog::new().with::<Gamma>().with::<Normal>().with::<Mixture>();
    let normal = |name: &str, scale: f64| Description::new("Normal").with("loc", 0.0)?.with(name, scale);
    let mixed = |second: Description| {
        let parts = Field::Parts(vec![normal("scale", 1.0)?, second]);
        catalog.build(&Description::new("Mixture").with("weights", [0.5, 0.5])?.with_field("components", parts)?)
    };
    assert_eq!(mixed(normal("scale", 3.0)?)?.variance()?.item()?, 5.0);
    for (second, kind, words) in [
        (Description::new("Gama"), ErrorKind::Index, "no family named \"Gama\"; the nearest name is \"Gamma\""),
        (normal("scael", 1.0)?, ErrorKind::Index, "no parameter named \"scael\"; the nearest name is \"scale\""),
        (Description::new("Normal"), ErrorKind::Index, "Normal takes (loc, scale)"),
        (normal("scale", -1.0)?, ErrorKind::InvalidParameter, "scale"),
        (normal("scale", 1.0)?.with("batch_shape", [-1.0])?, ErrorKind::InvalidValue, "batch_shape: it must be"),
    ] {
        assert_fails(mixed(second.clone()), kind, words);
        assert_fails(mixed(second), kind, "description.components[1]");
    }
    let wrap = |base, _| Description::new("Independent").with_field("base", Field::Part(base));
    assert_fails((0..100).try_fold(normal("scale", 1.0)?, wrap), ErrorKind::TooLarge, "at most 64 levels");
    Ok(())
}
