//! The entries of the distributions that are built from others.

use super::Takes::{self, Distributions, Number, Size, Vector};
use super::families::listed;
use super::{Catalog, Entry, Fields, Listed, transforms};
use crate::compose::*;
use crate::constraint::Domain::{Count, Extended, Finite, Positive, Probability};
use crate::description::Field;
use crate::{Categorical, Distribution, Float, Result};

const BASE: Takes = Takes::Distribution;

listed! {
    Truncated on "the base's values from low to high": new(base: BASE, low: Number(Extended), high: Number(Extended)) as
        |own| Truncated::new(own.distribution("base")?, own.numbers("low")?, own.numbers("high")?);
    Censored on "the base's values from low to high": new(base: BASE, low: Number(Extended), high: Number(Extended)) as
        |own| Censored::new(own.distribution("base")?, own.numbers("low")?, own.numbers("high")?);
    ZeroInflated on "0, and the base's values":
        new(base: BASE, probs: Number(Probability)) as |own| ZeroInflated::new(own.distribution("base")?, own.numbers("probs")?),
        from_logits(base: BASE, logits: Number(Extended)) as
            |own| ZeroInflated::from_logits(own.distribution("base")?, own.numbers("logits")?);
    Hurdle on "0, and the base's values above 0":
        new(base: BASE, probs: Number(Probability)) as |own| Hurdle::new(own.distribution("base")?, own.numbers("probs")?),
        from_logits(base: BASE, logits: Number(Extended)) as |own| Hurdle::from_logits(own.distribution("base")?, own.numbers("logits")?);
    Folded on "the sizes of the base's values": new(base: BASE) as |own| Folded::new(own.distribution("base")?);
    Discretized on "the numbers of bins":
        new(base: BASE, start: Number(Finite), width: Number(Positive)) as
            |own| Discretized::new(own.distribution("base")?, own.numbers("start")?, own.numbers("width")?),
        rounded(base: BASE) as |own| Discretized::rounded(own.distribution("base")?),
        from_edges(base: BASE, edges: Vector(Finite)) as |own| Discretized::from_edges(own.distribution("base")?, own.numbers("edges")?);
    OrderStatistic on "the base's values": new(base: BASE, rank: Number(Count), count: Number(Count)) as
        |own| OrderStatistic::new(own.distribution("base")?, own.numbers("rank")?, own.numbers("count")?);
    Compound on "sums of the severity's values":
        new(count: BASE, severity: BASE) as |own| Compound::new(own.distribution("count")?, own.distribution("severity")?),
        with_grid(count: BASE, severity: BASE, cells: Size) as
            |own| Compound::new(own.distribution("count")?, own.distribution("severity")?)?.with_grid(own.size("cells")?);
    Independent on "arrays of the base's values":
        new(base: BASE, axes: Size) as |own| Independent::new(own.distribution("base")?, own.size("axes")?);
    Mixture on "the components' values":
        new(weights: BASE, components: BASE) as |own| mixture(own),
        from_list(weights: BASE, components: Distributions) as |own| mixture(own);
}

fn mixture<T: Float>(fields: &Fields<'_, T>) -> Result<Mixture<'static, T>> {
    let weights = match fields.get("weights") {
        Some(Field::Numbers(_)) => Categorical::new(fields.numbers("weights")?)?,
        _ => {
            let only = Catalog::<T>::new().with::<Categorical>();
            Categorical(fields.part("weights", |part| part.build_distribution(only.entries()))?.0)
        }
    };
    match fields.get("components") {
        Some(Field::Part(_)) => Mixture::new(weights, fields.distribution("components")?),
        _ => Mixture::from_list(weights, fields.distributions("components")?),
    }
}

impl Listed for Transformed<'_> {
    fn add_to<T: Float>(catalog: Catalog<T>) -> Catalog<T> {
        let entry = Entry::new("Transformed", "the images of the base's values").constructor(
            "new",
            &[("base", BASE), ("transform", Takes::Transform)],
            |own| Ok(Transformed::new(own.distribution("base")?, own.transform("transform")?)?.into_dyn()),
        );
        transforms::all().into_iter().fold(catalog.with_entry(entry), Catalog::with_transform)
    }
}
