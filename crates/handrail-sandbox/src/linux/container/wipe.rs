//! Removes all that a desktop has left in its container: files, their attributes, and System V's shared objects.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt as _;
use std::path::Path;
use std::process::Command;

use rustix::fs::Access;

use crate::linux::paths::HOME;

/// The folders that a desktop writes to. Each must be a mount of its own.
pub(super) const WRITABLE: [&str; 5] = [HOME, "/tmp", "/var/tmp", "/run", "/dev/shm"];
/// The folder of POSIX message queues, which a container engine adds.
const MESSAGE_QUEUES: &str = "/dev/mqueue";
/// The file that Kubernetes adds for a container's last words. Anyone can write to it.
const TERMINATION_LOG: &str = "/dev/termination-log";
/// The files that list System V's objects, each with one line of headings.
const SYSTEM_V_TABLES: [&str; 3] = ["/proc/sysvipc/shm", "/proc/sysvipc/sem", "/proc/sysvipc/msg"];

/// Checks that a desktop can write to the folders that are wiped, and nowhere else. The error says what to change.
pub(super) fn check_mounts() -> Result<(), String> {
    let own = procfs::process::Process::myself();
    let mounts =
        own.and_then(|own| own.mountinfo()).map_err(|error| format!("the mounts cannot be read: {error}"))?;
    for folder in WRITABLE {
        if !mounts.iter().any(|mount| mount.mount_point == Path::new(folder)) || !can_write(folder.as_ref()) {
            return Err(format!(
                "{folder} must be a writable volume of this container's own, such as an emptyDir"
            ));
        }
    }
    let is_in_wiped =
        |path: &Path| WRITABLE.iter().any(|wiped| path.starts_with(wiped) && path != Path::new(wiped));
    if let Some(mount) = mounts.iter().find(|mount| is_in_wiped(&mount.mount_point)) {
        let path = mount.mount_point.display();
        return Err(format!(
            "{path} is mounted in a folder that is emptied after each session. Mount it under /mnt/data"
        ));
    }
    for mount in mounts.iter().filter(|mount| mount.mount_options.contains_key("rw")) {
        let path = &mount.mount_point;
        let is_wiped =
            WRITABLE.iter().chain(&[MESSAGE_QUEUES, TERMINATION_LOG]).any(|wiped| path == Path::new(wiped));
        // The engine's own mounts hold devices, or are for root alone to change.
        let is_engines =
            ["/dev", "/proc", "/sys"].iter().any(|folder| path.starts_with(folder)) || path.is_file();
        let keeps_nothing = is_engines && !(can_write(path) && (path.is_file() || path.is_dir()));
        if !is_wiped && !keeps_nothing {
            return Err(format!(
                "{} must be mounted read-only, or one session could leave files there for the next",
                path.display()
            ));
        }
    }
    Ok(())
}

/// Removes everything that a desktop can have left. No other process may be running.
pub(super) fn remove_everything() -> io::Result<()> {
    for folder in WRITABLE.iter().chain(&[MESSAGE_QUEUES]).map(Path::new).filter(|folder| folder.exists()) {
        empty_folder(folder).map_err(|error| io::Error::other(format!("{}: {error}", folder.display())))?;
    }
    if can_write(TERMINATION_LOG.as_ref()) {
        fs::write(TERMINATION_LOG, "")?;
        remove_attributes(TERMINATION_LOG.as_ref())?;
    }
    if has_system_v_objects()? {
        // Its outcome shows in the tables.
        Command::new("ipcrm").arg("--all").status()?;
        if has_system_v_objects()? {
            return Err(io::Error::other("a shared memory segment, a semaphore or a message queue is left"));
        }
    }
    Ok(())
}

/// Removes all that is in a folder, and the folder's extended attributes.
fn empty_folder(folder: &Path) -> io::Result<()> {
    remove_attributes(folder)?;
    for entry in folder.read_dir()? {
        let entry = entry?;
        let path = entry.path();
        if !entry.file_type()?.is_dir() {
            fs::remove_file(path)?;
        } else if fs::remove_dir_all(&path).is_err() {
            // A program has made a folder read-only, as Go does with its cache, or has nested them without end.
            fs::set_permissions(&path, Permissions::from_mode(0o700))?;
            Command::new("chmod").args(["-R", "u+rwx"]).arg(&path).output()?;
            Command::new("rm").args(["-r", "-f", "--one-file-system"]).arg(&path).output()?;
            if path.exists() {
                return Err(io::ErrorKind::DirectoryNotEmpty.into());
            }
        }
    }
    Ok(())
}

/// Removes the extended attributes that any user who may write to a file can set.
fn remove_attributes(path: &Path) -> io::Result<()> {
    let mut names = vec![0_u8; 1 << 16];
    // A file system without attributes refuses to list them.
    let length = rustix::fs::listxattr(path, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| name.starts_with(b"user.")) {
        rustix::fs::removexattr(path, name)?;
    }
    Ok(())
}

/// Whether any of System V's objects exists.
fn has_system_v_objects() -> io::Result<bool> {
    for table in SYSTEM_V_TABLES.iter().filter(|table| Path::new(table).exists()) {
        if fs::read_to_string(table)?.lines().count() > 1 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether this user may write to a file or a folder.
fn can_write(path: &Path) -> bool {
    rustix::fs::access(path, Access::WRITE_OK).is_ok()
}
