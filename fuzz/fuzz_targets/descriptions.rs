//! No description causes a panic, and whatever builds is described again and gives the same draws.

#![no_main]

use ndprob::catalog::{Entry, Takes};
use ndprob::ndarray::{Array1, arr0};
use ndprob::prelude::*;
use ndprob::{Catalog, Description, Field};
use ndprob_fuzz::{Choices, assert_agree};
use std::sync::LazyLock;

static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::all);

/// A description with the fields of one constructor, since random text seldom has them.
fn generated<Built>(c: &mut Choices, entries: &[Entry<f64, Built>], depth: usize) -> Description {
    let entry = &entries[c.below(entries.len())];
    let mut description = Description::new(entry.name());
    for &(name, takes) in &entry.constructors()[c.below(entry.constructors().len())].parameters {
        let (family, transform) = (CATALOG.entries(), CATALOG.transforms());
        let field = match takes {
            Takes::Size => Field::Numbers(arr0(c.count() as f64).into_dyn()),
            Takes::Sizes => Field::Numbers(Array1::from_iter(c.shape().iter().map(|&own| own as f64)).into_dyn()),
            Takes::Distribution if depth < 4 => Field::Part(generated(c, family, depth + 1)),
            Takes::Transform if depth < 4 => Field::Part(generated(c, transform, depth + 1)),
            Takes::Distributions if depth < 4 => {
                Field::Parts((0..c.below(4)).map(|_| generated(c, family, depth + 1)).collect())
            }
            Takes::Transforms if depth < 4 => {
                Field::Parts((0..c.below(4)).map(|_| generated(c, transform, depth + 1)).collect())
            }
            Takes::Number(_) if c.flag() => Field::Numbers(arr0(c.number()).into_dyn()),
            _ => Field::Numbers(c.array(&[2, 2], Choices::number).view().to_owned()),
        };
        description = description.with_field(name, field).unwrap();
    }
    description
}

fn check(description: &Description) {
    let Ok(built) = CATALOG.build(description) else { return };
    let text = match serde_json::to_string(&built.describe().unwrap()) {
        Err(error) if error.to_string().contains("too long to store") => return,
        text => text.unwrap(),
    };
    let again = CATALOG.build(&serde_json::from_str(&text).unwrap()).unwrap();
    let mut axes = built.batch_shape().iter().chain(built.event_shape().iter());
    if axes.try_fold(1_usize, |size, &length| size.checked_mul(length)).is_some_and(|size| size < 300) {
        let draw = built.sample_keyed(&[], Key::new(1));
        assert_agree(&draw, &again.sample_keyed(&[], Key::new(1)), 0.0);
        if let Ok(x) = draw {
            _ = (built.log_prob_grad(&x), built.log_sf(&x), built.icdf(0.3));
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match bytes {
        [b'{', ..] => serde_json::from_slice(bytes).iter().for_each(check),
        _ => check(&generated(&mut Choices(bytes), CATALOG.entries(), 0)),
    }
});
