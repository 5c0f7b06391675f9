//! Replacing a file so that a failure halfway leaves the old one.

use std::fs::{self, File};
use std::io::Result;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// A new file beside its destination. Dropping it deletes the new file.
pub(super) struct Replacement(Option<(TempPath, PathBuf)>);

impl Replacement {
    /// Opens the file to write to.
    pub fn start(path: &Path) -> Result<(File, Self)> {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            // A pipe or a device has no contents to lose, and must not be renamed over.
            return Ok((File::create(path)?, Self(None)));
        }
        // Following links keeps them pointing at the new file.
        let destination = if old.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
        let folder = destination.parent().unwrap_or(&destination);
        let (file, temporary) = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?.into_parts();
        if let Some(old) = old {
            // Renaming would replace even a file that the caller may not write to.
            File::options().write(true).open(&destination)?;
            file.set_permissions(old.permissions())?;
        }
        Ok((file, Self(Some((temporary, destination)))))
    }

    /// Puts the written file in place.
    pub fn commit(self, file: File) -> Result<()> {
        let Some((temporary, destination)) = self.0 else { return Ok(()) };
        // Some file systems report a full disk only now.
        file.sync_data()?;
        drop(file);
        Ok(temporary.persist(destination)?)
    }
}
