pub mod files;
pub mod lifetime;
pub mod local;
mod tcp;
pub mod tokens;

use std::io;
use std::os::windows::ffi::OsStringExt as _;
use std::path::{Path, PathBuf};

use windows::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_INVALID_PARAMETER, FILETIME, HANDLE, WAIT_OBJECT_0,
};
use windows::Win32::System::Com::CoTaskMemFree;
use windows::Win32::System::Threading::*;
use windows::Win32::UI::Shell::{FOLDERID_LocalAppData, KF_FLAG_DEFAULT, SHGetKnownFolderPath};
use windows::core::{Owned, PWSTR};

pub use self::tcp::tcp_peer;
use crate::UserFolders;
use crate::processes::Facts;

/// Start times count from 1601, not from the boot, so they need nothing beside them.
pub fn boot() -> Option<String> {
    Some("windows".into())
}

pub(crate) fn open_process(pid: i32, more: PROCESS_ACCESS_RIGHTS) -> windows::core::Result<Owned<HANDLE>> {
    // SAFETY: the handle is new, and is ours to close.
    unsafe {
        OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | more, false, pid as u32).map(|it| Owned::new(it))
    }
}

/// `None` if it has ended. A failed inspection is not absence.
pub fn inspect(pid: i32) -> io::Result<Option<Facts>> {
    let process = match open_process(pid, PROCESS_SYNCHRONIZE) {
        Err(error) if error.code() == ERROR_INVALID_PARAMETER.into() => return Ok(None),
        // It is the system's, and so none that Handrail has recorded.
        Err(error) if error.code() == ERROR_ACCESS_DENIED.into() => {
            return Ok(Some(Facts { pid, started: 0, parent: 0, name: String::new() }));
        }
        opened => opened?,
    };
    let (mut path, mut length) = ([0; 1_024], 1_024);
    let mut basics = PROCESS_BASIC_INFORMATION::default();
    // SAFETY: the handle is open, and each buffer has the size that is given.
    unsafe {
        // A process that has ended can be opened for as long as anyone holds a handle to it.
        if WaitForSingleObject(*process, 0) == WAIT_OBJECT_0 {
            return Ok(None);
        }
        if QueryFullProcessImageNameW(*process, PROCESS_NAME_WIN32, PWSTR(path.as_mut_ptr()), &mut length)
            .is_err()
        {
            length = 0;
        }
        use windows::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
        let size = size_of_val(&basics) as u32;
        NtQueryInformationProcess(
            *process,
            ProcessBasicInformation,
            (&raw mut basics).cast(),
            size,
            std::ptr::null_mut(),
        )
        .ok()?;
    }
    let path = String::from_utf16_lossy(&path[..length as usize]);
    let name = Path::new(&path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Some(Facts {
        pid,
        started: start_of(*process)?,
        parent: basics.InheritedFromUniqueProcessId as i32,
        name,
    }))
}

fn start_of(process: HANDLE) -> windows::core::Result<u64> {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: it writes only to these four.
    unsafe { GetProcessTimes(process, &mut created, &mut exited, &mut kernel, &mut user)? };
    Ok(u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime))
}

/// Only if it is still the one that started then. Whether it worked shows in whether it is gone.
pub fn kill(pid: i32, started: u64) {
    if let Some(process) =
        open_process(pid, PROCESS_TERMINATE).ok().filter(|it| start_of(**it) == Ok(started))
    {
        // SAFETY: the handle is open.
        let _ = unsafe { TerminateProcess(*process, 1) };
    }
}

/// From the system, since a client may pass a bare environment.
pub fn user_folders() -> Option<UserFolders> {
    // SAFETY: the text ends in a NUL, and is ours to free.
    let folder = unsafe {
        let text = SHGetKnownFolderPath(&FOLDERID_LocalAppData, KF_FLAG_DEFAULT, None).ok()?;
        let folder = std::ffi::OsString::from_wide(text.as_wide());
        CoTaskMemFree(Some(text.0.cast()));
        folder
    };
    let state = PathBuf::from(folder).join("handrail");
    Some(UserFolders { config: state.clone(), state })
}

/// A login has one display, and its processes can reach no other.
pub fn own_display() -> Option<String> {
    Some("desktop".into())
}

/// For the rest of this thread's life.
pub fn yield_to_other_threads() {
    // SAFETY: the handle stands for the calling thread, and needs no closing.
    let _ = unsafe { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL) };
}

pub fn display_named(name: &str) -> String {
    name.into()
}
