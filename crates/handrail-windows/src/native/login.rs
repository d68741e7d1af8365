//! The logon session: its lock, its name, and its one host.

use handrail_contract::Reason;
use handrail_desktop::{DisplayClaim, Result};
use windows::Win32::Foundation::{ERROR_ALREADY_EXISTS, GetLastError, HANDLE};
use windows::Win32::System::HandleTable::*;
use windows::Win32::System::RemoteDesktop::*;
use windows::Win32::System::StationsAndDesktops::*;
use windows::Win32::System::Threading::{CreateMutexW, GetCurrentThreadId};
use windows::core::{HSTRING, Owned, PWSTR, w};

use super::lost;

/// A named object of this session's, which goes when its last handle does, however the process ends.
pub struct WindowsClaim {
    _held: std::os::windows::io::OwnedHandle,
}

impl WindowsClaim {
    pub fn take() -> Result<Self> {
        use std::os::windows::io::{FromRawHandle as _, OwnedHandle};
        let busy = || Reason::DesktopBusy.because("another Handrail service is this display's host");
        // SAFETY: the handle is new, and is ours to close. The last error is read before any other call.
        let (was_there, _held) = unsafe {
            let handle = CreateMutexW(None, false, w!(r"Local\HandrailHost")).map_err(|_| busy())?;
            (GetLastError() == ERROR_ALREADY_EXISTS, OwnedHandle::from_raw_handle(handle.0))
        };
        if was_there { Err(busy()) } else { Ok(Self { _held }) }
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

/// False on the secure desktop, under a screen saver, and in a service's or an SSH login's session. Windows then
/// drops our input, and says that every key is up.
pub fn has_input_desktop() -> bool {
    let name_of = |desktop: HDESK| {
        let mut name = [0u16; 128];
        // SAFETY: the buffer has the size that is given.
        unsafe {
            GetUserObjectInformationW(HANDLE(desktop.0), UOI_NAME, Some(name.as_mut_ptr().cast()), 256, None)
        }
        .ok()?;
        Some(name)
    };
    // SAFETY: the first handle is ours to close, and the second needs no closing.
    let (input, own) = unsafe {
        let input = OpenInputDesktop(Default::default(), false, DESKTOP_READOBJECTS).map(|it| Owned::new(it));
        (input, GetThreadDesktop(GetCurrentThreadId()))
    };
    input.ok().and_then(|it| name_of(*it)).is_some_and(|name| own.ok().and_then(name_of) == Some(name))
}

/// The lock screen's picture shows on the ordinary desktop, so the session is asked too.
pub(crate) fn is_locked() -> bool {
    let (mut answer, mut size) = (PWSTR::null(), 0);
    // SAFETY: the answer is a `WTSINFOEXW`, whose only level is 1, and it is ours to free.
    let session = unsafe {
        WTSQuerySessionInformationW(None, WTS_CURRENT_SESSION, WTSSessionInfoEx, &mut answer, &mut size)
            .ok()
            .map(|()| {
                let session = answer.0.cast::<WTSINFOEXW>().read_unaligned().Data.WTSInfoExLevel1;
                WTSFreeMemory(answer.0.cast());
                session
            })
    };
    !has_input_desktop()
        || session
            .is_some_and(|it| it.SessionFlags == WTS_SESSIONSTATE_LOCK as i32 || it.SessionState != WTSActive)
}

/// Whether this process runs as an administrator, above the shell of its own login.
pub fn is_elevated_login() -> bool {
    // SAFETY: it takes nothing.
    unsafe { windows::Win32::UI::Shell::IsUserAnAdmin() }.as_bool()
}

/// Kept under a volatile key, which Windows drops when the user's last session ends, and at every boot.
pub(crate) fn instance(fresh_name: &str) -> Result<String> {
    let (mut session, mut key, mut kept, mut size) = (0, Owned::<HKEY>::default(), [0u16; 64], 128);
    let fresh: Vec<u16> = fresh_name.encode_utf16().chain([0]).collect();
    // SAFETY: each buffer has the size that is given, and the key is ours to close.
    unsafe {
        ProcessIdToSessionId(std::process::id(), &mut session).map_err(lost)?;
        let (place, value) = (w!(r"Software\HandrailLogin"), HSTRING::from(session.to_string()));
        let access = KEY_QUERY_VALUE | KEY_SET_VALUE;
        RegCreateKeyExW(
            HKEY_CURRENT_USER,
            place,
            None,
            None,
            REG_OPTION_VOLATILE,
            access,
            None,
            &mut *key,
            None,
        )
        .ok()
        .map_err(lost)?;
        if RegGetValueW(
            *key,
            None,
            &value,
            RRF_RT_REG_SZ,
            None,
            Some(kept.as_mut_ptr().cast()),
            Some(&mut size),
        )
        .is_ok()
        {
            return Ok(String::from_utf16_lossy(&kept).trim_end_matches('\0').into());
        }
        RegSetKeyValueW(*key, None, &value, REG_SZ.0, Some(fresh.as_ptr().cast()), 2 * fresh.len() as u32)
            .ok()
            .map_err(lost)?;
    }
    Ok(fresh_name.into())
}
