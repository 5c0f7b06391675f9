//! A posterior as a NumPy .npz file. docs/workflow.md gives the format.

use super::{Posterior, Values};
use crate::Result;
use crate::error::ensure;
use crate::tensor::{NpzReader, NpzWriter};
use ndarray::arr1;
use std::path::Path;

/// This array holds the format's version, and whether sampling was cancelled.
const HEADER: &str = "ndprob_posterior";
const VERSION: u64 = 1;
const GROUPS: [&str; 2] = ["posterior.", "sample_stats."];

impl Posterior {
    /// Saves all of it to a .npz file. If that fails, any file that was at `path` is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut file = NpzWriter::create(path)?;
        file.add(HEADER, &arr1(&[VERSION, self.is_cancelled.into()]))?;
        for (group, values) in GROUPS.into_iter().zip([&self.draws, &self.statistics]) {
            values.iter().try_for_each(|(name, array)| file.add(&format!("{group}{name}"), array))?;
        }
        file.finish()
    }

    /// Loads what [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (mut file, path) = (NpzReader::open(&path)?, path.as_ref().display());
        let names = file.names();
        ensure!(
            names.iter().any(|name| name == HEADER),
            File,
            "{path}: it has no array {HEADER:?}, so it is not a saved posterior"
        );
        let header: Vec<u64> = file.load(HEADER)?.into_iter().collect();
        let is_known = matches!(header[..], [VERSION, 0 | 1]);
        ensure!(
            is_known,
            File,
            "{path}: its header is {header:?}, but this release reads version {VERSION} of the format"
        );
        let [draws, statistics] = GROUPS.map(|group| {
            let members = names.iter().filter_map(|name| Some((name, name.strip_prefix(group)?)));
            members.map(|(name, own)| Ok((own.to_owned(), file.load(name)?))).collect::<Result<Values>>()
        });
        Self { draws: draws?, statistics: statistics?, is_cancelled: header[1] == 1 }
            .checked()
            .map_err(|error| error.within(path))
    }
}
