//! Reading one description, with errors that say where.

use super::entry::plain;
use super::{Catalog, Constructor, Entry};
use crate::description::{Description, Field};
use crate::error::error;
use crate::transform::Transform;
use crate::{Distribution, DynDistribution, Error, Float, Result, broadcast_shapes};
use ndarray::ArrayD;
use std::cell::Cell;

/// Any distribution's description may have this field, to which its batch is stretched.
const BATCH_SHAPE: &str = "batch_shape";

/// The fields of a description, as a constructor of an [`Entry`] reads them.
pub struct Fields<'f, T: Float = f64> {
    catalog: &'f Catalog<T>,
    description: &'f Description,
    path: String,
    /// Whether an error has been given its path already.
    is_placed: Cell<bool>,
}

impl<'f, T: Float> Fields<'f, T> {
    pub(super) fn root(catalog: &'f Catalog<T>, description: &'f Description) -> Self {
        Self { catalog, description, path: "description".into(), is_placed: false.into() }
    }

    /// A number or an array.
    pub fn numbers(&self, name: &str) -> Result<ArrayD<T>> {
        match self.get(name) {
            Some(Field::Numbers(numbers)) => Ok(numbers.mapv(T::narrow)),
            _ => Err(self.misfit(name, "a number or an array")),
        }
    }

    /// A whole number that is not negative.
    pub fn size(&self, name: &str) -> Result<usize> {
        self.sizes_of_rank(name, 0)
            .map(|own| own[0])
            .ok_or_else(|| self.misfit(name, "a whole number that is not negative"))
    }

    /// A list of those.
    pub fn sizes(&self, name: &str) -> Result<Vec<usize>> {
        self.sizes_of_rank(name, 1).ok_or_else(|| self.misfit(name, "a list of whole numbers that are not negative"))
    }

    /// A list of pairs of those.
    pub(super) fn pairs(&self, name: &str) -> Result<Vec<[usize; 2]>> {
        let are_pairs = matches!(self.get(name), Some(Field::Numbers(numbers)) if numbers.shape().ends_with(&[2]));
        let pairs = self.sizes_of_rank(name, 2).filter(|_| are_pairs).map(|own| own.as_chunks().0.to_vec());
        pairs.ok_or_else(|| self.misfit(name, "a list of pairs of whole numbers that are not negative"))
    }

    /// A distribution, which the same catalogue builds.
    pub fn distribution(&self, name: &str) -> Result<DynDistribution<'static, T>> {
        self.part(name, |part| part.build_distribution(self.catalog.entries()))
    }

    /// A list of those.
    pub fn distributions(&self, name: &str) -> Result<Vec<DynDistribution<'static, T>>> {
        self.parts(name, |part| part.build_distribution(self.catalog.entries()))
    }

    /// A transform. A list of them is applied from first to last.
    pub fn transform(&self, name: &str) -> Result<Transform<'static, T>> {
        match self.get(name) {
            Some(Field::Parts(_)) => self.transforms(name).map(Transform::compose),
            _ => self.part(name, Fields::build_transform),
        }
    }

    /// A list of transforms.
    pub fn transforms(&self, name: &str) -> Result<Vec<Transform<'static, T>>> {
        self.parts(name, Fields::build_transform)
    }

    pub(super) fn get(&self, name: &str) -> Option<&'f Field> {
        self.description.get(name)
    }

    fn sizes_of_rank(&self, name: &str, rank: usize) -> Option<Vec<usize>> {
        let Some(Field::Numbers(numbers)) = self.get(name) else { return None };
        let size = |&number: &f64| Some(number as usize).filter(|&size| size as f64 == number);
        numbers.iter().map(size).collect::<Option<_>>().filter(|_| numbers.ndim() == rank)
    }

    fn misfit(&self, name: &str, wanted: &str) -> Error {
        self.is_placed.set(true);
        error!(InvalidValue, "{}.{name}: it must be {wanted}", self.path)
    }

    fn inner<R>(&self, step: &str, description: &'f Description, build: impl Fn(&Self) -> Result<R>) -> Result<R> {
        let path = format!("{}.{step}", self.path);
        build(&Self { path, ..Self::root(self.catalog, description) }).inspect_err(|_| self.is_placed.set(true))
    }

    pub(super) fn part<R>(&self, name: &str, build: impl Fn(&Self) -> Result<R>) -> Result<R> {
        let Some(Field::Part(part)) = self.get(name) else { return Err(self.misfit(name, "a description")) };
        self.inner(name, part, build)
    }

    fn parts<R>(&self, name: &str, build: impl Fn(&Self) -> Result<R>) -> Result<Vec<R>> {
        match self.get(name) {
            Some(Field::Parts(parts)) => parts
                .iter()
                .enumerate()
                .map(|(number, part)| self.inner(&format!("{name}[{number}]"), part, &build))
                .collect(),
            Some(Field::Numbers(numbers)) if numbers.shape() == [0] => Ok(Vec::new()),
            _ => Err(self.misfit(name, "a list of descriptions")),
        }
    }

    pub(super) fn build_distribution(&self, entries: &[Entry<T>]) -> Result<DynDistribution<'static, T>> {
        self.placed(self.build("family", entries, &[BATCH_SHAPE]).and_then(|built| match self.get(BATCH_SHAPE) {
            Some(_) => built.expand(&broadcast_shapes(&[built.batch_shape(), &self.sizes(BATCH_SHAPE)?])?),
            None => Ok(built),
        }))
    }

    pub(super) fn build_transform(&self) -> Result<Transform<'static, T>> {
        self.placed(self.build("transform", self.catalog.transforms(), &[]))
    }

    fn placed<R>(&self, outcome: Result<R>) -> Result<R> {
        outcome.map_err(|error| if self.is_placed.get() { error } else { error.within(&self.path) })
    }

    fn build<Built>(&self, what: &str, entries: &[Entry<T, Built>], optional: &[&str]) -> Result<Built> {
        let family = self.description.family();
        let Some(entry) = entries.iter().find(|entry| entry.is_named(family)) else {
            let hint = suggestion(family, entries.iter().map(Entry::name));
            return Err(error!(Index, "the catalogue has no {what} named {family:?}{hint}"));
        };
        let given: Vec<_> =
            self.description.fields().map(|(name, _)| name).filter(|name| !optional.contains(name)).collect();
        entry.builds[chosen(entry.name(), entry.constructors(), &given)?](self)
    }
}

/// The number of the constructor that takes exactly the `given` fields.
fn chosen(family: &str, constructors: &[Constructor], given: &[&str]) -> Result<usize> {
    let mut lists: Vec<Vec<_>> =
        constructors.iter().map(|own| own.parameters.iter().map(|(name, _)| *name).collect()).collect();
    if let Some(number) =
        lists.iter().position(|own| own.len() == given.len() && own.iter().all(|name| given.contains(name)))
    {
        return Ok(number);
    }
    lists.dedup();
    let ways = lists.iter().map(|own| format!("({})", own.join(", "))).collect::<Vec<_>>().join(" or ");
    let known = || lists.iter().flatten().copied();
    Err(match given.iter().find(|name| known().all(|own| own != **name)) {
        Some(name) => {
            let hint = suggestion(name, known().filter(|own| !given.contains(own)));
            error!(Index, "{family} takes {ways}, and has no parameter named {name:?}{hint}")
        }
        None => error!(Index, "{family} takes {ways}, but is given ({})", given.join(", ")),
    })
}

/// The end of a message, which offers the nearest of the `known` names.
fn suggestion<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> String {
    let short = |name: &str| plain(name).take(100).collect::<String>();
    let likeness = |own: &str| strsim::jaro_winkler(&short(name), &short(own));
    let nearest = known.min_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    nearest.map_or(String::new(), |own| format!("; the nearest name is {own:?}"))
}

impl<T: Float> std::fmt::Debug for Fields<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.description.fmt(f)
    }
}
