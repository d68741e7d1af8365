use std::io;
use std::mem::MaybeUninit;
use std::net::SocketAddr;

use crate::processes::Facts;
use crate::{TcpPeer, UserFolders};

pub fn boot() -> Option<String> {
    let (mut text, mut length) = ([0u8; 64], 64);
    // SAFETY: the name ends in a NUL, and `length` is the buffer's.
    let status = unsafe {
        libc::sysctlbyname(
            c"kern.bootsessionuuid".as_ptr(),
            text.as_mut_ptr().cast(),
            &mut length,
            std::ptr::null_mut(),
            0,
        )
    };
    (status == 0).then(|| text_in(text))
}

/// `None` if it has ended. A failed inspection is not absence.
pub fn inspect(pid: i32) -> io::Result<Option<Facts>> {
    let (mut info, size) =
        (MaybeUninit::<libc::proc_bsdinfo>::zeroed(), size_of::<libc::proc_bsdinfo>() as i32);
    // SAFETY: the buffer is the structure of this flavour, and `size` is its size.
    if unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), size) } != size {
        let error = io::Error::last_os_error();
        return match error.raw_os_error() {
            Some(libc::ESRCH) => Ok(None),
            Some(libc::EPERM) => inspect_another_user_s(pid).ok_or(error).map(Some),
            _ => Err(error),
        };
    }
    // SAFETY: it holds only numbers, and was filled.
    let info = unsafe { info.assume_init() };
    let (started, name) =
        (info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec, text_in(info.pbi_comm.map(|it| it as u8)));
    Ok(Some(Facts { pid, started, parent: info.pbi_ppid as i32, name })
        .filter(|_| info.pbi_status != libc::SZOMB))
}

/// Its start time is not told. Root's `login` stands between a terminal and its shell, and must not end a lineage.
fn inspect_another_user_s(pid: i32) -> Option<Facts> {
    const PROC_PIDT_SHORTBSDINFO: i32 = 13;
    // `struct proc_bsdshortinfo`: the pid, the parent, the group, the status, 16 bytes of name, and eight more words.
    let mut words = [0u32; 16];
    // SAFETY: the buffer has the size that is given.
    let filled = unsafe { libc::proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, words.as_mut_ptr().cast(), 64) };
    let name = text_in(words[4..8].iter().flat_map(|word| word.to_ne_bytes()));
    (filled == 64).then_some(Facts { pid, started: 0, parent: words[1] as i32, name })
}

/// Only if it is still the one that started then. Whether it worked shows in whether it is gone.
pub fn kill(pid: i32, started: u64) {
    let is_the_one = inspect(pid).ok().flatten().is_some_and(|it| it.started == started);
    let pid = rustix::process::Pid::from_raw(pid).filter(|_| is_the_one);
    let _ = pid.map(|pid| rustix::process::kill_process(pid, rustix::process::Signal::KILL));
}

/// macOS has no public call that names a TCP connection's other process, so every peer counts as another machine's.
pub fn tcp_peer(_theirs: SocketAddr, _ours: SocketAddr) -> Option<TcpPeer> {
    None
}

pub fn user_folders() -> Option<UserFolders> {
    let state = std::env::home_dir()?.join("Library/Application Support/handrail");
    Some(UserFolders { config: state.clone(), state })
}

/// A login has one display, and its processes can reach no other.
pub fn own_display() -> Option<String> {
    Some("desktop".into())
}

/// For the rest of this thread's life.
pub fn yield_to_other_threads() {
    // SAFETY: it takes only numbers.
    unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
}

fn text_in(bytes: impl IntoIterator<Item = u8>) -> String {
    String::from_utf8_lossy(&bytes.into_iter().take_while(|byte| *byte != 0).collect::<Vec<_>>()).into_owned()
}

pub fn display_named(name: &str) -> String {
    name.into()
}
