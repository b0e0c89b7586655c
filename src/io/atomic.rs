//! Writing files so that a reader sees the old one or the new one, and never a part.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// As many symbolic links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Files that are written under temporary names, and take their own only when all are complete.
/// Dropping it before [`Batch::commit`] removes them.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    /// Each finished file, closed, with where it goes.
    staged: Vec<(tempfile::TempPath, PathBuf)>,
}

impl Batch {
    /// Adds the file `path`, whose content `write` makes.
    pub(crate) fn write(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<()> {
        self.stage(path, |temporary| {
            let mut writer = BufWriter::with_capacity(1 << 16, temporary.as_file());
            write(&mut writer)?;
            io::Write::flush(&mut writer)
        })
    }

    /// Like [`Batch::write`], for a library that opens the file by name.
    pub(super) fn stage(
        &mut self,
        path: &Path,
        write: impl FnOnce(&NamedTempFile) -> io::Result<()>,
    ) -> Result<()> {
        self.stage_all(&[path.into()], |files| write(&files[0]))
    }

    /// The same for some files that are written side by side.
    pub(super) fn stage_all(
        &mut self,
        paths: &[PathBuf],
        write: impl FnOnce(&[NamedTempFile]) -> io::Result<()>,
    ) -> Result<()> {
        let prepared =
            paths.iter().map(|path| prepare(path).map_err(|cause| refusal(path, &cause)));
        let (files, targets): (Vec<_>, Vec<_>) = prepared.collect::<Result<_>>()?;
        let written =
            write(&files).and_then(|()| files.iter().try_for_each(|it| sync(it.as_file())));
        written.map_err(|cause| refusal(&paths[0], &cause))?;
        self.staged.extend(files.into_iter().map(NamedTempFile::into_temp_path).zip(targets));
        Ok(())
    }

    /// Takes over another's files.
    pub(crate) fn append(&mut self, mut other: Self) {
        self.staged.append(&mut other.staged);
    }

    /// Gives every file its name, in the order in which they were added.
    pub(crate) fn commit(self) -> Result<()> {
        self.staged.into_iter().try_for_each(|(temporary, target)| {
            temporary.persist(&target).map_err(|failure| refusal(&target, &failure.error))
        })
    }

    /// [`Self::commit`], but a file that another process has made meanwhile stays as it is.
    pub(super) fn offer(self) -> Result<()> {
        self.staged.into_iter().try_for_each(|(temporary, target)| {
            match temporary.persist_noclobber(&target) {
                Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => {
                    Err(refusal(&target, &failure.error))
                }
                _ => Ok(()),
            }
        })
    }
}

/// Forces a file's content to the disk. Without that, a power cut after the rename may leave an
/// empty file in the old one's place.
fn sync(file: &File) -> io::Result<()> {
    file.sync_data().or_else(|cause| match cause.kind() {
        // Some network file systems cannot.
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(cause),
    })
}

/// Checks that `path` can be written, and changes nothing. Returns the file's canonical name.
pub(crate) fn probe(path: &Path) -> Result<PathBuf> {
    prepare(path).map(|(_, target)| target).map_err(|cause| refusal(path, &cause))
}

/// The canonical folder of the file that `path` leads to, which need not exist yet.
pub(crate) fn folder_of(path: &Path) -> Option<PathBuf> {
    resolve(path).ok().map(|(folder, _)| folder)
}

/// An empty file beside the one that `path` leads to, with that file's permissions or the
/// ordinary ones, and that file's canonical name.
fn prepare(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let (folder, target) = resolve(path)?;
    let permissions = match fs::metadata(&target) {
        Ok(old) if old.is_dir() => return Err(io::Error::other("it is a folder")),
        Ok(old) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
        Ok(old) => {
            // A rename would replace even a write-protected file.
            OpenOptions::new().write(true).open(&target)?;
            Some(old.permissions())
        }
        Err(cause) if cause.kind() == ErrorKind::NotFound => None,
        Err(cause) => return Err(cause),
    };
    // Opened the ordinary way, so that the umask decides and not tempfile's private mode.
    let temporary = tempfile::Builder::new()
        .prefix(".holo-gen-")
        .suffix(".tmp")
        .make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        // Some file systems have none to set.
        let _ = temporary.as_file().set_permissions(permissions);
    }
    Ok((temporary, target))
}

/// The canonical folder and name of the file that `path` leads to, which need not exist yet.
fn resolve(path: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        let name = path.file_name().filter(|_| !names_a_folder(&path));
        let name = name.ok_or_else(|| io::Error::other("it names a folder"))?;
        let parent = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = parent.canonicalize().map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => {
                let reason = format!("there is no folder {}; make it first", parent.display());
                io::Error::new(ErrorKind::NotFound, reason)
            }
            _ => cause,
        })?;
        let target = folder.join(name);
        match fs::read_link(&target) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok((folder, target)),
        }
    }
    Err(io::Error::other("its symbolic links lead in a circle"))
}

fn names_a_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}

fn refusal(path: &Path, cause: &io::Error) -> Error {
    Error::io(path, io::Error::new(cause.kind(), format!("cannot be written: {cause}")))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_failure_leaves_every_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
        fs::write(&old, "before").unwrap();
        let mut batch = Batch::default();
        batch.write(&old, |file| file.write_all(b"after")).unwrap();
        let error = batch.write(&new, |_| Err(ErrorKind::StorageFull.into())).unwrap_err();
        assert!(error.to_string().contains("new: cannot be written"), "{error}");
        drop(batch);
        assert_eq!(fs::read_to_string(&old).unwrap(), "before");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_are_as_after_an_ordinary_write() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let mode = |name: &str| fs::metadata(path(name)).unwrap().permissions().mode() & 0o777;
        fs::write(path("plain"), "").unwrap();
        fs::write(path("private"), "").unwrap();
        fs::set_permissions(path("private"), fs::Permissions::from_mode(0o600)).unwrap();
        symlink("target", path("link")).unwrap();
        symlink("circle", path("circle")).unwrap();

        let mut batch = Batch::default();
        for name in ["link", "private"] {
            batch.write(&path(name), |file| file.write_all(b"new")).unwrap();
        }
        batch.commit().unwrap();
        assert!(path("link").is_symlink());
        assert_eq!(fs::read_to_string(path("target")).unwrap(), "new");
        assert_eq!([mode("target"), mode("private")], [mode("plain"), 0o600]);
        assert!(probe(&path("circle")).is_err());
    }
}
