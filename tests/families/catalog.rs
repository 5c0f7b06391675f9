//! Whatever the catalogue lists is tested, and is in the manual.

use crate::families::ENTRIES;
use crate::multivariate::families::CASES;

macro_rules! names {
    ($($folder:ident: [$($file:ident::$name:ident,)+])+) => { const NAMES: &[&str] = &[$($(stringify!($name)),+),+]; };
}

ndprob::__catalog!(names);

#[test]
fn every_family_joins_a_battery_and_is_in_the_manual() {
    let cases = CASES.iter().map(|case| case.distribution().unwrap()).chain(crate::series::battery::cases(2).unwrap());
    let multivariate: Vec<_> = cases.map(|d| format!("{d:?}")).collect();
    let manual = concat!(
        include_str!("../../docs/families.md"),
        include_str!("../../docs/multivariate.md"),
        include_str!("../../docs/series.md")
    );
    for name in NAMES {
        let is_tested = ENTRIES.iter().any(|entry| entry.name == *name)
            || multivariate.iter().any(|own| own.split([' ', '(']).next() == Some(name));
        assert!(
            is_tested,
            "{name} is not in tests/families/list.rs, tests/multivariate/families.rs or tests/series/battery.rs"
        );
        assert!(manual.contains(&format!("`{name}")), "{name} is not in the manual");
    }
}
