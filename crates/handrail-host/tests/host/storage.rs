//! A locked, damaged, copied or ageing database, and a service that has crashed.

use std::fs;
use std::path::{Path, PathBuf};

use handrail_contract::{Reason, Reply, SessionState};
use handrail_core::Token;
use rusqlite::Connection;
use serde_json::json;

use crate::support::agent::{Agent, receipt, session_id, succeeded};
use crate::support::editor::typed;
use crate::support::host::{TestHome, TestHost, interrupt_typing};

/// Returns the path of a home's database.
fn database_of(home: &TestHome) -> PathBuf {
    home.home.state.join("handrail.db")
}

/// Returns whether Handrail is enabled in the database at this path.
fn is_enabled_in(database: &Path) -> bool {
    Connection::open(database).unwrap().query_row("SELECT enabled FROM switch", [], |row| row.get(0)).unwrap()
}

#[test]
fn with_the_database_locked_stop_reports_a_clean_display_and_is_saved_later() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let other_process = Connection::open(database_of(&host.home)).unwrap();
    let host_ref = &host;
    interrupt_typing(&host, &host.screen, &started, move || {
        other_process.execute_batch("BEGIN EXCLUSIVE").unwrap();
        let status = host_ref.stop_all();
        assert_eq!(status.sessions[0].state, SessionState::Closed);
        assert!(status.warnings.unwrap()[0].contains("a Stop or a Disable is forgotten"));
    });
    assert_eq!(typed(&host.screen), "abc");
    assert_eq!(host.restart().try_start(json!({})).reason, Some(Reason::UserStopped));
}

#[test]
fn a_disable_that_cannot_be_saved_holds_and_says_so() {
    let host = TestHost::attended();
    let other_process = Connection::open(database_of(&host.home)).unwrap();
    other_process.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let refusal = host.host.owner.set_enabled(false).unwrap_err();
    assert!(refusal.detail.unwrap().starts_with("Handrail is disabled, but that could not be saved"));
    assert_eq!(host.try_start(json!({})).reason, Some(Reason::Disabled));
    assert!(host.host.owner.status().save_error.unwrap().contains("locked"));
    drop(other_process);
    assert_eq!(host.restart().try_start(json!({})).reason, Some(Reason::Disabled));
}

#[test]
fn a_backup_while_running_and_a_plain_copy_after_a_shutdown_are_both_whole() {
    let host = TestHost::attended();
    let folder = tempfile::tempdir().unwrap();
    let [backup, copy] = ["backup.db", "copy.db"].map(|name| folder.path().join(name));
    host.host.owner.set_enabled(false).unwrap();

    handrail_host::back_up(&host.home.home, &backup).unwrap();
    assert!(!is_enabled_in(&backup));
    assert!(handrail_host::back_up(&host.home.home, &backup).unwrap_err().detail.unwrap().contains("exists"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

    host.host.shut_down();
    fs::copy(database_of(&host.home), &copy).unwrap();
    assert!(!is_enabled_in(&copy));
}

#[test]
fn a_damaged_database_is_named_and_kept_and_handrail_comes_up_disabled() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.truncate(6_000),
        |bytes| bytes[..100].fill(7),
        |bytes| bytes[4096..].fill(7),
    ];
    let healthy = TestHost::attended();
    healthy.host.shut_down();
    for damage in damages {
        let mut bytes = fs::read(database_of(&healthy.home)).unwrap();
        damage(&mut bytes);
        let home = TestHome::new();
        fs::write(database_of(&home), &bytes).unwrap();
        assert!(handrail_host::check_storage(&home.home).unwrap_err().detail.unwrap().contains("is damaged"));

        let host = TestHost::attended_in(home);
        assert_eq!(host.try_start(json!({})).reason, Some(Reason::Disabled));
        assert!(host.host.owner.status().warnings.unwrap()[0].contains("set aside"));
        let kept = handrail_store::damage::last_set_aside(&host.home.home.state).unwrap();
        assert!(fs::read(kept).unwrap() == bytes);
        host.host.owner.set_enabled(true).unwrap();
        host.start_isolated();
    }
}

#[test]
fn status_reports_a_crash_and_no_orderly_end() {
    let host = TestHost::attended();
    assert!(host.successor_after_crash().host.owner.status().warnings.unwrap()[0].contains("crashed"));
    assert_eq!(host.restart().host.owner.status().warnings, None);
}

/// Runs a session that types and exports a file, and has the owner stop it. Returns its first reply and the export's path.
fn run_stopped_session(host: &TestHost) -> (Reply, String) {
    host.resume_all();
    let started = host.start_isolated();
    succeeded(host.type_text(&started, "once"));
    fs::write(host.platform.home_folder(host.platform.isolated_count() - 1).join("note"), "text").unwrap();
    let exported = succeeded(host.export(&started, "note")).file.unwrap().path;
    host.host.owner.stop(&Token::owner(), Some(&session_id(&started))).unwrap();
    (started, exported)
}

#[test]
fn retention_deletes_only_what_is_old_and_resolved_and_lifts_no_stop() {
    let host = TestHost::attended();
    let [old, recent, unresolved, from_first_release] = [(); 4].map(|()| run_stopped_session(&host));
    host.host.shut_down();
    let database = Connection::open(database_of(&host.home)).unwrap();
    let change = |sql: &str, session: &(Reply, String)| database.execute(sql, [&session.0.session]).unwrap();
    for session in [&old, &unresolved] {
        change(
            "UPDATE sessions SET record = json_set(record, '$.closed_at', '2001-01-01') WHERE id = ?1",
            session,
        );
    }
    change("UPDATE acts SET receipt = NULL WHERE session = ?1", &unresolved);
    change(
        "UPDATE sessions SET record = json_remove(record, '$.closed_at') WHERE id = ?1",
        &from_first_release,
    );
    change(
        "UPDATE audit SET entry = json_set(entry, '$.at', '2001-01-01') WHERE session = ?1",
        &from_first_release,
    );
    let is_kept = |host: &TestHost, (started, exported): &(Reply, String)| {
        host.host.owner.audit(None, 1).unwrap();
        let is_duplicate = receipt(&host.type_text(started, "once")).duplicate;
        assert_eq!(Path::new(exported).exists(), is_duplicate);
        is_duplicate
    };

    let host = host.restart();
    assert_eq!(
        [&old, &recent, &unresolved, &from_first_release].map(|it| is_kept(&host, it)),
        [false, true, true, true]
    );
    assert_eq!(typed(&host.platform.isolated(0)), "once");

    host.home.configure("[retention]\ndays = 30");
    let host = host.restart();
    assert_eq!([&recent, &unresolved, &from_first_release].map(|it| is_kept(&host, it)), [true, true, false]);
    assert_eq!(host.try_start(json!({})).reason, Some(Reason::UserStopped));
}

#[test]
fn handrail_comes_up_disabled_when_its_database_has_been_removed() {
    let host = TestHost::attended();
    host.host.shut_down();
    fs::remove_file(database_of(&host.home)).unwrap();
    assert_eq!(host.successor_after_crash().try_start(json!({})).reason, Some(Reason::Disabled));
}
