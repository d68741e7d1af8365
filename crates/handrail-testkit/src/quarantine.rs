//! A real quarantine, for the tests of recovery.

use serde_json::json;

use crate::http_client::HttpClient;
use crate::instance::Instance;
use crate::probe::Probe;
use crate::x_server::XServer;

/// A session that is quarantined, because its service and guardian were killed in a drag on the owner's screen.
pub struct QuarantinedSession {
    pub instance: Instance,
    /// A client with the session's own token, which is an admin's.
    pub api: HttpClient,
    /// The session's id.
    pub session: String,
    x_server: XServer,
    _probe: Probe,
}

impl QuarantinedSession {
    /// A `record_edit` that removes the identity of the session's display and processes.
    pub const WITHOUT_IDENTITY: &str =
        "json_set(json_remove(record, '$.display'), '$.processes', json('[]'))";

    /// Starts a drag, kills the service and the guardian, and starts a new service.
    ///
    /// `record_edit`, unless empty, is SQL for what the session's `record` becomes before the new service starts.
    pub fn create(instance: Instance, record_edit: &str) -> Self {
        let mut instance = instance.with_serve_flags(&["--listen", "0"]).with_attached_desktop();
        let x_server = instance.desktop().x_server();
        let mut probe = instance.desktop().open_probe();
        let agent = instance.http_client("own", &["admin"]).start(json!({"desktop": "attached"}));
        let _call = agent.begin_shift_drag(&mut probe);
        instance.kill_service_and_guardian();
        if !record_edit.is_empty() {
            let database = rusqlite::Connection::open(instance.home.join("handrail.db")).unwrap();
            database.execute(&format!("UPDATE sessions SET record = {record_edit}"), []).unwrap();
        }
        instance.serve_attached_desktop();
        let api = HttpClient::new(&instance.url, &agent.api.token);
        Self { instance, api, session: agent.session, x_server, _probe: probe }
    }

    /// Returns how many keys and buttons the X server says are down.
    pub fn held_count(&self) -> usize {
        self.x_server.held_count() as usize
    }
}
