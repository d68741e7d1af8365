//! Inspects and ends processes, and sets a thread's priority.

use std::io;
use std::path::Path;

use windows::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_INVALID_PARAMETER, FILETIME, HANDLE, WAIT_OBJECT_0,
};
use windows::Win32::System::Threading::*;
use windows::core::{Owned, PWSTR};

use crate::types::ProcessInfo;

/// Returns a constant boot id. Start times on Windows count from 1601, not from the boot, so they need no real one.
pub fn boot_id() -> Option<String> {
    Some("windows".into())
}

/// Opens a process with the right to query it, and any `extra_rights`.
pub(crate) fn open_process(
    pid: i32,
    extra_rights: PROCESS_ACCESS_RIGHTS,
) -> windows::core::Result<Owned<HANDLE>> {
    // SAFETY: the handle is new, and is ours to close.
    unsafe {
        OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | extra_rights, false, pid as u32)
            .map(|handle| Owned::new(handle))
    }
}

/// Looks up a process. Returns `None` if it has ended. An error does not mean that it is gone.
pub fn inspect(pid: i32) -> io::Result<Option<ProcessInfo>> {
    let process = match open_process(pid, PROCESS_SYNCHRONIZE) {
        Err(error) if error.code() == ERROR_INVALID_PARAMETER.into() => return Ok(None),
        // It is the system's, and so none that Handrail has recorded.
        Err(error) if error.code() == ERROR_ACCESS_DENIED.into() => {
            return Ok(Some(ProcessInfo { pid, started: 0, parent: 0, name: String::new() }));
        }
        opened => opened?,
    };
    let mut path = [0; 1_024];
    let mut length = 1_024;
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
    Ok(Some(ProcessInfo {
        pid,
        started: start_time(*process)?,
        parent: basics.InheritedFromUniqueProcessId as i32,
        name,
    }))
}

/// Returns when a process was created, in tenths of a microsecond since 1601.
fn start_time(process: HANDLE) -> windows::core::Result<u64> {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: it writes only to these four.
    unsafe { GetProcessTimes(process, &mut created, &mut exited, &mut kernel, &mut user)? };
    Ok(u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime))
}

/// Kills the process, if it is still the one that started at `started`.
///
/// It reports no failure: the caller checks whether the process is gone.
pub fn kill(pid: i32, started: u64) {
    let Ok(process) = open_process(pid, PROCESS_TERMINATE) else { return };
    if start_time(*process) == Ok(started) {
        // SAFETY: the handle is open.
        let _ = unsafe { TerminateProcess(*process, 1) };
    }
}

/// Lowers the calling thread's priority for the rest of its life. If that fails, the thread just keeps its priority.
pub fn lower_thread_priority() {
    // SAFETY: the handle stands for the calling thread, and needs no closing.
    let _ = unsafe { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL) };
}
