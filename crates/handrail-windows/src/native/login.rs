//! The logon session: whether it is locked, what it is named, and the claim that makes a service its only host.

use handrail_contract::Reason;
use handrail_desktop::{DisplayClaim, Result};
use windows::Win32::Foundation::{ERROR_ALREADY_EXISTS, GetLastError, HANDLE};
use windows::Win32::System::Registry::*;
use windows::Win32::System::RemoteDesktop::*;
use windows::Win32::System::StationsAndDesktops::*;
use windows::Win32::System::Threading::{CreateMutexW, GetCurrentThreadId};
use windows::core::{HSTRING, Owned, PWSTR, w};

use super::error::capture_lost;

/// The claim on this logon session's desktop, held as a named mutex.
///
/// Windows removes the mutex with its last handle, however the process ends.
pub struct WindowsClaim {
    _mutex: std::os::windows::io::OwnedHandle,
}

impl WindowsClaim {
    /// Claims the desktop, or refuses if another service has it.
    pub fn take() -> Result<Self> {
        use std::os::windows::io::{FromRawHandle as _, OwnedHandle};
        let busy = || Reason::DesktopBusy.because("another Handrail service is this display's host");
        // SAFETY: the handle is new, and is ours to close. The last error is read before any other call.
        let (already_existed, _mutex) = unsafe {
            let handle = CreateMutexW(None, false, w!(r"Local\HandrailHost"))
                .map_err(|error| busy().caused_by(error))?;
            (GetLastError() == ERROR_ALREADY_EXISTS, OwnedHandle::from_raw_handle(handle.0))
        };
        if already_existed { Err(busy()) } else { Ok(Self { _mutex }) }
    }
}

impl DisplayClaim for WindowsClaim {
    fn is_held(&self) -> bool {
        true
    }

    fn is_login_seat(&self) -> bool {
        true
    }

    fn keep_awake(&self) -> Result<()> {
        Err(Reason::UnsupportedPlatform.because("a Windows desktop is never unattended"))
    }
}

/// Whether this thread's desktop is the one that receives input.
///
/// It is not while the secure desktop or a screen saver shows, nor in a service's or an SSH login's session. Windows
/// then drops Handrail's input, and says that every key is up.
pub fn has_input_desktop() -> bool {
    // SAFETY: the handle is new, and is ours to close.
    let input = unsafe {
        OpenInputDesktop(Default::default(), false, DESKTOP_READOBJECTS).map(|desktop| Owned::new(desktop))
    };
    // SAFETY: it takes only a number, and the handle needs no closing.
    let own = unsafe { GetThreadDesktop(GetCurrentThreadId()) };
    // Opening the input desktop fails when it is the secure one, so a failure is an answer.
    let Some(input_name) = input.ok().and_then(|desktop| desktop_name(*desktop)) else { return false };
    own.ok().and_then(desktop_name) == Some(input_name)
}

/// Returns a desktop's name, in UTF-16 and padded with zeros.
fn desktop_name(desktop: HDESK) -> Option<[u16; 128]> {
    let mut name = [0u16; 128];
    // SAFETY: the buffer has the size that is given.
    unsafe {
        GetUserObjectInformationW(HANDLE(desktop.0), UOI_NAME, Some(name.as_mut_ptr().cast()), 256, None)
    }
    .ok()?;
    Some(name)
}

/// Whether the session is locked or disconnected, or another desktop receives input.
///
/// The lock screen's picture shows on the ordinary desktop, so the session's state is checked too.
pub(crate) fn is_locked() -> bool {
    let session = session_info();
    !has_input_desktop()
        || session.is_some_and(|info| {
            info.SessionFlags == WTS_SESSIONSTATE_LOCK as i32 || info.SessionState != WTSActive
        })
}

/// Returns the state of this logon session, or `None` if the system does not report it.
fn session_info() -> Option<WTSINFOEX_LEVEL1_W> {
    let mut answer = PWSTR::null();
    let mut size = 0;
    // SAFETY: the answer is a `WTSINFOEXW`, whose only level is 1, and it is ours to free.
    unsafe {
        WTSQuerySessionInformationW(None, WTS_CURRENT_SESSION, WTSSessionInfoEx, &mut answer, &mut size)
            .ok()?;
        let session = answer.0.cast::<WTSINFOEXW>().read_unaligned().Data.WTSInfoExLevel1;
        WTSFreeMemory(answer.0.cast());
        Some(session)
    }
}

/// Whether this process runs as an administrator, above the shell of its own login.
pub fn is_elevated_login() -> bool {
    // SAFETY: it takes nothing.
    unsafe { windows::Win32::UI::Shell::IsUserAnAdmin() }.as_bool()
}

/// Returns the name of this login, which becomes `fresh_name` if it has none yet.
///
/// The name is stored under a volatile key, which Windows drops when the user's last session ends, and at every boot.
pub(crate) fn instance(fresh_name: &str) -> Result<String> {
    let mut session = 0;
    let mut key = Owned::<HKEY>::default();
    let mut stored = [0u16; 64];
    let mut size = 128;
    let fresh: Vec<u16> = fresh_name.encode_utf16().chain([0]).collect();
    // SAFETY: each buffer has the size that is given, and the key is ours to close.
    unsafe {
        ProcessIdToSessionId(std::process::id(), &mut session).map_err(capture_lost)?;
        let path = w!(r"Software\HandrailLogin");
        let value = HSTRING::from(session.to_string());
        let access = KEY_QUERY_VALUE | KEY_SET_VALUE;
        RegCreateKeyExW(
            HKEY_CURRENT_USER,
            path,
            None,
            None,
            REG_OPTION_VOLATILE,
            access,
            None,
            &mut *key,
            None,
        )
        .ok()
        .map_err(capture_lost)?;
        if RegGetValueW(
            *key,
            None,
            &value,
            RRF_RT_REG_SZ,
            None,
            Some(stored.as_mut_ptr().cast()),
            Some(&mut size),
        )
        .is_ok()
        {
            return Ok(String::from_utf16_lossy(&stored).trim_end_matches('\0').into());
        }
        RegSetKeyValueW(*key, None, &value, REG_SZ.0, Some(fresh.as_ptr().cast()), 2 * fresh.len() as u32)
            .ok()
            .map_err(capture_lost)?;
    }
    Ok(fresh_name.into())
}
