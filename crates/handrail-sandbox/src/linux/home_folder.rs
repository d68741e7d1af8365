//! The files in an isolated desktop's home folder. No link is followed, and no shared folder is entered.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Component, Path, PathBuf};

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{HomeFolder, IncomingFile, Permit, Result};
use rustix::fs::{FileType, Mode, ResolveFlags, openat2};
use rustix::io::Errno;
use tempfile::NamedTempFile;

use super::paths::HOME;
use super::root::{PATH_ONLY, proc_path};

/// How many directory entries a listing looks at.
const MAX_LISTED_ENTRIES: usize = 1_000;

/// An isolated desktop's home folder. Paths start from it, from `~` or from `/`.
pub(crate) struct SandboxHome(pub OwnedFd);

impl HomeFolder for SandboxHome {
    /// Lists the files that are not hidden, the least deeply nested first. What cannot be read is skipped.
    fn list(&self) -> Vec<(PathBuf, u64)> {
        let mut files = Vec::new();
        let mut folders = VecDeque::from([PathBuf::new()]);
        let mut entries_left = MAX_LISTED_ENTRIES;
        while let Some(folder) = folders.pop_front() {
            let Ok(descriptor) = resolve_beneath(&self.0, &folder) else { continue };
            let Ok(entries) = proc_path(&descriptor).read_dir() else { continue };
            for entry in entries.flatten().take(entries_left) {
                entries_left -= 1;
                let name = entry.file_name();
                if name.as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                let Ok(metadata) = entry.metadata() else { continue };
                if metadata.is_file() {
                    files.push((folder.join(name), metadata.len()));
                } else if metadata.is_dir() {
                    folders.push_back(folder.join(name));
                }
            }
        }
        files
    }

    fn open(&self, path: &Path) -> Result<File> {
        let descriptor = resolve_beneath(&self.0, relative_to_home(path)?)?;
        // The type is checked first, because opening a pipe would wait for a writer.
        if !rustix::fs::fstat(&descriptor).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_file()) {
            return Err(invalid_path("is not a regular file"));
        }
        File::open(proc_path(&descriptor))
            .map_err(|error| invalid_path(&format!("cannot be opened: {error}")).caused_by(error))
    }

    fn create(&self, _: Permit, path: &Path) -> Result<Box<dyn IncomingFile>> {
        let path = relative_to_home(path)?;
        let name = path.file_name().ok_or_else(|| invalid_path("must name a file"))?;
        let mut folder = resolve_beneath(&self.0, Path::new(""))?;
        for part in path.parent().into_iter().flatten() {
            // If the folder neither exists nor can be made, the next line reports it.
            let _ = rustix::fs::mkdirat(&folder, part, Mode::RWXU);
            folder = resolve_beneath(&folder, part.as_ref())?;
        }
        match proc_path(&folder).join(name).symlink_metadata() {
            Ok(existing) if !existing.is_file() => {
                return Err(invalid_path("is taken by something other than a regular file"));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(unwritable_path(error)),
            _ => {}
        }
        let file = NamedTempFile::new_in(proc_path(&folder)).map_err(unwritable_path)?;
        Ok(Box::new(PartialFile { file, folder, name: name.into() }))
    }
}

/// A file that is being written under a temporary name. It takes its real name only when it is whole.
struct PartialFile {
    file: NamedTempFile,
    /// It must be dropped after the file, whose path leads through it.
    folder: OwnedFd,
    name: OsString,
}

// These write to the inner file, because the errors of `NamedTempFile` name its path under `/proc`.
impl Write for PartialFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_file_mut().flush()
    }
}

impl IncomingFile for PartialFile {
    fn finish(self: Box<Self>) -> io::Result<()> {
        self.file.persist(proc_path(&self.folder).join(&self.name))?;
        Ok(())
    }
}

/// Makes a path relative to the home folder, and refuses one that would lead out of it.
fn relative_to_home(path: &Path) -> Result<&Path> {
    if path.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(invalid_path("holds a NUL"));
    }
    let relative = path.strip_prefix(HOME).or(path.strip_prefix("~")).unwrap_or(path);
    if !relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(invalid_path(&format!("must lie inside {HOME}, with no \"..\" in it")));
    }
    Ok(relative)
}

/// Has the kernel resolve a path under `folder`, without following a link or entering a mount.
fn resolve_beneath(folder: impl AsFd, relative: &Path) -> Result<OwnedFd> {
    let in_home_only = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS | ResolveFlags::NO_XDEV;
    openat2(folder, Path::new(".").join(relative), PATH_ONLY, Mode::empty(), in_home_only).map_err(|error| {
        let refusal = match error {
            Errno::NOENT | Errno::NOTDIR => Reason::NotFound.because(format!("no such file in {HOME}")),
            Errno::LOOP => invalid_path("leads through a link; name the file itself"),
            Errno::XDEV => invalid_path("lies in a shared folder, which is the owner's"),
            other => invalid_path(&format!("cannot be opened: {other}")),
        };
        refusal.caused_by(error)
    })
}

/// Returns the refusal for a path at which no file can be created.
fn unwritable_path(error: io::Error) -> Refusal {
    invalid_path(&format!("cannot be written: {}", error.kind())).caused_by(error)
}

/// Returns the refusal for a `path` argument that has this problem.
fn invalid_path(problem: &str) -> Refusal {
    Reason::InvalidRequest.because(format!("path {problem}"))
}
