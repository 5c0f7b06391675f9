//! Each example checks its own answer. They run here, where their kernels are compiled already.

macro_rules! examples {
    ($($name:ident: $path:literal, $function:ident($($argument:expr)?);)+) => {$(
        #[path = $path]
        #[allow(dead_code, reason = "a test calls what `main` calls")]
        mod $name;

        #[test]
        fn $name() {
            $name::$function($($argument)?).unwrap();
        }
    )+};
}

examples! {
    censored_weibull: "../../examples/censored_weibull.rs", main();
    choose_family: "../../examples/choose_family.rs", run(None);
    configured_simulation: "../../examples/configured_simulation.rs", run(None);
    correlated_effects: "../../examples/correlated_effects.rs", main();
    custom_family: "../../examples/custom_family.rs", main();
    eight_schools: "../../examples/eight_schools.rs", main();
    gallery: "../../examples/gallery.rs", run(None);
    greeks: "../../examples/greeks.rs", main();
    heston: "../../examples/heston.rs", run(None);
    insurance: "../../examples/insurance.rs", main();
    monte_carlo: "../../examples/monte_carlo.rs", main();
    particle_filter: "../../examples/particle_filter.rs", run(None);
    policy_loss: "../../examples/policy_loss.rs", main();
    portfolio_risk: "../../examples/portfolio_risk.rs", run(None);
    quasi_monte_carlo: "../../examples/quasi_monte_carlo.rs", run(std::iter::empty());
    rare_event: "../../examples/rare_event.rs", run(None);
    structural_series: "../../examples/structural_series.rs", run(None);
    variational: "../../examples/variational.rs", main();
    wells: "../../examples/wells.rs", run(None);
}
