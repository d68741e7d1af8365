//! Finding a Flatpak application on the accessibility bus, which it reaches only through a proxy.
//!
//! The bus gives the proxy's pid, and not the application's. The two are started in one control group.

use std::fs;

/// Whether `proxy` is a D-Bus proxy in the control group of the process `app`.
///
/// Without systemd, other programs share that group. The caller still matches a tree with its window, by place or title.
pub(crate) fn is_proxy_of(proxy: u32, app: u32) -> bool {
    let read = |pid: u32, file: &str| fs::read_to_string(format!("/proc/{pid}/{file}")).ok();
    read(proxy, "comm").is_some_and(|name| name.trim_end() == "xdg-dbus-proxy")
        && read(proxy, "cgroup").is_some_and(|group| Some(group) == read(app, "cgroup"))
}
