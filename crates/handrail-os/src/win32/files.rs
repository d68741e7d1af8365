//! Creates and checks folders that only their user can access, and detects that a file was replaced.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use windows::Win32::Foundation::HLOCAL;
use windows::Win32::Security::Authorization::{GetNamedSecurityInfoW, SE_FILE_OBJECT};
use windows::Win32::Security::*;
use windows::Win32::Storage::FileSystem::CreateDirectoryW;
use windows::core::{HSTRING, Owned};

use super::tokens::{own_user_sid, sid_to_string, with_private_attributes};

/// The SIDs that may have access to a private folder, beside its user's.
///
/// They are the system and the administrators, who can take any file anyway, and a file's own creator.
const TRUSTED_SIDS: [&str; 3] = ["S-1-5-18", "S-1-5-32-544", "S-1-3-0"];
const ACCESS_DENIED_ACE_TYPE: u8 = 1;

/// What changes when a file is replaced: its length and its modification time.
pub(crate) type FileVersion = (u64, Option<SystemTime>);

/// Returns a file's version, or `None` if it cannot be read.
pub(crate) fn file_version(file: &Path) -> Option<FileVersion> {
    file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

/// Creates a folder and any missing parents, for this user only. A folder that exists stays as it is.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        create_private_folder(parent)?;
    }
    let made = with_private_attributes(|private| {
        // SAFETY: both arguments outlive the call.
        Ok(unsafe { CreateDirectoryW(&HSTRING::from(path), Some(private)) }?)
    });
    // Another process may have been quicker.
    made.or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

/// Returns the reason why other users can access this folder, or `None` if it is private.
pub fn find_privacy_problem(folder: &Path) -> io::Result<Option<&'static str>> {
    const NOT_PRIVATE: Option<&str> = Some("others can get into it; its permissions must name only you");
    let user = own_user_sid()?;
    let is_trusted = |sid: String| sid == user || TRUSTED_SIDS.contains(&&*sid);
    let mut owner = PSID::default();
    let mut list = std::ptr::null_mut();
    let mut descriptor = PSECURITY_DESCRIPTOR::default();
    // SAFETY: the owner, the list and its entries lie in the descriptor, which is freed last. A folder's entries that
    // allow something all hold their SID where `ACCESS_ALLOWED_ACE` does.
    unsafe {
        let name = HSTRING::from(folder);
        let wanted = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
        GetNamedSecurityInfoW(
            &name,
            SE_FILE_OBJECT,
            wanted,
            Some(&mut owner),
            None,
            Some(&mut list),
            None,
            &mut descriptor,
        )
        .ok()?;
        let _freed = Owned::new(HLOCAL(descriptor.0));
        if owner.is_invalid() || !is_trusted(sid_to_string(owner)?) {
            return Ok(Some("it belongs to another user"));
        }
        // No list at all admits everyone.
        let Some(count) = list.as_ref().map(|list| list.AceCount) else { return Ok(NOT_PRIVATE) };
        for index in 0..count {
            let mut entry = std::ptr::null_mut();
            GetAce(list, index.into(), &mut entry)?;
            let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
            // Entries that only its files inherit count too, since a file can be opened without access to its folder.
            if (*entry).Header.AceType != ACCESS_DENIED_ACE_TYPE
                && !is_trusted(sid_to_string(PSID((&raw mut (*entry).SidStart).cast()))?)
            {
                return Ok(NOT_PRIVATE);
            }
        }
    }
    Ok(None)
}
