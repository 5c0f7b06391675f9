//! The stored forms. The files beside this one must always open.

use ndprob::monte_carlo::{Estimate, Estimator};
use ndprob::ndarray::Axis;
use ndprob::prelude::*;
use ndprob::{Catalog, Description, Fitted, Result};

#[test]
fn stored_descriptions_open() -> Result<()> {
    let skewed =
        Transformed::new(Normal::new([[0.1, -0.0]], 2.0)?, Transform::affine(1.0, 0.5)?.then(Transform::exp()))?;
    let parts = vec![skewed.into_dyn(), Gamma::from_scale(2.0, 1e-3)?.into_dyn()];
    let expected = Truncated::new(Mixture::from_list(Categorical::new([0.25, 0.75])?, parts)?, 0.0, f64::INFINITY)?;
    let json: Description = serde_json::from_str(include_str!("description_v1.json")).unwrap();
    assert_eq!(json, toml::from_str(include_str!("description_v1.toml")).unwrap());
    let draws = Catalog::<f64>::all().build(&json)?.sample_keyed(&[9], Key::new(1))?;
    assert_eq!(draws, expected.expand(&[3, 2])?.sample_keyed(&[9], Key::new(1))?);
    Ok(())
}

#[test]
fn a_faulty_text_is_an_error_with_its_path() {
    let deep = |open: &str, close: &str| {
        format!(r#"{{"family": "A", "b": {}1{}}}"#, open.repeat(100_000), close.repeat(100_000))
    };
    for (text, words) in [
        (r#"{"family": "A", "b": [[1, 2], [3]]}"#.into(), "description.b[1]: the array is ragged"),
        (r#"{"family": "A", "b": [1, {"family": "C"}]}"#.into(), "description.b[1]: a list must hold only"),
        (r#"{"family": "A", "b": [{"c": 1}]}"#.into(), "description.b[0]: it has no key \"family\""),
        (r#"{"family": "A", "b": 1, "b": 2}"#.into(), "description.b: this key is given twice"),
        (r#"{"family": "A", "b": "1"}"#.into(), "at description.b"),
        (r#"{"family": "A", "b": null}"#.into(), "at description.b"),
        (r#"{"family": "A", "b": {"empty": [2]}}"#.into(), "is not empty"),
        (deep("[", "]"), "at most 64 levels"),
        (deep(r#"{"family": "A", "b": "#, "}"), "at most 64 levels"),
    ] {
        let error = serde_json::from_str::<Description>(&text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Results {
    keys: [Key; 2],
    estimate: Estimate,
    fit: Fitted<Weibull<'static>>,
    normal: Fitted<MultivariateNormal<'static>>,
}

fn results() -> Result<Results> {
    let (key, weibull) = (Key::new(2026).child(3), Weibull::new([2.0, 3.0], 2.5)?);
    let data = weibull.sample_keyed(&[200], key)?;
    Ok(Results {
        keys: [key, key.skip(5)],
        estimate: Estimator::new(key).run(1000, |rows, key| weibull.sample_rows(rows, key))?,
        fit: Weibull::fit_with(&data + 10.0, Axis(0), &FitOptions::new().shifted())?,
        normal: MultivariateNormal::fit(&data, Axis(0))?,
    })
}

#[test]
fn stored_keys_estimates_and_fits_open() -> Result<()> {
    let fresh = results()?;
    let (json, toml) = (serde_json::to_string(&fresh).unwrap(), toml::to_string(&fresh).unwrap());
    let all: [(Results, f64); 3] = [
        (serde_json::from_str(&json).unwrap(), 0.0),
        (toml::from_str(&toml).unwrap(), 0.0),
        // A later search may stop a little nearer to the maximum.
        (serde_json::from_str(include_str!("results_v1.json")).unwrap(), 1e-6),
    ];
    for (read, tolerance) in all {
        assert_eq!((read.keys, &read.estimate), (fresh.keys, &fresh.estimate));
        let numbers = |own: &Results| {
            let draws = own.fit.dyn_distribution()?.sample_keyed(&[3], Key::new(1))?;
            let interval = own.fit.quantile_interval(0.9, 0.95)?.1;
            let arrays = [draws, interval, own.fit.covariance()?, own.fit.bic(), own.normal.covariance()?];
            Ok::<Vec<f64>, ndprob::Error>(arrays.into_iter().flatten().collect())
        };
        assert!(numbers(&read)?.iter().zip(numbers(&fresh)?).all(|(a, b)| (a - b).abs() <= tolerance * b.abs()));
    }
    let text = serde_json::to_string(&fresh.fit).unwrap();
    let error = |text: &str| serde_json::from_str::<Fitted<Weibull<'static>>>(text).unwrap_err().to_string();
    assert!(error(&text.replace("\"version\":1", "\"version\":2")).contains("version 2"));
    assert!(error(&text.replace("Weibull", "Gamma")).contains("not of Weibull"));
    assert!(error(&text.replace("\"scale\"", "\"rate\"")).contains("names and shapes"));
    Ok(())
}

#[test]
fn an_axis_whose_length_would_be_rounded_is_not_stored() -> Result<()> {
    let vast = ndprob::ndarray::Array2::<f64>::zeros((0, (1 << 53) + 1));
    let error = serde_json::to_string(&Exponential::new(&vast)?.describe()?).unwrap_err();
    assert!(error.to_string().contains("too long to store"), "{error}");
    Ok(())
}
