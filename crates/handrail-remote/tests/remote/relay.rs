//! A relay on loopback between a lender and a test's hub, which the test can cut.

use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::service::TestService;

/// Passes connections on to a hub, for as long as the hub runs.
pub struct Relay {
    pub address: SocketAddr,
    /// Cancelled while the relay is cut.
    cut: Arc<Mutex<CancellationToken>>,
}

impl Relay {
    /// Listens on a free loopback port.
    pub fn to(hub: &TestService) -> Self {
        let listener = hub.runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let relay = Self { address: listener.local_addr().unwrap(), cut: Arc::default() };
        let cut = relay.cut.clone();
        let hub_address = hub.address;
        hub.runtime.spawn(async move {
            while let Ok((lender, _)) = listener.accept().await {
                let cut = cut.lock().clone();
                tokio::spawn(cut.run_until_cancelled_owned(forward(lender, hub_address)));
            }
        });
        relay
    }

    /// Closes every connection, and each new one until [`Self::restore`].
    pub fn cut(&self) {
        self.cut.lock().cancel();
    }

    /// Passes new connections on again.
    pub fn restore(&self) {
        *self.cut.lock() = CancellationToken::new();
    }
}

/// Copies bytes both ways until either end closes.
async fn forward(mut lender: TcpStream, hub: SocketAddr) -> std::io::Result<(u64, u64)> {
    tokio::io::copy_bidirectional(&mut lender, &mut TcpStream::connect(hub).await?).await
}
