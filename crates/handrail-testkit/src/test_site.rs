//! A web site on loopback, which records what is submitted to it.

use std::sync::{Arc, mpsc};

use tiny_http::{Header, Request, Response, Server};

use crate::waiting::TIMEOUT;

/// A web site on loopback that serves some fixed pages, and records every other request.
pub struct TestSite {
    pub port: u16,
    server: Arc<Server>,
    received: mpsc::Receiver<String>,
}

impl TestSite {
    /// Serves these pages, each a path and its HTML, on a free port of `address`.
    ///
    /// Any other request is recorded, and answered with a page titled Received.
    pub fn serve(address: &str, pages: Vec<(&'static str, String)>) -> Self {
        let server = Arc::new(Server::http(format!("{address}:0")).unwrap());
        let (recorder, received) = mpsc::channel();
        let serving = server.clone();
        std::thread::spawn(move || {
            for request in serving.incoming_requests() {
                if request.url() != "/favicon.ico" {
                    respond(request, &pages, &recorder);
                }
            }
        });
        Self { port: server.server_addr().to_ip().unwrap().port(), server, received }
    }

    /// Waits for the next recorded request, and returns its path, followed by a space and its body if it has one.
    pub fn received(&self) -> String {
        self.received.recv_timeout(TIMEOUT).expect("the site gets a request")
    }
}

/// Answers one request, and records it unless it is for one of the pages.
fn respond(mut request: Request, pages: &[(&str, String)], recorder: &mpsc::Sender<String>) {
    let html = match pages.iter().find(|(path, _)| *path == request.url()) {
        Some((_, html)) => html.as_str(),
        None => {
            let body = std::io::read_to_string(request.as_reader()).unwrap();
            // The test may have ended.
            let _ = recorder.send(format!("{} {body}", request.url()).trim().to_owned());
            "<title>Received</title>"
        }
    };
    let content_type = Header::from_bytes("Content-Type", "text/html; charset=utf-8").unwrap();
    // The client may have gone.
    let _ = request.respond(Response::from_string(html).with_header(content_type));
}

impl Drop for TestSite {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
