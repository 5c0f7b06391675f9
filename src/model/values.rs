//! Arrays by name.

use crate::Result;
use crate::distribution::unknown_name;
use crate::engine::reserve;
use crate::shape::{Shape, size};
use ndarray::ArrayD;
use std::ops::Deref;

/// Named arrays, in the order of a model's statements. It derefs to a slice of pairs, as `log_joint` and `unconstrain` take.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values(Vec<(String, ArrayD<f64>)>);

impl Values {
    /// The array with this name.
    pub fn get(&self, name: &str) -> Result<&ArrayD<f64>> {
        let found = self.0.iter().find(|(own, _)| own == name).map(|(_, array)| array);
        found.ok_or_else(|| unknown_name("quantity", name, self.0.iter().map(|(own, _)| own)))
    }

    /// From a table for each chain, whose first `draws` rows each hold the numbers of every one of the `columns`.
    #[inline]
    pub(super) fn from_tables(tables: &[&[f64]], draws: usize, columns: &[(&str, &[usize])]) -> Result<Self> {
        let (width, mut end) = (columns.iter().map(|(_, shape)| size(shape)).sum::<usize>(), 0);
        let column = |&(name, shape): &(&str, &[usize])| {
            let mut numbers = reserve(tables.len() * draws * size(shape))?;
            end += size(shape);
            for row in tables.iter().flat_map(|table| table.chunks_exact(width.max(1)).take(draws)) {
                numbers.extend_from_slice(&row[end - size(shape)..end]);
            }
            let array = ArrayD::from_shape_vec(&*Shape::joined(&[&[tables.len(), draws], shape]), numbers);
            Ok((name.to_owned(), array.expect("each draw gave its numbers")))
        };
        columns.iter().map(column).collect()
    }

    /// Moves the arrays from number `at` on into a list of their own.
    #[inline]
    pub(super) fn split_off(&mut self, at: usize) -> Self {
        Self(self.0.split_off(at))
    }
}

impl Deref for Values {
    type Target = [(String, ArrayD<f64>)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl FromIterator<(String, ArrayD<f64>)> for Values {
    fn from_iter<I: IntoIterator<Item = (String, ArrayD<f64>)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}
