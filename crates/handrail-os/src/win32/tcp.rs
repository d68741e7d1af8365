//! Finds the process at the other end of a local TCP connection.

use std::net::{IpAddr, SocketAddr};

use windows::Win32::NetworkManagement::IpHelper::{
    GetExtendedTcpTable, MIB_TCP6ROW_OWNER_PID, MIB_TCPROW_OWNER_PID, TCP_TABLE_OWNER_PID_CONNECTIONS,
};

use crate::types::TcpPeer;

const AF_INET: u32 = 2;
const AF_INET6: u32 = 23;

/// Finds the local program at the other end of a TCP connection. Returns `None` if there is none on this machine.
pub fn tcp_peer(theirs: SocketAddr, ours: SocketAddr) -> Option<TcpPeer> {
    // Addresses and ports are in the network's byte order.
    let endpoint = |address: IpAddr, port: u32| (address.to_canonical(), u16::from_be(port as u16));
    // SAFETY: each family goes with its own type of row.
    let ipv4 = unsafe { connection_table::<MIB_TCPROW_OWNER_PID>(AF_INET) };
    // SAFETY: each family goes with its own type of row.
    let ipv6 = unsafe { connection_table::<MIB_TCP6ROW_OWNER_PID>(AF_INET6) };
    let ipv4 = ipv4.into_iter().map(|row| {
        let [local, remote] = [row.dwLocalAddr, row.dwRemoteAddr].map(|address| address.to_ne_bytes().into());
        ([endpoint(local, row.dwLocalPort), endpoint(remote, row.dwRemotePort)], row.dwOwningPid)
    });
    let ipv6 = ipv6.into_iter().map(|row| {
        (
            [
                endpoint(row.ucLocalAddr.into(), row.dwLocalPort),
                endpoint(row.ucRemoteAddr.into(), row.dwRemotePort),
            ],
            row.dwOwningPid,
        )
    });
    let wanted = [theirs, ours].map(|address| (address.ip().to_canonical(), address.port()));
    let pid = ipv4.chain(ipv6).find(|(ends, _)| *ends == wanted)?.1 as i32;
    Some(TcpPeer { is_own_user: super::tokens::is_own_user(pid), pid: Some(pid) })
}

/// Lists this machine's TCP connections of one address family. The list is empty if it cannot be read.
///
/// # Safety
/// `Row` is the owner-pid row of `family`.
unsafe fn connection_table<Row: Copy>(family: u32) -> Vec<Row> {
    let mut size = 0;
    // SAFETY: the buffer has `size` bytes. The table is a count, and then that many rows, aligned as words.
    unsafe {
        GetExtendedTcpTable(None, &mut size, false, family, TCP_TABLE_OWNER_PID_CONNECTIONS, 0);
        // With room for connections that are made meanwhile.
        let mut table = vec![0u32; size as usize / 2 + 4_096];
        size = size_of_val(&table[..]) as u32;
        match GetExtendedTcpTable(
            Some(table.as_mut_ptr().cast()),
            &mut size,
            false,
            family,
            TCP_TABLE_OWNER_PID_CONNECTIONS,
            0,
        ) {
            0 => std::slice::from_raw_parts(table[1..].as_ptr().cast::<Row>(), table[0] as usize).to_vec(),
            _ => Vec::new(),
        }
    }
}
