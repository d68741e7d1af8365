//! Uploading, listing and downloading files.

use serde_json::json;

use crate::{new_instance, read_status};

#[test]
fn a_file_goes_in_and_comes_out_whole_and_a_broken_upload_leaves_the_old_one() {
    let instance = new_instance().serving_http(&[]);
    let agent = instance.http_client("agent", &["agent"]).start(json!({}));
    let path = agent.path("files/r%C3%A9sum%C3%A9s/a%20b.bin");
    let content: Vec<u8> = (0..3_000_000u32).map(|index| (index % 251) as u8).collect();
    assert_eq!(agent.api.send("PUT", &path, &content).ok()["file"]["bytes"], content.len());
    let broken = agent.api.begin("PUT", &path, 100, "part");
    broken.shutdown(std::net::Shutdown::Write).unwrap();
    std::io::read_to_string(&broken).unwrap();
    assert_eq!(read_status(&agent.api.begin("PUT", &path, (1 << 30) + 1, "")), 413);

    let fetched = agent.api.get(&path);
    assert!(fetched.bytes == content && fetched.headers["content-disposition"] == "attachment");
    assert_eq!(
        agent.api.get(&agent.path("files")).ok()["files"],
        json!([{"path": "résumés/a b.bin", "bytes": content.len()}])
    );
}

#[test]
fn no_path_leads_out_of_the_home_and_writing_needs_full_access() {
    let instance = new_instance().serving_http(&[]);
    let kept = instance.write("papers/kept.txt", "kept");
    instance.write("home/config.toml", "[isolated]\nshare = [\"../papers\"]");
    let api = instance.http_client("agent", &["agent"]);
    let agent = api.start(json!({"app": "ln -s /etc out"}));
    for path in ["..%2F..%2Fetc%2Fpasswd", "%2Fetc%2Fpasswd", "out/passwd", "shared/papers/kept.txt", "a%00b"]
    {
        let path = agent.path(&format!("files/{path}"));
        api.get(&path).fails(400, "invalid_request");
        api.send("PUT", &path, b"changed").fails(400, "invalid_request");
    }
    assert_eq!(std::fs::read(kept).unwrap(), b"kept");
    api.send("PUT", &api.start(json!({"access": "observe"})).path("files/a"), b"a")
        .fails(403, "access_denied");
}

#[test]
fn a_pause_cuts_a_download_short() {
    const SIZE: usize = 200 << 20;
    let instance = new_instance().serving_http(&[]);
    let agent =
        instance.http_client("agent", &["agent"]).start(json!({"app": format!("truncate -s {SIZE} large")}));
    let mut download = agent.api.begin("GET", &agent.path("files/large"), 0, "");
    assert_eq!(read_status(&download), 200);
    instance.json(&["pause"]);
    assert!(std::io::copy(&mut download, &mut std::io::sink()).unwrap() < SIZE as u64 / 2);
}
