//! Descriptions and arrays for serde.

use super::{Description, Field, LEVELS};
use crate::shape::checked_size;
use ndarray::{ArrayD, ArrayViewD, arr0};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::HashSet;
use std::fmt;

/// The numbers that JSON lacks.
const WORDS: [(&str, f64); 3] = [("inf", f64::INFINITY), ("-inf", f64::NEG_INFINITY), ("nan", f64::NAN)];
/// Nested lists would lose the axes after an empty one, so such an array is a map from this key to its shape.
const EMPTY: &str = "empty";

/// An array, stored as nested lists.
pub(crate) struct Numbers(pub ArrayD<f64>);

struct Lists<'a>(ArrayViewD<'a, f64>);

impl Serialize for Lists<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.shape() {
            [] => match self.0[[]] {
                // Whole numbers read better without a point, but −0 would lose its sign.
                x if x.abs() < 1e15 && (x as i64 as f64).to_bits() == x.to_bits() => serializer.serialize_i64(x as i64),
                x if x.is_finite() => serializer.serialize_f64(x),
                x => serializer.serialize_str(WORDS.iter().find(|(_, own)| *own == x).map_or("nan", |(word, _)| word)),
            },
            // Every number is read as an `f64`.
            shape if shape.iter().any(|&len| len as u64 > 1 << 53) => {
                Err(serde::ser::Error::custom(format_args!("shape {shape:?} has an axis that is too long to store")))
            }
            shape @ [_, _, ..] if self.0.is_empty() => serializer.collect_map([(EMPTY, shape)]),
            _ => serializer.collect_seq(self.0.outer_iter().map(Lists)),
        }
    }
}

impl Serialize for Numbers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Lists(self.0.view()).serialize(serializer)
    }
}

impl Serialize for Description {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(1 + self.fields.len()))?;
        map.serialize_entry("family", &self.family)?;
        for (name, field) in self.fields() {
            match field {
                Field::Numbers(numbers) => map.serialize_entry(name, &Lists(numbers.view()))?,
                Field::Part(part) => map.serialize_entry(name, part)?,
                Field::Parts(parts) => map.serialize_entry(name, parts)?,
            }
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for Description {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let root = Place::root("description");
        match root.deserialize(deserializer)? {
            Parsed::Field(Field::Part(description)) => Ok(description),
            _ => Err(root.fault("it must be a map with the key \"family\"")),
        }
    }
}

impl<'de> Deserialize<'de> for Numbers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let root = Place::root("array");
        match root.deserialize(deserializer)?.into_field() {
            Field::Numbers(numbers) => Ok(Self(numbers)),
            _ => Err(root.fault("it must hold numbers")),
        }
    }
}

/// A lone number is kept apart, so that a long list allocates nothing for each.
enum Parsed {
    Number(f64),
    Field(Field),
}

impl Parsed {
    fn into_field(self) -> Field {
        match self {
            Self::Number(number) => Field::Numbers(arr0(number).into_dyn()),
            Self::Field(field) => field,
        }
    }
}

/// Where the reader is. It prints as a path, such as `description.components[1].rate`.
#[derive(Clone, Copy)]
struct Place<'p> {
    outer: Option<&'p Place<'p>>,
    step: Step<'p>,
    depth: usize,
}

#[derive(Clone, Copy)]
enum Step<'p> {
    Key(&'p str),
    Index(usize),
}

impl<'p> Place<'p> {
    fn root(name: &'p str) -> Self {
        Self { outer: None, step: Step::Key(name), depth: 0 }
    }

    fn inner<'i>(&'i self, step: Step<'i>) -> Place<'i> {
        Place { outer: Some(self), step, depth: self.depth + 1 }
    }

    fn fault<E: de::Error>(&self, cause: impl fmt::Display) -> E {
        E::custom(format_args!("{self}: {cause}"))
    }

    fn check_depth<E: de::Error>(&self) -> Result<(), E> {
        if self.depth < LEVELS { Ok(()) } else { Err(self.fault(format_args!("there may be at most {LEVELS} levels"))) }
    }

    fn array<E: de::Error>(&self, shape: &[usize], numbers: Vec<f64>) -> Result<Parsed, E> {
        self.check_rank(shape.len())?;
        checked_size(shape).map_err(|error| self.fault(error))?;
        let array = ArrayD::from_shape_vec(shape, numbers)
            .map_err(|_| self.fault(format_args!("shape {shape:?} is not empty")))?;
        Ok(Parsed::Field(Field::Numbers(array)))
    }

    fn check_rank<E: de::Error>(&self, rank: usize) -> Result<(), E> {
        Place { depth: self.depth + rank.saturating_sub(1), ..*self }.check_depth()
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outer.map_or(Ok(()), |outer| outer.fmt(f))?;
        match self.step {
            Step::Key(key) => write!(f, "{}{}", if self.depth == 0 { "" } else { "." }, key.escape_debug()),
            Step::Index(index) => write!(f, "[{index}]"),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Place<'_> {
    type Value = Parsed;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Parsed, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Place<'_> {
    type Value = Parsed;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a number, \"inf\", \"-inf\", a list or a description at {self}")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Parsed, E> {
        Ok(Parsed::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Parsed, E> {
        Ok(Parsed::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Parsed, E> {
        Ok(Parsed::Number(number as f64))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Parsed, E> {
        let found = WORDS.iter().find(|(word, _)| *word == text).map(|&(_, number)| Parsed::Number(number));
        found.ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Parsed, A::Error> {
        self.check_depth()?;
        let (mut shape, mut numbers, mut parts) = (vec![0], Vec::new(), Vec::new());
        while let Some(item) = items.next_element_seed(self.inner(Step::Index(shape[0])))? {
            let (place, is_first) = (self.inner(Step::Index(shape[0])), shape[0] == 0);
            let own: &[usize] = if let Parsed::Field(Field::Numbers(array)) = &item { array.shape() } else { &[] };
            if is_first {
                shape.extend(own);
            } else if *own != shape[1..] {
                let first = &shape[1..];
                return Err(place
                    .fault(format_args!("the array is ragged: this has shape {own:?}, but the first has {first:?}")));
            }
            shape[0] += 1;
            match item {
                Parsed::Number(number) if parts.is_empty() => numbers.push(number),
                Parsed::Field(Field::Numbers(array)) if parts.is_empty() => numbers.extend(array),
                Parsed::Field(Field::Part(part)) if parts.len() + 1 == shape[0] => parts.push(part),
                _ => return Err(place.fault("a list must hold only numbers, or only descriptions")),
            }
        }
        if parts.is_empty() { self.array(&shape, numbers) } else { Ok(Parsed::Field(Field::Parts(parts))) }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Parsed, A::Error> {
        self.check_depth()?;
        let (mut family, mut fields, mut keys) = (None, Vec::new(), HashSet::new());
        while let Some(key) = entries.next_key::<String>()? {
            let place = self.inner(Step::Key(&key));
            if !keys.insert(key.clone()) {
                return Err(place.fault("this key is given twice"));
            } else if key == "family" {
                family = Some(entries.next_value::<String>().map_err(|error| place.fault::<A::Error>(error))?);
            } else {
                let field = entries.next_value_seed(place)?.into_field();
                fields.push((key, field));
            }
        }
        match (family, &fields[..]) {
            (Some(family), _) => Ok(Parsed::Field(Field::Part(Description { family, fields }))),
            (None, [(key, Field::Numbers(shape))])
                if key == EMPTY && shape.iter().all(|&len| len as usize as f64 == len) =>
            {
                self.array(&Vec::from_iter(shape.iter().map(|&len| len as usize)), Vec::new())
            }
            _ => Err(self.fault("it has no key \"family\"")),
        }
    }
}
