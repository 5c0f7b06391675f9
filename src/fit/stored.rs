//! A fit for serde. docs/descriptions.md gives the form.

use super::batch::{Estimates, Setting};
use super::{Fit, FitOptions, FitStatus, Fitted};
use crate::description::Numbers;
use crate::engine::Operand;
use crate::error::{ensure, error};
use crate::shape::{Shape, size};
use crate::{Float, Result};
use ndarray::ArrayD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    family: String,
    constructor: Option<String>,
    shifted: bool,
    components: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    event_length: Option<usize>,
    plain_sample: bool,
    status: Vec<FitStatus>,
    log_likelihood: Numbers,
    total_weight: Numbers,
    covariance_factor: Option<Numbers>,
    parameters: Vec<Parameter>,
}

#[derive(Serialize, Deserialize)]
struct Parameter {
    name: String,
    setting: Setting,
    value: Numbers,
    standard_error: Numbers,
}

impl<D, T: Float> Serialize for Fitted<D, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (own, widened) = (&self.estimates, |array: &ArrayD<T>| Numbers(array.mapv(T::widen)));
        let parameter = |k: usize| Parameter {
            name: own.names[k].into(),
            setting: own.settings[k],
            value: widened(&own.values[k]),
            standard_error: widened(&own.errors[k]),
        };
        let stored = Stored {
            version: VERSION,
            family: self.family.into(),
            constructor: self.formulas.map(|own| own.spec.constructor.into()),
            shifted: self.formulas.is_some_and(|own| own.is_shifted),
            components: self.components,
            event_length: self.length,
            plain_sample: own.is_plain,
            status: own.status.iter().copied().collect(),
            log_likelihood: widened(&own.log_likelihood),
            total_weight: Numbers(own.weight.clone()),
            covariance_factor: own.factor.clone().map(Numbers),
            parameters: (0..own.names.len()).map(parameter).collect(),
        };
        stored.serialize(serializer)
    }
}

impl<'de, D: Fit<T>, T: Float> Deserialize<'de> for Fitted<D, T> {
    fn deserialize<S: Deserializer<'de>>(deserializer: S) -> Result<Self, S::Error> {
        Stored::deserialize(deserializer)?.restored().map_err(serde::de::Error::custom)
    }
}

impl Stored {
    /// The fit, if it has the names and the shapes that a fit of `D` would.
    fn restored<D: Fit<T>, T: Float>(self) -> Result<Fitted<D, T>> {
        let Self { version, family, parameters, .. } = &self;
        ensure!(*version == VERSION, File, "the fit has version {version}, but this release reads version {VERSION}");
        let (batch, first) = (
            self.log_likelihood.0.shape(),
            parameters.first().ok_or_else(|| error!(File, "the fit has no parameters"))?,
        );
        // The family reads its sizes from data or from starts, and a first parameter that is a vector has the shape of one datum.
        let own = first.standard_error.0.shape().get(batch.len()..).unwrap_or_default();
        let own = if own.is_empty() { self.event_length.as_slice() } else { own };
        let datum = Operand::scalar(T::zero()).stretched(&Shape::joined(&[&[1], own]))?;
        let start = |own: &Parameter| Ok((own.name.clone(), Operand::scalar(T::one()).stretched(own.value.0.shape())?));
        let (constructor, starts) = (self.constructor.clone(), parameters.iter().map(start).collect::<Result<_>>()?);
        let options = FitOptions {
            constructor,
            is_shifted: self.shifted,
            components: self.components,
            starts,
            ..FitOptions::new()
        };
        let model = D::model(&datum, &options)?;
        ensure!(*family == model.family, File, "the fit is of {family:?}, and not of {}", model.family);
        let has_parameters = parameters.len() == model.parameters.len()
            && parameters.iter().zip(&model.parameters).all(|(found, wanted)| {
                let (shape, value) = (Shape::joined(&[batch, &wanted.shape]), found.value.0.shape());
                let value = if found.setting == Setting::Each { value.get(1..) } else { Some(value) };
                found.name == wanted.name && *found.standard_error.0.shape() == *shape && value == Some(&shape)
            });
        let count = model.parameters.iter().fold(0_usize, |count, own| count.saturating_add(size(&own.shape)));
        let factor = model.formulas.map(|_| Shape::joined(&[batch, &[count, count]]));
        let has_factor = self.covariance_factor.as_ref().map(|own| own.0.shape()) == factor.as_deref();
        let misfit = || error!(File, "the fit's names and shapes are not those of a fit of {family}");
        let status = ArrayD::from_shape_vec(batch, self.status.clone()).map_err(|_| misfit())?;
        if !(has_parameters && has_factor && self.total_weight.0.shape() == batch) {
            return Err(misfit());
        }
        let estimates = Estimates {
            names: model.parameters.iter().map(|own| own.name).collect(),
            settings: parameters.iter().map(|own| own.setting).collect(),
            values: parameters.iter().map(|own| own.value.0.mapv(T::narrow)).collect(),
            errors: parameters.iter().map(|own| own.standard_error.0.mapv(T::narrow)).collect(),
            log_likelihood: self.log_likelihood.0.mapv(T::narrow),
            status,
            weight: self.total_weight.0,
            factor: self.covariance_factor.map(|own| own.0),
            is_plain: self.plain_sample,
        };
        Ok(Fitted::of(&model, D::build, estimates))
    }
}
