"""The image as a single service, started by the line that the guide gives."""

import os
import re
import secrets
import subprocess
import urllib.request

import handrail
from cluster import REPOSITORY, do_the_main_job, run, use_the_browser, wait_until

IMAGE = "localhost/handrail:test"
URL = "http://127.0.0.1:8750"


def is_serving():
    try:
        return urllib.request.urlopen(f"{URL}/healthz", timeout=5).status == 200
    except OSError:
        return False


def test_the_guide_s_line_serves_mcp_and_desktops():
    guide = (REPOSITORY / "docs/guides/containers.md").read_text()
    line = re.search(r"^podman run (?:.*\\\n)*.*", guide, re.MULTILINE)[0].replace("localhost/handrail", IMAGE)
    token = secrets.token_hex(32)
    subprocess.run(line, shell=True, check=True, env=os.environ | {"HANDRAIL_AGENT_TOKEN": token})
    try:
        wait_until("it serves", is_serving)
        assert run("podman", "exec", "handrail", "id", "-u") == "1000\n"
        run("podman", "exec", "handrail", "handrail", "doctor")
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        request = urllib.request.Request(f"{URL}/mcp", b'{"jsonrpc":"2.0","id":1,"method":"tools/list"}', headers)
        assert b"computer_act" in urllib.request.urlopen(request, timeout=10).read()
        with handrail.start(url=URL, token=token, app="mousepad") as desktop:
            do_the_main_job(desktop)
            use_the_browser(desktop)
    finally:
        run("podman", "rm", "--force", "--volumes", "handrail")


def test_doctor_names_the_flags_that_a_container_lacks():
    doctor = subprocess.run(["podman", "run", "--rm", IMAGE, "doctor"], capture_output=True, text=True)
    assert doctor.returncode == 1
    assert "unmask=/proc/*" in doctor.stdout
