//! The login session: its permissions, whether it is locked, and the claim that makes a service its only host.

use std::fs::File;

use handrail_contract::Reason;
use handrail_desktop::{DisplayClaim, Result};
use objc2_application_services::AXIsProcessTrusted;
use objc2_core_foundation::{CFBoolean, CFDictionary, CFRetained, CFString, CFType};
use objc2_core_graphics::{
    CGDisplayIsAsleep, CGMainDisplayID, CGPreflightListenEventAccess, CGPreflightScreenCaptureAccess,
    CGSessionCopyCurrentDictionary,
};

/// A Core Foundation dictionary whose keys are strings.
pub(crate) type Dictionary = CFDictionary<CFString, CFType>;

#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    /// Returns non-zero while any program has secure input on.
    safe fn IsSecureEventInputEnabled() -> u8;
}

/// One of the privacy permissions that Handrail needs from macOS.
pub struct Permission {
    /// Its name in System Settings.
    pub name: &'static str,
    pub purpose: &'static str,
    /// Checks whether it is granted, without showing a prompt.
    pub is_granted: fn() -> bool,
}

/// The permissions that Handrail needs.
pub const PERMISSIONS: [Permission; 3] = [
    Permission {
        name: "Screen Recording",
        purpose: "pictures and window titles",
        is_granted: || CGPreflightScreenCaptureAccess(),
    },
    Permission {
        name: "Accessibility",
        purpose: "trees and semantic actions",
        // SAFETY: it takes nothing.
        is_granted: || unsafe { AXIsProcessTrusted() },
    },
    Permission {
        name: "Input Monitoring",
        purpose: "your Allow, your takeover and the Stop shortcut",
        is_granted: || CGPreflightListenEventAccess(),
    },
];

impl Permission {
    /// Tells the owner how to grant this permission.
    pub fn remedy(&self) -> String {
        format!(
            "{} is needed for {}. In System Settings, under Privacy & Security, give it to the program that starts Handrail, such as Terminal, and restart that program. A running service keeps the permissions of the program that started it, so end that too",
            self.name, self.purpose
        )
    }
}

/// Returns the properties of the graphical login, or `None` if this process runs outside one.
pub(crate) fn session() -> Option<CFRetained<Dictionary>> {
    // SAFETY: its keys are strings.
    CGSessionCopyCurrentDictionary().map(|session| unsafe { CFRetained::cast_unchecked(session) })
}

/// Whether the screen is locked or asleep, or another user has the console.
pub(crate) fn is_locked() -> bool {
    let Some(session) = session() else { return true };
    let read_flag = |key| {
        session.get(&CFString::from_static_str(key))?.downcast_ref::<CFBoolean>().map(CFBoolean::as_bool)
    };
    read_flag("CGSSessionScreenIsLocked") == Some(true)
        || read_flag("kCGSSessionOnConsoleKey") != Some(true)
        || CGDisplayIsAsleep(CGMainDisplayID())
}

/// Refuses while secure input is on, because the tap then receives neither the person's typing nor the Stop shortcut.
pub(crate) fn check_no_secure_input() -> Result<()> {
    // Carbon does not promise that other threads may ask.
    match dispatch2::run_on_main(|_| IsSecureEventInputEnabled()) {
        0 => Ok(()),
        _ => Err(Reason::SecureInput.because("a password field or a terminal has turned secure input on")),
    }
}

/// The claim on this login's desktop, held as a file lock, which the kernel releases if the process dies.
///
/// The file is in the user's own folder, whatever `HANDRAIL_HOME` says.
pub struct MacClaim {
    _lock: File,
}

impl MacClaim {
    /// Claims the desktop, or refuses if a permission is missing or another service has it.
    pub fn take() -> Result<Self> {
        session()
            .ok_or(Reason::PrerequisiteMissing.because("this service runs outside the graphical login"))?;
        if let Some(missing) = PERMISSIONS.iter().find(|permission| !(permission.is_granted)()) {
            return Err(Reason::PrerequisiteMissing.because(missing.remedy()));
        }
        let folder = handrail_os::user_folders().ok_or(Reason::StorageUnavailable)?.state;
        let opened = handrail_os::files::create_private_folder(&folder)
            .and_then(|()| File::create(folder.join("display.lock")));
        let lock = opened.map_err(|error| {
            Reason::StorageUnavailable.because(format!("{}: {error}", folder.display())).caused_by(error)
        })?;
        lock.try_lock().map_err(|error| {
            Reason::DesktopBusy.because("another Handrail service is this display's host").caused_by(error)
        })?;
        Ok(Self { _lock: lock })
    }
}

impl DisplayClaim for MacClaim {
    fn is_held(&self) -> bool {
        true
    }

    fn is_login_seat(&self) -> bool {
        true
    }

    fn keep_awake(&self) -> Result<()> {
        Err(Reason::UnsupportedPlatform.because("a Mac's desktop is never unattended"))
    }
}
