//! Finds which user a process runs as, and makes security descriptors that admit only this user.

use windows::Win32::Foundation::{HANDLE, HLOCAL};
use windows::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows::Win32::Security::*;
use windows::Win32::System::Threading::OpenProcessToken;
use windows::core::{HSTRING, Owned, PWSTR, Result};

use super::process::open_process;

/// Returns a SID in its text form, `S-1-…`.
///
/// # Safety
/// `sid` points to a whole SID.
pub(super) unsafe fn sid_to_string(sid: PSID) -> Result<String> {
    let mut text = PWSTR::null();
    // SAFETY: the text ends in a NUL, and is ours to free.
    unsafe {
        ConvertSidToStringSidW(sid, &mut text)?;
        let _freed = Owned::new(HLOCAL(text.0.cast()));
        Ok(String::from_utf16_lossy(text.as_wide()))
    }
}

/// Reads a SID from a process's access token. It is for the two classes whose structure starts with a pointer to a SID.
fn read_token_sid(pid: i32, class: TOKEN_INFORMATION_CLASS) -> Result<String> {
    let process = open_process(pid, Default::default())?;
    let mut token = Owned::<HANDLE>::default();
    let mut buffer = [0usize; 32];
    // SAFETY: the buffer is aligned for a pointer, has room for the longest SID, and outlives its use.
    unsafe {
        OpenProcessToken(*process, TOKEN_QUERY, &mut *token)?;
        GetTokenInformation(
            *token,
            class,
            Some(buffer.as_mut_ptr().cast()),
            size_of_val(&buffer) as u32,
            &mut 0,
        )?;
        sid_to_string(buffer.as_ptr().cast::<SID_AND_ATTRIBUTES>().read().Sid)
    }
}

/// Returns the SID of the user that this process runs as.
pub(super) fn own_user_sid() -> Result<String> {
    read_token_sid(std::process::id() as i32, TokenUser)
}

/// Whether a process runs as the same user as this one. One that cannot be inspected does not.
pub(super) fn is_own_user(pid: i32) -> bool {
    read_token_sid(pid, TokenUser).is_ok_and(|user| Ok(user) == own_user_sid())
}

/// Whether a process has a higher integrity level than this one, or cannot be inspected.
///
/// Windows silently drops input that is sent to such a process.
pub fn is_elevated_above_us(pid: i32) -> bool {
    let integrity_level =
        |pid| read_token_sid(pid, TokenIntegrityLevel).ok()?.rsplit('-').next()?.parse::<u32>().ok();
    integrity_level(pid).is_none_or(|theirs| Some(theirs) > integrity_level(std::process::id() as i32))
}

/// Calls `make` with security attributes that admit only this user and the system. Whatever is created inside inherits
/// them.
pub(super) fn with_private_attributes<T>(
    make: impl FnOnce(&mut SECURITY_ATTRIBUTES) -> std::io::Result<T>,
) -> std::io::Result<T> {
    let user = own_user_sid()?;
    let mut descriptor = PSECURITY_DESCRIPTOR::default();
    let text = HSTRING::from(format!("O:{user}D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)"));
    // SAFETY: the descriptor is ours to free, which happens after `make`.
    let _freed = unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(&text, SDDL_REVISION_1, &mut descriptor, None)?;
        Owned::new(HLOCAL(descriptor.0))
    };
    let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
    make(&mut SECURITY_ATTRIBUTES {
        nLength: length,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: false.into(),
    })
}
