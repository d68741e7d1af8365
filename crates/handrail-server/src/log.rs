//! The service's log file, which outlives restarts and is rotated by size.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const FILE_NAME: &str = "service.log";
const MAX_BYTES: u64 = 1 << 20;
const ROTATED_FILES: u32 = 3;
const THROTTLE_INTERVAL: Duration = Duration::from_secs(60);

/// `service.log` in the state folder, open for appending. Each write goes straight to the file.
///
/// At 1 MiB its content moves to `service.log.1`, and older content on to `.2` and `.3`. The file is copied and
/// truncated, not renamed, because the service and its guardians may hold it open as their standard error.
pub struct LogFile {
    path: PathBuf,
    max_bytes: u64,
    file: Mutex<File>,
}

impl LogFile {
    /// Opens or creates the log in the state folder. Only the holder of the service's lock may do this.
    pub fn open(state_folder: &Path) -> io::Result<Self> {
        let path = state_folder.join(FILE_NAME);
        let mut options = File::options();
        options.create(true).read(true).append(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = Mutex::new(options.open(&path)?);
        Ok(Self { path, max_bytes: MAX_BYTES, file })
    }

    /// Returns another handle that appends to the log, also after a rotation.
    pub fn duplicate_handle(&self) -> io::Result<File> {
        self.file.lock().try_clone()
    }

    /// Appends a line, first rotating the log if the line would not fit.
    fn append(&self, line: &[u8]) -> io::Result<()> {
        let mut file = self.file.lock();
        // The size is asked for each time, because other processes append too.
        let size = file.metadata()?.len();
        if size > 0 && size + line.len() as u64 > self.max_bytes {
            match self.rotate() {
                // Someone has deleted the log, so there is nothing to keep.
                Err(error) if error.kind() == ErrorKind::NotFound => file.set_len(0)?,
                result => result?,
            }
        }
        file.write_all(line)
    }

    /// Moves the log's content to the first rotated file, and drops the oldest one.
    fn rotate(&self) -> io::Result<()> {
        let rotated = |number: u32| self.path.with_extension(format!("log.{number}"));
        // The copy comes first, so that on a full disk the rotation fails before it has dropped anything.
        let copy = self.path.with_extension("log.tmp");
        if let Err(error) = fs::copy(&self.path, &copy) {
            // The next rotation overwrites a partial copy that stays.
            let _ = fs::remove_file(&copy);
            return Err(error);
        }
        for number in (1..ROTATED_FILES).rev() {
            if rotated(number).exists() {
                fs::rename(rotated(number), rotated(number + 1))?;
            }
        }
        fs::rename(&copy, rotated(1))?;
        // On Windows a handle that is open for appending cannot truncate.
        File::options().write(true).open(&self.path)?.set_len(0)
    }
}

impl Write for &LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // A line that cannot be written, as on a full disk, is dropped. There is nowhere to report that.
        let _ = self.append(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Limits a message to once a minute, so that a stranger who can provoke it cannot flood the log.
#[derive(Default)]
pub(crate) struct LogThrottle {
    last_allowed: Option<Instant>,
}

impl LogThrottle {
    /// Returns whether the message may be logged at this moment.
    pub fn allow(&mut self) -> bool {
        if self.last_allowed.is_some_and(|last| last.elapsed() < THROTTLE_INTERVAL) {
            return false;
        }
        self.last_allowed = Some(Instant::now());
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(folder: &Path, name: &str) -> String {
        fs::read_to_string(folder.join(name)).unwrap()
    }

    #[test]
    fn a_restart_appends_to_the_same_private_file() {
        let folder = tempfile::tempdir().unwrap();
        for line in ["first\n", "second\n"] {
            (&LogFile::open(folder.path()).unwrap()).write_all(line.as_bytes()).unwrap();
        }
        assert_eq!(read(folder.path(), "service.log"), "first\nsecond\n");
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt as _;
            assert_eq!(folder.path().join("service.log").metadata().unwrap().mode() & 0o777, 0o600);
        }
    }

    #[test]
    fn rotation_keeps_three_files_and_other_handles_follow_the_log() {
        let folder = tempfile::tempdir().unwrap();
        let log = LogFile { max_bytes: 4, ..LogFile::open(folder.path()).unwrap() };
        let mut standard_error = log.duplicate_handle().unwrap();
        for number in 1..=9 {
            (&log).write_all(format!("{number}\n").as_bytes()).unwrap();
        }
        standard_error.write_all(b"panic\n").unwrap();
        assert_eq!(read(folder.path(), "service.log"), "9\npanic\n");
        assert_eq!(read(folder.path(), "service.log.1"), "7\n8\n");
        assert_eq!(read(folder.path(), "service.log.2"), "5\n6\n");
        assert_eq!(read(folder.path(), "service.log.3"), "3\n4\n");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
    }

    #[test]
    fn a_rotation_that_fails_loses_only_the_new_line() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("service.log.tmp")).unwrap();
        let log = LogFile { max_bytes: 4, ..LogFile::open(folder.path()).unwrap() };
        (&log).write_all(b"old\n").unwrap();
        (&log).write_all(b"new\n").unwrap();
        assert_eq!(read(folder.path(), "service.log"), "old\n");
    }

    #[test]
    fn a_throttled_message_is_logged_once() {
        let mut throttle = LogThrottle::default();
        assert!(throttle.allow());
        assert!(!throttle.allow());
    }
}
