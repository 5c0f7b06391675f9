//! Whatever the catalogue lists is tested, and is in the manual.

use crate::families::ENTRIES;
use crate::multivariate::families::CASES;

macro_rules! names {
    ($($folder:ident: [$($file:ident::$name:ident,)+])+) => { const NAMES: &[&str] = &[$($(stringify!($name)),+),+]; };
}

ndprob::__catalog!(names);

#[test]
fn every_family_joins_a_battery_and_is_in_the_manual() {
    let multivariate: Vec<_> = CASES.iter().map(|case| format!("{:?}", case.distribution().unwrap())).collect();
    let manual = concat!(include_str!("../../docs/families.md"), include_str!("../../docs/multivariate.md"));
    for name in NAMES {
        let is_tested = ENTRIES.iter().any(|entry| entry.name == *name)
            || multivariate.iter().any(|own| own.split([' ', '(']).next() == Some(name));
        assert!(is_tested, "{name} is in neither tests/families/list.rs nor tests/multivariate/families.rs");
        assert!(manual.contains(&format!("`{name}")), "{name} is not in the manual");
    }
}
