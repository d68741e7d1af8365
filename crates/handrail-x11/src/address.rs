//! Where a display listens, and the cookie that it asks for.

use std::path::PathBuf;

use handrail_contract::Reason;
use handrail_desktop::{DisplayAddress, Result};

/// The name of the only authorisation protocol that is used.
pub(crate) const AUTH_PROTOCOL: &[u8] = b"MIT-MAGIC-COOKIE-1";
/// The address family of an Xauthority entry that is valid on any host.
const FAMILY_WILD: u16 = 0xffff;

/// Returns the path of the display's socket, and refuses a display on another machine.
pub(crate) fn socket_path(address: &DisplayAddress) -> Result<PathBuf> {
    if address.name.starts_with('/') {
        return Ok(address.name.clone().into());
    }
    let Some(number) = display_number(address) else {
        return Err(
            Reason::UnsupportedPlatform.because("the display must be one of this machine's, such as :0")
        );
    };
    Ok(format!("/tmp/.X11-unix/X{number}").into())
}

/// Parses the number out of a local display's name, such as `:0` or `unix:1.0`.
fn display_number(address: &DisplayAddress) -> Option<u32> {
    address.name.trim_start_matches("unix").strip_prefix(':')?.split('.').next()?.parse().ok()
}

/// Reads the display's cookie from its Xauthority file.
///
/// `x11rb` reads only this process's own `XAUTHORITY`, and the one that counts may be a client's. A file that cannot be
/// read is no error here, because many displays ask for no cookie, and the others say so when they refuse.
pub(crate) fn read_cookie(address: &DisplayAddress) -> Option<Vec<u8>> {
    let number = display_number(address)?.to_string();
    let file = address.authority.clone().or_else(|| Some(std::env::home_dir()?.join(".Xauthority")))?;
    let entries = std::fs::read(file).ok()?;
    let system = rustix::system::uname();
    let mut rest = &entries[..];
    loop {
        let family = take_u16(&mut rest)?;
        let host = take_field(&mut rest)?;
        let display = take_field(&mut rest)?;
        let protocol = take_field(&mut rest)?;
        let cookie = take_field(&mut rest)?;
        let is_this_host = family == FAMILY_WILD || host == system.nodename().to_bytes();
        let is_this_display = display.is_empty() || display == number.as_bytes();
        if is_this_host && is_this_display && protocol == AUTH_PROTOCOL {
            return Some(cookie.to_vec());
        }
    }
}

/// Removes a big-endian number from the start of `bytes`, and returns it.
fn take_u16(bytes: &mut &[u8]) -> Option<u16> {
    Some(u16::from_be_bytes(bytes.split_off(..2)?.try_into().ok()?))
}

/// Removes a length-prefixed field from the start of `bytes`, and returns its content.
fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_u16(bytes)?;
    bytes.split_off(..usize::from(length))
}
