//! A TCP relay that stands for the network between a lender and its hub.

use std::io::{Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use handrail_testkit::HttpClient;

/// A TCP relay on loopback, which counts the bytes that pass and can delay them.
pub struct Relay {
    pub port: u16,
    link: Arc<LinkState>,
}

/// The delay and the byte count that all of a relay's connections share.
#[derive(Default)]
struct LinkState {
    delay_ms: AtomicU64,
    bytes: AtomicUsize,
}

impl Relay {
    /// Listens on a free port, and relays each connection to this client's server.
    pub fn start(hub: HttpClient) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), link: Arc::default() };
        let link = relay.link.clone();
        std::thread::spawn(move || {
            for lender in listener.incoming().flatten() {
                let hub = hub.connect();
                forward(lender.try_clone().unwrap(), hub.try_clone().unwrap(), link.clone());
                forward(hub, lender, link.clone());
            }
        });
        relay
    }

    /// Sets the delay in each direction, for the bytes that arrive from here on.
    pub fn set_delay_ms(&self, milliseconds: u64) {
        self.link.delay_ms.store(milliseconds, Ordering::Relaxed);
    }

    /// Returns how many bytes have passed, in both directions together.
    pub fn bytes_relayed(&self) -> usize {
        self.link.bytes.load(Ordering::Relaxed)
    }
}

/// Starts the threads that copy one direction of a connection: one reads, and one writes each chunk when it is due.
fn forward(mut from: TcpStream, mut to: TcpStream, link: Arc<LinkState>) {
    let (sender, chunks) = mpsc::channel::<(Instant, Vec<u8>)>();
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        for (due, bytes) in chunks {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            if to.write_all(&bytes).is_err() {
                break;
            }
        }
    });
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            link.bytes.fetch_add(length, Ordering::Relaxed);
            let due = Instant::now() + Duration::from_millis(link.delay_ms.load(Ordering::Relaxed));
            // Once the other end has closed, the rest is discarded.
            let _ = sender.send((due, buffer[..length].into()));
        }
    });
}
